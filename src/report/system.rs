//! Tells whether a report is about etcd at all, and if not, what it seems to be about.

use super::File;
use super::answer::{Diagnosis, Quote, Understood};
use super::facts::{Event, Facts, Voice, What};
use super::pattern::Pattern;
use super::read::prose::CHOICES;
use super::text::head;

/// Output that only etcd and its tools print, and settings that only they take.
static OWN_OUTPUT: Pattern = Pattern::new(
    r#"(?x) etcd(?:server|main|http|ctl|utl)\b | rafthttp | \bETCD(?:CTL)?_[A-Z]
    | \ [CEWNID]\ \|\ (?:raft|embed|wal|snap|mvcc|pkg/flags|pkg/netutil):
    | "caller":\ ?"(?:embed|v3rpc|mvcc|wal|backend|membership|netutil|fileutil)/
    | local-member-id | remote-peer-id | etcd\ Version: | \betcd2?\[\d+\]:
    | go\.etcd\.io/etcd/server/ | etcd(?:/server/v3|@v[\w.+-]+)?/(?:storage/)?(?:mvcc|embed) | \.snap\.db\b
    | member/(?:snap|wal)\b | initial-advertise-peer-urls | listen-(?:peer|client)-urls"#,
);
/// The name "etcd". It may directly follow a colour code, which ends in the letter `m`.
static NAME: Pattern = Pattern::new(r"(?:^|[^A-Za-z]|\dm)(?i:etcd)|Etcd");
/// bbolt and the Raft library have etcd's name in their paths, and many other programs use them.
static LIBRARY: Pattern =
    Pattern::new(r"go\.etcd\.io/\S*|(?:etcd-io|coreos)/(?:bbolt|raft|etcd/(?:raft|wal|snap))\S*");
/// Products that keep their state in etcd, and its ports.
static USERS: Pattern = Pattern::new(
    r"(?ix) \b(?: kubeadm | k3s | k3d | rke[12]? | k0s | talos(?:ctl)? | openshift | okd | kubespray
    | kops | rancher | minikube | (?:kube-)?apiserver | control.?plane | patroni | milvus | apisix
    | vitess | mayastor )\b | :23(?:79|80)\b | response\ in\ the\ time\ allotted",
);
/// Words that are typical of etcd. A message without any may come from the operating system, Go,
/// bbolt or a supervisor.
static VOCABULARY: Pattern = Pattern::new(
    r"(?x) member | peer | learner | bootstrapped | (?i:\bwal) | snap | backend | mvcc | cluster
    | revision | compaction | database\ space | flocked | NOSPACE | downgrade | none\ as\ id
    | CORRUPT | access\ data\ directory | Raft\ hard\ state",
);

struct Other {
    name: &'static str,
    /// What people call it, and its programs.
    words: Pattern,
    /// What only its own log or tools print.
    output: Pattern,
}

const fn other(name: &'static str, words: &'static str, output: &'static str) -> Other {
    Other { name, words: Pattern::new(words), output: Pattern::new(output) }
}

#[rustfmt::skip]
static OTHERS: [Other; 22] = [
    other("Kafka", r"(?i)kafka|\bkraft\b|strimzi",
        r"\bkafka\.(?:common|server|raft|controller)\b|\[RaftManager |org\.apache\.kafka"),
    other("ZooKeeper", r"(?i)zookeeper|\bzk(?:server|cli)\b|zoo\.cfg",
        r"QuorumPeer|QuorumCnxManager|FastLeaderElection|\[myid[:=]"),
    other("MongoDB", r"(?i)\bmongo",
        r#"Mongo[A-Z]\w+Error|"c": ?"(?:REPL|ELECTION)|\brs\.status\("#),
    other("Consul", r"(?i)\bconsul\b", r"agent\.server[.:]|\] consul: "),
    other("Vault", r"(?i)\bvault(?:[^\w-]|-\d|$)|openbao", r"storage\.raft: |vault operator raft"),
    other("Nomad", r"(?i)\bnomad\b", r"nomad\.raft: |\] +nomad: "),
    other("TiKV", r"(?i)\bti(?:kv|db|flash)\b", r"\[(?:region_id|raft_id)=\d|raftstore::"),
    other("Redis", r"(?i)\b(?:redis|valkey)",
        r"CLUSTERDOWN|[+-][so]down master|\d:[MSX] \d\d \w{3} "),
    other("RabbitMQ", r"(?i)rabbitmq|\bkhepri\b|\bmnesia\b", r"\brabbit@\w"),
    other("Elasticsearch", r"(?i)elasticsearch",
        r"\[o\.e\.[a-z]\.|master.not.discovered|org\.elasticsearch"),
    other("OpenSearch", r"(?i)opensearch", r"\[o\.o\.[a-z]\.|cluster.manager.not.discovered"),
    other("CockroachDB", r"(?i)cockroach|\bcrdb\b", r"kv/kvserver|\bn\d+,s\d+,r\d+/"),
    other("NATS", r"(?i)\bnats\b|jetstream", r"\[(?:INF|WRN|ERR)\] (?:JetStream|RAFT \[)"),
    other("Docker Swarm", r"(?i)\bswarm(?:kit)?\b|\bdocker node ",
        r#"module(?:=|":")raft\b|swarmkit|The swarm does not have a leader"#),
    other("ClickHouse Keeper", r"(?i)clickhouse|nuraft", r"RaftInstance: |KeeperServer: "),
    other("Ceph", r"(?i)\bceph\b", r"\bmon\.[\w-]+@-?\d+\((?:probing|electing|leader|peon)\)"),
    other("Galera", r"(?i)galera|xtradb", r"WSREP: "),
    other("Corosync", r"(?i)corosync|pacemaker|\bpvecm\b", r"\[(?:QUORUM|TOTEM) ?\]"),
    other("Dqlite", r"(?i)dqlite|microk8s", r"k8s-dqlite\["),
    other("Kine", r"(?i)\bkine\b",
        r#"Kine available at|datastore-endpoint[:= "']+(?:postgres|mysql)"#),
    other("Cassandra", r"(?i)cassandra|\bnodetool\b", r"org\.apache\.cassandra"),
    other("containerd", r"\bmeta(?:data)?\.db\b",
        r"containerd(?:/v2/core)?/(?:metadata|snapshots)[./(]"),
];
/// Consul, Vault and Nomad share one Raft library, whose lines need not say which of them it is.
static HASHICORP: Pattern = Pattern::new(
    r"(?ix) entering\ (?:candidate|follower)\ state | failed\ to\ make\ requestVote
    | heartbeat\ timeout\ reached | failed\ to\ contact\ quorum | hashicorp/raft",
);

/// How much of a report is searched for names. It is taken in equal parts from the start of each
/// file.
const SEARCHED_BYTES: usize = 1 << 20;
pub(super) const ETCD: &str = "etcd";

/// `etcd`, another system's name, or nothing. The surest sign decides.
pub(super) fn identify(files: &[File], facts: &Facts) -> Option<&'static str> {
    if files.iter().any(|file| OWN_OUTPUT.is_in(&file.text)) {
        return Some(ETCD);
    }
    let fronts = files.iter().map(|file| head(&file.text, SEARCHED_BYTES / files.len()));
    let text: String = fronts.flat_map(|front| [front, "\n"]).collect();
    // An issue template offers choices, as in "Queue (Pulsar or Kafka):".
    let text = CHOICES.replace(&text, |_| String::new());
    let count = |pattern: &Pattern| pattern.ranges(&text).count();
    let scores = OTHERS.iter().map(|it| (count(&it.output), count(&it.words), it.name));
    let (lines, mentions, name) =
        scores.rev().max_by_key(|&(lines, mentions, _)| (lines > 0, lines + mentions))?;
    let own_mentions = NAME.ranges(&LIBRARY.replace(&text, |_| String::new())).count();
    let is_hashicorp = HASHICORP.is_in(&text);
    // In a report about Kubernetes, other systems are mostly named as the workloads that suffer.
    let is_hosted = lines == 0 && !is_hashicorp && USERS.is_in(&text);
    if own_mentions > 0
        && (is_hosted || own_mentions >= lines + mentions + usize::from(is_hashicorp))
    {
        return Some(ETCD);
    }
    let has_members = !facts.listings.is_empty()
        || facts.processes.iter().any(|process| process.name.contains(ETCD));
    let own = || facts.events.iter().filter(|event| is_own(event));
    // Docker Swarm and CockroachDB print the lines of etcd's Raft and WAL libraries too.
    let is_shared = |event: &Event| is_of_raft(&event.what) || event.template.starts_with("wal");
    let is_proven = has_members || own().any(|event| !is_shared(event));
    if lines > 0 || (mentions > 0 && !is_proven) {
        return Some(name);
    }
    if is_hashicorp {
        return Some("Consul, Vault or Nomad");
    }
    (is_proven || own().next().is_some() || USERS.is_in(&text)).then_some(ETCD)
}

/// Whether the wording is etcd's, and too particular for another program to have it by chance.
fn is_own(event: &Event) -> bool {
    match &event.what {
        what if what.is_said_by(Voice::Reporter) || what.is_said_by(Voice::Anyone) => false,
        What::Symptom(_) | What::Remark(_) => VOCABULARY.is_in(event.template),
        What::ClusterMismatch { peer, local, .. } => peer.is_some() || local.is_some(),
        What::Unreachable { peer, .. } => peer.is_some(),
        What::Endpoint { .. } => true,
        What::ReconfigRefused { .. } | What::AddAccepted { id: Some(_) } => true,
        What::Configured
        | What::Placeholder { .. }
        | What::Signal
        | What::AddressInUse { .. }
        | What::Unresolved { .. }
        | What::SlowRequest { .. } => false,
        other => !other.is_a_clients(),
    }
}

fn is_of_raft(what: &What) -> bool {
    use What::*;
    matches!(
        what,
        Campaign { .. }
            | VoteRequest { .. }
            | VoteRefused { .. }
            | VoteLost { .. }
            | Leader { .. }
            | Follower { .. }
            | LostLeader { .. }
            | SteppedDown
            | HigherTerm { .. }
            | Voters { .. }
            | HandOver { .. }
            | LogLost { .. }
    )
}

/// The answer to a report that is not about etcd: no cause, and no advice that is etcd's.
pub(super) fn declined(system: Option<&str>, facts: &Facts, is_anonymous: bool) -> Diagnosis {
    let errors = facts.errors.iter().filter(|_| !is_anonymous);
    Diagnosis {
        understood: Understood {
            system: system.map(str::to_owned),
            lines: facts.lines,
            lines_not_understood: facts.lines_not_understood,
            ..Understood::default()
        },
        errors: errors
            .map(|(origin, text)| Quote { origin: *origin, text: super::masking::masked(text) })
            .collect(),
        is_anonymous,
        ..Diagnosis::default()
    }
}
