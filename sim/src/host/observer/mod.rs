//! Records what a host has done, by comparing its status after each callback with the one before.

mod log;
mod members;
mod payloads;

use super::{Host, Status};
use crate::scenario::{MessageKind, Timers};
use crate::trace::{
    Config, Index, Log, Logs, Message, NodeId, NodeSet, Operation, Payload, RaftState, Role, Term,
    Tuning, grown,
};
use crate::world::{Disk, Input, LogEnd, SyncId, World};
use members::Members;
use payloads::Payloads;

#[derive(Default)]
pub(super) struct Observer {
    /// Every log that any node has shown. A node's place in it matches its place in the trace's.
    logs: Logs,
    payloads: Payloads,
    members: Members,
    nodes: Vec<Seen>,
}

/// What the trace has been told of one node.
#[derive(Clone, Copy, Default)]
struct Seen {
    state: RaftState,
    log: Log,
    commit: Index,
    applied: Index,
    config: Config,
    granted: NodeSet,
    refused: NodeSet,
}

/// Why a callback was called, and the state of the disk before it.
#[derive(Clone, Copy)]
pub(super) struct Prompt {
    cause: Cause,
    next_sync: SyncId,
    stores: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Cause {
    Boot,
    /// The node is down, and the host was booted only to see what its disk holds.
    AtRest,
    Message(Message),
    Synced,
    Other,
}

/// A way in which a host's status is impossible for any Raft.
#[derive(Debug, Default, thiserror::Error)]
pub(super) enum Contradiction {
    #[default]
    #[error("it does not start")]
    NoBoot,
    #[error("its `status` names node {0}, which does not exist")]
    UnknownNode(u64),
    #[error("it shows a term or an index of {0}, which no run can reach")]
    TooLarge(u64),
    #[error("its `status` says that its log holds #{0}, but `entry({0})` gives nothing")]
    MissingEntry(Index),
    #[error("its `status` says that its log ends at #{0}, which is before its snapshot at #{1}")]
    EndsBeforeSnapshot(Index, Index),
    #[error("its `status` has a snapshot at #{0} of term {1}, but no log has shown such an entry")]
    UnknownSnapshot(Index, Term),
    #[error(
        "it has applied its whole log, up to #{index}, but its members ({own}) are not those that \
         {other} had with the same log ({theirs})"
    )]
    OtherMembers { index: Index, own: String, other: String, theirs: String },
}

impl Prompt {
    pub const AT_REST: Prompt =
        Prompt { cause: Cause::AtRest, next_sync: SyncId::FIRST, stores: 0 };

    pub fn of(input: &Input, disk: &Disk) -> Prompt {
        let cause = match input {
            Input::Boot => Cause::Boot,
            Input::Message(envelope) => Cause::Message(*envelope.message()),
            Input::Synced(_) => Cause::Synced,
            _ => Cause::Other,
        };
        Prompt { cause, next_sync: disk.next_sync(), stores: disk.stores() }
    }

    fn is_start(self) -> bool {
        matches!(self.cause, Cause::Boot | Cause::AtRest)
    }
}

impl Observer {
    pub fn observe(
        &mut self,
        world: &mut World,
        node: NodeId,
        host: &impl Host,
        prompt: Prompt,
    ) -> Result<(), Contradiction> {
        let status = host.status();
        let state = raft_state(world, &status, node, prompt)?;
        let config = config(world, &status)?;
        let (commit, applied) = (narrow(status.commit)?, narrow(status.applied)?);
        if prompt.cause == Cause::Boot {
            let tuning = Tuning::of(world.settings(node));
            self.seen(node).config = Config { index: applied, ..config };
            world.report(node).booted(tuning, Config { index: applied, ..config });
        }
        if prompt.is_start() {
            // Reset the commit index. It need not be on disk, and may have covered entries that
            // were lost.
            world.report(node).committed(0);
        }
        self.observe_votes(world, node, state, prompt);
        if std::mem::replace(&mut self.seen(node).state, state) != state || prompt.is_start() {
            world.report(node).state(state);
        }
        let has_grown =
            self.observe_log(world, node, &status, &|index| host.entry(index), prompt)?;
        self.observe_disk(world, node, has_grown, prompt);
        // Report the members before the commit index. The new commit index may be what changed
        // them, and the checkers need them to judge it.
        let seen = self.seen(node);
        if !prompt.is_start() && (Config { index: seen.config.index, ..config }) != seen.config {
            seen.config = Config { index: applied, ..config };
            world.report(node).configured(seen.config);
        }
        // Some hosts have a commit index beyond their own log. The checkers can judge only the
        // entries that a node has.
        let last = seen.log.last.index;
        if std::mem::replace(&mut seen.commit, commit.min(last)) != seen.commit || prompt.is_start()
        {
            world.report(node).committed(seen.commit);
        }
        self.observe_applied(world, node, applied.min(last), prompt);
        if applied == last && prompt.cause != Cause::AtRest {
            let last = self.seen(node).log.last;
            self.members.compare(world, node, last, config)?;
        }
        let is_timed = state.role != Role::Leader && world.settings(node).timers == Timers::Auto;
        let timer = status.election_timer.filter(|_| is_timed);
        let ticks = |(elapsed, timeout): (u64, u64)| {
            let timeout = timeout.min(crate::limits::ELECTION_TICKS * 2);
            (timeout.saturating_sub(elapsed.saturating_add(1)), timeout)
        };
        world.report(node).election_timer(timer.map(ticks));
        Ok(())
    }

    fn seen(&mut self, node: NodeId) -> &mut Seen {
        grown(&mut self.nodes, node.slot())
    }

    /// Called when a process ends. The trace has by then cut the node's log back to the part that
    /// it treats as on disk.
    pub fn process_ended(&mut self, world: &World, node: NodeId) {
        let (LogEnd { compacted, index, term }, last) =
            (world.durable(node), self.seen(node).log.last);
        let found = self.logs.find_in(last, index, term).or_else(|| self.logs.find(index, term));
        self.seen(node).log = Log { compacted, last: found.unwrap_or_default() };
    }

    /// Shows a node as a follower. Called when the node is down and the host cannot read its disk.
    pub fn show_as_follower(&mut self, world: &mut World, node: NodeId) {
        let state = &mut self.seen(node).state;
        *state = RaftState { term: state.term, vote: state.vote, ..RaftState::default() };
        world.report(node).state(*state);
    }

    pub fn forget(&mut self, node: NodeId) {
        *self.seen(node) = Seen::default();
    }

    /// Records a candidate's votes, counting only the answers that have reached it.
    fn observe_votes(&mut self, world: &mut World, node: NodeId, new: RaftState, prompt: Prompt) {
        let seen = self.seen(node);
        let before = (seen.granted, seen.refused);
        if new.term != seen.state.term && matches!(new.role, Role::Candidate | Role::Leader) {
            (seen.granted, seen.refused) = (NodeSet::of(node), NodeSet::default());
        } else if let Cause::Message(answer) = prompt.cause
            && (answer.kind, answer.term) == (MessageKind::VoteResponse, new.term)
            && seen.state.role == Role::Candidate
        {
            let tally = if answer.reject.is_none() { &mut seen.granted } else { &mut seen.refused };
            *tally = tally.with(answer.from);
        }
        if (seen.granted, seen.refused) != before {
            world.report(node).votes(seen.granted, seen.refused);
        }
    }

    /// Records how much of the log may be on disk. Only the host knows what its files mean, so this
    /// is an upper bound. A checker may therefore miss a fault, but never reports a false one.
    fn observe_disk(&mut self, world: &mut World, node: NodeId, has_grown: bool, prompt: Prompt) {
        let Log { compacted, last } = self.seen(node).log;
        let end = LogEnd::new(compacted, last.index, self.logs.term(last));
        // Some hosts add an entry to their log only once it is synced.
        let may_be_safe = prompt.is_start()
            || prompt.cause == Cause::Synced && has_grown
            || prompt.stores != world.disk(node).stores();
        let mut report = world.report(node);
        if may_be_safe {
            report.durable(end);
        }
        report.durable_after(if may_be_safe { SyncId::FIRST } else { prompt.next_sync }, end);
    }

    fn observe_applied(&mut self, world: &mut World, node: NodeId, applied: Index, prompt: Prompt) {
        let seen = self.seen(node);
        let (before, last) = (std::mem::replace(&mut seen.applied, applied), seen.log.last);
        if prompt.is_start() || applied < before {
            return world.report(node).store_loaded(applied, Vec::new());
        }
        for index in before + 1..=applied {
            let entry = self.logs.entry(self.logs.ancestor(last, index));
            let entry = entry.expect("the tree keeps the entries that a snapshot has replaced");
            let wrote = match entry.payload {
                Payload::Call(call) => match *world.operation(call) {
                    Operation::Put { key, .. } => Some(key),
                    _ => None,
                },
                _ => None,
            };
            world.report(node).applied(index, entry, wrote);
        }
    }
}

fn narrow(number: u64) -> Result<u32, Contradiction> {
    u32::try_from(number).ok().filter(|it| *it < 1 << 31).ok_or(Contradiction::TooLarge(number))
}

fn node_with(world: &World, id: u64) -> Result<NodeId, Contradiction> {
    let node = NodeId::from_number(id).filter(|node| world.nodes().contains(*node));
    node.ok_or(Contradiction::UnknownNode(id))
}

fn raft_state(
    world: &World,
    status: &Status,
    node: NodeId,
    prompt: Prompt,
) -> Result<RaftState, Contradiction> {
    let term = narrow(status.term)?;
    let vote = status.vote.map(|id| node_with(world, id)).transpose()?;
    if prompt.cause == Cause::AtRest {
        return Ok(RaftState { term, vote, ..RaftState::default() });
    }
    let leader = status.leader.map(|id| node_with(world, id)).transpose()?;
    let leader = if status.role == Role::Leader { Some(node) } else { leader };
    Ok(RaftState { term, role: status.role, vote, leader, transferee: None })
}

fn config(world: &World, status: &Status) -> Result<Config, Contradiction> {
    let Some([voters, outgoing, learners]) = &status.members else {
        return Ok(world.founders());
    };
    let nodes = |ids: &[u64]| ids.iter().map(|id| node_with(world, *id)).collect::<Result<_, _>>();
    Ok(Config::new(nodes(voters)?, nodes(outgoing)?, nodes(learners)?, 0))
}
