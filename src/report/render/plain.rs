//! etcd as a process that the operator starts by hand.

use super::host::{Change, Host, Start};
use super::{Job, settings_file};
use crate::report::facts::{Form, Key};
use crate::report::plan::Action;
use crate::report::script::{Launch, Machine, World};
use crate::report::text::placeholder;
use crate::report::url::Url;

pub(super) struct Plain;

impl Host for Plain {
    fn is_running(&self, job: &Job<'_>, member: &Machine) -> String {
        format!("{} >/dev/null", listener(job, member))
    }

    fn require_machine(&self, job: &Job<'_>, member: &Machine) -> String {
        let tool = "command -v ss >/dev/null || fail 'this step needs ss, from iproute2.'";
        format!("{}\n{tool}", super::host::require_own_address(job, member)).trim_start().into()
    }

    fn stop(&self, job: &Job<'_>, member: &Machine) -> String {
        format!(
            "pid=$({} | sed -n 's/.*\"etcd[^\"]*\",pid=\\([0-9]*\\).*/\\1/p' | sort -u)\n\
             [ \"$(echo \"$pid\" | wc -l)\" -eq 1 ] ||\n  \
             fail 'several etcd processes have that port. Stop {member} by hand.'\n\
             [ -z \"$pid\" ] || kill \"$pid\"",
            listener(job, member)
        )
    }

    fn require_start(&self, job: &Job<'_>, member: &Machine, _: &Start) -> String {
        if job.world == World::Simulated {
            return String::new();
        }
        let file = settings_file::path(job, member).map(|file| settings_file::require(&file));
        let program = "command -v etcd >/dev/null || fail 'etcd is not on the PATH.'".to_owned();
        [program].into_iter().chain(file).collect::<Vec<_>>().join("\n")
    }

    fn is_forced(&self, job: &Job<'_>, member: &Machine) -> Option<String> {
        let file = settings_file::path(job, member).filter(|_| job.world == World::Real);
        file.map(|file| settings_file::is_forced(&file))
    }

    fn keeps_settings(&self) -> bool {
        false
    }

    fn start(&self, job: &Job<'_>, member: &Machine, start: &Start) -> String {
        let log = format!(">>\"$HOME/etcd-{member}.log\" 2>&1 &");
        if job.world == World::Real
            && let Some(file) = settings_file::path(job, member)
        {
            let edit = settings_file::edit(&file, &start.changes);
            let start = format!("nohup {} --config-file {file} {log}", real_program(job, member));
            return format!("{edit}\n{start}").trim_start().into();
        }
        let settings = settings(job, member, start);
        let as_variables = job.world == World::Real
            && matches!(job.form(member), Some(Form::Variable | Form::Unit));
        let written = settings.iter().filter_map(|setting| {
            let value = setting.value.as_ref()?;
            Some(match as_variables {
                true => format!("{}={value}", setting.variable()),
                false => format!("--{}={value}", setting.flag),
            })
        });
        let mut words: Vec<String> = written.collect();
        let (program, others) = program(job, member, start);
        words.insert(if as_variables { words.len() } else { 0 }, format!("nohup {program}"));
        words.extend(others);
        words.push(log);
        let splits = if job.world == World::Real { "# shellcheck disable=SC2086\n" } else { "" };
        format!("{splits}{}", words.join(" \\\n  "))
    }

    fn about_starting(&self, job: &Job<'_>, member: &Machine, _: &Start) -> String {
        let user = if gets_new_owner(job, member) { "root" } else { "etcd's user" };
        match settings_file::path(job, member) {
            _ if job.world == World::Simulated => String::new(),
            Some(_) => format!("Run this as {user}."),
            None => format!(
                "Run this as {user}. If {member} has flags that the command lacks, set \
                 `OTHER_FLAGS` to them first."
            ),
        }
    }

    fn own_data(&self, job: &Job<'_>, member: &Machine) -> String {
        format!("chown -R {} \"$data\"", user(job, member))
    }

    fn own_new_files(&self, job: &Job<'_>, member: &Machine) -> String {
        // The operator is etcd's user, but the simulated shell is always root's.
        let is_another = job.world == World::Simulated && job.launch(member).user.is_some();
        if is_another { self.own_data(job, member) } else { String::new() }
    }

    fn about_log(&self, _: &Job<'_>) -> &'static str {
        " Set `LOG_FILE` to the file that etcd logs to."
    }

    fn log(&self, job: &Job<'_>, member: &Machine) -> String {
        match job.world {
            World::Simulated => "journalctl -u etcd -o cat".to_owned(),
            World::Real => format!("cat \"${{LOG_FILE:-$HOME/etcd-{member}.log}}\""),
        }
    }
}

fn user(job: &Job<'_>, member: &Machine) -> String {
    match job.world {
        World::Simulated => job.launch(member).user.unwrap_or("root").to_owned(),
        World::Real => job.ask("RUN_AS", "the user that etcd runs as"),
    }
}

fn gets_new_owner(job: &Job<'_>, member: &Machine) -> bool {
    job.plan.actions.iter().any(|action| matches!(action, Action::OwnData(it) if it == member))
}

fn real_program(job: &Job<'_>, member: &Machine) -> String {
    if gets_new_owner(job, member) {
        format!("sudo -E -u {} etcd", user(job, member))
    } else {
        "etcd".to_owned()
    }
}

/// Prints the socket on the member's peer port. etcd opens it before its data, and closes it after.
fn listener(job: &Job<'_>, member: &Machine) -> String {
    let listening = job.setting(member, "listen-peer-urls").and_then(Url::best_of);
    let mut urls = vec![match job.world {
        World::Simulated => member.peer.clone().filter(|_| member.address.is_some()),
        World::Real => listening.clone().or(member.peer.clone()),
    }];
    for action in &job.plan.actions {
        let Action::Reconfigure { member: changed, changes } = action else { continue };
        let new = changes.iter().find(|(key, _)| *key == Key::ListenPeerUrls && changed == member);
        let Some((_, Some(new))) = new else { continue };
        // If the member is down, whatever holds its old port is another process.
        if !job.plan.healthy.contains(member) {
            urls.clear();
        }
        let new = job.in_commands(new);
        let port = new.rsplit(':').next().and_then(|port| port.parse().ok());
        let unnamed = port.map(|port| Url { host: String::new(), port, tls: false });
        urls.push(Url::best_of(&new).or(unnamed));
    }
    // An advertised address may be a router's, so the socket is matched by address only if that is
    // the listen address or a loopback one.
    let is_bound = |url: &Url| {
        let is_own = url.ip().is_some_and(|ip| ip.is_ipv4()) && listening.as_ref() == Some(url);
        is_own || url.host.starts_with("127.")
    };
    let patterns = urls.iter().map(|url| match url {
        // Members that share a machine may differ only in their address.
        Some(url @ Url { host, port, .. }) if job.world == World::Real && is_bound(url) => {
            format!(" -e ' {host}:{port} ' -e ' *:{port} ' -e ' 0.0.0.0:{port} '")
        }
        _ => format!(" -e ':{} '", url.as_ref().map_or(2380, |url| url.port)),
    });
    let mut patterns: Vec<String> = patterns.collect();
    patterns.dedup();
    format!("ss -ltnp | grep -F{}", patterns.concat())
}

/// The command that starts etcd, and the words that follow its settings.
fn program(job: &Job<'_>, member: &Machine, start: &Start) -> (String, Vec<String>) {
    if job.world == World::Simulated {
        let mut launch = job.launch(member);
        launch.release = start.release.or(launch.release);
        let is_kept = |word: &&String| {
            let flag = word.trim_start_matches('-').split(['=', ' ']).next();
            start.changes.iter().all(|change| Some(change.flag) != flag)
        };
        return (launch.program(), launch.extra.iter().filter(is_kept).cloned().collect());
    }
    let has_files = ["key-file", "peer-key-file"].map(|flag| job.setting(member, flag));
    let uses_tls = job.uses_tls(member) || member.peer.as_ref().is_some_and(|url| url.tls);
    let mut others = vec!["${OTHER_FLAGS-}".to_owned()];
    if uses_tls && has_files == [None, None] {
        let meaning = format!("the flags for certificates and keys that {member} starts with");
        others.insert(0, job.ask(&member.variable("TLS_FLAGS"), meaning).replace('"', ""));
    }
    (real_program(job, member), others)
}

/// The member's addresses, then what the report says of it, then the changes.
fn settings(job: &Job<'_>, member: &Machine, start: &Start) -> Vec<Change> {
    let mut values = match job.world {
        World::Simulated => job.launch(member).settings,
        World::Real => Launch::new(member, &job.plan.voters, &job.script.timing).settings,
    };
    if job.world == World::Real {
        let reported = job.profiles(member).flat_map(|profile| &profile.settings);
        let usable = reported.filter(|(key, it)| {
            // A text log has a line for each listener, and some releases leave out its scheme.
            let is_partial = **key == Key::ListenClientUrls
                && it.form == Form::Logged
                && member.client.as_ref().is_some_and(|own| !accepts(&it.value, own));
            !it.value.is_empty() && placeholder(&it.value).is_none() && !is_partial
        });
        values.extend(usable.map(|(key, setting)| (*key, setting.value.clone())));
    }
    if start.has_data {
        values.retain(|key, _| ![Key::InitialCluster, Key::State, Key::Discovery].contains(key));
    }
    values.retain(|key, _| ![Key::Name, Key::DataDir].contains(key));
    let own = [Change::to(Key::Name, job.name(member)), Change::to(Key::DataDir, "\"$data\"")];
    let others = values.iter().map(|(key, value)| Change::to(*key, job.word(value)));
    let mut settings: Vec<Change> = own.into_iter().chain(others).collect();
    for change in &start.changes {
        match settings.iter_mut().find(|setting| setting.flag == change.flag) {
            Some(setting) => setting.value.clone_from(&change.value),
            None => settings.push(change.clone()),
        }
    }
    settings
}

/// Whether one of these listeners accepts a connection to `url`.
fn accepts(listeners: &str, url: &Url) -> bool {
    listeners.split(',').filter_map(Url::parse).any(|listener| {
        let is_inward =
            listener.is_loopback() && !listener.ip().is_some_and(|ip| ip.is_unspecified());
        listener.tls == url.tls && (!is_inward || url.is_loopback())
    })
}
