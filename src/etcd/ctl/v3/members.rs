//! The v3 client's `member` commands and `move-leader`.

use super::{BAD_ARGUMENTS, Client, Flow, header};
use crate::etcd::ctl::joining_variables;
use crate::etcd::go;
use crate::etcd::id::Id;
use crate::etcd::log::Json;
use crate::etcd::membership::{Member, Reconfiguration};
use crate::etcd::rpc::{Reply, Request};
use crate::etcd::url::Url;
use crate::etcd::version::Change;

impl Client<'_, '_> {
    pub(super) fn member_list(&mut self) -> Flow {
        let may_be_stale = self.has(Change::RestoreOnlyInEtcdutl) && !self.is_linearizable()?;
        let linearizable = self.has(Change::LinearizableMemberList) && !may_be_stale;
        let reply = self.request(Request::MemberList { linearizable })?;
        let learners = self.has(Change::Learners);
        let row = |member: &Member| {
            let status = if member.is_started() { "started" } else { "unstarted" }.to_owned();
            let (peers, clients) =
                (go::join(&member.peer_urls, ","), go::join(&member.client_urls, ","));
            let columns = [member.id.to_string(), status, member.name.clone(), peers, clients];
            columns.into_iter().chain(learners.then(|| member.is_learner.to_string())).collect()
        };
        let headings = format!(
            "ID,status,name,peer addrs,client addrs{}",
            if learners { ",is learner" } else { "" }
        );
        let json = format!("{{{}{}}}", header(&reply.status), members_json(&reply));
        self.rows(&headings, &reply.members.iter().map(row).collect::<Vec<_>>(), &json);
        Ok(())
    }

    fn peer_urls(&mut self) -> Flow<Vec<Url>> {
        let text = self
            .arguments
            .value("peer-urls")
            .ok_or_else(|| self.misuse("member peer urls not provided"))?;
        Url::parse_list(text, self.session.version).map_err(|why| self.error(1, &why))
    }

    pub(super) fn member_add(&mut self, operands: &[&str]) -> Flow {
        let name = match operands {
            [name] => name,
            [_, _, ..] if self.has(Change::ClientReworked) => {
                let urls = operands.iter().filter(|operand| operand.starts_with("http"));
                let hints =
                    go::join(urls.map(|url| format!(", did you mean --peer-urls={url}")), "");
                return Err(self.misuse(&format!("too many arguments{hints}")));
            }
            _ => return Err(self.misuse("member name not provided")),
        };
        let member = Member {
            peer_urls: self.peer_urls()?,
            is_learner: self.arguments.is_on("learner"),
            ..Member::default()
        };
        let advertised = go::quote(&go::join(&member.peer_urls, ","));
        let reply = self.request(Request::Reconfigure(Reconfiguration::Add(member)))?;
        let mut lines = vec![confirmation(&reply, "added to")];
        lines.extend(joining_variables(name, &reply));
        if self.has(Change::PrintsAdvertiseVariable) {
            lines.insert(lines.len() - 1, format!("ETCD_INITIAL_ADVERTISE_PEER_URLS={advertised}"));
        }
        self.result(&reply, &lines, &members_json(&reply))
    }

    pub(super) fn member_change(&mut self, verb: &str, operands: &[&str]) -> Flow {
        let [text] = operands else {
            return Err(self.error(BAD_ARGUMENTS, "member ID is not provided"));
        };
        let bad_id = format!(
            "bad member ID arg ({}), expecting ID in Hex",
            go::syntax_error("ParseUint", text)
        );
        let id = Id::parse(text).ok_or_else(|| self.error(BAD_ARGUMENTS, &bad_id))?;
        let (change, done) = match verb {
            "remove" => (Reconfiguration::Remove(id), "removed from"),
            "promote" => (Reconfiguration::Promote(id), "promoted in"),
            _ => (Reconfiguration::Update(id, self.peer_urls()?), "updated in"),
        };
        let reply = self.request(Request::Reconfigure(change))?;
        self.result(&reply, &[confirmation(&reply, done)], &members_json(&reply))
    }

    pub(super) fn move_leader(&mut self, operands: &[&str]) -> Flow {
        let [text] = operands else {
            return Err(self.error(BAD_ARGUMENTS, "move-leader command needs 1 argument"));
        };
        let transferee = Id::parse(text)
            .ok_or_else(|| self.error(BAD_ARGUMENTS, &go::syntax_error("ParseUint", text)))?;
        let endpoints = self.connect()?;
        for endpoint in endpoints.chunks(1) {
            let status =
                self.attempt(endpoint, Request::Status)?.map_err(|why| self.error(1, &why))?.status;
            if status.leader == Some(status.member) {
                self.attempt(endpoint, Request::MoveLeader(transferee))?
                    .map_err(|why| self.error(1, &why))?;
                return self.say(&format!(
                    "Leadership transferred from {} to {transferee}",
                    status.member
                ));
            }
        }
        Err(self
            .error(BAD_ARGUMENTS, &format!("no leader endpoint given at {}", go::list(endpoints))))
    }
}

fn confirmation(reply: &Reply, done: &str) -> String {
    format!("Member {:>16} {done} cluster {:>16}", reply.changed, reply.status.cluster)
}

fn members_json(reply: &Reply) -> String {
    let object = |member: &Member| {
        let fields = [
            (true, format!("\"ID\":{}", member.id.0)),
            (member.is_started(), format!("\"name\":{}", member.name.json())),
            (true, format!("\"peerURLs\":{}", member.peer_urls.json())),
            (
                !member.client_urls.is_empty(),
                format!("\"clientURLs\":{}", member.client_urls.json()),
            ),
            (member.is_learner, "\"isLearner\":true".to_owned()),
        ];
        format!(
            "{{{}}}",
            go::join(fields.iter().filter(|(is_set, _)| *is_set).map(|(_, field)| field), ",")
        )
    };
    format!(",\"members\":[{}]", go::join(reply.members.iter().map(object), ","))
}
