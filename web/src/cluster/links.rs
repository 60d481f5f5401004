//! The lines between nodes: who follows whom, and what is cut or slow.

use super::clearance::{Area, Clearance};
use super::layout::Layout;
use super::node;
use crate::lab::{Selection, lab};
use crate::ui::svg::{self, Point};
use crate::ui::{classes, live};
use leptos::prelude::*;
use raftlab::session::Session;
use raftlab::trace::NodeId;

/// Beyond this many nodes, only the links with something to show are drawn.
const MESHED_NODES: usize = 9;
/// How far a link's sign or label may move to keep clear of the nodes.
const REACH: f64 = 54.0;

#[derive(PartialEq)]
pub struct Wire {
    nodes: (NodeId, NodeId),
    ends: (Point, Point),
    class: String,
    /// In each direction.
    cut: (bool, bool),
    /// The cross or the arrow of a cut link.
    sign: Option<Area>,
    label: Option<(Area, String)>,
}

impl Wire {
    /// What its sign and its label take up.
    pub fn areas(&self) -> impl Iterator<Item = Area> {
        self.sign.into_iter().chain(self.label.as_ref().map(|(area, _)| *area))
    }
}

/// Every link that is drawn, with its sign and its label moved off the nodes and off each other.
pub fn wires(session: &Session, layout: &Layout, selected: Selection) -> Vec<Wire> {
    let (all, mut wires, mut clearance) = (session.state().all(), Vec::new(), None);
    for first in all.iter() {
        let later = all.iter().filter(|second| first < *second);
        wires.extend(later.filter_map(|second| wire(session, layout, (first, second), selected)));
    }
    // Among more nodes there is no free place to be found.
    for wire in wires.iter_mut().filter(|_| all.len() <= MESHED_NODES) {
        let label = wire.label.as_mut().map(|(area, _)| area);
        for area in wire.sign.as_mut().into_iter().chain(label) {
            let clearance = clearance.get_or_insert_with(|| {
                Clearance::new(layout, node::areas(session, layout, node::simulated))
            });
            area.centre = clearance.claim(*area, wire.ends.1, REACH).unwrap_or(area.centre);
        }
    }
    wires
}

pub fn lines(wires: Memo<Vec<Wire>>) -> AnyView {
    let lab = lab();
    let draw = move |wire: &Wire| {
        let ((from, to), (first, second)) = (wire.ends, wire.nodes);
        let mut shapes = vec![svg::line("reach", from, to), svg::line("wire", from, to)];
        shapes.extend(wire.sign.map(|Area { centre, .. }| {
            let ahead = Point::new(centre.x + to.x - from.x, centre.y + to.y - from.y);
            let end = |along: f64| centre.towards(ahead, along, 0.0);
            match wire.cut {
                (true, true) => svg::cross("barrier", centre, 5.0),
                (true, false) => svg::arrow("open", end(16.0), end(-16.0)),
                (false, _) => svg::arrow("open", end(-16.0), end(16.0)),
            }
        }));
        svg::pickable(&wire.class, move || lab.inspect(Selection::Link(first, second)))
            .holding(shapes)
    };
    live(move || svg::group(wires.read().iter().map(draw)))
}

/// They are drawn after the messages, so that one in motion passes under them.
pub fn labels(wires: Memo<Vec<Wire>>) -> AnyView {
    let draw = |wire: &Wire| {
        let (Area { centre, .. }, text) = wire.label.as_ref()?;
        Some(svg::text("link-label", Point::new(centre.x, centre.y + 4.0), text))
    };
    live(move || svg::group(wires.read().iter().filter_map(draw)))
}

fn wire(
    session: &Session,
    layout: &Layout,
    nodes: (NodeId, NodeId),
    selected: Selection,
) -> Option<Wire> {
    let (state, (first, second)) = (session.state(), nodes);
    let links = &state.links;
    let follows = |node: NodeId, leader: NodeId| {
        state[leader].is_leader()
            && state[node].is_running()
            && state[node].raft_state.leader == Some(leader)
    };
    let is_followed = follows(first, second) || follows(second, first);
    let cut = (links.is_cut(first, second), links.is_cut(second, first));
    // Every link between regions is slow, so of those only the leader's say how slow.
    let usual = |from, to| if is_followed { links.usual } else { links.untuned(from, to) };
    let tuned = [(first, second), (second, first)].into_iter().find_map(|(from, to)| {
        Some(links.quality(from, to)).filter(|quality| *quality != usual(from, to))
    });
    let label = match tuned {
        _ if cut.0 != cut.1 => "one way only".to_owned(),
        Some(quality) if quality.loss != links.usual.loss => format!("{} loss", quality.loss),
        Some(quality) => quality.latency.to_string(),
        None => String::new(),
    };
    let is_selected =
        [Selection::Link(first, second), Selection::Link(second, first)].contains(&selected);
    let is_plain = !(is_followed || is_selected || cut.0 || cut.1 || tuned.is_some());
    if !layout.island_of(first)?.nodes.contains(second)
        || is_plain && state.nodes.len() > MESHED_NODES
    {
        return None;
    }
    let (from, to) = (layout.spot(first)?, layout.spot(second)?);
    let middle = from.towards(to, from.distance(to) / 2.0, 0.0);
    let half = if cut.0 == cut.1 { 7.0 } else { 12.0 };
    let sign = Area { centre: middle, half: Point::new(half, half) };
    let above = Area {
        centre: Point::new(middle.x, middle.y - 12.0),
        half: Point::new(svg::text_width(&label) * 0.55 + 2.0, 8.0),
    };
    Some(Wire {
        nodes,
        ends: (
            from.towards(to, layout.radius + 4.0, 0.0),
            to.towards(from, layout.radius + 4.0, 0.0),
        ),
        class: classes(
            "link",
            &[("followed", is_followed), ("cut", cut.0 || cut.1), ("selected", is_selected)],
        ),
        cut,
        sign: (cut.0 || cut.1).then_some(sign),
        label: (!label.is_empty()).then_some((above, label)),
    })
}
