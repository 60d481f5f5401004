//! The trace of etcd-io/raft.

use super::{is_judged, leaders, play, read, violated};
use serde_json::json;

/// A node, what it does, its term, vote and role, and the type, sender and recipient of a message.
type Step<'a> = (u8, &'a str, u32, u8, &'a str, Option<(&'a str, u8, u8)>);

const ELECTION: [Step; 11] = [
    (1, "InitState", 0, 0, "Follower", None),
    (1, "ApplyConfChange", 0, 0, "Follower", None),
    (1, "BecomeFollower", 1, 0, "Follower", None),
    (2, "BecomeCandidate", 2, 2, "Candidate", None),
    (2, "SendRequestVoteResponse", 2, 2, "Candidate", Some(("MsgVoteResp", 2, 2))),
    (2, "SendRequestVoteRequest", 2, 2, "Candidate", Some(("MsgVote", 2, 1))),
    (1, "ReceiveRequestVoteRequest", 1, 0, "Follower", Some(("MsgVote", 2, 1))),
    (1, "SendRequestVoteResponse", 2, 0, "Follower", Some(("MsgVoteResp", 1, 2))),
    (1, "Ready", 2, 2, "Follower", None),
    (2, "ReceiveRequestVoteResponse", 2, 2, "Candidate", Some(("MsgVoteResp", 1, 2))),
    (2, "BecomeLeader", 2, 2, "Leader", None),
];

fn trace(steps: &[Step]) -> String {
    let line = |(millis, &(node, name, term, vote, role, message)): (u32, &Step)| {
        let mut event = json!({
            "name": name, "nid": node.to_string(), "role": format!("State{role}"), "log": 2,
            "state": {"term": term, "vote": vote.to_string(), "commit": 2}, "conf": [["1", "2"], []],
        });
        if let Some((kind, from, to)) = message {
            event["msg"] =
                json!({"type": kind, "term": 2, "from": from.to_string(), "to": to.to_string()});
        }
        format!(
            "{}\n",
            json!({"ts": 1.7e9 + f64::from(millis) / 1e3, "msg": "trace", "event": event})
        )
    };
    (0..).zip(steps).map(line).collect()
}

pub fn traced_election() -> String {
    trace(&ELECTION)
}

#[test]
fn it_gives_leaders_members_and_messages_and_no_logs() {
    let run = play(&[traced_election()]);
    assert_eq!((leaders(&run).as_str(), violated(&run).len()), ("2:2", 0));
    assert_eq!((run.trace.names.len(), run.trace.state.config.voters.len()), (2, 2));
    assert_eq!((run.trace.tally.messages, run.now().millis()), (2, 10));
    assert!(is_judged(&run, "election-safety") && !is_judged(&run, "log-matching"));
}

#[test]
fn a_restart_keeps_its_term_and_a_second_leader_is_found() {
    let more: [Step; 3] = [ELECTION[0], ELECTION[1], (1, "BecomeLeader", 2, 1, "Leader", None)];
    let run = play(&[trace(&[&ELECTION[..], &more].concat())]);
    assert_eq!(violated(&run), ["election-safety"]);
    assert!(!super::notes(&run).contains("goes back"), "{}", super::notes(&run));
}

#[test]
fn a_malformed_step_gets_its_line() {
    let text = traced_election().replace("StateLeader", "StateBoss");
    let error = read(&[text]).unwrap_err().to_string();
    assert!(error.starts_with("f1, line 11: `role` must be"), "{error}");
}
