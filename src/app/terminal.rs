//! Results on standard output.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::console::Audience;
use crate::runtime::Result;
use crate::syntax::{Diagnostic, error};
use crate::view::terminal::Page;
use crate::view::{Block, Document};

pub struct Terminal {
    output: Mutex<Output>,
    is_terminal: bool,
}

struct Output {
    writer: BufWriter<Stdout>,
    /// Whether what was last shown wants an empty line after it; `None` at the top of the page.
    wants_space: Option<bool>,
}

/// Whoever read standard output has gone.
static IS_CLOSED: AtomicBool = AtomicBool::new(false);

/// A console of Windows is told to expect colour codes, and gets none if it declines.
pub fn allows_color(is_terminal: bool) -> bool {
    is_terminal
        && !anstyle_query::no_color()
        && anstyle_query::windows::enable_ansi_colors().unwrap_or(true)
}

/// With its words wrapped under their label, if standard error is a terminal, which would break them
/// anywhere.
pub fn fitted_to_screen(error: &Diagnostic) -> Diagnostic {
    let mut error = error.clone();
    let Some((screen, _)) = terminal_size::terminal_size_of(io::stderr()) else { return error };
    let wrap = |text: &mut String, label: &str| {
        let page = Page { width: usize::from(screen.0).saturating_sub(label.len()), color: false };
        let wrapped = text.lines().map(|line| page.render(&Document::default().paragraph(line)));
        let indented = format!("\n{}", " ".repeat(label.len()));
        *text = wrapped.collect::<Vec<_>>().join("\n").replace('\n', &indented);
    };
    wrap(&mut error.message, "Error: ");
    error.hints.iter_mut().for_each(|hint| wrap(hint, "Help: "));
    error
}

impl Terminal {
    pub fn new() -> Terminal {
        let output = Output { writer: BufWriter::new(io::stdout()), wants_space: None };
        Terminal { output: Mutex::new(output), is_terminal: io::stdout().is_terminal() }
    }

    fn output(&self) -> MutexGuard<'_, Output> {
        self.output.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Writes text that is ready for a terminal.
    pub fn write(&self, text: &str, wants_space: bool) -> Result<()> {
        let mut output = self.output();
        let before = output.wants_space.replace(wants_space);
        let space = if before.is_some_and(|before| before || wants_space) { "\n" } else { "" };
        let written = writeln!(output.writer, "{space}{text}")
            .and_then(|()| if self.is_terminal { output.writer.flush() } else { Ok(()) });
        written.map_err(failure)
    }

    fn page(&self) -> Page {
        let width = self
            .is_terminal
            .then(terminal_size::terminal_size)
            .flatten()
            .map(|(width, _)| usize::from(width.0));
        Page { width: width.unwrap_or(Page::PLAIN.width), color: allows_color(self.is_terminal) }
    }
}

impl Audience for Terminal {
    fn show(&self, document: &Document) -> Result<()> {
        match &document.blocks[..] {
            // What a script prints into a file or a pipe is data, and keeps every character.
            [Block::Verbatim(text)] if !self.is_terminal => self.write(text, false),
            _ => self.write(&self.page().render(document), !document.is_plain()),
        }
    }

    fn flush(&self) -> Result<()> {
        let mut output = self.output();
        output.wants_space = None;
        output.writer.flush().map_err(failure)
    }

    fn has_left(&self) -> bool {
        IS_CLOSED.load(Ordering::Relaxed)
    }
}

fn failure(cause: io::Error) -> Diagnostic {
    if cause.kind() != io::ErrorKind::BrokenPipe {
        return error!("cannot write the output: {cause}");
    }
    IS_CLOSED.store(true, Ordering::Relaxed);
    Diagnostic::interruption()
}
