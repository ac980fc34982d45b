//! How the last values revised the states, and how those make the next forecast.

use super::{Smoothing, Training};
use crate::data::{Table, Tensor};
use crate::kernels::models::series::ets::{States, Trajectory, Trend, Weights};
use crate::models::framework::explanation::Explanation;
use crate::models::framework::forecast::{History, Horizon};
use crate::models::series::next_step;
use crate::runtime::{Call, Result, Value};
use crate::view::figures::figure;
use crate::view::{Block, Grid};

const UPDATES_SHOWN: usize = 5;

impl Smoothing {
    pub(super) fn explain(&self, call: &Call) -> Result<Value> {
        call.refuse(&["row"], "does not apply to `ets`, whose next forecast is explained")?;
        let forecast = self.forecast(Horizon::of(1), call)?;
        let weights = self.weights().into_iter();
        let weights = weights
            .filter_map(|weight| Some(format!("{} = {}", weight.name, figure(weight.value?))));
        let steps = next_step::opening(&self.title())
            .verbatim(self.equations())
            .paragraph(format!("Here {}.", weights.collect::<Vec<_>>().join(", ")))
            .then(self.revisions()?)
            .then(self.prediction_step(forecast.means[0]));
        next_step::conclude(steps, &forecast)
    }

    /// Its part is `updates`.
    fn revisions(&self) -> Result<Explanation> {
        let Ok(Training { history, fitted, .. }) = self.rows.get() else {
            let note = "A saved model holds its last states, but not the values that led to them.";
            return Ok(Explanation::default().paragraph(note));
        };
        let trajectory = self.fit.trajectory(&history.values());
        let updates = self.update_table(history, fitted, &trajectory)?;
        Ok(Explanation::default()
            .step(
                "The last values, and the states after each",
                Block::Grid(Grid::of_results(&updates)),
            )
            .step(
                "How the last value revised them",
                Block::Verbatim(self.last_revision(history, &trajectory)),
            )
            .part("updates", updates))
    }

    /// Its parts are `level`, and `slope`, `phi` and `season` where the model has them.
    fn prediction_step(&self, prediction: f64) -> Explanation {
        let States { level, slope, ref seasons } = self.fit.last;
        let sum = self.prediction(level, slope, seasons.first().copied());
        let line = format!("prediction = {sum} = {}", figure(prediction));
        let mut step = Explanation::default()
            .step("The next step", Block::Verbatim(line))
            .part("level", level);
        if self.has_trend() {
            step = step.part("slope", slope).part("phi", self.fit.weights.phi);
        }
        if let Some(&season) = seasons.first() {
            let note = format!(
                "Its season is the one that was revised {} steps before it.",
                seasons.len()
            );
            step = step.paragraph(note).part("season", season);
        }
        step
    }

    fn update_table(
        &self,
        history: &History,
        fitted: &[f64],
        trajectory: &Trajectory,
    ) -> Result<Table> {
        let (values, shown) =
            (history.values(), self.count.saturating_sub(UPDATES_SHOWN)..self.count);
        let column =
            |cells: &[f64], ahead: usize| Tensor::from(cells[ahead..][shown.clone()].to_vec());
        let columns = [
            Some(history.time_column(shown.clone().map(Some))?),
            Some(("y", column(&values, 0))),
            Some(("prediction", column(fitted, 0))),
            Some(("error", shown.clone().map(|t| values[t] - fitted[t]).collect())),
            Some(("level", column(&trajectory.levels, 1))),
            self.has_trend().then(|| ("slope", column(&trajectory.slopes, 1))),
            self.fit
                .settings
                .seasons
                .map(|seasons| ("season", column(&trajectory.seasons, seasons.period))),
        ];
        Table::new(columns.into_iter().flatten())
    }

    /// The equations, with the numbers of the last value in place of the names.
    fn last_revision(&self, history: &History, trajectory: &Trajectory) -> String {
        let (t, Weights { alpha, beta, gamma, .. }) = (self.count - 1, self.fit.weights);
        let y = operand(history.values()[t]);
        let (level, slope, season) =
            (trajectory.levels[t], trajectory.slopes[t], trajectory.seasons[t]);
        let base = self.base(level, slope);
        let width = self.fit.settings.seasons.map_or(0, |_| "season".len());
        let blend = |name: &str, weight: f64, news: String, old: &str, result: f64| {
            let [weight, rest, result] = [weight, 1.0 - weight, result].map(figure);
            format!("new {name:width$} = {weight} × {news} + {rest} × {old} = {result}")
        };
        let without = self.signs().map(|(_, without)| without);
        let adjusted =
            without.map_or(y.clone(), |without| format!("({y} {without} {})", operand(season)));
        let (new_level, new_slope) = (trajectory.levels[t + 1], trajectory.slopes[t + 1]);
        let rise = format!("({} − {})", figure(new_level), operand(level));
        let lines = [
            Some(blend("level", alpha, adjusted, &base, new_level)),
            self.has_trend().then(|| blend("slope", beta, rise, &self.damped(slope), new_slope)),
            without.zip(trajectory.seasons.last()).map(|(without, &new)| {
                blend("season", gamma, format!("({y} {without} {base})"), &operand(season), new)
            }),
        ];
        lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }

    fn prediction(&self, level: f64, slope: f64, season: Option<f64>) -> String {
        match self.signs().zip(season) {
            Some(((with, _), season)) => {
                format!("{} {with} {}", self.base(level, slope), operand(season))
            }
            None if self.has_trend() => format!("{} + {}", figure(level), self.damped(slope)),
            None => "level".to_owned(),
        }
    }

    fn base(&self, level: f64, slope: f64) -> String {
        match self.has_trend() {
            true => format!("({} + {})", figure(level), self.damped(slope)),
            false => operand(level),
        }
    }

    fn damped(&self, slope: f64) -> String {
        match self.fit.settings.trend {
            Trend::Damped => format!("{} × {}", figure(self.fit.weights.phi), operand(slope)),
            _ => operand(slope),
        }
    }
}

fn operand(number: f64) -> String {
    if number < 0.0 { format!("({})", figure(number)) } else { figure(number) }
}
