//! Checks that a search finds each rule that is switched off, and that the tutorial matches what
//! really happens.

use own_raft::Figure2;
use raftlab_sim::Found;

const TUTORIAL: &str = include_str!("../../../docs/own-raft.md");
const RULES: [&str; 4] =
    ["up-to-date-check", "current-term-commit", "persist-vote", "consistency-check"];

fn found_without(rule: &str, nodes: u32) -> Found {
    let opening = format!("raftlab 1\ncluster {nodes}\nset raft figure-2\nset {rule} off");
    let searched = raftlab_sim::search::<Figure2>(&opening).runs(20_000).find().unwrap();
    searched.found.unwrap_or_else(|| panic!("nothing is found without {rule}"))
}

fn blocks_of(language: &str) -> Vec<&'static str> {
    let blocks = TUTORIAL.split("```").skip(1).step_by(2);
    blocks.filter_map(|block| block.strip_prefix(language)).collect()
}

#[test]
fn each_switch_is_found_and_shrunk_as_the_table_says() {
    let mut missing = Vec::new();
    for rule in RULES {
        let mut row = format!("| `{rule}` |");
        for nodes in [3, 5] {
            let Found { kind, run, statements, scenario, .. } = found_without(rule, nodes);
            assert!(statements <= 20, "{scenario}");
            assert!(!raftlab_sim::run::<Figure2>(&scenario).unwrap().ok, "{scenario}");
            let mended = scenario.replace(&format!("set {rule} off"), "");
            assert_eq!(raftlab_sim::run::<Figure2>(&mended).unwrap().violations, []);
            row += &format!(" `{kind}` | {run} | {statements} |");
        }
        missing.extend((!TUTORIAL.contains(&row)).then_some(row));
    }
    assert!(missing.is_empty(), "the tutorial's table lacks:\n{}", missing.join("\n"));
}

#[test]
fn the_tutorial_shows_a_real_report() {
    let found = found_without("up-to-date-check", 3);
    let folder = found.recording().unwrap().parent().unwrap().to_str().unwrap();
    let report = found.to_string().replace(folder, "target/debug/raftlab-recordings");
    assert!(blocks_of("text").iter().any(|block| block.trim() == report), "{report}");
}

#[test]
fn the_code_in_the_tutorial_is_compiled() {
    let words = |code: &str| code.split_whitespace().collect::<Vec<_>>().join(" ");
    let sources = [
        include_str!("../../../src/figure2/host.rs"),
        include_str!("search.rs"),
        include_str!("skeleton.rs"),
    ];
    let blocks = blocks_of("rust");
    assert!(!blocks.is_empty());
    for block in blocks {
        assert!(sources.iter().any(|source| words(source).contains(&words(block))), "{block}");
    }
}
