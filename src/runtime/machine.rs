//! The state of a running program, and the shape of compiled code.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::{HashMap, HashSet};

use super::compile::CompiledModule;
use super::handover::Loan;
use super::{Host, Library, Result, Value};
use crate::kernels::stats::random::Random;
use crate::syntax::{Diagnostic, Sources, Span};

/// A variable's storage; `None` until it is set.
pub(super) type Slot = Option<Value>;

/// The variables of one call. They live on the native stack.
pub(super) type Frame = [Slot];

/// Evaluation is cut short. The reason waits in the machine, which keeps `Outcome` two words wide.
pub(super) struct Stop;

pub(super) type Outcome<T = Value> = std::result::Result<T, Stop>;

/// A node of the tree, turned into a closure that calls its children.
pub(super) type Code<T = Value> = Box<dyn Fn(&mut Machine, &mut Frame) -> Outcome<T>>;

pub(super) enum Reason {
    Error(Diagnostic),
    Break,
    Continue,
    Return(Value),
}

pub struct Machine {
    pub host: Arc<dyn Host>,
    pub library: Rc<Library>,
    pub sources: Sources,
    pub random: Random,
    /// The top-level variables of every file.
    pub(super) globals: Vec<Slot>,
    /// Imported files and the library's modules, each compiled once. `None` while it is compiled.
    pub(super) modules: HashMap<PathBuf, Option<Rc<CompiledModule>>>,
    pub(super) reason: Option<Reason>,
    /// A buffer that f-strings reuse.
    pub(super) spare_text: String,
    pub(super) depth: usize,
    pub(super) max_depth: usize,
    /// The lowest address that calls may take the native stack to.
    pub(super) stack_floor: usize,
    /// Whether `grad` is running a function, so that a builtin may meet traced values.
    pub(super) is_tracing: bool,
    /// Whether nothing runs after an error, so that no variable need outlive one.
    pub(super) ends_at_error: bool,
    /// The top-level variables that some function reads.
    pub(super) read_by_functions: HashSet<usize>,
    pub(super) loan: Option<Loan>,
    stop_flag: Arc<AtomicBool>,
}

impl Machine {
    pub(super) fn new(host: Arc<dyn Host>, library: Library, seed: u64) -> Machine {
        Machine {
            stop_flag: host.stop_flag(),
            max_depth: host.call_limits().depth,
            host,
            library: Rc::new(library),
            sources: Sources::default(),
            random: Random::new(seed),
            globals: Vec::new(),
            modules: HashMap::default(),
            reason: None,
            spare_text: String::new(),
            depth: 0,
            stack_floor: 0,
            is_tracing: false,
            ends_at_error: false,
            read_by_functions: HashSet::default(),
            loan: None,
        }
    }

    pub(super) fn stop(&mut self, reason: Reason) -> Stop {
        self.reason = Some(reason);
        Stop
    }

    #[cold]
    #[inline(never)]
    pub(super) fn raise(&mut self, error: Diagnostic, span: Span) -> Stop {
        self.stop(Reason::Error(error.at(span)))
    }

    /// Turns a result into an outcome, placing its error at `span`.
    #[inline(always)]
    pub(super) fn locate<T>(&mut self, result: Result<T>, span: Span) -> Outcome<T> {
        result.map_err(|error| self.raise(error, span))
    }

    /// Turns an outcome back into a result, where only an error can have stopped it.
    pub(super) fn settle<T>(&mut self, outcome: Outcome<T>) -> Result<T> {
        outcome.map_err(|Stop| match self.reason.take() {
            Some(Reason::Error(error)) => error,
            _ => unreachable!("loops and calls catch their own jumps"),
        })
    }

    #[inline(always)]
    pub(super) fn check_interruption(&mut self, span: Span) -> Outcome<()> {
        if self.stop_flag.load(Ordering::Relaxed) { Err(self.interrupt(span)) } else { Ok(()) }
    }

    #[cold]
    fn interrupt(&mut self, span: Span) -> Stop {
        self.raise(Diagnostic::interruption(), span)
    }
}

#[inline(always)]
pub(super) fn store(slot: &mut Slot, value: Value) {
    if let Some(old) = slot.replace(value) {
        old.discard();
    }
}
