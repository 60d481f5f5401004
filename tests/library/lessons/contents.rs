//! What the list of lessons shows: chapters, lengths and pictures.

use super::{FOLDER, lesson_run, lesson_text};
use crate::support::{finished, parsed, scenarios_in};
use raftlab::lesson::picture::{Cell, Detail, Picture};
use raftlab::lesson::{self, Note, chapter, fingerprint, minutes, notes_by_caption};

fn picture(number: usize) -> Picture {
    let (run, stops) = lesson_run(number);
    Picture::of(&lesson_text(number), &run, &stops).unwrap()
}

#[test]
fn every_lesson_names_a_chapter_and_has_a_picture_of_its_own() {
    let mut pictures = Vec::new();
    for (number, (path, text)) in (1..).zip(scenarios_in(FOLDER)) {
        assert!(chapter(&text).is_some(), "{path:?}");
        assert!(path.file_name().unwrap().to_str().unwrap().starts_with(&format!("{number:02}")));
        let Picture { detail, .. } = picture(number);
        assert!(!pictures.contains(&detail), "{path:?}");
        pictures.push(detail);
    }
}

#[test]
fn the_picture_of_figure_8_has_the_papers_logs() {
    let Detail::Logs(rows) = picture(8).detail else { panic!("no logs") };
    let term = |cell: &Cell| if let Cell::Entry { term, .. } = cell { *term } else { 0 };
    let terms: Vec<Vec<_>> = rows.iter().map(|row| row.iter().map(term).collect()).collect();
    assert_eq!(terms, [vec![1, 2, 4], vec![1, 2, 4], vec![1, 2], vec![1], vec![1, 3]]);
    assert_eq!(rows[2][1], Cell::Entry { term: 2, is_committed: false, is_marked: true });
}

#[test]
fn a_length_counts_words_stretches_predictions_and_moves() {
    let length = |lines: &str| {
        minutes(&lesson::stops(&finished(parsed(&format!("raftlab 1\ncluster 3\n{lines}")))))
    };
    let words = |count: usize| format!("say \"{}\"\n", "word ".repeat(count));
    assert_eq!([length(&words(400)), length(&words(410))], [2, 3]);
    let stretches = |count: usize| "say a\nwait 1s\n".repeat(count);
    assert_eq!([length(&stretches(12)), length(&stretches(14))], [1, 2]);
    assert_eq!(length(&"ask a\noption b if no leader\nreveal c\n".repeat(7)), 2);
    assert_eq!(length(&format!("challenge a\n{}", "solution crash n1\n".repeat(6))), 3);
}

#[test]
fn a_note_belongs_to_the_next_caption_and_a_link_stays_in_raftlab() {
    let plain = "raftlab 1\ncluster 3\nsay a\nsay b\n";
    let notes = "#  LINK : #measure Try it \n# Link: https://example.org Out\n#picture\nsay b";
    let text = plain.replace("say b", notes).replace('\n', "\r\n") + "# Picture";
    let link = Note::Link { address: "#measure", label: "Try it" };
    assert_eq!(notes_by_caption(&text, &parsed(&text)), [(1, link), (1, Note::Picture)]);
    assert_eq!(fingerprint(&text), fingerprint(plain));
}

/// Saved work and links hold the text of a released lesson, and the page knows it by this.
#[test]
fn the_page_knows_the_fingerprint_of_every_released_lesson() {
    #[rustfmt::skip]
    const RELEASED: [u64; 26] = [
        0x6bd3_f45b_d2bf_7341, 0x8404_e22e_d5ef_17c6, 0x9420_df25_b2c0_e4db, 0x1db0_f041_c86b_4834,
        0x52e8_c808_2825_ec70, 0x9410_4f6f_e221_ba22, 0xec1d_3d0f_def3_3b24, 0xb388_a3dd_b326_46ea,
        0x48f7_cb28_c48b_4498, 0xee89_9331_6ba3_f87e, 0xae7f_5fbb_4b63_827a, 0x2664_f6ee_aaa5_05c1,
        0x6924_c9b2_9539_6269, 0x07e9_26bb_5769_059a, 0xa5f4_d864_9dc3_c850, 0x75f3_cb8e_3c79_51ff,
        0xe0ac_6191_498f_a140, 0x4400_c06a_8915_d347, 0x68ac_f8a8_8b67_29e6, 0x6d8f_9d9b_cdf0_a841,
        0xe543_6775_27a6_8e1d, 0x057e_76fc_e3ca_d57f, 0xc3a1_3d59_62c1_6076, 0xa08b_ffd6_0c04_328d,
        0x777a_6e83_fd34_ea00, 0xaaa5_2fdb_d579_d54b,
    ];
    let earlier = include_str!("../../../web/src/teach/memory.rs").replace('_', "");
    for (released, (path, text)) in RELEASED.into_iter().zip(scenarios_in(FOLDER)) {
        let is_listed = earlier.contains(&format!("{released:#018x}"));
        assert!(fingerprint(&text) == released || is_listed, "add {path:?}'s to EARLIER");
    }
}
