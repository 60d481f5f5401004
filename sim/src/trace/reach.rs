//! What a state allows: who hears whom, and who could win an election.

use super::{Logs, NodeId, NodeSet, ProcessStatus, State};

impl State {
    pub fn awake(&self) -> NodeSet {
        self.those(|node| node.status == ProcessStatus::Up)
    }

    /// The awake nodes that `node` can ask and hear back from, itself included.
    pub fn reachable(&self, node: NodeId) -> NodeSet {
        self.awake()
            .filter(|other| self.links.connects(node, other) && self.in_same_cluster(node, other))
            .filter(|other| !self.cannot_connect(node, other))
    }

    /// The nodes that would accept an append from `leader`.
    pub fn would_accept(&self, leader: NodeId) -> NodeSet {
        let term = self[leader].raft_state.term;
        self.reachable(leader).filter(|node| self[node].raft_state.term <= term)
    }

    /// The nodes that `candidate` can reach, and whose logs would let them vote for it.
    pub fn would_vote(&self, candidate: NodeId, logs: &Logs) -> NodeSet {
        let freshness = |node: NodeId| logs.freshness(self[node].log.last);
        self.reachable(candidate).filter(|voter| freshness(voter) <= freshness(candidate))
    }

    /// Whether the leader reaches a majority, judged only by links and terms. To learn whether a
    /// write would commit, use [`super::Forecast`].
    pub fn leads_a_majority(&self, leader: NodeId) -> bool {
        let node = &self[leader];
        node.is_leader()
            && node.status == ProcessStatus::Up
            && node.config.members().contains(leader)
            && node.config.is_quorum(self.would_accept(leader))
    }

    /// Splits `nodes` into groups, such that every link between two groups is cut in both
    /// directions.
    pub fn islands(&self, mut nodes: NodeSet) -> Vec<NodeSet> {
        let linked = |a, b| !self.links.is_cut(a, b) || !self.links.is_cut(b, a);
        let mut islands = Vec::new();
        while let Some(first) = nodes.iter().next() {
            let (mut island, mut shore) = (NodeSet::default(), NodeSet::of(first));
            while !shore.is_empty() {
                island = island | shore;
                shore = (nodes - island).filter(|node| shore.iter().any(|near| linked(near, node)));
            }
            islands.push(island);
            nodes = nodes - island;
        }
        islands
    }

    /// Whether every member that is awake follows the leader, and has all that it can have.
    pub fn is_settled(&self, logs: &Logs) -> bool {
        self.leader().is_some_and(|id| self.lagging(id, logs).next().is_none())
    }

    /// The running, unpaused members that keep the cluster of this leader from being settled.
    pub fn lagging(&self, id: NodeId, logs: &Logs) -> impl Iterator<Item = NodeId> {
        let (leader, last) = (&self[id], self[id].log.last);
        // A leader that adds no entry of its own cannot commit those of earlier terms.
        let can_commit_all = logs.term(last) == leader.raft_state.term;
        let reports_progress = !leader.progress.is_empty();
        let has_caught_up = move |member: NodeId| {
            let node = &self[member];
            let has_all = if reports_progress {
                leader.progress_of(member).matched == last.index
            } else {
                logs.holds(node.log.last, last)
            };
            (node.raft_state.leader, node.raft_state.term) == (Some(id), leader.raft_state.term)
                && has_all
                && (node.applied == last.index || !can_commit_all && node.applied >= leader.commit)
                && (node.server.as_ref())
                    .is_none_or(|server| server.is_serving && self.in_same_cluster(id, member))
        };
        (leader.config.members() & self.awake()).iter().filter(move |it| !has_caught_up(*it))
    }
}
