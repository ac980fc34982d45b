//! `mls report`: a script's prose, code and results as one page.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::command_line::{Options, Script};
use super::console::{Audience, Console, MISTAKES_SHOWN};
use super::writes::WriteRules;
use super::{Failure, WRONG_USAGE, guarded, read};
use crate::library;
use crate::runtime::{Host, Result, Session, Watcher};
use crate::syntax::{Diagnostic, Sources, error, render};
use crate::view::Document;
use crate::view::html::{self, Article};

pub struct Request {
    pub script: Script,
    pub arguments: Vec<String>,
    pub output: Option<PathBuf>,
}

/// Keeps what a script shows, for the page.
#[derive(Default)]
struct Recorder(Mutex<Recording>);

#[derive(Default)]
struct Recording {
    /// Where the running statement ends in the script.
    place: Option<usize>,
    after: BTreeMap<usize, Outcome>,
}

/// What follows one place in the script.
#[derive(Default)]
struct Outcome {
    results: String,
    errors: Vec<String>,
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

    let recorder = Arc::new(Recorder::default());
    let host = Arc::new(Console::new(options, false).showing_to(recorder.clone()));
    let mut session =
        Session::new(host.clone(), library::standard(&request.arguments), options.seed);
    let ran = host.timed(|| guarded(|| session.run_watched(&name, &text, &mut &*recorder)));
    let mut errors = ran.err().unwrap_or_default();
    *sources = std::mem::take(&mut session.machine.sources);

    let mut recording = std::mem::take(&mut *recorder.recording());
    errors.iter().take(MISTAKES_SHOWN).for_each(|error| recording.note(error, &name, sources));
    let page = compose(Path::new(&name), &text, recording.after, console);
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

/// Cuts the script where prose and code take turns, and after each statement that showed something.
fn compose(
    path: &Path,
    text: &str,
    mut after: BTreeMap<usize, Outcome>,
    console: &Console,
) -> String {
    let read_file = |name: &str| {
        console.read(&path.with_file_name("").join(name)).map_err(|error| error.message.clone())
    };
    let mut article = Article::new(&read_file);
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let (mut passage, mut end) = (Vec::new(), 0);
    for (index, line) in lines.iter().enumerate() {
        end += line.len();
        passage.push(line.trim_end_matches(['\n', '\r']));
        let next = lines.get(index + 1);
        let turns = next.is_none_or(|next| prose(next).is_some() != prose(line).is_some());
        let is_answered =
            after.range(..end).next().is_some() && !next.is_some_and(|next| goes_on(next));
        if turns || is_answered {
            add_passage(&mut article, &std::mem::take(&mut passage));
            let later = if next.is_some() { after.split_off(&end) } else { BTreeMap::new() };
            std::mem::replace(&mut after, later)
                .into_values()
                .for_each(|outcome| outcome.add_to(&mut article));
        }
    }
    article.finish(&path.file_stem().unwrap_or_default().to_string_lossy())
}

/// An indented `#'` belongs to the code around it.
fn prose(line: &str) -> Option<&str> {
    line.strip_prefix("#'").map(|rest| rest.strip_prefix(' ').unwrap_or(rest))
}

/// Whether a line looks like the rest of a statement, which an error should not cut in two.
fn goes_on(line: &str) -> bool {
    line.starts_with([' ', '\t', ')', ']', '}', '|'])
}

fn add_passage(article: &mut Article, lines: &[&str]) {
    if let Some(markdown) = lines.iter().map(|line| prose(line)).collect::<Option<Vec<_>>>() {
        article.prose(&markdown.join("\n"));
    } else if let Some(first) = lines.iter().position(|line| !line.trim().is_empty()) {
        article.code(lines[first..].join("\n").trim_end());
    }
}

impl Outcome {
    fn add_to(self, article: &mut Article) {
        if !self.results.is_empty() {
            article.results(&self.results);
        }
        self.errors.iter().for_each(|error| article.error(error));
    }
}

impl Recording {
    /// An error at run time follows its statement, and an early one its line. One in an imported
    /// file has no line here, and follows the first.
    fn note(&mut self, error: &Diagnostic, script: &str, sources: &Sources) {
        let own_place = error.span.and_then(|span| {
            let source = sources.containing(span);
            (source.name == script).then(|| source.bytes(span).start)
        });
        let place = self.place.or(own_place).unwrap_or(0);
        self.after.entry(place).or_default().errors.push(render(error, sources, false));
    }
}

impl Recorder {
    fn recording(&self) -> MutexGuard<'_, Recording> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Watcher for &Recorder {
    fn starting(&mut self, end: usize) {
        self.recording().place = Some(end);
    }
}

impl Audience for Recorder {
    fn show(&self, document: &Document) -> Result<()> {
        let mut recording = self.recording();
        let place = recording.place.unwrap_or(0);
        recording.after.entry(place).or_default().results += &html::render(document);
        Ok(())
    }
}
