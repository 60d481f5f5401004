//! PD and Swarm run etcd's code. Their lines are put back into etcd's own formats, and read as such.

use std::fmt::Write;

use super::{Files, Kind};
use crate::report::answer::Corrections;
use crate::report::case::Case;
use crate::report::cluster::Cluster;
use crate::report::facts::Micros;
use crate::report::read::foreign::Line;
use crate::report::timeline::input::{Input, Seen, System};
use crate::report::{read, timeline};

/// What etcd says first, and what it says when it is told to stop.
pub(super) const BANNER: &str = "starting an etcd server";
pub(super) const SIGNAL: &str = "received signal; shutting down";

/// A line in etcd's words.
pub(super) struct Reworded<'a> {
    /// The host or the container.
    pub label: &'a str,
    pub time: Option<Micros>,
    pub text: Wording,
}

pub(super) enum Wording {
    /// A message, and its fields as the members of a JSON object.
    Zap(String, String),
    /// A package and its message, as etcd logged them until 3.4.
    Capnslog(String),
}

impl Reworded<'_> {
    fn write(&self, out: &mut String) -> Option<()> {
        let time = jiff::Timestamp::from_microsecond(self.time?).ok()?;
        if !self.label.is_empty() {
            let is_plain = |char: char| char.is_ascii_alphanumeric() || "._-".contains(char);
            let label = self.label.trim_start_matches(['.', '/']).trim_end_matches(".log");
            out.extend([&label.replace(|char| !is_plain(char), "-"), " | "]);
        }
        match &self.text {
            Wording::Zap(message, fields) => {
                write!(out, r#"{{"level":"info","ts":"{time:.6}","msg":"{message}"{fields}}}"#)
            }
            Wording::Capnslog(message) => {
                let time = format!("{time:.6}").replace('T', " ");
                write!(out, "{} I | {message}", time.trim_end_matches('Z'))
            }
        }
        .ok()
    }
}

/// `reword` gives nothing for a line of another program. Each line keeps its number.
pub(super) fn read(
    files: &mut Files<'_>,
    kind: Kind,
    reword: &mut dyn for<'a> FnMut(&mut Line<'a>) -> Option<Reworded<'a>>,
) -> Input {
    let mut texts = vec![(String::new(), 1); files.texts.len()];
    files.read(&mut |line, _| {
        let (text, number) = &mut texts[line.origin.file as usize];
        text.extend((*number..line.origin.line).map(|_| '\n'));
        *number = line.origin.line;
        match reword(line) {
            Some(reworded) => _ = reworded.write(text),
            // A heading separates two members' logs in a paste. It is passed on as a bare prompt.
            None if !line.is_log() && !line.text.starts_with([' ', '\t', '}']) => *text += "$ ",
            None => {}
        }
    });
    let named = files.texts.iter().zip(&texts).map(|((name, _), (text, _))| (*name, text.as_str()));
    let facts = read::facts(named, &mut |_| {});
    let cluster = Cluster::new(&facts);
    let case = Case::new(&facts, &cluster, &Corrections::default(), false);
    let election_timeout = kind.defaults().election_timeout;
    let system = System { name: kind.name(), election_timeout, notices_loss: true };
    let mut input = Input { system, ..timeline::etcd::input(&case) };
    // Swarm gives its managers no names, so each has that of its host.
    for member in input.members.iter_mut().filter(|member| member.name.is_none()) {
        member.name = member.nickname().cloned();
    }
    // The version of the etcd inside is not the system's.
    for observation in input.logs.iter_mut().flat_map(|log| &mut log.observations) {
        if let Seen::Configured(settings) = &mut observation.seen {
            settings.version = None;
        }
    }
    input
}
