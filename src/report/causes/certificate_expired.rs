//! A certificate has expired, or is not valid yet by the clock of whoever checks it.

use super::certificates::{self, AUTHORITY, Fault, Link, RISK, Stage};
use super::staging::outside;
use super::{Finding, Layer, Rule};
use crate::report::case::Case;
use crate::report::deployment::Deployment;
use crate::report::facts::{Event, Symptom};
use crate::report::pattern::Pattern;
use crate::report::script::Script;

pub(super) static RULE: Rule = Rule {
    id: "certificate-expired",
    layer: Layer::Trust,
    symptoms: &[REFUSED, certificates::ALERT, SPOKEN],
    find,
};

/// Go's error and alert, the messages of OpenSSL and kubeadm, and kubeadm's table of dates. The
/// first is kept short, because a pager may cut off the end of the line.
pub(super) const REFUSED: Symptom = certificates::refused(&[
    "x509: certificate has ex",
    "remote error: tls: expired certificate",
    "certificate has expired",
    "alert certificate expired",
    " <invalid> ",
])
.only_if(|record| match record.contains("<invalid>") {
    true => certificates::is_listed(record),
    false => certificates::may_be_etcds(record),
});
pub(super) const SPOKEN: Symptom = Symptom::new(&["expired", "expiry", "expiration", "out of date", "outdated", "lapsed", "ran out"])
    .only_if(|text| {
        static SAID: Pattern = Pattern::new(
            r"(?ix) \bcert(?:ificate)?s?\ (?:\w+\ ){0,4}(?:expired|out\ of\ date|outdated|lapsed|ran\ out)\b
            | \bexpired\ (?:\w+\ ){0,3}cert | after\ (?:\w+\ ){0,2}cert\w*\ expir",
        );
        SAID.is_in(text)
    })
    .about(&[&["cert*", "expired|not renewed|n't renewed|not rotated|n't rotated|no longer valid"], &["one year|1 year|365 days", "after|exactly", "stopped working|stops working|tls|x509|cert*"]]);

const WORDS: &str = "certificate has expired or is not yet valid";

/// Whether the certificate is not valid yet, by the clock of whoever checks it.
pub(super) fn is_early(event: &Event) -> bool {
    event.record.contains(" is before ")
}

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    static END: Pattern = Pattern::new(r" is after (\d{4}-\d\d-\d\d)");
    let fault = certificates::fault(case, &REFUSED, &SPOKEN)?;
    let event = fault.refusal.event;
    let is_early = is_early(event);
    let flaw = match END.first(&event.record) {
        _ if is_early => "is not valid yet".to_owned(),
        Some(end) => format!("expired on {}", end.get(1)),
        None => "has expired".to_owned(),
    };
    let mut account = fault.account(case, &flaw);
    if is_early {
        account.say(
            "So the clock of the machine that checks it is behind, or that of the machine which \
             issued it was ahead.",
            &[],
        );
    } else {
        account.say(
            "Certificates are checked only when a connection is made, so an expiry often shows \
             at the next restart. Those that were issued together expire together: restart no \
             member that still serves until all have valid ones. An expired authority gives the \
             same error.",
            &[],
        );
    }
    let script = if is_early { set_clocks(case, &fault) } else { renew(case, &fault) };
    let verb = if is_early { "is not valid yet" } else { "has expired" };
    let settle = fault.settle(
        "Run `openssl x509 -noout -dates -in FILE` on the certificates of etcd, of its authority \
         and of the client, and compare the dates with `date -u`.",
    );
    account.conclude(fault.strength, fault.title(case, verb), RISK, settle, script)
}

fn renew<'a>(case: &'a Case<'a>, fault: &Fault<'_>) -> Script<'a> {
    use Deployment::{K3s, Kubeadm, Openshift, Rke2, Talos};
    let expired = format!("{AUTHORITY} --expired");
    // These installers issue the certificates of all members and of the API server together, so
    // they all expire together.
    let is_one_batch = matches!(case.deployment, Some(Kubeadm | K3s | Rke2 | Talos | Openshift));
    if fault.refusal.is_a_clients(case) && !is_one_batch {
        let mut stage = Stage::new(case, fault, false);
        stage.script.say("The cluster is well, but the certificate of one client has expired.");
        stage.spoil_client(
            &expired,
            "Find the caller by its address in the log. Issue it a new certificate from the \
             authority that etcd trusts, with the same common name, and restart it. For an API \
             server that kubeadm set up, that is `kubeadm certs renew apiserver-etcd-client`.",
        );
        return stage.script;
    }
    let is_everyone = is_one_batch || fault.refusal.link != Link::Peer || fault.members.len() != 1;
    let mut stage = Stage::new(case, fault, is_everyone);
    if is_everyone && stage.all.len() > 1 {
        stage.script.assume("The members' certificates were issued together, and all expired.");
    }
    let names = stage.names();
    stage.script.say(format!("The certificates of {names} expire, and a restart follows."));
    stage.spoil_members(&expired, WORDS);
    let summary = format!("Renew the certificates of {names}. The data needs nothing.");
    let plan = stage.plan(summary, stage.renewals());
    stage.script.plan(plan.advising(
        "Check the dates of the other certificates too: those of every member, of the clients \
         and of the authority. Set an alert for a month before the next one expires.",
    ));
    stage.script
}

fn set_clocks<'a>(case: &'a Case<'a>, fault: &Fault<'_>) -> Script<'a> {
    let mut stage = Stage::new(case, fault, true);
    stage.script.assume("Every member's clock is an hour behind that of the issuer.");
    stage.script.say("The members restart with certificates that, by their clocks, begin later.");
    stage.spoil_members(&format!("{AUTHORITY} --valid-in 1h"), WORDS);
    let summary = "Set the clocks right. The data needs nothing.".to_owned();
    let steps = stage.holders.iter().map(|member| {
        let instruction = format!(
            "Compare the time on {member} with a clock that you trust. If it is wrong, let the \
             machine synchronise with a time server."
        );
        outside(member, instruction, None, [format!("clock {member} ahead 1h")])
    });
    let plan = stage.plan(summary, steps);
    stage.script.plan(plan.advising(
        "Check the clients' clocks too. If all are right, the issuer's was ahead: set it, and \
         issue the certificates again.",
    ));
    stage.script
}
