//! Keeps each lesson's progress, and the learner's solution to its challenge, in the browser's storage.
//!
//! A lesson of the course is stored under its title, so that its progress outlasts a rewording. Any
//! other lesson is stored under its fingerprint, since two of them may have one title.

use super::LessonState;
use super::course::{lessons, place_of};
use crate::ui::browser::{download, storage};
use leptos::prelude::*;
use raftlab::lesson::{Guide, Progress, fingerprint};

const BY_TITLE: &str = "raftlab.lesson.";
const BY_FINGERPRINT: &str = "raftlab.progress.";
/// The key of the lesson's progress follows. The value is a file's name, a line break and its text.
const SOLUTION: &str = "raftlab.solution.";

/// The fingerprints of the course's lessons.
const COURSE: &[u64] = include!(concat!(env!("OUT_DIR"), "/course.rs"));
/// Those of their earlier editions, which saved work and links still hold.
const EARLIER: &[u64] = &[
    0x1db0_f041_c86b_4834,
    0x9b62_c183_2a29_d1c9,
    0x1608_5189_e82e_f5b7,
    0x0bbe_ab3c_aeda_e7fd,
    0x9cb2_db26_8319_f99f,
    0x139c_9ac9_2a21_3706,
    0x9410_4f6f_e221_ba22,
    0xec1d_3d0f_def3_3b24,
    0xa212_cc64_c1ca_d3e5,
    0x48f7_cb28_c48b_4498,
    0x5adb_af63_597f_e959,
    0xb0f7_ee2c_2e66_b192,
    0x2664_f6ee_aaa5_05c1,
    0xe5e9_5f4a_ad9f_4138,
    0xc5be_7529_a723_9bc0,
    0xa5f4_d864_9dc3_c850,
    0xa396_026a_ecb9_c0fd,
    0xe0ac_6191_498f_a140,
    0x4400_c06a_8915_d347,
    0xf55e_6962_e4aa_5a1f,
    0x6d8f_9d9b_cdf0_a841,
    0x52e8_c808_2825_ec70,
    0xe543_6775_27a6_8e1d,
    0x057e_76fc_e3ca_d57f,
    0xc3a1_3d59_62c1_6076,
    0xa08b_ffd6_0c04_328d,
    0x777a_6e83_fd34_ea00,
    0xaaa5_2fdb_d579_d54b,
];

pub fn is_of_course(guide: &Guide) -> bool {
    let fingerprint = fingerprint(guide.text());
    COURSE.contains(&fingerprint) || EARLIER.contains(&fingerprint)
}

/// A solved challenge, as a scenario that `raftlab test` judges.
#[derive(Clone)]
pub struct Solution {
    pub file_name: String,
    pub text: String,
}

impl Solution {
    pub fn download(&self) {
        download(&self.file_name, "text/plain", &self.text);
    }
}

/// Where one lesson's progress is stored.
#[derive(Clone, PartialEq)]
pub struct Key(String);

impl Key {
    pub fn in_course(title: &str) -> Key {
        Key(format!("{BY_TITLE}{title}"))
    }

    /// Every lesson was once stored under its title. Unless the course has that title, such
    /// progress moves to the first lesson of the title that is opened and is long enough for it.
    pub fn claim(guide: &Guide) -> Key {
        let title = guide.title().unwrap_or_default();
        let by_title = Key::in_course(title);
        if is_of_course(guide) {
            return by_title;
        }
        let key = Key(format!("{BY_FINGERPRINT}{:016x}", fingerprint(guide.text())));
        let is_free = lessons().all(|lesson| lesson.title != title);
        let former = by_title.load();
        let fits = former != Progress::default() && former.place < guide.caption_count();
        if is_free && fits && key.save(former) {
            by_title.remove();
        }
        key
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn load(&self) -> Progress {
        let stored = storage().and_then(|storage| storage.get_item(&self.0).ok()?);
        Progress::parse(&stored.unwrap_or_default())
    }

    /// What another tab has achieved meanwhile is kept. False if the browser would not store it.
    pub fn save(&self, mut progress: Progress) -> bool {
        let stored = self.load();
        progress.is_finished |= stored.is_finished;
        progress.is_solved |= stored.is_solved;
        progress.has_seen_solution |= stored.has_seen_solution;
        if progress == Progress::default() {
            self.remove();
            return true;
        }
        storage().is_some_and(|storage| storage.set_item(&self.0, &progress.to_string()).is_ok())
    }

    fn of_solution(&self) -> String {
        format!("{SOLUTION}{}", self.0)
    }

    pub fn solution(&self) -> Option<Solution> {
        let stored = storage()?.get_item(&self.of_solution()).ok()??;
        let (file_name, text) = stored.split_once('\n')?;
        Some(Solution { file_name: file_name.to_owned(), text: text.to_owned() })
    }

    /// False if the browser would not store it.
    fn save_solution(&self, Solution { file_name, text }: &Solution) -> bool {
        let value = format!("{file_name}\n{text}");
        storage().is_some_and(|storage| storage.set_item(&self.of_solution(), &value).is_ok())
    }

    fn remove(&self) {
        if let Some(storage) = storage() {
            let _ = (storage.remove_item(&self.0), storage.remove_item(&self.of_solution()));
        }
    }
}

impl LessonState {
    /// A lesson that is being written would leave an entry for every keystroke, so it has no key.
    fn key_for_storing(self) -> Option<Key> {
        self.key.get_value().filter(|_| !self.guide.read_untracked().is_edited)
    }

    pub(super) fn remember(self, change: impl FnOnce(&mut Progress)) {
        self.progress.update(change);
        if let Some(key) = self.key_for_storing() {
            key.save(self.progress.get_untracked());
        }
    }

    /// It counts only before the learner has solved the challenge.
    pub(super) fn note_solution_seen(self) {
        self.remember(|progress| progress.has_seen_solution |= !progress.is_solved);
    }

    /// Marks the challenge as solved. The text replaces any earlier solution.
    pub(super) fn keep_solution(self, text: String) -> Solution {
        self.remember(|progress| progress.is_solved = true);
        let guide = self.guide.read_untracked();
        let title = self.lab.peek(|session| session.file_name());
        let file_name = match place_of(&guide) {
            Some(place) => format!("{:02}-{title}-solved.raft", place + 1),
            // Two lessons may have one title.
            None => format!("{title}-{:08x}-solved.raft", fingerprint(guide.text()) >> 32),
        };
        let solution = Solution { file_name, text };
        if self.key_for_storing().is_some_and(|key| !key.save_solution(&solution)) {
            self.lab.warn("The browser would not store your solution. Export it now to keep it.");
        }
        solution
    }

    /// Forgets the progress in every lesson, and takes the open one back to its first caption.
    pub fn forget(self) {
        keys().iter().for_each(Key::remove);
        self.progress.set(Progress::default());
        if self.guide.read_untracked().is_lesson() {
            self.go(|guide, session| guide.go_to(session, 0));
        }
    }
}

/// Of every lesson that has progress stored, in the course or not.
pub fn keys() -> Vec<Key> {
    let all = storage().into_iter().flat_map(|storage| {
        (0..storage.length().unwrap_or(0)).filter_map(move |place| storage.key(place).ok()?)
    });
    all.filter(|key| key.starts_with(BY_TITLE) || key.starts_with(BY_FINGERPRINT))
        .map(Key)
        .collect()
}
