//! Raftlab's own format, which `docs/recordings.md` defines.

use super::event::{Act, CallResult, Event, Operation, Origin, Symbols};
use super::fields::{Fields, Malformed, Read, plain, quoted, wrong};
use super::json::{Json, Object};
use crate::scenario::{Keyword, ViolationKind};
use crate::trace::{ProcessStatus, listed};

type Reader = fn(&mut Fields) -> Read<Option<Act>>;

/// Each event by its name. A reader gives `None` for an event that says nothing.
const EVENTS: &[(&str, Reader)] = &[
    ("state", state),
    ("append", append),
    ("commit", |it| Ok(Some(Act::Commit { index: it.number("index")? }))),
    ("apply", |it| Ok(Some(Act::Apply { index: it.number("index")? }))),
    ("send", send),
    ("receive", |it| Ok(Some(Act::Receive { id: it.id()?, from: it.node_or_nobody("from")? }))),
    ("crash", |_| Ok(Some(Act::Down(ProcessStatus::Crashed)))),
    ("start", |_| Ok(Some(Act::Start))),
    ("stop", |_| Ok(Some(Act::Down(ProcessStatus::Stopped)))),
    ("pause", |_| Ok(Some(Act::Down(ProcessStatus::Paused)))),
    ("resume", |_| Ok(Some(Act::Resume))),
    ("wipe", |_| Ok(Some(Act::Wipe))),
    ("truncate", |it| Ok(Some(Act::Truncate { last: it.number("index")?.saturating_sub(1) }))),
    ("sync", sync),
    ("snapshot", snapshot),
    ("members", members),
    ("cluster", |it| Ok(Some(Act::Cluster(it.value("id")?)))),
    ("call", call),
    ("return", r#return),
    ("note", |it| Ok(Some(Act::Note(it.value("text")?)))),
    ("unjudged", unjudged),
    ("reset", |_| Ok(Some(Act::Reset))),
];

fn named(name: &str) -> Option<&'static (&'static str, Reader)> {
    EVENTS.iter().find(|(own, _)| own.eq_ignore_ascii_case(name))
}

/// Whether the object was meant as an event, even if it lacks one of `t_us`, `node` and `event`.
/// Other programs' JSON may have two of those keys too, so it then needs another sign.
pub(super) fn is_event(object: &Object) -> bool {
    let is_known = matches!(object.get("event"), Some(Json::Text(name)) if named(name).is_some());
    let has_any = |keys: &[&str]| keys.iter().any(|key| object.has(key));
    match ["t_us", "node", "event"].map(|key| object.has(key)) {
        [true, true, true] => true,
        [true, false, true] | [false, true, true] => is_known,
        // A logger may put the time and the node on all its lines.
        [true, true, false] => has_any(&["role", "index", "id"]) && !has_any(&["msg", "message"]),
        _ => false,
    }
}

/// Whether text that is not valid JSON was meant as an event. In the middle of a line, its time
/// must be a number, because a traceback may quote the emitter's own source.
pub(super) fn looks_like_event(text: &str, begins_line: bool) -> bool {
    let value_of = |key: &str| {
        let after = |quote: char| text.split_once(&format!("{quote}{key}{quote}:"));
        after('"').or_else(|| after('\'')).map(|(_, value)| value.trim_start())
    };
    match value_of("t_us") {
        Some(time) => begins_line || time.starts_with(|char: char| char.is_ascii_digit()),
        // Go sorts the keys, so a line that is cut short may have no more than its `event`.
        None => value_of("event").filter(|_| text.starts_with("{\"")).is_some_and(|event| {
            value_of("node").is_some()
                || begins_line && event.split('"').nth(1).and_then(named).is_some()
        }),
    }
}

pub(super) fn read<'a>(
    object: &Object<'a>,
    origin: Origin<'a>,
    symbols: &mut Symbols<'a>,
) -> Read<Option<Event<'a>>> {
    let found = object.get("event").ok_or_else(|| Malformed("this line has no `event`".into()))?;
    let Some(&(name, reader)) = named(&found.to_text()) else {
        let names = listed(EVENTS.iter().map(|(name, _)| *name));
        return Err(Malformed(format!("{} is no event. The events are {names}", quoted(found))));
    };
    let mut fields = Fields { object, symbols, name };
    let (time, node) = (fields.time("t_us", 1.0, "microseconds")?, fields.node("node")?);
    Ok(reader(&mut fields)?.map(|act| Event { origin, time, node, act }))
}

fn state(fields: &mut Fields) -> Read<Option<Act>> {
    let (term, role) = (fields.number("term")?, fields.role()?);
    let (vote, leader) = (fields.node_or_nobody("vote")?, fields.node_or_nobody("leader")?);
    Ok(Some(Act::State { role, term, vote, leader }))
}

fn append(fields: &mut Fields) -> Read<Option<Act>> {
    let index = fields.number("index")?;
    if index == 0 {
        // Many logs begin with a dummy entry, which is of no term.
        return match fields.required("term")? {
            Json::Whole(-1 | 0) => Ok(None),
            _ => Err(Malformed(
                "`index` is 0, but a log's first entry is #1. If yours counts from 0, add 1 to \
                 every index that you print"
                    .to_owned(),
            )),
        };
    }
    let (term, data) = (fields.number("term")?, fields.optional("data", Fields::value)?);
    Ok(Some(Act::Append { index, term, data }))
}

fn send(fields: &mut Fields) -> Read<Option<Act>> {
    let (id, to, name) = (fields.id()?, fields.node("to")?, fields.value("type")?);
    Ok(Some(Act::Send { id, to, name, term: fields.number("term")? }))
}

fn sync(fields: &mut Fields) -> Read<Option<Act>> {
    let (index, term) = (fields.number("index")?, fields.optional("term", Fields::number)?);
    Ok(Some(Act::Sync { index, term }))
}

fn snapshot(fields: &mut Fields) -> Read<Option<Act>> {
    let index = fields.number("index")?;
    (index > 0).then(|| Ok(Act::Snapshot { index, term: fields.number("term")? })).transpose()
}

fn members(fields: &mut Fields) -> Read<Option<Act>> {
    let voters = fields.nodes("voters")?;
    let outgoing = fields.optional("outgoing", Fields::nodes)?.unwrap_or_default();
    let learners = fields.optional("learners", Fields::nodes)?.unwrap_or_default();
    Ok(Some(Act::Members(Box::new([voters, outgoing, learners]))))
}

fn call(fields: &mut Fields) -> Read<Option<Act>> {
    let operation = match plain(fields.word("op")?).as_str() {
        "put" | "set" | "write" => Operation::Put(fields.value("value")?),
        "get" | "read" => Operation::Get,
        _ => Operation::Other(fields.value("op")?),
    };
    Ok(Some(Act::Call { id: fields.id()?, key: fields.value("key")?, operation }))
}

fn r#return(fields: &mut Fields) -> Read<Option<Act>> {
    let result = match fields.object.get("result") {
        None => CallResult::Done,
        Some(found) => match plain(&found.to_text()).as_str() {
            "ok" => CallResult::Done,
            "refused" => CallResult::Refused,
            "unknown" => CallResult::Unknown,
            _ => return Err(wrong("result", r#""ok", "refused" or "unknown""#, found)),
        },
    };
    let value =
        Some(fields.optional("value", Fields::value)?).filter(|_| fields.object.has("value"));
    Ok(Some(Act::Return { id: fields.id()?, result, value }))
}

fn unjudged(fields: &mut Fields) -> Read<Option<Act>> {
    let word = fields.word("kind")?;
    let Some(&kind) = ViolationKind::ALL.iter().find(|kind| kind.word() == word) else {
        let expected = format!("one of {}", listed(ViolationKind::ALL.iter().map(|it| it.word())));
        return Err(wrong("kind", &expected, fields.required("kind")?));
    };
    Ok(Some(Act::Unjudged { kind, reason: fields.value("reason")? }))
}
