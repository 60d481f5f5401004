//! What `Io` and `Disk` promise, seen by a host that only obeys writes and logs what it sees.

use raftlab_sim::{
    Ability, CallId, Host, Io, LogEntry, MessageKind, MessageSummary, Profile, Reply, Request,
    Result, Role, Status, SyncId, TimerId,
};
use std::time::Duration;

/// Takes `put ACTION ARGUMENT` as an order.
struct Probe;

impl Host for Probe {
    type Message = ();
    const PROFILE: Profile = Profile::new("the probe").able_to(&[Ability::DiskErrors]);

    fn boot(io: &mut Io<Self>) -> Result<Probe> {
        for name in io.disk().list() {
            let bytes = io.disk().read(&name).unwrap_or_default();
            io.log(format!("{name} holds [{}]", bytes.escape_ascii()));
        }
        Ok(Probe)
    }

    fn request(&mut self, call: CallId, request: Request, io: &mut Io<Self>) -> Result {
        let Request::Put { key, value } = request else { unreachable!("it has no other ability") };
        match key.as_str() {
            "append" => io.disk().append("a", value.as_bytes())?,
            "sync" => _ = io.sync(&value),
            "rename" => io.disk().rename("a", &value)?,
            "timer" => _ = io.set_timer(Duration::from_millis(value.parse()?)),
            _ => io.stop(),
        }
        io.reply(call, Reply::Done);
        Ok(())
    }

    fn synced(&mut self, _: SyncId, result: std::io::Result<()>, io: &mut Io<Self>) -> Result {
        io.log(if result.is_ok() { "synced" } else { "failed" });
        Ok(())
    }

    fn timer(&mut self, _: TimerId, io: &mut Io<Self>) -> Result {
        io.log(format!("rang at {:?}", io.now()));
        Ok(())
    }

    fn tick(&mut self, _: &mut Io<Self>) -> Result {
        Ok(())
    }

    fn receive(&mut self, _: u64, (): (), _: &mut Io<Self>) -> Result {
        Ok(())
    }

    fn status(&self) -> Status {
        Status::new(Role::Leader, 1, None, None)
    }

    fn entry(&self, _: u64) -> Option<LogEntry<'_>> {
        None
    }

    fn describe((): &()) -> MessageSummary {
        MessageSummary::new(MessageKind::Other, 1)
    }
}

/// `statements` has semicolons between them.
#[track_caller]
fn passes(statements: &str) {
    raftlab_sim::replay::<Probe>(&format!(
        "raftlab 1\ncluster 1\n{}",
        statements.replace(';', "\n")
    ));
}

#[track_caller]
fn leaves(statements: &str, file: &str) {
    passes(&format!("{statements}; crash n1; start n1; expect n1 logged '{file}'"));
}

#[test]
fn a_crash_keeps_what_a_finished_sync_covered() {
    leaves("put append 12", "a holds []");
    leaves("put append 12; put sync a", "a holds []");
    leaves("put append 12; put sync a; put append 34; wait 1ms", "a holds [12]");
    leaves("put append 12; put sync b; wait 1ms", "a holds []");
    leaves("put append 12; put stop now", "a holds [12]");
}

#[test]
fn a_file_that_is_renamed_before_its_sync_may_be_empty() {
    leaves("put append 12; put rename b", "b holds []");
    leaves("put append 12; put sync a; put rename b; wait 1ms", "b holds [12]");
}

#[test]
fn a_torn_write_keeps_its_start() {
    leaves("put append 1234; disk n1 tear at 50%", r"a holds [12\x00\x00]");
    leaves("put append 1234; disk n1 tear; disk n1 heal", "a holds []");
}

#[test]
fn a_sync_that_succeeds_after_a_failed_one_does_not_save_the_earlier_write() {
    let failing = "put append 12; disk n1 fail-sync; put sync a; wait until n1 logged failed";
    let retried = "put append 34; put sync a; wait until n1 logged synced";
    leaves(&format!("{failing}; {retried}"), r"a holds [\x00\x0034]");
}

#[test]
fn an_error_from_the_disk_ends_the_process_and_fails_nothing() {
    passes("disk n1 fail-write; put append 12 &; expect n1 is down; expect not n1 is panicked");
}

#[test]
fn a_stalled_sync_ends_once_the_disk_is_healed() {
    passes(
        "disk n1 stall; put sync a; wait 1m; expect not n1 logged synced; expect not quiet;
         disk n1 heal; wait 1ms; expect n1 logged synced",
    );
}

#[test]
fn damage_lasts_until_the_disk_is_healed() {
    let damaged = "put append 123456; put sync a; wait 1ms; disk n1 corrupt at 100%";
    leaves(damaged, r"a holds [12345\xb6]");
    leaves(&format!("{damaged}; disk n1 heal"), "a holds [123456]");
}

#[test]
fn timers_and_the_time_follow_the_machine_s_clock() {
    passes(
        "wait 1s; clock n1 rate 2; put timer 500; wait 249ms; expect not n1 logged rang;
         wait 1ms; expect n1 logged 'rang at 1.5s'",
    );
}

#[test]
fn a_node_that_should_be_up_is_told_with_its_error() {
    let text = "raftlab 1\ncluster 1\ndisk n1 fail-write\nput append 12\nexpect n1 is up";
    let message = raftlab_sim::run::<Probe>(text).unwrap().failure.unwrap().message;
    assert!(message.contains("n1 is down, after it exited with an error: no storage"), "{message}");
}
