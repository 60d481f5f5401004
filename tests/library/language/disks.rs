//! Syncs that vary, queue and take longer for more bytes. A lone voter's write takes one sync.

use super::network::led_by_n1;

#[test]
fn syncs_cover_their_range_and_have_a_slow_tail() {
    for host in ["", "set etcd 3.5"] {
        let header = format!(
            "cluster 1\n{host}\nset disk-latency 2ms..4ms\nset slow-syncs 10%\n\
             set slow-sync-latency 50ms"
        );
        let took = led_by_n1(&header, "repeat 300\nmeasure w put x 1\nend");
        let count = |millis: std::ops::RangeInclusive<f64>| {
            took.iter().filter(|it| millis.contains(it)).count()
        };
        let (slow, quick) = (count(50.0..=50.0), count(2.0..=3.0));
        assert!((15..45).contains(&slow) && (105..165).contains(&quick), "{slow}, {quick}");
        assert_eq!(slow + count(2.0..=4.0), 300);
    }
}

#[test]
fn syncs_overlap_unless_the_disk_queues_them() {
    let lines = "put a 1 &\nwait 1ms\nput b 1 &\nwait 1ms\nmeasure third put c 1";
    let header = "cluster 1\nset disk-latency 10ms";
    assert_eq!(led_by_n1(header, lines), [10.]);
    // The second and third writes wait for the first sync, and then share the next.
    assert_eq!(led_by_n1(&format!("{header}\nset disk-queue on"), lines), [8. + 10.]);
}

#[test]
fn a_small_write_waits_for_the_bytes_of_a_large_one() {
    let header = "cluster 1\nset disk-latency 1ms\nset disk-throughput 100MB/s";
    let lines = "measure a put a 1 size 2MB\nput b 1 size 3MB &\nmeasure c put c 1";
    assert_eq!(led_by_n1(header, lines), [21., 31.]);
    for serial in ["set disk-queue on", "set etcd 3.5"] {
        assert_eq!(led_by_n1(&format!("{header}\n{serial}"), lines), [21., 32.], "{serial}");
    }
}
