//! Positions in a text, which mls counts in bytes and JavaScript in UTF-16 units.

pub fn units(text: &str) -> usize {
    text.encode_utf16().count()
}

/// The byte at which the character at `unit` starts.
pub fn byte_at(text: &str, unit: usize) -> usize {
    let mut passed = 0;
    let mut characters = text.char_indices();
    let found = characters.find(|(_, character)| {
        passed += character.len_utf16();
        passed > unit
    });
    found.map_or(text.len(), |(byte, _)| byte)
}
