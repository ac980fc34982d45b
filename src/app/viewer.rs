//! Opening a picture in the system's viewer.

use std::io::{self, Write};
use std::path::PathBuf;

use crate::data::Result;
use crate::syntax::error;

pub fn open(png: &[u8]) -> Result<()> {
    let path = keep(png).map_err(|cause| error!("cannot write a temporary picture: {cause}"))?;
    open::that_detached(&path).map_err(|cause| {
        error!("cannot start a picture viewer: {cause}")
            .hint(format!("the picture is in `{}`", path.display()))
    })
}

/// The file has to outlast the call, since the viewer reads it in its own time.
fn keep(png: &[u8]) -> io::Result<PathBuf> {
    let mut file = tempfile::Builder::new().prefix("mls-plot-").suffix(".png").tempfile()?;
    file.write_all(png)?;
    Ok(file.keep()?.1)
}
