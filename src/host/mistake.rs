//! The ways in which the built-in host can be wrong on purpose, around the unmodified library.

use raftlab_sim::{HostSetting, Settings};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mistake {
    ReplyBeforeSync,
    ForgetVote,
    ApplyUncommitted,
    KeepOldSnapshot,
    LeadBeforeSync,
    LateSnapshotApply,
}

const WORDS: [&str; 6] = [
    "reply-before-sync",
    "forget-vote",
    "apply-uncommitted",
    "keep-old-snapshot",
    "lead-before-sync",
    "late-snapshot-apply",
];

impl Mistake {
    pub const ALL: [Mistake; 6] = [
        Mistake::ReplyBeforeSync,
        Mistake::ForgetVote,
        Mistake::ApplyUncommitted,
        Mistake::KeepOldSnapshot,
        Mistake::LeadBeforeSync,
        Mistake::LateSnapshotApply,
    ];

    /// The word after `set`.
    pub const NAME: &str = "mistake";

    pub(crate) const SETTING: HostSetting =
        HostSetting::one_of(Mistake::NAME, "a mistake", &WORDS).mistake();

    pub fn word(self) -> &'static str {
        WORDS[self as usize]
    }

    pub(crate) fn named(word: &str) -> Option<Mistake> {
        Mistake::ALL.into_iter().find(|mistake| mistake.word() == word)
    }

    /// The one that a run makes, if any.
    pub fn of(settings: &Settings) -> Option<Mistake> {
        Mistake::named(settings.get(Mistake::NAME)?)
    }
}

impl std::fmt::Display for Mistake {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.word())
    }
}
