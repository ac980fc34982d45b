//! The `Host` of the page.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mls::kernels::exec::monitor::Monitor;
use mls::runtime::{CallLimits, Host, Result};
use mls::syntax::Diagnostic;
use mls::tools::report::Report;
use mls::view::chart::{Figure, Resolution};
use mls::view::figures::significant;
use mls::view::{Block, Document, html};
use serde::Deserialize;

use crate::folder::{Folder, name_of};
use crate::worker::{self, Message};

/// For one piece of work. It is half of the module's memory, whose size `build.rs` sets.
const MEMORY_BUDGET: f64 = 1e9;
const STACK_BYTES: usize = 16 << 20;
/// More output than this from one run would freeze the page that lays it out.
const MOST_RESULTS: usize = 10_000;
const MOST_HTML_BYTES: usize = 20_000_000;
const SECONDS_BETWEEN_REPORTS: f64 = 0.1;

/// What the page knows and the module cannot find out. It comes with each request.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Surroundings {
    files: Folder,
    year: i16,
    call_depth: usize,
}

pub struct Browser(Mutex<State>);

#[derive(Default)]
struct State {
    surroundings: Surroundings,
    report: Option<Arc<Report>>,
    results: usize,
    html_bytes: usize,
}

impl Browser {
    pub fn new(surroundings: Surroundings) -> Browser {
        Browser(Mutex::new(State { surroundings, ..State::default() }))
    }

    /// Forgets the last request.
    pub fn begin(&self, surroundings: Surroundings) {
        *self.state() = State { surroundings, ..State::default() };
    }

    /// Until the next request.
    pub fn record_in(&self, report: Arc<Report>) {
        self.state().report = Some(report);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Host for Browser {
    fn show(&self, document: &Document) -> Result<()> {
        let mut state = self.state();
        if state.results >= MOST_RESULTS || state.html_bytes >= MOST_HTML_BYTES {
            return Err(Diagnostic::new("this is more output than the page can hold")
                .hint(format!(
                    "one run may show {MOST_RESULTS} results, or {} MB of them",
                    MOST_HTML_BYTES / 1_000_000
                ))
                .hint("show less, or write it to a file"));
        }
        let html = match &state.report {
            Some(report) => report.record(document),
            None => html::render(document),
        };
        state.results += 1;
        state.html_bytes += html.len();
        worker::send(&Message::Shown { html: &html }, &[]);
        Ok(())
    }

    fn view(&self, figure: &Figure) -> Result<()> {
        self.show(&Document::default().with(Block::Figure(figure.clone().into())))
    }

    fn png(&self, svg: String, Resolution { zoom, most_pixels }: Resolution) -> Result<Vec<u8>> {
        // JSON has no infinity.
        let message = Message::Rasterize { zoom, most_pixels: most_pixels.min(f32::MAX) };
        let reply = worker::send(&message, svg.as_bytes()).ok_or_else(|| {
            Diagnostic::new("cannot load the part of mls that makes PNG files")
                .hint("check the connection, or save the plot as `.svg`")
        })?;
        match serde_json::from_slice::<(String, Vec<String>)>(&reply) {
            Ok((cause, hints)) => Err(hints.iter().fold(Diagnostic::new(cause), Diagnostic::hint)),
            Err(_) => Ok(reply),
        }
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>> {
        self.state().surroundings.files.read(path)
    }

    fn list(&self, path: &Path) -> Result<Option<Vec<(String, bool)>>> {
        self.state().surroundings.files.list(path)
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.state().surroundings.files.write(path, bytes)
    }

    fn identify(&self, path: &Path) -> PathBuf {
        name_of(path).map_or_else(|_| path.to_owned(), PathBuf::from)
    }

    fn call_limits(&self) -> CallLimits {
        CallLimits { stack_bytes: STACK_BYTES, depth: self.state().surroundings.call_depth }
    }

    fn year(&self) -> Option<i16> {
        Some(self.state().surroundings.year)
    }

    fn clock(&self) -> f64 {
        worker::seconds()
    }

    fn stop_flag(&self) -> Arc<AtomicBool> {
        Arc::default()
    }

    fn task(self: Arc<Self>, label: &str) -> Box<dyn Monitor> {
        let began = worker::seconds();
        Box::new(Task { label: label.to_owned(), began, last_report: Mutex::default() })
    }
}

impl Monitor for Browser {
    fn should_stop(&self) -> bool {
        false
    }

    fn memory_budget(&self) -> f64 {
        MEMORY_BUDGET
    }

    fn report(&self, _: usize, _: usize, _: Option<(&str, f64)>) {}
}

/// Tells the page how long work is going.
struct Task {
    label: String,
    began: f64,
    last_report: Mutex<Option<f64>>,
}

impl Monitor for Task {
    fn should_stop(&self) -> bool {
        false
    }

    fn memory_budget(&self) -> f64 {
        MEMORY_BUDGET
    }

    fn report(&self, done: usize, total: usize, figure: Option<(&str, f64)>) {
        let mut last_report = self.last_report.lock().unwrap_or_else(PoisonError::into_inner);
        let now = worker::seconds();
        if now - last_report.unwrap_or(self.began) >= SECONDS_BETWEEN_REPORTS {
            *last_report = Some(now);
            let fraction = done as f64 / total.max(1) as f64;
            let figure = figure.map(|(name, value)| format!("{name} {}", significant(value, 4)));
            worker::send(&Message::Progress { label: &self.label, fraction, figure }, &[]);
        }
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        if matches!(self.last_report.get_mut(), Ok(Some(_))) {
            worker::send(&Message::ProgressEnded, &[]);
        }
    }
}
