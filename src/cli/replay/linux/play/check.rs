//! Goes through a scenario before anything starts, and stops at the first line that cannot be played.

use super::Run;
use crate::cli::replay::linux::stop::{Done, Stop, refuse, unknown};
use crate::cli::replay::linux::tools::{self, Needs};
use crate::cli::replay::linux::{guard, process};
use raftlab::etcd::expand_references;
use raftlab::scenario::{
    CommandLine, Condition, Counter, Group, NodeAction, NodeRef, Operand, Request, Scenario,
    Setting, Statement, Teaching,
};

/// The most that any of the scenario's tools needs.
pub fn needs(scenario: &Scenario) -> Needs {
    let of = |program: &str| tools::named(program).map(|tool| tool.needs);
    let is_apart = |char: char| !char.is_alphanumeric() && char != '-';
    let needs = scenario.steps.iter().filter_map(|step| match step.statement.unmeasured() {
        Statement::Command { words, .. } => of(&CommandLine::new(words).program),
        Statement::Shell { text, .. } => text.split(is_apart).filter_map(of).max(),
        _ => None,
    });
    needs.max().unwrap_or(Needs::Nothing)
}

/// `expect violation` tells the simulator's checkers what to allow, and none of them runs here.
pub fn is_for_checkers(statement: &Statement) -> bool {
    matches!(statement, Statement::Expect(Condition::Violation(_)))
}

fn impossible<T>(what: impl std::fmt::Display) -> Done<T> {
    refuse(format!("`{what}` is not possible on real etcd"))
}

impl Run<'_> {
    pub(super) fn check(&mut self, scenario: &Scenario) -> Done {
        for setting in &self.header.set {
            match setting {
                Setting::Heartbeat(_)
                | Setting::ElectionTimeout(_)
                | Setting::PreVote(_)
                | Setting::SnapshotCount(_)
                | Setting::RequestTimeout(_)
                | Setting::Host("etcd" | "tls", _) => {}
                Setting::Host("loopback", _) => self.needs_namespaces("`set loopback`")?,
                Setting::Host("config-files", _) => self.needs_namespaces("`set config-files`")?,
                other => return impossible(Statement::Set(other.clone())),
            }
        }
        // A `latency` line needs regions, so refusing regions refuses it too.
        if let Some(region) = self.header.regions.first() {
            return impossible(region);
        }
        // A refusal matters more than a skip, so it is reported even if it is on a later line.
        let mut skip = None;
        let is_first_round =
            |step: &&raftlab::scenario::Step| step.rounds.iter().all(|it| it.number == 1);
        for step in scenario.steps.iter().filter(is_first_round) {
            self.line = Some(step.line);
            match self.check_statement(&step.statement) {
                Err(stop @ Stop::Skipped(_)) => drop(skip.get_or_insert((step.line, stop))),
                other => other?,
            }
        }
        self.line = skip.as_ref().map(|(line, _)| *line);
        skip.map_or(Ok(()), |(_, stop)| Err(stop))
    }

    pub(super) fn needs_namespaces(&self, what: &str) -> Done {
        match &self.options.without_namespaces {
            Some(why) => Err(Stop::Skipped(format!("{what} needs namespaces, but {why}"))),
            None => Ok(()),
        }
    }

    fn check_statement(&mut self, statement: &Statement) -> Done {
        match statement {
            Statement::Measure { statement, .. } => self.check_statement(statement),
            _ if is_for_checkers(statement) => Ok(()),
            Statement::WaitUntil { condition, .. } | Statement::Expect(condition) => {
                check_condition(condition)
            }
            Statement::Command { host, words } => self.check_command(host, words),
            // A shell line could write a data directory by hand, with members at any address.
            Statement::Shell { .. } => self.needs_namespaces("a shell line"),
            Statement::Partition(_)
            | Statement::Cut(_)
            | Statement::CutOneWay(..)
            | Statement::Heal(_)
            | Statement::Node(NodeAction::Isolate, _) => {
                self.needs_namespaces("a network fault")?;
                let nft = process::system("nft").arg("--version").output();
                nft.map(drop).map_err(|_| Stop::Skipped("a network fault needs `nft`".into()))
            }
            Statement::Client {
                request:
                    Request::Change { .. } | Request::LeaveJoint | Request::Put { size: Some(_), .. },
                ..
            }
            | Statement::Node(NodeAction::Campaign | NodeAction::Snapshot, _) => {
                impossible(statement)
            }
            Statement::Client { request, background: true, via }
                if via.is_none() || matches!(request, Request::Add { .. }) =>
            {
                refuse("on real etcd, `&` needs `via`, and does not go with `add`")
            }
            Statement::Wait(_)
            | Statement::WaitBetween(_)
            | Statement::Say(_)
            | Statement::Teach(Teaching::Show(_))
            | Statement::Let { .. }
            | Statement::Node(..)
            | Statement::Client { .. }
            | Statement::Await => Ok(()),
            _ => impossible(statement),
        }
    }

    /// Vets a command before the replay starts. No host has a role yet, so the first host stands in
    /// for each role. The line is vetted again when it runs.
    fn check_command(&mut self, host: &NodeRef, words: &[String]) -> Done {
        let host = if let NodeRef::Name(name) = host { self.named(name) } else { None };
        let expand = |word: &String| {
            expand_references(word, |name, property, _| {
                Ok::<_, Stop>(Some(
                    self.url(self.named(name).unwrap_or(0), property).unwrap_or("1".into()),
                ))
            })
        };
        let line = CommandLine::new(&words.iter().map(expand).collect::<Done<Vec<_>>>()?);
        if let Some((name, _)) = line.variables.iter().find(|(name, _)| !guard::is_for_etcd(name)) {
            return unknown(name);
        }
        let host = host.unwrap_or(0);
        self.vet(host, &self.hosts[host].files.clone(), &line).map(drop)
    }
}

fn check_condition(condition: &Condition) -> Done {
    let is_seen =
        |counter: &Counter| [Counter::Term, Counter::Commit, Counter::Applied].contains(counter);
    let is_known = |operand: &Operand| match operand {
        Operand::Number(_) => true,
        Operand::Of(_, counter) => is_seen(counter),
    };
    match condition {
        Condition::All(parts) | Condition::Any(parts) => parts.iter().try_for_each(check_condition),
        Condition::Not(inner) | Condition::On(inner, _) => check_condition(inner),
        Condition::Compare(_, counter, _, operand) if is_seen(counter) && is_known(operand) => {
            Ok(())
        }
        Condition::Members(_, operand) if is_known(operand) => Ok(()),
        Condition::Leader
        | Condition::NoLeader
        | Condition::Settled
        | Condition::Is(..)
        | Condition::Same(..)
        | Condition::Different(..)
        | Condition::Voters(_)
        | Condition::Group(Group::Learners, _)
        | Condition::Reply(_)
        | Condition::Value(_)
        | Condition::NoValue
        | Condition::Logged(..)
        | Condition::Exit(_)
        | Condition::Output(_)
        | Condition::Exited(..) => Ok(()),
        _ => refuse(format!("`{condition}` cannot be observed on real etcd")),
    }
}
