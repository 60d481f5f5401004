//! `snapshot save` and `snapshot status`.

use std::time::Duration;

use super::output::{Fields, Object, Output};
use super::{BAD_ARGUMENTS, Client, Flow};
use crate::etcd::ctl::Effect;
use crate::etcd::database::Database;
use crate::etcd::files::{Access, FileError, path};
use crate::etcd::go;
use crate::etcd::id::Id;
use crate::etcd::rpc::Request;
use crate::etcd::version::Change;

const INTERRUPTED: u8 = 5;
/// Real `snapshot save` waits for ever for a member that does not answer.
const PATIENCE: Duration = Duration::from_secs(60);

impl Client<'_, '_> {
    /// For a command that 3.5 has moved to etcdutl.
    pub(super) fn deprecated(&mut self) -> &mut Self {
        if self.has(Change::Etcdutl) {
            self.session
                .warn(format!("Deprecated: Use `etcdutl {}` instead.\n", self.command.name));
        }
        self
    }

    pub(super) fn refer_to_etcdctl(&mut self) -> Flow {
        let advice = "Use `etcdctl snapshot save` to download snapshot";
        self.session.warn(format!("Command \"save\" is deprecated, {advice}"));
        let advice = "In order to download snapshot use: `etcdctl snapshot save ...`";
        Err(self.error(BAD_ARGUMENTS, advice))
    }

    pub(super) fn save(&mut self, operands: &[&str]) -> Flow {
        let (machine, version) = (self.session.machine, self.session.version);
        let &[file] = operands else {
            let what = version.pick(Change::ClientTidied, "", " <filename>");
            let complaint = format!("snapshot save expects one argument{what}");
            return Err(self.error(BAD_ARGUMENTS, &complaint));
        };
        let is_patient = self.arguments.value("command-timeout").is_none();
        let endpoints = self.connect()?;
        if endpoints.len() > 1 && self.has(Change::ClientReworked) {
            let complaint = "snapshot must be requested to one selected node, not multiple";
            return Err(self.error(INTERRUPTED, &format!("{complaint} {}", go::list(endpoints))));
        }
        let (part, target) = (format!("{file}.part"), path::absolute(machine.directory, file));
        let directory = path::parent(&target).unwrap_or("/");
        // A missing directory is made, since nothing says which ones a real host would have.
        if let Err(error @ (FileError::Denied | FileError::NotADirectory)) =
            machine.files.open_directory(directory, machine.user, Access::Write)
        {
            let complaint = format!("could not open {part} ({})", error.in_go("open", &part));
            return Err(self.error(INTERRUPTED, &complaint));
        }
        self.session.log(|log| log.download_begins(&part));
        if is_patient {
            self.timeout = PATIENCE;
        }
        let began = self.session.elapsed;
        let reply = self.attempt(&endpoints, Request::Snapshot)?;
        if is_patient && self.session.elapsed - began >= PATIENCE {
            self.session.warn("raftlab: real etcdctl would go on waiting for ever");
        }
        let reply = reply.map_err(|why| self.error(INTERRUPTED, &why))?;
        let backup = Database { has_hash: true, ..reply.snapshot };
        let (size, took) = (backup.bytes(), self.session.elapsed - began);
        if size > machine.files.free_bytes() {
            return Err(self.error(INTERRUPTED, &FileError::NoSpace.in_go("write", &part)));
        }
        let storage = reply.status.storage_version;
        self.session.log(|log| log.download_ends(&endpoints[0], size, took, &storage));
        if machine.files.get(&target).is_some_and(|old| old.content.is_directory()) {
            let why = FileError::Exists.in_go("rename", &format!("{part} {file}"));
            let complaint = format!("could not rename {part} to {file} ({why})");
            return Err(self.error(INTERRUPTED, &complaint));
        }
        self.session.log(|log| log.download_saved(file));
        self.session.effect =
            Some(Effect::Save { file: file.to_owned(), backup: Box::new(backup) });
        self.session.print(format!("Snapshot saved at {file}"));
        if self.has(Change::ClientTidied) && !storage.is_empty() {
            self.session.print(format!("Server version {storage}"));
        }
        Ok(())
    }

    /// bbolt walks every page when it opens a file, and a damaged one ends the program.
    pub(super) fn check_pages(&mut self, database: &Database) -> Flow {
        let crash = database.damage.map(|damage| damage.crash(self.session.version));
        crash.map_or(Ok(()), |text| Err(self.session.exit(2, text)))
    }

    pub(super) fn snapshot_status(&mut self, operands: &[&str]) -> Flow {
        let [file] = operands else {
            return Err(self.error(BAD_ARGUMENTS, "snapshot status requires exactly one argument"));
        };
        self.check_format()?;
        let database = self.session.machine.database(file).map_err(|error| {
            let call = if error == FileError::NotFound { "stat" } else { "open" };
            self.error(1, &error.in_go(call, file))
        })?;
        let database = database.ok_or_else(|| self.error(1, "invalid database"))?;
        self.check_pages(database)?;
        let (keys, live) = (&database.keys, &database.keys.latest().values);
        // The real hash covers bytes that the model lacks. This substitute at least changes with
        // the keys, the values and the revision.
        let contents: Vec<_> = live.iter().map(|(key, stored)| [key, &stored.value]).collect();
        let hash = Id::of_member(contents.as_flattened(), &keys.revision().to_string()).0 >> 32;
        let revision = database.last_record();
        let count = if self.has(Change::ClientTidied) {
            live.len() as u64
        } else {
            keys.record_count() as u64 + database.own_records
        };
        let size = keys.size();
        let mut headings = vec!["hash", "revision", "total keys", "total size"];
        let mut row =
            vec![format!("{hash:x}"), revision.to_string(), count.to_string(), go::bytes(size)];
        let mut json = Object::default()
            .with("hash", &hash)
            .with("revision", &revision)
            .with("totalKey", &count)
            .with("totalSize", &size);
        let mut fields = Fields::default()
            .plain("Hash", hash)
            .plain("Revision", revision)
            .plain("Keys", count)
            .plain("Size", size);
        if self.has(Change::StatusShowsStorage) {
            let storage = &database.storage_version;
            (json, fields) = (json.with("version", storage), fields.plain("Version", storage));
            headings.push("version");
            row.push(storage.clone());
        }
        self.show(Output::rows(&headings, vec![row]).json(&json).fields([fields]))
    }
}
