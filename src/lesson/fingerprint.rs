//! Tells one lesson from another by its text. Progress is stored under the result, so what goes
//! into it must never change. The page's build script includes this file, so it uses only `std`.

const TEACHING_WORDS: [&str; 10] =
    ["say", "show", "ask", "option", "reveal", "challenge", "forbid", "check", "hint", "solution"];

/// FNV-1a of the words up to the end of the last teaching statement. A learner's moves come after
/// that, so they do not count. Neither do comment lines, spacing and line endings.
pub fn fingerprint(text: &str) -> u64 {
    let (mut hash, mut taught) = (0xcbf2_9ce4_8422_2325_u64, 0);
    let (mut is_teaching, mut is_continued) = (false, false);
    for line in text.trim_start_matches('\u{feff}').split(['\n', '\r']) {
        let mut words = line.split_whitespace().peekable();
        let Some(first) = words.peek().filter(|first| !first.starts_with('#')) else {
            continue;
        };
        if !is_continued {
            is_teaching = TEACHING_WORDS.iter().any(|word| word.eq_ignore_ascii_case(first));
        }
        is_continued = line.trim_end().ends_with('\\');
        for byte in words.flat_map(|word| word.bytes().chain([b' '])) {
            hash = (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        }
        if is_teaching {
            taught = hash;
        }
    }
    taught
}
