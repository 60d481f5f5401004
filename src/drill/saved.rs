//! What the page stores of an attempt. Running its commands again brings everything else back.

use super::variation::Edition;
use super::{Attempt, Case, Command, Draft};
use crate::session::stored::newer_format;
use serde::{Deserialize, Serialize};

/// Format 1 lacks the fields that have a default.
const FORMAT: u64 = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    #[default]
    Open,
    Repaired,
    GivenUp,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Saved {
    format: u64,
    #[serde(default)]
    edition: Edition,
    pub commands: Vec<Command>,
    /// Where the prompt is.
    host: String,
    /// How many have been shown.
    pub hints: usize,
    pub outcome: Outcome,
    /// Whether this attempt, or an earlier one at the same address, has ended in a repair.
    #[serde(default)]
    pub was_repaired: bool,
    /// What the editor holds, and has not saved.
    #[serde(default)]
    pub draft: Option<Draft>,
    /// What stands at the prompt, and has not run.
    #[serde(default)]
    pub typed: String,
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum UnreadableSave {
    #[error("a newer Raftlab has stored it")]
    Newer,
    #[error("it is damaged")]
    Damaged,
}

impl Saved {
    pub fn of(attempt: &Attempt, hints: usize, outcome: Outcome) -> Saved {
        Saved {
            format: FORMAT,
            edition: attempt.case.edition,
            commands: attempt.exchanges.iter().map(|it| it.command.clone()).collect(),
            host: attempt.host.clone(),
            hints,
            outcome,
            was_repaired: outcome == Outcome::Repaired,
            ..Saved::default()
        }
    }

    /// Whether there is anything to go on with.
    pub fn is_unfinished(&self) -> bool {
        let is_blank = self.commands.is_empty() && self.draft.is_none() && self.typed.is_empty();
        self.outcome == Outcome::Open && !is_blank
    }

    /// What stays stored when the attempt is forgotten: only that the drill was repaired once.
    pub fn forgotten(&self) -> Option<Saved> {
        let blank = Saved { format: FORMAT, edition: Edition::LATEST, ..Saved::default() };
        self.was_repaired.then_some(Saved { was_repaired: true, ..blank })
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("text and numbers are always JSON")
    }

    pub fn from_json(json: &str) -> Result<Saved, UnreadableSave> {
        if newer_format(json, FORMAT).is_some() {
            return Err(UnreadableSave::Newer);
        }
        let mut saved: Saved = serde_json::from_str(json).map_err(|_| UnreadableSave::Damaged)?;
        saved.was_repaired |= saved.outcome == Outcome::Repaired;
        Ok(saved)
    }

    /// Runs the commands again. With the attempt comes the reason, if one of them is refused now.
    pub fn resume(&self, case: Case) -> (Attempt, Option<String>) {
        let mut attempt = Attempt::begin(Case::in_edition(case.address, self.edition));
        let refusal = self.commands.iter().find_map(|command| attempt.run_again(command).err());
        if attempt.case.has_host(&self.host) {
            attempt.host.clone_from(&self.host);
        }
        (attempt, refusal)
    }
}
