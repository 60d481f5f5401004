//! A drill while it lasts: the alert, the terminal, the runbook, hints and the latest verdict.

use super::runbook::runbook;
use super::state::{DrillState, name_of};
use super::terminal::terminal;
use crate::ui::{browser, button, drawn, paragraph, row, styled_button, with_code};
use leptos::prelude::*;
use raftlab::drill::{Outcome, Verdict};

pub fn verdict(verdict: &Verdict) -> AnyView {
    let class = if verdict.is_repaired() { "banner verdict good" } else { "banner verdict warn" };
    let faults = verdict.faults.iter().map(|fault| view! { <li>{fault.to_string()}</li> });
    let faults = (!verdict.is_repaired()).then(|| view! { <ul>{faults.collect_view()}</ul> });
    view! { <div class=class><b>{verdict.headline()}</b>{faults}</div> }.into_any()
}

fn hints(state: DrillState, shown: usize) -> AnyView {
    let hint = |hint: &String| view! { <li>{with_code(hint)}</li> };
    let items = state.peek(|it| it.case.hints.iter().take(shown).map(hint).collect::<Vec<_>>());
    (shown > 0)
        .then(|| view! { <section class="panel hints"><h3>"Hints"</h3><ol>{items}</ol></section> })
        .into_any()
}

/// Scrolls to what a button has just added to the notes. On a phone they lie below the screen.
fn reveal(selector: &'static str) {
    request_animation_frame(move || {
        let (Some(notes), Some(note)) = (browser::find(".drill .notes"), browser::find(selector))
        else {
            return;
        };
        let (frame, own) = (notes.get_bounding_client_rect(), note.get_bounding_client_rect());
        let screen = f64::from(gloo::utils::document_element().client_height());
        if own.top() < frame.top() || own.bottom() > frame.bottom().min(screen) {
            note.scroll_into_view_with_bool(false);
        }
    });
}

pub fn copy_link(state: DrillState) -> AnyView {
    button("Copy link", move || {
        browser::copy(state.lab, "Link", &location().href().unwrap_or_default());
    })
}

pub fn drill(state: DrillState) -> AnyView {
    let (alert, all) = state.peek(|it| (it.case.alert.clone(), it.case.hints.len()));
    let is_asking = RwSignal::new(false);
    let question = move || {
        view! {
            <div class="banner soft">
                {paragraph("", "The debrief shows the cause, and ends this attempt.")}
                {row(vec![
                    button("Show the debrief", move || state.end(Outcome::GivenUp)),
                    button("Go on", move || is_asking.set(false)),
                ])}
            </div>
        }
    };
    let check = move || {
        state.check();
        reveal(".drill .verdict");
    };
    let hint = move |_| {
        state.show_hint();
        reveal(".drill .hints li:last-child");
    };
    let give_up = move || {
        is_asking.set(true);
        reveal(".drill .notes .banner.soft");
    };
    let left = move || format!("{} left", all.saturating_sub(state.hints.get()));
    view! {
        <div class="drill">
            <header class="alert">
                <p><span class="badge bad">"Firing"</span>" "<b>{alert.name}</b></p>
                {paragraph("text", alert.text)}
                <h2>{format!("{} · seed {}", name_of(state.address), state.address.seed)}</h2>
            </header>
            {terminal(state)}
            <aside>
                <div class="row moves">
                    {styled_button("primary", "Check", check)}
                    <button type="button" title=left aria-disabled=move || (state.hints.get() >= all).to_string() on:click=hint>"Hint"</button>
                    {button("Give up", give_up)}
                    {copy_link(state)}
                </div>
                <div class="notes scrolls" tabindex="0" role="region" aria-label="Verdict, hints and runbook">
                    <div aria-live="polite">
                        {drawn(move || is_asking.get(), move |is_asking| is_asking.then(question).into_any())}
                        {drawn(move || state.verdict.get(), |latest| latest.as_ref().map(verdict).into_any())}
                        {drawn(move || state.hints.get(), move |shown| hints(state, *shown))}
                    </div>
                    {state.peek(|attempt| runbook(&attempt.case))}
                </div>
            </aside>
        </div>
    }
    .into_any()
}
