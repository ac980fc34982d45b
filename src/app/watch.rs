//! Stopping work that outlasts the timeout or outgrows the memory limit, and saying which it was.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::console::Console;
use super::memory;
use crate::data::byte_size;
use crate::kernels::exec::interrupt;
use crate::runtime::Watcher;
use crate::syntax::Diagnostic;

/// How long after its timeout a script may take to stop by itself.
const GRACE: Duration = Duration::from_millis(150);
const TIME_TO_FLUSH: Duration = Duration::from_millis(20);
const MEMORY_HINTS: [&str; 2] = [
    "look for a value that grows without end; `x = none` frees a large one",
    "`--max-memory` sets the limit",
];

/// Runs one script, test or input under the limits on time and memory.
pub fn limited<T>(
    timeout: Option<Duration>,
    work: impl FnOnce() -> Result<T, Vec<Diagnostic>>,
) -> Result<T, Vec<Diagnostic>> {
    let set_flag = |is_raised| interrupt::flag().store(is_raised, Ordering::Relaxed);
    set_flag(false);
    let began = Instant::now();
    let alarm = timeout.map(|timeout| Alarm::after(timeout, move || set_flag(true)));
    let (mut outcome, is_out_of_memory) = memory::watch(work);
    drop(alarm);
    set_flag(false);
    let errors = outcome.as_mut().err().into_iter().flatten();
    for error in errors.filter(|error| error.is_interruption) {
        if is_out_of_memory {
            error.message = format!("stopped here, {}", having_filled_memory());
            error.hints = MEMORY_HINTS.map(str::to_owned).into();
        } else if let Some(timeout) = timeout.filter(|&timeout| began.elapsed() >= timeout) {
            error.message = format!("stopped here {}", after(timeout));
        }
    }
    outcome
}

/// Ends the process if a script is still running just after its timeout, as it is when it waits for
/// input or for a reader of its output.
pub fn deadline(timeout: Duration, flush: impl FnOnce() + Send + 'static) -> Alarm {
    Alarm::after(timeout.saturating_add(GRACE), move || {
        end_process(flush, &format!("stopped {}", after(timeout)))
    })
}

/// Follows a script, so that it can be ended on the spot when one step takes far more memory than is
/// left. An allocation cannot fail in any gentler way.
pub struct MemoryGuard {
    statement_end: Arc<AtomicUsize>,
}

impl MemoryGuard {
    pub fn of_script(name: &str, text: &str, console: Arc<Console>) -> MemoryGuard {
        let statement_end = Arc::<AtomicUsize>::default();
        let (name, text, end) = (name.to_owned(), text.to_owned(), statement_end.clone());
        memory::set_last_resort(move || {
            let before = text.bytes().take(end.load(Ordering::Relaxed));
            let line = 1 + before.filter(|&byte| byte == b'\n').count();
            let (cause, hints) = (having_filled_memory(), MEMORY_HINTS.join("\nHelp: "));
            let console = console.clone();
            end_process(
                move || _ = console.flush(),
                &format!(
                    "stopped in the statement that ends at {name}:{line}, {cause}\nHelp: {hints}"
                ),
            )
        });
        MemoryGuard { statement_end }
    }
}

impl Watcher for MemoryGuard {
    fn starting(&mut self, end: usize) {
        self.statement_end.store(end, Ordering::Relaxed);
    }
}

fn end_process(flush: impl FnOnce() + Send + 'static, message: &str) -> ! {
    // The output may be just what the script is stuck on.
    thread::spawn(flush);
    thread::sleep(TIME_TO_FLUSH);
    _ = writeln!(std::io::stderr(), "Error: {message}");
    std::process::exit(1)
}

fn having_filled_memory() -> String {
    format!("having filled the memory limit of {}", byte_size(memory::limit()))
}

fn after(timeout: Duration) -> String {
    format!("after the timeout of {} s", timeout.as_secs_f64())
}

/// Does something after a delay, unless it is dropped first.
pub struct Alarm(Option<(Sender<()>, JoinHandle<()>)>);

impl Alarm {
    fn after(delay: Duration, ring: impl FnOnce() + Send + 'static) -> Alarm {
        let (sender, cancelled) = mpsc::channel();
        let thread = thread::spawn(move || {
            if cancelled.recv_timeout(delay) == Err(RecvTimeoutError::Timeout) {
                ring();
            }
        });
        Alarm(Some((sender, thread)))
    }
}

impl Drop for Alarm {
    /// Waits for the thread, so that it cannot ring during later work.
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.0.take() {
            drop(sender);
            _ = thread.join();
        }
    }
}
