//! What a cause asks the operator to do, in terms that hold for every deployment.
//!
//! A plan says what must happen to which member. It names no backup and no wait: whoever renders it
//! adds those, so that no cause can forget one.

use super::causes::quorum;
use super::facts::Key;
use super::script::Machine;

#[derive(Clone)]
pub(crate) struct Plan {
    /// For an alternative, when to follow it instead, such as "If they are gone for good".
    pub condition: Option<String>,
    /// One sentence, such as "Remove c, and let it join again without its data."
    pub summary: String,
    pub look: Look,
    /// The voters that run, and that etcdctl can reach, when the plan begins.
    pub healthy: Vec<Machine>,
    pub actions: Vec<Action>,
    /// The voters once it is done. All must be healthy then, and take a write.
    pub voters: Vec<Machine>,
    /// The members that are listed without a vote when the plan begins.
    pub learners: Vec<Machine>,
    /// Scenario lines that fail while the fault lasts, for a fault that a health check would miss.
    pub proof: Vec<String>,
    /// What that proof shows, such as "the leader survives the same cut".
    pub proven: Option<String>,
    /// Sentences for afterwards, such as how to keep it from happening again.
    pub advice: Vec<String>,
    /// Whether the joining members are already listed as voters, and so raise the size of the
    /// quorum.
    pub(super) are_joiners_listed: bool,
}

/// The first step, which confirms the cause and changes nothing.
#[derive(Clone)]
pub(crate) enum Look {
    /// The member's log has these words.
    Log {
        on: Machine,
        words: String,
    },
    /// The list of members shows what the sentence says.
    Members {
        expected: String,
    },
    Alarms {
        expected: String,
    },
    Hashes,
    Certificates(Machine),
    Space(Machine),
    Owner(Machine),
    Port {
        on: Machine,
        port: u16,
    },
    /// A command for a host's shell that changes nothing, and what it prints during the fault.
    Command {
        on: Machine,
        command: String,
        expected: String,
    },
}

#[derive(Clone)]
pub(crate) enum Action {
    /// Starts a member with the data and the settings that it has, unless it runs.
    Start(Machine),
    Restart(Machine),
    /// Changes settings, or with `None` takes them out, and starts the member with them. A value
    /// may hold `Machine::peer`, `Machine::client` and `list_of`.
    Reconfigure {
        member: Machine,
        changes: Vec<(Key, Option<String>)>,
    },
    /// Gives a member a new identity and no data, whether or not the old one is still listed.
    Replace(Machine),
    /// Like `Replace`, for a member that is known to have been removed.
    Readmit(Machine),
    /// Starts a machine that has no data as a member. It is added first, unless it is listed, and
    /// promoted if it is among the plan's voters.
    Join(Machine),
    Promote(Machine),
    Remove(Machine),
    /// Registers the member's present peer URL, and starts it there.
    UpdateAddress(Machine),
    /// Starts a cluster that has never worked again, from empty directories.
    Refound(Vec<Machine>),
    /// Builds the plan's voters afresh, from this member's database. With `None` it takes the
    /// operator's snapshot, for which the reproduction calls `Script::save_snapshot`.
    Restore {
        from: Option<Machine>,
    },
    /// Makes one member the whole cluster. `lost` are gone for good. The plan's other healthy
    /// members are stopped, and come back only by `Readmit`.
    ForceNewCluster {
        survivor: Machine,
        lost: Vec<Machine>,
    },
    /// Drops all history before the present revision.
    Compact,
    Defragment(Machine),
    DisarmAlarms,
    /// Renews a member's certificates, and restarts it. `effect` holds the scenario lines that
    /// simulate issuing them.
    RenewCertificates {
        member: Machine,
        effect: Vec<String>,
    },
    /// Frees disk space, and starts the member. `effect` holds the scenario lines that simulate
    /// freeing it.
    FreeSpace {
        member: Machine,
        effect: Vec<String>,
    },
    /// Gives the data directory to the user that etcd runs as, and starts the member.
    OwnData(Machine),
    /// Starts the member with another release of etcd.
    UseRelease {
        member: Machine,
        line: (u8, u8),
    },
    Outside(Outside),
}

/// A step that etcd has no part in, such as opening a firewall.
#[derive(Clone)]
pub(crate) struct Outside {
    pub on: Machine,
    pub instruction: String,
    /// A command for a host's shell that changes nothing, and what it should print afterwards.
    pub check: Option<(String, String)>,
    /// The scenario lines that simulate the step.
    pub effect: Vec<String>,
}

/// Whether enough of the voters are among the members that run.
pub(crate) fn is_quorate(voters: &[Machine], up: &[Machine]) -> bool {
    voters.iter().filter(|voter| up.contains(voter)).count() >= quorum(voters.len())
}

impl Plan {
    pub(crate) fn new(
        summary: impl Into<String>,
        look: Look,
        healthy: &[Machine],
        actions: impl IntoIterator<Item = Action>,
        voters: &[Machine],
    ) -> Self {
        Self {
            condition: None,
            summary: summary.into(),
            look,
            healthy: healthy.to_vec(),
            actions: actions.into_iter().collect(),
            voters: voters.to_vec(),
            learners: Vec::new(),
            proof: Vec::new(),
            proven: None,
            advice: Vec::new(),
            are_joiners_listed: healthy.is_empty(),
        }
    }

    pub(crate) fn when(self, condition: impl Into<String>) -> Self {
        Self { condition: Some(condition.into()), ..self }
    }

    /// Adds scenario lines that must pass after the fix, and says what they show.
    pub(crate) fn proving(mut self, what: impl Into<String>, lines: impl Into<String>) -> Self {
        self.proof.push(lines.into());
        Self { proven: Some(what.into()), ..self }
    }

    pub(crate) fn advising(mut self, sentence: impl Into<String>) -> Self {
        self.advice.push(sentence.into());
        self
    }

    /// The voters that the cluster lists when the plan begins.
    pub(crate) fn voters_before(&self) -> Vec<Machine> {
        let mut voters = self.voters.clone();
        for action in &self.actions {
            match action {
                Action::Readmit(new) | Action::Promote(new) => voters.retain(|it| it != new),
                Action::Join(new) if !self.are_joiners_listed => voters.retain(|it| it != new),
                _ => {}
            }
        }
        let leaving = self.actions.iter().flat_map(|action| match action {
            Action::Remove(member) => std::slice::from_ref(member),
            Action::ForceNewCluster { lost, .. } => lost,
            _ => &[],
        });
        for member in leaving.chain(&self.healthy) {
            if !voters.contains(member) {
                voters.push(member.clone());
            }
        }
        voters.retain(|it| !self.learners.contains(it));
        voters
    }

    /// Whether a member that serves clients may still have the wrong keys. That is assumed in any
    /// plan that compares hashes or disarms alarms.
    pub(crate) fn suspects_keys(&self) -> bool {
        matches!(self.look, Look::Hashes)
            || self.actions.iter().any(|action| matches!(action, Action::DisarmAlarms))
    }

    /// Whether the healthy members are a majority when the plan begins.
    pub(crate) fn has_quorum(&self) -> bool {
        self.healthy.len() >= quorum(self.voters_before().len())
    }

    /// Adapts the plan if it would replace a member without a quorum, which cannot work.
    pub(crate) fn fitted_to_size(mut self) -> Self {
        let replaced = self.actions.iter().filter_map(|action| match action {
            Action::Replace(member) => Some(member.clone()),
            _ => None,
        });
        let lost: Vec<Machine> = replaced.collect();
        let is_first = matches!(self.actions.first(), Some(Action::Replace(_)));
        if !is_first || self.has_quorum() {
            return self;
        }
        self.actions.retain(|action| !matches!(action, Action::Replace(_)));
        let recovery = match &self.healthy[..] {
            // Its only peer is the member at fault, so no healthy member can be left behind.
            [survivor] if self.voters.len() == 2 => vec![
                Action::ForceNewCluster { survivor: survivor.clone(), lost: lost.clone() },
                Action::Readmit(lost[0].clone()),
            ],
            healthy => vec![Action::Restore { from: healthy.first().cloned() }],
        };
        self.actions.splice(..0, recovery);
        self
    }
}
