//! Short messages that float above the page.

use super::Lab;
use gloo::timers::callback::Timeout;
use leptos::prelude::*;

const SHOWN_MS: u32 = 7_000;

#[derive(Clone, PartialEq)]
pub struct Notice {
    pub text: String,
    pub kind: NoticeKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum NoticeKind {
    /// Goes by itself.
    Remark,
    /// Stays until it is dismissed.
    Warning,
    /// Has a button that takes the latest change back, so it goes at the next change at the latest.
    Undoable,
}

impl Lab {
    pub fn tell(self, text: impl Into<String>) {
        self.post_for(SHOWN_MS, text.into(), NoticeKind::Remark);
    }

    pub fn warn(self, text: impl Into<String>) {
        self.post(text.into(), NoticeKind::Warning);
    }

    /// Says what the latest change has removed.
    pub fn offer_undo(self, text: impl Into<String>) {
        self.post_for(3 * SHOWN_MS, text.into(), NoticeKind::Undoable);
    }

    pub(super) fn withdraw_undo(self) {
        self.notices.update(|notices| notices.retain(|old| old.kind != NoticeKind::Undoable));
    }

    fn post_for(self, millis: u32, text: String, kind: NoticeKind) {
        let notice = self.post(text, kind);
        Timeout::new(millis, move || self.dismiss(&notice)).forget();
    }

    fn post(self, text: String, kind: NoticeKind) -> Notice {
        let notice = Notice { text, kind };
        self.notices.update(|notices| {
            notices.retain(|old| old.kind == NoticeKind::Warning && *old != notice);
            notices.push(notice.clone());
        });
        notice
    }

    pub fn dismiss(self, notice: &Notice) {
        self.notices.update(|notices| notices.retain(|other| other != notice));
    }
}
