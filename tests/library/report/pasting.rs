//! What terminals, editors and Markdown do to a report must not change its diagnosis.

use super::*;

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

fn is_log(line: &str) -> bool {
    line.starts_with("{\"level")
        || line.starts_with("raft2")
        || line.starts_with("20") && line.contains(" | ")
}

fn prefixed(text: &str, prefix: &str) -> String {
    each_line(text, |line| if is_log(line) { format!("{prefix}{line}") } else { line.to_owned() })
}

fn wrapped(line: &str, width: usize) -> String {
    let characters: Vec<char> = line.chars().collect();
    let pieces: Vec<String> = characters
        .chunks(if is_log(line) { width } else { usize::MAX })
        .map(String::from_iter)
        .collect();
    pieces.join("\n")
}

#[test]
fn a_paste_gives_the_same_cause_however_it_was_copied() {
    let some_varied = files_in("varied", ".txt").into_iter().step_by(4);
    for File { name, text } in files_in("pastes", ".txt").into_iter().chain(some_varied) {
        let variants = [
            ("CRLF and a BOM", format!("\u{feff}{}", text.replace('\n', "\r\n"))),
            ("quoted", each_line(&text, |line| format!("> {line}"))),
            ("fenced", format!("### Logs\n\n```text\n{text}\n```\n")),
            ("coloured", each_line(&text, |line| format!("\x1b[31m{line}\x1b[0m"))),
            ("CRI", prefixed(&text, "2024-01-02T03:04:05.123456789Z stderr F ")),
            (
                "run together",
                each_line(&text, |line| format!("{line}{}", if is_log(line) { "\0" } else { "" }))
                    .replace("\0\n{", "{")
                    .replace("\0\n20", " 20")
                    .replace('\0', ""),
            ),
        ];
        let expected = labels(&diagnose(&text));
        for (how, variant) in variants {
            assert_eq!(labels(&diagnose(&variant)), expected, "{name}, {how}");
        }
    }
}

#[test]
fn a_log_gives_the_same_cause_behind_any_prefix_and_at_any_width() {
    let prefixes = [
        "Nov 10 10:20:23 kv etcd[216]: ",
        "nov. 10 10:20:23 kv etcd[216]: ",
        "11月 10 10:20:23 kv k3s[9]: ",
        "kv_1  | ",
        "[pod/kv-0/etcd] ",
        "2024-01-02T03:04:05+0100 kv sh[1]: ",
    ];
    for name in [
        "12",
        "23",
        "27",
        "30",
        "quorum-lost.shown.pre-vote-no-route",
        "apply-stalled.shown.lone-leader",
        "member-count-unequal.shown.manifest",
    ] {
        let text = paste(name);
        let expected = labels(&diagnose(&text));
        for prefix in prefixes {
            assert_eq!(
                labels(&diagnose(&prefixed(&text, prefix))),
                expected,
                "{name} behind {prefix}"
            );
        }
        for width in [80, 97, 132] {
            assert_eq!(
                labels(&diagnose(&each_line(&text, |line| wrapped(line, width)))),
                expected,
                "{name} at {width}"
            );
        }
    }
}

#[test]
fn a_message_is_found_anywhere_in_one_enormous_line() {
    let filler = "lorem ipsum ".repeat(100_000);
    let text = format!("{filler}x: member 1436d40040f1ffcd has already been bootstrapped {filler}");
    assert_eq!(diagnose(&text).causes[0].id, "already-bootstrapped");
}
