//! Stopping work that has no `Monitor` to ask: loops deep in shared routines, and single calls into
//! a dependency.
//!
//! Such work unwinds to the nearest `catch`, so its signature needs no `Result`. It must not be in
//! the middle of changing a value that outlives it.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use super::monitor::{Halt, Monitor};

/// Sorting fewer items than this is over before anyone could stop it.
pub const LONG_SORT: usize = 1 << 20;
/// Cheap steps between two looks at the flag.
const STRIDE: usize = 1 << 14;
const PATIENCE: Duration = Duration::from_millis(10);

static FLAG: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// What unwinds. It does not pass through the panic hook.
struct Interrupted;

/// The process's one stop flag. Whoever raises it must be running the work inside a `catch`.
pub fn flag() -> &'static Arc<AtomicBool> {
    &FLAG
}

/// Runs `work`, which may stop at a checkpoint. A real panic passes through.
#[inline]
pub fn catch<T, E: From<Halt>>(work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|cause| {
        if cause.is::<Interrupted>() { Err(Halt::Interrupted.into()) } else { resume_unwind(cause) }
    })
}

#[inline(never)]
pub fn checkpoint() {
    if FLAG.load(Ordering::Relaxed) && !std::thread::panicking() {
        resume_unwind(Box::new(Interrupted));
    }
}

/// For a kernel that is called where there is no host to watch it, as from a model's field.
pub struct Stoppable;

impl Monitor for Stoppable {
    fn should_stop(&self) -> bool {
        FLAG.load(Ordering::Relaxed)
    }

    fn memory_budget(&self) -> f64 {
        f64::INFINITY
    }

    fn report(&self, _: usize, _: usize, _: Option<(&str, f64)>) {}
}

/// A checkpoint at every so many steps of a loop, and never in a short one.
#[inline(always)]
pub fn at_step(step: usize) {
    if step % STRIDE == STRIDE - 1 {
        checkpoint();
    }
}

/// `0..count`, with checkpoints.
#[inline(always)]
pub fn steps(count: usize) -> impl ExactSizeIterator<Item = usize> + DoubleEndedIterator {
    // Unlike `inspect`, `map` lets `collect` trust the length.
    #[allow(clippy::manual_inspect)]
    (0..count).map(|step| {
        at_step(step);
        step
    })
}

/// Runs work that cannot be polled. If it `is_long` it gets a thread of its own, where it is left to
/// finish unheard after an interruption.
pub fn abandonable<T: Send + 'static>(
    is_long: bool,
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    // A browser has no thread to give. One of the pool must not sleep, since the work may need it.
    if !is_long || cfg!(target_family = "wasm") || rayon::current_thread_index().is_some() {
        return work();
    }
    checkpoint();
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || _ = sender.send(catch_unwind(AssertUnwindSafe(work))));
    loop {
        match receiver.recv_timeout(PATIENCE) {
            Ok(outcome) => return outcome.unwrap_or_else(|cause| resume_unwind(cause)),
            Err(RecvTimeoutError::Timeout) => checkpoint(),
            Err(RecvTimeoutError::Disconnected) => unreachable!("the thread always answers"),
        }
    }
}

/// `items` after `sort`, which can be abandoned if they are many.
pub fn sorted<T: Send + 'static>(
    mut items: Vec<T>,
    sort: impl FnOnce(&mut [T]) + Send + 'static,
) -> Vec<T> {
    abandonable(items.len() >= LONG_SORT, move || {
        sort(&mut items);
        items
    })
}
