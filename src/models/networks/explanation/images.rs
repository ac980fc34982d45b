//! The arithmetic of a convolution or a pool, for the highest cell that it gives.

use ndarray::{Array3, ArrayD, ArrayView2, ArrayView3, Axis, s};

use super::{activated, factor, short};
use crate::data::{Cells, Table};
use crate::kernels::models::networks::{Conv, Fill, Pool, PoolKind, Sliding, Trace};
use crate::kernels::stats::descriptive::argmax;
use crate::models::framework::explanation::Explanation;
use crate::models::framework::word_for;
use crate::models::networks::layers::{self, POOLS};
use crate::models::networks::pass::maps;
use crate::runtime::Result;
use crate::syntax::plural;
use crate::view::{Block, Grid};

/// A square with a longer side is not printed.
const WIDEST_SQUARE: usize = 7;

/// Its parts are the `sums`, and the `cell` that is worked out with the `patch` under its filter.
pub fn convolution(trace: &Trace, conv: Conv) -> Result<Explanation> {
    let cell @ [filter, row, column] = highest_cell(&trace.inner);
    let patch = patch(maps(&trace.input), conv, [row, column]);
    let filters = trace.weights[0].index_axis(Axis(0), filter).to_owned();
    let (weights, bias) = (maps(&filters), trace.weights[1][filter]);
    let by_channel: Vec<f64> =
        (&patch * &weights).outer_iter().map(|products| products.sum()).collect();
    let channel = argmax(&by_channel);

    let mut steps = Explanation::default().paragraph(format!(
        "Each of {} slides over the input, and makes a feature map. The highest cell is in map \
         {filter}, at row {row} and column {column}.",
        plural(conv.filters, "filter")
    ));
    let (mut rule, mut terms) =
        ("bias + Σ patch·filter".to_owned(), vec![bias, by_channel[channel]]);
    let mut which = String::new();
    if by_channel.len() > 1 {
        which = format!(" in channel {channel}, which adds the most");
        rule += &format!(" + the other {}", plural(by_channel.len() - 1, "channel"));
        terms.push(by_channel.iter().sum::<f64>() - by_channel[channel]);
    }
    if conv.kernel <= WIDEST_SQUARE {
        let corner = [row, column]
            .map(|at| (at * conv.sliding.stride) as isize - conv.sliding.padding as isize);
        steps = steps
            .step(
                format!("The patch under the filter{which}"),
                square(patch.slice(s![channel, .., ..]), corner)?,
            )
            .step(format!("Filter {filter}"), square(weights.slice(s![channel, .., ..]), [0, 0])?);
    }
    let sum = terms.into_iter().map(factor).collect::<Vec<_>>().join(" + ");
    let [rule, sum] = [rule, sum].map(|inside| match layers::activation(&trace.layer) {
        Some(function) => format!("{function}({inside})"),
        None => inside,
    });
    let ending = activated(&trace.layer, trace.inner[&cell[..]], trace.output[&cell[..]]);
    steps = steps.verbatim(format!("cell = {rule}\n     = {sum}\n     {ending}"));
    Ok(steps.part("sums", trace.inner.clone()).part("cell", &cell[..]).part("patch", patch))
}

/// Its parts are the `cell` that is worked out, and the `patch` that it comes from.
pub fn pooling(trace: &Trace, Pool { size, kind }: Pool) -> Result<Explanation> {
    let cell @ [map, row, column] = highest_cell(&trace.output);
    let [top, left] = [row * size, column * size];
    let patch = maps(&trace.input).slice_move(s![map, top..top + size, left..left + size]);
    let keeps = match kind {
        PoolKind::Max => "its highest value",
        PoolKind::Mean => "its mean",
        PoolKind::L2 => "the root of its sum of squares",
    };
    let mut steps = Explanation::default().paragraph(format!(
        "Each square of {size} × {size} gives {keeps}. The highest cell is in map {map}, at row \
         {row} and column {column}."
    ));
    let cells = match size {
        ..=3 => patch.iter().map(|&cell| short(cell)).collect::<Vec<_>>().join(", "),
        _ => plural(size * size, "value"),
    };
    let result = short(maps(&trace.output)[cell]);
    steps = steps.verbatim(format!("cell = {}({cells}) = {result}", word_for(&POOLS, &kind)));
    Ok(steps.part("cell", &cell[..]).part("patch", patch.to_owned()))
}

/// Its map, row and column.
fn highest_cell(cells: &ArrayD<f64>) -> [usize; 3] {
    let (_, height, width) = maps(cells).dim();
    let at = argmax(&cells.iter().copied().collect::<Vec<_>>());
    [at / (height * width), at / width % height, at % width]
}

/// The cells of every channel that lie under the filter, padding included.
fn patch(image: ArrayView3<f64>, conv: Conv, [row, column]: [usize; 2]) -> Array3<f64> {
    let ((channels, height, width), Sliding { stride, padding, fill }) =
        (image.dim(), conv.sliding);
    let inside = |padded: usize, length: usize| match fill {
        Fill::Zero => padded.checked_sub(padding).filter(|&at| at < length),
        Fill::Edge => Some(padded.saturating_sub(padding).min(length - 1)),
    };
    Array3::from_shape_fn((channels, conv.kernel, conv.kernel), |(channel, down, across)| {
        let at = inside(row * stride + down, height).zip(inside(column * stride + across, width));
        at.map_or(0.0, |(row, column)| image[[channel, row, column]])
    })
}

/// With its rows and columns numbered from `corner`.
fn square(cells: ArrayView2<f64>, [top, left]: [isize; 2]) -> Result<Block> {
    let rows = (top..).take(cells.nrows()).map(|row| row as f64).collect();
    let columns = (left..).take(cells.ncols()).map(|column| format!("column {column}").into());
    let table = Table::labelled("row", Cells::Numbers(rows), columns, cells)?;
    Ok(Block::Grid(Grid::of_results(&table)))
}
