//! Random operators at work on an etcd cluster.

use crate::support::{finished, parsed};
use raftlab::etcd::Version;
use raftlab::run::FailureKind;
use rand_core::{RngCore, SeedableRng};
use rand_pcg::Pcg32;

const HOSTS: [&str; 5] = ["a", "b", "c", "d", "e"];

/// `X` and `Y` stand for hosts, `N` for a number and `URLS` for X's four URL flags.
const CAREFUL: &[&str] = &[
    "crash X",
    "stop X",
    "pause X\nwait Ns\nresume X",
    "start a\nstart b\nstart c",
    "start a\nstart b\nstart c\nwait 6s",
    "isolate X",
    "cut a -> b",
    "heal",
    "wait Ns",
    "disk X latency N00ms",
    "apply X latency N0ms",
    "load N/s",
    "set loss N%",
    "set duplication N%",
    "put k N &",
    "get k via X",
    "add X",
    "add X learner",
    "promote X",
    "remove X",
    "X$ etcdctl --endpoints @Y.client put k N",
    "X$ etcdctl --endpoints @Y.client,@X.client get k",
    "X$ etcdctl --endpoints @Y.client put gone N\nX$ etcdctl --endpoints @Y.client del gone",
    "X$ etcdctl --endpoints @Y.client get gone",
    "X$ etcdctl --endpoints @Y.client move-leader @b.id",
    "X$ etcdctl --endpoints @Y.client endpoint health --cluster",
    "X$ ETCDCTL_API=2 etcdctl --endpoints @Y.client cluster-health",
    "X$ etcdctl --endpoints @Y.client member update @c.id --peer-urls http://10.0.0.3:239N",
    "X$ etcdctl --endpoints @Y.client member add x --peer-urls http://10.9.9.N:2380",
    "X$ etcdctl --endpoints @Y.client snapshot save N.db",
];

/// These may well lose data, which the checkers then report.
const RECKLESS: &[&str] = &[
    "crash X\nwipe X",
    "X$ etcd",
    "X$ etcd --name X URLS --force-new-cluster",
    "crash X\nX$ etcd --name X URLS --force-new-cluster --strict-reconfig-check=false",
    "crash X\nX$ etcd --name X URLS --initial-cluster-state existing --initial-cluster a=@a.peer,b=@b.peer,c=@c.peer",
    "crash X\nX$ etcd --name X URLS --data-dir N --initial-cluster X=@X.peer,other=@Y.peer",
    "X$ etcd --name Y --listen-peer-urls http://0.0.0.0:239N --listen-client-urls http://0.0.0.0:237N --advertise-client-urls @X.client",
    "X$ etcdutl snapshot restore N.db --name X --data-dir N --initial-cluster X=@X.peer --initial-advertise-peer-urls @X.peer",
    "hold all\nwait 1s\ncrash X\nrelease",
];

fn scenario(seed: u64, moves: &[&str]) -> String {
    let mut random = Pcg32::seed_from_u64(seed);
    let mut below = |bound: usize| random.next_u32() as usize % bound;
    let version = Version::LINES[below(Version::LINES.len())];
    let mut text = format!("raftlab 1\nseed {seed}\nset etcd {version}\ncluster a b c\nhost d e\n");
    text += ["", "set snapshot-count 4\nset catch-up-entries 1\n"][below(2)];
    text += "wait until settled\nwait 6s\n";
    for _ in 0..30 {
        let line = moves[below(moves.len())].replace(
            "URLS",
            "--listen-peer-urls @X.peer --initial-advertise-peer-urls @X.peer \
             --listen-client-urls @X.client --advertise-client-urls @X.client",
        );
        let line = line.replace('X', HOSTS[below(5)]).replace('Y', HOSTS[below(3)]);
        text += &(line.replace('N', &(1 + below(4)).to_string()) + "\n");
    }
    text
}

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("RAFTLAB_ETCD_SEEDS").map_or(100, |count| count.parse().unwrap())
}

#[test]
fn no_careful_operator_breaks_safety() {
    for seed in seeds() {
        let text = scenario(seed, CAREFUL);
        let run = finished(parsed(&text));
        let failure = run.ending.unwrap().failure;
        assert!(failure.is_none(), "{failure:?}\n{text}");
    }
}

#[test]
fn a_reckless_operator_gets_the_same_run_twice() {
    let mut exits = 0;
    for seed in seeds() {
        let text = scenario(seed, &[CAREFUL, RECKLESS, RECKLESS].concat());
        let [first, second] = [(); 2].map(|()| finished(parsed(&text)));
        let ending = first.ending.unwrap();
        let kind = ending.failure.as_ref().map(|failure| failure.kind);
        assert!(
            !matches!(kind, Some(FailureKind::Statement | FailureKind::Limit)),
            "{ending:?}\n{text}"
        );
        assert_eq!(Some(ending), second.ending, "{text}");
        let lines = |trace: &raftlab::trace::Trace| {
            trace.log_lines.iter().map(|line| line.text.clone()).collect::<Vec<_>>()
        };
        assert!(lines(&first.trace) == lines(&second.trace), "{text}");
        exits += first
            .trace
            .commands
            .iter()
            .filter(|command| command.is_server && command.ending.is_some())
            .count();
    }
    assert!(exits > 100, "the moves must reach etcd's failures: {exits}");
}
