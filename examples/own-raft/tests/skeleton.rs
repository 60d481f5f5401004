//! Where the tutorial begins: a host that compiles, and has no Raft in it yet.

use raftlab_sim::*;

#[derive(Clone)]
pub enum Message {}

pub struct MyRaft {}

impl Host for MyRaft {
    type Message = Message;
    const PROFILE: Profile = Profile::new("my Raft").able_to(&[Ability::Reads]);

    fn boot(_io: &mut Io<Self>) -> Result<Self> {
        Ok(MyRaft {})
    }
    fn tick(&mut self, _io: &mut Io<Self>) -> Result {
        Ok(())
    }
    fn receive(&mut self, _from: u64, message: Message, _io: &mut Io<Self>) -> Result {
        match message {}
    }
    fn request(&mut self, call: CallId, _request: Request, io: &mut Io<Self>) -> Result {
        io.reply(call, Reply::Refused);
        Ok(())
    }
    fn synced(&mut self, _: SyncId, result: std::io::Result<()>, _io: &mut Io<Self>) -> Result {
        Ok(result?)
    }
    fn status(&self) -> Status {
        Status::new(Role::Follower, 0, None, None).with_log(0, 0, 0)
    }
    fn entry(&self, _index: u64) -> Option<LogEntry<'_>> {
        None
    }
    fn describe(message: &Message) -> MessageSummary {
        match *message {}
    }
}

#[test]
fn the_search_says_what_the_tutorial_shows() {
    let found = search::<MyRaft>("raftlab 1\ncluster 3").find().unwrap().found.unwrap();
    let report = found.to_string();
    let first_line = report.lines().next().unwrap();
    assert!(include_str!("../../../docs/own-raft.md").contains(first_line), "{first_line}");
}
