//! The story of an etcd cluster's processes and commands.

use crate::scenario::CommandLine;
use crate::story::{Line, Scene, Topic};
use crate::trace::{Event, NodeId, NodeSet, ProcessStatus, ServerEvent, State};
use std::ops::ControlFlow;

pub(crate) fn narrate(scene: Scene, event: &Event) -> ControlFlow<Option<Line>> {
    ControlFlow::Break(match *event {
        _ if is_superseded(scene.state, event) || is_part_of_command(scene, event) => None,
        Event::Server(ref event) => tell(scene, event),
        Event::Wiped { node } => scene.about(
            Topic::Fault,
            node,
            format!("{}'s data directories are deleted.", scene.name(node)),
            "The member and cluster IDs go with them. The other members still remember what it \
             acknowledged.",
        ),
        Event::Machine { node, machine }
            if machine.clock_ahead != scene.state[node].machine.clock_ahead
                && scene.state[node].status != ProcessStatus::Unstarted =>
        {
            scene.about(
                Topic::Fault,
                node,
                format!("{}'s wall clock is {} ahead.", scene.name(node), machine.clock_ahead),
                "Raft never reads it. etcd stamps its log with it, and warns of a difference over \
                 1 s.",
            )
        }
        _ => return ControlFlow::Continue(()),
    })
}

/// Whether the plain story would only repeat, or misread, what etcd's own events tell.
fn is_superseded(state: &State, event: &Event) -> bool {
    let is_loading = |node: NodeId| state.server(node).is_some_and(|etcd| etcd.member.is_none());
    match *event {
        Event::Process { node, status } => {
            status != ProcessStatus::Paused
                && (status, state[node].status) != (ProcessStatus::Up, ProcessStatus::Paused)
        }
        Event::Configured { node, .. } => !state[node].is_leader(),
        Event::StateChanged { node, .. }
        | Event::Appended { node, .. }
        | Event::Committed { node, .. }
        | Event::SnapshotInstalled { node, .. } => is_loading(node),
        _ => false,
    }
}

/// Whether the event belongs to the running client's command, whose result the story tells instead.
fn is_part_of_command(scene: Scene, event: &Event) -> bool {
    matches!(event, Event::Called { .. } | Event::Submitted { .. } | Event::Answered { .. })
        && scene
            .trace
            .commands
            .last()
            .is_some_and(|command| !command.is_server && command.ending.is_none())
}

fn tell(scene: Scene, event: &ServerEvent) -> Option<Line> {
    match *event {
        ServerEvent::Launched { node, ref version, ref not_simulated, ref ignored, .. } => {
            let why = match not_simulated.is_empty() {
                true => {
                    "It reads its flags, takes its ports, and then looks at its data directory."
                        .to_owned()
                }
                false => format!("Accepted, and not simulated: {}.", not_simulated.join(", ")),
            };
            let why = if ignored.is_empty() {
                why
            } else {
                format!("Given, and ignored by etcd: {}. {why}", ignored.join(", "))
            };
            let caveat = version.parse().ok().and_then(super::Version::caveat);
            let caveat = caveat.map(|caveat| format!(" This release is modelled {caveat}."));
            scene.about(
                Topic::Membership,
                node,
                format!("{} starts etcd {version}.", scene.name(node)),
                why + &caveat.unwrap_or_default(),
            )
        }
        ServerEvent::Serving { node, is_serving: true } => {
            let etcd = scene.state.server(node)?;
            let why = format!(
                "It has published itself through Raft, as member {:x} of cluster {:x}.",
                etcd.member?, etcd.cluster?
            );
            scene.about(
                Topic::Membership,
                node,
                format!("{} is ready to serve clients.", scene.name(node)),
                why,
            )
        }
        ServerEvent::Exited { node, code, ref last_words, ref reason } => {
            let role = if scene.state[node].is_leader() { ", the leader," } else { "" };
            let words =
                last_words.as_deref().map_or(".".to_owned(), |words| format!(": {}", gist(words)));
            scene.about(
                Topic::Fault,
                node,
                format!("{}{role} exits with code {code}{words}", scene.name(node)),
                reason,
            )
        }
        ServerEvent::Printed { code, ref output, ref reason } => {
            let command = scene.trace.commands.last()?;
            let summary = command.text.as_deref().map_or_else(|| summary(&command.words), outline);
            let name = scene.name(command.host);
            let said = output
                .lines()
                .find(|line| !line.is_empty() && !line.starts_with(['{', '+']))
                .map(gist)
                .unwrap_or_default();
            let (text, why) = match (code, reason) {
                (0, None) => (format!("On {name}, `{summary}` succeeds."), said),
                (0, Some(reason)) => (
                    format!("On {name}, a command in `{summary}` fails. {reason}"),
                    "The line as a whole exits with 0.".to_owned(),
                ),
                (_, None) if said.is_empty() => (
                    format!("On {name}, `{summary}` fails."),
                    format!("It exits with {code}, and says nothing."),
                ),
                (_, Some(reason)) => (
                    format!("On {name}, `{summary}` fails. {reason}"),
                    format!("It exits with {code}, and says: {said}"),
                ),
                (_, None) => (
                    format!("On {name}, `{summary}` fails: {said}"),
                    format!("It exits with {code}."),
                ),
            };
            scene.line(Topic::Client, NodeSet::of(command.host), text, why)
        }
        ServerEvent::Noted { node, ref headline, ref reason } => {
            scene.about(Topic::Fault, node, headline.clone(), reason)
        }
        _ => None,
    }
}

/// The command without its variables and flags.
fn summary(words: &[String]) -> String {
    let line = CommandLine::new(words);
    let mut follows_flag = false;
    let operands = line.arguments.iter().filter(|word| {
        let is_value =
            std::mem::replace(&mut follows_flag, word.starts_with('-') && !word.contains('='));
        !is_value && !word.starts_with('-')
    });
    gist(&std::iter::once(&line.program).chain(operands).cloned().collect::<Vec<_>>().join(" "))
}

/// A shell's line without its comments and line breaks.
fn outline(text: &str) -> String {
    let lines = text.lines().map(|line| line.trim().trim_end_matches('\\').trim_end());
    let lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
    gist(&lines.collect::<Vec<_>>().join(" "))
}

/// Shortens a long message to its start and its end, where etcd puts the point, and drops a long
/// dump in braces.
pub fn gist(text: &str) -> String {
    const CHARS: usize = 60;
    let dump =
        text.find('{').zip(text.rfind('}')).filter(|(open, close)| open + 3 * CHARS < *close);
    let text = dump
        .map_or(text.to_owned(), |(open, close)| format!("{}…{}", &text[..=open], &text[close..]));
    let chars: Vec<char> = text.chars().collect();
    match chars.len() > 3 * CHARS {
        true => format!(
            "{} … {}",
            String::from_iter(&chars[..CHARS]),
            String::from_iter(&chars[chars.len() - CHARS..])
        ),
        false => text,
    }
}
