//! The page's files, as the one folder that a script sees. A `/` in a name makes a subfolder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path};

use mls::runtime::Result;
use mls::syntax::Diagnostic;
use serde::Deserialize;

use crate::worker::{self, Message};

/// More would freeze the page that lists them.
const MOST_FILES: usize = 2000;

/// By name. The bytes stay with the worker until they are read.
#[derive(Default, Deserialize)]
pub struct Folder(BTreeMap<String, Origin>);

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
enum Origin {
    Visitor,
    Course,
    Script,
}

impl Folder {
    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        let name = name_of(path)?;
        if !self.0.contains_key(&name) {
            return Err(Diagnostic::new(format!("there is no file `{name}`"))
                .suggest(&name, self.0.keys())
                .hint("drop the file on this page, or add it under Files"));
        }
        worker::send(&Message::Read { name: &name }, &[]).ok_or_else(|| {
            Diagnostic::new(format!("the browser cannot read `{name}`")).hint("add it again")
        })
    }

    /// A script may come from a stranger's link, so it replaces only what scripts have written.
    pub fn write(&mut self, path: &Path, bytes: &[u8]) -> Result<()> {
        let name = name_of(path)?;
        let refusal = |cause: &str| {
            Err(Diagnostic::new(format!("cannot write `{}`: {cause}", path.display()))
                .hint("write it under another name"))
        };
        if self.list(path)?.is_some() {
            return refusal("it is a folder");
        }
        if self.0.len() >= MOST_FILES && !self.0.contains_key(&name) {
            let message =
                format!("cannot write `{name}`: this page holds {MOST_FILES} files already");
            return Err(Diagnostic::new(message).hint("delete some under Files"));
        }
        match self.0.entry(name.clone()).or_insert(Origin::Script) {
            Origin::Visitor => refusal("a script may not replace a file that you added or edited"),
            Origin::Course => refusal("a script may not replace a file of the course"),
            Origin::Script => {
                worker::send(&Message::Write { name: &name }, bytes);
                Ok(())
            }
        }
    }

    /// As `Host::list`.
    pub fn list(&self, path: &Path) -> Result<Option<Vec<(String, bool)>>> {
        let folder = name_of(path)?;
        let prefix = if folder.is_empty() { folder } else { folder + "/" };
        let entry = |below: &str| match below.split_once('/') {
            Some((subfolder, _)) => (subfolder.to_owned(), true),
            None => (below.to_owned(), false),
        };
        let entries: BTreeSet<_> =
            self.0.keys().filter_map(|name| name.strip_prefix(&prefix)).map(entry).collect();
        Ok((prefix.is_empty() || !entries.is_empty()).then(|| Vec::from_iter(entries)))
    }
}

/// The one spelling of a path, without `.` and `..`.
pub fn name_of(path: &Path) -> Result<String> {
    let mut parts = Vec::new();
    for component in path.components() {
        match component {
            Component::Normal(part) => parts.push(part.to_string_lossy()),
            Component::CurDir => {}
            Component::ParentDir if parts.pop().is_some() => {}
            _ => {
                let message = format!("`{}` is outside this page's files", path.display());
                return Err(Diagnostic::new(message).hint(
                    "in a browser, a file goes by its name under Files, such as `data.csv`",
                ));
            }
        }
    }
    Ok(parts.join("/"))
}
