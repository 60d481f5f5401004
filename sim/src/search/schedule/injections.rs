//! Each thing that a run can do to the cluster, and what undoes it.

use super::Schedule;
use crate::Ability;
use crate::scenario::{
    Condition, Latency, NodeAction, NodeIs, NodeRef, Percent, Rate, Setting, Statement, Time,
};
use crate::search::Fault;
use crate::trace::{NodeId, NodeSet, NodeState};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Injection {
    Crash,
    /// Crashes, and starts again at once.
    Bounce,
    Stop,
    /// Every node crashes at the same instant.
    Blackout,
    Pause,
    Isolate,
    Partition,
    Cut,
    SlowLink,
    BadLinks,
    Hold,
    Drop,
    Straggler,
    SlowDisk,
    SlowApply,
    Skew,
    EarlyTimer,
    Duplication,
    Echo,
    /// Every message of one call comes again.
    Replay,
    Change,
    Wipe,
    Transfer,
    Snapshot,
    Stall,
    Tear,
    IoError,
    Corrupt,
}

impl Injection {
    #[rustfmt::skip]
    pub const ALL: [Injection; 28] = {
        use Injection::*;
        [
            Crash, Bounce, Stop, Blackout, Pause, Isolate, Partition, Cut, SlowLink, BadLinks, Hold,
            Drop, Straggler, SlowDisk, SlowApply, Skew, EarlyTimer, Duplication, Echo, Replay, Change,
            Wipe, Transfer, Snapshot, Stall, Tear, IoError, Corrupt,
        ]
    };

    /// `None` for what a healthy cluster does too, which every search includes.
    pub fn fault(self) -> Option<Fault> {
        use Injection::*;
        Some(match self {
            Crash | Bounce | Stop | Blackout => Fault::Crash,
            Pause => Fault::Pause,
            Isolate | Partition | Cut | SlowLink | BadLinks | Hold | Drop | Straggler => {
                Fault::Network
            }
            SlowDisk | SlowApply => Fault::Disk,
            Skew | EarlyTimer => Fault::Clock,
            Duplication | Echo | Replay => Fault::Duplicate,
            Change => Fault::Membership,
            Wipe => Fault::Wipe,
            Stall => Fault::Stall,
            Tear => Fault::TornWrite,
            IoError => Fault::IoError,
            Corrupt => Fault::Corrupt,
            Transfer | Snapshot => return None,
        })
    }

    /// What it needs beyond what its fault needs.
    pub fn needs(self) -> Option<Ability> {
        match self {
            Injection::SlowApply => Some(Ability::SlowApply),
            Injection::EarlyTimer => Some(Ability::Campaign),
            Injection::Transfer => Some(Ability::Transfer),
            Injection::Snapshot => Some(Ability::Snapshots),
            _ => None,
        }
    }
}

impl Schedule<'_> {
    pub(super) fn inject(&mut self, injection: Injection) -> Option<()> {
        let victim = self.victim(self.trial.state().those(NodeState::is_running))?;
        self.inject_at(injection, victim)
    }

    /// Brings on an election, if the leader is too healthy for one.
    pub(super) fn unseat(&mut self) -> Option<()> {
        let state = self.trial.state();
        let leader = state.leader().filter(|leader| state.leads_a_majority(*leader))?;
        let way = self.allowed_injection([
            Injection::Isolate,
            Injection::Isolate,
            Injection::Pause,
            Injection::Crash,
        ]);
        self.inject_at(way.unwrap_or(Injection::Transfer), leader)
    }

    /// One of those that the search's faults include.
    pub(super) fn allowed_injection<const N: usize>(
        &mut self,
        ways: [Injection; N],
    ) -> Option<Injection> {
        let allowed =
            |way: &Injection| way.fault().is_some_and(|fault| self.faults.contains(fault));
        self.dice.pick(ways.into_iter().filter(allowed))
    }

    pub(super) fn inject_at(&mut self, injection: Injection, victim: NodeId) -> Option<()> {
        let name = self.trial.name(victim);
        let on = |action| Statement::Node(action, name.clone());
        let running = self.trial.state().those(NodeState::is_running);
        let peer = self.dice.node(running.without(victim));
        match injection {
            Injection::Crash => self.inflict(on(NodeAction::Crash), on(NodeAction::Start)),
            Injection::Stop => {
                self.inflict(on(NodeAction::Stop), on(NodeAction::Start));
                // A server does not stop at once, so wait until it is down.
                let is_down = Condition::Is(name.clone(), NodeIs::Down);
                self.trial.wait_until(is_down, self.trial.timeouts(1));
            }
            Injection::Pause => self.inflict(on(NodeAction::Pause), on(NodeAction::Resume)),
            Injection::Bounce => self.in_turn([NodeAction::Crash, NodeAction::Start], victim),
            Injection::Wipe => {
                self.in_turn([NodeAction::Crash, NodeAction::Wipe, NodeAction::Start], victim);
            }
            Injection::Blackout => {
                for node in running.iter() {
                    self.inject_at(Injection::Crash, node);
                }
            }
            Injection::Isolate => self.inflict(on(NodeAction::Isolate), Statement::Heal(None)),
            Injection::Partition => self.partition(victim, running.without(peer?)),
            Injection::Cut => self.cut(victim, peer?),
            Injection::SlowLink => self.spoil_link(victim, peer?),
            Injection::BadLinks => self.spoil_every_link(),
            Injection::Hold => self.hold(victim),
            Injection::Drop => self.drop_messages(victim),
            Injection::Straggler => self.detain(false)?,
            Injection::Echo => self.detain(true)?,
            Injection::Replay => self.record_call(),
            Injection::Duplication => {
                let set = |share| Statement::Set(Setting::Duplication(share));
                let share = self.share();
                self.inflict(set(share), set(Percent(0)));
            }
            Injection::SlowDisk => {
                let (slow, usual) = (self.delay(), self.trial.settings().disk_range());
                let set = |latency| Statement::DiskLatency(name.clone(), latency);
                self.inflict(set(slow.into()), set(usual));
            }
            Injection::SlowApply => {
                let set = |latency| Statement::ApplyLatency(name.clone(), latency);
                let slow = self.delay();
                self.inflict(set(slow), set(Time::ZERO));
            }
            Injection::Skew => {
                let set = |rate| Statement::Clock(name.clone(), rate);
                let rate = Rate(self.dice.one_of([100, 250, 500, 900, 1_100, 2_000, 4_000]));
                self.inflict(set(rate), set(Rate::ONE));
            }
            Injection::EarlyTimer => self.in_turn([NodeAction::Campaign], peer.unwrap_or(victim)),
            Injection::Transfer => self.in_turn([NodeAction::Transfer], peer?),
            Injection::Snapshot => self.in_turn([NodeAction::Snapshot], victim),
            Injection::Change => self.change_members()?,
            Injection::Stall => self.stall(victim),
            Injection::Tear => self.tear(victim),
            Injection::IoError => self.fail_io(victim),
            Injection::Corrupt => self.corrupt(victim),
        }
        Some(())
    }

    fn in_turn<const N: usize>(&mut self, actions: [NodeAction; N], node: NodeId) {
        for action in actions {
            self.trial.act(action, node);
        }
    }

    /// The victim and some of `company` on one side, and the rest on the other.
    fn partition(&mut self, victim: NodeId, company: NodeSet) {
        let side: NodeSet = company.iter().filter(|_| self.dice.percent(40)).collect();
        let (side, machines) = (side.with(victim), self.trial.machines());
        let names = |nodes: NodeSet| nodes.iter().map(|node| self.trial.name(node)).collect();
        let sides = [machines & side, machines - side].into_iter().filter(|side| !side.is_empty());
        let sides = sides.map(names).collect();
        self.inflict(Statement::Partition(sides), Statement::Heal(None));
    }

    /// In either order.
    fn ends(&mut self, victim: NodeId, peer: NodeId) -> (NodeRef, NodeRef) {
        let (from, to) = self.dice.one_of([(victim, peer), (peer, victim)]);
        (self.trial.name(from), self.trial.name(to))
    }

    fn cut(&mut self, victim: NodeId, peer: NodeId) {
        let (from, to) = self.ends(victim, peer);
        let cut = match self.dice.percent(50) {
            true => Statement::CutOneWay(from.clone(), to.clone()),
            false => Statement::Cut(vec![from.clone(), to.clone()]),
        };
        self.inflict(cut, Statement::Heal(Some((from, to))));
    }

    fn spoil_link(&mut self, victim: NodeId, peer: NodeId) {
        let ((from, to), one_way) = (self.ends(victim, peer), self.dice.percent(50));
        let link = |latency, loss| {
            let (from, to) = (from.clone(), to.clone());
            Statement::Link { from, to, one_way, latency, loss, bandwidth: None }
        };
        let usual = self.trial.settings();
        let links = &self.trial.state().links;
        let latency =
            if links.has_regions() { links.untuned(victim, peer).latency } else { usual.latency };
        let (latency, loss) = (Some(latency), Some(usual.loss));
        let (fault, repair) = match self.dice.percent(70) {
            true => (link(Some(self.slow_latency()), None), link(latency, None)),
            false => (link(None, Some(self.share())), link(None, loss)),
        };
        self.inflict(fault, repair);
    }

    fn spoil_every_link(&mut self) {
        let usual = self.trial.settings();
        let (latency, loss) = (Setting::Latency(usual.latency), Setting::Loss(usual.loss));
        // Setting one latency for every link would erase the differences between regions.
        let (fault, repair) = match self.dice.percent(50) && !self.trial.state().links.has_regions()
        {
            true => (Setting::Latency(self.slow_latency()), latency),
            false => (Setting::Loss(self.share()), loss),
        };
        self.inflict(Statement::Set(fault), Statement::Set(repair));
    }

    /// Evenly slow, or so uneven that messages overtake each other.
    fn slow_latency(&mut self) -> Latency {
        let max = self.delay();
        Latency { min: self.dice.one_of([max, self.trial.settings().latency.min.min(max)]), max }
    }

    fn share(&mut self) -> Percent {
        Percent(Percent::ALL.0 / 100 * self.dice.one_of([5, 20, 50, 80]))
    }
}
