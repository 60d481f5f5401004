//! The timeline of other systems' logs.

use std::rc::Rc;

use raftlab::report::{Corrections, File, Names, Report, Timeline};
use raftlab::scenario::Time;

use super::continuation::continued;
use super::{files_in, read};
use crate::support::raftlab;

fn file(name: &str, text: impl Into<String>) -> File {
    File { name: name.into(), text: text.into() }
}

/// Each spell that is known, such as `s1 leads term 2` or `no leader`.
fn story(timeline: &Timeline) -> Vec<String> {
    let known = timeline.spells.iter().filter(|spell| spell.known);
    let mut story: Vec<String> = known.map(|spell| timeline.describe(spell)).collect();
    story.dedup();
    story
}

fn labels(timeline: &Timeline) -> Vec<&str> {
    timeline.members.iter().map(|member| member.label()).collect()
}

fn assert_is_of(report: &Report, system: &str) {
    let diagnosis = report.diagnose(&Corrections::default(), Names::Own).unwrap();
    assert_eq!(
        (report.log_system(), diagnosis.understood.system.as_deref()),
        (system, Some(system))
    );
    assert!(diagnosis.no_cause().unwrap().1.contains("raftlab timeline"));
}

fn millis(clock: &str) -> i64 {
    let seconds = clock.split(':').fold(0.0, |sum, part| sum * 60.0 + part.parse::<f64>().unwrap());
    (seconds * 1000.0) as i64
}

/// From each time on, the servers that said that they led when they were polled.
fn polled_leaders(truth: &str) -> Vec<(i64, Vec<&str>)> {
    let (mut changes, mut leaders) = (vec![(0, Vec::new())], Vec::new());
    for line in truth.lines() {
        if let [time, server, role, ..] = line.split_whitespace().collect::<Vec<_>>()[..] {
            leaders.retain(|leader| *leader != server);
            leaders.extend((role == "Leader").then_some(server));
            changes.push((millis(time), leaders.clone()));
        }
    }
    changes
}

#[test]
fn real_clusters_have_the_leaders_that_were_polled() {
    for (folder, system, timeout_ms) in
        [("consul", "Consul", 5000), ("vault", "Vault", 5000), ("nomad-json", "Nomad", 1500)]
    {
        let folder = format!("systems/{folder}");
        let report = read(&files_in(&folder, ".log"));
        assert_is_of(&report, system);
        let (timeline, truth) = (report.timeline(), files_in(&folder, ".txt").remove(0).text);
        let name = |member: usize| &timeline.members[member].label()[..2];
        assert_eq!((0..timeline.members.len()).map(name).collect::<Vec<_>>(), ["s1", "s2", "s3"]);
        assert_eq!(timeline.warnings, []);
        let (truth, origin) = (polled_leaders(&truth), millis(&timeline.clock(0).unwrap()[6..]));
        for spell in timeline.spells.iter().filter(|spell| spell.known) {
            let claimed = Vec::from_iter(spell.leader.map(|(member, _)| name(member)));
            for at in (origin + spell.from_ms..origin + spell.to_ms).step_by(500) {
                let first = truth.partition_point(|(time, _)| *time <= at - 2 * timeout_ms) - 1;
                let mut near =
                    truth[first..].iter().take_while(|(time, _)| *time < at + timeout_ms + 1000);
                assert!(near.any(|(_, leaders)| *leaders == claimed), "{system}: {spell:?}");
            }
        }
        let mut told: Vec<&str> =
            timeline.spells.iter().filter_map(|it| Some(name(it.leader?.0))).collect();
        let mut polled: Vec<&str> =
            truth.iter().filter_map(|(_, leaders)| leaders.last().copied()).collect();
        told.dedup();
        polled.dedup();
        assert_eq!(told, polled, "{system}");
    }
}

#[test]
fn a_prefix_or_a_paste_changes_nothing() {
    let files = files_in("systems/consul", ".log");
    let expected = story(&read(&files).timeline());
    let dressed = |dress: &dyn Fn(&str, &str) -> String| {
        let lines =
            files.iter().flat_map(|it| it.text.lines().map(|line| dress(&it.name[..2], line)));
        let mut lines: Vec<String> = lines.collect();
        lines.push(String::new());
        story(&read(&[file("paste", lines.join("\r\n"))]).timeline())
    };
    assert_eq!(dressed(&|_, line| line.to_owned()), expected);
    assert_eq!(
        dressed(&|host, line| format!("Dec 31 06:03:22 {host} consul[71]: {line}")),
        expected
    );
    assert_eq!(dressed(&|host, line| format!("{host}-1  | {line}")), expected);
    assert_eq!(dressed(&|host, line| format!("[pod/{host}/consul] {line}")), expected);
    assert_eq!(dressed(&|_, line| serde_json::json!({ "log": line }).to_string()), expected);
}

#[test]
fn old_consul_gives_no_terms() {
    let log = "\
    2016/03/01 10:00:00 [INFO] consul: adding server east (Addr: 10.1.0.1:8300) (DC: dc1)
    2016/03/01 10:00:01 [WARN] raft: Heartbeat timeout reached, starting election
    2016/03/01 10:00:01 [INFO] raft: Node at 10.1.0.1:8300 [Candidate] entering Candidate state
    2016/03/01 10:00:01 [ERR] raft: Failed to make RequestVote RPC to 10.1.0.3:8300: connection refused
    2016/03/01 10:00:03 [INFO] raft: Election won. Tally: 2
    2016/03/01 10:00:03 [INFO] raft: Node at 10.1.0.1:8300 [Leader] entering Leader state
    2016/03/01 10:00:03 [INFO] raft: pipelining replication to peer 10.1.0.2:8300
    2016/03/01 10:00:40 [WARN] raft: Failed to contact 10.1.0.2:8300 in 500.2ms
    2016/03/01 10:00:40 [WARN] raft: Failed to contact quorum of nodes, stepping down
    2016/03/01 10:00:40 [INFO] raft: Node at 10.1.0.1:8300 [Follower] entering Follower state
    2016/03/01 10:00:42 [INFO] raft: Node at 10.1.0.1:8300 [Candidate] entering Candidate state\n";
    let report = read(&[file("paste", log)]);
    assert_is_of(&report, "Consul");
    let timeline = report.timeline();
    assert_eq!(labels(&timeline), ["east", "10.1.0.2:8300", "10.1.0.3:8300"]);
    assert_eq!(story(&timeline), ["no leader", "east leads", "no leader"]);
    assert_eq!(timeline.terms, []);
}

#[test]
fn a_server_without_a_name_is_called_by_its_address_everywhere() {
    let lines = [
        r#"initial configuration: index=1 servers="[{Suffrage:Voter ID:80032531-85be-4a95-93d6-0a64de173b6e Address:10.4.0.1:8300}]""#,
        r#"entering candidate state: node="Node at 10.4.0.1:8300 [Candidate]" term=2"#,
        "election won: term=2 tally=1",
    ];
    let line = |text| format!("2025-03-04T09:14:02.114Z [INFO]  agent.server.raft: {text}\n");
    let files = [file("paste", lines.map(line).concat())];
    let report = read(&files);
    let (timeline, lead) = (report.timeline(), "10.4.0.1:8300 leads term 2");
    assert_eq!(story(&timeline).last().unwrap(), lead);
    assert_eq!(timeline.moments.last().unwrap().text, lead);
    assert_eq!(report.recording(&files).nodes, ["10.4.0.1:8300"]);
}

#[test]
fn lines_whose_writer_cannot_be_told_are_said_to_be_so() {
    let line = r#"{"@level":"info","@message":"entering candidate state","@module":"nomad.raft","@timestamp":"2025-03-04T09:14:02.1Z","node":{},"term":3}"#;
    let timeline = read(&[file("paste", line)]).timeline();
    assert!(timeline.warnings[0].text.contains("do not say which server"), "{timeline:?}");
}

/// One member's lines of etcd's Raft library, each with its second.
const ELECTION: [(u32, &str); 6] = [
    (
        0,
        "newRaft a1a1a1a1 [peers: [a1a1a1a1,b2b2b2b2,c3c3c3c3], term: 4, commit: 9, applied: 9, lastindex: 9, lastterm: 4]",
    ),
    (4, "a1a1a1a1 became candidate at term 5"),
    (4, "a1a1a1a1 received MsgVoteResp from b2b2b2b2 at term 5"),
    (4, "a1a1a1a1 became leader at term 5"),
    (50, "a1a1a1a1 stepped down to follower since quorum is not active"),
    (50, "a1a1a1a1 became follower at term 5"),
];

/// Each system that wraps those lines, with one of its formats.
const WRAPPINGS: [(&str, &str); 5] = [
    ("PD", r#"[2025/03/04 17:14:SS.100 +08:00] [INFO] [raft.go:771] ["TEXT"]"#),
    (
        "PD",
        r#"{"level":"INFO","time":"2025/03/04 09:14:SS.100 +00:00","caller":"raft/raft.go:7","message":"TEXT"}"#,
    ),
    ("PD", "2025/03/04 09:14:SS.100 raft.go:857: [info] TEXT"),
    (
        "Docker Swarm",
        r#"Mar 04 10:14:SS m1 dockerd[9]: time="2025-03-04T10:14:SS.1+01:00" level=info msg="TEXT" module=raft node.id=x7"#,
    ),
    (
        "Docker Swarm",
        r#"{"level":"info","module":"raft","msg":"TEXT","time":"2025-03-04T09:14:SS.1Z"}"#,
    ),
];

fn wrapped_election(format: &str) -> File {
    let line = |(second, text): (u32, &str)| {
        format.replace("SS", &format!("{second:02}")).replace("TEXT", text) + "\n"
    };
    file("paste", format!("Our log:\n\n{}", ELECTION.map(line).concat()))
}

/// The files of one cluster of each system of which there are no real logs.
pub fn invented_logs() -> impl Iterator<Item = Vec<File>> {
    WRAPPINGS.into_iter().map(|(_, format)| vec![wrapped_election(format)]).chain([stores()])
}

#[test]
fn pd_and_swarm_wrap_the_lines_of_etcds_library() {
    for (system, format) in WRAPPINGS {
        let report = read(&[wrapped_election(format)]);
        assert_is_of(&report, system);
        let timeline = report.timeline();
        assert_eq!(timeline.origin().unwrap(), "2025-03-04T09:14:00.100Z", "{format}");
        let name = if format.contains("dockerd") { "m1" } else { "a1a1a1a1" };
        assert!(
            story(&timeline).contains(&format!("{name} leads term 5")),
            "{format} {timeline:?}"
        );
        let term = timeline.terms.last().unwrap();
        assert_eq!((timeline.members.len(), term.term, term.origin.line), (3, 5, 6), "{format}");
    }
}

#[test]
fn pd_names_its_members_and_gives_its_timing() {
    let log = r#"[2025/03/04 09:14:00.000 +00:00] [INFO] [versioninfo.go:89] ["Welcome to Placement Driver (PD)"]
[2025/03/04 09:14:00.100 +00:00] [INFO] [etcd.go:305] ["starting an etcd server"] [etcd-version=3.4.21] [name=pd-0] [heartbeat-interval=200ms] [election-timeout=4s] [initial-advertise-peer-urls="[\"http://10.2.0.1:2380\"]"] [pre-vote=true]
[2025/03/04 09:14:00.200 +00:00] [INFO] [raft.go:536] ["restarting local member"] [cluster-id=77aa77aa] [local-member-id=a1a1a1a1] [commit-index=9]
[2025/03/04 09:14:04.000 +00:00] [INFO] [raft.go:771] ["a1a1a1a1 became leader at term 5"]
[2025/03/04 09:14:09.000 +00:00] [WARN] [v3_server.go:814] ["slow"] [error="etcdserver: mvcc: database space exceeded"]
"#;
    let files = [file("pd.log", log)];
    let report = read(&files);
    assert_is_of(&report, "PD");
    assert_eq!(story(&report.timeline()), ["no leader", "pd-0 leads term 5"]);
    let scenario = continued(Rc::new(report.recording(&files)), Time::from_secs(6), "").scenario;
    for part in ["not the code of PD", "cluster pd-0\n", "heartbeat 200ms", "election-timeout 4s"] {
        assert!(scenario.replace("\n#  ", "").contains(part), "{part}\n{scenario}");
    }
}

/// A line of TiKV's. Peer `region * 10 + store` writes it, or the store itself if `region` is 0.
fn tikv(store: u64, second: u32, region: u64, message: &str, fields: &str) -> String {
    let peer = format!(" [raft_id={}] [region_id={region}]", region * 10 + store);
    let (clock, peer) =
        (format!("09:{:02}:{:02}", second / 60, second % 60), if region > 0 { &peer } else { "" });
    format!("[2025/03/04 {clock}.000 +00:00] [INFO] [raft.rs:1] [\"{message}\"]{fields}{peer}\n")
}

/// Store 1 leads regions 7 and 8, and dies after 60 s. Region 7 elects store 2. Region 8 hibernates.
/// In region 9, store 3 stands in vain.
fn stores() -> Vec<File> {
    let log = |store: u64| {
        let mut lines = vec![(0, 0, "start store".to_owned(), format!(" [store_id={store}]"))];
        let mut say = |second, region, message: &str, fields: &str| {
            lines.push((second, region, message.to_owned(), fields.to_owned()))
        };
        for r in [7, 8] {
            let voters = format!(
                "voters: {{{r}1, {r}2, {r}3}} }}, outgoing: {{ voters: {{}} }}, learners: {{}}"
            );
            say(0, r, "switched to configuration", &format!(" [config=\"{voters}\"]"));
            if store == 1 {
                say(1, r, "became candidate at term 6", " [term=6]");
                say(1, r, "became leader at term 6", " [term=6]");
            } else {
                let fields = " [\"msg type\"=MsgAppend] [message_term=6] [term=5]";
                say(1, r, &format!("received a message with higher term from {r}1"), fields);
                say(1, r, "became follower at term 6", " [term=6]");
            }
        }
        if store == 2 {
            say(75, 7, "became pre-candidate at term 6", " [term=6]");
            say(
                75,
                7,
                "broadcasting vote request",
                " [to=\"[71, 73]\"] [log_term=6] [type=MsgRequestPreVote]",
            );
            say(78, 7, "became candidate at term 7", " [term=7]");
            say(78, 7, "became leader at term 7", " [term=7]");
        }
        if store == 3 {
            let fields = " [\"msg type\"=MsgRequestVote] [message_term=7] [term=6]";
            say(78, 7, "received a message with higher term from 72", fields);
            say(78, 7, "became follower at term 7", " [term=7]");
            say(78, 7, "cast vote for 72 [logterm: 6, index: 9] at term 7", "");
        }
        for second in (5..=if store == 1 { 60 } else { 300 }).step_by(5) {
            say(second, 0, "compact", "");
            if store == 3 && second > 200 && second % 15 == 0 {
                say(second, 9, "became pre-candidate at term 2", " [term=2]");
            }
        }
        lines.sort_by_key(|line| line.0);
        let lines = lines
            .iter()
            .map(|(second, region, text, fields)| tikv(store, *second, *region, text, fields));
        file(&format!("tikv{store}.log"), lines.collect::<String>())
    };
    [1, 2, 3].map(log).into()
}

#[test]
fn tikvs_regions_come_most_troubled_first() {
    let mut report = read(&stores());
    assert_is_of(&report, "TiKV");
    let regions: Vec<_> = report.regions().iter().map(|it| (it.id, it.summary.as_str())).collect();
    let stuck = "no winner seen after seven rounds of voting in 90.0 s";
    let elected = "3.0 s of looking for a leader, two elections won";
    assert_eq!(regions, [(9, stuck), (7, elected), (8, "one election won")]);
    assert_eq!(report.region(), Some(9));
    assert!(report.choose_region(10).is_err());
    report.choose_region(7).unwrap();
    let timeline = report.timeline();
    assert_eq!(labels(&timeline), ["store-1", "store-2", "store-3"]);
    let leaders: Vec<_> = timeline.terms.iter().filter_map(|it| it.leader.as_deref()).collect();
    assert_eq!(leaders, ["71", "72"]);
    assert_eq!(story(&timeline).last().unwrap(), "store-2 leads term 7");
}

#[test]
fn a_hibernating_region_whose_leader_falls_silent_is_neither_led_nor_out() {
    let mut report = read(&stores());
    report.choose_region(8).unwrap();
    let timeline = report.timeline();
    let at = |ms| timeline.describe(timeline.spells.iter().rfind(|it| it.from_ms <= ms).unwrap());
    assert_eq!(
        [at(30_000), at(90_000), at(290_000)],
        ["store-1 leads term 6", "unknown", "unknown"]
    );
}

#[test]
fn tikv_4_and_json_are_read_too() {
    let old = [
        tikv(
            1,
            0,
            7,
            "newRaft",
            " [peers=\"[(71, Progress { matched: 5 }), (72, Progress { matched: 0 })]\"]",
        ),
        tikv(1, 9, 7, "became candidate at term 6", " [term=6]"),
        tikv(
            1,
            9,
            7,
            "[logterm: 5, index: 5] sent request to 72",
            " [msg=MsgRequestVote] [term=6]",
        ),
        tikv(1, 9, 7, "received from 72", " [term=6] [\"msg type\"=MsgRequestVoteResponse]"),
        tikv(1, 9, 7, "became leader at term 6", " [term=6]"),
        tikv(
            1,
            20,
            7,
            "add learner successfully",
            " [peer=\"id: 75 store_id: 5 is_learner: true\"]",
        ),
    ];
    let timeline = read(&[file("paste", old.concat())]).timeline();
    assert_eq!(labels(&timeline), ["store-5", "peer-71", "peer-72"]);
    assert!(timeline.warnings[0].text.contains("which store has peer-71 and peer-72"));
    assert!(
        timeline.moments.iter().any(|it| it.text.starts_with("store-5 is added")),
        "{timeline:?}"
    );
    let json = |second: u32, message: &str| {
        format!(
            "{{\"time\":\"2025/03/04 09:00:0{second}.000 +00:00\",\"level\":\"INFO\",\"caller\":\"raft.rs:1\",\
             \"message\":\"{message} at term 6\",\"term\":6,\"raft_id\":71,\"region_id\":7}}\n"
        )
    };
    let log = json(1, "became candidate") + &json(2, "became leader");
    let timeline = read(&[file("paste", log)]).timeline();
    assert_eq!(
        (timeline.terms[0].leader.as_deref(), timeline.terms[0].origin.line),
        (Some("71"), 2)
    );
}

#[test]
fn the_command_line_names_the_region_and_the_next_ones() {
    let paste: String = stores().into_iter().map(|file| file.text).collect();
    let text = raftlab(&["timeline", "-"], &paste).stdout;
    assert!(text.starts_with("This is region 9 of TiKV, the most troubled of 3"), "{text}");
    assert!(text.contains("8  one election won"), "{text}");
    let json = raftlab(&["timeline", "--json", "--region", "7", "-"], &paste).json();
    assert!(
        json["system"] == "TiKV" && json["region"] == 7 && json["regions"][0]["id"] == 9,
        "{json}"
    );
    assert_eq!(json["members"][1]["name"], "store-2");
    let refusal = raftlab(&["timeline", "--region", "4", "-"], &paste);
    assert!(refusal.stderr.contains("no Raft line of region 4"), "{}", refusal.stderr);
}
