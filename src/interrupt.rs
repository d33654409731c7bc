//! Stops an analysis whose result nobody wants any more.
//!
//! Long loops call [`check`]. Once the work has been cancelled, that unwinds the stack up to
//! [`unless_cancelled`], as rust-analyzer's queries do. So no analysis has to pass a flag down or
//! an error up, and none can return a result that is half done.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

thread_local! {
    /// The flag of the work that this thread is doing.
    static IS_CANCELLED: RefCell<Option<Arc<AtomicBool>>> = const { RefCell::new(None) };
}

struct Interrupted;

/// Runs `work` on this thread. Gives `None` if a [`check`] in it finds the flag set.
pub fn unless_cancelled<T>(flag: &Arc<AtomicBool>, work: impl FnOnce() -> T) -> Option<T> {
    let outer = IS_CANCELLED.replace(Some(flag.clone()));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CANCELLED.set(outer);
    match result {
        Ok(value) => Some(value),
        Err(cause) if cause.is::<Interrupted>() => None,
        Err(cause) => panic::resume_unwind(cause),
    }
}

/// Does nothing outside [`unless_cancelled`].
pub fn check() {
    let is_set = |flag: &Arc<AtomicBool>| flag.load(Ordering::Relaxed);
    if IS_CANCELLED.with_borrow(|flag| flag.as_ref().is_some_and(is_set)) {
        // Unlike `panic!`, this runs no panic hook.
        panic::resume_unwind(Box::new(Interrupted));
    }
}

/// Runs `aside` on a thread of its own while `here` runs on this one. Both stop where this thread's work is cancelled.
pub fn join<T>(aside: impl FnOnce() + Send, here: impl FnOnce() -> T) -> T {
    let flag = IS_CANCELLED.with_borrow(Clone::clone).unwrap_or_default();
    let result = std::thread::scope(|scope| {
        scope.spawn(|| unless_cancelled(&flag, aside));
        here()
    });
    check();
    result
}
