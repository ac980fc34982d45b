//! One file under test, in a session of its own. Its top level runs once. A function cannot change
//! a file's variables, so with the random stream put back, each test starts from the same state.

use std::collections::VecDeque;
use std::io::IsTerminal;
use std::path::Path;
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::reach;
use crate::app::command_line::Options;
use crate::app::console::{Audience, Console, drawn};
use crate::app::guarded;
use crate::app::scratch::Scratch;
use crate::app::terminal::allows_color;
use crate::data::{Kind, Tensor};
use crate::library;
use crate::runtime::{FromValue, Record, Session, Value};
use crate::syntax::ast::{Name, Statement, StatementKind};
use crate::syntax::{Author, Diagnostic, Source, decode_program, error, parse};
use crate::view::Document;
use crate::view::terminal::Page;

const LINES_KEPT: usize = 20;
/// In the checks, the record of all that the answer defines.
const ANSWER: &str = "answer";
/// After so many statements that had to be stopped, the rest of a file is given up.
const MOST_STOPS: usize = 3;

pub struct Trial {
    session: Session,
    console: Arc<Console>,
    printed: Arc<Printed>,
    scratch: Option<Arc<Scratch>>,
    /// Those of an answer's top level, drawn. They cost only the tests that need those statements.
    pub mistakes: Vec<String>,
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
    reaches_answer: bool,
}

pub enum Outcome {
    Passed,
    /// With the error, drawn, and what was printed before it.
    Failed(String),
    Skipped,
}

impl Trial {
    /// With `checks`, the path of the shared tests, the file is an answer, and its writes are kept apart.
    pub fn new(options: &Options, checks: Option<&str>) -> Result<Trial, Diagnostic> {
        let printed = Arc::new(Printed::default());
        let scratch = checks.map(Scratch::new).transpose().map_err(|cause| {
            error!("cannot make a scratch folder for the answer's files: {cause}")
        })?;
        let scratch = scratch.map(Arc::new);
        let console = Console::new(options, false).showing_to(printed.clone());
        let console = Arc::new(scratch.iter().cloned().fold(console, Console::writing_to));
        let session = Session::new(console.clone(), library::standard(&[]), options.seed);
        Ok(Trial { session, console, printed, scratch, mistakes: Vec::new() })
    }

    /// Runs the file, if it has tests, and gives them.
    pub fn load_own(&mut self, path: &str) -> Result<Vec<Test>, String> {
        self.limited(|session| {
            let own = read(path, session)?;
            if own.tests.iter().all(|test| test.needs_arguments) {
                return Ok(Vec::new());
            }
            session.run(path, &own.source.text).map(|_| own.tests)
        })
    }

    /// Runs an answer and then the checks, each in its own scope, and gives the checks' tests.
    pub fn load_answer(&mut self, path: &str, checks: &str) -> Result<Vec<Test>, String> {
        let text = self.limited(|session| text_of(path, session))?;
        self.run_what_fits(path, &text)?;
        let variables = self.session.variables();
        let answer: Record = variables.map(|(name, value)| (name.into(), value.clone())).collect();

        let Script { source, tree, mut tests } = self.limited(|session| read(checks, session))?;
        let [borrowed, reaching] = reach::of_answer(&tree, &self.session.machine.library);
        self.session.open_new_scope();
        for name in borrowed {
            match answer.get(name) {
                Some(value) => self.session.set(name, value.clone()),
                // It fails the tests that read it, where an early check would refuse them all.
                None => self.session.declare(name),
            }
        }
        self.session.set(ANSWER, answer.into());
        self.run_what_fits(checks, &source.text)?;
        let has_read_files = self.has_read_answers_files();
        for test in &mut tests {
            test.reaches_answer = has_read_files || reaching.contains(&*test.name.text);
        }
        Ok(tests)
    }

    /// Runs every statement that can be run, and notes the mistakes of the others.
    fn run_what_fits(&mut self, path: &str, text: &str) -> Result<(), String> {
        let (run, mistakes) = self.limited(|session| Ok(session.prepare_what_fits(path, text)))?;
        let mut run = run.ok_or_else(|| self.drawn(&mistakes))?;
        self.mistakes.extend((!mistakes.is_empty()).then(|| self.drawn(&mistakes)));
        let mut stops = 0;
        while stops < MOST_STOPS {
            let outcome = self.limited(|session| {
                session.resume(&mut run, &mut ()).inspect_err(|errors| {
                    stops += usize::from(errors.iter().any(|error| error.is_interruption));
                })
            });
            let Err(why) = outcome else { break };
            self.mistakes.push(why);
        }
        Ok(())
    }

    fn has_read_answers_files(&self) -> bool {
        self.scratch.as_ref().is_some_and(|scratch| scratch.take_was_answer_read())
    }

    pub fn run(&mut self, test: &Test) -> Outcome {
        if test.needs_arguments {
            return Outcome::Skipped;
        }
        let random = self.session.machine.random.clone();
        let outcome = self.limited(|session| call(test, session).map_err(|error| vec![error]));
        self.session.machine.random = random;
        let is_idle = !self.has_read_answers_files() && !test.reaches_answer;
        match outcome {
            Ok(()) if is_idle => {
                let error = error!("this test uses nothing of the answer, so it cannot mark it")
                    .hint(
                        "a name that the library has is the library's; the answer's own `mse` is \
                         `answer.mse`",
                    );
                Outcome::Failed(self.drawn(&[error.at(test.name.span)]))
            }
            Ok(()) => Outcome::Passed,
            Err(why) => Outcome::Failed(why),
        }
    }

    fn drawn(&self, errors: &[Diagnostic]) -> String {
        drawn(errors, &self.session.machine.sources, allows_color(std::io::stdout().is_terminal()))
    }

    /// Does work under a timeout of its own. What it prints is shown only if it fails.
    fn limited<T>(
        &mut self,
        work: impl FnOnce(&mut Session) -> Result<T, Vec<Diagnostic>>,
    ) -> Result<T, String> {
        let outcome = self.console.timed(|| guarded(|| work(&mut self.session)));
        let printed = std::mem::take(&mut *self.printed.tail());
        outcome.map_err(|errors| self.drawn(&errors) + &printed.text())
    }
}

fn text_of(path: &str, session: &Session) -> Result<String, Vec<Diagnostic>> {
    let bytes = session.machine.host.read_program(Path::new(path));
    bytes.and_then(|bytes| decode_program(&bytes, path)).map_err(|error| vec![error])
}

pub fn read(path: &str, session: &mut Session) -> Result<Script, Vec<Diagnostic>> {
    let text = text_of(path, session)?;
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
                reaches_answer: true,
            });
        }
    }
    tests.reverse();
    Ok(Script { source, tree, tests })
}

fn call(Test { name, is_hidden, .. }: &Test, session: &mut Session) -> Result<(), Diagnostic> {
    if *is_hidden {
        let error = error!("a later test has the same name, so this one cannot run");
        return Err(error.hint("rename one of them").at(name.span));
    }
    let function = session.lookup(&name.text).filter(Value::is_function).ok_or_else(|| {
        error!("this test has a mistake of its own, which is shown above").at(name.span)
    })?;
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
