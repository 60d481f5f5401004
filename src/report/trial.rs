//! Runs a reproduction or a fix, and finds the user's lines among those that the simulation printed.

use super::answer::{Echo, Fix, Reproduction};
use super::case::Case;
use super::causes::Finding;
use super::facts::{Event, Voice, What};
use super::script::{Attempt, Texts};
use super::{echo, read};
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
    let commands = &run.trace.commands;
    for (index, command) in commands.iter().enumerate() {
        let Some(ending) = &command.ending else { continue };
        // An exit is printed below the host's whole log, where it would read as the current state.
        // So it is left out if etcd runs there again.
        let is_running = command.server.is_some_and(|node| run.trace.state[node].is_running())
            || (commands[index..].iter()).any(|later| {
                later.is_server && later.host == command.host && later.ending.is_none()
            });
        if command.is_server && is_running {
            continue;
        }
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

/// Whether the message is a sign of trouble, which a healthy cluster would not print.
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
            | Symptom(super::facts::Symptom { voice: Voice::Routine | Voice::Reporter, .. })
            | Endpoint { healthy: true, .. }
            | ClusterHealthy
    )
}

pub(super) fn reproduce(case: &Case<'_>, id: &str, finding: &Finding) -> Reproduction {
    if let Some(lack) = &finding.script.lacks {
        return Reproduction { failure: Some(lack.clone()), ..Reproduction::default() };
    }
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
        let is_same_message = (is_reworded || one.template == other.template)
            && one.what.same_kind(&other.what)
            && (is_reworded || echo::has_same_error(&one.message, &other.message));
        is_cut || is_same_message
    };
    let telling = || case.facts.events.iter().filter(|event| is_telling(&event.what));
    let mut distinct: Vec<&Event> = Vec::new();
    let evidence: Vec<&Event> = telling().filter(|event| is_evidence(event)).collect();
    for event in evidence.iter().copied().chain(telling()) {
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
        echoes_evidence: echo::decides(&evidence, &echoes) && echo::points_to(id, &simulated),
        echoes,
        assumed: finding.script.assumed.clone(),
    }
}

/// The fix, and its alternatives.
pub(super) fn try_fixes(case: &Case<'_>, script: &Texts) -> (Fix, Vec<Fix>) {
    let mut fixes: Vec<Fix> =
        script.attempts.iter().map(|attempt| try_fix(case, script, attempt)).collect();
    (fixes.remove(0), fixes)
}

fn try_fix(case: &Case<'_>, script: &Texts, attempt: &Attempt) -> Fix {
    let (scenario, link, failure) = if script.lacks.is_some() {
        (String::new(), String::new(), script.lacks.clone())
    } else {
        let Trial { failure, link, .. } = run(&attempt.scenario);
        let proves_nothing = || {
            let passes = run(&attempt.control).failure.is_none();
            passes.then(|| "its checks also pass without it".to_owned())
        };
        (attempt.scenario.clone(), link, failure.or_else(proves_nothing))
    };
    Fix {
        condition: attempt.condition.clone(),
        summary: attempt.summary.clone(),
        deployment: case.deployment,
        unknowns: attempt.rendered.unknowns.clone(),
        legend: attempt.rendered.legend.clone(),
        steps: attempt.rendered.steps.clone(),
        manual: attempt.rendered.manual.clone(),
        commands: attempt.rendered.commands.clone(),
        scenario,
        link,
        failure,
        outcome: attempt.outcome.clone(),
    }
}
