//! Running a whole script, or one input at the prompt.

use std::sync::Arc;

use mls::runtime::Session;
use mls::syntax::{Diagnostic, render};
use mls::tools::dialogue;
use mls::tools::report::Report;
use mls::view::html;
use serde_json::{Value as Json, json};

use crate::host::Browser;

const MISTAKES_SHOWN: usize = 20;

/// Gives the page that `mls report` would write.
pub fn run(session: &mut Session, host: &Browser, name: String, text: String) -> Json {
    let report = Arc::new(Report::new(name, text, true));
    host.record_in(report.clone());
    let errors = report.run(session).err().unwrap_or_default();
    let page = report.finish(errors.iter().take(MISTAKES_SHOWN), &session.machine.sources, host);
    json!({"page": page, "hasFailed": !errors.is_empty()})
}

/// Gives the errors as HTML. The results have gone to the page by then.
pub fn enter(session: &mut Session, text: &str) -> Json {
    let errors = dialogue::respond(session, "<prompt>", text, &mut ()).err().unwrap_or_default();
    let drawn =
        |error: &Diagnostic| html::diagnostic(&render(error, &session.machine.sources, false));
    errors.iter().take(MISTAKES_SHOWN).map(drawn).collect()
}
