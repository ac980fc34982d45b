//! Moving cells about: reshaping, transposing, joining.

use ndarray::ArrayViewD;

use super::{Shape, Tensor, reserve, show_shape};
use crate::data::cells::rearranged;
use crate::data::{Kind, Result, number, parallel};
use crate::kernels::monitor::Monitor;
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
            _ => rearranged!(&self.cells, |cells, _| {
                let view = ArrayViewD::from_shape(self.shape(), cells)
                    .expect("the shape counts the cells");
                view.permuted_axes(order).iter().copied().collect()
            }),
        };
        Tensor { shape, cells }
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
        reserve(&shape, monitor)?;
        let mut cells = first.cells.clone();
        parts[1..].iter().try_for_each(|part| cells.extend(&part.cells))?;
        let (outer, run) =
            (shape[..axis].iter().product::<usize>(), shape[axis + 1..].iter().product::<usize>());
        if outer > 1 {
            // The parts lie one after another; deal their slices out in turn.
            let mut starts = Vec::with_capacity(outer * shape[axis]);
            for slice in 0..outer {
                let mut offset = 0;
                for part in &parts {
                    let length = part.shape[axis];
                    starts.extend(
                        (0..length).map(|index| (offset + (slice * length + index) * run) as u32),
                    );
                    offset += part.cells.len();
                }
            }
            cells = cells.take_runs(&starts, run);
        }
        Ok(Tensor { shape, cells })
    }
}

/// Works on strips of columns, so that each cache line that is read is used whole.
fn transposed<T: Copy + Send + Sync>(cells: &[T], rows: usize, columns: usize, blank: T) -> Vec<T> {
    const STRIP: usize = 16;
    let mut out = vec![blank; cells.len()];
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
