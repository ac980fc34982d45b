//! The `.mlsd` file: a tree of plain data, with a version and a checksum. `docs/saved-format.md`
//! gives the layout. Files that people have saved must go on loading, so no tag ever changes meaning.

mod read;
#[cfg(test)]
mod tests;
mod write;

pub use self::read::read;
pub use self::write::write;

/// The line ends show up a transfer that has treated the file as text.
const MAGIC: &[u8; 8] = b"MLSD\r\n\x1A\n";
const VERSION: u32 = 1;

/// The byte that opens a node of the tree.
mod node {
    pub const NONE: u8 = 0;
    pub const NUMBER: u8 = 1;
    pub const BOOL: u8 = 2;
    pub const TEXT: u8 = 3;
    pub const DATE: u8 = 4;
    pub const TENSOR: u8 = 5;
    pub const TABLE: u8 = 6;
    pub const LIST: u8 = 7;
    pub const RECORD: u8 = 8;
    pub const TAGGED: u8 = 9;
}

/// The byte that opens a run of cells.
mod run {
    pub const NUMBERS: u8 = 1;
    pub const BOOLS: u8 = 2;
    pub const TEXTS: u8 = 3;
    pub const DATES: u8 = 4;
    pub const CATEGORY: u8 = 5;
}

const MISSING_BOOL: u8 = 2;
