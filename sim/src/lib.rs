//! The scenario language, the trace, the checkers and the story of Raftlab, for any host.

#![warn(missing_docs)]

#[doc(hidden)]
pub mod check;
mod host;
#[doc(hidden)]
pub mod limits;
mod outcome;
mod profile;
#[doc(hidden)]
pub mod run;
#[doc(hidden)]
pub mod scenario;
#[doc(hidden)]
pub mod search;
#[doc(hidden)]
pub mod story;
mod testing;
#[doc(hidden)]
pub mod trace;
pub mod world;

pub use host::{Host, Io, LogEntry, MembershipChange, Reply, Request, Result, Status};
pub use outcome::{Failure, Node, NotJudged, Outcome, Violation};
#[doc(hidden)]
pub use profile::Rules;
pub use profile::{Ability, Behavior, HostSetting, Profile};
#[doc(inline)]
pub use scenario::{MessageKind, OnRemoval, ParseError, Reads, Settings, Time, Timers, Warning};
pub use testing::{BadSearch, Found, Searched, Searcher, replay, run, search};
#[doc(inline)]
pub use trace::{CallId, Role};
pub use world::disk::{Disk, SyncId};
pub use world::input::{Control, TimerId};
pub use world::network::MessageSummary;
