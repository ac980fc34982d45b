//! Polynomials in the lag (backshift) operator `B`.

use super::Orders;

/// `1 + Σ weight · B^lag`. Only terms that are not zero are held: a seasonal polynomial has few.
#[derive(Clone, Debug, Default)]
pub struct Polynomial {
    /// By rising lag.
    terms: Vec<(usize, f64)>,
}

impl Polynomial {
    /// `1 + sign · (c₁ B^period + c₂ B^(2 period) + …)`.
    fn new(coefficients: &[f64], sign: f64, period: usize) -> Self {
        let terms = coefficients.iter().zip(1..).map(|(c, power)| (power * period, sign * c));
        Self { terms: terms.filter(|term| term.1 != 0.0).collect() }
    }

    /// `(1 - B)^d (1 - B^period)^D`.
    pub fn differences(orders: &Orders) -> Self {
        Self::product(&Self::difference_factors(orders))
    }

    /// One for each difference.
    pub fn difference_factors(orders: &Orders) -> Vec<Self> {
        let plain = std::iter::repeat_n(1, orders.plain.differences);
        let seasonal = std::iter::repeat_n(orders.period, orders.seasonal.differences);
        plain.chain(seasonal).map(|lag| Self::new(&[1.0], -1.0, lag)).collect()
    }

    /// The plain and the seasonal factor of the autoregression, then those of the moving average.
    /// `coefficients` starts with ar, ma, sar and sma.
    pub fn arma_factors(orders: &Orders, coefficients: &[f64]) -> [[Self; 2]; 2] {
        let [ar, ma, seasonal_ar, seasonal_ma] = orders.groups().map(|group| &coefficients[group]);
        [(ar, seasonal_ar, -1.0), (ma, seasonal_ma, 1.0)].map(|(plain, seasonal, sign)| {
            [Self::new(plain, sign, 1), Self::new(seasonal, sign, orders.period)]
        })
    }

    pub fn product(factors: &[Self]) -> Self {
        factors.iter().fold(Self::default(), |product, factor| product.times(factor))
    }

    /// Each lag from 1 up with its weight.
    pub fn terms(&self) -> &[(usize, f64)] {
        &self.terms
    }

    pub fn degree(&self) -> usize {
        self.terms.last().map_or(0, |term| term.0)
    }

    pub fn times(&self, other: &Self) -> Self {
        let mut product = self.weights(self.degree() + other.degree() + 1);
        other.multiply(&mut product);
        Self::new(&product[1..], 1.0, 1)
    }

    /// The weights of lags `0..count`, where `count` exceeds the degree.
    pub fn weights(&self, count: usize) -> Vec<f64> {
        let mut weights = vec![0.0; count];
        self.all_terms().for_each(|(lag, weight)| weights[lag] = weight);
        weights
    }

    /// From lag 0.
    pub fn all_terms(&self) -> impl Iterator<Item = (usize, f64)> {
        std::iter::once((0, 1.0)).chain(self.terms.iter().copied())
    }

    /// Applies the polynomial to a series that was zero before it began.
    pub fn multiply(&self, series: &mut [f64]) {
        let original = series.to_vec();
        for &(lag, weight) in &self.terms {
            let later = series.iter_mut().skip(lag);
            later.zip(&original).for_each(|(value, earlier)| *value += weight * earlier);
        }
    }

    /// Undoes `multiply`.
    pub fn divide(&self, series: &mut [f64]) {
        self.resume_division(series, 0);
    }

    /// As `divide`, when the first `done` values have been divided already.
    pub fn resume_division(&self, series: &mut [f64], done: usize) {
        for t in done..series.len() {
            series[t] += self.next_after(&series[..t]);
        }
    }

    /// The value after `past` that the polynomial would turn into zero.
    #[inline(always)]
    pub fn next_after(&self, past: &[f64]) -> f64 {
        self.next_by(|lag| past.get(past.len().wrapping_sub(lag)).copied().unwrap_or(0.0))
    }

    /// As `next_after`, for a past that is looked up by lag.
    #[inline(always)]
    pub fn next_by(&self, past: impl Fn(usize) -> f64) -> f64 {
        // The latest value comes last, so that the sum need not wait for it to be computed.
        self.terms.iter().rev().fold(0.0, |sum, &(lag, weight)| sum - weight * past(lag))
    }
}
