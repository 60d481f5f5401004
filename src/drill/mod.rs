//! Drills for people on call: a broken etcd cluster, a shell on its hosts, and a judge.
//!
//! A drill is a scenario that ends in a `challenge`. A seed makes a [`Case`] of it, and an
//! [`Attempt`] runs the learner's commands on that. The [`Verdict`] and each [`Risk`] come from the
//! state of the run, and never from the text of a command.

mod advice;
mod attempt;
mod baseline;
mod case;
mod catalogue;
mod debrief;
mod judge;
mod position;
mod prompt;
mod quorum;
mod risk;
mod saved;
mod variation;
mod verdict;
mod writes;

pub use attempt::{Attempt, Command, Exchange, TYPING_TIME};
pub use case::{Alert, Case, Host};
pub use catalogue::{Address, Choice, DRILLS, Drill};
pub use debrief::Debrief;
pub use prompt::Draft;
pub use risk::Risk;
pub use saved::{Outcome, Saved, UnreadableSave};
pub use verdict::{Fault, Verdict};
