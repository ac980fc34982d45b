//! The `Host` of the command: real files and the real clock. A script, the prompt, a report and a
//! notebook differ only in their `Audience`.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::command_line::Options;
use super::progress::Task;
use super::scratch::{Party, Scratch};
use super::terminal::{Terminal, allows_color, fitted_to_screen};
use super::writes::{self, WriteRules};
use super::{memory, paths, reads, watch};
use crate::kernels::exec::interrupt;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::runtime::{Host, Result, viewer_refusal};
use crate::syntax::{Diagnostic, MAX_PROGRAM_BYTES, Sources, plural, render};
use crate::view::Document;
use crate::view::chart::Figure;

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

#[derive(Clone)]
pub struct Console {
    audience: Arc<dyn Audience>,
    shows_progress: bool,
    /// Whether someone sits at this machine's prompt, to look at a window that opens.
    has_viewer: bool,
    write_rules: WriteRules,
    /// While an answer is marked: where writes go instead, and whose they are.
    scratch: Option<(Arc<Scratch>, Party)>,
    began: Instant,
    timeout: Option<Duration>,
    stop: Arc<AtomicBool>,
}

impl Console {
    pub fn new(options: &Options, is_prompt: bool) -> Console {
        if let Some(bytes) = options.max_memory {
            memory::set_limit(bytes);
        }
        Console {
            audience: Arc::new(Terminal::new()),
            shows_progress: io::stderr().is_terminal(),
            has_viewer: is_prompt && io::stdin().is_terminal(),
            write_rules: if is_prompt {
                WriteRules::Anywhere
            } else {
                WriteRules::Below(options.writable.clone())
            },
            scratch: None,
            began: Instant::now(),
            timeout: options.timeout,
            stop: interrupt::flag().clone(),
        }
    }

    /// In place of standard output.
    pub fn showing_to(self, audience: Arc<dyn Audience>) -> Console {
        Console {
            shows_progress: self.shows_progress && audience.sees_progress(),
            has_viewer: false,
            audience,
            ..self
        }
    }

    pub fn writing_to(self, scratch: Arc<Scratch>) -> Console {
        Console { scratch: Some((scratch, Party::Answer)), ..self }
    }

    /// Where a path leads, if this code may go there.
    fn destination<'p>(&self, path: &'p Path) -> Result<Cow<'p, Path>> {
        if let WriteRules::Below(_) = self.write_rules {
            paths::check_reach(path)?;
        }
        Ok(paths::expanded(path))
    }

    /// Where a file really is.
    fn source<'p>(&self, path: &'p Path) -> Result<Cow<'p, Path>> {
        let path = self.destination(path)?;
        let written =
            self.scratch.as_ref().and_then(|(scratch, party)| scratch.source(*party, &path));
        Ok(written.map_or(path, Cow::Owned))
    }

    pub fn is_closed(&self) -> bool {
        self.audience.has_left()
    }

    pub fn flush(&self) -> Result<()> {
        self.audience.flush()
    }

    /// Runs one script or input, and stops it at the limits on time and memory.
    pub fn timed<T>(
        &self,
        work: impl FnOnce() -> std::result::Result<T, Vec<Diagnostic>>,
    ) -> std::result::Result<T, Vec<Diagnostic>> {
        watch::limited(self.timeout, work)
    }

    pub fn report(&self, errors: &[Diagnostic], sources: &Sources) {
        // What the script printed comes first. If either stream is gone, there is nobody to tell.
        let _ = self.flush();
        let color = allows_color(io::stderr().is_terminal());
        let errors: Vec<Diagnostic> = errors.iter().map(fitted_to_screen).collect();
        let _ = io::stderr().write_all(drawn(&errors, sources, color).as_bytes());
    }
}

impl Monitor for Console {
    fn should_stop(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    fn memory_budget(&self) -> f64 {
        // The other half is for the work's inputs and the script's variables.
        memory::limit() / 2.0
    }

    fn reserve(&self, bytes: f64) -> std::result::Result<(), Halt> {
        memory::reserve(bytes)
    }

    fn report(&self, _: usize, _: usize, _: Option<(&str, f64)>) {}
}

impl Host for Console {
    fn show(&self, document: &Document) -> Result<()> {
        self.audience.show(document)
    }

    fn view(&self, figure: &Figure) -> Result<()> {
        if self.has_viewer { super::viewer::open(&figure.png()?) } else { Err(viewer_refusal()) }
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>> {
        reads::read(&self.source(path)?, u64::MAX, self)
    }

    fn read_program(&self, path: &Path) -> Result<Vec<u8>> {
        reads::read(&self.destination(path)?, MAX_PROGRAM_BYTES as u64 + 1, self)
    }

    fn stream(&self, path: &Path) -> Result<(Box<dyn io::Read>, u64)> {
        reads::stream(&self.source(path)?, self)
    }

    fn list(&self, path: &Path) -> Result<Option<Vec<(String, bool)>>> {
        reads::list(&self.destination(path)?)
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        let path = &*self.destination(path)?;
        match &self.scratch {
            Some((scratch, party)) => scratch
                .write(*party, self.write_rules.target(path)?, bytes)
                .map_err(|cause| writes::failed(path, cause)),
            None => self.write_rules.write(path, bytes),
        }
    }

    fn acting_for(&self, script: &str) -> Option<Arc<dyn Host>> {
        let (scratch, _) = self.scratch.as_ref()?;
        Some(Arc::new(Console {
            scratch: Some((scratch.clone(), scratch.party_of(script))),
            ..self.clone()
        }))
    }

    fn identify(&self, path: &Path) -> PathBuf {
        let real = self.destination(path).ok().and_then(|path| std::fs::canonicalize(path).ok());
        real.unwrap_or_else(|| path.to_owned())
    }

    fn tidy_up(&self) {
        memory::give_back();
    }

    fn year(&self) -> Option<i16> {
        Some(jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).year())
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
