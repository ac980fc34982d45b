//! Registering the kernel where Jupyter looks for kernels.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::app::command_line::Options;
use crate::app::writes::WriteRules;
use crate::runtime::Result;
use crate::syntax::error;
use crate::view::Document;

/// `prefix` is an environment's folder. Every notebook will run with `options`.
pub fn install(prefix: Option<&Path>, options: &Options) -> Result<Document> {
    let data = prefix.map(|prefix| prefix.join("share").join("jupyter")).or_else(user_folder);
    let data = data.ok_or_else(|| {
        error!("cannot find your home folder").hint("name a folder with `--prefix`")
    })?;
    let folder = data.join("kernels").join("mls");
    let program =
        env::current_exe().map_err(|cause| error!("cannot tell where mls is: {cause}"))?;
    let start = ["kernel", "start", "{connection_file}"].map(str::to_owned);
    let command = [&[program.display().to_string()][..], &options.as_arguments(), &start].concat();
    let specification = json!({
        "argv": command,
        "display_name": "mls",
        "language": "mls",
        // Windows has no signals.
        "interrupt_mode": "message",
    });
    std::fs::create_dir_all(&folder)
        .map_err(|cause| error!("cannot make the folder `{}`: {cause}", folder.display()))?;
    WriteRules::Anywhere
        .write(&folder.join("kernel.json"), format!("{specification:#}\n").as_bytes())?;
    Ok(Document::default().verbatim(format!(
        "Installed the kernel in {}\nStart Jupyter, and choose mls for a new notebook.",
        folder.display()
    )))
}

fn user_folder() -> Option<PathBuf> {
    match env::var_os("JUPYTER_DATA_DIR").filter(|folder| !folder.is_empty()) {
        Some(folder) => Some(folder.into()),
        None if cfg!(target_os = "macos") => Some(dirs::home_dir()?.join("Library/Jupyter")),
        None => Some(dirs::data_dir()?.join("jupyter")),
    }
}
