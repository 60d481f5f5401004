//! A person's work as the browser stores it: branches of scenario text, and the steps of Undo.

use super::history::{History, StoredStep};
use super::stored::newer_format;
use super::{FIRST_SCENARIO, Playhead};
use crate::limits;
use crate::scenario::{ParseError, Scenario, Statement, Step, Time};
use serde::{Deserialize, Serialize};

/// Format 1 lacks the fields that have a default.
const FORMAT: u64 = 2;

/// Stored as JSON with these very names, so a change to them needs a new format and a migration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Work {
    format: u64,
    pub branches: Vec<Branch>,
    pub current: usize,
    /// What is typed in the editor for the current branch, while it has a mistake.
    pub draft: Option<String>,
    /// Whether the latest change was typed. Such a step is kept even after it has been undone.
    #[serde(default)]
    pub(super) is_typed: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) undo: Vec<StoredStep>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) redo: Vec<StoredStep>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Branch {
    pub name: String,
    /// The last text that had no mistake.
    pub text: String,
    pub playhead_us: u64,
    /// See [`Playhead::bursts`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub playhead_bursts: Option<u32>,
    /// How far the run was watched, if that is past its last line.
    #[serde(default)]
    pub watched_us: u64,
    /// The branch's draft, while another branch is the current one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parked_draft: Option<String>,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum WorkError {
    #[error("this work was saved by a newer Raftlab, in format {0}. Reload the page to get it")]
    Newer(u64),
    #[error("this saved work is damaged")]
    Damaged,
}

impl Branch {
    pub fn playhead(&self) -> Playhead {
        Playhead {
            time: Time(self.playhead_us).min(limits::RUN_TIME),
            bursts: self.playhead_bursts,
        }
    }
}

impl Work {
    pub fn of(text: &str, playhead: Time) -> Work {
        Work::at(text, Playhead { time: playhead, bursts: None })
    }

    pub fn at(text: &str, playhead: Playhead) -> Work {
        let main = Branch {
            name: "main".to_owned(),
            text: text.to_owned(),
            playhead_us: playhead.time.0,
            playhead_bursts: playhead.bursts,
            ..Branch::default()
        };
        Work {
            format: FORMAT,
            branches: vec![main],
            current: 0,
            draft: None,
            is_typed: false,
            undo: Vec::new(),
            redo: Vec::new(),
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("work is plain data")
    }

    pub fn from_json(json: &str) -> Result<Work, WorkError> {
        if let Some(format) = newer_format(json, FORMAT) {
            return Err(WorkError::Newer(format));
        }
        (serde_json::from_str::<Work>(json).ok())
            .filter(|work| work.current < work.branches.len())
            .map(|work| Work { format: FORMAT, ..work })
            .ok_or(WorkError::Damaged)
    }

    pub fn branch(&self) -> &Branch {
        &self.branches[self.current]
    }

    pub(super) fn branch_mut(&mut self) -> &mut Branch {
        &mut self.branches[self.current]
    }

    /// The draft if there is one, and otherwise the current branch's text.
    pub fn editor_text(&self) -> &str {
        self.draft.as_deref().unwrap_or(&self.branch().text)
    }

    /// Every branch's text and draft.
    pub(super) fn texts(&self) -> Vec<&str> {
        let mut texts = Vec::from_iter(self.draft.as_deref());
        for branch in &self.branches {
            texts.push(&branch.text);
            texts.extend(branch.parked_draft.as_deref());
        }
        texts
    }

    /// Whether nothing in it has captions or runs any but the built-in host, even after an Undo.
    pub fn is_plain(&self) -> bool {
        let tells = |step: &Step| matches!(step.statement, Statement::Say(_) | Statement::Teach(_));
        let needs_more = |it: Scenario| {
            !crate::run::is_builtin(&it.header.settings()) || it.steps.iter().any(tells)
        };
        !self.has_scenario(&needs_more, &["etcd", "figure-2"])
    }

    /// Whether anything in it runs the model of etcd, even after an Undo.
    pub fn has_etcd(&self) -> bool {
        self.has_scenario(&|it| crate::etcd::version_of(&it.header.settings()).is_some(), &["etcd"])
    }

    /// Parsing every step of Undo would take too long, so there one of the `words` is enough.
    fn has_scenario(&self, is_wanted: &dyn Fn(Scenario) -> bool, words: &[&str]) -> bool {
        let has_word = |text: &&str| {
            let text = text.to_ascii_lowercase();
            words.iter().any(|word| text.contains(word))
        };
        let History { undo, redo } = History::stored_in(self);
        self.texts().iter().any(|text| crate::scenario::parse(text).is_ok_and(is_wanted))
            || [undo, redo].concat().iter().any(|step| step.texts().iter().any(has_word))
    }

    /// Whether it has nothing that `other` lacks, playheads aside.
    pub fn is_within(&self, other: &Work) -> bool {
        let is_same_history = self.undo == other.undo && self.redo == other.redo;
        self.texts() == other.texts() && (is_same_history || !self.has_history())
    }

    pub fn has_history(&self) -> bool {
        !(self.undo.is_empty() && self.redo.is_empty())
    }

    pub fn without_history(self) -> Work {
        Work { undo: Vec::new(), redo: Vec::new(), ..self }
    }

    /// A draft stays with the branch in which it was typed.
    pub(super) fn switch(&mut self, branch: usize) {
        self.branch_mut().parked_draft = self.draft.take();
        self.current = branch;
        self.draft = self.branch_mut().parked_draft.take();
    }

    /// Returns the new branch's place. It has the current one's playhead.
    pub(super) fn add_branch(&mut self, wanted_name: &str, text: String) -> usize {
        let numbered = (2..).map(|number| format!("{wanted_name} ({number})"));
        let mut names = std::iter::once(wanted_name.to_owned()).chain(numbered);
        let name = names.find(|name| self.branches.iter().all(|branch| branch.name != *name));
        let (name, playhead_us) = (name.unwrap_or_default(), self.branch().playhead_us);
        self.branches.push(Branch { name, text, playhead_us, ..Branch::default() });
        self.branches.len() - 1
    }

    /// The current branch's scenario, and the mistake in its draft. A text with a mistake becomes
    /// the draft. A draft without one, which an earlier release refused, becomes the text.
    pub(super) fn parse(&mut self) -> (Scenario, Option<ParseError>) {
        let mistake = self.draft.as_deref().and_then(|draft| crate::scenario::parse(draft).err());
        if let Some(draft) = self.draft.take_if(|_| mistake.is_none()) {
            self.set_text_aside(draft);
        }
        let error = match crate::scenario::parse(&self.branch().text) {
            Ok(scenario) => return (scenario, mistake),
            Err(error) => error,
        };
        let plain = FIRST_SCENARIO.to_owned();
        if mistake.is_some() {
            self.set_text_aside(plain);
        } else {
            self.draft = Some(std::mem::replace(&mut self.branch_mut().text, plain));
        }
        (super::first_scenario(), mistake.or(Some(error)))
    }

    fn set_text_aside(&mut self, replacement: String) {
        let text = std::mem::replace(&mut self.branch_mut().text, replacement);
        if text != FIRST_SCENARIO {
            self.add_branch("earlier text", text);
        }
    }
}
