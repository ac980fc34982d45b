//! The product-limit estimate of a survival curve, with Greenwood's variance.

use super::Timeline;
use crate::kernels::exec::interrupt;
use crate::kernels::stats::descriptive::is_negligible;
use crate::kernels::stats::moments::Classes;

/// A product of many fractions that is this near a half is taken to be one.
const HALF_TOLERANCE: f64 = 1e-9;

/// What happened to one group.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Curve {
    pub rows: usize,
    /// Of the events, rising.
    pub times: Vec<f64>,
    pub at_risk: Vec<usize>,
    pub events: Vec<usize>,
    /// The different times at which rows were censored, rising.
    pub censored: Vec<f64>,
}

/// One for each group.
pub fn curves(timeline: &Timeline, groups: Classes) -> Vec<Curve> {
    let mut at_risk = groups.sizes();
    let mut curves = Vec::from_iter(at_risk.iter().map(|&rows| Curve { rows, ..Curve::default() }));
    for (step, tie) in timeline.ties.iter().enumerate() {
        interrupt::at_step(step);
        let (events, censored) = timeline.rows(tie);
        for group in events.iter().map(|&row| groups.codes[row as usize] as usize) {
            curves[group].add_event(tie.time, at_risk[group]);
            at_risk[group] -= 1;
        }
        for group in censored.iter().map(|&row| groups.codes[row as usize] as usize) {
            let times = &mut curves[group].censored;
            times.extend((times.last() != Some(&tie.time)).then_some(tie.time));
            at_risk[group] -= 1;
        }
    }
    curves
}

impl Curve {
    fn add_event(&mut self, time: f64, at_risk: usize) {
        match self.events.last_mut() {
            Some(events) if self.times.last() == Some(&time) => *events += 1,
            _ => {
                self.times.push(time);
                self.at_risk.push(at_risk);
                self.events.push(1);
            }
        }
    }

    fn counts(&self) -> impl Iterator<Item = (f64, f64)> {
        self.at_risk.iter().zip(&self.events).map(|(&all, &events)| (all as f64, events as f64))
    }

    /// At each event time, the share of those at risk who outlast it.
    pub fn fractions(&self) -> impl Iterator<Item = f64> {
        self.counts().map(|(at_risk, events)| (at_risk - events) / at_risk)
    }

    /// Just after each event time.
    pub fn survival(&self) -> Vec<f64> {
        let multiply = |product: &mut f64, fraction: f64| {
            *product *= fraction;
            Some(*product)
        };
        self.fractions().scan(1.0, multiply).collect()
    }

    /// The lower and upper ends of intervals that reach `z` standard errors on the log scale. They
    /// are NaN once survival is 0.
    pub fn bounds(&self, z: f64) -> [Vec<f64>; 2] {
        let mut variance = 0.0;
        let ends = self.counts().zip(self.survival()).map(|((at_risk, events), survival)| {
            variance += events / (at_risk * (at_risk - events));
            let factor = if at_risk > events { (z * variance.sqrt()).exp() } else { f64::NAN };
            (survival / factor, (survival * factor).clamp(0.0, 1.0))
        });
        <(Vec<f64>, Vec<f64>)>::from_iter(ends).into()
    }

    /// Of a curve with these `heights` at the event times. It is NaN beyond the last time at which a
    /// row was seen, unless none was left.
    pub fn height_at(&self, heights: &[f64], time: f64) -> f64 {
        let is_reached = |moment: f64| moment <= time || is_negligible(moment - time, moment);
        let passed = self.times.partition_point(|&moment| is_reached(moment));
        let height = passed.checked_sub(1).map_or(1.0, |last| heights[last]);
        if is_negligible(time - self.end(), self.end()) || height == 0.0 {
            height
        } else {
            f64::NAN
        }
    }

    pub fn median(&self) -> f64 {
        self.median_of(&self.survival())
    }

    /// When a curve with these `heights` at the event times falls to a half: midway, if it rests
    /// there until a further fall. NaN if it stays above.
    pub fn median_of(&self, heights: &[f64]) -> f64 {
        let first_within = |limit: f64| heights.iter().position(|&height| height <= limit);
        let Some(reached) = first_within(0.5 + HALF_TOLERANCE) else { return f64::NAN };
        self.times[reached]
            .midpoint(self.times[first_within(0.5 - HALF_TOLERANCE).unwrap_or(reached)])
    }

    /// The last time at which a row was seen.
    pub fn end(&self) -> f64 {
        self.times
            .last()
            .into_iter()
            .chain(self.censored.last())
            .fold(0.0, |end, time| time.max(end))
    }
}
