//! How every run ends: all that is broken is mended, and then the cluster must serve again.

use super::schedule::KEYS;
use super::trial::{Trial, get};
use crate::scenario::{
    Bandwidth, Comparison, Condition, Counter, DiskFault, DiskSpeed, Filter, MessageAction,
    NodeAction, NodeIs, OnRemoval, Operand, Percent, Rate, Reply, Setting, Settings, Statement,
    Time, Timers,
};
use crate::trace::{NodeId, ProcessStatus, Transit};

/// In election timeouts. Well above the longest delay that a fault leaves behind.
const PATIENCE: u64 = 60;
/// A message that was delayed may still depose a leader, and lose the write that it had taken.
const WRITE_TRIES: u32 = 4;
const RESTARTS: u32 = 3;
const CAMPAIGNS_BY_HAND: u32 = 30;

pub(super) fn demand_progress(trial: &mut Trial) {
    if trial.failure().is_some() {
        return;
    }
    trial.before_recovery = Some(trial.run.scenario.steps.len());
    mend_network(trial);
    // A server may still be shutting down, or exit because its peers are not up yet. A node may
    // stop on its removal before the others have learnt of it.
    let may_exit = trial.state().has_servers()
        || trial.settings().each().any(|it| it.on_removal == OnRemoval::Stop);
    let ok = Condition::Reply(Reply::Ok);
    for _ in 0..WRITE_TRIES {
        mend_nodes(trial);
        for _ in (0..RESTARTS).filter(|_| may_exit) {
            if !trial.wait_until(Condition::Settled, trial.timeouts(PATIENCE / 4)) {
                mend_nodes(trial);
            }
        }
        settle(trial);
        // A leader that removed itself blocks every write until its host shuts it down.
        let is_removed = |node: &NodeId| !trial.state()[*node].config.all_voters().contains(*node);
        if let Some(removed) = trial.state().leader().filter(is_removed) {
            trial.act(NodeAction::Stop, removed);
            settle(trial);
        }
        let put = trial.fresh_put(KEYS[0]);
        if trial.ask(put, None, false) && trial.run.holds(&ok) == Some(true) {
            read_everywhere(trial);
            return demand_a_steady_leader(trial);
        }
    }
    trial.insist(Statement::Expect(ok));
}

fn mend_network(trial: &mut Trial) {
    restore_regions(trial);
    let (state, usual) = (trial.state(), trial.settings().latency);
    let bandwidth = trial.settings().bandwidth;
    let links = || state.links.tuned.values().chain([&state.links.usual]);
    let is_parked = state.flights.values().any(|flight| flight.transit == Transit::Parked);
    let repairs = [
        (state.load.is_some(), Statement::Load(None, None)),
        (state.links.any_cut(state.all()), Statement::Heal(None)),
        (
            !state.links.has_regions() && links().any(|link| link.latency != usual),
            Statement::Set(Setting::Latency(usual)),
        ),
        (
            links().any(|link| link.bandwidth < bandwidth),
            Statement::Set(Setting::Bandwidth(bandwidth)),
        ),
        (links().any(|link| link.loss.0 > 0), Statement::Set(Setting::Loss(Percent(0)))),
        (
            links().any(|link| link.duplication.0 > 0),
            Statement::Set(Setting::Duplication(Percent(0))),
        ),
        (
            is_parked || !state.holds.is_empty(),
            Statement::Messages(MessageAction::Release, Filter::default()),
        ),
    ];
    attempt_needed(trial, repairs);
}

/// Link by link, because a `set latency` would do away with the regions.
fn restore_regions(trial: &mut Trial) {
    let links = trial.state().links.clone();
    for &((from, to), quality) in links.tuned.entries().iter().filter(|_| links.has_regions()) {
        let (usual, from, to) = (links.untuned(from, to).latency, trial.name(from), trial.name(to));
        let (latency, loss, bandwidth) = (Some(usual), None, None);
        let repair = Statement::Link { from, to, one_way: true, latency, loss, bandwidth };
        attempt_needed(trial, [(quality.latency != usual, repair)]);
    }
}

fn mend_nodes(trial: &mut Trial) {
    for id in trial.machines().iter() {
        let (state, name) = (trial.state(), || trial.name(id));
        let (machine, usual) = (state[id].machine, trial.settings().disk_range());
        let any_process = |is: fn(ProcessStatus) -> bool| {
            state.on_same_host(id).iter().any(|node| is(state[node].status))
        };
        let members = state.config.members();
        // Start removed nodes too, since lagging members may still need their votes. A removed
        // server would only exit again.
        let is_wanted = match state.has_servers() && !members.is_empty() {
            true => members.contains(id),
            false => members.contains(id) || state[id].status != ProcessStatus::Unstarted,
        };
        let heal = Statement::DiskFault { node: name(), fault: DiskFault::Heal, at: None };
        let repairs = [
            (state[id].has_faulty_disk, heal),
            (machine.disk_range().max > usual.max, Statement::DiskLatency(name(), usual)),
            (machine.apply_latency > Time::ZERO, Statement::ApplyLatency(name(), Time::ZERO)),
            (machine.clock != Rate::ONE, Statement::Clock(name(), Rate::ONE)),
            (
                any_process(|status| status == ProcessStatus::Paused),
                Statement::Node(NodeAction::Resume, name()),
            ),
            (
                is_wanted && !any_process(ProcessStatus::is_running),
                trial
                    .target
                    .join(trial, id)
                    .unwrap_or_else(|| Statement::Node(NodeAction::Start, name())),
            ),
        ];
        let was_running = state[id].is_running();
        attempt_needed(trial, repairs);
        if is_wanted && !trial.state().has_servers() {
            demand_start(trial, id, was_running);
        }
    }
}

/// Its disk is sound again, so a host that still gives up can never read what it wrote.
fn demand_start(trial: &mut Trial, id: NodeId, was_running: bool) {
    let has_crashed = |trial: &Trial| trial.state()[id].status == ProcessStatus::Crashed;
    // A process that was paused may only now have heard of a sync that failed.
    if was_running && has_crashed(trial) {
        trial.act(NodeAction::Start, id);
    }
    if has_crashed(trial) {
        trial.insist(Statement::Expect(Condition::Is(trial.name(id), NodeIs::Up)));
    }
}

fn attempt_needed(trial: &mut Trial, repairs: impl IntoIterator<Item = (bool, Statement)>) {
    for (_, repair) in repairs.into_iter().filter(|(is_needed, _)| *is_needed) {
        trial.attempt(repair);
    }
}

fn settle(trial: &mut Trial) {
    if trial.settings().timers == Timers::Manual {
        elect_by_hand(trial);
    }
    // Allow for the longest election timer, since a server's flag may set a timeout above the
    // header's. A timer lasts up to two timeouts.
    let timers = trial.state().nodes.iter().filter_map(|node| node.timer);
    let by_flags = timers.map(|(_, length)| Time(length.0 * PATIENCE / 2)).max();
    let within = (by_flags.filter(|_| trial.state().has_servers()).unwrap_or_default())
        .max(trial.timeouts(PATIENCE))
        .max(Statement::DEFAULT_WITHIN);
    trial.insist(Statement::WaitUntil { condition: Condition::Settled, within });
}

/// Does what the timers would: the voters campaign in turn.
fn elect_by_hand(trial: &mut Trial) {
    let voters = trial.state().awake().iter().cycle().take(CAMPAIGNS_BY_HAND as usize);
    for voter in voters {
        if trial.wait_until(Condition::Settled, trial.timeouts(2)) {
            return;
        }
        trial.act(NodeAction::Campaign, voter);
    }
}

/// Gives the linearizability checker a look at what each member has ended up with.
fn read_everywhere(trial: &mut Trial) {
    for member in (trial.state().config.members() & trial.state().awake()).iter() {
        for key in KEYS {
            trial.ask(get(key), Some(member), true);
        }
    }
    trial.attempt(Statement::Wait(trial.settings().heartbeat));
}

fn has_unbounded_delays(settings: &Settings) -> bool {
    let DiskSpeed { slow_syncs, throughput, queues, .. } = settings.disk_speed;
    let rates = [settings.bandwidth, settings.node_bandwidth, throughput];
    rates.into_iter().any(Bandwidth::is_limited) || slow_syncs.0 > 0 || queues
}

/// A Raft that resets its election timer at the wrong times may still serve between elections.
fn demand_a_steady_leader(trial: &mut Trial) {
    let (state, settings) = (trial.state(), trial.settings());
    let longest_silence =
        settings.heartbeat + settings.longest_latency() + settings.disk_range().max;
    // A node that was removed may disturb the others, and so may links that are slow by design.
    if settings.behavior.is_some()
        || settings.timers == Timers::Manual
        || settings.each().any(has_unbounded_delays)
        || longest_silence + longest_silence > settings.election_timeout
        || !(state.awake() - state.config.members()).is_empty()
    {
        return;
    }
    // Waits until every timer could have run out. Returns the condition that the leader's term has
    // not changed meanwhile.
    let watch = |trial: &mut Trial| {
        let leader = trial.state().leader()?;
        let term = Operand::Number(trial.state()[leader].raft_state.term.into());
        trial.attempt(Statement::Wait(trial.timeouts(2)));
        Some(Condition::Compare(trial.name(leader), Counter::Term, Comparison::Equal, term))
    };
    if watch(trial).is_some_and(|is_steady| trial.run.holds(&is_steady) == Some(true)) {
        return;
    }
    // A message that a fault has delayed may still cause an election, so wait out the longest
    // delay.
    trial.attempt(Statement::Wait(trial.timeouts(PATIENCE / 2)));
    settle(trial);
    let caption = "Nothing has been broken for a long time, so nobody should start an election.";
    trial.attempt(Statement::Say(caption.to_owned()));
    if let Some(is_steady) = watch(trial) {
        trial.insist(Statement::Expect(is_steady));
    }
}
