//! What a caption speaks of, which decides the panels that a reader must see.

use super::LessonState;
use leptos::prelude::*;
use raftlab::lesson::{Guide, Stop, StopKind};
use raftlab::session::Session;

const OF_THE_LOGS: [&str; 8] =
    ["log", "logs", "entry", "entries", "index", "indexes", "snapshot", "snapshots"];
/// The beginnings of words for what happens in both the cluster and the logs.
const OF_REPLICATION: [&str; 4] = ["writ", "commit", "cop", "replicat"];

#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    Cluster,
    Logs,
    ClusterAndLogs,
    /// An etcd cluster, and what its operator has typed.
    Commands,
}

/// The caption's `show` lines count first, and then its words.
fn of_stop(stop: &Stop, is_etcd: bool) -> Subject {
    let text = stop.text.to_lowercase();
    let mut words = text.split(|char: char| !char.is_alphanumeric());
    // To an operator, a log is what a process prints.
    let names_logs = !is_etcd && words.clone().any(|word| OF_THE_LOGS.contains(&word));
    let marks = &stop.spotlight;
    match (names_logs || !marks.entries.is_empty(), !marks.messages.is_empty()) {
        (true, true) => Subject::ClusterAndLogs,
        (false, true) => Subject::Cluster,
        (true, false) if matches!(stop.kind, StopKind::Challenge(_)) => Subject::ClusterAndLogs,
        (true, false) => Subject::Logs,
        _ if is_etcd => Subject::Commands,
        _ if marks.nodes.is_empty() => Subject::ClusterAndLogs,
        _ if words.any(|word| OF_REPLICATION.iter().any(|start| word.starts_with(start))) => {
            Subject::ClusterAndLogs
        }
        _ => Subject::Cluster,
    }
}

/// Between two stops of a lesson it is the coming one, so that the change is seen to happen there.
fn stop_in_view<'a>(guide: &'a Guide, session: &Session) -> Option<&'a Stop> {
    let place = guide.place(session).filter(|_| !guide.is_astray())?;
    let coming =
        guide.stops.get(place + 1).filter(|_| guide.is_lesson() && !guide.is_at_stop(session));
    coming.or(guide.stops.get(place))
}

fn has_empty_logs(session: &Session) -> bool {
    session.state().nodes.iter().all(|node| node.log.last.index == 0)
}

impl LessonState {
    pub(super) fn subject(self) -> Memo<Subject> {
        let stop = Memo::new(move |_| self.read(|guide, it| stop_in_view(guide, it).cloned()));
        Memo::new(move |_| {
            let is_etcd = self.lab.read_text(|session| {
                raftlab::etcd::version_of(&session.run.trace.settings).is_some()
            });
            match &*stop.read() {
                Some(stop) => match of_stop(stop, is_etcd) {
                    Subject::Logs if self.lab.read(has_empty_logs) => Subject::ClusterAndLogs,
                    subject => subject,
                },
                None if is_etcd => Subject::Commands,
                None => Subject::ClusterAndLogs,
            }
        })
    }
}
