//! The places in a Q-Q plot: a sample's quantiles against a distribution's.

use super::descriptive::quantiles;
use super::distributions::Distribution;
use crate::kernels::exec::parallel;

/// About how many cells of plain arithmetic one quantile costs.
const QUANTILE_COST: usize = 100;

pub struct QuantilePlot {
    /// What the distribution would give for the least value, the next, and so on.
    pub expected: Vec<f64>,
    /// The x and the y of the two ends of the line through the quartiles.
    pub guide: [Vec<f64>; 2],
}

impl QuantilePlot {
    /// There is at least one value, and they are left in any order.
    pub fn of(values: &mut [f64], law: &Distribution) -> Self {
        // The plotting positions of R's `ppoints`.
        let (count, offset) = (values.len() as f64, if values.len() <= 10 { 0.375 } else { 0.5 });
        let expected = parallel::generate(values.len(), QUANTILE_COST, |place| {
            law.quantile((place as f64 + 1.0 - offset) / (count + 1.0 - 2.0 * offset))
        });
        let (found, [first, third]) =
            (quantiles(values, &[0.25, 0.75]), [0.25, 0.75].map(|share| law.quantile(share)));
        let ends = vec![expected[0], expected[expected.len() - 1]];
        let height = |x: &f64| found[0] + (found[1] - found[0]) * (x - first) / (third - first);
        let heights = ends.iter().map(height).collect();
        Self { expected, guide: [ends, heights] }
    }
}
