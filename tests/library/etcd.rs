use crate::support::{assert_all_pass, finished, parsed};
use raftlab::etcd::Id;
use serde_json::Value;

#[test]
fn the_model_does_what_real_etcd_did() {
    assert_all_pass("tests/etcd/conformance", 1..=20);
}

#[test]
fn the_model_does_what_the_source_says() {
    assert_all_pass("tests/etcd/from-source", 1..=20);
}

#[test]
fn every_incident_plays_out() {
    assert_all_pass("public/scenarios/incidents", 1..=20);
}

#[test]
fn ids_are_those_of_real_etcd() {
    let vectors: Value = serde_json::from_str(include_str!("../etcd/ids.json")).unwrap();
    let list = |value: &Value| value.as_array().unwrap().clone();
    let member_id = |member: &Value, salt: &str| {
        let urls: Vec<String> = serde_json::from_value(member["peer_urls"].clone()).unwrap();
        let id = Id::of_member(&urls, salt);
        assert_eq!(id.to_string(), member["id"]);
        id
    };
    for cluster in list(&vectors["bootstrap_vectors_observed"]) {
        let token = cluster["token"].as_str().unwrap();
        let members = list(&cluster["members"]).into_iter().map(|member| member_id(&member, token));
        assert_eq!(Id::of_cluster(members).to_string(), cluster["cluster_id"]);
    }
    for added in list(&vectors["member_add_vectors_observed"]) {
        member_id(&added, &added["unix_seconds"].to_string());
    }
}

#[test]
fn the_median_failover_is_within_a_fifth_of_the_real_one() {
    let real: Value = serde_json::from_str(include_str!("../etcd/failover.json")).unwrap();
    let real = real["summary"]["median_ms"].as_f64().unwrap();
    let mut times: Vec<u64> = (1..=200)
        .map(|seed| {
            let run = finished(parsed(&format!(
                "raftlab 1\nseed {seed}\nset etcd 3.4\ncluster 3\nwait until settled\nwait {}ms\n\
                 crash @leader\nwait until leader",
                6000 + 5 * seed
            )));
            (run.now() - run.marks.last().unwrap().time).millis()
        })
        .collect();
    times.sort_unstable();
    let median = (times[99] + times[100]) as f64 / 2.0;
    println!("median failover: {median} ms; real: {real} ms");
    assert!((0.8 * real..=1.2 * real).contains(&median));
}

#[test]
fn the_unexpanded_variable_gives_nine_lines_in_order() {
    let text = include_str!("../../public/scenarios/incidents/03-unexpanded-variable.raft");
    let used =
        |name| format!("I | pkg/flags: recognized and used environment variable ETCD_{name}=");
    let unknown = |name| format!("W | pkg/flags: unrecognized environment variable ETCD_{name}=");
    let errors = [
        "error verifying flags, --advertise-client-urls is required",
        "When listening on specific",
    ];
    let expected =
        (["DATA_DIR", "INITIAL_CLUSTER", "LISTEN_CLIENT_URLS", "LISTEN_PEER_URLS", "NAME"]
            .map(used)
            .into_iter())
        .chain(["USER", "IMAGE_TAG"].map(unknown))
        .chain(errors.map(|text| format!("E | etcdmain: {text}")));
    let mut lines = finished(parsed(text)).trace.log_lines;
    lines.retain(|line| line.time.0 == 0);
    assert_eq!(lines.len(), 9);
    for (line, expected) in lines.iter().zip(expected) {
        assert!(line.text.contains(&expected), "{}", line.text);
    }
}

/// raft-rs by itself would panic here, as `tests/scenarios/removed-leader-panic.raft` shows.
#[test]
fn a_leader_that_is_removed_under_load_exits_as_a_real_one_does() {
    for seed in 1..=20 {
        let run = finished(parsed(&format!(
            "raftlab 1\nseed {seed}\nset etcd 3.4\ncluster 3\nwait 9s\nload 200/s\nwait 1s\nlet old = @leader\n\
             remove @old\nwait until @old exited 0 within 5s\nwait until leader\nput k v\nexpect ok"
        )));
        assert_eq!(run.ending.unwrap().failure, None, "seed {seed}");
    }
}

#[test]
fn an_older_release_can_neither_join_nor_take_over_a_members_data() {
    let flags = |name: &str| {
        format!(
            "{name}$ etcd-3.3 --name {name} --initial-cluster-state existing --initial-cluster a=@a.peer,b=@b.peer \
             --listen-peer-urls @{name}.peer --listen-client-urls @{name}.client --advertise-client-urls @{name}.client"
        )
    };
    let run = finished(parsed(&format!(
        "raftlab 1\nset etcd 3.4\ncluster a\nhost b\nwait until settled\nadd b unstarted\n{}\nwait until b exited 1\n\
         expect b logged 'version(3.4.0) is higher than the maximum cluster version(3.3.0)'\ncrash a\n{}\n\
         wait until a exited 1\nexpect a logged 'cluster cannot be downgraded'",
        flags("b"),
        flags("a")
    )));
    assert_eq!(run.ending.unwrap().failure, None);
}

#[test]
fn the_timeline_shows_no_writes_while_an_alarm_refuses_them() {
    let text = include_str!("../../public/scenarios/incidents/11-full-quota.raft");
    let spans = finished(parsed(text)).trace.outline.writable;
    let after_election = spans.iter().map(|span| span.value).skip_while(|can_write| !can_write);
    assert_eq!(after_election.take(3).collect::<Vec<_>>(), [true, false, true]);
}
