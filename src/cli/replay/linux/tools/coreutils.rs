//! `ls`, `cp` and their like: the machine's own programs, on paths inside the host's directory.

use super::{Invocation, Needs, Tool};
use crate::cli::replay::linux::files::Files;
use crate::cli::replay::linux::stop::{Done, unknown};
use raftlab::etcd::printed::Printed;
use raftlab::scenario::CommandLine;
use std::path::Path;

pub const TOOLS: [Tool; 14] = [
    tool("chmod", Needs::Nothing),
    tool("chown", Needs::Namespaces),
    tool("cp", Needs::Nothing),
    tool("df", Needs::Disks),
    tool("diff", Needs::Nothing),
    tool("du", Needs::Nothing),
    tool("ls", Needs::Nothing),
    tool("mkdir", Needs::Nothing),
    tool("mv", Needs::Nothing),
    tool("pwd", Needs::Nothing),
    tool("rm", Needs::Nothing),
    tool("rmdir", Needs::Nothing),
    tool("touch", Needs::Nothing),
    tool("truncate", Needs::Nothing),
];

/// These options have no value, make no link, and name no other file.
const LONG_OPTIONS: [&str; 10] = [
    "--all",
    "--archive",
    "--directory",
    "--force",
    "--human-readable",
    "--no-clobber",
    "--no-target-directory",
    "--recursive",
    "--summarize",
    "--verbose",
];

const fn tool(name: &'static str, needs: Needs) -> Tool {
    Tool { name, needs, vet: |line| confine(line, &Files::at(Path::new("/"))).map(drop), run }
}

/// The harmless short options of a program: those without a value, and those with one.
fn short_options(program: &str) -> (&'static str, &'static str) {
    match program {
        "chmod" | "chown" => ("Rcfv", ""),
        "cp" => ("RTafnprv", ""),
        "df" => ("HPThikm", ""),
        "diff" => ("qr", ""),
        "du" => ("abchkms", "d"),
        "ls" => ("1AFRSadhlnprt", ""),
        "mkdir" => ("pv", "m"),
        "mv" => ("Tfnv", ""),
        "rm" => ("Rdfrv", ""),
        "rmdir" => ("v", ""),
        "touch" => ("c", ""),
        "truncate" => ("c", "s"),
        _ => ("", ""),
    }
}

fn run(invocation: &mut Invocation) -> Done<Printed> {
    invocation.system(&invocation.line.program, &confine(invocation.line, invocation.files())?)
}

fn confine(line: &CommandLine, files: &Files) -> Done<Vec<String>> {
    let program = line.program.as_str();
    let (switches, with_value) = short_options(program);
    let (mut options, mut operands) = (Vec::new(), Vec::new());
    let mut words = line.arguments.iter();
    while let Some(word) = words.next() {
        let rest = word.strip_prefix('-').map(|it| it.trim_start_matches(|c| switches.contains(c)));
        let is_mode = program == "chmod" && rest.is_some_and(|it| it.starts_with(['r', 'w', 'x']));
        let has_value =
            ["--size=", "--mode=", "--max-depth="].iter().any(|it| word.starts_with(it));
        match rest {
            _ if word == "--" => operands.extend(words.by_ref().cloned()),
            _ if word == "-" || is_mode => operands.push(word.clone()),
            None => operands.push(word.clone()),
            Some("") => options.push(word.clone()),
            Some(_) if has_value || LONG_OPTIONS.contains(&word.as_str()) => {
                options.push(word.clone());
            }
            Some(_) if program == "mkdir" && word == "--parents" => options.push(word.clone()),
            Some(rest) if rest.starts_with(|letter| with_value.contains(letter)) => {
                options.push(word.clone());
                if rest.len() == 1 {
                    options.push(words.next().cloned().unwrap_or_default());
                }
            }
            Some(_) => return unknown(format!("`{program} {word}`")),
        }
    }
    // Without a path, it would list the machine's file systems.
    if program == "df" && operands.is_empty() {
        operands.push("/".to_owned());
    }
    // A mode or an owner has no slash, so `argument` leaves it unchanged.
    let operands = operands.iter().map(|operand| files.argument(operand));
    Ok(options.into_iter().chain(["--".to_owned()]).chain(operands).collect())
}
