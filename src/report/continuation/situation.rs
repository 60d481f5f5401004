//! Decides what a scenario is to bring about, where a recording leaves that open.

use raftlab_sim::recording::{Leadership, Recording};

use super::setup::{NodeSetup, Settings, Setup};
use super::{NoMembers, names};
use crate::limits::CONTINUED_MEMBERS;
use crate::report::text::abridged;
use crate::report::url::Url;
use crate::report::words::{counted, listed};
use crate::scenario::Time;
use crate::trace::{NodeId, NodeSet, ProcessStatus, Role, State};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Seat {
    Voter,
    Learner,
    /// It has been removed, or is not yet added.
    Outside,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Life {
    Up,
    Paused,
    Down,
    /// It was added, and has never been started.
    Unstarted,
}

impl Life {
    pub(super) fn is_running(self) -> bool {
        self <= Life::Paused
    }
}

#[derive(Clone)]
pub(super) struct Node {
    pub name: String,
    pub seat: Seat,
    pub life: Life,
    pub setup: NodeSetup,
    pub settings: Settings,
    id: NodeId,
    /// Whether it is asking for votes.
    stands: bool,
}

pub(super) struct Situation {
    /// The members, of which at least one is a voter that has been started, and then the others.
    pub nodes: Vec<Node>,
    pub leader: Option<NodeId>,
    pub defaults: Settings,
    pub assumed: Vec<String>,
}

impl Situation {
    pub(super) fn new(
        recording: &Recording,
        setup: &Setup,
        state: &State,
        at: Time,
    ) -> Result<Situation, NoMembers> {
        let all = state.all().filter(|node| node.slot() < recording.nodes.len());
        if all.is_empty() {
            return Err(NoMembers);
        }
        let leader = match state.leadership {
            Leadership::Led { leader, .. } => Some(leader).filter(|&it| all.contains(it)),
            _ => None,
        };
        let config = leader.map(|it| state[it].config).filter(|it| !it.voters.is_empty());
        let config = config.unwrap_or(state.config);
        let known_voters = config.voters.filter(|node| all.contains(node));
        let voters = if known_voters.is_empty() { all } else { known_voters };
        let node = |id: NodeId| {
            let own = setup.nodes.get(id.slot()).cloned().unwrap_or_default();
            let is_unstarted = own.unstarted_until.is_some_and(|until| at.0 < until);
            let life = match state[id].status {
                ProcessStatus::Up => Life::Up,
                ProcessStatus::Paused => Life::Paused,
                _ if is_unstarted => Life::Unstarted,
                _ => Life::Down,
            };
            let others = if config.learners.contains(id) { Seat::Learner } else { Seat::Outside };
            Node {
                name: own.name.clone().unwrap_or_else(|| recording.nodes[id.slot()].clone()),
                seat: if voters.contains(id) { Seat::Voter } else { others },
                life,
                settings: own.settings_at(at.0),
                setup: own,
                id,
                stands: life == Life::Up
                    && matches!(state[id].raft_state.role, Role::PreCandidate | Role::Candidate),
            }
        };
        let (nodes, defaults) = (all.iter().map(node).collect(), setup.defaults.clone());
        let mut situation = Situation { nodes, leader, defaults, assumed: Vec::new() };
        situation.part_twins();
        situation.nodes.sort_by_key(|node| node.seat);
        situation.drop_namesakes();
        situation.rename();
        if known_voters.is_empty() {
            situation.assume("The recording gives no membership, so each node in it is a voter.");
        } else if config.is_joint() {
            situation.assume("A change of members was under way. Here it is complete.");
        }
        let unknown = state.those(|it| it.status == ProcessStatus::Unknown);
        situation.guess_lives(unknown, state.leadership, at);
        situation.scale_down();
        situation.guess_leader(state.leadership);
        Ok(situation)
    }

    pub(super) fn assume(&mut self, sentence: impl Into<String>) {
        self.assumed.push(sentence.into());
    }

    /// Adds a sentence about the nodes that `is` picks, if there are any.
    pub(super) fn assume_of(
        &mut self,
        is: impl Fn(&Node) -> bool,
        sentence: impl Fn(&str) -> String,
    ) {
        let names: Vec<&str> = self.nodes.iter().filter(|it| is(it)).map(|it| &*it.name).collect();
        self.assumed.extend((!names.is_empty()).then(|| sentence(&listed(&names))));
    }

    fn voters(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(|node| node.seat == Seat::Voter)
    }

    pub(super) fn has_quorum(&self) -> bool {
        self.voters().filter(|node| node.life == Life::Up).count() * 2 > self.voters().count()
    }

    /// The node that leads before any member is stopped. It is the recording's leader or, if there
    /// must be no leader at the end, preferably a node that will be stopped anyway.
    pub(super) fn first_leader(&self) -> &Node {
        let started = self.voters().filter(|node| node.life != Life::Unstarted);
        let best =
            started.min_by_key(|it| (Some(it.id) != self.leader, it.life != Life::Down, it.life));
        best.expect("some voter has been started")
    }

    /// Keeps one member for each peer URL, and marks the others as outside the cluster. A process
    /// that fails to join may give itself a new ID, and so look like a second member.
    fn part_twins(&mut self) {
        let rank = |it: &Node| (it.seat, Some(it.id) != self.leader, it.life == Life::Down, it.id);
        let is_twin = |node: &Node| {
            let url = node.setup.peer_url.as_ref().and_then(|url| Url::parse(url));
            let has_it = |other: &&Node| other.setup.peer_url == node.setup.peer_url;
            url.is_some_and(|url| !url.is_local())
                && self.nodes.iter().filter(has_it).any(|other| rank(other) < rank(node))
        };
        let twins: NodeSet = self.nodes.iter().filter(|it| is_twin(it)).map(|it| it.id).collect();
        self.nodes
            .iter_mut()
            .filter(|it| twins.contains(it.id))
            .for_each(|it| it.seat = Seat::Outside);
    }

    /// A member that was removed and added again needs no second machine.
    fn drop_namesakes(&mut self) {
        let members = self.nodes.iter().filter(|node| node.seat != Seat::Outside);
        let names: Vec<String> = members.map(|node| node.name.clone()).collect();
        self.nodes.retain(|node| node.seat != Seat::Outside || !names.contains(&node.name));
    }

    fn rename(&mut self) {
        for index in 0..self.nodes.len() {
            let (before, node) = (&self.nodes[..index], &self.nodes[index]);
            let name = names::usable(&node.name, before.iter().map(|node| node.name.as_str()));
            if name != node.name && node.seat != Seat::Outside {
                let own: String = abridged(&node.name, 80).escape_debug().collect();
                self.assume(format!("“{own}” is called {name} here."));
            }
            self.nodes[index].name = name;
        }
    }

    /// Guesses whether the `unknown` nodes run. Each is up, unless it is about to restart, or
    /// nothing else explains why no leader is elected.
    fn guess_lives(&mut self, unknown: NodeSet, leadership: Leadership, at: Time) {
        if self.voters().all(|node| node.life == Life::Unstarted) {
            self.nodes[0].life = Life::Down;
        }
        let is_led = self.leader.is_some();
        let is_silent = |node: &Node| {
            unknown.contains(node.id) && node.seat != Seat::Outside && node.life != Life::Unstarted
        };
        let restarts =
            |node: &Node| !is_led && node.setup.restarts.iter().any(|gap| gap.contains(&at.0));
        self.assume_of(
            |node| is_silent(node) && restarts(node),
            |names| format!("The next sign of {names} is a restart, so here that means down."),
        );
        let is_unknown = |node: &Node| is_silent(node) && !restarts(node);
        let lacks_leader =
            leadership == Leadership::NoLeader || (!is_led && self.voters().any(|it| it.stands));
        if lacks_leader && !self.has_quorum() {
            return self.assume_of(is_unknown, |names| {
                format!(
                    "The recording does not show {names} running, and the rest have no leader, so \
                     here that means down. A cut in the network would look the same."
                )
            });
        }
        self.assume_of(is_unknown, |names| {
            format!("The recording does not show {names} running or down. Here that means up.")
        });
        self.nodes.iter_mut().filter(|node| is_unknown(node)).for_each(|node| node.life = Life::Up);
    }

    /// Shrinks a cluster that is too large. It drops learners first, and then running and stopped
    /// voters by turns, so that a majority remains a majority.
    fn scale_down(&mut self) {
        let members = self.nodes.iter().filter(|node| node.seat != Seat::Outside).count();
        let (had_quorum, keeps) = (self.has_quorum(), self.first_leader().id);
        while self.nodes.len() > CONTINUED_MEMBERS {
            let up = self.voters().filter(|node| node.life == Life::Up).count();
            let margin = (up * 2) as isize - self.voters().count() as isize;
            let drops_running = margin > isize::from(had_quorum);
            let spare = self.nodes.iter().enumerate().filter(|(_, node)| node.id != keeps);
            let worst =
                spare.max_by_key(|(_, node)| (node.seat, (node.life == Life::Up) == drops_running));
            self.nodes.remove(worst.map_or(0, |(index, _)| index));
        }
        if members > CONTINUED_MEMBERS {
            let all = counted(members, "member");
            self.assume(format!("Only {CONTINUED_MEMBERS} of the {all} are simulated."));
        }
    }

    fn guess_leader(&mut self, leadership: Leadership) {
        let can_lead = |node: &Node| Some(node.id) == self.leader && node.life.is_running();
        if self.voters().any(can_lead) {
            return;
        }
        self.leader = None;
        let running = self.voters().filter(|it| it.life == Life::Up);
        let first_up = running.min_by_key(|it| it.stands).map(|it| (it.id, it.name.clone()));
        match first_up.filter(|_| self.has_quorum()) {
            Some(_) if leadership == Leadership::NoLeader => self.assume(
                "The recording has no leader, although a majority runs. Nothing keeps the members \
                 apart here, so they will soon elect one.",
            ),
            Some((id, name)) => {
                self.leader = Some(id);
                self.assume(format!("The recording shows no voter leading. Here {name} leads."));
            }
            None if leadership == Leadership::NoLeader => {}
            None => self.assume("Too few voters run to elect a leader, so there is none."),
        }
    }

    /// The settings from the members' logs. Each comes from the first member that gives it.
    pub(super) fn shared_settings(&self) -> Settings {
        self.nodes.iter().fold(Settings::default(), |known, node| known.or(&node.settings))
    }
}
