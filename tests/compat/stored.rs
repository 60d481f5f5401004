//! What users have stored must open whole in every later release. Add to these; change none.

use crate::digest;
use raftlab::scenario::link::Link;
use raftlab::session::{Session, Work};
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

#[test]
fn scenarios_of_format_1_keep_their_digests() {
    let scenarios = [
        (include_str!("format-1/etcd.raft"), "09f5e0e123592b7c"),
        (include_str!("format-1/every-statement.raft"), "cc2e77ca23ab86c8"),
        (include_str!("format-1/figure-2.raft"), "856dc0c83f3d96dd"),
        (include_str!("format-1/lesson.raft"), "cd72fdb5dcf425dc"),
    ];
    for (text, pinned) in scenarios {
        assert_eq!(digest(text), pinned, "{text}");
    }
}

#[test]
fn links_of_format_1_keep_their_playheads_and_digests() {
    let open = |url| {
        let link = Link::parse(url).unwrap().unwrap();
        assert_eq!(digest(&link.text), link.digest, "{url}");
        link.playhead.millis()
    };
    let playheads: Vec<u64> = include_str!("format-1/links.txt").lines().map(open).collect();
    assert_eq!(playheads, [0, 4_000, 8_000]);
}

#[test]
fn saved_work_of_format_1_keeps_its_branches_and_its_draft() {
    let work = Work::from_json(include_str!("format-1/work.json")).unwrap();
    let digests: Vec<String> = work.branches.iter().map(|branch| digest(&branch.text)).collect();
    assert_eq!(digests, ["adc1e5cd40666156", "e65e4cc02ebf4705"]);
    assert_eq!(
        (work.branch().name.as_str(), work.branch().playhead_us),
        ("from 2.500 s", 4_000_000)
    );
    assert_eq!(work.draft.as_deref(), Some("raftlab 1\ncluster 5\ncrsh"));
}

#[test]
fn saved_work_of_format_2_keeps_its_place_its_drafts_and_its_undo() {
    let work = Work::from_json(include_str!("format-2/work.json")).unwrap();
    let mut session = Session::open(work, raftlab::run::start);
    while session.catch_up(1_000) {}
    assert_eq!((session.state().awake().len(), session.run.now().millis()), (4, 5_000));
    session.undo();
    assert!(session.editor_text().ends_with("wait 2s\ncrash n1\ncrash n2\ncrsh"));
    session.switch_branch(1);
    assert!(session.editor_text().ends_with("wait 1s\nheal\nhael"));
}
