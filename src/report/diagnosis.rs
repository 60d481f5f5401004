//! Applies every rule, and ranks what they find.

use std::collections::BTreeSet;

use super::answer::{Cause, Certainty, Diagnosis, Evidence, Note, Origin, Quote, Span, spans};
use super::case::Case;
use super::causes::{Finding, RULES, Rule, Strength, mark};
use super::facts::What;
use super::stand_ins::stand_ins;
use super::trial;
use super::understood::{mingled_logs, mixed_clusters, paste_next, understood};

/// The most causes that are shown. Each cites at most six lines, so the letters A to Z are enough.
const CAUSES_MAX: usize = 4;

pub(super) fn diagnose<'a>(case: &'a Case<'a>) -> Diagnosis {
    let mut findings = ranked(case, RULES);
    // The stronger the best finding is, the fewer guesses are shown beside it.
    let weakest = match findings.first().map(|(_, best)| best.strength) {
        Some(Strength::Proven) => Strength::Over,
        Some(Strength::Likely) => Strength::Conceivable,
        Some(Strength::Usual) => Strength::Usual,
        _ => Strength::Faint,
    };
    findings.retain(|(_, finding)| finding.strength <= weakest);
    findings.truncate(CAUSES_MAX);
    let has_root = findings
        .iter()
        .any(|(rule, finding)| rule.layer.is_root() && finding.strength <= Strength::Likely);
    for (place, (rule, finding)) in findings.iter_mut().enumerate() {
        if is_outshone(case, finding, place) || (has_root && rule.layer.is_broad()) {
            finding.strength = Strength::Likely;
        }
    }
    // An error that ends a member ranks above the outage that follows from it.
    let is_fatal_root = |(rule, finding): &(&Rule, Finding)| {
        rule.layer.is_root()
            && finding.strength <= Strength::Likely
            && ends_a_process(case, finding)
    };
    if findings.first().is_some_and(|(rule, _)| rule.layer.is_broad())
        && let Some(root) = findings.iter().position(is_fatal_root)
    {
        findings[..=root].rotate_right(1);
    }
    let mut marked = Vec::new();
    let causes: Vec<Cause> = findings
        .into_iter()
        .map(|(rule, finding)| cause(case, rule.id, finding, &mut marked))
        .collect();

    let (harmless, unrelated) = (remarks(case, true, &causes), remarks(case, false, &causes));
    let is_unsolved = causes.is_empty();
    let errors = case
        .facts
        .errors
        .iter()
        .filter(|_| is_unsolved && !case.anonymous)
        .map(|(origin, text)| Quote { origin: *origin, text: super::masking::masked(text) });
    Diagnosis {
        understood: understood(case),
        warnings: mixed_clusters(case).into_iter().chain(mingled_logs(case)).collect(),
        is_anonymous: case.anonymous,
        stand_ins: stand_ins(case),
        causes,
        harmless,
        unrelated,
        errors: errors.collect(),
        paste_next: if is_unsolved { paste_next(case) } else { Vec::new() },
    }
}

/// What the rules find, best first. A finding's place depends on no other rule.
fn ranked<'a, 'r>(case: &'a Case<'a>, rules: &[&'r Rule]) -> Vec<(&'r Rule, Finding)> {
    let mut findings: Vec<(&Rule, Finding)> =
        rules.iter().filter_map(|rule| Some((*rule, (rule.find)(case)?))).collect();
    findings.sort_by_key(|(rule, finding)| (finding.strength, rule.layer, rule.id));
    findings
}

fn ends_a_process(case: &Case<'_>, finding: &Finding) -> bool {
    case.all(What::is_fatal).any(|event| finding.evidence.contains(&event.origin))
}

/// Whether a finding, though true, may be unrelated to the report's main trouble, or caused by it.
fn is_outshone(case: &Case<'_>, finding: &Finding, place: usize) -> bool {
    match finding.strength {
        Strength::Proven => place > 0 && !ends_a_process(case, finding),
        Strength::Aside => place > 0 || case.has_unrelated_trouble(),
        _ => false,
    }
}

/// Turns a finding into a cause. `marked` lists the lines that already have a letter, so that a
/// line gets the same letter in every cause.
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
    let (fix, alternatives) = trial::try_fixes(case, &finding.script);
    Cause {
        id: id.to_owned(),
        certainty: if is_shown { Certainty::Shown } else { Certainty::Possible },
        explanation: explanation.collect(),
        risk: finding.risk.to_owned(),
        reproduction: trial::reproduce(case, id, &finding),
        fix,
        alternatives,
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
            What::Campaign { .. } if causes.is_empty() && case.health.campaign.is_empty() => (
                true,
                "An election at a start, or when a leader stops, is normal. This one ended with a \
                 leader.",
            ),
            What::LearnerBehind if is_free("learner-not-ready") => (
                true,
                "A promotion is refused until the learner has caught up. A later one succeeded.",
            ),
            What::SlowRequest { .. } if causes.is_empty() => {
                (true, "A request now and then takes over 100 ms. That alone shows no fault.")
            }
            What::RemovedSelf if is_free("removed-member-restart") => (
                true,
                "A member that is removed stops with this message, as it should. Do not start it \
                 again on that data.",
            ),
            What::Unreachable { .. }
                if causes.is_empty()
                    && case.peer(event).is_some_and(|who| case.health.down.contains_key(&who)) =>
            {
                (
                    false,
                    "A member does not answer, and seems not to be running. The reason would be in \
                     its own log.",
                )
            }
            _ => return None,
        };
        (is_harmless == harmless && told.insert(meaning))
            .then(|| Note { origin: Some(event.origin), text: meaning.to_owned() })
    });
    notes.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::{Corrections, File, Report};

    #[test]
    fn no_rule_changes_the_order_or_the_strength_of_the_others() {
        let text = "Three members, and two of them were powered off.\n2024-02-01 10:00:01.000000 W \
            | wal: sync duration of 1.2s, expected less than 1s\n2024-02-01 10:00:02.000000 E | \
            etcdserver: publish error: etcdserver: request timed out\n2024-02-01 10:00:03.000000 W \
            | rafthttp: the clock difference against peer 51c07be3a9d2f814 is too high [3.2s > \
            1s]\nError: etcdserver: unhealthy cluster\n";
        let file = File { name: "paste".into(), text: text.into() };
        let report = Report::read(&[file], &mut |_| {}).unwrap();
        let case = Case::new(&report.facts, &report.cluster, &Corrections::default(), false);
        let order = |rules: &[&Rule]| -> Vec<(&str, Strength)> {
            ranked(&case, rules).iter().map(|(rule, found)| (rule.id, found.strength)).collect()
        };
        let whole = order(RULES);
        assert!(whole.len() > 3, "{whole:?}");
        for left_out in RULES {
            let rest: Vec<&Rule> =
                RULES.iter().rev().copied().filter(|rule| rule.id != left_out.id).collect();
            let expected = whole.iter().filter(|(id, _)| *id != left_out.id);
            assert!(order(&rest).iter().eq(expected), "{}", left_out.id);
        }
    }
}
