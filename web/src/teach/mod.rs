//! Teaching with a run: captions, lessons, presenting, the demo and embedding.

mod caption;
mod challenge;
pub mod course;
mod drawer;
mod embed;
mod handout;
pub mod memory;
mod narration;
mod present;
mod question;
mod scrolling;
mod subject;
mod verdict;

pub use caption::CaptionBar;
pub use embed::{Embedded, is_embedded};
pub use handout::handouts;
pub use present::{Presentation, demo_episode};

use crate::lab::{Highlight, Lab, Page, Tab};
use crate::ui::{browser, effect, set_if_new};
use gloo::timers::future::TimeoutFuture;
use leptos::prelude::*;
use raftlab::lesson::{Guide, Progress, Spotlight, Stop, StopKind};
use raftlab::scenario::Time;
use raftlab::session::Session;
use raftlab::trace::{Index, NodeSet};
use std::cell::Cell;

/// More of one log than any screen shows.
const MARKED_ENTRIES: usize = 100;
const STEPS_BETWEEN_FRAMES: u64 = 10_000;

/// The guide to the open session, as a context.
#[derive(Clone, Copy)]
pub struct LessonState {
    lab: Lab,
    guide: RwSignal<Guide, LocalStorage>,
    progress: RwSignal<Progress>,
    /// Where the progress is stored, if it is.
    key: StoredValue<Option<memory::Key>>,
    has_answer_ahead: RwSignal<bool>,
    /// Whether the learner has just been told that going on shows a challenge's answer.
    is_warned: RwSignal<bool>,
    pub is_presenting: RwSignal<bool>,
}

/// How much of the logs a lesson or a frame would like to show.
#[derive(Clone, Copy, Default)]
pub struct LogNeeds {
    pub length: Index,
    /// The widest stretch that one caption points at.
    pub at_once: Index,
}

pub fn lesson_state() -> LessonState {
    expect_context()
}

impl LessonState {
    /// It guides nothing until [`LessonState::follow_runs`], whose code loads after the first frame.
    pub fn provide(lab: Lab) -> LessonState {
        let lesson_state = LessonState {
            lab,
            guide: RwSignal::new_local(lab.peek(Guide::idle)),
            progress: RwSignal::default(),
            key: StoredValue::default(),
            has_answer_ahead: RwSignal::default(),
            is_warned: RwSignal::default(),
            is_presenting: RwSignal::default(),
        };
        provide_context(lesson_state);
        effect(move || {
            lab.openings();
            if browser::prefers_stillness() && !untrack(|| lesson_state.is_demo()) {
                lab.playing.set(false);
            }
        });
        lesson_state
    }

    pub fn follow_runs(self) {
        let (lesson_state, LessonState { lab, guide, .. }) = (self, self);
        let reached = Memo::new(move |_| lab.read(|session| guide.read().place(session)));
        effect(move || {
            let is_ahead = guide.read().has_answer_ahead(reached.get());
            set_if_new(lesson_state.has_answer_ahead, is_ahead);
        });
        let before = Cell::new(None);
        effect(move || {
            let opening = lab.openings();
            lab.frontier.track();
            untrack(|| {
                if before.replace(Some(opening)) != Some(opening) {
                    lesson_state.open();
                }
                lesson_state.follow();
            });
        });
        effect(move || {
            if !lab.playing.get() {
                lab.adjust(|session| lesson_state.guide.read_untracked().rest(session));
            }
        });
        challenge::keep_answer_hidden(lesson_state);
        let pointed = Memo::new(move |_| {
            let is_pointing = lesson_state
                .read(|guide, session| !guide.is_behind(session) && guide.is_at_stop(session));
            (reached.get().filter(|_| is_pointing), lab.openings(), lab.read_text(|it| it.edits))
        });
        effect(move || {
            let place = pointed.get().0;
            untrack(|| lesson_state.arrive(place));
        });
        // Otherwise this tab would store again what another was told to forget.
        window_event_listener(leptos::ev::storage, move |event| {
            let is_ours = lesson_state.key.read_value().as_ref().map(memory::Key::as_str)
                == event.key().as_deref();
            if is_ours && event.new_value().is_none() {
                lesson_state.progress.set(Progress::default());
            }
        });
    }

    fn open(self) {
        let (lab, mut guide) = (self.lab, self.lab.peek(Guide::open));
        let key = (guide.is_lesson() && !is_embedded()).then(|| memory::Key::claim(&guide));
        let mut progress = key.as_ref().map(memory::Key::load).unwrap_or_default();
        self.key.set_value(key);
        if guide.is_lesson() && lab.peek(Session::time) == Time::ZERO {
            // Whoever stopped at the very end comes back to take the lesson again.
            let is_done = progress.is_solved || !guide.ends_in_challenge();
            if is_done && progress.place + 1 >= guide.caption_count() {
                (progress.place, progress.predictions) = Default::default();
            }
            lab.go(|session| guide.go_to(session, progress.place));
        }
        self.guide.set(guide);
        self.progress.set(progress);
    }

    fn follow(self) {
        let (lab, is_authoring) = (self.lab, self.lab.tab.get() == Tab::Scenario);
        if lab.peek(|session| session.is_replaying() || !self.guide.read().is_behind(session)) {
            return;
        }
        let place = self.progress.read().place;
        let has_moved = lab.adjust(|session| {
            let (mut guide, before) = (self.guide.write(), session.state().cursor);
            guide.follow(session, is_authoring);
            if is_authoring && session.state().cursor == before {
                guide.stay_at(session, place);
            }
            session.state().cursor != before || session.is_replaying()
        });
        if has_moved {
            lab.change(|_| ());
        }
    }

    /// Marks what the stop at the playhead speaks of, and remembers having been there.
    fn arrive(self, place: Option<usize>) {
        let stop = place.and_then(|place| self.stop(place));
        let highlight = stop.map(|stop| highlight(stop.spotlight)).unwrap_or_default();
        set_if_new(self.lab.highlight, highlight);
        set_if_new(self.is_warned, false);
        if let Some(place) = place {
            let is_challenge = |stop: &Stop| matches!(stop.kind, StopKind::Challenge(_));
            // A lesson that goes on after its challenge shows how that is solved.
            if self.guide.read().stops.iter().take(place).any(is_challenge) {
                self.note_solution_seen();
            }
            let is_last = place + 1 == self.guide.read().caption_count();
            self.remember(|progress| {
                (progress.place, progress.is_finished) = (place, progress.is_finished || is_last);
            });
        }
    }

    /// Whether a forecast of what the cluster will do could give away an answer of the lesson.
    pub fn hides_outlook(self) -> bool {
        self.has_answer_ahead.get()
    }

    /// Whether the status sentence's detail could give away the answer to the nearest question.
    pub fn hides_detail(self) -> bool {
        self.lab.read(|session| self.guide.read().would_status_tell(session))
    }

    /// Reruns the caller when the playhead or the guide changes.
    fn read<T>(self, read: impl FnOnce(&Guide, &Session) -> T) -> T {
        self.lab.time.track();
        self.lab.read(|session| read(&self.guide.read(), session))
    }

    fn change<T>(self, change: impl FnOnce(&mut Guide, &mut Session) -> T) -> T {
        self.lab.change(|session| change(&mut self.guide.write(), session))
    }

    /// A move by hand, which pauses.
    fn go(self, go: fn(&mut Guide, &mut Session)) {
        self.lab.go(|session| go(&mut self.guide.write(), session));
    }

    fn stop(self, place: usize) -> Option<Stop> {
        self.guide.read().stops.get(place).cloned()
    }

    /// Plays on to the next stop or, if that is already under way, skips to it.
    pub fn next(self) {
        if untrack(|| challenge::warns_of_answer(self)) {
            return;
        }
        let (lab, was_playing) = (self.lab, self.lab.playing.get_untracked());
        let skips = was_playing || browser::prefers_stillness();
        lab.halt.set(None);
        let next = if self.is_presenting.get_untracked() { narration::next } else { Guide::next };
        let plays = self.change(|guide, session| next(guide, session, skips));
        lab.playing.set(plays && !skips);
    }

    pub fn back(self) {
        self.go(if self.is_presenting.get_untracked() { narration::back } else { Guide::back });
    }

    /// The place of the question at the playhead, and how many options it has.
    fn question(self) -> Option<(usize, usize)> {
        let place = self.read(Guide::place)?;
        match self.stop(place)?.kind {
            StopKind::Question { options } => Some((place, options.len())),
            _ => None,
        }
    }

    pub fn predict(self, option: usize) {
        if let Some((place, _)) = self.question().filter(|(_, count)| option < *count) {
            self.remember(|progress| _ = progress.predictions.insert(place, option));
        }
    }

    pub fn log_needs(self) -> LogNeeds {
        let (guide, mut needs) = (self.guide.read(), LogNeeds::default());
        if guide.is_lesson() || self.fills_screen() || is_embedded() {
            let lengths = |session: &Session| {
                session.trace().state.nodes.iter().map(|node| node.log.last.index).max()
            };
            needs.length = self.lab.read_text(lengths).unwrap_or(0);
        }
        for stop in &guide.stops {
            let ranges = stop.spotlight.entries.iter().map(|(_, indexes)| indexes);
            let low = ranges.clone().map(|indexes| *indexes.start()).min();
            if let Some((low, high)) = low.zip(ranges.map(|indexes| *indexes.end()).max()) {
                (needs.length, needs.at_once) =
                    (needs.length.max(high), needs.at_once.max(high + 1 - low));
            }
        }
        needs
    }

    pub fn is_lesson(self) -> bool {
        self.guide.read().is_lesson()
    }

    pub fn is_demo(self) -> bool {
        self.lab.page.get() == Page::Playground && *self.lab.home.read() == "demo"
    }

    pub fn fills_screen(self) -> bool {
        self.is_demo() || self.is_presenting.get() && self.lab.page.get() == Page::Playground
    }
}

/// Simulates a slice at a time until there is a result, or nobody wants it any more.
pub async fn between_frames<T>(
    mut advance: impl FnMut(u64) -> Option<T>,
    is_abandoned: impl Fn() -> bool,
) -> Option<T> {
    while !is_abandoned() {
        if let Some(result) = advance(STEPS_BETWEEN_FRAMES) {
            return Some(result);
        }
        TimeoutFuture::new(0).await;
    }
    None
}

fn highlight(Spotlight { nodes, entries, messages }: Spotlight) -> Highlight {
    let entries = entries.into_iter().flat_map(|(node, indexes)| {
        indexes.take(MARKED_ENTRIES).map(move |index| (index, NodeSet::of(node)))
    });
    Highlight { nodes, entries: entries.collect(), messages }
}
