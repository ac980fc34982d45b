//! Cox's proportional hazards model: the partial likelihood, with Efron's ties, by Newton's method.
//!
//! Risk sets are nested, so one pass from the last time to the first gives all their sums. Each
//! set's are scaled by its own highest risk, so that none overflows or vanishes.

use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::{Tie, Timeline, concordance};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::linalg::cholesky::{Whitening, add_scaled};
use crate::kernels::linalg::projection::Projection;
use crate::kernels::models::glm::{Covariance, Error, Separation, independent_means, line_search};
use crate::kernels::models::regress::design::Design;
use crate::kernels::optimize::line_search::{Ray, Trial};
use crate::kernels::simd::panels::{gather, row};
use crate::kernels::stats::descriptive::is_negligible;
use crate::kernels::stats::moments::{self, Sample};

const MAX_ITERATIONS: usize = 100;
/// The Newton decrement before the last step.
const TOLERANCE: f64 = 1e-9;
/// If so flat a step still moves a log risk by this much, or this fraction of it, it never ends.
const DIVERGING_MOVEMENT: f64 = 3e-3;
/// With a smaller fraction of its length to itself, a direction's curvature is mostly rounding.
const RESOLUTION: f64 = 1e-7;

#[derive(Clone, Debug, PartialEq)]
pub struct Cox {
    /// Against a row of the means. Its weights are the coefficients.
    pub log_risk: Projection,
    pub covariance: Covariance,
    pub loglik: f64,
    /// With every coefficient at 0.
    pub null_loglik: f64,
    /// The χ² of Wald's test and of the score test that they are all 0.
    pub wald: f64,
    pub score: f64,
    pub concordance: f64,
    /// Of the events, rising.
    pub times: Vec<f64>,
    /// The cumulative hazard of a row of the means, by those times.
    pub hazards: Vec<f64>,
}

/// There is an event. `Error::Separated` says that the likelihood rises for ever. Also gives each
/// row's log risk.
pub fn fit(
    x: ArrayView2<f64>,
    timeline: &Timeline,
    monitor: &dyn Monitor,
) -> Result<(Cox, Vec<f64>), Error> {
    let sample = RiskSets::new(x, timeline, monitor)?;
    let mut here = sample.at(Array1::zeros(x.ncols()))?;
    let (null_loglik, mut score, mut step) = (-here.loss, None, here.slopes.clone());
    for iteration in 0..MAX_ITERATIONS {
        let (gradient, hessian) = sample.derivatives(&here)?;
        let Some(information) = Whitening::of_hessian(hessian.view(), RESOLUTION, monitor)? else {
            break;
        };
        step = -information.solve(gradient.view());
        let ray = Ray { value: here.loss, slope: step.dot(&gradient) };
        let score = *score.get_or_insert(-ray.slope);
        let found = line_search(here.loss, x.nrows() as f64).backtrack(ray, 1.0, |length| {
            let next = sample.at(&here.slopes + &(&step * length))?;
            let loss = next.loss;
            Ok::<_, Halt>(Trial::new(next, loss))
        })?;
        let Some((Trial { point: next, .. }, _)) = found else { break };
        if -ray.slope < TOLERANCE {
            let mut pairs = here.log_risks.iter().zip(&next.log_risks);
            if pairs.any(|(from, to)| (to - from).abs() > DIVERGING_MOVEMENT * to.abs().max(1.0)) {
                break;
            }
            return sample.finish((x.view(), timeline), next, information, (null_loglik, score));
        }
        here = next;
        monitor.report(iteration, MAX_ITERATIONS, Some(("loss", here.loss)));
    }
    let parts = step.abs() * sample.x.pow2().sum_axis(Axis(0)).sqrt();
    Err(Separation::of_parts(parts.view(), false).into())
}

/// The rows that are at risk at the first event.
struct RiskSets<'a> {
    /// In the order of time, less `centre`.
    x: Array2<f64>,
    centre: Array1<f64>,
    /// A set for each event time: its own rows are those that leave before the next.
    sets: Vec<Tie>,
    /// Of the rows with an event.
    event_sums: Array1<f64>,
    monitor: &'a dyn Monitor,
}

struct Iterate {
    slopes: Array1<f64>,
    /// The negative of the log partial likelihood.
    loss: f64,
    log_risks: Vec<f64>,
    /// Each row's, over the highest in its own set.
    risks: Vec<f64>,
    sums: Vec<SetSums>,
}

/// Of one risk set, with risks in units of its highest.
#[derive(Clone, Copy, Default)]
struct SetSums {
    highest_log_risk: f64,
    /// The unit of the next set, in that of this one.
    next_unit: f64,
    /// The risks of the rows that outlast its time, and of those with an event then.
    lasting: f64,
    falling: f64,
}

impl SetSums {
    /// Efron's rule: for each of so many tied events, the share of the tied rows that is taken to be
    /// left, and the total risk with it.
    fn turns(self, events: usize) -> impl Iterator<Item = (f64, f64)> {
        let shares = (1..=events).map(move |left| left as f64 / events as f64);
        shares.map(move |share| (share, self.lasting + share * self.falling))
    }
}

impl<'a> RiskSets<'a> {
    fn new(
        x: ArrayView2<f64>,
        timeline: &Timeline,
        monitor: &'a dyn Monitor,
    ) -> Result<Self, Error> {
        monitor.reserve(8.0 * (2 * x.ncols() + 12) as f64 * x.nrows() as f64)?;
        let rows = Vec::from_iter(timeline.informative().iter().map(|&row| row as usize));
        let (skipped, mut x) = (x.nrows() - rows.len(), gather(x, &rows));
        let design = Design { sample: Sample::of(x.view()), intercept: true };
        let centre = independent_means(design, monitor)?;
        x -= &centre;
        let (mut sets, mut event_sums) = (Vec::<Tie>::new(), vec![0.0; x.ncols()]);
        for tie in timeline.ties.iter().filter(|tie| tie.events > 0) {
            let start = tie.places.start - skipped;
            sets.last_mut().into_iter().for_each(|earlier| earlier.places.end = start);
            sets.push(Tie { places: start..rows.len(), ..*tie });
            (start..start + tie.events)
                .for_each(|at| add_scaled(&mut event_sums, 1.0, row(x.view(), at)));
        }
        Ok(Self { x, centre, sets, event_sums: event_sums.into(), monitor })
    }

    fn at(&self, slopes: Array1<f64>) -> Result<Iterate, Halt> {
        let line = log_risk(Array1::zeros(slopes.len()), &slopes);
        let log_risks = line.apply(self.x.view(), self.monitor)?.into_flat().to_vec();
        let (mut risks, mut loss) = (vec![0.0; log_risks.len()], 0.0);
        let mut sums = vec![SetSums::default(); self.sets.len()];
        let mut next = SetSums { highest_log_risk: f64::NEG_INFINITY, ..SetSums::default() };
        for (set, sums) in self.sets.iter().zip(&mut sums).rev() {
            let (own, risks) = (&log_risks[set.places.clone()], &mut risks[set.places.clone()]);
            let highest = own.iter().fold(next.highest_log_risk, |most, log| log.max(most));
            risks.iter_mut().zip(own).for_each(|(risk, log)| *risk = (log - highest).exp());
            let fall = next.highest_log_risk - highest;
            let next_unit = if fall == 0.0 { 1.0 } else { fall.exp() };
            let (falling, censored) = risks.split_at(set.events);
            *sums = SetSums {
                highest_log_risk: highest,
                next_unit,
                lasting: next_unit * (next.lasting + next.falling) + censored.iter().sum::<f64>(),
                falling: falling.iter().sum(),
            };
            let turns = sums.turns(set.events).zip(own);
            loss += turns.map(|((_, total), log)| total.ln() + (highest - log)).sum::<f64>();
            next = *sums;
        }
        Ok(Iterate { slopes, loss, log_risks, risks, sums })
    }

    /// The Hessian is the sum of the risk sets' covariances. That is the scatter of the rows, each
    /// weighted by its expected events, less the scatter of the sets' means.
    fn derivatives(&self, here: &Iterate) -> Result<(Array1<f64>, Array2<f64>), Error> {
        let (expected, means) = (self.expected_events(here), self.set_means(here)?);
        let rows = Sample { x: self.x.view(), target: None, weights: Some(&expected) };
        let rows = moments::overall(rows, self.monitor)?;
        let sets = moments::overall(Sample::of(means.view()), self.monitor)?;
        Ok((sets.means * sets.weight - &self.event_sums, rows.products - sets.products))
    }

    /// Each row's risk, times the hazard that it has been exposed to.
    fn expected_events(&self, here: &Iterate) -> Vec<f64> {
        let (mut expected, mut hazard) = (here.risks.clone(), 0.0);
        for (set, sums) in self.sets.iter().zip(&here.sums) {
            let mut of_falling = hazard;
            for (share, total) in sums.turns(set.events) {
                (hazard, of_falling) = (hazard + total.recip(), of_falling + share / total);
            }
            let (falling, censored) = expected[set.places.clone()].split_at_mut(set.events);
            falling.iter_mut().for_each(|risk| *risk *= of_falling);
            censored.iter_mut().for_each(|risk| *risk *= hazard);
            hazard *= sums.next_unit;
        }
        expected
    }

    /// For each event, the mean of the rows at risk, weighted by their risks.
    fn set_means(&self, here: &Iterate) -> Result<Array2<f64>, Halt> {
        let (width, events) = (self.x.ncols(), self.sets.iter().map(|set| set.events).sum());
        let mut means = Vec::with_capacity(events * width);
        let (mut lasting, mut falling) = (vec![0.0; width], vec![0.0; width]);
        for (set, sums) in self.sets.iter().zip(&here.sums).rev() {
            self.monitor.check()?;
            for (lasting, falling) in lasting.iter_mut().zip(&mut falling) {
                *lasting = sums.next_unit * (*lasting + std::mem::take(falling));
            }
            for (index, place) in set.places.clone().enumerate() {
                let sum = if index < set.events { &mut falling } else { &mut lasting };
                add_scaled(sum, here.risks[place], row(self.x.view(), place));
            }
            for (share, total) in sums.turns(set.events) {
                let (unit, pairs) = (total.recip(), lasting.iter().zip(&falling));
                means.extend(pairs.map(|(lasting, falling)| (lasting + share * falling) * unit));
            }
        }
        Ok(Array2::from_shape_vec((events, width), means).expect("each event has a mean"))
    }

    fn finish(
        &self,
        (x, timeline): (ArrayView2<f64>, &Timeline),
        mut optimum: Iterate,
        information: Whitening,
        (null_loglik, score): (f64, f64),
    ) -> Result<(Cox, Vec<f64>), Error> {
        let errors = information.inverse_diagonal().sqrt();
        optimum.slopes.zip_mut_with(&errors, |slope, &error| {
            *slope = if is_negligible(slope.abs(), error) { 0.0 } else { *slope };
        });
        let skipped = &timeline.order[..x.nrows() - self.x.nrows()];
        let mut centre = self.centre.clone();
        for &position in skipped {
            centre.scaled_add(1.0 / x.nrows() as f64, &(&x.row(position as usize) - &self.centre));
        }
        let (level, mut hazard) = ((&centre - &self.centre).dot(&optimum.slopes), 0.0);
        let hazards = self.sets.iter().zip(&optimum.sums).map(|(set, sums)| {
            let step: f64 = sums.turns(set.events).map(|(_, total)| total.recip()).sum();
            hazard += step * (level - sums.highest_log_risk).exp();
            hazard
        });
        let line = log_risk(centre.clone(), &optimum.slopes);
        let log_risks = line.apply(x, self.monitor)?.into_flat().to_vec();
        let fit = Cox {
            log_risk: line,
            loglik: -optimum.loss,
            null_loglik,
            wald: optimum.slopes.dot(&information.lower).pow2().sum(),
            score,
            covariance: Covariance { centre, intercept: false, root: information.matrix },
            concordance: concordance(timeline, &log_risks),
            times: self.sets.iter().map(|set| set.time).collect(),
            hazards: hazards.collect(),
        };
        Ok((fit, log_risks))
    }
}

fn log_risk(centre: Array1<f64>, slopes: &Array1<f64>) -> Projection {
    Projection { centre, weights: slopes.clone().insert_axis(Axis(0)), offsets: Array1::zeros(1) }
}
