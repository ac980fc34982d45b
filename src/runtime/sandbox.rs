//! A host that touches nothing outside the process, for tests and fuzzing.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};

use super::{Host, Result};
use crate::kernels::exec::monitor::Monitor;
use crate::view::Document;

/// Every path leads to its one `file`, and what is shown or written is dropped.
pub struct Sandbox {
    pub file: Mutex<Vec<u8>>,
    memory_budget: f64,
}

impl Sandbox {
    pub fn new(memory_budget: f64) -> Sandbox {
        Sandbox { file: Mutex::default(), memory_budget }
    }
}

impl Monitor for Sandbox {
    fn should_stop(&self) -> bool {
        false
    }

    fn memory_budget(&self) -> f64 {
        self.memory_budget
    }

    fn report(&self, _: usize, _: usize, _: Option<(&str, f64)>) {}
}

impl Host for Sandbox {
    fn show(&self, _: &Document) -> Result<()> {
        Ok(())
    }

    fn read(&self, _: &Path) -> Result<Vec<u8>> {
        Ok(self.file.lock().unwrap_or_else(PoisonError::into_inner).clone())
    }

    fn write(&self, _: &Path, _: &[u8]) -> Result<()> {
        Ok(())
    }

    fn identify(&self, path: &Path) -> std::path::PathBuf {
        path.to_owned()
    }

    fn clock(&self) -> f64 {
        0.0
    }

    fn stop_flag(&self) -> Arc<AtomicBool> {
        Arc::default()
    }

    fn task(self: Arc<Self>, _: &str) -> Box<dyn Monitor> {
        Box::new(Sandbox::new(self.memory_budget))
    }
}
