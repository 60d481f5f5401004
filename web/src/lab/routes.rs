//! The URL's fragment says what is shown: a view, a share link, a bundled scenario or saved work.

use super::{Code, Edition, Highlight, Lab, Module, Selection, Tab, crash_guard, storage};
use crate::ui::{browser, capitalised, set_if_new};
use crate::{gallery, teach};
use gloo::events::{EventListener, EventListenerOptions};
use leptos::prelude::*;
use raftlab::scenario::Time;
use raftlab::scenario::link::Link;
use raftlab::session::{Destination, FIRST_SCENARIO, Playhead, Session, Work};
use std::num::NonZeroUsize;
use wasm_bindgen::JsValue;

#[derive(Clone, Copy, PartialEq)]
pub enum Page {
    Playground,
    Lessons,
    Incidents,
    Drills,
    FindBugs,
    Diagnose,
    Recordings,
    Measure,
}

impl Page {
    /// The views beside the playground: each one's fragment and name. After a `/` or `=`, the
    /// fragment may go on to name something in the view.
    pub const OTHERS: &[(Page, &str, &str)] = &[
        (Page::Lessons, "lessons", "Lessons"),
        (Page::Incidents, "incidents", "Incidents"),
        (Page::Drills, "drills", "Drills"),
        (Page::Diagnose, "diagnose", "Diagnose"),
        (Page::Recordings, "recordings", "Recordings"),
        (Page::FindBugs, "find-bugs", "Find bugs"),
        (Page::Measure, "measure", "Measure"),
    ];
}

pub fn fragment() -> String {
    location().hash().unwrap_or_default().trim_start_matches('#').to_owned()
}

/// Changes the address, and neither opens what it names nor adds to the browser's history.
pub fn correct_address(fragment: &str) {
    let url = format!("#{fragment}");
    let _ = window()
        .history()
        .and_then(|history| history.replace_state_with_url(&JsValue::NULL, "", Some(&url)));
}

impl Lab {
    pub(super) fn follow_routes(self) {
        EventListener::new(&window(), "hashchange", move |_| {
            browser::close_dialogs();
            self.route();
        })
        .forget();
        EventListener::new(&window(), "pagehide", move |_| {
            self.finish_typing();
            self.save_playhead();
            crash_guard::clear();
        })
        .forget();
        let can_prevent = EventListenerOptions::enable_prevent_default();
        EventListener::new_with_options(&window(), "beforeunload", can_prevent, move |event| {
            self.finish_typing();
            if self.storage.read_value().has_unstored_work() {
                event.prevent_default();
            }
        })
        .forget();
        self.route();
    }

    pub(super) fn route(self) {
        let fragment = fragment();
        self.finish_typing_on_leaving();
        set_if_new(self.awaited, None);
        self.fetching.set(String::new());
        if teach::is_embedded() && self.needed(Module::Lessons).is_none() {
            return;
        }
        let view = fragment.bytes().take_while(|byte| !b"/=".contains(byte)).count();
        let other = Page::OTHERS.iter().find(|(_, name, _)| Some(*name) == fragment.get(..view));
        if other.is_some() {
            self.view_address.set(fragment.clone());
        }
        self.page.set(other.map_or(Page::Playground, |(page, ..)| *page));
        if other.is_some() || fragment == self.home.get_untracked() {
            return;
        }
        if let Some(path) = fragment.strip_prefix("open=") {
            let (path, act) = path.split_once("&act=").unwrap_or((path, ""));
            self.fetch_bundled(path.to_owned(), act.parse().ok());
        } else if fragment.is_empty() {
            self.show(Work::of(FIRST_SCENARIO, Time::ZERO), None);
        } else if let Some(code) = self.needed(Module::Lessons) {
            self.open_named(&fragment, code);
        }
    }

    fn open_named(self, fragment: &str, code: Code) {
        if fragment == "demo" {
            self.show((code.demo)(), None);
        } else if let Some(id) = fragment.strip_prefix("work=") {
            let work = self.storage.read_value().load(id);
            match work {
                Ok(work) => self.show(work, Some(id)),
                Err(reason) => self.refuse(&reason),
            }
        } else {
            match (code.read_link)(fragment) {
                Some(Ok((link, bursts))) => self.show_link(link, bursts),
                Some(Err(error)) => self.refuse(&error.to_string()),
                None => self.refuse(
                    "this address names nothing in Raftlab. If it was a link, it is damaged",
                ),
            }
        }
    }

    /// The address already names what comes next, and the first saving of work would replace it.
    fn finish_typing_on_leaving(self) {
        if self.is_typing() {
            let next = fragment();
            self.finish_typing();
            correct_address(&next);
        }
    }

    /// What was open stays open, under its own address, so that a reload comes back to it.
    fn refuse(self, reason: &str) {
        let home = self.home.get_untracked();
        if !home.is_empty() {
            correct_address(&home);
        }
        self.warn(format!("{}.", capitalised(reason)));
    }

    fn show_link(self, link: Link, bursts: Option<u32>) {
        let work = Work::at(&link.text, Playhead { time: link.playhead, bursts });
        if self.must_wait_for(&work) {
            return;
        }
        self.replace_session(work, None);
        let is_checked = self.peek(|session| session.mistake.is_none()) && !link.digest.is_empty();
        self.promised.set_value(is_checked.then_some(link.digest));
        self.settle();
    }

    /// Acts are counted from 1.
    fn fetch_bundled(self, path: String, act: Option<NonZeroUsize>) {
        if !gallery::PATHS.contains(&path.as_str()) {
            return self.refuse("there is no bundled scenario of that name");
        }
        let wanted = fragment();
        self.fetching.set(wanted.clone());
        leptos::task::spawn_local(async move {
            let text = browser::fetch_text(&format!("scenarios/{path}.raft")).await;
            if *self.fetching.read_untracked() != wanted {
                return;
            }
            self.fetching.set(String::new());
            match text {
                // A click has meanwhile saved the open run under an address of its own.
                _ if fragment() != wanted => {}
                Some(text) => {
                    self.show(Work::of(&text, Time::ZERO), None);
                    if let Some(act) = act {
                        self.go(|session| session.head_for(Destination::Act(act.get() - 1)));
                    }
                }
                None => self
                    .refuse("the scenario could not be loaded. Check the connection, and reload"),
            }
        });
    }

    pub fn show(self, work: Work, saved_as: Option<&str>) {
        if !self.must_wait_for(&work) {
            self.replace_session(work, saved_as);
            self.settle();
        }
    }

    fn replace_session(self, work: Work, saved_as: Option<&str>) {
        self.finish_typing_on_leaving();
        self.save_playhead();
        let is_deadly = crash_guard::has_died_at(&fragment());
        crash_guard::mark(&fragment());
        self.storage.write_value().hold(saved_as.filter(|_| !is_deadly), &work);
        self.playing.set(work.branch().playhead() == Playhead::default());
        let start = self.peek(|session| session.start);
        let session =
            if is_deadly { Session::hold_back(&work, start) } else { Session::open(work, start) };
        self.tab.set(
            match (&session.mistake, raftlab::etcd::version_of(&session.trace().settings)) {
                (Some(_), _) => Tab::Scenario,
                (None, Some(_)) => Tab::Terminal,
                (None, None) => Tab::Story,
            },
        );
        self.put_session(session);
        self.withdraw_undo();
        self.home.set(fragment());
    }

    /// Every panel starts afresh with it.
    pub(super) fn put_session(self, session: Session) {
        *self.session.write_value() = session;
        self.promised.set_value(None);
        self.edition.update(|edition| {
            *edition = Edition { opened: edition.opened + 1, ..Edition::default() }
        });
        self.select(Selection::Cluster);
        self.highlight.set(Highlight::default());
        self.halt.set(None);
    }

    /// Opens a text as new work, with a place of its own in the browser's history.
    pub fn open(self, text: &str, playhead: Time) {
        if teach::is_embedded() {
            return self.open_unsaved(text);
        }
        self.open_as(&storage::new_id(), Work::of(text, playhead));
    }

    /// As [`Lab::open`], but the work stays in this tab's memory until [`Lab::keep`] is called.
    pub fn open_unsaved(self, text: &str) {
        self.open_as(&storage::new_unsaved_id(), Work::of(text, Time::ZERO));
    }

    /// The work is stored first, so that its address leads to it if it has to wait.
    fn open_as(self, id: &str, work: Work) {
        let remark = self.storage.write_value().put(id, &work);
        let url = format!("#work={id}");
        let _ = window()
            .history()
            .and_then(|history| history.push_state_with_url(&JsValue::NULL, "", Some(&url)));
        self.page.set(Page::Playground);
        self.show(work, Some(id));
        remark.into_iter().for_each(|remark| self.warn(remark));
    }

    /// Gives the playground back what it held at the address `home`, while another view is shown.
    pub fn reopen(self, home: String, held: Work) {
        let id = home.strip_prefix("work=");
        let stored = id.and_then(|id| self.storage.read_value().load(id).ok());
        let id = id.filter(|_| stored.is_some());
        self.show(stored.unwrap_or(held), id);
        self.home.set(home);
    }

    pub fn is_unsaved(self) -> bool {
        self.home.read().strip_prefix("work=").is_some_and(storage::is_unsaved)
    }

    /// Stores unsaved work from now on.
    pub fn keep(self) {
        self.storage.write_value().let_go();
        self.save();
    }

    /// Counts the sessions opened, for whatever must start afresh with each.
    pub fn openings(self) -> u32 {
        self.edition.get().opened
    }

    pub(super) fn save(self) {
        // A frame in somebody's blog stores nothing in its readers' browsers.
        // Nor does the demo, which would end with the change of address.
        if teach::is_embedded() || self.plays_recordings || *self.home.read_untracked() == "demo" {
            return;
        }
        let work = self.peek(Session::work_now);
        let receipt = self.storage.write_value().save(work);
        let home = format!("work={}", receipt.id);
        if self.home.get_untracked() != home {
            if self.page.get_untracked() == Page::Playground {
                correct_address(&home);
            }
            self.home.set(home);
        }
        receipt.remark.into_iter().for_each(|remark| self.warn(remark));
    }

    fn save_playhead(self) {
        let work = self.peek(Session::work_now);
        self.storage.write_value().save_playhead(work);
    }

    pub fn saved_work(self) -> Vec<super::Saved> {
        self.storage.read_value().list()
    }

    pub fn delete_work(self, id: &str) {
        self.storage.write_value().delete(id);
    }
}
