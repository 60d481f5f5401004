//! What if: the other run meets the same events, or the comparison says that it does not.

use super::{act, catch_up, opened, seek};
use crate::support::scenarios_in;
use raftlab::run::Run;
use raftlab::scenario::Time;
use raftlab::session::Session;

const TIMEOUT: &str = "set election-timeout";

fn compared(session: &mut Session, key: &str, value: Option<&str>) -> String {
    session.ask_what_if(key, value).unwrap();
    catch_up(session);
    session.comparison().join("\n")
}

/// Crashes the leader by its name, as the Crash button does.
fn crash_leader(session: &mut Session) -> String {
    let name = session.trace().name(session.state().leader().unwrap()).to_owned();
    act(session, &format!("crash {name}"));
    name
}

fn leaders_crashed(run: &Run) -> usize {
    run.story.lines.iter().filter(|line| line.text.contains("the leader, crashes")).count()
}

#[test]
fn a_click_that_crashed_the_leader_crashes_the_other_runs_leader() {
    for seed in 1..=20 {
        let mut session = opened(&format!("raftlab 1\nseed {seed}\ncluster 5\n"));
        seek(&mut session, Time::from_millis(2_500));
        let first = crash_leader(&mut session);
        seek(&mut session, Time::from_secs(7));
        act(&mut session, &format!("start {first}"));
        seek(&mut session, Time::from_secs(8));
        crash_leader(&mut session);
        seek(&mut session, Time::from_secs(20));
        for (key, value) in [(TIMEOUT, "3s"), (TIMEOUT, "200ms"), ("seed", "99")] {
            let said = compared(&mut session, key, Some(value));
            let other = &session.what_if.as_ref().unwrap().run;
            assert_eq!(leaders_crashed(other), 2, "seed {seed}: {said}");
            assert_eq!(other.trace.state.awake().len(), 4, "the first one is started again");
            assert!(said.contains("could not write for"), "{said}");
            assert!(value != "3s" || said.contains("Line 6 needs a leader"), "{said}");
        }
    }
}

#[test]
fn a_role_waits_for_the_other_runs_leader() {
    let mut session = opened("raftlab 1\ncluster 3\nwait 2.5s\ncrash @leader\nwait 1s\n");
    let said = compared(&mut session, TIMEOUT, Some("3s"));
    assert_eq!(leaders_crashed(&session.what_if.as_ref().unwrap().run), 1);
    assert!(said.contains("Over 3.5s here") && said.contains("Neither run can"), "{said}");
}

#[test]
fn runs_that_went_through_different_things_are_not_compared() {
    let manual = "raftlab 1\ncluster 3\nwait 3s\ncrash @leader\n";
    let early = "raftlab 1\ncluster 1\nwait 900ms\ncrash n1\n";
    let stopped = "raftlab 1\ncluster 3\nexpect leader\nwait 3s\n";
    let slow = "raftlab 1\ncluster 3\nwait until leader within 2.5s\n";
    let cases = [
        (manual, "set timers", "manual", "line 4 needs a leader, and the other run waited"),
        (
            early,
            TIMEOUT,
            "200ms",
            "line 4 hits the other run's leader, n1, while this one has none",
        ),
        (stopped, "seed", "2", "this one stops at line 3"),
        (slow, TIMEOUT, "3s", "the other run stops at line 3"),
    ];
    for (text, key, value, reason) in cases {
        let said = compared(&mut opened(text), key, Some(value));
        assert!(said.contains(reason) && !said.contains("could not write"), "{said}");
    }
}

#[test]
fn a_leader_is_not_swapped_for_a_node_that_the_scenario_has_treated_differently() {
    let tuned = "disk n1 latency 1ms\ndisk n2 latency 2ms\ndisk n3 latency 3ms\n";
    let mut session = opened(&format!("raftlab 1\ncluster 3\n{tuned}"));
    seek(&mut session, Time::from_secs(4));
    let name = crash_leader(&mut session);
    let mut refusals = 0;
    for seed in 2..10 {
        let said = compared(&mut session, "seed", Some(&seed.to_string()));
        let other = &session.what_if.as_ref().unwrap().run;
        assert!(!other.trace.state[other.trace.node_named(&name).unwrap()].is_running());
        assert_eq!(said.contains("cannot be compared"), leaders_crashed(other) == 0, "{said}");
        refusals += 1 - leaders_crashed(other);
    }
    assert!(refusals > 0);
}

#[test]
fn going_on_in_the_other_run_replays_it() {
    let mut session = opened("raftlab 1\ncluster 5\nwait 2.5s\nexpect leader  # So it is.\n");
    seek(&mut session, Time::from_millis(2_500));
    crash_leader(&mut session);
    seek(&mut session, Time::from_secs(9));
    let said = compared(&mut session, TIMEOUT, Some("3s"));
    assert!(said.contains("What line 4 expects does not hold"), "{said}");
    let shown = session.what_if.as_ref().unwrap().run.trace.digest();
    session.adopt_what_if();
    catch_up(&mut session);
    assert_eq!(session.trace().digest(), shown);
    assert!(session.text().contains("\n# expect leader  # So it is.\nwait until settled\ncrash"));
}

#[test]
fn bundled_scenarios_equal_themselves_and_are_replayed_with_another_seed() {
    let digest = |run: &Run| run.ending.clone().unwrap().digest;
    for folder in ["lessons", "incidents", "library"] {
        for (path, text) in scenarios_in(&format!("public/scenarios/{folder}")) {
            let mut session = opened(&text);
            let seed = session.run.scenario.header.seed;
            let said = compared(&mut session, "seed", Some(&seed.to_string()));
            let other = &session.what_if.as_ref().unwrap().run;
            assert_eq!(digest(other), digest(&session.run), "{path:?}");
            assert!(said.contains("could not write") && said.contains("the same."), "{said}");

            compared(&mut session, "seed", Some(&(seed + 1).to_string()));
            let shown = digest(&session.what_if.as_ref().unwrap().run);
            session.adopt_what_if();
            catch_up(&mut session);
            assert_eq!((digest(&session.run), &session.mistake), (shown, &None), "{path:?}");
        }
    }
}

#[test]
fn a_mistake_can_be_compared_with_none() {
    let mut session = opened("raftlab 1\ncluster 3\nset mistake forget-vote\nwait 3s\n");
    assert!(compared(&mut session, "set mistake", None).contains("with mistake none for"));
    assert_eq!(session.what_if.unwrap().run.trace.settings.mistakes(), None);
}

#[test]
fn the_comparison_follows_the_text_or_says_why_it_has_ended() {
    let mut session = opened("raftlab 1\ncluster 3\nwait 3s\n");
    compared(&mut session, "set check-quorum", Some("off"));
    session.type_text("raftlab 1\ncluster 3\nwait 5s\n");
    catch_up(&mut session);
    assert!(session.comparison()[0].starts_with("In the first 5s,"));
    session.type_text("raftlab 1\ncluster 3\nset reads leas\n");
    catch_up(&mut session);
    assert!(session.comparison()[1].contains("a mistake on line 3"));
    session.type_text("raftlab 1\ncluster 3\nset reads lease\n");
    catch_up(&mut session);
    assert!(session.comparison().is_empty() && session.refusal.unwrap().contains("lease reads"));
}

#[test]
fn a_repeat_survives_a_comparison_and_a_click_in_its_middle() {
    let text = "raftlab 1\ncluster 3\nrepeat 2\nwait 4s\nlet old = @leader\ncrash @old\nwait 1s\n\
                start @old\nend\n";
    let mut session = opened(text);
    seek(&mut session, Time::from_secs(10));
    let said = compared(&mut session, TIMEOUT, Some("5s"));
    assert_eq!(leaders_crashed(&session.what_if.as_ref().unwrap().run), 2, "{said}");
    let digest = session.what_if.as_ref().unwrap().run.ending.clone().unwrap().digest;
    session.adopt_what_if();
    assert_eq!(raftlab::run(session.text()).unwrap().digest, digest, "{}", session.text());

    let mut session = opened(text);
    seek(&mut session, Time::from_secs(7));
    act(&mut session, "isolate n1");
    assert!(session.text().ends_with("start @old\nwait 2s\nisolate n1\n"), "{}", session.text());
}
