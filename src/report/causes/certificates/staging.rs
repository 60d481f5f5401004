//! Gives members or a client a flawed certificate in the simulator, and plans its replacement.

use super::{Fault, Link};
use crate::report::case::Case;
use crate::report::causes::staging::{names, outside};
use crate::report::causes::surroundings::serving;
use crate::report::plan::{Action, Look, Plan};
use crate::report::script::{Machine, Script};

/// The option with which the cluster's own authority signs.
pub(crate) const AUTHORITY: &str = "--ca /etc/pki/ca";

/// A cluster with TLS that has started well.
pub(crate) struct Stage<'a> {
    pub script: Script<'a>,
    pub all: Vec<Machine>,
    /// The members whose certificates are to be flawed.
    pub holders: Vec<Machine>,
    rest: Vec<Machine>,
    link: Link,
}

/// An error may give a host and a port without a scheme, and the fix must not drop TLS there.
pub(crate) fn assume_https(script: &mut Script<'_>, link: Link) {
    let case = script.case;
    for machine in &mut script.cast {
        let is_client_given = machine.who.is_some_and(|who| case.member(who).client.is_some());
        machine.tls = true;
        if let Some(peer) = machine.peer.as_mut().filter(|_| link == Link::Peer) {
            peer.tls = true;
        }
        if let Some(client) = machine.client.as_mut() {
            client.tls |= link == Link::Client || link == Link::Peer && !is_client_given;
        }
    }
}

impl<'a> Stage<'a> {
    /// With `is_everyone`, every member is a holder.
    pub(crate) fn new(case: &'a Case<'a>, fault: &Fault<'_>, is_everyone: bool) -> Self {
        let link = fault.refusal.link;
        let mut script = Script::new(case);
        // Before 3.2, etcd neither reloads a certificate nor logs a refusal.
        script.needs((3, 2));
        let count = script.voters(if link == Link::Peer { 2 } else { 1 });
        let named = fault.members.iter().take(count);
        let mut holders: Vec<Machine> = named.map(|&who| script.machine(Some(who))).collect();
        if holders.is_empty() {
            // On the peer port the certificate is taken for a peer's, so the line's writer is not
            // chosen.
            let writer = case.author(fault.refusal.event).filter(|_| link != Link::Peer);
            holders.push(script.machine(writer));
        }
        script.others(count - holders.len());
        assume_https(&mut script, link);
        let (holders, rest) = script.cast.split_at(holders.len());
        let (mut holders, mut rest) = (holders.to_vec(), rest.to_vec());
        let all = [rest.clone(), holders.clone()].concat();
        if is_everyone {
            holders.append(&mut rest);
        }
        script.use_tls(&all);
        script.flag("--client-cert-auth");
        script.flag("--peer-client-cert-auth");
        script.boot(&all, &all);
        Self { script, all, holders, rest, link }
    }

    /// A scenario line that issues a certificate for one member.
    fn issue(&self, member: &Machine, options: &str) -> String {
        format!("{}$ make-cert /etc/pki/member {options} --for {member}", self.all[0])
    }

    pub(crate) fn names(&self) -> String {
        names(&self.holders)
    }

    /// Restarts the holders with certificates made with these options. `words` are the error.
    pub(crate) fn spoil_members(&mut self, options: &str, words: &str) {
        for holder in self.holders.clone() {
            self.script.line(self.issue(&holder, options));
            self.script.crash(&holder);
        }
        for holder in &self.holders {
            self.script.start_again(holder);
        }
        if self.all.len() > 1 {
            self.script.wait_until(format!("{} logged \"{words}\"", self.all[0]));
        }
        self.script.wait_elections(12);
        if self.link != Link::Peer || self.all.len() == 1 {
            self.script.ask(&self.holders[0], "get before", false);
            self.script.line("expect not exit 0");
        }
    }

    pub(crate) fn plan(&self, summary: String, actions: impl IntoIterator<Item = Action>) -> Plan {
        let look = Look::Certificates(self.holders[0].clone());
        Plan::new(summary, look, serving(&self.rest, &self.all), actions, &self.all)
    }

    /// Gives each holder good certificates.
    pub(crate) fn renewals(&self) -> impl Iterator<Item = Action> {
        self.holders.iter().map(|member| {
            let effect = vec![self.issue(member, AUTHORITY), "wait 10s".into()];
            Action::RenewCertificates { member: member.clone(), effect }
        })
    }

    /// Lets a client fail with the certificate that `flawed` issues, and plans a new one.
    pub(crate) fn spoil_client(&mut self, flawed: &str, instruction: &str) {
        let issue = |options| format!("{}$ make-cert /etc/pki/client {options}", self.all[0]);
        let (before, after) = (issue(flawed), issue(AUTHORITY));
        let flags = "--cacert /etc/pki/ca.crt --cert /etc/pki/client.crt --key /etc/pki/client.key";
        self.script.line(before);
        self.fail_client(flags, "Give the client a new certificate.", instruction, &after);
    }

    /// Lets a client with these flags fail, and plans the step that mends it.
    pub(crate) fn fail_client(
        &mut self,
        flags: &str,
        summary: &str,
        instruction: &str,
        effect: &str,
    ) {
        let member = &self.holders[0];
        let read =
            format!("{}$ etcdctl --endpoints {} {flags} get before", self.all[0], member.client());
        self.script.line(format!("{read}\nexpect not exit 0"));
        let look = Look::Log { on: member.clone(), words: "rejected connection".into() };
        let step = outside(member, instruction, None, [effect.to_owned()]);
        let plan = Plan::new(summary, look, &self.all, [step], &self.all);
        self.script.plan(plan.proving("the client can read", format!("{read}\nexpect exit 0")));
    }
}
