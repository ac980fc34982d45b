//! `mls report`: runs a script and writes its page.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::command_line::{Options, Script};
use super::console::{Audience, Console, MISTAKES_SHOWN};
use super::writes::WriteRules;
use super::{Failure, WRONG_USAGE, guarded, read};
use crate::library;
use crate::runtime::{Host, Result, Session};
use crate::syntax::{Sources, error};
use crate::tools::report::Report;
use crate::view::Document;

pub struct Request {
    pub script: Script,
    pub arguments: Vec<String>,
    pub output: Option<PathBuf>,
    pub shows_code: bool,
}

/// The page is written even if the script fails, and then shows the error.
pub fn write(
    request: &Request,
    options: &Options,
    console: &Console,
    sources: &mut Sources,
) -> std::result::Result<(), Failure> {
    let misused = |error| (vec![error], WRONG_USAGE);
    let (name, text) = read(&request.script, console).map_err(misused)?;
    let output = destination(request, console).map_err(misused)?;
    // The command names this folder, so it is open too; but not whatever a link there leads to.
    let folder = console.identify(&Path::new(".").join(output.with_file_name("")));
    let rules = WriteRules::Below([&options.writable[..], &[folder]].concat());
    rules.target(&output).map_err(misused)?;

    let report = Arc::new(Report::new(name, text, request.shows_code));
    let host = Arc::new(Console::new(options, false).showing_to(report.clone()));
    let mut session =
        Session::new(host.clone(), library::standard(&request.arguments), options.seed);
    let mut errors = host.timed(|| guarded(|| report.run(&mut session))).err().unwrap_or_default();
    *sources = std::mem::take(&mut session.machine.sources);

    let page = report.finish(errors.iter().take(MISTAKES_SHOWN), sources, console);
    let announce =
        || console.show(&Document::default().verbatim(format!("Wrote {}", output.display())));
    errors.extend(rules.write(&output, page.as_bytes()).and_then(|()| announce()).err());
    if errors.is_empty() { Ok(()) } else { Err((errors, 1)) }
}

/// Checked before the script runs, which may take long.
fn destination(request: &Request, console: &Console) -> Result<PathBuf> {
    let script =
        if let Script::File(path) = &request.script { Some(Path::new(path)) } else { None };
    let output = request.output.clone().or_else(|| Some(script?.with_extension("html")));
    let output =
        output.ok_or_else(|| error!("the report needs a name").hint("add `-o report.html`"))?;
    let (name, target) = (output.display(), console.identify(&output));
    let extension = target.extension().unwrap_or_default().to_ascii_lowercase();
    if script.is_some_and(|script| console.identify(script) == target) {
        Err(error!("the report `{name}` would replace its own script")
            .hint("give it another name with `-o`"))
    } else if extension != "html" && extension != "htm" {
        Err(error!("a report is an HTML file, and `{}` is not", target.display())
            .hint("give `-o` a name that ends in `.html`"))
    } else if !Path::new(".").join(output.with_file_name("")).is_dir() {
        Err(error!("cannot write `{name}`").hint("its folder must exist first"))
    } else {
        Ok(output)
    }
}

impl Audience for Report {
    fn show(&self, document: &Document) -> Result<()> {
        self.record(document);
        Ok(())
    }
}
