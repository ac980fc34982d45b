//! Pictures. A `Figure` says what to draw, in the data's units. `layout` turns it into a `Scene` of
//! plain shapes, with the same scales, ticks and legends for every medium, and `render` writes those.

mod color;
mod description;
mod heatmap;
mod layout;
mod medium;
mod overlay;
mod positions;
mod render;
mod scene;

pub use self::color::{COLOR_NAMES, named_color};
pub use self::description::{Axis, Chart, Figure, Layer, Mark, Marker, Paint, Ramp, Scale, Stroke};
pub use self::heatmap::{heatmap, image, matrix_cells};
pub use self::layout::round_numbers;
use self::medium::Medium;
use super::terminal::Page;
use crate::data::Result;

impl Figure {
    /// One `<svg>` element without ids or style sheets, so that a page can hold any number of them.
    pub fn svg(&self) -> String {
        render::svg(&layout::scene(self, Medium::Picture))
    }

    /// Fails if no font has one of its characters.
    pub fn png(&self) -> Result<Vec<u8>> {
        render::png(self.svg())
    }

    pub(super) fn lines(&self, page: Page) -> Vec<String> {
        render::terminal(&layout::scene(self, Medium::Terminal(page)), page)
    }
}
