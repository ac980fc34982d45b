//! `mls test`: running the `fn test_…()` of many files, and telling how each fared.

mod reach;
mod trial;

use std::path::Path;

use self::trial::{Outcome, Trial};
use super::command_line::Options;
use super::console::{Audience, Console, MISTAKES_SHOWN};
use super::terminal::Terminal;
use super::{Failure, WRONG_USAGE, scripts};
use crate::runtime::{Host, Session};
use crate::syntax::{Diagnostic, error, list_names, plural, printable};
use crate::view::Document;

pub struct Request {
    /// Files and folders.
    pub paths: Vec<String>,
    /// A file whose tests are run on each of the others, in place of their own.
    pub with: Option<String>,
}

/// How one file fared.
enum Mark {
    Tested { passed: usize, failed: usize },
    Broken,
    Untested,
}

pub fn run(
    request: &Request,
    options: &Options,
    console: &Console,
    session: &mut Session,
) -> Result<(), Failure> {
    let scripts = scripts(request, console, session).map_err(|errors| (errors, WRONG_USAGE))?;
    let report = || -> Result<Vec<Mark>, Diagnostic> {
        let mark = |path: &String| {
            mark(path, request.with.as_deref(), Trial::new(options, request.with.as_deref())?)
        };
        let marks = scripts.iter().map(mark).collect::<Result<Vec<Mark>, Diagnostic>>()?;
        if marks.iter().all(|mark| matches!(mark, Mark::Untested)) {
            let places = request.with.as_ref().map_or(&request.paths[..], std::slice::from_ref);
            return Err(no_tests(places));
        }
        console.show(&summary(&scripts, &marks))?;
        console.flush().map(|()| marks)
    };
    let marks = report().map_err(|error| (vec![error], 1))?;
    let is_fine = |mark: &Mark| matches!(mark, Mark::Untested | Mark::Tested { failed: 0, .. });
    if marks.iter().all(is_fine) { Ok(()) } else { Err((Vec::new(), 1)) }
}

/// The files to test. A slip in a path or in the shared tests shows here, before anything runs.
fn scripts(
    request: &Request,
    console: &Console,
    session: &mut Session,
) -> Result<Vec<String>, Vec<Diagnostic>> {
    for path in request.paths.iter().filter(|path| !Path::new(path).exists()) {
        console.read_program(Path::new(path)).map_err(|error| vec![error])?;
    }
    let mut scripts = scripts::named_by(&request.paths).map_err(|error| vec![error])?;
    if let Some(shared) = &request.with {
        if trial::read(shared, session)?.tests.is_empty() {
            return Err(vec![no_tests(&[shared])]);
        }
        let shared = console.identify(Path::new(shared));
        scripts.retain(|script| console.identify(Path::new(script)) != shared);
    }
    if scripts.is_empty() { Err(vec![scripts::none_in(&request.paths)]) } else { Ok(scripts) }
}

fn no_tests(places: &[impl AsRef<str>]) -> Diagnostic {
    error!("there are no tests in {}", list_names(places)).hint(
        "a test is a function without arguments, such as `fn test_sum() { assert_equal(sum([1, \
         2]), 3) }`",
    )
}

/// Runs one file's tests, and shows each outcome as soon as it is known.
fn mark(path: &str, shared: Option<&str>, mut trial: Trial) -> Result<Mark, Diagnostic> {
    // Errors come drawn, in colour, so they cannot go through a `Document`.
    let terminal = Terminal::new();
    let say = |text: String| terminal.write(&text, false).and_then(|()| terminal.flush());
    let loaded = match shared {
        Some(checks) => trial.load_answer(path, checks),
        None => trial.load_own(path),
    };
    let path = printable(path);
    let tests = match loaded {
        Ok(tests) if tests.is_empty() => return Ok(Mark::Untested),
        Ok(tests) => tests,
        Err(why) => {
            say(format!("{path}\n  FAILED   before its tests could run\n{}\n", indented(&why)))?;
            return Ok(Mark::Broken);
        }
    };
    say(path.into_owned())?;
    for mistake in trial.mistakes.iter().take(MISTAKES_SHOWN) {
        say(format!("  mistake  outside the tests\n{}", indented(mistake)))?;
    }
    let (mut passed, mut failed) = (0, 0);
    for test in &tests {
        let name = &test.name.text;
        say(match trial.run(test) {
            Outcome::Passed => {
                passed += 1;
                format!("  ok       {name}")
            }
            Outcome::Failed(why) => {
                failed += 1;
                format!("  FAILED   {name}\n{}", indented(&why))
            }
            Outcome::Skipped => format!("  skipped  {name}, which needs arguments"),
        })?;
    }
    say(String::new())?;
    Ok(Mark::Tested { passed, failed })
}

fn indented(text: &str) -> String {
    let lines = text.lines().map(|line| format!("    {line}").trim_end().to_owned());
    lines.collect::<Vec<_>>().join("\n")
}

/// A line for each file, if there are several, and the count in all.
fn summary(scripts: &[String], marks: &[Mark]) -> Document {
    let (mut all_passed, mut all_failed, mut broken) = (0, 0, 0);
    let mut describe = |mark: &Mark| match *mark {
        Mark::Tested { passed, failed } => {
            (all_passed, all_failed) = (all_passed + passed, all_failed + failed);
            format!("{passed} of {} passed", passed + failed)
        }
        Mark::Broken => {
            broken += 1;
            "could not run".to_owned()
        }
        Mark::Untested => "no tests".to_owned(),
    };
    let lines: Vec<_> =
        scripts.iter().zip(marks).map(|(path, mark)| (path, describe(mark))).collect();
    let mut count = format!("{all_passed} passed, {all_failed} failed");
    if broken > 0 {
        count += &format!("; {} could not run", plural(broken, "file"));
    }
    let by_file =
        if lines.len() > 1 { Document::default().pairs(lines) } else { Document::default() };
    by_file.paragraph(count)
}
