//! Basis expansions: families of functions of one variable, whose weighted sum is a curve.

mod cubic_spline;
mod fourier;
mod orthogonal_polynomials;

pub use self::cubic_spline::CubicSpline;
pub use self::fourier::Fourier;
pub use self::orthogonal_polynomials::OrthogonalPolynomials;

/// None of these has the constant among its functions.
#[derive(Debug)]
pub enum Curves {
    Spline(CubicSpline),
    Polynomials(OrthogonalPolynomials),
    Fourier(Fourier),
}

impl Curves {
    pub fn size(&self) -> usize {
        match self {
            Curves::Spline(spline) => spline.size(),
            Curves::Polynomials(polynomials) => polynomials.degree(),
            Curves::Fourier(waves) => 2 * waves.pairs,
        }
    }

    /// One of the functions at `x`. NaN gives NaN.
    pub fn value(&self, function: usize, x: f64) -> f64 {
        match self {
            Curves::Spline(spline) => spline.value(function, x),
            Curves::Polynomials(polynomials) => polynomials.value(function + 1, x),
            Curves::Fourier(waves) => waves.value(function, x),
        }
    }
}
