//! The first two stages: a paste becomes records, and records become facts.

mod details;
mod envelope;
pub(super) mod foreign;
mod hindsight;
mod kept;
pub(super) mod lines;
mod listings;
mod messages;
pub(super) mod order;
mod prefix;
pub(super) mod prose;
mod secrets;
mod settings;
pub(super) mod spoken;
mod style;
mod template;
mod time;
mod topics;
pub(super) mod trail;
pub(super) mod typography;
mod values;
pub(super) mod version;
mod zones;

use std::collections::{BTreeMap, BTreeSet};

use self::kept::{kept_fields, kept_record, message};
use self::lines::Record;
use self::prefix::{Format, Prefix};
use self::prose::Mention;
use super::answer::Origin;
use super::deployment::Detector;
use super::facts::{Event, Facts, Id, Stream, Voice};
use super::pattern::Pattern;
use super::text::head;

static ERROR: Pattern = Pattern::new(concat!(
    r#""level": ?"(?:error|fatal|panic)"|"error": ?"| [EC] \| |level=(?:error|fatal)"#,
    r#"|\b(?:Error|ERROR|FATAL|error|fatal|panic|failed)\b"#,
));
static PROMPT: Pattern =
    Pattern::new(r"^\s*(?:[$#%] |\[?[\w.-]+@[\w.-]+.{0,60}?[$#%] |PS .{0,60}> )");
static DECORATION: Pattern = Pattern::new(concat!(
    r"^\s*(?:```|[\[(]?(?:\.\.\.|\xe2\x80\xa6|snip)|[+|=#<*_-]|[{}\[\]],?\s*$|goroutine ",
    r"|\S+\.go:\d+|[\w./-]+\.[(\w])",
));
static FIELDS: Pattern = Pattern::new(r#"","[\w-]+":|"msg":""#);
static VERSION: Pattern = Pattern::new("v3@v|version");
static UNIT: Pattern = Pattern::new(r"\betcd[\w@-]{0,60}\.service");
/// The names of systemd units that maintain etcd, but do not run it.
static CHORE: Pattern = Pattern::new("backup|snapshot|defrag|exporter|proxy|gateway|cert|metric");

/// `#` marks a heading only in this many first lines. Further down it is more often a comment.
const TITLE_LINES: u32 = 5;
/// The most lines that are searched for the reporter's words, which is slow. People write far
/// fewer.
const SPOKEN_LINES_MAX: usize = 10_000;
const ERRORS_MAX: usize = 8;

/// Reads files, given as their names and text. `progress` is told how many bytes are done.
pub(super) fn facts<'a>(
    files: impl IntoIterator<Item = (&'a str, &'a str)>,
    progress: &mut dyn FnMut(usize),
) -> Facts {
    let mut reader = Reader::default();
    let mut done = 0;
    for ((name, text), file) in files.into_iter().zip(0..) {
        reader.begin(name, text);
        lines::records(text, &mut |bytes| progress(done + bytes), &mut |record| {
            reader.read(record, file)
        });
        done += text.len();
    }
    reader.finish()
}

#[derive(Default)]
struct Reader {
    facts: Facts,
    settings: settings::Settings,
    listings: listings::Listings,
    versions: version::Versions,
    style: style::Style,
    deployment: Detector,
    calendar: time::Calendar,
    /// This file's streams, by the host or container in their prefix.
    labelled: BTreeMap<String, usize>,
    /// The stream of the lines that have no such prefix. Any other text ends it.
    unlabelled: Option<usize>,
    heading: String,
    names_etcd: bool,
    /// How many lines so far had no log's prefix.
    unprefixed: usize,
    error_shapes: BTreeSet<String>,
}

impl Reader {
    fn begin(&mut self, name: &str, text: &str) {
        static KUBERNETES: Pattern = Pattern::new("kubectl|kubeadm|/var/log/pods|CrashLoopBackOff");
        static SYSTEMD: Pattern = Pattern::new(r"systemd|systemctl|journalctl|\[Service\]");
        static BITNAMI: Pattern = Pattern::new("[Bb]itnami|Starting etcd setup");
        static ETCD: Pattern = Pattern::new("(?i)etcd");
        let front = head(text, 1 << 20);
        self.names_etcd |= ETCD.is_in(front);
        self.calendar.look_ahead(text);
        self.labelled.clear();
        self.unlabelled = None;
        self.heading = name.to_owned();
        self.facts.kubernetes |= KUBERNETES.is_in(front);
        let mut units = UNIT.ranges(front).map(|range| &front[range]);
        if let Some(unit) = units.find(|unit| !CHORE.is_in(unit)) {
            self.facts.unit = Some(unit.trim_end_matches(".service").to_owned());
        } else if !self.facts.kubernetes && SYSTEMD.is_in(front) {
            self.facts.unit.get_or_insert_with(|| "etcd".to_owned());
        }
        self.facts.bitnami |= BITNAMI.is_in(front);
    }

    fn read(&mut self, record: &Record<'_>, file: u32) {
        let text = &*secrets::without_credentials(record.text);
        let origin = Origin { file, line: record.line_at(0) };
        let prefix = prefix::read(text, &mut self.calendar);
        self.deployment.read(text, origin);
        let first_event = self.facts.events.len();
        self.unprefixed += usize::from(prefix.is_none());
        let may_be_spoken = prefix.is_none() && self.unprefixed <= SPOKEN_LINES_MAX;
        let spoken = if may_be_spoken { spoken::find(text, self.names_etcd) } else { Vec::new() };
        for found in template::find(text).into_iter().chain(spoken) {
            let mention =
                if prefix.is_some() { Mention::Pasted } else { prose::mention(&text[..found.at]) };
            let is_prose = found.what.is_said_by(Voice::Reporter);
            if mention != Mention::Absent {
                let event = Event {
                    origin: Origin { file, line: record.line_at(found.at) },
                    time: prefix.as_ref().and_then(|prefix| prefix.time),
                    stream: self.stream(text, prefix.as_ref()),
                    by: found.by.or_else(|| writer(text, prefix.as_ref())),
                    hearsay: is_prose || mention == Mention::Recalled,
                    message: (message(text, prefix.as_ref()) + &kept_fields(text, &found.what))
                        .into(),
                    record: kept_record(text, found.at, &found.what).into(),
                    what: found.what,
                    template: found.template,
                };
                self.facts.events.push(event);
            }
        }
        let is_message = self.facts.events[first_event..].iter().any(|event| !event.hearsay);
        self.note_cluster(text, first_event);
        let is_echo = self.read_details(text, first_event, prefix.is_some()) && is_message;
        self.facts.lines += 1;
        match &prefix {
            Some(prefix) => self.read_log(text, prefix, origin, is_echo),
            None if is_echo => _ = self.versions.read(text, origin, false),
            None => self.read_other(text, origin, is_message),
        }
    }

    fn stream(&mut self, text: &str, prefix: Option<&Prefix<'_>>) -> usize {
        let streams = &mut self.facts.streams;
        let mut open = |label: &str, is_host| {
            streams.push(Stream { label: head(label, 200).to_owned(), is_host });
            streams.len() - 1
        };
        match prefix.and_then(|prefix| prefix.label) {
            Some(label) => match self.labelled.get(label) {
                Some(&stream) => stream,
                None => *self.labelled.entry(label.to_owned()).or_insert(open(label, true)),
            },
            // A panic has no header of etcd's, but keeps the prefix of the lines around it.
            None => match self.labelled.get(first_word(text)) {
                Some(&stream) => stream,
                None => *self.unlabelled.get_or_insert_with(|| open(&self.heading, false)),
            },
        }
    }

    fn read_log(&mut self, text: &str, prefix: &Prefix<'_>, origin: Origin, is_echo: bool) {
        if is_echo || VERSION.is_in(text) {
            self.versions.read(text, origin, true);
        }
        self.style.read(text, prefix);
        self.note_trail(text, prefix, origin);
        if let Some(program @ ("etcd" | "etcd2" | "etcd-member")) = prefix.program {
            self.facts.unit.get_or_insert_with(|| program.to_owned());
        } else if prefix.program == Some("etcd-wrapper") {
            self.facts.unit.get_or_insert_with(|| "etcd-member".to_owned());
        }
        self.note_error(text, Some(prefix), origin);
    }

    fn read_other(&mut self, text: &str, origin: Origin, is_message: bool) {
        let is_prompt = PROMPT.is_in(text);
        // What follows the next command is no longer the advice of `member add`.
        self.settings.add_accepted.take_if(|_| is_prompt);
        let is_setting = self.settings.read_written(text, origin);
        let is_listing = self.listings.read(text, origin);
        let is_version = self.versions.read(text, origin, false);
        let is_title =
            origin.line <= TITLE_LINES && text.starts_with('#') && prose::is_narration(text);
        // The rest of a JSON record that was cut off is not prose, and does not end the log.
        let is_remnant = FIELDS.is_in(text) && !prose::is_narration(text);
        let is_prose = (!is_message || prose::is_narration(text))
            && !is_remnant
            && !is_listing
            && (is_title || !is_prompt && !text.trim_start().starts_with('#'));
        if is_prose {
            prose::read(text, origin, &mut self.facts.claims);
        }
        let is_sentence = prose::is_sentence(text);
        let is_decoration = is_remnant || DECORATION.is_in(text);
        if !is_prompt && (is_message || !is_sentence || text.contains(": ")) {
            self.note_error(text, None, origin);
        }
        if !is_message && (is_prompt || !is_decoration || text.starts_with(['#', '*', '='])) {
            self.unlabelled = None;
            head(text, if is_listing || is_setting { 0 } else { 200 })
                .clone_into(&mut self.heading);
        }
        let is_understood = is_message
            || is_setting
            || is_listing
            || is_version
            || is_prompt
            || is_sentence
            || is_decoration;
        self.facts.lines_not_understood += u32::from(!is_understood);
    }

    fn note_error(&mut self, text: &str, prefix: Option<&Prefix<'_>>, origin: Origin) {
        if self.facts.errors.len() < ERRORS_MAX && ERROR.is_in(text) {
            let message = message(text, prefix);
            if self
                .error_shapes
                .insert(head(&message, 80).replace(|c: char| c.is_ascii_hexdigit(), ""))
            {
                self.facts.errors.push((origin, message));
            }
        }
    }

    fn finish(mut self) -> Facts {
        self.listings.close();
        hindsight::count_elections_once(&mut self.facts.events);
        self.facts.mingled = hindsight::mingled(&self.facts.events);
        hindsight::attribute(&mut self.facts.events, self.facts.streams.len());
        hindsight::discount_false_leaders(&mut self.facts.events, self.facts.streams.len());
        self.facts.zones = zones::align(&mut self.facts.events, self.facts.streams.len());
        Facts {
            profiles: self.settings.finish(),
            listings: self.listings.listings,
            processes: self.listings.processes,
            version: self.versions.finish(),
            style: self.style.finish(&self.facts.events),
            deployment: self.deployment.finish(),
            zap: self.style.has_zap,
            ..self.facts
        }
    }
}

fn first_word(text: &str) -> &str {
    let end = text.bytes().take(100).position(|byte| matches!(byte, b' ' | b':'));
    &text[..end.unwrap_or(0)]
}

/// The member that a zap record says wrote it.
fn writer(text: &str, prefix: Option<&Prefix<'_>>) -> Option<Id> {
    let is_text = prefix.is_some_and(|prefix| prefix.format == Format::Capnslog);
    if is_text { None } else { Id::from_hex(prefix::field(text, "local-member-id")?) }
}
