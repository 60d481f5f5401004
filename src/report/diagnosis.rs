//! Applies every rule, and ranks what they find.

use std::collections::BTreeSet;

use super::answer::{Cause, Certainty, Diagnosis, Evidence, Note, Origin, Quote, Span, spans};
use super::case::Case;
use super::causes::{Finding, RULES, Strength, mark};
use super::facts::What;
use super::stand_ins::stand_ins;
use super::trial;
use super::understood::{mixed_clusters, paste_next, understood};

/// With at most six lines of evidence each, their marks last from A to Z.
const CAUSES_MAX: usize = 4;

pub(super) fn diagnose<'a>(case: &'a Case<'a>) -> Diagnosis {
    let mut findings: Vec<(&str, Finding)> =
        RULES.iter().filter_map(|rule| Some((rule.id, (rule.find)(case)?))).collect();
    findings.sort_by_key(|(_, finding)| finding.strength);
    // Beside a proof, a guess only distracts.
    if findings.first().is_some_and(|(_, best)| best.strength == Strength::Proven) {
        findings.retain(|(_, finding)| finding.strength != Strength::Conceivable);
    }
    findings.truncate(CAUSES_MAX);
    for (place, (_, finding)) in findings.iter_mut().enumerate() {
        if is_outshone(case, finding, place) {
            finding.strength = Strength::Likely;
        }
    }
    let mut marked = Vec::new();
    let causes: Vec<Cause> =
        findings.into_iter().map(|(id, finding)| cause(case, id, finding, &mut marked)).collect();

    let (harmless, unrelated) = (remarks(case, true, &causes), remarks(case, false, &causes));
    let is_unsolved = causes.is_empty();
    let errors = case
        .facts
        .errors
        .iter()
        .filter(|_| is_unsolved && !case.anonymous)
        .map(|(origin, text)| Quote { origin: *origin, text: text.clone() });
    Diagnosis {
        understood: understood(case),
        warnings: Vec::from_iter(mixed_clusters(case)),
        is_anonymous: case.anonymous,
        stand_ins: stand_ins(case),
        causes,
        harmless,
        unrelated,
        errors: errors.collect(),
        paste_next: if is_unsolved { paste_next(case) } else { Vec::new() },
    }
}

/// Whether a finding, though true, may be only a bystander to other trouble, or its consequence.
fn is_outshone(case: &Case<'_>, finding: &Finding, place: usize) -> bool {
    let ends_a_process =
        || case.all(What::is_fatal).any(|event| finding.evidence.contains(&event.origin));
    match finding.strength {
        Strength::Proven => place > 0 && !ends_a_process(),
        Strength::Aside => place > 0 || case.has_unrelated_trouble(),
        Strength::Likely | Strength::Conceivable => false,
    }
}

/// `marked` holds the lines that have a mark so far, so that a line has one mark in all causes.
fn cause(case: &Case<'_>, id: &str, finding: Finding, marked: &mut Vec<Origin>) -> Cause {
    let cite = |&origin: &Origin| Evidence { mark: mark(marked, origin), origin };
    let evidence: Vec<Evidence> = finding.evidence.iter().map(cite).collect();
    let explanation = spans(&finding.explanation).into_iter().map(|span| match span {
        Span::Text(text) => text.to_owned(),
        Span::Code(code) => format!("`{code}`"),
        Span::Mark(own) => evidence
            .get(own as usize - 'A' as usize)
            .map_or(String::new(), |evidence| format!("[{}]", evidence.mark)),
    });
    let is_shown = matches!(finding.strength, Strength::Proven | Strength::Aside);
    Cause {
        id: id.to_owned(),
        certainty: if is_shown { Certainty::Shown } else { Certainty::Possible },
        explanation: explanation.collect(),
        risk: finding.risk.to_owned(),
        reproduction: trial::reproduce(case, &finding),
        fix: trial::try_fix(&finding.script),
        settle: (!is_shown).then_some(finding.settle),
        title: finding.title,
        evidence,
    }
}

fn remarks(case: &Case<'_>, harmless: bool, causes: &[Cause]) -> Vec<Note> {
    let is_free = |id: &str| causes.iter().all(|cause| cause.id != id);
    let mut told = BTreeSet::new();
    let notes = case.facts.events.iter().filter_map(|event| {
        let (is_harmless, meaning) = match &event.what {
            What::Remark(remark) => (remark.harmless, remark.meaning),
            What::Campaign { .. } if causes.is_empty() && case.health.campaign.is_empty() => (true, "An election at a start, or when a leader stops, is normal. This one ended with a leader."),
            What::LearnerBehind if is_free("learner-not-ready") => (true, "A promotion is refused until the learner has caught up. A later one succeeded."),
            What::SlowRequest { .. } if causes.is_empty() => (true, "A request now and then takes over 100 ms. That alone shows no fault."),
            What::RemovedSelf if is_free("removed-member-restart") => (true, "A member that is removed stops with this message, as it should. Do not start it again on that data."),
            What::Unreachable { .. } if causes.is_empty() && case.peer(event).is_some_and(|who| case.health.down.contains_key(&who)) => {
                (false, "A member does not answer, and seems not to be running. The reason would be in its own log.")
            }
            _ => return None,
        };
        (is_harmless == harmless && told.insert(meaning)).then(|| Note { origin: Some(event.origin), text: meaning.to_owned() })
    });
    notes.collect()
}
