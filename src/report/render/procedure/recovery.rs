//! Recovers a cluster that has lost its quorum for good.

use super::Procedure;
use super::look::LIST;
use crate::report::facts::Key;
use crate::report::render::functions::new_path;
use crate::report::render::host::{Change, FORCE, Start};
use crate::report::render::shell;
use crate::report::script::{Machine, SNAPSHOT, World, list_of};
use crate::report::words::listed;

impl Procedure<'_> {
    /// A condition that holds if the member serves. It ends the step if the client cannot tell.
    fn is_working(&self, member: &Machine) -> String {
        let test = if self.is_v2() { "serves" } else { "has_quorum" };
        format!("running && {test} {}", self.job.client(member))
    }

    /// Ends a step if the member is part of a cluster that works.
    fn skip_if_working(&self, member: &Machine) -> String {
        let client = self.job.client(member);
        let is_sound = match self.job.minor {
            (2, _) | (3, ..3) => String::new(),
            // This goes through Raft, so it also fails on a member that reads but cannot apply.
            _ => format!(
                " &&\n  alarms=$(etcdctl --endpoints {client} alarm list) &&\n  \
                 ! echo \"$alarms\" | grep -q CORRUPT"
            ),
        };
        format!("{}{is_sound} &&\n  skip '{member} has a quorum.'", self.is_working(member))
    }

    /// Stops a member permanently. Its data may hold writes that the new cluster will lack.
    fn stop_for_good(&mut self, member: &Machine) {
        self.back_up_files(member, &self.skip_if_working(member));
        if let Some(task) = self.tasks.last_mut() {
            task.instruction += &format!(" Never start {member} on this data again.");
        }
    }

    /// Fails if another member still answers, since two clusters would then take writes.
    fn require_silence(&self, others: &[Machine]) -> String {
        let checks = others.iter().map(|other| {
            let client = self.job.client(other);
            if !self.is_v2() {
                return format!("require_gone {client} {other}");
            }
            let answers = self.answers(&client);
            format!("{answers} &&\n  fail '{other} still answers, so it is not gone.'")
        });
        checks.collect::<Vec<_>>().join("\n")
    }

    fn become_whole_cluster(&mut self, member: &Machine) {
        (self.voters, self.up, self.via) = (vec![member.clone()], Vec::new(), member.clone());
    }

    pub(super) fn force_new_cluster(&mut self, survivor: &Machine, lost: &[Machine]) {
        let job = self.job;
        let others: Vec<Machine> =
            self.voters.iter().filter(|it| *it != survivor).cloned().collect();
        let (working, silence) = (self.skip_if_working(survivor), self.require_silence(&others));
        // Machines that are gone have nothing to stop, but those that will come back may run.
        let running =
            others.iter().filter(|it| self.up.contains(it) || job.plan.voters.contains(it));
        let running: Vec<Machine> = running.cloned().collect();
        let gone: Vec<Machine> =
            others.iter().filter(|it| !running.contains(it)).cloned().collect();
        let has_log = "[ -d \"$data/member/wal\" ] || fail \"$data holds no log.\"";
        let guards = format!("{working}\n{has_log}\n{}", self.require_silence(&gone));
        self.back_up_files(survivor, guards.trim_end());
        for other in &running {
            self.stop_for_good(other);
        }
        self.become_whole_cluster(survivor);
        let force = |value: Option<&str>| {
            let change = Change { flag: FORCE, value: value.map(str::to_owned) };
            Start { has_data: true, ..self.start_with(survivor, vec![change]) }
        };
        let (forced, usual) = (force(Some("true")), force(None));
        let names: Vec<&str> = lost.iter().map(|machine| machine.name.as_str()).collect();
        let instruction = format!(
            "Start {survivor} once with `--force-new-cluster`, and then again without it. etcd's \
             manual strongly discourages this: it is safe only if {} can never come back with the \
             old data, and writes that {survivor} lacks are lost. If the step is interrupted, run \
             it again, so that the flag does not stay.{}",
            listed(&names),
            self.caveat_of_forcing()
        );
        self.starting(survivor, &instruction, &usual, |it, task| {
            let (stop, start) = (it.stop(survivor), it.host.start(job, survivor, &forced));
            // The step goes on even if the member does not serve, because the flag must be taken
            // out.
            let wait = format!("retry serves {} || true", job.client(survivor));
            let backup = it.require_backup(survivor);
            let lines = [&*working, &backup, &silence, has_log, &stop, &start, &wait];
            let lines: Vec<&str> = lines.into_iter().filter(|line| !line.is_empty()).collect();
            // A flag that an interrupted run has left behind only needs to be taken out.
            let force = match it.host.is_forced(job, survivor) {
                Some(forced) => {
                    format!("if ! {forced}; then\n{}\nfi", shell::indented(&lines.join("\n")))
                }
                None => lines.join("\n"),
            };
            task.run(force).run(stop).risky()
        });
    }

    fn caveat_of_forcing(&self) -> &'static str {
        match (self.job.minor, self.job.patch()) {
            ((3, 5), Some(25..)) | ((3, 6), Some(6..)) | ((3, 7..), _) => "",
            ((2, _) | (3, 0..=3), _) => "",
            ((3, 5), None | Some(..22)) => {
                " Before 3.5.22 the dropped members can return at an upgrade to 3.6, so go to \
                 3.5.26 or later first. Before 3.5.25 a learner may stay listed: remove it."
            }
            _ => " In this release a learner may stay listed: remove it.",
        }
    }

    /// Restores one member as the whole cluster, and lets the others join it. No file has to be
    /// copied between machines, so no two members can be restored from different ones.
    pub(super) fn restore(&mut self, from: Option<&Machine>) {
        let job = self.job;
        let first = from.unwrap_or(&job.plan.voters[0]);
        let others: Vec<Machine> =
            job.plan.voters.iter().filter(|it| *it != first).cloned().collect();
        if self.is_v2() && from.is_some() {
            self.force_new_cluster(first, &others);
            return others.iter().for_each(|other| self.readmit(other));
        }
        let former: Vec<Machine> = self.voters.iter().filter(|it| *it != first).cloned().collect();
        let (working, silence) = (self.skip_if_working(first), self.require_silence(&former));
        let snapshot = match (from, job.world) {
            (Some(_), _) => "\"$backup/member/snap/db\"".to_owned(),
            (None, World::Simulated) => SNAPSHOT.to_owned(),
            (None, World::Real) => {
                job.ask("SNAPSHOT", format!("the newest snapshot file, on {first}"))
            }
        };
        let source = if from.is_some() { "\"$data/member/snap/db\"" } else { &snapshot };
        let has_source = format!("[ -f {source} ] || fail 'there is no file to restore from.'");
        self.back_up_files(first, &format!("{working}\n{has_source}"));
        self.tasks.extend(self.host.before_restore(job));
        for other in &others {
            self.stop_for_good(other);
        }
        self.become_whole_cluster(first);
        let (name, peer) = (job.name(first), job.peer(first));
        let mut flags = format!(
            "\\\n  --name {name} --initial-cluster {name}={peer} \\\n  \
             --initial-advertise-peer-urls {peer}"
        );
        // A member's own database has no hash at its end.
        flags += if from.is_some() { " --skip-hash-check" } else { "" };
        let (bump, advice) = self.revision_bump();
        flags += bump;
        let source = match from {
            Some(_) => "the copy of its database. Writes that only its log holds are lost",
            None => "the snapshot. Writes since then are lost",
        };
        let v2 = if job.minor < (3, 6) { " So are any keys of the v2 API." } else { "" };
        let instruction =
            format!("Restore {first} as a cluster of one, from {source}.{v2}{advice}");
        let start = Start { has_data: true, ..self.start_with(first, Vec::new()) };
        self.starting(first, &instruction, &start, |it, task| {
            task.run(&working)
                .run(it.require_backup(first))
                .run(silence)
                .run(new_path("file", "restoring", ".db"))
                .run(new_path("restored", "restored", ""))
                .run(format!("cp {snapshot} \"$file\""))
                .run(it.host.restore_snapshot(job, first, &flags))
                .run(it.set_data_aside(first))
                .run("cp -RT \"$restored/member\" \"$data/member\"")
                .run(it.host.own_new_files(job, first))
                .risky()
        });
        for other in &others {
            self.readmit(other);
        }
        self.tasks.extend(self.host.after_restore(job));
    }

    /// The restore's flags that raise the revision, or else a warning if the release has none. A
    /// revision that goes back would leave Kubernetes' caches wrong.
    fn revision_bump(&self) -> (&'static str, &'static str) {
        let job = self.job;
        let is_kubeadm = job.case.deployment == Some(crate::report::Deployment::Kubeadm);
        match (job.minor, job.patch()) {
            _ if !job.case.facts.kubernetes && !is_kubeadm => ("", ""),
            ((3, 4), Some(27..)) | ((3, 5), None | Some(10..)) | ((3, 6..), _) => {
                (" \\\n  --bump-revision 1000000000 --mark-compacted", "")
            }
            _ => (
                "",
                " This release cannot raise the revision, so restart every Kubernetes component \
                 afterwards.",
            ),
        }
    }

    pub(super) fn refound(&mut self, members: &[Machine]) {
        let job = self.job;
        // A stray founder serves too, but as a cluster of its own.
        let skip_if_founded = |it: &Self, member: &Machine| {
            let client = job.client(member);
            format!(
                "{} &&\n  [ \"$({} | wc -l)\" -eq {} ] &&\n  \
                 skip '{member} is part of a cluster that works.'",
                it.is_working(member),
                LIST.replace("\"$via\"", &client),
                members.len()
            )
        };
        for member in members {
            let mut guards = skip_if_founded(self, member);
            if !self.is_v2() {
                guards += &format!(
                    "\nrunning && etcdctl --endpoints {} get ' ' --from-key --limit 1 \
                     --consistency=s 2>/dev/null |\n  grep -q . && \
                     fail '{member} serves keys, so its cluster has been in use.'",
                    job.client(member)
                );
            }
            // A restored member starts at term 1 too, and without a quorum it cannot be asked.
            guards += &format!(
                "\nls \"$data\"/member/snap/*.snap >/dev/null 2>&1 &&\n  \
                 fail '{member} has a snapshot, so it was restored or has been in use.'"
            );
            self.back_up_files(member, &guards);
        }
        for member in members {
            let instruction = format!(
                "Move the data of {member} to the backups. This is only for a cluster that has \
                 never held keys that you need."
            );
            let task = self
                .local_task(member, instruction)
                .run(skip_if_founded(self, member))
                .run(self.require_backup(member))
                .run(self.set_data_aside(member))
                .check("ls -A \"$data\"", "It does not list `member`.")
                .risky();
            self.tasks.push(task);
        }
        (self.voters, self.up) = (members.to_vec(), Vec::new());
        let token = members.iter().find_map(|member| job.setting(member, Key::Token.flag()));
        for member in members {
            let changes = vec![
                Change::to(Key::Name, job.name(member)),
                Change::to(Key::AdvertisePeerUrls, job.peer(member)),
                Change::to(Key::InitialCluster, job.word(&list_of(members))),
                Change::to(Key::State, "new"),
                Change::to(Key::Token, shell::quoted(token.unwrap_or("etcd-cluster"))),
            ];
            let start = Start { has_data: false, ..self.start_with(member, changes) };
            let instruction =
                format!("Start {member}, with the list and the token that all share.");
            self.starting(member, &instruction, &start, |it, task| {
                task.run(skip_if_founded(it, member))
                    .run(it.require_backup(member))
                    .run(it.stop(member))
            });
        }
    }
}
