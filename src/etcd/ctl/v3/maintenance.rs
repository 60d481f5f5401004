//! `compaction`, `defrag`, `alarm` and `hashkv`.

use std::num::IntErrorKind::{NegOverflow, PosOverflow};

use super::output::{Fields, Object, Output, header_json};
use super::{Client, Flow, Stop};
use crate::etcd::ctl::Effect;
use crate::etcd::data_dir::{DATABASE, DataDir};
use crate::etcd::database::Database;
use crate::etcd::files::{Access, Content, FileError, Inode, path};
use crate::etcd::go;
use crate::etcd::log::Sizes;
use crate::etcd::rpc::{AlarmRequest, Reply, Request, Status};
use crate::etcd::store::AlarmMember;
use crate::etcd::version::Change;

const WAITS_FOR_EVER: &str = "raftlab: the real command would wait here until that etcd has ended";

impl Client<'_, '_> {
    /// `--physical` waits for work that takes no time here.
    pub(super) fn compact(&mut self, operands: &[&str]) -> Flow {
        let [text] = operands else {
            return Err(self.misuse("compaction command needs 1 argument"));
        };
        let revision = text.parse::<i64>().map_err(|error| {
            let is_number = matches!(error.kind(), PosOverflow | NegOverflow);
            let complaint = if is_number { go::range_error } else { go::syntax_error };
            self.error(1, &complaint("ParseInt", text))
        })?;
        self.request(Request::Compact(revision))?;
        self.say(&format!("compacted revision {revision}"))
    }

    pub(super) fn defragment(&mut self) -> Flow {
        if self.arguments.value("data-dir").is_some_and(|dir| !dir.is_empty()) {
            if self.has(Change::Etcdutl) {
                self.session.warn(
                    "Use `etcdutl defrag` instead. The --data-dir is going to be decomissioned \
                     in v3.6.\n",
                );
            }
            return self.defragment_offline();
        }
        self.connect()?;
        let mut has_failed = false;
        for endpoint in self.each_endpoint()?.chunks(1) {
            let (member, began) = (format!("etcd member[{}]", endpoint[0]), self.session.elapsed);
            let outcome = self.attempt(endpoint, Request::Defragment)?;
            let took = format!(". took {}", go::duration(self.session.elapsed - began));
            let (took, stop) =
                if self.has(Change::MaintenanceReworked) { (took.as_str(), ".") } else { ("", "") };
            if let Err(why) = outcome {
                self.session.warn(format!("Failed to defragment {member}{took}{stop} ({why})"));
                has_failed = true;
            } else {
                self.session.print(format!("Finished defragmenting {member}{took}"));
            }
        }
        if has_failed { Err(Stop::Exit(1)) } else { Ok(()) }
    }

    pub(super) fn defragment_offline(&mut self) -> Flow {
        let dir = self.arguments.value("data-dir").unwrap_or_default();
        let machine = self.session.machine;
        let shown = DataDir::new(machine.directory, dir).shown(DATABASE);
        let (file, database) = self.open_database(&shown)?;
        let mut keys = database.keys;
        let before = Sizes::of(&keys);
        keys.defragment(machine.past);
        if keys.size() > machine.files.free_bytes() {
            let why = FileError::NoSpace.in_go("write", &format!("{shown}.tmp.0"));
            return Err(self.error(1, &format!("Failed to defragment etcd data[{dir}] ({why})")));
        }
        self.session
            .log(|log| log.as_etcdutl().defragmented_offline(&shown, before, Sizes::of(&keys)));
        self.session.effect = Some(Effect::Defragment { file, keys: Box::new(keys) });
        Ok(())
    }

    /// Opens a file as bbolt does, to write it and for itself alone.
    fn open_database(&mut self, written: &str) -> Flow<(Inode, Database)> {
        let machine = self.session.machine;
        let path = path::absolute(machine.directory, written);
        let file = machine.files.open(&path, machine.user, Access::Write);
        let why = match file.map(|file| (file.inode, &file.content)) {
            Ok((inode, _)) if (machine.is_locked)(inode) => {
                if self.command.name == "defrag" {
                    self.session.warn(format!(
                        "waiting for etcd to close and release its lock on {}. To defrag a \
                         running etcd instance, omit --data-dir.",
                        go::quote(written)
                    ));
                }
                return Err(self.session.exit(1, WAITS_FOR_EVER));
            }
            Ok((inode, Content::Database(database))) => {
                return self.check_pages(database).map(|()| (inode, (**database).clone()));
            }
            Ok(_) => "invalid database".to_owned(),
            Err(error) => error.in_go("open", written),
        };
        self.session.log(|log| _ = log.as_etcdutl().database_not_opened(written, &why));
        Err(Stop::Exit(2))
    }

    pub(super) fn list_alarms(&mut self, operands: &[&str]) -> Flow {
        let reply = self.alarms(operands)?;
        self.show_alarms(Some(&reply.status), &reply.alarms)
    }

    /// The client lists the alarms, and disarms one after the other.
    pub(super) fn disarm(&mut self, operands: &[&str]) -> Flow {
        let mut disarmed = Vec::new();
        for alarm in self.alarms(operands)?.alarms {
            disarmed.extend(self.request(Request::Alarm(AlarmRequest::Disarm(alarm)))?.alarms);
        }
        // The client builds this reply itself, with no header, and its `fields` printer panics on
        // that.
        if self.format() == "fields" && !self.has(Change::ClientRestyled) {
            let panic = "panic: runtime error: invalid memory address or nil pointer dereference";
            return Err(self.session.exit(2, panic));
        }
        self.show_alarms(None, &disarmed)
    }

    fn alarms(&mut self, operands: &[&str]) -> Flow<Reply> {
        if !operands.is_empty() {
            return Err(self.misuse(&format!("{} command accepts no arguments", self.command.name)));
        }
        self.request(Request::Alarm(AlarmRequest::List))
    }

    fn show_alarms(&mut self, status: Option<&Status>, alarms: &[AlarmMember]) -> Flow {
        let object = |alarm: &AlarmMember| {
            let member = Object::default().unless_empty("memberID", &alarm.member.0);
            member.with("alarm", &(alarm.kind as u64))
        };
        let json = (status.map(header_json).unwrap_or_default())
            .unless_empty("alarms", &alarms.iter().map(object).collect::<Vec<_>>());
        let header = self.header_fields(status.unwrap_or(&Status::default()));
        let fields = alarms.iter().fold(header, |fields, alarm| {
            let member = fields.plain("MemberID", self.id_field(alarm.member));
            member.plain("AlarmType", alarm.kind).gap()
        });
        let lines = alarms.iter().map(AlarmMember::to_string).collect();
        self.show(Output::lines(lines).json(&json).fields([fields]))
    }

    pub(super) fn endpoint_hashes(&mut self) -> Flow {
        self.connect()?;
        let (mut replies, mut error) = (Vec::new(), None);
        for endpoint in self.each_endpoint()?.chunks(1) {
            let name = endpoint[0].clone();
            match self.attempt(endpoint, Request::HashKv(self.arguments.integer("rev")))? {
                Ok(reply) => replies.push((name, reply)),
                Err(why) => {
                    self.session.warn(format!("Failed to get the hash of endpoint {name} ({why})"));
                    error = Some(why);
                }
            }
        }
        self.show(self.hashes_output(&replies))?;
        error.map_or(Ok(()), |why| Err(self.error(1, &why)))
    }

    fn hashes_output(&self, replies: &[(String, Reply)]) -> Output {
        let has_revision = self.has(Change::MaintenanceReworked);
        let columns = 2 + usize::from(has_revision);
        let (mut rows, mut objects, mut blocks) = (Vec::new(), Vec::new(), Vec::new());
        for (name, Reply { status, hash, .. }) in replies {
            let cells = [name.clone(), hash.hash.to_string(), hash.revision.to_string()];
            rows.push(cells[..columns].to_vec());
            let reply = header_json(status)
                .unless_empty("hash", &u64::from(hash.hash))
                .unless_empty("compact_revision", &hash.compact_revision())
                .unless_empty("hash_revision", &has_revision.then_some(hash.revision));
            objects.push(Object::default().with("Endpoint", name).with("HashKV", &reply));
            let block =
                self.header_fields(status).quoted("Endpoint", name).plain("Hash", hash.hash);
            blocks.push(block.plain_if(has_revision, "HashRevision", hash.revision).gap());
        }
        Output::rows(&["endpoint", "hash", "hash revision"][..columns], rows)
            .json(&self.json_list(objects))
            .fields(blocks)
    }

    /// `etcdutl hashkv`.
    pub(super) fn hash_file(&mut self, operands: &[&str]) -> Flow {
        let [file] = operands else {
            return Err(self.bad_usage(&format!("accepts 1 arg(s), received {}", operands.len())));
        };
        self.check_format()?;
        let (mut keys, past) = (self.open_database(file)?.1.keys, self.session.machine.past);
        keys.finish_compaction(past);
        let hash = keys
            .hash(past, self.arguments.integer("rev"))
            .map_err(|error| self.error(1, error.message().trim_start_matches("etcdserver: ")))?;
        let (checksum, revision, compacted) = (hash.hash, hash.revision, hash.compact_revision());
        let row = vec![checksum.to_string(), revision.to_string(), compacted.to_string()];
        let json = (Object::default().with("hash", &u64::from(checksum)))
            .with("hashRevision", &revision)
            .with("compactRevision", &compacted);
        let fields = (Fields::default().plain("Hash", checksum))
            .plain("Hash revision", revision)
            .plain("Compact revision", compacted);
        let output = Output::rows(&["hash", "hash revision", "compact revision"], vec![row]);
        self.show(output.json(&json).fields([fields]))
    }
}
