//! A scenario that a search has found, kept as a regression test, and the tutorial that shows it.

use own_host::Server;

const LOST_WRITE: &str = r#"
raftlab 1
seed 856
cluster 2

put x 1
disk n2 stall
wait 100ms
disk n2 tear
crash n2
start n2
wait until settled
get x via n2
"#;

#[test]
fn a_torn_save_of_the_store_loses_no_write() {
    raftlab_sim::replay::<Server>(&format!("{LOST_WRITE}expect value 1"));
}

const TUTORIAL: &str = include_str!("../../../docs/own-host.md");

/// The tutorial's blocks in one language.
fn blocks(language: &str) -> Vec<&'static str> {
    let fenced = TUTORIAL.split("```").skip(1).step_by(2);
    let blocks: Vec<_> = fenced.filter_map(|block| block.strip_prefix(language)).collect();
    assert!(!blocks.is_empty(), "the tutorial has no block of {language}");
    blocks
}

/// Asserts that `whole` contains `block`, ignoring indentation and line breaks.
fn assert_is_excerpt(block: &str, whole: &str) {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words(whole).contains(&words(block)), "{block}\nis not in:\n{whole}");
}

#[test]
fn the_tutorial_shows_this_crate_s_code() {
    let source = [
        include_str!("../src/server.rs"),
        include_str!("../src/describe.rs"),
        include_str!("search.rs"),
        include_str!("replay.rs"),
    ];
    for block in blocks("rust") {
        assert_is_excerpt(block, &source.concat());
    }
}

#[test]
fn the_tutorial_shows_the_story_that_the_bug_gives() {
    let scenario = LOST_WRITE.replace("cluster 2", "cluster 2\nset bug applied-index-apart");
    let panic = std::panic::catch_unwind(|| raftlab_sim::replay::<Server>(&scenario)).unwrap_err();
    for block in blocks("text") {
        assert_is_excerpt(block, panic.downcast_ref::<String>().unwrap());
    }
}
