//! `raftlab link`.

use super::input::{self, Source};
use super::{Verdict, output};
use raftlab::Outcome;
use raftlab::scenario::Time;
use raftlab::scenario::link::{COMFORTABLE_LENGTH, Link};
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .raft file, or - for standard input
    file: PathBuf,
    /// Where the page is served. What follows the link's # opens on any copy of it
    #[arg(long, value_name = "URL", default_value = input::USUAL_BASE)]
    base: String,
    /// Print one JSON object, with the link, the run's digest and the scenario's warnings
    #[arg(long)]
    json: bool,
}

pub fn main(arguments: &Arguments) -> Verdict {
    let source = Source::open(&arguments.file)?;
    let mut run = raftlab::run::start(source.parse()?);
    run.trace.keep_history(0, None);
    let digest = Outcome::of(&mut run).map_err(|error| source.point_at(&error))?.digest;
    let warnings = source.warnings();
    let link = Link { text: source.text, playhead: Time::ZERO, digest };
    let base = input::without_fragment(&arguments.base);
    let url = format!("{base}#{}", link.fragment());
    if url.len() > COMFORTABLE_LENGTH {
        output::eprint(&format!(
            "note: chat programs may cut a link of {} characters. The file is safer to send.",
            url.len()
        ));
    }
    if arguments.json {
        output::print_json(&json!({ "link": url, "digest": link.digest, "warnings": warnings }))?;
    } else {
        output::print(&url)?;
    }
    Ok(true)
}
