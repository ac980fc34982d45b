//! Matrix products by faer, on ndarray's memory without a copy.

use faer::traits::ComplexField;
use faer::{Accum, MatMut, MatRef, Par};
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, s};
use rayon::prelude::*;

use super::monitor::{Halt, Monitor};

/// Below this many multiplications, waking a second thread costs more than it saves.
const PARALLEL_WORK: usize = 1 << 20;

/// `out = scale * a @ b`, on the calling thread. Transposed and sliced views cost nothing.
pub fn multiply_into<T: ComplexField>(
    out: ArrayViewMut2<T>,
    a: ArrayView2<T>,
    b: ArrayView2<T>,
    scale: T,
) {
    faer::linalg::matmul::matmul(
        as_faer_mut(out),
        Accum::Replace,
        as_faer(a),
        as_faer(b),
        scale,
        Par::Seq,
    );
}

/// `out += scale * a @ b`, on the calling thread.
pub fn multiply_add<T: ComplexField>(
    out: ArrayViewMut2<T>,
    a: ArrayView2<T>,
    b: ArrayView2<T>,
    scale: T,
) {
    faer::linalg::matmul::matmul(
        as_faer_mut(out),
        Accum::Add,
        as_faer(a),
        as_faer(b),
        scale,
        Par::Seq,
    );
}

/// `a @ b` on all threads. The blocks depend on the shapes alone, and so does the rounding.
pub fn multiply(
    a: ArrayView2<f64>,
    b: ArrayView2<f64>,
    monitor: &dyn Monitor,
) -> Result<Array2<f64>, Halt> {
    let mut out = Array2::zeros((a.nrows(), b.ncols()));
    if a.len().saturating_mul(b.ncols()) < PARALLEL_WORK {
        multiply_into(out.view_mut(), a, b, 1.0);
        return Ok(out);
    }
    if a.ncols() > 16 * a.nrows().max(b.ncols()) {
        return multiply_in_stretches(a, b, monitor);
    }
    let rows = a.nrows().div_ceil(8).clamp(64, 512);
    let blocks: Vec<_> = out.axis_chunks_iter_mut(Axis(0), rows).collect();
    blocks.into_par_iter().enumerate().try_for_each(|(index, block)| {
        let first = index * rows;
        let part = a.slice(s![first..first + block.nrows(), ..]);
        multiply_into(block, part, b, 1.0);
        monitor.check()
    })?;
    Ok(out)
}

/// For a small result of long sums, such as a Gram matrix: the sums are shared out, not the result.
fn multiply_in_stretches(
    a: ArrayView2<f64>,
    b: ArrayView2<f64>,
    monitor: &dyn Monitor,
) -> Result<Array2<f64>, Halt> {
    let length = a.ncols().div_ceil(16);
    let stretches: Vec<_> =
        a.axis_chunks_iter(Axis(1), length).zip(b.axis_chunks_iter(Axis(0), length)).collect();
    let empty = || Array2::zeros((a.nrows(), b.ncols()));
    let parts = stretches.into_par_iter().map(|(a, b)| {
        let mut part = empty();
        multiply_into(part.view_mut(), a, b, 1.0);
        monitor.check().map(|()| part)
    });
    Ok(parts.collect::<Result<Vec<_>, Halt>>()?.into_iter().fold(empty(), |sum, part| sum + part))
}

/// The same cells, as faer sees a matrix.
pub fn as_faer<T>(view: ArrayView2<'_, T>) -> MatRef<'_, T> {
    let (strides, (rows, columns)) = (view.strides(), view.dim());
    // SAFETY: the pointer, shape and strides describe exactly the cells that `view` borrows, for as
    // long. faer's safe constructors take whole slices only, so a block of columns would need a copy.
    unsafe { MatRef::from_raw_parts(view.as_ptr(), rows, columns, strides[0], strides[1]) }
}

pub fn as_faer_mut<T>(mut view: ArrayViewMut2<'_, T>) -> MatMut<'_, T> {
    let (down, across, (rows, columns)) = (view.strides()[0], view.strides()[1], view.dim());
    // SAFETY: as in `as_faer`; the view is consumed, so the borrow stays exclusive.
    unsafe { MatMut::from_raw_parts_mut(view.as_mut_ptr(), rows, columns, down, across) }
}

/// A row-major copy of a faer matrix.
pub fn from_faer(matrix: MatRef<'_, f64>) -> Array2<f64> {
    Array2::from_shape_fn(matrix.shape(), |(row, column)| matrix[(row, column)])
}
