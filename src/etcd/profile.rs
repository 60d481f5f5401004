//! What the model of etcd says about itself, and what it adds to the rules of the language.

use super::Version;
use super::files::User;
use super::release::server_of;
use crate::host::{self, Mistake};
use crate::scenario::{CommandLine, Header, Reads, Request, Scenario, Setting, Statement, Time};
use raftlab_sim::{Ability, Behavior, HostSetting, Profile, Rules, Settings};

const VERSION: &str = "etcd";
/// Without it, the flags for certificates are accepted and change nothing.
pub(super) const TLS: &str = "tls";
/// The members that `cluster` and `add` start also listen on 127.0.0.1.
pub(super) const LOOPBACK: &str = "loopback";
/// Each host has a configuration file, which its unit starts etcd with.
pub(super) const CONFIG_FILES: &str = "config-files";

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
        Ability::DiskThroughput,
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
        (
            Ability::Ticks,
            "etcd ticks once in each heartbeat, and draws each timer between its election timeout \
             and twice that: use `set heartbeat`, and one value in `set election-timeout`",
        ),
        (Ability::Learners, "etcd starts with voters only: use `add NODE learner`"),
    ])
    .with_settings(&[
        Mistake::SETTING,
        HostSetting::text(VERSION, "a version, such as `3.4`", |text| {
            text.parse::<Version>().err()
        }),
        HostSetting::switch(TLS, false),
        HostSetting::switch(LOOPBACK, false),
        HostSetting::switch(CONFIG_FILES, false),
    ])
    .selected_by(VERSION)
    .behaving(behavior)
    .with_rules(Rules { ignores, doubts, warns, refuses });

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
    behavior.retransmits = true;
    behavior.rounds_timeout_down = true;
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
    let settings = scenario.header.settings();
    let usual = version_of(&settings)?;
    let statements = || scenario.steps.iter().map(|step| step.statement.action());
    let runs_etcd_3 = || {
        let typed = statements().filter_map(|statement| match statement {
            Statement::Command { words, .. } => server_of(&CommandLine::new(words), usual),
            // A shell line may start any release. Only the shell could tell which, and its code is
            // not loaded yet.
            Statement::Shell { .. } => Version::LINES.last().copied(),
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
        Setting::CheckQuorum(_) if !runs_etcd_3() => {
            Some("does nothing here, because etcd 2.3 has no check-quorum")
        }
        Setting::Reads(Reads::Lease) if !runs_etcd_3() => {
            Some("does nothing here, because a lease needs check-quorum, which etcd 2.3 lacks")
        }
        Setting::Heartbeat(_)
        | Setting::ElectionTimeout(_)
        | Setting::PreVote(_)
        | Setting::SnapshotCount(_)
            if scenario.header.cluster.is_empty() && !statements().any(starts_member) =>
        {
            Some(
                "does nothing here, because it reaches only the members that `cluster` and `add` \
                 start. Give each `etcd` line the flag",
            )
        }
        Setting::Heartbeat(_) | Setting::ElectionTimeout(_) if settings.election_ticks() < 5 => {
            Some(
                "keeps the members from starting, because etcd refuses an election timeout of \
                 less than five heartbeats",
            )
        }
        _ => None,
    }
}

fn warns(header: &Header, statement: &Statement) -> Option<&'static str> {
    let makes_certificate = match statement {
        Statement::Command { words, .. } => CommandLine::new(words).program == "make-cert",
        Statement::Shell { text, .. } => text.split(' ').any(|word| word == "make-cert"),
        _ => false,
    };
    (makes_certificate && !header.settings().is_on(TLS))
        .then_some("etcd ignores certificates here, because the header lacks `set tls on`")
}

fn refuses(statement: &Statement) -> Option<String> {
    let Statement::Command { words, .. } = statement else { return None };
    why_not_simulated(&CommandLine::new(words))
}

fn why_not_simulated(line: &CommandLine) -> Option<String> {
    let is_simulated = server_of(line, Version::LINES[0]).is_some()
        || ["etcdctl", "etcdutl"].contains(&line.program.as_str())
        || super::tools::NAMES.contains(&line.program.as_str());
    if let Some(user) = line.user.as_ref().filter(|user| User::named(user).is_none()) {
        return Some(format!("a host has the users `root` and `etcd`, and none called `{user}`"));
    }
    (!is_simulated).then(|| {
        let program = &line.program;
        format!(
            "a `$` line runs `etcd` and its tools, not `{program}`. For a shell, write `%` in \
             place of `$`"
        )
    })
}
