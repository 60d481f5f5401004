//! Turns a whole text into a scenario: the version line, the header, then the statements.

use super::declare::{declare, declare_added};
use super::read_header::{HeaderWord, is_header, read_header};
use super::reader::{Names, Parsed, Reader};
use super::repeat::Unroller;
use super::words::{self, Word};
use super::{
    Dialect, FORMAT, Header, NodeSetting, ParseError, Preload, Scenario, Statement, budget,
};
use crate::{Ability, Profile, limits};

impl Scenario {
    pub fn parse(text: &str, dialect: Dialect) -> Result<Scenario, ParseError> {
        if text.len() > limits::SCENARIO_BYTES {
            let limit = limits::SCENARIO_BYTES >> 20;
            let message = format!("the scenario is larger than the limit of {limit} MB");
            return Err(ParseError::new(1, 1, message));
        }
        let statements = words::split(text)?;
        let lines = after_version(&statements)?;
        let (mut header, mut names) = (Header::new(dialect), Names::of(dialect));
        let (head, body) =
            lines.split_at(lines.iter().take_while(|line| is_header(line, &names)).count());
        // Nodes come first, because the header's order does not matter and `preload` names them.
        for line in head {
            declare(line, &mut header, &mut names)?;
        }
        for line in body {
            declare_added(line, &mut names)?;
        }
        read_header(head, &mut header, &names)?;

        let mut steps = Unroller::default();
        let host = header.profile();
        for line in body {
            let mut reader = Reader::new(line, &names);
            if steps.read_boundary(line, &mut reader)? {
                continue;
            }
            let statement = read_statement(&mut reader)?;
            if let Some(rule) = misfit(statement.unmeasured(), host, dialect) {
                return Err(ParseError::at(&line[0], rule));
            }
            if let Statement::Let { name, .. } = &statement {
                names.bound.insert(name.clone());
            }
            steps.push(line, statement)?;
            if header.cluster.is_empty() && header.hosts.is_empty() {
                break;
            }
        }
        if header.cluster.is_empty() && header.hosts.is_empty() {
            return Err(no_nodes(body.first().unwrap_or(&statements[0])));
        }
        let steps = steps.finish()?;
        super::teaching::check_order(&steps)?;
        let scenario = Scenario { header, steps };
        scenario.check_measures()?;
        budget::check(&scenario, names.nodes.len())?;
        Ok(scenario)
    }
}

/// The words that may follow `line`, which is the start of a statement somewhere in `text`.
pub fn completions(text: &str, line: &str, dialect: Dialect) -> Vec<String> {
    let mut names = Names::of(dialect);
    // Read each line separately and ignore mistakes, because the user is still typing the text.
    for words in words::lines(text).flat_map(words::split).flatten() {
        let _ = declare(&words, &mut Header::new(dialect), &mut names);
        let _ = declare_added(&words, &mut names);
        if let Ok(Statement::Let { name, .. }) = Statement::read(&mut Reader::new(&words, &names)) {
            names.bound.insert(name);
        }
    }
    // No word of the language matches a NUL, so the reader stops there. The words that it has tried
    // are the completions.
    let Some(words) = words::split(&format!("{line} \0")).into_iter().flatten().next() else {
        return Vec::new();
    };
    let mut reader = Reader::new(&words, &names);
    match reader.try_keyword() {
        Some(HeaderWord::Set) => drop(NodeSetting::read(&mut reader)),
        Some(HeaderWord::Preload) => drop(Preload::read(&mut reader)),
        Some(HeaderWord::Region) if words.len() > 2 => {
            (2..words.len()).for_each(|_| reader.skip());
            reader.try_node();
        }
        Some(HeaderWord::Cluster) if words.len() == 3 && reader.number().is_ok() => {
            reader.sees(super::reader::LEARNER);
        }
        Some(_) => {}
        None if Unroller::default().read_boundary(&words, &mut reader) != Ok(false) => {}
        None => drop(Statement::read(&mut reader)),
    }
    match reader.remaining() {
        [_] => reader.candidates(),
        _ => Vec::new(),
    }
}

/// Why a statement does not suit this host.
fn misfit(statement: &Statement, host: &Profile, dialect: Dialect) -> Option<String> {
    if let Statement::Set(setting @ super::Setting::Host(..)) = statement.action() {
        return setting.why_refused(host, dialect);
    }
    if let Some(reason) = Ability::needed_by(statement).and_then(|needed| host.why_unable(needed)) {
        return Some(reason);
    }
    if let Statement::Host { statement: own, .. } = statement.action()
        && !host.statements.contains(own)
    {
        let (verb, host) = (own.verb, host.name());
        return Some(format!("`{verb}` is a statement of another host, and this is {host}"));
    }
    match statement {
        Statement::Command { words, .. } if words.len() > limits::COMMAND_WORDS => {
            Some(format!("the limit is {} words in one command", limits::COMMAND_WORDS))
        }
        _ => (host.rules.refuses)(statement),
    }
}

fn no_nodes(line: &[Word]) -> ParseError {
    ParseError::at(&line[0], "the header needs a `cluster` line, such as `cluster 3`")
}

fn after_version(statements: &[Vec<Word>]) -> Parsed<&[Vec<Word>]> {
    let what = format!("`raftlab {FORMAT}` (only blank lines and # comments may come before it)");
    let Some((first, rest)) = statements.split_first() else {
        return Err(ParseError::new(1, 1, format!("the scenario is empty: expected {what}")));
    };
    let names = Names::default();
    let mut reader = Reader::new(first, &names);
    if !reader.eat("raftlab") {
        return Err(reader.expected(&what));
    }
    let version = reader.value("the format's version, as in `raftlab 1`", |text| {
        text.parse::<u64>().ok().filter(|version| *version > 0)
    })?;
    let rule = format!("format {version} is from a newer Raftlab; this one reads format {FORMAT}");
    reader.ensure(version <= FORMAT, rule)?;
    reader.finish()?;
    Ok(rest)
}

fn read_statement(reader: &mut Reader) -> Parsed<Statement> {
    // Trying the header's keywords also lets the error suggest one of them for a misspelt word.
    for word in <HeaderWord as super::Keyword>::ALL.iter().filter(|word| **word != HeaderWord::Set)
    {
        let spelling = super::Keyword::word(*word);
        if !reader.names.is_verb_of_host(spelling) && reader.eat(spelling) {
            let rule = format!("`{word}` belongs in the header, before the first statement");
            return Err(reader.refuse(rule));
        }
    }
    let statement = Statement::read(reader)?;
    reader.finish()?;
    Ok(statement)
}
