//! The list of drills. It tells of each only what a pager would.

use super::state::name_of;
use super::{VIEW, fragment, storage};
use crate::ui::{drawn, paragraph, sign_button};
use leptos::prelude::*;
use raftlab::drill::{Address, Choice, DRILLS, Drill, Saved};
use raftlab::trace::counted;

const INTRODUCTION: &str = "You get an alert and a shell, on a model of etcd. Find the cause, and \
    repair the cluster in any way that works. Afterwards you see what really happened, and which of \
    your steps risked the quorum or the data. The hosts' names and the member at fault change each time.";

fn unfinished(stored: RwSignal<Vec<(Address, Saved)>>) -> AnyView {
    let item = move |&(address, count): &(Address, usize)| {
        let name = format!("{}, seed {}", name_of(address), address.seed);
        let forget = move || {
            storage::forget(address);
            stored.set(storage::all());
        };
        view! {
            <li class="row">
                <a href=format!("#{}", fragment(address))>{name.clone()}</a>
                <span class="soft">{counted(count, "command", "commands")}</span>
                {sign_button("×", format!("Forget {name}"), forget)}
            </li>
        }
    };
    let open = move || -> Vec<(Address, usize)> {
        let all = stored.get().into_iter();
        let open = all.filter(|(_, it)| it.is_unfinished());
        open.map(|(address, saved)| (address, saved.commands.len())).collect()
    };
    drawn(open, move |open| {
        let items = open.iter().map(item).collect_view();
        (!open.is_empty())
            .then(
                || view! { <h3>"Go on where you stopped"</h3><ul class="unfinished">{items}</ul> },
            )
            .into_any()
    })
}

pub fn list() -> AnyView {
    let stored = RwSignal::new(storage::all());
    let card = |(number, drill): (usize, &Drill)| {
        let is_repaired =
            |(address, saved): &(Address, Saved)| address.number() == number && saved.was_repaired;
        let badge = stored.read_untracked().iter().any(is_repaired);
        let badge = badge.then(|| view! { <span class="badge good">"✓ Repaired"</span> });
        view! {
            <li>
                <a href=format!("#{VIEW}/{}", Choice::Number(number))>
                    <b>{format!("{number}. {}", drill.title())}</b><span>{drill.summary()}</span>{badge}
                </a>
            </li>
        }
    };
    view! {
        <div class="gallery drills">
            <h2>"Drills for people on call"</h2>
            {paragraph("soft", INTRODUCTION)}
            <a class="surprise" href=format!("#{VIEW}/{}", Choice::Surprise)>"Surprise me"</a>
            {unfinished(stored)}
            <ul class="cards">{(1..).zip(&DRILLS).map(card).collect_view()}</ul>
        </div>
    }
    .into_any()
}
