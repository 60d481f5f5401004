//! Finds the symptoms that the reporter speaks of, and tells a statement from a denial or a question.

use super::topics;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::template::{Found, wordings};
use crate::report::facts::{Symptom, What};
use crate::report::pattern::Pattern;
use crate::report::text::{head, tail};

const SENTENCES_BYTES_MAX: usize = 4000;
const PLACES_PER_SYMPTOM_MAX: usize = 8;

static NEGATION: Pattern = Pattern::new(
    r"(?ix) \b(?: no | not | never | none | nor | neither | without | nothing | zero
    | ruled?\ out )\b | n't",
);

/// Whether what follows this text is denied. "No sign of" denies it. "It does not start after" and
/// "there is no leader, because" do not.
pub(super) fn is_denied(before: &str) -> bool {
    static SCOPE_ENDS: Pattern = Pattern::new(
        r"(?ix) [:;!?] | \.(?:\ |$) | ,\  | \ -\  | \b(?: because | due\ to | after | since | when(?:ever)?
        | once | but | until | unless | following | so | and\ (?:then|now|the|it|its|we|i|etcd)
        | (?:re)?(?:start|join|boot|work|respond|run+|com)(?:e|ed|ing)? | ready | healthy )\b",
    );
    let before = tail(before, 50);
    let scope = SCOPE_ENDS.ranges(before).last().map_or(0, |end| end.end);
    NEGATION.is_in(&before[before.ceil_char_boundary(scope)..])
}

/// Whether the text has words of this pattern that no negation precedes or interrupts.
pub(crate) fn affirms(said: &Pattern, text: &str) -> bool {
    said.ranges(text).take(PLACES_PER_SYMPTOM_MAX).any(|found| {
        let parts = text.get(..found.start).zip(text.get(found));
        parts.is_some_and(|(before, words)| !is_denied(before) && !NEGATION.is_in(words))
    })
}

/// The text with questions, suppositions, hopes and a template's comments blanked out. A question
/// such as "Why does it restart?" stays, because it treats the restarts as a fact.
fn statements(text: &str) -> Cow<'_, str> {
    static UNSTATED: Pattern = Pattern::new(
        r"(?ix) <!--.*?(?:-->|$)
        | (?:^|[.!?]\ ) \W* (?:is|are|was|could|can|might|would|should|does|do|did|will)\ [^.!?]*\?
        | \bif\ [^.!?]*\b(?:should|would|might)\b[^.!?]*
        | \b(?:i|we)\ (?:would\ )?(?:expect(?:ed)?|wonder)\ [^.!?,]*",
    );
    static PLEA: Pattern = Pattern::new(r"(?i)\b(?:you|anyone|someone|anybody|way|possible)\b");
    if !UNSTATED.is_in(text) {
        return text.into();
    }
    let blank = |found: &str| match found.ends_with('?') && PLEA.is_in(found) {
        true => found.to_owned(),
        false => format!("{}.", " ".repeat(found.len() - 1)),
    };
    // This takes two passes, because a match consumes the question mark that the next one starts
    // from.
    UNSTATED.replace(&UNSTATED.replace(text, blank), blank).into()
}

/// The sentence, or its half before or after "but", that has this place in it.
fn clause(text: &str, at: usize) -> Range<usize> {
    static END: Pattern = Pattern::new(r"[.!?;] | but ");
    let start = END.ranges(&text[..at]).last().map_or(0, |end| end.end);
    start..END.ranges(&text[at..]).next().map_or(text.len(), |end| at + end.start)
}

/// Finds the symptoms that the text describes. Vague mentions of a disk or a name count only if the
/// report names etcd.
pub(super) fn find(text: &str, is_of_etcd: bool) -> Vec<Found> {
    let text = &*statements(head(text, SENTENCES_BYTES_MAX));
    let mut found = phrases(text);
    let mut loose = if is_of_etcd { topics::find(text) } else { Vec::new() };
    loose.retain(|new| found.iter().all(|known| known.what != new.what));
    found.append(&mut loose);
    found
}

/// Finds symptoms by their phrases. These are common words, so they get a search of their own,
/// where they cannot hide one of etcd's messages.
fn phrases(text: &str) -> Vec<Found> {
    static SPOKEN: LazyLock<(AhoCorasick, Vec<(&str, &Symptom)>)> = LazyLock::new(|| {
        let words = wordings(true).map(|(wording, _)| wording);
        let searcher = AhoCorasick::builder().ascii_case_insensitive(true).build(words);
        (searcher.expect("the wordings are constants"), wordings(true).collect())
    });
    let (searcher, wordings) = &*SPOKEN;

    let mut places: Vec<(&'static Symptom, Vec<(usize, &'static str)>)> = Vec::new();
    for found in searcher.find_overlapping_iter(text) {
        let (template, symptom) = wordings[found.pattern().as_usize()];
        match places.iter_mut().find(|(known, _)| *known == symptom) {
            Some((_, all)) if all.len() == PLACES_PER_SYMPTOM_MAX => {}
            Some((_, all)) => all.push((found.start(), template)),
            None => places.push((symptom, vec![(found.start(), template)])),
        }
    }
    let fitting = places.into_iter().filter(|(symptom, _)| (symptom.fits)(text));
    let stated = fitting.filter_map(|(symptom, all)| {
        let (near, far): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|(at, _)| (symptom.fits)(&text[clause(text, *at)]));
        let mut places = if near.is_empty() { far } else { near }.into_iter();
        let (at, template) = places.find(|(at, _)| !is_denied(&text[..*at]))?;
        Some(Found { at, what: What::Symptom(symptom), template, by: None })
    });
    stated.collect()
}
