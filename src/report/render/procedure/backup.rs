//! Backups, and the guard that keeps every later step from running without one.
//!
//! A backup counts once its path is in the file `verified-on-NAME`. Each machine that changes
//! anything makes its own, since a step cannot see the files of another machine.

use super::Procedure;
use crate::report::render::functions::{begin_backup, new_path, require_backup};
use crate::report::render::{Task, shell};
use crate::report::script::Machine;

const WHERE: &str = "It goes to `~/etcd-backup-DATE`, or to `BACKUP_DIR` if that is set.";

/// Checks that `$data` is the right directory. Its first line is needed because a test for a file
/// cannot tell "permission denied" from "not there".
const REQUIRE_RIGHT_DIRECTORY: &str = r#"ls "$data/" >/dev/null ||
  fail "cannot read $data as this user."
[ -e "$data/member" ] || [ -z "$(ls -d "$data"/*/member "$data/snap" 2>/dev/null)" ] ||
  fail "the data directory is the one that holds member, and $data is above or below it.""#;

fn record(on: &Machine) -> String {
    format!("\"$backups/verified-on-{on}\"")
}

impl Procedure<'_> {
    /// Adds a step that backs the cluster up to this machine, unless one has or none can.
    pub(super) fn back_up(&mut self, on: &Machine) {
        if self.backed_up.contains(on) || !self.needs_backup() || !self.has_quorum() {
            return;
        }
        if self.is_v2() {
            // This API has no snapshots, so a backup can be made only where a member's files are.
            let via = self.via.clone();
            if !self.backed_up.contains(&via) {
                let instruction = format!("Copy the data of {via}, which keeps running. {WHERE}");
                let task = self.local_task(&via, instruction).run(begin_backup(&record(&via)));
                let copy = "cp -aT \"$data/member\" \"$file\"\nls \"$file\"/wal/*.wal";
                self.finish_backup(&via, task, "copy", copy);
            }
            return;
        }
        let mut instruction = format!("Back up the cluster, and verify the backup. {WHERE}");
        if self.job.minor < (3, 4) {
            instruction += " It lacks the keys of the v2 API, for which there is `etcdctl backup`.";
        }
        let task = self.task(on, instruction);
        let save = self.host.save_snapshot(self.job, on, &self.via);
        // The member is checked first, since `snapshot save` would wait for ever if it does not
        // serve.
        let save = format!(
            "serves \"$via\" || fail \"$via does not serve.\"\nrequire_room \"$backups\"\n{save}"
        );
        self.finish_backup(on, task.run(begin_backup(&record(on))), "snapshot", &save);
    }

    /// Stops a member and copies its files, for when the cluster can give no snapshot. `guard`
    /// ends the step if the member needs no repair.
    pub(super) fn back_up_files(&mut self, member: &Machine, guard: &str) {
        let instruction = format!("Stop {member}, copy its data, and verify the copy. {WHERE}");
        let task =
            self.local_task(member, instruction).run(guard).run(begin_backup(&record(member)));
        let task = task.run(self.release_files(member));
        self.up.retain(|other| other != member);
        let copy = "cp -aT \"$data\" \"$file\"\ndiff -r \"$data\" \"$file\"";
        self.finish_backup(member, task, "copy", copy);
    }

    fn finish_backup(&mut self, on: &Machine, task: Task, kind: &str, commands: &str) {
        let ending = if kind == "snapshot" { ".db" } else { "" };
        let task = task
            .run(new_path("file", &format!("{kind}-on-{on}"), ending))
            .run(commands)
            .run(format!("echo \"$file\" >{}", record(on)))
            .check(format!("ls -ld \"$(cat {})\"", record(on)), "It lists the backup.");
        self.backed_up.push(on.clone());
        self.tasks.push(task);
    }

    /// Fails unless this machine's backup was verified. Afterwards `$backup` is its path.
    pub(super) fn require_backup(&self, on: &Machine) -> String {
        if !self.backed_up.contains(on) {
            return String::new();
        }
        require_backup(&record(on))
    }

    /// Fails unless `$data` is there. The directory itself may be what was lost, but a path that
    /// was typed, or that depends on the working directory, may just as well be wrong.
    pub(super) fn require_data_dir(&self, member: &Machine) -> String {
        if !self.host.is_data_dir_certain(self.job, member) {
            return "[ -d \"$data\" ] ||\n  \
                    fail \"there is no $data here. Check the path, or make it if it was lost.\""
                .to_owned();
        }
        let own = self.host.own_new_files(self.job, member);
        let make = format!("mkdir -p \"$data\"\nchmod 700 \"$data\"\n{own}");
        format!("if [ ! -e \"$data\" ]; then\n{}\nfi", shell::indented(make.trim_end()))
    }

    /// Stops a member, so that its files may be copied or moved.
    fn release_files(&self, member: &Machine) -> String {
        let (exists, stop) = (self.require_data_dir(member), self.stop(member));
        format!("{exists}\n{REQUIRE_RIGHT_DIRECTORY}\n{stop}\nrequire_closed")
    }

    /// Stops a member, and moves its data out of its directory, which may be a mount point.
    pub(super) fn set_data_aside(&self, member: &Machine) -> String {
        format!(
            "{}\n\
             if [ -e \"$data/member\" ]; then\n  mkdir -p \"$backups\"\n  {}\n  \
             mv -T \"$data/member\" \"$aside\"\n  echo \"The old data is now in $aside.\"\n\
             else\n  echo \"$data holds no data.\"\nfi",
            self.release_files(member),
            new_path("aside", &format!("data-of-{member}"), ""),
        )
    }
}
