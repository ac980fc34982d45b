//! Decision regions: what a classifier answers at each point of a chart.

use ndarray::ArrayView2;

use super::ruler::{self, Ruler, bordered, strewn};
use super::{Plane, Shown};
use crate::data::Cells;
use crate::data::design::Encoded;
use crate::data::number::MISSING;
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::exec::parallel::blocks;
use crate::runtime::Result;
use crate::view::chart::{Axis, Chart, Layer, Mark, Scale, Stroke};

/// The cells along a side, for up to so many columns. Wide rows cost more to classify.
const FINENESS: [(usize, usize); 3] = [(16, 200), (128, 120), (usize::MAX, 60)];

/// The most numbers that the rows lifted from a plane hold at once.
const LIFTED_AT_ONCE: usize = 1 << 21;

/// The ends of an axis, and the number of cells between them.
type Span = ((f64, f64), usize);

/// A grid of made-up rows that covers the shown ones.
///
/// `Mesh::new(&shown, monitor)?.regions(title, |x| classes of the encoded rows x)`
pub struct Mesh<'s> {
    shown: &'s Shown<'s>,
    axes: [Axis; 2],
    note: String,
    /// Of the shown rows.
    pub places: [Vec<f64>; 2],
    spans: [Span; 2],
    grid: MeshRows,
}

/// The made-up rows.
enum MeshRows {
    Encoded(Encoded<'static>),
    /// They are as wide as the inputs, so they are made a block at a time.
    Lifted(Box<Plane>),
}

impl<'s> Mesh<'s> {
    /// Over two inputs; over one, with a lane for each class; or over the two leading axes of more.
    pub fn new(shown: &'s Shown, monitor: &dyn Monitor) -> Result<Mesh<'s>> {
        let Some(rulers) = Ruler::of_inputs(shown) else {
            let (names, scaling) = (shown.encoder.names(), shown.encoder.scaling.as_ref());
            let plane =
                Plane::through(shown.x.view(), &names, scaling, scaling.is_none(), monitor)?;
            return Mesh::over(plane, shown, monitor);
        };
        let along = |direction: usize| match rulers.get(direction) {
            Some(ruler) => {
                (ruler.axis.clone(), ruler.strewn(direction), ruler.span(fineness(shown)))
            }
            None => lanes(shown),
        };
        let [(x, across, width), (y, up, height)] = [along(0), along(1)];
        let spans = [width, height];
        monitor.reserve(16.0 * width.1 as f64 * height.1 as f64)?;
        let grid =
            MeshRows::Encoded(ruler::encode(&rulers, &centres(spans), shown.encoder, monitor)?);
        Ok(Mesh { shown, axes: [x, y], note: String::new(), places: [across, up], spans, grid })
    }

    /// Over a plane of the model's own choosing.
    pub fn over(plane: Plane, shown: &'s Shown, monitor: &dyn Monitor) -> Result<Mesh<'s>> {
        let (mut axes, mut places) = (plane.axes.clone(), plane.place(shown.x.view(), monitor)?);
        let mut spans = [0, 1].map(|axis| (bordered(&places[axis]), fineness(shown)));
        if axes[1].scale == Scale::Hidden {
            (axes[1], places[1], spans[1]) = lanes(shown);
        }
        let rows = (spans[0].1 * spans[1].1).min(rows_at_once(shown));
        monitor.reserve(8.0 * rows as f64 * shown.x.ncols() as f64)?;
        let (note, grid) = (plane.note.clone(), MeshRows::Lifted(Box::new(plane)));
        Ok(Mesh { shown, axes, note, places, spans, grid })
    }

    /// The regions, with the shown rows on them.
    pub fn regions(
        &self,
        title: &str,
        classify: impl Fn(ArrayView2<f64>) -> Result<Vec<u32>>,
    ) -> Result<Chart> {
        let codes = self.at_cells(classify, Cells::ABSENT)?;
        let [((left, right), columns), ((bottom, top), _)] = self.spans;
        let cells = Mark::Cells { extent: [left, bottom, right, top], columns, texts: Vec::new() };
        let [x, y] = self.axes.clone();
        Ok(Chart::new(x.between(left, right), y.between(bottom, top))
            .titled(format!("{title}{}", self.note))
            .with(Layer::new(cells, self.shown.paint(codes)))
            .with(self.shown.points(self.places.clone())))
    }

    /// A function of encoded rows, at each cell. It is what `contours` takes.
    pub fn heights(&self, of: impl Fn(ArrayView2<f64>) -> Result<Vec<f64>>) -> Result<Vec<f64>> {
        self.at_cells(of, MISSING)
    }

    /// Where the heights cross these levels. An axis of levels has nothing between its cells, and
    /// so no such lines.
    pub fn contours(&self, heights: &[f64], levels: &[f64], stroke: Stroke) -> Option<Mark> {
        let has_lanes = self.spans[1].1 == 1 && self.shown.encoder.inputs().len() == 1;
        let is_smooth = |axis: usize| !matches!(self.axes[axis].scale, Scale::Categories(_));
        let [x, mut y] = self.spans.map(middles);
        let mut heights = heights.to_vec();
        if has_lanes {
            y = vec![self.spans[1].0.0, self.spans[1].0.1];
            heights.extend_from_within(..);
        }
        (is_smooth(0) && (has_lanes || is_smooth(1))).then(|| Mark::Contours {
            x,
            y,
            heights,
            levels: levels.to_vec(),
            stroke,
        })
    }

    /// A function of encoded rows at each cell, or `absent` where a cell has no such row.
    fn at_cells<T: Copy>(
        &self,
        of: impl Fn(ArrayView2<f64>) -> Result<Vec<T>>,
        absent: T,
    ) -> Result<Vec<T>> {
        match &self.grid {
            MeshRows::Encoded(grid) => {
                let results = of(grid.x.view())?;
                let Some(places) = &grid.places else { return Ok(results) };
                let result = |&place| results.get(place as usize).copied().unwrap_or(absent);
                Ok(places.iter().map(result).collect())
            }
            MeshRows::Lifted(plane) => {
                let [across, up] = centres(self.spans);
                let mut results = Vec::with_capacity(across.len());
                for block in blocks(across.len(), rows_at_once(self.shown)) {
                    results.extend(of(plane.lift(&across[block.clone()], &up[block]).view())?);
                }
                Ok(results)
            }
        }
    }
}

fn rows_at_once(shown: &Shown) -> usize {
    LIFTED_AT_ONCE.div_ceil(shown.x.ncols().max(1))
}

fn fineness(shown: &Shown) -> usize {
    FINENESS.iter().find(|(most, _)| shown.x.ncols() <= *most).map_or(1, |(_, cells)| *cells)
}

/// In place of a second input: the rows' own classes, across which the regions do not change.
fn lanes(shown: &Shown) -> (Axis, Vec<f64>, Span) {
    let names: Vec<String> = shown.target.class_names().iter().map(ToString::to_string).collect();
    let lane = |class| if class == Cells::ABSENT { MISSING } else { f64::from(class) };
    let lanes: Vec<f64> = shown.classes().into_iter().map(lane).collect();
    let span = ((-0.5, names.len() as f64 - 0.5), 1);
    (Axis::new(shown.target.column.as_str(), Scale::Categories(names)), strewn(&lanes, 1), span)
}

fn middles(((low, high), cells): Span) -> Vec<f64> {
    (0..cells).map(|cell| low + (high - low) * (cell as f64 + 0.5) / cells as f64).collect()
}

/// Of all cells, row by row: `[across, up]`.
fn centres(spans: [Span; 2]) -> [Vec<f64>; 2] {
    let [across, up] = spans.map(middles);
    [across.repeat(up.len()), up.iter().flat_map(|&height| vec![height; across.len()]).collect()]
}
