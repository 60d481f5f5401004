//! The status and the story claim only what really happens in the run.

mod examples;
mod random;
mod reasons;
mod status;
