//! What the prompt and a notebook add to the language: `?name` and `_`.

use crate::library;
use crate::runtime::{Session, Watcher};
use crate::syntax::Diagnostic;
use crate::view::Document;

/// `name` is what errors call the input.
pub fn respond(
    session: &mut Session,
    name: &str,
    input: &str,
    watcher: &mut dyn Watcher,
) -> Result<(), Vec<Diagnostic>> {
    let Some(topic) = question(input) else {
        session
            .run_watched(name, input, watcher)?
            .into_iter()
            .for_each(|value| session.set("_", value));
        return Ok(());
    };
    manual(session, topic)
        .and_then(|page| session.machine.host.show(&page))
        .map_err(|error| vec![error])
}

/// The name after a `?`.
pub fn question(input: &str) -> Option<&str> {
    input.trim().strip_prefix('?').map(str::trim)
}

/// An empty name gives the list of functions.
pub fn manual(session: &mut Session, name: &str) -> Result<Document, Diagnostic> {
    if name.is_empty() {
        return Ok(library::index(&session.machine.library));
    }
    // After `mean = mean(x)`, the question is still about the function.
    let value = session
        .lookup(name)
        .filter(|value| value.is_function() || !session.machine.library.contains(name));
    library::manual_of(&mut session.machine, name, value)
}
