//! Links and saved work.

use super::{Mutator, fuzz, mutator_of, scenarios_of};
use base64::Engine as _;
use raftlab::lesson::Progress;
use raftlab::measure;
use raftlab::scenario::Time;
use raftlab::scenario::link::Link;
use raftlab::session::{Session, Work};

/// Damage to the packed text ends at its checksum, so half the cases are changed before packing.
fn link(mutator: &mut Mutator) -> String {
    let (text, digest) = (mutator.variant(3, |_| true), mutator.word());
    let is_experiment = mutator.below(3) == 0;
    if mutator.below(2) == 0 {
        let link = match is_experiment {
            true => measure::link::fragment(&text),
            false => Link { text, playhead: Time(7), digest }.fragment(),
        };
        let (separator, word) = (*mutator.any(&[".", "", "", "="]), mutator.word());
        return format!("http://127.0.0.1/#{}", mutator.change(&link, separator, word));
    }
    let mut payload = format!("{}\n{text}", mutator.line("1500 0123456789abcdef")).into_bytes();
    let place = mutator.below(4 * payload.len());
    payload.get_mut(place).into_iter().for_each(|byte| *byte = mutator.below(256) as u8);
    let packed = miniz_oxide::deflate::compress_to_vec_zlib(&payload, mutator.below(3) as u8);
    let data = base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(packed);
    format!("{}=1.{}.{data}", if is_experiment { "measure" } else { "run" }, data.len())
}

#[test]
fn no_link_breaks_the_unpacker() {
    fuzz(scenarios_of(&["tests/scenarios"]), 2_000, link, |url| {
        if let Some(Ok(text)) = measure::link::parse(url) {
            assert_eq!(measure::link::parse(&measure::link::fragment(&text)), Some(Ok(text)));
            return true;
        }
        let Some(Ok(link)) = Link::parse(url) else { return false };
        assert!(link.playhead <= raftlab::limits::RUN_TIME);
        assert_eq!(Link::parse(&link.fragment()), Some(Ok(link)));
        true
    });
}

#[test]
fn no_saved_work_breaks_the_session() {
    let spread = |json: &str| {
        serde_json::to_string_pretty(&json.parse::<serde_json::Value>().unwrap()).unwrap()
    };
    let saved = [
        include_str!("../../compat/format-1/work.json"),
        include_str!("../../compat/format-2/work.json"),
    ];
    let make = |mutator: &mut Mutator| mutator.variant(2, |_| true);
    fuzz(mutator_of(saved.map(spread).into(), |_| true), 300, make, |json| {
        let progress = Progress::parse(json);
        assert_eq!(Progress::parse(&progress.to_string()), progress);
        let Ok(work) = Work::from_json(json) else { return false };
        work.is_plain();
        let mut session = Session::open(work, raftlab::run::start);
        for step in [Session::redo, Session::undo, Session::undo, Session::undo, Session::redo] {
            session.catch_up(200);
            step(&mut session);
        }
        let work = session.work_now();
        assert_eq!(Work::from_json(&work.to_json()), Ok(work));
        true
    });
}
