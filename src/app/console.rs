//! The `Host` of the command: real files and the real clock. A script, the prompt, a report and a
//! notebook differ only in their `Audience`.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, mpsc};
use std::time::{Duration, Instant};

use super::command_line::Options;
use super::memory;
use super::progress::Task;
use super::terminal::{Terminal, allows_color};
use super::writes::WriteRules;
use crate::kernels::monitor::{Halt, Monitor};
use crate::runtime::{Host, Result};
use crate::syntax::{Diagnostic, Sources, error, plural, render};
use crate::view::Document;

/// Any machine has room for this, so a short script never has to ask the system.
const SURELY_AVAILABLE: f64 = 64e6;
pub const MISTAKES_SHOWN: usize = 20;

/// Where the documents that a script shows go.
pub trait Audience: Send + Sync {
    fn show(&self, document: &Document) -> Result<()>;

    /// Ends a page of output.
    fn flush(&self) -> Result<()> {
        Ok(())
    }

    /// Whether a progress bar on standard error would reach it.
    fn sees_progress(&self) -> bool {
        true
    }

    fn has_left(&self) -> bool {
        false
    }
}

pub struct Console {
    audience: Arc<dyn Audience>,
    shows_progress: bool,
    write_rules: WriteRules,
    began: Instant,
    timeout: Option<Duration>,
    budget: OnceLock<f64>,
    stop: Arc<AtomicBool>,
}

impl Console {
    pub fn new(options: &Options, is_prompt: bool) -> Console {
        Console {
            audience: Arc::new(Terminal::new()),
            shows_progress: io::stderr().is_terminal(),
            write_rules: if is_prompt {
                WriteRules::Anywhere
            } else {
                WriteRules::Below(options.writable.clone())
            },
            began: Instant::now(),
            timeout: options.timeout,
            budget: options.max_memory.map_or_else(OnceLock::new, OnceLock::from),
            stop: Arc::default(),
        }
    }

    /// In place of standard output.
    pub fn showing_to(self, audience: Arc<dyn Audience>) -> Console {
        Console {
            shows_progress: self.shows_progress && audience.sees_progress(),
            audience,
            ..self
        }
    }

    pub fn is_closed(&self) -> bool {
        self.audience.has_left()
    }

    pub fn flush(&self) -> Result<()> {
        self.audience.flush()
    }

    /// Runs one script or input, and stops it if it outlasts the timeout.
    pub fn timed<T>(
        &self,
        work: impl FnOnce() -> std::result::Result<T, Vec<Diagnostic>>,
    ) -> std::result::Result<T, Vec<Diagnostic>> {
        self.stop.store(false, Ordering::Relaxed);
        let Some(timeout) = self.timeout else { return work() };
        let (began, stop, (_running, finished)) =
            (Instant::now(), self.stop.clone(), mpsc::channel::<()>());
        std::thread::spawn(move || {
            stop.fetch_or(
                finished.recv_timeout(timeout) == Err(mpsc::RecvTimeoutError::Timeout),
                Ordering::Relaxed,
            )
        });
        work().map_err(|mut errors| {
            for error in errors
                .iter_mut()
                .filter(|error| error.is_interruption && began.elapsed() >= timeout)
            {
                error.message =
                    format!("stopped here after the timeout of {} s", timeout.as_secs_f64());
            }
            errors
        })
    }

    pub fn report(&self, errors: &[Diagnostic], sources: &Sources) {
        // What the script printed comes first. If either stream is gone, there is nobody to tell.
        let _ = self.flush();
        let color = allows_color(io::stderr().is_terminal());
        let _ = io::stderr().write_all(drawn(errors, sources, color).as_bytes());
    }
}

impl Monitor for Console {
    fn should_stop(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    fn memory_budget(&self) -> f64 {
        *self.budget.get_or_init(memory::default_budget)
    }

    fn reserve(&self, bytes: f64) -> std::result::Result<(), Halt> {
        let budget = if bytes <= SURELY_AVAILABLE && self.budget.get().is_none() {
            bytes
        } else {
            self.memory_budget()
        };
        Halt::unless_within(bytes, budget)
    }

    fn report(&self, _: usize, _: usize, _: Option<(&str, f64)>) {}
}

impl Host for Console {
    fn show(&self, document: &Document) -> Result<()> {
        self.audience.show(document)
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>> {
        let failed = |cause: io::Error| match cause.kind() {
            io::ErrorKind::NotFound => no_such_file(path),
            _ => error!("cannot read `{}`: {cause}", path.display()),
        };
        let size = std::fs::metadata(path).map_err(failed)?.len();
        self.reserve(size as f64)
            .map_err(|halt| Diagnostic::from(halt).within(format_args!("`{}`", path.display())))?;
        std::fs::read(path).map_err(failed)
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.write_rules.write(path, bytes)
    }

    fn identify(&self, path: &Path) -> PathBuf {
        std::fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
    }

    fn clock(&self) -> f64 {
        self.began.elapsed().as_secs_f64()
    }

    fn stop_flag(&self) -> Arc<AtomicBool> {
        self.stop.clone()
    }

    fn task(self: Arc<Self>, label: &str) -> Box<dyn Monitor> {
        let label = self.shows_progress.then_some(label);
        Box::new(Task::new(self, label))
    }
}

/// The first errors, each with its source line.
pub fn drawn(errors: &[Diagnostic], sources: &Sources, color: bool) -> String {
    let mut texts: Vec<String> =
        errors.iter().take(MISTAKES_SHOWN).map(|error| render(error, sources, color)).collect();
    if errors.len() > MISTAKES_SHOWN {
        texts.push(format!("… and {}\n", plural(errors.len() - MISTAKES_SHOWN, "more mistake")));
    }
    texts.join("\n")
}

fn no_such_file(path: &Path) -> Diagnostic {
    let folder = Path::new(".").join(path.with_file_name(""));
    let neighbours = std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name().to_string_lossy().into_owned());
    let error = error!("there is no file `{}`", path.display())
        .suggest(&path.file_name().unwrap_or_default().to_string_lossy(), neighbours);
    if path.is_absolute() {
        error
    } else {
        error.hint(
            "a path starts at the working folder; `here(\"name\")` is a path beside the script",
        )
    }
}
