//! Continues etcd on its model, with each member started by a command line of its own.

use super::Start;
use super::setup::Settings;
use super::situation::{Life, Node, Seat, Situation};
use crate::etcd::Version;
use crate::report::answer::OWN_NAMES_COMMENT;
use crate::report::facts::Key;
use crate::report::render::shell::is_bare;
use crate::report::script::{Launch, Machine, World};
use crate::report::url::Url;
use crate::scenario::{Time, parse};

const USUAL: &str = "3.5";
const FIRST_WITH_LEARNERS: (u8, u8) = (3, 4);
/// The first release in which a cluster can have more than one learner.
const FIRST_WITH_SEVERAL_LEARNERS: (u8, u8) = (3, 6);
/// etcd takes a membership change only from a member that has had its connections for 5 s.
const WAIT_FOR_CONNECTIONS: &str = "wait 6s";

pub(super) fn start(situation: &mut Situation) -> Start {
    let version = oldest_version(situation);
    fit_membership(situation, version);
    let machines = machines(situation);
    let timing = timing(situation);
    situation.assume(
        "Terms start afresh, every member that was started has the whole log with the one key \
         “before”, and the network is whole.",
    );
    situation.assume(
        "Member IDs may differ from yours, since the cluster's token is left out. Every URL is \
         plain http, and all other flags have their defaults.",
    );
    let mut start = Start::new(Time::from_millis(timing.1));
    let hosts = machines.iter().map(|machine| match &machine.address {
        Some(address) => format!(" {machine}={address}"),
        None => format!(" {machine}"),
    });
    let hosts = format!("host{}", hosts.collect::<String>());
    start.header.extend([format!("set etcd {version}"), OWN_NAMES_COMMENT.to_owned(), hosts]);
    let writer = Writer { situation, machines: &machines, version, timing, start };
    let mut start = writer.write();
    for line in &mut start.lines {
        *line = machines.iter().fold(line.clone(), |line, it| it.fill_in(&line, World::Simulated));
    }
    start
}

fn version_of(settings: &Settings) -> Option<Version> {
    settings.version.as_ref()?.split(['-', '+']).next()?.parse().ok()
}

/// The cluster's release, which is the lowest that a started voter's log gives. A member that runs
/// the next minor release keeps it, as during an upgrade.
fn oldest_version(situation: &mut Situation) -> Version {
    let founders = situation.nodes.iter().filter(|node| is_founder(node));
    let stated = founders.filter_map(|node| version_of(&node.settings)).min();
    let usual = USUAL.parse().expect("it is modelled");
    let version = stated.or_else(|| version_of(&situation.defaults)).unwrap_or(usual);
    let own = |node: &Node| (node.seat != Seat::Outside).then(|| version_of(&node.settings));
    situation.assume_of(
        |node| own(node) == Some(None),
        |names| format!("No log gives the release of {names}. Here it is etcd {version}."),
    );
    situation.assume_of(
        |node| own(node).flatten().is_some_and(|own| own != version && !is_next(own, version)),
        |names| format!("The release of {names} differs from the rest. Here it is etcd {version}."),
    );
    version
}

fn is_next(own: Version, cluster: Version) -> bool {
    own.line() == (cluster.major, cluster.minor + 1)
}

/// Reduces the membership to what this release of etcd allows.
fn fit_membership(situation: &mut Situation, version: Version) {
    let room = match version.line() {
        line if line < FIRST_WITH_LEARNERS => 0,
        line if line < FIRST_WITH_SEVERAL_LEARNERS => 1,
        _ => usize::MAX,
    };
    let names = |is: &dyn Fn(&Node) -> bool, skipped: usize| -> Vec<String> {
        situation.nodes.iter().filter(|it| is(it)).skip(skipped).map(|it| it.name.clone()).collect()
    };
    let surplus = names(&|node| node.seat == Seat::Learner, room);
    // Each addition needs a majority of the voters before it, so this many can be added.
    let started = names(&is_founder, 0).len();
    let unaddable = names(&|node| node.seat == Seat::Voter && !is_founder(node), started);
    situation.assume_of(
        |node| surplus.contains(&node.name),
        |names| format!("etcd {version} takes no more learners, so {names} stays outside."),
    );
    situation.assume_of(
        |node| unaddable.contains(&node.name),
        |names| {
            format!("etcd cannot add so many voters that never start, so here {names} ran once.")
        },
    );
    for node in &mut situation.nodes {
        if surplus.contains(&node.name) {
            node.seat = Seat::Outside;
        } else if unaddable.contains(&node.name) {
            node.life = Life::Down;
        }
    }
    situation.assume_of(
        |node| node.seat != Seat::Outside && node.life == Life::Unstarted,
        |names| {
            format!("No log shows a start of {names} after being added, so here there is none.")
        },
    );
}

fn is_founder(node: &Node) -> bool {
    node.seat == Seat::Voter && node.life != Life::Unstarted
}

/// A machine for each node. One that is not a member is still created, for a repair to use.
fn machines(situation: &mut Situation) -> Vec<Machine> {
    let mut machines: Vec<Machine> = Vec::new();
    let names: Vec<String> = situation.nodes.iter().map(|node| node.name.clone()).collect();
    situation.nodes.retain(|node| {
        let url = |text: &Option<String>| {
            Url::parse(text.as_ref()?)
                .filter(|url| url.port > 0)
                .map(|url| Url { tls: false, ..url })
        };
        let (peer, client) = (url(&node.setup.peer_url), url(&node.setup.client_url));
        let peer = peer.or_else(|| Some(client.as_ref()?.with_port(2380)));
        let is_taken = |url: &Url| {
            let is_same = |other: &String| other.eq_ignore_ascii_case(&url.host);
            machines.iter().any(|machine| machine.address.as_ref().is_some_and(is_same))
                || names.iter().any(|name| *name != node.name && is_same(name))
        };
        // A member that was removed and added again is on the same machine.
        if node.seat == Seat::Outside && peer.as_ref().is_some_and(is_taken) {
            return false;
        }
        let can_serve = |url: &Url| {
            let host = format!("raftlab 1\nset etcd {USUAL}\nhost {}={}\n", node.name, url.host);
            !url.is_loopback() && !is_taken(url) && parse(&host).is_ok()
        };
        let peer = peer.filter(can_serve);
        let client = peer.as_ref().map(|peer| {
            let usual = peer.with_port(if peer.port == 2379 { 2378 } else { 2379 });
            client.filter(|client| client.port != peer.port).unwrap_or(usual)
        });
        let is_plain = |dir: &String| {
            is_bare(dir) && dir.starts_with('/') && dir.len() < 200 && !dir.contains('@')
        };
        let data_dir = node.setup.data_dir.clone().filter(is_plain);
        machines.push(Machine::at(&node.name, peer, client, data_dir));
        true
    });
    let is_made_up =
        |node: &Node| machines.iter().any(|it| it.name == node.name && it.peer.is_none());
    situation.assume_of(is_made_up, |names| {
        format!(
            "No log gives an address of {names} that the simulator can use, so it makes one up."
        )
    });
    machines
}

/// The heartbeat and the election timeout that the members share, in milliseconds.
fn timing(situation: &mut Situation) -> (u64, u64) {
    let stated = situation.nodes.iter().find_map(|node| own_timing(&node.settings));
    let (heartbeat, election) = stated.unwrap_or((100, 1000));
    let here =
        format!("Here the heartbeat is {heartbeat} ms and the election timeout {election} ms.");
    let own = |node: &Node| is_founder(node).then(|| own_timing(&node.settings));
    situation.assume_of(
        |node| own(node) == Some(None),
        |names| format!("No log gives a usable timing of {names}. {here}"),
    );
    situation.assume_of(
        |node| own(node).flatten().is_some_and(|own| own != (heartbeat, election)),
        |names| format!("The timing of {names} differs from the rest. {here}"),
    );
    (heartbeat, election)
}

fn own_timing(settings: &Settings) -> Option<(u64, u64)> {
    let (heartbeat, election) = (settings.heartbeat? / 1000, settings.election_timeout? / 1000);
    ((1..=election / 5).contains(&heartbeat) && election <= 50_000).then_some((heartbeat, election))
}

struct Writer<'a> {
    situation: &'a Situation,
    /// In the order of the situation's nodes.
    machines: &'a [Machine],
    version: Version,
    timing: (u64, u64),
    start: Start,
}

impl<'a> Writer<'a> {
    fn those(&self, is: impl Fn(&Node) -> bool) -> Vec<(&'a Node, &'a Machine)> {
        self.situation.nodes.iter().zip(self.machines).filter(|(node, _)| is(node)).collect()
    }

    fn write(mut self) -> Start {
        let founders = self.those(is_founder);
        let mut list: Vec<Machine> = founders.iter().map(|(_, it)| (*it).clone()).collect();
        for (node, machine) in &founders {
            self.run(&self.launch(node, machine, &list));
        }
        self.start.write_key();
        let first = &self.situation.first_leader().name;
        let via = self.machines.iter().find(|it| it.name == *first).expect("each node has one");
        if founders.len() > 1 {
            self.start.lines.push(format!("transfer {via}"));
            self.start.wait_until(&format!("{via} is leader and settled"));
        }
        self.start.lines.push(WAIT_FOR_CONNECTIONS.to_owned());
        let mut added = self.those(|node| node.seat != Seat::Outside && !is_founder(node));
        added.sort_by_key(|(node, _)| (node.life == Life::Unstarted, node.seat == Seat::Voter));
        for (node, machine) in added {
            self.add(via, machine, node.seat);
            list.push(machine.clone());
            if node.life != Life::Unstarted {
                self.run(&self.launch(node, machine, &list).existing());
                self.start.wait_until(&format!("{machine} is follower and settled"));
                self.start.lines.push(WAIT_FOR_CONNECTIONS.to_owned());
            }
        }
        if list.len() > founders.len() {
            // The others apply the last change with the next heartbeat.
            self.start.lines.push(format!("wait {}ms", self.timing.0 * 2));
        }
        self.start
    }

    fn add(&mut self, via: &Machine, new: &Machine, seat: Seat) {
        let (api, flag) =
            if self.version.major == 2 { ("ETCDCTL_API=2 ", "") } else { ("", "--peer-urls ") };
        let learner = if seat == Seat::Learner { " --learner" } else { "" };
        let (endpoint, url) = (via.client(), new.peer());
        let add = format!(
            "{via}$ {api}etcdctl --endpoints {endpoint} member add {new} {flag}{url}{learner}"
        );
        self.start.lines.extend([add, "expect exit 0".to_owned()]);
    }

    fn run(&mut self, launch: &Launch) {
        self.start.lines.push(launch.line());
    }

    fn launch(&self, node: &Node, machine: &Machine, list: &[Machine]) -> Launch {
        let own = version_of(&node.settings).filter(|&own| is_next(own, self.version));
        let line = own.unwrap_or(self.version).line();
        let mut launch = Launch::new(machine, list, &[])
            .with(Key::ListenPeerUrls, machine.url_on("0.0.0.0", true))
            .with(Key::ListenClientUrls, machine.url_on("0.0.0.0", false));
        let (heartbeat, election) = self.timing;
        if (heartbeat, election) != (100, 1000) {
            launch = launch.with(Key::Heartbeat, heartbeat.to_string());
            launch = launch.with(Key::ElectionTimeout, election.to_string());
        }
        let is_unusual = |&pre_vote: &bool| line >= (3, 4) && pre_vote == (line == (3, 4));
        if let Some(pre_vote) = node.settings.pre_vote.filter(is_unusual) {
            launch = launch.with(Key::PreVote, pre_vote.to_string());
        }
        // With the check on, etcd would not have added a second voter before the first had started.
        if self.those(|node| node.seat == Seat::Voter && !is_founder(node)).len() > 1 {
            launch = launch.with(Key::StrictReconfig, "false");
        }
        if let learners @ 2.. = self.those(|node| node.seat == Seat::Learner).len() {
            launch = launch.flag(format!("--max-learners={learners}"));
        }
        if own.is_some() { launch.with_release(line) } else { launch }
    }
}
