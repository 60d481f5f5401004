//! Too few voters are running.

mod script;

use super::reconfig_refused::JOIN_FAILS;
use super::{
    Account, Finding, Layer, Rule, Strength, apply_stalled, disruptive_rejoin, quorum,
    unexpanded_variable, unstarted_member_blocks_quorum,
};
use crate::report::answer::Origin;
use crate::report::case::Case;
use crate::report::cluster::Who;
use crate::report::facts::SECOND;
use crate::report::facts::{ClaimKind, Event, Failure, Symptom, Voice, What};
use crate::report::words::{counted, number};

pub(super) static RULE: Rule = Rule {
    id: "quorum-lost",
    layer: Layer::Quorum,
    symptoms: &[NOT_RESPONDING, ONE_STOPS, REST_GONE],
    find,
};

const REST_GONE: Symptom = Symptom::new(&[]).about(&[
    &[
        "other|remaining|majority|both",
        "nodes|servers|masters|members",
        "are offline|are down|were down|are gone|went down|are stopped|are unavailable",
    ],
    &[
        "only one|last remaining|sole surviv*",
        "left|surviv*|remain*",
        "node|member|master|server|control plane",
    ],
]);

const ONE_STOPS: Symptom = told!(
    ["reboot", "restart", "stop", "shut", "remov", "delet", "los", "down"],
    r"\b(?:reboot|restart|stop|shut\w*\ ?down|remov|delet|los)\w*\ (?:one|either|any|the\ (?:first|second|other))\b
    | \b(?:one|either)\ (?:\w+\ ){0,4}(?:goes\ down|reboots|is\ (?:rebooted|stopped|removed))"
).about(&[&["scal*", "from 2 to 1|down"]]);

/// Bitnami's start script counts its healthy peers.
pub(super) const NOT_RESPONDING: Symptom =
    Symptom::new(&["Cluster not responding!", "There are no enough active endpoints"])
        .said_by(Voice::Client);

/// A cluster that cannot commit, and the voters that are missing.
struct Outage<'a> {
    case: &'a Case<'a>,
    voters: usize,
    /// The number of voters whose loss ends the quorum.
    too_many: usize,
    /// The voters that are known not to run, and those that merely do not answer.
    down: Vec<Who>,
    silent: Vec<Who>,
    /// How many are down, by the evidence or by the reporter's account.
    known_down: usize,
    /// The message that shows the outage, unless only the reporter tells of it.
    sign: Option<&'a Event>,
    line: Origin,
    /// Whether that line could mean something else, and no other evidence supports it.
    is_faint: bool,
}

fn find<'a>(case: &'a Case<'a>) -> Option<Finding> {
    let outage = Outage::find(case).filter(|outage| !outage.has_another_reason())?;
    let Outage { voters, known_down, .. } = outage;
    let title = if outage.is_short() && case.voters.is_some() && known_down <= voters {
        format!(
            "With {} of {} down, there is no quorum",
            number(known_down),
            counted(voters, "voter")
        )
    } else {
        "Too few voters are running to make a quorum".into()
    };
    let risk = "Committed data is safe as long as the members' data directories are. Forcing a new \
        cluster can lose the latest writes.";
    let settle = "On each of the other members' machines, check that etcd runs: `sudo ss -ltnp | \
        grep 2380`.";
    let script = script::script(case, outage.sign, &[&outage.down[..], &outage.silent].concat());
    outage.account().conclude(outage.strength(), title, risk, settle, script)
}

impl<'a> Outage<'a> {
    fn find(case: &'a Case<'a>) -> Option<Self> {
        let (health, down) = (&case.health, case.voters_down());
        let is_silent =
            |who: &Who| case.is_voter(*who) && !down.contains(who) && !health.up.contains_key(who);
        let silent: Vec<Who> = health.unreachable.keys().copied().filter(is_silent).collect();
        let voters = case.voters.unwrap_or(3).max(1);
        let (too_many, known_down) = (voters - quorum(voters) + 1, case.count_down());
        let may_be_short = known_down.max(down.len() + silent.len()) >= too_many
            && !case.has(|what| matches!(what, What::Leader { .. }));
        let is_failure = |what: &What| {
            matches!(
                what,
                What::TimedOut | What::PublishTimedOut { .. } | What::ReconfigRefused { .. }
            )
        };
        // The one machine that is said to be at fault may be the one that has yet to join.
        let is_joiner = known_down == 1
            && down.is_empty()
            && silent.is_empty()
            && case.has(|what| JOIN_FAILS.is(what));
        let failure = case.first(is_failure).filter(|failure| {
            may_be_short && health.working.is_none() && !(is_joiner && failure.hearsay)
        });
        let plain = health.outage.or(failure).or_else(|| apply_stalled::unexplained(case));
        let unanswered =
            case.first(|what| *what == What::JoinUnanswered || NOT_RESPONDING.is(what));
        let told = case.claim(|kind| kind == ClaimKind::QuorumLost).map(|claim| claim.origin);
        let told = told.or(health
            .said_down
            .map(|(_, line)| line)
            .filter(|_| known_down >= too_many && case.voters.is_some() && !is_joiner));
        let one_of_two = case.first(|what| ONE_STOPS.is(what)).filter(|_| case.voters == Some(2));
        let told =
            told.or(one_of_two.or(case.first(|what| REST_GONE.is(what))).map(|event| event.origin));
        let sign = plain.or(unanswered);
        let line = sign.map(|sign| sign.origin).or(told)?;
        let is_told_lost = case.claim(|kind| kind == ClaimKind::QuorumLost).is_some();
        let is_faint =
            plain.is_none() && (known_down < too_many || sign.is_none() && !is_told_lost);
        (plain.is_some() || health.working.is_none()).then_some(Self {
            case,
            voters,
            too_many,
            down,
            silent,
            known_down,
            sign,
            line,
            is_faint,
        })
    }

    fn is_short(&self) -> bool {
        self.known_down >= self.too_many
    }

    fn missing(&self) -> usize {
        self.known_down + self.silent.len()
    }

    fn is_shown_by(&self, is: impl Fn(&What) -> bool) -> bool {
        self.sign.is_some_and(|sign| is(&sign.what))
    }

    fn has_another_reason(&self) -> bool {
        let (case, health) = (self.case, &self.case.health);
        // A member that is shut out campaigns for ever too, whatever the cluster does.
        let is_shut_out = super::certificates::shuts_out(case)
            || case.has(|what| matches!(what, What::ClusterMismatch { .. } | What::RemovedSelf))
            || unexpanded_variable::logged(case).is_some();
        let is_refusal = self.is_shown_by(|what| *what == What::V2NoLeader)
            && case.has(|what| matches!(what, What::Asked { .. }));
        let up = health.up.keys().filter(|who| case.is_voter(**who)).count();
        let are_enough_up = up >= quorum(self.voters) && case.voters.is_some();
        let is_one_probe =
            self.is_shown_by(|what| matches!(what, What::Endpoint { .. })) && case.voters.is_none();
        let is_bare_error = health.campaign.is_empty()
            && self.missing() == 0
            && (case.has_unrelated_trouble() || is_one_probe);
        self.voters == 1
            || is_bare_error
            || (disruptive_rejoin::told(case).is_some() && self.missing() < self.too_many)
            || (!self.is_short() && (is_shut_out || is_refusal || are_enough_up))
    }

    fn suspects_network(&self) -> bool {
        let health = &self.case.health;
        let is_blocked = |who: &Who| {
            health.unreachable[who].iter().any(|event| event.failure() != Failure::Refused)
        };
        let told = self.case.claim(|kind| matches!(kind, ClaimKind::Network | ClaimKind::Founding));
        self.silent.iter().any(is_blocked)
            && (health.never_worked() && !self.is_short() || told.is_some() && self.known_down == 0)
    }

    fn strength(&self) -> Strength {
        let case = self.case;
        let fails_to_publish =
            self.is_shown_by(|what| matches!(what, What::PublishTimedOut { .. }));
        if self.is_faint {
            Strength::Faint
        } else if unstarted_member_blocks_quorum::ghost(case).is_some() || self.suspects_network() {
            Strength::Conceivable
        } else if self.is_short() {
            Strength::proven_if(self.sign.is_some_and(|sign| self.is_beyond_doubt(sign)))
        } else if self.missing() > 0
            || case.health.campaign.len() > 2
            || fails_to_publish && case.voters.is_some()
        {
            Strength::Likely
        } else {
            Strength::Conceivable
        }
    }

    /// Whether the outage is certain, and the missing voters are its cause and still missing.
    fn is_beyond_doubt(&self, sign: &Event) -> bool {
        let (case, health, too_many) = (self.case, &self.case.health, self.too_many);
        let is_said = |line: &Origin| case.facts.claims.iter().any(|claim| claim.origin == *line);
        let lines: Vec<Origin> = self.down.iter().map(|who| health.down[who]).collect();
        let is_by_account = lines.iter().filter(|line| !is_said(line)).count() < too_many;
        // If every member is said to have been stopped, some must have been started again, or there
        // would be no log.
        let may_be_back = case.claim(|kind| kind == ClaimKind::Back).is_some()
            || case.voters.is_some_and(|voters| case.count_down() >= voters);
        // A firewall refuses connections too, and so does a member that other trouble keeps
        // restarting.
        let has_rival = case.has_unrelated_trouble()
            || case.has(|what| what.is_fatal() || matches!(what, What::Exited { code: 1 | 2 }))
            || case.claim(|kind| kind == ClaimKind::Network).is_some()
            || case.all(|what| matches!(what, What::SlowSync { .. })).count() > 1;
        // "The master went down" may be said of the very member that logs this.
        let is_uncorroborated = lines.is_empty() && health.unreachable.is_empty();
        let is_vague = matches!(sign.what, What::TimedOut | What::JoinUnanswered)
            || NOT_RESPONDING.is(&sign.what);
        let is_in_doubt = sign.hearsay
            || is_vague
            || is_uncorroborated
            || self.is_last_to_stop(sign)
            || has_rival
            || health.never_worked()
            || (is_by_account && may_be_back);
        !is_in_doubt && (case.voters.is_some() || case.count_down() > 1)
    }

    /// Whether the elections are only those of the last member to stop in a shutdown of the whole
    /// cluster.
    fn is_last_to_stop(&self, sign: &Event) -> bool {
        let last = self.case.facts.events.iter().rfind(|it| {
            it.stream == sign.stream
                && matches!(it.what, What::Signal | What::Banner | What::Started { .. })
        });
        let stop = last.filter(|it| it.what == What::Signal).and_then(|it| it.time);
        stop.zip(sign.time).is_some_and(|(stop, began)| (0..60 * SECOND).contains(&(stop - began)))
    }

    fn account(&self) -> Account {
        let Self { case, voters, ref down, ref silent, .. } = *self;
        let health = &case.health;
        let mut account = Account::default();
        let canvassing =
            health.campaign.iter().find(|event| matches!(event.what, What::VoteRequest { .. }));
        match canvassing.or(health.campaign.first()) {
            Some(event) => account.say(
                format!("{} calls elections and wins none [].", case.title(case.author(event))),
                &[event.origin],
            ),
            None if self.is_shown_by(|what| *what == What::JoinUnanswered) => account
                .say("A member wants to join, and none of its peers answers [].", &[self.line]),
            None if self.is_shown_by(|what| NOT_RESPONDING.is(what)) => {
                account.say("A member's start script finds too few healthy peers [].", &[self.line])
            }
            None if self.sign.is_none() => {
                account.say("By your account, the quorum is lost [].", &[self.line])
            }
            None => account.say("The cluster does not commit [].", &[self.line]),
        }
        if case.voters.is_some() {
            account.say(
                format!(
                    "With {} registered, running or not, it needs {}.",
                    counted(voters, "voter"),
                    number(quorum(voters))
                ),
                &[],
            );
        }
        for who in down.iter().take(4) {
            account.say(format!("{} is down [].", case.title(Some(*who))), &[health.down[who]]);
        }
        if let Some((count, origin)) = health.said_down.filter(|(count, _)| *count > down.len()) {
            account.say(
                format!("By your account, {} went down [].", counted(count, "machine")),
                &[origin],
            );
        }
        for who in silent.iter().take(2) {
            account.say(
                format!("{} does not answer [].", case.title(Some(*who))),
                &[health.unreachable[who][0].origin],
            );
        }
        if health.never_worked() {
            account.say(
                "This cluster has never had a leader: a new one also waits until a majority has \
                 started.",
                &[],
            );
        }
        account
    }
}
