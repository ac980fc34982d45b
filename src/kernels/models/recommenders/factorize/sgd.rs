//! Funk SVD: stochastic gradient descent (SGD) on the objective of explicit ALS.
//!
//! The ratings are cut into a grid. The tiles of one diagonal have no user or item in common, so
//! threads can work on them at once and the result is that of one thread (Gemulla and others,
//! 2011).

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use ndarray::{Array2, s};

use super::{FactorizeError, units};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::par_map;
use crate::kernels::linalg::csr::CsrMatrix;
use crate::kernels::models::recommenders::factorization::{
    Factorization, LANES, initial_vectors, rating_penalties,
};
use crate::kernels::simd::{dot, vectorized};
use crate::kernels::stats::random::Random;

/// Bands of users, and of items.
const BANDS: usize = 8;

const RATINGS_PER_CHECK: usize = 1 << 14;

/// The mean alone has a squared error of 1 on standardised ratings. This much is a runaway.
const DIVERGED_ERROR: f64 = 4.0;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// At least 1.
    pub factors: usize,
    /// Not negative.
    pub reg: f64,
    /// Positive. It applies to standardised ratings, so it suits any units.
    pub rate: f64,
    /// At least 1.
    pub epochs: usize,
    pub seed: u64,
}

/// The user and the item are counted from the start of their bands.
#[derive(Clone, Copy)]
struct Rating {
    user: u32,
    item: u32,
    value: f32,
}

/// Factorises `data`, which is users × items. The history is the sum of the squared errors that
/// each epoch met.
pub fn fit(
    data: &CsrMatrix,
    settings: &Settings,
    monitor: &dyn Monitor,
) -> Result<Factorization, FactorizeError> {
    let ((mean, scale), count) = (units(data)?, data.values().len());
    let vectors = (data.row_count() + data.column_count()) as f64;
    monitor.reserve(8.0 * vectors * (settings.factors as f64 + 10.0) + 24.0 * count as f64)?;
    let mut random = Random::new(settings.seed);
    let [user_penalties, item_penalties] = rating_penalties(settings.factors, settings.reg, scale);
    let mut users = FactorMatrix::new(&data.rows_in_use(), &user_penalties, settings, &mut random);
    let mut items =
        FactorMatrix::new(&data.columns_in_use(), &item_penalties, settings, &mut random);
    let tiles =
        shuffled_tiles(data, |value| ((value - mean) / scale) as f32, &mut random, monitor)?;

    let mut history = Vec::new();
    for epoch in 1..=settings.epochs {
        let mut squares = 0.0;
        for diagonal in random.permutation(BANDS) {
            squares += descend_diagonal(&tiles, diagonal, &mut users, &mut items, monitor)?;
        }
        if squares.is_nan()
            || squares > DIVERGED_ERROR * count as f64
            || !(users.is_bounded() && items.is_bounded())
        {
            return Err(FactorizeError::Diverged { epoch });
        }
        history.push(squares * scale * scale);
        monitor.report(epoch, settings.epochs, Some(("loss", squares * scale * scale)));
    }
    let [user_vectors, item_vectors] =
        [users, items].map(|side| side.vectors.slice(s![.., ..settings.factors + 2]).to_owned());
    Ok(Factorization {
        factors: settings.factors,
        mean,
        scale,
        user_vectors,
        item_vectors,
        history,
    })
}

/// The tiles, row after row of the grid, each in random order.
fn shuffled_tiles(
    data: &CsrMatrix,
    standardise: impl Fn(f64) -> f32,
    random: &mut Random,
    monitor: &dyn Monitor,
) -> Result<Vec<Vec<Rating>>, Halt> {
    let (height, width) = (data.row_count().div_ceil(BANDS), data.column_count().div_ceil(BANDS));
    let mut tiles = vec![Vec::new(); BANDS * BANDS];
    for row in 0..data.row_count() {
        monitor.check()?;
        for (column, value) in data.cells(row) {
            let (user, item) = ((row % height) as u32, (column % width) as u32);
            let rating = Rating { user, item, value: standardise(value) };
            tiles[row / height * BANDS + column / width].push(rating);
        }
    }
    for tile in &mut tiles {
        monitor.check()?;
        random.shuffle(tile);
    }
    Ok(tiles)
}

/// Gives the sum of the squared errors.
fn descend_diagonal(
    tiles: &[Vec<Rating>],
    diagonal: usize,
    users: &mut FactorMatrix,
    items: &mut FactorMatrix,
    monitor: &dyn Monitor,
) -> Result<f64, Halt> {
    let work = tiles.iter().map(Vec::len).sum::<usize>() / BANDS * users.vectors.ncols();
    let mut item_bands = items.bands();
    item_bands.rotate_left(diagonal);
    let jobs = users.bands().into_iter().zip(item_bands).enumerate();
    let squares = par_map(jobs, work, |(band, (mut users, mut items))| {
        let mut squares = 0.0;
        for ratings in tiles[band * BANDS + (band + diagonal) % BANDS].chunks(RATINGS_PER_CHECK) {
            monitor.check()?;
            squares += vectorized!(simd => descend(simd, ratings, &mut users, &mut items));
        }
        Ok::<_, Halt>(squares)
    })?;
    Ok(squares.iter().sum())
}

#[simd]
fn descend<S: Simd>(simd: S, ratings: &[Rating], users: &mut Band, items: &mut Band) -> f64 {
    let (width, mut squares) = (users.steps.len() * LANES, 0.0);
    for rating in ratings {
        let user = &mut users.vectors[rating.user as usize * width..][..width];
        let item = &mut items.vectors[rating.item as usize * width..][..width];
        let error = rating.value - dot(simd, user, item);
        squares += f64::from(error * error);
        let parts = user.as_chunks_mut().0.iter_mut().zip(item.as_chunks_mut().0);
        for ((user, item), (user_step, item_step)) in parts.zip(users.steps.iter().zip(items.steps))
        {
            let (u, v) = (f32x8::load_array_ref(simd, user), f32x8::load_array_ref(simd, item));
            user_step.take(simd, u, v * error).store_array(user);
            item_step.take(simd, v, u * error).store_array(item);
        }
    }
    squares
}

/// How some columns move. The penalty divides, so that no weight of it can overshoot zero.
struct Step {
    rates: [f32; LANES],
    decay: [f32; LANES],
}

impl Step {
    /// A column without a penalty stays as it is.
    fn new(penalties: &[Option<f32>], rate: f32) -> Self {
        let penalties: [_; LANES] =
            std::array::from_fn(|lane| penalties.get(lane).copied().flatten());
        Self {
            rates: penalties.map(|penalty| penalty.map_or(0.0, |_| rate)),
            decay: penalties.map(|penalty| (1.0 + rate * penalty.unwrap_or(0.0)).recip()),
        }
    }

    #[inline(always)]
    fn take<S: Simd>(&self, simd: S, cells: f32x8<S>, gradient: f32x8<S>) -> f32x8<S> {
        let moved = gradient.mul_add(f32x8::load_array_ref(simd, &self.rates), cells);
        moved * f32x8::load_array_ref(simd, &self.decay)
    }
}

/// The padded vectors of all users, or of all items.
struct FactorMatrix {
    vectors: Array2<f32>,
    steps: Vec<Step>,
}

struct Band<'a> {
    vectors: &'a mut [f32],
    steps: &'a [Step],
}

impl FactorMatrix {
    fn new(
        in_use: &[bool],
        penalties: &[Option<f32>],
        settings: &Settings,
        random: &mut Random,
    ) -> Self {
        let steps = penalties.chunks(LANES).map(|part| Step::new(part, settings.rate as f32));
        Self {
            vectors: initial_vectors(in_use, penalties, settings.factors, random),
            steps: steps.collect(),
        }
    }

    /// Always `BANDS` of them; the last may be empty.
    fn bands(&mut self) -> Vec<Band<'_>> {
        let size = self.vectors.nrows().div_ceil(BANDS) * self.vectors.ncols();
        let mut parts =
            self.vectors.as_slice_mut().expect("the vectors are row-major").chunks_mut(size);
        let steps = &self.steps;
        (0..BANDS).map(|_| Band { vectors: parts.next().unwrap_or_default(), steps }).collect()
    }

    /// A runaway in a vector's last step shows in no error. Standardised ratings need no such
    /// sizes.
    fn is_bounded(&self) -> bool {
        self.vectors.fold(true, |is_bounded, cell| is_bounded & (cell.abs() < 1e4))
    }
}
