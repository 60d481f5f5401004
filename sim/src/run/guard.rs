//! Turns a panic in a host into a value, natively and in the browser.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::{Location, PanicHookInfo};

thread_local! {
    static IS_GUARDING: Cell<bool> = const { Cell::new(false) };
    /// The latest panic that was caught. The inner value is `None` if it began in this crate.
    static CAUGHT: RefCell<Option<Option<String>>> = const { RefCell::new(None) };
}

/// Runs `work`, and returns the message of a panic that began outside this crate.
///
/// In wasm no destructor runs on the way out, so `work` must hold no lock or `RefCell` borrow.
pub(crate) fn catch_panic(work: &mut dyn FnMut()) -> Option<String> {
    let was_guarding = IS_GUARDING.replace(true);
    let result = call(work);
    IS_GUARDING.set(was_guarding);
    let (payload, caught) = (result.err()?, CAUGHT.take());
    match caught {
        Some(Some(message)) => Some(message),
        // A panic in this crate is our own bug. Pass it on, so that the host is not blamed.
        Some(None) => {
            CAUGHT.set(Some(None).filter(|_| was_guarding));
            std::panic::resume_unwind(payload)
        }
        // Other code has replaced the panic hook, so the panic's source location is not known.
        None => {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            Some(one_line(text.or(payload.downcast_ref::<&str>().copied())))
        }
    }
}

/// Records a panic. Returns true if it is a host's and will be caught, so it should not be printed.
pub(super) fn note_panic(info: &PanicHookInfo) -> bool {
    if !IS_GUARDING.get() {
        return false;
    }
    let source = std::path::Path::new(file!()).ancestors().nth(2);
    let is_ours = (info.location().zip(source))
        .is_some_and(|(at, source)| std::path::Path::new(at.file()).starts_with(source));
    let describe =
        || one_line(info.payload_as_str()) + &info.location().map(place).unwrap_or_default();
    CAUGHT.set(Some((!is_ours).then(describe)));
    !is_ours
}

fn one_line(message: Option<&str>) -> String {
    message.unwrap_or("panic").lines().map(str::trim).collect::<Vec<_>>().join(", ")
}

fn place(at: &Location) -> String {
    format!(" ({}:{})", portable(at.file()), at.line())
}

/// Makes a source path independent of the machine that built it. A dependency's path becomes its
/// name and the path within its repository.
fn portable(path: &str) -> String {
    let path = path.replace('\\', "/");
    let Some((package, file)) = path.rsplit_once("/src/") else { return path };
    let folder = package.rsplit('/').next().unwrap_or_default();
    match folder.trim_end_matches(|char: char| !char.is_ascii_alphabetic()) {
        "raft" => format!("{RAFT_RS}, src/{file}"),
        name => format!("{name}, src/{file}"),
    }
}

/// The crate `raft` is known by the name of its repository.
const RAFT_RS: &str = "raft-rs";

/// What stands in brackets at the end of a panic's message, such as `raft-rs, src/raft.rs:12`.
pub(crate) fn place_in(message: &str) -> Option<&str> {
    let (_, place) = message.strip_suffix(')')?.rsplit_once(" (")?;
    place.contains(".rs:").then_some(place)
}

/// The library in which a panic began, if it was raft-rs.
pub(crate) fn library_in(message: &str) -> Option<&'static str> {
    place_in(message)?.starts_with(RAFT_RS).then_some(RAFT_RS)
}

#[cfg(not(target_arch = "wasm32"))]
fn call(work: &mut dyn FnMut()) -> Result<(), Box<dyn Any + Send>> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work))
}

/// Calls `work`, and catches a wasm trap. A trap unwinds to the nearest JavaScript frame, which
/// `forEach` supplies. It does not restore the stack pointer, but returning from a function that
/// has a frame of its own does.
#[cfg(target_arch = "wasm32")]
#[inline(never)]
fn call(mut work: &mut dyn FnMut()) -> Result<(), Box<dyn Any + Send>> {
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
    let has_finished = one.for_each(&mut work).is_ok();
    // A trap that is no panic, such as a lack of memory, is not a host's fault either.
    assert!(
        has_finished || CAUGHT.with_borrow(|it| matches!(it, Some(Some(_)))),
        "the simulator failed"
    );
    if has_finished { Ok(()) } else { Err(Box::new(())) }
}

#[cfg(test)]
mod tests {
    use super::{library_in, place_in, portable};

    #[test]
    fn a_place_is_the_same_wherever_it_was_built() {
        for path in [
            "/home/a/.cargo/registry/src/index-1949/raft-0.7.0/src/quorum/joint.rs",
            r"C:\Users\a\.cargo\registry\src\index-1949\raft-0.7.0\src\quorum\joint.rs",
            "crates/raft-0.7.0/src/quorum/joint.rs",
            "vendor/raft/src/quorum/joint.rs",
        ] {
            assert_eq!(portable(path), "raft-rs, src/quorum/joint.rs", "{path}");
        }
        assert_eq!(portable("/rustc/1a2b/library/core/src/option.rs"), "core, src/option.rs");
        assert_eq!(portable("crates/raft-proto-0.7.0/src/conf.rs"), "raft-proto, src/conf.rs");
        assert_eq!(portable(r"src\wal.rs"), "src/wal.rs");
    }

    #[test]
    fn only_a_place_in_raft_rs_blames_raft_rs() {
        assert_eq!(library_in("bad (raft-rs, src/raft.rs:1)"), Some("raft-rs"));
        assert_eq!(library_in("bad (raft-rs) (src/wal.rs:1)"), None);
        assert_eq!(place_in("bad (index 3)"), None);
    }
}
