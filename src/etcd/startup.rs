//! From an open data directory to a running Raft node: restarting, bootstrapping and joining.

use super::apply::Action;
use super::bootstrap::Checks;
use super::disk::{LineageId, Wal, dir_key};
use super::id::Id;
use super::membership::{Member, Membership, Reconfiguration};
use super::process::{Alarm, Phase};
use super::url::{Url, UrlsByName};
use super::version::Change;
use super::volume::Volume;
use super::{Etcd, go, span, tell};
use crate::scenario::{Setting, Time};
use crate::trace::{NodeId, ServerEvent};
use raftlab_sim::world::{Tuning, World};

const LOCK_RETRY: Time = Time::from_secs(1);
const LOCK_COMPLAINT: Time = Time::from_secs(10);
/// How long one peer may keep a founder waiting, and a joiner.
const FOUNDER_PATIENCE: Time = Time::from_secs(1);
const JOINER_PATIENCE: Time = Time::from_secs(10);
const DIAL_TIMEOUT: Time = Time::from_secs(2);

enum Halt {
    Fail(String),
    Wait(Time),
}

impl From<String> for Halt {
    fn from(error: String) -> Halt {
        Halt::Fail(error)
    }
}

impl Etcd {
    pub(super) fn open(&mut self, world: &mut World, node: NodeId) {
        let (host, config) = (self.processes[&node].host, self.processes[&node].config.clone());
        let dir = dir_key(&config.data_dir());
        if self
            .running_on(host)
            .without(node)
            .iter()
            .any(|other| self.slots[other.slot()].mounted.as_ref() == Some(&dir))
        {
            if self.at(node).waited == LOCK_COMPLAINT {
                self.log(world, node).data_dir_locked(&dir);
            }
            return self.hold_start(world, node, LOCK_RETRY);
        }
        if config.election_ticks().is_none() {
            let code = self.log(world, node).panic("runtime error: integer divide by zero");
            return self.exit(world, node, code);
        }
        let (initialized, has_log) =
            (self.hosts[host].dirs.contains_key(&dir), self.wal(host, &dir).is_some());
        let logs_early = self.at(node).log.version.has(Change::PlainRaftLogger);
        if logs_early && self.at(node).waited == Time::ZERO {
            self.log(world, node).settings(&config, has_log);
        }
        if !has_log {
            match self.first_wal(world, node, &dir) {
                Ok(wal) => self.hosts[host].dirs.entry(dir.clone()).or_default().wal = Some(wal),
                Err(Halt::Wait(longer)) => return self.hold_start(world, node, longer),
                Err(Halt::Fail(error)) => {
                    let code = self.log(world, node).failed_to_start(&error, initialized);
                    return self.exit(world, node, code);
                }
            }
        }
        if !logs_early {
            self.log(world, node).settings(&config, has_log);
        }
        self.load_dir(world, node, &dir, has_log);
        if !self.refuse_downgrade(world, node) {
            self.boot(world, node);
        }
    }

    fn hold_start(&mut self, world: &mut World, node: NodeId, longer: Time) {
        self.at(node).waited = self.at(node).waited + longer;
        Alarm::Open.set(world, node, longer);
    }

    /// Founds a cluster or joins one, as the `--initial-*` flags say.
    fn first_wal(&mut self, world: &mut World, node: NodeId, dir: &str) -> Result<Wal, Halt> {
        let process = &self.processes[&node];
        let (host, config, version) = (process.host, process.config.clone(), process.log.version);
        let urls = Url::parse_by_name(&config.initial_cluster(), version)
            .map_err(|why| format!("error setting up initial cluster: {why}"))?;
        self.hosts[host].dirs.entry(dir.to_owned()).or_default();
        let checks = Checks { version, resolve: &|url| self.resolve(url) };
        match config.joins_existing {
            true => checks.verify_existing(&config.name, &urls)?,
            false => checks.verify_new(&config.name, &config.peer_urls, &urls)?,
        }
        let listed = Membership::initial(&urls, &config.token);
        let own = Id::of_member(&urls[&config.name], &config.token);
        let answer = self.ask_for_members(world, node, &urls)?;
        if !config.joins_existing {
            let has_published = |members: &Membership| {
                members.members.get(&own).is_some_and(|own| !own.client_urls.is_empty())
            };
            if answer.is_some_and(|(_, _, members)| has_published(&members)) {
                return Err(format!("member {own} has already been bootstrapped").into());
            }
            let wal = self.founding_wal(world, host, own, &listed, None);
            self.at(node).listed = listed;
            return Ok(wal);
        }
        let unanswered = "cannot fetch cluster info from peer urls: could not retrieve cluster information from the given ";
        let (cluster, lineage, running) = answer.ok_or_else(|| {
            format!("{unanswered}{}", version.pick(Change::Learners, "urls", "URLs"))
        })?;
        let checks = Checks { version, resolve: &|url| self.resolve(url) };
        let invalid =
            |why| format!("error validating peerURLs {}: {why}", running.show(cluster, version));
        let listed = checks.assign_ids(&listed, &running).map_err(invalid)?;
        let member = listed
            .named(&config.name)
            .map(|own| own.id)
            .ok_or_else(|| invalid("member count is unequal".to_owned()))?;
        self.check_compatible(world, node, member, &listed)?;
        self.at(node).listed = listed;
        Ok(Wal { member, cluster, lineage, volume: Some(Volume::default()) })
    }

    /// The view of the first listed peer that answers.
    fn ask_for_members(
        &mut self,
        world: &World,
        node: NodeId,
        urls: &UrlsByName,
    ) -> Result<Option<(Id, LineageId, Membership)>, Halt> {
        let process = &self.processes[&node];
        let joins = process.config.joins_existing;
        let patience = if joins { JOINER_PATIENCE } else { FOUNDER_PATIENCE };
        let mut remote: Vec<&Url> = urls
            .iter()
            .filter(|(name, _)| **name != process.config.name)
            .flat_map(|(_, urls)| urls)
            .collect();
        remote.sort();
        let (mut answer, mut failures, mut lost) = (None, Vec::new(), Time::ZERO);
        for url in remote {
            let (why, wasted) = match self.connect(
                world,
                process.host,
                url,
                super::hosts::Port::Peer,
            ) {
                Ok(peer) if self.answers_peers(world, peer) => {
                    let peer = &self.processes[&peer];
                    answer = Some((peer.cluster(), peer.lineage, peer.membership().clone()));
                    break;
                }
                // Founders that start together would all wait for each other, and to no effect.
                Ok(peer) if !joins && !world.is_paused(peer) => continue,
                Ok(_) => (
                    "net/http: request canceled (Client.Timeout exceeded while awaiting headers)"
                        .to_owned(),
                    patience,
                ),
                Err(why) if go::is_timeout(&why) => (why, patience.min(DIAL_TIMEOUT)),
                Err(why) => (why, Time::ZERO),
            };
            lost = lost + wasted;
            failures.push((url, why));
        }
        if process.waited < lost {
            return Err(Halt::Wait((lost - process.waited).min(FOUNDER_PATIENCE)));
        }
        for (url, why) in failures.into_iter().filter(|_| joins) {
            self.log(world, node).no_cluster_response(url, &why);
        }
        Ok(answer)
    }

    fn load_dir(&mut self, world: &mut World, node: NodeId, dir: &str, restarts: bool) {
        let (host, forces) =
            (self.at(node).host, restarts && self.at(node).config.force_new_cluster);
        if forces {
            self.force_new_cluster(world, node, dir);
        }
        self.mount(world, node, host, dir);
        let &mut Wal { member, cluster, lineage, .. } =
            self.wal(host, dir).expect("it has just been made");
        let volume = Volume::on(world, node);
        let (store, snapshot_index, commit) =
            (volume.store(), volume.snapshot_index(), volume.commit());
        tell(world, ServerEvent::Identified { node, member: member.0, cluster: cluster.0 });
        let log = self.log(world, node);
        (log.member, log.cluster) = (member, cluster);
        if snapshot_index > 0 {
            log.recovered_snapshot(snapshot_index);
        }
        if restarts {
            log.restarting_member(commit, forces)
        } else {
            log.starting_member()
        }
        store.membership.members.values().for_each(|member| log.recovered_member(member));
        let process = self.at(node);
        (process.lineage, process.store, process.snapshot_index) = (lineage, store, snapshot_index);
    }

    /// Rewrites the log as though the cluster had agreed to remove everybody else.
    fn force_new_cluster(&mut self, world: &mut World, node: NodeId, dir: &str) {
        let (host, max_learners) = (self.at(node).host, self.at(node).config.max_learners);
        self.unmount(world, host, dir);
        let Some(wal) = self.wal(host, dir) else { return };
        let (own, parent, mut volume) =
            (wal.member, wal.lineage, wal.volume.take().unwrap_or_default());
        let discarded = volume.discard_uncommitted();
        if discarded > 0 {
            self.log(world, node).discarding(discarded);
        }
        let mut membership = volume.store().membership;
        for number in volume.proposals() {
            if let Action::Reconfigure(change) = &self.proposals[number as usize].action
                && membership.validate(change, max_learners).is_ok()
            {
                membership.apply(change);
            }
        }
        let newcomer =
            Member { id: own, peer_urls: vec![Url::http("localhost", 2380)], ..Member::default() };
        let addition = (!membership.members.contains_key(&own))
            .then_some((Reconfiguration::Add(newcomer), "add itself".to_owned()));
        let removal = |member: &Member| {
            (
                Reconfiguration::Remove(member.id),
                format!("remove {}", self.nickname(&member.peer_urls, host)),
            )
        };
        let changes: Vec<_> = addition
            .into_iter()
            .chain(membership.members.values().filter(|member| member.id != own).map(removal))
            .collect();
        for (change, label) in changes {
            volume.commit_entry(self.record_proposal(
                world,
                None,
                Action::Reconfigure(change),
                &label,
            ));
        }
        let lineage = self.branch(parent);
        if let Some(wal) = self.wal(host, dir) {
            (wal.lineage, wal.volume) = (lineage, Some(volume));
        }
    }

    fn boot(&mut self, world: &mut World, node: NodeId) {
        let is_unchecked = self.written.contains(&Setting::CheckQuorum(false));
        let process = self.at(node);
        (process.phase, process.booted) = (Phase::Unpublished, world.now());
        let (config, cluster) = (&process.config, process.cluster());
        let mut tuning = Tuning::default();
        (tuning.heartbeat, tuning.pre_vote) = (span(config.heartbeat()), config.pre_vote);
        tuning.election_ticks = config.election_ticks().unwrap_or_default().into();
        tuning.check_quorum = process.log.version.has(Change::CheckQuorum) && !is_unchecked;
        let fellows: Vec<NodeId> = self
            .processes
            .iter()
            .filter(|(_, other)| other.runs_raft() && other.cluster() == cluster)
            .map(|(node, _)| *node)
            .collect();
        self.place_members(world, node);
        self.boot_raft(world, node, tuning);
        // raft-rs has just logged its role, which Go's library does before it says `newRaft`.
        self.log_raft_lines(world, node);
        let (raft, process) = (self.raft(node), self.at(node));
        let voters: Vec<Id> = process.store.membership.voters().map(|member| member.id).collect();
        process.applied_term = raft.last_term.min(raft.term);
        process.log.new_raft(
            &voters,
            raft.term,
            [raft.commit, raft.applied, raft.last_index, raft.last_term],
        );
        self.follow_membership(world, node);
        for fellow in fellows.into_iter().filter(|fellow| *fellow != node) {
            self.place_members(world, fellow);
        }
        let process = self.at(node);
        process.log.starting_server(process.store.cluster_version.clone());
        self.advance_at_start(world, node);
        self.publish(world, node);
        Alarm::Monitor.set(world, node, super::monitors::PERIOD);
    }

    /// A new process skips most of its first election timeout, so that a cluster forms quickly.
    fn advance_at_start(&mut self, world: &mut World, node: NodeId) {
        let process = self.at(node);
        let ticks = process.config.election_ticks().unwrap_or_default();
        if process.log.version.has(Change::TickAdvanceWaitsForPeers) {
            if process.membership().members.len() != 1 {
                process.may_advance = process.config.tick_advance;
                return;
            }
            process.log.fast_forwarding(ticks - 1, ticks, process.config.heartbeat(), 0);
        }
        self.skip_ticks(world, node, ticks - 1);
    }
}
