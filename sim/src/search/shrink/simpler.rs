//! Plainer statements that might do the work of a given one.

use crate::scenario::{
    Condition, Filter, Header, Latency, MessageAction, NodeAction, Setting, Statement, Time,
};
use crate::search::dice::legible;

pub(super) fn until(condition: Condition) -> Statement {
    Statement::WaitUntil { condition, within: Statement::DEFAULT_WITHIN }
}

/// The usual ways to let time pass.
pub(super) fn waits(header: &Header) -> Vec<Statement> {
    let settings = header.settings();
    let timeout = settings.election_timeout;
    let spans = [settings.heartbeat, timeout, timeout + timeout].map(Statement::Wait);
    let soon = |condition| Statement::WaitUntil { condition, within: Time(5 * timeout.0) };
    [Condition::Settled, Condition::Leader].map(soon).into_iter().chain(spans).collect()
}

/// How much a reader has to take in, beyond the statement's first word.
pub(super) fn clutter(statement: &Statement) -> u64 {
    let digits = |span: Time| span.0.to_string().trim_end_matches('0').len() as u64;
    match statement {
        // `wait until` says what it waits for, so it counts as simpler than a wait for a time.
        Statement::Wait(span) => 2 + digits(*span),
        Statement::WaitBetween(range) => 3 + digits(range.min) + digits(range.max),
        Statement::Measure { statement, .. } => 1 + clutter(statement),
        Statement::WaitUntil { condition, within } => {
            2 * condition.nodes().len() as u64 + u64::from(*within != Statement::DEFAULT_WITHIN)
        }
        Statement::ApplyLatency(_, span) => digits(*span),
        Statement::Set(Setting::Latency(latency))
        | Statement::DiskLatency(_, latency)
        | Statement::Link { latency: Some(latency), .. } => digits(latency.max),
        Statement::Client { via, background, .. } => {
            u64::from(via.is_some()) + u64::from(*background)
        }
        Statement::Messages(_, filter) => 1 + wider(filter).len() as u64,
        Statement::Partition(sides) => sides.iter().flatten().count() as u64,
        Statement::Node(NodeAction::Stop, _) | Statement::CutOneWay(..) => 1,
        _ => 0,
    }
}

pub(super) fn versions(statement: &Statement, header: &Header) -> Vec<Statement> {
    match statement.clone() {
        Statement::Wait(span) => {
            let spans = rounder(span).chain([legible(Time(span.0 / 2), 1)]);
            waits(header).into_iter().chain(spans.map(Statement::Wait)).collect()
        }
        Statement::WaitBetween(Latency { min, max }) => {
            waits(header).into_iter().chain([min, max].map(Statement::Wait)).collect()
        }
        Statement::Measure { statement, .. } => vec![*statement],
        Statement::WaitUntil { condition, .. } => {
            [until(condition)].into_iter().chain(waits(header)).collect()
        }
        Statement::DiskLatency(node, latency) => {
            rounder_latency(latency).map(|it| Statement::DiskLatency(node.clone(), it)).collect()
        }
        Statement::ApplyLatency(node, span) => {
            rounder(span).map(|span| Statement::ApplyLatency(node.clone(), span)).collect()
        }
        Statement::Set(Setting::Latency(latency)) => {
            rounder_latency(latency).map(Setting::Latency).map(Statement::Set).collect()
        }
        Statement::Link { from, to, one_way, latency: Some(latency), loss, bandwidth } => {
            let link = |latency| {
                let (from, to, latency) = (from.clone(), to.clone(), Some(latency));
                Statement::Link { from, to, one_way, latency, loss, bandwidth }
            };
            rounder_latency(latency).map(link).collect()
        }
        Statement::Client { request, via, background } => vec![
            Statement::Client { request: request.clone(), via: via.clone(), background: false },
            Statement::Client { request, via: None, background },
        ],
        Statement::Messages(action, filter) => {
            let ends = [filter.from.clone(), filter.to.clone()].into_iter().flatten();
            let isolations = ends.filter(|_| action == MessageAction::Hold).map(isolate);
            let filters = wider(&filter).into_iter();
            isolations.chain(filters.map(|filter| Statement::Messages(action, filter))).collect()
        }
        Statement::Partition(sides) => sides.into_iter().flatten().map(isolate).collect(),
        Statement::CutOneWay(from, to) => vec![Statement::Cut(vec![from, to])],
        Statement::Node(NodeAction::Stop, node) => vec![Statement::Node(NodeAction::Crash, node)],
        _ => Vec::new(),
    }
}

fn isolate(node: crate::scenario::NodeRef) -> Statement {
    Statement::Node(NodeAction::Isolate, node)
}

/// The round times on either side, the roundest first.
fn rounder(span: Time) -> impl Iterator<Item = Time> {
    (1..=span.0.max(1).ilog10()).rev().flat_map(move |zeros| {
        let grain = 10_u64.pow(zeros);
        let below = span.0 / grain * grain;
        [below, below.saturating_add(grain)].map(Time).into_iter().filter(move |_| below != span.0)
    })
}

fn rounder_latency(latency: Latency) -> impl Iterator<Item = Latency> {
    let is_even = latency.min == latency.max;
    let min = move |max: Time| if is_even { max } else { latency.min.min(max) };
    rounder(latency.max).map(move |max| Latency { min: min(max), max })
}

/// The filter without each one of its parts.
fn wider(filter: &Filter) -> Vec<Filter> {
    let mut filters = vec![
        Filter { nth: None, ..filter.clone() },
        Filter { to: None, ..filter.clone() },
        Filter { from: None, ..filter.clone() },
        Filter { kind: None, ..filter.clone() },
    ];
    filters.retain(|other| other != filter);
    filters
}
