//! A replicated key-value store around raft-rs, written to be searched by Raftlab.
//!
//! [`Server`] is the host. `docs/own-host.md` in Raftlab's repository walks through it.

mod apply;
mod bug;
mod describe;
mod reads;
mod ready;
mod record;
mod requests;
mod server;
mod storage;
mod store;
mod store_file;
mod wal;

pub use bug::BUGS;
pub use server::Server;

type Io<'a> = raftlab_sim::Io<'a, Server>;
