//! A 2-D projection of encoded rows and its inverse, so that any number of inputs can be drawn.

use ndarray::{Array1, Array2, ArrayView2, aview1};

use crate::data::Text;
use crate::data::design::Scaling;
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::linalg::projection::Projection;
use crate::kernels::models::pca::{self, Settings};
use crate::models::framework::wording;
use crate::runtime::Result;
use crate::view::chart::Axis;
use crate::view::figures::percent;

/// `Plane::through(x, …)` chooses it, `axes` label a chart, and `place` puts rows or centres on it.
pub struct Plane {
    pub axes: [Axis; 2],
    /// To end a title with, if the axes are not inputs: ", on the two leading axes".
    pub note: String,
    onto: Projection,
    /// 2 × columns: how far a row moves for one unit along each axis.
    back: Array2<f64>,
}

impl Plane {
    /// Up to two columns are the axes themselves, with `scaling` undone; beside a single one, every
    /// height is 0. More give their two leading principal axes, for which they are first
    /// standardised if `standardises`.
    pub fn through(
        x: ArrayView2<f64>,
        names: &[Text],
        scaling: Option<&Scaling>,
        standardises: bool,
        monitor: &dyn Monitor,
    ) -> Result<Plane> {
        if x.ncols() <= 2 {
            return Ok(Plane::of_first_columns(x, names, scaling));
        }
        let fit = match pca::fit(x, Settings { components: 2, scale: standardises }, monitor) {
            Ok(fit) => fit,
            Err(pca::Error::NoSpread) => return Ok(Plane::of_first_columns(x, names, scaling)),
            Err(error) => return Err(wording::components(error, names)),
        };
        let mut back = fit.loadings.t().to_owned();
        if standardises {
            back *= &fit.spreads;
        }
        let labels = [0, 1].map(|axis| {
            format!(
                "principal axis {} ({} of the variance)",
                axis + 1,
                percent(fit.explained[axis])
            )
        });
        Ok(Plane::leading(labels, fit.projection, back))
    }

    /// Two axes of a model's own. `back` has a row for each, which `onto` takes one unit along it.
    pub fn leading(labels: [String; 2], onto: Projection, back: Array2<f64>) -> Plane {
        let note = ", on the two leading axes".to_owned();
        Plane { axes: labels.map(Axis::linear), note, onto, back }
    }

    fn of_first_columns(x: ArrayView2<f64>, names: &[Text], scaling: Option<&Scaling>) -> Plane {
        let centre = x.outer_iter().next().map_or(Array1::zeros(x.ncols()), |row| row.to_owned());
        let (mut weights, mut offsets) = (Array2::zeros((2, x.ncols())), Array1::zeros(2));
        let mut back = weights.clone();
        for axis in 0..x.ncols().min(2) {
            let (middle, spread) =
                scaling.map_or((0.0, 1.0), |by| (by.centers[axis], by.spreads[axis]));
            offsets[axis] = middle + spread * centre[axis];
            weights[[axis, axis]] = spread;
            back[[axis, axis]] = if spread > 0.0 { spread.recip() } else { 0.0 };
        }
        let axes = [0, 1].map(|axis| match names.get(axis) {
            Some(name) => Axis::linear(name.as_str()),
            None => Axis::hidden(),
        });
        Plane { axes, note: String::new(), onto: Projection { centre, weights, offsets }, back }
    }

    /// Where encoded rows fall: `[across, up]`.
    pub fn place(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<[Vec<f64>; 2]> {
        let places = self.onto.apply(x, monitor)?;
        Ok([0, 1].map(|axis| places.column(axis).to_vec()))
    }

    /// The way back: the encoded rows that lie in the plane at these places.
    pub fn lift(&self, across: &[f64], up: &[f64]) -> Array2<f64> {
        let mut rows = Array2::zeros((across.len(), self.back.ncols()));
        for (mut row, (&across, &up)) in rows.outer_iter_mut().zip(across.iter().zip(up)) {
            let step = &aview1(&[across, up]) - &self.onto.offsets;
            row.assign(&self.onto.centre);
            row.scaled_add(step[0], &self.back.row(0));
            row.scaled_add(step[1], &self.back.row(1));
        }
        rows
    }
}
