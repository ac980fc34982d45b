//! Where a path leads, and the paths that on Windows lead to something other than a file here.

use std::borrow::Cow;
use std::env;
use std::path::{Component, Path, PathBuf, Prefix};

use crate::data::Result;
use crate::syntax::error;

/// What Windows bars from a name. After a colon it would write a stream inside another file.
const BARRED: [char; 7] = [':', '<', '>', '"', '|', '?', '*'];
const DEVICES: [&str; 6] = ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"];
const NUMBERED_DEVICES: [&str; 2] = ["COM", "LPT"];

/// `~`, alone or before a `/`, is the home folder.
pub fn expanded(path: &Path) -> Cow<'_, Path> {
    let below_home =
        path.strip_prefix("~").ok().and_then(|rest| Some(dirs::home_dir()?.join(rest)));
    below_home.map_or(path.into(), Cow::Owned)
}

/// Merely looking at `\\server\share` sends that server the path and the user's credentials. So a
/// script reaches only the shares of the working folder and of the command's arguments.
pub fn check_reach(path: &Path) -> Result<()> {
    let Some(wanted) = share(path) else { return Ok(()) };
    let mut named = env::args_os().map(PathBuf::from).chain(env::current_dir());
    if named.any(|path| share(&path).as_ref() == Some(&wanted)) {
        return Ok(());
    }
    Err(error!(
        "`{}` is another computer or a device, which a script may not reach",
        path.display()
    )
    .hint("map the share to a drive letter, or name it after the script on the command line"))
}

/// One spelling of where a path starts, unless that is a drive or a folder.
fn share(path: &Path) -> Option<String> {
    let Some(Component::Prefix(start)) = path.components().next() else {
        // `\??\` is the system's own root, which `Path` takes for a folder.
        return (cfg!(windows) && path.starts_with(r"\??")).then(|| path.display().to_string());
    };
    match start.kind() {
        Prefix::Disk(_) | Prefix::VerbatimDisk(_) => None,
        Prefix::UNC(server, share) | Prefix::VerbatimUNC(server, share) => {
            Some(format!("{}/{}", server.display(), share.display()).to_lowercase())
        }
        Prefix::DeviceNS(_) | Prefix::Verbatim(_) => Some(path.display().to_string()),
    }
}

/// Refuses a name that Windows would turn into another, or into no file.
pub fn check_names(path: &Path) -> Result<()> {
    let mut names = path.components().filter_map(|part| match part {
        Component::Normal(name) if cfg!(windows) => Some(name.to_string_lossy()),
        _ => None,
    });
    match names.find_map(|name| objection(&name)) {
        Some(cause) => Err(error!("cannot write `{}`: on Windows, {cause}", path.display())
            .hint(escape_hint(path).unwrap_or("choose another name"))),
        None => Ok(()),
    }
}

fn objection(name: &str) -> Option<String> {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_uppercase();
    let unnumbered = stem.strip_suffix(|last| matches!(last, '0'..='9' | '¹' | '²' | '³'));
    if let Some(barred) = name.chars().find(|c| BARRED.contains(c) || c.is_ascii_control()) {
        Some(format!("a name cannot hold `{}`", barred.escape_debug()))
    } else if DEVICES.contains(&&*stem) || unnumbered.is_some_and(|s| NUMBERED_DEVICES.contains(&s))
    {
        Some(format!("`{stem}` is a device, with any extension"))
    } else {
        name.ends_with(['.', ' ']).then(|| "a name cannot end in a dot or a space".to_owned())
    }
}

/// For a path such as `"data\new.csv"`.
pub fn escape_hint(path: &Path) -> Option<&'static str> {
    let has_escape = path.to_string_lossy().contains(['\n', '\t', '\r']);
    has_escape.then_some("`\\n`, `\\t` and `\\r` are escapes; `/` parts folders on every system")
}

#[cfg(test)]
mod tests {
    use super::objection;

    #[test]
    fn only_the_names_that_windows_treats_specially_are_objected_to() {
        for name in ["NUL.csv", "con .tar.gz", "Com1.json", "lpt².csv", "a.exe:b.csv", "a.", "a "]
        {
            assert!(objection(name).is_some(), "{name}");
        }
        for name in ["null.csv", "com.csv", "com10.csv", "a.nul.csv", "매출 (1).csv", ".a"] {
            assert_eq!(objection(name), None, "{name}");
        }
    }
}
