//! Collects facts in any order, and packs them into a recording.

use super::{
    Axis, Citation, Fact, Item, Medium, Recording, Sequel, Shows, Text, WallClock, hindsight,
};
use crate::limits;
use crate::scenario::{Time, ViolationKind};
use crate::trace::{NodeId, NodeSet};
use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SourceId(u32);

pub struct Builder {
    recording: Recording,
    items: Vec<(Item, Option<SourceId>)>,
    /// Keyed by the whole text, so that texts which differ only past the length limit stay
    /// different.
    texts: BTreeMap<Box<str>, Text>,
    /// For each source line: its file, its line number, and where its text is in `quoted`.
    sources: Vec<(FileId, u32, Range<usize>)>,
    quoted: String,
}

impl Builder {
    pub fn new(system: &str, medium: Medium) -> Builder {
        let recording = Recording {
            system: printable(system),
            medium,
            origin: None,
            shows: Shows::default(),
            files: Vec::new(),
            nodes: Vec::new(),
            notes: Vec::new(),
            setup: String::new(),
            end: Time::ZERO,
            axis: Axis::default(),
            not_judged: Vec::new(),
            with_roles: NodeSet::default(),
            with_disks: NodeSet::default(),
            has_leadership: false,
            count: 0,
            texts: Default::default(),
            packed: Vec::new(),
        };
        let (items, texts, sources, quoted) = Default::default();
        Builder { recording, items, texts, sources, quoted }
    }

    pub fn set_origin(&mut self, origin: WallClock) {
        self.recording.origin = Some(origin);
    }

    pub fn file(&mut self, name: &str) -> FileId {
        self.recording.files.push(printable(name));
        FileId(self.recording.files.len() as u32 - 1)
    }

    /// The node with this name, which is added if it is new. `None` if there are too many nodes.
    pub fn node(&mut self, name: &str) -> Option<NodeId> {
        let nodes = &mut self.recording.nodes;
        let slot = nodes.iter().position(|known| known == name).unwrap_or(nodes.len());
        if slot == nodes.len() && slot < limits::NODES {
            nodes.push(name.to_owned());
        }
        (slot < limits::NODES).then(|| NodeId::from_slot(slot))
    }

    pub fn text(&mut self, text: &str) -> Text {
        if let Some(known) = self.texts.get(text) {
            return *known;
        }
        let (all, ends) = &mut self.recording.texts;
        let number = Text(ends.len() as u32);
        push_printable(all, text);
        ends.push(all.len() as u32);
        self.texts.insert(text.into(), number);
        number
    }

    pub fn source(&mut self, file: FileId, line: usize, text: &str) -> SourceId {
        let start = self.quoted.len();
        push_printable(&mut self.quoted, text.trim());
        self.sources.push((file, line as u32, start..self.quoted.len()));
        SourceId(self.sources.len() as u32 - 1)
    }

    /// Facts of the same time keep the order in which they are pushed.
    pub fn push(&mut self, time: Time, fact: Fact, source: Option<SourceId>) {
        let item = Item { time, fact, sequel: Sequel::None, is_told: true, why: None };
        self.items.push((item, source));
    }

    /// Gives the reason that the story shows for the fact just pushed.
    pub fn because(&mut self, why: &str) {
        let why = self.text(why);
        if let Some((item, _)) = self.items.last_mut() {
            item.why = Some(why);
        }
    }

    /// Keeps the fact just pushed out of the story.
    pub fn untold(&mut self) {
        if let Some((item, _)) = self.items.last_mut() {
            item.is_told = false;
        }
    }

    /// Turns a checker off.
    pub fn not_judged(&mut self, kind: ViolationKind, reason: &str) {
        if self.recording.not_judged.iter().all(|(known, _)| *known != kind) {
            self.recording.not_judged.push((kind, printable(reason)));
        }
    }

    /// Adds a sentence that qualifies the whole recording.
    pub fn note(&mut self, sentence: &str) {
        self.recording.notes.push(printable(sentence));
    }

    /// The recording lasts until `end`, or until its last fact if that is later.
    pub fn finish(self, end: Time) -> Recording {
        let Builder { mut recording, mut items, texts, sources, quoted } = self;
        drop(texts);
        let all = recording.all();
        items.retain(|(item, _)| item.fact.is_within(all));
        if !items.is_sorted_by_key(|(item, _)| item.time) {
            items.sort_by_cached_key(|(item, _)| item.time);
        }
        hindsight::add(&mut items);

        let mut packed = Vec::new();
        for (item, source) in &items {
            recording.take_stock(item.fact);
            let source = source.and_then(|source| sources.get(source.0 as usize));
            let citation: Citation =
                source.map(|(file, line, part)| (file.0, *line, &quoted[part.clone()]));
            packed = postcard::to_extend(&(item, citation), packed).expect("a fact is plain data");
        }
        let times = items.iter().map(|(item, _)| item.time);
        let end = times.clone().next_back().map_or(end, |last| last.max(end));
        Recording {
            nodes: recording.nodes.iter().map(|name| printable(name)).collect(),
            end,
            axis: Axis::through(times.chain([end])),
            count: items.len() as u32,
            packed,
            ..recording
        }
    }
}

impl Recording {
    fn take_stock(&mut self, fact: Fact) {
        let shows = &mut self.shows;
        match fact {
            Fact::State { node, .. } => {
                (shows.roles, self.with_roles) = (true, self.with_roles.with(node));
            }
            Fact::Synced { node, .. } => {
                (shows.disks, self.with_disks) = (true, self.with_disks.with(node));
            }
            Fact::Append { .. } => shows.entries = true,
            Fact::Commit { .. } => shows.commits = true,
            Fact::Apply { .. } => shows.applies = true,
            Fact::Send { .. } => shows.messages = true,
            Fact::Call { .. } => shows.calls = true,
            Fact::Members { .. } => shows.membership = true,
            Fact::Leadership(_) => self.has_leadership = true,
            _ => {}
        }
    }
}

fn printable(text: &str) -> String {
    let mut printable = String::new();
    push_printable(&mut printable, text);
    printable
}

/// Appends the text, cut at the length limit and with a space for each control character.
fn push_printable(all: &mut String, text: &str) {
    let kept = &text[..text.floor_char_boundary(limits::RECORDED_TEXT_BYTES)];
    if kept.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        all.push_str(kept);
    } else {
        all.extend(kept.chars().map(|char| if char.is_control() { ' ' } else { char }));
    }
    if kept.len() < text.len() {
        all.push('…');
    }
}
