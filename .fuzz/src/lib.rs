//! What the fuzz targets share: a session that touches nothing outside the process.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use mls::kernels::exec::monitor::{Monitor};
use mls::library;
use mls::runtime::{Host, Result, Session, Value};
use mls::syntax::Span;
use mls::view::Document;

/// A host whose every path leads to one file, and that drops what is shown or written.
#[derive(Default)]
pub struct Sandbox {
    file: Mutex<Vec<u8>>,
}

/// A function written in mls, compiled once and called for each input.
pub struct Script {
    sandbox: Arc<Sandbox>,
    session: Session,
    function: Value,
}

pub fn session(sandbox: Arc<Sandbox>) -> Session {
    Session::new(sandbox, library::standard(&[]), 0)
}

impl Script {
    pub fn new(code: &str, function: &str) -> Script {
        let sandbox = Arc::new(Sandbox::default());
        let mut session = session(sandbox.clone());
        session.run("script.mls", code).expect("the script runs");
        let function = session.lookup(function).expect("the script defines the function");
        Script { sandbox, session, function }
    }

    pub fn set_file(&self, bytes: Vec<u8>) {
        *self.sandbox.file.lock().unwrap() = bytes;
    }

    /// An error is a proper answer; only a panic, a hang or runaway memory is a finding.
    pub fn call(&mut self, argument: &str) {
        _ = self.session.machine.apply(&self.function, &[argument.into()], Span::default());
    }
}

impl Monitor for Sandbox {
    fn should_stop(&self) -> bool {
        false
    }

    fn memory_budget(&self) -> f64 {
        8e6
    }

    fn report(&self, _: usize, _: usize, _: Option<(&str, f64)>) {}
}

impl Host for Sandbox {
    fn show(&self, _: &Document) -> Result<()> {
        Ok(())
    }

    fn read(&self, _: &Path) -> Result<Vec<u8>> {
        Ok(self.file.lock().unwrap().clone())
    }

    fn write(&self, _: &Path, _: &[u8]) -> Result<()> {
        Ok(())
    }

    fn identify(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }

    fn clock(&self) -> f64 {
        0.0
    }

    fn stop_flag(&self) -> Arc<AtomicBool> {
        Arc::default()
    }

    fn task(self: Arc<Self>, _: &str) -> Box<dyn Monitor> {
        Box::new(Sandbox::default())
    }
}
