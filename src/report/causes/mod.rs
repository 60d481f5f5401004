//! One rule for each cause, over the facts alone.

mod advertise_url_missing;
mod already_bootstrapped;
mod apply_stalled;
mod clock_drift;
mod cluster_id_mismatch;
mod disruptive_rejoin;
mod initial_cluster_mismatch;
mod join;
mod learner_not_ready;
mod member_count_unequal;
mod member_not_added;
mod peer_unreachable;
mod port_conflict;
mod quorum_lost;
mod reconfig_refused;
mod removed_member_restart;
mod slow_disk;
mod unexpanded_variable;
mod unstarted_member_blocks_quorum;
mod wiped_member_log_lost;

use super::answer::Origin;
use super::case::Case;
use super::facts::{Event, Symptom};
use super::script::{Script, Texts};
use super::words::sentences;

type Find = for<'a> fn(&'a Case<'a>) -> Option<Finding>;

pub(super) struct Rule {
    pub id: &'static str,
    pub find: Find,
    /// The message that only this cause brings about, if there is one.
    pub symptom: Option<&'static Symptom>,
}

const fn rule(id: &'static str, find: Find) -> Rule {
    Rule { id, find, symptom: None }
}

impl Rule {
    const fn named_by(self, symptom: &'static Symptom) -> Self {
        Self { symptom: Some(symptom), ..self }
    }
}

/// Among equally strong findings, one that can bring about another stands above it.
pub(super) static RULES: &[Rule] = &[
    rule("unexpanded-variable", unexpanded_variable::find),
    rule("removed-member-restart", removed_member_restart::find),
    rule("wiped-member-log-lost", wiped_member_log_lost::find),
    rule("already-bootstrapped", already_bootstrapped::find)
        .named_by(&already_bootstrapped::SYMPTOM),
    rule("member-not-added", member_not_added::find),
    rule("member-count-unequal", member_count_unequal::find),
    rule("initial-cluster-mismatch", initial_cluster_mismatch::find),
    rule("advertise-url-missing", advertise_url_missing::find),
    rule("port-conflict", port_conflict::find),
    rule("cluster-id-mismatch", cluster_id_mismatch::find),
    rule("learner-not-ready", learner_not_ready::find),
    rule("unstarted-member-blocks-quorum", unstarted_member_blocks_quorum::find),
    rule("reconfig-refused", reconfig_refused::find),
    rule("quorum-lost", quorum_lost::find),
    rule("disruptive-rejoin", disruptive_rejoin::find),
    rule("peer-unreachable", peer_unreachable::find),
    rule("slow-disk", slow_disk::find),
    rule("apply-stalled", apply_stalled::find),
    rule("clock-drift", clock_drift::find),
];

/// How well a cause explains the report, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    Proven,
    /// The report points to it, and lacks the line that would prove it.
    Likely,
    /// Proven, but over by now, or unable to explain the other findings.
    Aside,
    Conceivable,
}

impl Strength {
    /// For a message that has only one meaning.
    fn of(case: &Case<'_>, event: &Event) -> Self {
        match (event.hearsay, case.recovery(event)) {
            (true, _) => Self::Likely,
            (false, Some(_)) => Self::Aside,
            (false, None) => Self::Proven,
        }
    }

    fn proven_if(is_proven: bool) -> Self {
        if is_proven { Self::Proven } else { Self::Likely }
    }
}

pub(super) struct Finding {
    pub strength: Strength,
    pub title: String,
    /// `[A]` is the first of `evidence`, and so on.
    pub explanation: String,
    pub evidence: Vec<Origin>,
    pub risk: &'static str,
    /// What would prove it or rule it out.
    pub settle: String,
    pub script: Texts,
}

const NO_RISK: &str = "No data is at risk.";

/// The letter of a line among those marked so far, which it joins if it is new.
pub(super) fn mark(marked: &mut Vec<Origin>, line: Origin) -> char {
    if !marked.contains(&line) {
        marked.push(line);
    }
    ('A'..='Z').zip(marked).find(|(_, known)| **known == line).map_or('Z', |(mark, _)| mark)
}

/// An explanation in the making.
#[derive(Default)]
struct Account {
    text: String,
    evidence: Vec<Origin>,
}

impl Account {
    /// Adds a sentence, in which each `[]` cites the next of these lines.
    fn say(&mut self, sentence: impl AsRef<str>, lines: &[Origin]) {
        let mut sentence = sentence.as_ref().to_owned();
        for line in lines {
            let mark = mark(&mut self.evidence, *line);
            sentence = sentence.replacen("[]", &format!("[{mark}]"), 1);
        }
        self.text += if self.text.is_empty() { "" } else { " " };
        self.text += &sentence;
    }

    fn note_recovery(&mut self, case: &Case<'_>, event: &Event) {
        if let Some(published) = case.recovery(event) {
            self.say("It has started properly since [], so this may be over.", &[published.origin]);
        }
    }

    fn conclude(
        self,
        strength: Strength,
        title: String,
        risk: &'static str,
        settle: impl AsRef<str>,
        script: Script<'_>,
    ) -> Option<Finding> {
        let title = sentences(&title);
        let (explanation, settle) = (sentences(&self.text), sentences(settle.as_ref()));
        Some(Finding {
            strength,
            script: script.finish(&title),
            title,
            explanation,
            evidence: self.evidence,
            risk,
            settle,
        })
    }
}

fn quorum(voters: usize) -> usize {
    voters / 2 + 1
}
