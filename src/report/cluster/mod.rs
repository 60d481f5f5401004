//! Who the members are, pieced together from IDs, names and addresses that different lines give.

mod authors;
mod changes;
mod identities;
mod member;
mod voters;

pub(crate) use self::member::Member;
use super::answer::Origin;
use super::facts::{Event, Facts, Id, Key, Profile, What};
use super::text::{placeholder, safe_name};
use super::url::Url;
use crate::limits::REPORT_MEMBERS;

/// An index into [`Cluster::members`].
pub(crate) type Who = usize;

#[derive(Debug, Default)]
pub(crate) struct Cluster {
    pub members: Vec<Member>,
    /// Those in the printed list of members and those added after it, if there is such a list.
    pub listed: Vec<Who>,
    /// How many vote, and the line that says so.
    pub voters: Option<(usize, Origin)>,
    by_profile: Vec<Option<Who>>,
    by_stream: Vec<Option<Who>>,
}

/// `etcd2-1` for Compose's container `lab-etcd2-1`.
fn compose_service(container: &str) -> Option<&str> {
    let (_, service) = container.split_once(['-', '_'])?;
    Some(service).filter(|service| service.ends_with("-1") || service.ends_with("_1"))
}

fn name_of(text: &str) -> Option<String> {
    Some(safe_name(text)).filter(|name| !name.is_empty() && placeholder(text).is_none())
}

/// Whether it is a path as etcd sees it, with nothing left to expand and nothing cut or masked.
fn is_path(text: &str) -> bool {
    let is_literal = |char: char| char.is_alphanumeric() || "/._-+@:,=&#'() ".contains(char);
    text.chars().all(is_literal) && !text.starts_with('-') && !text.contains("...")
}

impl Cluster {
    pub(crate) fn new(facts: &Facts) -> Self {
        let mut cluster = Self::default();
        // Members with IDs are noted first, so that a later bare name or URL can be matched to
        // them.
        for member in identities::identified(facts) {
            cluster.note(member);
        }
        let rows = facts.listings.iter().flat_map(|listing| &listing.rows);
        for row in rows.filter(|row| row.id.is_none()) {
            let (name, peer) = (name_of(&row.name), row.peer_url.clone());
            cluster.note(Member { name, peer, ..Member::default() });
        }
        cluster.by_profile =
            facts.profiles.iter().map(|profile| cluster.note_profile(profile)).collect();
        for process in &facts.processes {
            if cluster.running_as(&process.name).is_none() {
                let service = compose_service(&process.name).filter(|service| {
                    facts.streams.iter().any(|stream| stream.is_host && stream.label == *service)
                });
                let label = Some(service.unwrap_or(&process.name).to_owned());
                cluster.note(Member { label, ..Member::default() });
            }
        }
        for event in &facts.events {
            match &event.what {
                What::Endpoint { url: Some(url), .. } if !url.is_local() => {
                    _ = cluster.note(Member { client: Some(url.clone()), ..Member::default() })
                }
                What::Unreachable { peer: None, address: Some(url), .. }
                | What::Unresolved { address: Some(url) } => {
                    _ = cluster.note(Member { peer: Some(url.clone()), ..Member::default() })
                }
                _ => {}
            }
        }
        cluster.note_streams(facts);
        cluster.name_authors(facts);
        cluster.share_names();
        cluster.note_changes(facts);
        cluster.voters = cluster.count_voters(facts);
        cluster
    }

    pub(crate) fn with_id(&self, id: Id) -> Option<Who> {
        self.members.iter().position(|member| member.id == Some(id))
    }

    /// The latest member with this peer or client URL.
    pub(crate) fn at(&self, url: &Url) -> Option<Who> {
        let has = |own: &Option<Url>| own.as_ref().is_some_and(|own| own.same_socket(url));
        self.members.iter().rposition(|member| has(&member.peer) || has(&member.client))
    }

    pub(crate) fn find(&self, id: Option<Id>, url: Option<&Url>) -> Option<Who> {
        id.and_then(|id| self.with_id(id)).or_else(|| self.at(url?))
    }

    /// The member that lower-case text mentions, if it mentions just one.
    pub(crate) fn named(&self, text: &str) -> Option<Who> {
        self.only(|who| self.members[who].is_named_in(text))
    }

    fn only(&self, is: impl Fn(Who) -> bool) -> Option<Who> {
        let mut found = (0..self.members.len()).filter(|&who| is(who));
        found.next().filter(|_| found.next().is_none())
    }

    /// The member in a pod or container of this name.
    pub(crate) fn running_as(&self, process: &str) -> Option<Who> {
        let name = process.to_lowercase();
        let replica = compose_service(&name);
        let service = replica.and_then(|replica| Some(replica.rsplit_once(['-', '_'])?.0));
        let names = [Some(name.as_str()), name.strip_prefix("etcd-"), replica, service];
        names.into_iter().flatten().find_map(|name| self.named(name))
    }

    /// The member whose log holds this line.
    pub(crate) fn author(&self, event: &Event) -> Option<Who> {
        event.by.and_then(|id| self.with_id(id)).or(self.by_stream[event.stream])
    }

    pub(crate) fn of_profile(&self, index: usize) -> Option<Who> {
        self.by_profile[index]
    }

    fn note(&mut self, new: Member) -> Option<Who> {
        let same_id = new.id.and_then(|id| self.with_id(id));
        let known = same_id.or_else(|| {
            self.members
                .iter()
                .rposition(|member| member.could_be(&new) && member.shares_a_trait(&new))
        });
        if let Some(who) = known {
            self.members[who].absorb(new);
        } else if self.members.len() < REPORT_MEMBERS
            && (new.id.is_some()
                || new.url().is_some()
                || new.name.is_some()
                || new.label.is_some())
        {
            self.members.push(new);
            return Some(self.members.len() - 1);
        }
        known
    }

    fn note_profile(&mut self, profile: &Profile) -> Option<Who> {
        let (name, list) = (profile.value(Key::Name).and_then(name_of), profile.initial_cluster());
        let advertised = profile.peer_url();
        let is_listed =
            list.iter().any(|(_, url)| advertised.as_ref().is_some_and(|own| own.same_socket(url)));
        // An entry with this member's name and another URL is still this member's.
        let own_entry = list.iter().position(|(listed, _)| {
            !is_listed && (Some(listed) == name.as_ref() || list.len() == 1)
        });
        let peer = match own_entry {
            Some(entry) if advertised.as_ref().is_none_or(Url::is_local) => {
                Some(list[entry].1.clone())
            }
            _ => advertised,
        };
        let own = self.note(Member {
            name,
            peer,
            client: profile
                .url(Key::AdvertiseClientUrls)
                .or_else(|| profile.url(Key::ListenClientUrls).filter(|url| !url.is_local())),
            data_dir: profile.value(Key::DataDir).filter(|dir| is_path(dir)).map(str::to_owned),
            ..Member::default()
        });
        for (entry, (name, url)) in list.iter().enumerate() {
            // A member may have a second URL, on the same host.
            let is_repeat = list[..entry]
                .iter()
                .any(|(other, known)| other == name && known.host == url.host && !url.is_local());
            if Some(entry) != own_entry && !is_repeat {
                self.note(Member {
                    name: name_of(name),
                    peer: Some(url.clone()),
                    ..Member::default()
                });
            }
        }
        // An entry with a placeholder spoils the list, but the other entries still name members.
        for (name, peer) in profile.entries().filter(|(_, url)| list.is_empty() && url.is_some()) {
            self.note(Member { name: name_of(&name), peer, ..Member::default() });
        }
        own
    }

    /// Gives both IDs of a member that was removed and added again the same name.
    fn share_names(&mut self) {
        for who in 0..self.members.len() {
            let peer = &self.members[who].peer;
            let twin = self
                .members
                .iter()
                .find(|other| peer.is_some() && other.peer == *peer && other.name.is_some());
            if let Some(twin) = twin.cloned() {
                self.members[who].absorb(Member { id: None, ..twin });
            }
        }
    }
}
