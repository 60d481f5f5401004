//! The version that a cluster has agreed on, which decides who may join it and who may stay.

use super::Etcd;
use super::apply::Action;
use super::id::Id;
use super::membership::Membership;
use super::url::Url;
use super::version::{Change, Version};
use crate::scenario::Time;
use crate::trace::NodeId;
use raftlab_sim::world::World;

const VERSION_PERIOD: Time = Time::from_secs(4);

fn is_beyond(agreed: &str, own: Version) -> bool {
    agreed.parse::<Version>().is_ok_and(|agreed| agreed.line() > own.line())
}

impl Etcd {
    /// The leader raises the cluster's version to the lowest that any member runs.
    pub(super) fn check_versions(&mut self, world: &mut World, node: NodeId) {
        self.at(node).next_version_check = world.now() + VERSION_PERIOD;
        let process = &self.processes[&node];
        if !process.leads() {
            return;
        }
        let own = process.log.version;
        let others =
            process.membership().members.values().filter(|member| member.id != process.id());
        let answers: Vec<(Id, Url, Result<Version, String>)> = others
            .map(|member| {
                let version = self
                    .reach(world, node, &member.peer_urls)
                    .map(|peer| self.processes[&peer].log.version);
                (member.id, member.peer_urls[0].clone(), version)
            })
            .collect();
        let current = process.store.cluster_version.clone();
        let mut lowest = Some(own.line());
        for (id, url, answer) in answers {
            let answer = answer.inspect_err(|why| self.log(world, node).no_version(id, &url, why));
            lowest = lowest.zip(answer.ok()).map(|(lowest, version)| lowest.min(version.line()));
        }
        let oldest =
            current.is_none().then_some(own.pick(Change::MembershipPackage, (2, 2), (3, 0)));
        let decided = lowest.or(oldest).map(|(major, minor)| format!("{major}.{minor}"));
        if let Some(version) = decided.filter(|decided| Some(decided) > current.as_ref()) {
            self.log(world, node).proposing_version(current.as_deref(), &version);
            let label = format!("version {version}");
            let proposal =
                self.record_proposal(world, None, Action::ClusterVersion(version), &label);
            self.propose(world, node, proposal);
        }
    }

    /// A joiner needs one member that knows the cluster's version, and that version must not be above its own.
    pub(super) fn check_compatible(
        &mut self,
        world: &World,
        node: NodeId,
        own: Id,
        listed: &Membership,
    ) -> Result<(), String> {
        let (version, mut is_compatible) = (self.at(node).log.version, false);
        for member in listed.members.values().filter(|member| member.id != own) {
            let answer = self.reach(world, node, &member.peer_urls);
            let answer = answer.map(|peer| self.processes[&peer].store.cluster_version.clone());
            let log = self.log(world, node);
            match answer {
                Err(why) => log.no_version(member.id, &member.peer_urls[0], &why),
                Ok(None) => log.undecided_version(member.id),
                Ok(Some(agreed)) if is_beyond(&agreed, version) => {
                    log.version_too_high(member.id, &agreed);
                    is_compatible = false;
                    break;
                }
                Ok(Some(_)) => is_compatible = true,
            }
        }
        let word = version.pick(Change::MembershipPackage, "incomptible", "incompatible");
        is_compatible.then_some(()).ok_or_else(|| format!("{word} with current running cluster"))
    }

    /// Ends a process that is older than its cluster's version. Returns whether it did.
    pub(super) fn refuse_downgrade(&mut self, world: &mut World, node: NodeId) -> bool {
        let process = self.at(node);
        let agreed = process.store.cluster_version.clone();
        let Some(agreed) = agreed.filter(|agreed| is_beyond(agreed, process.log.version)) else {
            return false;
        };
        let log = self.log(world, node);
        // From 3.6 the database records its storage version, and etcd checks that first.
        let code = if log.version.has(Change::StatusShowsStorage) {
            log.unsupported_storage(&agreed)
        } else {
            log.downgraded(&agreed)
        };
        self.exit(world, node, code);
        true
    }
}
