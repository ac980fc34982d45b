//! Chooses the orders and the constant by a stepwise search for the lowest AICc, after Hyndman and
//! Khandakar (2008).
//!
//! Every candidate gets the exact likelihood, but only one short descent, from the coefficients of
//! the best model so far. The winner is then fitted just as if its orders had been given.

use ndarray::ArrayView2;

use super::process::has_roots_beyond;
use super::search::Effort;
use super::{Arima, Error, Order, Orders, Settings, differences, fit, fit_with};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::par_map;

/// Counts of ar, ma, sar and sma terms.
type Terms = [usize; 4];

const MOST_TERMS: Terms = [5, 5, 2, 2];
/// With a longer period, a second seasonal term of a kind costs much and is seldom needed.
const SHORT_PERIOD: usize = 24;
const FIRST_MODELS: [Terms; 4] = [[0, 0, 0, 0], [2, 2, 1, 1], [1, 0, 1, 0], [0, 1, 0, 1]];
/// Changes to the counts of autoregressive and moving-average terms. The second kind are tried when
/// the first bring nothing.
const MOVES: [[[isize; 2]; 4]; 2] =
    [[[-1, 0], [0, -1], [1, 0], [0, 1]], [[-1, -1], [-1, 1], [1, -1], [1, 1]]];
/// No further step is begun after this many candidates.
const MAX_TRIALS: usize = 94;
/// A root nearer than this to the origin is all but on the unit circle.
const LEAST_ROOT: f64 = 1.01;
/// About the arithmetic steps that one candidate spends on each value.
const WORK_PER_VALUE: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AutoSettings {
    /// At least 1, which is for a series without seasons.
    pub period: usize,
    /// Chosen when `None`.
    pub seasonal: Option<Order>,
    /// Chosen when `None`. If it is true, `seasonal` has at most one difference.
    pub constant: Option<bool>,
}

#[derive(Clone, Debug)]
pub struct Selection {
    pub model: Arima,
    /// In the order tried. The model's own has the lowest AICc.
    pub trials: Vec<Trial>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trial {
    pub settings: Settings,
    /// `None` if the fit failed, or has a root too near the unit circle to be trusted.
    pub aicc: Option<f64>,
}

/// `series` and `inputs` are as for `fit`. Fails only as the simplest model does.
pub fn select(
    series: &[f64],
    inputs: ArrayView2<f64>,
    settings: AutoSettings,
    monitor: &dyn Monitor,
) -> Result<Selection, Error> {
    let differences = differences::choose(series, inputs, settings, monitor)?;
    let mut search = Stepwise::new(series, inputs.view(), differences, settings, monitor);
    let constant = settings.constant.unwrap_or(differences.differences() <= 1);
    let simplest = match fit(series, inputs, search.candidate(search.least, constant), monitor) {
        Err(Error::RedundantInput { .. }) if settings.constant.is_none() => {
            fit(series, inputs, search.candidate(search.least, false), monitor)
        }
        outcome => outcome,
    }?;
    // A perfect fit cannot be bettered, and a handful of values cannot tell models apart.
    if simplest.sigma2 > 0.0 && simplest.aicc().is_finite() {
        search.explore(simplest.settings.constant)?;
    }
    Ok(search.conclude(simplest)?)
}

struct Stepwise<'a> {
    series: &'a [f64],
    inputs: ArrayView2<'a, f64>,
    monitor: &'a dyn Monitor,
    differences: Orders,
    least: Terms,
    most: Terms,
    is_constant_free: bool,
    trials: Vec<Trial>,
    /// Where each trial's descent ended.
    points: Vec<Vec<f64>>,
}

impl<'a> Stepwise<'a> {
    fn new(
        series: &'a [f64],
        inputs: ArrayView2<'a, f64>,
        differences: Orders,
        settings: AutoSettings,
        monitor: &'a dyn Monitor,
    ) -> Self {
        let third = series.iter().filter(|x| !x.is_nan()).count() / 3;
        let (plain, seasonal) = match settings.period {
            1 => (third, 0),
            period @ ..=SHORT_PERIOD => (third.min(period - 1), third / period),
            period => (third, (third / period).min(1)),
        };
        let limits = [plain, plain, seasonal, seasonal];
        let (mut least, mut most) = ([0; 4], std::array::from_fn(|i| MOST_TERMS[i].min(limits[i])));
        if let Some(Order { ar, ma, .. }) = settings.seasonal {
            [least[2], least[3], most[2], most[3]] = [ar, ma, ar, ma];
        }
        let is_constant_free = settings.constant.is_none() && differences.differences() <= 1;
        let (trials, points) = (Vec::new(), Vec::new());
        Self { series, inputs, monitor, differences, least, most, is_constant_free, trials, points }
    }

    /// The terms are brought within their limits.
    fn candidate(&self, terms: Terms, constant: bool) -> Settings {
        let mut orders = self.differences;
        [orders.plain.ar, orders.plain.ma, orders.seasonal.ar, orders.seasonal.ma] =
            std::array::from_fn(|i| terms[i].clamp(self.least[i], self.most[i]));
        Settings { orders, constant }
    }

    fn explore(&mut self, constant: bool) -> Result<(), Halt> {
        let mut first_models = FIRST_MODELS.map(|terms| self.candidate(terms, constant)).to_vec();
        first_models.extend(self.is_constant_free.then(|| self.candidate(self.least, false)));
        self.try_all(first_models, None)?;
        let mut kind = 0;
        while let (Some(best), Some(moves)) = (self.best(), MOVES.get(kind))
            && self.trials.len() < MAX_TRIALS
        {
            self.monitor.advance(self.trials.len(), MAX_TRIALS)?;
            self.try_all(self.neighbours(self.trials[best].settings, moves), Some(best))?;
            kind = if self.best() == Some(best) { kind + 1 } else { 0 };
        }
        Ok(())
    }

    fn neighbours(&self, centre: Settings, moves: &[[isize; 2]]) -> Vec<Settings> {
        let terms = centre.orders.groups().map(|group| group.len());
        let moved = |[ar, ma]: [isize; 2]| [[0, 0, ar, ma], [ar, ma, 0, 0]];
        let apply = |changes: [isize; 4]| {
            let terms = std::array::from_fn(|i| terms[i].saturating_add_signed(changes[i]));
            self.candidate(terms, centre.constant)
        };
        let toggled =
            self.is_constant_free.then_some(Settings { constant: !centre.constant, ..centre });
        moves.iter().copied().flat_map(moved).map(apply).chain(toggled).collect()
    }

    /// Fits the candidates that are new, each from where the trial `parent` ended.
    fn try_all(&mut self, candidates: Vec<Settings>, parent: Option<usize>) -> Result<(), Halt> {
        let done = self.trials.len();
        for settings in candidates {
            if self.trials.iter().all(|trial| trial.settings != settings) {
                self.trials.push(Trial { settings, aicc: None });
            }
        }
        let parent =
            parent.map(|trial| (&self.trials[trial].settings.orders, &self.points[trial][..]));
        let work = (self.trials.len() - done) * self.series.len() * WORK_PER_VALUE;
        let outcomes = par_map(self.trials[done..].iter(), work, |trial| {
            let found = self.fit_admissible(trial.settings, Effort::Quick { parent })?;
            Ok(found.map(|(model, point)| (model.aicc(), point)).unzip())
        })?;
        for (trial, (aicc, point)) in self.trials[done..].iter_mut().zip(outcomes) {
            trial.aicc = aicc;
            self.points.push(point.unwrap_or_default());
        }
        Ok(())
    }

    fn fit_admissible(
        &self,
        settings: Settings,
        effort: Effort,
    ) -> Result<Option<(Arima, Vec<f64>)>, Halt> {
        match fit_with(self.series, self.inputs, settings, effort, self.monitor) {
            Err(Error::Halted(halt)) => Err(halt),
            outcome => Ok(outcome.ok().filter(|(model, _)| is_admissible(model))),
        }
    }

    /// Of equal trials, the first.
    fn best(&self) -> Option<usize> {
        let scored = self.trials.iter().enumerate().filter_map(|(i, trial)| Some((i, trial.aicc?)));
        scored.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(trial, _)| trial)
    }

    /// Fits the best trial thoroughly. That may change its standing, and bring another to the top.
    fn conclude(mut self, simplest: Arima) -> Result<Selection, Halt> {
        let mut models: Vec<Option<Arima>> = vec![None; self.trials.len()];
        while let Some(best) = self.best() {
            if let Some(model) = models[best].take() {
                return Ok(Selection { model, trials: self.trials });
            }
            let found = self.fit_admissible(self.trials[best].settings, Effort::Thorough)?;
            models[best] = found.map(|(model, _)| model);
            self.trials[best].aicc = models[best].as_ref().map(Arima::aicc);
        }
        self.trials.retain(|trial| trial.settings != simplest.settings);
        self.trials.insert(0, Trial { settings: simplest.settings, aicc: Some(simplest.aicc()) });
        Ok(Selection { model: simplest, trials: self.trials })
    }
}

/// Roots by the unit circle mark terms that cancel or that fit chance, and they forecast badly. A
/// moving average with no autoregression beside it is excused: it undoes a difference too many.
fn is_admissible(model: &Arima) -> bool {
    let [ar, ma, seasonal_ar, seasonal_ma] =
        model.settings.orders.groups().map(|group| &model.coefficients[group]);
    [(ar, ma), (seasonal_ar, seasonal_ma)].into_iter().all(|(ar, ma)| {
        ar.is_empty()
            || has_roots_beyond(ar, -1.0, LEAST_ROOT) && has_roots_beyond(ma, 1.0, LEAST_ROOT)
    })
}
