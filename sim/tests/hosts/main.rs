//! Hosts that are right, wrong or ill-behaved, tried through the public API alone.

#![cfg(not(target_arch = "wasm32"))]

mod blame;
#[path = "../../tutorial/fixed_leader.rs"]
mod fixed_leader;
mod io;
mod quirky;
mod searching;
mod statements;
