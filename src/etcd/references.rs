//! Expands references such as `@N.peer` in a command, a caption or an expected text.

use super::Etcd;
use raftlab_sim::world::{NodeId, StatementError};

const PROPERTIES: [&str; 4] = ["peer", "client", "id", "ip"];

impl Etcd {
    /// Expands the references in a text. IDs are looked up in the membership of the member `view`.
    pub(super) fn expand_references(
        &self,
        text: &str,
        look_up: &dyn Fn(&str) -> Option<NodeId>,
        view: Option<NodeId>,
    ) -> Result<String, StatementError> {
        expand_references(text, |name, property, may_be_text| match look_up(name) {
            // Without `set tls on`, `@N.ip` stays plain text, as scenarios written before it
            // existed expect.
            _ if property == "ip" && !self.has_tls => Ok(None),
            Some(node) => self
                .property(node, property, view)
                .map(Some)
                .ok_or_else(|| format!("no member has been registered at {name}'s address").into()),
            None if may_be_text => Ok(None),
            None => Err(format!("no node is @{name} now").into()),
        })
    }
}

/// Replaces each reference with what `value` returns, or leaves it if that is `None`. `value` gets
/// the name, the property, and whether the two may be plain text, as in `admin@example.id`.
pub fn expand_references<E>(
    text: &str,
    mut value: impl FnMut(&str, &str, bool) -> Result<Option<String>, E>,
) -> Result<String, E> {
    let mut parts = text.split('@');
    let mut expanded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        if let Some((name, property, rest)) = reference(part)
            && let Some(value) = value(name, property, expanded.ends_with(char::is_alphanumeric))?
        {
            expanded.extend([&value, rest]);
        } else {
            expanded.extend(["@", part]);
        }
    }
    Ok(expanded)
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
