//! Results as SVG pictures, for `raftlab measure --svg` and for the page.

mod against;
mod canvas;
mod cumulative;
mod frame;
mod scale;
mod setting_axis;
mod text;

pub use against::{Count, counts, percentiles};
pub use cumulative::cumulative;
pub use text::escaped;

use super::{Results, Spot};
use crate::trace::grouped;
use canvas::{Canvas, Font};

/// More curves than this cannot be told apart.
const MOST_SERIES: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Style {
    /// In pixels. The height follows from it, and from the legend.
    pub width: u32,
    pub theme: Theme,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Theme {
    Light,
    Dark,
    /// As the viewer prefers. It needs a `<style>` element, which suits a file but not the page.
    Auto,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Plot {
    pub title: String,
    /// One whole `<svg>` element.
    pub svg: String,
    pub width: u32,
    pub height: u32,
    pub points: Vec<Point>,
}

/// A place in a plot that stands for a run.
#[derive(Clone, Debug, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    pub run: Spot,
    /// Such as `cluster 3: 287 ms, seed 17`.
    pub label: String,
}

impl Plot {
    pub fn nearest(&self, x: f64, y: f64) -> Option<&Point> {
        let distance = |point: &Point| (point.x - x).hypot(point.y - y);
        self.points.iter().min_by(|one, other| distance(one).total_cmp(&distance(other)))
    }
}

/// Two plots of each measure, and then the counts against the varied setting.
pub fn all(results: &Results, style: Style) -> Vec<Plot> {
    let times = (0..results.design.measures.len()).flat_map(|measure| {
        [Some(cumulative(results, measure, style)), percentiles(results, measure, style)]
    });
    let counted = [Count::Elections, Count::Writes].map(|count| counts(results, count, style));
    times.chain(counted).flatten().collect()
}

/// All the plots in one file, under the scenario's title.
pub fn document(results: &Results, style: Style) -> String {
    let title = results.design.title.as_deref().unwrap_or("Measurements");
    let mut canvas = Canvas::new(style);
    canvas.paragraph(title, Font::Title);
    // The file's own style sheet also reaches the plots inside it.
    let theme = if style.theme == Theme::Auto { Theme::Light } else { style.theme };
    let plots = all(results, Style { theme, ..style });
    for plot in &plots {
        canvas.include(plot);
    }
    let titles: Vec<&str> = plots.iter().map(|plot| plot.title.as_str()).collect();
    canvas.finish(title, &titles.join(". ")).svg + "\n"
}

/// Whether a text starts as these plots do.
pub fn is_plot(text: &str) -> bool {
    text.starts_with(canvas::ROOT)
}

/// A canvas with a heading that says how many runs are behind the plot.
fn headed(results: &Results, title: &str, series: usize, style: Style) -> Canvas {
    let (done, planned) = (results.runs(), results.design.runs());
    let part = if done < planned { format!("{} of ", grouped(done)) } else { String::new() };
    let noun = if planned == 1 { "run" } else { "runs" };
    let mut note = format!("From {part}{} simulated {noun}.", grouped(planned));
    let failed: u64 = results.failures.values().map(|failures| failures.runs).sum();
    if failed > 0 {
        note += &format!(" {} failed.", grouped(failed));
    }
    if series > MOST_SERIES {
        note += &format!(" Only the first {MOST_SERIES} of {series} lines are drawn.");
    }
    let mut canvas = Canvas::new(style);
    canvas.paragraph(title, Font::Heading);
    canvas.paragraph(&note, Font::Soft);
    canvas
}
