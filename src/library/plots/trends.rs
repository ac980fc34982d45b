//! The option `trend` of `scatter`: a line or a curve through each group's points, with its band.

use super::curves::Curves;
use crate::kernels::stats::smoothing::trend::{self, Trend};
use crate::runtime::{Call, Result};
use crate::syntax::error;
use crate::view::chart::{Chart, Layer, Mark, Paint, Scale};

type Fit = fn(&[f64], &[f64]) -> Option<Trend>;

const FITS: [(&str, Fit); 2] = [("line", trend::line), ("smooth", trend::smooth)];

/// A trend is fitted to the points as they are seen, so on a log axis to their logarithms.
pub struct Trends {
    fit: Fit,
    are_log: [bool; 2],
}

impl Trends {
    pub fn read(call: &Call, chart: &Chart) -> Result<Option<Trends>> {
        let Some(fit) = call.optional("trend", |call, name| call.choice(name, &FITS))? else {
            return Ok(None);
        };
        if [&chart.x, &chart.y].iter().any(|axis| matches!(axis.scale, Scale::Categories(_))) {
            let error =
                error!("a trend needs numbers or dates on both axes, and one has categories");
            return Err(call.blame("trend", error.hint("`boxplot` compares categories")));
        }
        Ok(Some(Trends { fit, are_log: [call.get("log_x")?, call.get("log_y")?] }))
    }

    /// Above the chart's first layer, which holds the points.
    pub fn add_to(&self, chart: &mut Chart) {
        let Some(Layer { mark: Mark::Points { x, y, .. }, paint, label, .. }) =
            chart.layers.first()
        else {
            return;
        };
        let seen = |axis: usize, value: f64| if self.are_log[axis] { value.ln() } else { value };
        let restored = |axis: usize, values: Vec<f64>| match self.are_log[axis] {
            true => values.into_iter().map(f64::exp).collect(),
            false => values,
        };
        let mut curves = Curves::new(paint);
        for (group, rows) in curves.members(x.len()) {
            let points = rows.iter().map(|&row| (seen(0, x[row]), seen(1, y[row])));
            let (x, y): (Vec<_>, Vec<_>) =
                points.filter(|(x, y)| x.is_finite() && y.is_finite()).unzip();
            match (self.fit)(&x, &y) {
                Some(Trend { x, y, lower, upper }) => {
                    curves.add(group, restored(0, x), [y, lower, upper].map(|y| restored(1, y)))
                }
                None => curves.lack(group),
            }
        }
        chart.notes.extend(curves.note("trend", "too few different points"));
        // Points that need no telling apart from others are best seen under a dark line.
        let plain = match paint {
            Paint::Next if label.is_none() => Paint::Ink,
            Paint::Amounts { .. } => Paint::Ink,
            _ => Paint::Same,
        };
        let [line, band] = curves.layers(plain.clone(), plain);
        chart.layers.extend([band, line]);
    }
}
