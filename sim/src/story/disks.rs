//! Disks that stall, fail, tear a write or read back wrong.

use super::{Line, Scene, Topic};
use crate::scenario::DiskFault;
use crate::trace::NodeId;

pub(super) fn broken(scene: Scene, id: NodeId, fault: DiskFault) -> Option<Line> {
    let (deed, why) = match fault {
        DiskFault::Stall => ("stalls", "No sync ends until the disk is healed."),
        DiskFault::FailWrite => ("will fail its next write", "Half of that write will be made."),
        DiskFault::FailSync => ("will fail its next sync", "The host is told of the error."),
        DiskFault::Tear => (
            "will tear its writes at the next crash",
            "Each file will keep some of what was written but not synced.",
        ),
        DiskFault::Heal => ("is sound again", "What it has lost stays lost."),
        // The event for the damage comes next, and has its own sentence.
        DiskFault::Corrupt => return None,
    };
    scene.about(Topic::Fault, id, format!("{}'s disk {deed}.", scene.name(id)), why)
}

pub(super) fn damaged(scene: Scene, id: NodeId, text: &str) -> Option<Line> {
    scene.about(Topic::Fault, id, format!("On {}'s disk, {text}.", scene.name(id)), "")
}
