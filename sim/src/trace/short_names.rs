//! Names that fit a small space and can still be told apart.

use super::{NodeId, Trace};

impl Trace {
    /// At most `chars` of the name, up to the word in which it differs from the name most like it.
    pub fn short_name(&self, node: NodeId, chars: usize) -> String {
        shorten(self.name(node), &self.names, chars.max(2))
    }
}

fn shorten(name: &str, all: &[String], room: usize) -> String {
    let chars: Vec<char> = name.chars().collect();
    if chars.len() <= room {
        return name.to_owned();
    }
    let shared = |other: &String| other.chars().zip(&chars).take_while(|(a, b)| a == *b).count();
    let difference = all.iter().filter(|other| *other != name).map(shared).max().unwrap_or(0);
    let rest = chars[difference..].iter().skip(1);
    let word = 1 + rest.take_while(|char| char.is_alphanumeric()).count();
    let end = (difference + word.min(room - 1)).min(chars.len());
    match end.saturating_sub(room) {
        0 if end < room => chars[..room - 1].iter().chain(&['…']).collect(),
        0 => chars[..end].iter().collect(),
        excess => std::iter::once(&'…').chain(&chars[excess + 1..end]).collect(),
    }
}

#[cfg(test)]
mod tests {
    fn short(names: &str) -> Vec<String> {
        let all: Vec<String> = names.split(' ').map(str::to_owned).collect();
        all.iter().map(|name| super::shorten(name, &all, 7)).collect()
    }

    #[test]
    fn what_differs_is_kept_wherever_it_stands() {
        assert_eq!(short("eu-west-1a.internal eu-west-1b.internal d"), ["…est-1a", "…est-1b", "d"]);
        assert_eq!(short("frankfurt.example london.example"), ["frankf…", "london…"]);
        assert_eq!(short("controller controller-2"), ["…roller", "…ller-2"]);
    }
}
