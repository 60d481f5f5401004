//! The bundled questions as cards, and the heading of the one that is open.

use super::addresses::{self, PLAYGROUND, QUESTIONS};
use super::state::{MeasureState, Origin};
use crate::gallery::{self, Bundled};
use crate::lab::correct_address;
use crate::ui::{drawn, paragraph, prose};
use leptos::prelude::*;

/// Files whose names begin with the same number are the parts of one question.
fn number(file: &Bundled) -> &'static str {
    let name = file.path.rsplit('/').next().unwrap_or_default();
    name.split(|char: char| !char.is_ascii_digit()).next().unwrap_or_default()
}

fn parts(question: &'static str) -> Vec<&'static Bundled> {
    gallery::in_folder("questions").filter(|file| number(file) == question).collect()
}

fn part_link(file: &Bundled, label: &'static str) -> AnyView {
    let address = format!("#{}", addresses::of_question(file));
    view! { <a href=address>{label}</a> }.into_any()
}

/// The first part's comment is the whole question.
fn card(parts: &[&'static Bundled]) -> AnyView {
    let first = parts[0];
    let label =
        |part: &Bundled| if part.title == first.summary { "Measure it" } else { part.title };
    let links = parts.iter().map(|part| part_link(part, label(part))).collect_view();
    view! {
        <li>
            <a class="question" href=format!("#{}", addresses::of_question(first))>
                <span class="number">{number(first)}</span>
                <b>{first.summary}</b>
            </a>
            {links}
        </li>
    }
    .into_any()
}

pub fn gallery(state: MeasureState, complaint: Option<String>) -> AnyView {
    let files: Vec<&Bundled> = gallery::in_folder("questions").collect();
    let cards = files.chunk_by(|one, next| number(one) == number(next)).map(card).collect_view();
    let own = state.lab.peek(|session| session.run.scenario.header.title.clone());
    let own = own.map_or("Your scenario".to_owned(), |title| format!("“{title}”"));
    let latest = Some(state.address.get_value()).filter(|address| !address.is_empty());
    let latest = latest.map(
        |address| view! { <a href=format!("#{address}")>"Return to your latest experiment"</a> },
    );
    let complaint = complaint
        .map(|text| view! { <div class="banner bad" role="alert">{prose("", text)}</div> });
    view! {
        <header>
            <h2>"How often, and how long?"</h2>
            {latest}
        </header>
        {paragraph("soft", "One run shows what can happen. Pick a question, and thousands of runs of the real library answer it on this machine. Then change anything in it, or click a point to watch that very run.")}
        {complaint}
        // From now on the view's bare address stands for the experiment, and Back must lead here.
        <ul class="questions" on:click=|_| correct_address(QUESTIONS)>
            {cards}
            <li class="own">
                <a class="question" href=format!("#{PLAYGROUND}")>
                    <b>"The playground's scenario"</b>
                    <span class="soft">{own}" on many seeds, with any setting varied. Nothing in the playground changes."</span>
                </a>
            </li>
        </ul>
        <section class="panel">{super::left_out()}</section>
    }
    .into_any()
}

pub fn title(state: MeasureState) -> AnyView {
    let title = move || {
        let measured = state.measured.read();
        let title = measured.as_ref().and_then(|measured| measured.experiment.title());
        let title: String = title.unwrap_or("Your experiment").chars().take(300).collect();
        let question = match &*state.origin.read() {
            Origin::Question { file, .. } => Some((number(file), file.path)),
            _ => None,
        };
        (title, question)
    };
    drawn(title, |(title, question)| {
        let others = question.map(|(number, open)| {
            let others = parts(number).into_iter().filter(|part| part.path != open);
            let link = |part: &Bundled| view! { <p class="soft">"Also: "{part_link(part, part.title)}</p> };
            others.map(link).collect_view()
        });
        view! {
            <header>
                <h2>{title.clone()}</h2>
                {others}
                <a href=format!("#{QUESTIONS}")>"All questions"</a>
            </header>
        }
        .into_any()
    })
}
