//! The scenario's header as a form.

use crate::lab::lab;
use crate::ui::{Field, button, capitalised, live, prose, row, styled_button};
use leptos::prelude::*;
use raftlab::host::Mistake;
use raftlab::scenario::{Header, Time};
use raftlab::session::{HeaderChange, header_value, names_in};

/// One line of the header.
pub struct Knob {
    /// The words that start the line.
    pub key: &'static str,
    pub label: &'static str,
    /// Empty for free text.
    options: &'static [&'static str],
    pub hint: &'static str,
}

const fn knob(
    key: &'static str,
    label: &'static str,
    options: &'static [&'static str],
    hint: &'static str,
) -> Knob {
    Knob { key, label, options, hint }
}

const SWITCH: &[&str] = &["on", "off"];
/// Stands for a line that is left out.
const NONE: &str = "none";

pub const KNOBS: &[Knob] = &[
    knob("cluster", "Nodes", &[], "A number, or their names."),
    knob(
        "set etcd",
        "etcd version",
        &[],
        "2.3, or 3.0 to 3.7, with its own defaults. With none, plain Raft.",
    ),
    knob("seed", "Seed", &[], "Decides every timeout and delay."),
    knob("set heartbeat", "Heartbeat", &[], "The time between two heartbeats."),
    knob("set tick", "Tick", &[], "Of a node's clock. With none, one heartbeat."),
    knob(
        "set election-timeout",
        "Election timeout",
        &[],
        "Each timer is drawn from 1× to 2× this, or from a range.",
    ),
    knob("set pre-vote", "Pre-vote", SWITCH, "Ask before raising the term."),
    knob("set check-quorum", "Check-quorum", SWITCH, "A leader without a majority steps down."),
    knob("set timers", "Timers", &["auto", "manual"], "With manual, only you start elections."),
    knob("set reads", "Reads", &["index", "lease", "local"], "From safest to fastest."),
    knob("set latency", "Latency", &[], "Of every link, or inside a region: a time or a range."),
    knob(
        "set regions",
        "Regions",
        &[NONE, "one-zone", "three-zones", "three-regions", "three-continents"],
        "Typical latencies. The nodes are dealt round the regions.",
    ),
    knob("set client-region", "Clients' region", &[], "Its name, or a node in it."),
    knob("set bandwidth", "Bandwidth", &[], "Of every link, such as 100Mbit/s."),
    knob("set entry-size", "Entry size", &[], "Of every write, such as 4KB."),
    knob("set loss", "Loss", &[], "Of every link."),
    knob("set duplication", "Duplication", &[], "Of every link."),
    knob("set disk-latency", "Disk latency", &[], "From write to sync: a time or a range."),
    knob("set request-timeout", "Request timeout", &[], "When a client gives up."),
    knob("set batching", "Batching", SWITCH, "Off: one entry in each append."),
    knob("set inflight", "Appends in flight", &[], "To each follower."),
    knob("set snapshot-count", "Snapshot every", &[], "In applied entries."),
    knob("set catch-up-entries", "Entries kept", &[], "Behind a snapshot."),
    knob(
        "set on-removal",
        "When removed",
        &["keep-running", "stop"],
        "Real hosts stop such a node.",
    ),
    knob("set mistake", "Deliberate mistake", &[NONE], "A wrong host around the real library."),
];

impl Knob {
    pub fn value(&self, header: &Header) -> String {
        let absent = if self.key == "cluster" { "" } else { NONE };
        header_value(header, self.key).unwrap_or_else(|| absent.to_owned())
    }

    pub fn options(&self) -> Vec<String> {
        let mistakes = Mistake::ALL.iter().filter(|_| self.key == "set mistake");
        let words = self.options.iter().copied().chain(mistakes.map(|mistake| mistake.word()));
        words.map(str::to_owned).collect()
    }

    pub fn field(&self, value: &str) -> Field {
        let field = match self.options {
            [] => Field::text(self.label, ""),
            _ => Field::choice(self.label, self.options()),
        };
        field.set(value);
        field
    }

    /// What follows the key in the header, or `None` to leave the line out.
    pub fn written(&self, field: Field) -> Option<String> {
        match field.raw().trim() {
            "" => None,
            names if self.key == "cluster" => Some(names_in(names).join(" ")),
            NONE => None,
            _ => Some(field.to_string()),
        }
    }
}

pub fn content(close: Callback<()>) -> AnyView {
    let lab = lab();
    let header = lab.peek(|session| session.run.scenario.header.clone());
    let was_etcd = raftlab::etcd::version_of(&header.settings()).is_some();
    let title = Field::text("Title", header.title.clone().unwrap_or_default());
    let fields: Vec<(&Knob, String, Field)> = KNOBS
        .iter()
        .map(|knob| (knob, knob.value(&header), knob.field(&knob.value(&header))))
        .collect();
    let grid = fields.iter().map(|(knob, _, field)| view! { <div>{field.view()}<small class="soft">{knob.hint}</small></div> }).collect_view();
    let (fields, old_title) =
        (StoredValue::new(fields), StoredValue::new(header.title.unwrap_or_default()));
    let complaint = RwSignal::new(String::new());

    let changes = move || {
        let fields = fields.read_value();
        let changed = fields.iter().filter(|(_, before, field)| field.raw() != *before);
        let mut changes: Vec<HeaderChange> =
            changed.map(|(knob, _, field)| (knob.key, knob.written(*field))).collect();
        if title.raw() != old_title.get_value() {
            changes.push(("title", (!title.raw().trim().is_empty()).then(|| title.to_string())));
        }
        // A new etcd cluster answers on 127.0.0.1, and plain Raft has none of etcd's settings.
        match changes.iter().find(|(key, _)| *key == "set etcd").map(|(_, it)| it.is_some()) {
            Some(true) if !was_etcd => changes.push(("set loopback", Some("on".to_owned()))),
            Some(false) => changes.extend([("set loopback", None), ("set tls", None)]),
            _ => {}
        }
        changes
    };
    let finish = move |done: Result<(), raftlab::ParseError>, whose: &str| match done {
        Ok(()) => close.run(()),
        Err(error) => {
            let error = capitalised(&error.to_string());
            complaint.set(format!("{whose}{error} Nothing was changed."));
        }
    };
    let rerun = move || {
        let done = lab.change(|session| session.rerun_with(&untrack(changes)));
        let is_draft = lab.peek(|session| session.mistake.is_some());
        finish(done, if is_draft { "The text in the Scenario tab has a mistake. " } else { "" });
    };
    let afresh = move || {
        let text = lab.peek(|session| session.new_run_with(&untrack(changes)));
        finish(text.map(|text| lab.open(&text, Time::ZERO)), "");
    };
    view! {
        <div class="wide">{title.view()}</div>
        <div class="knobs">{grid}</div>
        {live(move || prose("complaint", complaint.get()))}
        {row(vec![styled_button("primary", "Start a new run", afresh), button("Rerun this scenario", rerun)])}
    }
    .into_any()
}
