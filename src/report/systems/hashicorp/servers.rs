//! Works out which IDs, addresses and names are one server.
//!
//! Raft's lines name a server by its ID, its address or both, and the product's own lines tie names
//! to addresses. An address can pass to another server, so each tie has a time.

use std::collections::BTreeMap;

use crate::report::facts::Micros;
use crate::report::pattern::{Groups, Pattern};
use crate::report::read::foreign::json_field;
use crate::report::timeline::input::{Member, Peer};

/// One way of naming a server, as an index into [`Servers::words`].
pub(super) type Mention = Peer;
/// Stands for the writer of the line, whoever that turns out to be.
pub(super) const WRITER: Mention = usize::MAX;
const UUID_BYTES: usize = 36;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    Name,
    Address,
    Id,
}

#[derive(Default)]
pub(super) struct Servers {
    words: Vec<(Form, String)>,
    mentions: BTreeMap<(Form, String), Mention>,
    /// From a name to its address, and from an address to its ID, since each time.
    ties: BTreeMap<Mention, BTreeMap<Option<Micros>, Mention>>,
}

impl Servers {
    fn mention(&mut self, form: Form, word: &str) -> Option<Mention> {
        let is_plain = |char: char| char.is_alphanumeric() || "._-:[]%@/".contains(char);
        if !(1..254).contains(&word.len()) || !word.chars().all(is_plain) {
            return None;
        }
        Some(*self.mentions.entry((form, word.to_owned())).or_insert_with_key(|key| {
            self.words.push(key.clone());
            self.words.len() - 1
        }))
    }

    pub(super) fn named(&mut self, name: &str) -> Option<Mention> {
        self.mention(Form::Name, name)
    }

    /// The server that some line gives this name or this ID.
    pub(super) fn known_as(&self, word: &str) -> Option<Mention> {
        let known = |form| self.mentions.get(&(form, word.to_owned())).copied();
        known(Form::Id).or_else(|| known(Form::Name))
    }

    /// An ID or an address. Before version 3 of the protocol, a server's ID was its address.
    pub(super) fn word(&mut self, word: &str) -> Option<Mention> {
        let has_port = word.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
        self.mention(if has_port { Form::Address } else { Form::Id }, word)
    }

    pub(super) fn tie(&mut self, from: Mention, to: Mention, time: Option<Micros>) {
        if self.words[from].0 < self.words[to].0 {
            let ties = self.ties.entry(from).or_default();
            if ties.range(..=time).next_back().is_none_or(|(_, known)| *known != to) {
                ties.insert(time, to);
            }
        }
    }

    /// Each server in a list such as `[{Suffrage:Voter ID:a Address:b}]`, and whether it votes.
    pub(super) fn listed(&mut self, text: &str, time: Option<Micros>) -> Vec<(Mention, bool)> {
        static SERVER: Pattern = Pattern::new(
            r#"(?x) (?:Suffrage"?:|\{) (Voter|Nonvoter|Staging|\d) (?:\ (?:ID:)?|,"ID":") ([^\s"]+)
            (?:\ (?:Address:)?|","Address":") ([^\s"}]+)"#,
        );
        let server = |found: Groups<'_>| {
            let (id, address) = (self.word(found.get(2))?, self.word(found.get(3))?);
            self.tie(address, id, time);
            Some((id, matches!(found.get(1), "Voter" | "0")))
        };
        SERVER.all(text).filter_map(server).collect()
    }

    /// The server that `text` begins with, in any of the ways in which Raft prints one.
    pub(super) fn first(&mut self, text: &str, time: Option<Micros>) -> Option<Mention> {
        let text = text.trim_start().trim_start_matches("Node at ");
        if text.starts_with('{') || text.starts_with("\"Suffrage") {
            return self.listed(text, time).first().map(|(server, _)| *server);
        }
        // Nomad's JSON gives an address's IP and port as separate fields.
        if let Some((ip, port)) = json_field(text, "IP").zip(json_field(text, "Port")) {
            let ip = if ip.contains(':') { format!("[{ip}]") } else { ip.to_owned() };
            return self.word(&format!("{ip}:{port}"));
        }
        let word = text.split(' ').next()?;
        self.word(word.trim_end_matches([':', ',', '.', ')']).trim_matches('"'))
    }

    /// Resolves a mention to the server's ID at that time or, if no line gives that, to the best
    /// address or name known.
    pub(super) fn resolve(&self, mut mention: Mention, time: Option<Micros>) -> Mention {
        while let Some(ties) = self.ties.get(&mention) {
            let tie = ties.range(..=time).next_back().or_else(|| ties.iter().next());
            mention = *tie.expect("each entry has a tie").1;
        }
        mention
    }

    pub(super) fn is_name(&self, mention: Mention) -> bool {
        self.words[mention].0 == Form::Name
    }

    pub(super) fn is_address(&self, mention: Mention) -> bool {
        self.words[mention].0 == Form::Address
    }

    /// The members for these resolved mentions.
    pub(super) fn members(&self, servers: &[Mention]) -> Vec<Member> {
        let own = |&server: &Mention| {
            let (form, word) = &self.words[server];
            // Vault's operators choose their IDs, which then serve as names.
            let is_name = *form == Form::Name || *form == Form::Id && word.len() != UUID_BYTES;
            Member { id: word.clone(), name: is_name.then(|| word.clone()), ..Member::default() }
        };
        let mut members: Vec<Member> = servers.iter().map(own).collect();
        for (&from, ties) in &self.ties {
            for (&time, &to) in ties {
                let server = self.resolve(to, time);
                if let Some(index) = servers.iter().position(|&known| known == server) {
                    let Member { name, alias, .. } = &mut members[index];
                    *(if self.is_name(from) { name } else { alias }) =
                        Some(self.words[from].1.clone());
                }
            }
        }
        members
    }
}
