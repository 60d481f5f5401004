//! OpenShift 4 and OKD, where an operator manages etcd. The steps run on the nodes, since `oc`
//! needs an API server that can write.

use super::functions::new_path;
use super::host::require_own_address;
use super::supervisor::{NoProcedure, Steps, Supervisor, find_on_node, node_endpoints};
use super::{Job, Task};
use crate::report::answer::Manual;
use crate::report::plan::{Action, Look};
use crate::report::script::Machine;

pub(super) struct Openshift;

const BACKUP_PAGES: &str =
    "https://docs.okd.io/latest/backup_and_restore/control_plane_backup_and_restore";
const CERTIFICATES_PAGE: &str =
    "https://docs.okd.io/latest/security/certificate_types_descriptions/etcd-certificates.html";

const CONTAINER: &str = r#"crictl version >/dev/null || fail 'run this as root on the node.'
container() { crictl ps -q --name "^$1\$" --label io.kubernetes.pod.namespace=openshift-etcd; }"#;

/// This container has the certificates, and runs even while etcd's own keeps failing.
const ETCDCTL: &str =
    r#"etcdctl() { crictl exec "$(container etcdctl)" env -u ETCDCTL_ENDPOINTS etcdctl "$@"; }"#;

const STOPPED: &str = r#"stopped() {
  local pods
  pods=$(crictl pods -q --state ready --namespace openshift-etcd --label app=etcd) && [ -z "$pods" ]
}"#;

const MANIFEST: &str = "/etc/kubernetes/manifests/etcd-pod.yaml";

impl Supervisor for Openshift {
    fn manual(&self, job: &Job<'_>) -> Manual {
        let page = job.plan.actions.iter().find_map(|action| match action {
            Action::RenewCertificates { .. } => Some(CERTIFICATES_PAGE.to_owned()),
            Action::Restore { .. } | Action::ForceNewCluster { .. } | Action::Refound(_) => {
                Some(format!("{BACKUP_PAGES}/disaster_recovery/about-disaster-recovery.html"))
            }
            Action::Compact | Action::Defragment(_) | Action::Reconfigure { .. } => {
                Some("https://docs.okd.io/latest/etcd/etcd-performance.html".to_owned())
            }
            _ => None,
        });
        let replacing = || format!("{BACKUP_PAGES}/replacing-unhealthy-etcd-member.html");
        Manual { of: "OpenShift".into(), address: page.unwrap_or_else(replacing) }
    }

    fn needs(&self) -> &'static str {
        "All need root on the node, over SSH or after `oc debug node/NAME` and `chroot /host`."
    }

    fn define(&self, task: Task, job: &Job<'_>, on: &Machine, via: &Machine) -> Task {
        node_endpoints(task, job, on, via)
            .define("$data", "data=/var/lib/etcd")
            .define("container", CONTAINER)
            .define("etcdctl", ETCDCTL)
            .define("stopped", STOPPED)
    }

    fn show(&self, job: &Job<'_>, look: &Look) -> String {
        let certificates = "find /etc/kubernetes/static-pod-resources/etcd-certs \\\n  \
                            -name 'etcd-peer-*.crt' -print \\\n  \
                            -exec openssl x509 -in {} -noout -dates -ext subjectAltName ';'";
        find_on_node(job, look, "cat /var/log/pods/openshift-etcd_etcd-*/etcd/*.log", certificates)
    }

    /// OpenShift's script can only ask the node's own member. Without `--force` it needs the API.
    fn save_snapshot(&self) -> String {
        r#"require_room "$dir"
if [ "$via" = "$own" ]; then
  /usr/local/bin/cluster-backup.sh --force "$dir"
else
  require_room "$data"
  etcdctl --endpoints "$via" snapshot save "$data/snapshot_copy.db"
  mv "$data/snapshot_copy.db" "$dir/"
fi
file=$(find "$dir" -name 'snapshot_*.db')"#
            .to_owned()
    }

    fn act(&self, steps: &mut Steps<'_>, action: &Action) -> Result<(), NoProcedure> {
        let refuse = |why: &str| Err(NoProcedure(why.to_owned()));
        match action {
            Action::Start(member) => start(steps, member),
            Action::Restart(member) => {
                let instruction =
                    format!("Stop etcd's container on {member}. The kubelet restarts it.");
                steps.restart(member, &instruction, "", "container etcd | xargs -r crictl stop");
            }
            Action::FreeSpace { member, .. } => {
                let instruction = format!(
                    "Free room on the disk of {member}, or grow it. Delete nothing under \
                     `/var/lib/etcd/member`."
                );
                let task = steps.own_task(member, instruction);
                steps.tasks.push(task.check("df -h \"$data\"", "`Avail` is twice the database."));
                start(steps, member);
            }
            Action::OwnData(member) => {
                let task = steps
                    .local_task(member, format!("Give the data directory of {member} to root."))
                    .run("chown -R root: \"$data\"\nchmod 700 \"$data\"")
                    .check("ls -ldZ \"$data\"", "It begins with `drwx------`, and names root.");
                steps.tasks.push(task);
                start(steps, member);
            }
            Action::Replace(member) | Action::Readmit(member) if steps.has_quorum() => {
                replace(steps, member);
            }
            Action::Remove(member) if steps.has_quorum() => steps.remove(member, false, "", ""),
            Action::Join(member) if steps.has_quorum() => steps.await_voter(member),
            Action::Reconfigure { .. } => {
                return refuse(
                    "The etcd operator writes all of etcd's settings, and undoes a change by hand. \
                     It offers a few itself, such as `controlPlaneHardwareSpeed` for the timing.",
                );
            }
            Action::RenewCertificates { .. } => {
                return refuse(
                    "The etcd operator issues the certificates. Check the node's clock, and see \
                     whether `oc get csr` lists requests that wait for approval.",
                );
            }
            Action::UpdateAddress(_) => {
                return refuse("A node whose address has changed is replaced with a new one.");
            }
            Action::UseRelease { .. } => {
                return refuse("Each release of OpenShift has its own etcd.");
            }
            _ => {
                return refuse(
                    "Bring a majority of the nodes back if you can. If not, OpenShift has scripts \
                     that restore a quorum or a backup, and their steps differ with each release. \
                     Copy `/var/lib/etcd` away on every node first.",
                );
            }
        }
        Ok(())
    }
}

fn start(steps: &mut Steps<'_>, member: &Machine) {
    let task = steps
        .local_task(member, format!("Let the kubelet start etcd on {member}."))
        .run(format!("[ -e {MANIFEST} ] ||\n  fail 'etcd-pod.yaml was moved away. Put it back.'"))
        .run("systemctl start kubelet");
    steps.push_start(member, task);
}

fn replace(steps: &mut Steps<'_>, member: &Machine) {
    steps.note_left(member);
    let backup = steps.back_up(member);
    // The checks need etcdctl, which goes with the pod. On a second run, the manifest among the
    // backups shows that they passed.
    let task = steps
        .task(member, format!("Stop etcd on {member}, and move its data to the backups."))
        .run(require_own_address(steps.job, member))
        .run(format!("if [ -e {MANIFEST} ]; then"))
        .run("  serves \"$via\" || fail 'the cluster has no quorum.'")
        .run(format!("  is_sound \"$own\" && skip '{member} is a healthy member.'"))
        .run("  if serves \"$own\"; then spare_one; fi\nfi")
        .run(backup)
        .run(format!("[ ! -e {MANIFEST} ] || mv {MANIFEST} \"$backups/\""))
        .run("[ -e \"$backups/etcd-pod.yaml\" ] || fail 'put etcd-pod.yaml back first.'")
        .run("retry stopped || fail 'etcd still runs here.'\nrequire_closed")
        .run(format!("[ -e \"$data/member\" ] || skip 'the data of {member} is gone already.'"))
        .run(new_path("aside", "old-data", ""))
        .run("mv -T \"$data/member\" \"$aside\"")
        .check("stopped && ls -A \"$data\"", "It does not list `member`.")
        .risky();
    steps.tasks.push(task);
    steps.remove(member, true, "", "");
    let via = steps.via.clone();
    let backup = steps.back_up(&via);
    let instruction = format!(
        "Have the operator deploy {member} afresh, with `oc` logged in as cluster-admin. If the \
         manual of your release turns the quorum guard off and deletes the node's etcd secrets at \
         this point, do that first, and turn the guard on again at the end."
    );
    let task = steps
        .task_about(&via, member, instruction)
        .run(format!("look_up\n[ -z \"$row\" ] || skip '{member} is listed.'\n{backup}"))
        .run("oc patch etcd cluster --type=merge \\")
        .run(r#"  -p "{\"spec\": {\"forceRedeploymentReason\": \"recovery-$(date +%s)\"}}""#)
        .check(
            "oc get pods -n openshift-etcd -l app=etcd",
            format!("Within some minutes it lists a pod on {member}."),
        );
    steps.tasks.push(task);
    steps.await_voter(member);
}
