//! The drawing of the cluster at the playhead.

mod clearance;
mod groups;
mod layout;
mod links;
mod messages;
mod node;
mod recorded;

pub use recorded::{RecordedCluster, recorded_vote};

use crate::lab::{Selection, lab, word};
use crate::ui::svg::{self, Point};
use crate::ui::{browser, drawn, live};
use layout::Layout;
use leptos::prelude::*;
use raftlab::trace::NodeSet;

/// A shorter drag is a click.
const SLICE_PX: f64 = 50.0;

/// `scale` says how many pixels one unit of the drawing has. Its smallest text is 12 units high.
#[component]
pub fn Cluster(#[prop(default = || 1.0)] scale: fn() -> f64) -> impl IntoView {
    let lab = lab();
    let frame = NodeRef::new();
    let pixels = browser::size_of(frame);
    let size = move || pixels.get().times(1.0 / scale());
    let pointer = move |event: &web_sys::MouseEvent| browser::pointer(event).times(1.0 / scale());
    let groups = Memo::new(move |_| lab.read(|session| groups::of(session.state())));
    let layout = Memo::new(move |_| Layout::new(&groups.read(), size()));
    let wires = Memo::new(move |_| {
        let selected = lab.selected();
        lab.read(|session| links::wires(session, &layout.read(), selected))
    });
    let headings = move || {
        lab.read(|session| {
            layout
                .read()
                .islands
                .iter()
                .map(|island| groups::describe(session, *island))
                .collect::<Vec<_>>()
        })
    };

    let slice = RwSignal::new(None::<(Point, Point)>);
    let press = move |event: web_sys::PointerEvent| {
        browser::capture(&event);
        slice.set((event.button() == 0).then(|| (pointer(&event), pointer(&event))));
    };
    let drag = move |event: web_sys::PointerEvent| {
        if let Some((from, _)) = slice.get_untracked() {
            slice.set(Some((from, pointer(&event))));
        }
    };
    let release = move |_| {
        let Some((from, to)) = slice.write().take() else {
            return;
        };
        let sides = layout.read_untracked().sides(from, to);
        if from.distance(to) < SLICE_PX {
            lab.select(Selection::Cluster);
        } else if sides.iter().all(|side| !side.is_empty()) {
            let spelt = |side: NodeSet| {
                lab.peek(|session| {
                    side.iter().map(|node| word(session, node)).collect::<Vec<_>>().join(" ")
                })
            };
            lab.act(&format!("partition {}", sides.map(spelt).join(" | ")));
        }
    };
    view! {
        <div class="cluster" node_ref=frame>
            <svg
                id="cluster"
                role="group"
                aria-label="Nodes, links and messages"
                viewBox=move || format!("0 0 {}", size())
                on:pointerdown=press
                on:pointermove=drag
                on:pointerup=release
                on:pointercancel=move |_| slice.set(None)
            >
                {drawn(headings, |islands| svg::group(islands.iter().map(groups::draw)))}
                {links::lines(wires)}
                <messages::Messages layout describe=node::simulated wires />
                {links::labels(wires)}
                <node::Nodes layout describe=node::simulated />
                {live(move || slice.get().map(|(from, to)| svg::line("slice", from, to)).into_any())}
            </svg>
            <p class="invitation" hidden=move || lab.read_text(|session| !session.run.scenario.steps.is_empty())>
                "Click a node, or drag across the cluster to split it"
            </p>
        </div>
    }
}
