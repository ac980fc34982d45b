//! Means, covariances and correlations, from centred cross-products in one pass over the rows.
//!
//! Rows are measured from a guess at their mean, so that a large offset costs no digits and a
//! constant column gives exact zeros. What the guess missed is taken out afterwards. A column that
//! is constant but for rounding gives exact zeros too.

use std::ops::Range;

use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, Par};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

use super::descriptive::is_negligible;
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::{blocks, par_map};
use crate::kernels::linalg::products::{as_faer, as_faer_mut};
use crate::kernels::simd::panels::row;
use crate::kernels::simd::vectorized;

/// The rows that are centred and then multiplied together while they are in the cache.
const BLOCK: usize = 128;
const MAX_STRIPES: usize = 16;
/// The rows of each class that the guess at its mean comes from.
const GUESS_ROWS: usize = 64;
/// A guess that inflates a sum of squares more than this has cost digits, and is replaced.
const MAX_INFLATION: f64 = 64.0;
/// Sums of squares outside this range have lost digits, or would overflow in later arithmetic.
const SAFE_SQUARES: Range<f64> = 1e-280..1e300;

/// The rows to be summarised.
#[derive(Clone, Copy, Debug)]
pub struct Sample<'a> {
    pub x: ArrayView2<'a, f64>,
    /// Counts as one more column, after those of `x`.
    pub target: Option<&'a [f64]>,
    /// None is negative, and some are positive.
    pub weights: Option<&'a [f64]>,
}

/// Each row's class, below `count`.
#[derive(Clone, Copy, Debug)]
pub struct Classes<'a> {
    pub codes: &'a [u32],
    pub count: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Moments {
    /// The sum of the weights, or else the number of rows.
    pub weight: f64,
    pub means: Array1<f64>,
    /// Weighted sums of products of the deviations from the means.
    pub products: Array2<f64>,
}

/// Every row measured from the mean of its own class.
#[derive(Clone, Debug, PartialEq)]
pub struct Pooled {
    pub counts: Array1<f64>,
    /// Classes × columns.
    pub means: Array2<f64>,
    pub products: Array2<f64>,
}

/// The rows themselves, each less the mean of its class: for data too wide for its cross-products.
#[derive(Clone, Debug, PartialEq)]
pub struct Centred {
    pub counts: Array1<f64>,
    /// Classes × columns.
    pub means: Array2<f64>,
    pub deviations: Array2<f64>,
    /// Each column's sum of squared deviations.
    pub squares: Array1<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, derive_more::From)]
pub enum Error {
    /// The column's deviations are too large or too small to be squared.
    OutOfRange { column: usize },
    #[from]
    Halted(Halt),
}

pub fn overall(sample: Sample, monitor: &dyn Monitor) -> Result<Moments, Error> {
    Ok(Pass { sample, classes: None, tables: 1 }.run(monitor)?.into_moments().swap_remove(0))
}

pub fn by_class(
    x: ArrayView2<f64>,
    classes: Classes,
    monitor: &dyn Monitor,
) -> Result<Vec<Moments>, Error> {
    let pass = Pass { sample: Sample::of(x.view()), classes: Some(classes), tables: classes.count };
    Ok(pass.run(monitor)?.into_moments())
}

pub fn pooled(
    x: ArrayView2<f64>,
    classes: Classes,
    monitor: &dyn Monitor,
) -> Result<Pooled, Error> {
    let pass = Pass { sample: Sample::of(x.view()), classes: Some(classes), tables: 1 };
    let Summary { weights, means, mut tables } = pass.run(monitor)?;
    Ok(Pooled { counts: weights, means, products: tables.swap_remove(0) })
}

/// Without `classes`, the rows are all of one. Each class has a row.
pub fn centred(
    x: ArrayView2<f64>,
    classes: Option<Classes>,
    monitor: &dyn Monitor,
) -> Result<Centred, Error> {
    let pass = Pass { sample: Sample::of(x.view()), classes, tables: 0 };
    monitor.reserve(8.0 * (x.nrows() + 2 * pass.class_count()) as f64 * x.ncols() as f64)?;
    let (origins, mut deviations) = (pass.guess_means(), Array2::zeros(x.dim()));
    let Summary { weights: mut counts, means: mut sums, .. } = pass.nothing();
    for (position, mut cells) in deviations.outer_iter_mut().enumerate() {
        monitor.check()?;
        let class = pass.class_of(position);
        cells.assign(&(&x.row(position) - &origins.row(class)));
        sums.row_mut(class).scaled_add(1.0, &cells);
        counts[class] += 1.0;
    }
    let offsets = sums / counts.view().insert_axis(Axis(1));
    let mut squares = Array1::zeros(x.ncols());
    for (position, mut cells) in deviations.outer_iter_mut().enumerate() {
        monitor.check()?;
        cells -= &offsets.row(pass.class_of(position));
        squares += &cells.pow2();
    }
    check_range(squares.view(), |column| {
        deviations.column(column).iter().any(|&cell| cell != 0.0)
    })?;
    let means = origins + offsets;
    for column in 0..x.ncols() {
        if is_constant(squares[column], counts.view(), means.column(column)) {
            squares[column] = 0.0;
            deviations.column_mut(column).fill(0.0);
        }
    }
    Ok(Centred { counts, means, deviations, squares })
}

/// At most a few ranges that cover the rows, each worth a thread and a result of `least` rows.
pub fn stripes(rows: usize, least: usize) -> impl Iterator<Item = Range<usize>> {
    let count = (rows / least.max(8 * BLOCK)).clamp(1, MAX_STRIPES);
    blocks(rows, rows.div_ceil(1 << count.ilog2()).max(1))
}

impl<'a> Sample<'a> {
    pub fn of(x: ArrayView2<'a, f64>) -> Self {
        Self { x, target: None, weights: None }
    }

    pub fn width(&self) -> usize {
        self.x.ncols() + usize::from(self.target.is_some())
    }

    #[inline(always)]
    pub fn weight(&self, position: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[position])
    }

    /// Writes a row, with its target, less `origin`.
    #[inline(always)]
    pub fn deviations(&self, position: usize, origin: &[f64], out: &mut [f64]) {
        for ((out, cell), origin) in out.iter_mut().zip(row(self.x, position)).zip(origin) {
            *out = cell - origin;
        }
        if let Some(target) = self.target {
            out[self.x.ncols()] = target[position] - origin[self.x.ncols()];
        }
    }
}

impl Classes<'_> {
    /// The rows in each class.
    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.count];
        self.codes.iter().for_each(|&code| sizes[code as usize] += 1);
        sizes
    }

    /// The weight of each class, where by default a row has 1.
    pub fn totals(&self, weights: Option<&[f64]>) -> Vec<f64> {
        let mut totals = vec![0.0; self.count];
        for (row, &code) in self.codes.iter().enumerate() {
            totals[code as usize] += weights.map_or(1.0, |weights| weights[row]);
        }
        totals
    }
}

impl Moments {
    /// Over n − 1.
    pub fn covariance(&self) -> Array2<f64> {
        &self.products / (self.weight - 1.0)
    }

    /// NaN for a constant column.
    pub fn correlation(&self) -> Array2<f64> {
        let lengths = self.products.diag().mapv(f64::sqrt);
        Array2::from_shape_fn(self.products.dim(), |(i, j)| match self.products[[i, j]] {
            squares if i == j && squares > 0.0 => 1.0,
            product => (product / (lengths[i] * lengths[j])).clamp(-1.0, 1.0),
        })
    }

    /// The moments of the same rows as if their means were known to be zero.
    pub fn about_zero(mut self) -> Result<Self, Error> {
        for ((i, j), product) in self.products.indexed_iter_mut() {
            *product += self.weight * (self.means[i] * self.means[j]);
        }
        check_range(self.products.diag(), |column| self.means[column] != 0.0)?;
        self.means.fill(0.0);
        Ok(self)
    }
}

/// A column that `varies` cannot have squares of 0.
pub fn check_range(squares: ArrayView1<f64>, varies: impl Fn(usize) -> bool) -> Result<(), Error> {
    let is_lost = |&column: &usize| match squares[column] {
        0.0 => varies(column),
        squares => !SAFE_SQUARES.contains(&squares),
    };
    (0..squares.len()).find(is_lost).map_or(Ok(()), |column| Err(Error::OutOfRange { column }))
}

/// Whether a column's sum of `squares`, about the `means` of classes with these `weights`, is only
/// rounding error.
fn is_constant(squares: f64, weights: ArrayView1<f64>, means: ArrayView1<f64>) -> bool {
    let total = weights.sum();
    let size = weights.iter().zip(means).map(|(weight, mean)| weight / total * mean.abs()).sum();
    is_negligible((squares / total).sqrt(), size)
}

struct Pass<'a, 'b> {
    sample: Sample<'a>,
    classes: Option<Classes<'b>>,
    /// The tables of products: one in all, or one for each class.
    tables: usize,
}

/// A weight and a row of means for each class. Before `recentre`, the means are sums of deviations
/// and only the tables' lower halves are filled.
struct Summary {
    weights: Array1<f64>,
    means: Array2<f64>,
    tables: Vec<Array2<f64>>,
}

impl Pass<'_, '_> {
    fn run(&self, monitor: &dyn Monitor) -> Result<Summary, Error> {
        let mut origins = self.guess_means();
        let mut summary = self.add_up(origins.view(), monitor)?;
        if summary.recentre(&origins)? > MAX_INFLATION {
            origins = summary.means;
            summary = self.add_up(origins.view(), monitor)?;
            summary.recentre(&origins)?;
        }
        summary.clear_constant_columns();
        Ok(summary)
    }

    fn class_count(&self) -> usize {
        self.classes.map_or(1, |classes| classes.count)
    }

    #[inline(always)]
    fn class_of(&self, position: usize) -> usize {
        self.classes.map_or(0, |classes| classes.codes[position] as usize)
    }

    /// Running means of each class's first rows, which are exact while a column is constant.
    fn guess_means(&self) -> Array2<f64> {
        let mut means = Array2::zeros((self.class_count(), self.sample.width()));
        let mut deviations = vec![0.0; self.sample.width()];
        let mut seen = vec![0; self.class_count()];
        let mut wanted = GUESS_ROWS * self.class_count();
        for position in 0..self.sample.x.nrows() {
            let class = self.class_of(position);
            if seen[class] < GUESS_ROWS && self.sample.weight(position) > 0.0 {
                (seen[class], wanted) = (seen[class] + 1, wanted - 1);
                self.sample.deviations(position, row(means.view(), class), &mut deviations);
                means
                    .row_mut(class)
                    .scaled_add(1.0 / seen[class] as f64, &ndarray::aview1(&deviations));
            } else if wanted == 0 {
                break;
            }
        }
        means
    }

    fn add_up(&self, origins: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Summary, Halt> {
        let (rows, width) = (self.sample.x.nrows(), self.sample.width());
        let stripes: Vec<_> = stripes(rows, 4 * self.tables * width.max(BLOCK)).collect();
        let tables = (stripes.len().max(1) * self.tables) as f64;
        monitor.reserve(8.0 * tables * width as f64 * (width + BLOCK.min(rows)) as f64)?;
        let work = (rows * width).saturating_mul(1 + width / 16);
        let parts = par_map(
            stripes.into_iter(),
            work,
            |stripe| vectorized!(simd => add_stripe(simd, self, origins, stripe, monitor)),
        )?;
        Ok(parts.into_iter().reduce(Summary::merge).unwrap_or_else(|| self.nothing()))
    }

    fn nothing(&self) -> Summary {
        let (classes, width) = (self.class_count(), self.sample.width());
        Summary {
            weights: Array1::zeros(classes),
            means: Array2::zeros((classes, width)),
            tables: (0..self.tables).map(|_| Array2::zeros((width, width))).collect(),
        }
    }
}

#[simd]
fn add_stripe<S: Simd>(
    _simd: S,
    pass: &Pass,
    origins: ArrayView2<f64>,
    stripe: Range<usize>,
    monitor: &dyn Monitor,
) -> Result<Summary, Halt> {
    let (mut summary, width) = (pass.nothing(), pass.sample.width());
    let sums = summary.means.as_slice_mut().expect("a new array is row-major");
    let mut waiting = vec![(0, vec![0.0; BLOCK.min(stripe.len()) * width]); pass.tables];
    for position in stripe {
        let (class, weight) = (pass.class_of(position), pass.sample.weight(position));
        let table = class.min(pass.tables - 1);
        let (filled, block) = &mut waiting[table];
        let cells = &mut block[*filled * width..][..width];
        pass.sample.deviations(position, row(origins, class), cells);
        let root = weight.sqrt();
        for (sum, cell) in sums[class * width..].iter_mut().zip(cells) {
            *sum += weight * *cell;
            *cell *= root;
        }
        summary.weights[class] += weight;
        *filled += 1;
        if *filled == BLOCK {
            add_products(&mut summary.tables[table], block, std::mem::take(filled));
            monitor.check()?;
        }
    }
    for (table, (filled, block)) in summary.tables.iter_mut().zip(waiting) {
        add_products(table, &block, filled);
    }
    monitor.check()?;
    Ok(summary)
}

/// Adds the cross-products of the block's first `rows` to the lower half of the table.
fn add_products(table: &mut Array2<f64>, block: &[f64], rows: usize) {
    let block = ArrayView2::from_shape((rows, table.ncols()), block).expect("the rows are there");
    triangular::matmul(
        as_faer_mut(table.view_mut().reversed_axes()),
        BlockStructure::TriangularUpper,
        Accum::Add,
        as_faer(block.t()),
        BlockStructure::Rectangular,
        as_faer(block),
        BlockStructure::Rectangular,
        1.0,
        Par::Seq,
    );
}

impl Summary {
    fn merge(mut self, other: Self) -> Self {
        self.weights += &other.weights;
        self.means += &other.means;
        self.tables.iter_mut().zip(&other.tables).for_each(|(table, other)| *table += other);
        self
    }

    /// Moves from `origins` to the true means. Gives the most that a sum of squares shrank by.
    fn recentre(&mut self, origins: &Array2<f64>) -> Result<f64, Error> {
        let (mut inflation, per_table) = (1.0_f64, self.weights.len() / self.tables.len());
        for (index, table) in self.tables.iter_mut().enumerate() {
            let classes = index * per_table..(index + 1) * per_table;
            let sums = self.means.slice(s![classes.clone(), ..]);
            check_range(table.diag(), |column| sums.column(column).iter().any(|&sum| sum != 0.0))?;
            let before = table.diag().to_owned();
            for class in classes.filter(|&class| self.weights[class] > 0.0) {
                let (mut offsets, weight) = (self.means.row_mut(class), self.weights[class]);
                offsets /= weight;
                for (mut products, offset) in table.outer_iter_mut().zip(&offsets) {
                    products.scaled_add(-weight * offset, &offsets);
                }
            }
            for i in 0..table.nrows() {
                table[[i, i]] = table[[i, i]].max(0.0);
                inflation = inflation.max(before[i] / table[[i, i]]);
                (0..i).for_each(|j| table[[j, i]] = table[[i, j]]);
            }
        }
        self.means += origins;
        Ok(inflation)
    }

    fn clear_constant_columns(&mut self) {
        let per_table = self.weights.len() / self.tables.len();
        let weights = self.weights.axis_chunks_iter(Axis(0), per_table);
        let classes = weights.zip(self.means.axis_chunks_iter(Axis(0), per_table));
        for (table, (weights, means)) in self.tables.iter_mut().zip(classes) {
            for (column, means) in means.columns().into_iter().enumerate() {
                if is_constant(table[[column, column]], weights, means) {
                    table.row_mut(column).fill(0.0);
                    table.column_mut(column).fill(0.0);
                }
            }
        }
    }

    fn into_moments(self) -> Vec<Moments> {
        let of_class = |(class, products)| Moments {
            weight: self.weights[class],
            means: self.means.row(class).to_owned(),
            products,
        };
        self.tables.into_iter().enumerate().map(of_class).collect()
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{array, aview1, concatenate};

    use super::*;
    use crate::kernels::exec::monitor::{Strict, Unwatched};
    use crate::kernels::exec::parallel::testing::on_threads;
    use crate::kernels::fixtures::{assert_close, normal};

    fn plainly(x: &Array2<f64>, weights: &Array1<f64>) -> Array2<f64> {
        let centred = x - weights.dot(x) / weights.sum();
        (&centred.t() * weights).dot(&centred)
    }

    #[test]
    fn weights_and_target_match_the_definition_on_any_threads() {
        let (x, y) = (normal(40_000, 13, 1), normal(40_000, 1, 2));
        let weights = normal(40_000, 1, 3).column(0).mapv(|w| w.max(0.0));
        let sample = Sample { x: x.view(), target: y.as_slice(), weights: weights.as_slice() };
        let found = on_threads(1, || overall(sample, &Unwatched)).unwrap();
        assert_close(&found.products, &plainly(&concatenate![Axis(1), x, y], &weights), 1e-9);
        assert_eq!(on_threads(2, || overall(sample, &Unwatched)), Ok(found));
        assert_eq!(overall(sample, &Strict::STOPPED), Err(Halt::Interrupted.into()));
    }

    #[test]
    fn classes_match_the_definition() {
        let (x, codes) = (normal(3000, 4, 1), [0, 1, 1].repeat(1000));
        let classes = Classes { codes: &codes, count: 2 };
        let apart = by_class(x.view(), classes, &Unwatched).unwrap();
        assert_close(&apart[1].products, &plainly(&x, &aview1(&codes).mapv(f64::from)), 1e-10);
        let together = pooled(x.view(), classes, &Unwatched).unwrap();
        assert_close(&together.products, &(&apart[0].products + &apart[1].products), 1e-10);
    }

    #[test]
    fn offsets_and_misleading_first_rows_cost_no_digits() {
        let mut x = normal(500, 2, 1).round();
        x.column_mut(1).fill(0.1);
        x.slice_mut(s![..100, 0]).fill(1e7);
        let weights = Array1::from_shape_fn(500, |row| if row < 100 { 1e-20 } else { 1.0 });
        let far = &x + &array![1e9, 0.0];
        let sample = Sample { weights: weights.as_slice(), ..Sample::of(far.view()) };
        let found = overall(sample, &Unwatched).unwrap().products;
        assert_close(&found, &plainly(&x, &weights), 1e-12);
        assert_eq!(found[[1, 1]], 0.0);
    }

    #[test]
    fn a_column_that_differs_only_by_rounding_is_constant() {
        let cell = |(i, j): (usize, usize)| {
            [[0.3, 0.1 + 0.2][i % 2], 1.7e12 + (i % 2) as f64, 1e-30 * (i % 2) as f64][j]
        };
        let (x, codes) = (Array2::from_shape_fn((90, 3), cell), [0, 1, 2].repeat(30));
        let classes = Classes { codes: &codes, count: 3 };
        let tables = [
            overall(Sample::of(x.view()), &Unwatched).unwrap().products,
            pooled(x.view(), classes, &Unwatched).unwrap().products,
            by_class(x.view(), classes, &Unwatched).unwrap().swap_remove(2).products,
        ];
        for products in tables {
            assert_eq!(products.mapv(|product| product != 0.0).row(0), array![false, false, false]);
            assert!(products[[1, 1]] > 0.0 && products[[2, 2]] > 0.0);
        }
        let squares = centred(x.view(), Some(classes), &Unwatched).unwrap().squares;
        assert_eq!(squares.mapv(|squares| squares > 0.0), array![false, true, true]);
    }

    #[test]
    fn refuses_what_cannot_be_squared() {
        for unit in [1e200, 1e-150, 1e-200] {
            let x = normal(100, 2, 1) * array![1.0, unit];
            let found = overall(Sample::of(x.view()), &Unwatched);
            assert_eq!(found, Err(Error::OutOfRange { column: 1 }));
        }
    }
}
