//! What the model of etcd says about itself, and what it adds to the rules of the language.

use super::Version;
use super::release::server_of;
use crate::host::{self, Mistake};
use crate::scenario::{CommandLine, Reads, Request, Scenario, Setting, Statement, Time};
use raftlab_sim::{Ability, Behavior, HostSetting, Profile, Rules, Settings};

const VERSION: &str = "etcd";

pub(crate) const PROFILE: Profile = Profile::new("etcd")
    .able_to(&[
        Ability::Reads,
        Ability::ReadModes,
        Ability::Snapshots,
        Ability::Membership,
        Ability::Campaign,
        Ability::Transfer,
        Ability::PreVote,
        Ability::CheckQuorum,
        Ability::ManualTimers,
        Ability::FlowControl,
        Ability::SlowApply,
        Ability::Commands,
        Ability::Addresses,
        Ability::WallClock,
    ])
    .with_reasons(&[
        (
            Ability::JointConsensus,
            "etcd has no joint consensus: add and remove members one at a time",
        ),
        (Ability::DiskErrors, "the model of etcd has no disk that fails or damages files"),
        (Ability::Preload, "etcd writes its own first entries, so its logs cannot be preloaded"),
        (Ability::NodeSettings, "etcd's members take flags: start one with its own `etcd` line"),
        (Ability::Learners, "etcd starts with voters only: use `add NODE learner`"),
    ])
    .with_settings(&[
        Mistake::SETTING,
        HostSetting::text(VERSION, "a version, such as `3.4`", |text| {
            text.parse::<Version>().err()
        }),
    ])
    .selected_by(VERSION)
    .behaving(behavior)
    .with_rules(Rules { ignores, doubts, refuses });

/// The release that `set etcd` names. `None` for any other host.
pub fn version_of(settings: &Settings) -> Option<Version> {
    settings.get(VERSION)?.parse().ok()
}

fn behavior(settings: &Settings) -> Behavior {
    let mut behavior = host::behavior(settings);
    behavior.blocks_on_sync = true;
    behavior.queues_requests = true;
    behavior.gives_up_after = Some(Time::from_secs(5));
    behavior.exits_on_removal = true;
    behavior.vets_peers = true;
    behavior
}

/// For a setting of the built-in host's alone, what etcd does in its place.
fn ignores(setting: &Setting) -> Option<&'static str> {
    match setting {
        Setting::Reads(Reads::Local) => {
            Some("etcd's clients choose how to read. Use `get KEY local` or `--consistency=s`")
        }
        Setting::OnRemoval(_) => Some("etcd always exits when it learns of its removal"),
        Setting::Host(Mistake::NAME, word) => match Mistake::named(word)? {
            Mistake::ReplyBeforeSync | Mistake::ForgetVote => None,
            Mistake::ApplyUncommitted
            | Mistake::KeepOldSnapshot
            | Mistake::LeadBeforeSync
            | Mistake::LateSnapshotApply => {
                Some("only the built-in host can make that mistake, and this is etcd")
            }
        },
        _ => None,
    }
}

fn doubts(scenario: &Scenario, setting: &Setting) -> Option<&'static str> {
    let usual = version_of(&scenario.header.settings())?;
    let statements = || scenario.steps.iter().map(|step| step.statement.action());
    let runs_etcd_3 = || {
        let typed = statements().filter_map(|statement| match statement {
            Statement::Command { words, .. } => server_of(&CommandLine::new(words), usual),
            _ => None,
        });
        [usual].into_iter().chain(typed).any(|release| release.major > 2)
    };
    let starts_member = |statement: &Statement| {
        matches!(
            statement,
            Statement::Client { request: Request::Add { unstarted: false, .. }, .. }
        )
    };
    match setting {
        Setting::CheckQuorum(_) if !runs_etcd_3() => Some("etcd 2.3 has no check-quorum"),
        Setting::Reads(Reads::Lease) if !runs_etcd_3() => {
            Some("a lease needs check-quorum, which etcd 2.3 lacks")
        }
        Setting::Heartbeat(_)
        | Setting::ElectionTimeout(_)
        | Setting::PreVote(_)
        | Setting::SnapshotCount(_)
            if scenario.header.cluster.is_empty() && !statements().any(starts_member) =>
        {
            Some(
                "it reaches only the members that `cluster` and `add` start. Give each `etcd` \
                 line the flag",
            )
        }
        _ => None,
    }
}

fn refuses(statement: &Statement) -> Option<String> {
    let Statement::Command { words, .. } = statement else { return None };
    why_not_simulated(&CommandLine::new(words))
}

pub(crate) fn why_not_simulated(line: &CommandLine) -> Option<String> {
    let is_simulated = server_of(line, Version::LINES[0]).is_some()
        || ["etcdctl", "etcdutl"].contains(&line.program.as_str());
    (!is_simulated).then(|| {
        format!("a host runs only `etcd`, `etcdctl` and `etcdutl`, not `{}`", line.program)
    })
}
