//! Processes, roles, votes and members.

use super::Playing;
use crate::limits;
use crate::recording::{Fact, Medium};
use crate::scenario::{Keyword, ViolationKind};
use crate::trace::{
    Config, Event, Leadership, NodeId, NodeSet, NodeState, ProcessStatus, RaftState, Role, Term,
    grown,
};
use std::collections::BTreeMap;

const SEVERAL_CLUSTERS: &str = "The nodes belong to more than one cluster.";

pub(super) struct Known {
    /// By candidate, its latest election and its latest round of pre-votes.
    ballots: Vec<[Ballot; 2]>,
    /// The recording's lineages, numbered without gaps.
    lineages: BTreeMap<u32, u32>,
    /// By lineage, the highest term that has had a leader.
    highest_led: Vec<Term>,
}

#[derive(Clone, Copy, Default)]
struct Ballot {
    term: Term,
    granted: NodeSet,
    refused: NodeSet,
}

impl Known {
    pub fn of(nodes: usize) -> Known {
        let ballots = vec![Default::default(); nodes];
        Known { ballots, lineages: BTreeMap::from([(0, 0)]), highest_led: Vec::new() }
    }
}

impl Playing<'_> {
    /// Marks a node as running when it acts. A node that is down needs more proof, such as a
    /// message, because a recording may go on to say what its disk holds.
    pub(super) fn notice_life(&mut self, fact: Fact) {
        let Some(node) = fact.actor() else { return };
        let needs_a_process = match fact {
            Fact::State { role, .. } => !matches!(role, Role::Follower | Role::Unknown),
            _ => matches!(fact, Fact::Send { .. } | Fact::Receive { .. }),
        };
        if needs_a_process || self.trace.state[node].status == ProcessStatus::Unknown {
            self.run(node);
        }
    }

    pub(super) fn run(&mut self, node: NodeId) {
        if self.trace.state[node].status != ProcessStatus::Up {
            self.record(Event::Process { node, status: ProcessStatus::Up });
        }
    }

    pub(super) fn start(&mut self, node: NodeId) {
        self.forget_role(node);
        self.forget_progress(node);
        self.checkers.confirm_elections(node);
        self.run(node);
    }

    pub(super) fn go_down(&mut self, node: NodeId, status: ProcessStatus) {
        if self.trace.state[node].status != status {
            self.judge(Event::Process { node, status }, None);
        }
        if !status.is_running() {
            self.forget_role(node);
            self.distrust_commit(node);
        }
    }

    pub(super) fn lose_sight_of(&mut self, node: NodeId) {
        self.go_down(node, ProcessStatus::Unknown);
        self.forget_term(node);
    }

    pub(super) fn wipe(&mut self, node: NodeId) {
        self.record(Event::Wiped { node });
        self.sync(node, 0, None);
        self.distrust_commit(node);
        self.forget_term(node);
    }

    fn forget_role(&mut self, node: NodeId) {
        let old = self.trace.state[node].raft_state;
        let raft_state = RaftState { role: Role::Unknown, leader: None, ..old };
        if raft_state != old {
            self.record(Event::StateChanged { node, raft_state });
            self.show_votes(node);
        }
    }

    fn forget_term(&mut self, node: NodeId) {
        let raft_state = RaftState::new(Role::Unknown, 0, None, None);
        self.record(Event::TermKnown { node, is_known: false });
        self.record(Event::StateChanged { node, raft_state });
    }

    pub(super) fn join_lineage(&mut self, node: NodeId, lineage: u32) {
        let lineages = &mut self.replay.nodes.lineages;
        let next = lineages.len() as u32;
        let lineage = (*lineages.entry(lineage).or_insert(next)).min(limits::RECORDED_CLUSTERS);
        if lineage == limits::RECORDED_CLUSTERS {
            let reason = format!("There are more than {lineage} clusters. No more was judged.");
            for &kind in ViolationKind::ALL {
                self.checkers.turn_off(kind, &reason, self.trace);
            }
        }
        self.record(Event::Lineage { node, lineage });
        if lineage > 0 {
            self.checkers.turn_off(ViolationKind::Linearizability, SEVERAL_CLUSTERS, self.trace);
        }
    }

    pub(super) fn change_state(
        &mut self,
        node: NodeId,
        role: Role,
        term: Option<Term>,
        vote: Option<NodeId>,
        leader: Option<NodeId>,
    ) {
        let old = &self.trace.state[node];
        let (raft_state, is_known) = old.after_recorded_state(node, role, term, vote, leader);
        let (was_known, old) = (old.term().is_some(), old.raft_state);
        if is_known != was_known {
            self.record(Event::TermKnown { node, is_known });
        } else if raft_state == old {
            return;
        }
        if !is_known {
            self.record(Event::StateChanged { node, raft_state });
            return self.show_votes(node);
        }
        let is_elected = role == Role::Leader && (old.role, old.term) != (role, raft_state.term);
        if is_elected {
            self.checkers.confirm_elections(node);
        }
        self.judge(Event::StateChanged { node, raft_state }, None);
        if is_elected {
            self.note_election(node);
        }
        if role == Role::Leader {
            let lineage = self.trace.state[node].lineage as usize;
            let highest = grown(&mut self.replay.nodes.highest_led, lineage);
            *highest = raft_state.term.max(*highest);
            // Without recorded messages, we must assume that the winner has told others of its win.
            if !self.replay.recording.shows.messages {
                self.checkers.confirm_elections(node);
            }
        }
        if let Some(candidate) = vote {
            self.count_vote(node, candidate, (raft_state.term, false), true);
        }
        self.show_votes(node);
    }

    /// Whether this vote has already been counted, from the voter's state or from the other node's
    /// log.
    pub(super) fn is_counted_vote(&self, fact: Fact) -> bool {
        let Fact::Vote { node, candidate, term, granted: true, is_pre_vote: false } = fact else {
            return false;
        };
        let [ballot, _] = self.replay.nodes.ballots[candidate.slot()];
        term > 0 && ballot.term == term && ballot.granted.contains(node)
    }

    pub(super) fn count_vote(
        &mut self,
        voter: NodeId,
        candidate: NodeId,
        (term, is_pre_vote): (Term, bool),
        granted: bool,
    ) {
        let ballot = &mut self.replay.nodes.ballots[candidate.slot()][usize::from(is_pre_vote)];
        let its_term = self.trace.state[candidate].raft_state.term;
        if term < ballot.term && term < its_term {
            return;
        } else if term != ballot.term {
            *ballot = Ballot { term, ..Ballot::default() };
        }
        (ballot.granted, ballot.refused) = if granted {
            (ballot.granted.with(voter), ballot.refused.without(voter))
        } else {
            (ballot.granted.without(voter), ballot.refused.with(voter))
        };
        self.show_votes(candidate);
    }

    /// Shows a candidate's votes. A vote that is recorded before its campaign waits until that
    /// begins.
    fn show_votes(&mut self, node: NodeId) {
        let NodeState { raft_state, granted, refused, .. } = self.trace.state[node];
        let [votes, pre_votes] = &mut self.replay.nodes.ballots[node.slot()];
        let ballot = match raft_state.role {
            Role::Candidate | Role::Leader if votes.term == raft_state.term => *votes,
            Role::PreCandidate if pre_votes.term >= raft_state.term => *pre_votes,
            _ => Ballot::default(),
        };
        if (ballot.granted, ballot.refused) != (granted, refused) {
            // Forget the pre-votes, because the next round of them may be for the same term.
            if raft_state.role != Role::PreCandidate {
                *pre_votes = Ballot::default();
            }
            // Forget the votes too if the logs give no terms, since every election then has term 0.
            if votes.term == 0 && !matches!(raft_state.role, Role::Candidate | Role::Leader) {
                *votes = Ballot::default();
            }
            self.record(Event::Votes { node, granted: ballot.granted, refused: ballot.refused });
        }
    }

    pub(super) fn configure(&mut self, node: Option<NodeId>, members: [NodeSet; 3]) {
        let [voters, outgoing, learners] = members;
        let config = Config::new(voters, outgoing, learners, 0);
        for node in node.map_or(self.trace.state.all(), NodeSet::of).iter() {
            if self.trace.state[node].config != config {
                self.judge(Event::Configured { node, config }, None);
            }
        }
    }

    /// Works out who leads from the nodes' states. A node that still claims to lead an old term
    /// does not count once a later term has had a leader.
    pub(super) fn derive_leadership(&mut self) {
        let (state, recording) = (&self.trace.state, &self.replay.recording);
        let highest = &self.replay.nodes.highest_led;
        let leaders = state.those(|node| {
            let highest = highest.get(node.lineage as usize).copied().unwrap_or(0);
            node.is_leader() && node.term().is_some_and(|term| term >= highest)
        });
        // A recording of events gives every change of role, but text logs may miss some.
        let may_lead = |id: NodeId| {
            let node = &state[id];
            let is_followed =
                recording.medium == Medium::Events && recording.with_roles.contains(id);
            node.is_leader() && node.term().is_none()
                || node.raft_state.role == Role::Unknown
                    && !node.is_known_to_be_down()
                    && !is_followed
        };
        let leadership = match leaders.iter().max_by_key(|node| state[*node].raft_state.term) {
            Some(leader) => Leadership::Led { leader, term: state[leader].raft_state.term },
            None if !recording.shows.roles || state.all().iter().any(may_lead) => {
                Leadership::Unknown
            }
            None => Leadership::NoLeader,
        };
        if leadership != state.leadership {
            self.record(Event::Leadership(leadership));
        }
    }
}

impl NodeState {
    /// The node's state after a recorded one, and whether its term is known. A field that the
    /// record omits keeps its old value only if Raft would keep it.
    pub(crate) fn after_recorded_state(
        &self,
        id: NodeId,
        role: Role,
        term: Option<Term>,
        vote: Option<NodeId>,
        leader: Option<NodeId>,
    ) -> (RaftState, bool) {
        let old = self.raft_state;
        let term = term.or(self.term().filter(|_| role == old.role));
        let same_term = term.is_some() && term == self.term();
        let vote = vote.or(old.vote.filter(|_| same_term));
        let kept = old.leader.filter(|_| term == self.term() && role == old.role);
        let leader = if role == Role::Leader { Some(id) } else { leader.or(kept) };
        (RaftState::new(role, term.unwrap_or(0), vote, leader), term.is_some())
    }
}
