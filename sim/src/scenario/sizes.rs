//! Amounts of data, and how fast links and disks move them.

use super::reader::{Parsed, Reader};
use super::units::scaled;
use crate::limits;
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display, Formatter};

/// Each stands before any with which it ends, and before any that divides it.
type Units = [(&'static str, u64)];

const BYTES: &Units = &[
    ("GB", 1_000_000_000),
    ("GiB", 1 << 30),
    ("MB", 1_000_000),
    ("MiB", 1 << 20),
    ("KB", 1_000),
    ("KiB", 1 << 10),
    ("B", 1),
];
const BITS: &Units = &[("Gbit", 1_000_000_000), ("Mbit", 1_000_000), ("kbit", 1_000), ("bit", 1)];

fn parse_in(units: &Units, text: &str) -> Option<u64> {
    let text = text.to_ascii_lowercase();
    units
        .iter()
        .find_map(|(unit, worth)| scaled(text.strip_suffix(&unit.to_ascii_lowercase())?, *worth))
}

fn write_in(units: &Units, amount: u64, f: &mut Formatter<'_>) -> fmt::Result {
    let is_exact = |worth: u64| amount.is_multiple_of(worth) && (amount > 0 || worth == 1);
    let (unit, worth) = units.iter().find(|(_, worth)| is_exact(*worth)).ok_or(fmt::Error)?;
    write!(f, "{}{unit}", amount / worth)
}

/// The size of a write. No run holds those bytes: they only take time on links and disks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bytes(pub u64);

impl Bytes {
    pub(super) fn read(reader: &mut Reader) -> Parsed<Bytes> {
        let what = "a size in whole bytes, such as `100B`, `4KB` or `1.5MiB`";
        let size = reader.value(what, |text| parse_in(BYTES, text))?;
        let rule = format!("the limit for an entry is {}", Bytes(limits::ENTRY_BYTES));
        reader.ensure(size <= limits::ENTRY_BYTES, rule)?;
        Ok(Bytes(size))
    }
}

impl Display for Bytes {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_in(BYTES, self.0, f)
    }
}

/// Bits a second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Bandwidth(pub u64);

impl Bandwidth {
    pub const UNLIMITED: Bandwidth = Bandwidth(u64::MAX);

    pub(super) fn read(reader: &mut Reader) -> Parsed<Bandwidth> {
        if reader.eat("unlimited") {
            return Ok(Bandwidth::UNLIMITED);
        }
        let what = "`unlimited`, or a rate in bits or bytes, such as `100Mbit/s` or `200MB/s`";
        let bits = reader.value(what, |text| {
            let amount = text.strip_suffix("/s").or_else(|| text.strip_suffix("/S"));
            let Some(amount) = amount else {
                return parse_in(BITS, &format!("{}bit", text.strip_suffix("bps")?));
            };
            // People write `Mb/s` for both bits and bytes, so it is refused as ambiguous.
            let bytes = parse_in(BYTES, amount).filter(|_| amount.ends_with('B'));
            bytes.map(|bytes| bytes.saturating_mul(8)).or_else(|| parse_in(BITS, amount))
        })?;
        let (min, max) = (*limits::BANDWIDTH.start(), *limits::BANDWIDTH.end());
        let rule = format!("this must be from {} to {}", Bandwidth(min), Bandwidth(max));
        reader.ensure(limits::BANDWIDTH.contains(&bits), rule)?;
        Ok(Bandwidth(bits))
    }

    #[inline]
    pub fn is_limited(self) -> bool {
        self != Bandwidth::UNLIMITED
    }

    /// How long so many bytes take, in nanoseconds. What would outlast any run only just does so.
    pub(crate) fn nanos_for(self, bytes: u64) -> u64 {
        if !self.is_limited() {
            return 0;
        }
        let nanos = u128::from(bytes) * 8_000_000_000 / u128::from(self.0);
        nanos.min(u128::from(limits::RUN_TIME.0) * 1_000) as u64
    }

    /// As disks are rated, if that is exact.
    pub(super) fn in_bytes(self) -> String {
        if self.0.is_multiple_of(8) { format!("{}/s", Bytes(self.0 / 8)) } else { self.to_string() }
    }
}

impl Display for Bandwidth {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if !self.is_limited() {
            return f.write_str("unlimited");
        }
        write_in(BITS, self.0, f)?;
        f.write_str("/s")
    }
}
