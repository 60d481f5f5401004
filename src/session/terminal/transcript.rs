//! What the terminal shows at the playhead: every host's commands, and what came of them.

use crate::scenario::{Statement, Time};
use crate::session::Session;
use crate::trace::{Cursor, NodeId, ServerEvent};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Entry {
    pub cursor: Cursor,
    pub said: Said,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Said {
    Typed {
        host: String,
        line: String,
    },
    /// A client has ended. `reason` is what really went wrong.
    Printed {
        code: u8,
        output: String,
        reason: Option<String>,
    },
    /// A server has ended. If it gave up within a few lines, its last words are all of them.
    Exited {
        node: NodeId,
        name: String,
        code: u8,
        last_words: Option<String>,
        reason: String,
    },
    /// A statement that was not typed at a prompt, or a server's readiness.
    Aside(String),
}

impl Session {
    /// The latest `count` entries, in order.
    pub fn transcript(&self, count: usize) -> Vec<Entry> {
        let (trace, here) = (self.trace(), self.state().cursor);
        let name = |node| trace.name(node).to_owned();
        let mut entries = Vec::new();

        let commands =
            &trace.commands[..trace.commands.partition_point(|typed| typed.cursor <= here)];
        for command in commands.iter().rev().take(count) {
            let said = Said::Typed { host: name(command.host), line: command.line() };
            entries.push(Entry { cursor: command.cursor, said });
            if let Some(end) =
                command.ending.clone().filter(|end| end.cursor <= here && !command.is_server)
            {
                let said = Said::Printed { code: end.code, output: end.output, reason: end.reason };
                entries.push(Entry { cursor: end.cursor, said });
            }
        }

        let lives =
            &trace.lifecycle[..trace.lifecycle.partition_point(|(cursor, _)| *cursor <= here)];
        entries.extend(lives.iter().rev().take(count).filter_map(|(cursor, event)| {
            let said = match event.clone() {
                ServerEvent::Serving { node, is_serving: true } => {
                    Said::Aside(format!("{} is ready to serve clients", name(node)))
                }
                ServerEvent::Exited { node, code, last_words, reason } => {
                    let last_words =
                        last_words.map(|words| self.short_log(node, *cursor).unwrap_or(words));
                    Said::Exited { node, name: name(node), code, last_words, reason }
                }
                _ => return None,
            };
            Some(Entry { cursor: *cursor, said })
        }));

        tell_each_exit_once(&mut entries);

        let steps = self.run.scenario.steps.iter().zip(&self.run.marks).take(self.steps_begun());
        let asides = steps.rev().filter(|(step, _)| is_worth_an_aside(&step.statement));
        let mut all: Vec<Entry> = (asides.take(count))
            .map(|(step, mark)| Entry {
                cursor: mark.cursor + 1,
                said: Said::Aside(step.statement.to_string()),
            })
            .collect();
        all.reverse();
        all.extend(entries);
        all.sort_by_key(|entry| entry.cursor);
        all.split_off(all.len().saturating_sub(count))
    }

    /// The whole log of the process that ended at `end`, if it is short.
    fn short_log(&self, node: NodeId, end: Cursor) -> Option<String> {
        const LINES: usize = 10;
        const BYTES: usize = 2_000;
        let (lives, lines) = (&self.trace().lifecycle, &self.trace().log_lines);
        let earlier = &lives[..lives.partition_point(|(cursor, _)| *cursor < end)];
        let is_launch = |event: &ServerEvent| matches!(event, ServerEvent::Launched { node: on, .. } if *on == node);
        let (start, _) = earlier.iter().rfind(|(_, event)| is_launch(event))?;
        let since = lines.range(lines.partition_point(|line| line.cursor < *start)..);
        let own = since.take_while(|line| line.cursor < end).filter(|line| line.node == node);
        let own: Vec<&str> = own.take(LINES + 1).map(|line| line.text.as_str()).collect();
        (1..=LINES).contains(&own.len()).then(|| own.join("\n")).filter(|log| log.len() <= BYTES)
    }
}

/// A server that ends in the foreground has printed its log already, so its reason goes under that.
fn tell_each_exit_once(entries: &mut [Entry]) {
    entries.sort_by_key(|entry| entry.cursor);
    for place in 1..entries.len() {
        if let [exit, end] = &mut entries[place - 1..=place]
            && let Said::Exited { last_words, reason: why, .. } = &mut exit.said
            && let Said::Printed { output, reason, .. } = &mut end.said
            && last_words.take_if(|words| output.contains(words.as_str())).is_some()
        {
            *reason = Some(why.clone()).filter(|why| !why.is_empty());
        }
    }
}

fn is_worth_an_aside(statement: &Statement) -> bool {
    use Statement::*;
    match statement.unmeasured() {
        // A wait that is not whole seconds is taken for the pause between two clicks.
        Wait(span) => *span > Time::ZERO && span.0.is_multiple_of(Time::from_secs(1).0),
        WaitUntil { .. } | Expect(_) | Say(_) | Teach(_) | Let { .. } => false,
        _ => !statement.is_command(),
    }
}
