//! `find`, with the tests that the model can answer. It has no action but printing.

use super::Invocation;
use crate::etcd::files::{Access, File, path};
use crate::etcd::shell::glob_matcher;
use std::cmp::Ordering;
use std::ops::RangeInclusive;

/// Of a file's name and the file.
type Test = Box<dyn Fn(&str, &File) -> bool>;

struct Search {
    depths: RangeInclusive<usize>,
    /// Each with the result that it must have.
    tests: Vec<(Test, bool)>,
}

/// `-size +100M`. As in the real program, a size is rounded up to the unit before it is compared.
fn size(text: &str) -> Option<Test> {
    let (order, text) = match text.split_at_checked(1)? {
        ("+", rest) => (Ordering::Greater, rest),
        ("-", rest) => (Ordering::Less, rest),
        _ => (Ordering::Equal, text),
    };
    let digits = text.trim_end_matches(char::is_alphabetic);
    let units = [("", 512), ("c", 1), ("k", 1 << 10), ("M", 1 << 20), ("G", 1 << 30)];
    let (_, unit) = units.into_iter().find(|(letter, _)| *letter == &text[digits.len()..])?;
    let count: u64 = digits.parse().ok()?;
    Some(Box::new(move |_, file| file.content.bytes().div_ceil(unit).cmp(&count) == order))
}

fn test(name: &str, value: &str) -> Option<Test> {
    match (name, value) {
        ("-name" | "-iname", pattern) => {
            let ignores_case = name == "-iname";
            let fold =
                move |it: &str| if ignores_case { it.to_ascii_lowercase() } else { it.to_owned() };
            let matcher = glob_matcher(&fold(pattern)).ok()?;
            Some(Box::new(move |name, _| matcher.is_match(&fold(name))))
        }
        ("-type", "d") => Some(Box::new(|_, file| file.content.is_directory())),
        ("-type", "f") => Some(Box::new(|_, file| !file.content.is_directory())),
        ("-size", text) => size(text),
        _ => None,
    }
}

impl Search {
    /// The error is the word that is not understood.
    fn parse(words: &[String]) -> Result<Search, &str> {
        let (mut shallowest, mut deepest, mut tests) = (0, usize::MAX, Vec::new());
        let (mut words, mut wanted) = (words.iter().map(String::as_str), true);
        while let Some(word) = words.next() {
            let mut depth = || words.next().and_then(|it| it.parse().ok()).ok_or(word);
            match word {
                "!" | "-not" => wanted = !wanted,
                "-mindepth" => shallowest = depth()?,
                "-maxdepth" => deepest = depth()?,
                // A host has one disk.
                "-xdev" => {}
                "-print" if words.len() == 0 => {}
                _ => {
                    let test = words.next().and_then(|value| test(word, value)).ok_or(word)?;
                    tests.push((test, std::mem::replace(&mut wanted, true)));
                }
            }
        }
        if wanted { Ok(Search { depths: shallowest..=deepest, tests }) } else { Err("!") }
    }
}

pub(super) fn run(run: &mut Invocation) -> Option<()> {
    let is_path = |word: &&String| !word.starts_with(['-', '!', '(']);
    let (roots, words) = run.arguments.split_at(run.arguments.iter().take_while(is_path).count());
    let search = Search::parse(words).map_err(|word| run.refuse(&format!("`find {word}`"))).ok()?;
    let work_per_file = 1 + words.iter().map(String::len).sum::<usize>();
    for root in roots.iter().map(String::as_str).chain(roots.is_empty().then_some(".")) {
        let mut pending = vec![(root.to_owned(), 0)];
        while let Some((shown, depth)) = pending.pop() {
            run.world.charge(work_per_file);
            let name = Some(path::name(&shown)).filter(|it| !it.is_empty()).unwrap_or("/");
            let found = run.stat(&shown).map(|file| {
                let passes = search.tests.iter().all(|(test, wanted)| test(name, file) == *wanted);
                (passes, file.content.is_directory())
            });
            let absolute = run.absolute(&shown);
            let entered = found.and_then(|(passes, is_directory)| {
                if passes && search.depths.contains(&depth) {
                    run.printed.print(&shown);
                }
                if is_directory && depth < *search.depths.end() {
                    run.files().open_directory(&absolute, run.user, Access::Read)?;
                    let names = run.files().children(&absolute).map(|(it, _)| path::name(it));
                    let inner = names.map(|name| (path::join(&shown, name), depth + 1));
                    pending.extend(inner.collect::<Vec<_>>().into_iter().rev());
                }
                Ok(())
            });
            if let Err(error) = entered {
                run.complain(&format!("'{shown}': {}", error.in_c()));
            }
        }
    }
    Some(())
}
