//! Continue in the simulator.

use std::rc::Rc;

use proptest::prelude::*;
use raftlab::report::{Continuation, File, continuation_at};
use raftlab::scenario::Time;
use raftlab::trace::{NodeId, NodeSet, ProcessStatus, Role};
use raftlab_sim::recording::{Builder, Fact, Leadership, Medium, Recording};
use serde_json::{Value, json};

use crate::support::raftlab;

/// A node of a recording that has one instant.
#[derive(Clone, Debug)]
struct Node {
    name: String,
    /// `None` if it is no member.
    votes: Option<bool>,
    status: ProcessStatus,
    setup: Value,
}

fn voter(name: &str, status: ProcessStatus, setup: Value) -> Node {
    Node { name: name.into(), votes: Some(true), status, setup }
}

/// Builds a recording, and passes it through its bytes, as if it had been saved and opened.
fn recording(system: &str, nodes: &[Node], leadership: Leadership) -> Rc<Recording> {
    let mut builder = Builder::new(system, Medium::Logs);
    let (mut voters, mut learners) = (NodeSet::default(), NodeSet::default());
    for (index, Node { votes, status, .. }) in nodes.iter().enumerate() {
        let node = builder.node(&format!("node {index}")).unwrap();
        let leads = matches!(leadership, Leadership::Led { leader, .. } if leader == node);
        let role = if leads { Role::Leader } else { Role::Follower };
        if *status != ProcessStatus::Unknown {
            let state = Fact::State { node, role, term: Some(2), vote: None, leader: None };
            builder.push(Time::ZERO, state, None);
        }
        if matches!(status, ProcessStatus::Crashed | ProcessStatus::Paused) {
            builder.push(Time::ZERO, Fact::Down { node, status: *status }, None);
        }
        match votes {
            Some(true) => voters = voters.with(node),
            Some(false) => learners = learners.with(node),
            None => {}
        }
    }
    let outgoing = NodeSet::default();
    builder.push(Time::ZERO, Fact::Members { node: None, voters, outgoing, learners }, None);
    builder.push(Time::ZERO, Fact::Leadership(leadership), None);
    let mut recording = builder.finish(Time::from_secs(1));
    let named = nodes.iter().cloned().map(|mut node| {
        node.setup["name"] = node.name.into();
        node.setup
    });
    recording.setup = json!({ "system": system, "nodes": named.collect::<Vec<_>>() }).to_string();
    Rc::new(Recording::from_bytes(&recording.to_bytes()).unwrap())
}

fn led_by(slot: usize) -> Leadership {
    Leadership::Led { leader: NodeId::from_slot(slot), term: 2 }
}

/// Continues it, and runs the result with more lines after it.
pub(super) fn continued(recording: Rc<Recording>, at: Time, more: &str) -> Continuation {
    let continuation = continuation_at(recording, at).unwrap();
    let text = &continuation.scenario;
    let outcome =
        raftlab::run(&format!("{text}{more}")).unwrap_or_else(|it| panic!("{it}\n{text}"));
    assert!(
        outcome.ok && outcome.warnings.is_empty(),
        "{:?} {:?}\n{text}",
        outcome.failure,
        outcome.warnings
    );
    assert!(text.lines().last().unwrap().starts_with("expect "), "{text}");
    assert!(!text.contains(|char: char| char.is_control() && char != '\n'), "{text:?}");
    continuation
}

fn etcd_at(host: &str, version: &str) -> Value {
    json!({
        "peer_url": format!("https://root:hunter2@{host}:2380"),
        "data_dir": "/var/lib/etcd",
        "settings": [[0, { "version": version, "heartbeat": 250_000, "election_timeout": 2_500_000 }]],
    })
}

#[test]
fn an_operator_can_repair_a_lost_quorum_with_the_real_names_and_addresses() {
    let nodes = [
        voter("cp-1", ProcessStatus::Up, etcd_at("192.168.7.1", "3.5.16")),
        voter("cp-2", ProcessStatus::Crashed, etcd_at("192.168.7.2", "3.5.16")),
        voter("cp-3", ProcessStatus::Unknown, etcd_at("cp-3.example.test", "3.5.16")),
    ];
    let repair = "expect cp-3 is down\ncp-1$ etcdctl get before\nexpect exit 1\nstart cp-2\n\
                  wait until settled\ncp-1$ etcdctl --endpoints http://192.168.7.2:2379 get before\n\
                  expect output kept\n";
    let Continuation { scenario, assumed, .. } =
        continued(recording("etcd", &nodes, Leadership::NoLeader), Time::ZERO, repair);
    for part in ["set etcd 3.5.16", "--election-timeout 2500", "--data-dir /var/lib/etcd"] {
        assert!(scenario.contains(part), "{part}\n{scenario}");
    }
    assert!(
        scenario.ends_with("expect no leader\n") && !scenario.contains("hunter2"),
        "{scenario}"
    );
    assert!(assumed.iter().any(|it| it.contains("does not show cp-3 running")), "{assumed:?}");
}

#[test]
fn a_learner_and_a_member_that_never_started_are_added_as_they_were() {
    let mut never = etcd_at("192.168.7.5", "3.4.23");
    never["unstarted_until"] = u64::MAX.into();
    let nodes = [
        voter("a", ProcessStatus::Up, etcd_at("192.168.7.1", "3.4.23")),
        voter("b", ProcessStatus::Up, etcd_at("192.168.7.2", "3.5.16")),
        Node {
            votes: Some(false),
            ..voter("c", ProcessStatus::Up, etcd_at("192.168.7.3", "3.4.23"))
        },
        voter("d", ProcessStatus::Crashed, etcd_at("192.168.7.5", "3.4.23")),
        voter("d", ProcessStatus::Unknown, never),
    ];
    let more = "expect b is leader and c is learner and members == 4\nexpect b logged 3.5.\n\
                a$ etcdctl member list\nexpect output 'unstarted, , http://192.168.7.5:2380'\n";
    continued(recording("etcd", &nodes, led_by(1)), Time::ZERO, more);
}

#[test]
fn a_large_cluster_is_scaled_down_and_keeps_its_bare_majority() {
    let status = |index| if index < 31 { ProcessStatus::Crashed } else { ProcessStatus::Up };
    let nodes: Vec<Node> =
        (0..63).map(|it| voter(&format!("s{it}"), status(it), json!({}))).collect();
    let more = "expect members == 25 and quorum and s62 is leader\ncrash s62\nexpect not quorum\n";
    let assumed = continued(recording("Consul", &nodes, led_by(62)), Time::ZERO, more).assumed;
    assert!(assumed[0].contains("not the code of Consul"), "{assumed:?}");
    assert!(assumed.contains(&"Only 25 of the 63 members are simulated.".into()), "{assumed:?}");
}

#[test]
fn real_logs_continue_with_the_leader_of_each_spell() {
    for folder in ["logs/leader-kill", "logs/learner-promote", "logs/wiped-member", "systems/vault"]
    {
        let files = super::files_in(folder, ".log");
        let report = super::read(&files);
        let (timeline, recording) = (report.timeline(), Rc::new(report.recording(&files)));
        for spell in timeline.spells.iter().filter(|spell| spell.to_ms - spell.from_ms > 10) {
            let at = Time::from_millis(spell.to_ms as u64 - 5);
            let scenario = continued(recording.clone(), at, "").scenario;
            let promise = match spell.leader {
                Some((member, _)) => {
                    format!("expect {} is leader\n", timeline.members[member].label())
                }
                None if spell.known => "expect no leader\n".into(),
                None => "leader\n".into(),
            };
            assert!(scenario.ends_with(&promise), "{folder} {spell:?}\n{scenario}");
        }
    }
}

fn continued_from(files: &[File], at: Option<Time>) -> String {
    let recording = super::read(files).recording(files);
    let at = at.unwrap_or(recording.end);
    continued(Rc::new(recording), at, "").scenario
}

#[test]
fn a_survivor_that_stands_in_vain_is_not_given_back_the_peers_that_it_last_heard() {
    // Swarm logs no lost connection, so only campaigns and step-downs show that a peer is gone.
    let lines = [
        (0, "raft.node: a1a1a1a1 elected leader b2b2b2b2 at term 4"),
        (20, "a1a1a1a1 became candidate at term 5"),
        (20, "a1a1a1a1 received MsgVoteResp from c3c3c3c3 at term 5"),
        (20, "a1a1a1a1 became leader at term 5"),
        (40, "a1a1a1a1 stepped down to follower since quorum is not active"),
        (40, "a1a1a1a1 became follower at term 5"),
        (55, "a1a1a1a1 became candidate at term 6"),
    ];
    let line = |(second, text): (u32, &str)| {
        format!("time=\"2025-03-04T09:14:{second:02}.1Z\" level=info msg=\"{text}\" module=raft\n")
    };
    let file = File { name: "paste".into(), text: lines.map(line).concat() };
    let scenario = continued_from(&[file], None);
    for state in ["a1a1a1a1 is up", "b2b2b2b2 is down", "c3c3c3c3 is down", "no leader"] {
        assert!(scenario.contains(&format!("expect {state}\n")), "{state}\n{scenario}");
    }
}

#[test]
fn members_are_down_in_the_silence_of_a_power_cut() {
    let logs = super::outages::logs("all-three-killed");
    let scenario = continued_from(&logs, Some(Time::from_secs(30)));
    assert_eq!(scenario.matches(" is down\n").count(), 3, "{scenario}");
    assert!(scenario.contains("is a restart"), "{scenario}");
}

#[test]
fn a_member_that_was_added_again_has_one_machine() {
    let scenario = continued_from(&super::timeline::logs("wiped-member"), None);
    assert!(scenario.contains("\nhost infra0 infra1 infra2\n"), "{scenario}");
}

#[test]
fn the_command_line_takes_a_clock_time_or_an_offset_and_spares_its_inputs() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/report/systems/consul");
    let at = |time| raftlab(&["timeline", folder, "--scenario", "-", "--at", time], "");
    let scenario = at("06:04:00.020").stdout;
    assert!(
        scenario.contains("expect s2 is down\n") && scenario.ends_with("expect s3 is leader\n"),
        "{scenario}"
    );
    for time in ["12-31 06:04:00.020", "2026-12-31T07:04:00.02+01:00", "38.066s"] {
        assert_eq!(at(time).stdout, scenario, "{time}");
    }
    assert!(
        at("07:00").stderr.contains("outside the recording")
            && at("38").stderr.contains("is no time")
    );
    let refusal =
        raftlab(&["timeline", folder, "--scenario", &format!("{folder}/s1.log")], "").stderr;
    assert!(refusal.contains("cannot write"), "{refusal}");
}

#[test]
fn a_recording_of_events_continues_too() {
    let events = r#"{"t_us":1,"node":0,"event":"state","term":1,"role":"follower"}
{"t_us":2,"node":1,"event":"state","term":1,"role":"leader"}
{"t_us":3,"node":2,"event":"crash"}"#;
    let scenario = raftlab(&["timeline", "-", "--scenario", "-"], events).stdout;
    assert!(
        scenario.ends_with("expect n2 is down\nexpect members == 3\nexpect n1 is leader\n"),
        "{scenario}"
    );
    assert!(raftlab::run(&scenario).unwrap().ok);
}

fn any_node() -> impl Strategy<Value = Node> {
    use ProcessStatus::*;
    let name = "|[a-c]|A|leader|follower1|learner|add|no|not|all|is|via|host|end|settled|1|1e9|-x|a\\.peer|\
                a\\.b|x{70}|@a|a b|a=b,c|\\$\\(x\\)|é|节点|a\\\\|\"|#|a\nstop b|\u{1b}\\[2J|\u{e000}|10\\.0\\.0\\.1|localhost";
    let url = "https?://(10\\.0\\.0\\.[1-4]|127\\.0\\.0\\.1|a|B|b\\.example\\.test|\\[fd00::1\\]|\\$X|1|0\\.0\\.0\\.0):(2380|2379|7001|0)";
    let timing =
        prop::sample::select(vec![(100, 1000), (1, 5), (500, 5000), (0, 0), (70, 1000), (9, 3)]);
    let version = "|2\\.3\\.7|3\\.[0-8]\\.[0-9]|3\\.[4-6]\\.1|x";
    let settings = (version, timing, any::<Option<bool>>()).prop_map(|(version, timing, pre_vote)| {
        let (heartbeat, election): (u64, u64) = (timing.0 * 1000, timing.1 * 1000);
        json!([[0, { "version": version, "heartbeat": heartbeat, "election_timeout": election, "pre_vote": pre_vote }]])
    });
    let setup = (url, url, "/|/etc|/var/lib/etcd|/a b|/a/\\.\\./b|/usr/bin/etcd", settings, 0..2u64).prop_map(|it| {
        json!({ "peer_url": it.0, "client_url": it.1, "data_dir": it.2, "settings": it.3, "unstarted_until": it.4 })
    });
    let votes = prop::sample::select(vec![Some(true), Some(true), Some(true), Some(false), None]);
    let status = prop::sample::select(vec![Up, Up, Up, Crashed, Paused, Unknown]);
    (name, votes, status, setup).prop_map(|(name, votes, status, setup)| Node {
        name,
        votes,
        status,
        setup,
    })
}

proptest! {
    #![proptest_config(crate::generated::seeded(60))]

    #[test]
    fn any_state_gives_a_scenario_that_runs_to_its_end(
        nodes in prop::collection::vec(any_node(), 1..6),
        system in "etcd|etcd|TiKV|",
        leader in 0..7usize,
    ) {
        let without = if leader == 6 { Leadership::Unknown } else { Leadership::NoLeader };
        let leadership = if leader < nodes.len() { led_by(leader) } else { without };
        continued(recording(&system, &nodes, leadership), Time::ZERO, "");
    }
}
