//! The lines worth telling, each as a sentence. What several members log alike is told once.

use std::collections::{BTreeMap, BTreeSet};

use super::{Entry, History};
use crate::limits::TIMELINE_MOMENTS;
use crate::report::answer::{Moment, MomentKind, Note};
use crate::report::cluster::Who;
use crate::report::facts::{Id, Symptom, What};
use crate::report::words::sentences;

pub(super) fn tell(history: &History<'_>, warnings: &mut Vec<Note>) -> Vec<Moment> {
    let mut teller = Teller {
        history,
        moments: Vec::new(),
        told: BTreeSet::new(),
        campaigns: BTreeMap::new(),
        stopping: BTreeSet::new(),
        has_led: false,
    };
    history.entries.iter().for_each(|entry| teller.read(entry));
    let mut moments = teller.moments;
    if moments.len() > TIMELINE_MOMENTS {
        let left_out =
            moments.drain(TIMELINE_MOMENTS / 2..moments.len() - TIMELINE_MOMENTS / 2).count();
        warnings.push(Note {
            origin: None,
            text: format!("The history is long, so {left_out} events in its middle are left out."),
        });
    }
    moments
}

struct Teller<'a> {
    history: &'a History<'a>,
    moments: Vec<Moment>,
    /// Sentences that are not told again, until the member that they are about starts or reconnects.
    told: BTreeSet<(Option<Who>, String)>,
    /// Each member's run of elections: its moment, its first term, and its length.
    campaigns: BTreeMap<Option<Who>, (usize, u64, usize)>,
    /// Members that have been told to stop, and so lose contact with everyone.
    stopping: BTreeSet<Option<Who>>,
    /// Until some member leads or campaigns, `added member` only lists the founders.
    has_led: bool,
}

impl Teller<'_> {
    fn read(&mut self, entry: &Entry<'_>) {
        use MomentKind::*;
        let case = self.history.case;
        let (own, peer) = (entry.who, case.peer(entry.event));
        let name = || case.title(own);
        let other = |id: Id| case.title(case.cluster.with_id(id));
        let lost = |id: Id| format!("Contact with {} is lost", other(id));
        match &entry.event.what {
            What::Started { restart } => {
                self.forget(own);
                self.push(
                    entry,
                    own,
                    Start,
                    format!(
                        "{} {}",
                        name(),
                        if *restart { "restarts" } else { "starts with an empty log" }
                    ),
                );
            }
            What::Signal => {
                self.stopping.insert(own);
                self.push(entry, own, Stop, format!("{} is told to stop", name()))
            }
            What::Exited { code } => {
                self.push(entry, own, Stop, format!("{} exits with code {code}", name()))
            }
            What::Campaign { term, pre_vote } => self.campaign(entry, *term, *pre_vote),
            What::Leader { leader, term } => {
                self.has_led = true;
                self.campaigns.remove(&own);
                self.once(
                    entry,
                    None,
                    peer,
                    Leader,
                    format!("{} leads term {term}", other(*leader)),
                );
            }
            What::SteppedDown => self.push(
                entry,
                own,
                Trouble,
                format!("{} steps down: it no longer hears a quorum", name()),
            ),
            What::HandOver { to } => self.once(
                entry,
                own,
                own,
                Election,
                format!("{} hands over to {}", name(), other(*to)),
            ),
            What::MemberAdded { id, .. } if self.has_led => self.once(
                entry,
                None,
                peer,
                Membership,
                format!("{} is added, as {id}", other(*id)),
            ),
            What::MemberAdded { id, .. } => {
                _ = self.told.insert((None, format!("{} is added, as {id}", other(*id))))
            }
            What::MemberRemoved { id } => self.once(
                entry,
                None,
                peer,
                Membership,
                format!("{} is removed, as {id}", other(*id)),
            ),
            What::Promoted { id: Some(id) } => self.once(
                entry,
                None,
                case.cluster.with_id(*id),
                Membership,
                format!("{} is promoted to voter", other(*id)),
            ),
            What::ReconfigRefused { .. } => self.once(
                entry,
                own,
                own,
                Trouble,
                format!("{} refuses a membership change", name()),
            ),
            What::PeerInactive { peer: id } if !self.stopping.contains(&own) => {
                self.once(entry, peer, peer, Trouble, lost(*id))
            }
            What::PeerActive { peer: id } => _ = self.told.remove(&(peer, lost(*id))),
            What::SlowSync { .. } => self.once(
                entry,
                own,
                own,
                Trouble,
                format!("{} begins to warn of slow disk syncs", name()),
            ),
            What::ClusterMismatch { .. } => self.once(
                entry,
                own,
                own,
                Trouble,
                format!("{} hears from another cluster", name()),
            ),
            What::PublishTimedOut { .. } => self.once(
                entry,
                own,
                own,
                Trouble,
                format!("{} cannot announce itself, so it serves no client", name()),
            ),
            What::Banner => self.forget(own),
            fatal if fatal.is_fatal() => {
                self.once(entry, own, own, Stop, format!("{} ends: {}", name(), ending(fatal)))
            }
            _ => {}
        }
    }

    fn forget(&mut self, who: Option<Who>) {
        self.campaigns.remove(&who);
        self.stopping.remove(&who);
        if who.is_some() {
            let about: Vec<_> = self
                .told
                .range((who, String::new())..)
                .take_while(|(about, _)| *about == who)
                .cloned()
                .collect();
            about.iter().for_each(|told| _ = self.told.remove(told));
        }
    }

    fn campaign(&mut self, entry: &Entry<'_>, term: u64, pre_vote: bool) {
        let name = self.history.case.title(entry.who);
        let Some((moment, first, count)) = self.campaigns.get_mut(&entry.who) else {
            self.campaigns.insert(entry.who, (self.moments.len(), term, 1));
            let text = if pre_vote {
                format!("{name} asks whether it could win an election")
            } else {
                format!("{name} stands for election in term {term}")
            };
            return self.push(entry, entry.who, MomentKind::Election, text);
        };
        *count += 1;
        self.moments[*moment].text = sentences(&match (*count, pre_vote) {
            (_, true) => format!("{name} asks {count} times whether it could win an election"),
            (_, false) => {
                format!("{name} stands for election {count} times, from term {first} to {term}")
            }
        });
    }

    fn once(
        &mut self,
        entry: &Entry<'_>,
        until_news_of: Option<Who>,
        about: Option<Who>,
        kind: MomentKind,
        text: String,
    ) {
        if self.told.insert((until_news_of, text.clone())) {
            self.push(entry, about, kind, text);
        }
    }

    fn push(&mut self, entry: &Entry<'_>, about: Option<Who>, kind: MomentKind, text: String) {
        let time = jiff::Timestamp::from_microsecond(entry.time).ok().filter(|_| entry.time != 0);
        self.moments.push(Moment {
            at_ms: self.history.at_ms(entry.time),
            time: time.map(|time| {
                let time = jiff::tz::Offset::UTC.to_datetime(time);
                format!(
                    "{:02}-{:02} {:02}:{:02}:{:02}.{:03}",
                    time.month(),
                    time.day(),
                    time.hour(),
                    time.minute(),
                    time.second(),
                    time.millisecond()
                )
            }),
            member: self.history.index(about),
            kind,
            text: sentences(&text),
            origin: entry.event.origin,
        });
    }
}

fn ending(what: &What) -> &'static str {
    match what {
        What::LogLost { .. } => "its log lacks entries that it had acknowledged",
        What::Symptom(Symptom { ending: Some(ending), .. }) => ending,
        What::RemovedSelf => "it has been removed",
        What::AddressInUse { .. } => "its port is taken",
        What::CountUnequal | What::JoinRefused | What::PeerUrlsUnmatched => {
            "its list of members is not the cluster's"
        }
        _ => "its settings are wrong",
    }
}
