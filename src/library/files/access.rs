//! Between a call's `path` and a format's bytes.

use std::path::Path;

use crate::data::Text;
use crate::data::files::compression::unpacked;
use crate::kernels::exec::monitor::Monitor;
use crate::runtime::{Call, Result};
use crate::syntax::{Diagnostic, error, list_names};

/// Decodes the file at `path`, and names it in any error about its contents.
pub fn read<T>(call: &Call, decode: impl FnOnce(Vec<u8>, &dyn Monitor) -> Result<T>) -> Result<T> {
    let path: Text = call.get("path")?;
    let bytes = call.about("path", call.files().read(Path::new(&*path)))?;
    decode(bytes, &*call.task()).map_err(|error| naming(&path, error))
}

/// Likewise, for a format of text, which may come inside a `.gz` or a `.zip`.
pub fn read_text<T>(
    call: &Call,
    decode: impl FnOnce(&[u8], &dyn Monitor) -> Result<T>,
) -> Result<T> {
    read(call, |bytes, monitor| decode(&unpacked(bytes, monitor)?, monitor))
}

pub fn naming(path: &str, error: Diagnostic) -> Diagnostic {
    if error.span.is_some() { error } else { error.within(format_args!("`{path}`")) }
}

/// Writes to `path`, which must have one of the format's extensions.
pub fn write(
    call: &Call,
    extensions: &[&str],
    encode: impl FnOnce(&dyn Monitor) -> Result<Vec<u8>>,
) -> Result<()> {
    let name: Text = call.get("path")?;
    let path = Path::new(&*name);
    if !path
        .extension()
        .is_some_and(|found| extensions.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
    {
        let endings: Vec<String> =
            extensions.iter().map(|extension| format!(".{extension}")).collect();
        let error = error!("`{}` cannot write to `{name}`", call.name());
        return Err(call.blame(
            "path",
            error.hint(format!("it takes names that end in {}", list_names(&endings))),
        ));
    }
    let bytes = encode(&*call.task())?;
    call.about("path", call.files().write(path, &bytes))
}
