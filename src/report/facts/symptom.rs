//! A message of etcd's that names its own cause.

use super::What;

/// Declared in the file of its cause, so that the reader and the timeline need not know it.
#[derive(Debug, PartialEq)]
pub(crate) struct Symptom {
    /// Each release's wording. A leading `{}` is the ID of the member that says it.
    pub wordings: &'static [&'static str],
    /// Why the process ends, for the timeline. It is `None` if etcd goes on.
    pub ending: Option<&'static str>,
}

impl Symptom {
    pub(crate) fn is(&self, what: &What) -> bool {
        matches!(what, What::Symptom(symptom) if *symptom == self)
    }
}
