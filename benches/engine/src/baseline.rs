//! The baseline: the same workload on bare raft-rs, with no trace, disk, state machine or checks.

use raft::prelude::{Config, Message, RawNode};
use raft::{StateRole, storage::MemStorage};
use rand_core::RngCore;
use rand_pcg::Pcg32;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

const NODES: u64 = 5;
const TICK_MS: u64 = 100;
const WRITE_MS: u64 = 100;
const ELECTION_TICKS: u64 = 10;

enum Action {
    Tick(u64),
    Deliver(Message),
    Write,
}

/// The heap holds only keys, because a message is large.
#[derive(Default)]
struct Queue {
    heap: BinaryHeap<Reverse<(u64, u64, usize)>>,
    slots: Vec<Option<Action>>,
    free: Vec<usize>,
    pushed: u64,
}

impl Queue {
    fn push(&mut self, time_ms: u64, action: Action) {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() - 1
        });
        self.slots[slot] = Some(action);
        self.pushed += 1;
        self.heap.push(Reverse((time_ms, self.pushed, slot)));
    }

    fn pop(&mut self) -> Option<(u64, Action)> {
        let Reverse((time_ms, _, slot)) = self.heap.pop()?;
        self.free.push(slot);
        Some((time_ms, self.slots[slot].take()?))
    }
}

struct Node {
    raw: RawNode<MemStorage>,
    /// A term, and the seeded election timeout that was drawn for it.
    timeout: Option<(u64, u64)>,
}

impl Node {
    fn new(id: u64) -> Node {
        let config = Config {
            id,
            election_tick: ELECTION_TICKS as usize,
            heartbeat_tick: 1,
            pre_vote: true,
            check_quorum: true,
            max_size_per_msg: 1 << 20,
            ..Config::default()
        };
        let storage = MemStorage::new_with_conf_state((1..=NODES, []));
        let logger = slog::Logger::root(slog::Discard, slog::o!());
        Node {
            raw: RawNode::new(&config, storage, &logger).expect("valid settings"),
            timeout: None,
        }
    }

    fn tick(&mut self, random: &mut Pcg32) {
        let term = self.raw.raft.term;
        self.timeout.take_if(|(drawn_in, _)| *drawn_in != term);
        let draw = || (term, ELECTION_TICKS + below(random, ELECTION_TICKS));
        let (_, ticks) = *self.timeout.get_or_insert_with(draw);
        self.raw.raft.set_randomized_election_timeout(ticks as usize);
        self.raw.tick();
    }

    /// Stores what raft-rs has ready, and returns what it sends.
    fn advance(&mut self) -> Vec<Message> {
        let mut ready = self.raw.ready();
        let mut messages = ready.take_messages();
        self.raw.store().wl().append(ready.entries()).expect("memory takes any entry");
        if let Some(state) = ready.hs() {
            self.raw.store().wl().set_hardstate(state.clone());
        }
        messages.extend(ready.take_persisted_messages());
        messages.extend(self.raw.advance(ready).take_messages());
        self.raw.advance_apply();
        messages.sort_by_key(|message| message.to);
        messages
    }
}

fn below(random: &mut Pcg32, bound: u64) -> u64 {
    (u64::from(random.next_u32()) * bound) >> 32
}

/// The node that is cut off at this time. Each takes its turn, for 10 s of every 20.
fn isolated(time_ms: u64) -> Option<u64> {
    (time_ms % 20_000 < 10_000).then_some(time_ms / 20_000 % NODES + 1)
}

pub fn run(seconds: u32) -> u32 {
    let mut nodes: Vec<Node> = (1..=NODES).map(Node::new).collect();
    let (mut queue, mut random, mut delivered) = (Queue::default(), Pcg32::new(7, 0), 0);
    for id in 1..=NODES {
        queue.push(below(&mut random, TICK_MS), Action::Tick(id));
    }
    queue.push(WRITE_MS, Action::Write);
    while let Some((now, action)) =
        queue.pop().filter(|(now, _)| *now <= u64::from(seconds) * 1_000)
    {
        let node = match action {
            Action::Tick(id) => {
                queue.push(now + TICK_MS, Action::Tick(id));
                let node = &mut nodes[id as usize - 1];
                node.tick(&mut random);
                node
            }
            Action::Deliver(message) => {
                if isolated(now).is_some_and(|id| id == message.from || id == message.to) {
                    continue;
                }
                delivered += 1;
                let node = &mut nodes[message.to as usize - 1];
                let _ = node.raw.step(message);
                node
            }
            Action::Write => {
                queue.push(now + WRITE_MS, Action::Write);
                let leaders =
                    nodes.iter_mut().filter(|node| node.raw.raft.state == StateRole::Leader);
                let Some(node) = leaders.max_by_key(|node| node.raw.raft.term) else {
                    continue;
                };
                let _ = node.raw.propose(Vec::new(), b"load".to_vec());
                node
            }
        };
        while node.raw.has_ready() {
            for message in node.advance() {
                queue.push(now + 1 + below(&mut random, 10), Action::Deliver(message));
            }
        }
    }
    delivered
}
