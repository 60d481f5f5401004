//! Whether a cluster is repaired, and what is still wrong if it is not.

use super::judge::CERTIFICATE_DAYS;
use crate::trace::counted;
use std::fmt;

/// What monitoring would see. None says why.
#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    NoWrites,
    /// So many of the voters take no write in time.
    Unhealthy {
        failing: usize,
        voters: usize,
    },
    /// A member advertises no client URL that leads to it.
    Misadvertised,
    Unreachable,
    Alarm,
    /// The hosts of each cluster that answers clients.
    Split(Vec<String>),
    Size {
        voters: usize,
        wanted: usize,
    },
    Learner,
    /// The keys whose acknowledged write could have been saved, and is missing.
    Lost(Vec<String>),
    /// The learner has touched the member on this host, and its unit would not bring it back.
    Fragile(String),
    /// A member's certificate, or its authority's, runs out within days.
    Expiring,
    /// A member's disk could not take the next file of its log.
    NoRoom,
    /// The members differ in their revision or their values.
    Diverged,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    pub faults: Vec<Fault>,
    /// The cluster looked well at first, and the faults showed while it was watched.
    pub has_relapsed: bool,
}

impl Verdict {
    pub fn is_repaired(&self) -> bool {
        self.faults.is_empty()
    }

    /// The sentence above the list of faults.
    pub fn headline(&self) -> String {
        if self.is_repaired() {
            "The cluster is healthy and at its full size, and it has every write that could be saved."
                .to_owned()
        } else if matches!(
            self.faults[0],
            Fault::Fragile(_) | Fault::Expiring | Fault::NoRoom | Fault::Diverged
        ) {
            "The cluster takes writes now, but the repair would not last.".to_owned()
        } else if self.has_relapsed {
            "The cluster looked healthy, but it failed again while it was watched.".to_owned()
        } else {
            "The cluster is not repaired yet.".to_owned()
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Fault::NoWrites => f.write_str("No member takes a write within a second."),
            Fault::Unhealthy { failing, voters } => {
                let verb = if *failing == 1 { "does" } else { "do" };
                write!(
                    f,
                    "{failing} of the {voters} voting members {verb} not take a write within a second."
                )
            }
            Fault::Misadvertised => {
                f.write_str("A member cannot be reached at the client URL that it advertises.")
            }
            Fault::Fragile(host) => write!(
                f,
                "On a copy of the cluster, the unit on {host} was restarted as a test. The cluster \
                 did not recover."
            ),
            Fault::Expiring => write!(
                f,
                "A certificate that a member depends on will not last {CERTIFICATE_DAYS} days."
            ),
            Fault::NoRoom => {
                f.write_str("A member's disk has no room for the next file of its log.")
            }
            Fault::Diverged => {
                f.write_str("The members do not all hold the same data and revision.")
            }
            Fault::Unreachable => {
                f.write_str("Not every member can open a connection to every other.")
            }
            Fault::Alarm => f.write_str("An alarm is raised."),
            Fault::Split(clusters) => write!(
                f,
                "{} separate clusters answer clients: one on {}.",
                clusters.len(),
                clusters.join(", and one on ")
            ),
            Fault::Size { voters, wanted } => {
                let voters = counted(*voters, "voting member", "voting members");
                write!(f, "The cluster has {voters}, and should have {wanted}.")
            }
            Fault::Learner => f.write_str("A member is only a learner."),
            Fault::Lost(keys) => write!(
                f,
                "{} missing, such as {}. A disk or a backup still held {} when the alert went off.",
                counted(keys.len(), "acknowledged write is", "acknowledged writes are"),
                keys[0],
                if keys.len() == 1 { "it" } else { "them" }
            ),
        }
    }
}
