//! The world's machines: their hardware, their disks, and the lives of their processes.

use super::node::Node;
use super::scheduler::Work;
use super::ticks::Ticker;
use super::{Control, Disk, Input, LogEnd, SyncId, World};
use crate::scenario::{DiskFault, Latency, Percent, Time};
use crate::trace::{Config, Event, Index, Machine, NodeId, NodeSet, ProcessStatus};

/// Machines.
impl World {
    /// Every node that has a machine so far.
    pub fn nodes(&self) -> NodeSet {
        NodeSet::first(self.nodes.len())
    }

    /// What the scenario calls a node.
    pub fn name(&self, node: NodeId) -> &str {
        &self.nodes[node.slot()].name
    }

    /// The hardware under a node.
    #[inline]
    pub fn machine(&self, node: NodeId) -> Machine {
        self.nodes[node.slot()].machine
    }

    /// Adds a node. With a `site`, it shares the hardware and the links of that node.
    ///
    /// # Panics
    ///
    /// If there are 64 nodes already.
    pub fn declare(&mut self, name: &str, site: Option<NodeId>) -> NodeId {
        assert!(self.nodes.len() < crate::limits::NODES, "the world has no room for {name}");
        let node = NodeId::from_slot(self.nodes.len());
        let (settings, mut machine) = (self.settings.of_node(name), Machine::default());
        machine.set_disk_range(settings.disk_range());
        self.nodes.push(Node::new(name, node, self.seed, machine, settings.disk_speed));
        self.scheduler.add_node();
        self.network.add_node(site.unwrap_or(node), settings.node_bandwidth);
        self.record(Event::Declared { name: name.to_owned() });
        self.record(Event::Machine { node, machine });
        self.place(node, site);
        if let Some(shared) = site.map(|site| self.machine(site)) {
            self.tune(node, |own| *own = shared);
        }
        node
    }

    /// A node that is yet to be added gets its machine when it is first mentioned.
    pub(crate) fn node_named(&mut self, name: &str) -> NodeId {
        let known = self.nodes.iter().position(|node| node.name == name);
        known.map(NodeId::from_slot).unwrap_or_else(|| self.declare(name, None))
    }

    fn sharing_hardware(&self, node: NodeId) -> NodeSet {
        self.nodes().filter(|other| self.network.site(other) == self.network.site(node))
    }

    pub(crate) fn tune(&mut self, node: NodeId, change: impl FnOnce(&mut Machine)) {
        let mut machine = self.machine(node);
        change(&mut machine);
        for sharer in self.sharing_hardware(node).iter() {
            self.nodes[sharer.slot()].replace_machine(&mut self.scheduler, sharer, machine);
        }
    }

    /// Sets the wall clock of the machine under a node, as `clock N ahead` does.
    pub fn set_clock_ahead(&mut self, node: NodeId, ahead: Time) {
        self.tune(node, |machine| machine.clock_ahead = ahead);
    }

    pub(crate) fn set_disk_latency(&mut self, latency: Latency) {
        self.settings.set_disk_latency(latency);
        for node in self.nodes().iter() {
            self.tune(node, |machine| machine.set_disk_range(latency));
        }
    }

    pub(crate) fn local_time(&self, node: NodeId) -> Time {
        self.nodes[node.slot()].local_time(self.now())
    }

    /// A number from 0 up to, not including, `bound`, from the node's own seeded stream.
    #[inline]
    pub fn random(&mut self, node: NodeId, bound: u64) -> u64 {
        self.nodes[node.slot()].random.below(bound)
    }
}

/// Processes.
impl World {
    /// Starts a process, unless one runs. Its first input is [`Input::Boot`].
    pub fn start(&mut self, node: NodeId) {
        self.nodes[node.slot()].started_after = self.newest_config().index;
        if !self.is_running(node) {
            self.spawn(node);
            self.scheduler.give(node, Input::Boot);
        }
    }

    /// Starts a process that the caller boots by itself.
    pub fn spawn(&mut self, node: NodeId) {
        self.nodes[node.slot()].is_running = true;
        self.record(Event::Process { node, status: ProcessStatus::Up });
    }

    /// From now on the process gets [`Input::Tick`] once in each `period` of its own clock.
    pub fn start_ticks(&mut self, node: NodeId, period: Time) {
        self.nodes[node.slot()].start_ticks(&mut self.scheduler, node, period);
    }

    pub(crate) fn is_ticking(&self, node: NodeId) -> bool {
        self.nodes[node.slot()].is_ticking()
    }

    /// The process needs no [`Input::Tick`] for its next so many ticks, in which it would only
    /// count. It may get one all the same. At each input, it must [`World::take_slept_ticks`].
    #[doc(hidden)]
    #[inline]
    pub fn sleep(&mut self, node: NodeId, ticks: u64) {
        if self.allows_sleep {
            self.scheduler.ticks.sleep(node, ticks);
        }
    }

    /// How many ticks the process has slept through since it last asked.
    #[doc(hidden)]
    #[inline]
    pub fn take_slept_ticks(&mut self, node: NodeId) -> u64 {
        self.scheduler.ticks.take_slept(node)
    }

    pub(crate) fn forbid_sleep(&mut self) {
        self.allows_sleep = false;
    }

    fn note_pause(&mut self, node: NodeId) {
        if self.is_ticking(node) {
            self.scheduler.ticks.set_paused(node, self.is_paused(node));
        }
    }

    /// At least so many steps come by `end`. A process that sleeps counts once in each heartbeat.
    pub(crate) fn ticks_until(&self, end: Time) -> u64 {
        let steps = |node: NodeId| {
            let Ticker { mut period, may_sleep, .. } = self.scheduler.ticks[node];
            if may_sleep {
                period = self.machine(node).clock.stretch(self.settings(node).heartbeat);
            }
            (end - self.now()).0 / period.0
        };
        self.nodes().filter(|node| self.is_ticking(node)).iter().map(steps).sum()
    }

    /// A paused process runs too.
    pub fn is_running(&self, node: NodeId) -> bool {
        self.nodes[node.slot()].is_running
    }

    /// Whether the process is frozen.
    pub fn is_paused(&self, node: NodeId) -> bool {
        self.nodes[node.slot()].paused.is_some()
    }

    /// Freezes a process. Its ticks are lost, and its other inputs pile up.
    pub fn pause(&mut self, node: NodeId) {
        if self.is_running(node) && !self.is_paused(node) {
            self.nodes[node.slot()].paused = Some(Vec::new());
            self.note_pause(node);
            self.record(Event::Process { node, status: ProcessStatus::Paused });
        }
    }

    /// Lets a paused process go on.
    pub fn resume(&mut self, node: NodeId) {
        let Some(mut pile) = self.nodes[node.slot()].paused.take() else { return };
        self.note_pause(node);
        self.record(Event::Process { node, status: ProcessStatus::Up });
        self.nodes[node.slot()].forget_reported_timer();
        self.control(node, Control::Resumed);
        // The process first gets the syncs that finished during the pause, then its other inputs.
        let is_of_disk =
            |input: &mut Input| matches!(input, Input::Synced(_) | Input::SyncFailed(_));
        for input in pile.extract_if(.., is_of_disk) {
            self.scheduler.give(node, input);
        }
        for input in pile {
            self.scheduler.give(node, input);
        }
    }

    /// Ends a process, and tells whether one ran. Only [`ProcessStatus::Stopped`] waits for the
    /// disk. The caller should then report what the disk holds, since that is what a node that is
    /// down shows.
    pub fn end(&mut self, id: NodeId, status: ProcessStatus) -> bool {
        assert!(!status.is_running(), "a process cannot end as {}", status.word());
        if !self.is_running(id) {
            return false;
        }
        let (node, scheduler) = (&mut self.nodes[id.slot()], &mut self.scheduler);
        scheduler.end_life(id);
        self.network.set_ordered(id, false);
        let pile = node.forget_process();
        if status == ProcessStatus::Stopped {
            if let Some(end) = node.disk.sync_all() {
                node.report_durable(scheduler, id, end);
            }
        } else {
            let torn = node.disk.lose_power(scheduler.now, status == ProcessStatus::Crashed);
            scheduler
                .events
                .extend(torn.into_iter().map(|text| Event::DiskDamaged { node: id, text }));
        }
        scheduler.record(Event::Process { node: id, status });
        self.network.drop_unsent(scheduler, id);
        for input in pile {
            self.lapse(Work::Input(input));
        }
        true
    }

    /// Gives the process an order, ahead of anything that is timed.
    pub fn control(&mut self, node: NodeId, control: Control) {
        self.scheduler.give(node, Input::Control(control));
    }

    fn newest_config(&self) -> Config {
        let configs = self.nodes.iter().map(|node| node.newest_config);
        configs.max_by_key(|config| config.index).unwrap_or_default()
    }

    /// Whether the entry at `index`, which removes the node, is still the last word on it. A node
    /// that replays its log may meet a removal that was undone, or that came before somebody
    /// started the node again.
    pub fn is_removal_current(&self, node: NodeId, index: Index) -> bool {
        index > self.nodes[node.slot()].started_after
            && !self.newest_config().members().contains(node)
    }

    /// Runs `work` for a node that is down, and then undoes all that it has done to the world.
    pub(crate) fn rehearse<T>(&mut self, id: NodeId, work: impl FnOnce(&mut World) -> T) -> T {
        let blank = self.scheduler.blank();
        let scheduler = std::mem::replace(&mut self.scheduler, blank);
        let node = &self.nodes[id.slot()];
        let (disk, random) = (node.disk.clone(), node.random.clone());
        let result = work(self);
        let node = &mut self.nodes[id.slot()];
        node.forget_process();
        (self.scheduler, node.disk, node.random) = (scheduler, disk, random);
        self.network.empty_outbox();
        result
    }
}

/// Disks.
impl World {
    /// The files of a node.
    #[inline]
    pub fn disk(&mut self, node: NodeId) -> &mut Disk {
        &mut self.nodes[node.slot()].disk
    }

    /// Begins to sync what has been written to a file so far. [`Input::Synced`] follows.
    #[inline]
    pub fn sync(&mut self, id: NodeId, file: &str) -> SyncId {
        let (node, scheduler) = (&mut self.nodes[id.slot()], &mut self.scheduler);
        let (sync, due) =
            node.disk.begin_sync(file, scheduler.now, node.machine.disk_range(), true);
        scheduler.at(due, scheduler.for_process(id, Work::Sync));
        sync
    }

    /// Begins a sync that nobody waits for, and that the process is never told of.
    #[inline]
    pub fn sync_in_background(&mut self, node: NodeId, file: &str) {
        let Node { disk, machine, .. } = &mut self.nodes[node.slot()];
        disk.begin_sync(file, self.scheduler.now, machine.disk_range(), false);
    }

    /// Whether a sync has ended well, even if the process has yet to be told.
    #[inline]
    pub fn has_synced(&self, node: NodeId, sync: SyncId) -> bool {
        self.nodes[node.slot()].disk.has_synced(sync)
    }

    /// Empties the disk of a node that is down.
    pub fn wipe(&mut self, node: NodeId) {
        self.disk(node).remove_all();
        self.nodes[node.slot()].durable = LogEnd::default();
        self.record(Event::Wiped { node });
    }

    /// Makes all that has been written safe, for a node that has yet to start.
    pub(crate) fn save_disk(&mut self, node: NodeId) {
        self.disk(node).sync_all();
    }

    pub(crate) fn durable(&self, node: NodeId) -> LogEnd {
        self.nodes[node.slot()].durable
    }

    pub(crate) fn break_disk(&mut self, node: NodeId, fault: DiskFault, at: Option<Percent>) {
        for id in self.sharing_hardware(node).iter() {
            self.record(Event::DiskFault { node: id, fault });
            let (Node { disk, machine, .. }, scheduler) =
                (&mut self.nodes[id.slot()], &mut self.scheduler);
            let due = scheduler.now + machine.disk_latency;
            let stalled = if fault == DiskFault::Heal { disk.take_stalled_syncs(due) } else { 0 };
            for _ in 0..stalled {
                scheduler.at(due, scheduler.for_process(id, Work::Sync));
            }
            let damage = disk.inflict(fault, at, scheduler.now);
            scheduler.events.extend(damage.map(|text| Event::DiskDamaged { node: id, text }));
        }
    }

    /// Records a failed write, which the disk cannot do by itself.
    #[inline]
    pub(crate) fn record_disk_errors(&mut self, node: NodeId) {
        if let Some(text) = self.disk(node).take_write_error() {
            self.record(Event::DiskDamaged { node, text });
        }
    }
}
