//! Random draws from a distribution.

use super::Distribution::{self, *};
use crate::kernels::exec::interrupt;
use crate::kernels::stats::random::Random;
use crate::kernels::stats::special::Tails;

/// A tail that a uniform draw does not reach.
const OUT_OF_REACH: f64 = 1e-17;
const LONGEST_TABLE: f64 = 1e7;

impl Distribution {
    pub fn sample(self, count: usize, random: &mut Random) -> Vec<f64> {
        // A table of the cdf spans some 20 sd, and a quantile costs about 20 of its entries.
        if self.is_discrete() && self.sd() < (count as f64).min(LONGEST_TABLE / 20.0) {
            return self.sample_from_table(count, random);
        }
        interrupt::steps(count).map(|_| self.draw(random)).collect()
    }

    fn sample_from_table(self, count: usize, random: &mut Random) -> Vec<f64> {
        let first = self.inverse(Tails::from_lower(OUT_OF_REACH));
        let last = self.inverse(Tails::from_upper(OUT_OF_REACH));
        let mut total = 0.0;
        let accumulate = |step| {
            total += self.density(first + step as f64);
            total
        };
        let cdf: Vec<f64> = interrupt::steps((last - first) as usize + 1).map(accumulate).collect();
        let draw = |_| {
            let share = total * random.uniform();
            first + cdf.partition_point(|&reached| reached <= share) as f64
        };
        interrupt::steps(count).map(draw).collect()
    }

    fn draw(self, random: &mut Random) -> f64 {
        let mut log_mean_square = |df: f64| log_gamma_draw(df / 2.0, random) - (df / 2.0).ln();
        match self {
            Normal { mean, sd } => mean + sd * random.normal(),
            LogNormal { mean, sd } => Normal { mean, sd }.draw(random).exp(),
            T { df } => (-0.5 * log_mean_square(df)).exp() * random.normal(),
            F { df1, df2 } => (log_mean_square(df1) - log_mean_square(df2)).exp(),
            ChiSquare { df } => df * log_mean_square(df).exp(),
            Gamma { shape, rate } => log_gamma_draw(shape, random).exp() / rate,
            Beta { a, b } => {
                1.0 / (1.0 + (log_gamma_draw(b, random) - log_gamma_draw(a, random)).exp())
            }
            Geometric { p } => ((-random.uniform()).ln_1p() / (-p).ln_1p()).floor(),
            _ => self.quantile(random.uniform()),
        }
    }
}

/// The logarithm of a gamma draw, since one of a small shape underflows. By Marsaglia and Tsang (2000).
fn log_gamma_draw(shape: f64, random: &mut Random) -> f64 {
    let log_uniform = |random: &mut Random| (1.0 - random.uniform()).ln();
    if shape < 1.0 {
        return log_gamma_draw(shape + 1.0, random) + log_uniform(random) / shape;
    }
    let centre = shape - 1.0 / 3.0;
    loop {
        let z = random.normal();
        let log_cube = 3.0 * (z / (9.0 * centre).sqrt()).ln_1p();
        if log_uniform(random) < 0.5 * z * z + centre * (log_cube - log_cube.exp_m1()) {
            return centre.ln() + log_cube;
        }
    }
}
