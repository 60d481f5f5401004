//! The few buttons under the cluster. The inspector has the rest.

use crate::inspector::process_commands;
use crate::lab::{Selection, lab, word};
use crate::ui::{button, command, drawn, single_click_button, styled_button};
use leptos::prelude::*;
use raftlab::session::Session;
use raftlab::trace::{NodeId, Operation, Value};

/// A value that no write so far has had, so that each can be told from the others.
fn next_value(session: &Session) -> u32 {
    let calls = &session.trace().calls;
    let made = calls
        .foreground
        .iter()
        .map(|call| &calls[*call])
        .filter(|call| call.called <= session.state().cursor);
    let numbers = made.filter_map(|call| match call.operation {
        Operation::Put { value: Value::Number(number), .. } => Some(number),
        _ => None,
    });
    numbers.max().unwrap_or(0).wrapping_add(1)
}

#[derive(PartialEq)]
struct Subject {
    id: NodeId,
    label: String,
    word: String,
    commands: Vec<(&'static str, String)>,
}

#[component]
pub fn Actions() -> impl IntoView {
    let lab = lab();
    let write = move |via: &str| lab.act(&format!("put x {}{via} &", lab.peek(next_value)));
    // With nothing selected the buttons are the leader's, which is what a visitor wants to break.
    let subject = move || {
        let selected = lab.selected();
        lab.read(|session| {
            let (id, role) = match selected {
                Selection::Node(id) => (id, ""),
                _ => (session.state().leader()?, "Leader "),
            };
            let label = format!("{role}{}", session.trace().short_name(id, 12));
            Some(Subject {
                id,
                label,
                word: word(session, id),
                commands: process_commands(session, id),
            })
        })
    };
    let buttons = move |subject: &Option<Subject>| {
        let Some(Subject { id, label, word, commands }) = subject else {
            return view! { <span class="soft">"Select a node, or drag across the cluster to split it."</span> }.into_any();
        };
        let (id, via) = (*id, format!(" via {word}"));
        view! {
            <b>{label.clone()}</b>
            {commands.iter().map(|(label, statement)| command(*label, statement.clone())).collect_view()}
            {button("Write here", move || write(&via))}
            {button("More…", move || lab.inspect(Selection::Node(id)))}
        }
        .into_any()
    };
    view! {
        <div class="actions">
            <div class="row" role="group" aria-label="The cluster">
                {styled_button("primary", "Write", move || write(""))}
                {button("Read", move || lab.act("get x &"))}
                {command("Heal network", "heal".to_owned())}
                {single_click_button("Add node", None, move || lab.attempt(Session::add_node))}
            </div>
            <div class="row" role="group" aria-label="The selected node">{drawn(subject, buttons)}</div>
        </div>
    }
}
