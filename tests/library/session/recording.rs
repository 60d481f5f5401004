//! A recording in the place of a scenario.

use super::{FRAME, act, catch_up, opened, seek};
use raftlab::recording::{Builder, Fact, Medium, Recording, WallClock};
use raftlab::scenario::{MessageKind, Time};
use raftlab::session::sequence::{Sequence, Sieve};
use raftlab::session::{FIRST_SCENARIO, Halt, Landmark, Session, Speed};
use raftlab::trace::{NodeId, Role};
use std::rc::Rc;

const WEEK: Time = Time::from_secs(7 * 24 * 3600);
const END: Time = Time(3 * WEEK.0);

fn leads(node: NodeId, term: u32) -> Fact {
    Fact::State { node, role: Role::Leader, term: Some(term), vote: None, leader: None }
}

/// A recording in which a leads term 1 and sends this many messages. After one week a leads term 2,
/// and after two weeks so does b.
fn three_weeks(messages: u64) -> Rc<Recording> {
    let mut builder = Builder::new("", Medium::Events);
    builder.set_origin(WallClock { micros: 1_709_294_400_000_000, zone: "UTC".to_owned() });
    let [a, b] = ["a", "b"].map(|name| builder.node(name).unwrap());
    builder.push(WEEK + WEEK, leads(b, 2), None);
    builder.push(WEEK, leads(a, 2), None);
    builder.push(Time::ZERO, leads(a, 1), None);
    let (name, kind) = (builder.text("RequestVote"), MessageKind::Vote);
    for id in 0..messages {
        builder.push(
            Time(10 + id),
            Fact::Send { node: a, id, to: b, kind, name, term: None },
            None,
        );
        builder.push(Time(15 + id), Fact::Receive { node: b, id }, None);
    }
    Rc::new(builder.finish(END))
}

fn playing(recording: Rc<Recording>) -> Session {
    let mut session = opened(FIRST_SCENARIO);
    session.open_recording(recording);
    catch_up(&mut session);
    session
}

/// Plays for up to ten seconds, and returns why and when playback halted.
fn next_halt(session: &mut Session, speed: Speed) -> Option<(Halt, Time)> {
    (0..600).find_map(|_| session.play(FRAME, speed)).map(|halt| (halt, session.time()))
}

#[test]
fn weeks_play_in_seconds_and_halt_at_the_violation_and_the_end() {
    for speed in [Speed::Auto, Speed::Fixed(1.0)] {
        let mut session = playing(three_weeks(2));
        assert_eq!(next_halt(&mut session, speed), Some((Halt::Violation, WEEK + WEEK)));
        assert!(session.status().detail.contains("which Raft forbids"));
        assert_eq!(next_halt(&mut session, speed), Some((Halt::LastLine, END)));
        assert_eq!(next_halt(&mut session, speed), Some((Halt::LastLine, END)));
    }
}

#[test]
fn a_violation_at_time_zero_halts_playback_too() {
    let mut builder = Builder::new("", Medium::Events);
    for node in ["a", "b"].map(|name| builder.node(name).unwrap()) {
        builder.push(Time::ZERO, leads(node, 1), None);
    }
    let mut session = playing(Rc::new(builder.finish(Time::ZERO)));
    assert_eq!(next_halt(&mut session, Speed::Auto), Some((Halt::Violation, Time::ZERO)));
}

#[test]
fn the_playhead_steps_jumps_and_stays_within_the_recording() {
    let mut session = playing(three_weeks(1));
    let stops = [(); 6].map(|()| {
        session.step_forward();
        session.time()
    });
    assert_eq!(stops, [Time::ZERO, Time(10), Time(15), WEEK, WEEK + WEEK, END]);
    session.step_back();
    assert_eq!(session.time(), WEEK + WEEK);
    assert!(session.jump(Landmark::Election, false));
    assert_eq!((session.time(), &*session.status().headline), (WEEK, "a leads term 2."));
    seek(&mut session, Time(u64::MAX));
    assert_eq!(session.time(), END);

    let mut sequence = Sequence::default();
    sequence.follow(&session, Sieve::default());
    let landings = sequence.arrows.iter().map(|arrow| arrow.landing.map(|(_, time, _)| time));
    assert_eq!(landings.collect::<Vec<_>>(), [Some(Time(15))]);
}

#[test]
fn the_axis_is_short_and_the_clock_is_true() {
    let session = playing(three_weeks(0));
    let axis = session.axis();
    assert!(axis.place(END) < Time::from_secs(90), "{}", axis.place(END));
    for time in [Time::ZERO, Time(500), WEEK, WEEK + Time(7), END] {
        assert_eq!(axis.time_at(axis.place(time)), time);
    }
    assert!((0..100).map(|step| axis.place(Time(END.0 / 99 * step))).is_sorted());
    let time = WEEK + Time::from_millis(13 * 3_600_000 + 61_120);
    assert_eq!(session.clock(time), "01:01:01.120");
    assert_eq!(session.date(time).as_deref(), Some("2024-03-09"));
}

#[test]
fn a_long_one_opens_in_slices_and_comes_back_from_dropped_history() {
    let mut session = opened(FIRST_SCENARIO);
    session.history_bytes = 1;
    session.open_recording(three_weeks(10_000));
    assert!(session.catch_up(10_000));
    assert!(session.opening_progress().is_some_and(|done| (0.49..0.51).contains(&done)));
    catch_up(&mut session);
    assert_eq!(session.opening_progress(), None);
    let runs = session.runs;
    seek(&mut session, Time(7_000));
    assert_eq!((session.runs, session.state().flights.len()), (runs + 1, 5));
}

#[test]
fn a_recording_refuses_every_change() {
    let mut session = opened(FIRST_SCENARIO);
    seek(&mut session, Time::from_secs(3));
    act(&mut session, "crash n1");
    let work = session.work_now();

    session.open_recording(three_weeks(1));
    seek(&mut session, WEEK);
    assert!(session.act("crash a").unwrap_err().contains("cannot be changed"));
    let changes: [fn(&mut Session); 4] = [
        |session| session.type_text("raftlab 1\ncluster 1\n"),
        |session| session.rewrite("raftlab 1\ncluster 1\n").unwrap(),
        |session| session.ask_what_if("seed", Some("2")).unwrap(),
        Session::undo,
    ];
    for change in changes {
        change(&mut session);
        assert!(session.refusal.take().is_some_and(|it| it.contains("cannot be changed")));
    }
    session.record_idle_time();
    assert!(session.link().is_none() && !session.can_undo() && session.what_if.is_none());
    assert_eq!((session.work_now(), session.time()), (work, WEEK));
}
