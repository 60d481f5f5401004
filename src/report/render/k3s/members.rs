//! Removing a server, letting it join again, and resetting the cluster to one.

use super::Rancher;
use super::service::REQUIRE_LOG;
use crate::report::render::functions::new_path;
use crate::report::render::supervisor::Steps;
use crate::report::script::Machine;

const JOIN_FILE: &str = "\"$config/zz-rejoin.yaml\"";

/// The server keeps its name in etcd beside its data.
const IS_LISTED: &str =
    r#"list_members "$via" | grep -qF ", $(cat "$data/name" 2>/dev/null || echo none),""#;

/// Tests whether a member answers on its peer port, which it does with or without a quorum. Only
/// these failures of curl mean that it is silent.
const ANSWERS: &str = r#"answers() {
  local code=0
  curl -sk --noproxy '*' -m 5 -o /dev/null "$1" || code=$?
  [ "$code" != 6 ] && [ "$code" != 7 ] && [ "$code" != 28 ]
}"#;

impl Rancher {
    /// Removes a member. One that never started has no Kubernetes node, and is only taken off
    /// etcd's list.
    pub(super) fn remove(&self, steps: &mut Steps<'_>, member: &Machine, is_to_return: bool) {
        let kubectl = match self.has_etcd_pod {
            true => "\"$root/bin/kubectl\" --kubeconfig /etc/rancher/rke2/rke2.yaml",
            false => "k3s kubectl",
        };
        let about = format!(
            "{} does that when its node is deleted. Note the node's own labels and taints first. \
             Its pods move to other nodes.",
            self.title
        );
        let delete = format!(
            "name=$(echo \"$row\" | awk -F', ' '{{print $3}}')\n\
             [ -z \"$name\" ] ||\n  \
             {kubectl} delete node \"${{name%-*}}\" --ignore-not-found --timeout 2m\nlook_up"
        );
        steps.remove(member, is_to_return, &about, &delete);
    }

    pub(super) fn readmit(&self, steps: &mut Steps<'_>, member: &Machine) {
        steps.note_left(member);
        let (job, via) = (steps.job, steps.via.clone());
        let backup = steps.back_up(member);
        let server = match &via.peer {
            Some(url) => job.word(&format!("https://{}:{}", url.host, self.join_port)),
            None => format!("\"https://${{{}:?}}:{}\"", via.variable("ADDRESS"), self.join_port),
        };
        let instruction = format!(
            "Give {member} a `server:` to join, stop it, and move its old data to the backups. \
             Without `server:` it would found a second cluster. Nothing is deleted.{}",
            self.about_stopping()
        );
        let task = steps
            .task_about(member, member, instruction)
            .run(self.require_machine(job, member))
            .run(steps.require_removed(member))
            .run(format!("{IS_LISTED} &&\n  fail 'this server is still listed.'"))
            .run(&backup)
            .run(self.require_config_files("cluster-reset"))
            .run("token=$(cat \"$root/server/token\")\nmkdir -p \"$config\"")
            .run(format!(
                "(umask 077; printf 'server: \"%s\"\\ntoken: \"%s\"\\n' {server} \"$token\" \\\n  \
                 >{JOIN_FILE})"
            ))
            .run(self.stop())
            .run("require_closed")
            .run(format!("if [ -e \"$data\" ]; then\n  {}", new_path("aside", "old-data", "")))
            .run("  mv -T \"$data\" \"$aside\"\n  echo \"The old data is now in $aside.\"\nfi")
            .check(
                format!("grep '^server:' {JOIN_FILE}; ls \"$root/server/db\""),
                format!("It prints the address of {via}, and does not list `etcd`."),
            )
            .risky();
        steps.tasks.push(task);
        let instruction =
            format!("Start {member}. {} adds it as a learner, and then promotes it.", self.title);
        let task = steps
            .task(member, instruction)
            .run(self.require_machine(job, member))
            .run(format!("is_sound \"$own\" && skip '{member} is a healthy member.'"))
            .run(backup)
            .run(format!("grep -qs '^server:' {JOIN_FILE} ||"))
            .run("  fail 'this server has no server to join. Run the step before.'")
            // On their old data, the others could form the old cluster again.
            .run(format!("[ ! -d \"$data/member/wal\" ] || {IS_LISTED} ||"))
            .run("  fail 'this server has its old data, or is joining. Check the step before.'")
            .run(self.launch());
        steps.push_start(member, task);
    }

    /// These programs restore only whole snapshots, so a healthy member keeps its own data instead.
    pub(super) fn restore(&self, steps: &mut Steps<'_>, from: Option<&Machine>) {
        let job = steps.job;
        let first = from.unwrap_or(&job.plan.voters[0]);
        let snapshot = (from.is_none() || !steps.is_up(first)).then(|| {
            let meaning = format!(
                "the newest snapshot on {first}, which {} keeps in `/var/lib/rancher/{}/server/db/\
                 snapshots`",
                self.title, self.program
            );
            job.ask("SNAPSHOT", meaning)
        });
        self.reset(steps, first, snapshot);
        for other in job.plan.voters.iter().filter(|other| *other != first) {
            self.readmit(steps, other);
        }
    }

    /// Makes one server the whole cluster, with its own data or with a snapshot's.
    pub(super) fn reset(&self, steps: &mut Steps<'_>, first: &Machine, snapshot: Option<String>) {
        let (job, Self { title, program, unit, .. }) = (steps.job, self);
        let others: Vec<Machine> = steps.voters().into_iter().filter(|it| it != first).collect();
        // A lone member at a new address serves, but under its old peer URL.
        let at_address = match (&first.peer, &others[..], &snapshot) {
            (Some(_), [], None) => {
                format!("list_members \"$own\" | grep -qF {} &&\n  ", job.word(&first.peer()))
            }
            _ => String::new(),
        };
        let guard = |member: &Machine| {
            format!(
                "{}\n! stopped && has_quorum \"$own\" &&\n  \
                 ! etcdctl --endpoints \"$own\" alarm list | grep -q CORRUPT &&\n  {at_address}\
                 skip '{member} has a quorum.'",
                self.require_machine(job, member)
            )
        };
        let stopping = self.about_stopping();
        let instruction = format!("Stop {first}, copy its data, and verify the copy.{stopping}");
        // Nothing is stopped until the snapshot or the log to recover from is known to exist.
        let source = match &snapshot {
            Some(file) => format!("[ -s {file} ] || fail 'the snapshot is missing.'"),
            None => REQUIRE_LOG.to_owned(),
        };
        let task = steps.own_task(first, instruction).run(guard(first)).run(&source);
        let record = steps.record(first);
        steps.push_backup(task, record.clone(), &self.copy_data());
        for other in &others {
            // A machine that is gone has nothing to stop.
            if !steps.is_up(other) && !job.plan.voters.contains(other) {
                continue;
            }
            let instruction = format!("Stop {other}. Never start it on this data again.{stopping}");
            let task = steps.own_task(other, instruction).run(guard(other)).run(self.stop());
            steps.tasks.push(task.check("stopped && echo stopped", "It prints `stopped`."));
        }
        let (instruction, restore) = match &snapshot {
            Some(file) => (
                format!(
                    "Restore {first} as a cluster of one. {title} restores only from its \
                     snapshots, so the writes since the newest are lost."
                ),
                format!(" --etcd-s3=false \\\n  --cluster-reset-restore-path={file}"),
            ),
            None => (
                format!(
                    "Reset the cluster to {first} alone, with the data that it has. This forces a \
                     new cluster, which etcd's manual strongly discourages: no other server may \
                     ever come back with its old data, and writes that {first} lacks are lost."
                ),
                String::new(),
            ),
        };
        let instruction =
            format!("{instruction} If the unit gives {title} flags, put them in `OTHER_FLAGS`.");
        let mut task = steps
            .own_task(first, instruction)
            .define("answers", ANSWERS)
            .run(guard(first))
            .run(steps.require_backup(&record))
            .run(source);
        for other in &others {
            let peer = job.peer(other);
            task = task.run(format!("if answers {peer}; then fail '{other} still answers.'; fi"));
        }
        // The program refuses a reset while it has a server to join.
        let task = task
            .run(format!("if systemctl cat {unit} | grep -qE -e '--(node-|config)'; then"))
            .run("  [ -n \"${OTHER_FLAGS-}\" ] ||")
            .run("    fail 'put the flags of the unit in OTHER_FLAGS.'\nfi")
            .run(self.stop())
            .run("# shellcheck disable=SC2086")
            .run(format!(
                "{program} server ${{OTHER_FLAGS-}} --data-dir \"$root\" --server= \
                 --cluster-reset{restore}"
            ))
            .run(self.launch())
            .risky();
        steps.note_alone(first);
        steps.push_start(first, task);
    }
}
