//! The parts of reproductions and plans that several causes share.

use super::quorum;
use super::surroundings::serving;
use crate::limits::REPRODUCTION_VOTERS;
use crate::report::case::Case;
use crate::report::cluster::Who;
use crate::report::deployment::Deployment;
use crate::report::facts::{Event, Voice};
use crate::report::plan::{Action, Look, Outside, Plan};
use crate::report::script::{Machine, Script};
use crate::report::words::listed;

/// The machines of a reproduction.
pub(super) struct Parts {
    /// Never empty.
    pub faulty: Vec<Machine>,
    pub others: Vec<Machine>,
    pub all: Vec<Machine>,
}

impl Parts {
    /// Chooses the machines: the members at fault, and at least `sound` healthy ones.
    pub(super) fn new(script: &mut Script<'_>, faulty: &[Option<Who>], sound: usize) -> Self {
        let faulty = faulty.iter().take(REPRODUCTION_VOTERS - sound);
        let faulty: Vec<Machine> = faulty.map(|who| script.machine(*who)).collect();
        let count = script.voters(faulty.len() + sound);
        let others = script.others(count - faulty.len());
        Self { all: [&others[..], &faulty].concat(), faulty, others }
    }

    /// Starts the others as a new cluster. Returns them if they can serve without the rest.
    pub(super) fn start_others(&self, script: &mut Script<'_>) -> Vec<Machine> {
        if self.others.len() < quorum(self.all.len()) {
            self.others.iter().for_each(|other| script.run(&script.launch(other, &self.all)));
            return Vec::new();
        }
        script.boot(&self.others, &self.all);
        self.others.clone()
    }

    /// Starts all members. The first one at fault is a follower, if the rest make a quorum without
    /// it.
    pub(super) fn boot(&self, script: &mut Script<'_>) {
        let rest = [&self.others[..], &self.faulty[1..]].concat();
        script.boot_with_follower(&self.faulty[0], &rest, &self.all);
    }

    /// Wipes the data of every member at fault except the first.
    pub(super) fn wipe_the_rest(&self, script: &mut Script<'_>) {
        for member in &self.faulty[1..] {
            script.say(format!("{member} loses its data too."));
            script.crash(member);
            script.line(format!("wipe {member}"));
            script.start_again(member);
            script.line("wait 2s");
            script.crash(member);
        }
    }

    /// Gives each member at fault a new identity. `sign` is what points to the first one.
    pub(super) fn replacement(&self, sign: &Event) -> Plan {
        let member = &self.faulty[0];
        let look = if sign.what.is_said_by(Voice::Reporter) {
            Look::Members { expected: format!("It lists {member}, which does not serve.") }
        } else {
            in_log(member, sign)
        };
        Plan::new(
            format!("Give {} a new identity, and a fresh copy of the data.", names(&self.faulty)),
            look,
            &self.others,
            self.faulty.iter().cloned().map(Action::Replace),
            &self.all,
        )
    }
}

pub(super) fn names(machines: &[Machine]) -> String {
    listed(&machines.iter().map(|machine| &machine.name).collect::<Vec<_>>())
}

/// Looks for the report's own line in the member's log.
pub(super) fn in_log(on: &Machine, event: &Event) -> Look {
    // The reporter's own words are not in any log, so the step searches for errors instead.
    let words = if event.what.is_said_by(Voice::Reporter) { "error" } else { event.words() };
    Look::Log { on: on.clone(), words: words.to_owned() }
}

/// A step outside etcd. `check` is a command and what it should print.
pub(super) fn outside(
    on: &Machine,
    instruction: impl Into<String>,
    check: Option<(&str, &str)>,
    effect: impl IntoIterator<Item = String>,
) -> Action {
    Action::Outside(Outside {
        on: on.clone(),
        instruction: instruction.into(),
        check: check.map(|(command, expected)| (command.to_owned(), expected.to_owned())),
        effect: effect.into_iter().collect(),
    })
}

/// The fix of a cause that lies outside the simulator, and that needs no step of etcd's.
pub(super) struct Remedy {
    /// What follows "the simulator has no".
    pub lacks: &'static str,
    pub summary: &'static str,
    pub seen: Seen,
    pub instruction: &'static str,
}

/// Where the operator can confirm the fault.
pub(super) enum Seen {
    InLog,
    /// The log has these words, whatever the report quotes.
    InLogAs(&'static str),
    /// etcd has never run, so it has no log.
    AsAbsence,
    /// No member runs at all.
    AsNoCluster,
    /// A command that changes nothing, and what it prints during the fault.
    By(&'static str, &'static str),
}

impl Remedy {
    pub(super) fn script<'a>(&self, case: &'a Case<'a>, sign: &Event) -> Script<'a> {
        self.script_with(case, sign, &[])
    }

    /// `more` are sentences that follow the instruction in this case only.
    pub(super) fn script_with<'a>(
        &self,
        case: &'a Case<'a>,
        sign: &Event,
        more: &[&str],
    ) -> Script<'a> {
        let mut script = Script::new(case);
        script.cannot_simulate(self.lacks);
        let (member, others, all) = script.around(case.author(sign), 1);
        let look = match self.seen {
            Seen::InLog => in_log(&member, sign),
            Seen::InLogAs(words) => Look::Log { on: member.clone(), words: words.into() },
            Seen::AsAbsence => Look::Members { expected: format!("{member} does not serve.") },
            Seen::AsNoCluster => Look::Members { expected: "No member answers.".into() },
            Seen::By(command, expected) => Look::Command {
                on: member.clone(),
                command: command.into(),
                expected: expected.into(),
            },
        };
        let healthy =
            if matches!(self.seen, Seen::AsNoCluster) { &[] } else { serving(&others, &all) };
        let mut sentences = [&[self.instruction], more].concat();
        sentences.push(match case.deployment {
            Some(Deployment::K3s | Deployment::Rke2) => "Then start the server's service.",
            _ => "Then start etcd in its usual way, unless it starts by itself.",
        });
        if !healthy.is_empty() {
            sentences.push("Restart a member that still serves only while all the others do.");
        }
        let instruction = sentences.join(" ");
        script.plan(Plan::new(
            self.summary,
            look,
            healthy,
            [outside(&member, instruction, None, [])],
            &all,
        ));
        script
    }
}
