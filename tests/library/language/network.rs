//! Regions, sizes and bandwidth. Each expected time is worked out by hand.

use super::assert_refused;
use super::measure::times;
use crate::support::{finished, parsed};
use raftlab::scenario::Time;
use raftlab::trace::NodeId;

/// The times that `lines` measure once n1 leads, with disks that take no time.
pub(super) fn led_by_n1(header: &str, lines: &str) -> Vec<f64> {
    let disks = if header.contains("disk-latency") { "" } else { "set disk-latency 0s" };
    let lead =
        if header.contains("etcd") { "wait until settled\ntransfer n1" } else { "campaign n1" };
    // Waiting for quiet keeps heartbeats from delaying the messages that are timed.
    let calm = if header.contains("bandwidth") { "wait until quiet" } else { "" };
    let text = format!(
        "raftlab 1\n{header}\n{disks}\n{lead}\nwait until n1 is leader\nput first 1 size 0B\n\
         wait 1s\n{calm}\n{lines}"
    );
    times(&text).into_iter().map(|took| took.expect(&text)).collect()
}

#[test]
fn a_write_waits_for_the_nearest_majority_of_regions() {
    for (regions, size, millis) in [
        ("one-zone", 3, 0.5),
        ("three-zones", 5, 0.82),
        ("three-regions", 3, 32.),
        ("three-continents", 5, 84.),
        ("three-continents", 2, 84.),
    ] {
        for host in ["", "set etcd 3.5", "set raft figure-2"] {
            let header = format!("cluster {size}\nset regions {regions}\n{host}");
            assert_eq!(led_by_n1(&header, "measure w put x 1"), [millis], "{header}");
        }
    }
}

#[test]
fn a_client_pays_for_its_distance_from_the_node_that_it_asks() {
    let header = "cluster 3\nset regions three-continents\nset client-region japan";
    let lines = "measure a put x 1\nmeasure b get x\nmeasure c get x via n3\n\
                 measure d get x via n3 local\nexpect value 1";
    assert_eq!(led_by_n1(header, lines), [158. + 84., 158. + 84., 0.5 + 158. + 84., 0.5]);
    let by_lease = format!("{}\nset reads lease", header.replace("japan", "n2"));
    assert_eq!(led_by_n1(&by_lease, "measure a get x"), [84.]);

    let etcd = "cluster 3\nset regions three-continents\nset etcd 3.5";
    let put = |host| format!("measure a {host}$ etcdctl --endpoints @n1.client put x 1\n");
    let took = led_by_n1(etcd, &(put("n1") + &put("n3")));
    assert_eq!(took[1] - took[0], 158.);
}

#[test]
fn a_distant_client_gives_up_on_time_although_its_answer_is_on_the_way() {
    let run = finished(parsed(
        "raftlab 1\ncluster 1\nregion near n1\nregion far\nlatency near far 3s\n\
         set client-region far\nset request-timeout 5s\ncampaign n1\nwait 1s\nput x 1\n\
         expect timed-out and n1 applied == 2",
    ));
    assert_eq!((run.now(), run.ending.unwrap().failure), (Time::from_secs(6), None));
}

#[test]
fn the_status_promises_nothing_while_a_change_is_on_its_way() {
    let start = "raftlab 1\ncluster 3\nset regions three-regions\nset client-region n3\n\
                 campaign n1\nwait 1s";
    let status = |lines| finished(parsed(&format!("{start}\n{lines}"))).status().to_string();
    assert!(status("put x 1 &").contains("Writes can commit"));
    assert!(status("remove n1 &").contains("an earlier request may be on its way"));
}

#[test]
fn a_link_takes_its_latency_from_the_most_specific_line() {
    let start = "raftlab 1\ncluster 4\nset regions three-regions\nset latency 2ms\n\
                 region us-west n2 n6\nlatency us-west us-west 3ms\nadd n5\nadd n6";
    let latencies = |lines: &str| {
        let links = finished(parsed(&format!("{start}\n{lines}"))).trace.state.links;
        [(0, 3), (1, 2), (0, 1), (1, 0), (0, 4), (5, 0)].map(|(from, to)| {
            links.quality(NodeId::from_slot(from), NodeId::from_slot(to)).latency.max.0 / 100
        })
    };
    assert_eq!(latencies(""), [20, 30, 345, 345, 160, 345]);
    let tuned = "link n1 -> n2 latency 2ms\nlink n1 n6 loss 1%\nset loss 0%";
    assert_eq!(latencies(tuned), [20, 30, 20, 345, 160, 345]);
    assert_eq!(latencies(&format!("{tuned}\nset latency 7ms")), [70; 6]);
}

#[test]
fn an_entry_takes_its_size_over_the_bandwidth() {
    // 8 Mbit/s is a byte in each microsecond. An append adds 120 bytes, and its answer has 100.
    for host in ["", "set etcd 3.5", "set raft figure-2"] {
        let header = format!("cluster 3\nset latency 0s\nset bandwidth 8Mbit/s\n{host}");
        assert_eq!(led_by_n1(&header, "measure w put x 1 size 20KB"), [20.22], "{host}");
        let sized = format!("{header}\nset entry-size 10KB");
        assert_eq!(led_by_n1(&sized, "measure w put x 1"), [10.22], "{host}");
    }
    let header = "cluster 2\nset latency 0s";
    let lines = "link n1 -> n2 bandwidth 1MB/s\nmeasure w put x 1 size 20KB\n\
                 set bandwidth unlimited\nmeasure w put x 1 size 1GB";
    assert_eq!(led_by_n1(header, lines), [20.12, 0.]);
}

#[test]
fn a_larger_majority_waits_longer_for_the_leaders_one_network_card() {
    for (size, copies) in [(3, 1), (5, 2), (7, 3)] {
        let header = format!("cluster {size}\nset latency 0s\nset node-bandwidth 8Mbit/s for n1");
        let took = led_by_n1(&header, "measure w put x 1 size 9880B");
        assert_eq!(took, [f64::from(copies) * 10.]);
    }
}

#[test]
fn forwarded_writes_snapshots_and_the_load_have_their_sizes_too() {
    let header = "cluster 3\nset latency 0s\nset bandwidth 1MB/s";
    let took = led_by_n1(
        header,
        "measure forwarded put a 1 size 20KB via n2\ncrash n3\nput a 2 size 100KB\n\
         put a 3 size 200KB\nput b 1 size 300KB\nsnapshot n1\nstart n3\n\
         wait until messages type MsgSnapshot == 1\nmeasure snapshot wait until n3 commit >= 6\n\
         wait until settled\nload 1/s size 400KB\nwait until n1 last-index == 7\n\
         measure load wait until n1 commit == 7",
    );
    assert_eq!(took.iter().map(|it| it.round()).collect::<Vec<_>>(), [40., 500., 400.]);
}

#[test]
fn what_has_not_left_a_node_ends_with_its_process() {
    let lines = "put x 1 size 500KB &\nwait 100ms\ncrash n1\nwait 600ms\nexpect n2 last-index == 2";
    led_by_n1("cluster 3\nset bandwidth 1MB/s", lines);
}

#[test]
fn the_largest_entries_on_the_narrowest_link_just_time_out() {
    let took = times(
        "raftlab 1\ncluster 3\nset entry-size 1GiB\nset node-bandwidth 1000Gbit/s\n\
         set disk-throughput 1kbit/s\nwait until settled\nset bandwidth 1kbit/s\nload 100/s\n\
         measure w put x 1",
    );
    assert_eq!(took, [None]);
}

#[test]
fn a_wrong_place_or_amount_is_refused_with_its_cause() {
    assert_refused(&[
        ("region a n1\nregion b n2", 4, "such as `latency a b 30ms`"),
        ("region a n1\nlatency a c 1ms", 4, "the regions are a"),
        ("region a n1\nregion b n1", 4, "has a region already"),
        ("region a n1\nregion A n2", 4, "has a line already"),
        ("region a\nregion b\nlatency a b 1ms\nlatency b a 2ms", 6, "a latency already"),
        ("region a @leader", 3, "use a name"),
        ("set client-region n1", 3, "there are no regions"),
        ("set regions three-zones\nset client-region east", 4, "zone-a, zone-b, zone-c"),
        ("set regions mars", 3, "three-continents"),
        ("wait 1s\nregion a", 4, "belongs in the header"),
        ("set bandwidth 1bit/s", 3, "from 1kbit/s to 1000Gbit/s"),
        ("set bandwidth 99999999999999999999GB/s", 3, "from 1kbit/s"),
        ("set bandwidth 100Mb/s", 3, "`100Mbit/s` or `200MB/s`"),
        ("set entry-size 2GB", 3, "the limit for an entry is 1GiB"),
        ("put x 1 size 1TB", 3, "such as `100B`"),
        ("set raft figure-2\nset disk-throughput 1MB/s", 4, "how much a sync writes"),
    ]);
}
