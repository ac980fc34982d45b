//! Running the binary in a folder of its own.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use rayon::prelude::*;
use tempfile::TempDir;

pub struct Folder(TempDir);

pub struct Run {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Folder {
    pub fn new() -> Folder {
        Folder(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Folder {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mls"));
        command
            .args(arguments)
            .current_dir(self.0.path())
            .env("NO_COLOR", "1")
            .stdin(Stdio::null());
        command
    }

    pub fn mls(&self, arguments: &[&str]) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    pub fn piped(&self, arguments: &[&str], input: &str) -> Run {
        let mut child = self
            .command(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        child.wait_with_output().unwrap().into()
    }

    pub fn run(&self, code: &str) -> Run {
        self.write("case.mls", code).mls(&["--timeout", "120", "case.mls"])
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Run {
        let text = |bytes| String::from_utf8(bytes).unwrap().replace("\r\n", "\n");
        Run { status: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
    }
}

impl Run {
    /// What it printed, or else why it failed.
    pub fn succeeded(self) -> Result<String, String> {
        if self.status == Some(0) {
            Ok(self.out)
        } else {
            Err(format!("status {:?}\n{}", self.status, self.err))
        }
    }

    /// An ordinary error whose message, apart from the source that it quotes, has these words.
    pub fn failed_with(&self, words: &[&str]) -> Result<(), String> {
        let message: String = self.err.lines().filter(|line| !line.contains('│')).collect();
        let is_ordinary = self.status == Some(1) && !message.contains("a bug in mls");
        match is_ordinary && words.iter().all(|word| message.contains(word)) {
            true => Ok(()),
            false => Err(format!(
                "expected an error with {words:?}, got status {:?}\n{}",
                self.status, self.err
            )),
        }
    }
}

pub fn project(path: &str) -> PathBuf {
    // Built on Linux for Wine, the folder lacks its drive.
    std::path::absolute(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

pub fn read(path: &Path) -> String {
    fs::read_to_string(path)
        .unwrap_or_else(|cause| panic!("{}: {cause}", path.display()))
        .replace("\r\n", "\n")
}

/// The files of a project folder that have an extension, each with its name without that.
pub fn files(folder: &str, extension: &str) -> Vec<(String, PathBuf)> {
    let paths = fs::read_dir(project(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut found: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .map(|path| (path.file_stem().unwrap().to_string_lossy().into_owned(), path))
        .collect();
    found.sort();
    assert!(!found.is_empty(), "{folder} has no .{extension} files");
    found
}

/// Checks every named item, and reports all that fail.
pub fn check_all<T: Sync>(items: &[(String, T)], check: impl Fn(&T) -> Result<(), String> + Sync) {
    let failure =
        |(name, item): &(String, T)| check(item).err().map(|why| format!("── {name}\n{why}"));
    let failures: Vec<String> = items.par_iter().filter_map(failure).collect();
    assert!(
        failures.is_empty(),
        "{} of {} failed:\n\n{}",
        failures.len(),
        items.len(),
        failures.join("\n")
    );
}
