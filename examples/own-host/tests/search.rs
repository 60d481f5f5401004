//! Searches the store, with no bug and with each of the eight.

use own_host::{BUGS, Server};

#[test]
fn the_store_survives_a_search() {
    raftlab_sim::search::<Server>("raftlab 1\ncluster 3").runs(500).assert_nothing_found();
}

#[test]
#[ignore = "takes minutes"]
fn the_store_survives_a_long_search() {
    raftlab_sim::search::<Server>("raftlab 1\ncluster 3").runs(100_000).assert_nothing_found();
}

#[test]
fn other_sizes_of_cluster_survive_a_search() {
    for size in [1, 2, 5] {
        let opening = format!("raftlab 1\ncluster {size}\nset snapshot-count 3");
        raftlab_sim::search::<Server>(&opening).runs(150).assert_nothing_found();
    }
}

#[test]
fn each_bug_is_found_and_shrunk() {
    for bug in BUGS {
        let switch = format!("set bug {bug}\n");
        let search = raftlab_sim::search::<Server>(&format!("raftlab 1\ncluster 3\n{switch}"));
        let found = search.runs(20_000).find().unwrap().found;
        let found = found.unwrap_or_else(|| panic!("{bug} was not found"));
        println!("{bug}: run {}, {}, {} statements", found.run, found.kind, found.statements);
        assert!(found.statements <= 20, "{found}");

        let failure = |scenario: &str| {
            raftlab_sim::run::<Server>(scenario).unwrap().failure.map(|failure| failure.message)
        };
        assert_eq!(failure(&found.scenario).as_ref(), Some(&found.message));
        // Without the bug the run may still fail in another way: a node rightly exits, and a wait
        // times out.
        assert_ne!(failure(&found.scenario.replace(&switch, "")), Some(found.message));
    }
}
