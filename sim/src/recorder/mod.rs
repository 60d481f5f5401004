//! Writes a run as a recording: one JSON object a line, which `raftlab check` and the page read.

mod line;
mod writer;

use crate::run::Run;
use crate::story::Topic;
use crate::trace::{Event, NodeId, View};
use line::Written;
use writer::{Output, Writer};

/// Steps between writes. It is small, so that events are written long before the trace drops them.
const SLICE_STEPS: u64 = 2_000;
const CHUNK_BYTES: usize = 1 << 20;

/// Takes a run that has not begun to its end, and yields its recording in chunks of whole lines.
pub fn record(run: &mut Run) -> impl Iterator<Item = String> {
    let mut recorder = Recorder::default();
    std::iter::from_fn(move || {
        loop {
            let lines = recorder.next_lines(run);
            if lines.is_some() || run.ending.is_some() {
                return lines;
            }
            run.advance(SLICE_STEPS);
        }
    })
}

/// Follows a run through its trace.
#[derive(Default)]
pub(crate) struct Recorder {
    view: View,
    story_lines: usize,
    writer: Writer,
}

impl Recorder {
    /// The next lines. `None` once it has caught up with the run, or if the trace has already
    /// dropped the next events.
    pub fn next_lines(&mut self, run: &Run) -> Option<String> {
        let mut bytes = Vec::new();
        while bytes.len() < CHUNK_BYTES
            && let Some(record) = self.view.step(&run.trace)
        {
            let mut out = Output { trace: &run.trace, state: &self.view.state, bytes: &mut bytes };
            self.writer.write(&record.event, &mut out);
            let untold = run.story.lines.iter().skip(self.story_lines);
            for line in untold.take_while(|line| line.cursor <= record.cursor) {
                self.story_lines += 1;
                // The format has no event for a cut link, a damaged disk or a panic.
                let has_event = matches!(record.event, Event::Process { .. } | Event::Wiped { .. });
                if line.topic == Topic::Fault && !has_event {
                    let node = line.nodes.iter().next().unwrap_or(NodeId(0));
                    out.line(node, Written::Note { text: &line.text });
                }
            }
        }
        (!bytes.is_empty()).then(|| String::from_utf8(bytes).expect("JSON is UTF-8"))
    }
}
