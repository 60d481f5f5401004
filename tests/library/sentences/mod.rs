//! The status and the story say only what the engine bears out.

mod examples;
mod random;
mod reasons;
mod status;
