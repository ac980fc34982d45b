//! The prompt. Neither a mistake nor Ctrl-C costs the user a variable.

mod highlight;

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
use rustyline::validate::Validator;
use rustyline::{ColorMode, CompletionType, Config, Context, Editor, Helper};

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
    /// The lines of the input that were entered before the one being typed.
    above: String,
}

type LineEditor<'s> = Editor<Assistant<'s>, FileHistory>;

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
    let color = if allows_color(true) { ColorMode::Enabled } else { ColorMode::Disabled };
    let config = Config::builder()
        .max_history_size(HISTORY_LINES)?
        .completion_type(CompletionType::List)
        .color_mode(color);
    let mut editor = LineEditor::with_config(config.build())?;
    editor.set_helper(Some(Assistant { session, above: String::new() }));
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
        let input = match read_input(&mut editor) {
            Ok(input) if asks_to_leave(input.trim(), &session.borrow()) => return Ok(()),
            Ok(input) => input,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(cause) => return Err(cause.into()),
        };
        if editor.add_history_entry(input.trim_end())? {
            history.as_ref().inspect(|path| _ = editor.append_history(path));
        }
        let session = &mut *session.borrow_mut();
        let errors = console
            .timed(|| guarded(|| dialogue::respond(session, "<prompt>", &input, &mut ())))
            .err();
        console.report(&errors.unwrap_or_default(), &session.machine.sources);
    }
}

/// Lines until the input is complete. Ctrl-C drops them all.
fn read_input(editor: &mut LineEditor) -> rustyline::Result<String> {
    let mut input = String::new();
    loop {
        editor.helper_mut().into_iter().for_each(|assistant| assistant.above.clone_from(&input));
        match editor.readline(if input.is_empty() { "mls> " } else { "...> " }) {
            // Running it as it stands shows what is still open.
            Err(ReadlineError::Eof) if !input.is_empty() => return Ok(input),
            line => input += &line?,
        }
        if !is_incomplete(&input) {
            return Ok(input);
        }
        input.push('\n');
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

impl Validator for Assistant<'_> {}

impl Highlighter for Assistant<'_> {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        highlight::colored(line).into()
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
        let (input, skipped) = (format!("{}{line}", self.above), self.above.len());
        let found =
            Cursor::new("", &input, skipped + cursor).completions(&mut self.session.borrow_mut());
        Ok((
            found.start.saturating_sub(skipped),
            found.offers.into_iter().map(|offer| offer.text).collect(),
        ))
    }
}
