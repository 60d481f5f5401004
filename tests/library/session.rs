//! What the page does to a run: scrubbing, clicking, branching and comparing.

mod forms;
mod keeping;
mod model;
mod recording;
mod what_if;

use crate::generated::{ACTIONS, eventful_scenario, filled, seeded};
use crate::support::{finished, parsed};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use raftlab::scenario::link::Link;
use raftlab::scenario::{Keyword, MessageAction, Statement, Time};
use raftlab::session::{FIRST_SCENARIO, Halt, Landmark, Playhead, Session, Speed, Work, share};
use raftlab::trace::State;

const FRAME: Time = Time::from_millis(16);

fn catch_up(session: &mut Session) {
    while session.catch_up(1_000) {}
}

fn opened(text: &str) -> Session {
    let mut session = Session::open(Work::of(text, Time::ZERO), raftlab::run::start);
    catch_up(&mut session);
    session
}

/// Reopens the work from the JSON that the browser stores. The session has not simulated yet.
fn reopened(work: &Work) -> Session {
    Session::open(Work::from_json(&work.to_json()).unwrap(), raftlab::run::start)
}

fn reloaded(session: &Session) -> Session {
    let mut session = reopened(&session.work_now());
    catch_up(&mut session);
    session
}

fn followed_link(session: &Session) -> Session {
    let (link, bursts) = Link::parse_within(&session.link_fragment().unwrap()).unwrap().unwrap();
    let mut session = reopened(&Work::at(&link.text, Playhead { time: link.playhead, bursts }));
    catch_up(&mut session);
    session
}

fn seek(session: &mut Session, time: Time) {
    session.seek(time);
    catch_up(session);
}

fn act(session: &mut Session, statement: &str) {
    session.act(statement).unwrap();
    catch_up(session);
}

/// The state of a separate run whose text ends at `end`. Only `wait` may let time pass in it.
fn stopped_at(text: &str, end: Time) -> State {
    let (mut scenario, mut now) = (parsed(text), Time::ZERO);
    scenario.steps.retain_mut(|step| {
        let is_begun = now <= end;
        if let Statement::Wait(span) = &mut step.statement {
            (now, *span) = (now + *span, (*span).min(end - now));
        }
        is_begun
    });
    finished(scenario).trace.state
}

#[derive(Clone, Debug)]
enum Click {
    Act(String),
    OnMessage(MessageAction, Index),
    Play(u32),
    Seek(Index),
    Step(bool),
    Undo,
}

fn click() -> impl Strategy<Value = Click> {
    prop_oneof![
        6 => filled(ACTIONS).prop_map(Click::Act),
        3 => (select(MessageAction::ALL), any::<Index>()).prop_map(|(action, which)| Click::OnMessage(action, which)),
        6 => (1..60_u32).prop_map(Click::Play),
        1 => any::<Index>().prop_map(Click::Seek),
        3 => any::<bool>().prop_map(Click::Step),
        1 => Just(Click::Undo),
    ]
}

fn perform(session: &mut Session, click: Click) {
    match click {
        Click::Act(statement) => drop(session.act(&statement)),
        Click::OnMessage(action, which) => {
            let ids: Vec<_> = session.state().flights.keys().copied().collect();
            let statement =
                (!ids.is_empty()).then(|| session.statement_for(action, *which.get(&ids)));
            if let Some(statement) = statement.flatten().filter(|_| session.mistake.is_none()) {
                session.act(&statement).unwrap();
            }
        }
        Click::Play(frames) => (0..frames).for_each(|_| _ = session.play(FRAME, Speed::Fixed(1.3))),
        Click::Seek(share) => {
            session.seek(Time(share.index(session.run.now().0 as usize + 1) as u64))
        }
        Click::Step(true) => session.step_forward(),
        Click::Step(false) => session.step_back(),
        Click::Undo => session.undo(),
    }
    catch_up(session);
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn scrubbing_to_an_instant_finds_the_state_of_a_run_stopped_there(
        text in eventful_scenario(),
        instants in prop::collection::vec(any::<Index>(), 6),
        keeps_history: bool,
    ) {
        let mut session = opened(&text);
        if !keeps_history {
            session.history_bytes = 0;
        }
        let end = session.run.now().0 as usize;
        for time in instants.iter().map(|instant| Time(instant.index(end) as u64)) {
            seek(&mut session, time);
            prop_assert_eq!(session.state(), &stopped_at(&text, time));
        }
    }

    #[test]
    fn the_text_of_any_clicks_replays_to_the_live_run(clicks in prop::collection::vec(click(), 80)) {
        let mut session = opened(FIRST_SCENARIO);
        clicks.into_iter().for_each(|click| perform(&mut session, click));
        session.record_idle_time();
        catch_up(&mut session);
        prop_assert_eq!(session.link().unwrap().digest, raftlab::run(session.text()).unwrap().digest);
    }
}

#[test]
fn a_click_on_a_message_acts_on_that_message_alone() {
    let mut session =
        opened("raftlab 1\ncluster 3\nset latency 200ms..400ms\nwait until settled\nwait 1s\n");
    let end = session.run.now();
    seek(&mut session, end);
    let mut flying: Vec<_> = session.state().flights.keys().copied().collect();
    assert!(flying.len() > 6, "several alike must be on one link");
    let statement = session.statement_for(MessageAction::Drop, flying.remove(5)).unwrap();
    act(&mut session, &statement);
    assert_eq!(session.state().flights.keys().copied().collect::<Vec<_>>(), flying);
}

#[test]
fn clicks_write_short_lines_and_leave_what_was_typed() {
    let typed = "raftlab 1\n# Mine.\ncluster   3   # small\n\nwait 2s\n# More to come.\n";
    let mut session = opened(typed);
    seek(&mut session, Time::from_millis(2_500));
    act(&mut session, "crash n1");
    act(&mut session, "crash n2");
    assert_eq!(session.text(), format!("{typed}wait 500ms\ncrash n1\ncrash n2\n"));
}

#[test]
fn acting_in_the_past_branches_and_undo_takes_it_back() {
    let text = "raftlab 1\ncluster 3\nwait 3s\ncrash n1\nwait 1s\n";
    let mut session = opened(text);
    seek(&mut session, Time::from_secs(2));
    act(&mut session, "isolate n2");
    let texts = |session: &Session| {
        Vec::from_iter(session.work().branches.iter().map(|branch| branch.text.clone()))
    };
    let both = [text, "raftlab 1\ncluster 3\nwait 2s\nisolate n2\n"];
    assert_eq!(texts(&session), both);
    session.undo();
    assert_eq!(texts(&session), [text]);
    session.redo();
    assert_eq!(texts(&session), both);
}

#[test]
fn a_click_that_cannot_be_done_is_taken_back_with_its_reason() {
    let mut session = opened(FIRST_SCENARIO);
    act(&mut session, "wipe n1");
    assert_eq!(session.text(), FIRST_SCENARIO);
    assert!(session.refusal.unwrap().contains("n1"));
}

#[test]
fn a_mistake_in_the_editor_keeps_both_the_draft_and_the_last_good_run() {
    let mut session = opened(FIRST_SCENARIO);
    session.type_text("raftlab 1\ncluster 3\ncrsh n1\n");
    let reopened = reloaded(&session);
    assert_eq!((reopened.text(), reopened.mistake.as_ref().unwrap().line), (FIRST_SCENARIO, 3));
}

#[test]
fn playback_halts_at_a_violation_whatever_its_speed() {
    let text = std::fs::read_to_string("tests/scenarios/mistake-forget-vote.raft").unwrap();
    for speed in [Speed::Auto, Speed::Fixed(100.0)] {
        let mut session = opened(&text);
        let halt = (0..100_000).find_map(|_| session.play(FRAME, speed));
        assert_eq!(
            (halt, session.time()),
            (Some(Halt::Violation), session.run.checkers.violations[0].time)
        );
    }
}

#[test]
fn stepping_back_retraces_stepping_forwards() {
    let mut session = opened(
        "raftlab 1\ncluster 3\nwait until settled\nput x 1\ncrash @leader\nwait until settled\n",
    );
    let mut visited = Vec::new();
    for _ in 0..30 {
        session.step_forward();
        visited.push(session.state().cursor);
    }
    for cursor in visited.into_iter().rev() {
        assert_eq!(session.state().cursor, cursor);
        session.step_back();
    }
}

#[test]
fn a_jump_lands_on_each_election_in_turn() {
    let mut session =
        opened("raftlab 1\ncluster 3\nwait until settled\ncrash @leader\nwait until settled\n");
    let mut leaders = Vec::new();
    while session.jump(Landmark::Election, true) {
        leaders.push(session.state().leader().unwrap());
    }
    assert!(leaders.len() == 2 && leaders[0] != leaders[1]);
    assert!(session.jump(Landmark::Election, false));
    assert_eq!(session.state().leader(), Some(leaders[0]));
}

#[test]
fn markdown_keeps_a_title_and_a_scenario_as_text() {
    assert_eq!(share::plain("<b>[a](b)\n*c*"), "\\<b\\>\\[a\\]\\(b\\) \\*c\\*");
    assert_eq!(share::fenced("say ```"), "````\nsay ```\n````\n");
}
