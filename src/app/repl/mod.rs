//! The prompt. Neither a mistake nor Ctrl-C costs the user a variable.

mod highlight;
mod margin;

use std::borrow::Cow;
use std::cell::RefCell;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::Ordering;

use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{
    ColorMode, CompletionType, Config, Context, Editor, EventHandler, Helper, KeyEvent,
};

use super::assist::Cursor;
use super::console::Console;
use super::terminal::allows_color;
use super::{dialogue, guarded};
use crate::runtime::{Host, Session};
use crate::syntax::is_incomplete;

const HISTORY_LINES: usize = 2000;

/// What the line editor needs to know about mls.
struct Assistant<'s> {
    session: &'s RefCell<Session>,
    has_color: bool,
}

pub fn run(session: Session, console: &Console) -> ExitCode {
    match converse(&RefCell::new(session), console) {
        Ok(()) => ExitCode::SUCCESS,
        Err(cause) => {
            eprintln!("Error: the prompt cannot go on: {cause}");
            ExitCode::FAILURE
        }
    }
}

fn converse(
    session: &RefCell<Session>,
    console: &Console,
) -> Result<(), Box<dyn std::error::Error>> {
    // Without colour the editor would not ask how to draw the input, and so show no margin.
    let config = Config::builder()
        .max_history_size(HISTORY_LINES)?
        .completion_type(CompletionType::List)
        .color_mode(ColorMode::Forced);
    let mut editor: Editor<Assistant, FileHistory> = Editor::with_config(config.build())?;
    editor.set_helper(Some(Assistant { session, has_color: allows_color(true) }));
    for enter in [KeyEvent::from('\r'), KeyEvent::from('\n')] {
        editor.bind_sequence(enter, EventHandler::Conditional(Box::new(margin::Continuation)));
    }
    // A prompt without a history is still worth having, so failures to keep one are passed over.
    let history = history_file();
    history.as_ref().inspect(|path| _ = editor.load_history(path));
    let stop = console.stop_flag();
    ctrlc::set_handler(move || stop.store(true, Ordering::Relaxed))?;

    println!(
        "mls {}. `?` lists the functions, `?name` explains one, Tab completes, Ctrl-D leaves.",
        env!("CARGO_PKG_VERSION")
    );
    loop {
        let input = match editor.readline("mls> ") {
            Ok(input) if asks_to_leave(input.trim(), &session.borrow()) => return Ok(()),
            Ok(input) => input,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(cause) => return Err(cause.into()),
        };
        if editor.add_history_entry(input.trim_end())? {
            history.as_ref().inspect(|path| _ = editor.append_history(path));
        }
        let (session, input) = (&mut *session.borrow_mut(), margin::removed(&input));
        let errors = console
            .timed(|| guarded(|| dialogue::respond(session, "<prompt>", &input, &mut ())))
            .err();
        console.report(&errors.unwrap_or_default(), &session.machine.sources);
    }
}

/// Other languages' ways to leave work here, unless the user has given the name a meaning.
fn asks_to_leave(input: &str, session: &Session) -> bool {
    matches!(input, "exit" | "quit" | "exit()" | "quit()" | "q()")
        && session.variables().all(|(name, _)| name != input.trim_end_matches("()"))
}

fn history_file() -> Option<PathBuf> {
    let folder = dirs::data_dir()?.join("mls");
    std::fs::create_dir_all(&folder).ok().map(|()| folder.join("history"))
}

impl Helper for Assistant<'_> {}

impl Hinter for Assistant<'_> {
    type Hint = String;
}

impl Validator for Assistant<'_> {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        Ok(if is_incomplete(context.input()) {
            ValidationResult::Incomplete
        } else {
            ValidationResult::Valid(None)
        })
    }
}

impl Highlighter for Assistant<'_> {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        margin::drawn(&if self.has_color { highlight::colored(line) } else { line.to_owned() })
            .into()
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor
    }
}

impl Completer for Assistant<'_> {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let found = Cursor::new("", line, cursor).completions(&mut self.session.borrow_mut());
        Ok((found.start, found.offers.into_iter().map(|offer| offer.text).collect()))
    }
}
