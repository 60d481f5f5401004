//! TiKV, whose one log holds a Raft group for each region. A region's members are its peers, and
//! each peer is on one store.

mod messages;
mod ranking;
mod region;

use std::collections::{BTreeMap, BTreeSet};

pub use self::ranking::Region;
use super::streams::Streams;
use super::unified::Record;
use super::{Files, Kind};
use crate::limits::REPORT_MEMBERS;
use crate::report::Refusal;
use crate::report::pattern::Pattern;
use crate::report::read::foreign::Line;
use crate::report::timeline::input::{Observation, Peer, Seen};

type PeerId = u64;
type StoreId = u64;

#[derive(Default)]
pub(super) struct Cluster {
    /// What the stores say of themselves. There, a `Peer` is an index into `contacts`.
    streams: Streams,
    contacts: Vec<StoreId>,
    groups: BTreeMap<u64, Group>,
    store_of_peer: BTreeMap<PeerId, StoreId>,
    /// The stores whose lines each stream is known to have. More than one means that logs are mixed.
    stores_of_stream: BTreeMap<usize, BTreeSet<StoreId>>,
    pub ranking: Vec<Region>,
    pub chosen: Option<u64>,
}

/// One region's own lines. There, a `Peer` is an index into `peers`.
#[derive(Default)]
struct Group {
    peers: Vec<PeerId>,
    lines: Vec<GroupLine>,
}

struct GroupLine {
    writer: Peer,
    stream: usize,
    observation: Observation,
}

impl Group {
    fn peer(&mut self, id: PeerId) -> Option<Peer> {
        index_in(&mut self.peers, id, REPORT_MEMBERS)
    }
}

/// 0 is raft-rs's word for nobody.
fn index_in(ids: &mut Vec<u64>, id: u64, limit: usize) -> Option<usize> {
    ids.iter().position(|&known| known == id).or_else(|| {
        (id != 0 && ids.len() < limit).then(|| {
            ids.push(id);
            ids.len() - 1
        })
    })
}

pub(super) fn wrote(line: &str) -> bool {
    Record::parse(line).is_some_and(|record| {
        let is_own = record.field("region_id").is_some() || record.message == messages::WELCOME;
        is_own && record.caller.contains(".rs:")
    })
}

pub(super) fn read(files: &mut Files<'_>) -> Cluster {
    let mut cluster = Cluster::default();
    let mut latest = None;
    files.read(&mut |line, name| {
        if let Some(record) = Record::parse(line.text) {
            latest = record.caller.contains(".rs:").then(|| cluster.read(line, name, &record));
        } else if let Some((stream, seen)) = latest.zip(messages::settings(line.text)) {
            // The line with the settings is so long that it comes in pieces.
            cluster.streams.all[stream].push(None, line.origin, seen);
        } else if !line.text.contains("\\\":") {
            cluster.streams.pass_over(line);
        }
    });
    cluster.match_peers_and_stores();
    let timeout = Kind::Tikv.defaults().election_timeout;
    cluster.ranking = ranking::most_troubled_first(&cluster.groups, timeout);
    cluster.chosen = cluster.ranking.first().map(|region| region.id);
    cluster
}

impl Cluster {
    /// Returns the line's stream.
    fn read(&mut self, line: &mut Line<'_>, name: &str, record: &Record<'_>) -> usize {
        /// How a region's description lists each of its peers.
        static PEER: Pattern = Pattern::new(r"\bid: (\d+) store_id: (\d+)");
        let (label, time) = (line.lead(record.start).label, line.time(record.stamp));
        let stream = self.streams.of((line.origin.file, name), label, time);
        let seen = messages::of_store(record, &mut self.contacts);
        self.streams.all[stream].push(time, line.origin, seen.unwrap_or(Seen::Alive));
        if let Some(store) = messages::own_store(record) {
            self.stores_of_stream.entry(stream).or_default().insert(store);
        }
        for found in PEER.all(line.text) {
            self.store_of_peer.extend(
                found.get(1).parse::<PeerId>().ok().zip(found.get(2).parse::<StoreId>().ok()),
            );
        }
        let writer = record.number("raft_id").or_else(|| record.number("peer_id"));
        if let Some((region, writer)) = record.number("region_id").zip(writer) {
            let group = self.groups.entry(region).or_default();
            if let Some(writer) = group.peer(writer) {
                for seen in messages::of_peer(record, writer, group).unwrap_or_default() {
                    let observation = Observation { time, origin: line.origin, seen };
                    group.lines.push(GroupLine { writer, stream, observation });
                }
            }
        }
        stream
    }

    /// Matches peers to stores. One peer with a known store identifies its stream's store, and so
    /// the store of every other peer in that stream.
    fn match_peers_and_stores(&mut self) {
        let lines = || {
            let groups = self.groups.values();
            groups
                .flat_map(|group| group.lines.iter().map(|it| (group.peers[it.writer], it.stream)))
        };
        for (peer, stream) in lines() {
            if let Some(&store) = self.store_of_peer.get(&peer) {
                self.stores_of_stream.entry(stream).or_default().insert(store);
            }
        }
        // A store never has two peers of one region at once, so a stream that does mixes several
        // stores.
        let mixed: BTreeSet<usize> = self.groups.values().flat_map(Group::mixed_streams).collect();
        self.stores_of_stream.retain(|stream, stores| stores.len() > 1 || !mixed.contains(stream));
        for (peer, stream) in lines() {
            if let Some(store) = only(self.stores_of_stream.get(&stream)) {
                self.store_of_peer.entry(peer).or_insert(store);
            }
        }
        self.stores_of_stream.extend(mixed.into_iter().map(|stream| (stream, BTreeSet::new())));
    }

    pub(super) fn choose(&mut self, id: u64) -> Result<(), Refusal> {
        if self.groups.get(&id).is_none_or(|group| group.lines.is_empty()) {
            return Err(Refusal::NoSuchRegion(id));
        }
        self.chosen = Some(id);
        Ok(())
    }
}

fn only(stores: Option<&BTreeSet<StoreId>>) -> Option<StoreId> {
    stores.filter(|stores| stores.len() == 1)?.first().copied()
}

impl Group {
    /// The streams in which a peer writes while another has not been destroyed.
    fn mixed_streams(&self) -> Vec<usize> {
        let (mut living, mut mixed) = (BTreeMap::new(), Vec::new());
        for line in &self.lines {
            if matches!(line.observation.seen, Seen::Exited { .. }) {
                living.remove(&line.stream);
            } else if living.insert(line.stream, line.writer).is_some_and(|it| it != line.writer) {
                mixed.push(line.stream);
            }
        }
        mixed
    }
}
