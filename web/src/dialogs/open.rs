//! Opens a new cluster, a file, saved work or a bundled scenario.

use crate::gallery::CATALOGUE;
use crate::lab::{Lab, Page, Saved, lab};
use crate::ui::{button, heading, live, paragraph, row};
use leptos::ev::{dragover, drop};
use leptos::prelude::*;
use raftlab::limits::SCENARIO_BYTES;
use raftlab::scenario::Time;
use raftlab::session::FIRST_SCENARIO;

fn open_file(lab: Lab, file: web_sys::File) {
    let file = gloo::file::File::from(file);
    let too_large = format!(
        "{} is larger than the limit of {} MB for a scenario.",
        file.name(),
        SCENARIO_BYTES >> 20
    );
    // UTF-16 takes twice the bytes.
    if file.size() > 2 * SCENARIO_BYTES as u64 + 2 {
        return lab.warn(too_large);
    }
    leptos::task::spawn_local(async move {
        // The browser honours a byte order mark as `scenario::decode` does, with no tables to load.
        match gloo::file::futures::read_as_text(&file).await {
            Ok(text) if text.len() > SCENARIO_BYTES => lab.warn(too_large),
            Ok(text) => lab.open(&text, Time::ZERO),
            Err(error) => lab.warn(format!("{} could not be read: {error}.", file.name())),
        }
    });
}

pub fn accept_drops(lab: Lab) {
    let is_wanted = move || lab.page.get_untracked() == Page::Playground;
    window_event_listener(dragover, move |event| {
        if is_wanted() {
            event.prevent_default();
        }
    });
    window_event_listener(drop, move |event| {
        if let Some(file) =
            event.data_transfer().and_then(|data| data.files()?.get(0)).filter(|_| is_wanted())
        {
            event.prevent_default();
            open_file(lab, file);
        }
    });
}

pub fn content(close: Callback<()>) -> AnyView {
    let lab = lab();
    let saved = RwSignal::new(lab.saved_work());
    let link = move |fragment: String, title: String| view! { <a href=format!("#{fragment}") on:click=move |_| close.run(())>{title}</a> };
    let item = move |Saved { id, title, detail }: Saved| {
        let (fragment, question) = (format!("work={id}"), format!("Delete “{title}” for good?"));
        let delete = move || {
            if window().confirm_with_message(&question).unwrap_or(false) {
                lab.delete_work(&id);
                saved.set(lab.saved_work());
            }
        };
        view! { <li>{link(fragment, title)}<span class="soft">{detail}</span>{button("Delete", delete)}</li> }
    };
    let list = move || match saved.get() {
        none if none.is_empty() => {
            paragraph("soft", "Whatever you click or type is kept here, in this browser only.")
        }
        saved => {
            let advice = "A browser may delete this, as Safari does after seven days without a \
                          visit. To keep a run for good, download it under Share.";
            view! { <ul class="shelf">{saved.into_iter().map(item).collect_view()}</ul>{paragraph("soft", advice)} }.into_any()
        }
    };
    let chosen = move |event| {
        if let Some(file) =
            event_target::<web_sys::HtmlInputElement>(&event).files().and_then(|files| files.get(0))
        {
            open_file(lab, file);
            close.run(());
        }
    };
    let fresh = move || {
        lab.open(FIRST_SCENARIO, Time::ZERO);
        close.run(());
    };
    let bundled = CATALOGUE.iter().map(|bundled| view! { <li>{link(format!("open={}", bundled.path), bundled.title.to_owned())}</li> });
    view! {
        {row(vec![
            button("New cluster", fresh),
            crate::etcd::starter(move || close.run(())),
            view! { <label class="file">"A .raft file: "<input type="file" on:change=chosen /></label> }.into_any(),
        ])}
        {heading("Your work")}
        {live(list)}
        {heading("Bundled scenarios")}
        <ul class="bundled">{bundled.collect_view()}</ul>
    }
    .into_any()
}
