//! Durations, percentages and rates, as whole numbers so that every platform agrees on them.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::{Add, Sub};

/// Microseconds: a duration, or an instant counted from the start of the run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Time(pub u64);

const UNITS: [(&str, u64); 5] =
    [("us", 1), ("ms", 1_000), ("s", 1_000_000), ("m", 60_000_000), ("h", 3_600_000_000)];

impl Time {
    /// No time at all, or the start of the run.
    pub const ZERO: Time = Time(0);

    /// So many milliseconds.
    pub const fn from_millis(millis: u64) -> Time {
        Time(millis * 1_000)
    }

    /// So many seconds.
    pub const fn from_secs(secs: u64) -> Time {
        Time(secs * 1_000_000)
    }

    /// In whole milliseconds, rounded down.
    pub fn millis(self) -> u64 {
        self.0 / 1_000
    }

    /// Seconds with three decimals, as the story and the clock show an instant.
    pub fn clock(self) -> String {
        format!("{}.{:03}", self.millis() / 1_000, self.millis() % 1_000)
    }

    /// Without the digits that a sentence does not need.
    pub fn rounded(self) -> Time {
        let grain = match self.0 {
            0..1_000 => 1,
            1_000..1_000_000 => 1_000,
            _ => 100_000,
        };
        Time((self.0 + grain / 2) / grain * grain)
    }

    pub(super) fn parse(text: &str) -> Option<Time> {
        let text = text.to_lowercase().replace(['µ', 'μ'], "u");
        UNITS.iter().find_map(|(unit, micros)| scaled(text.strip_suffix(unit)?, *micros)).map(Time)
    }
}

impl From<Time> for std::time::Duration {
    fn from(time: Time) -> std::time::Duration {
        std::time::Duration::from_micros(time.0)
    }
}

impl Add for Time {
    type Output = Time;
    fn add(self, other: Time) -> Time {
        Time(self.0.saturating_add(other.0))
    }
}

impl Sub for Time {
    type Output = Time;
    fn sub(self, other: Time) -> Time {
        Time(self.0.saturating_sub(other.0))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (unit, micros) = match self.0 {
            0 => UNITS[2],
            1..1_000 => UNITS[0],
            1_000..1_000_000 => UNITS[1],
            whole if whole.is_multiple_of(UNITS[4].1) => UNITS[4],
            whole if whole.is_multiple_of(UNITS[3].1) => UNITS[3],
            _ => UNITS[2],
        };
        write!(f, "{}{unit}", decimal(self.0, micros))
    }
}

/// A delay drawn evenly from `min` to `max`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Latency {
    pub min: Time,
    pub max: Time,
}

impl From<Time> for Latency {
    fn from(time: Time) -> Latency {
        Latency { min: time, max: time }
    }
}

impl fmt::Display for Latency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.min == self.max {
            write!(f, "{}", self.min)
        } else {
            write!(f, "{}..{}", self.min, self.max)
        }
    }
}

/// A probability, in millionths.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Percent(pub u64);

impl Percent {
    pub const ALL: Percent = Percent(1_000_000);

    pub(super) fn parse(text: &str) -> Option<Percent> {
        scaled(text.strip_suffix('%')?, 10_000).map(Percent)
    }
}

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", decimal(self.0, 10_000))
    }
}

/// A clock's speed or a number of writes a second, in thousandths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rate(pub u64);

impl Rate {
    pub const ONE: Rate = Rate(1_000);

    pub(super) fn parse(text: &str) -> Option<Rate> {
        scaled(text, Rate::ONE.0).map(Rate)
    }

    /// How long `span` lasts on a clock that runs at this rate.
    pub fn stretch(self, span: Time) -> Time {
        // This is called at every step of a run, so avoid the slow division at the usual rate.
        Time(if self == Rate::ONE { span.0 } else { span.0 * Rate::ONE.0 / self.0 }.max(1))
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&decimal(self.0, Rate::ONE.0))
    }
}

/// A decimal number times `scale`, if that is whole. Huge numbers saturate, for a limit to refuse.
pub(super) fn scaled(text: &str, scale: u64) -> Option<u64> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let digits = format!("{whole}{fraction}");
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let divisor = 10u128.checked_pow(fraction.len().try_into().ok()?)?;
    let Some(product) = (digits.parse::<u128>().ok()).and_then(|n| n.checked_mul(scale.into()))
    else {
        return Some(u64::MAX);
    };
    (product % divisor == 0).then(|| (product / divisor).try_into().unwrap_or(u64::MAX))
}

fn decimal(value: u64, scale: u64) -> String {
    let width = scale.ilog10() as usize;
    let text = format!("{}.{:0width$}", value / scale, value % scale);
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}
