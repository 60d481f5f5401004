//! A host's description of itself, which is known before any of its code runs.

mod ability;
mod behavior;
mod setting;
mod statement;

pub use ability::Ability;
pub use behavior::Behavior;
pub use setting::HostSetting;
pub use statement::{HostStatement, Order};

use crate::scenario::{Header, Scenario, Setting, Settings, Statement};

/// A host's name, what it can do, and the settings of its own that a scenario may give.
///
/// ```
/// use raftlab_sim::{Ability, HostSetting, Profile};
///
/// const PROFILE: Profile = Profile::new("my store")
///     .able_to(&[Ability::Reads, Ability::Snapshots])
///     .with_settings(&[HostSetting::switch("group-commit", true)]);
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Profile {
    name: &'static str,
    abilities: &'static [Ability],
    settings: &'static [HostSetting],
    pub(crate) statements: &'static [HostStatement],
    selector: Option<&'static str>,
    reasons: &'static [(Ability, &'static str)],
    behavior: Option<fn(&Settings) -> Behavior>,
    pub(crate) rules: Rules,
    pub(crate) conflict: fn(&Settings) -> Option<Conflict>,
}

/// A message about settings that conflict, and their names, with the likelier culprit first.
pub(crate) type Conflict = (String, [&'static str; 2]);

/// A host's own checks of a scenario. Each function returns the reason for a complaint, or `None`.
#[doc(hidden)]
#[derive(Debug)]
pub struct Rules {
    /// Says why this host ignores a setting that is otherwise valid.
    pub ignores: fn(&Setting) -> Option<&'static str>,
    /// Completes a sentence about a setting that the host accepts, but that does not work as
    /// written in this scenario. It may begin "does nothing here, because".
    pub doubts: fn(&Scenario, &Setting) -> Option<&'static str>,
    /// Says what the header lacks for a statement, which still runs.
    pub warns: fn(&Header, &Statement) -> Option<&'static str>,
    pub refuses: fn(&Statement) -> Option<String>,
}

impl Profile {
    /// The profile of a host that takes writes and can do nothing else. Messages call it by `name`.
    pub const fn new(name: &'static str) -> Profile {
        Profile {
            name,
            abilities: &[],
            settings: &[],
            statements: &[],
            selector: None,
            reasons: &[],
            behavior: None,
            conflict: |_| None,
            rules: Rules {
                ignores: |_| None,
                doubts: |_, _| None,
                warns: |_, _| None,
                refuses: |_| None,
            },
        }
    }

    /// Lists what the host can do. A statement that needs any other ability is refused, and
    /// searches do not use it.
    pub const fn able_to(self, abilities: &'static [Ability]) -> Profile {
        Profile { abilities, ..self }
    }

    /// Lists the host's own settings, which a scenario's header may give as `set NAME VALUE`.
    pub const fn with_settings(self, settings: &'static [HostSetting]) -> Profile {
        Profile { settings, ..self }
    }

    /// Lists the statements that a scenario may use with this host, beside those of the language.
    pub const fn with_statements(self, statements: &'static [HostStatement]) -> Profile {
        Profile { statements, ..self }
    }

    /// Names the setting that selects this host in a program with several hosts. A scenario runs on
    /// this host if its header has that setting. Shrinking never removes that line.
    pub const fn selected_by(self, setting: &'static str) -> Profile {
        Profile { selector: Some(setting), ..self }
    }

    /// Sets what to tell a user who asks for an ability that the host lacks.
    pub const fn with_reasons(self, reasons: &'static [(Ability, &'static str)]) -> Profile {
        Profile { reasons, ..self }
    }

    /// Declares that the host makes the same decisions as raft-rs 0.7, apart from what the
    /// [`Behavior`] lists. Without this, the story gives no reasons for a node's decisions, and the
    /// status does not predict whether a write would commit.
    pub const fn behaving(self, behavior: fn(&Settings) -> Behavior) -> Profile {
        Profile { behavior: Some(behavior), ..self }
    }

    #[doc(hidden)]
    pub const fn with_rules(self, rules: Rules) -> Profile {
        Profile { rules, ..self }
    }

    #[doc(hidden)]
    pub const fn checked_by(self, conflict: fn(&Settings) -> Option<Conflict>) -> Profile {
        Profile { conflict, ..self }
    }

    /// What messages call the host.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Whether the host has said that it can do this.
    pub fn can(&self, ability: Ability) -> bool {
        self.abilities.contains(&ability)
    }

    pub(crate) fn settings(&self) -> &'static [HostSetting] {
        self.settings
    }

    pub(crate) fn setting(&self, name: &str) -> Option<&'static HostSetting> {
        self.settings.iter().find(|setting| setting.name() == name)
    }

    #[doc(hidden)]
    pub fn is_selected_by(&self, setting: &Setting) -> bool {
        matches!(setting, Setting::Host(name, _) if self.selector == Some(name))
    }

    pub(crate) fn behavior(&self, settings: &Settings) -> Option<Behavior> {
        self.behavior.map(|behavior| behavior(settings))
    }

    /// Why the host lacks this ability, or `None` if it has it.
    pub(crate) fn why_unable(&self, ability: Ability) -> Option<String> {
        if self.can(ability) {
            return None;
        }
        Some(match self.reasons.iter().find(|(lacked, _)| *lacked == ability) {
            Some((_, reason)) => (*reason).to_owned(),
            None => format!("{} has no {}", self.name, ability.noun()),
        })
    }
}

impl PartialEq for Profile {
    fn eq(&self, other: &Profile) -> bool {
        self.name == other.name
    }
}
