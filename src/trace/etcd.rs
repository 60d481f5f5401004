//! What an etcd cluster adds to a trace: processes, their members, and the commands typed.

use super::{Cursor, NodeId, NodeSet, State};
use crate::scenario::{Time, shell_line};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum EtcdEvent {
    /// `host` is the node that bears the host's name, or `None` where no host has the address.
    Placed {
        node: NodeId,
        host: Option<NodeId>,
        address: String,
    },
    Launched {
        node: NodeId,
        version: String,
        words: Vec<String>,
        not_simulated: Vec<String>,
    },
    /// The process has its IDs, and Raft starts.
    Identified {
        node: NodeId,
        member: u64,
        cluster: u64,
    },
    Members {
        node: NodeId,
        members: Vec<Registered>,
    },
    Serving {
        node: NodeId,
        is_serving: bool,
    },
    Exited {
        node: NodeId,
        code: u8,
        last_words: Option<String>,
        reason: String,
    },
    Typed {
        host: NodeId,
        words: Vec<String>,
        is_server: bool,
    },
    /// The latest client has ended. `reason` is what really went wrong.
    Printed {
        code: u8,
        output: String,
        reason: Option<String>,
    },
    Noted {
        node: NodeId,
        headline: String,
        reason: String,
    },
}

/// A member, as one process knows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Registered {
    pub id: u64,
    pub node: Option<NodeId>,
    /// Empty for an added member that has never started.
    pub name: String,
    pub peer_urls: String,
    pub is_learner: bool,
    pub has_published: bool,
}

/// A node's latest etcd process.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EtcdNode {
    pub host: Option<NodeId>,
    pub address: String,
    pub version: String,
    pub launched: Time,
    /// Its command line, which is empty if none has run.
    pub words: Vec<String>,
    pub not_simulated: Vec<String>,
    pub member: Option<u64>,
    pub cluster: Option<u64>,
    pub members: Vec<Registered>,
    pub is_serving: bool,
    /// Whether it has served clients at any time since its launch.
    pub has_served: bool,
    pub exit_code: Option<u8>,
    pub last_words: Option<String>,
}

/// A line typed at a host's prompt.
#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    pub cursor: Cursor,
    pub time: Time,
    pub host: NodeId,
    pub words: Vec<String>,
    /// For `etcd`, which runs in the background: the node that it runs on.
    pub server: Option<NodeId>,
    pub is_server: bool,
    pub ending: Option<CommandEnding>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CommandEnding {
    pub cursor: Cursor,
    pub code: u8,
    /// A client's standard output and error; a server's last words.
    pub output: String,
    pub reason: Option<String>,
}

impl Command {
    /// As a shell would take it.
    pub fn line(&self) -> String {
        shell_line(&self.words)
    }
}

pub(super) fn record(commands: &mut Vec<Command>, cursor: Cursor, time: Time, event: &EtcdEvent) {
    match *event {
        EtcdEvent::Typed { host, ref words, is_server } => {
            commands.push(Command {
                cursor,
                time,
                host,
                words: words.clone(),
                server: None,
                is_server,
                ending: None,
            });
        }
        EtcdEvent::Launched { node, .. } => {
            let typed =
                commands.last_mut().filter(|command| command.is_server && command.server.is_none());
            typed.into_iter().for_each(|command| command.server = Some(node));
        }
        EtcdEvent::Printed { code, ref output, ref reason } => {
            let ending =
                CommandEnding { cursor, code, output: output.clone(), reason: reason.clone() };
            commands.last_mut().expect("a client is typed before it prints").ending = Some(ending);
        }
        EtcdEvent::Exited { node, code, ref last_words, ref reason } => {
            if let Some(command) = commands.iter_mut().rfind(|command| command.server == Some(node))
            {
                let (output, reason) = (
                    last_words.clone().unwrap_or_default(),
                    last_words.as_ref().map(|_| reason.clone()),
                );
                command.ending.get_or_insert(CommandEnding { cursor, code, output, reason });
            }
        }
        _ => {}
    }
}

impl State {
    pub fn is_etcd(&self) -> bool {
        self.nodes.first().is_some_and(|node| node.etcd.is_some())
    }

    pub fn etcd(&self, node: NodeId) -> Option<&EtcdNode> {
        self[node].etcd.as_deref()
    }

    /// The nodes on the same host as `node`: just itself, unless a host runs a second etcd.
    pub fn housemates(&self, node: NodeId) -> NodeSet {
        let host = |node| self.etcd(node).and_then(|etcd| etcd.host);
        host(node)
            .map_or(NodeSet::of(node), |own| self.all().filter(|other| host(other) == Some(own)))
    }

    /// The node of the latest process on the host under `node`.
    pub fn latest_process(&self, node: NodeId) -> NodeId {
        self.housemates(node).iter().min_by_key(|node| Reverse(self[*node].started)).unwrap_or(node)
    }

    /// The member whose idea of the membership counts: the leader, or the one with the highest term.
    pub fn witness(&self) -> Option<NodeId> {
        let members =
            || self.those(|node| node.is_running() && !node.config.voters.is_empty()).iter();
        self.leader().or_else(|| members().min_by_key(|node| Reverse(self[*node].belief.term)))
    }

    /// Whether two nodes could talk, as far as cluster IDs go.
    pub fn are_fellows(&self, first: NodeId, second: NodeId) -> bool {
        self.etcd(first).map(|etcd| etcd.cluster) == self.etcd(second).map(|etcd| etcd.cluster)
    }

    pub(super) fn apply_etcd(&mut self, event: &EtcdEvent) {
        let (EtcdEvent::Placed { node, .. }
        | EtcdEvent::Launched { node, .. }
        | EtcdEvent::Identified { node, .. }
        | EtcdEvent::Members { node, .. }
        | EtcdEvent::Serving { node, .. }
        | EtcdEvent::Exited { node, .. }) = *event
        else {
            return;
        };
        let launched = self.time;
        let etcd = self[node].etcd.get_or_insert_default();
        match event.clone() {
            EtcdEvent::Placed { host, address, .. } => (etcd.host, etcd.address) = (host, address),
            EtcdEvent::Launched { version, words, not_simulated, .. } => {
                let (host, address) = (etcd.host, std::mem::take(&mut etcd.address));
                **etcd = EtcdNode {
                    host,
                    address,
                    version,
                    launched,
                    words,
                    not_simulated,
                    ..EtcdNode::default()
                };
                self[node].config = Default::default();
            }
            EtcdEvent::Identified { member, cluster, .. } => {
                (etcd.member, etcd.cluster) = (Some(member), Some(cluster))
            }
            EtcdEvent::Members { members, .. } => etcd.members = members,
            EtcdEvent::Serving { is_serving, .. } => {
                etcd.is_serving = is_serving;
                etcd.has_served |= is_serving;
            }
            EtcdEvent::Exited { code, last_words, .. } => {
                (etcd.is_serving, etcd.exit_code, etcd.last_words) =
                    (false, Some(code), last_words);
            }
            _ => {}
        }
    }
}
