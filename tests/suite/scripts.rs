//! The cases in `tests/scripts` and `tests/shown`.

use std::path::Path;

use rayon::prelude::*;

use crate::runner::{Folder, check_all, files, read};
use crate::shown;

/// Each case's name and code, with the file's opening lines before it.
fn cases(path: &Path) -> Vec<(String, String)> {
    let text = format!("\n{}", read(path));
    let mut parts = text.split("\n#--- ");
    let opening =
        parts.next().unwrap().lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let opening: String = opening.flat_map(|line| [line, "\n"]).collect();
    let case = |part: &str| {
        let (name, code) = part.split_once('\n').unwrap();
        (name.to_owned(), format!("{opening}{}\n", code.trim_end()))
    };
    parts.map(case).collect()
}

#[test]
fn scripts_do_what_they_say() {
    let of_file = |(file, path): (String, std::path::PathBuf)| {
        cases(&path).into_iter().map(move |(name, code)| (format!("{file}: {name}"), code))
    };
    let all: Vec<(String, String)> =
        files("tests/scripts", "mls").into_iter().flat_map(of_file).collect();
    check_all(&all, |code| {
        let words: Vec<&str> =
            code.lines().filter_map(|line| line.strip_prefix("#! error: ")).collect();
        let folder = Folder::new();
        match words.is_empty() {
            true => folder.run(code).succeeded().map(drop),
            false if code.contains("#! early") => {
                folder.write("case.mls", code).mls(&["check", "case.mls"]).failed_with(&words)
            }
            false => folder.run(code).failed_with(&words),
        }
    });
}

#[test]
fn what_is_shown_is_as_reviewed() {
    for (file, path) in files("tests/shown", "mls") {
        let transcript = |(name, code): (String, String)| {
            let run = Folder::new().run(&code);
            format!("#--- {name}\n{}{}\n", run.out, run.err)
        };
        let transcripts: String = cases(&path).into_par_iter().map(transcript).collect();
        shown::assert_snapshot(&file, &transcripts);
    }
}
