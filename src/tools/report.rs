//! A script's prose, code and results as one page.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::runtime::{Host, Session, Value, Watcher};
use crate::syntax::{Diagnostic, Excerpt, Sources, render};
use crate::view::Document;
use crate::view::html::{self, Article};

/// One run of a script, whose host must pass all that is shown to `record`.
pub struct Report {
    name: String,
    text: String,
    shows_code: bool,
    /// The expressions in the prose, in order.
    excerpts: Vec<Excerpt>,
    recording: Mutex<Recording>,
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

impl Report {
    pub fn new(name: String, text: String, shows_code: bool) -> Report {
        Report { excerpts: excerpts(&text), name, text, shows_code, recording: Mutex::default() }
    }

    pub fn run(&self, session: &mut Session) -> Result<(), Vec<Diagnostic>> {
        session.run_with_excerpts(&self.name, &self.text, &self.excerpts, &mut &*self).map(drop)
    }

    /// Puts a result after the running statement, and gives its HTML.
    pub fn record(&self, document: &Document) -> String {
        let rendered = match self.shows_code {
            true => html::render(document),
            false => html::render(&document.without_positions()),
        };
        let mut recording = self.recording();
        let place = recording.place.unwrap_or(0);
        recording.after.entry(place).or_default().results += &rendered;
        rendered
    }

    /// The page, with the errors that ended the run. `host` reads the pictures in the prose.
    pub fn finish<'e>(
        &self,
        errors: impl Iterator<Item = &'e Diagnostic>,
        sources: &Sources,
        host: &dyn Host,
    ) -> String {
        let mut recording = std::mem::take(&mut *self.recording());
        errors.for_each(|error| recording.note(error, &self.name, sources));
        compose(Path::new(&self.name), &self.text, recording, self.shows_code, host)
    }

    fn recording(&self) -> MutexGuard<'_, Recording> {
        self.recording.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Cuts the script where prose and code take turns, and after each statement that showed something.
fn compose(
    path: &Path,
    text: &str,
    Recording { mut after, values, .. }: Recording,
    shows_code: bool,
    host: &dyn Host,
) -> String {
    let read_file = |name: &str| {
        host.read(&path.with_file_name("").join(name)).map_err(|error| error.message.clone())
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

impl Watcher for &Report {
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
