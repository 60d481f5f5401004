//! Reads what a message has beyond its wording: settings, lists, placeholders and its cluster.

use super::{Reader, secrets};
use crate::report::facts::{Event, Facts, Id, Source, What};
use crate::report::pattern::Pattern;
use crate::report::text::placeholder;

/// A URL without a host, or with a placeholder in it, or a value that is only a placeholder.
static SPOILT: Pattern = Pattern::new(concat!(
    r#"://:\d|[ ,=]=https?://|://[^\s",]*[${][^\s",]*"#,
    r#"|(?:local name|invalid value) \\?"(?:\\?"|[${][^"]*)"#,
    r#"|(?:=|= |: |lookup |"name":"|"variable-value":"|\()\$[^\s",]*"#,
));

const CLUSTERS_MAX: usize = 4;

impl Reader {
    /// Notes the cluster that the writer of a record's messages belongs to, if they say.
    pub(super) fn note_cluster(&mut self, text: &str, first_event: usize) {
        static CLUSTER: Pattern =
            Pattern::new(r#"(?:(?:in|to) cluster |"cluster-id": ?")([0-9a-f]{8,16})\b"#);
        let Facts { events, clusters, .. } = &mut self.facts;
        let tells = |event: &&Event| {
            use What::{MemberAdded, Published, Started};
            !event.hearsay
                && matches!(event.what, Started { .. } | Published { .. } | MemberAdded { .. })
        };
        if let Some(event) = events[first_event..].iter().find(tells)
            && let Some(id) = CLUSTER.first(text).and_then(|found| Id::from_hex(found.get(1)))
            && clusters.len() < CLUSTERS_MAX
            && clusters.iter().all(|(known, _)| !known.could_be(id))
        {
            clusters.push((id, event.origin));
        }
    }

    /// Reads the settings and lists inside a record's messages. Returns whether etcd was repeating
    /// its configuration.
    pub(super) fn read_details(&mut self, text: &str, first_event: usize, is_log: bool) -> bool {
        let mut echo = None;
        let mut may_be_spoilt = None;
        for (index, event) in self.facts.events.iter().enumerate().skip(first_event) {
            match event.what {
                What::Configured
                | What::Banner
                | What::OwnUrlNotListed
                | What::NameNotListed { .. } => echo = Some(index),
                What::Unreachable { address: None, .. } | What::Unresolved { .. } => {
                    may_be_spoilt = Some(index)
                }
                What::AddAccepted { .. } if !event.hearsay => {
                    self.settings.add_accepted = Some(event.origin)
                }
                What::Asked { .. } => self.listings.read_pairs(text, event.origin),
                What::CountUnequal | What::JoinRefused | What::PeerUrlsUnmatched => {
                    self.listings.read_pairs(text, event.origin);
                    self.listings.read_fields(text, event.origin, Source::JoinError);
                }
                _ => {}
            }
        }
        let Some(index) = echo.or(may_be_spoilt) else { return false };
        let event = &self.facts.events[index];
        // `etcd --version` prints the banner too, but starts nothing.
        if event.what == What::Banner && !is_log && text.contains("Version: ") {
            self.facts.events.remove(index);
            return false;
        }
        if self.settings.is_void(text, event.origin) {
            return true;
        }
        if echo.is_some() && !event.hearsay {
            self.settings.read_logged(text, event.origin, event.stream);
        }
        // A sentence may have a variable of its own before the message that it quotes.
        let anchor = event.template.trim_start_matches("{}").split("{}").next().unwrap_or("");
        let quoted = event.hearsay.then(|| text.to_ascii_lowercase().find(anchor)).flatten();
        let text = &text[quoted.unwrap_or(0)..];
        let public = SPOILT.is_in(text).then(|| secrets::without_private_settings(text));
        if let Some(spoilt) = public.as_deref().and_then(|public| SPOILT.find(public)) {
            let text = placeholder(spoilt).unwrap_or("").replace("%7B", "{");
            // etcd cannot start with braces in a URL, so if it ran, the reporter put them there to
            // hide an address.
            let is_mask = spoilt.contains("://") && text.contains('{');
            // A listener needs no host, and a peer that has not started has no name.
            let may_be_empty = spoilt.contains("=http")
                || ["listening for", "for binding"]
                    .iter()
                    .any(|words| event.template.contains(words));
            let excusable = is_mask || (text.is_empty() && may_be_empty);
            let spoilt = Event {
                what: What::Placeholder { text, excusable },
                message: event.message.clone(),
                record: Box::default(),
                ..*event
            };
            self.facts.events.push(spoilt);
        }
        echo.is_some()
    }
}
