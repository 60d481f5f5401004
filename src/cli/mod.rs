//! The command line. Each command has its own module.

// `println!` and its like panic on a closed pipe, so print through `output`.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod check;
mod completions;
mod continuation;
mod destination;
mod diagnose;
mod fix;
mod http;
mod input;
mod link;
mod measure;
mod output;
mod replay;
mod report;
mod run;
mod search;
mod serve;
mod test;
mod threads;
mod timeline;

use clap::{Parser, Subcommand};
use std::process::ExitCode;

/// Real raft-rs nodes over a deterministic simulated network.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 for success, 1 when a run fails or a search or a check finds a fault, 2 for bad input or usage."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a scenario or a share link with every checker on, and tell its story
    Run(run::Arguments),
    /// Run scenario files and folders on all cores, and print a line for each failure
    Test(test::Arguments),
    /// Play scenarios on real etcd binaries, on loopback or in network namespaces (Linux)
    Replay(replay::Arguments),
    /// Print a scenario's share link
    Link(link::Arguments),
    /// Run a scenario, then random faults and clients; shrink the first failure to a few lines
    Search(search::Arguments),
    /// Time a scenario on many seeds and settings, and print percentiles; also as CSV and plots
    Measure(measure::Arguments),
    /// Check a recording of any Raft, in any language, for violations of Raft's safety
    Check(check::Arguments),
    /// Find the cause in an etcd bug report, reproduce it, and try a fix
    Diagnose(diagnose::Arguments),
    /// Merge the logs of etcd, PD, Swarm, TiKV, Consul, Vault or Nomad into one history
    Timeline(timeline::Arguments),
    /// Serve the playground to this machine's browser
    Serve(serve::Arguments),
    /// Print the completion script for a shell
    Completions(completions::Arguments),
}

/// Whether the command passed. An error says what is wrong with the input.
type Verdict = Result<bool, String>;

pub fn main() -> ExitCode {
    let verdict = match Arguments::parse().command {
        Command::Run(arguments) => run::main(&arguments),
        Command::Test(arguments) => test::main(&arguments),
        Command::Replay(arguments) => return replay::main(&arguments),
        Command::Link(arguments) => link::main(&arguments),
        Command::Search(arguments) => search::main(&arguments),
        Command::Measure(arguments) => measure::main(&arguments),
        Command::Check(arguments) => check::main(&arguments),
        Command::Diagnose(arguments) => diagnose::main(&arguments),
        Command::Timeline(arguments) => timeline::main(&arguments),
        Command::Serve(arguments) => serve::main(&arguments),
        Command::Completions(arguments) => completions::main(&arguments),
    };
    match verdict {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(message) => {
            output::eprint(&format!("error: {message}"));
            ExitCode::from(2)
        }
    }
}
