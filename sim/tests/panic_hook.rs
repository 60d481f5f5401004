//! The panic hook belongs to the whole process, so this test has a process of its own.

#![cfg(not(target_arch = "wasm32"))]

#[path = "hosts/quirky.rs"]
mod quirky;

use std::panic::{self, PanicHookInfo};
use std::sync::atomic::{AtomicUsize, Ordering};

static HEARD: AtomicUsize = AtomicUsize::new(0);

fn address(hook: &(dyn Fn(&PanicHookInfo) + Send + Sync)) -> usize {
    std::ptr::from_ref(hook).addr()
}

#[test]
fn a_program_s_own_hook_hears_no_host_s_panic_and_is_put_back() {
    let step = std::hint::black_box(1);
    let hook: Box<dyn Fn(&PanicHookInfo) + Send + Sync> =
        Box::new(move |_| _ = HEARD.fetch_add(step, Ordering::Relaxed));
    let before = address(&*hook);
    panic::set_hook(hook);
    let outcome =
        raftlab_sim::run::<quirky::Quirky>("raftlab 1\ncluster 1\nset quirk panics\nput x 1");
    let after = address(&*panic::take_hook());

    assert!(outcome.unwrap().failure.unwrap().message.contains("a write, oh no"));
    assert_eq!((HEARD.load(Ordering::Relaxed), after), (0, before));
}
