//! The scenario language, the trace, the checkers and the story of Raftlab, for any host.

#![warn(missing_docs)]

#[doc(hidden)]
pub mod check;
#[doc(hidden)]
pub mod limits;
mod profile;
#[doc(hidden)]
pub mod scenario;
#[doc(hidden)]
pub mod story;
#[doc(hidden)]
pub mod trace;

#[doc(hidden)]
pub use profile::Rules;
pub use profile::{Ability, Behavior, HostSetting, Profile};
pub use scenario::Settings;
