//! What a GLM knows of its rows besides their inputs: a family of outcomes, weights and offsets.

use std::borrow::Cow;
use std::ops::Range;

use ndarray::Array1;

/// The rows' outcomes, and their negative log-likelihood as a convex function of each row's linear
/// predictors.
pub trait Family: Sync + Send {
    /// How many linear predictors a row has.
    fn predictors(&self) -> usize {
        1
    }

    /// The best intercepts of a model without inputs, or with offsets a guess at them. They are not
    /// finite if there are none.
    fn null_intercepts(&self, weights: Option<&[f64]>, offset: Option<&[f64]>) -> Array1<f64>;

    /// Replaces the `predictors` of these rows by the loss's derivatives in them, and writes each
    /// row's loss and `curvatures`. Those are its IRLS working weights `w` and then, if there are
    /// several, as many cross factors `c`. The second derivative is `w[a]` in one predictor and
    /// `-c[a] * c[b]` across two.
    fn evaluate(
        &self,
        rows: Range<usize>,
        predictors: &mut [f64],
        curvatures: &mut [f64],
        losses: &mut [f64],
    );

    /// A smaller loss would vanish if the row's predictors were scaled up without end.
    fn separated_loss(&self) -> f64 {
        f64::NEG_INFINITY
    }

    /// The ridge falls on each predictor's slopes less this fraction of all the predictors' sum.
    fn ridge_coupling(&self) -> f64 {
        0.0
    }

    fn subsample(&self, rows: &[usize]) -> Box<dyn Family>;
}

pub struct Outcomes<'a> {
    pub family: Box<dyn Family + 'a>,
    /// Factors on the rows' losses. None is negative.
    pub weights: Option<Cow<'a, [f64]>>,
    /// Added to the linear predictor, of which there is then only one.
    pub offset: Option<Cow<'a, [f64]>>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Loss {
    /// The negative log-likelihood.
    pub value: f64,
    /// The rows whose loss might not vanish if the parameters were scaled up without end.
    pub unseparated: usize,
}

impl<'a> Outcomes<'a> {
    pub fn new(
        family: impl Family + 'a,
        weights: Option<&'a [f64]>,
        offset: Option<&'a [f64]>,
    ) -> Self {
        let [weights, offset] = [weights, offset].map(|cells| cells.map(Cow::Borrowed));
        Self { family: Box::new(family), weights, offset }
    }

    pub fn subsample(&self, rows: &[usize]) -> Outcomes<'static> {
        let [weights, offset] = [&self.weights, &self.offset]
            .map(|all| all.as_ref().map(|all| rows.iter().map(|&row| all[row]).collect()));
        Outcomes { family: self.family.subsample(rows), weights, offset }
    }

    pub fn null_intercepts(&self) -> Array1<f64> {
        self.family.null_intercepts(self.weights.as_deref(), self.offset.as_deref())
    }

    /// How many curvatures a row has.
    pub fn curvatures(&self) -> usize {
        match self.family.predictors() {
            1 => 1,
            several => 2 * several,
        }
    }

    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// Of the rows that have any.
    pub fn mean_weight(&self) -> f64 {
        let Some(weights) = &self.weights else { return 1.0 };
        weights.iter().sum::<f64>() / weights.iter().filter(|&&weight| weight > 0.0).count() as f64
    }

    /// The family's `evaluate`, with the offsets and weights. `losses` are left unweighted.
    #[inline(always)]
    pub fn evaluate(
        &self,
        rows: Range<usize>,
        predictors: &mut [f64],
        curvatures: &mut [f64],
        losses: &mut [f64],
    ) -> Loss {
        // An offset does not grow with the parameters, so then no row is known to be separated.
        let mut separated = f64::NEG_INFINITY;
        match &self.offset {
            Some(all) => predictors.iter_mut().zip(&all[rows.clone()]).for_each(|(x, y)| *x += y),
            None => separated = self.family.separated_loss(),
        }
        self.family.evaluate(rows.clone(), predictors, curvatures, losses);
        let Some(weights) = &self.weights else {
            let unseparated = losses.iter().filter(|&&loss| loss >= separated).count();
            return Loss { value: ndarray::aview1(losses).sum(), unseparated };
        };
        let (count, mut total) = (self.family.predictors(), Loss::default());
        let cells =
            predictors.chunks_exact_mut(count).zip(curvatures.chunks_exact_mut(self.curvatures()));
        for ((&weight, &loss), (gradient, curvatures)) in
            weights[rows].iter().zip(&*losses).zip(cells)
        {
            // A row of weight 0 counts for nothing, even if its figures have overflowed.
            let times = |factor: f64, cell: f64| if weight > 0.0 { factor * cell } else { 0.0 };
            let (own, cross) = curvatures.split_at_mut(count);
            gradient.iter_mut().chain(own).for_each(|cell| *cell = times(weight, *cell));
            cross.iter_mut().for_each(|cell| *cell = times(weight.sqrt(), *cell));
            total.value += times(weight, loss);
            total.unseparated += usize::from(weight > 0.0 && loss >= separated);
        }
        total
    }
}

impl Loss {
    pub(super) fn add(&mut self, other: Self) {
        self.value += other.value;
        self.unseparated += other.unseparated;
    }
}

/// The weighted mean of `term` over so many rows. It is not asked about a row of weight 0.
pub fn mean_over(rows: usize, weights: Option<&[f64]>, term: impl Fn(usize) -> f64) -> f64 {
    let Some(weights) = weights else { return (0..rows).map(term).sum::<f64>() / rows as f64 };
    let counted = (0..rows).filter(|&row| weights[row] > 0.0);
    counted.map(|row| weights[row] * term(row)).sum::<f64>() / weights.iter().sum::<f64>()
}
