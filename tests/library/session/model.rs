//! Drives a session at random beside a plain model of its branches, and checks after each step that
//! the text, the run and the saved work agree, and that Undo reaches all that was typed.

use super::{Click, catch_up, click, followed_link, opened, perform, reloaded, reopened, seek};
use crate::generated::{ACTIONS, filled, seeded};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use raftlab::scenario::Time;
use raftlab::session::{Landmark, Session};

const START: &str = "raftlab 1\ncluster 5\n\nwait 1.5s\n";
const TYPOS: &[&str] = &["crsh A", "wait K", "say \"K", "put é", "cluster K"];
/// These lines parse, but they fail the run.
const FAILING: &[&str] = &["wipe A", "expect A is panicked", "await"];
const SETTINGS: &[(&str, Option<&str>)] = &[
    ("seed", Some("7")),
    ("seed", None),
    ("set latency", Some("10ms")),
    ("set election-timeout", Some("400ms")),
    ("set heartbeat", Some("soon")),
];

#[derive(Clone, Debug)]
enum Edit {
    AddLine(String),
    /// Goes on typing at the end of a line.
    Lengthen(Index, &'static str),
    DeleteLine(Index),
    /// Deletes the line that has the mistake.
    Mend,
    ReplaceAll(String),
}

#[derive(Clone, Debug)]
enum Step {
    Click(Click),
    /// Looks so many milliseconds ahead, and goes back by so many.
    Watch(u64, u64),
    Jump(Landmark, bool),
    Type(Edit),
    Discard,
    Rerun(&'static str, Option<&'static str>),
    WhatIf(&'static str, Option<&'static str>),
    Share,
    Switch(Index),
    Delete,
    Undo,
    Redo,
    Reload,
}

fn step() -> impl Strategy<Value = Step> {
    let line = || {
        let wait = filled(&["wait T"]);
        prop_oneof![4 => filled(ACTIONS), 2 => wait, 3 => filled(TYPOS), 1 => filled(FAILING)]
    };
    let edit = prop_oneof![
        5 => line().prop_map(Edit::AddLine),
        3 => (any::<Index>(), select(&[" # é", " # è", "x", " "][..]))
            .prop_map(|(line, more)| Edit::Lengthen(line, more)),
        1 => any::<Index>().prop_map(Edit::DeleteLine),
        4 => Just(Edit::Mend),
        2 => line().prop_map(Edit::ReplaceAll),
    ];
    let landmark = select(&[Landmark::Fault, Landmark::Election, Landmark::Commit][..]);
    prop_oneof![
        16 => click().prop_map(|click| match click {
            Click::Undo => Step::Undo,
            click => Step::Click(click),
        }),
        1 => filled(FAILING).prop_map(|statement| Step::Click(Click::Act(statement))),
        1 => any::<Index>().prop_map(|share| Step::Click(Click::Seek(share))),
        5 => (0..2_500_u64, 0..2_000_u64).prop_map(|(ahead, back)| Step::Watch(ahead, back)),
        3 => (landmark, any::<bool>()).prop_map(|(to, forwards)| Step::Jump(to, forwards)),
        10 => edit.prop_map(Step::Type),
        2 => Just(Step::Discard),
        2 => select(SETTINGS).prop_map(|(key, value)| Step::Rerun(key, value)),
        1 => select(SETTINGS).prop_map(|(key, value)| Step::WhatIf(key, value)),
        1 => Just(Step::Share),
        4 => any::<Index>().prop_map(Step::Switch),
        1 => Just(Step::Delete),
        4 => Just(Step::Undo),
        2 => Just(Step::Redo),
        3 => Just(Step::Reload),
    ]
}

#[derive(Clone, Debug, PartialEq)]
struct Branch {
    runs: String,
    shown: String,
}

impl Branch {
    fn of(text: &str) -> Branch {
        Branch { runs: text.to_owned(), shown: text.to_owned() }
    }
}

/// What a person would find by switching to each branch in turn.
fn branches(session: &Session) -> Vec<Branch> {
    let mut copy = reopened(session.work());
    let visit = |branch| {
        copy.switch_branch(branch);
        Branch { runs: copy.text().to_owned(), shown: copy.editor_text().to_owned() }
    };
    (0..session.work().branches.len()).map(visit).collect()
}

struct Model {
    branches: Vec<Branch>,
    current: usize,
    /// Every text that was typed, and every state of the branches so far.
    typed: Vec<String>,
    seen: Vec<Vec<Branch>>,
    /// What Redo must bring back, the nearest last.
    undone: Vec<(Vec<Branch>, usize)>,
}

impl Model {
    fn branch(&mut self) -> &mut Branch {
        &mut self.branches[self.current]
    }

    fn edited(&mut self, edit: Edit) -> String {
        let text = self.branch().shown.clone();
        let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
        let (count, mark) = (lines.len(), self.typed.len());
        match edit {
            Edit::AddLine(line) => lines.push(format!("{line} # {mark}")),
            Edit::Lengthen(line, more) => lines[line.index(count)].push_str(more),
            Edit::DeleteLine(line) if count > 1 => drop(lines.remove(line.index(count))),
            Edit::DeleteLine(_) => {}
            Edit::Mend => match raftlab::scenario::parse(&text) {
                Err(mistake) if mistake.line > 2 => drop(lines.remove(mistake.line - 1)),
                Err(_) => return START.to_owned(),
                Ok(_) => {}
            },
            Edit::ReplaceAll(line) => return format!("{START}{line} # {mark}\n"),
        }
        lines.join("\n") + "\n"
    }

    fn take(&mut self, step: Step, session: &mut Session) {
        let before = (self.branches.clone(), self.current);
        let is_own_step = !matches!(step, Step::Type(Edit::Lengthen(..) | Edit::Mend));
        match step {
            Step::Click(click) => self.click(click, session),
            Step::Watch(ahead, back) => {
                seek(session, session.time() + Time::from_millis(ahead));
                session.seek(session.time() - Time::from_millis(back));
            }
            Step::Jump(landmark, forwards) => drop(session.jump(landmark, forwards)),
            Step::Type(edit) => {
                let text = self.edited(edit);
                session.type_text(&text);
                if raftlab::scenario::parse(&text).is_ok() {
                    self.branch().runs = text.clone();
                }
                if std::mem::replace(&mut self.branch().shown, text.clone()) != text {
                    self.typed.push(text);
                }
            }
            Step::Discard => {
                session.discard_draft();
                self.branch().shown = self.branch().runs.clone();
            }
            Step::Rerun(key, value) => self.rerun(key, value, session),
            Step::WhatIf(key, value) => {
                if session.ask_what_if(key, value).is_ok() {
                    catch_up(session);
                    let digest =
                        session.what_if.as_ref().unwrap().run.ending.clone().unwrap().digest;
                    session.adopt_what_if();
                    assert_eq!(raftlab::run(session.text()).unwrap().digest, digest);
                    self.current = self.branches.len();
                    self.branches.push(Branch::of(session.text()));
                }
            }
            Step::Share => {
                catch_up(session);
                let shown = session.state().clone();
                session.record_idle_time();
                catch_up(session);
                assert_eq!(session.state(), &shown);
                let added = session.text().strip_prefix(&self.branch().runs).unwrap();
                if !added.is_empty() {
                    assert!(added.starts_with("wait ") && added.lines().count() == 1);
                    assert_eq!(self.branch().runs.clone(), self.branch().shown);
                    *self.branch() = Branch::of(session.text());
                }
                return;
            }
            Step::Switch(branch) => {
                self.current = branch.index(self.branches.len());
                session.switch_branch(self.current);
            }
            Step::Delete => {
                if session.delete_branch().is_some() {
                    self.branches.remove(self.current);
                    self.current = self.current.saturating_sub(1);
                }
            }
            Step::Undo => {
                self.undone.extend(session.can_undo().then_some(before));
                session.undo();
                (self.branches, self.current) = (branches(session), session.work().current);
                return assert!(self.seen.contains(&self.branches), "Undo made up a state");
            }
            Step::Redo => {
                session.redo();
                return (self.branches, self.current) = self.undone.pop().unwrap_or(before);
            }
            Step::Reload => *session = reopened(&session.work_now()),
        }
        if self.branches != before.0 {
            self.undone.clear();
            let mut copy = reopened(&session.work_now());
            copy.undo();
            let is_back = (branches(&copy), copy.work().current) == before;
            assert!(is_back || !is_own_step, "one Undo takes a change back");
        }
    }

    /// A click adds lines to this branch, or starts another, or changes nothing.
    fn click(&mut self, click: Click, session: &mut Session) {
        catch_up(session);
        let (watched, told) = (session.run.now(), session.run.story.lines.last().map(|it| it.time));
        let (time, may_act) =
            (session.time(), matches!(click, Click::Act(_) | Click::OnMessage(..)));
        perform(session, click.clone());
        let is_new = session.work().branches.len() > self.branches.len();
        if !is_new && session.text() == self.branch().runs {
            return;
        }
        assert!(may_act && self.branch().runs.clone() == self.branch().shown);
        if let Click::Act(statement) = click {
            assert!(session.text().ends_with(&format!("\n{statement}\n")));
        }
        if is_new {
            let mut old = reopened(&session.work_now());
            old.switch_branch(self.current);
            catch_up(&mut old);
            assert!(old.run.now() >= watched, "the old branch keeps the time that was watched");
            self.current = self.branches.len();
            self.branches.push(Branch::of(session.text()));
        } else {
            assert!(told <= Some(time), "a click in the past starts a branch");
            assert!(session.text().starts_with(&self.branch().runs));
            *self.branch() = Branch::of(session.text());
        }
    }

    fn rerun(&mut self, key: &str, value: Option<&str>, session: &mut Session) {
        if session.rerun_with(&[(key, value.map(str::to_owned))]).is_err() {
            return;
        }
        let others = |text: &str| {
            Vec::from_iter(
                text.lines()
                    .filter(|line| !line.contains(key) && !line.trim().starts_with('#'))
                    .map(str::to_owned),
            )
        };
        assert_eq!(others(session.text()), others(&self.branch().shown));
        assert!(value.is_none_or(|value| session.text().contains(&format!("{key} {value}"))));
        *self.branch() = Branch::of(session.text());
    }

    fn check_texts(&mut self, session: &Session) {
        assert_eq!(
            (branches(session), session.work().current),
            (self.branches.clone(), self.current)
        );
        let Branch { runs, shown } = self.branch().clone();
        assert_eq!((session.text(), session.editor_text()), (&*runs, &*shown));
        assert_eq!(session.mistake, raftlab::scenario::parse(&shown).err());
        assert_eq!(session.run.scenario, raftlab::scenario::parse(&runs).unwrap());
        assert_eq!(session.can_redo(), !self.undone.is_empty());
        self.seen.push(self.branches.clone());
    }

    /// Checks that Undo reaches all that was typed. It does so after a reload, which is the harder
    /// case.
    fn check_reach_of_undo(&self, session: &Session) {
        let mut copy = reopened(&session.work_now());
        assert_eq!(branches(&copy), self.branches);
        while copy.can_redo() {
            copy.redo();
        }
        let mut reached = branches(&copy);
        while copy.can_undo() {
            copy.undo();
            reached.extend(branches(&copy));
        }
        assert!(copy.text().starts_with(START) && copy.work().branches.len() == 1);
        for typed in &self.typed {
            let has_all = |branch: &Branch| {
                let mut found = branch.shown.chars();
                typed.chars().all(|char| found.any(|other| other == char))
            };
            assert!(reached.iter().any(has_all), "Undo does not reach:\n{typed}");
        }
    }
}

/// `SESSION_CASES=2000` makes a longer search.
fn cases() -> u32 {
    std::env::var("SESSION_CASES").map_or(40, |cases| cases.parse().unwrap())
}

fn check_run(session: &Session) {
    let digest = raftlab::run(session.text()).unwrap().digest;
    assert_eq!(session.run.ending.as_ref().unwrap().digest, digest);
    for copy in [reloaded(session), followed_link(session)] {
        assert_eq!((copy.time(), copy.state()), (session.time(), session.state()));
    }
    assert_eq!(reloaded(session).run.now(), session.run.now());
}

proptest! {
    #![proptest_config(seeded(cases()))]

    #[test]
    fn the_text_the_run_and_the_saved_work_agree_and_undo_reaches_all_that_was_typed(
        steps in prop::collection::vec((step(), prop::bool::weighted(0.8)), 1..70),
    ) {
        let mut session = opened(START);
        session.seek(Time::from_millis(1_500));
        let branches = vec![Branch::of(START)];
        let (typed, seen, undone) = (Vec::new(), vec![branches.clone()], Vec::new());
        let mut model = Model { branches, current: 0, typed, seen, undone };
        for (step, lets_it_simulate) in steps {
            model.take(step, &mut session);
            model.check_texts(&session);
            model.check_reach_of_undo(&session);
            if lets_it_simulate {
                catch_up(&mut session);
                check_run(&session);
            }
        }
    }
}
