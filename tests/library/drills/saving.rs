//! What the page stores of an attempt.

use super::engine::ROLLOUT;
use super::{attempt, case};
use raftlab::drill::{Address, Attempt, Case, Outcome, Saved, UnreadableSave};

#[test]
fn a_saved_attempt_comes_back_whole() {
    let first = attempt(case(ROLLOUT, 6), "ssh etcd-4\nfor n in 1 2; do\n  date\ndone # é");
    let json = Saved::of(&first, 2, Outcome::GivenUp).to_json();
    let saved = Saved::from_json(&json).unwrap();
    let (mut second, refusal) = saved.resume(case(ROLLOUT, 6));
    assert_eq!((&second.exchanges, &second.host, refusal), (&first.exchanges, &first.host, None));
    assert_eq!((saved.hints, saved.outcome), (2, Outcome::GivenUp));

    second.enter("exit").unwrap();
    assert_eq!(second.host, second.case.hosts[0].name);

    let stored = r##"{"format":1,"commands":[{"host":"#","text":"ls"}],"host":"gone","hints":0,"outcome":"open"}"##;
    let (attempt, refusal) = Saved::from_json(stored).unwrap().resume(case(ROLLOUT, 6));
    assert!(refusal.is_some() && attempt.host != "gone");
    assert_eq!(Saved::from_json(r#"{"format":3}"#), Err(UnreadableSave::Newer));
    assert_eq!(Saved::from_json(&json[1..]), Err(UnreadableSave::Damaged));
}

/// Each line is an address, and what the page of the first release stored for it.
#[test]
fn attempts_of_format_1_open_whole_and_stay_whole_when_saved_again() {
    for line in include_str!("../../compat/format-1/drills.txt").lines() {
        let (link, json) = line.split_once(' ').unwrap();
        let (case, saved) =
            (Case::new(Address::parse(link).unwrap()), Saved::from_json(json).unwrap());
        let (first, refusal) = saved.resume(case.clone());
        assert_eq!((refusal, first.exchanges.len()), (None, saved.commands.len()), "{link}");
        assert!(first.exchanges.iter().all(|it| it.code == 0), "{link}: {:?}", first.exchanges);
        assert!(saved.was_repaired && saved.hints == 1, "{link}");

        let again = Saved::from_json(&Saved::of(&first, 1, Outcome::Open).to_json()).unwrap();
        assert_eq!(again.resume(case).0.exchanges, first.exchanges, "{link}");
        assert_eq!(first.into_verdict().faults, [], "{link}");
    }
}

#[test]
fn unsaved_text_is_stored_and_a_repair_outlasts_forgetting() {
    let mut attempt = Attempt::begin(case(ROLLOUT, 6));
    let mut saved = Saved::of(&attempt, 0, Outcome::Open);
    assert!(!saved.is_unfinished() && saved.forgotten().is_none());
    (saved.draft, saved.was_repaired) = (attempt.enter("vi /tmp/notes").unwrap(), true);
    assert!(saved.is_unfinished());
    assert_eq!(Saved::from_json(&saved.to_json()).as_ref(), Ok(&saved));

    let rest = Saved::from_json(&saved.forgotten().unwrap().to_json()).unwrap();
    assert!(rest.was_repaired && !rest.is_unfinished());
    assert_eq!(rest.resume(case(11, 1)).0.case.text, case(11, 1).text);
}
