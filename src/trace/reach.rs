//! What a state allows: who hears whom, and who could win an election.

use super::{Logs, NodeId, NodeSet, State, Status};

impl State {
    pub fn awake(&self) -> NodeSet {
        self.those(|node| node.status == Status::Up)
    }

    /// The awake nodes that `node` can ask and hear back from, itself included.
    pub fn reachable(&self, node: NodeId) -> NodeSet {
        self.awake()
            .filter(|other| self.links.connects(node, other) && self.are_fellows(node, other))
    }

    /// Those that would accept an append from `leader`.
    pub fn loyal(&self, leader: NodeId) -> NodeSet {
        let term = self[leader].belief.term;
        self.reachable(leader).filter(|node| self[node].belief.term <= term)
    }

    /// Those whose logs would let them vote for `candidate`.
    pub fn willing(&self, candidate: NodeId, logs: &Logs) -> NodeSet {
        let freshness = |node: NodeId| logs.freshness(self[node].log.last);
        self.reachable(candidate).filter(|voter| freshness(voter) <= freshness(candidate))
    }

    /// Goes by links and terms alone. [`super::Forecast`] tells whether a write would commit.
    pub fn leads_a_majority(&self, leader: NodeId) -> bool {
        let node = &self[leader];
        node.is_leader()
            && node.status == Status::Up
            && node.config.members().contains(leader)
            && node.config.is_quorum(self.loyal(leader))
    }

    /// The groups of `nodes` between which every link is cut both ways.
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

    pub fn is_settled(&self) -> bool {
        let Some(id) = self.leader() else {
            return false;
        };
        let leader = &self[id];
        let last = leader.log.last.index;
        (leader.config.members() & self.awake()).iter().all(|member| {
            let node = &self[member];
            (node.belief.leader, node.belief.term) == (Some(id), leader.belief.term)
                && leader.progress_of(member).matched == last
                && node.applied == last
                && node
                    .etcd
                    .as_ref()
                    .is_none_or(|etcd| etcd.is_serving && self.are_fellows(id, member))
        })
    }
}
