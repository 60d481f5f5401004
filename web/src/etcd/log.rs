//! One member's own log up to the playhead, across all of its starts.

use super::screen::screen;
use crate::lab::lab;
use crate::ui::{Field, browser, button, checkbox, drawn, paragraph};
use leptos::prelude::*;
use raftlab::session::Session;
use raftlab::trace::{Level, LogLine, NodeId};

const SHOWN: usize = 300;

fn lines_until_playhead(session: &Session) -> usize {
    session.trace().log_lines.partition_point(|line| line.cursor <= session.state().cursor)
}

fn own_lines(session: &Session, node: NodeId) -> impl DoubleEndedIterator<Item = &LogLine> {
    session
        .trace()
        .log_lines
        .range(..lines_until_playhead(session))
        .filter(move |line| line.node == node)
}

#[component]
pub fn Log(node: Memo<NodeId>) -> impl IntoView {
    let lab = lab();
    let (wanted, hides_routine) = (Field::text("Find", ""), RwSignal::new(false));
    let written =
        Memo::new(move |_| lab.read(|session| (session.runs, lines_until_playhead(session))));
    let lines = Memo::new(move |_| {
        written.with(|_| ());
        let (wanted, hides_routine) = (wanted.raw(), hides_routine.get());
        let is_wanted = |line: &&LogLine| {
            !(hides_routine && line.level == Level::Info) && line.text.contains(&wanted)
        };
        let line = |line: &LogLine| {
            let class = match line.level {
                Level::Warning => "warned",
                Level::Error => "failed",
                _ => "",
            };
            (line.cursor, class, line.text.clone())
        };
        let mut lines: Vec<_> = lab.peek(|session| {
            own_lines(session, node.get()).rev().filter(is_wanted).take(SHOWN).map(line).collect()
        });
        lines.reverse();
        lines
    });
    let remark = move || match lines.read().len() {
        0 => "No lines so far.".to_owned(),
        SHOWN => {
            format!("These are the latest {SHOWN} lines. The download has the earlier ones too.")
        }
        _ => String::new(),
    };
    let download = move || {
        lab.peek(|session| {
            let node = node.get_untracked();
            let text: String =
                own_lines(session, node).flat_map(|line| [&line.text, "\n"]).collect();
            let name = session.trace().names.get(node.slot()).map_or("etcd", String::as_str);
            browser::download(&format!("{name}.log"), "text/plain", &text);
        })
    };
    let list = view! {
        {drawn(remark, |remark| paragraph("welcome", remark.clone()))}
        <For each=move || lines.get() key=Clone::clone children=|(_, class, text)| paragraph(class, text) />
    };
    view! {
        {screen("Log", move || lines.with(|_| ()), list.into_any())}
        <div class="row foot">{wanted.view()}{checkbox("Warnings and errors only", hides_routine)}{button("Download", download)}</div>
    }
}
