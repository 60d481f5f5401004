//! Finds out who leads and who is a member, from the members' logs and by asking them.

use super::Run;
use crate::cli::replay::linux::host::{HostId, Port};
use crate::cli::replay::linux::stop::{Done, Stop, fail};
use raftlab::etcd::expand_references;
use raftlab::scenario::{NodeIs, NodeRef};
use serde_json::Value;
use std::cmp::Reverse;

#[derive(Clone)]
pub struct Member {
    pub id: u64,
    /// The host at one of its peer URLs.
    pub host: Option<HostId>,
    pub is_learner: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Status {
    pub leader: u64,
    pub term: u64,
    pub commit: u64,
    /// The applied index, which etcd does not report before 3.4.
    pub applied: Option<u64>,
}

impl Run<'_> {
    pub(super) fn named(&self, name: &str) -> Option<HostId> {
        self.hosts.iter().position(|host| host.name == name)
    }

    /// `None` if nobody holds the role.
    pub(super) fn look_up(&mut self, node: &NodeRef) -> Done<Option<HostId>> {
        Ok(match node {
            NodeRef::Name(name) => self.named(name),
            NodeRef::Bound(name) => self.bound.get(name).copied(),
            NodeRef::Leader => self.leader(),
            NodeRef::Follower(rank) => {
                let Some(leader) = self.leader() else { return Ok(None) };
                let members = self.members()?.unwrap_or_default();
                let follows = |host: &HostId| {
                    let is_member = members.iter().any(|member| member.host == Some(*host));
                    *host != leader && is_member && self.hosts[*host].running().next().is_some()
                };
                (0..self.hosts.len()).filter(follows).nth(usize::from(*rank) - 1)
            }
        })
    }

    pub(super) fn node(&mut self, node: &NodeRef) -> Done<HostId> {
        self.look_up(node)?.ok_or_else(|| Stop::Failed(format!("nobody is {node}")))
    }

    pub(super) fn leader(&self) -> Option<HostId> {
        let leads = |host: &HostId| self.hosts[*host].role() == Some(NodeIs::Leader);
        (0..self.hosts.len()).filter(leads).max_by_key(|host| self.hosts[*host].term())
    }

    /// The members, as the leader lists them, or else the host with the highest term that answers.
    /// While no member is awake, the last answer is used. `None` if some are awake and none
    /// answers.
    pub(super) fn members(&mut self) -> Done<Option<Vec<Member>>> {
        let (leader, mut hosts) = (self.leader(), (0..self.hosts.len()).collect::<Vec<_>>());
        hosts.sort_by_key(|host| (Some(*host) != leader, Reverse(self.hosts[*host].term())));
        let mut is_known =
            self.hosts.iter().all(|it| it.awake().is_none_or(|it| it.state.is_none()));
        for host in hosts {
            if let Some(members) = self.members_on(host)? {
                (self.members, is_known) = (members, true);
                break;
            }
        }
        for member in &self.members {
            if let Some(host) = member.host {
                self.hosts[host].member = Some(member.id);
            }
        }
        Ok(is_known.then(|| self.members.clone()))
    }

    /// Asks a host for its list of members. It uses the peer port, which answers even while clients
    /// are not served.
    pub(super) fn members_on(&self, viewer: HostId) -> Done<Option<Vec<Member>>> {
        let host_of = |url: &Value| {
            let url = self.network.addresses.as_written(url.as_str()?);
            let (address, _) = url.split_once("://")?.1.rsplit_once(':')?;
            let is_local = ["localhost", "127.0.0.1"].contains(&address);
            self.network.addresses.host_once_at(address).or(is_local.then_some(viewer))
        };
        let member = |member: &Value| {
            let host = member["peerURLs"].as_array()?.iter().find_map(host_of);
            Some(Member {
                id: member["id"].as_u64()?,
                host,
                is_learner: member["isLearner"] == true,
            })
        };
        let answer = self.ask(viewer, Port::Peer, "/members", "")?;
        let members = answer.and_then(|list| list.as_array()?.iter().map(member).collect());
        Ok(members.filter(|members: &Vec<Member>| !members.is_empty()))
    }

    pub(super) fn status(&self, host: HostId) -> Done<Option<Status>> {
        let gateway = match self.hosts[host].awake().map(|server| server.version.line()) {
            Some(line) if line < (3, 3) => "v3alpha",
            Some((3, 3)) => "v3beta",
            _ => "v3",
        };
        let answer =
            self.ask(host, Port::Client, &format!("/{gateway}/maintenance/status"), "{}")?;
        Ok(answer.and_then(|answer| {
            let number = |key: &str| answer[key].as_str()?.parse().ok();
            let (leader, applied) = (number("leader").unwrap_or(0), number("raftAppliedIndex"));
            Some(Status {
                leader,
                term: number("raftTerm")?,
                commit: number("raftIndex")?,
                applied,
            })
        }))
    }

    fn ask(&self, host: HostId, port: Port, path: &str, body: &str) -> Done<Option<Value>> {
        match self.hosts[host].awake().and_then(|server| server.endpoint(port)) {
            Some(endpoint) => self.network.on(host, || endpoint.ask(path, body)),
            None => Ok(None),
        }
    }

    pub(super) fn is_settled(&mut self) -> Done<bool> {
        let Some(leader) = self.leader().filter(|it| self.hosts[*it].awake().is_some()) else {
            return Ok(false);
        };
        // Ask only members for their status, because in 3.4 a removed member would panic.
        let members = self.members()?.unwrap_or_default();
        let Some(leader_id) = members.iter().find(|it| it.host == Some(leader)).map(|it| it.id)
        else {
            return Ok(false);
        };
        let Some(wanted) = self.status(leader)? else { return Ok(false) };
        let is_applied = |status: Status| status.applied.is_none_or(|it| it == wanted.commit);
        for host in members.iter().filter_map(|member| member.host) {
            let agrees = |status: Status| {
                (status.leader, status.term, status.commit)
                    == (leader_id, wanted.term, wanted.commit)
                    && is_applied(status)
            };
            if self.hosts[host].awake().is_some() && !self.status(host)?.is_some_and(agrees) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn peer_url(&self, host: HostId) -> String {
        format!("http://{}:{}", self.network.addresses.written(host), Port::Peer as u16)
    }

    pub(super) fn client_url(&self, host: HostId) -> String {
        format!("http://{}:{}", self.network.addresses.written(host), Port::Client as u16)
    }

    /// `@N.peer`, `@N.client` or `@N.ip`. `None` for another property.
    pub(super) fn url(&self, host: HostId, property: &str) -> Option<String> {
        match property {
            "peer" => Some(self.peer_url(host)),
            "client" => Some(self.client_url(host)),
            "ip" => Some(self.network.addresses.places[host].ip.to_string()),
            _ => None,
        }
    }

    pub(super) fn member_id(&mut self, host: HostId) -> Done<String> {
        self.members()?;
        let host = &self.hosts[host];
        match host.member {
            Some(id) => Ok(format!("{id:x}")),
            None => fail(format!("no member has been seen at {}'s address", host.name)),
        }
    }

    /// Fills in `@N.peer`, `@N.client` and `@N.id`.
    pub(super) fn expand(&mut self, text: &str) -> Done<String> {
        expand_references(text, |name, property, may_be_text| {
            if property == "ip" && !self.header.settings().is_on("tls") {
                return Ok(None);
            }
            let role = NodeRef::role(name).unwrap_or_else(|| NodeRef::Bound(name.to_owned()));
            match self.named(name).map_or_else(|| self.look_up(&role), |host| Ok(Some(host)))? {
                Some(host) => {
                    self.url(host, property).map_or_else(|| self.member_id(host), Ok).map(Some)
                }
                None if may_be_text => Ok(None),
                None => fail(format!("nobody is @{name}")),
            }
        })
    }
}
