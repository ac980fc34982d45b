//! Moving cells about: reshaping, transposing, joining.

use super::{Shape, Tensor, reserve, show_shape};
use crate::data::cells::rearranged;
use crate::data::{Cells, Kind, Result, number};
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
        Tensor::joined(&parts, shape, axis, monitor)
    }

    /// Joins one or more tensors of one shape along a new axis.
    pub fn stack(parts: &[&Tensor], axis: usize, monitor: &dyn Monitor) -> Result<Tensor> {
        let mut shape = parts[0].shape.clone();
        shape.insert(axis, parts.len());
        parts.iter().try_for_each(|part| check_axes(part.kind(), &shape))?;
        Tensor::joined(parts, shape, axis, monitor)
    }

    fn joined(
        parts: &[&Tensor],
        shape: Shape,
        axis: usize,
        monitor: &dyn Monitor,
    ) -> Result<Tensor> {
        let (count, slices) = (reserve(&shape, monitor)?, shape[..axis].iter().product());
        let is_interleaved = slices > 1 && count > 0;
        let numbers = parts.iter().map(|part| match &part.cells {
            Cells::Numbers(numbers) if is_interleaved => Some(&numbers[..]),
            _ => None,
        });
        if let Some(numbers) = numbers.collect::<Option<Vec<_>>>() {
            return Ok(Tensor { shape, cells: Cells::Numbers(interleaved(&numbers, slices, 0.0)) });
        }
        let mut cells = parts[0].cells.with_room(count);
        for part in &parts[1..] {
            interrupt::checkpoint();
            cells.extend(&part.cells)?;
        }
        if is_interleaved {
            // End to end, they have been given one kind.
            cells = rearranged!(&cells, |all, blank| {
                let mut rest = all;
                let own = |part: &&Tensor| rest.split_off(..part.cells.len()).unwrap_or_default();
                interleaved(&parts.iter().map(own).collect::<Vec<_>>(), slices, blank)
            });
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

/// Each part is cut into so many runs, and one run of each is dealt out in turn.
fn interleaved<T: Copy + Send + Sync>(parts: &[&[T]], slices: usize, blank: T) -> Vec<T> {
    let width: usize = parts.iter().map(|part| part.len() / slices).sum();
    let deal = |first: usize, block: &mut [T]| {
        let mut before = 0;
        for part in parts.iter().filter(|part| !part.is_empty()) {
            let run = part.len() / slices;
            let (slices, source) = (block.chunks_exact_mut(width), &part[first / width * run..]);
            match run {
                1 => slices.zip(source).for_each(|(slice, &cell)| slice[before] = cell),
                _ => slices.zip(source.chunks_exact(run)).for_each(|(slice, cells)| {
                    slice[before..before + run].copy_from_slice(cells);
                }),
            }
            before += run;
        }
    };
    let size = parallel::BLOCK.next_multiple_of(width);
    parallel::collect_blocks(slices * width, size, |block| block.map(|_| blank), deal)
}
