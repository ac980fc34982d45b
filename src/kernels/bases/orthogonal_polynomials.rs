//! Polynomials that are orthonormal over a sample, by Stieltjes' three-term recurrence.

use crate::kernels::exec::interrupt::checkpoint;
use crate::kernels::stats::descriptive::norm;

/// `q[k + 1] = ((x - centers[k]) q[k] - norms[k] q[k - 1]) / norms[k + 1]`, from `q[0] = 1 / norms[0]`.
#[derive(Debug)]
pub struct OrthogonalPolynomials {
    pub centers: Vec<f64>,
    pub norms: Vec<f64>,
}

impl OrthogonalPolynomials {
    /// The sample has more distinct values than `degree`.
    pub fn fit(sample: &[f64], degree: usize) -> OrthogonalPolynomials {
        let (mut centers, mut norms) = (Vec::new(), vec![(sample.len() as f64).sqrt()]);
        let mut current = vec![1.0 / norms[0]; sample.len()];
        let mut previous = vec![0.0; sample.len()];
        for k in 0..degree {
            checkpoint();
            // Measured from a point of the sample, so that a large mean costs no digits.
            let weighted = sample.iter().zip(&current).map(|(x, q)| (x - sample[0]) * q * q);
            let center = sample[0] + weighted.sum::<f64>();
            for ((next, q), x) in previous.iter_mut().zip(&current).zip(sample) {
                *next = (x - center) * q - norms[k] * *next;
            }
            let length = norm(&previous);
            previous.iter_mut().for_each(|next| *next /= length);
            std::mem::swap(&mut previous, &mut current);
            centers.push(center);
            norms.push(length);
        }
        OrthogonalPolynomials { centers, norms }
    }

    pub fn degree(&self) -> usize {
        self.centers.len()
    }

    pub(super) fn value(&self, degree: usize, x: f64) -> f64 {
        let (mut previous, mut current) = (0.0, 1.0 / self.norms[0]);
        for (center, norms) in self.centers[..degree].iter().zip(self.norms.windows(2)) {
            (previous, current) =
                (current, ((x - center) * current - norms[0] * previous) / norms[1]);
        }
        current
    }
}
