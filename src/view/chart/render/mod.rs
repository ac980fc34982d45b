//! A scene in each format.

mod bitmap;
mod canvas;
mod characters;
mod vector;

pub use self::bitmap::{EXACT, Resolution, SHARP, png};
pub use self::characters::terminal;
pub use self::vector::svg;
