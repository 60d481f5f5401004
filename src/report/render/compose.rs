//! etcd as services of Docker Compose, all on one machine.

use super::host::{FORCE, Host, SAVE_AND_HASH, Start, client_variables};
use super::{Job, Task, shell};
use crate::report::script::Machine;
use crate::report::words::listed;

pub(super) struct Compose;

const CONTAINER: &str = r#"container() {
  docker compose ps -a -q "$service" |
    xargs -r docker inspect -f '{{index .Config.Labels "com.docker.compose.oneoff"}} {{.Id}}' |
    sed -n 's/^False //p'
}
[ -n "$(container)" ] || fail "run docker compose create $service in the Compose file's folder.""#;

/// It includes the container that forces a new cluster.
const PROCESSES: &str = r#"processes() {
  local label=com.docker.compose.project
  docker ps -q --filter "label=com.docker.compose.service=$service" --filter \
    "label=$label=$(about "{{index .Config.Labels \"$label\"}}")"
}"#;

/// Runs a tool in a container of its own, since the member's may be down and its image has no
/// shell. Service names resolve only inside the network.
const TOOL: &str = r#"tool() {
  local dir name options=(--rm --user 0 --volumes-from "$(container)" --entrypoint "$1")
  if [ "$(about '{{.State.Status}}')" = running ]; then
    options+=(--network "container:$(container)")
  else
    options+=(--network "$(about '{{.HostConfig.NetworkMode}}')")
  fi
  for name in API USER CACERT CERT KEY; do options+=(-e "ETCDCTL_$name"); done
  for dir in "$backups" "${data-}"; do [ ! -d "$dir" ] || options+=(-v "$dir:$dir"); done
  shift
  docker run "${options[@]}" "$(about '{{.Image}}')" "$@"
}"#;

/// Maps a path in the container to its path on this machine, through the longest matching mount.
const ON_HOST: &str = r#"on_host() {
  about '{{range .Mounts}}{{printf "%s\t%s\n" .Destination .Source}}{{end}}' | sort |
    path=${1%/} awk -F'\t' '$1 != "" && index(ENVIRON["path"] "/", $1 "/") == 1 {
      found = $2 substr(ENVIRON["path"], length($1) + 1)
    } END { print found }' | grep . ||
    fail "$1 is on no volume, so a new container loses it. Save it with docker cp, and add one."
}"#;

/// No script can edit every Compose file safely, so the operator does, and this checks the result.
const EXPECT: &str = r#"expect() { # FLAG VARIABLE VALUE
  local given
  given=" $(about '{{.Path}} {{join .Args " "}} {{join .Config.Env " "}}' |
    tr -d "\"'" | tr -s '[:space:]' ' ') "
  if [ -z "$3" ]; then
    case $given in *"-$1"[\ =]* | *" $2="*) ;; *) return ;; esac
    fail "take $1 out of the service $service, and run this step again."
  fi
  case $given in *"-$1"[\ =]"$3 "* | *" $2=$3 "*) return ;; esac
  fail "give the service $service --$1=$3, or $2 if it uses variables, and run this step again."
}"#;

/// Only the container that `up` has just made shows what the Compose file says now.
const REFUSE_FORCE: &str = r#"if about '{{.Args}} {{.Config.Env}}' |
  grep -qiE 'force.new.cluster([^=]|=true)'; then
  fail "the service $service forces a new cluster at each start. Take that setting out."
fi"#;

/// Members find each other by their services' names.
fn service(job: &Job<'_>, member: &Machine) -> String {
    let variable = member.variable("SERVICE");
    let known =
        member.peer.as_ref().and_then(|url| url.short_name()).or(member.own_name.as_deref());
    match known.filter(|name| shell::is_bare(name)) {
        Some(name) => format!("${{{variable}:-{name}}}"),
        None => job.ask(&variable, format!("the Compose service of {member}")),
    }
}

impl Host for Compose {
    fn functions(&self, job: &Job<'_>, on: &Machine) -> Vec<(&'static str, String)> {
        let functions = [
            ("container", CONTAINER),
            ("about", r#"about() { docker inspect -f "$1" "$(container)"; }"#),
            ("processes", PROCESSES),
            ("tool", TOOL),
            ("on_host", ON_HOST),
            ("expect", EXPECT),
        ];
        let service = ("$service", format!("service={}", service(job, on)));
        [service].into_iter().chain(functions.map(|(name, text)| (name, text.into()))).collect()
    }

    fn etcdctl(&self, job: &Job<'_>, _: &Machine, via: &Machine) -> String {
        let function = "etcdctl() { tool etcdctl \"$@\"; }";
        format!("{}\n{function}", client_variables(job, via)).trim_start().into()
    }

    fn etcdutl(&self, _: &Job<'_>, _: &Machine) -> String {
        "etcdutl() { tool etcdutl \"$@\"; }".to_owned()
    }

    fn place(&self, _: &Job<'_>, _: &Machine) -> String {
        "the Docker host, in the Compose file's folder".to_owned()
    }

    /// Reading `$data` fails unless it is on a volume.
    fn require_machine(&self, _: &Job<'_>, _: &Machine) -> String {
        "[ -d \"$(dirname \"$data\")\" ] || fail \"cannot reach $data. Be root on this host.\""
            .to_owned()
    }

    fn is_running(&self, _: &Job<'_>, _: &Machine) -> String {
        "local ids; ! ids=$(processes) || [ -n \"$ids\" ]".to_owned()
    }

    fn stop(&self, _: &Job<'_>, _: &Machine) -> String {
        "processes | xargs -r docker stop -t 60".to_owned()
    }

    fn start(&self, _: &Job<'_>, _: &Machine, start: &Start) -> String {
        // A temporary container gets the flag, so that it cannot be left in the Compose file.
        if start.changes.iter().any(|change| change.flag == FORCE && change.value.is_some()) {
            return "docker compose run -d --rm --no-deps --use-aliases --service-ports \\\n  \
                    -e ETCD_FORCE_NEW_CLUSTER=true \"$service\""
                .to_owned();
        }
        format!("{}\ndocker start \"$(container)\"", self.require_edits(start))
    }

    fn require_edits(&self, start: &Start) -> String {
        // Unlike `restart`, this takes up a change in the file.
        let mut lines = vec!["docker compose up --no-start --no-deps \"$service\"".to_owned()];
        lines.extend(start.changes.iter().filter(|change| change.flag != FORCE).map(|change| {
            let value = change.value.as_deref().unwrap_or("''");
            format!("expect {} {} {value}", change.flag, change.variable())
        }));
        lines.push(REFUSE_FORCE.to_owned());
        lines.join("\n")
    }

    fn about_starting(&self, _: &Job<'_>, _: &Machine, start: &Start) -> String {
        let edited = start.changes.iter().filter(|change| change.flag != FORCE);
        let names: Vec<String> = edited.map(|change| format!("`{}`", change.flag)).collect();
        if names.is_empty() {
            return String::new();
        }
        format!(
            "First set {} for its service in the Compose file, as flags or as variables like its \
             other settings. The step checks them before it starts etcd, and prints any value that \
             is still wrong.",
            listed(&names)
        )
    }

    fn data_dir(&self, job: &Job<'_>, member: &Machine) -> String {
        let meaning = format!("the data directory of {member}, as a whole path in its container");
        let asked = || job.ask(&member.variable("DATA_DIR"), meaning);
        let known = member.data_dir.as_deref().filter(|dir| dir.starts_with('/'));
        format!("$(on_host {})", known.map_or_else(asked, shell::quoted))
    }

    fn own_data(&self, _: &Job<'_>, _: &Machine) -> String {
        "user=$(about '{{.Config.User}}')\nchown -R \"${user:-0}\" \"$data\"".to_owned()
    }

    fn log(&self, _: &Job<'_>, _: &Machine) -> String {
        "docker compose logs --tail 5000 \"$service\"".to_owned()
    }

    fn save_snapshot(&self, _: &Job<'_>, _: &Machine, _: &Machine) -> String {
        SAVE_AND_HASH.to_owned()
    }

    fn certificates(&self, job: &Job<'_>, member: &Machine) -> Vec<String> {
        let meaning = format!("the peer certificate of {member}, as this machine sees it");
        vec![job.ask(&member.variable("PEER_CERT"), meaning)]
    }

    fn install(&self, job: &Job<'_>, member: &Machine, (major, minor): (u8, u8)) -> Task {
        let instruction =
            format!("In the Compose file, give {member} the latest image of etcd {major}.{minor}.");
        let mut task = job.task(member, instruction);
        task.on = self.place(job, member);
        task.check("docker compose config --images", format!("It lists etcd {major}.{minor}."))
    }
}
