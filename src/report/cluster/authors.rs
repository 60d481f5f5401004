//! Finds which member wrote each log, also when it gives only an ID or only a host.

use std::collections::BTreeSet;

use super::{Cluster, Member, Who, name_of};
use crate::report::facts::{Event, Facts, Key, What};

const STREAMS_MAX: usize = 1000;

impl Cluster {
    pub(super) fn note_streams(&mut self, facts: &Facts) {
        self.by_stream = vec![None; facts.streams.len()];
        for (index, profile) in facts.profiles.iter().enumerate() {
            if let Some(stream) = profile.stream {
                self.by_stream[stream] = self.by_profile[index].or(self.by_stream[stream]);
            }
        }
        let mut is_etcds = vec![false; facts.streams.len()];
        for event in facts.events.iter().filter(|event| !event.what.is_a_clients()) {
            is_etcds[event.stream] = true;
            self.by_stream[event.stream] = self.author(event);
        }
        for (index, stream) in
            facts.streams.iter().enumerate().filter(|(index, _)| is_etcds[*index]).take(STREAMS_MAX)
        {
            let named = || self.named(&stream.words());
            self.by_stream[index] = self.by_stream[index].or_else(named).or_else(|| {
                let lone = facts
                    .profiles
                    .iter()
                    .enumerate()
                    .filter(|(_, profile)| !profile.suggested)
                    .map(|(index, _)| self.by_profile[index]);
                let owners: BTreeSet<Who> = lone.flatten().collect();
                // One member's configuration and one log are taken to belong together.
                owners
                    .first()
                    .copied()
                    .filter(|&who| owners.len() == 1 && !self.by_stream.contains(&Some(who)))
            });
            let label = name_of(&stream.label).filter(|_| stream.is_host);
            match self.by_stream[index] {
                Some(who) => self.members[who].absorb(Member { label, ..Member::default() }),
                None => self.by_stream[index] = self.note(Member { label, ..Member::default() }),
            }
        }
    }

    pub(super) fn name_authors(&mut self, facts: &Facts) {
        for (index, profile) in facts.profiles.iter().enumerate() {
            let last = profile.settings.values().map(|setting| setting.origin).max();
            let from = facts.events.partition_point(|event| Some(event.origin) < last);
            let mut after = facts.events[from..].iter().take(200);
            let own =
                after.find(|event| Some(event.stream) == profile.stream && event.by.is_some());
            self.merge(own.and_then(|event| self.author(event)), self.by_profile[index]);
        }
        for (index, stream) in facts.streams.iter().enumerate().take(STREAMS_MAX) {
            let label = stream.words();
            // Only a short heading names the log's author. A longer one may be about another
            // member.
            let words = label.split_whitespace().count();
            if words <= 2 || (words <= 8 && (label.contains("log") || label.contains("journal"))) {
                let author = self.by_stream[index];
                let named =
                    self.only(|who| Some(who) != author && self.members[who].is_named_in(&label));
                self.merge(author, named);
            }
        }
        self.name_the_patient(facts);
    }

    /// Works out which member wrote a failure. People tend to paste the settings of the member that
    /// fails, and to name its pod.
    fn name_the_patient(&mut self, facts: &Facts) {
        let fails = |event: &&Event| {
            event.what.is_fatal() || matches!(event.what, What::PublishTimedOut { .. })
        };
        let Some(failure) = facts.events.iter().find(fails) else { return };
        let is_configured = |who: Who| {
            let mut profiles = facts.profiles.iter().zip(&self.by_profile);
            profiles.any(|(profile, owner)| {
                *owner == Some(who) && !profile.suggested && profile.value(Key::Name).is_some()
            })
        };
        let stopped: Vec<Option<Who>> = (facts.processes.iter())
            .filter(|process| !process.running && failure.what.is_fatal())
            .map(|process| self.running_as(&process.name))
            .collect();
        let patient =
            self.only(is_configured).or_else(|| self.only(|who| stopped.contains(&Some(who))));
        let author = self.author(failure).filter(|&who| self.members[who].label.is_none());
        self.merge(author, patient);
    }

    /// Merges a log's writer with a member that is described without an ID, unless they disagree.
    fn merge(&mut self, author: Option<Who>, described: Option<Who>) {
        let Some((kept, gone)) = author.zip(described).filter(|(a, b)| a != b) else { return };
        let (author, described) = (&self.members[kept], &self.members[gone]);
        let names_differ =
            author.name.as_ref().zip(described.name.as_ref()).is_some_and(|(a, b)| a != b);
        if author.id.is_none()
            || described.id.is_some()
            || names_differ
            || !author.could_be(described)
        {
            return;
        }
        let described = self.members.remove(gone);
        let moved = |who: Who| who - usize::from(who > gone);
        self.members[moved(kept)].absorb(described);
        for who in self.by_profile.iter_mut().chain(&mut self.by_stream).flatten() {
            *who = moved(if *who == gone { kept } else { *who });
        }
    }
}
