//! The scenario language: statements as enums, and their text.

/// An enum whose every value is one word of the language.
macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $value:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        pub enum $name { $($(#[$about])* $value,)+ }

        impl $crate::scenario::Keyword for $name {
            const ALL: &'static [Self] = &[$(Self::$value,)+];
            fn word(self) -> &'static str {
                match self { $(Self::$value => $word,)+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad($crate::scenario::Keyword::word(*self))
            }
        }
    };
}

mod budget;
mod command;
mod condition;
pub mod edit;
mod error;
mod file;
mod grammar;
mod header;
pub mod link;
mod parse;
mod preload;
mod print;
mod reader;
mod release;
pub(crate) mod shell;
mod statement;
mod teaching;
mod units;
mod warning;
pub mod words;

pub use command::CommandLine;
pub(crate) use command::shell_line;
pub use condition::{Comparison, Condition, Counter, NodeIs, Operand, Reply, ViolationKind};
pub use error::ParseError;
pub use file::{decode, decode_checked, is_scenario};
pub use header::{Header, Host, Mistake, OnRemoval, Reads, Setting, Settings, Timers};
pub use parse::completions;
pub use preload::Preload;
pub use print::Quoted;
pub use release::Version;
pub use statement::{Filter, MessageAction, MessageKind, NodeAction, NodeRef, Request, Statement};
pub use teaching::{Subject, Teaching};
pub use units::{Latency, Percent, Rate, Time};
pub use warning::{Warning, warnings};

/// The version that a scenario's first line and a link carry.
const FORMAT: u64 = 1;

pub trait Keyword: Copy + 'static {
    const ALL: &'static [Self];
    fn word(self) -> &'static str;
}

#[derive(Clone, Debug, PartialEq)]
pub struct Scenario {
    pub header: Header,
    pub steps: Vec<Step>,
}

/// A statement and the lines that it stands on, counted from 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub line: usize,
    pub last_line: usize,
    pub statement: Statement,
}
