//! The first two stages: a paste becomes records, and records become facts.

mod hindsight;
pub(super) mod lines;
mod listings;
mod messages;
mod prefix;
mod prose;
mod settings;
mod style;
mod template;
mod time;
pub(super) mod version;

use std::collections::{BTreeMap, BTreeSet};

use self::lines::Record;
use self::prefix::{Format, Prefix};
use self::prose::Mention;
use super::answer::Origin;
use super::facts::{Event, Facts, Id, Source, Stream, What};
use super::pattern::Pattern;
use super::text::{abridged, head, placeholder};

static ERROR: Pattern = Pattern::new(
    r#""level": ?"(?:error|fatal|panic)"|"error": ?"| [EC] \| |level=(?:error|fatal)|\b(?:Error|ERROR|FATAL|error|fatal|panic|failed)\b"#,
);
static PROMPT: Pattern =
    Pattern::new(r"^\s*(?:[$#%] |\[?[\w.-]+@[\w.-]+.{0,60}?[$#%] |PS .{0,60}> )");
static DECORATION: Pattern = Pattern::new(
    r"^\s*(?:```|[\[(]?(?:\.\.\.|\xe2\x80\xa6|snip)|[+|=#<*_-]|[{}\[\]],?\s*$|goroutine |\S+\.go:\d+|[\w./-]+\.[(\w])",
);
/// A URL without a host, or with a placeholder in it, or a value that is only a placeholder.
static SPOILT: Pattern = Pattern::new(
    r#"://:\d|[ ,=]=https?://|://[^\s",]*[${][^\s",]*|(?:local name|invalid value) \\?"(?:\\?"|[${][^"]*)|(?:=|= |: |lookup |"name":"|"variable-value":"|\()\$[^\s",]*"#,
);
static UNIT: Pattern = Pattern::new(r"\betcd(?:2|3|-member)?\.service");
/// A `$` in these is no fault, and what follows it must not be repeated.
static SECRET: Pattern = Pattern::new(
    r#"(?i)(?:ETCD_|-)[\w-]*(?:pass|token|secret|key|file|metrics|discovery)[\w-]*(?:","variable-value":"|","|":"|[= ])[^\s"]*"#,
);

/// Further down, `#` begins a comment or a command more often than a heading.
const TITLE_LINES: u32 = 5;
const ERRORS_MAX: usize = 8;
const CLUSTERS_MAX: usize = 4;
const MESSAGE_BYTES_MAX: usize = 240;

/// Reads files, given as their names and text. `progress` is told how many bytes are done.
pub(super) fn facts<'a>(
    files: impl IntoIterator<Item = (&'a str, &'a str)>,
    progress: &mut dyn FnMut(usize),
) -> Facts {
    let mut reader = Reader { year: 2000, ..Reader::default() };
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
    year: i16,
    /// This file's streams, by the host or container in their prefix.
    labelled: BTreeMap<String, usize>,
    /// The stream of the lines that have no such prefix. Any other text ends it.
    unlabelled: Option<usize>,
    heading: String,
    error_shapes: BTreeSet<String>,
}

impl Reader {
    fn begin(&mut self, name: &str, text: &str) {
        static YEAR: Pattern = Pattern::new(r"\b20\d\d[-/]\d\d[-/]\d\d[T ]");
        let front = head(text, 1 << 20);
        self.year = YEAR.find(front).and_then(|date| date[..4].parse().ok()).unwrap_or(self.year);
        self.labelled.clear();
        self.unlabelled = None;
        self.heading = name.to_owned();
        let mentions = |words: &[&str]| words.iter().any(|word| front.contains(word));
        self.facts.kubernetes |=
            mentions(&["kubectl", "kubeadm", "/var/log/pods", "CrashLoopBackOff"]);
        if let Some(unit) = UNIT.find(front) {
            self.facts.unit = Some(unit.trim_end_matches(".service").to_owned());
        } else if !self.facts.kubernetes
            && mentions(&["systemd", "systemctl", "journalctl", "[Service]"])
        {
            self.facts.unit.get_or_insert_with(|| "etcd".to_owned());
        }
        self.facts.bitnami |= mentions(&["bitnami", "Bitnami", "Starting etcd setup"]);
        self.facts.rancher |= mentions(&["k3s", "K3s", "rke2", "RKE2"]);
    }

    fn read(&mut self, record: &Record<'_>, file: u32) {
        let text = record.text;
        let origin = Origin { file, line: record.line_at(0) };
        let prefix = prefix::read(text, &mut self.year);
        let first_event = self.facts.events.len();
        for found in template::find(text) {
            let mention =
                if prefix.is_some() { Mention::Pasted } else { prose::mention(&text[..found.at]) };
            if mention != Mention::Absent {
                let event = Event {
                    origin: Origin { file, line: record.line_at(found.at) },
                    time: prefix.as_ref().and_then(|prefix| prefix.time),
                    stream: self.stream(prefix.as_ref()),
                    by: found
                        .by
                        .or_else(|| prefix::field(text, "local-member-id").and_then(Id::from_hex)),
                    hearsay: mention == Mention::Recalled,
                    what: found.what,
                    template: found.template,
                    message: message(text, prefix.as_ref()).into(),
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

    fn stream(&mut self, prefix: Option<&Prefix<'_>>) -> usize {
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
            None => *self.unlabelled.get_or_insert_with(|| open(&self.heading, false)),
        }
    }

    /// Notes the cluster that the writer of a record's messages belongs to, if they say.
    fn note_cluster(&mut self, text: &str, first_event: usize) {
        static CLUSTER: Pattern =
            Pattern::new(r#"(?:(?:in|to) cluster |"cluster-id": ?")([0-9a-f]{8,16})\b"#);
        let Facts { events, clusters, .. } = &mut self.facts;
        let tells = |event: &&Event| {
            use What::{MemberAdded, Published, Started};
            !event.hearsay
                && matches!(event.what, Started { .. } | Published { .. } | MemberAdded { .. })
        };
        if let Some(event) = events[first_event..].iter().find(tells)
            && let Some(id) = CLUSTER.first(text).and_then(|found| Id::from_hex(found.get(1)))
            && clusters.len() < CLUSTERS_MAX
            && clusters.iter().all(|(known, _)| !known.could_be(id))
        {
            clusters.push((id, event.origin));
        }
    }

    /// Reads the settings and lists inside a record's messages. Returns whether etcd was repeating
    /// its configuration.
    fn read_details(&mut self, text: &str, first_event: usize, is_log: bool) -> bool {
        let mut echo = None;
        let mut may_be_spoilt = None;
        for (index, event) in self.facts.events.iter().enumerate().skip(first_event) {
            match event.what {
                What::Configured
                | What::Banner
                | What::OwnUrlNotListed
                | What::NameNotListed { .. } => echo = Some(index),
                What::Unreachable { address: None, .. } | What::Unresolved { .. } => {
                    may_be_spoilt = Some(index)
                }
                What::AddAccepted { .. } if !event.hearsay => {
                    self.settings.add_accepted = Some(event.origin)
                }
                What::Asked { .. } => self.listings.read_pairs(text, event.origin),
                What::CountUnequal | What::JoinRefused | What::PeerUrlsUnmatched => {
                    self.listings.read_pairs(text, event.origin);
                    self.listings.read_fields(text, event.origin, Source::JoinError);
                }
                _ => {}
            }
        }
        let Some(index) = echo.or(may_be_spoilt) else { return false };
        let event = &self.facts.events[index];
        // `etcd --version` prints the banner too, but starts nothing.
        if event.what == What::Banner && !is_log && text.contains("Version: ") {
            self.facts.events.remove(index);
            return false;
        }
        if echo.is_some() && !event.hearsay {
            self.settings.read_logged(text, event.origin, event.stream);
        }
        // A sentence may have a variable of its own before the message that it quotes.
        let anchor = event.template.trim_start_matches("{}").split("{}").next().unwrap_or("");
        let quoted = event.hearsay.then(|| text.to_ascii_lowercase().find(anchor)).flatten();
        let text = &text[quoted.unwrap_or(0)..];
        let public = SECRET.replace(&settings::without_credentials(text), |_| String::new());
        if let Some(spoilt) = SPOILT.find(&public) {
            let text = placeholder(spoilt).unwrap_or("").replace("%7B", "{");
            // etcd cannot start with braces in a URL, so they may be how the reporter hides an address.
            let is_mask = spoilt.contains("://") && text.contains('{');
            // A listener needs no host, and a peer that has not started has no name.
            let may_be_empty = spoilt.contains("=http")
                || ["listening for", "for binding"]
                    .iter()
                    .any(|words| event.template.contains(words));
            let excusable = is_mask || (text.is_empty() && may_be_empty);
            let spoilt = Event {
                what: What::Placeholder { text, excusable },
                message: event.message.clone(),
                ..*event
            };
            self.facts.events.push(spoilt);
        }
        echo.is_some()
    }

    fn read_log(&mut self, text: &str, prefix: &Prefix<'_>, origin: Origin, is_echo: bool) {
        if is_echo || text.contains("v3@v") || text.contains("version") {
            self.versions.read(text, origin, true);
        }
        self.style.read(text, prefix);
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
        let is_prose = (!is_message || prose::is_narration(text))
            && !is_listing
            && (is_title || !is_prompt && !text.trim_start().starts_with('#'));
        if is_prose {
            prose::read(text, origin, &mut self.facts.claims);
        }
        let is_sentence = prose::is_sentence(text);
        let is_decoration = DECORATION.is_in(text);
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
        hindsight::attribute(&mut self.facts.events, self.facts.streams.len());
        hindsight::discount_false_leaders(&mut self.facts.events, self.facts.streams.len());
        Facts {
            profiles: self.settings.finish(),
            listings: self.listings.listings,
            processes: self.listings.processes,
            version: self.versions.finish(),
            style: self.style.finish(&self.facts.events),
            zap: self.style.has_zap,
            ..self.facts
        }
    }
}

/// A record's message without its prefix; for zap, the message and its error.
fn message(text: &str, prefix: Option<&Prefix<'_>>) -> String {
    let zap = prefix
        .filter(|prefix| prefix.format == Format::Zap)
        .and_then(|_| prefix::field(text, "msg"));
    let whole = match (zap, zap.and_then(|_| prefix::field(text, "error"))) {
        (Some(message), Some(error)) => {
            prefix::unescape(&format!("{message}: {error}")).into_owned().into()
        }
        (Some(message), None) => prefix::unescape(message),
        _ => text[prefix.map_or(0, |prefix| prefix.message)..].trim().into(),
    };
    // The reason comes last, after a list that can be very long.
    match whole.split_once("{ClusterID:").zip(whole.rsplit_once("]}: ")) {
        Some(((front, _), (_, reason))) => {
            abridged(&format!("{front}{{…}}: {reason}"), MESSAGE_BYTES_MAX)
        }
        None => abridged(&whole, MESSAGE_BYTES_MAX),
    }
}
