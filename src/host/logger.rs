//! Collects raft-rs's own log lines, and sorts whatever it prints in the order of a hash map.

use raftlab_sim::world::Level;
use slog::KV as _;
use std::cell::RefCell;

pub(crate) struct RaftLine {
    pub level: Level,
    pub message: String,
    pub fields: Vec<(&'static str, String)>,
}

thread_local! {
    static LINES: RefCell<Vec<RaftLine>> = const { RefCell::new(Vec::new()) };
}

pub(super) fn logger(keeps_lines: bool) -> slog::Logger {
    if keeps_lines {
        slog::Logger::root(Collector, slog::o!())
    } else {
        slog::Logger::root(slog::Discard, slog::o!())
    }
}

/// False if the program has compiled out raft-rs's usual lines, with a `max_level_*` feature of slog.
pub(crate) fn gets_info_lines() -> bool {
    slog::info!(logger(true), "probe");
    !take_lines().is_empty()
}

pub(super) fn has_lines() -> bool {
    LINES.with_borrow(|lines| !lines.is_empty())
}

pub(crate) fn take_lines() -> Vec<RaftLine> {
    LINES.take()
}

impl RaftLine {
    pub fn field(&self, key: &str) -> Option<String> {
        self.fields.iter().find(|(own, _)| *own == key).map(|(_, value)| value.clone())
    }

    pub fn text(&self) -> String {
        let mut text = self.message.clone();
        for (key, value) in &self.fields {
            for part in [", ", key, ": ", value] {
                text.push_str(part);
            }
        }
        sort_lists(&text)
    }

    /// Merges the next line into this one if both list the recipients of one vote request. raft-rs
    /// prints those seven to a line, in hash order.
    fn absorb(&mut self, next: &RaftLine) -> bool {
        match (self.fields.last_mut(), next.fields.last()) {
            (Some(("to", ours)), Some(("to", theirs))) if self.message == next.message => {
                *ours = format!("{ours}{theirs}").replace("][", ", ");
                true
            }
            _ => false,
        }
    }
}

/// Sorts every `{3, 1, 2}` and `[3, 1, 2]`.
pub(crate) fn sort_lists(text: &str) -> String {
    let sort = |part: &str| {
        let list = part.strip_suffix(['}', ']'])?;
        let start = list.rfind(['{', '['])? + 1;
        let ids: Option<Vec<u64>> = list[start..].split(", ").map(|id| id.parse().ok()).collect();
        let mut ids = ids?;
        ids.sort_unstable();
        let ids: Vec<String> = ids.iter().map(u64::to_string).collect();
        Some(format!("{}{}{}", &list[..start], ids.join(", "), &part[list.len()..]))
    };
    (text.split_inclusive(['}', ']']))
        .map(|part| sort(part).unwrap_or_else(|| part.to_owned()))
        .collect()
}

struct Collector;

impl slog::Drain for Collector {
    type Ok = ();
    type Err = slog::Never;

    fn log(&self, record: &slog::Record, _: &slog::OwnedKVList) -> Result<(), slog::Never> {
        let level = match record.level() {
            slog::Level::Critical | slog::Level::Error => Level::Error,
            slog::Level::Warning => Level::Warning,
            slog::Level::Info => Level::Info,
            slog::Level::Debug | slog::Level::Trace => return Ok(()),
        };
        let mut line = RaftLine { level, message: record.msg().to_string(), fields: Vec::new() };
        let _ = record.kv().serialize(record, &mut line);
        // slog passes the fields in reverse order.
        line.fields.reverse();
        LINES.with_borrow_mut(|lines| {
            if !lines.last_mut().is_some_and(|last| last.absorb(&line)) {
                lines.push(line);
            }
        });
        Ok(())
    }
}

impl slog::Serializer for RaftLine {
    fn emit_arguments(&mut self, key: slog::Key, value: &std::fmt::Arguments) -> slog::Result {
        self.fields.push((key, value.to_string()));
        Ok(())
    }
}
