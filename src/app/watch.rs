//! Stopping work that outlasts the timeout or outgrows the memory limit, and saying which it was.

use std::io::Write;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::memory;
use crate::data::byte_size;
use crate::kernels::exec::interrupt;
use crate::syntax::Diagnostic;

/// How long after its timeout a script may take to stop by itself.
const GRACE: Duration = Duration::from_millis(150);
const TIME_TO_FLUSH: Duration = Duration::from_millis(20);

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
            let limit = byte_size(memory::limit());
            error.message = format!("stopped here, having filled the memory limit of {limit}");
            error.hints = vec![
                "look for a value that grows without end; `x = none` frees a large one".to_owned(),
                "`--max-memory` sets the limit".to_owned(),
            ];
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
        // The output may be just what the script is stuck on.
        thread::spawn(flush);
        thread::sleep(TIME_TO_FLUSH);
        _ = writeln!(std::io::stderr(), "Error: stopped {}", after(timeout));
        std::process::exit(1);
    })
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
