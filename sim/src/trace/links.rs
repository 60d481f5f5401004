//! Which nodes can reach which, and how well.

use super::{NodeId, NodeSet};
use crate::limits;
use crate::scenario::{Latency, MessageKind, Percent, Settings};
use crate::sorted_map::SortedMap;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum LinkChange {
    /// The nodes that are in no group form one more.
    Partition(Vec<NodeSet>),
    Isolate(NodeId),
    Cut(NodeSet),
    CutOneWay(NodeId, NodeId),
    Heal(NodeId, NodeId),
    HealAll,
    Tune {
        from: NodeId,
        to: NodeId,
        one_way: bool,
        latency: Option<Latency>,
        loss: Option<Percent>,
    },
    EveryLatency(Latency),
    EveryLoss(Percent),
    EveryDuplication(Percent),
    /// The header's settings.
    Initial(LinkQuality),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LinkQuality {
    pub latency: Latency,
    pub loss: Percent,
    pub duplication: Percent,
}

impl From<&Settings> for LinkQuality {
    fn from(settings: &Settings) -> LinkQuality {
        let Settings { latency, loss, duplication, .. } = *settings;
        LinkQuality { latency, loss, duplication }
    }
}

/// A `hold` statement that is in force.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hold {
    pub from: Option<NodeId>,
    pub to: Option<NodeId>,
    pub kind: Option<MessageKind>,
    /// With `nth`, it parks only one of the messages that match.
    pub is_single: bool,
    pub written: String,
}

impl Hold {
    /// Without a `kind`, whether it matches messages of every kind.
    pub fn matches(&self, from: NodeId, to: NodeId, kind: Option<MessageKind>) -> bool {
        self.from.is_none_or(|own| own == from)
            && self.to.is_none_or(|own| own == to)
            && (self.kind.is_none() || self.kind == kind)
    }
}

impl std::fmt::Display for Hold {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.written)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Links {
    /// For each sender, the nodes that it cannot reach. Kept apart from `cut`, because a new
    /// partition replaces the old one and leaves cuts alone.
    partitioned: [NodeSet; limits::NODES],
    cut: [NodeSet; limits::NODES],
    pub usual: LinkQuality,
    pub tuned: SortedMap<(NodeId, NodeId), LinkQuality>,
}

impl Default for Links {
    fn default() -> Links {
        Links {
            partitioned: [NodeSet::default(); limits::NODES],
            cut: [NodeSet::default(); limits::NODES],
            usual: LinkQuality::from(&Settings::default()),
            tuned: SortedMap::default(),
        }
    }
}

impl Links {
    pub fn is_cut(&self, from: NodeId, to: NodeId) -> bool {
        from != to && (self.partitioned[from.slot()] | self.cut[from.slot()]).contains(to)
    }

    pub fn any_cut(&self, nodes: NodeSet) -> bool {
        nodes.iter().any(|from| nodes.iter().any(|to| self.is_cut(from, to)))
    }

    /// Whether a question can get there and its answer back.
    pub fn connects(&self, first: NodeId, second: NodeId) -> bool {
        let passes =
            |from, to| !self.is_cut(from, to) && self.quality(from, to).loss != Percent::ALL;
        first == second || passes(first, second) && passes(second, first)
    }

    pub fn quality(&self, from: NodeId, to: NodeId) -> LinkQuality {
        *self.tuned.get(&(from, to)).unwrap_or(&self.usual)
    }

    pub fn apply(&mut self, change: &LinkChange) {
        match *change {
            LinkChange::Partition(ref groups) => {
                let rest = groups.iter().fold(NodeSet::EVERY, |rest, group| rest - *group);
                for group in groups.iter().chain([&rest]) {
                    for node in group.iter() {
                        self.partitioned[node.slot()] = NodeSet::EVERY - *group;
                    }
                }
            }
            LinkChange::Isolate(node) => {
                self.cut.iter_mut().for_each(|row| *row = row.with(node));
                self.cut[node.slot()] = NodeSet::EVERY;
            }
            LinkChange::Cut(nodes) => {
                nodes.iter().for_each(|node| self.cut[node.slot()] = self.cut[node.slot()] | nodes);
            }
            LinkChange::CutOneWay(from, to) => {
                self.cut[from.slot()] = self.cut[from.slot()].with(to)
            }
            LinkChange::Heal(first, second) => {
                for rows in [&mut self.partitioned, &mut self.cut] {
                    rows[first.slot()] = rows[first.slot()].without(second);
                    rows[second.slot()] = rows[second.slot()].without(first);
                }
            }
            LinkChange::HealAll => {
                self.partitioned.fill(NodeSet::default());
                self.cut.fill(NodeSet::default());
            }
            LinkChange::Tune { from, to, one_way, latency, loss } => {
                for link in
                    [Some((from, to)), (!one_way).then_some((to, from))].into_iter().flatten()
                {
                    let quality = self.tuned.get_or_insert_with(link, || self.usual);
                    quality.latency = latency.unwrap_or(quality.latency);
                    quality.loss = loss.unwrap_or(quality.loss);
                }
            }
            LinkChange::EveryLatency(latency) => self.tune_every(|link| link.latency = latency),
            LinkChange::EveryLoss(loss) => self.tune_every(|link| link.loss = loss),
            LinkChange::EveryDuplication(rate) => self.tune_every(|link| link.duplication = rate),
            LinkChange::Initial(quality) => self.usual = quality,
        }
    }

    fn tune_every(&mut self, tune: impl Fn(&mut LinkQuality)) {
        tune(&mut self.usual);
        self.tuned.retain(|quality| {
            tune(quality);
            *quality != self.usual
        });
    }
}
