//! The "Find bugs" view. The searching itself is done by workers, and is no part of the page's code.

mod calls;
mod finding;
mod not_judged;
mod plan;
mod progress;
mod setup;
mod state;

pub use calls::draw_calls;
pub use not_judged::{Unjudged, verdict_badge};
pub use state::SearchState;

use leptos::prelude::*;

#[component]
pub fn FindBugs() -> impl IntoView {
    view! {
        <div class="search">
            <setup::Setup />
            <div class="outcome">
                <progress::Progress />
                <finding::Findings />
            </div>
        </div>
    }
}

/// The outcome stands below the form on a narrow screen, and may be scrolled off above on any.
fn show_outcome() {
    let middle = f64::from(gloo::utils::document_element().client_height()) / 2.0;
    if let Ok(Some(outcome)) = document().query_selector(".search .outcome")
        && !(0.0..middle).contains(&outcome.get_bounding_client_rect().top())
    {
        outcome.scroll_into_view();
    }
}
