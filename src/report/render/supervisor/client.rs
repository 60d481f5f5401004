//! The commands with which a supervisor's steps talk to etcd.

use crate::report::plan::Look;
use crate::report::render::{Job, Task};
use crate::report::script::Machine;

/// Where the etcd of a Kubernetes node also listens, as a shell word.
pub(crate) fn local_url(member: &Machine) -> &'static str {
    let is_ipv6 = member.peer.as_ref().is_some_and(|url| url.host.starts_with('['));
    if is_ipv6 { "'https://[::1]:2379'" } else { "https://127.0.0.1:2379" }
}

/// Each method gives shell text. An `endpoint` is one shell word.
pub(crate) trait Client {
    /// Whether the member at `$1` is part of a quorum, even under an alarm.
    fn serves(&self) -> &'static str;

    /// Prints the members that `$1` knows, in etcdctl's form, with an endpoint in the fifth column.
    fn list_members(&self) -> &'static str;

    /// Whether the member at `$1` has the keys of the one at `$via`.
    fn has_same_keys(&self) -> &'static str;

    fn show_hashes(&self) -> &'static str;

    /// `verb` is `list` or `disarm`.
    fn alarm(&self, verb: &str) -> String;

    fn status(&self, endpoint: &str) -> String;

    /// Whether the member at `$1` leads.
    fn leads(&self) -> &'static str;

    /// The commands that compact the history, or `None` if this client has none.
    fn compact(&self) -> Option<&'static str>;

    fn defragment(&self, endpoint: &str) -> String;

    /// Removes the member of `$row`.
    fn remove(&self) -> &'static str;
}

pub(crate) struct Etcdctl;

impl Client for Etcdctl {
    fn serves(&self) -> &'static str {
        r#"etcdctl --endpoints "$1" get health >/dev/null 2>&1"#
    }

    fn list_members(&self) -> &'static str {
        r#"etcdctl --endpoints "$1" member list"#
    }

    fn has_same_keys(&self) -> &'static str {
        r#"local at hash
at=$(revision)
hash=$(etcdctl --endpoints "$1" endpoint hashkv --rev "$at" | cut -d, -f2)
[ -n "$hash" ] &&
  [ "$hash" = "$(etcdctl --endpoints "$via" endpoint hashkv --rev "$at" | cut -d, -f2)" ]"#
    }

    fn show_hashes(&self) -> &'static str {
        r#"etcdctl --endpoints "$via" endpoint hashkv --cluster --rev "$(revision)""#
    }

    fn alarm(&self, verb: &str) -> String {
        format!("etcdctl --endpoints \"$via\" alarm {verb}")
    }

    fn status(&self, endpoint: &str) -> String {
        format!("etcdctl --endpoints {endpoint} endpoint status --cluster -w table")
    }

    fn leads(&self) -> &'static str {
        r#"etcdctl --endpoints "$1" endpoint status | grep -q ', true, false, '"#
    }

    fn compact(&self) -> Option<&'static str> {
        Some(
            r#"at=$(revision)
said=$(etcdctl --endpoints "$via" --command-timeout 10m compaction --physical "$at" 2>&1) ||
  echo "$said" | grep -q 'has been compacted' || fail "$said"
echo "The history before revision $at is gone.""#,
        )
    }

    fn defragment(&self, endpoint: &str) -> String {
        format!("etcdctl --endpoints {endpoint} --command-timeout 10m defrag")
    }

    fn remove(&self) -> &'static str {
        r#"etcdctl --endpoints "$via" member remove "${row%%,*}""#
    }
}

/// Defines `$own` and `$via` for a step on a Kubernetes node.
pub(crate) fn node_endpoints(task: Task, job: &Job<'_>, on: &Machine, via: &Machine) -> Task {
    let own = local_url(on);
    let via = if on == via { own.to_owned() } else { job.client(via) };
    task.define("$own", format!("own={own}")).define("$via", format!("via={via}"))
}

/// The command for a plan's first check on a node. `log` prints etcd's log, and `certificates`
/// describes its certificates.
pub(crate) fn find_on_node(job: &Job<'_>, look: &Look, log: &str, certificates: &str) -> String {
    match look {
        Look::Log { words, .. } => format!("{log} |\n  grep -F -- {} | tail -n 3", job.word(words)),
        Look::Certificates(_) => certificates.to_owned(),
        Look::Space(_) => "df -h \"$data\"".to_owned(),
        Look::Owner(_) => "ls -ldZ \"$data\" \"$data/member\"".to_owned(),
        Look::Port { port, .. } => format!("ss -ltnp | grep -F ':{port} '"),
        Look::Command { command, .. } => command.clone(),
        Look::Members { .. } | Look::Alarms { .. } | Look::Hashes => String::new(),
    }
}
