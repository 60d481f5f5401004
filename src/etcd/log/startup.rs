//! What etcd logs from reading its flags to starting Raft.

use std::time::Duration;

use super::Level::{Fatal, Info, Notice, Warning};
use super::{CLUSTER_UTIL, Fields, Log, RAFT_LOOP, SERVER};
use crate::etcd::flags::Config;
use crate::etcd::go;
use crate::etcd::url::Url;
use crate::etcd::version::Change;

pub(super) const MAIN: &str = "etcdmain/etcd.go";
pub(super) const EMBED: &str = "embed/etcd.go";

impl Log {
    pub(crate) fn running(&mut self, arguments: &[String]) {
        if self.version.has(Change::ZapByDefault) {
            let words = [&["etcd".to_owned()], arguments].concat();
            self.record(Info, MAIN, "Running: ", &[("args", &words)]);
        }
    }

    pub(crate) fn default_host(&mut self, ip: &str) {
        self.plain(Info, "etcdmain", &format!("advertising using detected default host \"{ip}\""));
        self.record(Info, MAIN, "detected default host for advertise", &[("host", &ip)]);
    }

    pub(crate) fn banner(&mut self, config: &Config, initialized: bool) {
        let dir = config.data_dir();
        self.plain(Info, "etcdmain", &format!("etcd Version: {}", self.version));
        self.plain(Info, "etcdmain", "Go OS/Arch: linux/amd64");
        if config.has_default_data_dir() {
            self.plain(
                Warning,
                "etcdmain",
                &format!("no data-dir provided, using default data-dir ./{dir}"),
            );
            self.record(
                Warning,
                MAIN,
                "'data-dir' was empty; using default",
                &[("data-dir", &dir)],
            );
        }
        if initialized {
            self.plain(
                Notice,
                "etcdmain",
                "the server is already initialized as member before, starting as etcd member...",
            );
            let message = self.version.pick(
                Change::StartAndStopReworded,
                "server has been already initialized",
                "server has already been initialized",
            );
            self.record(Info, MAIN, message, &[("data-dir", &dir), ("dir-type", &"member")]);
        } else if self.version.has(Change::StartAndStopReworded) {
            let message = "Initialize and start etcd server";
            self.record(Info, MAIN, message, &[("data-dir", &dir), ("dir-type", &"empty")]);
        }
        // etcd validates its settings a second time.
        self.single_port(config);
        self.doubtful_settings(config);
    }

    pub(crate) fn configuring_peers(&mut self, config: &Config) {
        let advertised = [config.peer_urls.clone(), config.client_urls.clone()];
        self.server = Some((config.name.clone(), config.data_dir(), advertised));
        let [address, port] =
            ["socket-reuse-address", "socket-reuse-port"].map(|flag| config.values.is_on(flag));
        if address || port {
            let fields = [("reuse-address", &address as _), ("reuse-port", &port as _)];
            self.record(Info, EMBED, "configuring socket options", &fields);
        }
        let urls = &config.listen_peer_urls;
        self.record(Info, EMBED, "configuring peer listeners", &[("listen-peer-urls", urls)]);
    }

    pub(crate) fn configuring_clients(&mut self, config: &Config) {
        let urls = &config.listen_client_urls;
        self.record(Info, EMBED, "configuring client listeners", &[("listen-client-urls", urls)]);
        if config.values.is_on("enable-pprof") {
            self.record(Info, EMBED, "pprof is enabled", &[("path", &"/debug/pprof")]);
        }
    }

    pub(crate) fn now_serving(&mut self, config: &Config) {
        if config.serves_v2 && self.version.has(Change::ZapByDefault) {
            let message = "Flag `enable-v2` is deprecated and will get removed in etcd 3.6.";
            self.record(Warning, EMBED, message, &[]);
        }
        self.local_record(
            Info,
            EMBED,
            "now serving peer/client/metrics",
            &[
                ("initial-advertise-peer-urls", &config.peer_urls),
                ("listen-peer-urls", &config.listen_peer_urls),
                ("advertise-client-urls", &config.client_urls),
                ("listen-client-urls", &config.listen_client_urls),
                ("listen-metrics-urls", &config.listen_metrics_urls),
            ],
        );
        for url in &config.listen_peer_urls {
            let address =
                url.authority().replace("localhost", "127.0.0.1").replace("0.0.0.0", "[::]");
            self.record(Info, EMBED, "serving peer traffic", &[("address", &address)]);
        }
        for url in &config.listen_metrics_urls {
            self.plain(Info, "embed", &format!("listening for metrics on {url}"));
            self.record(Info, EMBED, "serving metrics", &[("address", &url.to_string())]);
        }
    }

    pub(crate) fn listening(&mut self, url: &Url, for_peers: bool) {
        if self.version.has(Change::PlainRaftLogger) {
            if for_peers {
                self.plain(Info, "embed", &format!("listening for peers on {}", url.authority()));
            }
        } else if for_peers {
            self.plain(Info, "embed", &format!("listening for peers on {url}"));
        } else {
            self.plain(
                Info,
                "embed",
                &format!("listening for client requests on {}", url.authority()),
            );
        }
    }

    /// From 3.4 the settings are logged before the checks on the cluster; until then, after them.
    pub(crate) fn settings(&mut self, config: &Config, has_log: bool) {
        let (dir, package) =
            (config.data_dir(), self.version.pick(Change::PlainRaftLogger, "etcdserver", "embed"));
        let initial_cluster = if has_log { String::new() } else { config.initial_cluster() };
        // 3.4 inverts the condition, and logs the initial settings only when they are ignored.
        let shows_initial = has_log == self.version.has(Change::PlainRaftLogger);
        let settings = [
            (true, format!("name = {}", config.name)),
            (config.force_new_cluster, "force new cluster".to_owned()),
            (true, format!("data dir = {dir}")),
            (true, format!("member dir = {dir}/member")),
            (true, format!("heartbeat = {}ms", config.heartbeat().as_millis())),
            (true, format!("election = {}ms", config.election_timeout().as_millis())),
            (true, format!("snapshot count = {}", config.snapshot_count)),
            (true, format!("advertise client URLs = {}", go::join(&config.client_urls, ","))),
            (
                shows_initial,
                format!("initial advertise peer URLs = {}", go::join(&config.peer_urls, ",")),
            ),
            (shows_initial, format!("initial cluster = {initial_cluster}")),
        ];
        for (_, text) in settings.iter().filter(|(shown, _)| *shown) {
            self.plain(Info, package, text);
        }
        self.settings_record(config, has_log);
    }

    pub(crate) fn failed_to_start(&mut self, error: &str, initialized: bool) -> u8 {
        if let Some((name, dir, [peers, clients])) = self.server.take() {
            let fields: Fields = &[
                ("name", &name),
                ("data-dir", &dir),
                ("advertise-peer-urls", &peers),
                ("advertise-client-urls", &clients),
            ];
            self.record(Info, EMBED, "closing etcd server", fields);
            self.record(Info, EMBED, "closed etcd server", fields);
        }
        if !initialized && !self.version.has(Change::StartAndStopReworded) {
            self.record(Warning, MAIN, "failed to start etcd", &[("error", &error)]);
        }
        let level = if error.contains("must include") { Info } else { Fatal };
        self.plain(level, "etcdmain", error);
        // etcd logs this whether or not discovery is in use.
        self.record(Fatal, MAIN, "discovery failed", &[("error", &error)]);
        self.exit(1, error)
    }

    /// Logs that the model cannot run this process. Real etcd has no such line.
    pub(crate) fn unsupported(&mut self, why: &str) -> u8 {
        let text = format!("raftlab: {why}");
        self.lines.push((Fatal, text.clone()));
        self.exit(1, &text)
    }

    pub(crate) fn data_dir_locked(&mut self, dir: &str) {
        let path = format!("{dir}/member/snap/db");
        self.plain(
            Warning,
            "etcdserver",
            &format!("another etcd process is using \"{path}\" and holds the file lock."),
        );
        self.plain(Warning, "etcdserver", "waiting for it to exit before starting...");
        self.record(
            Info,
            "etcdserver/backend.go",
            "db file is flocked by another process, or taking too long",
            &[("path", &path)],
        );
    }

    pub(crate) fn no_cluster_response(&mut self, url: &Url, why: &str) {
        let address = format!("{url}/members");
        let error = Url::get_error(&address, why, self.version);
        self.plain(
            Warning,
            "etcdserver",
            &format!("could not get cluster response from {url}: {error}"),
        );
        self.record(
            Warning,
            CLUSTER_UTIL,
            "failed to get cluster response",
            &[("address", &address), ("error", &error)],
        );
    }

    pub(crate) fn starting_member(&mut self) {
        let (member, cluster) = (self.member, self.cluster);
        self.plain(Info, "etcdserver", &format!("starting member {member} in cluster {cluster}"));
        self.local_record(Info, RAFT_LOOP, "starting local member", &[("cluster-id", &cluster)]);
    }

    pub(crate) fn recovered_snapshot(&mut self, index: u64) {
        self.plain(Info, "etcdserver", &format!("recovered store from snapshot at index {index}"));
        self.record(
            Info,
            SERVER,
            "recovered v2 store from snapshot",
            &[("snapshot-index", &index)],
        );
    }

    pub(crate) fn discarding(&mut self, count: u64) {
        self.plain(Info, "etcdserver", &format!("discarding {count} uncommitted WAL entries "));
        self.record(
            Info,
            RAFT_LOOP,
            "discarding uncommitted WAL entries",
            &[("number-of-discarded-entries", &count)],
        );
    }

    pub(crate) fn restarting_member(&mut self, commit: u64, forced: bool) {
        let (member, cluster) = (self.member, self.cluster);
        let (verb, message) = if forced {
            ("forcing restart of", "forcing restart member")
        } else {
            ("restarting", "restarting local member")
        };
        self.plain(
            Info,
            "etcdserver",
            &format!("{verb} member {member} in cluster {cluster} at commit index {commit}"),
        );
        self.record(
            Info,
            RAFT_LOOP,
            message,
            &[("cluster-id", &cluster), ("local-member-id", &member), ("commit-index", &commit)],
        );
    }

    pub(crate) fn starting_server(&mut self, cluster_version: Option<String>) {
        let (version, decided) = (
            self.version.to_string(),
            cluster_version.unwrap_or_else(|| "to_be_decided".to_owned()),
        );
        self.plain(
            Info,
            "etcdserver",
            &format!("starting server... [version: {version}, cluster version: {decided}]"),
        );
        self.local_record(
            Info,
            SERVER,
            "starting etcd server",
            &[("local-server-version", &version), ("cluster-version", &decided)],
        );
    }

    /// `peers` is how many are connected; none means a cluster of one.
    pub(crate) fn fast_forwarding(&mut self, ticks: u32, of: u32, tick: Duration, peers: u64) {
        let member = self.member;
        let forward = format!("fast-forwarding {ticks} ticks (election ticks {of})");
        let (text, message) = if peers == 0 {
            (
                format!("{member} as single-node; {forward}"),
                "started as single-node; fast-forwarding election ticks",
            )
        } else {
            (
                format!(
                    "{member} initialized peer connection; {forward} with {peers} active peer(s)"
                ),
                "initialized peer connections; fast-forwarding election ticks",
            )
        };
        self.plain(Info, "etcdserver", &text);
        self.local_record(
            Info,
            SERVER,
            message,
            &[
                ("forward-ticks", &u64::from(ticks)),
                ("forward-duration", &(tick * ticks)),
                ("election-ticks", &u64::from(of)),
                ("election-timeout", &(tick * of)),
            ],
        );
    }
}
