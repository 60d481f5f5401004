//! One drill under one seed: its scenario, taken apart.

use super::variation::{Edition, Renaming, renamings};
use super::{Address, Command};
use crate::scenario::{self, Header, Scenario, Statement, Teaching, edit};
use std::collections::BTreeSet;

#[derive(Clone)]
pub struct Case {
    pub address: Address,
    /// The whole scenario, with its hints and its solution.
    pub text: String,
    /// The scenario up to its `challenge`.
    pub(super) set_up: String,
    /// Of etcd.
    pub version: String,
    pub alert: Alert,
    /// The captions of the set-up.
    pub cause: Vec<String>,
    pub hints: Vec<String>,
    pub solution: Vec<Command>,
    /// As the inventory lists them, which is as they were before the fault.
    pub hosts: Vec<Host>,
    pub(super) edition: Edition,
    renaming: Renaming,
}

/// A drill's `challenge` reads `NAME: TEXT`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Alert {
    pub name: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Host {
    pub name: String,
    pub address: String,
    /// The last host is a spare. The cluster should have as many voters as there are others.
    pub is_spare: bool,
}

pub(super) fn parse(text: &str) -> Scenario {
    scenario::parse(text).expect("a bundled drill is a valid scenario")
}

impl Case {
    pub fn new(address: Address) -> Case {
        Case::in_edition(address, Edition::LATEST)
    }

    pub(super) fn in_edition(address: Address, edition: Edition) -> Case {
        let (text, renaming) = vary(address.drill().0, address.seed, edition);
        let scenario = parse(&text);
        let hosts = inventory(&scenario.header);
        let (set_up, alert, cause, hints, solution) = Default::default();
        let version = scenario.header.settings().get("etcd").unwrap_or_default().to_owned();
        let mut case = Case {
            address,
            text,
            set_up,
            version,
            alert,
            cause,
            hints,
            solution,
            hosts,
            edition,
            renaming,
        };
        for (place, step) in scenario.steps.iter().enumerate() {
            match &step.statement {
                Statement::Say(caption) => case.cause.push(caption.clone()),
                Statement::Teach(Teaching::Challenge(alert)) => {
                    let (name, text) = alert.split_once(": ").unwrap_or(("", alert));
                    case.alert = Alert { name: name.to_owned(), text: text.to_owned() };
                    case.set_up = edit::before_step(&case.text, &scenario, place);
                }
                Statement::Teach(Teaching::Hint(hint)) => case.hints.push(hint.clone()),
                Statement::Teach(Teaching::Solution(line)) => {
                    case.solution.extend(Command::of(line));
                }
                _ => {}
            }
        }
        case
    }

    /// How many voters the cluster should have.
    pub fn size(&self) -> usize {
        self.hosts.iter().filter(|host| !host.is_spare).count()
    }

    pub(super) fn has_host(&self, name: &str) -> bool {
        self.hosts.iter().any(|host| host.name == name)
    }

    /// Takes a text that is written for the drill's file, and names the hosts as this case does.
    pub fn cast(&self, text: &str) -> String {
        self.renaming.apply(text)
    }
}

/// The hosts in the order of their names, which is also that of their addresses.
fn inventory(header: &Header) -> Vec<Host> {
    let names = BTreeSet::from_iter(header.nodes());
    let host = |(number, name): (usize, &&String)| Host {
        name: (*name).clone(),
        address: format!("10.0.0.{number}"),
        is_spare: number == names.len(),
    };
    (1..).zip(&names).map(host).collect()
}

/// Hosts change parts only from the first caption on. The lines above it build the healthy cluster,
/// whose lists would otherwise betray the member at fault by their order. A cluster of one has no
/// such list.
fn vary(text: &str, seed: u32, edition: Edition) -> (String, Renaming) {
    let header = parse(text).header;
    let (plain, cast) = renamings(&header, seed, edition);
    let text = if edition.moves_founder(&header) {
        with_addresses(&cast.apply(text))
    } else {
        let (healthy, faulty) = text.split_at(text.find("\nsay ").unwrap_or(text.len()));
        plain.apply(healthy) + &cast.apply(faulty)
    };
    (edit::set_header(&text, "seed", Some(&seed.to_string())), cast)
}

/// Writes the inventory's addresses into the `host` line. The founder gets the one that is left.
fn with_addresses(text: &str) -> String {
    let header = parse(text).header;
    let others = inventory(&header).into_iter().filter(|it| !header.cluster.contains(&it.name));
    let others: Vec<String> = others.map(|it| format!("{}={}", it.name, it.address)).collect();
    edit::set_header(text, "host", Some(&others.join(" ")))
}
