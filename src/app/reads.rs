//! Reading a file or a pipe, within the memory limit and without getting stuck.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::time::{Duration, Instant};

use super::paths;
use crate::data::Result;
use crate::kernels::exec::monitor::Monitor;
use crate::syntax::{Diagnostic, error};

/// The bytes read between two looks at the monitor.
const STRETCH: u64 = 1 << 24;
/// The bytes that one thread reads at a time.
#[cfg(unix)]
const PART: usize = 1 << 20;
/// How long a named pipe may be without a writer, which a shell may still be starting.
const WAIT_FOR_WRITER: Duration = Duration::from_secs(1);
const NAP: Duration = Duration::from_micros(250);

/// The first `most` bytes.
pub fn read(path: &Path, most: u64, monitor: &dyn Monitor) -> Result<Vec<u8>> {
    let failed = |cause| failure(path, cause);
    let reserve = |bytes: u64| {
        let reserved = monitor.reserve(bytes as f64).and_then(|()| monitor.check());
        reserved.map_err(|halt| Diagnostic::from(halt).within(format_args!("`{}`", path.display())))
    };
    let metadata = fs::metadata(path).map_err(failed)?;
    let mut file = open(path, &metadata).map_err(failed)?.take(most);
    let size = metadata.len().min(most);
    reserve(size)?;
    #[cfg(unix)]
    if size > 4 * PART as u64 {
        return read_in_parallel(file.get_ref(), size as usize).map_err(failed);
    }
    let (mut bytes, began) = (Vec::with_capacity(size as usize), Instant::now());
    loop {
        match file.by_ref().take(STRETCH).read_to_end(&mut bytes) {
            Ok(count) if count as u64 == STRETCH => {}
            Ok(_) if metadata.is_file() || !bytes.is_empty() => return Ok(bytes),
            Ok(_) if began.elapsed() > WAIT_FOR_WRITER => {
                return Err(failed(io::Error::other("it is a pipe that nothing writes to")));
            }
            Err(cause) if cause.kind() != ErrorKind::WouldBlock => return Err(failed(cause)),
            _ => std::thread::sleep(NAP),
        }
        // Past the size that was announced, the storage doubles as it grows.
        reserve(if bytes.len() as u64 > size { 2 * bytes.len() as u64 } else { 0 })?;
    }
}

/// A file that is read bit by bit, and its size. A pipe has none until it has been read whole.
pub fn stream(path: &Path, monitor: &dyn Monitor) -> Result<(Box<dyn Read>, u64)> {
    let metadata = fs::metadata(path).map_err(|cause| failure(path, cause))?;
    if metadata.is_file() {
        let file = File::open(path).map_err(|cause| failure(path, cause))?;
        return Ok((Box::new(file), metadata.len()));
    }
    let bytes = read(path, u64::MAX, monitor)?;
    let size = bytes.len() as u64;
    Ok((Box::new(io::Cursor::new(bytes)), size))
}

/// A link to a folder is left out, so that no walk can go round in a circle.
pub fn list(path: &Path) -> Result<Option<Vec<(String, bool)>>> {
    if !path.is_dir() {
        return Ok(None);
    }
    let mut names = Vec::new();
    for entry in fs::read_dir(path).map_err(|cause| failure(path, cause))? {
        let entry = entry.map_err(|cause| failure(path, cause))?;
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        if is_folder || !entry.path().is_dir() {
            names.push((entry.file_name().to_string_lossy().into_owned(), is_folder));
        }
    }
    Ok(Some(names))
}

/// Most of the time goes on getting fresh pages from the system, which threads can do side by side.
#[cfg(unix)]
fn read_in_parallel(file: &File, size: usize) -> io::Result<Vec<u8>> {
    use std::os::unix::fs::FileExt;

    use crate::kernels::exec::shares::Shares;
    use crate::kernels::exec::{interrupt, parallel};
    /// So many zeros are still in the cache when they are read over.
    const STEP: usize = 1 << 17;
    let sizes: Vec<usize> = parallel::blocks(size, PART).map(|part| part.len()).collect();
    let mut bytes = Shares::new(&sizes);
    parallel::par_map(bytes.each().enumerate(), size, |(index, mut share)| {
        interrupt::checkpoint();
        parallel::blocks(share.room_left(), STEP).try_for_each(|step| {
            file.read_exact_at(share.grow(step.len(), 0), (index * PART + step.start) as u64)
        })
    })?;
    Ok(bytes.join())
}

fn failure(path: &Path, cause: io::Error) -> Diagnostic {
    match cause.kind() {
        ErrorKind::NotFound => no_such_file(path),
        _ => error!("cannot read `{}`: {cause}", path.display()),
    }
}

fn open(path: &Path, metadata: &fs::Metadata) -> io::Result<File> {
    #[cfg(unix)]
    if std::os::unix::fs::FileTypeExt::is_fifo(&metadata.file_type()) {
        use std::os::unix::fs::OpenOptionsExt;
        let without_waiting = rustix::fs::OFlags::NONBLOCK.bits() as i32;
        return File::options().read(true).custom_flags(without_waiting).open(path);
    }
    match metadata.is_file() {
        true => File::open(path),
        false if metadata.is_dir() => Err(io::Error::other("it is a folder")),
        false => Err(io::Error::other("it is a device, not a file")),
    }
}

fn no_such_file(path: &Path) -> Diagnostic {
    let folder = Path::new(".").join(path.with_file_name(""));
    let neighbours = std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name().to_string_lossy().into_owned());
    let error = error!("there is no file `{}`", path.display())
        .suggest(&path.file_name().unwrap_or_default().to_string_lossy(), neighbours);
    if let Some(hint) = paths::escape_hint(path) {
        error.hint(hint)
    } else if path.is_absolute() {
        error
    } else {
        error.hint(
            "a path starts at the working folder; `here(\"name\")` is a path beside the script",
        )
    }
}
