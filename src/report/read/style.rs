//! Estimates etcd's version from a log's format and wording, if the log does not state it.

use super::prefix::{Format, Prefix};
use crate::report::facts::Event;
use crate::report::pattern::Pattern;

/// Messages that were reworded, each with the last version that prints it so, or else 2.3.
const RETIRED: [(&str, (u8, u8)); 8] = [
    ("error posting to", (2, 3)),
    ("conflicting cluster ID", (2, 3)),
    ("cluster ID mismatch got", (2, 3)),
    ("do not match in --initial-advertise-peer-urls", (2, 3)),
    ("sent vote request", (3, 0)),
    ("-initial-cluster must include", (3, 2)),
    ("the clock difference against peer", (3, 4)),
    ("sync duration of", (3, 4)),
];

/// A file that only 3.6 has, and one of the client, whose format tells nothing of the server.
static CALLER: Pattern = Pattern::new(r"etcdserver/bootstrap\.go|retry_interceptor");

/// The newest minor version that could have written the lines so far.
#[derive(Default)]
pub(super) struct Style {
    by_format: Option<(u8, u8)>,
    pub(super) has_zap: bool,
}

impl Style {
    pub(super) fn read(&mut self, text: &str, prefix: &Prefix<'_>) {
        let minor = match (prefix.format, prefix.program) {
            (Format::Go, _) | (_, Some("etcd2")) => Some((2, 3)),
            (Format::Raft, _) => Some((3, 4)),
            (Format::Capnslog, _) => Some((3, 3)),
            (Format::Bare, program) => {
                program.filter(|program| program.starts_with("etcd")).map(|_| (3, 3))
            }
            (Format::Zap, _) => match CALLER.find(text) {
                Some("retry_interceptor") => None,
                Some(_) => Some((3, 6)),
                None => Some((3, 5)),
            },
        };
        self.has_zap |= matches!(minor, Some((3, 5 | 6)));
        // 3.3 and 3.5 are only the default guesses for text and JSON logs, so a sure sign of
        // another version replaces them.
        if minor.is_some() && matches!(self.by_format, None | Some((3, 3 | 5))) {
            self.by_format = minor;
        }
    }

    pub(super) fn finish(&self, events: &[Event]) -> Option<(u8, u8)> {
        let retired = RETIRED.iter().filter(|(words, _)| {
            events.iter().take(1000).any(|event| event.message.contains(words))
        });
        retired.map(|(_, last)| *last).chain(self.by_format).min()
    }
}
