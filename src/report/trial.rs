//! Runs a reproduction or a fix, and finds the user's lines among those that the simulation printed.

use super::answer::{Echo, Fix, Reproduction};
use super::case::Case;
use super::causes::Finding;
use super::facts::{Event, What};
use super::read;
use super::script::Texts;
use crate::scenario::Time;
use crate::scenario::link::Link;

const ECHOES_MAX: usize = 5;

struct Trial {
    failure: Option<String>,
    link: String,
    /// Each host's name, and all that was printed on it.
    printed: Vec<(String, String)>,
}

fn run(text: &str) -> Trial {
    let link = |digest| Link { text: text.to_owned(), playhead: Time::ZERO, digest }.fragment();
    let mut run = match crate::scenario::parse(text) {
        Ok(scenario) => crate::run::start(scenario),
        Err(error) => {
            return Trial {
                failure: Some(error.to_string()),
                link: link(String::new()),
                printed: Vec::new(),
            };
        }
    };
    let ending = run.finish().clone();
    let mut printed: Vec<(String, String)> =
        run.trace.names.iter().map(|name| (name.clone(), String::new())).collect();
    for line in &run.trace.log_lines {
        printed[line.node.slot()].1 += &format!("{}\n", line.text);
    }
    for command in &run.trace.commands {
        let Some(ending) = &command.ending else { continue };
        printed[command.host.slot()].1 += &match command.is_server {
            true => format!("etcd exited with code {}\n", ending.code),
            false => format!("$\n{}\n", ending.output),
        };
    }
    let failure = ending
        .failure
        .map(|failure| format!("line {} of the scenario: {}", failure.line, failure.message));
    Trial { failure, link: link(ending.digest), printed }
}

/// Whether a healthy cluster would not print it too.
fn is_telling(what: &What) -> bool {
    use What::*;
    !matches!(
        what,
        Banner
            | Configured
            | DefaultName
            | Alone
            | Started { .. }
            | Published { .. }
            | Leader { .. }
            | Follower { .. }
            | Voters { .. }
            | MemberAdded { .. }
            | AddAccepted { .. }
            | Asked { .. }
            | PeerActive { .. }
            | Remark(_)
            | Endpoint { healthy: true, .. }
            | ClusterHealthy
    )
}

pub(super) fn reproduce(case: &Case<'_>, finding: &Finding) -> Reproduction {
    let trial = run(&finding.script.reproduction);
    let simulated = read::facts(
        trial.printed.iter().map(|(host, text)| (host.as_str(), text.as_str())),
        &mut |_| {},
    );
    let is_evidence = |event: &Event| finding.evidence.contains(&event.origin);
    let is_same = |one: &Event, other: &Event| {
        // Each supervisor has its own words for an exit, and each version for unmatched URLs.
        let is_reworded = matches!(one.what, What::Exited { .. } | What::PeerUrlsUnmatched);
        let is_cut =
            other.template == "error validating peerURLs" && one.what == What::CountUnequal;
        is_cut || (is_reworded || one.template == other.template) && one.what.same_kind(&other.what)
    };
    let telling = || case.facts.events.iter().filter(|event| is_telling(&event.what));
    let mut distinct: Vec<&Event> = Vec::new();
    for event in telling().filter(|event| is_evidence(event)).chain(telling()) {
        if !distinct.iter().any(|known| is_same(known, event)) {
            distinct.push(event);
        }
    }
    let mut echoes: Vec<Echo> = Vec::new();
    for event in distinct {
        let twins = || simulated.events.iter().filter(|twin| is_same(twin, event));
        let host = |twin: &Event| &trial.printed[twin.origin.file as usize].0;
        let author = case.author(event).and_then(|who| case.name(who));
        let twin = twins()
            .rfind(|twin| Some(host(twin)) == author.as_ref())
            .or_else(|| twins().next_back());
        if let Some(twin) = twin.filter(|_| {
            echoes.len() < ECHOES_MAX && echoes.iter().all(|echo| echo.origin != event.origin)
        }) {
            echoes.push(Echo {
                origin: event.origin,
                host: host(twin).clone(),
                text: twin.message.to_string(),
            });
        }
    }
    Reproduction {
        scenario: finding.script.reproduction.clone(),
        link: trial.link,
        failure: trial.failure,
        echoes_evidence: echoes.iter().any(|echo| finding.evidence.contains(&echo.origin)),
        echoes,
        assumed: finding.script.assumed.clone(),
    }
}

pub(super) fn try_fix(script: &Texts) -> Fix {
    let Trial { failure, link, .. } = run(&script.fix);
    Fix {
        commands: script.commands.clone(),
        scenario: script.fix.clone(),
        link,
        failure,
        outcome: script.outcome.clone(),
    }
}
