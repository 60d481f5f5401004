//! The statements and conditions that mean something else, or more, on an etcd cluster.

use super::{Run, Wait};
use crate::scenario::NodeRef;
use crate::trace::CommandEnding;

const PROPERTIES: [&str; 3] = ["peer", "client", "id"];

impl Run {
    pub(super) fn command(
        &mut self,
        host: &NodeRef,
        words: &[String],
    ) -> Result<Option<Wait>, String> {
        let host = self.node(host)?;
        let words = words.iter().map(|word| self.expand(word)).collect::<Result<_, _>>()?;
        self.etcd.as_mut().expect("the parser wants `set etcd`").command(
            &mut self.sim,
            host,
            words,
        )?;
        Ok(Some(Wait::Command))
    }

    pub(super) fn last_client(&self) -> Option<&CommandEnding> {
        self.trace.commands.iter().rfind(|command| !command.is_server)?.ending.as_ref()
    }

    /// Writes out each `@N.peer`, `@N.client` and `@N.id`.
    pub(super) fn expand(&self, text: &str) -> Result<String, String> {
        let Some(etcd) = &self.etcd else {
            return Ok(text.to_owned());
        };
        let mut parts = text.split('@');
        let mut expanded = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let Some((name, property, rest)) = reference(part) else {
                expanded.extend(["@", part]);
                continue;
            };
            let lower = name.to_lowercase();
            let meanings = [
                Some(NodeRef::Name(name.to_owned())),
                NodeRef::role(&lower),
                Some(NodeRef::Bound(lower)),
            ];
            match meanings.iter().flatten().find_map(|node| self.look_up(node)) {
                Some(node) => {
                    let value = etcd.property(node, property, self.trace.state.reference_member());
                    expanded += &value.ok_or_else(|| {
                        format!("no member has been registered at {name}'s address")
                    })?;
                    expanded += rest;
                }
                // As in `admin@example.id`.
                None if expanded.ends_with(char::is_alphanumeric) => expanded.extend(["@", part]),
                None => return Err(format!("no node is @{name} now")),
            }
        }
        Ok(expanded)
    }
}

/// Splits `a.peer,b=` into `a`, `peer` and the rest.
fn reference(text: &str) -> Option<(&str, &str, &str)> {
    let is_plain = |char: char| char.is_alphanumeric() || matches!(char, '-' | '_' | '.' | '#');
    let dots = text
        .char_indices()
        .take_while(|(_, char)| is_plain(*char))
        .filter(|(_, char)| *char == '.');
    dots.flat_map(|(dot, _)| PROPERTIES.map(|property| (dot, property))).find_map(
        |(dot, property)| {
            let rest = text[dot + 1..].strip_prefix(property)?;
            (dot > 0 && !rest.starts_with(char::is_alphanumeric)).then_some((
                &text[..dot],
                property,
                rest,
            ))
        },
    )
}
