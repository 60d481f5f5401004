//! What `@N.peer`, `@N.client` and `@N.id` stand for in a command, a caption or an expected text.

use super::Etcd;
use raftlab_sim::world::{NodeId, StatementError};

const PROPERTIES: [&str; 3] = ["peer", "client", "id"];

impl Etcd {
    /// `view` is the member whose word on IDs counts.
    pub(super) fn expand_references(
        &self,
        text: &str,
        look_up: &dyn Fn(&str) -> Option<NodeId>,
        view: Option<NodeId>,
    ) -> Result<String, StatementError> {
        let mut parts = text.split('@');
        let mut expanded = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let Some((name, property, rest)) = reference(part) else {
                expanded.extend(["@", part]);
                continue;
            };
            match look_up(name) {
                Some(node) => {
                    expanded += &self.property(node, property, view).ok_or_else(|| {
                        format!("no member has been registered at {name}'s address")
                    })?;
                    expanded += rest;
                }
                // As in `admin@example.id`.
                None if expanded.ends_with(char::is_alphanumeric) => expanded.extend(["@", part]),
                None => return Err(format!("no node is @{name} now").into()),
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
