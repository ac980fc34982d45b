//! A folder that takes an answer's writes while it is marked, so that the real files stay as they are.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io};

use foldhash::HashMap;
use tempfile::TempDir;

use super::writes::resolve;

/// Who reads or writes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Party {
    Answer,
    Checks,
}

pub struct Scratch {
    folder: TempDir,
    /// The path of the script with the checks.
    checks: String,
    /// Where each party's version of a real path is.
    files: Mutex<HashMap<(Party, PathBuf), PathBuf>>,
    was_answer_read: AtomicBool,
}

impl Scratch {
    pub fn new(checks: &str) -> io::Result<Scratch> {
        let (folder, checks) = (TempDir::new()?, checks.to_owned());
        Ok(Scratch { folder, checks, files: Mutex::default(), was_answer_read: false.into() })
    }

    pub fn party_of(&self, script: &str) -> Party {
        if script == self.checks { Party::Checks } else { Party::Answer }
    }

    pub fn write(&self, party: Party, target: PathBuf, bytes: &[u8]) -> io::Result<()> {
        let mut files = self.files();
        let fresh = self.folder.path().join(files.len().to_string());
        fs::write(files.entry((party, target)).or_insert(fresh), bytes)
    }

    /// Each party sees its own writes. The checks also see the answer's, but never in place of a real
    /// file, which may hold the expected results.
    pub fn source(&self, party: Party, path: &Path) -> Option<PathBuf> {
        let (files, target) = (self.files(), resolve(path).ok()?);
        let version = |party| files.get(&(party, target.clone())).cloned();
        version(party).or_else(|| match party {
            Party::Answer => version(Party::Checks),
            Party::Checks if target.exists() => None,
            Party::Checks => version(Party::Answer)
                .inspect(|_| self.was_answer_read.store(true, Ordering::Relaxed)),
        })
    }

    /// Whether the checks have read a file of the answer's since this was last asked.
    pub fn take_was_answer_read(&self) -> bool {
        self.was_answer_read.swap(false, Ordering::Relaxed)
    }

    fn files(&self) -> MutexGuard<'_, HashMap<(Party, PathBuf), PathBuf>> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
