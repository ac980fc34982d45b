//! The protocol's way to name places: files by URI, and positions by line and UTF-16 unit.

use std::ops::Range;
use std::path::Path;

use lsp_types::{Position, Uri};
use serde_json::Value as Json;

/// A text and where its lines start. A line ends with `\n`, `\r\n` or `\r`.
pub struct Lines<'t> {
    text: &'t str,
    starts: Vec<usize>,
}

impl<'t> Lines<'t> {
    pub fn of(text: &'t str) -> Lines<'t> {
        let ends =
            text.match_indices(['\r', '\n']).filter(|&(at, _)| !text[at..].starts_with("\r\n"));
        Lines { text, starts: [0].into_iter().chain(ends.map(|(at, _)| at + 1)).collect() }
    }

    /// A position past the end of its line, or of the text, is that end.
    pub fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.starts.get(position.line as usize) else { return self.text.len() };
        let mut units = 0;
        let is_reached = |character: char| {
            units += character.len_utf16();
            units > position.character as usize || matches!(character, '\r' | '\n')
        };
        self.text[start..].find(is_reached).map_or(self.text.len(), |length| start + length)
    }

    pub fn range(&self, bytes: Range<usize>) -> lsp_types::Range {
        lsp_types::Range::new(self.position(bytes.start), self.position(bytes.end))
    }

    /// The text of the line in which a byte lies.
    pub fn around(&self, offset: usize) -> &'t str {
        self.text[self.starts[self.line(offset)]..].split(['\r', '\n']).next().unwrap_or_default()
    }

    fn position(&self, offset: usize) -> Position {
        let line = self.line(offset);
        let before = self.text[self.starts[line]..offset].trim_end_matches('\r');
        Position::new(line as u32, units(before))
    }

    fn line(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset) - 1
    }
}

pub fn units(text: &str) -> u32 {
    text.encode_utf16().count() as u32
}

/// Empty for what is no file, such as a text that was never saved.
pub fn path_of(uri: &Uri) -> String {
    let path = uri.path().as_estr().decode().into_string_lossy();
    match uri.authority().map(|host| host.as_str()) {
        _ if !uri.as_str().starts_with("file:") => String::new(),
        Some(host) if !matches!(host, "" | "localhost") => format!("//{host}{path}"),
        _ if cfg!(windows) => path.trim_start_matches('/').to_owned(),
        _ => path.into_owned(),
    }
}

pub fn uri_of(path: &Path) -> Option<Uri> {
    let path = std::path::absolute(path).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
    // A path may start with a server's name, with `/`, or with a drive letter.
    let slashes = ["///", "//", ""][path.bytes().take(2).take_while(|&byte| byte == b'/').count()];
    format!("file:{slashes}{}", escaped(&path, b"")).parse().ok()
}

/// Some editors leave characters such as `[` in a URI, for which `Uri` would refuse the message.
pub fn with_strict_uri(mut params: Json) -> Json {
    if let Some(Json::String(uri)) = params.pointer_mut("/textDocument/uri") {
        *uri = escaped(uri, b"%!$&'()*+,;=@?#");
    }
    params
}

fn escaped(text: &str, also_kept: &[u8]) -> String {
    let is_kept = |byte: u8| {
        byte.is_ascii_alphanumeric() || b"/:-._~".contains(&byte) || also_kept.contains(&byte)
    };
    let spelt =
        |byte| if is_kept(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") };
    text.bytes().map(spelt).collect()
}
