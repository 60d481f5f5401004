//! The Lessons view: the course by chapter, and how far this browser has come in it.

mod archive;
mod card;
mod picture;
mod preview;

use crate::lab::{Tab, lab};
use crate::teach::course::{address, lessons, link};
use crate::teach::{lesson_state, memory};
use crate::ui::{button, live, paragraph};
use card::Card;
use leptos::prelude::*;
use preview::Previews;
use raftlab::lesson::Progress;
use raftlab::scenario::Time;
use raftlab::trace::counted;

const TEMPLATE: &str = include_str!("../teach/template.raft");
/// The chapter that each lesson names.
const CHAPTERS: &[Option<&str>] = include!(concat!(env!("OUT_DIR"), "/chapters.rs"));

/// In the order of their first lessons.
fn chapters(cards: Vec<Card>) -> Vec<(&'static str, Vec<Card>)> {
    let mut chapters: Vec<(&str, Vec<Card>)> = Vec::new();
    for card in cards {
        let name = CHAPTERS[card.place].unwrap_or("More lessons");
        match chapters.iter_mut().find(|(known, _)| *known == name) {
            Some((_, cards)) => cards.push(card),
            None => chapters.push((name, vec![card])),
        }
    }
    chapters
}

fn chapter(number: usize, name: &'static str, cards: &[Card], previews: Previews) -> AnyView {
    let places: Vec<usize> = cards.iter().map(|card| card.place).collect();
    let finished = cards.iter().filter(|card| card.is_done()).count();
    let extent = move || {
        let minutes: Option<usize> = places.iter().map(|at| Some(previews.get(*at)?.minutes)).sum();
        let parts = [
            Some(counted(places.len(), "lesson", "lessons")),
            minutes.map(|minutes| format!("about {minutes} minutes")),
            (finished > 0).then(|| format!("{finished} finished")),
        ];
        paragraph("soft", parts.into_iter().flatten().collect::<Vec<_>>().join(" · "))
    };
    view! {
        <section class="chapter">
            <header><h3><small>{format!("Chapter {number}")}</small>" "{name}</h3>{live(extent)}</header>
            <ul class="cards">{cards.iter().map(|card| card.draw(previews)).collect_view()}</ul>
        </section>
    }
    .into_any()
}

fn onward(cards: &[Card]) -> Option<AnyView> {
    let is_begun = cards.iter().any(|card| card.progress != Progress::default());
    let verb = if is_begun { "Continue" } else { "Start" };
    let next = cards.iter().find(|card| !card.is_done())?;
    Some(link("onward", address(next.lesson), format!("{verb} with lesson {}", next.place + 1)))
}

/// Earlier releases kept that a challenge was solved, and not how.
fn unexportable(cards: &[Card]) -> Option<AnyView> {
    let count = cards.iter().filter(|it| it.progress.is_solved && it.solution.is_none()).count();
    let text = format!(
        "This browser does not have your moves for {}. Solve a challenge again to export it.",
        counted(count, "solved challenge", "solved challenges")
    );
    (count > 0).then(|| paragraph("soft", text))
}

#[component]
pub fn Contents() -> impl IntoView {
    let (lab, lesson_state) = (lab(), lesson_state());
    let (previews, forgotten) = (Previews::start(), Trigger::new());
    let forget = move || {
        let question = "Forget your progress and your solutions, in every lesson?";
        if window().confirm_with_message(question).unwrap_or(false) {
            lesson_state.forget();
            forgotten.notify();
        }
    };
    let write = move || {
        lab.open(TEMPLATE, Time::ZERO);
        lab.tab.set(Tab::Scenario);
    };
    let course = move || {
        forgotten.track();
        let cards: Vec<Card> = lessons().enumerate().map(Card::load).collect();
        let keys = memory::keys();
        let has_solutions = keys.iter().any(|key| key.solution().is_some());
        let (onward, unexportable) = (onward(&cards), unexportable(&cards));
        let chapters = (1..).zip(chapters(cards));
        view! {
            <div class="row">
                {onward}
                {button("Write your own", write)}
                {button("Run the demo", || _ = location().set_hash("demo"))}
                {has_solutions.then(|| button("Export all my solutions", archive::download))}
                {(!keys.is_empty()).then(|| button("Forget my progress", forget))}
            </div>
            {unexportable}
            {chapters.map(|(number, (name, cards))| chapter(number, name, &cards, previews)).collect_view()}
        }
        .into_any()
    };
    view! {
        <div class="gallery course">
            <h2>"Raft, one idea at a time"</h2>
            {paragraph("soft", "For a programmer who has not read the paper. Each lesson is a short run that stops to explain, and asks you to predict. Most have a challenge, and you can take over at any point. The nodes run raft-rs, unless the card says otherwise. Each picture comes from the lesson's own run: it shows the nodes with their terms, and beside them their logs or when each of them led.")}
            {live(course)}
        </div>
    }
}
