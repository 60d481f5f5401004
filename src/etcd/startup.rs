//! From an open data directory to a running Raft node: restarting, bootstrapping and joining.

use super::bootstrap::Checks;
use super::disk::{LineageId, Wal};
use super::files::Inode;
use super::id::Id;
use super::membership::Membership;
use super::process::{Alarm, Phase};
use super::url::{Url, UrlsByName};
use super::version::Change;
use super::volume::Volume;
use super::{Etcd, go, lookups, span, tell};
use crate::scenario::{Setting, Time};
use crate::trace::{NodeId, ServerEvent};
use raftlab_sim::world::{Tuning, World};

/// How long one peer may keep a founder waiting, and a joiner.
const FOUNDER_PATIENCE: Time = Time::from_secs(1);
const JOINER_PATIENCE: Time = Time::from_secs(10);
const DIAL_TIMEOUT: Time = Time::from_secs(2);

/// Why a start goes no further for now.
pub(super) enum Halt {
    /// With an error that etcd has yet to log.
    Fail(String),
    Exit(u8),
    Wait(Time),
}

impl From<String> for Halt {
    fn from(error: String) -> Halt {
        Halt::Fail(error)
    }
}

impl From<u8> for Halt {
    fn from(code: u8) -> Halt {
        Halt::Exit(code)
    }
}

impl Etcd {
    pub(super) fn open(&mut self, world: &mut World, node: NodeId) {
        let code = match self.open_data_dir(world, node) {
            Ok(()) if self.refuse_downgrade(world, node) => return,
            Ok(()) if self.refuse_services(world, node) => return,
            Ok(()) => {
                self.boot(world, node);
                return self.finish_starting(world, node);
            }
            Err(Halt::Wait(longer)) => {
                self.at(node).waited = self.at(node).waited + longer;
                return Alarm::Open.set(world, node, longer);
            }
            Err(Halt::Fail(error)) => {
                let was_initialized = self.at(node).was_initialized;
                self.log(world, node).failed_to_start(&error, was_initialized)
            }
            Err(Halt::Exit(code)) => code,
        };
        self.exit(world, node, code);
    }

    /// After a wait, this runs again from its start.
    fn open_data_dir(&mut self, world: &mut World, node: NodeId) -> Result<(), Halt> {
        let (found, process) = (self.find_wal(node), &self.processes[&node]);
        let (config, version) = (process.config.clone(), process.log.version);
        let is_first_try = process.waited == Time::ZERO;
        if is_first_try {
            self.inspect_data_dir(world, node)?;
        }
        if config.election_ticks().is_none() {
            let log = self.log(world, node);
            return Err(log.panic("runtime error: integer divide by zero").into());
        }
        let logs_early = version.has(Change::PlainRaftLogger);
        if logs_early && is_first_try {
            self.log(world, node).settings(&config, found.is_some());
        }
        let wal = if let Some(wal) = found {
            self.open_database(world, node)?;
            self.check_wal(world, node, wal)?;
            wal
        } else {
            let urls = Url::parse_by_name(&config.initial_cluster(), version)
                .map_err(|why| format!("error setting up initial cluster: {why}"))?;
            self.open_database(world, node)?;
            let wal = self.first_wal(world, node, urls)?;
            self.create_wal(world, node, wal)?
        };
        if !logs_early {
            self.log(world, node).settings(&config, found.is_some());
        }
        self.load_dir(world, node, wal, found.is_some())
    }

    /// Founds a cluster or joins one, as the `--initial-*` flags say.
    fn first_wal(
        &mut self,
        world: &mut World,
        node: NodeId,
        urls: UrlsByName,
    ) -> Result<Wal, Halt> {
        if self.retry_lookup(world, node) {
            return Err(Halt::Wait(lookups::RETRY));
        }
        let process = &self.processes[&node];
        let (host, config, version) = (process.host, process.config.clone(), process.log.version);
        let checks = Checks { version, resolve: &|url| self.resolve(url) };
        let mut unresolved = None;
        let verdict = if config.joins_existing {
            checks.verify_existing(&config.name, &urls)
        } else {
            checks.verify_founder(&config.name, &config.peer_urls, &urls, &mut unresolved)
        };
        self.after_lookup(world, node, unresolved.take(), verdict)?;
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
        if answer.is_some() {
            self.at(node).log.reason = None;
        }
        let (cluster, lineage, running) = answer.ok_or_else(|| {
            format!("{unanswered}{}", version.pick(Change::Learners, "urls", "URLs"))
        })?;
        let checks = Checks { version, resolve: &|url| self.resolve(url) };
        let invalid =
            |why| format!("error validating peerURLs {}: {why}", running.show(cluster, version));
        let verdict = checks.assign_ids(&listed, &running, &mut unresolved).map_err(invalid);
        let listed = self.after_lookup(world, node, unresolved, verdict)?;
        let member = listed
            .named(&config.name)
            .map(|own| own.id)
            .ok_or_else(|| invalid("member count is unequal".to_owned()))?;
        self.check_compatible(world, node, member, &listed)?;
        self.at(node).listed = listed;
        Ok(Wal::new(member, cluster, lineage, Volume::default()))
    }

    /// A comparison of URLs that met an unknown name has its verdict only after the retries.
    fn after_lookup<T>(
        &mut self,
        world: &mut World,
        node: NodeId,
        unresolved: Option<Url>,
        verdict: Result<T, String>,
    ) -> Result<T, Halt> {
        let Some(url) = unresolved else { return Ok(verdict?) };
        if verdict.is_err() {
            self.at(node).log.reason = self.why_nowhere(&url, self.processes[&node].host);
        }
        if self.begin_lookup(world, node, url) {
            Err(Halt::Wait(lookups::RETRY))
        } else {
            Ok(verdict?)
        }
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
            let (why, wasted) = match self.connect_peer(world, node, url) {
                Ok(peer) if self.answers_peers(world, peer) => {
                    let peer = &self.processes[&peer];
                    answer = Some((peer.cluster(), peer.lineage, peer.membership().clone()));
                    break;
                }
                // A founder skips peers that are still starting. Otherwise founders that start
                // together would all wait for each other in vain.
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
            self.note_first_handshake(world, node, url);
        }
        Ok(answer)
    }

    fn load_dir(
        &mut self,
        world: &mut World,
        node: NodeId,
        dir: Inode,
        restarts: bool,
    ) -> Result<(), Halt> {
        let (host, forces) =
            (self.at(node).host, restarts && self.at(node).config.force_new_cluster);
        self.mount(world, node, host, dir);
        if restarts {
            self.recover(world, node, dir)?;
        }
        let committed = forces.then(|| Volume::on(world, node).commit());
        if forces {
            self.force_new_cluster(world, node, dir);
            self.mount(world, node, host, dir);
        }
        let &mut Wal { member, cluster, lineage, .. } =
            self.wal(host, dir).expect("it has just been made");
        let volume = Volume::on(world, node);
        let (store, snapshot_index, commit) =
            (volume.store(), volume.snapshot_index(), volume.commit());
        tell(world, ServerEvent::Identified { node, member: member.0, cluster: cluster.0 });
        let log = self.log(world, node);
        (log.member, log.cluster) = (member, cluster);
        if restarts {
            log.restarting_member(commit, forces)
        } else {
            log.starting_member()
        }
        store.membership.members.values().for_each(|member| log.recovered_member(member));
        let process = self.at(node);
        (process.lineage, process.store, process.snapshot_index) = (lineage, store, snapshot_index);
        self.load_keys(world, node, committed);
        if self.at(node).was_initialized && self.at(node).config.storage.checks_at_start {
            self.check_at_start(world, node)?;
        }
        Ok(())
    }

    fn boot(&mut self, world: &mut World, node: NodeId) {
        let is_unchecked = self.written.contains(&Setting::CheckQuorum(false));
        let process = self.at(node);
        (process.phase, process.booted) = (Phase::Unpublished, world.now());
        let (config, cluster) = (&process.config, process.cluster());
        let mut tuning = Tuning::default();
        (tuning.heartbeat, tuning.pre_vote) = (span(config.heartbeat()), config.pre_vote);
        tuning.election_ticks = config.election_ticks().unwrap_or_default().into();
        tuning.has_small_appends = world.settings(node).entry_size.0 > 0;
        tuning.check_quorum = process.log.version.has(Change::CheckQuorum) && !is_unchecked;
        let fellows: Vec<NodeId> = self
            .processes
            .iter()
            .filter(|(_, other)| other.runs_raft() && other.cluster() == cluster)
            .map(|(node, _)| *node)
            .collect();
        self.place_members(world, node);
        self.boot_raft(world, node, tuning);
        let (raft, process) = (self.raft(node), self.at(node));
        process.applied_term = raft.last_term.min(raft.term);
        self.follow_membership(world, node);
        for fellow in fellows.into_iter().filter(|fellow| *fellow != node) {
            self.place_members(world, fellow);
        }
        let process = self.at(node);
        process.log.starting_server(process.store.cluster_version.clone());
        self.advance_at_start(world, node);
        self.start_upkeep(world, node);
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
                process.log.tick_advance(process.may_advance, ticks);
                return;
            }
            process.log.fast_forwarding(ticks - 1, ticks, process.config.heartbeat(), 0);
        }
        self.skip_ticks(world, node, ticks - 1);
    }
}
