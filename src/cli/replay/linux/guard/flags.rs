//! Looks up the kind of a flag's value, such as a path or an address.

const REACH: &str = include_str!("flags.txt");
const CATALOG: &str = include_str!("../../../../etcd/flags/catalog.txt");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Switch,
    Plain,
    Name,
    Path,
    Logs,
    Address,
    Refused,
}

fn listed(program: &str, flag: &str) -> Option<Kind> {
    let kind = REACH.lines().find_map(|line| {
        let mut words = line.strip_prefix(program)?.split_whitespace();
        words.next().filter(|_| words.any(|listed| listed == flag))
    })?;
    Some(match kind {
        "switch" => Kind::Switch,
        "plain" => Kind::Plain,
        "name" => Kind::Name,
        "path" => Kind::Path,
        "logs" => Kind::Logs,
        "address" => Kind::Address,
        _ => Kind::Refused,
    })
}

/// The kind of one of the server's flags. `None` if no release is known to have it.
pub fn of_server(flag: &str) -> Option<Kind> {
    listed("etcd", flag).or_else(|| {
        let row = CATALOG.lines().find_map(|line| line.strip_prefix(flag)?.strip_prefix(' '))?;
        Some(match row.split(' ').next()? {
            "bool" | "ignored" => Kind::Switch,
            "int" | "int64" | "uint" | "uint32" | "uint64" | "duration" => Kind::Plain,
            _ => Kind::Refused,
        })
    })
}

pub fn of_client(flag: &str) -> Option<Kind> {
    listed("client", flag)
}

/// The flag that an environment variable sets. For example, `ETCD_DATA_DIR` sets `data-dir`.
pub fn set_by(variable: &str, prefix: &str) -> Option<String> {
    Some(variable.strip_prefix(prefix)?.to_ascii_lowercase().replace('_', "-"))
}

/// Whether the text is a plain word, which a binary can only read as a flag's or a command's name.
pub fn is_word(text: &str) -> bool {
    let is_plain = |char: char| char.is_ascii_alphanumeric() || "-_.".contains(char);
    text.starts_with(|char: char| char.is_ascii_alphanumeric()) && text.chars().all(is_plain)
}
