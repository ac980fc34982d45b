//! Pictures. A `Figure` says what to draw, in the data's units. `layout` turns it into a `Scene` of
//! plain shapes, with the same scales, ticks and legends for every medium, and `render` writes those.

mod color;
mod description;
mod facets;
mod heatmap;
mod layout;
mod medium;
mod overlay;
mod positions;
mod render;
mod scene;

pub use self::color::{COLOR_NAMES, named_color};
pub use self::description::{
    Axis, Chart, Figure, Layer, Mark, Marker, Paint, Ramp, Scale, Sizes, Stroke, TickFormat,
};
pub use self::facets::picked;
pub use self::heatmap::{heatmap, image, matrix_cells};
pub use self::layout::round_numbers;
use self::medium::Medium;
pub use self::render::{EXACT, Resolution, SHARP, png};
use super::terminal::Page;
use crate::data::Result;
use crate::kernels::exec::monitor::Monitor;

impl Figure {
    /// One `<svg>` element without ids or style sheets, so that a page can hold any number of them.
    pub fn svg(&self) -> String {
        render::svg(&layout::scene(self, Medium::Picture))
    }

    /// Fails if no font has one of its characters.
    pub fn png(&self) -> Result<Vec<u8>> {
        png(self.svg(), SHARP)
    }

    /// Laid out for so many pixels. A side that is not given keeps its usual ratio to the other.
    pub fn svg_of_size(&self, width: Option<usize>, height: Option<usize>) -> String {
        render::svg(&layout::scene_of_size(self, width, height))
    }

    /// `svg_of_size`, if there is room to make a PNG of it.
    pub fn svg_for_png(
        &self,
        width: Option<usize>,
        height: Option<usize>,
        monitor: &dyn Monitor,
    ) -> Result<String> {
        let scene = layout::scene_of_size(self, width, height);
        // Four bytes as it is drawn, and three as it is packed.
        monitor.reserve(7.0 * scene.frame.unwrap_or_default().iter().product::<f64>())?;
        Ok(render::svg(&scene))
    }

    pub(super) fn lines(&self, page: Page) -> Vec<String> {
        render::terminal(&layout::scene(self, Medium::Terminal(page)), page)
    }
}
