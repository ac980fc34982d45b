//! Where a script may write, and writing a file whole or not at all.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::NamedTempFile;

use super::paths;
use crate::data::Result;
use crate::kernels::exec::interrupt;
use crate::syntax::{Diagnostic, error};

/// The bytes written between two chances to stop.
const STRETCH: usize = 1 << 23;
/// Error codes of Windows.
const ACCESS_DENIED: i32 = 5;
const SHARING_VIOLATION: i32 = 32;

#[derive(Clone)]
pub enum WriteRules {
    /// For code that the user typed at the prompt.
    Anywhere,
    /// Below the working folder and these, but into nothing hidden.
    Below(Vec<PathBuf>),
}

impl WriteRules {
    pub fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        replace(&self.target(path)?, bytes).map_err(|cause| failed(path, cause))
    }

    /// The file that writing to `path` would change, if that is allowed.
    pub fn target(&self, path: &Path) -> Result<PathBuf> {
        paths::check_names(path)?;
        let target = resolve(path).map_err(|cause| failed(path, cause))?;
        if let WriteRules::Below(allowed) = self {
            let working = fs::canonicalize(".").map_err(|cause| failed(path, cause))?;
            check(path, &target, allowed.iter().chain([&working]))?;
        }
        Ok(target)
    }
}

pub fn failed(path: &Path, cause: io::Error) -> Diagnostic {
    let error = error!("cannot write `{}`: {cause}", path.display());
    match cause.kind() {
        io::ErrorKind::NotFound => error.hint("its folder must exist first"),
        io::ErrorKind::ResourceBusy => error.hint("close it there, or choose another name"),
        _ => error,
    }
}

/// Writes a new file, and never over an old one.
pub fn create(path: &Path, bytes: &[u8]) -> Result<()> {
    let created = draft(path, bytes, None)
        .and_then(|file| file.persist_noclobber(path).map_err(|failure| failure.error));
    created.map(drop).map_err(|cause| match cause.kind() {
        io::ErrorKind::AlreadyExists => {
            error!("`{}` exists already, and is left as it is", path.display())
                .hint("for a fresh copy, rename that file or go to another folder")
        }
        _ => error!("cannot write `{}`: {cause}", path.display()),
    })
}

/// The file that a write would really change, with links and `..` followed. A link to nothing is
/// itself replaced.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|_| {
        let folder =
            path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        Ok(fs::canonicalize(folder)?.join(path.file_name().ok_or(io::ErrorKind::InvalidFilename)?))
    })
}

fn check<'p>(path: &Path, target: &Path, roots: impl Iterator<Item = &'p PathBuf>) -> Result<()> {
    let name = path.display();
    let roots: Vec<&PathBuf> = roots.filter(|root| target.starts_with(root)).collect();
    let hides = |root: &&PathBuf| target.ancestors().take_while(|step| step != root).any(is_hidden);
    let kind = |path: &Path| path.extension().map(OsStr::to_ascii_lowercase);
    if roots.is_empty() {
        Err(error!("`{name}` is outside the working folder, where a script may not write")
            .hint("to allow that, run it as `mls --allow-write DIR script.mls`"))
    } else if roots.iter().all(hides) {
        Err(error!("`{name}` is hidden or lies in a hidden folder, where a script may not write")
            .hint("choose a place that is not hidden, and names that do not start with a dot"))
    } else if kind(target) != kind(path) {
        Err(error!("`{name}` is a link to a file of another kind, which a script may not write")
            .hint("choose another name"))
    } else {
        Ok(())
    }
}

/// Programs keep their settings in hidden places, and some settings name a command to run.
fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        || fs::metadata(path).is_ok_and(|metadata| is_marked_hidden(&metadata))
}

/// As `AppData` is on Windows, and `Library` on macOS.
fn is_marked_hidden(_metadata: &fs::Metadata) -> bool {
    cfg_select! {
        windows => {
            const FILE_ATTRIBUTE_HIDDEN: u32 = 0x2;
            std::os::windows::fs::MetadataExt::file_attributes(_metadata) & FILE_ATTRIBUTE_HIDDEN != 0
        }
        target_os = "macos" => {
            const UF_HIDDEN: u32 = 0x8000;
            std::os::macos::fs::MetadataExt::st_flags(_metadata) & UF_HIDDEN != 0
        }
        _ => false,
    }
}

/// The new file is complete on disk before it takes the old one's name.
fn replace(target: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs::metadata(target).ok();
    if old.as_ref().is_some_and(|old| old.permissions().readonly() || !old.is_file()) {
        return Err(io::Error::other("it is read-only, or not an ordinary file"));
    }
    let file = draft(target, bytes, old.map(|old| old.permissions()))?;
    file.persist(target).map(drop).map_err(|failure| match failure.error.raw_os_error() {
        // The folder took the draft, so it is the old file that is being held on to.
        Some(ACCESS_DENIED | SHARING_VIOLATION) if cfg!(windows) => io::Error::new(
            io::ErrorKind::ResourceBusy,
            "another program, such as Excel, has it open, and it is left as it was",
        ),
        _ => failure.error,
    })
}

/// A complete file beside `target`, which is removed unless it is given a name.
fn draft(
    target: &Path,
    bytes: &[u8],
    permissions: Option<fs::Permissions>,
) -> io::Result<NamedTempFile> {
    // Made as any new file is, so that it gets the user's usual permissions.
    let mut file = tempfile::Builder::new()
        .prefix(".mls")
        .make_in(target.with_file_name(""), |path| fs::File::create_new(path))?;
    if let Some(permissions) = permissions {
        file.as_file().set_permissions(permissions)?;
    }
    for stretch in bytes.chunks(STRETCH) {
        interrupt::checkpoint();
        file.write_all(stretch)?;
    }
    let written = file.as_file().try_clone()?;
    interrupt::abandonable(bytes.len() > STRETCH, move || written.sync_all())?;
    Ok(file)
}
