//! Whatever should start etcd waits for something else, so etcd has no log.

use super::reconfig_refused::JOIN_FAILS;
use super::staging::{Remedy, Seen};
use super::surroundings::{is_unexplained, unexplained_failure};
use super::{Account, Finding, Layer, NO_RISK, Rule, Strength};
use crate::report::case::Case;
use crate::report::deployment::Deployment;
use crate::report::facts::{Symptom, Voice, What};

pub(super) static RULE: Rule = Rule {
    id: "never-launched",
    layer: Layer::Environment,
    symptoms: &[NO_SPEC, NO_BOOTSTRAP, NO_POD, NO_LISTENER, STUCK],
    find,
};

const STUCK: Symptom = Symptom::new(&[]).about(&[&[
    "etcd",
    "preparing|waiting state|waiting for",
    "stuck|forever|stays|remains|never|hangs",
]]);

/// Talos lists all that a service still waits for, and every boot passes through this.
const NO_SPEC: Symptom = Symptom::new(&["Waiting for etcd spec"]).said_by(Voice::Client);
const NO_BOOTSTRAP: Symptom = Symptom::new(&[
    "etcd is waiting to join the cluster",
    "current state [Preparing]",
    "service[etcd](Preparing)",
])
.said_by(Voice::Client);
/// The words of RKE2 and of kubeadm.
const NO_POD: Symptom = Symptom::new(&[
    "Pod for etcd not synced",
    "Waiting for etcd server to become available",
    "It seems like the kubelet isn't running or healthy",
    "The kubelet is not healthy after",
])
.said_by(Voice::Client);
pub(super) const NO_LISTENER: Symptom =
    Symptom::new(&["127.0.0.1:2379: connect: connection refused"]).said_by(Voice::Anyone);

const LACKS: &str = "supervisor that waits";
const ADDRESS: Remedy = Remedy {
    lacks: LACKS,
    summary: "Give the node an address that Talos may advertise for etcd.",
    seen: Seen::AsAbsence,
    instruction: "Compare `talosctl get addresses` with `cluster.etcd.advertisedSubnets` in the \
                  machine's configuration, and make one of the node's own addresses match. \
                  `talosctl logs controller-runtime` says why `etcd.SpecController` fails.",
};
const BOOTSTRAP: Remedy = Remedy {
    lacks: LACKS,
    summary: "Found the cluster if it is new, or else let the node reach it.",
    seen: Seen::AsAbsence,
    instruction: "Only if no node of this cluster has ever run etcd, run `talosctl bootstrap` on \
                  one of them, once. Otherwise check that this node reaches the cluster's \
                  endpoint, and port 2379 of the other control-plane nodes.",
};
const KUBELET: Remedy = Remedy {
    lacks: LACKS,
    summary: "Find why the kubelet does not run etcd's pod, and mend that.",
    seen: Seen::AsAbsence,
    instruction: "Read the kubelet's log: `journalctl -u kubelet`, or on RKE2 \
                  `/var/lib/rancher/rke2/agent/logs/kubelet.log`. Correct the flag, label or \
                  setting that it refuses. If `crictl ps -a` does list an etcd container, \
                  diagnose that container's log instead.",
};

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let has_run = case.has(|what| {
        matches!(what, What::Banner | What::Started { .. } | What::Exited { .. })
            || matches!(what, What::Published { .. } | What::Campaign { .. })
    });
    if has_run || !is_unexplained(case) {
        return None;
    }
    let last = |symptom: &Symptom| case.all(|what| symptom.is(what)).next_back();
    let is_rke2 = case.deployment == Some(Deployment::Rke2);
    let (sign, sentence, remedy, strength) = if let Some(sign) =
        last(&NO_BOOTSTRAP).or(last(&STUCK).filter(|_| case.deployment == Some(Deployment::Talos)))
    {
        let sentence = "Talos waits to be told to found a cluster, or to find one to join [].";
        (sign, sentence, BOOTSTRAP, Strength::Usual)
    } else if let Some(sign) = last(&NO_SPEC) {
        let sentence = "Talos waits for etcd's settings []. It cannot work them out while the \
                        node has no address that it may advertise.";
        (sign, sentence, ADDRESS, Strength::Faint)
    } else if case.has(|what| JOIN_FAILS.is(what)) {
        // A joining node logs the same wait while the cluster refuses it.
        return None;
    } else {
        let refused =
            || last(&NO_LISTENER).filter(|_| is_rke2 && unexplained_failure(case).is_some());
        let sentence = "etcd's static pod does not answer [], and the report has no line from it. \
                        Often the kubelet, which should start it, does not run.";
        (last(&NO_POD).or_else(refused)?, sentence, KUBELET, Strength::Usual)
    };
    let mut account = Account::default();
    account.say(sentence, &[sign.origin]);
    account.conclude(
        strength,
        "Nothing has started etcd".into(),
        NO_RISK,
        "Look for etcd with `talosctl logs etcd` or `crictl ps -a`: there would be no trace of it.",
        remedy.script(case, sign),
    )
}
