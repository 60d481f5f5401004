//! What all the JSON that the page stores has in common.

use serde::Deserialize;

/// The format number of stored JSON, if it is higher than the `known` one. The rest is not read,
/// because a newer release may have changed any of it.
pub(crate) fn newer_format(json: &str, known: u64) -> Option<u64> {
    #[derive(Deserialize)]
    struct Stamp {
        format: u64,
    }
    let Stamp { format } = serde_json::from_str(json).ok()?;
    (format > known).then_some(format)
}
