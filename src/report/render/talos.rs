//! Talos, whose nodes have no shell and no etcdctl, but only the API that talosctl speaks.

use super::supervisor::{Client, NoProcedure, Steps, Supervisor, is_managed};
use super::{Job, Task};
use crate::report::answer::Manual;
use crate::report::facts::Key;
use crate::report::plan::{Action, Look};
use crate::report::script::Machine;

pub(super) struct Talos;

const PAGES: &str = "https://docs.siderolabs.com/talos/v1.13/build-and-extend-talos/\
                     cluster-operations-and-maintenance";

/// etcd is in this state while it has nothing to join, but also while its image is being pulled.
const WAITS: &str = r#"waits() {
  talosctl -n "$1" service etcd | grep -q '^STATE  *Preparing' &&
    ! talosctl -n "$1" list /var/lib/etcd 2>/dev/null | grep -qw member
}"#;

/// A plain `talosctl reset` would erase the whole disk and power the node off. From 1.14, etcd may
/// have a partition of its own.
const WIPE: &str = r#"wipe() {
  local label=EPHEMERAL
  if talosctl -n "$own" get machinetype | grep -qw init; then
    fail 'once wiped, a node of the type init founds a cluster. Make it a controlplane first.'
  fi
  if talosctl -n "$own" get volumestatus ETCD 2>/dev/null | grep -qw partition; then label=ETCD; fi
  talosctl -n "$own" reset --graceful=false --reboot --system-labels-to-wipe="$label" --wait="$1"
}"#;
const ABOUT_WIPING: &str = "Unless etcd has a partition of its own, this erases EPHEMERAL for \
                            good, with all that pods keep under `/var`. Move such volumes first.";

/// Copies the node's data. The original is about to be erased, so its database is read again and
/// compared with the copy.
const COPY: &str = r#"talosctl -n "$own" copy /var/lib/etcd "$dir/etcd"
[ -s "$dir/etcd/member/snap/db" ] || fail 'the copy has no database.'
talosctl -n "$own" read /var/lib/etcd/member/snap/db | cmp - "$dir/etcd/member/snap/db" ||
  fail 'the copy differs from the database. Run this step again.'"#;

/// An endpoint is a node's address.
impl Client for Talos {
    fn serves(&self) -> &'static str {
        r#"talosctl -n "$1" service etcd 2>/dev/null | grep -q '^HEALTH  *OK'"#
    }

    /// A member that never started has no name, which shifts the columns.
    fn list_members(&self) -> &'static str {
        r#"local table
table=$(talosctl -n "$1" etcd members) || return
echo "$table" | awk 'NR > 1 {
  name = $3; peer = $4; state = "started"
  if (name ~ /^http/) { peer = name; name = ""; state = "unstarted" }
  node = peer; sub(/^[a-z]*:..\[?/, "", node); sub(/\]?:[0-9]*(,.*)?$/, "", node)
  print $2 ", " state ", " name ", " peer ", " node ", " $NF
}' | sort"#
    }

    /// talosctl cannot ask for hashes, so only etcd's own alarm shows a difference.
    fn has_same_keys(&self) -> &'static str {
        r#"! talosctl -n "$via" etcd alarm list | grep -q CORRUPT"#
    }

    fn show_hashes(&self) -> &'static str {
        r#"talosctl -n "$via" etcd alarm list"#
    }

    fn alarm(&self, verb: &str) -> String {
        format!("talosctl -n \"$via\" etcd alarm {verb}")
    }

    fn status(&self, _: &str) -> String {
        "for url in $(list_members \"$via\" | awk -F', ' '{print $5}'); do\n  \
         talosctl -n \"$url\" etcd status\ndone"
            .to_owned()
    }

    /// Tests whether a member leads. The leader's row has its ID twice.
    fn leads(&self) -> &'static str {
        r#"talosctl -n "$1" etcd status | grep -q ' \([0-9a-f]\{12,\}\) .* \1 '"#
    }

    fn compact(&self) -> Option<&'static str> {
        None
    }

    fn defragment(&self, endpoint: &str) -> String {
        format!("talosctl -n {endpoint} etcd defrag")
    }

    fn remove(&self) -> &'static str {
        r#"talosctl -n "$via" etcd remove-member "${row%%,*}""#
    }
}

impl Supervisor for Talos {
    fn manual(&self, job: &Job<'_>) -> Manual {
        let is_upkeep = |action: &Action| {
            matches!(action, Action::Compact | Action::Defragment(_) | Action::Reconfigure { .. })
        };
        let is_upkeep = job.plan.actions.iter().any(is_upkeep);
        let page = if is_upkeep { "etcd-maintenance" } else { "disaster-recovery" };
        Manual { of: "Talos".into(), address: format!("{PAGES}/{page}") }
    }

    fn client(&self) -> &'static dyn Client {
        &Talos
    }

    fn workstation(&self) -> Option<&'static str> {
        Some("a machine with talosctl")
    }

    fn needs(&self) -> &'static str {
        "Keep to one machine, whose talosconfig selects this cluster."
    }

    fn define(&self, task: Task, job: &Job<'_>, on: &Machine, via: &Machine) -> Task {
        task.define("$own", format!("own={}", job.address(on)))
            .define("$via", format!("via={}", job.address(via)))
            .define("$cluster", format!("cluster={}", job.address(job.via())))
            .define("waits", WAITS)
            .define("wipe", WIPE)
    }

    fn show(&self, job: &Job<'_>, look: &Look) -> String {
        let ask = |words: &str| format!("talosctl -n \"$own\" {words}");
        match look {
            Look::Log { words, .. } => {
                ask(&format!("logs etcd | grep -F -- {} | tail -n 3", job.word(words)))
            }
            Look::Certificates(_) => {
                format!("{}\n{}", ask("time"), ask("logs etcd | grep x509 | tail -n 3"))
            }
            Look::Space(_) => ask("mounts | grep -e SIZE -e ' /var$'"),
            Look::Owner(_) => ask("list -l /var/lib/etcd"),
            Look::Port { port, .. } => ask(&format!("netstat -l -p | grep -F ':{port} '")),
            _ => ask("logs etcd | tail -n 20"),
        }
    }

    fn save_snapshot(&self) -> String {
        "file=$dir/snapshot.db\ntalosctl -n \"$via\" etcd snapshot \"$file\"".to_owned()
    }

    fn act(&self, steps: &mut Steps<'_>, action: &Action) -> Result<(), NoProcedure> {
        let refuse = |why: &str| Err(NoProcedure(why.to_owned()));
        let is_forced = |action: &Action| matches!(action, Action::ForceNewCluster { .. });
        match action {
            Action::Start(member) | Action::OwnData(member) => start(steps, member),
            Action::Restart(member) => reboot(steps, member, "", ""),
            Action::Reconfigure { member, changes } => reconfigure(steps, member, changes)?,
            Action::RenewCertificates { member, .. } => {
                let about = "Talos issues etcd's certificates afresh as it boots. If its clock is \
                             wrong, correct that first.";
                reboot(steps, member, about, "");
            }
            Action::FreeSpace { member, .. } => {
                let instruction = format!("Free room under `/var` on {member}, or grow its disk.");
                let check = self.show(steps.job, &Look::Space(member.clone()));
                let task = steps.own_task(member, instruction);
                steps.tasks.push(task.check(check, "`AVAILABLE` is twice the database."));
                start(steps, member);
            }
            // The recovery has wiped it already.
            Action::Readmit(_) if steps.job.plan.actions.iter().any(is_forced) => {}
            Action::Replace(member) | Action::UpdateAddress(member) if steps.has_quorum() => {
                steps.remove(member, true, "", "");
                readmit(steps, member);
            }
            Action::Readmit(member) if steps.has_quorum() => readmit(steps, member),
            Action::Remove(member) if steps.has_quorum() => steps.remove(member, false, "", ""),
            Action::Join(member) if steps.has_quorum() => steps.await_voter(member),
            Action::Restore { from } => recover(steps, from.as_ref()),
            Action::ForceNewCluster { survivor, .. } => recover(steps, Some(survivor)),
            Action::UseRelease { .. } => {
                return refuse(
                    "Each release of Talos has its own etcd, unless `cluster.etcd.image` names \
                     another.",
                );
            }
            Action::Refound(_) => {
                return refuse("Talos founds its cluster when exactly one node is bootstrapped.");
            }
            _ => {
                return refuse(
                    "Talos changes members only with a quorum. Bring the other nodes back at their \
                     old addresses, or else recover from a snapshot.",
                );
            }
        }
        Ok(())
    }
}

fn start(steps: &mut Steps<'_>, member: &Machine) {
    let task = steps
        .own_task(member, format!("Reboot {member}, unless it serves. If it is off, power it on."))
        .run(format!("serves \"$own\" && skip '{member} serves already.'"))
        .run("talosctl -n \"$own\" reboot");
    steps.push_start(member, task);
}

fn reboot(steps: &mut Steps<'_>, member: &Machine, about: &str, before: &str) {
    let instruction = format!("Reboot {member}. {about}");
    let commands = format!("{before}\ntalosctl -n \"$own\" reboot");
    steps.restart(member, instruction.trim_end(), "", commands.trim_start());
}

fn reconfigure(
    steps: &mut Steps<'_>,
    member: &Machine,
    changes: &[(Key, Option<String>)],
) -> Result<(), NoProcedure> {
    let mut arguments = serde_json::Map::new();
    for (key, value) in changes {
        let Some(value) = value.as_ref().filter(|_| !is_managed(*key)) else {
            return Err(NoProcedure(format!(
                "Leave `{}` to Talos, which works it out from the machine configuration. \
                 `cluster.etcd.advertisedSubnets` chooses among a node's addresses.",
                key.flag()
            )));
        };
        arguments.insert(key.flag().to_owned(), value.as_str().into());
    }
    let patch = serde_json::json!({ "cluster": { "etcd": { "extraArgs": arguments } } });
    let stage = format!(
        "talosctl -n \"$own\" patch machineconfig --mode=staged \\\n  --patch {}",
        steps.job.word(&patch.to_string())
    );
    reboot(
        steps,
        member,
        "This first changes `cluster.etcd.extraArgs` in its configuration.",
        &stage,
    );
    Ok(())
}

fn readmit(steps: &mut Steps<'_>, member: &Machine) {
    steps.note_left(member);
    let backup = steps.back_up(member);
    let instruction = format!("Reset {member}, which then joins by itself. {ABOUT_WIPING}");
    let task = steps
        .task_about(member, member, instruction)
        .run(steps.require_removed(member))
        .run(format!("waits \"$own\" && skip '{member} has no data, and is trying to join.'"))
        .run(backup)
        .run("wipe true")
        .risky();
    steps.push_start(member, task);
}

/// Wipes every node, and bootstraps one from its own database or from the operator's snapshot.
fn recover(steps: &mut Steps<'_>, from: Option<&Machine>) {
    let job = steps.job;
    let (nodes, first) = (&job.plan.voters, from.unwrap_or(&job.plan.voters[0]));
    let addresses: Vec<String> = steps.voters().iter().map(|it| job.address(it)).collect();
    let working = addresses.iter().map(|node| {
        format!(
            "serves {node} && ! talosctl -n {node} etcd alarm list | grep -q CORRUPT &&\n  \
             skip 'the cluster has a quorum.'"
        )
    });
    let working = working.collect::<Vec<_>>().join("\n");
    let record = |node: &Machine| format!("\"$backups/verified-copy-of-{node}-for-$cluster\"");
    let is_empty = |node: &Machine| format!("waits \"$own\" && skip '{node} has no data.'");
    for node in nodes {
        let instruction = format!("Copy the data of {node}, and verify the copy of its database.");
        let task = steps.own_task(node, instruction).run(&working).run(is_empty(node));
        steps.push_backup(task, record(node), COPY);
    }
    // A member's own database has no hash at its end.
    let (source, flag, loss) = match from {
        Some(_) => (
            format!("{}\nfile=$backup/etcd/member/snap/db", steps.require_backup(&record(first))),
            " --recover-skip-hash-check",
            "its own database. Writes that it lacks are lost",
        ),
        None => (
            format!("file={}", job.ask("SNAPSHOT", "the newest snapshot file, on this machine")),
            "",
            "the snapshot. Later writes are lost",
        ),
    };
    let test = if from.is_some() { "[ -s \"$file\" ]" } else { "intact \"$file\"" };
    let source = format!("{source}\n{test} || fail \"$file is missing or damaged.\"");
    for node in nodes {
        let task = steps
            .own_task(node, format!("Reset {node}. {ABOUT_WIPING}"))
            .run(&working)
            .run(is_empty(node))
            .run(&source)
            .run(steps.require_backup(&record(node)))
            .run("wipe false")
            .check("retry waits \"$own\" && echo waiting", "After the reboot it prints `waiting`.")
            .risky();
        steps.tasks.push(task);
    }
    let instruction = format!(
        "Bootstrap {first}, and no other node, from {loss}. No node may come back with its old \
         data."
    );
    let mut task = steps.own_task(first, instruction).run(&working).run(source);
    for node in nodes {
        task =
            task.run(format!("retry waits {} || fail '{node} was not reset.'", job.address(node)));
    }
    let task = task.run(format!("talosctl -n \"$own\" bootstrap --recover-from=\"$file\"{flag}"));
    steps.note_alone(first);
    steps.push_start(first, task.risky());
    for node in nodes.iter().filter(|node| *node != first) {
        steps.await_voter(node);
    }
}
