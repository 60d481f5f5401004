//! Which flags each release of etcd has, and which values each flag takes.

use super::gates;
use super::literals::{self, BadNumber};
use crate::etcd::go;
use crate::etcd::url::Url;
use crate::etcd::version::{Change, Version};

/// A row of `catalog.txt`.
#[derive(Clone, Copy)]
pub(super) struct Flag {
    pub name: &'static str,
    pub kind: &'static str,
    firsts: &'static str,
    pub last_line: &'static str,
    key: Option<&'static str>,
}

/// Every row, in alphabetical order.
pub(super) fn rows() -> impl Iterator<Item = Flag> {
    let read = |line: &'static str| {
        let mut columns = line.split(' ');
        let mut next = || columns.next();
        Some(Flag {
            name: next()?,
            kind: next()?,
            firsts: next()?,
            last_line: next()?,
            key: next(),
        })
    };
    include_str!("catalog.txt").lines().filter(|line| !line.starts_with('#')).filter_map(read)
}

/// The flags of a release.
pub(super) fn flags_of(version: Version) -> Vec<Flag> {
    rows().filter(|flag| version.is_in(&flag.firsts()) && !flag.is_gone_in(version)).collect()
}

impl Flag {
    /// The first release with the flag, for each minor version that got it.
    pub(super) fn firsts(self) -> Vec<Version> {
        self.firsts.split(',').flat_map(str::parse).collect()
    }

    pub(super) fn is_gone_in(self, version: Version) -> bool {
        self.last_line.parse::<Version>().is_ok_and(|last| last.line() < version.line())
    }

    /// Whether it takes a value only after `=`.
    pub(super) fn is_switch(self) -> bool {
        ["bool", "ignored"].contains(&self.kind)
    }

    pub(super) fn variable(self) -> String {
        format!("ETCD_{}", self.name.to_ascii_uppercase().replace('-', "_"))
    }

    /// The flag's key in a configuration file, if it has one. A dot separates a section from its
    /// key.
    pub(super) fn key(self, version: Version) -> Option<&'static str> {
        let column = self.key.unwrap_or(self.name);
        let (key, since) = column.split_once('@').unwrap_or((column, ""));
        let is_early = since.parse::<Version>().is_ok_and(|since| version < since);
        (key != "-" && self.kind != "ignored" && !is_early).then_some(key)
    }

    /// Whether a number fits the flag's type.
    pub(super) fn holds(self, number: i128) -> bool {
        match self.kind {
            "uint32" => u32::try_from(number).is_ok(),
            "uint" | "uint64" => u64::try_from(number).is_ok(),
            _ => i64::try_from(number).is_ok(),
        }
    }

    /// The value, with a number in decimal, or why the flag does not take it.
    pub(super) fn read(self, value: &str, version: Version) -> Result<String, String> {
        // Older releases of Go's `flag` package print the error from `strconv`.
        let unparsed = |function| {
            let old = go::syntax_error(function, value);
            version.pick(Change::GoSaysConnect, old, "parse error".to_owned())
        };
        let choices = choices(self.kind, version);
        match self.kind {
            "urls" | "origins" if value.is_empty() && version.has(Change::ChecksLogOptions) => {}
            "origins" if value == "*" => {}
            "urls" | "origins" => drop(Url::parse_list(value, version)?),
            "gates" => gates::check(value, version)?,
            "stage" => {
                if let Some(stage) = value.split(',').find(|stage| !choices.contains(stage)) {
                    return Err(format!("invalid value {}", go::quote(stage)));
                }
            }
            _ if !choices.is_empty() && !choices.contains(&value) => {
                return Err("invalid value".to_owned());
            }
            "bool" if go::parse_bool(value).is_none() => return Err(unparsed("ParseBool")),
            "duration" if literals::duration(value).is_err() => {
                return Err("parse error".to_owned());
            }
            "int" | "int64" | "uint" | "uint32" | "uint64" => {
                let number = self.number(value).map_err(|fault| match (self.kind, fault) {
                    ("uint32", BadNumber::Syntax) => go::syntax_error("ParseUint", value),
                    ("uint32", BadNumber::Range) => {
                        format!("strconv.ParseUint: parsing {}: {RANGE}", go::quote(value))
                    }
                    (_, BadNumber::Range) => RANGE.to_owned(),
                    ("int" | "int64", BadNumber::Syntax) => unparsed("ParseInt"),
                    (_, BadNumber::Syntax) => unparsed("ParseUint"),
                })?;
                return Ok(number.to_string());
            }
            _ => {}
        }
        Ok(value.to_owned())
    }

    fn number(self, value: &str) -> Result<i128, BadNumber> {
        if self.kind.starts_with('u') && value.starts_with(['+', '-']) {
            return Err(BadNumber::Syntax);
        }
        Some(literals::integer(value)?).filter(|number| self.holds(*number)).ok_or(BadNumber::Range)
    }
}

const RANGE: &str = "value out of range";

/// For a type that is a choice of words, those words.
pub(super) fn choices(kind: &str, version: Version) -> Vec<&'static str> {
    match kind {
        "state" => vec!["new", "existing"],
        "proxy" => vec!["off", "readonly", "on"],
        "fallback" => vec!["exit", "proxy"],
        "stage" => ((!version.has(Change::V2Removed)).then_some("not-yet").into_iter())
            .chain(version.has(Change::MaySkipV2Check).then_some("write-only-skip-check"))
            .chain(["write-only", "write-only-drop-data", "gone"])
            .collect(),
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_release_has_a_flag_twice_or_out_of_order() {
        for version in Version::LINES {
            let flags = flags_of(version);
            assert!(flags.len() > 50, "{version}");
            for pair in flags.windows(2) {
                assert!(pair[0].name < pair[1].name, "{version}: {}", pair[1].name);
            }
        }
    }
}
