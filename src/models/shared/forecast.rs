//! What `forecast` asks of a model, and the table that it gives.

use crate::data::{Cells, Table, Tensor, table};
use crate::kernels::distributions::{normal_quantile, t_quantile};
use crate::kernels::series::Forecast;
use crate::runtime::{Call, Result};

/// The table, and the means and errors that it is made from.
const BYTES_PER_STEP: f64 = 64.0;

/// How far ahead to forecast, and how to turn standard errors into intervals.
pub struct Horizon {
    pub steps: usize,
    level: f64,
    freedom: Option<f64>,
    undo: fn(f64) -> f64,
    dates: Option<Vec<f64>>,
}

impl Horizon {
    /// Normal intervals on the model's own scale, without dates.
    pub fn read(call: &Call) -> Result<Horizon> {
        let (steps, level) = (call.count("steps")?, call.strict_share("level")?);
        call.monitor().reserve(BYTES_PER_STEP * steps as f64)?;
        Ok(Horizon { steps, level, freedom: None, undo: |value| value, dates: None })
    }

    /// Intervals by Student's t.
    pub fn with_freedom(self, freedom: usize) -> Horizon {
        Horizon { freedom: Some(freedom as f64), ..self }
    }

    /// `undo` takes the model's scale back to the data's, and never decreases.
    pub fn undoing(self, undo: Option<fn(f64) -> f64>) -> Horizon {
        Horizon { undo: undo.unwrap_or(self.undo), ..self }
    }

    /// One date for each step.
    pub fn dated(self, dates: Option<Vec<f64>>) -> Horizon {
        Horizon { dates, ..self }
    }

    /// `step`, `date` if there are dates, `mean`, `lower` and `upper`.
    pub fn table(self, Forecast { means, standard_errors }: &Forecast) -> Result<Table> {
        let share = 0.5 + self.level / 2.0;
        let reach = self.freedom.map_or_else(|| normal_quantile(share), |n| t_quantile(share, n));
        let end = |side: f64| {
            let steps = means.iter().zip(standard_errors);
            steps.map(move |(mean, error)| mean + side * reach * error).map(self.undo)
        };
        let figures = table! {
            "mean" => means.iter().copied().map(self.undo),
            "lower" => end(-1.0),
            "upper" => end(1.0),
        }?;
        let mut table = table! {"step" => 1..=self.steps}?;
        if let Some(dates) = self.dates {
            table.add("date".into(), Tensor::from(Cells::Dates(dates)).into())?;
        }
        table.add_all(&figures)?;
        Ok(table)
    }
}
