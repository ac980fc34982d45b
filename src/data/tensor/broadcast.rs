//! Lining up two tensors of different shapes, as NumPy does, and walking them together.

use std::ops::Range;

use smallvec::smallvec;

use super::{Shape, Tensor, reserve, show_shape};
use crate::data::{Cells, Result};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::exec::parallel;
use crate::kernels::simd::vectorized;
use crate::syntax::error;

/// Cells with their shape.
pub type Shaped<'a, T> = (&'a [usize], &'a [T]);

/// The shape that two shapes broadcast to, if the budget has room for it.
pub fn common_shape(a: &[usize], b: &[usize], monitor: &dyn Monitor) -> Result<Shape> {
    if a == b || b.is_empty() {
        return Ok(a.into());
    }
    if let ([rows, 1], [length]) | ([length], [rows, 1]) = (a, b)
        && rows == length
        && *rows > 1
    {
        return Err(error!(
            "a {rows} × 1 matrix and a vector of {rows} would give a {rows} × {rows} matrix"
        )
        .hint("to pair them cell by cell, make the matrix a vector with `flatten(m)`")
        .hint("to get all pairs, make the vector a row with `reshape(v, [1, -1])`"));
    }
    let (long, short) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let mut shape = Shape::from(long);
    for (length, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        if *length == 1 {
            *length = other;
        } else if other != 1 && other != *length {
            return Err(error!("the shapes {} and {} do not match", show_shape(a), show_shape(b))
                .hint("compared from the last axis, lengths must be equal or one of them 1"));
        }
    }
    reserve(&shape, monitor)?;
    Ok(shape)
}

/// `combine` of each pair of cells. `shape` is the operands' common shape.
pub fn zip<A: Copy + Sync, B: Copy + Sync, C: Copy + Default + Send + Sync>(
    shape: &[usize],
    a: Shaped<A>,
    b: Shaped<B>,
    combine: impl Fn(A, B) -> C + Sync,
) -> Vec<C> {
    let visit = |out: &mut [C], runs: [Run; 2]| {
        vectorized!(_ => match runs {
            [Run::Each(i), Run::Each(j)] => {
                for (out, (&a, &b)) in out.iter_mut().zip(a.1[i..].iter().zip(&b.1[j..])) {
                    *out = combine(a, b);
                }
            }
            [Run::Each(i), Run::Same(j)] => {
                let b = b.1[j];
                for (out, &a) in out.iter_mut().zip(&a.1[i..]) {
                    *out = combine(a, b);
                }
            }
            [Run::Same(i), Run::Each(j)] => {
                let a = a.1[i];
                for (out, &b) in out.iter_mut().zip(&b.1[j..]) {
                    *out = combine(a, b);
                }
            }
            [Run::Same(i), Run::Same(j)] => out.fill(combine(a.1[i], b.1[j])),
        })
    };
    collect_runs(&Walk::new(shape, [a.0, b.0]), &visit)
}

fn collect_runs<C: Copy + Default + Send>(walk: &Walk, visit: Visit<C>) -> Vec<C> {
    let (blanks, size) = (|block: Range<usize>| block.map(|_| C::default()), walk.block_of::<C>());
    parallel::collect_blocks(walk.total, size, blanks, |first, block| {
        walk.visit(first, block, visit)
    })
}

/// Like `zip`, but writes over the first operand, which already has the common shape.
pub fn update(
    shape: &[usize],
    cells: &mut [f64],
    other: Shaped<f64>,
    combine: impl Fn(f64, f64) -> f64 + Sync,
) {
    let walk = Walk::new(shape, [shape, other.0]);
    let visit = |cells: &mut [f64], [_, run]: [Run; 2]| {
        vectorized!(_ => match run {
            Run::Each(j) => {
                for (a, &b) in cells.iter_mut().zip(&other.1[j..]) {
                    *a = combine(*a, b);
                }
            }
            Run::Same(j) => {
                let b = other.1[j];
                for a in cells {
                    *a = combine(*a, b);
                }
            }
        })
    };
    parallel::for_blocks(cells, walk.block_of::<f64>(), &|first, block| {
        walk.visit(first, block, &visit)
    });
}

/// For each cell of `shape`, the position of the cell of `tensor` that lands there.
pub fn sources(tensor: &Tensor, shape: &[usize]) -> Vec<u32> {
    let positions: Vec<u32> = (0..tensor.cells.len() as u32).collect();
    zip(shape, (tensor.shape(), &positions), (&[], &[()]), |position, ()| position)
}

/// The cells of `tensor`, repeated to fill `shape`.
pub fn spread(tensor: &Tensor, shape: &[usize]) -> Cells {
    if tensor.shape() == shape {
        tensor.cells.clone()
    } else {
        tensor.cells.take(&sources(tensor, shape))
    }
}

/// What an operand gives to a run of neighbouring result cells.
#[derive(Clone, Copy)]
enum Run {
    /// Its own neighbouring cells, from this position.
    Each(usize),
    /// This one cell throughout.
    Same(usize),
}

type Visit<'a, C> = &'a (dyn Fn(&mut [C], [Run; 2]) + Sync);

/// The way through a result, and through its two operands beside it.
struct Walk<'s> {
    shape: &'s [usize],
    total: usize,
    counts: [usize; 2],
    /// None are needed if each operand has all the cells or only one.
    strides: Option<[Shape; 2]>,
}

impl<'s> Walk<'s> {
    fn new(shape: &'s [usize], operands: [&[usize]; 2]) -> Self {
        let total = shape.iter().product();
        let counts = operands.map(|operand| operand.iter().product::<usize>());
        let is_flat = total == 0 || counts.iter().all(|&count| count == total || count == 1);
        let strides =
            (!is_flat).then(|| operands.map(|operand| strides_within(operand, shape.len())));
        Walk { shape, total, counts, strides }
    }

    /// With strides, a block is whole rows.
    fn block_of<C>(&self) -> usize {
        let row = self.strides.as_ref().and(self.shape.last());
        parallel::block_of::<C>().next_multiple_of(*row.unwrap_or(&1))
    }

    /// Visits the runs of a block of the result that starts at cell `first`.
    fn visit<C>(&self, first: usize, block: &mut [C], visit: Visit<C>) {
        let Some((strides, (&width, outer))) = self.strides.as_ref().zip(self.shape.split_last())
        else {
            let run = |count| if count == self.total { Run::Each(first) } else { Run::Same(0) };
            return visit(block, self.counts.map(run));
        };
        for (row, cells) in (first / width..).zip(block.chunks_mut(width)) {
            let (mut rest, mut starts) = (row, [0, 0]);
            for (axis, &length) in outer.iter().enumerate().rev() {
                let index = if axis == 0 { rest } else { rest % length };
                rest /= length;
                starts = [0, 1].map(|side| starts[side] + index * strides[side][axis]);
            }
            let run = |side: usize| match strides[side][outer.len()] {
                0 => Run::Same(starts[side]),
                _ => Run::Each(starts[side]),
            };
            visit(cells, [0, 1].map(run));
        }
    }
}

/// Row-major strides among `axes` axes; 0 along an axis that is repeated.
fn strides_within(shape: &[usize], axes: usize) -> Shape {
    let mut strides: Shape = smallvec![0; axes];
    let mut step = 1;
    for (stride, &length) in strides.iter_mut().rev().zip(shape.iter().rev()) {
        *stride = if length == 1 { 0 } else { step };
        step *= length;
    }
    strides
}
