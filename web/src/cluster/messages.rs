//! Messages on their way from node to node.

use super::clearance::{Area, Clearance};
use super::layout::Layout;
use super::links::Wire;
use super::node::{self, Describe};
use crate::lab::{Selection, lab};
use crate::ui::svg::{self, Point};
use crate::ui::{Element, classes, hue, live};
use leptos::prelude::*;
use raftlab::scenario::{MessageKind, Time};
use raftlab::session::Session;
use raftlab::story;
use raftlab::trace::{Flight, Transit};
use std::collections::BTreeMap;

/// The newest are drawn, and of those that wait on one link only a few.
const DRAWN: usize = 48;
const STACKED: usize = 3;
/// A node that is cut off has messages waiting for every other, which all say the same.
const STALLED_PER_SENDER: usize = 2;
/// More labels than this would hide the cluster, so messages become dots.
const LABELLED: usize = 16;
/// So would any label in a narrower drawing.
const LABELLED_WIDTH: f64 = 340.0;
/// Each direction keeps this far to the right of its link.
const LANE: f64 = 11.0;
/// How far a message may move to keep clear of the rest. A marked one goes as far as it must.
const REACH: f64 = 36.0;
const DOT_REACH: f64 = 120.0;
const MARKED_REACH: f64 = 190.0;

#[component]
pub fn Messages(
    layout: Memo<Layout>,
    describe: Describe,
    #[prop(optional)] wires: Option<Memo<Vec<Wire>>>,
) -> impl IntoView {
    let lab = lab();
    let draw = move || {
        let (time, selected, with_heartbeats) =
            (lab.time.get(), lab.selected(), lab.shows_heartbeats.get());
        let (layout, highlight, is_playing) =
            (layout.read(), lab.highlight.read(), lab.playing.get());
        let wires = wires.map(|wires| wires.read());
        lab.read(|session| {
            let is_marked = |flight: &Flight| {
                matches!(selected, Selection::Message(other) if other.id == flight.id)
                    || highlight.messages.contains(&flight.id)
            };
            let flights = visible(session, with_heartbeats, &is_marked);
            let has_room = layout.radius >= 24.0
                && layout.size.x >= LABELLED_WIDTH
                && highlight.messages.is_empty()
                && flights.iter().filter(|(flight, _)| !flight.message.is_heartbeat()).count()
                    <= LABELLED;
            let is_crowded = layout.caption_lines == 0 && highlight.messages.len() > 3;
            let (mut clearance, mut routes) = (None, Vec::new());
            let mut one = |&(flight, rank): &(Flight, usize)| {
                let (is_marked, is_flying) =
                    (is_marked(&flight), flight.transit == Transit::Flying);
                let is_quiet = flight.message.is_heartbeat() && is_flying;
                let (from, to) =
                    (layout.spot(flight.message.from)?, layout.spot(flight.message.to)?);
                let (wanted, mut barrier) = place(session, &layout, &flight, rank, time)?;
                let is_labelled = is_marked || has_room && !is_quiet && rank == 0;
                let mut labels =
                    if is_labelled { labels(session, &flight, is_crowded) } else { Vec::new() };
                labels.push(String::new());
                // What is in motion passes under the nodes, since to dodge them would make it jump.
                let is_at_rest = !is_flying || !is_playing && (is_marked || !is_quiet);
                let (spot, label) = if is_at_rest {
                    let clearance = clearance.get_or_insert_with(|| {
                        let mut taken = node::areas(session, &layout, describe);
                        for wire in wires.as_deref().into_iter().flatten() {
                            taken.extend(wire.areas());
                        }
                        Clearance::new(&layout, taken)
                    });
                    let settled = settle(clearance, labels, wanted, to, is_marked);
                    barrier = barrier.and_then(|centre| {
                        clearance.claim(Area { centre, half: half_size("") }, to, 0.0)
                    });
                    // With no room anywhere it is still drawn, as a dot under the nodes.
                    settled.unwrap_or((wanted, String::new()))
                } else {
                    (wanted, labels.swap_remove(0))
                };
                if is_marked {
                    let end =
                        |a: Point, b: Point, side: f64| a.towards(b, layout.radius + 8.0, side);
                    routes.push(svg::arrow("route", end(from, to, LANE), end(to, from, -LANE)));
                }
                if spot.distance(wanted) > if is_marked { REACH } else { 2.0 * REACH } {
                    routes.push(svg::line("tether", wanted, spot));
                }
                let mut shapes = shapes(&flight, &label);
                shapes.extend(barrier.filter(|_| !is_quiet).map(|barrier| {
                    svg::cross("barrier", Point::new(barrier.x - spot.x, barrier.y - spot.y), 6.0)
                }));
                let flags = [
                    ("reply", is_reply(flight.message.kind)),
                    ("quiet", is_quiet),
                    ("held", !is_flying),
                    ("marked", is_marked),
                ];
                let pick = move || {
                    lab.playing.set(false);
                    lab.inspect(Selection::Message(flight));
                };
                let class = classes(&format!("message {}", hue(flight.message.term)), &flags);
                Some(
                    svg::pickable(&class, pick)
                        .set("transform", spot.translation())
                        .holding(shapes),
                )
            };
            // The marked messages choose their places first, and lie on top.
            let marked = flights.iter().filter(|(flight, _)| is_marked(flight));
            let others = flights.iter().filter(|(flight, _)| !is_marked(flight));
            let marked = svg::group(marked.filter_map(&mut one));
            let others = svg::group(others.filter_map(one));
            Element::svg("g").set("aria-hidden", "true").holding([
                svg::group(routes),
                others,
                marked,
            ])
        })
    };
    live(draw)
}

/// The first of the labels that there is room for near `wanted`, and its place.
fn settle(
    clearance: &mut Clearance,
    labels: Vec<String>,
    wanted: Point,
    recipient: Point,
    is_marked: bool,
) -> Option<(Point, String)> {
    labels.into_iter().find_map(|label| {
        let (reach, rim) = match (is_marked, label.is_empty()) {
            (true, _) => (MARKED_REACH, 5.0),
            (false, true) => (DOT_REACH, 2.0),
            (false, false) => (REACH, 2.0),
        };
        let half = half_size(&label);
        let area = Area { centre: wanted, half: Point::new(half.x + rim, half.y + rim) };
        Some((clearance.claim(area, recipient, reach)?, label))
    })
}

/// Oldest first, each with its place among those that wait with it. A marked one is always there.
fn visible(
    session: &Session,
    with_heartbeats: bool,
    is_marked: &dyn Fn(&Flight) -> bool,
) -> Vec<(Flight, usize)> {
    let (mut waiting, mut flights) = (BTreeMap::new(), Vec::new());
    for flight in session.state().flights.values().rev().take(20 * DRAWN) {
        let (from, to) = (flight.message.from, flight.message.to);
        let (queue, most) = match flight.transit {
            Transit::Stalled => ((from, from), STALLED_PER_SENDER),
            _ => ((from, to), STACKED),
        };
        let is_wanted =
            flights.len() < DRAWN && (with_heartbeats || !flight.message.is_heartbeat());
        let mut rank = 0;
        if is_wanted && flight.transit != Transit::Flying {
            let count = waiting.entry(queue).or_insert(0);
            (rank, *count) = (*count, *count + 1);
        }
        if is_wanted && rank < most || flights.len() < 2 * DRAWN && is_marked(flight) {
            flights.push((*flight, rank.min(most - 1)));
        }
    }
    flights.reverse();
    flights
}

/// Where it is, and where a cut will stop it.
fn place(
    session: &Session,
    layout: &Layout,
    flight: &Flight,
    rank: usize,
    time: Time,
) -> Option<(Point, Option<Point>)> {
    let (sender, recipient) = (flight.message.from, flight.message.to);
    let (from, to) = (layout.spot(sender)?, layout.spot(recipient)?);
    // A label keeps clear of both nodes, as far as the link's length allows.
    let start = layout.radius + (0.2 * (from.distance(to) - 2.0 * layout.radius)).clamp(10.0, 40.0);
    let length = (from.distance(to) - 2.0 * start).max(0.0);
    let at = |share: f64, aside: f64| from.towards(to, start + length * share, aside);
    let flown =
        ((time - flight.sent).0 as f64 / (flight.due - flight.sent).0.max(1) as f64).min(1.0);
    Some(match flight.transit {
        Transit::Flying if session.state()[sender].stalled.contains(recipient) => {
            (at(flown * 0.25, LANE), None)
        }
        Transit::Flying if session.state().links.is_cut(sender, recipient) => {
            (at(flown * 0.25, LANE), Some(from.towards(to, start + length * 0.25 + 50.0, LANE)))
        }
        Transit::Flying => (at(flown, LANE), None),
        Transit::Parked => (at(0.45 - 0.17 * rank as f64, LANE), None),
        Transit::Stalled => (at(0.25 - 0.12 * rank as f64, LANE), None),
        Transit::Queued => (at(0.65 + 0.17 * rank as f64, LANE), None),
    })
}

/// The longest first. The shortest for an append is its indexes alone.
fn labels(session: &Session, flight: &Flight, is_crowded: bool) -> Vec<String> {
    let label = story::label_in(session.trace(), &flight.message);
    let standing = match flight.transit {
        Transit::Flying => "",
        Transit::Parked => "held: ",
        Transit::Stalled => "waiting: ",
        Transit::Queued => "queued: ",
    };
    let shortest = label.trim_start_matches("append ").to_owned();
    let mut labels = vec![format!("{standing}{label}"), label, shortest];
    labels.drain(..if is_crowded { 2 } else { 0 });
    labels.dedup();
    labels
}

/// A message with no label is a dot.
fn half_size(label: &str) -> Point {
    if label.is_empty() {
        return Point::new(6.0, 6.0);
    }
    Point::new(svg::text_width(label) * 0.55 + 7.0, 10.5)
}

fn shapes(flight: &Flight, label: &str) -> Vec<AnyView> {
    let (centre, half) = (Point::default(), half_size(label));
    if label.is_empty() {
        let radius = if flight.message.is_heartbeat() { 3.5 } else { half.x };
        return vec![svg::circle("reach", centre, 10.0), svg::circle("pill", centre, radius)];
    }
    let pill = svg::rect("pill", half.times(-1.0), 2.0 * half.x, 2.0 * half.y, half.y);
    vec![pill, svg::text("", Point::new(0.0, 4.0), label)]
}

fn is_reply(kind: MessageKind) -> bool {
    use MessageKind::{
        AppendResponse, HeartbeatResponse, PreVoteResponse, ReadIndexResponse, VoteResponse,
    };
    matches!(
        kind,
        AppendResponse | HeartbeatResponse | PreVoteResponse | ReadIndexResponse | VoteResponse
    )
}
