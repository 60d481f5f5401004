//! Runs one process of a host on each machine.

use super::observer::{Contradiction, Observer, Prompt};
use super::{Host, Io, Reply, Request, Result, watch};
use crate::run::guard;
use crate::scenario::Preload;
use crate::trace::{CallId, Event, NodeId, ProcessStatus};
use crate::world::{Cluster, Due, Input, ProcessAction, StatementError, World};
use std::io;

pub(crate) struct Processes<H> {
    /// By node. Missing while the node is down, and until its boot has run.
    hosts: Vec<Option<Box<H>>>,
    /// `None` for a host that reports for itself.
    observer: Option<Box<Observer>>,
}

impl<H: Host> Processes<H> {
    const IS_OBSERVED: bool = H::SELF_REPORT.is_none();

    /// Writes the preloaded disks, and starts the founders.
    pub fn new(world: &mut World, preloads: &[Preload]) -> Processes<H> {
        let hosts = std::iter::repeat_with(|| None).take(crate::limits::NODES).collect();
        let mut processes = Processes { hosts, observer: Self::IS_OBSERVED.then(Box::default) };
        for Preload { node, term, log, commit } in preloads {
            let node = world.node_named(node);
            match H::preload(*term, log, *commit, &mut Io::new(world, node)) {
                Ok(()) => world.save_disk(node),
                Err(error) => world.report(node).panicked(error.to_string()),
            }
            processes.report_disk(world, node);
        }
        for node in world.founders().members().iter() {
            world.start(node);
        }
        processes
    }

    #[inline(always)]
    fn handle(&mut self, world: &mut World, node: NodeId, input: Input) {
        let prompt = Self::IS_OBSERVED.then(|| Prompt::of(&input, world.disk(node)));
        if Self::IS_OBSERVED && !watch::enter(node, callback(&input)) {
            return self.fail(world, node, never_returns(callback(&input)));
        }
        world.set_running(Some(node));
        let mut io = Io::new(world, node);
        let result = dispatch(&mut self.hosts[node.slot()], input, &mut io);
        let Io { replies, stops, .. } = io;
        world.record_disk_errors(node);
        let mut contradiction = None;
        if Self::IS_OBSERVED {
            if let (Some(observer), Some(host), Some(prompt)) =
                (&mut self.observer, &self.hosts[node.slot()], prompt)
            {
                contradiction = observer.observe(world, node, &**host, prompt).err();
            }
            watch::leave();
        }
        if !replies.is_empty() {
            send_replies(world, node, replies);
        }
        world.flush();
        world.set_running(None);
        if let Some(contradiction) = contradiction {
            self.fail(world, node, contradiction.to_string());
        } else if let Err(error) = result {
            self.exit(world, node, error.to_string());
        } else if stops {
            self.end(world, node, ProcessStatus::Stopped);
        }
    }

    /// To give up is right when the disk has failed, and hides a bug when it has not.
    fn exit(&mut self, world: &mut World, node: NodeId, error: String) {
        if world.disk(node).has_misbehaved() {
            world.record(Event::GaveUp { node, error });
            self.end(world, node, ProcessStatus::Crashed);
        } else {
            self.fail(
                world,
                node,
                format!("it returns an error, though its disk is sound: {error}"),
            );
        }
    }

    fn fail(&mut self, world: &mut World, node: NodeId, message: String) {
        world.report(node).panicked(message);
        self.end(world, node, ProcessStatus::Panicked);
    }

    fn end(&mut self, world: &mut World, node: NodeId, status: ProcessStatus) {
        if world.end(node, status) {
            self.report_disk(world, node);
        }
        world.set_running(Some(node));
        self.hosts[node.slot()] = None;
        world.set_running(None);
    }

    /// Shows a node that is down as its next start will find it.
    fn report_disk(&mut self, world: &mut World, node: NodeId) {
        if let Some(report) = H::SELF_REPORT {
            return report.report_disk(world, node);
        }
        let observer = self.observer.as_mut().expect("a host reports or is observed");
        observer.process_ended(world, node);
        if !watch::enter(node, "boot") {
            observer.show_as_follower(world, node);
            return world.report(node).panicked(never_returns("boot"));
        }
        // Boot the host only to see what its disk holds. Any error will occur again at the real
        // start, and is reported then.
        let mut host = None;
        world.rehearse(node, |world| {
            guard::catch_panic(&mut || host = H::boot(&mut Io::new(world, node)).ok())
        });
        let mut shown = Err(Contradiction::default());
        if let Some(host) = &host {
            guard::catch_panic(&mut || {
                shown = observer.observe(world, node, host, Prompt::AT_REST)
            });
        }
        if shown.is_err() {
            observer.show_as_follower(world, node);
        }
        watch::leave();
    }
}

#[inline(never)]
fn send_replies(world: &mut World, node: NodeId, replies: Vec<(CallId, Reply)>) {
    for (call, reply) in replies {
        reply.send(world, node, call);
    }
}

#[inline(always)]
fn dispatch<H: Host>(host: &mut Option<Box<H>>, input: Input, io: &mut Io<H>) -> Result {
    match (host, input) {
        (Some(host), Input::Message(mut envelope)) => {
            let from = envelope.from().number();
            let result = host.receive(from, io.world().0.open(&mut envelope), io);
            io.world().0.recycle(envelope);
            result
        }
        (host, input) => dispatch_rarer(host, input, io),
    }
}

#[inline(never)]
fn dispatch_rarer<H: Host>(host: &mut Option<Box<H>>, input: Input, io: &mut Io<H>) -> Result {
    let Some(host) = host else {
        assert!(matches!(input, Input::Boot), "a process boots before anything else reaches it");
        *host = Some(Box::new(H::boot(io)?));
        let (world, node) = io.world();
        if !world.is_ticking(node) {
            world.start_ticks(node, world.settings(node).tick());
        }
        return Ok(());
    };
    match input {
        Input::Boot => unreachable!("a process boots once"),
        Input::Message(_) => unreachable!("a message has been dispatched already"),
        Input::Tick => host.tick(io),
        Input::Call(call) => host.request(call, Request::of(io.world().0, call), io),
        Input::Synced(sync) => host.synced(sync, Ok(()), io),
        Input::SyncFailed(sync) => host.synced(sync, Err(io::Error::other("the sync failed")), io),
        Input::Alarm(alarm) => alarm.purpose().map_or(Ok(()), |timer| host.timer(timer, io)),
        Input::Control(control) => host.control(control, io),
    }
}

fn never_returns(callback: &str) -> String {
    format!("its `{callback}` does not return")
}

/// The method of [`Host`] that gets this input.
fn callback(input: &Input) -> &'static str {
    match input {
        Input::Boot => "boot",
        Input::Tick => "tick",
        Input::Message(_) => "receive",
        Input::Call(_) => "request",
        Input::Synced(_) | Input::SyncFailed(_) => "synced",
        Input::Alarm(_) => "timer",
        Input::Control(_) => "control",
    }
}

impl<H: Host> Cluster for Processes<H> {
    fn step(&mut self, world: &mut World) {
        if let Due::Input(node, input) = world.step() {
            self.handle(world, node, input);
        }
    }

    fn act(
        &mut self,
        world: &mut World,
        node: NodeId,
        action: ProcessAction,
    ) -> std::result::Result<(), StatementError> {
        match action {
            ProcessAction::Crash => self.end(world, node, ProcessStatus::Crashed),
            ProcessAction::Stop => self.end(world, node, ProcessStatus::Stopped),
            ProcessAction::Start => world.start(node),
            ProcessAction::Pause => world.pause(node),
            ProcessAction::Resume => world.resume(node),
            ProcessAction::Wipe if world.is_running(node) => {
                return Err(StatementError::wipes_a_running_node(world.name(node)));
            }
            ProcessAction::Wipe => {
                world.wipe(node);
                if Self::IS_OBSERVED
                    && let Some(observer) = &mut self.observer
                {
                    observer.forget(node);
                }
            }
        }
        Ok(())
    }

    fn panicked(&mut self, world: &mut World, node: NodeId, message: &str) {
        world.discard_outbox();
        let message = match H::SELF_REPORT {
            Some(report) => report.report_panic(world, node, message),
            None => {
                watch::leave();
                message.to_owned()
            }
        };
        self.fail(world, node, message);
    }
}
