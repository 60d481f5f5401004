//! Changes of membership.

use super::Procedure;
use super::look::{HASHES, LIST};
use crate::report::facts::Key;
use crate::report::plan::Action;
use crate::report::render::host::{Change, Start};
use crate::report::render::{Task, shell};
use crate::report::script::{Machine, World, list_of};

impl Procedure<'_> {
    /// The options with which `grep -F` finds the member's row in the list of members.
    pub(super) fn row_patterns(&self, member: &Machine) -> String {
        let job = self.job;
        let is_only_removed =
            |action: &Action| matches!(action, Action::Remove(removed) if removed == member);
        if let (World::Real, None, Some(id)) = (job.world, &member.peer, member.id)
            && job.plan.actions.iter().any(is_only_removed)
        {
            return format!("-e {id}");
        }
        let end = if self.is_v2() { "" } else { "," };
        let by_url = format!("-e {}", job.word(&format!("{}{end}", member.peer())));
        // The list may have a host name where the report has an address.
        match member.own_name.as_ref().filter(|name| *name != "default" && !self.is_v2()) {
            Some(name) if job.world == World::Real => {
                format!("{by_url} -e {}", shell::quoted(&format!(", {name},")))
            }
            _ => by_url,
        }
    }

    /// Lets a step call `look_up`, which sets `$members`, the member's `$row` and its `$id`.
    fn with_row(&self, task: Task, member: &Machine) -> Task {
        let look_up = format!(
            "look_up() {{\n  members=$({LIST}) || fail \"$via cannot list the members.\"\n  \
             row=$(echo \"$members\" | grep -F {}) || true\n  \
             id=$(echo \"$row\" | grep -o '^[0-9a-f]*') || true\n  \
             [ \"$(echo \"$id\" | wc -l)\" -eq 1 ] || fail 'several members could be {member}.'\n}}",
            self.row_patterns(member)
        );
        task.define("look_up", look_up)
    }

    /// Ends a step early if the member already serves in this cluster, as opposed to one of its
    /// own.
    fn skip_if_healed(&self, member: &Machine) -> String {
        let client = self.job.client(member);
        let own_list = LIST.replace("\"$via\"", &client);
        let skip = format!("skip '{member} is a healthy member.'");
        if !self.job.plan.suspects_keys() || self.job.minor < (3, 3) {
            return format!(
                "running && serves {client} &&\n  [ \"$({own_list})\" = \\\n    \
                 \"$({LIST})\" ] &&\n  {skip}"
            );
        }
        let count = "cut -d, -f2 | sort -u | wc -l";
        // A member that fails its initial check has exited, and gives no hash.
        format!(
            "{}\nhashes=$({HASHES} 2>/dev/null) || true\n\
             running && serves {client} && [ \"$(echo \"$hashes\" | {count})\" -eq 1 ] &&\n  \
             {skip}\nhashes=$(echo \"$hashes\" | grep -vF {}) || true\n\
             [ \"$(echo \"$hashes\" | wc -l)\" -ge 2 ] && \
             [ \"$(echo \"$hashes\" | {count})\" -eq 1 ] ||\n  \
             fail 'the other members disagree too, so {member} may not be the one at fault.'",
            super::space::REVISION,
            self.job.word(&format!("{},", member.client()))
        )
    }

    /// Takes a member's data and identity away, and lets it join afresh.
    pub(super) fn replace(&mut self, member: &Machine, later: &[Action]) {
        self.stop_and_remove(member);
        // etcd adds no member while a voter is down, so the others that are down go first.
        for action in later {
            match action {
                Action::Replace(it) if !self.up.contains(it) => self.stop_and_remove(it),
                Action::Remove(it) if !self.up.contains(it) => self.remove(it),
                _ => {}
            }
        }
        self.readmit(member);
    }

    /// Makes later steps send etcdctl's requests to a member other than this one.
    fn do_without(&mut self, member: &Machine) {
        if self.via == *member
            && let Some(other) = self.up.iter().find(|other| *other != member)
        {
            self.via = other.clone();
        }
    }

    fn stop_and_remove(&mut self, member: &Machine) {
        if self.removed.contains(member) {
            return;
        }
        self.do_without(member);
        self.back_up(member);
        let stop = self
            .local_task(member, format!("Stop {member}."))
            .run(self.skip_if_healed(member))
            .run(self.require_backup(member))
            .run(self.require_quorum_without(member, "\"$via\""))
            .run(self.stop(member))
            .check("stopped && echo stopped", "It prints `stopped`.");
        self.tasks.push(stop);
        self.up.retain(|other| other != member);
        let on = if self.is_v2() { self.via.clone() } else { member.clone() };
        self.remove_from(&on, member);
    }

    /// Lets a member that the cluster has removed join afresh.
    pub(super) fn readmit(&mut self, member: &Machine) {
        self.do_without(member);
        self.back_up(member);
        self.up.retain(|other| other != member);
        // One that never started has no identity to lose.
        let is_unused = "[ -z \"$row\" ] || echo \"$row\" | grep -q unstarted";
        let instruction =
            format!("Move the old data of {member} to the backups. Nothing is deleted.");
        let task = self
            .with_row(self.local_task(member, instruction), member)
            .run(self.skip_if_healed(member))
            .run(self.require_backup(member))
            .run(format!("look_up\n{is_unused} || fail '{member} is still a member.'"))
            .run(self.set_data_aside(member))
            .check("ls -A \"$data\"", "It does not list `member`.")
            .risky();
        self.tasks.push(task);
        self.voters.retain(|voter| voter != member);
        self.join(member);
    }

    pub(super) fn remove(&mut self, member: &Machine) {
        if self.removed.contains(member) {
            return;
        }
        self.do_without(member);
        let via = self.via.clone();
        self.back_up(&via);
        self.remove_from(&via, member);
    }

    fn remove_from(&mut self, on: &Machine, member: &Machine) {
        let mut task = self
            .with_row(self.task(on, format!("Remove {member} from the cluster.")), member)
            .run(format!("look_up\n[ -n \"$id\" ] || skip '{member} is not listed.'"));
        // The row may be that of its successor, or of another member with its name. What serves at
        // that address may also belong to another cluster.
        if !self.up.contains(member) {
            task = task.run(format!(
                "url=$(echo \"$row\" | {})\n\
                 [ -n \"$url\" ] && serves \"$url\" &&\n  \
                 [ \"$({})\" = \"$members\" ] &&\n  \
                 skip \"$url serves, so it stays a member.\"",
                self.client_urls(),
                LIST.replace("$via", "$url")
            ));
        }
        task = task.run(self.require_backup(on));
        // Of two voters that both work, either may go.
        if self.voters.len() != 2 || !self.up.contains(member) {
            task = task.run(self.require_quorum_without(member, "\"$via\""));
        }
        // etcd refuses a change until the members have been connected for five seconds.
        let task = task
            .run("retry etcdctl --endpoints \"$via\" member remove \"$id\" ||")
            .run("  fail 'the cluster refuses to remove it.'")
            .check(LIST, format!("It does not list {member}."))
            .risky();
        self.tasks.push(task);
        self.voters.retain(|voter| voter != member);
        self.up.retain(|other| other != member);
        self.removed.push(member.clone());
    }

    pub(super) fn join(&mut self, member: &Machine) {
        let job = self.job;
        let can_ask = self.has_quorum();
        if can_ask {
            self.back_up(member);
        }
        let list = if can_ask { "\"$list\"".into() } else { job.word(&list_of(&job.plan.voters)) };
        let mut changes = vec![
            Change::to(Key::Name, job.name(member)),
            Change::to(Key::AdvertisePeerUrls, job.peer(member)),
            Change::to(Key::InitialCluster, list),
            Change::to(Key::State, "existing"),
        ];
        if job.setting(member, Key::Discovery.flag()).is_some() {
            changes.push(Change { flag: Key::Discovery.flag(), value: None });
        }
        let mut start = self.start_with(member, changes);
        start.has_data = false;
        let as_learner = can_ask && job.has_learners();
        let mut instruction = match (can_ask, as_learner) {
            (false, _) => format!("Start {member}, at exactly the peer URL that was registered."),
            (true, true) => format!("Add {member} as a learner, and start it."),
            (true, false) => format!("Add {member}, and start it."),
        };
        if can_ask && !as_learner && self.voters.len() == 1 {
            instruction += &format!(" From the add until {member} runs, there is no quorum.");
        }
        if !as_learner && !self.voters.contains(member) {
            self.voters.push(member.clone());
        }
        self.starting(member, &instruction, &start, |it, task| {
            let task = it.with_row(task, member).run(it.skip_if_healed(member));
            let mut task = task.run(it.require_backup(member));
            // With a wrong path, etcd would create its data there, and later restart on its usual
            // directory.
            if job.script.has_had_data(member) && !it.host.is_data_dir_certain(job, member) {
                task = task.run(it.require_data_dir(member));
            }
            if can_ask { task.run(it.register(member, &start)) } else { task.run(it.stop(member)) }
        });
        let joined = Start { has_data: true, ..self.start_with(member, Vec::new()) };
        self.starts.insert(member.name.clone(), joined);
        if as_learner && job.plan.voters.contains(member) {
            self.voters.retain(|voter| voter != member);
            self.promote(member);
        }
    }

    /// Adds the member unless it is listed, and sets `$list` to the cluster's own list of peers.
    fn register(&self, member: &Machine, start: &Start) -> String {
        let (name, peer) = (self.job.name(member), self.job.peer(member));
        let (add, columns) = if self.is_v2() {
            let columns = r"sed 's/^\([0-9a-f]*\).*peerURLs=\([^ ]*\).*/\1, , , \2/' |";
            (format!("{name} {peer}"), format!(" {columns}"))
        } else {
            let learner = if self.job.has_learners() { " --learner" } else { "" };
            (format!("{name} --peer-urls {peer}{learner}"), String::new())
        };
        // A member that has never started has no name, and one may have several URLs.
        let entries = concat!(
            r#"{n = $3; if (n == "") n = $1; "#,
            r#"gsub(",", "," n "=", $4); printf "%s=%s,", n, $4}"#
        );
        // Without learners, the edits are checked before the add, since a voter that cannot start
        // counts against the quorum.
        let edits =
            if self.job.has_learners() { String::new() } else { self.host.require_edits(start) };
        let edits = format!("\n{edits}");
        let edits = edits.trim_end();
        let (stop, row) = (self.stop(member), self.row_patterns(member));
        format!(
            r#"look_up
if [ -d "$data/member/wal" ]; then
  [ -n "$row" ] || fail "$data holds the data of another membership."
elif echo "$row" | grep -v unstarted | grep -q .; then
  fail '{member} has run as a member, so it must be removed before it starts empty.'
fi
{stop}
list=$(echo "$members" | grep -vF {row} |{columns}
  awk -F', ' '{entries}')
list=${{list}}{name}={peer}{edits}
[ -n "$row" ] ||
  retry etcdctl --endpoints "$via" member add {add} ||
  fail 'the cluster refuses to add it.'
sleep 1 # It asks any one member, which must know of it by then."#
        )
    }

    pub(super) fn promote(&mut self, member: &Machine) {
        if self.voters.contains(member) {
            return;
        }
        let on = if self.backed_up.contains(member) { member.clone() } else { self.via.clone() };
        let client = self.job.client(member);
        self.back_up(&on);
        let task = self.task(&on, format!("Promote {member}, once it has caught up."));
        let task = self
            .with_row(task, member)
            .run(format!("look_up\n[ -n \"$id\" ] || fail '{member} is not listed.'"))
            .run(self.require_backup(&on))
            .run("if echo \"$row\" | grep -q ', true$'; then")
            .run("  retry etcdctl --endpoints \"$via\" member promote \"$id\" ||")
            .run(format!("    fail '{member} has not caught up. Read its log, and try again.'\nfi"))
            .run(format!("retry serves {client} || fail '{member} does not serve.'"))
            .check(LIST, format!("The row of {member} ends in `false`, so it is a voter."));
        self.tasks.push(task);
        self.voters.push(member.clone());
        if !self.up.contains(member) {
            self.up.push(member.clone());
        }
    }

    pub(super) fn update_address(&mut self, member: &Machine) {
        // A lone voter is its own quorum, so it has to run at the new address first.
        if !self.has_quorum() {
            self.listen_at_new_address(member);
            self.via = member.clone();
            return self.register_address(member);
        }
        self.do_without(member);
        self.register_address(member);
        self.listen_at_new_address(member);
    }

    fn register_address(&mut self, member: &Machine) {
        let job = self.job;
        self.back_up(member);
        let peer = job.peer(member);
        let urls = if self.is_v2() { peer.clone() } else { format!("--peer-urls {peer}") };
        let named = if self.is_v2() { "name=$name " } else { ", $name," };
        let task = self
            .task(member, format!("Tell the cluster the new peer URL of {member}."))
            .run(self.require_backup(member))
            .run(format!("name={}\nmembers=$({LIST})", job.name(member)))
            .run(format!("row=$(echo \"$members\" | grep -F \"{named}\") ||"))
            .run("  fail \"no member is called $name.\"")
            .run("id=$(echo \"$row\" | grep -o '^[0-9a-f]*')")
            .run(format!("etcdctl --endpoints \"$via\" member update \"$id\" {urls}"))
            .check(LIST, format!("The row of {member} has `{}`.", member.peer()));
        self.tasks.push(task);
    }

    fn listen_at_new_address(&mut self, member: &Machine) {
        let job = self.job;
        let mut clients = member.listen_url(false);
        let listening = job.setting(member, Key::ListenClientUrls.flag()).unwrap_or_default();
        let simulated = job.launch(member).settings.remove(&Key::ListenClientUrls);
        let simulated = simulated.filter(|_| job.world == World::Simulated);
        let listening = simulated.as_deref().unwrap_or(listening);
        for local in listening.split(',').filter(|url| url.contains("//127.0.0.1:")) {
            clients += &format!(",{local}");
        }
        let changes = [
            (Key::ListenPeerUrls, member.listen_url(true)),
            (Key::ListenClientUrls, clients),
            (Key::AdvertisePeerUrls, member.peer()),
            (Key::AdvertiseClientUrls, member.client()),
        ];
        self.reconfigure(member, &changes.map(|(key, value)| (key, Some(value))));
    }
}
