//! What the three causes of a refused certificate share: how sure each is, and whose it is.

mod refusal;
mod staging;

use std::collections::BTreeSet;

pub(super) use self::refusal::{Link, Owner, Refusal, is_listed, may_be_etcds};
pub(super) use self::staging::{AUTHORITY, Stage, assume_https};
use super::surroundings::{has_other_error, has_other_failure, likely_if};
use super::{Account, Strength, certificate_expired, certificate_san, certificate_untrusted};
use crate::report::case::Case;
use crate::report::cluster::Who;
use crate::report::facts::{Event, Failure, Symptom, Voice, What};
use crate::report::words::{capitalised, listed};

/// The alert that the other side sends for any flaw. The reason is only in its own log.
pub(super) const ALERT: Symptom = refused(&["remote error: tls: bad certificate"]);

const REFUSALS: [Symptom; 4] =
    [ALERT, certificate_expired::REFUSED, certificate_san::REFUSED, certificate_untrusted::REFUSED];

pub(super) const RISK: &str = "No data is at risk. Members keep the connections that they have, \
                               so a restart can turn one member's trouble into an outage.";

pub(super) const fn refused(wordings: &'static [&'static str]) -> Symptom {
    Symptom::new(wordings).only_if(may_be_etcds).said_by(Voice::Client).with_record().rival()
}

/// A certificate that is turned down, and what the report shows of it.
pub(crate) struct Fault<'a> {
    pub refusal: Refusal<'a>,
    pub strength: Strength,
    /// The members that have such a certificate, as far as the report names them.
    pub members: Vec<Who>,
    /// Whether the report shows a refusal, and not its reason.
    pub is_guess: bool,
    healed: Option<&'a Event>,
}

/// `reason` is the cause's own error, and `spoken` the reporter's words for it.
pub(super) fn fault<'a>(case: &Case<'a>, reason: &Symptom, spoken: &Symptom) -> Option<Fault<'a>> {
    let refusals = |symptom: &Symptom| -> Vec<Refusal<'a>> {
        case.all(|what| symptom.is(what)).map(Refusal::new).collect()
    };
    if let Some(fault) = Fault::new(case, &refusals(reason), false) {
        return Some(fault);
    }
    if case.has(|what| is_refusal(what) && !ALERT.is(what)) {
        return None;
    }
    if case.has(|what| ALERT.is(what)) {
        return Fault::new(case, &refusals(&ALERT), true).filter(|_| suspect(case) == reason);
    }
    Fault::new(case, &refusals(spoken), false)
}

fn is_refusal(what: &What) -> bool {
    REFUSALS.iter().any(|symptom| symptom.is(what))
}

/// The likeliest reason for an alert that comes with no reason.
fn suspect(case: &Case<'_>) -> &'static Symptom {
    let is_told = |spoken: Symptom| case.has(|what| spoken.is(what));
    if hang_up(case).is_some() {
        &certificate_san::REFUSED
    } else if is_told(certificate_expired::SPOKEN) {
        &certificate_expired::REFUSED
    } else if is_told(certificate_san::SPOKEN) {
        &certificate_san::REFUSED
    } else {
        &certificate_untrusted::REFUSED
    }
}

/// A peer that closes the connection without an alert. etcd does so when it checks a caller's
/// address, which is after the handshake. For any other flaw, Go sends an alert.
pub(super) fn hang_up<'a>(case: &Case<'a>) -> Option<&'a Event> {
    let last = case.health.unreachable.values().filter_map(|events| events.last().copied());
    last.filter(|event| event.message.trim_end_matches(')').ends_with(": EOF"))
        .min_by_key(|event| event.origin)
}

/// Whether peers reject this member, so that it campaigns for ever even in a healthy cluster.
pub(super) fn shuts_out(case: &Case<'_>) -> bool {
    let widest = if hang_up(case).is_some() { Link::EitherPort } else { Link::Peer };
    case.all(is_refusal).any(|event| [Link::Peer, widest].contains(&Refusal::new(event).link))
        && !has_other_failure(case, &[Failure::Tls])
}

impl<'a> Fault<'a> {
    fn new(case: &Case<'a>, refusals: &[Refusal<'a>], is_guess: bool) -> Option<Self> {
        let rank = |it: &&Refusal<'a>| (it.event.hearsay, it.link, it.owner);
        let best = refusals.iter().min_by_key(rank)?;
        let alike: Vec<&Refusal<'a>> =
            refusals.iter().filter(|other| rank(other) == rank(&best)).collect();
        let members: BTreeSet<Who> = alike.iter().filter_map(|it| it.member(case)).collect();
        let last = alike[alike.len() - 1];
        let healed = Some(last).filter(|it| it.link == Link::Peer).and_then(|it| healing(case, it));
        let mut fault = Self {
            refusal: *best,
            strength: Strength::Conceivable,
            members: members.into_iter().collect(),
            is_guess,
            healed,
        };
        fault.strength = match (fault.judge(case, alike.len() > 1), healed) {
            (strength, None) => strength,
            (Strength::Proven, Some(_)) if !best.is_servers => Strength::Over,
            (_, Some(_)) => return None,
        };
        Some(fault)
    }

    fn judge(&self, case: &Case<'_>, is_repeated: bool) -> Strength {
        let Refusal { event, link, is_servers, .. } = self.refusal;
        let stands_alone = !has_other_error(case, &REFUSALS)
            && !has_other_failure(case, &[Failure::Tls])
            && case.health.said_down.is_none();
        let is_sure = !event.hearsay && !self.is_guess;
        let peers_suffer = case.health.outage.is_some() || !case.health.unreachable.is_empty();
        match link {
            // A single rejected connection may come from a stranger, and not from a member.
            Link::Peer if is_servers && !is_repeated && !peers_suffer => likely_if(stands_alone),
            // A new pod's name resolves a little later than it starts.
            Link::Peer if is_servers && event.record.contains("lookup ") => likely_if(stands_alone),
            Link::Peer | Link::File => Strength::proven_if(is_sure),
            // Expiry is a fault of the certificate itself. A wrong name or authority may be the
            // client's mistake.
            Link::Client if is_sure && self.refusal.owner == Owner::Dialled => {
                let has_run_out = certificate_expired::REFUSED.is(&event.what)
                    && !certificate_expired::is_early(event);
                if has_run_out { Strength::Proven } else { likely_if(stands_alone) }
            }
            // One client with a bad certificate is no fault of the cluster's.
            _ if is_servers => {
                let is_felt = is_repeated || case.has(|what| *what == What::TimedOut);
                let is_slow = case.has(|what| *what == What::LateHeartbeat);
                if stands_alone && is_felt && !is_slow { Strength::Likely } else { Strength::Faint }
            }
            _ => likely_if(stands_alone),
        }
    }

    pub(super) fn title(&self, case: &Case<'_>, flaw: &str) -> String {
        capitalised(&format!("{} {flaw}", self.certificate(case)))
    }

    /// A phrase that says whose certificate it is, for use in a sentence.
    fn certificate(&self, case: &Case<'_>) -> String {
        let names: Vec<String> =
            self.members.iter().take(4).map(|&who| case.title(Some(who))).collect();
        match (self.refusal.link, self.refusal.owner) {
            (Link::EitherPort, _) if self.refusal.is_a_clients(case) => {
                "the certificate of a client or a peer".into()
            }
            _ if self.refusal.is_a_clients(case) => "the certificate of a client".into(),
            (Link::Unsaid, _) => "a certificate".into(),
            (Link::File, _) => "one of etcd's certificates".into(),
            _ if names.len() > 1 => format!("each certificate of {}", listed(&names)),
            _ if names.len() == 1 => format!("the certificate of {}", names[0]),
            (Link::Peer, Owner::Dialled | Owner::Caller) => "the certificate of a peer".into(),
            _ => "the certificate of the member".into(),
        }
    }

    /// Begins the explanation. `flaw` follows "because it", such as "has expired".
    pub(super) fn account(&self, case: &Case<'_>, flaw: &str) -> Account {
        let Refusal { event, link, owner, is_servers } = self.refusal;
        let certificate = self.certificate(case);
        let checker = match (link, owner) {
            (Link::Peer, Owner::Writer) => "A peer".into(),
            (Link::Client, Owner::Writer) if !is_servers => "etcd".into(),
            (Link::Client, Owner::Writer | Owner::Dialled) => "A client".into(),
            (_, Owner::Writer) => "the other side".into(),
            _ => case.title(case.author(event)),
        };
        let mut account = Account::default();
        let opening = match link {
            _ if self.is_guess => format!("{checker} refuses {certificate} []."),
            Link::File => format!("kubeadm finds that {certificate} {flaw} []."),
            Link::Unsaid => format!(
                "The report says that a certificate {flaw} []. It does not show whose it is, or \
                 that etcd uses it."
            ),
            _ => format!("{checker} refuses {certificate}, because it {flaw} []."),
        };
        account.say(opening, &[event.origin]);
        if self.is_guess {
            account.say(
                "`bad certificate` is the other side's answer, and only that side logs the \
                 reason. The certificate may come from another authority, lack a name, or have \
                 expired.",
                &[],
            );
        }
        if is_servers && link != Link::Peer {
            account.say("If only that caller fails, the cluster itself is well.", &[]);
        }
        if link == Link::Peer && !case.health.campaign.is_empty() {
            let origin = case.health.campaign[0].origin;
            account.say(
                "A member that cannot connect calls elections in vain [], though its peers run \
                 and may have a leader. Do not force a new cluster.",
                &[origin],
            );
        }
        if let Some(healed) = self.healed {
            account
                .say("The members have connected since [], so this may be over.", &[healed.origin]);
        }
        account
    }

    pub(super) fn settle(&self, otherwise: &'static str) -> &'static str {
        if self.is_guess {
            "Paste the log of the other side, member or client: its `x509:` error has the reason."
        } else {
            otherwise
        }
    }
}

/// The line that shows the two ends connected after their last refusal.
fn healing<'a>(case: &Case<'a>, last: &Refusal<'a>) -> Option<&'a Event> {
    let other = last.other_end(case);
    let mut active = case.all(|what| matches!(what, What::PeerActive { .. }));
    let reconnected = active.find(|event| {
        event.stream == last.event.stream
            && (other.is_none() || case.peer(event) == other)
            && event.is_after(last.event)
    });
    reconnected.or_else(|| case.recovery(last.event).filter(|_| last.owner == Owner::Writer))
}
