//! What happened in a run: its events, and the cluster's state at any instant.

mod calls;
mod clusters;
mod digest;
mod event;
mod flights;
mod forecast;
mod history;
mod links;
mod logs;
mod node_state;
mod nodes;
mod outline;
mod packing;
mod reach;
mod servers;
mod short_names;
mod state;
mod tally;
mod words;

pub use calls::{
    Call, CallId, CallResult, Calls, Change, KeyId, KeyRange, Operation, Refusal, Value,
};
pub use clusters::{Census, ServerCluster};
pub use event::{Event, Fate, Level, Message, MessageId, Record, Scope, Verdict};
pub use flights::{Flight, Flights, Transit};
pub use forecast::{Doubt, Forecast, Hindrance, Obstacle, Prospect};
pub use history::{Cursor, View};
pub use links::{Hold, LinkChange, LinkQuality, Links};
pub use logs::{Entry, Index, Log, Logs, Payload, Position, Term};
pub use node_state::NodeState;
pub use nodes::{
    Backlog, Config, Flow, Machine, NodeId, NodeSet, ProcessStatus, Progress, RaftState, Role,
    Tuning,
};
pub use outline::{Leadership, Look, Mark, Outline, Span};
pub use servers::{Command, CommandEnding, Registered, Server, ServerEvent};
pub use short_names::shortened;
pub use state::State;
pub(crate) use state::grown;
pub use tally::Tally;
pub(crate) use words::clipped;
pub use words::{counted, grouped, listed, span};

use crate::limits;
use crate::recording::Recording;
use crate::scenario::{Settings, Time};
use std::collections::VecDeque;
use std::rc::Rc;

/// A line of one node's own log.
#[derive(Clone, Debug)]
pub struct LogLine {
    pub cursor: Cursor,
    pub time: Time,
    pub node: NodeId,
    pub level: Level,
    pub text: String,
}

#[derive(Default)]
pub struct Trace {
    /// As the scenario's header gives them.
    pub settings: Settings,
    /// What the events were read from, if they were not simulated.
    pub recording: Option<Rc<Recording>>,
    /// The state after the latest event.
    pub state: State,
    pub names: Vec<String>,
    pub logs: Logs,
    pub calls: Calls,
    pub outline: Outline,
    pub log_lines: VecDeque<LogLine>,
    /// What was typed at the prompts of servers.
    pub commands: Vec<Command>,
    /// Each time that a server was launched, began or ceased to serve, or exited.
    pub lifecycle: Vec<(Cursor, ServerEvent)>,
    pub tally: Tally,
    /// A search never asks when writes could commit, and so leaves that out of the outline.
    pub(crate) ignores_downtime: bool,
    log_bytes: usize,
    history: history::History,
    digest: digest::Digest,
}

impl Trace {
    pub fn new(settings: Settings) -> Trace {
        Trace { settings, ..Trace::default() }
    }

    pub fn name(&self, node: NodeId) -> &str {
        &self.names[node.slot()]
    }

    pub fn settings_of(&self, node: NodeId) -> &Settings {
        self.settings.of_node(self.name(node))
    }

    pub fn node_named(&self, name: &str) -> Option<NodeId> {
        // Compare the last character first. Conditions call this after every step, and most names
        // differ there.
        let is_it =
            |known: &String| known.as_bytes().last() == name.as_bytes().last() && known == name;
        self.names.iter().position(is_it).map(NodeId::from_slot)
    }

    /// Each term with each node that has led it, in the order in which they took the lead.
    pub fn elections(&self) -> Vec<(Term, NodeId)> {
        self.outline.elections()
    }

    /// Covers what the cluster did, and not how it is worded.
    pub fn digest(&self) -> String {
        format!("{:016x}", self.digest.hash)
    }

    pub(crate) fn is_change(&self, entry: Entry) -> bool {
        match entry.payload {
            Payload::Call(call) => matches!(self.calls[call].operation, Operation::Change(_)),
            Payload::Labelled { is_change, .. } => is_change,
            Payload::AutoLeave => true,
            Payload::Empty | Payload::Preloaded => false,
        }
    }

    pub fn record(&mut self, time: Time, event: &Event) {
        match event.is_traffic() {
            true => self.record_traffic(time, event),
            false => self.record_news(time, event),
        }
    }

    #[inline(always)]
    pub(crate) fn record_traffic(&mut self, time: Time, event: &Event) {
        self.history.push::<true>(&self.state, time, event);
        self.digest.add_traffic(time, event);
        self.tally.observe_traffic(event);
        self.state.apply_traffic(time, event, &self.logs);
    }

    /// For any event but traffic.
    #[inline(always)]
    pub(crate) fn record_news(&mut self, time: Time, event: &Event) {
        self.history.push::<false>(&self.state, time, event);
        self.digest.add_news(&self.state, time, event);
        self.tally.observe_news(event, &self.state);
        match *event {
            Event::Appended { node, index, entry } => {
                let before = self.logs.ancestor(self.state[node].log.last, index - 1);
                self.logs.insert(before, entry, self.is_change(entry), self.state.cursor + 1);
            }
            Event::Committed { .. } | Event::Applied { .. } => {}
            _ => self.file(time, event),
        }
        self.state.apply_news(time, event, &self.logs);
        let may_change_writes = self.outline.observe(event, &self.state);
        if may_change_writes && !self.state.is_recorded && !self.ignores_downtime {
            self.judge_writes(time);
        }
    }

    #[inline(never)]
    fn judge_writes(&mut self, time: Time) {
        let is_writable = if self.why_no_forecast(&self.state).is_none() {
            self.forecast(&self.state, time).has_able_leader()
        } else {
            self.state.all().iter().any(|node| self.state.leads_a_majority(node))
        };
        self.outline.note_writable(time, is_writable && !self.state.refuses_writes());
    }

    /// Adds to the lists that outlive dropped history.
    #[inline(never)]
    fn file(&mut self, time: Time, event: &Event) {
        let cursor = self.state.cursor + 1;
        match event {
            Event::Declared { name } => self.names.push(name.clone()),
            Event::Server(event) => {
                servers::record(&mut self.commands, cursor, time, event);
                if matches!(
                    **event,
                    ServerEvent::Launched { .. }
                        | ServerEvent::Serving { .. }
                        | ServerEvent::Exited { .. }
                ) {
                    self.lifecycle.push((cursor, (**event).clone()));
                }
            }
            Event::SkippedTo { index, entry, .. } => {
                self.logs.insert_after_gap(*index, *entry, cursor)
            }
            Event::Logged { node, level, text } => {
                self.log_bytes += text.len();
                while (self.log_lines.len() == limits::LOG_LINES
                    || self.log_bytes > limits::LOG_BYTES)
                    && let Some(oldest) = self.log_lines.pop_front()
                {
                    self.log_bytes -= oldest.text.len();
                }
                let (node, level, text) = (*node, *level, text.clone());
                self.log_lines.push_back(LogLine { cursor, time, node, level, text });
            }
            _ => self.calls.observe(cursor, time, event),
        }
    }
}
