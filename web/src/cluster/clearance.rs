//! Finds a place for a message where it covers no node, no label and no other message.

use super::layout::{HEADING, Layout};
use crate::ui::svg::Point;

/// Places are tried this far apart.
const STEP: f64 = 6.0;

#[derive(Clone, Copy, PartialEq)]
pub struct Area {
    pub centre: Point,
    /// Half of its width and of its height.
    pub half: Point,
}

impl Area {
    fn overlaps(&self, other: &Area) -> bool {
        (self.centre.x - other.centre.x).abs() < self.half.x + other.half.x
            && (self.centre.y - other.centre.y).abs() < self.half.y + other.half.y
    }
}

pub struct Clearance {
    size: Point,
    taken: Vec<Area>,
}

impl Clearance {
    /// `taken` has the nodes and the lines under them.
    pub fn new(layout: &Layout, mut taken: Vec<Area>) -> Clearance {
        taken.extend(layout.islands.iter().map(|island| {
            let half = Point::new(island.size.x / 2.0, HEADING / 2.0 - 2.0);
            Area { centre: Point::new(island.corner.x + half.x, island.corner.y + half.y), half }
        }));
        Clearance { size: layout.size, taken }
    }

    /// Takes the free place nearest to `wanted`, at most `reach` from it. To move along the link,
    /// which leads to `target`, counts for less than to leave it.
    pub fn claim(&mut self, wanted: Area, target: Point, reach: f64) -> Option<Point> {
        let (steps, half) = ((reach / STEP) as i32, wanted.half);
        let mut best: Option<(i32, Area)> = None;
        // 0, -1, 1, -2, 2 and so on, so that a near place ends the search early.
        let outwards = || (0..=2 * steps).map(|count| (count >> 1) ^ -(count & 1));
        for along in outwards() {
            for aside in outwards() {
                let cost = along * along + 3 * aside * aside;
                if best.is_some_and(|(least, _)| least <= cost) {
                    break;
                }
                let centre =
                    wanted.centre.towards(target, STEP * f64::from(along), STEP * f64::from(aside));
                let area = Area { centre, half };
                let is_inside = (half.x..self.size.x - half.x).contains(&centre.x)
                    && (half.y..self.size.y - half.y).contains(&centre.y);
                if is_inside && !self.taken.iter().any(|other| other.overlaps(&area)) {
                    best = Some((cost, area));
                }
            }
        }
        let (_, area) = best?;
        self.taken.push(area);
        Some(area.centre)
    }
}
