//! raft-rs's log records, put into the words of etcd's own Raft library.

use super::Level::{Info, Panic, Warning};
use super::{Level, Log, calendar};
use crate::etcd::go;
use crate::etcd::id::Id;
use crate::etcd::version::Change;

/// The whole numbers in a text, in order.
fn numbers(text: &str) -> Vec<u64> {
    text.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect()
}

/// A message type's name in Go.
pub(super) fn go_type(name: &str) -> String {
    name.replace("Request", "")
        .replace("Response", "Resp")
        .replace("Append", "App")
        .replace("Propose", "Prop")
        .replace("Snapshot", "Snap")
}

impl Log {
    fn raft_line(&mut self, level: Level, text: &str) {
        if self.version.has(Change::PlainRaftLogger) && !self.zap {
            let (date, time) = calendar(self.clock);
            let label =
                ["DEBUG: ", "INFO: ", "INFO: ", "WARN: ", "ERROR: ", "", ""][level as usize];
            self.lines
                .push((level, format!("raft{} {time} {label}{text}", date.replace('-', "/"))));
        } else {
            self.plain(level, "raft", text);
            let is_wrapped = self.version.has(Change::ZapByDefault)
                && !self.version.has(Change::StartAndStopReworded);
            let caller = if is_wrapped { "etcdserver/zap_raft.go" } else { "raft/raft.go" };
            self.record(level, caller, text, &[]);
        }
    }

    /// Translates one record, given its message and a way to look up its fields. A record is
    /// dropped if Go's library has no matching line.
    pub(crate) fn raft_record(&mut self, message: &str, field: &dyn Fn(&str) -> Option<String>) {
        let text = |key: &str| field(key).unwrap_or_default();
        let (own, term) = (self.member, text("term"));
        let kind = go_type(&field("msg type").or_else(|| field("type")).unwrap_or_default());
        let has_types = self.version.has(Change::NamesMessageTypes);
        let vote = if has_types { kind.as_str() } else { "vote" };
        let has = |words: &str| message.contains(words);
        let ballot = |verb: &str, at: &[u64]| {
            let (voted, from) = (Id(at[2]), Id(at[3]));
            format!(
                "{own} [logterm: {}, index: {}, vote: {voted}] {verb} {from} [logterm: {}, index: {}] at term {term}",
                at[0], at[1], at[4], at[5]
            )
        };
        let line = match numbers(message).as_slice() {
            _ if message.starts_with("became ") => format!("{own} {message}"),
            _ if has("starting a new election") => {
                format!("{own} is starting a new election at term {term}")
            }
            _ if has("broadcasting vote request") => {
                let mut peers = numbers(&text("to"));
                peers.sort_unstable();
                let position =
                    format!("[logterm: {}, index: {}]", text("log_term"), text("log_index"));
                for peer in peers {
                    self.raft_line(
                        Info,
                        &format!(
                            "{own} {position} sent {vote} request to {} at term {term}",
                            Id(peer)
                        ),
                    );
                }
                return;
            }
            _ if has("received votes response") => {
                let from = Id(text("from").parse().unwrap_or(0));
                let rejection = if text("vote") == "true" { "" } else { " rejection" };
                self.raft_line(
                    Info,
                    &format!("{own} received {vote}{rejection} from {from} at term {term}"),
                );
                let votes = if has_types { format!("{kind} votes") } else { "votes".to_owned() };
                let quorum = self.version.pick(
                    Change::PlainRaftLogger,
                    format!(" [quorum:{}]", self.quorum),
                    String::new(),
                );
                format!(
                    "{own}{quorum} has received {} {votes} and {} vote rejections",
                    text("approvals"),
                    text("rejections")
                )
            }
            at @ [_, _, _, _, _, _, ..] if has("cast vote") => ballot(
                &if has_types { format!("cast {kind} for") } else { "voted for".to_owned() },
                at,
            ),
            at @ [_, _, _, _, _, _, ..] if has("rejected vote") => {
                ballot(&format!("rejected {vote} from"), at)
            }
            at @ [_, _, _, _, _, _] if has("ignored vote") => {
                let ignored = ballot(&format!("ignored {vote} from"), at);
                format!(
                    "{ignored}: lease is not expired (remaining ticks: {})",
                    text("remaining ticks")
                )
            }
            [_, at @ .., term] if has("rejected MsgRequestPreVote") && at.len() == 6 => {
                format!("{}{term}", ballot("rejected MsgPreVote from", at))
            }
            &[from] if has("higher term") => format!(
                "{own} [term: {term}] received a {kind} message with higher term from {} [term: {}]",
                Id(from),
                text("message_term")
            ),
            &[from] if has("lower term") => format!(
                "{own} [term: {term}] ignored a {kind} message with lower term from {} [term: {}]",
                Id(from),
                text("msg term")
            ),
            _ if has("stepped down") || has("cannot campaign") => {
                return self.raft_line(Warning, &format!("{own} {message}"));
            }
            &[term, transferee] if has("starts to transfer") => {
                format!("{own} [term {term}] starts to transfer leadership to {}", Id(transferee))
            }
            &[transferee, _] if has("sends MsgTimeoutNow") => format!(
                "{own} sends MsgTimeoutNow to {0} immediately as {0} already has up-to-date log",
                Id(transferee)
            ),
            &[transferee] if has("sent MsgTimeoutNow") => {
                format!("{own} sent MsgTimeoutNow to {} after received MsgAppResp", Id(transferee))
            }
            &[term, from] if has("received MsgTimeoutNow") => format!(
                "{own} [term {term}] received MsgTimeoutNow from {} and starts an election to get leadership.",
                Id(from)
            ),
            &[term, transferee, _] if has("is in progress") => format!(
                "{own} [term {term}] transfer leadership to {0} is in progress, ignores request to same node {0}",
                Id(transferee)
            ),
            &[term, transferee] if has("abort previous") => format!(
                "{own} [term {term}] abort previous transferring leadership to {}",
                Id(transferee)
            ),
            &[index] if has("found conflict") => {
                let (ours, theirs) = (text("existing term"), text("conflicting term"));
                let terms = format!("[existing term: {ours}, conflicting term: {theirs}]");
                self.raft_line(Info, &format!("found conflict at index {index} {terms}"));
                format!("replace the unstable entries from index {index}")
            }
            &[commit, _, applied, offset, unstable, index, term] if has("starts to restore") => {
                let (applying, in_progress) = self.version.pick(
                    Change::StartAndStopReworded,
                    Default::default(),
                    (
                        format!(" applying={applied},"),
                        format!(" unstable.offsetInProgress={offset},"),
                    ),
                );
                format!(
                    "log [committed={commit}, applied={applied},{applying} unstable.offset={offset},{in_progress} \
                     len(unstable.Entries)={unstable}] starts to restore snapshot [index: {index}, term: {term}]"
                )
            }
            [] if has("restored snapshot") || has("fast-forwarded commit to snapshot") => {
                let [commit, last, last_term, index, term] =
                    ["commit", "last_index", "last_term", "snapshot_index", "snapshot_term"]
                        .map(text);
                format!(
                    "{own} [commit: {commit}, lastindex: {last}, lastterm: {last_term}] {message} \
                     [index: {index}, term: {term}]"
                )
            }
            _ if has("ignored snapshot") => format!("{own} {message}"),
            &[commit, _, index, term] if has("restored snapshot") => {
                format!("{own} [commit: {commit}] restored snapshot [index: {index}, term: {term}]")
            }
            _ if has("ignoring conf change") => {
                let (index, applied) = (text("index"), text("applied"));
                format!(
                    "{own} ignoring conf change: possible unapplied conf changes at index {index} \
                     (applied to {applied})"
                )
            }
            _ if has("no leader at term") => format!("{own} {message}"),
            _ => return,
        };
        self.raft_line(Info, &line);
        // Go's library logs a candidate's vote for itself.
        if let (Some(role), [term]) = (
            message.strip_prefix("became ").filter(|role| role.contains("candidate")),
            &*numbers(message),
        ) {
            let kind = if role.starts_with("pre") { "MsgPreVoteResp" } else { "MsgVoteResp" };
            self.raft_line(
                Info,
                &format!(
                    "{own} received {} from {own} at term {term}",
                    if has_types { kind } else { "vote" }
                ),
            );
            // From 3.6 that vote is handled like any other message, so its count is logged too.
            if self.version.has(Change::StartAndStopReworded) {
                self.raft_line(
                    Info,
                    &format!("{own} has received 1 {kind} votes and 0 vote rejections"),
                );
            }
        }
    }

    pub(crate) fn dropped_read(&mut self, term: u64) {
        let text = format!("{} no leader at term {term}; dropping index reading msg", self.member);
        self.raft_line(Info, &text);
    }

    pub(crate) fn tick_advance(&mut self, is_wanted: bool, ticks: u32) {
        let verb = if is_wanted { "starting" } else { "skipping" };
        let message = format!("{verb} initial election tick advance");
        self.record(Info, super::SERVER, &message, &[("election-ticks", &u64::from(ticks))]);
    }

    /// Go's library starts a founder with an empty log, and only then writes the members into it.
    pub(crate) fn founded_raft(&mut self) {
        self.raft_line(Info, &format!("{} became follower at term 0", self.member));
        self.new_raft(&[], 0, [0; 4]);
    }

    /// `log` is the commit index, the applied index, the last index and the last term.
    pub(crate) fn new_raft(&mut self, peers: &[Id], term: u64, log: [u64; 4]) {
        let ([commit, applied, index, last_term], own, peers) =
            (log, self.member, go::join(peers, ","));
        self.raft_line(Info, &format!("newRaft {own} [peers: [{peers}], term: {term}, commit: {commit}, applied: {applied}, lastindex: {index}, lastterm: {last_term}]"));
    }

    pub(crate) fn switched_configuration(&mut self, voters: &[Id], learners: &[Id]) {
        if self.version.has(Change::Learners) {
            let decimal = |ids: &[Id]| go::join(ids.iter().map(|id| id.0), " ");
            let learners = if learners.is_empty() {
                String::new()
            } else {
                format!(" learners=({})", decimal(learners))
            };
            self.raft_line(
                Info,
                &format!(
                    "{} switched to configuration voters=({}){learners}",
                    self.member,
                    decimal(voters)
                ),
            );
        }
    }

    pub(crate) fn leader_changed(&mut self, before: Option<Id>, now: Option<Id>, term: u64) {
        let change = match (before, now) {
            (None, Some(new)) => format!("elected leader {new}"),
            (Some(old), Some(new)) => format!("changed leader from {old} to {new}"),
            (Some(old), None) => format!("lost leader {old}"),
            (None, None) => return,
        };
        self.raft_line(Info, &format!("raft.node: {} {change} at term {term}", self.member));
    }

    /// Both libraries panic on the same broken invariants.
    pub(crate) fn raft_panic(&mut self, message: &str) -> u8 {
        let text = match numbers(message).as_slice() {
            [commit, last, ..] if message.starts_with("to_commit") => {
                format!(
                    "tocommit({commit}) is out of range [lastIndex({last})]. Was the raft log corrupted, truncated, or lost?"
                )
            }
            _ => message.to_owned(),
        };
        self.raft_line(Panic, &text);
        self.panic(&text)
    }
}
