//! `mls report`: a script's prose, code and results as one page.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::command_line::{Options, Script};
use super::console::{Audience, Console, MISTAKES_SHOWN};
use super::writes::WriteRules;
use super::{Failure, WRONG_USAGE, guarded, read};
use crate::library;
use crate::runtime::{Host, Result, Session, Value, Watcher};
use crate::syntax::{Diagnostic, Excerpt, Sources, error, render};
use crate::view::Document;
use crate::view::html::{self, Article};

pub struct Request {
    pub script: Script,
    pub arguments: Vec<String>,
    pub output: Option<PathBuf>,
    pub shows_code: bool,
}

/// Keeps what a script shows, for the page.
struct Recorder {
    recording: Mutex<Recording>,
    /// The expressions in the prose, in order.
    excerpts: Vec<Excerpt>,
    shows_code: bool,
}

#[derive(Default)]
struct Recording {
    /// Where the running statement ends in the script.
    place: Option<usize>,
    after: BTreeMap<usize, Outcome>,
    /// Of the excerpts that have run, by where they start.
    values: BTreeMap<usize, String>,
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

    let (excerpts, shows_code) = (excerpts(&text), request.shows_code);
    let recorder = Arc::new(Recorder { recording: Mutex::default(), excerpts, shows_code });
    let host = Arc::new(Console::new(options, false).showing_to(recorder.clone()));
    let mut session =
        Session::new(host.clone(), library::standard(&request.arguments), options.seed);
    let ran = host.timed(|| {
        guarded(|| session.run_with_excerpts(&name, &text, &recorder.excerpts, &mut &*recorder))
    });
    let mut errors = ran.err().unwrap_or_default();
    *sources = std::mem::take(&mut session.machine.sources);

    let mut recording = std::mem::take(&mut *recorder.recording());
    errors.iter().take(MISTAKES_SHOWN).for_each(|error| recording.note(error, &name, sources));
    let page = compose(Path::new(&name), &text, recording, shows_code, console);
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
    Recording { mut after, values, .. }: Recording,
    shows_code: bool,
    console: &Console,
) -> String {
    let read_file = |name: &str| {
        console.read(&path.with_file_name("").join(name)).map_err(|error| error.message.clone())
    };
    let mut article = Article::new(&read_file);
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let (mut passage, mut start, mut end) = (Vec::new(), 0, 0);
    for (index, line) in lines.iter().enumerate() {
        end += line.len();
        passage.push(line.trim_end_matches(['\n', '\r']));
        let (next, is_prose) = (lines.get(index + 1), prose(line).is_some());
        let turns = next.is_none_or(|next| prose(next).is_some() != is_prose);
        let is_answered =
            after.range(..end).next().is_some() && !next.is_some_and(|next| goes_on(next));
        if turns || is_answered && !is_prose {
            if is_prose {
                let values = values.range(start..end).map(|(_, value)| value.as_str());
                article.prose(&markdown(&passage), &Vec::from_iter(values));
            } else if shows_code {
                add_code(&mut article, &passage);
            }
            (passage, start) = (Vec::new(), end);
            let later = if next.is_some() { after.split_off(&end) } else { BTreeMap::new() };
            std::mem::replace(&mut after, later)
                .into_values()
                .for_each(|outcome| outcome.add_to(&mut article));
        }
    }
    article.finish(&path.file_stem().unwrap_or_default().to_string_lossy())
}

/// The expressions whose values the prose asks for.
fn excerpts(text: &str) -> Vec<Excerpt> {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let (mut excerpts, mut start) = (Vec::new(), 0);
    for passage in lines.chunk_by(|a, b| prose(a).is_some() == prose(b).is_some()) {
        // For each line of prose, where it ends in the Markdown and in the script.
        let (mut markdown, mut ends) = (String::new(), Vec::new());
        for line in passage {
            start += line.len();
            if let Some(words) = prose(line) {
                markdown += words;
                ends.push((markdown.len(), start));
            }
        }
        let in_script = |byte: usize| {
            let (end, script_end) = ends[ends.partition_point(|&(end, _)| end <= byte)];
            script_end - (end - byte)
        };
        excerpts.extend(html::expressions(&markdown).into_iter().map(|bytes| {
            let (start, end) = (in_script(bytes.start), in_script(bytes.end));
            Excerpt { start, code: text[start..end].replace("\n#'", "   ").replace('\r', " ") }
        }));
    }
    excerpts
}

/// An indented `#'` belongs to the code around it.
fn prose(line: &str) -> Option<&str> {
    line.strip_prefix("#'").map(|rest| rest.strip_prefix(' ').unwrap_or(rest))
}

/// Whether a line looks like the rest of a statement, which an error should not cut in two.
fn goes_on(line: &str) -> bool {
    line.starts_with([' ', '\t', ')', ']', '}', '|'])
}

fn markdown(lines: &[&str]) -> String {
    Vec::from_iter(lines.iter().filter_map(|line| prose(line))).join("\n")
}

fn add_code(article: &mut Article, lines: &[&str]) {
    if let Some(first) = lines.iter().position(|line| !line.trim().is_empty()) {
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
        self.recording.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Watcher for &Recorder {
    fn starting(&mut self, end: usize) {
        self.recording().place = Some(end);
    }

    fn takes(&mut self, value: &Value) -> bool {
        let place = self.recording().place.unwrap_or(0);
        let before = &self.excerpts[..self.excerpts.partition_point(|next| next.start <= place)];
        let Some(excerpt) = before.last().filter(|last| place < last.start + last.code.len())
        else {
            return false;
        };
        let mut text = String::new();
        value.write_text(&mut text);
        self.recording().values.insert(excerpt.start, text);
        true
    }
}

impl Audience for Recorder {
    fn show(&self, document: &Document) -> Result<()> {
        let rendered = match self.shows_code {
            true => html::render(document),
            false => html::render(&document.without_positions()),
        };
        let mut recording = self.recording();
        let place = recording.place.unwrap_or(0);
        recording.after.entry(place).or_default().results += &rendered;
        Ok(())
    }
}
