//! A supervisor's steps that change nothing.

use super::Steps;
use super::steps::LIST;
use crate::report::plan::{Look, Outside};
use crate::report::script::Machine;
use crate::report::words::counted;

impl Steps<'_> {
    pub(super) fn look(&mut self) {
        let (job, client, via) = (self.job, self.supervisor.client(), &self.via);
        let has_shell = self.supervisor.workstation().is_none();
        let (on, expected) = match &job.plan.look {
            Look::Log { on, words } => (on, format!("The log of {on} has `{words}`.")),
            Look::Members { expected } | Look::Alarms { expected } => (via, expected.clone()),
            Look::Hashes => (via, "It shows that the members' keys differ.".into()),
            Look::Certificates(on) => (on, format!("It shows the certificates' state on {on}.")),
            Look::Space(on) => (on, "The disk has little or no room left.".into()),
            Look::Owner(on) => (on, "It shows who may use the data directory.".into()),
            Look::Port { on, port } => (on, format!("It shows what holds port {port}.")),
            Look::Command { on, expected, .. } if has_shell => (on, expected.clone()),
            Look::Command { on, .. } => (on, format!("The log of {on} ends as the report's does.")),
        };
        let command = match &job.plan.look {
            Look::Members { .. } => LIST.to_owned(),
            Look::Alarms { .. } => {
                format!("{}\n{}", client.alarm("list"), client.status("\"$via\""))
            }
            Look::Hashes => client.show_hashes().to_owned(),
            look => self.supervisor.show(job, look),
        };
        let count = match self.has_quorum() {
            true => "A majority of the voters should be healthy.",
            false => "Without a quorum, none is healthy.",
        };
        let instruction = format!(
            "Confirm the cause, and count the healthy members. This changes nothing. Run every \
             step in bash. {}",
            self.supervisor.needs()
        );
        let task = self
            .task(on, instruction)
            .run(format!("set +e\n{command}"))
            .run("count_voters\necho \"$healthy of $voters voters are healthy.\"")
            .check("", format!("{expected} {count}"));
        self.tasks.push(task);
    }

    pub(super) fn outside(&mut self, step: &Outside) {
        let mut task = super::outside(self.job, step);
        // A health check is used if the step has no check, or if the members have no shell to run
        // it in.
        if self.supervisor.workstation().is_some() || step.check.is_none() {
            task = self.with_health_check(self.task(&step.on, &step.instruction));
        }
        self.tasks.push(task);
    }

    /// Ends the plan at an action for which no command is known to be safe.
    pub(super) fn refer_to_manual(&mut self, why: &str) {
        self.back_up(&self.via.clone());
        let manual = self.supervisor.manual(self.job);
        let instruction = format!(
            "{why} Raftlab has no safe commands for this, so follow the manual of {}: {}",
            manual.of, manual.address
        );
        self.tasks.push(self.with_health_check(self.task(&self.via, instruction)));
    }

    pub(crate) fn await_voter(&mut self, member: &Machine) {
        let instruction = format!(
            "Wait until {member} has caught up. {} then makes it a voter.",
            self.supervisor.manual(self.job).of
        );
        let task = self
            .task_about(&self.via, member, instruction)
            .define("votes", "votes() { look_up; echo \"$row\" | grep -q ' started, .*, false$'; }")
            .run(format!("retry votes || fail '{member} is no voter yet. Read its log.'"))
            .check(LIST, format!("The row of {member} ends in `false`, so it is a voter."));
        self.tasks.push(task);
        self.note_joined(member);
    }

    pub(super) fn verify(&mut self) {
        let voters = counted(self.job.plan.voters.len(), "voter");
        let size = match self.job.case.voters {
            Some(_) => format!("It lists {voters}"),
            None => "It lists all of your members".to_owned(),
        };
        let task = self
            .task(&self.via, "Check that every voter is healthy.")
            .define("all_serve", "all_serve() { count_voters && [ \"$healthy\" = \"$voters\" ]; }")
            .run("retry all_serve || fail 'not every voter is healthy.'")
            .run(format!("{LIST}\n{}", self.supervisor.client().alarm("list")))
            .run("echo \"All $voters voters are healthy.\"")
            .check("", format!("{size} and no alarm, and says that all are healthy."));
        self.tasks.push(task);
    }
}
