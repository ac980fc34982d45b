//! A matrix as a chart of coloured cells.

use ndarray::ArrayView2;

use super::{Axis, Chart, Layer, Mark, Paint, Ramp};
use crate::view::figures::brief;

/// A larger matrix has no room for its values as text.
const MOST_WRITTEN: (usize, usize) = (16, 11);

/// With the first row on top. `amount` names the colour bar.
pub fn heatmap(
    matrix: ArrayView2<f64>,
    across: Axis,
    down: Axis,
    amount: &str,
    ramp: Ramp,
) -> Chart {
    let values: Vec<f64> = matrix.iter().copied().collect();
    let cells = matrix_cells(&values, matrix.dim());
    Chart::new(across, down.between(matrix.nrows() as f64 - 0.5, -0.5))
        .with(Layer::new(cells, Paint::Amounts { values, ramp }).labelled(amount))
}

/// Row by row from the top, without axes.
pub fn image(pixels: Vec<[u8; 3]>, columns: usize) -> Chart {
    let extent = [-0.5, -0.5, columns as f64 - 0.5, (pixels.len() / columns) as f64 - 0.5];
    let cells =
        Layer::new(Mark::Cells { extent, columns, texts: Vec::new() }, Paint::Pixels(pixels));
    Chart::new(Axis::hidden(), Axis::hidden().between(extent[3], extent[1]))
        .with(cells)
        .with_equal_units()
}

/// A cell at each whole position from 0, with its value if there is room.
pub fn matrix_cells(values: &[f64], (rows, columns): (usize, usize)) -> Mark {
    let has_room = rows <= MOST_WRITTEN.0 && columns <= MOST_WRITTEN.1;
    let texts = if has_room { brief(values) } else { Vec::new() };
    Mark::Cells { extent: [-0.5, -0.5, columns as f64 - 0.5, rows as f64 - 0.5], columns, texts }
}
