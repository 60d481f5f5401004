//! What a prompt offers: ways to finish a word, and whole commands that suit the host as it is.

use crate::etcd::{self, Expected};
use crate::run::Run;
use crate::scenario::{CommandLine, Quoted, shell_line};
use crate::session::Session;
use crate::trace::{NodeId, Registered, ServerEvent};

/// A command can begin after each.
const LEAD_INS: [&str; 10] =
    ["!", "{", "do", "elif", "else", "env", "if", "then", "until", "while"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Completions {
    /// What has been typed of the word.
    pub stem: String,
    pub words: Vec<String>,
}

impl Completions {
    /// What Tab makes of the stem: the only word, or as much as all the words share.
    pub fn addition(&self) -> Option<String> {
        let first = self.words.first()?;
        if self.words.len() == 1 {
            return Some(if first.ends_with('/') { first.clone() } else { format!("{first} ") });
        }
        let starts = first.char_indices().map(|(place, char)| &first[..place + char.len_utf8()]);
        let shared =
            starts.take_while(|start| self.words.iter().all(|word| word.starts_with(start)));
        shared
            .last()
            .filter(|shared| shared.len() > self.stem.len() && !self.stem.is_empty())
            .map(str::to_owned)
    }
}

/// `before` is the text up to the caret.
pub(crate) fn complete(run: &Run, hosts: &[&str], host: NodeId, before: &str) -> Completions {
    let Some(version) = crate::etcd::version_of(&run.trace.settings) else {
        return Completions::default();
    };
    let joined = before.replace("\\\n", " ");
    let line = joined.rsplit(['\n', ';', '|', '&', '(', '`']).next().unwrap_or_default();
    let (earlier, word) = line.rsplit_once([' ', '<', '>']).unwrap_or(("", line));
    let is_redirected = line[..line.len() - word.len()].trim_end().ends_with(['<', '>']);
    let is_setting = word.starts_with('-') || word.starts_with("ETCD");
    let attached = word.split_once('=').filter(|_| is_setting);
    let (flag, value) = attached.map_or((None, word), |(flag, value)| (Some(flag), value));
    let stem = value.rsplit(',').next().unwrap_or_default();
    let earlier = earlier.split_whitespace().skip_while(|word| LEAD_INS.contains(word));
    let line = CommandLine::new(&earlier.map(str::to_owned).collect::<Vec<_>>());
    let is_first = line.program.is_empty() && flag.is_none() && !is_redirected;
    let each = |spell: fn(&str) -> String| hosts.iter().map(|host| spell(host)).collect();
    let mut words: Vec<String> = match etcd::expected(version, &line, flag) {
        _ if is_redirected => Vec::new(),
        Expected::Words(words) => words,
        Expected::HostName => each(str::to_owned),
        Expected::ClientUrl => each(|host| format!("@{host}.client")),
        Expected::PeerUrl => each(|host| format!("@{host}.peer")),
        Expected::MemberId => each(|host| format!("@{host}.id")),
        Expected::ListEntry => each(|host| format!("{host}=@{host}.peer")),
    };
    words.retain(|word| word.starts_with(stem));
    // The full list of commands is offered only once something has been typed.
    if words.is_empty() && !stem.starts_with('-') || is_first && !stem.is_empty() {
        let mut known = run.completions(host, stem, is_first);
        known.retain(|word| !words.contains(word));
        words.extend(known);
    }
    Completions { stem: stem.to_owned(), words }
}

impl Session {
    /// `before` is the text up to the caret.
    pub fn complete(&self, host: NodeId, before: &str) -> Completions {
        complete(&self.run, &self.host_names(), host, before)
    }

    /// Each with its label.
    pub fn suggestions(&self, host: NodeId) -> Vec<(String, String)> {
        let (state, name) = (self.state(), self.trace().name(host));
        let clusters = state.server_clusters();
        let own = clusters.iter().find(|cluster| cluster.nodes.contains(host));
        let cluster = own.or(clusters.first()).copied();
        let members = cluster.map_or(&[][..], |cluster| state.registered(cluster));
        let entry = members.iter().find(|member| member.node == Some(host));
        let mut offers = Vec::new();
        let mut offer = |label: &str, line: String| offers.push((label.to_owned(), line));

        if let Some(cluster) = cluster {
            let asked =
                if own.is_some() && state[host].is_running() { host } else { cluster.reference };
            let client = |node: NodeId| format!("@{}.client", self.trace().name(node));
            let all: Vec<String> = (cluster.nodes & self.hosts()).iter().map(client).collect();
            let is_2 = etcd::version_of(&self.run.trace.settings).is_some_and(|it| it.major == 2);
            let api = if is_2 { "ETCDCTL_API=3 " } else { "" };
            let ask = |endpoints: &str, words: &str| {
                format!("{api}etcdctl --endpoints {} {words}", Quoted(endpoints))
            };
            let asked = client(state.server(asked).and_then(|etcd| etcd.host).unwrap_or(asked));
            offer("List members", ask(&asked, "member list -w table"));
            offer("Status", ask(&all.join(","), "endpoint status -w table"));
            offer("Put", ask(&asked, "put colour teal"));
            match entry {
                Some(_) => offer(
                    &format!("Remove {name}"),
                    ask(&asked, &format!("member remove {}", Quoted(&format!("@{name}.id")))),
                ),
                None => offer(
                    &format!("Add {name}"),
                    ask(
                        &asked,
                        &shell_line(
                            &["member", "add", name, "--peer-urls", &format!("@{name}.peer")]
                                .map(str::to_owned),
                        ),
                    ),
                ),
            }
        }
        if !state[host].is_running() {
            if entry.is_some_and(|member| !member.has_published) {
                offer(
                    "Start to join",
                    server_line(name, &self.initial_cluster(members), "existing"),
                );
            } else if cluster.is_none() {
                offer("Start alone", server_line(name, &format!("{name}=@{name}.peer"), "new"));
            }
            if let Some(words) = self.last_launch(host) {
                offer("Start as before", shell_line(words) + " &");
            }
        }
        offers
    }

    /// The latest line before the playhead that was meant to start a server there.
    fn last_launch(&self, host: NodeId) -> Option<&[String]> {
        let past = self.trace().lifecycle.iter().rev();
        past.skip_while(|(cursor, _)| *cursor > self.state().cursor).find_map(|(_, event)| {
            let ServerEvent::Launched { node, words, .. } = event else { return None };
            (*node == host && !crate::etcd::only_asks(&CommandLine::new(words)))
                .then_some(words.as_slice())
        })
    }

    /// A member that has not started has no name yet, and takes its host's.
    fn initial_cluster(&self, members: &[Registered]) -> String {
        let entries = members.iter().flat_map(|member| {
            let name = member.node.map_or(member.name.as_str(), |node| self.trace().name(node));
            member.peer_urls.split(',').map(move |url| format!("{name}={url}"))
        });
        entries.collect::<Vec<_>>().join(",")
    }
}

fn server_line(name: &str, list: &str, state: &str) -> String {
    let (peer, client) = (format!("@{name}.peer"), format!("@{name}.client"));
    shell_line(&etcd::conventional_line(name, &peer, &client, true, list, state)) + " &"
}
