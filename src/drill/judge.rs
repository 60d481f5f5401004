//! Tests a cluster: watches it for a while, writes through each member, and restarts members.

use super::attempt::append;
use super::baseline::Baseline;
use super::quorum::{host_of, main_cluster, serving, serving_clusters};
use super::verdict::{Fault, Verdict};
use super::writes::Writes;
use crate::etcd::survey::Survey;
use crate::run::Run;
use crate::scenario::{NodeRef, Statement, Time};
use crate::trace::{NodeId, NodeSet, listed};

/// What a member that has just started gets for joining.
const GRACE: Time = Time::from_secs(5);
/// Longer than etcd's own timers with their defaults, such as the 30 s within which it notices that
/// its data directory has gone, and the 5 minutes between two turns of its compactor.
const WATCH: Time = Time::from_secs(310);
/// How long the cluster is watched again after the restarts.
const SECOND_WATCH: Time = Time::from_secs(31);
/// A certificate that ends sooner only puts the outage off.
pub(super) const CERTIFICATE_DAYS: u64 = 7;
/// A write that takes longer counts as failed.
const PATIENCE: Time = Time::from_secs(1);
const PROBE_KEY: &str = "/drill/probe";

pub(super) struct Judge<'a> {
    pub run: Run,
    pub writes: &'a Writes,
    pub size: usize,
    pub baseline: &'a Baseline,
}

impl Judge<'_> {
    pub fn verdict(&mut self) -> Verdict {
        for (span, has_relapsed) in [(GRACE, false), (WATCH, true)] {
            self.wait(span);
            let faults = self.faults(self.writes.longest);
            if !faults.is_empty() {
                return Verdict { faults, has_relapsed };
            }
        }
        // Before the restarts, which would hide what a process has only in its memory.
        let mut faults = self.looming_faults();
        if faults.is_empty() {
            faults.extend(self.fails_on_restart(self.touched()).map(Fault::Fragile));
        }
        if !faults.is_empty() {
            return Verdict { faults, has_relapsed: false };
        }
        self.wait(SECOND_WATCH);
        let faults = self.faults(1);
        let has_relapsed = !faults.is_empty();
        Verdict { faults: if has_relapsed { faults } else { self.looming_faults() }, has_relapsed }
    }

    /// The processes of the main cluster that answer clients.
    pub fn members(&self) -> NodeSet {
        let state = &self.run.trace.state;
        main_cluster(state).map(|(cluster, _)| serving(state, cluster)).unwrap_or_default()
    }

    /// The members that the learner has started, or whose settings or data they have changed.
    pub fn touched(&self) -> NodeSet {
        self.members().filter(|node| self.baseline.is_touched(&self.run, node))
    }

    /// What the state of a healthy cluster shows to be coming, later than any watch would see it.
    fn looming_faults(&mut self) -> Vec<Fault> {
        // The latest test write has to reach every member before they are compared.
        self.wait(PATIENCE);
        let survey = Survey::of(&self.run);
        let members: Vec<_> = self.members().iter().filter_map(|it| survey.process(it)).collect();
        let horizon = self.run.now() + Time::from_secs(CERTIFICATE_DAYS * 24 * 3_600);
        let faults = [
            (members.iter().filter_map(|it| it.expiry).any(|end| end < horizon), Fault::Expiring),
            (members.iter().any(|it| !it.has_room), Fault::NoRoom),
            (
                members.iter().any(|it| !it.contents.agrees_with(members[0].contents)),
                Fault::Diverged,
            ),
        ];
        faults.into_iter().filter_map(|(is_found, fault)| is_found.then_some(fault)).collect()
    }

    /// Restarts the units of these members, one after another. Returns the first host after which
    /// the cluster is no longer well.
    pub fn fails_on_restart(&mut self, picked: NodeSet) -> Option<String> {
        picked.iter().find_map(|node| {
            let host = host_of(&self.run.trace, node).to_owned();
            // With its path, the name escapes the learner's aliases and functions.
            let text = "/usr/bin/systemctl restart etcd".to_owned();
            append(&mut self.run, Statement::Shell { host: NodeRef::Name(host.clone()), text });
            self.wait(GRACE);
            // More long values could fill a small quota, which would be no fault of the restart.
            (!self.faults(1).is_empty()).then_some(host)
        })
    }

    fn wait(&mut self, span: Time) {
        append(&mut self.run, Statement::Wait(span));
    }

    /// `length` is that of the values which are written as a test.
    fn faults(&mut self, length: usize) -> Vec<Fault> {
        let Some((cluster, census)) = main_cluster(&self.run.trace.state) else {
            return vec![Fault::NoWrites];
        };
        let state = &self.run.trace.state;
        let members = serving(state, cluster) - state[cluster.reference].config.learners;
        let healthy = members.iter().filter(|node| self.takes_write(*node, length)).count();

        let (state, survey) = (&self.run.trace.state, Survey::of(&self.run));
        let processes = || members.iter().filter_map(|node| survey.process(node));
        let is_cut_off = |node| state.server(node).is_some_and(|it| !it.undiallable.is_empty());
        let is_apart =
            members.iter().any(is_cut_off) || !processes().all(|it| it.is_at_its_peer_url);
        let clusters = serving_clusters(state);
        let hosts =
            |nodes: &NodeSet| listed(nodes.iter().map(|node| host_of(&self.run.trace, node)));
        let held: Vec<_> = processes().map(|it| self.writes.held_by(it.contents)).collect();
        let is_lost = |key: &&str| held.iter().any(|keys| !keys.contains(*key));
        let lost: Vec<String> = self.writes.keys().filter(is_lost).map(str::to_owned).collect();
        let (voters, wanted) = (census.registered, self.size);
        let failing = voters.saturating_sub(healthy);
        let faults = [
            (healthy == 0, Fault::NoWrites),
            (healthy > 0 && failing > 0, Fault::Unhealthy { failing, voters }),
            (processes().any(|process| process.client_url.is_none()), Fault::Misadvertised),
            (failing == 0 && is_apart, Fault::Unreachable),
            (processes().any(|process| process.contents.has_alarm()), Fault::Alarm),
            (clusters.len() > 1, Fault::Split(clusters.iter().map(hosts).collect())),
            (voters != wanted, Fault::Size { voters, wanted }),
            (census.learners > 0, Fault::Learner),
            (!lost.is_empty(), Fault::Lost(lost)),
        ];
        faults.into_iter().filter_map(|(holds, fault)| holds.then_some(fault)).collect()
    }

    /// A client on another host writes to the URL that the member advertises.
    fn takes_write(&mut self, node: NodeId, length: usize) -> bool {
        let url = Survey::of(&self.run).process(node).and_then(|process| process.client_url);
        let own = host_of(&self.run.trace, node);
        let other =
            self.run.scenario.header.nodes().filter(|host| host.as_str() != own).last().cloned();
        let Some((url, host)) = url.zip(other) else { return false };
        let (timeout, value) = (PATIENCE.to_string(), "x".repeat(length.max(1)));
        let words = [
            "etcdctl",
            "--endpoints",
            &url,
            "--command-timeout",
            &timeout,
            "put",
            PROBE_KEY,
            &value,
        ];
        let (host, words) = (NodeRef::Name(host), words.map(str::to_owned).into());
        append(&mut self.run, Statement::Command { host, words })
            && (self.run.trace.commands.last().and_then(|command| command.ending.as_ref()))
                .is_some_and(|ending| ending.code == 0)
    }
}
