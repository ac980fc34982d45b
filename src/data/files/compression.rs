//! Decompression within the memory limit: `.gz`, `.zip`, and the parts of other formats.

use std::io::{Cursor, Read};

use flate2::read::MultiGzDecoder;
use zip::ZipArchive;

use super::damaged;
use crate::data::Result;
use crate::kernels::exec::monitor::Monitor;
use crate::syntax::{error, list_names};

/// The bytes unpacked between two looks at the monitor.
const STRETCH: usize = 1 << 20;

/// The file inside a `.gz`, or a `.zip` of one file. Any other bytes stay as they are.
pub fn unpacked(bytes: Vec<u8>, monitor: &dyn Monitor) -> Result<Vec<u8>> {
    match bytes[..] {
        [0x1F, 0x8B, ..] => read_all(MultiGzDecoder::new(&bytes[..]), "gzip file", monitor),
        [b'P', b'K', 3, 4, ..] => Ok(only_member(&bytes, monitor)?.unwrap_or(bytes)),
        _ => Ok(bytes),
    }
}

/// `None` for a workbook, which is an archive too.
fn only_member(bytes: &[u8], monitor: &dyn Monitor) -> Result<Option<Vec<u8>>> {
    let mut archive = open_zip(bytes, "zip archive")?;
    if is_workbook(&archive) {
        return Ok(None);
    }
    // A Mac adds files of its own to every archive.
    let is_content = |name: &str| {
        !name.ends_with('/') && !name.starts_with("__MACOSX/") && !name.ends_with(".DS_Store")
    };
    let members: Vec<(usize, String)> = member_names(&archive)
        .into_iter()
        .enumerate()
        .filter(|(_, name)| is_content(name))
        .collect();
    match &members[..] {
        [(index, _)] => read_member(&mut archive, *index, "zip archive", monitor).map(Some),
        [] => Err(error!("this zip archive has no file in it")),
        several => {
            let names: Vec<&String> = several.iter().map(|(_, name)| name).collect();
            Err(error!("this zip archive has several files: {}", list_names(&names))
                .hint("unpack it, and read the one that you want"))
        }
    }
}

pub(super) type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

pub(super) fn open_zip<'a>(bytes: &'a [u8], format: &str) -> Result<Archive<'a>> {
    ZipArchive::new(Cursor::new(bytes)).map_err(|cause| damaged(format, &cause.to_string()))
}

pub(super) fn member_names(archive: &Archive) -> Vec<String> {
    (0..archive.len())
        .map(|index| {
            archive.name_for_index(index).and_then(|name| name.ok()).unwrap_or_default().into()
        })
        .collect()
}

pub(super) fn is_workbook(archive: &Archive) -> bool {
    member_names(archive).iter().any(|name| name == "mimetype" || name == "[Content_Types].xml")
}

pub(super) fn read_member(
    archive: &mut Archive,
    index: usize,
    format: &str,
    monitor: &dyn Monitor,
) -> Result<Vec<u8>> {
    use zip::result::ZipError::{CompressionMethodNotSupported, UnsupportedArchive};
    match archive.by_index(index) {
        Ok(member) => read_all(member, format, monitor),
        Err(UnsupportedArchive(_) | CompressionMethodNotSupported(_)) => {
            Err(error!("this {format} has a password, or a compression that mls does not read")
                .hint("unpack it first"))
        }
        Err(cause) => Err(damaged(format, &cause.to_string())),
    }
}

/// Asks for room as the output grows, since a stated size may be a lie.
pub(super) fn read_all(
    mut from: impl Read,
    format: &str,
    monitor: &dyn Monitor,
) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    loop {
        monitor.check()?;
        let step = bytes.len().clamp(1 << 12, STRETCH);
        if bytes.capacity() - bytes.len() <= step {
            // The old bytes are held until they have been moved.
            let room = bytes.len() + bytes.len() / 2 + 2 * step;
            monitor.reserve(room as f64)?;
            bytes.reserve_exact(room - bytes.len());
        }
        match from.by_ref().take(step as u64).read_to_end(&mut bytes) {
            Ok(count) if count < step => return Ok(bytes),
            Ok(_) => {}
            Err(cause) => return Err(damaged(format, &cause.to_string())),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;
    use crate::kernels::exec::monitor::{Strict, Unwatched};

    #[test]
    fn a_small_file_cannot_unpack_past_the_limit() {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packer.write_all(&vec![b'a'; 3_000_000]).unwrap();
        let packed = packer.finish().unwrap();
        assert_eq!(unpacked(packed.clone(), &Unwatched).unwrap().len(), 3_000_000);
        let refusal = unpacked(packed.clone(), &Strict::with_budget(1e6)).unwrap_err();
        assert!(refusal.message.contains("memory"));
        assert!(
            unpacked(packed[..99].to_vec(), &Unwatched).unwrap_err().message.contains("damaged")
        );
    }
}
