//! What a learner is shown once a drill is over.

use super::{Attempt, Command, Exchange, Verdict};
use crate::scenario::{Statement, edit};
use crate::trace::{counted, listed};

#[derive(Clone, Debug, PartialEq)]
pub struct Debrief {
    pub verdict: Verdict,
    /// What the verdict does not count, and the learner should know.
    pub remarks: Vec<String>,
    /// The drill's own solution, with its members' IDs and URLs written out.
    pub solution: Vec<Command>,
    /// The scenario of that solution. `None` if one of its lines is refused on this seed.
    pub solution_scenario: Option<String>,
}

impl Attempt {
    /// The same case, repaired by the drill's own solution.
    pub fn solved(&self) -> Result<Attempt, String> {
        let mut attempt = Attempt::begin(self.case.clone());
        self.case.solution.iter().try_for_each(|command| attempt.run(command))?;
        Ok(attempt)
    }

    pub fn debrief(&self) -> Debrief {
        let mut judge = self.judge();
        let (verdict, mut remarks) = (judge.verdict(), Vec::new());
        // The verdict has restarted the members that the learner touched. The others are left.
        let untouched = judge.members() - judge.touched();
        let fragile = verdict.is_repaired().then(|| judge.fails_on_restart(untouched));
        if let Some(host) = fragile.flatten() {
            remarks.push(format!(
                "The cluster would not outlast a restart of a member that you left running. When etcd \
                 on {host} was restarted as a test, the cluster did not recover. Look at that host's \
                 configuration."
            ));
        }
        let lost = &self.writes.beyond_saving;
        if !lost.is_empty() {
            remarks.push(format!(
                "{} on no disk and in no backup when the alert went off, and did not count: {}.",
                counted(lost.len(), "acknowledged write was", "acknowledged writes were"),
                listed(lost)
            ));
        }
        let solved = self.solved().ok();
        let as_run =
            |it: &Exchange| Command { host: it.command.host.clone(), text: it.line.clone() };
        let solution = solved.as_ref().map(|solved| solved.exchanges.iter().map(as_run).collect());
        Debrief {
            verdict,
            remarks,
            solution: solution.unwrap_or_else(|| self.case.solution.clone()),
            solution_scenario: solved.map(|solved| solved.scenario()),
        }
    }

    /// The set-up and the learner's commands as a scenario, with a caption after each risky step.
    pub fn scenario(&self) -> String {
        let say = |text: String| Statement::Say(text).to_string();
        let alert = &self.case.alert;
        let mut lines = vec![say(format!("The alert {} goes off: {}", alert.name, alert.text))];
        for exchange in &self.exchanges {
            lines.extend(exchange.command.lines());
            lines.extend(exchange.risks.iter().map(|risk| say(risk.to_string())));
        }
        edit::append(&self.case.set_up, &lines)
    }
}
