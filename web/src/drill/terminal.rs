//! A drill's terminal. It shows what the commands print, and nothing that the simulation knows.

use super::state::DrillState;
use crate::etcd::prompt::{Entered, Shell, prompt};
use crate::etcd::screen::screen;
use crate::etcd::transcript::{printed, typed};
use crate::ui::{button, choice, drawn, paragraph, styled_button, with_code};
use leptos::html::Textarea;
use leptos::prelude::*;
use raftlab::drill::{Attempt, Draft, Exchange};
use raftlab::session::terminal::Completions;
use wasm_bindgen::JsCast;

/// Older commands leave the screen, since one can print a megabyte.
const SHOWN: usize = 60;
const WELCOME: &str = "You are root on this host, with etcdctl, systemctl, journalctl and the usual \
    tools. Type as you would on a real one, or start from a command below.";

impl Shell for DrillState {
    fn host(&self) -> String {
        self.read(|attempt| attempt.host.clone())
    }

    fn sign(&self) -> String {
        self.host() + "#"
    }

    fn suggestions(&self) -> Vec<(String, String)> {
        self.peek(Attempt::suggestions)
    }

    fn enter(&self, typed: &str) -> Entered {
        let count = || self.peek(|attempt| attempt.exchanges.len());
        let before = count();
        if typed.trim() == "clear" {
            self.cleared.set(before);
            return Entered { is_taken: true, complaint: None };
        }
        match self.change(|attempt| attempt.enter(typed)) {
            Ok(draft) => {
                self.draft.set(draft);
                Entered { is_taken: true, complaint: None }
            }
            Err(refusal) if count() == before => {
                Entered { is_taken: false, complaint: Some(refusal) }
            }
            Err(refusal) => {
                let complaint = format!("{refusal} Only the commands before that one have run.");
                Entered { is_taken: true, complaint: Some(complaint) }
            }
        }
    }

    fn history(&self) -> Vec<String> {
        self.peek(Attempt::history)
    }

    fn complete(&self, before: &str) -> Completions {
        self.peek(|attempt| attempt.complete(before))
    }
}

fn command_line(exchange: &Exchange) -> AnyView {
    typed(format!("{}#", exchange.command.host), exchange.line.clone())
}

fn transcript(state: DrillState) -> AnyView {
    let count = move || state.read(|attempt| attempt.exchanges.len());
    let entry = move |place: usize| {
        state.peek(|attempt| {
            let exchange = attempt.exchanges.get(place);
            exchange.map(|it| view! { {command_line(it)}{printed(it.code, &it.output)} })
        })
    };
    let lines = view! {
        {paragraph("welcome", WELCOME)}
        <For each=move || count().saturating_sub(SHOWN).max(state.cleared.get())..count() key=Clone::clone children=entry />
    };
    screen("Transcript", move || state.read(|_| ()), lines.into_any())
}

fn focus_prompt() {
    request_animation_frame(|| {
        if let Ok(Some(area)) = document().query_selector(".drill .prompt textarea") {
            let _ = area.unchecked_into::<web_sys::HtmlElement>().focus();
        }
    });
}

/// Saving runs a command that writes the file, so that the attempt stays a scenario.
fn editor(state: DrillState, draft: &Draft) -> AnyView {
    let (area, complaint) = (NodeRef::<Textarea>::new(), RwSignal::new(String::new()));
    area.on_load(|area| {
        request_animation_frame(move || drop(area.focus()));
    });
    let close = move || {
        state.draft.set(None);
        focus_prompt();
    };
    let (name, opened) = (format!("{} on {}", draft.path, draft.host), draft.clone());
    let save = move || {
        let text = area.get_untracked().map(|area| area.value()).unwrap_or_default();
        match state.change(|attempt| attempt.save(&Draft { text, ..opened.clone() })) {
            Ok(()) => close(),
            Err(refusal) => complaint.set(format!("That cannot be saved: {refusal}.")),
        }
    };
    view! {
        <div class="file">
            <label>{name}<textarea spellcheck="false" autocapitalize="off" wrap="off" node_ref=area prop:value=draft.text.clone() on:input=move |event| state.edit_draft(event_target_value(&event)) /></label>
            <div class="row">
                {styled_button("primary", "Save", save)}{button("Cancel", close)}
                <span class="complaint" role="alert">{drawn(move || complaint.get(), |text| with_code(text))}</span>
            </div>
        </div>
    }
    .into_any()
}

pub fn terminal(state: DrillState) -> AnyView {
    let names: Vec<String> =
        state.peek(|it| it.case.hosts.iter().map(|it| it.name.clone()).collect());
    let chosen =
        move || state.read(|it| it.case.hosts.iter().position(|host| host.name == it.host));
    let go = move |place: usize| state.change(|it| it.host = it.case.hosts[place].name.clone());
    let chooser =
        move |chosen: &Option<usize>| choice("Host", names.clone(), chosen.unwrap_or(0), go);
    let note = format!("A model of etcd {}", state.peek(|attempt| attempt.case.version.clone()));
    view! {
        <section class="panel terminal" aria-label="Terminal">
            <div class="row bar">
                <span class="check">"Host " {drawn(chosen, chooser)}</span>
                <span class="soft">{note}</span>
            </div>
            {drawn(move || state.draft.get(), move |draft| draft.as_ref().map(|it| editor(state, it)).into_any())}
            <div class="shell" hidden=move || state.draft.read().is_some()>
                {transcript(state)}
                {prompt(state, state.typed)}
            </div>
        </section>
    }
    .into_any()
}
