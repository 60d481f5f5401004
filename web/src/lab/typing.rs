//! Holds what is typed in the editor until the typing rests, or until anything else happens.

use super::Lab;
use gloo::timers::callback::Timeout;
use leptos::prelude::*;

const REST_MS: u32 = 250;

pub(super) struct Typing {
    text: String,
    _timer: Timeout,
}

impl Lab {
    pub fn type_text(self, text: String) {
        let _timer = Timeout::new(REST_MS, move || self.finish_typing());
        self.typing.set_value(Some(Typing { text, _timer }));
    }

    pub fn is_typing(self) -> bool {
        self.typing.read_value().is_some()
    }

    /// Comes before every other change, so that the text goes to the branch that it was typed in.
    pub fn finish_typing(self) {
        let typing = self.typing.write_value().take();
        if let Some(Typing { text, .. }) = typing {
            self.adjust(|session| session.type_text(&text));
            self.settle();
        }
    }
}
