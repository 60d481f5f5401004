//! A member's pod cannot start, because its volume is not bound, attached or mounted.

use super::staging::{Remedy, Seen};
use super::surroundings::hearsay;
use super::surroundings::{has_other_error, likely_if};
use super::{Account, Finding, Layer, Rule, Strength};
use crate::report::case::Case;
use crate::report::facts::{Symptom, Voice, What};
use crate::report::pattern::Pattern;

pub(super) static RULE: Rule = Rule {
    id: "volume-unavailable",
    layer: Layer::Environment,
    symptoms: &[UNBOUND, UNATTACHED, PENDING, SPOKEN],
    find,
};

const SPOKEN: Symptom = told!(
    ["pending", "pvc", "claim", "volume"],
    r"\b(?:etcd\ pods?|pvcs?|claims?)\ (?:\w+\ ){0,4}\W?(?:pending|unbound)\b
    | \bvolume\ (?:\w+\ )?(?:cannot\ be|fails\ to)\ (?:mount|attach)",
    negative r"\b(?:pvcs?|claims?)\ (?:\w+\ )?(?:not|never|\w+n't)\ (?:get\ )?b(?:ou|i)nd"
)
.about(&[&[
    "storage class*|storageclass*|pvc*|persistent volume*|persistentvolume*",
    "pending|unbound|not found|missing|not bound",
]]);

/// The words of the scheduler and of the volume controller.
const UNBOUND: Symptom = Symptom::new(&[
    "unbound immediate PersistentVolumeClaims",
    "unbound PersistentVolumeClaims",
    "no persistent volumes available for this claim",
    "find available persistent volumes to bind",
    "failed to bind volumes",
    "binding volumes: ",
    "failed to provision volume with StorageClass",
])
.said_by(Voice::Anyone);
const UNATTACHED: Symptom = Symptom::new(&[
    "volume node affinity conflict",
    "Multi-Attach error for volume",
    "AttachVolume.Attach failed",
    "MountVolume.MountDevice failed",
    "Unable to attach or mount volumes",
])
.said_by(Voice::Anyone);
/// A row of `kubectl get`, for a member's pod or its claim.
const PENDING: Symptom = Symptom::new(&[" Pending "])
    .only_if(|record| {
        static ROW: Pattern = Pattern::new(r"etcd[\w.-]*-\d +(?:0/\d +)?Pending ");
        ROW.is_in(record)
    })
    .said_by(Voice::Anyone);

const REMEDY: Remedy = Remedy {
    lacks: "volume claims",
    summary: "Give the pod's claim a volume that its node can use.",
    seen: Seen::By(
        "kubectl get storageclass,pvc --all-namespaces",
        "The member's claim is `Pending`, or else its pod's events say why it is not mounted.",
    ),
    instruction: "Read the events in `kubectl describe` of the pod and of its claim. For a claim \
                  that is `Pending`, name a storage class that exists and whose provisioner runs, \
                  or create a volume that matches it. For a bound one, bring back a node that can \
                  reach the volume, or have the old node release it.",
};

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let error = case.first(|what| UNBOUND.is(what) || UNATTACHED.is(what));
    let sign =
        error.or_else(|| case.first(|what| PENDING.is(what))).or_else(|| hearsay(case, &SPOKEN))?;
    let sentence = match error {
        Some(_) if UNBOUND.is(&sign.what) => "A pod's volume claim has no volume [].",
        Some(_) => "A pod's volume cannot be attached or mounted on its node [].",
        None => "A member's pod or claim is pending [], which usually means that it has no volume.",
    };
    let mut account = Account::default();
    account.say(sentence, &[sign.origin]);
    account.say("Kubernetes does not start etcd until the volume is there.", &[]);
    // Every claim is briefly unbound at installation, and Kubernetes keeps showing that event.
    let has_run = case.has(|what| {
        matches!(what, What::Banner | What::Started { .. } | What::CrashLoop | What::Exited { .. })
    });
    let strength = match error {
        Some(_) if !has_run => likely_if(!has_other_error(case, &[])),
        _ => Strength::Usual,
    };
    account.conclude(
        strength,
        "A member's pod waits for its volume".into(),
        "No data is at risk. Do not delete a claim that is bound: its volume holds the data.",
        "Run `kubectl get pvc`, and read the latest events in `kubectl describe` of etcd's pod.",
        REMEDY.script(case, sign),
    )
}
