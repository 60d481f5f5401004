//! Decides what the files are that were dropped, chosen or pasted, and opens them where they belong.

use crate::diagnose::DiagnosisState;
use crate::lab::{Lab, Page};
use crate::recording::RecordingState;
use crate::teach::is_embedded;
use crate::ui::{browser, files};
use gloo::timers::callback::Timeout;
use leptos::ev::{dragover, paste};
use leptos::prelude::*;
use leptos::task::spawn_local;
use raftlab::limits::SCENARIO_BYTES;
use raftlab::scenario::{Time, is_scenario};
use web_sys::File;

/// UTF-16 takes twice the bytes.
const SCENARIO_FILE_BYTES: u64 = 2 * SCENARIO_BYTES as u64 + 2;
/// A browser repeats `dragover` at least this often, and does not always say when a drag has left.
const DRAG_PAUSE_MS: u32 = 600;

pub fn listen(lab: Lab, diagnosis: DiagnosisState, recordings: RecordingState) {
    let cue = StoredValue::new_local(None::<Timeout>);
    let show_cue = |is_shown| {
        let _ = gloo::utils::body().toggle_attribute_with_force("data-dropping", is_shown);
    };
    window_event_listener(dragover, move |event| {
        if event.data_transfer().is_some_and(|data| data.types().includes(&"Files".into(), 0)) {
            show_cue(true);
            cue.set_value(Some(Timeout::new(DRAG_PAUSE_MS, move || show_cue(false))));
        }
    });
    lab.on_drop(move |dropped| {
        show_cue(false);
        spawn_local(async move {
            match files::unpacked(dropped).await {
                Ok(files) if lab.page.get_untracked() == Page::Diagnose => diagnosis.add(files),
                Ok(files) => open(lab, recordings, files),
                Err(_) => lab.warn("The browser could not read that folder. Drop its files."),
            }
        });
    });
    window_event_listener(paste, move |event| {
        let is_wanted = matches!(lab.page.get_untracked(), Page::Playground | Page::Recordings)
            && !browser::is_within(&event, "input, textarea")
            && !is_embedded();
        if let Some(files) = pasted(&event).filter(|_| is_wanted) {
            event.prevent_default();
            open(lab, recordings, files);
        }
    });
}

/// A single line is taken for a slip of the hand.
fn pasted(event: &web_sys::ClipboardEvent) -> Option<Vec<File>> {
    let data = event.clipboard_data()?;
    let files = files::listed(&data.files()?);
    if !files.is_empty() {
        return Some(files);
    }
    let text = data.get_data("text/plain").ok()?;
    text.trim().contains('\n').then(|| vec![files::text_file("pasted text", &text)])
}

/// A scenario opens in the playground. Anything else is read as a recording.
pub fn open(lab: Lab, recordings: RecordingState, files: Vec<File>) {
    browser::close_dialogs();
    let is_named = |file: &File| file.name().to_lowercase().ends_with(".raft") || is_embedded();
    let is_named = files.iter().all(is_named);
    let Some(first) = files.first().cloned().filter(|_| is_named || files.len() == 1) else {
        return recordings.read(files);
    };
    spawn_local(async move {
        let file = gloo::file::File::from(first);
        let opening = file.slice(0, file.size().min(SCENARIO_FILE_BYTES));
        // The browser honours a byte order mark as `scenario::decode` does, with no tables to load.
        match gloo::file::futures::read_as_text(&opening).await {
            Err(error) => lab.warn(format!("{} could not be read: {error}.", file.name())),
            Ok(text) if !is_named && !is_scenario(&text) => recordings.read(files),
            Ok(text) if text.len() > SCENARIO_BYTES || file.size() > SCENARIO_FILE_BYTES => {
                let (name, limit) = (file.name(), SCENARIO_BYTES >> 20);
                lab.warn(format!("{name} is larger than the limit of {limit} MB for a scenario."));
            }
            Ok(text) => lab.open(&text, Time::ZERO),
        }
    });
}
