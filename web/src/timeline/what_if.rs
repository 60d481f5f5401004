//! Asks which setting to change, and shows how the two runs differ.

use crate::dialogs::settings::{KNOBS, Knob};
use crate::lab::lab;
use crate::ui::{
    browser, button, capitalised, choice, drawn, live, paragraph, prose, row, styled_button,
};
use leptos::prelude::*;
use raftlab::session::Session;

pub fn question(close: Callback<()>) -> AnyView {
    let lab = lab();
    let knobs: Vec<&Knob> = KNOBS.iter().filter(|knob| knob.key != "cluster").collect();
    let labels = knobs.iter().map(|knob| knob.label.to_owned()).collect();
    let first = knobs.iter().position(|knob| knob.key == "set pre-vote").unwrap_or(0);
    let (chosen, complaint) = (RwSignal::new(first), RwSignal::new(String::new()));
    let change = move || {
        let knob = knobs[chosen.get()];
        let now = lab.peek(|session| knob.value(&session.run.scenario.header));
        let field =
            knob.field(knob.options().iter().find(|option| **option != now).unwrap_or(&now));
        let compare = move || {
            let value = untrack(|| knob.written(field));
            match lab.change(|session| session.ask_what_if(knob.key, value.as_deref())) {
                Ok(()) => {
                    close.run(());
                    request_animation_frame(|| request_animation_frame(show_both_timelines));
                }
                Err(error) => complaint.set(format!("{}.", capitalised(&error.message))),
            }
        };
        vec![
            paragraph("soft", format!("This run starts with {now}. {}", knob.hint)),
            row(vec![field.view(), styled_button("primary", "Compare", compare)]),
        ]
        .into_any()
    };
    vec![
        paragraph(
            "",
            "Run the same statements with one setting changed, and see both timelines. Where it \
             can, a fault that hits this run's leader hits the other run's leader too.",
        ),
        choice("Setting to change", labels, first, move |place| {
            chosen.set(place);
            complaint.set(String::new());
        }),
        live(change),
        live(move || prose("complaint", complaint.get())),
    ]
    .into_any()
}

/// In a low window, the other run's lanes are added below its lower edge.
fn show_both_timelines() {
    if let Some(frame) = browser::find(".timeline").map(|it| it.get_bounding_client_rect()) {
        let hidden = frame.bottom() - f64::from(gloo::utils::document_element().client_height());
        window().scroll_by_with_x_and_y(0.0, hidden.min(frame.top()).max(0.0).ceil());
    }
}

#[component]
pub fn Comparison() -> impl IntoView {
    let lab = lab();
    let paragraphs = move || {
        lab.frontier.track();
        lab.read_text(Session::comparison)
    };
    // The text changes in every frame of playback, and the buttons must hold still for a click.
    let text = move || {
        drawn(paragraphs, |texts| {
            Vec::from_iter(texts.iter().map(|it| paragraph("", it))).into_any()
        })
    };
    let banner = move || {
        view! {
            <div class="banner comparison">
                <div>{text()}</div>
                {button("Go on in that run", move || lab.go(Session::adopt_what_if))}
                {button("Stop comparing", move || lab.change(Session::stop_comparing))}
            </div>
        }
    };
    drawn(
        move || lab.read_text(|session| session.what_if.is_some()),
        move |is_shown| is_shown.then(banner).into_any(),
    )
}
