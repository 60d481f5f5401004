//! Logs to start from, and the rules that tell whether Raft could have produced them.

use super::Header;
use super::reader::{Parsed, Reader};
use crate::limits;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Preload {
    pub node: String,
    pub term: u64,
    /// The term of each entry.
    pub log: Vec<u64>,
    pub commit: u64,
}

impl Preload {
    pub(super) fn read(reader: &mut Reader) -> Parsed<Preload> {
        let node = reader.name()?;
        reader.require("term")?;
        let term = reader.number_in(0, limits::PRELOAD_TERM)?;
        reader.require("log")?;
        let mut log: Vec<u64> = Vec::new();
        while reader.peek().is_some() && !reader.sees("commit") {
            let entry = reader.number()?;
            reader.ensure(entry > 0, "an entry's term is at least 1")?;
            reader.ensure(log.last() <= Some(&entry), "terms never fall along a log")?;
            reader.ensure(entry <= term, "an entry's term cannot be above its node's")?;
            log.push(entry);
        }
        let commit = reader.after("commit", Reader::number)?.unwrap_or(0);
        let rule = "the commit index cannot be past the end of the log";
        reader.ensure(commit <= log.len() as u64, rule)?;
        Ok(Preload { node, term, log, commit })
    }

    /// Finds a preloaded log with entries of `term`, unless a majority of the voters has a
    /// `preload` that reaches that term. Without such a majority the term could get a second
    /// leader, through no fault of Raft's.
    pub fn forgotten_term(header: &Header, term: u64) -> Option<&Preload> {
        let aware = Preload::of_voters(header).filter(|preload| preload.term >= term).count();
        let holder = header.preloads.iter().find(|preload| preload.log.contains(&term));
        holder.filter(|_| aware <= header.cluster.len() / 2)
    }

    fn of_voters(header: &Header) -> impl Iterator<Item = &Preload> {
        header.preloads.iter().filter(|preload| header.cluster.contains(&preload.node))
    }

    /// Why Raft could not have produced this log together with the header's other logs.
    pub(super) fn contradiction(&self, header: &Header) -> Option<String> {
        let (name, all, cluster) = (&self.node, &header.preloads, &header.cluster);
        if !cluster.contains(name) && !header.learners.contains(name) {
            return Some(format!("{name} is not on the `cluster` line"));
        }
        for other in all {
            let pairs = || self.log.iter().zip(&other.log);
            let shared = pairs().take_while(|(ours, theirs)| ours == theirs).count();
            let (ours, theirs) = (&self.log[shared..], &other.log[shared..]);
            // A term has one leader, so its entries all continue the same log.
            if let Some(term) = ours.iter().find(|term| theirs.binary_search(term).is_ok()) {
                return Some(format!(
                    "{name} and {} both hold entries of term {term}, yet their logs differ at \
                     index {}, before those",
                    other.node,
                    shared + 1
                ));
            }
        }

        let majority = cluster.len() / 2 + 1;
        let last_term = self.log.last().copied().unwrap_or(0);
        // A node without a `preload` may have voted and then been wiped.
        let too_early = Preload::of_voters(header).filter(|other| other.term < last_term).count();
        if cluster.len() - too_early < majority {
            return Some(format!(
                "{name} holds an entry of term {last_term}, but no majority has reached that \
                 term, so it had no leader"
            ));
        }

        let committed = &self.log[..self.commit as usize];
        let log_of = |node: &String| -> &[u64] {
            let preload = all.iter().find(|other| other.node == *node);
            preload.map_or(&[], |preload| &preload.log)
        };
        let freshness = |node| (log_of(node).last(), log_of(node).len());
        let lacking = || (cluster.iter()).filter(|node| !log_of(node).starts_with(committed));
        let index = self.commit;
        if cluster.len() - lacking().count() < majority {
            return Some(format!("index {index} is committed, but no majority holds it"));
        }
        let usurper = lacking().find(|node| {
            let votes = (cluster.iter()).filter(|voter| freshness(voter) <= freshness(node));
            votes.count() >= majority
        })?;
        Some(format!(
            "index {index} is committed, but {usurper} lacks it and could still be elected"
        ))
    }
}
