//! The Share dialog's ways to hand a run to a class or to readers: from its start, in a frame, or as one file.

use super::embed::PANELS;
use super::{between_frames, lesson_state};
use crate::lab::Lab;
use crate::ui::{browser, button, checkbox, drawn, heading, paragraph, prose, row};
use gloo::file::{Blob, futures::read_as_data_url};
use leptos::prelude::*;
use raftlab::measure::plot::escaped;
use raftlab::run::Ending;
use raftlab::scenario::Time;
use raftlab::scenario::link::Link;
use raftlab::session::{Session, share};

/// The blanks of `saved.html` that take a file of the site, with each one's media type.
const SAVED_FILES: [(&str, &str); 9] = [
    ("icon.svg", "image/svg+xml"),
    ("style.css", "text/css"),
    ("saved.js", "text/javascript"),
    ("raftlab-web.js", "text/javascript"),
    ("raftlab-web_bg.wasm", "application/wasm"),
    ("rest.js", "text/javascript"),
    ("raftlab-common.wasm", "application/wasm"),
    ("raftlab-lessons.wasm", "application/wasm"),
    ("raftlab-rest.wasm", "application/wasm"),
];

/// The fragment is base64, so nothing that a person typed reaches the markup.
async fn saved_page(fragment: &str) -> Option<String> {
    let mut page = include_str!("../../offline/saved.html").replace("{fragment}", fragment);
    for (name, kind) in SAVED_FILES {
        let bytes = browser::fetch_bytes(name).await?;
        let url = read_as_data_url(&Blob::new_with_options(&bytes[..], Some(kind))).await.ok()?;
        page = page.replace(&format!("{{{name}}}"), &url);
    }
    Some(page)
}

/// A lesson is handed out as its author wrote it, which takes a run of its own for the digest.
pub fn handouts(lab: Lab) -> AnyView {
    let guide = lesson_state().guide.read_untracked();
    let (text, ending) = lab.peek(|it| (it.text().to_owned(), it.run.ending.clone()));
    if !guide.is_lesson() || guide.text() == text {
        return ending.map(|ending| from_start(lab, &text, &ending, None)).into_any();
    }
    let (text, ending) = (guide.text().to_owned(), RwSignal::new(None::<Ending>));
    let mut run = lab.peek(|session| session.start)(guide.scenario().clone());
    leptos::task::spawn_local(async move {
        let advance = |steps| run.advance(steps).cloned();
        ending.try_set(between_frames(advance, || ending.is_disposed()).await);
    });
    drawn(
        move || ending.get(),
        move |ending| {
            let Some(ending) = ending else {
                return paragraph("soft", "Preparing the lesson…");
            };
            let note = view! {
                {paragraph("soft", "These hold the lesson alone, without what you have done in it.")}
                {share::caveat(ending).map(|caveat| prose("complaint", caveat))}
            };
            untrack(|| from_start(lab, &text, ending, Some(note.into_any())))
        },
    )
}

fn from_start(lab: Lab, text: &str, ending: &Ending, note: Option<AnyView>) -> AnyView {
    let link = Link { text: text.to_owned(), playhead: Time::ZERO, digest: ending.digest.clone() };
    let fragment = StoredValue::new(link.fragment());
    let address = move |query: &str| {
        let (origin, path) = (location().origin(), location().pathname());
        format!(
            "{}{}{query}#{}",
            origin.unwrap_or_default(),
            path.unwrap_or_default(),
            fragment.get_value()
        )
    };
    let ticks = PANELS.map(|panel| (panel, RwSignal::new(panel == "logs")));
    let snippet = move || {
        let ticked: Vec<&str> =
            ticks.iter().filter(|(_, is_on)| is_on.get()).map(|(panel, _)| *panel).collect();
        format!(
            r#"<iframe src="{}" title="Raftlab: {}" width="100%" height="{}" loading="lazy" style="border:0"></iframe>"#,
            escaped(&address(&format!("?embed={}", ticked.join(",")))),
            escaped(&lab.peek(|session| session.title().to_owned())),
            if ticked.contains(&"timeline") { 800 } else { 600 },
        )
    };
    let save = move || {
        let (name, fragment) = (lab.peek(Session::file_name), fragment.get_value());
        leptos::task::spawn_local(async move {
            match saved_page(&fragment).await {
                Some(page) => browser::download(&format!("{name}.html"), "text/html", &page),
                None => lab.warn(
                    "Raftlab's own files could not be loaded. Check the connection, and try again.",
                ),
            }
        });
    };
    view! {
        <div class="handouts">
            {heading("From its start, for a class or a blog")}
            {note}
            {row(vec![
                button("Copy link to the start", move || browser::copy(lab, "Link", &address(""))),
                button("Save as HTML", save),
                paragraph("soft", "The file replays from disk, with no server."),
            ])}
            <fieldset><legend>"Panels beside the cluster"</legend>{ticks.iter().map(|(panel, is_on)| checkbox(panel, *is_on)).collect_view()}</fieldset>
            <label class="field wide"><span>"Embed in a page"</span><textarea readonly rows="3" prop:value=snippet></textarea></label>
            {row(vec![button("Copy iframe", move || browser::copy(lab, "Snippet", &untrack(snippet)))])}
        </div>
    }
    .into_any()
}
