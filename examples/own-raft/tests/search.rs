use own_raft::Figure2;

#[test]
fn my_raft_survives_random_faults() {
    let opening = "
        raftlab 1
        cluster 3
        set raft figure-2";
    raftlab_sim::search::<Figure2>(opening).runs(400).assert_nothing_found();
}

#[test]
fn so_do_clusters_of_other_sizes() {
    for nodes in [1, 2, 4, 5] {
        let opening = format!("raftlab 1\ncluster {nodes}");
        raftlab_sim::search::<Figure2>(&opening).runs(100).assert_nothing_found();
    }
}

#[test]
#[ignore = "takes minutes"]
fn a_hundred_thousand_runs_find_nothing() {
    raftlab_sim::search::<Figure2>("raftlab 1\ncluster 3").runs(100_000).assert_nothing_found();
}

#[test]
fn a_write_outlives_its_leader() {
    raftlab_sim::replay::<Figure2>(
        "raftlab 1
         cluster 3
         put x 1
         expect ok
         crash @leader
         get x
         expect value 1",
    );
}

#[test]
fn every_text_is_read_back_from_the_disk() {
    raftlab_sim::replay::<Figure2>(
        r#"raftlab 1
           cluster 1
           put "grüße dich" ""
           crash n1
           start n1
           get "grüße dich"
           expect value """#,
    );
}
