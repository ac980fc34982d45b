//! SVG to PNG, as a module of its own. With its font it would be a sixth of the engine's download,
//! and few scripts need it. `src/engine/rasterizer.ts` calls it.

use std::cell::RefCell;

use mls::view::chart::{Resolution, png};
use serde_json::json;

thread_local! {
    /// Holds the input, and then the output.
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Gives the buffer this length, and tells where it is.
#[unsafe(no_mangle)]
extern "C" fn buffer(length: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        buffer.resize(length, 0);
        buffer.as_mut_ptr()
    })
}

/// Replaces the SVG in the buffer with a PNG file, or with an error's message and hints as JSON.
/// Gives the new length.
#[unsafe(no_mangle)]
extern "C" fn rasterize(zoom: f32, most_pixels: f32) -> usize {
    BUFFER.with_borrow_mut(|buffer| {
        let svg = String::from_utf8_lossy(buffer).into_owned();
        *buffer = png(svg, Resolution { zoom, most_pixels })
            .unwrap_or_else(|error| json!([error.message, error.hints]).to_string().into_bytes());
        buffer.len()
    })
}
