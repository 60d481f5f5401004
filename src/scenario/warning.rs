//! Finds the lines of a scenario that run, but hardly do what their author meant.

use super::reader::{LEARNER, Names, Reader};
use super::words::{self, Word};
use super::{
    CommandLine, Header, NodeRef, Quoted, Reads, Request, Scenario, Setting, Statement, Teaching,
    Version, shell,
};
use std::fmt;

/// A line that is valid, but hardly does what its author meant. It changes nothing in the run.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Warning {
    /// Counted from 1.
    pub line: usize,
    pub message: String,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}.", self.line, self.message)
    }
}

/// In the order of their lines. A text that is no valid scenario has an error instead.
pub fn warnings(text: &str) -> Vec<Warning> {
    let (Ok(scenario), Ok(lines)) = (Scenario::parse(text), words::split(text)) else {
        return Vec::new();
    };
    let cluster = Cluster::of(&scenario);
    let (head, body) = lines.split_at(lines.len() - scenario.steps.len());
    let head = head.iter().map(|words| (words, cluster.doubt_header_line(words)));
    let body = (body.iter().zip(&scenario.steps))
        .map(|(words, step)| (words, cluster.doubt_statement(action_of(&step.statement), words)));
    let mut warnings = Vec::new();
    for (words, doubt) in head.chain(body) {
        let line = words[0].line;
        warnings.extend(doubt.map(|message| Warning { line, message }));
        warnings.extend(words.iter().find_map(doubt_spelling));
    }
    warnings
}

/// A `check` or a `solution` holds a statement of its own.
fn action_of(statement: &Statement) -> &Statement {
    match statement {
        Statement::Teach(Teaching::Check(inner) | Teaching::Solution(inner)) => inner,
        _ => statement,
    }
}

fn added(statement: &Statement) -> impl Iterator<Item = &NodeRef> {
    let lists: [&[NodeRef]; 2] = match statement {
        Statement::Client { request: Request::Add { node, .. }, .. } => {
            [std::slice::from_ref(node), &[]]
        }
        Statement::Client { request: Request::Change { add, learners, .. }, .. } => [add, learners],
        _ => [&[], &[]],
    };
    lists.into_iter().flatten()
}

fn is_learner(node: &NodeRef) -> bool {
    matches!(node, NodeRef::Name(name) if name == LEARNER)
}

fn doubt_spelling(word: &Word) -> Option<Warning> {
    let message = if word.is_garbled() {
        "`\u{fffd}` stands where the file had bytes that are not UTF-8. Type those characters again"
    } else if word.has_curly_quote() {
        "curly quotes do not quote, so they become part of the text. Use straight ones"
    } else {
        return None;
    };
    Some(Warning { line: word.line, message: message.to_owned() })
}

/// What decides whether a line has any effect.
struct Cluster<'a> {
    header: &'a Header,
    etcd: Option<Version>,
    /// Whether any member is started without an `etcd` line, and so takes the header's flags.
    takes_header_flags: bool,
    runs_etcd_3: bool,
    adds_node_named_learner: bool,
}

impl<'a> Cluster<'a> {
    fn of(scenario: &'a Scenario) -> Cluster<'a> {
        let header = &scenario.header;
        let etcd = header.settings().etcd_version();
        let statements = || scenario.steps.iter().map(|step| action_of(&step.statement));
        let starts_member = |statement: &Statement| {
            matches!(
                statement,
                Statement::Client { request: Request::Add { unstarted: false, .. }, .. }
            )
        };
        let typed_releases = statements().filter_map(|statement| match statement {
            Statement::Command { words, .. } => CommandLine::new(words).server(etcd?),
            _ => None,
        });
        Cluster {
            header,
            etcd,
            adds_node_named_learner: statements().any(|statement| added(statement).any(is_learner)),
            takes_header_flags: !header.cluster.is_empty() || statements().any(starts_member),
            runs_etcd_3: etcd.into_iter().chain(typed_releases).any(|release| release.major > 2),
        }
    }

    fn doubt_header_line(&self, words: &[Word]) -> Option<String> {
        let names = Names::default();
        let mut reader = Reader::new(words, &names);
        if reader.eat("host") {
            let has_address = reader.remaining().iter().any(|word| word.text.contains('='));
            return (has_address && self.etcd.is_none())
                .then(|| "an address does nothing here, because only etcd has them".to_owned());
        }
        let setting = reader.after("set", Setting::read).ok()??;
        let reason = self.why_dead(&setting)?;
        Some(format!("`{setting}` does nothing here, because {reason}"))
    }

    /// The built-in host obeys every setting.
    fn why_dead(&self, setting: &Setting) -> Option<&'static str> {
        self.etcd?;
        match setting {
            Setting::CheckQuorum(_) if !self.runs_etcd_3 => Some("etcd 2.3 has no check-quorum"),
            Setting::Reads(Reads::Lease) if !self.runs_etcd_3 => {
                Some("a lease needs check-quorum, which etcd 2.3 lacks")
            }
            Setting::Heartbeat(_)
            | Setting::ElectionTimeout(_)
            | Setting::PreVote(_)
            | Setting::SnapshotCount(_)
                if !self.takes_header_flags =>
            {
                Some(
                    "it reaches only the members that `cluster` and `add` start. Give each `etcd` \
                     line the flag",
                )
            }
            _ => setting.why_etcd_ignores(),
        }
    }

    fn doubt_statement(&self, statement: &Statement, words: &[Word]) -> Option<String> {
        match statement {
            Statement::ClockAhead(..) if self.etcd.is_none() => Some(
                "`clock … ahead` does nothing here, because only etcd reads a wall clock. Raft's \
                 timers follow `clock … rate`"
                    .to_owned(),
            ),
            Statement::Link { latency: None, loss: None, .. } => {
                Some("this `link` does nothing, because it has no `latency` or `loss`".to_owned())
            }
            Statement::Command { .. } => {
                let operator = shell::first_operator(words)?;
                Some(format!("a host has no shell, so `{operator}` becomes part of an argument"))
            }
            _ if self.names_missing_learner(statement) => Some(
                "no node named learner is ever added, because in a `change` that word makes the \
                 other nodes learners"
                    .to_owned(),
            ),
            _ => added(statement).find_map(|node| self.doubt_name(node)),
        }
    }

    fn names_missing_learner(&self, statement: &Statement) -> bool {
        !self.adds_node_named_learner
            && !self.declares(LEARNER)
            && statement.clone().nodes_mut().into_iter().any(|node| is_learner(node))
    }

    fn declares(&self, name: &str) -> bool {
        let hosts = self.header.hosts.iter().map(|host| &host.name);
        self.header.cluster.iter().chain(hosts).any(|declared| declared == name)
    }

    /// Any word after `add` names a new node, even one that was meant to describe it.
    fn doubt_name(&self, node: &NodeRef) -> Option<String> {
        const DESCRIPTIONS: [&str; 7] =
            ["learner", "learners", "voter", "voters", "unstarted", "as", "and"];
        let NodeRef::Name(name) = node else { return None };
        let is_odd =
            name.ends_with(',') || DESCRIPTIONS.iter().any(|word| name.eq_ignore_ascii_case(word));
        (is_odd && !self.declares(name)).then(|| format!("this adds a node named {}", Quoted(name)))
    }
}
