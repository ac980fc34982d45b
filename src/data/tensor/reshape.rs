//! Moving cells about: reshaping, transposing, joining.

use super::{Shape, Tensor, reserve, show_shape};
use crate::data::cells::rearranged;
use crate::data::{Kind, Result, number};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::exec::{interrupt, parallel, room};
use crate::syntax::{error, plural};

pub(super) fn check_axes(kind: Kind, shape: &[usize]) -> Result<()> {
    if shape.len() > 1 && matches!(kind, Kind::Text | Kind::Date) {
        return Err(error!(
            "a tensor of texts or dates has one axis, so it cannot be {}",
            show_shape(shape)
        )
        .hint("use a table, or a list of vectors"));
    }
    Ok(())
}

impl Tensor {
    /// The axis that a number means; a negative one counts from the last.
    pub fn axis(&self, axis: f64) -> Result<usize> {
        super::position(axis, self.axes()).map_err(|_| {
            error!("{} has no axis {}", self.describe(), number::exact(axis))
                .hint("axes count from 0: axis 0 runs down the rows, axis 1 along them")
        })
    }

    pub fn reshaped(self, shape: &[usize]) -> Result<Tensor> {
        check_axes(self.kind(), shape)?;
        if shape.iter().map(|&length| length as f64).product::<f64>() != self.cells.len() as f64 {
            let cells = plural(self.cells.len(), "cell");
            return Err(error!("{cells} do not fill the shape {}", show_shape(shape)));
        }
        Ok(Tensor { shape: shape.into(), cells: self.cells })
    }

    /// Axis `i` of the result is axis `order[i]` of this tensor; `order` lists each axis once.
    pub fn permuted(&self, order: &[usize]) -> Tensor {
        let shape: Shape = order.iter().map(|&axis| self.shape[axis]).collect();
        let cells = match (order, &self.shape[..]) {
            ([1, 0], &[rows, columns]) => {
                rearranged!(&self.cells, |cells, blank| transposed(cells, rows, columns, blank))
            }
            _ if self.cells.is_empty() => self.cells.clone(),
            _ => {
                // A cell's place is the sum of two offsets, each from a short table.
                let size = |axes: usize| shape[axes..].iter().product::<usize>();
                let leading = (0..order.len()).rfind(|&axes| size(axes) >= 256).unwrap_or(0);
                let (outer, inner) = order.split_at(leading);
                let (outer, inner) = (self.offsets(outer), self.offsets(inner));
                rearranged!(&self.cells, |cells, blank| gathered(cells, &outer, &inner, blank))
            }
        };
        Tensor { shape, cells }
    }

    /// Where each cell lies when these axes are walked, the last fastest, and the others stay at 0.
    fn offsets(&self, axes: &[usize]) -> Vec<u32> {
        axes.iter().fold(vec![0], |starts, &axis| {
            let stride = self.shape[axis + 1..].iter().product::<usize>() as u32;
            let steps =
                |start: u32| (0..self.shape[axis] as u32).map(move |at| start + at * stride);
            starts.into_iter().flat_map(steps).collect()
        })
    }

    /// Joins tensors end to end along an axis. `[]` joins with anything.
    pub fn concat(parts: &[&Tensor], axis: f64, monitor: &dyn Monitor) -> Result<Tensor> {
        let parts: Vec<&Tensor> =
            parts.iter().copied().filter(|part| part.shape() != [0]).collect();
        let Some(first) = parts.first() else { return Ok(Vec::new().into()) };
        let axis = first.axis(axis)?;
        let mut shape = first.shape.clone();
        shape[axis] = 0;
        for part in &parts {
            let fits = part.axes() == shape.len()
                && (0..shape.len()).all(|i| i == axis || part.shape[i] == shape[i]);
            if !fits {
                return Err(error!(
                    "cannot join {} and {} along axis {axis}",
                    first.describe(),
                    part.describe()
                )
                .hint("all other axes must have the same lengths"));
            }
            shape[axis] += part.shape[axis];
        }
        let mut cells = first.cells.with_room(reserve(&shape, monitor)?);
        for part in &parts[1..] {
            interrupt::checkpoint();
            cells.extend(&part.cells)?;
        }
        let slices: usize = shape[..axis].iter().product();
        if slices > 1 && !cells.is_empty() {
            let runs: Vec<usize> = parts.iter().map(|part| part.cells.len() / slices).collect();
            cells = rearranged!(&cells, |cells, blank| interleaved(cells, &runs, blank));
        }
        Ok(Tensor { shape, cells })
    }
}

/// Works on strips of columns, so that each cache line that is read is used whole.
fn transposed<T: Copy + Send + Sync>(cells: &[T], rows: usize, columns: usize, blank: T) -> Vec<T> {
    const STRIP: usize = 16;
    let mut out = room::filled(blank, cells.len());
    parallel::for_blocks(&mut out, STRIP * rows.max(1), &|first, strip| {
        let first_column = first / rows;
        for top in (0..rows).step_by(256) {
            let bottom = rows.min(top + 256);
            for (column, line) in (first_column..).zip(strip.chunks_mut(rows)) {
                let source = cells[top * columns + column..].iter().step_by(columns);
                line[top..bottom].iter_mut().zip(source).for_each(|(out, &cell)| *out = cell);
            }
        }
    });
    out
}

fn gathered<T: Copy + Send + Sync>(cells: &[T], outer: &[u32], inner: &[u32], blank: T) -> Vec<T> {
    let mut out = room::filled(blank, cells.len());
    parallel::for_blocks(&mut out, inner.len(), &|first, line| {
        let source = &cells[outer[first / inner.len()] as usize..];
        line.iter_mut().zip(inner).for_each(|(out, &offset)| *out = source[offset as usize]);
    });
    out
}

/// The parts lie one after another in `cells`; deals out a run of each in turn.
fn interleaved<T: Copy + Send + Sync>(cells: &[T], runs: &[usize], blank: T) -> Vec<T> {
    let width: usize = runs.iter().sum();
    let (mut out, slices) = (room::filled(blank, cells.len()), cells.len() / width);
    parallel::for_blocks(&mut out, parallel::BLOCK.next_multiple_of(width), &|first, block| {
        let mut before = 0;
        for &run in runs.iter().filter(|&&run| run > 0) {
            let source = cells[before * slices + first / width * run..].chunks_exact(run);
            for (slice, source) in block.chunks_exact_mut(width).zip(source) {
                match source {
                    [only] => slice[before] = *only,
                    _ => slice[before..before + run].copy_from_slice(source),
                }
            }
            before += run;
        }
    });
    out
}
