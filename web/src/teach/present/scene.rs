//! The middle of a presentation: the panels that the caption speaks of, as large as they can be.
//!
//! `present.css` makes one rem the smallest text that a room can read, so sizes here are in rems.

use crate::cluster::Cluster;
use crate::lab::lab;
use crate::logs::{Fit, Logs, Room};
use crate::teach::subject::Subject;
use crate::teach::{lesson_state, narration};
use crate::ui::{classes, drawn, paragraph};
use leptos::prelude::*;
use raftlab::etcd::gist;
use raftlab::session::Session;
use raftlab::session::terminal::Said;
use raftlab::trace::{Cursor, Index};

/// The drawing's smallest text is 12 units high, and a little is left for rounding.
const UNITS_IN_A_REM: f64 = 11.9;
/// A character of the fixed-width font.
const CHAR: f64 = 0.61;
/// A cell's margins and border.
const RIM: f64 = 0.75;
const WIDEST_CELL: f64 = 9.0;
/// Room for a label of five characters, and for a term alone.
const LABELLED_CELL: f64 = 3.9;
const BARE_CELL: f64 = 1.8;
/// A lower row has no room for a label under the term.
const TWO_LINES: f64 = 2.6;
const ROW_OF_INDEXES: f64 = 1.5;

/// In pixels.
fn rem() -> f64 {
    let style = window().get_computed_style(&gloo::utils::document_element()).ok().flatten();
    let size = style.and_then(|style| style.get_property_value("font-size").ok());
    size.map_or(UNITS_IN_A_REM, |size| js_sys::parse_float(&size))
}

/// The whole of a short log, and of a long one at least what is marked. Labels give way to terms.
fn fit_for_a_room(Room { size, needs, rows, name_chars }: Room) -> Fit {
    let size = size.times(1.0 / rem());
    let name_chars = name_chars.min((size.x / 4.0) as usize).max(2);
    // A leader's crown stands beside its name.
    let width = size.x - CHAR * (name_chars + 3) as f64 - 0.6;
    let count = |cell: f64| ((width / cell) as Index).max(2);
    let is_low = (size.y - ROW_OF_INDEXES) / (rows as f64) < TWO_LINES;
    // Preloaded logs are a figure, such as the paper's Figure 7, which is read as a whole.
    let is_figure = lab().read_text(|session| !session.run.scenario.header.preloads.is_empty());
    let at_once = if is_figure { needs.length } else { needs.at_once };
    let has_labels = !is_low && at_once <= count(LABELLED_CELL);
    // The numbers above the columns must fit too.
    let digits = needs.length.max(1).ilog10() + 1;
    let narrowest = if has_labels { LABELLED_CELL } else { BARE_CELL };
    let most = count(narrowest.max(0.7 * f64::from(digits)));
    let columns = needs.length.max(count(WIDEST_CELL) + 1).min(most);
    let label_chars = if has_labels { (width / columns as f64 - RIM) / CHAR } else { 0.0 };
    Fit { columns, has_indexes: false, label_chars: label_chars as usize, name_chars }
}

/// Paragraphs with their classes.
type Paragraphs = Vec<(&'static str, String)>;

/// The commands typed after `since`, or else the latest, each with what has come of it.
fn exchanges(session: &Session, since: Cursor) -> Paragraphs {
    const LINES: usize = 8;
    let mut paragraphs = Vec::new();
    let mut keeps_earlier = false;
    for entry in session.transcript(2 * LINES) {
        match entry.said {
            Said::Typed { host, line } => {
                if !std::mem::replace(&mut keeps_earlier, entry.cursor > since) {
                    paragraphs.clear();
                }
                paragraphs.push(("typed", format!("{host}$ {line}")));
            }
            Said::Printed { code, output, .. } => {
                // A table's rules and padding would not survive the wrapping of its lines.
                // A client's own log of its progress would push the result off the stage.
                let is_noise = |line: &str| {
                    line.is_empty()
                        || line.starts_with("+-")
                        || line.starts_with(r#"{"level":"info""#)
                };
                let lines = output.lines().filter(|line| !is_noise(line));
                let tidy =
                    |line: &str| gist(&line.split_whitespace().collect::<Vec<_>>().join(" "));
                let lines: Vec<String> = lines.rev().take(LINES).map(tidy).collect();
                let class = if code == 0 { "" } else { "failed" };
                paragraphs.extend(lines.into_iter().rev().map(|line| (class, line)));
            }
            Said::Exited { name, code, last_words, .. } => {
                let words = last_words.as_ref().and_then(|words| words.lines().last());
                paragraphs.extend(words.map(|words| ("", gist(words))));
                let class = if last_words.is_some() { "failed" } else { "soft" };
                paragraphs.push((class, format!("etcd on {name} exited with code {code}")));
            }
            Said::Aside(text) if text.starts_with("wait") => {}
            Said::Aside(text) => paragraphs.push(("soft", format!("# {text}"))),
        }
    }
    // Before the first command there is nothing to show.
    if paragraphs.first().is_some_and(|(class, _)| *class == "typed") {
        paragraphs
    } else {
        Vec::new()
    }
}

#[component]
pub fn Scene() -> impl IntoView {
    let lesson_state = lesson_state();
    let subject = lesson_state.subject();
    let exchange = Memo::new(move |_| match subject.get() {
        Subject::Commands => lesson_state.read(|guide, session| {
            let place = guide.place(session).filter(|_| narration::is_incident(guide, session));
            exchanges(session, place.map_or(Cursor::MAX, |place| guide.stops[place].start))
        }),
        _ => Vec::new(),
    });
    let has_logs = move || matches!(subject.get(), Subject::Logs | Subject::ClusterAndLogs);
    // An empty entry says so only while the caption does, and is otherwise just its term.
    let names_no_op = Memo::new(move |_| {
        lesson_state.read(|guide, session| {
            let stop = guide.place(session).and_then(|place| guide.stops.get(place));
            stop.is_some_and(|stop| stop.text.contains("no-op"))
        })
    });
    let class = move || {
        classes(
            "scene",
            &[("of-logs", subject.get() == Subject::Logs), ("no-ops", names_no_op.get())],
        )
    };
    let commands = |paragraphs: &Paragraphs| {
        let latest = paragraphs.iter().rposition(|(class, _)| *class == "typed").unwrap_or(0);
        let mut all = paragraphs.iter().map(|(class, text)| paragraph(class, text.clone()));
        let earlier: Vec<AnyView> = all.by_ref().take(latest).collect();
        let panel = all.next().map(|first| {
            view! {
                <section class="panel exchange" aria-label="Latest command">
                    <div class="earlier" hidden={latest == 0} tabindex="0" role="group" aria-label="Earlier commands"><div>{earlier}</div></div>
                    {first}
                    <div tabindex="0" role="group" aria-label="Its output"><div>{all.collect_view()}</div></div>
                </section>
            }
        });
        panel.into_any()
    };
    view! {
        <div class=class>
            <section class="panel stage" aria-label="Cluster"><Cluster scale=|| rem() / UNITS_IN_A_REM /></section>
            {drawn(has_logs, |has_logs| has_logs.then(|| view! { <Logs fit=fit_for_a_room /> }).into_any())}
            {drawn(move || exchange.get(), commands)}
        </div>
    }
}
