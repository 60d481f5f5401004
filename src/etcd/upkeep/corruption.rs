//! The three checks with which members compare the hashes of their keys.

use std::collections::BTreeMap;

use raftlab_sim::world::World;

use crate::etcd::Etcd;
use crate::etcd::error::ServerError;
use crate::etcd::id::Id;
use crate::etcd::log::PeerHash;
use crate::etcd::membership::{Member, quorum};
use crate::etcd::store::{AlarmKind, AlarmMember, KeyHash};
use crate::etcd::version::Change;
use crate::etcd::volume::Volume;
use crate::trace::NodeId;

impl Etcd {
    /// A member's answer when it is asked for its hash at a revision. Zero means the latest.
    pub(super) fn hash_at(
        &self,
        world: &mut World,
        node: NodeId,
        revision: u64,
    ) -> Result<KeyHash, ServerError> {
        let process = &self.processes[&node];
        let (keys, version) = (&process.store.keys, process.log.version);
        let stored = process.upkeep.hashes.iter().find(|hash| hash.revision == revision);
        if let Some(hash) = stored.filter(|_| version.has(Change::KeepsCompactionHashes)) {
            return Ok(*hash);
        }
        let is_boundary = revision > 0 && keys.compacted() == Some(revision);
        if is_boundary && !version.has(Change::HashesCompactedRevision) {
            return Err(ServerError::Compacted);
        }
        world.charge(keys.record_count());
        keys.hash(self.past(world), revision)
    }

    /// The answers of those among `members` that give one.
    fn peer_hashes(
        &mut self,
        world: &mut World,
        node: NodeId,
        members: &[Member],
        revision: u64,
    ) -> Vec<PeerHash> {
        let (own, cluster) = (self.at(node).id(), self.at(node).cluster());
        let mut answers = Vec::new();
        for member in members.iter().filter(|member| member.id != own) {
            let answer = self.reach(world, node, &member.peer_urls).and_then(|peer| {
                if self.processes[&peer].cluster() != cluster {
                    return Err("etcdserver: cluster ID mismatch".to_owned());
                }
                let hash = self.hash_at(world, peer, revision);
                let hash = hash.map_err(|error| error.message().to_owned())?;
                let (urls, revision) =
                    (member.peer_urls.clone(), self.at(peer).store.keys.revision());
                Ok(PeerHash { id: member.id, urls, revision, hash })
            });
            match answer {
                Ok(answer) => answers.push(answer),
                Err(why) => self.log(world, node).no_peer_hash(&member.peer_urls, revision, &why),
            }
        }
        answers
    }

    fn members(&self, node: NodeId) -> Vec<Member> {
        self.processes[&node].membership().members.values().cloned().collect()
    }

    /// A member that restarts compares its database with those of the peers that it knows of. If
    /// one differs, this is the error with which it gives up.
    pub(in crate::etcd) fn check_at_start(
        &mut self,
        world: &mut World,
        node: NodeId,
    ) -> Result<(), String> {
        // Until 3.6 a member checks only against the members in its snapshot, so it checks nothing
        // before its first snapshot.
        let members = if self.at(node).log.version.has(Change::MaintenanceReworked) {
            let volume = Volume::on(world, node);
            self.membership_after(node, &volume).members.into_values().collect()
        } else {
            self.members(node)
        };
        let timeout = self.at(node).config.request_timeout();
        self.log(world, node).initial_check_starting(timeout);
        let own = self.hash_at(world, node, 0).expect("the latest revision is there");
        let peers = self.peer_hashes(world, node, &members, own.revision);
        let log = self.log(world, node);
        let mut differs = false;
        for peer in peers.iter().filter(|peer| peer.hash.hash != own.hash) {
            log.initial_check_mismatch(&own, peer);
            differs |= peer.hash.compacted == own.compacted;
        }
        let error = format!("{} found data inconsistency with peers", log.member);
        log.initial_check_ended(differs.then_some(&error));
        if differs { Err(error) } else { Ok(()) }
    }

    /// The leader compares the hashes at its own revision, and blames the first peer that differs.
    pub(super) fn check_hashes(&mut self, world: &mut World, node: NodeId) {
        let Ok(own) = self.hash_at(world, node, 0) else { return };
        let (members, raft) = (self.members(node), self.raft(node));
        let peers = self.peer_hashes(world, node, &members, own.revision);
        // Real etcd first makes a linearizable read, which needs a quorum and brings it up to date.
        if !self.reaches_quorum(world, node, &members) {
            return;
        }
        let (log, has_caught_up) = (self.log(world, node), raft.applied == raft.last_index);
        let mut suspect = None;
        for peer in &peers {
            let is_ahead = peer.revision > own.revision || peer.hash.compacted > own.compacted;
            let differs = peer.hash.compacted == own.compacted && peer.hash.hash != own.hash;
            if is_ahead && has_caught_up {
                log.peer_is_ahead(&own, peer);
                suspect.get_or_insert(peer.id);
            }
            if differs {
                log.periodic_check_mismatch(&own, peer);
                suspect.get_or_insert(peer.id);
            }
        }
        log.periodic_check_finished(peers.len());
        if let Some(member) = suspect {
            self.raise_corrupt(world, node, member);
        }
    }

    fn reaches_quorum(&self, world: &World, node: NodeId, members: &[Member]) -> bool {
        let voters = || members.iter().filter(|member| !member.is_learner);
        let reached = voters().filter(|voter| self.reach(world, node, &voter.peer_urls).is_ok());
        reached.count() >= quorum(voters().count())
    }

    /// The leader compares the hashes that the latest compactions have left, newest first.
    pub(super) fn check_compaction_hashes(&mut self, world: &mut World, node: NodeId) {
        let (members, process) = (self.members(node), self.at(node));
        process.log.compact_check_starting(process.config.request_timeout());
        let (checked, hashes) = (process.upkeep.checked, process.upkeep.hashes.iter().rev());
        let hashes: Vec<KeyHash> = hashes.filter(|own| own.revision > checked).copied().collect();
        let mut count = 0;
        for own in &hashes {
            count += 1;
            if members.len() < 2 {
                continue;
            }
            let mut peers = self.peer_hashes(world, node, &members, own.revision);
            peers.retain(|peer| peer.hash.compacted == own.compacted);
            if let Some(peer) = peers.iter().find(|peer| peer.hash.hash != own.hash) {
                if !self.at(node).log.version.has(Change::MaintenanceReworked) {
                    self.log(world, node).compact_check_mismatch(own, peer);
                    return self.raise_corrupt(world, node, peer.id);
                }
                self.blame_minority(world, node, own, &peers, members.len());
                break;
            }
            self.log(world, node).compact_check_agreed(own, &peers, members.len() - 1);
            if peers.len() == members.len() - 1 {
                self.at(node).upkeep.checked = own.revision;
                break;
            }
        }
        self.log(world, node).compact_check_finished(count);
    }

    /// Raises an alarm for each member that differs from a majority, which may be the leader.
    fn blame_minority(
        &mut self,
        world: &mut World,
        node: NodeId,
        own: &KeyHash,
        peers: &[PeerHash],
        members: usize,
    ) {
        let mut groups = BTreeMap::from([(own.hash, vec![self.at(node).id()])]);
        for peer in peers {
            groups.entry(peer.hash.hash).or_default().push(peer.id);
        }
        let has_majority = groups.extract_if(.., |_, ids| ids.len() >= quorum(members)).count() > 0;
        self.log(world, node).compact_check_minorities(own, &groups, has_majority);
        let suspects =
            if has_majority { groups.into_values().flatten().collect() } else { vec![Id(0)] };
        for member in suspects {
            self.raise_corrupt(world, node, member);
        }
    }

    /// Raises the CORRUPT alarm. Later patches of 3.5 name no member in it, since the leader may be
    /// the one that is wrong.
    fn raise_corrupt(&mut self, world: &mut World, node: NodeId, suspect: Id) {
        let version = self.at(node).log.version;
        let is_nameless =
            version.has(Change::NamesNoCorruptMember) && !version.has(Change::MaintenanceReworked);
        let member = if is_nameless { Id(0) } else { suspect };
        self.raise(world, node, AlarmMember { kind: AlarmKind::Corrupt, member }, None);
    }
}
