//! One node: its beliefs, its store, its machine and its own log.

use super::{Commands, Rows, commands, fact, facts, node_buttons};
use crate::lab::{Lab, Selection, word};
use crate::ui::{Field, capitalised, drawn, form, heading, paragraph, row};
use leptos::prelude::*;
use raftlab::scenario::Timers;
use raftlab::session::Session;
use raftlab::story;
use raftlab::trace::{Machine, NodeId, Operation, ProcessStatus};

const KEYS_LISTED: usize = 50;
const LINES_LISTED: usize = 30;

/// With manual timers, no node campaigns until it is told to.
fn has_manual_timers(session: &Session) -> bool {
    session.run.settings_at(session.state().cursor).timers == Timers::Manual
}

fn may_lead(session: &Session, id: NodeId) -> bool {
    let (state, node) = (session.state(), &session.state()[id]);
    node.is_running() && !node.is_leader() && state.config.all_voters().contains(id)
}

/// What the action bar offers.
pub fn process_commands(session: &Session, id: NodeId) -> Commands {
    let (state, name) = (session.state(), word(session, id));
    let verbs: &[&'static str] = match state[id].status {
        ProcessStatus::Up if has_manual_timers(session) && may_lead(session, id) => {
            &["Campaign", "Crash", "Pause", "Isolate"]
        }
        ProcessStatus::Up => &["Crash", "Pause", "Isolate"],
        ProcessStatus::Paused => &["Crash", "Resume", "Isolate"],
        _ => &["Start", "Wipe"],
    };
    verbs.iter().map(|verb| (*verb, format!("{} {name}", verb.to_lowercase()))).collect()
}

fn all_commands(session: &Session, id: NodeId) -> Option<Commands> {
    let (state, name) =
        (session.state(), word(session, id.slot().lt(&session.state().nodes.len()).then_some(id)?));
    let (node, config) = (&state[id], state.config);
    let (may_lead, mut all) = (may_lead(session, id), process_commands(session, id));
    let offered = [
        ("Stop", format!("stop {name}"), node.is_running()),
        ("Campaign", format!("campaign {name}"), may_lead),
        ("Hand it the lead", format!("transfer {name}"), may_lead && state.leader().is_some()),
        ("Snapshot", format!("snapshot {name}"), node.is_running()),
        ("Promote", format!("promote {name} &"), config.learners.contains(id)),
        ("Remove", format!("remove {name} &"), config.members().contains(id)),
        ("Add as voter", format!("add {name} &"), !config.members().contains(id)),
    ];
    for (label, statement, applies) in offered {
        if applies && all.iter().all(|(other, _)| *other != label) {
            all.push((label, statement));
        }
    }
    Some(all)
}

fn beliefs(session: &Session, id: NodeId) -> Option<Rows> {
    let (trace, node) = (session.trace(), session.state().nodes.get(id.slot())?);
    let name = |node: Option<NodeId>| node.map_or("nobody", |node| trace.name(node));
    let (last_term, last) = trace.logs.freshness(node.log.last);
    let mut rows = vec![
        fact("State", capitalised(&story::standing(session.state(), id))),
        fact("Voted for", name(node.raft_state.vote)),
        fact("Leader", name(node.raft_state.leader)),
        fact(
            "Log",
            format!("ends at #{last} of term {last_term}; on disk to #{}", node.disk.last.index),
        ),
        fact("Committed, applied", format!("#{}, #{}", node.commit, node.applied)),
        fact("Voters", trace.spaced(node.config.voters)),
    ];
    let region = session.state().links.region(id);
    rows.extend(region.map(|region| fact("Region", &trace.settings.regions.names[region])));
    rows.extend(
        node.config.is_joint().then(|| fact("Outgoing voters", trace.spaced(node.config.outgoing))),
    );
    rows.extend(
        (!node.config.learners.is_empty())
            .then(|| fact("Learners", trace.spaced(node.config.learners))),
    );
    rows.extend((node.snapshot > 0).then(|| {
        fact(
            "Snapshot",
            format!("at #{}; entries kept from #{}", node.snapshot, node.log.compacted + 1),
        )
    }));
    rows.extend(node.timer.map(|(due, total)| {
        fact("Election timer", format!("{total}, runs out at {} s", due.clock()))
    }));
    if node.raft_state.role.is_campaigning() {
        rows.push(fact(
            "Votes",
            format!("for: {}; against: {}", trace.names(node.granted), trace.names(node.refused)),
        ));
    }
    rows.extend(node.panic.as_ref().map(|message| fact("Panic", message)));
    Some(rows)
}

fn progress(session: &Session, id: NodeId) -> Option<Rows> {
    let node = session.state().nodes.get(id.slot());
    let node = node.filter(|node| node.is_leader() && !node.progress.is_empty())?;
    let row = |member: NodeId| {
        let known = node.progress_of(member);
        vec![
            session.trace().name(member).to_owned(),
            known.matched.to_string(),
            known.next.to_string(),
            format!("{:?}", known.flow),
        ]
    };
    Some(node.config.members().iter().map(row).collect())
}

fn store(session: &Session, id: NodeId) -> Option<Rows> {
    let (calls, node) = (&session.trace().calls, session.state().nodes.get(id.slot())?);
    let mut pairs = node.store.iter().flatten().filter_map(|write| match calls[*write].operation {
        Operation::Put { key, value } => Some(fact(calls.key(key), calls.value(value))),
        _ => None,
    });
    let mut rows: Rows = pairs.by_ref().take(KEYS_LISTED).collect();
    match node.store.iter().flatten().count() - rows.len() {
        0 if rows.is_empty() => rows.push(fact("(empty)", "")),
        0 => {}
        more => rows.push(fact("…", format!("and {more} more"))),
    }
    Some(rows)
}

fn own_log(session: &Session, id: NodeId) -> String {
    let lines = &session.trace().log_lines;
    let known = lines.range(..lines.partition_point(|line| line.cursor <= session.state().cursor));
    let latest: Vec<String> = (known.rev().filter(|line| line.node == id).take(LINES_LISTED))
        .map(|line| format!("{} {}\n", line.time.clock(), line.text))
        .collect();
    latest.into_iter().rev().collect()
}

pub fn inspect(lab: Lab, id: NodeId) -> AnyView {
    let (title, name) =
        lab.peek(|session| (session.trace().name(id).to_owned(), word(session, id)));
    let name = StoredValue::new(name);
    let (key, value) = (Field::text("Key", "x"), Field::text("Value", "1"));
    let tuning =
        |label, button, verb: &'static str, noun: &'static str, read: fn(&Machine) -> String| {
            let field = Field::following(label, move |session| {
                let node = session.state().nodes.get(id.slot());
                node.map(|node| read(&node.machine)).unwrap_or_default()
            });
            form(&[field], &[button], move |_| {
                format!("{verb} {} {noun} {field}", name.get_value())
            })
        };
    vec![
        heading(title),
        commands(move |session| all_commands(session, id)),
        facts(&[], move |session| beliefs(session, id)),
        facts(&["Progress", "matched", "next_idx", "state"], move |session| progress(session, id)),
        heading("Its key-value store"),
        facts(&["Key", "Value"], move |session| store(session, id)),
        form(&[key, value], &["Put here", "Get here", "Get locally"], move |verb| match verb {
            "Put here" => format!("put {key} {value} via {} &", name.get_value()),
            "Get here" => format!("get {key} via {} &", name.get_value()),
            _ => format!("get {key} via {} local &", name.get_value()),
        }),
        heading("Its machine"),
        row(vec![
            tuning("Disk sync", "Set disk", "disk", "latency", |it| it.disk_range().to_string()),
            tuning("Applying an entry", "Set applying", "apply", "latency", |it| {
                it.apply_latency.to_string()
            }),
            tuning("Clock rate", "Set clock", "clock", "rate", |it| it.clock.to_string()),
        ]),
        node_buttons(
            move |other, name| (other != id).then(|| format!("Link to {name}")),
            move |other| Selection::Link(id, other),
        ),
        heading("Its own log, latest lines"),
        drawn(
            move || lab.read(|session| own_log(session, id)),
            |text| paragraph("lines", text.clone()),
        ),
    ]
    .into_any()
}
