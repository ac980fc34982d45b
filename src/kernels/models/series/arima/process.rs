//! Polynomials in the lag operator, and the ARMA process that two of them define.

use super::Orders;

/// A process whose variance is more than this many times its shocks' leaves a filter no digits.
const MAX_VARIANCE: f64 = 1e10;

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
        let plain = std::iter::repeat_n(1, orders.plain.differences);
        let seasonal = std::iter::repeat_n(orders.period, orders.seasonal.differences);
        let factors = plain.chain(seasonal).map(|lag| Self::new(&[1.0], -1.0, lag));
        factors.fold(Self::default(), |product, factor| product.times(&factor))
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
    fn weights(&self, count: usize) -> Vec<f64> {
        let mut weights = vec![0.0; count];
        self.all_terms().for_each(|(lag, weight)| weights[lag] = weight);
        weights
    }

    fn all_terms(&self) -> impl Iterator<Item = (usize, f64)> {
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

/// `ar(B) x = ma(B) e`, where the shocks `e` are independent and have variance 1.
#[derive(Clone, Debug, Default)]
pub struct Process {
    pub ar: Polynomial,
    pub ma: Polynomial,
}

impl Process {
    /// `coefficients` starts with ar, ma, sar and sma.
    pub fn new(orders: &Orders, coefficients: &[f64]) -> Self {
        let [ar, ma, seasonal_ar, seasonal_ma] = orders.groups().map(|group| &coefficients[group]);
        let product = |plain, seasonal, sign| {
            Polynomial::new(plain, sign, 1).times(&Polynomial::new(seasonal, sign, orders.period))
        };
        Self { ar: product(ar, seasonal_ar, -1.0), ma: product(ma, seasonal_ma, 1.0) }
    }

    /// How many steps, the present one among them, a filter must look ahead for the last of its
    /// predictions to follow from the others by `ar` alone.
    pub fn window(&self) -> usize {
        self.ar.degree().max(self.ma.degree() + 1) + 1
    }

    /// The effect of one shock after `0..count` steps. `count` is at least the window.
    pub fn impulse_response(&self, count: usize) -> Vec<f64> {
        let mut response = self.ma.weights(count);
        self.ar.divide(&mut response);
        response
    }

    /// At lags `0..count`, if the process is stationary.
    pub fn autocovariances(&self, count: usize) -> Option<Vec<f64>> {
        let pure = ar_autocovariances(&self.ar, count + self.ma.degree())?;
        let mut mixed = vec![0.0; count];
        for (i, first) in self.ma.all_terms() {
            for (j, second) in self.ma.all_terms() {
                for (lag, sum) in mixed.iter_mut().enumerate() {
                    *sum += first * second * pure[(lag + i).abs_diff(j)];
                }
            }
        }
        Some(mixed)
    }
}

/// Those of `ar(B) x = e` at lags `0..count` or more, by way of the partial autocorrelations.
fn ar_autocovariances(ar: &Polynomial, count: usize) -> Option<Vec<f64>> {
    let negated = ar.weights(ar.degree() + 1)[1..].iter().map(|weight| -weight).collect();
    let partials = into_partials(negated)?;
    let mut unexplained = 1.0 / partials.iter().map(|r| 1.0 - r * r).product::<f64>();
    if unexplained > MAX_VARIANCE {
        return None;
    }
    let mut covariances = vec![unexplained];
    let mut predictor = partials.clone();
    for (order, partial) in partials.into_iter().enumerate() {
        let pairs = predictor[..order].iter().zip(covariances.iter().rev());
        covariances.push(pairs.map(|(a, b)| a * b).sum::<f64>() + partial * unexplained);
        reflect(&mut predictor[..order], -partial, 1.0);
        unexplained *= 1.0 - partial * partial;
    }
    while covariances.len() < count {
        covariances.push(ar.next_after(&covariances));
    }
    Some(covariances)
}

/// Turns partial autocorrelations into autoregressive coefficients (Durbin and Levinson).
pub fn partials_to_coefficients(values: &mut [f64]) {
    for order in 1..values.len() {
        let partial = values[order];
        reflect(&mut values[..order], -partial, 1.0);
    }
}

/// The reverse, if the coefficients are those of a stationary process.
fn into_partials(mut values: Vec<f64>) -> Option<Vec<f64>> {
    for order in (0..values.len()).rev() {
        let partial = Some(values[order]).filter(|partial| partial.abs() < 1.0)?;
        if partial != 0.0 {
            reflect(&mut values[..order], partial, 1.0 / (1.0 - partial * partial));
        }
    }
    Some(values)
}

/// Whether every root of `1 + sign · (c₁ z + c₂ z² + …)` is further than `radius` from the origin.
pub fn has_roots_beyond(coefficients: &[f64], sign: f64, radius: f64) -> bool {
    let stretched = coefficients.iter().zip(1..).map(|(c, power)| -sign * c * radius.powi(power));
    into_partials(stretched.collect()).is_some()
}

/// `values = scale · (values + weight · reversed values)`.
fn reflect(values: &mut [f64], weight: f64, scale: f64) {
    let (front, back) = values.split_at_mut(values.len() / 2);
    if back.len() > front.len() {
        back[0] *= scale * (1.0 + weight);
    }
    for (a, b) in front.iter_mut().zip(back.iter_mut().rev()) {
        (*a, *b) = (scale * (*a + weight * *b), scale * (*b + weight * *a));
    }
}
