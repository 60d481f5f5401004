//! Code shared by the causes about a member's files: etcd's errors about a file that it cannot use,
//! which members are at fault, and the repair for each size of cluster.

use std::collections::BTreeMap;

use super::{Account, Finding, Strength, quorum};
use crate::report::case::Case;
use crate::report::deployment::Deployment;
use crate::report::facts::{ClaimKind, Event, Key, Symptom, Voice, What};
use crate::report::pattern::Pattern;
use crate::report::plan::{Action, Look, Plan};
use crate::report::render::shell;
use crate::report::script::{Machine, Script};
use crate::report::words::listed;

/// What etcd says as it gives up on a file. The system's error follows, and names the cause.
pub(super) const GIVES_UP: &[&str] = &[
    "cannot access data directory",
    "cannot access member directory",
    "cannot write to member directory",
    "cannot write to WAL directory",
    "failed to list data directory",
    "failed to create snapshot directory",
    "create snapshot directory error",
    "failed to open database",
    "cannot open database at",
    "failed to commit tx",
    "cannot commit tx",
    "failed to begin tx",
    "cannot begin tx",
    "failed to create WAL",
    "create wal error",
    "failed to open WAL",
    "open wal error",
    "failed to read WAL",
    "read wal error",
    "failed to preallocate",
    "failed to allocate space when creating new wal file",
    "failed to save Raft hard state and entries",
    "failed to save hard state and entries",
    "failed to raft save state and entries",
    "failed to save state and entries",
    "raft save state and entries error",
    "failed to save Raft snapshot",
    "failed to sync Raft snapshot",
    "raft save snapshot error",
    "failed to save snapshot",
    "save snapshot error",
    "failed to purge",
    "failed to rename tmp database",
    "cannot rename database",
];
pub(super) const FIELDS_WITH_PATHS: &[&str] = &["path", "dir"];
/// k3s and RKE2 read their start-up data from a copy. Only RKE2's etcd can be running meanwhile.
pub(super) const COPY: Symptom =
    Symptom::new(&["Starting temporary etcd", "Reconciling bootstrap data between", "/etcd-tmp/"])
        .said_by(Voice::Routine);
pub(super) const DISARMED: Symptom =
    Symptom::new(&["alarm disarmed", "Alarms disarmed on etcd server"]).said_by(Voice::Routine);
const MEMBERS_MAX: usize = 9;

/// Whether a record is about etcd's own data. Other programs have databases and WALs too.
pub(super) fn is_about_data(text: &str) -> bool {
    static DATA: Pattern = Pattern::new(
        r#"(?x)
        member/(?:snap|wal|\.touch) | /\.touch\b | /bitnami/etcd\b | \w\.etcd\b
        | /var/lib/etcd\b | /db/etcd\b | /etcd[-_/]data\b
        | "caller":\ ?"(?:wal|backend|snap|mvcc|storage|fileutil|bbolt|etcdserver)/
        | \|\ (?:mvcc|wal|snap|etcdserver|pkg/fileutil)\b
        | cannot\ access\ (?:data|member)\ directory:\ (?:mkdir|open)
        | (?:Raft\ hard|raft\ save)\ state\ and\ entries
        | "msg":\ ?"failed\ to\ (?:commit\ tx|preallocate\ space|list\ data\ directory)
        | (?i:defragment\ etcd)"#,
    );
    static OTHER_FILE: Pattern = Pattern::new(r"\.(?:crt|key|pem|log|ya?ml|conf)\b|/backups?\b");
    DATA.is_in(text) && !OTHER_FILE.is_in(text)
}

/// Whether the system refused an operation, so that the file itself may be sound.
pub(super) fn has_system_error(text: &str) -> bool {
    static ERROR: Pattern = Pattern::new(
        r"(?xi) permission\ denied | not\ permitted | no\ space\ left | quota\ exceeded
        | input/output\ error | read-only\ file | already\ locked | cannot\ allocate\ memory
        | too\ many\ open\ files | no\ such\ (?:file|device) | stale\ (?:nfs\ )?file
        | invalid\ argument | temporarily\ unavailable | no\ locks",
    );
    ERROR.is_in(text)
}

/// Whether a record of etcd's was cut off before the system's error.
pub(super) fn lacks_its_reason(text: &str) -> bool {
    !has_system_error(text) && !text.trim_end().ends_with(['}', ')'])
}

/// Whether etcd ended its start with this bare error of the system's.
pub(super) fn ends_a_start(event: &Event) -> bool {
    event.message.starts_with("discovery failed")
}

/// The line that shows an alarm being dealt with, after the last sign of that alarm.
pub(super) fn relief<'a>(
    case: &Case<'a>,
    is_sign: impl Fn(&What) -> bool,
    is_work: impl Fn(&What) -> bool,
) -> Option<&'a Event> {
    let work = case.all(is_work).rfind(|event| !event.hearsay)?;
    case.all(is_sign).all(|sign| sign.hearsay || work.is_after(sign)).then_some(work)
}

/// A line for each member that has a fault.
pub(super) struct Faults<'a> {
    pub first: &'a Event,
    /// Those of other members that have not started properly since.
    others: Vec<&'a Event>,
}

impl<'a> Faults<'a> {
    pub(super) fn find(case: &Case<'a>, is: impl Fn(&Event) -> bool) -> Option<Self> {
        let mut events = case.facts.events.iter().filter(|event| is(event));
        let mut by_writer = BTreeMap::new();
        for event in events.clone().filter(|event| !event.hearsay) {
            by_writer.entry((event.stream, event.by)).or_insert(event);
            if by_writer.len() > 4 * MEMBERS_MAX {
                break;
            }
        }
        let mut pasted: Vec<&Event> = by_writer.into_values().collect();
        pasted.sort_by_key(|event| event.origin);
        let lasting: Vec<&Event> =
            pasted.iter().copied().filter(|event| case.recovery(event).is_none()).collect();
        let named = lasting.iter().find(|event| case.author(event).is_some());
        let first = named.or(lasting.first()).or(pasted.first()).copied().or(events.next())?;
        let authors = lasting.iter().filter_map(|event| case.author(event));
        let machines = case.on_distinct_machines(case.author(first), authors);
        let line_of = |who| lasting.iter().copied().find(|event| case.author(event) == who);
        let others = machines.into_iter().take(MEMBERS_MAX).skip(1).filter_map(line_of).collect();
        Some(Self { first, others })
    }

    /// What sentences call the first member at fault.
    pub(super) fn name(&self, case: &Case<'_>) -> String {
        case.title(case.author(self.first))
    }

    /// Ends an explanation with the other members at fault, and with a recovery.
    pub(super) fn note(&self, case: &Case<'_>, account: &mut Account) {
        if let Some(next) = self.others.first() {
            let names: Vec<String> =
                self.others.iter().map(|event| case.title(case.author(event))).collect();
            let sentence = format!("The same has happened to {} [].", listed(&names));
            account.say(sentence, &[next.origin]);
        }
        account.note_recovery(case, self.first);
    }

    /// The words to look for in the member's log.
    pub(super) fn look(&self, scene: &Scene, otherwise: &str) -> Look {
        let words = self.first.template.trim_start_matches("{}").trim();
        let is_exact = !self.first.hearsay && self.first.message.contains(words);
        let words = if is_exact { words } else { otherwise };
        Look::Log { on: scene.faulty[0].clone(), words: words.to_owned() }
    }
}

/// How far a fault reaches.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    Reported,
    OnlyMember,
    EveryMember,
}

impl Extent {
    /// `EveryMember` if the reporter says that no member starts, and otherwise `Reported`.
    pub(super) fn of(case: &Case<'_>) -> Self {
        static ALL_FAIL: Pattern = Pattern::new(
            r"(?x) \bnone\ of\ .{0,50}\b(?:start|come|came|boot|run|work)
            | \ball\ (?:\w+\ ){0,4}(?:member|node|pod|server|master|replica|instance)s\ .{0,30}
              \b(?:fail|crash|panic|exit|refuse|cannot|can't|won't|corrupt|damaged|same\ error)",
        );
        let mut sizes = case.facts.claims.iter().filter(|it| matches!(it.kind, ClaimKind::Size(_)));
        match sizes.any(|claim| ALL_FAIL.is_in(&claim.words)) {
            true => Self::EveryMember,
            false => Self::Reported,
        }
    }
}

/// The voters of a reproduction.
pub(super) struct Scene {
    pub faulty: Vec<Machine>,
    pub healthy: Vec<Machine>,
    pub all: Vec<Machine>,
}

impl Scene {
    pub(super) fn cast(script: &mut Script<'_>, faults: &Faults<'_>, extent: Extent) -> Self {
        let others = if extent == Extent::OnlyMember { &[][..] } else { &faults.others };
        let events = std::iter::once(&faults.first).chain(others);
        let mut faulty: Vec<Machine> = events.map(|event| writer(script, event)).collect();
        let count = if extent == Extent::OnlyMember { 1 } else { script.voters(faulty.len()) };
        let mut healthy = script.others(count - faulty.len());
        if extent == Extent::EveryMember {
            faulty.append(&mut healthy);
        }
        Self { all: [&healthy[..], &faulty].concat(), faulty, healthy }
    }

    pub(super) fn has_quorum(&self) -> bool {
        self.healthy.len() >= quorum(self.all.len())
    }

    /// The members at fault, for a sentence.
    pub(super) fn names(&self) -> String {
        listed(&self.faulty.iter().map(Machine::to_string).collect::<Vec<_>>())
    }

    /// Starts the cluster with its leader among the healthy members, if they are enough.
    pub(super) fn boot(&self, script: &mut Script<'_>) {
        if self.has_quorum() {
            script.boot(&self.healthy, &self.all);
            script.boot(&self.faulty, &self.all);
        } else {
            script.boot(&self.all, &self.all);
            script.save_snapshot(&self.faulty[0]);
        }
    }

    pub(super) fn write_keys(&self, script: &mut Script<'_>, count: usize) {
        let via = &self.all[0];
        script.line(format!(
            "{via}% for i in $(seq {count}); do etcdctl --endpoints {} put key$i value; done\n\
             wait 1s",
            via.client()
        ));
    }

    /// Crashes each member at fault, runs `harm` on its data directory, and starts it again.
    pub(super) fn harm(&self, script: &mut Script<'_>, harm: impl Fn(&str) -> String) {
        self.faulty.iter().for_each(|member| script.crash(member));
        for member in &self.faulty {
            script.line(format!("{member}% {}", harm(&data_dir(script, member))));
            script.start_again(member);
        }
    }

    pub(super) fn end(&self, script: &mut Script<'_>, code: u8, words: &str) {
        self.faulty.iter().for_each(|member| script.exits(member, code, words));
    }
}

/// The machine that wrote a line. Where no setting gives its data directory, the line's path may.
fn writer(script: &mut Script<'_>, event: &Event) -> Machine {
    static PATH: Pattern = Pattern::new(
        r"(?x) \[path=(/[^\]]+)/member/ | \[dir=(/[^\]]+)\]
        | (?:open|mkdir|write|sync|at)\ (/\S+)/member[/:]
        | data\ directory:\ (?:mkdir\ (/\S+):|open\ (/\S+)/\.touch)",
    );
    let who = script.case.author(event);
    let mut member = who.map(|who| script.case.member(who).clone()).unwrap_or_default();
    let path = PATH.first(&event.message).map(|found| (1..=5).map(|at| found.get(at)).collect());
    // k3s first opens a copy, and `mkdir` may have failed at a parent of the directory.
    let is_own = |path: &String| !path.ends_with("-tmp") && !path.contains(['…', '\'']);
    let is_parent = event.message.contains("data directory: mkdir");
    member.data_dir = member.data_dir.or(path.filter(is_own).filter(|_| !is_parent));
    script.cast_as(who, &member)
}

/// A member's data directory in the simulation, as a shell word.
pub(super) fn data_dir(script: &Script<'_>, member: &Machine) -> String {
    let launch = script.launch(member, std::slice::from_ref(member));
    let default = format!("{member}.etcd");
    shell::quoted(launch.settings.get(&Key::DataDir).unwrap_or(&default))
}

/// Whether a damaged member's own database can still be used for the repair.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Database {
    Sound,
    Stale,
    Broken,
}

/// A fault that leaves a member's files beyond repair.
pub(super) struct Damage<'d> {
    pub faults: &'d Faults<'d>,
    pub extent: Extent,
    pub database: Database,
    /// What its log has, where the report does not quote it.
    pub words: &'static str,
    /// Boots the scene, and brings the fault about.
    pub stage: &'d dyn Fn(&mut Script<'_>, &Scene),
}

impl Damage<'_> {
    /// Adds the reproduction, its plan, and the plans for what the report leaves open.
    pub(super) fn conclude<'a>(
        &self,
        case: &'a Case<'a>,
        mut account: Account,
        strength: Strength,
        title: String,
        settle: &str,
    ) -> Option<Finding> {
        let copy = case.first(|what| COPY.is(what));
        let strength = match copy.filter(|_| case.deployment == Some(Deployment::Rke2)) {
            Some(copy) => {
                account.say(
                    "But RKE2 first opens a copy of the files [], which it may have made while \
                     etcd was writing. If the etcd pod runs, its own files are sound.",
                    &[copy.origin],
                );
                strength.max(Strength::Likely)
            }
            None => strength,
        };
        let (script, scene) = self.script(case, self.extent, None);
        let is_size_known = case.voters.is_some();
        let risk = match (scene.has_quorum(), self.database) {
            (true, _) if is_size_known => {
                "The cluster's data is safe while the other members keep theirs. Delete no file to \
                 get this one started."
            }
            (true, _) => {
                "If other members work, they hold all the data. If this is the only one, its files \
                 and your backups are all that is left: delete nothing."
            }
            (false, Database::Sound) => {
                "The database probably still holds the keys, but the last writes may be lost. \
                 Delete nothing."
            }
            (false, _) if !scene.healthy.is_empty() => {
                "Too few members are left to be sure of the last writes. Delete nothing."
            }
            (false, _) => {
                "Data is at risk: what was written since the last backup may be lost. Delete \
                 nothing, and do not force a new cluster, which mends no file."
            }
        };
        let mut finding = account.conclude(strength, title, risk, settle, script)?;
        let alternatives = [
            (Extent::OnlyMember, "If it is the only member", !is_size_known),
            (Extent::EveryMember, "If every member is damaged", true),
        ];
        for (extent, condition, is_open) in alternatives {
            if is_open && !scene.healthy.is_empty() {
                let (script, _) = self.script(case, extent, Some(condition));
                finding.script.attempts.extend(script.finish(&finding.title).attempts);
            }
        }
        Some(finding)
    }

    fn script<'a>(
        &self,
        case: &'a Case<'a>,
        extent: Extent,
        condition: Option<&str>,
    ) -> (Script<'a>, Scene) {
        let mut script = Script::new(case);
        script.needs((3, 0));
        let scene = Scene::cast(&mut script, self.faults, extent);
        (self.stage)(&mut script, &scene);
        for (index, plan) in self.plans(&scene).into_iter().enumerate() {
            script.plan(match (condition, index) {
                (None, 0) => plan,
                (None, _) => plan.when("If you have no snapshot"),
                (Some(condition), 0) => plan.when(condition),
                (Some(_), _) => break,
            });
        }
        (script, scene)
    }

    /// The best plan, and perhaps one for an operator who has no snapshot.
    fn plans(&self, scene: &Scene) -> Vec<Plan> {
        let (member, names) = (&scene.faulty[0], scene.names());
        let plan = |summary: String, actions: Vec<Action>| {
            let look = self.faults.look(scene, self.words);
            Plan::new(summary, look, &scene.healthy, actions, &scene.all)
        };
        let restore = |from: Option<&Machine>| vec![Action::Restore { from: from.cloned() }];
        let from_own = || {
            plan(format!("Restore from the database of {member} itself."), restore(Some(member)))
        };
        let from_snapshot = || plan("Restore from your newest snapshot.".into(), restore(None));
        if scene.has_quorum() {
            let summary = match scene.faulty.len() {
                1 => format!("Remove {names}, and let it join again without its data."),
                _ => format!("Replace {names}, one at a time."),
            };
            return vec![plan(
                summary,
                scene.faulty.iter().cloned().map(Action::Replace).collect(),
            )];
        }
        match (scene.healthy.first(), self.database) {
            (Some(sound), _) => {
                let summary = format!(
                    "Too few members are sound for a quorum, so restore the cluster from the \
                     database of {sound}."
                );
                vec![plan(summary, restore(Some(sound)))]
            }
            (None, Database::Sound) => vec![from_own()],
            (None, Database::Stale) => vec![
                from_snapshot(),
                from_own().advising(
                    "That database lacks the later writes. If the file had been deleted, etcd has \
                     made an empty one in its place, so check that your keys are there.",
                ),
            ],
            (None, Database::Broken) => vec![from_snapshot().advising(
                "Without a snapshot, all that is left is to salvage keys from a copy of the file, \
                 with `bbolt check` and `bbolt surgery`, or to start empty.",
            )],
        }
    }
}
