//! A learner's way through a lesson: on, back, away from it and back to it.

use crate::support::scenarios_in;
use raftlab::lesson::{Guide, Ruling, Stop, StopKind};
use raftlab::scenario::{Time, edit};
use raftlab::session::{Session, Speed, Work};

const TEMPLATE: &str = include_str!("../../web/src/teach/template.raft");

struct Learner {
    session: Session,
    guide: Guide,
}

impl Learner {
    fn of(work: Work) -> Learner {
        let session = Session::open(work, raftlab::run::start);
        let mut learner = Learner { guide: Guide::open(&session), session };
        learner.settle(false);
        learner
    }

    fn at(text: &str, place: usize) -> Learner {
        let mut learner = Learner::of(Work::of(text, Time::ZERO));
        learner.does(|guide, session| guide.go_to(session, place));
        learner
    }

    fn settle(&mut self, is_authoring: bool) {
        while self.session.catch_up(u64::MAX) {}
        self.guide.follow(&mut self.session, is_authoring);
    }

    fn does<T>(&mut self, action: impl FnOnce(&mut Guide, &mut Session) -> T) {
        action(&mut self.guide, &mut self.session);
        self.settle(false);
    }

    fn types(&mut self, moves: &str) {
        for line in moves.lines() {
            self.does(|guide, session| guide.make_move(session, line).unwrap());
        }
    }

    /// Plays to the next stop, and returns how long that took on the wall clock.
    fn plays_on(&mut self) -> Time {
        let (frame, mut taken) = (Time::from_millis(16), Time::ZERO);
        assert!(self.guide.next(&mut self.session, false));
        while self.session.play(frame, Speed::Auto).is_none() {
            taken = taken + frame;
        }
        self.guide.rest(&mut self.session);
        taken
    }

    fn reloaded(&self) -> Learner {
        Learner::of(Work::from_json(&self.session.work_now().to_json()).unwrap())
    }

    fn shows_solution(&self) -> bool {
        self.guide.shows_solution(&self.session)
    }

    /// `None` between stops.
    fn stop(&self) -> Option<usize> {
        self.guide.place(&self.session).filter(|_| self.guide.is_at_stop(&self.session))
    }

    fn ruling(&mut self) -> Ruling {
        match self.guide.begin_judging(&mut self.session).unwrap() {
            Ok(mut judging) => judging.advance(u64::MAX).unwrap(),
            Err(ruling) => ruling,
        }
    }
}

#[test]
fn playing_halts_at_every_caption_of_the_course_on_the_picture_that_going_back_shows() {
    for (path, text) in scenarios_in("public/scenarios/lessons") {
        let (mut learner, name) = (Learner::at(&text, 0), path.display());
        let mut pictures = vec![learner.session.state().clone()];
        for place in 1..learner.guide.caption_count() {
            let taken = learner.plays_on();
            assert_eq!(learner.stop(), Some(place), "{name}");
            assert!(taken < Time::from_secs(30), "{name}: {taken} to caption {place}");
            pictures.push(learner.session.state().clone());
        }
        while let Some(picture) = pictures.pop() {
            assert!(*learner.session.state() == picture, "{name}: caption {}", pictures.len());
            learner.does(Guide::back);
        }
    }
}

#[test]
fn a_learner_who_takes_over_returns_to_that_stop_even_after_a_reload() {
    let mut learner = Learner::at(TEMPLATE, 1);
    learner.does(|_, session| session.act("crash n1").unwrap());
    let reloaded = Learner::of(learner.session.work_now());
    for mut learner in [learner, reloaded] {
        assert!(learner.guide.is_astray() && learner.session.stops.is_empty());
        learner.does(|guide, session| guide.next(session, false));
        assert_eq!((learner.stop(), learner.session.text()), (Some(1), TEMPLATE));
        assert!(learner.session.work().branches[1].text.ends_with("crash n1\n"));
    }
}

#[test]
fn a_changed_setting_leaves_the_lesson_and_an_authors_edit_changes_it() {
    let changed = edit::set_header(TEMPLATE, "set pre-vote", Some("off"));
    for is_authoring in [false, true] {
        let mut learner = Learner::at(TEMPLATE, 0);
        learner.session.rewrite(&changed).unwrap();
        learner.settle(is_authoring);
        assert_eq!(learner.guide.is_astray(), !is_authoring);
        assert_eq!(learner.guide.is_edited, is_authoring);
    }
}

#[test]
fn an_author_stays_at_the_caption_being_reworded_though_the_next_has_the_same_time() {
    let mut author = Learner::at(TEMPLATE, 0);
    author.session.type_text(&TEMPLATE.replace("n1 leads", "n1 is in charge"));
    author.settle(true);
    assert_eq!(author.stop(), Some(1));
    author.does(|guide, session| guide.stay_at(session, 0));
    assert!(author.stop() == Some(0) && author.guide.stops[0].text.contains("in charge"));
}

#[test]
fn a_setting_changed_during_a_challenge_is_no_move() {
    let mut learner = Learner::at(TEMPLATE, 3);
    let changed = edit::set_header(TEMPLATE, "set check-quorum", Some("off"));
    learner.does(|_, session| session.rewrite(&changed).unwrap());
    assert!(learner.guide.is_astray());
    assert!(learner.guide.begin_judging(&mut learner.session).is_none());
}

#[test]
fn starting_over_forgets_a_forbidden_move_and_the_solution_then_passes() {
    let mut learner = Learner::at(TEMPLATE, 3);
    learner.types("start n3\nwait until settled");
    assert_eq!(learner.guide.objection(&learner.session), None);
    learner.types("transfer n3\nwait 1s");
    assert!(learner.guide.objection(&learner.session).unwrap().contains("`transfer`"));
    assert!(matches!(learner.ruling(), Ruling::Unsolved(why) if why.contains("`transfer`")));
    learner.does(|guide, session| guide.rejoin(session, 0));
    assert_eq!((learner.stop(), learner.session.text()), (Some(3), TEMPLATE));
    learner.does(Guide::show_solution);
    assert_eq!((learner.stop(), learner.ruling()), (Some(3), Ruling::Solved));
}

#[test]
fn a_challenge_in_the_middle_is_not_solved_by_the_rest_of_its_lesson() {
    let text = "raftlab 1\ncluster 3\nwait 10ms\nchallenge \"Stop n1.\"\ncheck expect n1 is down
forbid crash\ncrash n1\nwait 1s\nsay \"Like that.\"\n";
    let mut learner = Learner::at(text, 0);
    assert_eq!(learner.guide.objection(&learner.session), None);
    assert_ne!(learner.ruling(), Ruling::Solved);
    learner.types("stop n1");
    assert_eq!(learner.ruling(), Ruling::Solved);
    learner.does(|guide, session| guide.next(session, false));
    assert_eq!((learner.stop(), learner.session.text()), (Some(1), text));
}

#[test]
fn plain_captions_halt_only_when_asked_and_a_run_with_none_moves_by_its_story() {
    let mut narrated = Learner::at("raftlab 1\ncluster 3\nsay a\nwait 1s\nsay b\nwait 1s\n", 0);
    narrated.plays_on();
    assert_eq!((narrated.stop(), narrated.session.stops.len()), (Some(1), 0));

    let mut bare = Learner::at("raftlab 1\ncluster 3\nwait 5s\ncrash n1\nwait 1s\nstart n1\n", 0);
    bare.session.seek(Time::from_secs(4));
    bare.plays_on();
    assert_eq!(bare.session.time(), Time::from_secs(5));
    bare.does(Guide::back);
    assert!(bare.session.time() < Time::from_secs(4));
}

#[test]
fn next_plays_every_incidents_fix_to_its_last_line() {
    for (path, text) in scenarios_in("public/scenarios/incidents") {
        let mut operator = Learner::at(&text, usize::MAX - 1);
        assert!(operator.guide.has_epilogue_ahead(&operator.session), "{}", path.display());
        operator.plays_on();
        let end = operator.session.run.ending.as_ref().unwrap().time;
        assert_eq!(operator.session.time(), end, "{}", path.display());
        assert!(!operator.guide.next(&mut operator.session, false), "{}", path.display());
        operator.does(Guide::back);
        assert_eq!(operator.stop(), Some(operator.guide.caption_count() - 1));
        operator.does(|guide, session| guide.next(session, true));
        assert_eq!(operator.session.time(), end, "{}", path.display());
    }
}

#[test]
fn neither_expectations_nor_a_learners_moves_are_an_epilogue() {
    let watcher = Learner::at("raftlab 1\ncluster 3\nsay a\nexpect no leader\n", 0);
    assert!(!watcher.guide.has_epilogue_ahead(&watcher.session));
    let learner = Learner::at(&format!("{TEMPLATE}crash n1\nwait 1s\n"), 3);
    assert!(!learner.guide.has_epilogue_ahead(&learner.session));
}

#[test]
fn a_hint_reworded_on_the_solutions_branch_outlasts_a_reload_and_starting_over() {
    for own_moves in ["", "start n3"] {
        let mut author = Learner::at(TEMPLATE, 3);
        author.types(own_moves);
        author.does(Guide::show_solution);
        author.session.type_text(&author.session.text().replace("It must be", "n3 must be"));
        author.settle(true);
        let mut author = author.reloaded();
        author.does(|guide, session| guide.rejoin(session, 0));
        let reworded = TEMPLATE.replace("It must be", "n3 must be");
        assert_eq!(author.session.text(), reworded);
        assert_eq!(author.reloaded().guide.text(), reworded);
        assert!(!author.shows_solution());
        let branches = &author.session.work().branches;
        assert!(branches[0].text.trim_end().ends_with(own_moves), "the attempt is kept");
    }
}

#[test]
fn the_solution_stays_the_lessons_after_a_reload_and_in_a_branch_of_it() {
    let mut learner = Learner::at(TEMPLATE, 3);
    learner.does(Guide::show_solution);
    let mut learner = learner.reloaded();
    assert!(learner.shows_solution());
    let end = learner.session.run.ending.as_ref().unwrap().time;
    learner.does(|_, session| session.seek(end - Time::from_millis(1)));
    learner.does(|_, session| session.act("wait 1s").unwrap());
    assert_eq!((learner.session.work().current, learner.ruling()), (2, Ruling::Solved));
    assert!(learner.shows_solution());

    learner.does(|guide, session| guide.rejoin(session, 0));
    let moves = TEMPLATE.lines().filter_map(|line| line.strip_prefix("solution "));
    learner.types(&moves.collect::<Vec<_>>().join("\n"));
    assert_eq!((learner.shows_solution(), learner.ruling()), (false, Ruling::Solved));
}

#[test]
fn a_solution_that_was_stored_without_its_comment_is_still_known() {
    let moves = TEMPLATE.lines().filter_map(|line| line.strip_prefix("solution "));
    let solved = format!("{TEMPLATE}{}\n", moves.collect::<Vec<_>>().join("\n"));
    let stored = serde_json::json!({ "format": 1, "current": 1, "draft": null, "branches": [
        { "name": "main", "text": TEMPLATE, "playhead_us": 1_000_000 },
        { "name": "solution", "text": solved, "playhead_us": 1_000_000 },
    ] });
    assert!(Learner::of(Work::from_json(&stored.to_string()).unwrap()).shows_solution());
}

#[test]
fn the_lesson_that_is_handed_out_has_none_of_the_learners_doing() {
    let mut solver = Learner::at(TEMPLATE, 3);
    solver.types("start n3\nwait 1s");
    let mut stray = Learner::at(TEMPLATE, 1);
    stray.does(|_, session| session.act("crash n1").unwrap());
    for learner in [solver.reloaded(), solver, stray.reloaded(), stray] {
        assert_eq!(learner.guide.text(), TEMPLATE);
    }
}

#[test]
fn an_answer_is_ahead_until_the_last_is_revealed_or_the_learner_takes_over() {
    let mut learner = Learner::at(TEMPLATE, 1);
    let places = [None, Some(0), Some(1), Some(2), Some(3)];
    let is_ahead = places.map(|place| learner.guide.has_answer_ahead(place));
    assert_eq!(is_ahead, [true, true, true, false, false]);
    learner.does(|_, session| session.act("crash n1").unwrap());
    assert!(!learner.guide.has_answer_ahead(Some(1)));
}

#[test]
fn starting_over_from_an_older_wording_leaves_the_newer_one_alone() {
    let mut author = Learner::at(TEMPLATE, 3);
    author.does(Guide::show_solution);
    author.does(|_, session| session.switch_branch(0));
    let reworded = TEMPLATE.replace("It must be", "n3 must be");
    author.session.type_text(&reworded);
    author.settle(true);
    author.does(|_, session| session.switch_branch(1));
    let mut author = author.reloaded();
    for branch in [1, 0] {
        author.does(|_, session| session.switch_branch(branch));
        author.does(|guide, session| guide.rejoin(session, 0));
        assert_eq!(author.session.work().branches[0].text, reworded);
    }
}

#[test]
fn a_leaders_trouble_is_not_explained_just_before_the_learner_is_asked_about_it() {
    let rescue = include_str!("../../public/scenarios/lessons/20-rescuing-etcd.raft");
    let would_tell = [1, 2, 3, 4].map(|place| {
        let learner = Learner::at(rescue, place);
        learner.guide.would_status_tell(&learner.session)
    });
    // At these four stops: all is well, m1 leads but cannot commit, the question is asked, and it
    // is answered.
    assert_eq!(would_tell, [false, true, true, false]);
}

#[test]
fn playing_or_stepping_at_a_challenge_never_makes_the_lessons_own_moves() {
    let lessons = scenarios_in("public/scenarios/lessons").into_iter().map(|(_, text)| text);
    let mut tried = 0;
    for text in lessons.filter(|text| text.contains("\nchallenge ")) {
        if Learner::at(&text, 0).guide.ends_in_challenge() {
            continue;
        }
        tried += 1;
        let is_challenge = |stop: &Stop| matches!(stop.kind, StopKind::Challenge(_));
        let place = Learner::at(&text, 0).guide.stops.iter().position(is_challenge).unwrap();
        let arrived = || {
            let mut learner = Learner::at(&text, place - 1);
            learner.plays_on();
            assert!(!learner.guide.is_slipping_into_answer(&learner.session, false));
            assert!(learner.guide.would_next_show_answer(&learner.session));
            learner
        };
        for is_playing in [true, false] {
            let mut learner = arrived();
            if !is_playing {
                learner.session.step_forward();
            }
            assert!(learner.guide.is_slipping_into_answer(&learner.session, is_playing));
            learner.does(Guide::begin_attempt);
            assert_eq!(learner.guide.stops.len(), place + 1);
            assert!(learner.stop() == Some(place) && !learner.guide.is_astray());
            assert!(!learner.guide.is_slipping_into_answer(&learner.session, true));
            assert!(learner.guide.would_next_show_answer(&learner.session));
            learner.does(|guide, session| guide.next(session, false));
            assert_eq!(learner.stop(), Some(place + 1));
        }
        let mut learner = arrived();
        assert!(learner.guide.next(&mut learner.session, false));
        assert!(!learner.guide.is_slipping_into_answer(&learner.session, true));
        assert!(!learner.guide.would_next_show_answer(&learner.session));
    }
    assert!(tried >= 4);
    let last = Learner::at(TEMPLATE, 3);
    assert!(!last.guide.would_next_show_answer(&last.session));
}
