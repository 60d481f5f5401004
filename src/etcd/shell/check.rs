//! Checks a line before any of it runs, so that an unsupported command does not stop it halfway.

use super::syntax::{
    Command, Kind, List, Operation, Part, Pipeline, Simple, Source, Target, literal,
};
use super::{Refusal, Shell, builtins, launchers, parse, programs};
use crate::etcd::files::path;
use crate::etcd::programs::{check_arguments, is_program, is_server};
use crate::limits;

/// Stands for a word whose text is not known yet.
const UNKNOWN: &str = "\0";

pub(super) fn own_commands<'a>() -> impl Iterator<Item = &'a str> {
    let launchers = launchers::LAUNCHERS.into_iter().map(|(name, _)| name);
    builtins::NAMES.into_iter().chain(launchers).chain(programs::names()).chain(["test", "["])
}

pub(super) fn is_known(name: &str) -> bool {
    own_commands().any(|own| own == name) || is_program(name)
}

/// What a line holds, in whatever order and at whatever depth.
#[derive(Default)]
struct Contents {
    /// The words of each simple command, and whether it goes to the background.
    commands: Vec<(Vec<String>, bool)>,
    /// The names of aliases and functions.
    defined: Vec<String>,
    has_compound_in_background: bool,
    /// A loop such as `while true`, whose condition never ends it.
    has_unconditional_loop: bool,
}

impl Contents {
    fn of(list: &List) -> Contents {
        let mut contents = Contents::default();
        contents.list(list);
        contents
    }

    fn list(&mut self, list: &List) {
        for chain in list {
            let commands = || chain.pipelines.iter().flat_map(|pipeline| &pipeline.commands);
            let is_single = commands().count() == 1;
            for command in commands() {
                let is_simple = matches!(command.kind, Kind::Simple(_));
                self.has_compound_in_background |= chain.is_background && !(is_single && is_simple);
                self.command(command, chain.is_background);
            }
        }
    }

    fn command(&mut self, command: &Command, is_background: bool) {
        for redirection in &command.redirections {
            match &redirection.target {
                Target::Read(word) | Target::Write { path: word, .. } => self.word(word),
                Target::Text(text) => self.word(text.get().map_or(&[], Vec::as_slice)),
                Target::Descriptor(_) => {}
            }
        }
        let (words, lists): (Vec<_>, Vec<_>) = match &command.kind {
            Kind::Simple(simple) => return self.simple(simple, is_background),
            Kind::Function { name, body } => {
                self.defined.push(name.clone());
                return self.command(body, false);
            }
            Kind::Group(list) | Kind::Subshell(list) => (vec![], vec![list]),
            Kind::If(branches) => (vec![], branches.iter().flat_map(|(a, b)| [a, b]).collect()),
            Kind::While { is_until, condition, body } => {
                self.has_unconditional_loop |= constant(condition) == Some(!is_until);
                (vec![], vec![condition, body])
            }
            Kind::For { words, body, .. } => (words.iter().collect(), vec![body]),
            Kind::Count { clauses, body } => (clauses.iter().collect(), vec![body]),
            Kind::Case { subject, arms } => {
                (vec![subject], arms.iter().map(|arm| &arm.1).collect())
            }
            Kind::Arithmetic(word) => (vec![word], vec![]),
            Kind::Conditional(words) => (words.iter().collect(), vec![]),
        };
        words.into_iter().for_each(|word| self.word(word));
        lists.into_iter().for_each(|list| self.list(list));
    }

    fn simple(&mut self, simple: &Simple, is_background: bool) {
        for word in simple.assignments.iter().map(|it| &it.value).chain(&simple.words) {
            self.word(word);
        }
        let words = simple.words.iter().map(|word| literal(word).unwrap_or(UNKNOWN.to_owned()));
        let words: Vec<String> = words.collect();
        if words.first().is_some_and(|first| first == "alias") {
            let assignments = simple.words.iter().filter_map(|word| match word.first()? {
                Part::Bare(text) | Part::Quoted(text) => text.split_once('='),
                Part::Expansion { .. } => None,
            });
            self.defined.extend(assignments.map(|(name, _)| name.to_owned()));
        }
        self.commands.push((words, is_background));
    }

    fn word(&mut self, word: &[Part]) {
        for part in word {
            let Part::Expansion { source, .. } = part else { continue };
            match &**source {
                Source::Output(list) => self.list(list),
                Source::Arithmetic(word)
                | Source::Variable(_, Some(Operation::Fallback { word, .. })) => self.word(word),
                Source::Variable(..) | Source::Length(_) => {}
            }
        }
    }

    fn runs(&self, names: &[&str]) -> bool {
        let mut firsts = self.commands.iter().filter_map(|(words, _)| words.first());
        firsts.any(|first| names.contains(&first.as_str()))
    }
}

/// Whether a list succeeds, if it is only `true`, `:` or `false`.
fn constant(list: &List) -> Option<bool> {
    let [chain] = &list[..] else { return None };
    let [Pipeline { is_negated: false, commands, .. }] = &chain.pipelines[..] else { return None };
    let [Command { kind: Kind::Simple(simple), .. }] = &commands[..] else { return None };
    match literal(simple.words.first()?)?.as_str() {
        "true" | ":" => Some(true),
        "false" => Some(false),
        _ => None,
    }
}

pub(super) fn check(list: &List, shell: &Shell) -> Result<(), Refusal> {
    check_at_depth(list, shell, 0)
}

fn check_at_depth(list: &List, shell: &Shell, depth: usize) -> Result<(), Refusal> {
    let mut contents = Contents::of(list);
    if contents.has_compound_in_background {
        return Err(Refusal::Background);
    }
    contents.defined.sort();
    let may_define_more = contents.runs(&[".", "source", "eval"]);
    for (words, is_background) in &contents.commands {
        let Some(name) = words.first() else { continue };
        let is_defined =
            shell.definitions.contains_key(name) || contents.defined.binary_search(name).is_ok();
        if !is_defined && (is_known(name) || !may_define_more) {
            check_command(words, *is_background, depth)?;
        }
    }
    Ok(())
}

fn check_command(words: &[String], is_background: bool, depth: usize) -> Result<(), Refusal> {
    let Some((first, arguments)) = words.split_first().filter(|(first, _)| *first != UNKNOWN)
    else {
        return Ok(());
    };
    let (name, is_all_known) = (path::name(first), !arguments.iter().any(|word| word == UNKNOWN));
    if depth > limits::SHELL_DEPTH {
        Err(Refusal::too_deep())
    } else if !is_known(name) {
        Err(Refusal::Program(super::refusal::excerpt(first)))
    } else if let Some(options) = launchers::options(name, arguments) {
        let options = match options {
            Err(Refusal::Machine(_)) if !is_all_known => return Ok(()),
            options => options?,
        };
        match options.operands.first().filter(|text| options.has("c") && *text != UNKNOWN) {
            Some(text) => check_at_depth(&parse::parse(text)?, &Shell::default(), depth + 1),
            None => check_command(launchers::launched(&options), is_background, depth + 1),
        }
    } else if is_background && !is_server(name) {
        Err(Refusal::Background)
    } else if name == "set" && is_all_known {
        builtins::settings(arguments).map(drop)
    } else if builtins::NAMES.contains(&name) {
        builtins::options(name, arguments).transpose().map(drop)
    } else if is_all_known {
        programs::prepare(name, arguments).transpose()?;
        check_arguments(name, arguments)
    } else {
        programs::options(name, arguments).transpose().map(drop)
    }
}

/// What a terminal needs to know of the first command in a paste.
pub(crate) struct Outline {
    /// In bytes, with the lines that continue it.
    pub length: usize,
    /// It has `exit` or `set`, so whether the commands after it run may depend on it.
    pub may_end_the_shell: bool,
    /// It has a loop such as `while true`, and no command that would leave it.
    pub is_endless: bool,
    /// It has nothing but comments.
    pub is_empty: bool,
}

pub(crate) fn outline(text: &str) -> Result<Outline, Refusal> {
    let (list, length) = parse::first_line(text)?;
    let contents = Contents::of(&list);
    let may_end_the_shell = contents.runs(&["exit", "set"]);
    let may_leave = may_end_the_shell || contents.runs(&["break", "return"]);
    let is_endless = contents.has_unconditional_loop && !may_leave;
    Ok(Outline { length, may_end_the_shell, is_endless, is_empty: list.is_empty() })
}
