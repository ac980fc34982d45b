//! `mls fmt`: rewriting scripts in the one style, or only telling which ones differ from it.

use std::io::Write;
use std::path::Path;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::console::Console;
use super::writes::WriteRules;
use super::{Failure, WRONG_USAGE, guarded, scripts, standard_input};
use crate::runtime::Host;
use crate::syntax::{self, Author, Diagnostic, Sources, decode_program, error, plural};
use crate::view::Document;

pub struct Request {
    /// Files and folders, or `-` for standard input.
    pub paths: Vec<String>,
    pub only_checks: bool,
}

/// A file that cannot be formatted is left alone, and does not keep the others from their turn.
pub fn run(request: &Request, console: &Console, sources: &mut Sources) -> Result<(), Failure> {
    let scripts = scripts::named_by(&request.paths).map_err(|error| (vec![error], WRONG_USAGE))?;
    if scripts.is_empty() {
        return Err((vec![scripts::none_in(&request.paths)], WRONG_USAGE));
    }
    let (mut errors, mut differing) = (Vec::new(), 0);
    for path in &scripts {
        match guarded(|| format_script(path, request.only_checks, console, sources)) {
            Ok(differs) => differing += usize::from(differs),
            Err(mistakes) => errors.extend(mistakes),
        }
    }
    if request.only_checks && differing > 0 {
        let error = error!("{} would change", plural(differing, "file"));
        errors.push(error.hint("to format them, run the same command without `--check`"));
    }
    if errors.is_empty() { Ok(()) } else { Err((errors, 1)) }
}

/// Whether the script differed from its formatted self.
fn format_script(
    path: &str,
    only_checks: bool,
    console: &Console,
    sources: &mut Sources,
) -> Result<bool, Vec<Diagnostic>> {
    let is_piped = path == "-";
    let name = if is_piped { "<stdin>" } else { path };
    let old = if is_piped { standard_input() } else { console.read_program(Path::new(path)) };
    let (text, old) =
        old.and_then(|old| Ok((decode_program(&old, name)?, old))).map_err(|error| vec![error])?;
    let new = encoded_like(&old, &syntax::format(&sources.add(name, &text, Author::User))?);
    let say = |line: String| console.show(&Document::default().verbatim(line));
    let outcome = match (only_checks, is_piped) {
        (false, true) => (std::io::stdout().write_all(&new))
            .map_err(|cause| error!("cannot write the output: {cause}")),
        _ if new == old => Ok(()),
        (true, _) => say(format!("would change {name}")),
        (false, false) => WriteRules::Anywhere
            .write(Path::new(path), &new)
            .and_then(|()| say(format!("formatted {name}"))),
    };
    outcome.map(|()| new != old).map_err(|error| vec![error])
}

/// With the byte-order mark of the old file, and in the encoding which that stands for.
fn encoded_like(old: &[u8], text: &str) -> Vec<u8> {
    let Some((encoding, mark)) = Encoding::for_bom(old) else { return text.into() };
    let mut bytes = old[..mark].to_vec();
    if encoding == UTF_16LE {
        bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
    } else if encoding == UTF_16BE {
        bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
    } else {
        bytes.extend(text.as_bytes());
    }
    bytes
}
