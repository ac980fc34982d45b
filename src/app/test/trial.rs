//! One file under test, in a session of its own. Its top level runs once. A function cannot change
//! a file's variables, so with the random stream put back, each test starts from the same state.

use std::collections::VecDeque;
use std::io::IsTerminal;
use std::path::Path;
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::app::command_line::Options;
use crate::app::console::{Audience, Console, drawn};
use crate::app::guarded;
use crate::app::terminal::allows_color;
use crate::data::{Kind, Tensor};
use crate::library;
use crate::runtime::{FromValue, Session, Value};
use crate::syntax::ast::{Name, Statement, StatementKind};
use crate::syntax::{Author, Diagnostic, Node, Source, decode_program, error, parse};
use crate::view::Document;
use crate::view::terminal::Page;

const LINES_KEPT: usize = 20;

pub struct Trial {
    session: Session,
    console: Arc<Console>,
    printed: Arc<Printed>,
}

pub struct Script {
    source: Rc<Source>,
    tree: Vec<Statement>,
    pub tests: Vec<Test>,
}

pub struct Test {
    pub name: Name,
    /// Then it is probably a helper, such as `test_error(model)`.
    needs_arguments: bool,
    /// Whether a later function of the same name replaces it.
    is_hidden: bool,
}

pub enum Outcome {
    Passed,
    /// With the error, drawn, and what was printed before it.
    Failed(String),
    Skipped,
}

impl Trial {
    pub fn new(options: &Options) -> Trial {
        let printed = Arc::new(Printed::default());
        let console = Arc::new(Console::new(options, false).showing_to(printed.clone()));
        let session = Session::new(console.clone(), library::standard(&[]), options.seed);
        Trial { session, console, printed }
    }

    /// Runs the file, if there are tests for it, and gives them: its own, or those of `shared`.
    pub fn load(&mut self, path: &str, shared: Option<&str>) -> Result<Vec<Test>, String> {
        self.limited(|session| {
            let own = read(path, session)?;
            if shared.is_none() && own.tests.iter().all(|test| test.needs_arguments) {
                return Ok(Vec::new());
            }
            session.run(path, &own.source.text)?;
            let Some(path) = shared else { return Ok(own.tests) };
            let shared = read(path, session)?;
            postpone_checks(&shared.tree, session);
            session.run(path, &shared.source.text).map(|_| shared.tests)
        })
    }

    pub fn run(&mut self, test: &Test) -> Outcome {
        if test.needs_arguments {
            return Outcome::Skipped;
        }
        let random = self.session.machine.random.clone();
        let outcome = self.limited(|session| call(test, session).map_err(|error| vec![error]));
        self.session.machine.random = random;
        outcome.map_or_else(Outcome::Failed, |()| Outcome::Passed)
    }

    /// Does work under a timeout of its own. What it prints is shown only if it fails.
    fn limited<T>(
        &mut self,
        work: impl FnOnce(&mut Session) -> Result<T, Vec<Diagnostic>>,
    ) -> Result<T, String> {
        let outcome = self.console.timed(|| guarded(|| work(&mut self.session)));
        let printed = std::mem::take(&mut *self.printed.tail());
        outcome.map_err(|errors| {
            let color = allows_color(std::io::stdout().is_terminal());
            drawn(&errors, &self.session.machine.sources, color) + &printed.text()
        })
    }
}

pub fn read(path: &str, session: &mut Session) -> Result<Script, Vec<Diagnostic>> {
    let bytes = session.machine.host.read_program(Path::new(path));
    let text = bytes.and_then(|bytes| decode_program(&bytes, path)).map_err(|error| vec![error])?;
    let source = session.machine.sources.add(path, &text, Author::User);
    let tree = parse(&source)?;
    let (mut tests, mut later) = (Vec::new(), foldhash::HashSet::default());
    for statement in tree.iter().rev() {
        if let StatementKind::Function(name, function) = &statement.kind
            && name.text.starts_with("test_")
        {
            tests.push(Test {
                name: name.clone(),
                needs_arguments: function.parameters.iter().any(|found| found.default.is_none()),
                is_hidden: !later.insert(name.text.clone()),
            });
        }
    }
    tests.reverse();
    Ok(Script { source, tree, tests })
}

/// A function that the file lacks, or has with other parameters, should fail only the shared tests
/// that call it. The early checks would refuse them all.
fn postpone_checks(shared: &[Statement], session: &mut Session) {
    for statement in shared {
        Node::Statement(statement).walk(&mut |node| {
            if let Node::Expr(expr) = node
                && let Some(name) = expr.as_name()
                && !session.machine.library.contains(name)
            {
                session.declare(name);
            }
            true
        });
    }
}

fn call(Test { name, is_hidden, .. }: &Test, session: &mut Session) -> Result<(), Diagnostic> {
    if *is_hidden {
        let error = error!("a later test has the same name, so this one cannot run");
        return Err(error.hint("rename one of them").at(name.span));
    }
    let function = session.lookup(&name.text).unwrap_or(Value::None);
    let result = session.call(&function, name.span).map_err(|mut error| {
        error.trace.pop_if(|caller| caller.call == name.span);
        error.at(name.span)
    })?;
    // A comparison that lacks its `assert` must not pass when it is false.
    let verdict = Rc::<Tensor>::from_value(&result).filter(|cells| cells.kind() == Kind::Bool);
    if verdict.is_some_and(|cells| {
        cells.numbers().is_ok_and(|cells| cells.iter().any(|&cell| cell != 1.0))
    }) {
        let error = error!("this test gave {}", result.preview());
        return Err(error
            .hint("to see the values, write `assert_equal(actual, expected)`")
            .at(name.span));
    }
    Ok(())
}

/// Keeps only the end of what is printed, since a test may print without end.
#[derive(Default)]
struct Printed(Mutex<Tail>);

#[derive(Default)]
struct Tail {
    lines: VecDeque<String>,
    is_cut: bool,
}

impl Printed {
    fn tail(&self) -> MutexGuard<'_, Tail> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Audience for Printed {
    fn show(&self, document: &Document) -> Result<(), Diagnostic> {
        let mut tail = self.tail();
        tail.lines.extend(Page::PLAIN.render(document).lines().map(str::to_owned));
        let surplus = tail.lines.len().saturating_sub(LINES_KEPT);
        tail.lines.drain(..surplus);
        tail.is_cut |= surplus > 0;
        Ok(())
    }
}

impl Tail {
    fn text(&self) -> String {
        let heading = match (self.lines.is_empty(), self.is_cut) {
            (true, _) => "",
            (false, true) => "The last lines that it printed:\n",
            (false, false) => "It printed:\n",
        };
        self.lines.iter().fold(heading.to_owned(), |text, line| format!("{text}  {line}\n"))
    }
}
