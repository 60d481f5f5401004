//! What servers add to a trace. A server is a process with a command line, an address, and IDs of
//! its own for itself and its cluster. One machine may run several.

use super::{Cursor, NodeId, NodeSet, NodeState, State};
use crate::scenario::{Time, shell_line};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ServerEvent {
    /// A process is placed on a host. `host` is the node with that host's name, or `None` if no
    /// host has the address.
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
        from_file: Vec<Vec<String>>,
        ignored: Vec<String>,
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
    /// The latest client or shell line has ended. `reason` is what really went wrong.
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
    /// A line is given to a host's shell.
    Entered {
        host: NodeId,
        text: String,
    },
    /// The server has begun to refuse writes that Raft could commit. If there is no reason, it has
    /// stopped refusing them.
    RefusesWrites {
        node: NodeId,
        reason: Option<String>,
    },
    /// The running peers that it cannot connect to, for a reason that is not a cut and will not go
    /// away by itself.
    Undiallable {
        node: NodeId,
        peers: NodeSet,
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

/// A node's latest server process.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Server {
    pub host: Option<NodeId>,
    pub address: String,
    pub version: String,
    pub launched: Time,
    /// Its command line, which is empty if none has run.
    pub words: Vec<String>,
    pub not_simulated: Vec<String>,
    /// The settings from a configuration file, each as a name and a value.
    pub from_file: Vec<Vec<String>>,
    /// Settings that it was given and ignores, as the real program does.
    pub ignored: Vec<String>,
    pub member: Option<u64>,
    pub cluster: Option<u64>,
    pub members: Vec<Registered>,
    pub undiallable: NodeSet,
    pub is_serving: bool,
    /// Whether it has served clients at any time since its launch.
    pub has_served: bool,
    /// Why writes are refused, if they are. It completes the sentence "Writes are refused: ".
    pub refusal: Option<String>,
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
    /// The text of a shell line, which has no `words`.
    pub text: Option<String>,
    /// For a server, which runs in the background: the node that it runs on.
    pub server: Option<NodeId>,
    pub is_server: bool,
    pub ending: Option<CommandEnding>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CommandEnding {
    pub cursor: Cursor,
    pub code: u8,
    /// A client's standard output and error, or what a server logged as it exited.
    pub output: String,
    pub reason: Option<String>,
}

impl Command {
    /// The command, quoted for a shell.
    pub fn line(&self) -> String {
        self.text.clone().unwrap_or_else(|| shell_line(&self.words))
    }
}

pub(super) fn record(commands: &mut Vec<Command>, cursor: Cursor, time: Time, event: &ServerEvent) {
    let mut begin = |host, words, text, is_server| {
        let (server, ending) = (None, None);
        commands.push(Command { cursor, time, host, words, text, server, is_server, ending });
    };
    match *event {
        ServerEvent::Typed { host, ref words, is_server } => {
            begin(host, words.clone(), None, is_server);
        }
        ServerEvent::Entered { host, ref text } => {
            begin(host, Vec::new(), Some(text.clone()), false);
        }
        ServerEvent::Launched { node, .. } => {
            let typed =
                commands.last_mut().filter(|command| command.is_server && command.server.is_none());
            typed.into_iter().for_each(|command| command.server = Some(node));
        }
        ServerEvent::Printed { code, ref output, ref reason } => {
            let ending =
                CommandEnding { cursor, code, output: output.clone(), reason: reason.clone() };
            commands.last_mut().expect("a client is typed before it prints").ending = Some(ending);
        }
        ServerEvent::Exited { node, code, ref last_words, ref reason } => {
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
    pub fn has_servers(&self) -> bool {
        self.nodes.first().is_some_and(|node| node.server.is_some())
    }

    pub fn server(&self, node: NodeId) -> Option<&Server> {
        self[node].server.as_deref()
    }

    /// Whether the server of every leader turns writes away, whatever Raft could commit.
    pub(super) fn refuses_writes(&self) -> bool {
        let refuses = |node| self.server(node).is_some_and(|server| server.refusal.is_some());
        self.those(NodeState::is_leader).iter().all(refuses)
    }

    /// The nodes on the same host as `node`: just itself, unless a host runs a second server.
    pub fn on_same_host(&self, node: NodeId) -> NodeSet {
        let host = |node| self.server(node).and_then(|server| server.host);
        host(node)
            .map_or(NodeSet::of(node), |own| self.all().filter(|other| host(other) == Some(own)))
    }

    /// The node of the latest process on the same host as `node`.
    pub fn latest_process(&self, node: NodeId) -> NodeId {
        self.on_same_host(node)
            .iter()
            .min_by_key(|node| Reverse(self[*node].started))
            .unwrap_or(node)
    }

    /// The member whose view of the membership is used: the leader, or the one with the highest
    /// term.
    pub fn reference_member(&self) -> Option<NodeId> {
        let members =
            || self.those(|node| node.is_running() && !node.config.voters.is_empty()).iter();
        self.leader().or_else(|| members().min_by_key(|node| Reverse(self[*node].raft_state.term)))
    }

    /// Whether two nodes could talk, as far as cluster IDs go.
    pub fn in_same_cluster(&self, first: NodeId, second: NodeId) -> bool {
        self.server(first).map(|server| server.cluster)
            == self.server(second).map(|server| server.cluster)
    }

    /// Whether two servers have no connection, and neither can make one.
    pub fn cannot_connect(&self, first: NodeId, second: NodeId) -> bool {
        let fails = |from, to| self.server(from).is_some_and(|it| it.undiallable.contains(to));
        fails(first, second) && fails(second, first)
    }

    pub(super) fn apply_to_server(&mut self, event: &ServerEvent) {
        let (ServerEvent::Placed { node, .. }
        | ServerEvent::Launched { node, .. }
        | ServerEvent::Identified { node, .. }
        | ServerEvent::Members { node, .. }
        | ServerEvent::Undiallable { node, .. }
        | ServerEvent::Serving { node, .. }
        | ServerEvent::RefusesWrites { node, .. }
        | ServerEvent::Exited { node, .. }) = *event
        else {
            return;
        };
        let launched = self.time;
        let server = self[node].server.get_or_insert_default();
        match event.clone() {
            ServerEvent::Placed { host, address, .. } => {
                (server.host, server.address) = (host, address)
            }
            ServerEvent::Launched { version, words, not_simulated, from_file, ignored, .. } => {
                let (host, address) = (server.host, std::mem::take(&mut server.address));
                **server = Server {
                    host,
                    address,
                    version,
                    launched,
                    words,
                    not_simulated,
                    from_file,
                    ignored,
                    ..Server::default()
                };
                self[node].config = Default::default();
            }
            ServerEvent::Identified { member, cluster, .. } => {
                (server.member, server.cluster) = (Some(member), Some(cluster))
            }
            ServerEvent::RefusesWrites { reason, .. } => server.refusal = reason,
            ServerEvent::Members { members, .. } => server.members = members,
            ServerEvent::Undiallable { peers, .. } => server.undiallable = peers,
            ServerEvent::Serving { is_serving, .. } => {
                server.is_serving = is_serving;
                server.has_served |= is_serving;
            }
            ServerEvent::Exited { code, last_words, .. } => {
                (server.is_serving, server.exit_code, server.last_words) =
                    (false, Some(code), last_words);
            }
            _ => {}
        }
    }
}
