//! The `mls` command. The only layer that touches the terminal, files and the clock.

mod command_line;
mod console;
mod format;
mod jupyter;
mod learn;
mod lsp;
mod memory;
mod paths;
mod progress;
mod reads;
mod repl;
mod report;
mod scratch;
mod scripts;
mod terminal;
mod test;
mod viewer;
mod watch;
mod writes;

use std::io::{IsTerminal, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::process::ExitCode;
use std::sync::{Arc, Mutex};

use self::command_line::{Action, Options, Script};
use self::console::Console;
pub use self::memory::Allocator;
use crate::kernels::exec::interrupt;
use crate::library;
use crate::runtime::{CallLimits, Host, Session};
use crate::syntax::{Diagnostic, MAX_PROGRAM_BYTES, decode_program, error};
use crate::tools::{assist, dialogue};
use crate::view::{Document, markdown};

const WRONG_USAGE: u8 = 2;

/// What went wrong, and the exit status.
type Failure = (Vec<Diagnostic>, u8);

pub fn main() -> ExitCode {
    memory::tune_allocator();
    let (mut action, options) = command_line::parse();
    if let Some(threads) = options.threads
        && let Err(cause) = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()
    {
        eprintln!("Error: cannot start {threads} threads: {cause}");
        return WRONG_USAGE.into();
    }
    if matches!(action, Action::Prompt) && !std::io::stdin().is_terminal() {
        action = Action::Run(Script::StandardInput, Vec::new());
    }
    std::panic::set_hook(Box::new(|panic| *last_panic() = panic.to_string()));
    guarded(|| Ok(Session::with_stack(CallLimits::NATIVE, || perform(action, &options))))
        .unwrap_or_else(|errors| {
            errors.iter().for_each(|error| eprintln!("Error: {}", error.plain_text()));
            ExitCode::FAILURE
        })
}

fn perform(action: Action, options: &Options) -> ExitCode {
    let console = Arc::new(Console::new(options, matches!(action, Action::Prompt)));
    let arguments =
        if let Action::Run(_, arguments) = &action { arguments.as_slice() } else { &[] };
    let mut session = Session::new(console.clone(), library::standard(arguments), options.seed);
    let answer = |page: Result<Document, Diagnostic>| {
        page.and_then(|page| console.show(&page)).map_err(|error| (vec![error], WRONG_USAGE))
    };
    let deadline = options.timeout.filter(|_| matches!(action, Action::Run(..))).map(|timeout| {
        let console = console.clone();
        watch::deadline(timeout, move || _ = console.flush())
    });
    let outcome = match &action {
        Action::Prompt => return repl::run(session, &console),
        Action::Run(script, _) => match read(script, &console) {
            Ok((name, text)) => {
                let mut guard = watch::MemoryGuard::of_script(&name, &text, console.clone());
                let run = || guarded(|| session.run_script(&name, &text, &mut guard));
                console.timed(run).map_err(|errors| (errors, 1))
            }
            Err(error) => Err((vec![error], WRONG_USAGE)),
        },
        Action::Check(scripts) => {
            let mut check = |script| {
                let (name, text) = read(script, &console).map_err(|error| vec![error])?;
                guarded(|| session.check(&name, &text))
            };
            let mistakes: Vec<Diagnostic> =
                scripts.iter().filter_map(|script| check(script).err()).flatten().collect();
            if mistakes.is_empty() { Ok(()) } else { Err((mistakes, 1)) }
        }
        Action::Doc { name, as_markdown, shows_source } => {
            let page = match name {
                Some(name) if *shows_source => library::source_of(&session.machine.library, name),
                Some(name) => library::manual_of(&mut session.machine, name, None),
                None => Ok(library::index(&session.machine.library)),
            };
            let marked_up = |page| Document::default().verbatim(markdown::render(&page));
            answer(if *as_markdown { page.map(marked_up) } else { page })
        }
        Action::Report(request) => {
            report::write(request, options, &console, &mut session.machine.sources)
        }
        Action::InstallKernel(prefix) => answer(jupyter::install(prefix.as_deref(), options)),
        Action::StartKernel(file) => {
            jupyter::start(file, options).map_err(|error| (vec![error], WRONG_USAGE))
        }
        Action::Format(request) => format::run(request, &console, &mut session.machine.sources),
        Action::Test(request) => test::run(request, options, &console, &mut session),
        Action::LanguageServer => return lsp::serve(),
        Action::Completions(shell) => answer(Ok(command_line::completions(*shell))),
        Action::Learn(None) => answer(Ok(learn::list())),
        Action::Learn(Some(lesson)) => answer(learn::hand_out(lesson, &console)),
    };
    drop(deadline);
    let outcome = outcome.and_then(|()| console.flush().map_err(|error| (vec![error], 1)));
    let status = match outcome {
        // Whoever read the output has seen enough, as `head` does.
        Err(_) if console.is_closed() => 0,
        Err((errors, status)) => {
            console.report(&errors, &session.machine.sources);
            status
        }
        Ok(()) => 0,
    };
    // The system takes the memory back faster than freeing each value would.
    std::mem::forget(session);
    status.into()
}

/// A script's name and text.
fn read(script: &Script, console: &Console) -> Result<(String, String), Diagnostic> {
    let (name, bytes) = match script {
        Script::Code(code) => return Ok(("<code>".to_owned(), code.clone())),
        Script::File(path) => (path.clone(), console.read_program(Path::new(path))?),
        Script::StandardInput => ("<stdin>".to_owned(), standard_input()?),
    };
    let text = decode_program(&bytes, &name)?;
    Ok((name, text))
}

fn standard_input() -> Result<Vec<u8>, Diagnostic> {
    let mut bytes = Vec::new();
    std::io::stdin()
        .take(MAX_PROGRAM_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|cause| error!("cannot read standard input: {cause}"))?;
    Ok(bytes)
}

/// Turns a panic into an error, so that a bug in mls does not cost the user their session.
pub fn guarded<T>(work: impl FnOnce() -> Result<T, Vec<Diagnostic>>) -> Result<T, Vec<Diagnostic>> {
    let work = || interrupt::catch(|| Ok(work())).unwrap_or_else(|error| Err(vec![error]));
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        let error = error!("this is a bug in mls, not in your script: {}", *last_panic());
        Err(vec![error.hint("please report it, with the code that led to it")])
    })
}

fn last_panic() -> std::sync::MutexGuard<'static, String> {
    static LAST: Mutex<String> = Mutex::new(String::new());
    LAST.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
