//! Keeps each piece of work in the browser's storage, under a key of its own.

use super::later::NOT_LOADED;
use crate::ui::browser::{storage, stored_keys};
use raftlab::scenario::Scenario;
use raftlab::session::Work;
use raftlab::sorted_map::SortedMap;
use std::collections::BTreeSet;
use wasm_bindgen::{JsCast, JsValue};

/// An ID follows: the time of its first saving in milliseconds, a dash and a random number.
const PREFIX: &str = "raftlab.work.";
/// Ends the ID of work that is not to be stored.
const UNSAVED: &str = "-unsaved";

pub type ReadWork = fn(&str) -> Result<Work, String>;

#[derive(Default)]
pub(super) struct WorkStorage {
    /// The code that reads JSON is not part of the first download.
    pub read: Option<ReadWork>,
    /// The open work's ID, and that work as this tab last read or wrote it.
    held: Option<(String, Work)>,
    /// What the browser would not store, or is not to. It lasts as long as the tab.
    unstored: SortedMap<String, Work>,
    has_asked_to_persist: bool,
}

pub(super) struct Receipt {
    pub id: String,
    pub remark: Option<&'static str>,
}

#[derive(Clone, PartialEq)]
pub struct Saved {
    pub id: String,
    pub title: String,
    pub detail: String,
}

pub(super) fn new_id() -> String {
    format!("{}-{}", js_sys::Date::now() as u64, (js_sys::Math::random() * 1e6) as u32)
}

pub(super) fn new_unsaved_id() -> String {
    new_id() + UNSAVED
}

pub(super) fn is_unsaved(id: &str) -> bool {
    id.ends_with(UNSAVED)
}

/// The oldest first. Each is put in its place, because sorting would add to the first download.
fn stored_ids() -> Vec<String> {
    let mut ids = Vec::<String>::new();
    for key in stored_keys() {
        if let Some(id) = key.strip_prefix(PREFIX) {
            ids.insert(ids.partition_point(|known| known.as_str() < id), id.to_owned());
        }
    }
    ids
}

fn stored(id: &str) -> Option<String> {
    storage()?.get_item(&format!("{PREFIX}{id}")).ok()?
}

fn store(id: &str, work: &Work) -> bool {
    storage()
        .is_some_and(|storage| storage.set_item(&format!("{PREFIX}{id}"), &work.to_json()).is_ok())
}

/// In a full storage the steps of Undo give way: those of the oldest work first, and its own last.
fn store_making_room(id: &str, work: &Work, read: Option<ReadWork>) -> bool {
    let frees_room = |other: &String| {
        let found = stored(other).and_then(|json| read?(&json).ok());
        found.filter(Work::has_history).is_some_and(|found| store(other, &found.without_history()))
    };
    store(id, work)
        || stored_ids().iter().any(|other| other != id && frees_room(other) && store(id, work))
        || work.has_history() && store(id, &work.clone().without_history())
}

/// Asks the browser not to evict this site's storage. Only secure pages have `navigator.storage`.
fn ask_to_persist() -> Result<(), JsValue> {
    let manager = js_sys::Reflect::get(&leptos::prelude::window().navigator(), &"storage".into())?;
    let persist: js_sys::Function =
        js_sys::Reflect::get(&manager, &"persist".into())?.dyn_into()?;
    let answer: js_sys::Promise = persist.call0(&manager)?.dyn_into()?;
    // Whatever the answer is, the work is stored in the same way.
    leptos::task::spawn_local(async { drop(wasm_bindgen_futures::JsFuture::from(answer).await) });
    Ok(())
}

impl WorkStorage {
    pub fn load(&self, id: &str) -> Result<Work, String> {
        if let Some(work) = self.unstored.get(id) {
            return Ok(work.clone());
        }
        if is_unsaved(id) {
            return Err(
                "this run was not kept in the browser, so it ended with its page".to_owned()
            );
        }
        let elsewhere = "this address is of work saved in another browser, or deleted. To send a run to somebody, use Share";
        self.read.ok_or(NOT_LOADED)?(&stored(id).ok_or(elsewhere)?)
    }

    pub fn hold(&mut self, id: Option<&str>, work: &Work) {
        self.held = id.map(|id| (id.to_owned(), work.clone()));
    }

    /// Forgets the held work, so that the next saving gives it a new ID.
    pub fn let_go(&mut self) {
        if let Some((id, _)) = self.held.take() {
            self.unstored.remove(&id);
        }
    }

    /// The held ID, unless another tab has changed that work since.
    fn own_id(&self) -> Option<String> {
        let (id, ours) = self.held.as_ref()?;
        let is_ours = match self.load(id) {
            Ok(found) => found.is_within(ours),
            Err(_) => stored(id).is_none_or(|json| json == ours.to_json()),
        };
        is_ours.then(|| id.clone())
    }

    pub fn save(&mut self, work: Work) -> Receipt {
        let own = self.own_id();
        let copied = (own.is_none() && self.held.is_some())
            .then_some("Another tab has changed this work, so this tab goes on in a copy. Both are under Open.");
        let id = own.unwrap_or_else(new_id);
        let remark = self.put(&id, &work).or(copied);
        self.held = Some((id.clone(), work));
        Receipt { id, remark }
    }

    /// Returns what the person must be told.
    pub fn put(&mut self, id: &str, work: &Work) -> Option<&'static str> {
        if !is_unsaved(id) && store_making_room(id, work, self.read) {
            self.unstored.remove(id);
            if !std::mem::replace(&mut self.has_asked_to_persist, true) {
                let _ = ask_to_persist();
            }
            return None;
        }
        let is_news = self.unstored.insert(id.to_owned(), work.clone()).is_none();
        (is_news && !is_unsaved(id)).then_some(
            "The browser's storage is full or turned off, so this work lasts only as long as the \
             tab. Keep it with Share, or delete older work under Open.",
        )
    }

    /// A playhead alone is no reason to make a copy, or to bring deleted work back.
    pub fn save_playhead(&mut self, work: Work) {
        if self.own_id().is_some_and(|id| self.unstored.get(&id).is_some() || stored(&id).is_some())
        {
            self.save(work);
        }
    }

    /// Unsaved work counts once it has been changed.
    pub fn has_unstored_work(&self) -> bool {
        self.unstored.entries().iter().any(|(id, work)| !is_unsaved(id) || work.has_history())
    }

    pub fn delete(&mut self, id: &str) {
        self.unstored.remove(id);
        let _ = storage().map(|storage| storage.remove_item(&format!("{PREFIX}{id}")));
    }

    /// The newest first.
    pub fn list(&self) -> Vec<Saved> {
        let mut ids = BTreeSet::from_iter(stored_ids());
        ids.extend(self.unstored.entries().iter().map(|(id, _)| id.clone()));
        ids.into_iter().rev().map(|id| self.describe(id)).collect()
    }

    fn describe(&self, id: String) -> Saved {
        let work = match self.load(&id) {
            Ok(work) => work,
            Err(reason) => {
                return Saved { id, title: "Unreadable work".to_owned(), detail: reason };
            }
        };
        let scenario = raftlab::scenario::parse(&work.branch().text).ok();
        let statements = scenario.as_ref().map_or(0, |scenario| scenario.steps.len());
        let millis: f64 =
            id.split('-').next().and_then(|millis| millis.parse().ok()).unwrap_or(0.0);
        let begun =
            js_sys::Date::new(&millis.into()).to_locale_string("default", &JsValue::UNDEFINED);
        let counted = raftlab::trace::counted;
        let place = if self.unstored.get(&id).is_some() { "; in this tab only" } else { "" };
        Saved {
            id,
            title: scenario.map_or("A text with a mistake".to_owned(), |it| title_of(&it)),
            detail: format!(
                "Begun {}; {}, {}{place}",
                String::from(begun),
                counted(statements, "statement", "statements"),
                counted(work.branches.len(), "branch", "branches"),
            ),
        }
    }
}

/// A run with no title is named after the first things done in it: `crash n1, put x 1, heal…`.
fn title_of(scenario: &Scenario) -> String {
    const CHARS: usize = 60;
    if let Some(title) = &scenario.header.title {
        return title.clone();
    }
    let statements = scenario.steps.iter().map(|step| step.statement.to_string());
    let deeds = statements.filter(|text| !text.starts_with("wait")).take(CHARS);
    let deeds: Vec<String> = deeds.map(|text| text.trim_end_matches(" &").to_owned()).collect();
    let title = deeds.join(", ");
    match title.char_indices().nth(CHARS) {
        _ if title.is_empty() => "A cluster left to itself".to_owned(),
        Some((end, _)) => format!("{}…", &title[..end]),
        None => title,
    }
}
