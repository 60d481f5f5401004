//! The language's reference: the tables of the manual's page, so that the two cannot differ.

use crate::ui::{heading, table};
use leptos::prelude::*;

const MANUAL: &str = include_str!("../../../docs/language.md");

/// Keeps the words of each Markdown link. The pages that they lead to are not part of the site.
fn without_links(cell: &str) -> String {
    let link = cell.split_once("](").and_then(|(before, after)| {
        let ((before, words), (_, after)) = (before.rsplit_once('[')?, after.split_once(')')?);
        Some([before, words, &without_links(after)].concat())
    });
    link.unwrap_or_else(|| cell.to_owned())
}

pub fn content() -> AnyView {
    let section = |section: &str| {
        let rows = section.lines().filter_map(|line| line.strip_prefix("| `")?.strip_suffix(" |"));
        let cells = |row: &str| {
            row.split(" | ")
                .map(|cell| without_links(cell).replace('`', "").replace("\\|", "|"))
                .collect()
        };
        let rows: Vec<Vec<String>> = rows.map(cells).collect();
        (!rows.is_empty())
            .then(|| vec![heading(section.lines().next().unwrap_or_default()), table(&[], rows)])
    };
    view! { <div class="reference" tabindex="0">{MANUAL.split("\n## ").filter_map(section).collect_view()}</div> }.into_any()
}
