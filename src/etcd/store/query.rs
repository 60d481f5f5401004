//! What a read asks for beside its range: an old revision, an order and a limit.

use super::Stored;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum SortBy {
    #[default]
    Key,
    Created,
    Modified,
    Value,
    Version,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Query {
    /// The revision to read at. Zero means the latest.
    pub revision: u64,
    /// The most keys to return. Zero means no limit.
    pub limit: u64,
    pub sort_by: SortBy,
    /// `None` if no order was given.
    pub is_descending: Option<bool>,
    pub counts_only: bool,
    /// The least and the greatest revision to list, where zero sets no bound.
    pub created: (u64, u64),
    pub modified: (u64, u64),
}

impl Query {
    fn filters(&self) -> bool {
        [self.created, self.modified] != [(0, 0); 2]
    }

    /// Whether the answer may leave out keys of the range.
    pub(crate) fn is_partial(&self) -> bool {
        self.limit > 0 || self.counts_only || self.filters()
    }

    /// Narrows down the keys of the range. Tells whether the limit has cut any off.
    pub(crate) fn select(&self, found: &mut Vec<(String, Stored)>) -> bool {
        let limit = usize::try_from(self.limit).ok().filter(|limit| *limit > 0);
        let limit = limit.unwrap_or(usize::MAX);
        let within = |(least, most): (u64, u64), revision| {
            least <= revision && (most == 0 || revision <= most)
        };
        // Without an order or a filter, etcd fetches only `limit + 1` keys, and sorts just those.
        if self.is_descending.is_none() && !self.filters() {
            found.truncate(limit.saturating_add(1));
        }
        found.retain(|(_, stored)| {
            !self.counts_only
                && within(self.created, stored.created)
                && within(self.modified, stored.modified)
        });
        found.sort_by(|(first_key, first), (second_key, second)| {
            let order = match self.sort_by {
                SortBy::Key => first_key.cmp(second_key),
                SortBy::Created => first.created.cmp(&second.created),
                SortBy::Modified => first.modified.cmp(&second.modified),
                SortBy::Value => first.value.cmp(&second.value),
                SortBy::Version => first.version.cmp(&second.version),
            };
            if self.is_descending == Some(true) { order.reverse() } else { order }
        });
        let has_more = found.len() > limit;
        found.truncate(limit);
        has_more
    }
}
