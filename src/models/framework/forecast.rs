//! What `forecast` asks of a model, the table that it gives, and that table's picture.

use std::borrow::Cow;
use std::rc::Rc;

use crate::data::calendar::Calendar;
use crate::data::number::MISSING;
use crate::data::{Cells, Datum, Stored, Table, Tensor, Text, table};
use crate::kernels::models::series::Forecast;
use crate::kernels::stats::distributions::{normal_quantile, t_quantile};
use crate::runtime::{Call, Origin, Result, Value};
use crate::syntax::plural;
use crate::view::chart::{Axis, Chart, Layer, Mark, Marker, Paint, Scale, Stroke};
use crate::view::figures::figure;

/// The table, and the means and errors that it is made from.
const BYTES_PER_STEP: f64 = 64.0;
const USUAL_LEVEL: f64 = 0.95;

/// A long history would squeeze the forecast out of its picture, so only the end is drawn: this
/// many values for each step ahead, and no fewer than `LEAST_DRAWN`.
const DRAWN_PER_STEP: usize = 5;
const LEAST_DRAWN: usize = 120;

/// A forecast of up to this many steps has a dot and a bar for each, as its band is too thin to see.
const DOTTED_STEPS: usize = 6;

pub const OBSERVED_PAINT: Paint = Paint::Series(0);
pub const PREDICTED_PAINT: Paint = Paint::Series(1);

/// The series that a model was fitted on, in the data's units. A clone does not copy its values.
#[derive(Clone)]
pub struct History {
    pub name: Text,
    /// A vector of numbers.
    pub series: Rc<Tensor>,
    pub calendar: Option<Calendar>,
}

/// How far ahead to forecast, and how to turn standard errors into intervals.
pub struct Horizon {
    pub steps: usize,
    level: f64,
    degrees_of_freedom: Option<f64>,
    inverse: fn(f64) -> f64,
    dates: Option<Vec<f64>>,
    history: Option<History>,
}

/// A finished forecast. As a value it is a table that `plot` can draw.
pub struct IntervalForecast {
    horizon: Horizon,
    pub means: Vec<f64>,
    pub lower: Vec<f64>,
    pub upper: Vec<f64>,
}

impl History {
    /// Of a bare vector.
    pub fn unnamed(series: Rc<Tensor>, calendar: Option<Calendar>) -> History {
        History { name: "value".into(), series, calendar }
    }

    pub fn values(&self) -> Cow<'_, [f64]> {
        self.series.cells().numbers().unwrap_or_default()
    }

    /// Each value's date, or else its position.
    pub fn times(&self) -> Result<Vec<f64>> {
        let count = self.series.len();
        match &self.calendar {
            Some(calendar) => calendar.dates(count),
            None => Ok((0..count).map(|position| position as f64).collect()),
        }
    }

    /// A column `date` or `position` for some of its places. `None` is before the first.
    pub fn time_column(
        &self,
        places: impl IntoIterator<Item = Option<usize>>,
    ) -> Result<(&'static str, Tensor)> {
        let times = self.times()?;
        let cells: Vec<f64> =
            places.into_iter().map(|place| place.map_or(MISSING, |t| times[t])).collect();
        Ok(match self.calendar {
            Some(_) => ("date", Cells::Dates(cells).into()),
            None => ("position", cells.into()),
        })
    }

    pub fn time_axis(&self) -> Axis {
        match self.calendar {
            Some(_) => Axis::new("date", Scale::Dates),
            None => Axis::new("position", Scale::Whole),
        }
    }
}

impl Horizon {
    /// Normal 95% intervals on the model's own scale, without dates.
    pub fn of(steps: usize) -> Horizon {
        let inverse = std::convert::identity;
        Horizon {
            steps,
            level: USUAL_LEVEL,
            degrees_of_freedom: None,
            inverse,
            dates: None,
            history: None,
        }
    }

    /// What a call of `forecast` asks for.
    pub fn read(call: &Call) -> Result<Horizon> {
        let (steps, level) = (call.count("steps")?, call.strict_fraction("level")?);
        call.monitor().reserve(BYTES_PER_STEP * steps as f64)?;
        Ok(Horizon { level, ..Horizon::of(steps) })
    }

    /// For the picture of a model of `count` values: two rounds of its seasons, or ten steps.
    pub fn pictured(count: usize, period: usize) -> Horizon {
        let wanted = period.saturating_mul(2).max((count / 8).clamp(10, 30));
        Horizon::of(wanted.min(count.div_ceil(2)))
    }

    /// Intervals by Student's t, if there are degrees of freedom.
    pub fn with_student_t(self, degrees_of_freedom: Option<usize>) -> Horizon {
        Horizon { degrees_of_freedom: degrees_of_freedom.map(|count| count as f64), ..self }
    }

    /// `inverse` takes the model's scale back to the data's, and never decreases.
    pub fn back_transformed(self, inverse: Option<fn(f64) -> f64>) -> Horizon {
        Horizon { inverse: inverse.unwrap_or(self.inverse), ..self }
    }

    /// One date for each step.
    pub fn dated(self, dates: Option<Vec<f64>>) -> Horizon {
        Horizon { dates, ..self }
    }

    /// What the picture shows before the forecast. A loaded model may have none.
    pub fn after(self, history: Option<&History>) -> Horizon {
        Horizon { history: history.cloned(), ..self }
    }

    pub fn intervals(self, Forecast { means, standard_errors }: &Forecast) -> IntervalForecast {
        let probability = 0.5 + self.level / 2.0;
        let multiplier = self
            .degrees_of_freedom
            .map_or_else(|| normal_quantile(probability), |n| t_quantile(probability, n));
        let [lower, upper] = [-multiplier, multiplier].map(|multiplier| {
            let steps = means.iter().zip(standard_errors);
            steps.map(|(mean, error)| mean + multiplier * error).map(self.inverse).collect()
        });
        IntervalForecast {
            means: means.iter().copied().map(self.inverse).collect(),
            lower,
            upper,
            horizon: self,
        }
    }
}

impl IntervalForecast {
    /// `step`, `date` if there are dates, `mean`, `lower` and `upper`.
    pub fn into_value(self) -> Result<Value> {
        let mut table = table! {"step" => 1..=self.horizon.steps}?;
        if let Some(dates) = &self.horizon.dates {
            table.add("date".into(), Tensor::from(Cells::Dates(dates.clone())).into())?;
        }
        let figures = [("mean", &self.means), ("lower", &self.lower), ("upper", &self.upper)];
        table.add_all(&Table::new(
            figures.map(|(name, cells)| (name, Tensor::from(cells.clone()))),
        )?)?;
        Ok(Origin::drawing(move |_, _| Ok(self.chart()?.into())).of_table(table))
    }

    pub fn first_date(&self) -> Option<f64> {
        self.horizon.dates.as_ref()?.first().copied()
    }

    /// The history, then the forecast in its band.
    pub fn chart(&self) -> Result<Chart> {
        let Horizon { steps, level, history, .. } = &self.horizon;
        let (mut chart, last) = match history {
            Some(history) => self.history_chart(history)?,
            None => (Chart::new(self.bare_axis(), Axis::linear("value")), None),
        };
        // Band and line grow out of the last value, so that even one step has a shape.
        let (start, value): (Option<f64>, Option<f64>) = last.unzip();
        let times = self.times();
        let x: Vec<f64> = start.into_iter().chain(times.iter().copied()).collect();
        let joined = |ahead: &[f64]| value.into_iter().chain(ahead.iter().copied()).collect();
        let band =
            Mark::Band { x: x.clone(), lower: joined(&self.lower), upper: joined(&self.upper) };
        let interval = format!("{}% interval", figure(100.0 * level));
        chart = chart
            .with(Layer::line(x, joined(&self.means)).painted(PREDICTED_PAINT).labelled("forecast"))
            .with(Layer::new(band, PREDICTED_PAINT).labelled(interval));
        if *steps <= DOTTED_STEPS {
            let bar = |step: usize| [times[step], self.lower[step], times[step], self.upper[step]];
            let bars =
                Mark::Segments { ends: (0..*steps).map(bar).collect(), stroke: Stroke::Solid };
            let dots = Mark::Points { x: times, y: self.means.clone(), marker: Marker::Dot };
            chart = chart
                .with(Layer::new(bars, PREDICTED_PAINT))
                .with(Layer::new(dots, PREDICTED_PAINT));
        }
        Ok(chart.titled(format!("Forecast, {} ahead", plural(*steps, "step"))))
    }

    /// Also gives the last point, unless it is a gap.
    fn history_chart(&self, history: &History) -> Result<(Chart, Option<(f64, f64)>)> {
        let (times, values) = (history.times()?, history.values());
        let wanted = LEAST_DRAWN.max(DRAWN_PER_STEP * self.horizon.steps);
        let first = if values.len() > 2 * wanted { values.len() - wanted } else { 0 };
        let label =
            if first > 0 { format!("the last {wanted} observed") } else { "observed".into() };
        let line = Layer::line(times[first..].to_vec(), values[first..].to_vec());
        let chart = Chart::new(history.time_axis(), Axis::linear(history.name.as_str()))
            .with(line.painted(OBSERVED_PAINT).labelled(label));
        let last = times.last().copied().zip(values.last().copied());
        Ok((chart, last.filter(|(_, value)| !value.is_nan())))
    }

    fn bare_axis(&self) -> Axis {
        match self.horizon.dates {
            Some(_) => Axis::new("date", Scale::Dates),
            None => Axis::new("steps ahead", Scale::Whole),
        }
    }

    fn times(&self) -> Vec<f64> {
        let Horizon { steps, dates, history, .. } = &self.horizon;
        let first = history.as_ref().map_or(1, |history| history.series.len());
        dates.clone().unwrap_or_else(|| (first..first + steps).map(|time| time as f64).collect())
    }
}

impl Stored for History {
    fn store(&self) -> Datum {
        Datum::record([
            ("name", self.name.store()),
            ("values", f64::store_all(&self.values())),
            ("calendar", self.calendar.store()),
        ])
    }

    fn restore(datum: &Datum) -> Option<History> {
        let series = Rc::new(datum.part::<Vec<f64>>("values")?.into());
        Some(History { name: datum.part("name")?, series, calendar: datum.part("calendar")? })
    }
}
