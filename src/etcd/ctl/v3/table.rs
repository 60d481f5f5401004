//! The box that `-w table` draws.

use crate::etcd::go;
use crate::etcd::version::{Change, Version};

/// Until 3.7, a longer cell is broken at its spaces.
const CELL_WIDTH: usize = 30;

/// Numbers always align right, and text does from 3.2.
pub(super) fn draw(headings: &[&str], rows: &[Vec<String>], version: Version) -> Vec<String> {
    let is_restyled = version.has(Change::ClientRestyled);
    let limit = if is_restyled { usize::MAX } else { CELL_WIDTH };
    let headings: Vec<_> =
        headings.iter().map(|text| text.to_uppercase().replace('_', " ")).collect();
    // A cell that is wrapped takes the maximum width, however short its lines are.
    let width = |text: &String| {
        let longest_word = text.split(' ').map(|word| word.chars().count()).max();
        text.chars().count().min(limit).max(longest_word.unwrap_or(0))
    };
    let widths: Vec<usize> = (0..headings.len())
        .filter_map(|column| rows.iter().chain([&headings]).map(|row| width(&row[column])).max())
        .collect();
    let (bar, dash) = if is_restyled { ("│", "─") } else { ("|", "-") };
    let rule = |corners| {
        let [left, middle, right] = if is_restyled { corners } else { ["+"; 3] };
        format!("{left}{}{right}", go::join(widths.iter().map(|w| dash.repeat(w + 2)), middle))
    };
    let line = |cells: Vec<&str>, is_heading: bool| {
        let cell = |(text, &width): (&str, &usize)| match text.parse::<u64>() {
            _ if is_heading => format!(" {text:^width$} {bar}"),
            Err(_) if !version.has(Change::TablesAlignRight) => format!(" {text:<width$} {bar}"),
            _ => format!(" {text:>width$} {bar}"),
        };
        format!("{bar}{}", cells.into_iter().zip(&widths).map(cell).collect::<String>())
    };
    let mut lines = vec![rule(["┌", "┬", "┐"])];
    lines.push(line(headings.iter().map(String::as_str).collect(), true));
    lines.push(rule(["├", "┼", "┤"]));
    for row in rows {
        let cells: Vec<_> = row.iter().map(|text| wrap(text, width(text))).collect();
        for level in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
            let parts = cells.iter().map(|cell| cell.get(level).map_or("", String::as_str));
            lines.push(line(parts.collect(), false));
        }
    }
    lines.push(rule(["└", "┴", "┘"]));
    lines
}

/// Breaks the text so that the squares of the gaps at the ends of its lines, but for the last,
/// have the least sum. No word is wider than `width`.
fn wrap(text: &str, width: usize) -> Vec<String> {
    let words: Vec<&str> = text.split(' ').collect();
    // For each word that may begin a line: the cost from there on, and where that line ends.
    let mut best = vec![(0, 0); words.len() + 1];
    for start in (0..words.len()).rev() {
        let choices = (start + 1..=words.len()).map_while(|end| {
            let gap = width.checked_sub(words[start..end].join(" ").chars().count())?;
            Some((if end == words.len() { 0 } else { gap * gap + best[end].0 }, end))
        });
        best[start] = choices.min().unwrap_or((0, start + 1));
    }
    let (mut lines, mut start) = (Vec::new(), 0);
    while start < words.len() {
        lines.push(words[start..best[start].1].join(" "));
        start = best[start].1;
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_cell_takes_several_lines() {
        let row = ["7", "memberID:13195394291058371180 alarm:NOSPACE "].map(str::to_owned);
        let lines = draw(&["ID", "errors"], &[row.to_vec()], "3.5".parse().unwrap());
        assert_eq!(lines[3], "|  7 |  memberID:13195394291058371180 |");
        assert_eq!(lines[4], "|    |                 alarm:NOSPACE  |");
    }
}
