//! Matrix products (GEMM and GEMV) by faer, on ndarray's memory without a copy.

use faer::traits::ComplexField;
use faer::{Accum, MatMut, MatRef, Par};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};
use rayon::prelude::*;

use crate::kernels::exec::interrupt;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::par_map;
use crate::kernels::simd::{dot, vectorized};

/// Below this many multiplications with a vector, waking a second thread costs more than it saves.
const PARALLEL_WORK: usize = 1 << 19;
/// So many columns cost no more than one, since each cell that is fetched serves them all.
const REUSE: usize = 8;
/// The longest side of one thread's part of a result, and the terms that are added to it at a time.
/// A larger part copies its operands less often.
const TILE: usize = 1024;
const DEPTH: usize = 512;
/// faer's kernels take 12 or 24 columns at a time, and a remainder costs nearly as much.
const KERNEL_COLUMNS: usize = 24;
/// A result is cut into at least this many parts, unless their longer side would fall below this.
const TILES: usize = 8;
const LEAST_SIDE: usize = 48;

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

/// `a @ b` on the calling thread, with checkpoints.
pub(super) fn product(a: ArrayView2<f64>, b: ArrayView2<f64>) -> Array2<f64> {
    let mut out = Array2::zeros((a.nrows(), b.ncols()));
    for (a, b) in a.axis_chunks_iter(Axis(1), DEPTH).zip(b.axis_chunks_iter(Axis(0), DEPTH)) {
        interrupt::checkpoint();
        multiply_add(out.view_mut(), a, b, 1.0);
    }
    out
}

/// `a @ b` on all threads. The blocks depend on the shapes alone, and so does the rounding.
pub fn multiply(
    a: ArrayView2<f64>,
    b: ArrayView2<f64>,
    monitor: &dyn Monitor,
) -> Result<Array2<f64>, Halt> {
    let mut out = Array2::zeros((a.nrows(), b.ncols()));
    if a.len().saturating_mul(b.ncols().div_ceil(REUSE)) < PARALLEL_WORK {
        return write_product(out.view_mut(), a, b, monitor).map(|()| out);
    }
    // Bands of a transposed matrix's rows would lie apart in memory.
    let sums_rows = b.ncols() == 1 && a.t().is_standard_layout() && a.ncols() >= DEPTH;
    if sums_rows || a.ncols() > 16 * a.nrows().max(b.ncols()) {
        return multiply_split_k(a, b, monitor);
    }
    let [rows, columns] = tile_of([a.nrows(), b.ncols()]);
    let mut bands: Vec<_> = out.axis_chunks_iter_mut(Axis(0), rows).collect();
    let tiles = bands.iter_mut().zip(a.axis_chunks_iter(Axis(0), rows)).flat_map(|(band, a)| {
        let parts = band.axis_chunks_iter_mut(Axis(1), columns);
        parts.zip(b.axis_chunks_iter(Axis(1), columns)).map(move |(part, b)| (part, a, b))
    });
    par_map(tiles, usize::MAX, |(part, a, b)| write_product(part, a, b, monitor))?;
    Ok(out)
}

/// The height and width of the parts of a result. The nearer to square, the less they copy.
fn tile_of(result: [usize; 2]) -> [usize; 2] {
    let mut cuts = result.map(|side| side.div_ceil(TILE));
    loop {
        let [rows, columns] = [0, 1].map(|axis| result[axis].div_ceil(cuts[axis]));
        if cuts[0] * cuts[1] >= TILES || rows.max(columns) < 2 * LEAST_SIDE {
            return [rows, columns.next_multiple_of(KERNEL_COLUMNS)];
        }
        cuts[usize::from(columns > rows)] *= 2;
    }
}

/// `a @ b` over the zeros of `out`, in steps short enough to be interrupted.
fn write_product(
    mut out: ArrayViewMut2<f64>,
    a: ArrayView2<f64>,
    b: ArrayView2<f64>,
    monitor: &dyn Monitor,
) -> Result<(), Halt> {
    // faer's products with a vector run at half the speed of memory when the rows are short.
    if let (1, Some(vector), Some(out)) = (b.ncols(), b.as_slice(), out.as_slice_mut()) {
        if let Some(rows) = a.as_slice() {
            vectorized!(simd => add_dots(simd, rows, vector, out));
            return monitor.check();
        }
        if let Some(rows) = a.t().as_slice() {
            vectorized!(simd => add_multiples(simd, rows, vector, out));
            return monitor.check();
        }
    }
    let depth = DEPTH.max(TILE * TILE / out.len().max(1));
    let steps = a.axis_chunks_iter(Axis(1), depth).zip(b.axis_chunks_iter(Axis(0), depth));
    for (step, (a, b)) in steps.enumerate() {
        // A fresh page that is read before it is written has to be fetched from the system twice.
        let multiply = if step == 0 { multiply_into } else { multiply_add };
        multiply(out.view_mut(), a, b, 1.0);
        monitor.check()?;
    }
    Ok(())
}

/// Adds each row's inner product with `vector` to its cell of `out`.
#[simd]
fn add_dots<S: Simd>(simd: S, rows: &[f64], vector: &[f64], out: &mut [f64]) {
    for (out, row) in out.iter_mut().zip(rows.chunks_exact(vector.len().max(1))) {
        *out += dot(simd, row, vector);
    }
}

/// Adds each row times its weight to `out`, four rows for each time that `out` is read and written.
#[simd]
fn add_multiples<S: Simd>(simd: S, rows: &[f64], weights: &[f64], out: &mut [f64]) {
    let (fours, others) = weights.as_chunks::<4>();
    let (first, last) = rows.split_at(4 * fours.len() * out.len());
    for (rows, &weights) in first.chunks_exact(4 * out.len().max(1)).zip(fours) {
        add_few(simd, rows, weights, out);
    }
    for (row, &weight) in last.chunks_exact(out.len().max(1)).zip(others) {
        add_few(simd, row, [weight], out);
    }
}

#[inline(always)]
fn add_few<S: Simd, const ROWS: usize>(
    simd: S,
    cells: &[f64],
    weights: [f64; ROWS],
    out: &mut [f64],
) {
    let (width, lanes) = (out.len(), S::f64s::LEN);
    // `array::from_fn` would stay a call.
    let mut rows = [&cells[..0]; ROWS];
    for (index, row) in rows.iter_mut().enumerate() {
        *row = &cells[index * width..][..width];
    }
    let mut at = 0;
    while at + lanes <= width {
        let mut sum = S::f64s::from_slice(simd, &out[at..at + lanes]);
        for row in 0..ROWS {
            sum = S::f64s::from_slice(simd, &rows[row][at..at + lanes]).mul_add(weights[row], sum);
        }
        sum.store_slice(&mut out[at..at + lanes]);
        at += lanes;
    }
    for at in at..width {
        out[at] += (0..ROWS).map(|row| rows[row][at] * weights[row]).sum::<f64>();
    }
}

/// For a small result of long sums, such as a Gram matrix: threads split the sums, not the result.
fn multiply_split_k(
    a: ArrayView2<f64>,
    b: ArrayView2<f64>,
    monitor: &dyn Monitor,
) -> Result<Array2<f64>, Halt> {
    let length = a.ncols().div_ceil(16);
    let slices: Vec<_> =
        a.axis_chunks_iter(Axis(1), length).zip(b.axis_chunks_iter(Axis(0), length)).collect();
    let empty = || Array2::zeros((a.nrows(), b.ncols()));
    let parts = slices.into_par_iter().map(|(a, b)| {
        let mut part = empty();
        write_product(part.view_mut(), a, b, monitor).map(|()| part)
    });
    Ok(parts.collect::<Result<Vec<_>, Halt>>()?.into_iter().fold(empty(), |sum, part| sum + part))
}

/// The same cells, as faer sees a matrix.
#[allow(unsafe_code)]
pub fn as_faer<T>(view: ArrayView2<'_, T>) -> MatRef<'_, T> {
    let (strides, (rows, columns)) = (view.strides(), view.dim());
    // SAFETY: the pointer, shape and strides describe exactly the cells that `view` borrows, for as
    // long. faer's safe constructors take whole slices only, so a block of columns would need a copy.
    unsafe { MatRef::from_raw_parts(view.as_ptr(), rows, columns, strides[0], strides[1]) }
}

#[allow(unsafe_code)]
pub fn as_faer_mut<T>(mut view: ArrayViewMut2<'_, T>) -> MatMut<'_, T> {
    let (down, across, (rows, columns)) = (view.strides()[0], view.strides()[1], view.dim());
    // SAFETY: as in `as_faer`; the view is consumed, so the borrow stays exclusive.
    unsafe { MatMut::from_raw_parts_mut(view.as_mut_ptr(), rows, columns, down, across) }
}

/// A row-major copy of a faer matrix.
pub fn from_faer(matrix: MatRef<'_, f64>) -> Array2<f64> {
    Array2::from_shape_fn(matrix.shape(), |(row, column)| matrix[(row, column)])
}
