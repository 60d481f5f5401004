//! The etcd that kubeadm stacks on each control-plane node, as a static pod.

use super::functions::new_path;
use super::host::{Change, Host, SAVE_AND_HASH, Start, describe_certificates, require_own_address};
use super::supervisor::local_url;
use super::{Job, Task, shell};
use crate::report::facts::Key;
use crate::report::plan::Action;
use crate::report::script::Machine;
use crate::report::words::listed;

pub(super) struct Kubeadm;

const PKI: &str = "/etc/kubernetes/pki/etcd";
const MANIFEST: &str = "/etc/kubernetes/manifests/etcd.yaml";
/// Where a stopped pod's manifest is kept. It must be outside the kubelet's folder, since the
/// kubelet runs every file there.
const PARKED: &str = "/etc/kubernetes/etcd.yaml.stopped";

/// The node's own program, or else the one in etcd's image, since etcd's pod may well be down.
const TOOL: &str = r#"image=$(manifest | awk '$1 == "image:" {print $2; exit}')
type -P etcdctl >/dev/null || ctr -n k8s.io images ls -q | grep -qxF "$image" ||
  fail 'this step needs root, and etcdctl on the node.'
tool() {
  local dir options=(--rm --net-host --env ETCDCTL_API=3)
  if type -P "$1" >/dev/null; then ETCDCTL_API=3 command "$@"; return; fi
  for dir in /etc/kubernetes/pki/etcd "$backups" "${data-}"; do
    [ ! -d "$dir" ] || options+=(--mount "type=bind,src=$dir,dst=$dir,options=rbind:rw")
  done
  ctr -n k8s.io run "${options[@]}" "$image" "etcd-tool-$$-$RANDOM" "$@" </dev/null
}"#;

const SET: &str = r#"set_flag() { # FLAG VALUE
  flag=--$1 value=$2 awk '$1 == "-" && index($2 "=", ENVIRON["flag"] "=") == 1 { next }
    { print }
    /^ *- etcd$/ && ENVIRON["value"] != "" {
      sub(/etcd$/, ""); print $0 ENVIRON["flag"] "=" ENVIRON["value"]
    }' "$parked" >"$parked.new"
  [ -z "$2" ] || grep -qF -e "- --$1=$2" "$parked.new" || fail "set --$1 in $parked by hand."
  cat "$parked.new" >"$parked" && rm "$parked.new"
}"#;

/// `renew` keeps a certificate's names and skips a missing one, so those are issued afresh.
const REISSUE: &str = r#"for name in server peer; do
  [[ $address =~ ^[0-9.]+$ || $address == *:* ]] || break
  file=/etc/kubernetes/pki/etcd/$name
  openssl x509 -in "$file.crt" -noout -checkip "$address" | grep -q 'does match' &&
    [ -s "$file.key" ] && continue
  kubeadm config print init-defaults |
    sed -e "s/advertiseAddress: .*/advertiseAddress: $address/" \
      -e "s/^  name: node$/  name: $(hostname | tr '[:upper:]' '[:lower:]')/" >"$copy/init.yaml"
  rm -f "$file.crt" "$file.key"
  kubeadm init phase certs "etcd-$name" --config "$copy/init.yaml"
done"#;

const REQUIRE_KUBELET: &str =
    "systemctl is-active --quiet kubelet || fail 'only the kubelet restarts pods, and it is down.'";

fn restart_pods(names: &str) -> String {
    format!("crictl ps -q --name '^kube-({names})$' | xargs -r crictl stop")
}

impl Kubeadm {
    /// A step of this deployment's own, which can use what the shared ones can.
    fn task(&self, job: &Job<'_>, on: &Machine, instruction: String) -> Task {
        (self.functions(job, on).into_iter())
            .fold(job.task(on, instruction), |task, (name, text)| task.define(name, text))
            .define("etcdctl", self.etcdctl(job, on, on))
            .define("$own", format!("own={}", local_url(on)))
            .run(require_own_address(job, on))
    }
}

impl Host for Kubeadm {
    fn functions(&self, _: &Job<'_>, _: &Machine) -> Vec<(&'static str, String)> {
        let manifest = format!("cat {MANIFEST} 2>/dev/null ||\n  cat {PARKED}");
        vec![
            ("manifest", shell::function("manifest", &manifest)),
            ("$parked", format!("parked={PARKED}")),
            ("tool", TOOL.into()),
            ("set_flag", SET.into()),
        ]
    }

    fn etcdctl(&self, _: &Job<'_>, _: &Machine, _: &Machine) -> String {
        format!(
            "etcdctl() {{\n  tool etcdctl --cacert {PKI}/ca.crt \\\n    \
             --cert {PKI}/healthcheck-client.crt \\\n    \
             --key {PKI}/healthcheck-client.key \"$@\"\n}}"
        )
    }

    /// Most images of 3.5 lack etcdutl, and that release's etcdctl still does the same.
    fn etcdutl(&self, job: &Job<'_>, _: &Machine) -> String {
        let program = if job.minor < (3, 6) { "etcdctl" } else { "etcdutl" };
        format!("etcdutl() {{ tool {program} \"$@\"; }}")
    }

    fn require_machine(&self, job: &Job<'_>, member: &Machine) -> String {
        format!(
            "{}\ncrictl pods >/dev/null || fail 'this step needs root and crictl.'\n\
             manifest >/dev/null || fail 'this node has no etcd. Add it with kubeadm join.'\n\
             manifest | grep -q \" path: $data\\$\" ||\n  \
             fail 'set DATA_DIR to the hostPath of the volume etcd-data.'",
            require_own_address(job, member)
        )
        .trim_start()
        .into()
    }

    /// Tests for the pod, not its container: the pod outlasts a failing container, and would
    /// restart it.
    fn is_running(&self, _: &Job<'_>, _: &Machine) -> String {
        "crictl pods -q --state ready --namespace kube-system --label component=etcd |\n  \
         grep -q . || ss -ltnp | grep -q ':2380 .*\"etcd\"'"
            .to_owned()
    }

    fn stop(&self, _: &Job<'_>, _: &Machine) -> String {
        format!("{REQUIRE_KUBELET}\n[ ! -e {MANIFEST} ] ||\n  mv {MANIFEST} \"$parked\"")
    }

    fn is_forced(&self, _: &Job<'_>, _: &Machine) -> Option<String> {
        Some("manifest | grep -qE -e '^ *- --force.new.cluster(=true)?$'".to_owned())
    }

    fn start(&self, _: &Job<'_>, member: &Machine, start: &Start) -> String {
        let mut lines = Vec::new();
        if !start.changes.is_empty() {
            lines.push("keep_copy \"$parked\"".to_owned());
        }
        for Change { flag, value } in &start.changes {
            let mut value = value.clone().unwrap_or_else(|| "''".to_owned());
            // The API server connects over loopback, so the member must keep listening there.
            let is_local = ["127.0.0.1", "0.0.0.0", "[::1]", "[::]"]
                .iter()
                .any(|host| value.contains(&format!("//{host}:")));
            if *flag == Key::ListenClientUrls.flag() && !is_local {
                value += &format!(",{}", local_url(member));
            }
            lines.push(format!("set_flag {flag} {value}"));
        }
        lines.push(format!("[ -e {MANIFEST} ] ||\n  mv \"$parked\" {MANIFEST}"));
        lines.join("\n")
    }

    fn about_starting(&self, _: &Job<'_>, _: &Machine, start: &Start) -> String {
        let names: Vec<String> =
            start.changes.iter().map(|it| format!("`--{}`", it.flag)).collect();
        if names.is_empty() {
            return "The kubelet runs etcd while its manifest is in place.".to_owned();
        }
        format!("This changes {} in `{MANIFEST}`, and keeps a copy.", listed(&names))
    }

    fn data_dir(&self, _: &Job<'_>, _: &Machine) -> String {
        "${DATA_DIR:-$(manifest | sed -n 's/^ *- --data-dir=//p')}".to_owned()
    }

    fn is_data_dir_certain(&self, _: &Job<'_>, _: &Machine) -> bool {
        true
    }

    fn own_data(&self, _: &Job<'_>, _: &Machine) -> String {
        "user=$(manifest | awk '$1 == \"runAsUser:\" {print $2; exit}')\n\
         chown -R \"${user:-0}\" \"$data\""
            .to_owned()
    }

    fn log(&self, _: &Job<'_>, _: &Machine) -> String {
        "grep -h '' /var/log/pods/kube-system_etcd-*/etcd/*.log".to_owned()
    }

    fn save_snapshot(&self, _: &Job<'_>, _: &Machine, _: &Machine) -> String {
        SAVE_AND_HASH.to_owned()
    }

    fn before_restore(&self, job: &Job<'_>) -> Vec<Task> {
        let stop = |member: &Machine| {
            self.task(job, member, format!("Stop the API server on {member}, before the restore."))
                .run("has_quorum \"$own\" &&")
                .run("  ! etcdctl --endpoints \"$own\" alarm list | grep -q CORRUPT &&")
                .run(format!("  skip '{member} has a quorum.'\n{REQUIRE_KUBELET}"))
                .run("cd /etc/kubernetes\n[ ! -e manifests/kube-apiserver.yaml ] ||")
                .run("  mv manifests/kube-apiserver.yaml kube-apiserver.yaml.stopped")
                .check(
                    "crictl ps -q --name '^kube-apiserver$'",
                    "Within a minute it prints nothing.",
                )
        };
        job.plan.voters.iter().map(stop).collect()
    }

    fn after_restore(&self, job: &Job<'_>) -> Vec<Task> {
        let start = |member: &Machine| {
            let instruction = format!(
                "Start the API server on {member}, and restart the components that cache its data."
            );
            self.task(job, member, instruction)
                .run("cd /etc/kubernetes")
                .run("[ ! -e manifests/kube-apiserver.yaml ] || skip 'the API server is in place.'")
                .run("etcdctl --endpoints \"$own\" endpoint health")
                .run("mv kube-apiserver.yaml.stopped manifests/kube-apiserver.yaml")
                .run(restart_pods("scheduler|controller-manager"))
                .run("systemctl restart kubelet")
                .check(
                    "kubectl --kubeconfig /etc/kubernetes/admin.conf get nodes",
                    "It lists them.",
                )
        };
        job.plan.voters.iter().map(start).collect()
    }

    fn show_certificates(&self, _: &Job<'_>, _: &Machine) -> String {
        let files = ["peer", "server"].map(|name| format!("{PKI}/{name}.crt"));
        format!("kubeadm certs check-expiration\n{}", describe_certificates(&files))
    }

    fn renew_certificates(&self, job: &Job<'_>, member: &Machine) -> Task {
        let instruction = format!(
            "Renew the certificates of {member} with kubeadm, and restart the API server, the \
             controller manager and the scheduler there. See first that its clock is right. The \
             old files go to the backups. Never copy a node's certificates to another: only \
             `ca.crt` and `ca.key` are the same on all. If your `~/.kube/config` is a copy of \
             `/etc/kubernetes/admin.conf`, copy it again."
        );
        // The manifest has the address, unless the plan is about to change it.
        let moves = |action: &Action| matches!(action, Action::UpdateAddress(it) if it == member);
        let address = if job.plan.actions.iter().any(moves) {
            job.address(member)
        } else {
            "$(manifest | sed -n 's|.*--initial-advertise-peer-urls=https://||p' |\n  \
             sed 's/:[0-9]*$//' | tr -d '[]')"
                .to_owned()
        };
        self.task(job, member, instruction)
            .run(format!("[ -s {PKI}/ca.key ] ||"))
            .run("  fail 'this needs root, and the key of the authority on this node.'")
            .run(format!("address={address}\nmake_backup_dir"))
            .run(new_path("copy", "kubernetes", ""))
            .run("cp -aLT /etc/kubernetes \"$copy\"\ndiff -r /etc/kubernetes \"$copy\"")
            .run(format!(
                "case $address in *[g-z]* | '') ;; *)\n{}\nesac",
                shell::indented(REISSUE)
            ))
            .run(format!("kubeadm certs renew all\n{REQUIRE_KUBELET}"))
            .run(restart_pods("apiserver|controller-manager|scheduler"))
            .check("kubeadm certs check-expiration", "No certificate is expired or missing.")
    }

    fn install(&self, job: &Job<'_>, member: &Machine, (major, minor): (u8, u8)) -> Task {
        let instruction = format!(
            "In `{MANIFEST}`, set `image` to the etcd {major}.{minor} that this cluster ran \
             before. `kubeadm config images list` names the one that your kubeadm installs."
        );
        let check = format!("grep 'image: .*:v\\?{major}\\.{minor}\\.' {MANIFEST}");
        job.task(member, instruction).check(check, "It prints the new image.")
    }
}
