//! Makes cases by changing good texts a little.

use rand_core::RngCore;
use rand_pcg::Pcg32;
use std::collections::BTreeSet;
use std::ops::Range;

const AWKWARD: &[&str] = &[
    "",
    "0",
    "1",
    "-1",
    "63",
    "64",
    "65",
    "65536",
    "4294967295",
    "4294967296",
    "9223372036854775807",
    "18446744073709551615",
    "18446744073709551616",
    "1e300",
    "0.0000001",
    ".",
    "..",
    "0s",
    "1us",
    "48h",
    "-1s",
    "2562047h",
    "0ms..0ms",
    "1us..48h",
    "0%",
    "100%",
    "200%",
    "0.001/s",
    "1bit/s",
    "1kbit/s",
    "1GiB",
    "1TB",
    "100000/s",
    "0.01",
    "100",
    "\"",
    "'",
    "\"\"",
    "\\",
    "\\\n",
    "#",
    "&",
    "|",
    "->",
    "$",
    "=",
    ",",
    ":",
    "/",
    "-",
    "--",
    "@",
    "@.",
    "@leader",
    "@follower0",
    "@follower255",
    "@leader.id",
    "\r",
    "\t",
    "\0",
    "\u{feff}",
    "é",
    "İ",
    "ß",
    "😀",
    "%",
    "%zz",
    "http://",
    "http://[::1]:65536",
    "unix://a:1",
    "a=,b=",
    "ffffffffffffffff",
    "not not",
    "and",
    "or",
    "for",
    "on",
    "learner",
    "\nrepeat 1000000\n",
    "\nend\n",
    "{",
    "]",
    "null",
    "$(",
    "`",
    "<<",
    "\u{202e}",
    "\x1b[",
];

/// The edges of calendars, of clocks and of the usual sizes of integer.
const NUMBERS: &str = "0 00 1 2 7 13 24 29 32 60 61 64 65 99 255 256 0000 1970 9999 65536 2147483648 \
    4294967295 4294967296 9007199254740993 9223372036854775807 18446744073709551615 \
    99999999999999999999999";

pub struct Mutator {
    random: Pcg32,
    texts: Vec<String>,
    lines: Vec<String>,
    words: Vec<String>,
}

/// The runs of ASCII letters and digits.
fn tokens(text: &str) -> Vec<Range<usize>> {
    let place = |token: &str| token.as_ptr() as usize - text.as_ptr() as usize;
    let tokens = text.split(|char: char| !char.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    tokens.map(|token| place(token)..place(token) + token.len()).collect()
}

impl Mutator {
    /// New lines and words come from those lines of the texts that are `worth_moving`.
    pub fn new(texts: Vec<String>, worth_moving: fn(&str) -> bool, seed: u64) -> Mutator {
        let distinct = |separator: char| {
            let lines = texts.iter().flat_map(|text| text.lines()).filter(|it| worth_moving(it));
            let parts: BTreeSet<&str> = lines.flat_map(|line| line.split(separator)).collect();
            parts.into_iter().map(str::to_owned).collect()
        };
        Mutator { random: Pcg32::new(seed, 0), lines: distinct('\n'), words: distinct(' '), texts }
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.random.next_u32() as usize % bound.max(1)
    }

    pub fn any<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    /// One of the good texts, unchanged.
    pub fn text(&mut self) -> String {
        let chosen = self.below(self.texts.len());
        self.texts[chosen].clone()
    }

    /// A line of any of the good texts, unchanged.
    pub fn foreign_line(&mut self) -> String {
        let chosen = self.below(self.lines.len());
        self.lines[chosen].clone()
    }

    pub fn word(&mut self) -> String {
        let place = self.below(usize::MAX);
        match self.below(2) {
            0 => AWKWARD[place % AWKWARD.len()].to_owned(),
            _ => self.words[place % self.words.len()].clone(),
        }
    }

    /// Changes one of the parts that `separator` divides the text into.
    pub fn change(&mut self, text: &str, separator: &str, new: String) -> String {
        let mut parts: Vec<&str> = text.split(separator).collect();
        let (here, there) = (self.below(parts.len()), self.below(parts.len()));
        match self.below(7) {
            0 => drop(parts.remove(here)),
            1 => parts.insert(here, parts[there]),
            2 => parts.swap(here, there),
            3 => parts.truncate(here + 1),
            4 => parts.insert(here, &new),
            _ => parts[here] = &new,
        }
        parts.join(separator)
    }

    /// Replaces a number with another, or a name with one from `donor`. The syntax mostly
    /// survives that, so the case reaches the code behind the parser.
    fn change_token(&mut self, line: &str, donor: &str) -> Option<String> {
        let (own, others) = (tokens(line), tokens(donor));
        let old = own.get(self.below(own.len()))?.clone();
        let new = match (line[old.clone()].parse::<u64>(), self.below(3)) {
            (Ok(number), 0) => {
                number.wrapping_add(self.below(7) as u64).wrapping_sub(3).to_string()
            }
            (Ok(_), 1) => self.any(&Vec::from_iter(NUMBERS.split(' '))).to_string(),
            _ => {
                let alike = Vec::from_iter(others.iter().filter(|it| it.len() == old.len()));
                donor[(*alike.get(self.below(alike.len()))?).clone()].to_owned()
            }
        };
        Some([&line[..old.start], &new, &line[old.end..]].concat())
    }

    pub fn line(&mut self, line: &str) -> String {
        let donor = self.foreign_line();
        if self.below(2) == 0
            && let Some(changed) = self.change_token(line, &donor)
        {
            return changed;
        }
        let (separator, word) = (*self.any(&[" ", " ", " ", "=", ":", ",", ""]), self.word());
        self.change(line, separator, word)
    }

    /// Up to `most` times, moves a line, brings one in from another text, or changes one where
    /// `may_change`.
    pub fn changed(
        &mut self,
        mut text: String,
        most: usize,
        may_change: fn(&str) -> bool,
    ) -> String {
        for _ in 0..=self.below(most) {
            let mut lines: Vec<&str> = text.lines().collect();
            let open: Vec<usize> = (0..lines.len()).filter(|at| may_change(lines[*at])).collect();
            text = match open.get(self.below(open.len() + open.len() / 2)) {
                Some(&at) => {
                    let line = self.line(lines[at]);
                    lines[at] = &line;
                    lines.join("\n")
                }
                None => {
                    let foreign = self.foreign_line();
                    self.change(&text, "\n", foreign)
                }
            };
        }
        text
    }

    /// One of the good texts, [changed](Mutator::changed).
    pub fn variant(&mut self, most: usize, may_change: fn(&str) -> bool) -> String {
        let text = self.text();
        self.changed(text, most, may_change)
    }
}
