//! The controls that concern no single node.

use super::{commands, names, node_buttons};
use crate::lab::{Lab, Selection};
use crate::ui::{Field, button, checkbox, command, drawn, form, heading, paragraph, row};
use leptos::prelude::*;
use raftlab::scenario::{Keyword, MessageKind};
use raftlab::session::{Session, names_in};

/// The names of the nodes at the playhead.
type Nodes = Signal<Vec<String>>;

pub fn controls(lab: Lab) -> AnyView {
    let nodes = Signal::derive(move || lab.read(names));
    let (caption, statement) = (Field::text("Caption", ""), Field::text("Any statement", ""));
    let mut parts = vec![
        paragraph(
            "soft",
            "Select a node, a link, a message or a log entry to see its state and act on it.",
        ),
        node_buttons(|_, name| Some(name.to_owned()), Selection::Node),
    ];
    parts.extend(clients(lab));
    parts.extend(network(nodes));
    parts.extend(membership(nodes));
    parts.extend(messages(lab, nodes));
    parts.extend([
        heading("Scenario"),
        form(&[caption], &["Say"], move |_| format!("say {caption}")),
        form(&[statement], &["Run"], move |_| statement.raw().trim().to_owned()),
    ]);
    parts.into_any()
}

fn clients(lab: Lab) -> Vec<AnyView> {
    const LISTED: usize = 6;
    let (key, value, rate) =
        (Field::text("Key", "x"), Field::text("Value", "1"), Field::text("Writes a second", "10"));
    let latest = move || {
        lab.read(|session| {
            let (trace, cursor) = (session.trace(), session.state().cursor);
            let made = &trace.calls.foreground[..trace
                .calls
                .foreground
                .partition_point(|call| trace.calls[*call].called <= cursor)];
            let label = |call| {
                format!(
                    "{} {}",
                    trace.call_label(call),
                    trace.outcome_label(trace.calls[call].outcome_at(cursor))
                )
            };
            made.iter().rev().take(LISTED).map(|call| (*call, label(*call))).collect::<Vec<_>>()
        })
    };
    vec![
        heading("Clients"),
        form(&[key, value], &["Put", "Get"], move |verb| match verb {
            "Put" => format!("put {key} {value} &"),
            _ => format!("get {key} &"),
        }),
        form(&[rate], &["Start load", "Stop load"], move |verb| match verb {
            "Start load" => format!("load {rate}/s"),
            _ => "load off".to_owned(),
        }),
        drawn(latest, move |calls| {
            row(calls
                .iter()
                .cloned()
                .map(|(call, label)| button(label, move || lab.select(Selection::Call(call))))
                .collect())
        }),
    ]
}

fn network(nodes: Nodes) -> Vec<AnyView> {
    let side = Field::several("Nodes", nodes);
    let setting = |label, name: &'static str, button, read: fn(&Session) -> String| {
        let field = Field::following(label, read);
        form(&[field], &[button], move |_| format!("set {name} {field}"))
    };
    vec![
        heading("Network and disks"),
        form(&[side], &["Split from the rest", "Cut between them"], move |verb| match verb {
            "Split from the rest" => format!("partition {side}"),
            _ => format!("cut {side}"),
        }),
        row(vec![
            setting("Latency", "latency", "Set latency", |it| {
                it.state().links.usual.latency.to_string()
            }),
            setting("Loss", "loss", "Set loss", |it| it.state().links.usual.loss.to_string()),
            setting("Duplication", "duplication", "Set duplication", |it| {
                it.state().links.usual.duplication.to_string()
            }),
            setting("Every disk's sync", "disk-latency", "Set disks", |it| {
                it.disk_latency().to_string()
            }),
        ]),
    ]
}

fn membership(nodes: Nodes) -> Vec<AnyView> {
    let name = Field::following("New node", Session::new_node_name);
    let (added, removed) = (Field::text("Names to add", ""), Field::several("To remove", nodes));
    let manual = RwSignal::new(false);
    // Raft makes one change at a time, so each of several waits for the one before it.
    let add = move |manner: &str| {
        let names = names_in(&name.raw()).join(&format!("{manner}\nadd "));
        format!("add {names}{manner} &")
    };
    let joint = move |_: &str| {
        let added: String =
            names_in(&added.raw()).iter().map(|name| format!(" add {name}")).collect();
        format!(
            "change{added}{}{} &",
            removed.after("remove"),
            if manual.get() { " manual" } else { "" }
        )
    };
    vec![
        heading("Membership"),
        form(&[name], &["Add voter", "Add learner", "Add, not started"], move |verb| match verb {
            "Add voter" => add(""),
            "Add learner" => add(" learner"),
            _ => add(" unstarted"),
        }),
        form(&[added, removed], &["Change jointly"], joint),
        row(vec![
            checkbox("Stay joint until told to leave", manual),
            command("Leave joint", "leave-joint &".to_owned()),
        ]),
    ]
}

fn messages(lab: Lab, nodes: Nodes) -> Vec<AnyView> {
    let any = |options: Vec<String>| [vec![String::new()], options].concat();
    let any_node = Signal::derive(move || any(nodes.get()));
    let (from, to) = (Field::choice("From", any_node), Field::choice("To", any_node));
    let kind =
        Field::choice("Type", any(MessageKind::ALL.iter().map(ToString::to_string).collect()));
    let holds = move || lab.read(|session| session.state().holds.clone());
    vec![
        heading("Messages"),
        form(
            &[from, to, kind],
            &["Hold", "Deliver", "Release", "Drop", "Duplicate"],
            move |verb| {
                let filter = [from.after("from"), to.after("to"), kind.after("type")].concat();
                format!(
                    "{}{}",
                    verb.to_lowercase(),
                    if filter.is_empty() { " all" } else { &filter }
                )
            },
        ),
        drawn(holds, |holds| {
            row(holds
                .iter()
                .map(|hold| command(format!("Release {hold}"), format!("release {hold}")))
                .collect())
        }),
        commands(|session| {
            Some(Vec::from_iter(
                (!session.state().holds.is_empty())
                    .then(|| ("Release everything", "release".to_owned())),
            ))
        }),
        checkbox("Draw heartbeats in the cluster", lab.shows_heartbeats),
    ]
}
