//! What etcd logs as it starts and stops talking to a peer, and as their streams open and end.

use super::Level::{Error, Info, Warning};
use super::{Json, Level, Log};
use crate::etcd::id::Id;
use crate::etcd::streams::Loss;
use crate::etcd::url::Url;
use crate::etcd::version::Change;

const PEER: &str = "rafthttp/peer.go";
const PIPELINE: &str = "rafthttp/pipeline.go";
const STATUS: &str = "rafthttp/peer_status.go";
const STREAM: &str = "rafthttp/stream.go";
const TRANSPORT: &str = "rafthttp/transport.go";
/// Each pair of members keeps these two streams in each direction.
const KINDS: [&str; 2] = ["stream MsgApp v2", "stream Message"];
const LOST: &str = "lost TCP streaming connection with remote peer";

/// Go's error, without the addresses of the socket.
fn error_of(loss: Loss) -> &'static str {
    match loss {
        Loss::Crashed => "unexpected EOF",
        Loss::Closed => "EOF",
        Loss::Reset => "read: connection reset by peer",
        Loss::ReadTimeout | Loss::WriteTimeout => "i/o timeout",
        Loss::KeepAlive => "read: connection timed out",
        Loss::Unacknowledged => "write: connection timed out",
    }
}

impl Log {
    /// etcd 2.3 says nothing of its streams.
    fn stream_line(&mut self, level: Level, text: &str) {
        if self.version.has(Change::LogsStreams) {
            self.plain(level, "rafthttp", text);
        }
    }

    fn stream_record(&mut self, level: Level, message: &str, end: (&str, &str), peer: Id) {
        let (key, member) = (format!("stream-{}-type", end.1), self.member);
        let fields =
            [(&*key, &end.0 as &dyn Json), ("local-member-id", &member), ("remote-peer-id", &peer)];
        self.record(level, STREAM, message, &fields);
    }

    pub(crate) fn added_peer(&mut self, peer: Id, urls: &Vec<Url>) {
        let named = [("remote-peer-id", &peer as &dyn Json)];
        self.stream_line(Info, &format!("starting peer {peer}..."));
        self.record(Info, PEER, "starting remote peer", &named);
        self.local_record(Info, PIPELINE, "started HTTP pipelining with remote peer", &named);
        for kind in KINDS {
            self.local_record(Info, STREAM, "started stream writer with remote peer", &named);
            self.stream_record(
                Info,
                "started stream reader with remote peer",
                (kind, "reader"),
                peer,
            );
        }
        self.stream_line(Info, &format!("started peer {peer}"));
        self.record(Info, PEER, "started remote peer", &named);
        self.stream_line(Info, &format!("added peer {peer}"));
        let fields = [named[0], ("remote-peer-urls", urls)];
        self.local_record(Info, TRANSPORT, "added remote peer", &fields);
    }

    /// Logs a new remote: a sender that, as far as this member knows, is not in the cluster.
    pub(crate) fn added_remote(&mut self, peer: Id, urls: &Vec<Url>) {
        let fields = [("remote-peer-id", &peer as &dyn Json), ("remote-peer-urls", urls)];
        self.local_record(Info, TRANSPORT, "added new remote peer", &fields);
    }

    /// Logs that this member stops talking to the peer, because one of them is leaving.
    pub(crate) fn stopped_peer(&mut self, peer: Id, had_streams: bool) {
        let (named, member) = (("remote-peer-id", &peer as &dyn Json), self.member);
        self.stream_line(Info, &format!("stopping peer {peer}..."));
        self.record(Info, PEER, "stopping remote peer", &[named]);
        for kind in KINDS {
            let kind = if had_streams { kind } else { "unknown stream" };
            let fields = [("stream-writer-type", &kind as &dyn Json), named];
            if had_streams {
                self.record(
                    Warning,
                    STREAM,
                    "closed TCP streaming connection with remote peer",
                    &fields,
                );
            }
            self.record(Info, STREAM, "stopped TCP streaming connection with remote peer", &fields);
        }
        self.local_record(Info, PIPELINE, "stopped HTTP pipelining with remote peer", &[named]);
        for kind in KINDS {
            let fields = [
                ("stream-reader-type", &kind as &dyn Json),
                ("local-member-id", &member),
                named,
                ("error", &"context canceled"),
            ];
            if had_streams {
                self.record(Warning, STREAM, LOST, &fields);
            }
            if had_streams && kind == KINDS[0] {
                self.inactivity(
                    peer,
                    format!("failed to read {peer} on {kind} (context canceled)"),
                );
            }
            self.record(Info, STREAM, "stopped stream reader with remote peer", &fields[..3]);
        }
        self.stream_line(Info, &format!("stopped peer {peer}"));
        self.record(Info, PEER, "stopped remote peer", &[named]);
    }

    pub(crate) fn removed_peer(&mut self, peer: Id) {
        self.stream_line(Info, &format!("removed peer {peer}"));
        let fields = [("removed-remote-peer-id", &peer as &dyn Json)];
        self.local_record(Info, TRANSPORT, "removed remote peer", &fields);
    }

    pub(crate) fn updated_peer(&mut self, peer: Id, urls: &Vec<Url>) {
        self.plain(Info, "rafthttp", &format!("updated peer {peer}"));
        self.local_record(
            Info,
            TRANSPORT,
            "updated remote peer",
            &[("updated-remote-peer-id", &peer), ("updated-remote-peer-urls", urls)],
        );
    }

    fn peer_became(&mut self, peer: Id, state: &str) {
        let subject = self.version.pick(Change::LogsStreams, "the connection with", "peer");
        self.plain(Info, "rafthttp", &format!("{subject} {peer} became {state}"));
    }

    pub(crate) fn peer_active(&mut self, peer: Id) {
        self.peer_became(peer, "active");
        self.record(Info, STATUS, "peer became active", &[("peer-id", &peer)]);
    }

    pub(crate) fn peer_inactive(&mut self, peer: Id, loss: Loss) {
        let (verb, why) = match loss {
            // A clean close is not an error, so the failure that etcd logs is that of the next
            // dial.
            Loss::Closed => {
                ("dial", format!("peer {peer} failed to find local node {}", self.member))
            }
            _ => (if loss.ends_reading() { "read" } else { "write" }, error_of(loss).to_owned()),
        };
        self.inactivity(peer, format!("failed to {verb} {peer} on stream Message ({why})"));
    }

    fn inactivity(&mut self, peer: Id, error: String) {
        let state = "inactive (message send to peer failed)";
        self.plain(Error, "rafthttp", &error);
        self.peer_became(peer, self.version.pick(Change::ExplainsInactivity, "inactive", state));
        let fields = [("peer-id", &peer as &dyn Json), ("error", &error)];
        self.record(Warning, STATUS, &format!("peer became {state}"), &fields);
    }

    pub(crate) fn stream_opened(&mut self, peer: Id) {
        let (member, message) =
            (self.member, "established TCP streaming connection with remote peer");
        for end in ["reader", "writer"] {
            for kind in KINDS {
                if end == "writer" {
                    let fields =
                        [("from", &member as &dyn Json), ("to", &peer), ("stream-type", &kind)];
                    self.record(Info, STREAM, "set message encoder", &fields);
                }
                let text = format!(
                    "established a TCP streaming connection with peer {peer} ({kind} {end})"
                );
                self.stream_line(Info, &text);
                self.stream_record(Info, message, (kind, end), peer);
            }
        }
    }

    pub(crate) fn stream_lost(&mut self, peer: Id, loss: Loss) {
        let (member, error) = (self.member, error_of(loss));
        let text = |kind, end| {
            format!("lost the TCP streaming connection with peer {peer} ({kind} {end})")
        };
        for kind in KINDS.into_iter().filter(|_| loss.ends_reading()) {
            self.stream_line(Warning, &text(kind, "reader"));
            let fields = [
                ("stream-reader-type", &kind as &dyn Json),
                ("local-member-id", &member),
                ("remote-peer-id", &peer),
                ("error", &error),
            ];
            self.record(Warning, STREAM, LOST, &fields);
        }
        // A write times out only on the stream that carries heartbeats, since they fill its buffer.
        let written = &KINDS[usize::from(loss == Loss::WriteTimeout)..];
        for kind in written.iter().filter(|_| loss.ends_writing()) {
            self.stream_line(Warning, &text(kind, "writer"));
            self.stream_record(Warning, LOST, (kind, "writer"), peer);
        }
    }

    /// `kind` is the message's type in raft-rs, and `channel` is what it was to go by.
    pub(crate) fn buffer_full(&mut self, peer: Id, kind: &str, channel: &str, is_active: bool) {
        if is_active {
            let text = format!(
                "dropped internal raft message to {peer} since {channel}'s sending buffer is full (bad/overloaded network)"
            );
            self.plain(Warning, "rafthttp", &text);
        }
        let guess = self.version.pick(Change::StartAndStopReworded, " (overloaded network)", "");
        let member = self.member;
        self.record(
            Warning,
            PEER,
            &format!("dropped internal Raft message since sending buffer is full{guess}"),
            &[
                ("message-type", &super::raft::go_type(kind)),
                ("local-member-id", &member),
                ("from", &member),
                ("remote-peer-id", &peer),
                ("remote-peer-name", &channel),
                ("remote-peer-active", &is_active),
            ],
        );
    }
}
