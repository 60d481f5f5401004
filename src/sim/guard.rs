//! Turns a panic in raft-rs into a value, natively and in the browser.

use std::cell::{Cell, RefCell};
use std::panic::PanicHookInfo;
use std::sync::Once;

thread_local! {
    static GUARDING: Cell<bool> = const { Cell::new(false) };
    static CAUGHT: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Runs `work`, and returns the message of a panic that began outside this crate.
///
/// In wasm no destructor runs on the way out, so `work` must hold no lock or `RefCell` borrow.
pub(crate) fn guarded(work: &mut dyn FnMut()) -> Option<String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(install_hook);
    GUARDING.set(true);
    let finished = call(work);
    GUARDING.set(false);
    let caught = CAUGHT.take();
    assert!(finished || caught.is_some(), "the simulator itself failed");
    caught
}

fn install_hook() {
    let previous = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |info| {
        // Our own bugs must never pass for the library's.
        let source = std::path::Path::new(file!()).ancestors().nth(2);
        let is_ours = (info.location().zip(source))
            .is_some_and(|(at, source)| std::path::Path::new(at.file()).starts_with(source));
        if GUARDING.get() && !is_ours {
            CAUGHT.set(Some(describe(info)));
        } else {
            previous(info);
        }
    }));
}

/// The message on one line, with its place in raft-rs.
fn describe(info: &PanicHookInfo) -> String {
    let lines = info.payload_as_str().unwrap_or("panic").lines();
    let message = lines.map(str::trim).collect::<Vec<_>>().join(", ");
    match info.location().and_then(|at| Some((file_in_raft(at.file())?, at.line()))) {
        Some((file, line)) => format!("{message} (raft-rs, {file}:{line})"),
        None => message,
    }
}

/// A path as raft-rs's repository has it, whichever machine built it. `None` for another crate's.
fn file_in_raft(path: &str) -> Option<String> {
    let path = path.replace('\\', "/");
    let (package, file) = path.rsplit_once("/src/")?;
    let folder = package.rsplit('/').next()?;
    let name = folder.trim_end_matches(|char: char| !char.is_ascii_alphabetic());
    (name == "raft").then(|| format!("src/{file}"))
}

#[cfg(not(target_arch = "wasm32"))]
fn call(work: &mut dyn FnMut()) -> bool {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).is_ok()
}

/// A trap unwinds to the nearest JavaScript frame, which `forEach` supplies. It leaves the stack
/// pointer where it was; returning from a function with a frame of its own puts that right.
#[cfg(target_arch = "wasm32")]
#[inline(never)]
fn call(mut work: &mut dyn FnMut()) -> bool {
    use wasm_bindgen::prelude::*;

    #[wasm_bindgen]
    extern "C" {
        type OneItem;
        #[wasm_bindgen(method, catch, js_name = forEach)]
        fn for_each(this: &OneItem, callback: &mut dyn FnMut()) -> Result<(), JsValue>;
    }

    let frame = [0_u8; 16];
    std::hint::black_box(&frame);
    let one: OneItem = js_sys::Array::of1(&JsValue::NULL).unchecked_into();
    one.for_each(&mut work).is_ok()
}

#[cfg(test)]
mod tests {
    use super::file_in_raft;

    #[test]
    fn a_place_in_raft_rs_is_the_same_wherever_it_was_built() {
        for path in [
            "/home/a/.cargo/registry/src/index-1949/raft-0.7.0/src/quorum/joint.rs",
            r"C:\Users\a\.cargo\registry\src\index-1949\raft-0.7.0\src\quorum\joint.rs",
            "crates/raft-0.7.0/src/quorum/joint.rs",
            "vendor/raft/src/quorum/joint.rs",
        ] {
            assert_eq!(file_in_raft(path).as_deref(), Some("src/quorum/joint.rs"), "{path}");
        }
        assert_eq!(file_in_raft("/rustc/1a2b/library/core/src/option.rs"), None);
        assert_eq!(file_in_raft("crates/raft-proto-0.7.0/src/confchange.rs"), None);
    }
}
