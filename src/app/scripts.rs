//! The scripts that a command's arguments name.

use std::path::Path;

use crate::syntax::{Diagnostic, error, list_names};

/// A file stands for itself, and a folder for the `.mls` files below it, in order of their names.
pub fn named_by(paths: &[String]) -> Result<Vec<String>, Diagnostic> {
    let mut scripts = Vec::new();
    for path in paths {
        if Path::new(path).is_dir() {
            gather(Path::new(path), &mut scripts)?;
        } else {
            scripts.push(path.clone());
        }
    }
    Ok(scripts)
}

pub fn none_in(paths: &[String]) -> Diagnostic {
    error!("there is no `.mls` file in {}", list_names(paths))
}

/// It passes over what is hidden, and follows no link, which might lead out or round in a circle.
fn gather(folder: &Path, scripts: &mut Vec<String>) -> Result<(), Diagnostic> {
    let entries = std::fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut entries =
        entries.map_err(|cause| error!("cannot read `{}`: {cause}", folder.display()))?;
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    entries.sort_by_key(std::fs::DirEntry::file_name);
    for entry in entries {
        let path = entry.path();
        match entry.file_type() {
            Ok(kind) if kind.is_dir() => gather(&path, scripts)?,
            Ok(kind) if kind.is_file() && path.extension().is_some_and(|found| found == "mls") => {
                scripts.push(path.strip_prefix(".").unwrap_or(&path).display().to_string())
            }
            _ => {}
        }
    }
    Ok(())
}
