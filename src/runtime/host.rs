//! The outside world, as the evaluator and the library see it.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::Result;
use crate::kernels::exec::monitor::Monitor;
use crate::syntax::{Diagnostic, error};
use crate::view::Document;
use crate::view::chart::{self, Figure, Resolution};

/// As a `Monitor`, a host answers for the memory budget and interruption, and shows no progress.
pub trait Host: Monitor {
    fn show(&self, document: &Document) -> Result<()>;

    /// Opens a picture in another program, which only someone at the prompt may ask for.
    fn view(&self, _: &Figure) -> Result<()> {
        Err(viewer_refusal())
    }

    /// Draws an SVG picture as a PNG file. A web page loads the code and the font for that apart.
    fn png(&self, svg: String, resolution: Resolution) -> Result<Vec<u8>> {
        chart::png(svg, resolution)
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>>;

    /// Like `read`, but it may stop once it has more than a script may hold.
    fn read_program(&self, path: &Path) -> Result<Vec<u8>> {
        self.read(path)
    }

    /// For a file that need not be in memory whole: a reader, and the number of bytes that it has.
    fn stream(&self, path: &Path) -> Result<(Box<dyn std::io::Read>, u64)> {
        let bytes = self.read(path)?;
        let size = bytes.len() as u64;
        Ok((Box::new(std::io::Cursor::new(bytes)), size))
    }

    /// The names in a folder, in no order, each with whether it is a folder itself. `None` if `path`
    /// is no folder.
    fn list(&self, _path: &Path) -> Result<Option<Vec<(String, bool)>>> {
        Ok(None)
    }

    /// Replaces a file whole or not at all, if the write rules allow that path.
    fn write(&self, path: &Path, bytes: &[u8]) -> Result<()>;

    /// Another host for the files that one script reads and writes, if it is to see them differently.
    fn acting_for(&self, _script: &str) -> Option<Arc<dyn Host>> {
        None
    }

    /// One spelling for all paths that lead to a file.
    fn identify(&self, path: &Path) -> std::path::PathBuf;

    fn call_limits(&self) -> CallLimits {
        CallLimits::NATIVE
    }

    /// Called after each top-level statement.
    fn tidy_up(&self) {}

    /// The calendar year, if the host knows it.
    fn year(&self) -> Option<i16> {
        None
    }

    /// Seconds since a fixed moment.
    fn clock(&self) -> f64;

    /// Raised to stop the running work. Loops read it directly, as they cannot afford a call.
    fn stop_flag(&self) -> Arc<AtomicBool>;

    /// A monitor that shows progress under `label` if the work turns out long, until it is dropped.
    fn task(self: Arc<Self>, label: &str) -> Box<dyn Monitor>;
}

/// The evaluator recurses as the program does, so its stack bounds how deep calls may nest.
#[derive(Clone, Copy)]
pub struct CallLimits {
    pub stack_bytes: usize,
    pub depth: usize,
}

impl CallLimits {
    /// Untouched pages of the stack cost nothing.
    pub const NATIVE: CallLimits = CallLimits { stack_bytes: 512 << 20, depth: 20_000 };
}

pub fn viewer_refusal() -> Diagnostic {
    error!("`view` works only at the prompt, since a script starts no other programs")
        .hint("draw the plot with `show(p)`, or write it to a file with `save(p, \"plot.png\")`")
}
