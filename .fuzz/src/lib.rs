//! What the fuzz targets share: a session that touches nothing outside the process.

use std::sync::Arc;

use mls::library;
use mls::runtime::{Sandbox, Session, Value};
use mls::syntax::Span;

/// With so little memory that no input runs for long.
pub fn sandbox() -> Arc<Sandbox> {
    Arc::new(Sandbox::new(8e6))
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
        let sandbox = sandbox();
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
