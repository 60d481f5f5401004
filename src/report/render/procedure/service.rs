//! Stopping and starting members, one at a time.

use super::Procedure;
use super::look::LIST;
use crate::report::facts::Key;
use crate::report::plan::Action;
use crate::report::render::host::{Change, FORCE, Start};
use crate::report::render::{Task, shell};
use crate::report::script::Machine;
use crate::report::words::listed;

/// Checks that `$data` is etcd's own directory. Changing the owner of a path such as `/var/lib`
/// would break the whole machine.
const REQUIRE_ETCDS_OWN: &str = r#"[ -d "$data/member" ] || case $(ls "$data/") in
  '' | lost+found) ;;
  *) fail "$data holds other files, and none of etcd's. Check the path." ;;
esac"#;

/// Checks that the running member uses `$data`. Restarted on an old copy of its data, it would lose
/// what it has acknowledged.
const REQUIRE_IN_USE: &str = r#"running && serves URL && flock -n "$data/member/snap/db" true &&
  fail "the etcd that runs here has another data directory than $data.""#;

impl Procedure<'_> {
    /// Stops the member, and waits until its process is gone.
    pub(super) fn stop(&self, member: &Machine) -> String {
        format!(
            "{}\nretry stopped || fail 'etcd still runs on {member}. Does something restart it?'",
            self.host.stop(self.job, member)
        )
    }

    /// How the member starts now, with these changes on top of earlier ones.
    pub(super) fn start_with(&self, member: &Machine, changes: Vec<Change>) -> Start {
        let mut start = self.starts.get(&member.name).cloned().unwrap_or_else(|| Start {
            has_data: self.job.script.has_had_data(member),
            ..Start::default()
        });
        start.changes.retain(|earlier| changes.iter().all(|change| change.flag != earlier.flag));
        start.changes.extend(changes);
        start
    }

    /// A step that ends by starting the member. `before` adds what comes first.
    pub(super) fn starting(
        &mut self,
        member: &Machine,
        instruction: &str,
        start: &Start,
        before: impl FnOnce(&Self, Task) -> Task,
    ) {
        let about = self.host.about_starting(self.job, member, start);
        let task = self.local_task(member, format!("{instruction} {about}"));
        let mut task = task.run(self.host.require_start(self.job, member, start));
        // An earlier attempt may have left the flag, and a start would then drop all other members.
        if let Some(forced) = self.host.is_forced(self.job, member)
            && start.changes.iter().all(|change| change.flag != FORCE)
        {
            let why = "it forces a new cluster at each start. Take that setting out.";
            task = task.run(format!("{forced} &&\n  fail '{why}'"));
        }
        let task = before(self, task);
        let task = task.run(self.host.start(self.job, member, start));
        if !self.up.contains(member) {
            self.up.push(member.clone());
        }
        let (client, log) = (self.job.client(member), "Read its log.");
        // Neither a learner nor a member without a quorum serves.
        let task = if self.has_quorum() && self.voters.contains(member) {
            task.run(format!("retry serves {client} || fail '{member} does not serve. {log}'"))
                .check(format!("serves {client} && echo serving"), "It prints `serving`.")
        } else {
            task.run(format!("retry running || fail '{member} does not run. {log}'"))
                .check("running && echo running", "It prints `running`.")
        };
        self.tasks.push(task);
    }

    /// Keeps a member that should have data from starting on a wrong, empty directory.
    fn require_data(&self, start: &Start) -> &'static str {
        if !start.has_data {
            return "";
        }
        "[ -d \"$data/member/wal\" ] || fail \"$data holds no log, or cannot be read.\""
    }

    pub(super) fn start(&mut self, member: &Machine) {
        let start = self.start_with(member, Vec::new());
        let with_data = if start.has_data { ", with the data that it has" } else { "" };
        let instruction = format!("Start {member}{with_data}.");
        self.starting(member, &instruction, &start, |it, task| {
            task.run(format!("running && skip 'etcd runs on {member} already.'"))
                .run(it.require_data(&start))
        });
    }

    pub(super) fn restart(&mut self, member: &Machine, changes: Vec<Change>) {
        let is_moved = changes.iter().any(|change| change.flag == Key::DataDir.flag());
        let names: Vec<String> = changes.iter().map(|it| format!("`{}`", it.flag)).collect();
        let mut start = self.start_with(member, changes);
        self.starts.insert(member.name.clone(), start.clone());
        let is_up = self.up.contains(member) && self.has_quorum();
        if is_up {
            self.back_up(member);
        }
        // A new data directory or initial cluster means a first start, so the member has no data
        // yet.
        start.has_data &= !is_moved && !names.contains(&"`initial-cluster`".to_owned());
        let verb = if self.up.contains(member) { "Restart" } else { "Start" };
        let mut instruction = match &names[..] {
            [] => format!("{verb} {member}."),
            _ => format!("{verb} {member} with the right {}.", listed(&names)),
        };
        if is_up && self.voters.len() < 3 {
            instruction += " The cluster is too small to serve meanwhile.";
        }
        self.starting(member, &instruction, &start, |it, task| {
            let mut task = task.run(it.require_backup(member));
            if !(it.up.contains(member) && it.host.keeps_settings()) {
                task = task.run(it.require_data(&start));
            }
            let is_guess =
                !it.host.keeps_settings() && !it.host.is_data_dir_certain(it.job, member);
            if is_guess && start.has_data && !it.is_v2() {
                task = task.run(REQUIRE_IN_USE.replace("URL", &it.job.client(member)));
            }
            if it.voters.len() >= 3 {
                // It may serve by now, whatever the report says.
                let guard = it.require_quorum_without(member, &it.job.client(member));
                task = task.run(format!(
                    "if running && serves {}; then\n{}\nfi",
                    it.job.client(member),
                    shell::indented(&guard)
                ));
            }
            task.run(it.stop(member))
        });
    }

    /// Fails unless a majority of the voters serves without this member. `endpoint` is asked.
    pub(super) fn require_quorum_without(&self, member: &Machine, endpoint: &str) -> String {
        format!(
            "voters=$({})\nvoters=$(echo \"$voters\" | grep -v ', true$')\nothers=0\n\
             for url in $(echo \"$voters\" | grep -vF {} | {}); do\n  \
             if serves \"$url\"; then others=$((others + 1)); fi\ndone\n\
             [ \"$others\" -gt $(($(echo \"$voters\" | wc -l) / 2)) ] ||\n  \
             fail 'too few other voters serve, so the cluster cannot do without {member}.'",
            LIST.replace("\"$via\"", endpoint),
            self.row_patterns(member),
            self.client_urls()
        )
    }

    pub(super) fn reconfigure(&mut self, member: &Machine, changes: &[(Key, Option<String>)]) {
        let change = |(key, value): &(Key, Option<String>)| Change {
            flag: key.flag(),
            value: value.as_ref().map(|value| self.job.word(value)),
        };
        self.restart(member, changes.iter().map(change).collect());
    }

    pub(super) fn renew_certificates(&mut self, member: &Machine, effect: &[String]) {
        if self.up.contains(member) {
            self.back_up(member);
        }
        let mut task = self.host.renew_certificates(self.job, member);
        task.effect = effect.to_vec();
        self.tasks.push(task);
        // A member that restarts cannot connect to peers that still have bad certificates.
        let renewed = self.job.plan.actions.iter().filter_map(|action| match action {
            Action::RenewCertificates { member, .. } => Some(member),
            _ => None,
        });
        if renewed.clone().next_back() == Some(member) {
            renewed.for_each(|member| self.restart(member, Vec::new()));
        }
    }

    pub(super) fn use_release(&mut self, member: &Machine, line: (u8, u8)) {
        if self.up.contains(member) {
            self.back_up(member);
        }
        self.tasks.push(self.host.install(self.job, member, line));
        let start = Start { release: Some(line), ..self.start_with(member, Vec::new()) };
        self.starts.insert(member.name.clone(), start);
        self.restart(member, Vec::new());
    }

    pub(super) fn own_data(&mut self, member: &Machine) {
        let instruction = format!("Give the data directory of {member} to etcd's user.");
        let exists = match self.job.script.has_had_data(member) {
            true => {
                "[ -d \"$data\" ] || fail \"$data is no directory, or cannot be reached.\"".into()
            }
            false => self.require_data_dir(member),
        };
        let task = self
            .local_task(member, instruction)
            .run(exists)
            .run(REQUIRE_ETCDS_OWN)
            .run(self.host.own_data(self.job, member))
            .run("chmod 700 \"$data\"")
            .check("ls -ld \"$data\"", "It begins with `drwx------`, and names etcd's user.");
        self.tasks.push(task);
        self.start(member);
    }
}
