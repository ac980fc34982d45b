//! The range of several normal values over an independent estimate of their sd, for Tukey's test.
//!
//! Its tail is a double integral. Both integrands are smooth and die away on either side, and for
//! such the trapezoid rule converges exponentially.

use foldhash::HashMap;

use crate::kernels::exec::interrupt;
use crate::kernels::stats::distributions::least_positive;
use crate::kernels::stats::special::{gamma_kernel, normal_density, normal_tails};

/// The inner rule's step, and how far from its centre a normal density matters.
const STEP: f64 = 0.125;
const REACH: f64 = 8.5;
/// No wider range has a tail that a float can hold.
const WIDEST: f64 = 56.0;

pub struct StudentizedRange {
    groups: f64,
    df: f64,
    /// The outer rule's step, in the logarithm of the range.
    step: f64,
    /// The range's tail at each multiple of the step that was needed so far. Many pairs share these.
    known: HashMap<i64, f64>,
}

impl StudentizedRange {
    pub fn new(groups: f64, df: f64) -> StudentizedRange {
        let step = (0.4 / df.sqrt()).min(0.04);
        StudentizedRange { groups, df, step, known: HashMap::default() }
    }

    /// The mean, over the estimate s, of the chance that the range exceeds q·s.
    pub fn upper_tail(&mut self, q: f64) -> f64 {
        match q {
            ..1e-20 => return 1.0,
            1e150.. => return 0.0,
            _ => interrupt::checkpoint(),
        }
        let StudentizedRange { groups, df, step, ref mut known } = *self;
        let peak = ((q.ln() - 0.5 * (q * q / (2.0 * df)).ln_1p()) / step).round() as i64;
        let mut sum = 0.0;
        for (mut node, direction) in [(peak, 1), (peak - 1, -1)] {
            loop {
                let range = (node as f64 * step).exp();
                let tail = *known.entry(node).or_insert_with(|| range_tail(range, groups));
                let term = tail * 2.0 * gamma_kernel(df / 2.0, df / 2.0 * (range / q).powi(2));
                sum += term;
                node += direction;
                if term <= 1e-17 * sum || term.is_nan() {
                    break;
                }
            }
        }
        (sum * step).min(1.0)
    }

    pub fn quantile(&mut self, level: f64) -> f64 {
        least_positive(|q| self.upper_tail(q) <= 1.0 - level)
    }
}

/// Over the greatest value z: the chance that the others, being below z, are not all within `range`.
fn range_tail(range: f64, groups: f64) -> f64 {
    if range > WIDEST {
        return 0.0;
    }
    let term = |node: u32| {
        let z = f64::from(node) * STEP - REACH;
        let (below, far_below) = (normal_tails(z).lower, normal_tails(z - range).lower);
        let some_far = -((groups - 1.0) * (-(far_below / below).min(1.0)).ln_1p()).exp_m1();
        groups * normal_density(z) * below.powf(groups - 1.0) * some_far
    };
    (0..=((2.0 * REACH + range / 2.0) / STEP) as u32).map(term).sum::<f64>() * STEP
}
