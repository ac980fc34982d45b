//! One user's variables, and running text against them. Scripts, the prompt and tests all come here.

use std::sync::Arc;

use super::compile::{FileScope, Program, compile_program, compile_what_fits};
use super::function::{stack_address, with_frame};
use super::{CallLimits, Host, Library, Machine, Value};
use crate::data::Characters;
use crate::kernels::exec::interrupt;
use crate::syntax::{Author, Diagnostic, Excerpt, Span, without_syntax_errors};
use crate::view::Document;

/// What the deepest call leaves for the expressions and library code that it runs.
const STACK_RESERVE: usize = 32 << 20;

pub struct Session {
    pub machine: Machine,
    scope: FileScope,
}

/// A checked text, and how far it has run.
pub struct Run {
    program: Program,
    next: usize,
}

/// Follows a run from one top-level statement to the next.
pub trait Watcher {
    /// Is told where in the text the statement's last byte lies.
    fn starting(&mut self, _end: usize) {}

    /// Is offered each statement's value, which is shown unless it takes it.
    fn takes(&mut self, _value: &Value) -> bool {
        false
    }

    /// Is given the last statement's value, if it has one.
    fn conclude(&mut self, host: &dyn Host, value: Document) -> crate::runtime::Result<()> {
        host.show(&value)
    }
}

impl Watcher for () {}

impl Session {
    pub fn new(host: Arc<dyn Host>, library: Library, seed: u64) -> Session {
        Session { machine: Machine::new(host, library, seed), scope: FileScope::default() }
    }

    /// Gives `work` the stack that running a program needs. That takes a thread, since Windows would
    /// commit the whole of any other stack at once.
    pub fn with_stack<T: Send>(limits: CallLimits, work: impl FnOnce() -> T + Send) -> T {
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(limits.stack_bytes);
            let running = thread.spawn_scoped(scope, work).expect("there is room for a stack");
            running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    /// Reports the mistakes that show without running. `name` is the path, if the text has one.
    pub fn check(&mut self, name: &str, text: &str) -> Result<(), Vec<Diagnostic>> {
        self.compile(name, text, &[], &mut self.scope.clone()).map(drop)
    }

    /// Checks, then runs, showing each top-level value. Gives the last one that was shown.
    pub fn run(&mut self, name: &str, text: &str) -> Result<Option<Value>, Vec<Diagnostic>> {
        self.run_watched(name, text, &mut ())
    }

    /// `run`, for a text after whose first error nothing will look at the variables.
    pub fn run_script(
        &mut self,
        name: &str,
        text: &str,
        watcher: &mut dyn Watcher,
    ) -> Result<(), Vec<Diagnostic>> {
        self.machine.ends_at_error = true;
        self.run_watched(name, text, watcher).map(drop)
    }

    pub fn run_watched(
        &mut self,
        name: &str,
        text: &str,
        watcher: &mut dyn Watcher,
    ) -> Result<Option<Value>, Vec<Diagnostic>> {
        self.run_with_excerpts(name, text, &[], watcher)
    }

    /// Each excerpt runs as a statement, in its place among the others.
    pub fn run_with_excerpts(
        &mut self,
        name: &str,
        text: &str,
        excerpts: &[Excerpt],
        watcher: &mut dyn Watcher,
    ) -> Result<Option<Value>, Vec<Diagnostic>> {
        let mut scope = self.scope.clone();
        let program = self.compile(name, text, excerpts, &mut scope)?;
        self.scope = scope;
        self.resume(&mut Run { program, next: 0 }, watcher)
    }

    /// Checks a text, and keeps those of its statements that have no mistake.
    pub fn prepare_what_fits(&mut self, name: &str, text: &str) -> (Option<Run>, Vec<Diagnostic>) {
        let (sound, mut mistakes) =
            without_syntax_errors(&self.machine.sources.add(name, text, Author::User));
        let source = self.machine.sources.add(name, &sound, Author::User);
        match compile_what_fits(&mut self.machine, &source, &[], &mut self.scope) {
            Ok((program, more)) => {
                mistakes.extend(more);
                (Some(Run { program, next: 0 }), mistakes)
            }
            Err(errors) => (None, errors),
        }
    }

    /// Goes on to the end, or until a statement fails. A further call goes on after that one.
    pub fn resume(
        &mut self,
        Run { program, next }: &mut Run,
        watcher: &mut dyn Watcher,
    ) -> Result<Option<Value>, Vec<Diagnostic>> {
        let machine = &mut self.machine;
        start_afresh(machine);
        let mut last = None;
        let outcome = with_frame(program.slots, |frame| {
            while let Some((statement, span)) = program.statements.get(*next) {
                *next += 1;
                watcher.starting(machine.sources.containing(*span).bytes(*span).end - 1);
                machine.check_interruption(*span)?;
                let outcome = interrupt::catch(|| Ok(statement.fetch(machine, frame)));
                Characters::forget_unused();
                let value = machine.locate(outcome, *span)??;
                machine.host.tidy_up();
                let is_taken = interrupt::catch(|| Ok(watcher.takes(&value)));
                if !machine.locate(is_taken, *span)? && !value.is_none() {
                    let shown = interrupt::catch(|| match *next == program.statements.len() {
                        true => watcher.conclude(&*machine.host, value.document()),
                        false => machine.host.show(&value.document()),
                    });
                    machine.locate(shown, *span)?;
                    last = Some(value);
                }
            }
            Ok(Value::None)
        });
        machine.settle(outcome).map(|_| last).map_err(|error| vec![error])
    }

    /// Starts a file of its own, which sees no variable of those before. Their functions still do.
    pub fn open_new_scope(&mut self) {
        self.scope = FileScope::default();
    }

    /// Calls a function without arguments, as if a script did at `span`.
    pub fn call(&mut self, function: &Value, span: Span) -> Result<Value, Diagnostic> {
        start_afresh(&mut self.machine);
        self.machine.apply(function, &[], span)
    }

    fn compile(
        &mut self,
        name: &str,
        text: &str,
        excerpts: &[Excerpt],
        scope: &mut FileScope,
    ) -> Result<Program, Vec<Diagnostic>> {
        // An earlier input's imports are read again, since the user may have edited them since.
        self.machine.modules.retain(|_, module| {
            module.as_ref().is_some_and(|module| module.author == Author::Library)
        });
        let source = self.machine.sources.add(name, text, Author::User);
        compile_program(&mut self.machine, &source, excerpts, scope)
    }

    /// Makes a name a variable of which the early checks know nothing, not even whether it is set.
    pub fn declare(&mut self, name: &str) {
        self.scope.declare(name, &mut self.machine.globals);
    }

    pub fn set(&mut self, name: &str, value: Value) {
        let slot = self.scope.declare(name, &mut self.machine.globals);
        self.machine.globals[slot] = Some(value);
    }

    /// A variable that is set, or else a library name.
    pub fn lookup(&mut self, name: &str) -> Option<Value> {
        let variable =
            self.variables().find(|(known, _)| *known == name).map(|(_, value)| value.clone());
        variable.or_else(|| {
            self.machine.library.contains(name).then(|| self.machine.library_value(name))?
        })
    }

    pub fn variables(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.scope
            .slots()
            .filter_map(|(name, slot)| Some((name, self.machine.globals[slot].as_ref()?)))
    }
}

/// Forgets the calls that an earlier run was stopped in, and measures the stack that is left.
fn start_afresh(machine: &mut Machine) {
    let room = stacker::remaining_stack().unwrap_or(0);
    machine.stack_floor = stack_address().saturating_sub(room - STACK_RESERVE.min(room / 2));
    (machine.depth, machine.is_tracing, machine.loan) = (0, false, None);
}
