//! Drafts, branches, Undo and saved work: nothing that was typed or watched is lost.

use super::{FRAME, act, catch_up, followed_link, opened, reloaded, reopened, seek};
use raftlab::scenario::Time;
use raftlab::session::{FIRST_SCENARIO, Landmark, Speed, Work};
use raftlab::trace::NodeState;

const MAIN: &str = "raftlab 1\ncluster 3\nwait 3s\ncrash n1\n";

#[test]
fn a_link_and_a_reload_open_between_two_crashes_of_one_instant() {
    for wait in ["", "wait 2s\n"] {
        let mut session = opened(&format!("raftlab 1\ncluster 5\n{wait}crash n1\ncrash n2\n"));
        for running in [4, 3] {
            assert!(session.jump(Landmark::Fault, true));
            for copy in [followed_link(&session), reloaded(&session)] {
                assert_eq!(copy.state().those(NodeState::is_running).len(), running);
            }
        }
    }
}

#[test]
fn sharing_leaves_the_playhead_between_two_messages_that_arrive_together() {
    let mut session = opened("raftlab 1\ncluster 3\nset latency 10ms\ncampaign n1\n");
    seek(&mut session, Time::from_millis(5));
    session.step_forward();
    let shown = session.state().clone();
    session.record_idle_time();
    catch_up(&mut session);
    assert!(session.text().ends_with("wait 10ms\n") && session.playhead().bursts == Some(1));
    assert_eq!(followed_link(&session).state(), &shown);
}

#[test]
fn a_draft_stays_with_the_branch_in_which_it_was_typed() {
    let mut session = opened(MAIN);
    seek(&mut session, Time::from_secs(1));
    act(&mut session, "isolate n2");
    let draft = format!("{}crsh n3\n", session.text());
    session.type_text(&draft);
    session.switch_branch(0);
    assert_eq!((session.editor_text(), &session.mistake), (MAIN, &None));

    let mut session = reloaded(&session);
    session.switch_branch(1);
    assert_eq!(session.editor_text(), draft);
    session.type_text(&draft.replace("crsh", "crash"));
    assert_eq!(session.work().branches[0].text, MAIN);
}

#[test]
fn a_rerun_with_other_settings_keeps_a_text_with_a_typo() {
    let mut session = opened(FIRST_SCENARIO);
    let draft = "raftlab 1\ncluster 3\nset reads leas\nput x 1\n";
    session.type_text(draft);
    assert_eq!(session.rerun_with(&[("seed", Some("2".to_owned()))]).unwrap_err().line, 3);
    assert_eq!(session.editor_text(), draft);
    session.rerun_with(&[("set reads", Some("lease".to_owned()))]).unwrap();
    assert_eq!(session.text(), draft.replace("leas", "lease"));
}

#[test]
fn undo_brings_discarded_edits_back_even_after_a_reload() {
    let mut session = opened(MAIN);
    let (good, bad) = (format!("{MAIN}heal\n"), format!("{MAIN}heal\ncrsh n2\n"));
    session.type_text(&good);
    session.type_text(&bad);
    session.discard_draft();
    let mut session = reloaded(&session);
    for text in [&good, &bad, &good, MAIN] {
        assert_eq!(session.editor_text(), text);
        session.undo();
    }
}

#[test]
fn the_keystrokes_of_one_line_are_one_step_of_undo() {
    let mut session = opened(MAIN);
    for typed in ["cr", "crash n", "crash n2"] {
        session.type_text(&format!("{MAIN}{typed}"));
    }
    session.undo();
    assert_eq!((session.editor_text(), session.can_undo()), (MAIN, false));
}

#[test]
fn a_change_after_undo_drops_an_undone_click_and_keeps_undone_typing() {
    let mut session = opened(FIRST_SCENARIO);
    act(&mut session, "crash n1");
    session.undo();
    session.type_text(MAIN);
    session.undo();
    catch_up(&mut session);
    act(&mut session, "crash n2");
    for text in [FIRST_SCENARIO, MAIN, FIRST_SCENARIO] {
        session.undo();
        assert_eq!(session.text(), text);
    }
    assert!(!session.can_undo());
}

#[test]
fn a_failing_line_typed_before_a_click_has_run_is_not_taken_back_with_it() {
    let mut session = opened(FIRST_SCENARIO);
    session.act("heal").unwrap();
    let typed = format!("{}expect leader\n", session.text());
    session.type_text(&typed);
    catch_up(&mut session);
    assert_eq!((session.text(), &session.refusal), (&*typed, &None));
}

#[test]
fn main_keeps_the_time_that_was_watched() {
    // Back to before the crash, and to just after it.
    for rewound in [2_000, 3_100] {
        let mut session = opened(MAIN);
        seek(&mut session, Time::from_secs(3));
        act(&mut session, "crash @leader");
        seek(&mut session, Time::from_secs(8));
        let (text, watched) = (session.text().to_owned(), session.state().clone());
        seek(&mut session, Time::from_millis(rewound));
        act(&mut session, "isolate n2");

        let mut session = reloaded(&session);
        session.switch_branch(0);
        catch_up(&mut session);
        assert_eq!((session.text(), &session.trace().state), (&*text, &watched));
        assert_eq!((0..100).find_map(|_| session.play(FRAME, Speed::Fixed(2.0))), None);
    }
}

#[test]
fn stored_steps_are_differences_and_have_a_limit() {
    let long = format!("{MAIN}{}", "# A long comment, of forty characters.\n".repeat(2_500));
    let depth = |session: &raftlab::session::Session| {
        let mut copy = reopened(&session.work_now());
        std::iter::from_fn(|| copy.can_undo().then(|| copy.undo())).count()
    };
    let mut session = opened(&long);
    (0..20).for_each(|number| session.type_text(&format!("{long}# {number}\n\n")));
    assert!(session.work_now().to_json().len() < long.len() + 10_000);
    assert!(depth(&session) >= 18);

    (0..4).for_each(|number| session.type_text(&number.to_string().repeat(100_000)));
    assert_eq!(depth(&session), 2);

    let mut session = opened(MAIN);
    (100..700).for_each(|number| session.type_text(&format!("{MAIN}# {number}")));
    assert_eq!(depth(&session), 500);
}

#[test]
fn damaged_steps_of_undo_leave_the_work_whole() {
    let mut session = opened(MAIN);
    session.type_text(FIRST_SCENARIO);
    let mut json: serde_json::Value = serde_json::from_str(&session.work_now().to_json()).unwrap();
    json["undo"][0][1][0][0] = 9_999.into();
    let session = reopened(&Work::from_json(&json.to_string()).unwrap());
    assert_eq!((session.text(), session.can_undo()), (FIRST_SCENARIO, false));
}

#[test]
fn work_that_another_release_read_differently_opens_with_both_its_texts() {
    for (text, draft) in [(MAIN, "raftlab 1\ncluster 7\n"), ("no more valid", "nor this")] {
        let mut work = Work::of(text, Time::ZERO);
        work.draft = Some(draft.to_owned());
        let mut session = reopened(&work);
        assert_eq!(session.editor_text(), draft);
        assert_eq!(session.mistake.is_none(), session.text() == draft);
        session.switch_branch(1);
        assert_eq!(session.editor_text(), text);
    }
}

#[test]
fn work_that_undo_can_turn_into_etcd_waits_for_the_model_of_etcd() {
    let mut session = opened("raftlab 1\nset etcd 3.5\ncluster a\n");
    session.type_text(MAIN);
    assert!(session.work().is_plain() && !session.work_now().is_plain());
}
