//! `flock -n FILE true` tells whether a member has its database open.

use super::{Invocation, Needs, Tool};
use crate::cli::replay::linux::stop::{Done, refuse};
use raftlab::etcd::printed::Printed;
use raftlab::scenario::CommandLine;

pub const TOOL: Tool = Tool { name: "flock", needs: Needs::Nothing, vet, run };

/// Allows only `true` as the command, because `flock` would run any other on this machine.
fn vet(line: &CommandLine) -> Done {
    match &line.arguments[..] {
        [option, _, command] if option == "-n" && command == "true" => Ok(()),
        _ => refuse("write `flock -n FILE true`"),
    }
}

fn run(invocation: &mut Invocation) -> Done<Printed> {
    let file = invocation.path(&invocation.line.arguments[1]).display().to_string();
    invocation.system("flock", &["-n".to_owned(), file, "true".to_owned()])
}
