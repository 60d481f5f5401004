//! Turns a whole text into a scenario: the version line, the header, then the statements.

use super::reader::{LEARNER, Names, Parsed, Reader};
use super::words::{self, Word};
use super::{
    Dialect, FORMAT, Header, HostLine, ParseError, Preload, Scenario, Setting, Statement, Step,
    budget,
};
use crate::{Ability, Profile, limits};

keywords! {
    HeaderWord {
        Title = "title",
        Seed = "seed",
        Cluster = "cluster",
        Host = "host",
        Preload = "preload",
        Set = "set",
    }
}

/// Words that end the list of nodes in a `change`, and the language's symbols.
const RESERVED: [&str; 7] = ["add", "remove", "manual", "via", "&", "|", "->"];

impl Scenario {
    pub fn parse(text: &str, dialect: Dialect) -> Result<Scenario, ParseError> {
        if text.len() > limits::SCENARIO_BYTES {
            let limit = limits::SCENARIO_BYTES >> 20;
            let message = format!("the scenario is larger than the limit of {limit} MB");
            return Err(ParseError::new(1, 1, message));
        }
        let statements = words::split(text)?;
        let lines = after_version(&statements)?;
        let (head, body) = lines.split_at(lines.iter().take_while(|line| is_header(line)).count());

        let mut header = Header::new(dialect);
        let mut names = Names::of(dialect);
        // Nodes come first, because the header's order does not matter and `preload` names them.
        for line in head {
            declare(line, &mut header, &mut names)?;
        }
        for line in body {
            declare_added(line, &mut names)?;
        }
        read_header(head, &mut header, &names)?;

        let mut steps = Vec::with_capacity(body.len());
        let host = header.profile();
        for line in body {
            let statement = read_statement(&mut Reader::new(line, &names))?;
            if let Some(rule) = misfit(&statement, host) {
                return Err(ParseError::at(&line[0], rule));
            }
            if let Statement::Let { name, .. } = &statement {
                names.bound.insert(name.clone());
            }
            steps.push(Step {
                line: line[0].line,
                last_line: line[line.len() - 1].end.0,
                statement,
            });
            if header.cluster.is_empty() && header.hosts.is_empty() {
                break;
            }
        }
        if header.cluster.is_empty() && header.hosts.is_empty() {
            return Err(no_nodes(body.first().unwrap_or(&statements[0])));
        }
        super::teaching::check_order(&steps)?;
        let scenario = Scenario { header, steps };
        budget::check(&scenario, names.nodes.len())?;
        Ok(scenario)
    }
}

/// The words that may follow `line`, which is the start of a statement somewhere in `text`.
pub fn completions(text: &str, line: &str, dialect: Dialect) -> Vec<String> {
    let mut names = Names::of(dialect);
    // Line by line, and past mistakes: the text is being typed.
    for words in words::lines(text).flat_map(words::split).flatten() {
        let _ = declare(&words, &mut Header::new(dialect), &mut names);
        let _ = declare_added(&words, &mut names);
        if let Ok(Statement::Let { name, .. }) = Statement::read(&mut Reader::new(&words, &names)) {
            names.bound.insert(name);
        }
    }
    // No word of the language matches a NUL, so reading stops there with all that it tried.
    let Some(words) = words::split(&format!("{line} \0")).into_iter().flatten().next() else {
        return Vec::new();
    };
    let mut reader = Reader::new(&words, &names);
    match reader.try_keyword() {
        Some(HeaderWord::Set) => drop(Setting::read(&mut reader)),
        Some(HeaderWord::Preload) => drop(Preload::read(&mut reader)),
        Some(_) => {}
        None => drop(Statement::read(&mut reader)),
    }
    match reader.remaining() {
        [_] => reader.candidates(),
        _ => Vec::new(),
    }
}

/// Why a statement does not suit this host.
fn misfit(statement: &Statement, host: &Profile) -> Option<String> {
    if let Some(reason) = Ability::needed_by(statement).and_then(|needed| host.why_unable(needed)) {
        return Some(reason);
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

pub(super) fn is_header(line: &[Word]) -> bool {
    (Reader::new(line, &Names::default()).try_keyword::<HeaderWord>()).is_some()
}

fn declare(line: &[Word], header: &mut Header, names: &mut Names) -> Parsed<()> {
    let no_names = Names::default();
    let mut reader = Reader::new(line, &no_names);
    match reader.try_keyword() {
        Some(HeaderWord::Cluster) => {
            reader.ensure(header.cluster.is_empty(), "there is a `cluster` line already")?;
            if matches!(reader.remaining(), [word] if is_number(&word.text)) {
                let size = reader.number_in(1, limits::NODES as u64)?;
                header.cluster = (1..=size).map(|number| format!("n{number}")).collect();
                return (header.cluster.iter())
                    .try_for_each(|name| add_name(name, &line[1], names));
            }
            reader.text("a number of nodes, or their names")?;
            for word in &line[1..] {
                add_name(&word.text, word, names)?;
                header.cluster.push(word.text.clone());
            }
        }
        Some(HeaderWord::Host) => {
            reader.text("a name, or `name=address`")?;
            for word in &line[1..] {
                let (name, address) = match word.text.split_once('=') {
                    Some((_, "")) => return Err(ParseError::at(word, "the address is missing")),
                    Some((name, address)) => (name.to_owned(), Some(address.to_owned())),
                    None => (word.text.clone(), None),
                };
                header.hosts.push(HostLine { name, address });
                add_host(word, header, names)?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// A member of the `cluster` may also stand on a `host` line, which gives it an address.
fn add_host(word: &Word, header: &Header, names: &mut Names) -> Parsed<()> {
    match header.hosts.split_last() {
        Some((new, others)) if others.iter().any(|host| host.name == new.name) => {
            Err(ParseError::at(word, format!("{} is declared twice", new.name)))
        }
        Some((new, _)) if !names.nodes.contains(&new.name) => add_name(&new.name, word, names),
        _ => Ok(()),
    }
}

/// `add` and `change` bring in nodes that the header does not have.
fn declare_added(line: &[Word], names: &mut Names) -> Parsed<()> {
    let is = |word: &Word, keyword: &str| word.text.eq_ignore_ascii_case(keyword);
    let line = match line {
        [first, rest @ ..] if is(first, "solution") || is(first, "check") => rest,
        _ => line,
    };
    let candidates = match line {
        [first, _, ..] if is(first, "add") => &line[..2],
        [first, rest @ ..] if is(first, "change") => rest,
        _ => return Ok(()),
    };
    let is_reserved = |word: &Word| RESERVED.iter().any(|reserved| is(word, reserved));
    for clause in candidates.chunk_by(|_, next| !is_reserved(next)) {
        let added = if is(&clause[0], "add") { &clause[1..] } else { &[] };
        for word in added {
            if added.len() > 1 && is(word, LEARNER) {
                names.has_learner_clause = true;
            } else if !word.text.starts_with('@') && names.node(&word.text).is_none() {
                add_name(&word.text, word, names)?;
            }
        }
    }
    Ok(())
}

/// Such as `3`, `-2.5` or `1e9`. Parsing floats would add 12 KB to the page's first download.
fn is_number(text: &str) -> bool {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let is_whole = |part: &str| {
        let digits = part.strip_prefix('-').unwrap_or(part);
        !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
    };
    is_whole(&mantissa.replacen('.', "", 1)) && is_whole(exponent)
}

fn add_name(name: &str, word: &Word, names: &mut Names) -> Parsed<()> {
    let fault = if name.is_empty() || name.chars().count() > limits::NAME_CHARS {
        format!("a node's name has 1 to {} characters", limits::NAME_CHARS)
    } else if name.starts_with('@') || name.contains(char::is_control) || is_number(name) {
        "a node's name cannot be a number, start with `@` or hold control characters".to_owned()
    } else if RESERVED.iter().any(|word| name.eq_ignore_ascii_case(word)) {
        format!("`{name}` is a word of the language, so it cannot name a node")
    } else if names.nodes.iter().any(|known| known == name) {
        format!("{name} is declared twice")
    } else if names.nodes.len() == limits::NODES {
        format!("the limit is {} nodes", limits::NODES)
    } else {
        names.nodes.push(name.to_owned());
        return Ok(());
    };
    Err(ParseError::at(word, fault))
}

fn read_header(head: &[Vec<Word>], header: &mut Header, names: &Names) -> Parsed<()> {
    let mut seed = None;
    let (mut preload_words, mut setting_words) = (Vec::new(), Vec::new());
    for line in head {
        let mut reader = Reader::new(line, names);
        let repeated = match reader.keyword("a header line")? {
            HeaderWord::Cluster | HeaderWord::Host => continue,
            HeaderWord::Title => header.title.replace(reader.sentence()?).is_some(),
            HeaderWord::Seed => seed.replace(reader.number()?).is_some(),
            HeaderWord::Preload => {
                let preload = Preload::read(&mut reader)?;
                let repeated = (header.preloads.iter()).any(|other| other.node == preload.node);
                header.preloads.push(preload);
                preload_words.push(&line[0]);
                repeated
            }
            HeaderWord::Set => {
                let setting = Setting::read(&mut reader)?;
                let earlier = (header.set.iter()).find(|other| other.name() == setting.name());
                let differs = earlier.is_some_and(|earlier| *earlier != setting);
                if earlier.is_none() {
                    setting_words.push((setting.name(), &line[2]));
                    header.set.push(setting);
                }
                differs
            }
        };
        reader.finish()?;
        if repeated {
            let message = "the header gives this twice, and its order does not decide: keep one";
            return Err(ParseError::at(&line[0], message));
        }
    }
    header.seed = seed.unwrap_or(1);

    let host = header.profile();
    for (setting, (_, word)) in header.set.iter().zip(&setting_words) {
        if let Some(reason) = setting.why_refused(host) {
            return Err(ParseError::at(word, reason));
        }
    }
    if let Some((rule, suspects)) = header.settings().conflict() {
        let written = |name| setting_words.iter().find(|(written, _)| *written == name);
        let word = suspects.into_iter().find_map(written).map(|(_, word)| *word);
        return Err(ParseError::at(word.unwrap_or(&head[0][0]), rule));
    }
    if let Some((word, reason)) = preload_words.first().zip(host.why_unable(Ability::Preload)) {
        return Err(ParseError::at(word, reason));
    }
    // Backwards, so that of two lines that disagree the later one is named.
    for (preload, word) in header.preloads.iter().zip(preload_words).rev() {
        if let Some(reason) = preload.contradiction(&header.preloads, &header.cluster) {
            return Err(ParseError::at(word, format!("Raft cannot have produced this: {reason}")));
        }
    }
    Ok(())
}

fn read_statement(reader: &mut Reader) -> Parsed<Statement> {
    // Trying the header's words also makes them candidates for a misspelt one.
    for word in <HeaderWord as super::Keyword>::ALL.iter().filter(|word| **word != HeaderWord::Set)
    {
        if reader.eat(super::Keyword::word(*word)) {
            let rule = format!("`{word}` belongs in the header, before the first statement");
            return Err(reader.refuse(rule));
        }
    }
    let statement = Statement::read(reader)?;
    reader.finish()?;
    Ok(statement)
}
