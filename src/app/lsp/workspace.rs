//! The files that are open in the editor, and a `Host` that reads them in place of those on disk.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use lsp_types::{TextDocumentContentChangeEvent, Uri};

use super::location::{Lines, path_of, uri_of};
use crate::app::reads;
use crate::kernels::exec::monitor::{Monitor, Unwatched};
use crate::library;
use crate::runtime::{Host, Result, Session};
use crate::syntax::{MAX_PROGRAM_BYTES, error};
use crate::view::Document;

#[derive(Clone, Default)]
pub struct Workspace {
    /// By URI.
    files: BTreeMap<String, Arc<File>>,
}

pub struct File {
    pub uri: Uri,
    pub version: i32,
    pub path: String,
    pub text: String,
}

impl Workspace {
    pub fn open(&mut self, uri: &Uri, version: i32, text: &str) {
        // Few editors send a byte-order mark. A space in its place keeps the positions.
        let text = text.strip_prefix('\u{FEFF}').map_or(text.to_owned(), |rest| format!(" {rest}"));
        let file = File { uri: uri.clone(), version, path: path_of(uri), text };
        self.files.insert(uri.as_str().to_owned(), file.into());
    }

    pub fn change(
        &mut self,
        uri: &Uri,
        version: i32,
        changes: Vec<TextDocumentContentChangeEvent>,
    ) {
        let Some(mut text) = self.file(uri).map(|file| file.text.clone()) else { return };
        for change in changes {
            let lines = Lines::of(&text);
            let ends =
                change.range.map(|range| (lines.offset(range.start), lines.offset(range.end)));
            let (start, end) = ends.unwrap_or((0, text.len()));
            text.replace_range(start..end.max(start), &change.text);
        }
        self.open(uri, version, &text);
    }

    pub fn close(&mut self, uri: &Uri) {
        self.files.remove(uri.as_str());
    }

    pub fn file(&self, uri: &Uri) -> Option<&File> {
        self.files.get(uri.as_str()).map(Arc::as_ref)
    }

    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.files.values().map(Arc::as_ref)
    }

    /// As the editor spells it, if the file is open.
    pub fn uri(&self, path: &Path) -> Option<Uri> {
        self.file_at(path).map(|file| file.uri.clone()).or_else(|| uri_of(path))
    }

    /// A session keeps every text that it reads, so none serves for more than one answer.
    pub fn session(&self) -> Session {
        Session::new(Arc::new(self.clone()), library::standard(&[]), 0)
    }

    fn file_at(&self, path: &Path) -> Option<&File> {
        let wanted = self.identify(path);
        self.files().find(|file| self.identify(Path::new(&file.path)) == wanted)
    }
}

impl Host for Workspace {
    fn read(&self, path: &Path) -> Result<Vec<u8>> {
        match self.file_at(path) {
            Some(file) => Ok(file.text.clone().into_bytes()),
            // A pipe would keep the server waiting.
            None if path.exists() && !path.is_file() => {
                Err(error!("`{}` is not an ordinary file", path.display()))
            }
            None => reads::read(path, MAX_PROGRAM_BYTES as u64 + 1, self),
        }
    }

    fn list(&self, path: &Path) -> Result<Option<Vec<(String, bool)>>> {
        reads::list(path)
    }

    fn show(&self, _: &Document) -> Result<()> {
        Err(error!("the language server shows nothing"))
    }

    fn write(&self, _: &Path, _: &[u8]) -> Result<()> {
        Err(error!("the language server writes nothing"))
    }

    fn identify(&self, path: &Path) -> PathBuf {
        std::fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
    }

    fn clock(&self) -> f64 {
        0.0
    }

    fn stop_flag(&self) -> Arc<AtomicBool> {
        Arc::default()
    }

    fn task(self: Arc<Self>, _: &str) -> Box<dyn Monitor> {
        Box::new(Unwatched)
    }
}

impl Monitor for Workspace {
    fn should_stop(&self) -> bool {
        false
    }

    fn memory_budget(&self) -> f64 {
        f64::INFINITY
    }

    fn report(&self, _: usize, _: usize, _: Option<(&str, f64)>) {}
}
