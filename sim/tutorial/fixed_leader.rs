use raftlab_sim::{
    CallId, Host, HostSetting, Io, LogEntry, MessageKind, MessageSummary, Profile, Reply, Request,
    Result, Role, Status, SyncId,
};
use std::collections::{BTreeMap, VecDeque};

const LEADER: u64 = 1;

#[derive(Clone)]
pub enum Message {
    Append { log: Vec<CallId>, commit: usize },
    Ack { length: usize },
}

pub struct Node {
    id: u64,
    /// Each write, as the number of its call. A real log would hold its key and its value too.
    log: Vec<CallId>,
    commit: usize,
    /// How long the log was when each sync began that is still under way.
    syncing: VecDeque<usize>,
    /// How much of the log each node has on disk, as far as this one knows.
    on_disk: BTreeMap<u64, usize>,
}

impl Node {
    fn append(&mut self, calls: &[CallId], io: &mut Io<Self>) -> Result {
        for call in calls {
            io.disk().append("log", &call.to_le_bytes())?;
            self.log.push(*call);
        }
        io.sync("log");
        self.syncing.push_back(self.log.len());
        Ok(())
    }

    /// Commits what a majority has on disk, and tells the clients.
    fn note_on_disk(&mut self, node: u64, length: usize, io: &mut Io<Self>) {
        let known = self.on_disk.entry(node).or_default();
        *known = length.max(*known);
        let majority = io.voters().len() / 2 + 1;
        while self.on_disk.values().filter(|length| **length > self.commit).count() >= majority {
            io.reply(self.log[self.commit], Reply::Done);
            self.commit += 1;
        }
    }
}

impl Host for Node {
    type Message = Message;

    // 1. Say what the host can do. This one only takes writes, and has one switch.
    const PROFILE: Profile = Profile::new("the fixed leader")
        .with_settings(&[HostSetting::switch("wait-for-sync", true).mistake()]);

    // 2. Start from the disk, which is all that outlives a crash.
    fn boot(io: &mut Io<Self>) -> Result<Node> {
        let bytes = io.disk().read("log").unwrap_or_default();
        let log: Vec<CallId> =
            bytes.as_chunks().0.iter().map(|it| CallId::from_le_bytes(*it)).collect();
        let on_disk = BTreeMap::from([(io.id(), log.len())]);
        Ok(Node { id: io.id(), log, commit: 0, syncing: VecDeque::new(), on_disk })
    }

    // 3. React to clients, the disk, the clock and the network.
    fn request(&mut self, call: CallId, _: Request, io: &mut Io<Self>) -> Result {
        if self.id != LEADER {
            io.reply(call, Reply::Refused);
            return Ok(());
        }
        self.append(&[call], io)
    }

    fn synced(&mut self, _: SyncId, result: std::io::Result<()>, _: &mut Io<Self>) -> Result {
        result?;
        let length = self.syncing.pop_front().ok_or("no sync was begun")?;
        self.on_disk.insert(self.id, length);
        Ok(())
    }

    fn tick(&mut self, io: &mut Io<Self>) -> Result {
        if self.id == LEADER {
            let safe = self.on_disk[&LEADER];
            self.note_on_disk(LEADER, safe, io);
            for peer in io.voters().into_iter().filter(|peer| *peer != LEADER) {
                io.send(
                    peer,
                    Message::Append { log: self.log[..safe].to_vec(), commit: self.commit },
                );
            }
        }
        Ok(())
    }

    fn receive(&mut self, from: u64, message: Message, io: &mut Io<Self>) -> Result {
        match message {
            Message::Ack { length } => self.note_on_disk(from, length, io),
            Message::Append { log, commit } => {
                if log.len() > self.log.len() {
                    self.append(&log[self.log.len()..], io)?;
                }
                self.commit = self.commit.max(commit);
                let waits = io.settings().is_on("wait-for-sync");
                let length = if waits { self.on_disk[&self.id] } else { self.log.len() };
                io.send(from, Message::Ack { length });
            }
        }
        Ok(())
    }

    // 4. Show the state, for the checkers to judge.
    fn status(&self) -> Status {
        let role = if self.id == LEADER { Role::Leader } else { Role::Follower };
        let (last, commit) = (self.log.len() as u64, self.commit as u64);
        Status::new(role, 1, Some(LEADER), Some(LEADER)).with_log(last, commit, commit)
    }

    fn entry(&self, index: u64) -> Option<LogEntry<'_>> {
        let call = self.log.get(index as usize - 1)?;
        Some(LogEntry::new(1, call).for_call(Some(*call)))
    }

    fn describe(message: &Message) -> MessageSummary {
        match message {
            Message::Append { log, commit } => {
                MessageSummary::new(MessageKind::Append, 1).carrying(log.len(), *commit as u64)
            }
            Message::Ack { length } => {
                MessageSummary::new(MessageKind::AppendResponse, 1).at(*length as u64, 1)
            }
        }
    }
}
