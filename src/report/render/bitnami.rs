//! Bitnami's Helm chart, whose start script adds a pod that has no data to the cluster.

use super::supervisor::{NoProcedure, Steps, Supervisor, is_managed};
use super::{Job, Task, shell};
use crate::report::answer::Manual;
use crate::report::facts::Key;
use crate::report::plan::{Action, Look};
use crate::report::script::Machine;
use crate::report::words::listed;

pub(super) struct Bitnami;

/// The image's own library knows the password and the certificates, so no secret leaves the pod.
/// Like the chart's probe, this verifies the server only if the pod has the authority's file.
const ETCDCTL: &str = r#"etcdctl() {
  # shellcheck disable=SC2016
  kube exec "$helper" -c etcd -- bash -c '
    . /opt/bitnami/scripts/libetcd.sh; . /opt/bitnami/scripts/etcd-env.sh
    unset ETCDCTL_ENDPOINTS
    [ -f "$ETCD_TRUSTED_CA_FILE" ] || set -- --insecure-skip-tls-verify "$@"
    exec etcdctl $(etcdctl_auth_flags) "$@"' - "$@"
}"#;

const SETTING: &str = r#"setting() {
  kube get statefulset "$set" \
    -o "jsonpath={.spec.template.spec.containers[0].env[?(@.name=='$1')].value}"
}"#;

/// The chart writes the pod's name into its URL as a variable.
const ENDPOINT: &str = r#"endpoint() {
  setting ETCD_ADVERTISE_CLIENT_URLS | cut -d, -f1 | sed "s/[$](MY_POD_NAME)/$1/"
}"#;

const CLAIM: &str = r#"claim=$(kube get pod "$pod" \
  -o "jsonpath={.spec.volumes[?(@.name=='data')].persistentVolumeClaim.claimName}")"#;

/// Identifies the cluster. Another context may have a release of the same name, whose backup must
/// not count.
const CLUSTER: &str = r#"cluster=$(kube get statefulset "$set" -o 'jsonpath={.metadata.uid}')"#;

/// The file that keeps the StatefulSet's original update strategy while the steps have changed it.
const STRATEGY: &str = "\"$backups/strategy-of-$cluster.json\"";

/// The labels of a host such as `POD.RELEASE-headless.NAMESPACE.svc.cluster.local`.
fn labels(member: &Machine) -> Option<Vec<&str>> {
    let labels: Vec<&str> = member.peer.as_ref()?.host.split('.').collect();
    (labels.get(3) == Some(&"svc")).then_some(labels)
}

fn pod(job: &Job<'_>, member: &Machine) -> String {
    let has_ordinal =
        |name: &&str| name.rsplit_once('-').is_some_and(|(_, end)| end.parse::<u16>().is_ok());
    let mut names =
        labels(member).map(|labels| labels[0]).into_iter().chain(member.own_name.as_deref());
    let asked = || job.ask(&member.variable("POD"), format!("the name of the pod of {member}"));
    names.find(has_ordinal).map_or_else(asked, shell::quoted)
}

impl Supervisor for Bitnami {
    fn manual(&self, _: &Job<'_>) -> Manual {
        let address = "https://github.com/bitnami/charts/blob/main/bitnami/etcd/README.md";
        Manual { of: "Bitnami's chart".into(), address: address.into() }
    }

    fn workstation(&self) -> Option<&'static str> {
        Some("a machine with kubectl")
    }

    fn promotes(&self) -> bool {
        false
    }

    fn needs(&self) -> &'static str {
        "Keep to one machine, whose kubectl context is this cluster's."
    }

    fn define(&self, task: Task, job: &Job<'_>, on: &Machine, via: &Machine) -> Task {
        let known = job.plan.voters.iter().chain([on, via]).find_map(labels);
        let asked = || job.ask("NAMESPACE", "the namespace of the chart's release");
        let namespace = known.map_or_else(asked, |labels| shell::quoted(labels[2]));
        task.define("kube", format!("kube() {{ kubectl -n {namespace} \"$@\"; }}"))
            .define("$pod", format!("pod={}", pod(job, on)))
            .define("$helper", format!("helper={}", pod(job, via)))
            .define("$set", "set=$helper; set=${set%-*}")
            .define("$cluster", CLUSTER)
            .define("setting", SETTING)
            .define("endpoint", ENDPOINT)
            .define("$own", "own=$(endpoint \"$pod\")")
            .define("$via", "via=$(endpoint \"$helper\")")
            .define("$claim", CLAIM)
            .define("etcdctl", ETCDCTL)
    }

    fn show(&self, job: &Job<'_>, look: &Look) -> String {
        let log = "{ kube logs \"$pod\" -c etcd --previous; kube logs \"$pod\" -c etcd; } 2>&1";
        let lines = |pattern: &str| format!("{log} |\n  grep -F -- {pattern} | tail -n 3");
        match look {
            Look::Log { words, .. } => lines(&job.word(words)),
            Look::Certificates(_) => lines("x509"),
            Look::Space(_) => format!("kube get pvc \"$claim\"\n{}", lines("'no space left'")),
            Look::Owner(_) => lines("'permission denied'"),
            Look::Port { .. } => lines("'address already in use'"),
            _ => format!("kube describe pod \"$pod\" | tail -n 15\n{log} | tail -n 20"),
        }
    }

    /// Only `/tmp` can be written outside the volume.
    fn save_snapshot(&self) -> String {
        r#"file=$dir/snapshot.db
etcdctl --endpoints "$via" snapshot save /tmp/snapshot.db
kube exec "$helper" -c etcd -- cat /tmp/snapshot.db >"$file"
kube exec "$helper" -c etcd -- rm /tmp/snapshot.db"#
            .to_owned()
    }

    fn act(&self, steps: &mut Steps<'_>, action: &Action) -> Result<(), NoProcedure> {
        let refuse = |why: &str| Err(NoProcedure(why.to_owned()));
        match action {
            Action::Start(member) => start(steps, member),
            Action::Restart(member) => restart(steps, member),
            Action::Replace(member) if steps.has_quorum() => {
                steps.remove(member, true, "", "");
                readmit(steps, member);
            }
            Action::Readmit(member) if steps.has_quorum() => readmit(steps, member),
            Action::Remove(member) if steps.has_quorum() => {
                let about =
                    "If its pod still exists, lower `replicaCount` with `helm upgrade` too.";
                steps.remove(member, false, about, "");
            }
            Action::FreeSpace { member, .. } => {
                let instruction = format!(
                    "Grow the claim of {member}: raise `spec.resources.requests.storage` in it. \
                     Its storage class must allow expansion."
                );
                let task = steps.task(member, instruction);
                steps.tasks.push(task.check("kube get pvc \"$claim\"", "`CAPACITY` has grown."));
                start(steps, member);
            }
            Action::Reconfigure { changes, .. } => return refuse(&about_settings(changes)),
            Action::RenewCertificates { .. } => {
                return refuse(
                    "Issue certificates for `*.RELEASE-headless.NAMESPACE.svc.cluster.local` and \
                     the service's name, from the same authority and for both server and client \
                     use. Put them in the secrets that `auth.client.existingSecret` and \
                     `auth.peer.existingSecret` name, and keep the old ones.",
                );
            }
            Action::OwnData(_) => {
                return refuse(
                    "The volume must belong to user 1001. With `volumePermissions.enabled=true` \
                     the chart sees to that as each pod starts.",
                );
            }
            Action::UseRelease { line: (major, minor), .. } => {
                return refuse(&format!("Set `image.tag` to a release of etcd {major}.{minor}."));
            }
            Action::Join(_)
            | Action::Promote(_)
            | Action::UpdateAddress(_)
            | Action::Refound(_) => {
                return refuse(
                    "The chart names and adds its members itself. Change their number only with \
                     `replicaCount` and `helm upgrade`, and never with `kubectl scale`.",
                );
            }
            _ => {
                return refuse(
                    "Bring a majority of the pods back if you can. If not, keep every claim, and \
                     install the chart as a new release with `startFromSnapshot` and the same \
                     credentials. Pods that have no data and no peers found an empty cluster.",
                );
            }
        }
        Ok(())
    }
}

fn about_settings(changes: &[(Key, Option<String>)]) -> String {
    if let Some((key, _)) = changes.iter().find(|(key, _)| is_managed(*key)) {
        return format!(
            "The chart works out `{}` itself. Take it out of your values, and check \
             `clusterDomain`.",
            key.variable()
        );
    }
    let wishes = changes.iter().map(|(key, value)| match value {
        Some(value) => format!("`{}={value}`", key.variable()),
        None => format!("no `{}`", key.variable()),
    });
    format!(
        "Give the pods {}, through the chart's own value for it or else `extraEnvVars`. `helm \
         upgrade` restarts them all, so run it only while every member is healthy.",
        listed(&wishes.collect::<Vec<_>>())
    )
}

fn start(steps: &mut Steps<'_>, member: &Machine) {
    let instruction = format!(
        "Wait for Kubernetes to start {member}, which it tries at least every five minutes. The \
         pod's events say what holds it up."
    );
    let task = steps.own_task(member, instruction).run("kube describe pod \"$pod\" | tail -n 15");
    steps.push_start(member, task);
}

fn restart(steps: &mut Steps<'_>, member: &Machine) {
    // With that option, a pod that finds no quorum deletes its data and restores a snapshot.
    let guard = "[ -n \"$claim\" ] || fail 'it has no claim, so its data goes with it.'\n\
                 recovery=$(setting ETCD_DISASTER_RECOVERY)\n\
                 [ \"$recovery\" != yes ] || { spare_one && [ \"$voters\" -ge 3 ]; } ||\n  \
                 fail 'disasterRecovery is on, so a restart may replace the data with a snapshot.'";
    let instruction = format!("Delete the pod {member}. Kubernetes starts it again on its volume.");
    steps.restart(member, &instruction, guard, "kube delete pod \"$pod\"");
}

fn readmit(steps: &mut Steps<'_>, member: &Machine) {
    steps.note_left(member);
    let backup = steps.back_up(member);
    // Charts from 11 on have no such variable, and ask the other pods.
    let instruction = "Make a pod without data join the cluster, and not found one. Before version \
                       11 of the chart that needs the state `existing`. This also holds back the \
                       restart of the healthy pods.";
    let task = steps
        .task(member, instruction)
        .run(format!("is_sound \"$own\" && skip '{member} is a healthy member.'"))
        .run("state=$(setting ETCD_INITIAL_CLUSTER_STATE)")
        .run("[ \"$state\" = new ] || skip 'a pod without data joins already.'")
        .run(&backup)
        .run(format!("[ -s {STRATEGY} ] ||"))
        .run(format!(
            "  kube get statefulset \"$set\" -o 'jsonpath={{.spec.updateStrategy}}' >{STRATEGY}"
        ))
        .run("kube patch statefulset \"$set\" --type merge \\")
        .run(r#"  -p '{"spec": {"updateStrategy": {"type": "OnDelete", "rollingUpdate": null}}}'"#)
        .run("kube set env \"statefulset/$set\" -c etcd ETCD_INITIAL_CLUSTER_STATE=existing")
        .check("setting ETCD_INITIAL_CLUSTER_STATE", "It prints `existing`, or nothing.");
    steps.tasks.push(task);
    let instruction = format!(
        "Give {member} an empty volume, with which the chart adds it to the cluster. The old \
         volume is kept, as `Released`, until you delete it."
    );
    // The claim is deleted only once its pod is gone. A pod that is created in between would wait
    // for it for ever.
    let task = steps
        .task_about(member, member, instruction)
        .run(steps.require_removed(member))
        // From chart 11, an empty pod takes the cluster for a new one if any member is silent.
        .run("count_voters\n[ \"$healthy\" = \"$voters\" ] || fail 'not every voter is healthy.'")
        .run(&backup)
        .run("state=$(setting ETCD_INITIAL_CLUSTER_STATE)")
        .run("[ \"$state\" != new ] || fail 'the state is still new. Run the step before.'")
        .run("[ \"$(setting ETCD_START_FROM_SNAPSHOT)\" != yes ] ||")
        .run("  fail 'turn startFromSnapshot off first, or this pod restores that snapshot.'")
        .run(
            r#"if [ -n "$claim" ]; then
  volume=$(kube get pvc "$claim" -o 'jsonpath={.spec.volumeName}')
  kube patch pv "$volume" -p '{"spec": {"persistentVolumeReclaimPolicy": "Retain"}}'
  kube delete pvc "$claim" --wait=false
fi
kube delete pod "$pod"
if [ -n "$claim" ]; then
  gone() { ! kube get pvc "$claim" -o 'jsonpath={.spec.volumeName}' | grep -qxF "$volume"; }
  retry gone || fail "$claim is still in use."
  kube get pvc "$claim" || kube delete pod "$pod" --ignore-not-found
fi"#,
        )
        .risky();
    steps.push_start(member, task);
    // The roll-out restarts every pod, so it waits until the last member is back.
    let last = steps.job.plan.actions.iter().rev().find_map(|action| match action {
        Action::Readmit(last) | Action::Replace(last) => Some(last),
        _ => None,
    });
    if last.is_none_or(|last| last == member) {
        restore_strategy(steps, member, &backup);
    }
}

fn restore_strategy(steps: &mut Steps<'_>, member: &Machine, backup: &str) {
    let instruction = "Put the update strategy back, if an earlier step changed it. Kubernetes \
                       then restarts the other pods, one at a time.";
    let task = steps
        .task(member, instruction)
        .run(format!(
            "if [ ! -s {STRATEGY} ]; then\n  \
             kube get statefulset \"$set\" -o 'jsonpath={{.spec.updateStrategy}}' |\n    \
             grep -q OnDelete && fail 'it is OnDelete. If a step did that, set BACKUP_DIR.'\n  \
             skip 'the strategy is as it was.'\nfi\n{backup}"
        ))
        .run(format!("is_sound \"$own\" || fail '{member} is not back yet.'\nspare_one"))
        .run("[ \"$healthy\" = \"$voters\" ] || fail 'not every voter is healthy.'")
        .run("[ \"$voters\" -ge 3 ] || fail 'fewer than three voters cannot outlast a restart.'")
        .run("kube wait --for=condition=Ready \"pod/$pod\" --timeout 10m")
        .run("kube patch statefulset \"$set\" --type merge \\")
        .run(format!("  -p \"{{\\\"spec\\\": {{\\\"updateStrategy\\\": $(cat {STRATEGY})}}}}\""))
        .run(format!("mv {STRATEGY} \"$backups/strategy-of-$cluster.restored\""))
        .check(
            "kube rollout status \"statefulset/$set\"",
            "It says that the roll-out is complete, or that the strategy has none.",
        );
    steps.tasks.push(task);
}
