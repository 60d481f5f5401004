//! Finds a symptom by the words that stand together in a clause, whatever their order.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::spoken::is_denied;
use super::template::Found;
use crate::report::causes::symptoms;
use crate::report::facts::{Symptom, What};
use crate::report::pattern::Pattern;

/// Words that stand further apart than this seldom belong together.
const SPAN_BYTES_MAX: usize = 90;

struct Term {
    text: &'static str,
    may_go_on: bool,
    symptom: &'static Symptom,
    /// Its topic's number among all topics, and its group's place in that topic.
    topic: usize,
    group: usize,
    groups: usize,
}

static TERMS: LazyLock<(AhoCorasick, Vec<Term>)> = LazyLock::new(|| {
    let topics = symptoms().flat_map(|it| it.topics.iter().map(move |groups| (it, *groups)));
    let mut terms = Vec::new();
    for (topic, (symptom, groups)) in topics.enumerate() {
        for (group, choices) in groups.iter().enumerate() {
            terms.extend(choices.split('|').map(|term| Term {
                text: term.trim_end_matches('*'),
                may_go_on: term.ends_with('*'),
                symptom,
                topic,
                group,
                groups: groups.len(),
            }));
        }
    }
    let texts = terms.iter().map(|term| term.text);
    let searcher = AhoCorasick::builder().ascii_case_insensitive(true).build(texts);
    (searcher.expect("the terms are constants"), terms)
});

/// Whether a person wrote the line. Programs print such words too, in lists, settings and advice.
fn is_written(text: &str) -> bool {
    static PRINTED: Pattern = Pattern::new(
        r#"(?x) ^\s*(?: \[(?:[a-z/-]+|WARNING[^\]]*|ERROR[^\]]*)\]\ [A-Z:] | -\ \[[\ xX]\] | [$|{] | --? [a-z] | TASK\ \[
        | (?:Normal|Warning)\ \ | [A-Z]{4}\[\d )"#,
    );
    let is_word = |token: &&str| {
        let word = token.trim_matches(|c: char| c.is_ascii_punctuation());
        !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'\'')
    };
    let words = text.split_whitespace().filter(is_word).count();
    let is_title = text.contains("[bitnami") || text.contains("[bug]");
    let others =
        text.split_whitespace().filter(|token| token.contains(char::is_alphabetic)).count() - words;
    words >= 3 && words > others && (is_title || !PRINTED.is_in(text))
}

/// Whether the term stands there as a word, and not inside a flag, a path or a longer word.
fn stands_alone(term: &Term, clause: &str, at: usize) -> bool {
    let is_joint = |byte: &u8| byte.is_ascii_alphanumeric() || b"_=".contains(byte);
    let (before, after) = (&clause.as_bytes()[..at], &clause.as_bytes()[at + term.text.len()..]);
    let begins = term.text.starts_with("n't") || !before.last().is_some_and(is_joint);
    let word = clause[..at].rsplit(' ').next().unwrap_or("");
    let is_code = word.starts_with("--") || word.matches('/').count() > 1;
    begins && !is_code && (term.may_go_on || !after.first().is_some_and(is_joint))
}

pub(super) fn find(text: &str) -> Vec<Found> {
    static CLAUSE_END: Pattern = Pattern::new(r"[.!?] | but | while | although ");
    static ALL_CLEAR: Pattern = Pattern::new(
        r"(?i)\b(?:is|are|was|were|looks?|seems?|works?) (?:all )?(?:fine|ok|okay|normal|valid|correct|good|open)\b",
    );
    let mut found: Vec<Found> = Vec::new();
    if !is_written(text) {
        return found;
    }
    let (searcher, terms) = &*TERMS;
    let mut from = 0;
    for end in CLAUSE_END.ranges(text).chain(std::iter::once(text.len()..text.len())) {
        let (start, clause) = (from, &text[from..end.start]);
        from = end.end;
        if ALL_CLEAR.is_in(clause) {
            continue;
        }
        // Where each group of each topic was last seen.
        let mut seen: BTreeMap<(usize, usize), usize> = BTreeMap::new();
        // The negation in "does not match" belongs to that term, and denies nothing after it.
        let mut spent = 0;
        for hit in searcher.find_overlapping_iter(clause) {
            let (term, at) = (&terms[hit.pattern().as_usize()], hit.start());
            if !stands_alone(term, clause, at) || is_denied(&clause[spent.min(at)..at]) {
                continue;
            }
            if term.text.contains("not ") || term.text.contains("n't") {
                spent = hit.end();
            }
            seen.insert((term.topic, term.group), at);
            let is_near = |group| {
                seen.get(&(term.topic, group)).is_some_and(|it| it.abs_diff(at) <= SPAN_BYTES_MAX)
            };
            if (0..term.groups).all(is_near) && !found.iter().any(|it| term.symptom.is(&it.what)) {
                let what = What::Symptom(term.symptom);
                found.push(Found { at: start, what, template: term.text, by: None });
            }
        }
    }
    found
}
