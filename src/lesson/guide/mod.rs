//! Leads a session from stop to stop, and finds the way back after the learner has taken over.

mod attempt;

pub(super) use attempt::SOLUTION_COMMENT;

use super::{Challenge, Stop, StopKind, is_teaching, stops};
use crate::scenario::{Scenario, Statement, Step, Teaching, edit};
use crate::session::{Session, Work};
use crate::story::Writes;
use crate::trace::Cursor;

pub struct Guide {
    /// The lesson, without any moves at its last challenge.
    text: String,
    lesson: Scenario,
    /// Of the run that is open, which may have left the lesson.
    pub stops: Vec<Stop>,
    /// How many statements that run and the lesson have in common, from the start.
    shared: usize,
    /// Whether the lesson has been rewritten since it was opened.
    pub is_edited: bool,
    /// Where the open run ends, if it goes on after its last stop.
    epilogue_end: Option<Cursor>,
    /// The stop to go to, once the run has got there.
    bound_for: Option<usize>,
    seen: Option<Progression>,
    /// Whether the playhead has come to rest on a challenge that the lesson goes on to solve.
    awaits_attempt: bool,
}

/// Restarts, edits, statements begun, and whether the last has ended.
type Progression = (u32, u32, usize, bool);

fn progression(session: &Session) -> Progression {
    (session.runs, session.edits, session.run.marks.len(), session.run.ending.is_some())
}

fn captions(scenario: &Scenario) -> impl Iterator<Item = &str> {
    scenario.steps.iter().filter_map(|step| step.statement.caption())
}

/// The challenge that no caption follows.
fn last_challenge(scenario: &Scenario) -> Option<Challenge> {
    let last = scenario.steps.iter().rposition(|step| step.statement.caption().is_some())?;
    matches!(scenario.steps[last].statement, Statement::Teach(Teaching::Challenge(_)))
        .then(|| Challenge::at(last))
}

/// Whatever follows a last challenge and its own lines is somebody's attempt at it.
fn without_moves(text: &str, scenario: Scenario) -> (String, Scenario) {
    match last_challenge(&scenario).map(|challenge| challenge.attempt(&scenario, &[])) {
        Some(opening) => (text_through(text, &opening), opening),
        None => (text.to_owned(), scenario),
    }
}

fn text_through(text: &str, opening: &Scenario) -> String {
    let last = opening.steps.len().checked_sub(1);
    last.map(|last| edit::through_step(text, opening, last)).unwrap_or_default()
}

/// The lesson in the work's first branch, unless that is the open one.
fn first_lesson(work: &Work) -> Option<(String, Scenario)> {
    let text = &work.branches.first().filter(|_| work.current > 0)?.text;
    Some(without_moves(text, crate::scenario::parse(text).ok()?))
}

fn teaching(scenario: &Scenario) -> impl Iterator<Item = &Statement> {
    scenario.steps.iter().map(|step| &step.statement).filter(|it| is_teaching(it))
}

/// Taking over only cuts a lesson short, so any other difference in its words is an author's.
fn rewords(copy: &Scenario, lesson: &Scenario) -> bool {
    captions(copy).count() >= captions(lesson).count() && teaching(copy).ne(teaching(lesson))
}

impl Guide {
    /// The lesson is the work's first branch, unless the open branch has reworded it.
    pub fn open(session: &Session) -> Guide {
        let open = without_moves(session.text(), session.run.scenario.clone());
        let first = first_lesson(session.work()).filter(|(_, first)| !rewords(&open.1, first));
        let (text, lesson) = first.unwrap_or(open);
        Guide::of(text, lesson)
    }

    /// Has no lesson and no stops, for a page that has yet to load the code for them.
    pub fn idle(session: &Session) -> Guide {
        let header = session.run.scenario.header.clone();
        Guide::of(String::new(), Scenario { header, steps: Vec::new() })
    }

    fn of(text: String, lesson: Scenario) -> Guide {
        Guide {
            text,
            lesson,
            stops: Vec::new(),
            shared: 0,
            is_edited: false,
            epilogue_end: None,
            bound_for: None,
            seen: None,
            awaits_attempt: false,
        }
    }

    /// The lesson as its author wrote it, without anything that a learner has done in it.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn scenario(&self) -> &Scenario {
        &self.lesson
    }

    pub fn title(&self) -> Option<&str> {
        self.lesson.header.title.as_deref()
    }

    pub fn caption_count(&self) -> usize {
        captions(&self.lesson).count()
    }

    /// A lesson asks or challenges, and waits at every caption. Other captions only narrate.
    pub fn is_lesson(&self) -> bool {
        self.lesson.steps.iter().any(|step| {
            matches!(step.statement, Statement::Teach(Teaching::Ask(_) | Teaching::Challenge(_)))
        })
    }

    pub fn ends_in_challenge(&self) -> bool {
        last_challenge(&self.lesson).is_some()
    }

    pub fn is_behind(&self, session: &Session) -> bool {
        self.seen != Some(progression(session))
    }

    /// Takes note of the session's text and run. An author's edit changes the lesson, and a
    /// learner's leaves it.
    pub fn follow(&mut self, session: &mut Session, is_authoring: bool) {
        let open = &session.run.scenario;
        let is_new_text = self.seen.is_none_or(|(_, edits, ..)| edits != session.edits);
        if is_new_text && self.is_rewritten(session, is_authoring) {
            let (text, lesson) = without_moves(session.text(), open.clone());
            self.is_edited |= text != self.text;
            (self.text, self.lesson) = (text, lesson);
        }
        let is_same = |(ours, theirs): &(&Step, &Step)| ours.statement == theirs.statement;
        self.shared = match open.header == self.lesson.header {
            true => self.lesson.steps.iter().zip(&open.steps).take_while(is_same).count(),
            false => 0,
        };
        self.stops = stops(&session.run);
        self.epilogue_end = self.find_epilogue_end(session);
        self.seen = Some(progression(session));
        self.rest(session);
        if let Some(place) = self.bound_for.take() {
            self.go_to(session, place);
        }
    }

    /// What follows a challenge is an attempt at it, and an `expect` shows nothing.
    fn find_epilogue_end(&self, session: &Session) -> Option<Cursor> {
        let run = &session.run;
        self.stops.last().filter(|stop| !matches!(stop.kind, StopKind::Challenge(_)))?;
        let begun = run.scenario.steps.iter().take(run.marks.len()).map(|step| &step.statement);
        let mut epilogue = begun.rev().take_while(|statement| !is_teaching(statement));
        let acts = epilogue.any(|it| {
            !matches!(it, Statement::Expect(_) | Statement::Always(_) | Statement::Let { .. })
        });
        run.ending.as_ref().filter(|_| acts).map(|ending| ending.cursor)
    }

    /// Whether some of what follows the last stop is still to be played.
    pub fn has_epilogue_ahead(&self, session: &Session) -> bool {
        self.epilogue_end.is_some_and(|end| session.state().cursor < end)
    }

    /// Whether a question stands at this stop, or a question or an answer comes after it.
    pub fn has_answer_ahead(&self, place: Option<usize>) -> bool {
        let captions = teaching(&self.lesson).filter(|statement| statement.caption().is_some());
        let is_ahead = |(at, caption): (usize, &Statement)| match caption {
            Statement::Teach(Teaching::Ask(_)) => Some(at) >= place,
            Statement::Teach(Teaching::Reveal(_)) => Some(at) > place,
            _ => false,
        };
        captions.enumerate().any(is_ahead) && !self.is_astray()
    }

    /// Whether the status sentence's detail could give a prediction away: at a question, and one
    /// stop before it if it says why the leader will not commit.
    pub fn would_status_tell(&self, session: &Session) -> bool {
        let Some(place) = self.place(session).filter(|_| !self.is_astray()) else {
            return false;
        };
        let is_question = |place: usize| {
            self.stops.get(place).is_some_and(|it| matches!(it.kind, StopKind::Question { .. }))
        };
        is_question(place)
            || is_question(place + 1)
                && session.state().leader().is_some()
                && session.status().writes != Writes::Commit
    }

    /// A rerun ends up past everything at the playhead's time, which may be several stops.
    pub fn stay_at(&mut self, session: &mut Session, place: usize) {
        if self.stops.get(place).is_some_and(|stop| stop.time == session.time())
            && self.place(session) > Some(place)
        {
            self.go_to(session, place);
        }
    }

    fn is_rewritten(&self, session: &Session, is_authoring: bool) -> bool {
        let open = &session.run.scenario;
        let count = captions(open).count();
        if captions(open).ne(captions(&self.lesson).take(count)) || rewords(open, &self.lesson) {
            return true;
        }
        // Taking over leaves the later captions behind too, but always on a new branch.
        if count < self.caption_count() { session.work().current == 0 } else { is_authoring }
    }

    /// The latest stop that the playhead has reached.
    pub fn place(&self, session: &Session) -> Option<usize> {
        self.stops.partition_point(|stop| stop.start < session.state().cursor).checked_sub(1)
    }

    /// Whether the picture is the one that the latest stop speaks of.
    pub fn is_at_stop(&self, session: &Session) -> bool {
        self.place(session).is_some_and(|place| self.stops[place].time == session.time())
    }

    fn has_left(&self) -> bool {
        self.shared < self.lesson.steps.len()
    }

    /// Whether the learner has taken over, anywhere but at a challenge.
    pub fn is_astray(&self) -> bool {
        let is_attempt = self.stops.last().is_some_and(|stop| match &stop.kind {
            StopKind::Challenge(challenge) => challenge.start < self.shared,
            _ => false,
        });
        self.caption_count() > 0 && self.has_left() && !is_attempt
    }

    /// With no animation. It may have to wait for the run.
    pub fn go_to(&mut self, session: &mut Session, place: usize) {
        let is_known = session.run.ending.is_some() || place + 1 < self.stops.len();
        if self.is_behind(session) || !is_known {
            self.bound_for = Some(place);
        } else if let Some(stop) = self.stops.get(place).or(self.stops.last()) {
            session.seek_cursor(stop.cursor);
        }
    }

    /// The next caption, or the end after the last. In a run that has none, the next line of its
    /// story.
    fn next_cursor(&self, session: &Session) -> Option<Cursor> {
        if self.caption_count() > 0 {
            let next = self.place(session).map_or(0, |place| place + 1);
            let end = self.epilogue_end.filter(|_| self.has_epilogue_ahead(session));
            return self.stops.get(next).map(|stop| stop.cursor).or(end);
        }
        let story = &session.run.story;
        let mut untold = story.lines[story.until(session.state().cursor).len()..].iter();
        untold.find(|line| !line.topic.is_detail()).map(|line| line.cursor)
    }

    /// Makes playback halt at the next stop or, with `skips`, goes there. True if there is
    /// something to play.
    pub fn next(&mut self, session: &mut Session, skips: bool) -> bool {
        self.awaits_attempt = false;
        match self.next_cursor(session) {
            _ if self.is_astray() => self.rejoin(session, 0),
            Some(cursor) if skips => session.seek_cursor(cursor),
            Some(cursor) => {
                session.stops.push(cursor);
                return true;
            }
            // An attempt at a challenge in the middle of the lesson.
            None if self.caption_count() > self.stops.len() && self.has_left() => {
                self.rejoin(session, 1);
            }
            None => return self.caption_count() == 0,
        }
        false
    }

    pub fn back(&mut self, session: &mut Session) {
        if self.caption_count() == 0 {
            let (story, now) = (&session.run.story, session.time());
            let mut told = story.until(session.state().cursor).iter().rev();
            let line = told.find(|line| line.time < now && !line.topic.is_detail());
            return session.seek_cursor(line.map_or(1, |line| line.cursor));
        }
        if let Some(place) = self.place(session) {
            self.go_to(session, place.saturating_sub(usize::from(self.is_at_stop(session))));
        }
    }

    /// Leaves only the halts that playback always makes.
    pub fn rest(&self, session: &mut Session) {
        let halts = self.is_lesson() && !self.is_astray();
        session.stops = self.stops.iter().filter(|_| halts).map(|stop| stop.cursor).collect();
    }

    /// Returns to the lesson, `ahead` stops after the latest. The learner's run stays as a branch,
    /// or under Undo.
    pub fn rejoin(&mut self, session: &mut Session, ahead: usize) {
        let place = self.place(session).unwrap_or(0) + ahead;
        let is_lesson = |text: &str| text.trim_end() == self.text.trim_end();
        let Work { branches, current, .. } = session.work();
        if let Some(branch) = branches.iter().position(|branch| is_lesson(&branch.text)) {
            session.switch_branch(branch);
        } else if *current > 0 && self.is_astray() || self.shows_solution(session) {
            session.branch_off("lesson", self.text.clone());
        } else {
            session.rewrite(&self.text).expect("the lesson has been parsed before");
        }
        self.go_to(session, place);
    }
}
