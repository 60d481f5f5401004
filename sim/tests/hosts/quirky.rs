//! A host with one of several flaws, which `set quirk NAME` selects.

use raftlab_sim::{
    CallId, Host, HostSetting, Io, LogEntry, MessageKind, MessageSummary, Profile, Reply, Request,
    Result, Role, Status, SyncId, TimerId,
};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

const QUIRKS: [&str; 13] = [
    "panics",
    "panics-in-std",
    "returns-an-error",
    "sends-astray",
    "sends-for-ever",
    "never-returns",
    "never-waits",
    "uses-a-static",
    "lacks-an-entry",
    "names-a-stranger",
    "forgets-its-members",
    "rewrites-its-log",
    "answers-with-a-value",
];

/// One node alone, which commits each write at once and keeps it nowhere but in `Disk::store`.
pub struct Quirky {
    quirk: String,
    log: Vec<u8>,
    outgoing: Vec<u64>,
}

impl Host for Quirky {
    type Message = ();
    const PROFILE: Profile = Profile::new("the quirky host")
        .with_settings(&[HostSetting::one_of("quirk", "a quirk", &QUIRKS)]);

    fn boot(io: &mut Io<Self>) -> Result<Quirky> {
        let quirk = io.settings().get("quirk").unwrap_or_default().to_owned();
        Ok(Quirky { quirk, log: io.disk().read("log").unwrap_or_default(), outgoing: Vec::new() })
    }

    fn request(&mut self, call: CallId, _: Request, io: &mut Io<Self>) -> Result {
        static CALLS: AtomicU64 = AtomicU64::new(0);
        match self.quirk.as_str() {
            "panics" => panic!("a write, oh no"),
            "panics-in-std" => self.log.reserve(usize::MAX),
            "returns-an-error" => return Err("no quorum".into()),
            "sends-astray" => io.send(7, ()),
            "sends-for-ever" => loop {
                io.send(1, ());
            },
            "never-returns" => loop {
                std::thread::park();
            },
            "never-waits" => _ = io.set_timer(Duration::ZERO),
            "uses-a-static" => {
                _ = io.set_timer(Duration::from_micros(
                    1 + CALLS.fetch_add(1, Ordering::Relaxed) % 9_973,
                ));
            }
            "forgets-its-members" => self.outgoing = vec![1],
            "rewrites-its-log" => self.log.iter_mut().for_each(|entry| *entry ^= 0x80),
            "answers-with-a-value" => io.reply(call, Reply::Value(None)),
            _ => {}
        }
        self.log.push(call as u8 & 0x7f);
        io.disk().store("log", self.log.clone());
        io.reply(call, Reply::Done);
        Ok(())
    }

    fn timer(&mut self, _: TimerId, io: &mut Io<Self>) -> Result {
        match self.quirk.as_str() {
            "never-waits" => _ = io.set_timer(Duration::ZERO),
            _ => io.send(1, ()),
        }
        Ok(())
    }

    fn tick(&mut self, _: &mut Io<Self>) -> Result {
        Ok(())
    }

    fn receive(&mut self, _: u64, (): (), _: &mut Io<Self>) -> Result {
        Ok(())
    }

    fn synced(&mut self, _: SyncId, result: std::io::Result<()>, _: &mut Io<Self>) -> Result {
        Ok(result?)
    }

    fn status(&self) -> Status {
        let length = self.log.len() as u64;
        let vote = if self.quirk == "names-a-stranger" && length > 0 { 9 } else { 1 };
        Status::new(Role::Leader, 1, Some(vote), None)
            .with_log(length, length, length)
            .with_members(vec![1], self.outgoing.clone(), Vec::new())
    }

    fn entry(&self, index: u64) -> Option<LogEntry<'_>> {
        let data = self.log.get(index as usize - 1).filter(|_| self.quirk != "lacks-an-entry")?;
        Some(LogEntry::new(1, data))
    }

    fn describe((): &()) -> MessageSummary {
        MessageSummary::new(MessageKind::Other, 1)
    }
}
