//! The context for a story's sentence: the state just before an event, and the rest of its step.

use super::{Line, Topic};
use crate::Behavior;
use crate::scenario::{MessageKind, Time};
use crate::trace::{Event, Forecast, Message, NodeId, NodeSet, RaftState, State, Trace};

/// The context of one event. A step is one node's handling of one input, and its first event is
/// that input.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub time: Time,
    pub trace: &'a Trace,
    pub state: &'a State,
    /// The message whose arrival began this step.
    pub message: Option<&'a Message>,
    earlier: &'a [Event],
    /// What this step goes on to do.
    pub following: &'a [Event],
}

impl<'a> Scene<'a> {
    pub fn at(time: Time, step: &'a [Event], place: usize, trace: &'a Trace) -> Scene<'a> {
        let (state, earlier) = (&trace.state, &step[..place]);
        let arrived = state.landed.as_ref().filter(|(_, fate)| fate.is_none());
        let is_of_this_step = state.cursor - state.landed_at < place as u32;
        let message = arrived.filter(|_| is_of_this_step).map(|(flight, _)| &flight.message);
        Scene { time, trace, state, message, earlier, following: &step[place + 1..] }
    }

    pub fn name(&self, node: NodeId) -> &'a str {
        self.trace.name(node)
    }

    /// Whether the host has declared its `Behavior`, so that a reason may rely on how raft-rs
    /// decides.
    pub fn knows_rules(&self) -> bool {
        self.trace.settings.behavior.is_some()
    }

    pub fn behavior(&self) -> Behavior {
        self.trace.settings.behavior.unwrap_or_default()
    }

    pub fn forecast(&self) -> Forecast<'a> {
        self.trace.forecast(self.state, self.time)
    }

    /// The message that this node has just been given, if that is what it acts on.
    pub fn message_to(&self, node: NodeId) -> Option<Message> {
        self.message.filter(|message| message.to == node).copied()
    }

    /// What the node goes on to send in this step.
    pub fn sent_by(&self, node: NodeId, kind: MessageKind) -> impl Iterator<Item = &'a Message> {
        self.following.iter().filter_map(move |event| match event {
            Event::Sent { message, .. } if (message.from, message.kind) == (node, kind) => {
                Some(message)
            }
            _ => None,
        })
    }

    /// The role and term that the node goes on to take in this step.
    pub fn next_state(&self, id: NodeId) -> Option<RaftState> {
        self.following.iter().find_map(|event| match *event {
            Event::StateChanged { node, raft_state } if node == id => Some(raft_state),
            _ => None,
        })
    }

    /// The error with which the node's process has given up in this step.
    pub fn error_of(&self, id: NodeId) -> Option<&'a str> {
        self.earlier.iter().find_map(|event| match event {
            Event::GaveUp { node, error } if *node == id => Some(error.as_str()),
            _ => None,
        })
    }

    /// Whether the node has applied its own removal in this step.
    pub fn has_just_left(&self, id: NodeId) -> bool {
        self.earlier.iter().any(|event| {
            matches!(*event, Event::Configured { node, config } if node == id && !config.members().contains(id))
        })
    }

    pub fn line(
        &self,
        topic: Topic,
        nodes: NodeSet,
        text: String,
        why: impl Into<String>,
    ) -> Option<Line> {
        let (cursor, time) = (self.state.cursor + 1, self.time);
        Some(Line { cursor, time, topic, text, why: why.into(), nodes })
    }

    pub fn about(
        &self,
        topic: Topic,
        node: NodeId,
        text: String,
        why: impl Into<String>,
    ) -> Option<Line> {
        self.line(topic, NodeSet::of(node), text, why)
    }
}
