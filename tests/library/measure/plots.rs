//! What the SVG plots show, and where their points lead.

use super::{FAILOVER, WRITE, experiment, results, results_in_order};
use raftlab::measure::plot::{self, Plot, Style, Theme};

const NARROW: Style = Style { width: 340, theme: Theme::Light };

/// Each text of the picture, with its position. Panics unless the SVG is well-formed XML.
fn texts(svg: &str) -> Vec<(String, f64, f64)> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text")).map(|node| {
        let words = node.attribute("transform").unwrap().split(['(', ' ', ')']);
        let place: Vec<f64> = words.filter_map(|word| word.parse().ok()).collect();
        (node.text().unwrap_or_default().to_owned(), place[0], place[1])
    });
    texts.collect()
}

fn place_of(plot: &Plot, label: &str) -> (f64, f64) {
    let found = texts(&plot.svg).into_iter().find(|(text, ..)| text == label);
    found.map(|(_, x, y)| (x, y)).unwrap_or_else(|| panic!("no {label} in {}", plot.svg))
}

#[test]
fn a_point_lies_at_its_time_and_leads_to_its_run() {
    // The writes take 100 ms and 200 ms.
    let results = results(WRITE, &["latency=49.5ms,99.5ms"], 1);
    let plot = plot::cumulative(&results, 0, NARROW);
    place_of(&plot, "Time for write (ms)");
    for (group, tick) in ["100", "200"].into_iter().enumerate() {
        let (x, y) = (place_of(&plot, tick).0, place_of(&plot, "100%").1 - 4.0);
        let point = plot.nearest(x, y).unwrap();
        assert!((point.x - x).hypot(point.y - y) < 0.2, "{point:?} is not at {x}, {y}");
        assert_eq!(point.run, results.samples(group, 0)[0].spot(group));
    }
}

#[test]
fn the_unfinished_keep_a_curve_below_the_top_and_have_a_row_of_their_own() {
    let results = results(FAILOVER, &["cluster=2,3"], 12);
    let statistics = results.summary().groups[1].measures[0].1;
    assert!((1..12).contains(&statistics.unfinished));
    let plot = plot::cumulative(&results, 0, NARROW);
    let (bottom, top) = (place_of(&plot, "0%").1 - 4.0, place_of(&plot, "100%").1 - 4.0);
    let end = plot.points.last().unwrap();
    let unfinished = 12.0 * (end.y - top) / (bottom - top);
    assert!((unfinished - statistics.unfinished as f64).abs() < 0.01);
    assert_eq!(end.run.seed, statistics.max.unwrap().seed);

    let plot = plot::percentiles(&results, 0, NARROW).unwrap();
    let row = place_of(&plot, "unfinished").1 - 4.0;
    for point in &plot.points {
        assert_eq!((point.y - row).abs() < 0.1, point.label.contains("unfinished"), "{point:?}");
    }
}

#[test]
fn numbers_lie_to_scale_and_decades_on_a_log_scale() {
    let gaps = |varied: &str, labels: [&str; 3]| {
        let plot = plot::percentiles(&results(WRITE, &[varied], 1), 0, NARROW).unwrap();
        let [first, second, third] = labels.map(|label| place_of(&plot, label).0);
        (10.0 * (third - second) / (second - first)).round() / 10.0
    };
    assert_eq!(gaps("latency=40ms,10ms,0.02s", ["10ms", "0.02s", "40ms"]), 2.0);
    assert_eq!(gaps("latency=1ms,10ms,100ms", ["1ms", "10ms", "100ms"]), 1.0);
    assert_eq!(gaps("reads=local,index,lease", ["local", "index", "lease"]), 1.0);
}

#[test]
fn a_curve_of_many_samples_is_thinned() {
    let text =
        "raftlab 1\ncluster 1\nset timers manual\nrepeat 3000\nmeasure w wait 0ms..9ms\nend\n";
    let plot = plot::cumulative(&results(text, &[], 1), 0, NARROW);
    assert!((50..300).contains(&plot.points.len()), "{}", plot.points.len());
}

#[test]
fn users_text_stays_text_and_inside_the_picture_with_any_number_of_runs() {
    let title = "<script>&\u{7}\u{ffff} and then a title that is far too long for one line";
    let text = FAILOVER.replace("cluster 3", &format!("cluster 3\ntitle \"{title}\""));
    let names = format!("cluster=3,{} b c,a b c d", "x".repeat(60));
    let varied = [&names, "heartbeat+election-timeout=10ms+100ms,20ms+200ms"];
    let experiment = experiment(&text, &varied, 1);
    for runs in [0, 1, 6] {
        let results = results_in_order(&experiment, 0..runs);
        let document = plot::document(&results, NARROW);
        assert!(texts(&document)[0].0.starts_with("<script>&\u{fffd}\u{fffd} and"));
        assert!(!document.contains("NaN") && !document.contains("style"));
        assert_eq!(document.contains(" of 6 simulated runs"), runs < 6);
        for plot in plot::all(&results, NARROW) {
            let (width, height) = (f64::from(plot.width), f64::from(plot.height));
            let points = plot.points.iter().map(|point| (point.label.clone(), point.x, point.y));
            for (text, x, y) in texts(&plot.svg).into_iter().chain(points) {
                assert!((0.0..width).contains(&x) && (0.0..height).contains(&y), "{text}");
            }
        }
    }
}
