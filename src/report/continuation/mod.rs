//! Continue in the simulator: a scenario that brings a cluster to the state in which a recording
//! has it at one instant.

mod etcd;
mod gather;
mod names;
mod plain;
pub(super) mod setup;
mod situation;

use std::rc::Rc;

use self::setup::Setup;
use self::situation::{Life, Node, Seat, Situation};
use super::render::shell::comment;
use crate::run::Run;
use crate::scenario::{Quoted, Time};
use crate::trace::State;
use raftlab_sim::recording::Recording;

/// A scenario that ends where a recording stood.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Continuation {
    pub scenario: String,
    /// What the recording does not say, or the simulator cannot do. The scenario's first comments
    /// repeat these sentences.
    pub assumed: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("the recording names no member, so there is no cluster to continue")]
pub struct NoMembers;

/// Writes the scenario for the time `at`. `state` is the state of the recording's run at that time.
pub fn continuation(
    recording: &Recording,
    state: &State,
    at: Time,
) -> Result<Continuation, NoMembers> {
    let setup = Setup::of(recording);
    let mut situation = Situation::new(recording, &setup, state, at)?;
    let start = if setup.is_etcd() {
        etcd::start(&mut situation)
    } else {
        plain::start(&mut situation, &setup)
    };
    let ending = ending(&mut situation, start.election_timeout);
    let clock = recording.clock(at);
    let title = format!("Continued from a recording at {clock}");
    let assumed = situation.assumed;
    let bullets: Vec<String> =
        assumed.iter().map(|it| comment(&format!("- {it}")).replace("\n#", "\n#  ")).collect();
    let scenario = format!(
        "raftlab 1\n# {title}. It assumes this:\n{}\ntitle {}\n{}\n\n{}\n\n{}\n",
        bullets.join("\n"),
        Quoted(&title),
        start.header.join("\n"),
        start.lines.join("\n"),
        ending.join("\n"),
    );
    Ok(Continuation { scenario, assumed })
}

/// The same for a recording that is not being played.
pub fn continuation_at(recording: Rc<Recording>, at: Time) -> Result<Continuation, NoMembers> {
    let mut run = Run::of_recording(recording.clone());
    while run.now() <= at && run.advance(1000).is_none() {}
    let mut view = run.trace.view(0);
    view.seek_time(&run.trace, at);
    continuation(&recording, &view.state, at)
}

/// How a host brings every member up, with [`Situation::first_leader`] leading.
struct Start {
    header: Vec<String>,
    lines: Vec<String>,
    election_timeout: Time,
}

impl Start {
    fn new(election_timeout: Time) -> Start {
        let mut start = Start { header: Vec::new(), lines: Vec::new(), election_timeout };
        // The usual links and disks are too slow for such a timeout.
        if election_timeout < Time::from_millis(300) {
            start.header =
                ["set latency 100us..300us", "set disk-latency 100us"].map(String::from).into();
        }
        start
    }

    fn wait_until(&mut self, condition: &str) {
        let patience = Time(self.election_timeout.0 * 30);
        let within = (patience > Time::from_secs(60)).then(|| format!(" within {patience}"));
        self.lines.push(format!("wait until {condition}{}", within.unwrap_or_default()));
    }

    /// Writes a key that the user can read later, to check that a repair has kept the data.
    fn write_key(&mut self) {
        self.wait_until("settled");
        self.lines.extend(["put before kept", "expect ok"].map(String::from));
        self.wait_until("settled");
    }
}

/// The scenario's last lines, which stop the nodes that were down and check the result.
fn ending(situation: &mut Situation, election_timeout: Time) -> Vec<String> {
    let first = situation.first_leader().clone();
    let members = || situation.nodes.iter().filter(|node| node.seat != Seat::Outside);
    let each = |life: Life, verb: &'static str| {
        members()
            .filter(move |node| node.life == life)
            .map(move |node| format!("{verb} {}", node.name))
    };
    let mut lines: Vec<String> = each(Life::Down, "crash").collect();
    let is_led = situation.leader.is_some();
    // The recording has no leader here. A restart deposes the simulated one and changes nothing
    // else.
    if !is_led && first.life != Life::Down {
        lines.extend(["crash", "start"].map(|verb| format!("{verb} {}", first.name)));
    }
    lines.extend(each(Life::Paused, "pause"));
    if !is_led && !situation.has_quorum() {
        lines.push(format!("wait {}", Time(election_timeout.0 * 3)));
    }
    lines.push(format!("say {}", Quoted("This is where the recording stood. Go on from here.")));
    let state = |node: &Node| if node.life.is_running() { "up" } else { "down" };
    lines.extend(members().map(|node| format!("expect {} is {}", node.name, state(node))));
    if members().any(|node| node.life.is_running() && node.seat == Seat::Voter) {
        let learners = members().filter(|node| node.seat == Seat::Learner);
        lines.extend(learners.map(|node| format!("expect {} is learner", node.name)));
        lines.push(format!("expect members == {}", members().count()));
    }
    lines.push(if is_led {
        format!("expect {} is leader", first.name)
    } else {
        "expect no leader".into()
    });
    lines
}
