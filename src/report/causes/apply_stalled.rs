//! A member has a leader, or is one, but does not apply entries in time.

use super::staging::{in_log, outside};
use super::{Account, Finding, Layer, Rule, Strength};
use crate::report::case::Case;
use crate::report::facts::{Event, SECOND, Symptom, Voice, What};
use crate::report::plan::Plan;
use crate::report::script::Script;

pub(super) static RULE: Rule =
    Rule { id: "apply-stalled", layer: Layer::Load, symptoms: &[BACKLOG], find };

/// More than 5,000 committed entries wait to be applied.
const BACKLOG: Symptom = Symptom::new(&["etcdserver: too many requests"]).said_by(Voice::Client);

fn is_timeout(what: &What) -> bool {
    matches!(what, What::PublishTimedOut { .. })
}

/// A failure to publish, in a report that shows neither a leader nor an election nor any other
/// reason.
pub(super) fn unexplained<'a>(case: &Case<'a>) -> Option<&'a Event> {
    let explains = |what: &What| {
        what.is_fatal()
            || matches!(
                what,
                What::Leader { .. }
                    | What::Published { .. }
                    | What::ClusterMismatch { .. }
                    | What::LearnerBehind
                    | What::VoteRequest { .. }
                    | What::Campaign { .. }
            )
    };
    case.first(is_timeout).filter(|_| !case.has(explains))
}

/// The line in which a process found its leader, and its failures to publish since.
fn despite_a_leader<'a>(process: &[&'a Event]) -> Option<(&'a Event, Vec<&'a Event>)> {
    let leaderless = process.iter().rposition(|event| {
        matches!(event.what, What::Campaign { .. } | What::LostLeader { .. } | What::SteppedDown)
    });
    let since = &process[leaderless.map_or(0, |at| at + 1)..];
    let led = since.iter().position(|event| matches!(event.what, What::Leader { .. }))?;
    let failures: Vec<&Event> =
        since[led..].iter().filter(|event| is_timeout(&event.what)).copied().collect();
    // The first try may have been made before there was a leader.
    let got_through = since[led..].iter().any(|event| matches!(event.what, What::Published { .. }));
    (failures.len() > usize::from(got_through)).then_some((since[led], failures))
}

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    if super::wal_corrupt::is_behind_database(case) {
        return None;
    }
    let mut account = Account::default();
    let stalled = case.processes().find_map(despite_a_leader);
    let (event, strength) = if let Some((leader, failures)) = &stalled {
        let (first, last) = (failures[0], failures[failures.len() - 1]);
        let leads = leader.what.peer() == leader.by;
        let role = if leads { "is the leader" } else { "has a leader" };
        account.say(
            format!(
                "{} {role} [], so no quorum is missing. Yet the write with which it announces \
                 itself times out [].",
                case.title(case.author(first))
            ),
            &[leader.origin, first.origin],
        );
        account.say("Until it has applied that entry and all before it, it serves no client.", &[]);
        account.note_recovery(case, last);
        let had_its_time = failures.len() > 1
            || last.time.zip(leader.time).is_some_and(|(failed, led)| failed - led >= 5 * SECOND);
        // A follower that cannot send to its leader logs the same.
        let is_cut_off = !leads
            && case
                .peer(leader)
                .is_some_and(|leader| case.health.unreachable.contains_key(&leader));
        (
            first,
            if is_cut_off {
                Strength::Conceivable
            } else if had_its_time
                && !case.has_unrelated_trouble()
                && !super::wal_corrupt::may_be_behind_database(case)
            {
                Strength::of(case, last)
            } else {
                Strength::Likely
            },
        )
    } else if let Some(failure) = unexplained(case) {
        account.say(
            "At each start a member writes its name through Raft, and serves nobody until it has \
             applied that entry. Here that times out [].",
            &[failure.origin],
        );
        account.say(
            "Either it has a leader and applies too slowly, or it has no quorum. The report does \
             not show which.",
            &[],
        );
        (
            failure,
            if case.voters.is_none_or(|voters| voters == 1) && case.health.unreachable.is_empty() {
                Strength::Likely
            } else {
                Strength::Conceivable
            },
        )
    } else {
        let backlog = case.first(|what| BACKLOG.is(what))?;
        account.say(
            "etcd answers “too many requests” [] when over 5,000 committed entries wait to be \
             applied.",
            &[backlog.origin],
        );
        (backlog, Strength::Conceivable)
    };
    let who = case.author(event);

    let mut script = Script::new(case);
    let (member, others, all) = script.around(who, 1);
    script.assume(format!(
        "Applying an entry takes {member} a minute. The report does not show what slows it."
    ));
    // With the membership in a snapshot, the slow replay does not delay the election too.
    script.flag("--snapshot-count=5");
    script.boot(&all, &all);
    ["one", "two", "three", "four", "five"].iter().for_each(|key| script.put(&member, key));
    script.say(format!("{member} restarts and finds a leader, but applies entries very slowly."));
    script.crash(&member);
    script.line(format!("apply {member} latency 1m"));
    script.start_again(&member);
    script.wait_elections(25);
    script.line(format!(
        "expect {member} logged \"elected leader\"\nexpect {member} applied < {member} commit"
    ));
    let relieve = outside(
        &member,
        format!(
            "Find what {member} waits for. Remove that load, or raise its CPU limit. Leave the \
            data alone."
        ),
        Some((
            "top -bn 1 | head -n 15; iostat -x 1 5",
            "The CPU has idle time, and the disk's `%util` is well under 100.",
        )),
        [format!("apply {member} latency 0s")],
    );
    let wait = outside(
        &member,
        "Give it time. Lengthen any start-up probe or timeout, since each restart begins the \
         replay of the log again.",
        None,
        ["wait 1m".to_owned()],
    );
    script.plan(Plan::new(
        format!("Relieve the disk or the CPU of {member}, and let it finish."),
        in_log(&member, event),
        &others,
        [relieve, wait],
        &all,
    ));
    let settle = "Look in its log for `became leader` or `elected leader` before the first failure \
        to publish.";
    account.conclude(
        strength,
        format!("{} does not apply its log in time", case.title(who)),
        "No data is at risk, unless the data directory is deleted to get it started.",
        settle,
        script,
    )
}
