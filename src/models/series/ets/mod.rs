//! Exponential smoothing: simple, Holt's and Holt-Winters.

mod explanation;
mod picture;

use std::mem::take;

use super::observed::{self, DATES, Observed, PERIOD};
use crate::data::calendar::Calendar;
use crate::data::{Text, Unsaved, stored, table};
use crate::kernels::models::series::Seasonality;
use crate::kernels::models::series::ets::{
    self, Candidate, Error, Ets, Seasons, Selection, Settings, States, Trend, Weights,
};
use crate::models::framework::forecast::{History, Horizon, IntervalForecast};
use crate::models::framework::{word_for, wording};
use crate::runtime::{Builtin, Call, Fields, Model, Result, Value, Verb};
use crate::syntax::{Diagnostic, error, plural};
use crate::view::Document;
use crate::view::figures::figure;

const SEASONAL: [(&str, Option<Seasonality>); 3] = [
    ("none", None),
    ("additive", Some(Seasonality::Additive)),
    ("multiplicative", Some(Seasonality::Multiplicative)),
];

pub fn builtins() -> Vec<Builtin> {
    let ets = Builtin::new("ets(x)", fit)
        .about(
            "Exponential smoothing: a level, a slope if asked, and seasons, each revised a little \
             by every new value. Use it for a quick, sturdy `forecast`.\n\n\
             In the summary, a weight near 0 means that its part hardly changes, and one near 1 \
             that it follows the latest value.\n\n\
             The equations are those of Hyndman and Athanasopoulos and of statsmodels; R's `ets` \
             reports alpha * beta as its beta. The first states, and the weights that are not \
             given, minimise the squared one-step errors, with alpha + gamma at most 1. When \
             seasons multiply, each error counts relative to its season, and intervals grow with \
             the forecast. Intervals use Student's t, and allow for how much was estimated.\n\n\
             `explain(m)` shows how the last values revised each part, and how the parts make the \
             next forecast. `plot(m)` draws the history, the forecast and its band. The other \
             kinds are \"fit\", \"residuals\" and \"states\"; for those, `data =` may give the \
             series again, with or without later values.\n\n\
             Fields: alpha, level, seasonal, sse, fitted, residuals; beta and slope with a trend; \
             phi if it is damped; gamma, period and seasons with seasons. The states are those \
             after the last value.",
        )
        .option("trend = false", "Whether there is a slope: Holt's method.")
        .option(
            "seasonal = none",
            "\"additive\" for seasons of a steady size, \"multiplicative\" for ones that grow \
             with the level, or \"none\". By default, where a period is known, the one of lowest \
             AICc.",
        )
        .options(&[PERIOD])
        .option("damped = false", "With a trend: the slope fades by a factor phi at each step.")
        .option("alpha = none", "The level's weight, from 0 to 1.")
        .option("beta = none", "The slope's weight.")
        .option("gamma = none", "The seasons' weight.")
        .options(&[DATES])
        .example(
            "air = dataset(\"airpassengers\")\n\
             m = ets(air.passengers, trend = true, seasonal = \"multiplicative\", dates = \
             air.date)\n\
             forecast(m, 3)",
        );
    vec![ets]
}

pub struct Smoothing {
    fit: Ets,
    count: usize,
    calendar: Option<Calendar>,
    /// If the seasons were chosen.
    selection: Option<Selection>,
    rows: Unsaved<Training>,
}

/// The series, and what was moved out of `fit` so as not to be saved.
struct Training {
    history: History,
    fitted: Vec<f64>,
    residuals: Vec<f64>,
}

stored!(Smoothing { fit, count, calendar, selection, rows });
stored!(Selection { period, candidates });
stored!(Candidate { seasonality, aicc });
stored!(Ets { settings, weights, initial, last, sse, sigma, degrees_of_freedom, fitted, residuals }
if *degrees_of_freedom != Some(0) && [initial, last].iter().all(|states| {
    states.seasons.len() == settings.seasons.map_or(0, |seasons| seasons.period)
}));
stored!(Settings { trend, seasons, alpha, beta, gamma });
stored!(Seasons { kind, period } if *period >= 2);
stored!(Weights { alpha, beta, gamma, phi });
stored!(States { level, slope, seasons });
stored!(
    enum Trend {
        None,
        Linear,
        Damped,
    }
);
stored!(
    enum Seasonality {
        Additive,
        Multiplicative,
    }
);

fn fit(call: &mut Call) -> Result<Value> {
    let series = Observed::complete(call)?;
    let weight = |name| call.optional(name, Call::fraction);
    let seasonal = seasonal(call, &series)?;
    let settings = Settings {
        trend: trend(call)?,
        seasons: if let Seasonal::Given(seasons) = seasonal { seasons } else { None },
        alpha: weight("alpha")?,
        beta: weight("beta")?,
        gamma: weight("gamma")?,
    };
    let values = series.values();
    let outcome = match seasonal {
        Seasonal::Given(_) => ets::fit(values, settings, &*call.task()).map(|fit| (fit, None)),
        Seasonal::Chosen { period } => ets::select(values, settings, period, &*call.task())
            .map(|(fit, selection)| (fit, Some(selection))),
    };
    let (mut fit, selection) = outcome.map_err(|error| worded(error, &series, &settings))?;
    let (fitted, residuals) = (take(&mut fit.fitted), take(&mut fit.residuals));
    let rows = Unsaved::new(Training { history: series.history(), fitted, residuals });
    Ok(Value::model(Smoothing {
        fit,
        count: series.values().len(),
        calendar: series.calendar,
        selection,
        rows,
    }))
}

fn trend(call: &Call) -> Result<Trend> {
    match (call.get("trend")?, call.get("damped")?) {
        (true, true) => Ok(Trend::Damped),
        (true, false) => Ok(Trend::Linear),
        (false, is_damped) => {
            let idle: &[&str] = if is_damped { &["damped"] } else { &["beta"] };
            call.refuse(idle, "needs `trend = true`").map(|()| Trend::None)
        }
    }
}

#[derive(Clone, Copy)]
enum Seasonal {
    Given(Option<Seasons>),
    Chosen { period: usize },
}

fn seasonal(call: &Call, series: &Observed) -> Result<Seasonal> {
    let given = call.optional("seasonal", |call, name| call.choice(name, &SEASONAL))?;
    Ok(match (given, series.period(call)?) {
        (Some(Some(kind)), _) => {
            Seasonal::Given(Some(Seasons { kind, period: series.seasonal_period(call)? }))
        }
        (None, Some(period @ 2..)) => Seasonal::Chosen { period },
        (None, _) if call.has("gamma") => {
            Seasonal::Chosen { period: series.seasonal_period(call)? }
        }
        _ => {
            call.refuse(&["gamma"], "is the seasons' weight, and there are none")?;
            Seasonal::Given(None)
        }
    })
}

fn worded(error: Error, series: &Observed, settings: &Settings) -> Diagnostic {
    let has_given_weight = settings.alpha.or(settings.beta).or(settings.gamma).is_some();
    match error {
        Error::TooShort { observed, needed } => error!(
            "this model needs at least {}, but the series has {observed}",
            plural(needed, "value")
        )
        .hint(match settings.seasons.is_some() || settings.gamma.is_some() {
            true => {
                "seasons take two full periods to learn: use a longer series, or `seasonal = \
                 \"none\"`"
            }
            false => "use a longer series",
        }),
        Error::NotPositive { position } => series.cannot_multiply(position),
        Error::NotConverged => {
            error!("the fit did not converge").hint("try additive seasons or none, or give `alpha`")
        }
        Error::Overflow if has_given_weight => error!("the errors grew too large to compute with")
            .hint("give smaller weights, or leave them out to have them estimated"),
        Error::Overflow => wording::out_of_range_series(),
        Error::Halted(halt) => halt.into(),
    }
}

/// One of alpha, beta, gamma and phi.
struct Weight {
    name: &'static str,
    role: &'static str,
    /// `None` if the model lacks its part.
    value: Option<f64>,
    is_given: bool,
}

impl Smoothing {
    fn has_trend(&self) -> bool {
        self.fit.settings.trend != Trend::None
    }

    fn forecast(&self, horizon: Horizon, call: &Call) -> Result<IntervalForecast> {
        let dates = observed::future_dates(&self.calendar, horizon.steps)?;
        let forecast =
            self.fit.forecast(horizon.steps, call.monitor()).map_err(|error| match error {
                Error::Halted(halt) => halt.into(),
                _ => wording::runaway_forecast(),
            })?;
        let history = self.rows.get().ok().map(|rows| &rows.history);
        let horizon = horizon.with_student_t(self.fit.degrees_of_freedom);
        Ok(horizon.dated(dates).after(history).intervals(&forecast))
    }

    fn weights(&self) -> [Weight; 4] {
        let (settings, Weights { alpha, beta, gamma, phi }) = (self.fit.settings, self.fit.weights);
        let weight = |name, role, value, given: Option<f64>| Weight {
            name,
            role,
            value,
            is_given: given.is_some(),
        };
        [
            weight("alpha", "level", Some(alpha), settings.alpha),
            weight("beta", "slope", self.has_trend().then_some(beta), settings.beta),
            weight("gamma", "seasons", settings.seasons.map(|_| gamma), settings.gamma),
            weight("phi", "damping", (settings.trend == Trend::Damped).then_some(phi), None),
        ]
    }

    fn title(&self) -> String {
        let trend = match self.fit.settings.trend {
            Trend::None => "no trend",
            Trend::Linear => "a linear trend",
            Trend::Damped => "a damped trend",
        };
        match self.fit.settings.seasons {
            Some(Seasons { kind, period }) => {
                let kind = word_for(&SEASONAL, &Some(kind));
                format!("Holt-Winters smoothing with {trend} and {period} {kind} seasons")
            }
            None if self.has_trend() => format!("Holt's smoothing with {trend}"),
            None => "Simple exponential smoothing".to_owned(),
        }
    }

    fn preparation(&self) -> String {
        let data_line = observed::data_line(self.count, &self.calendar);
        let Some(Selection { period, candidates }) = &self.selection else { return data_line };
        let score = |candidate: &Candidate| {
            let aicc = candidate.aicc.map_or("not possible on this series".to_owned(), figure);
            format!("{} {aicc}", word_for(&SEASONAL, &candidate.seasonality))
        };
        let scores: Vec<String> = candidates.iter().map(score).collect();
        format!(
            "{data_line} The kind of seasons, for a period of {period}, was chosen by the lowest \
             AICc: {}.",
            scores.join(", ")
        )
    }

    /// The operators that put a season in, and that take it out.
    fn signs(&self) -> Option<(char, char)> {
        self.fit.settings.seasons.map(|seasons| match seasons.kind {
            Seasonality::Additive => ('+', '−'),
            Seasonality::Multiplicative => ('×', '/'),
        })
    }

    /// The prediction of one value, and how that value then revises each part.
    fn equations(&self) -> String {
        let slope = if self.fit.settings.trend == Trend::Damped { "phi·slope" } else { "slope" };
        let base = if self.has_trend() { format!("(level + {slope})") } else { "level".to_owned() };
        let signs = self.signs();
        let (prediction, adjusted) = match signs {
            Some((with, without)) => {
                (format!("{base} {with} season"), format!("(y {without} season)"))
            }
            None => (base.trim_matches(['(', ')']).to_owned(), "y".to_owned()),
        };
        let lines = [
            Some(format!("prediction = {prediction}")),
            Some(format!("new level  = alpha·{adjusted} + (1 − alpha)·{base}")),
            self.has_trend()
                .then(|| format!("new slope  = beta·(new level − level) + (1 − beta)·{slope}")),
            signs.map(|(_, without)| {
                format!("new season = gamma·(y {without} {base}) + (1 − gamma)·season")
            }),
        ];
        lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }
}

impl Model for Smoothing {
    fn name(&self) -> &'static str {
        "ets"
    }

    fn summary(&self) -> Result<Document> {
        let Ets { initial, last, sse, .. } = &self.fit;
        let used: Vec<Weight> =
            self.weights().into_iter().filter(|weight| weight.value.is_some()).collect();
        let texts = |of: fn(&Weight) -> &'static str| used.iter().map(of).map(Text::from);
        let weights = table! {
            "weight" => texts(|weight| weight.name),
            "for" => texts(|weight| weight.role),
            "value" => used.iter().filter_map(|weight| weight.value),
            "source" => texts(|weight| if weight.is_given { "given" } else { "estimated" }),
        }?;
        let mut page = Document::titled(self.title())
            .paragraph(self.preparation())
            .verbatim(self.equations())
            .table("Weights", &weights);
        if !last.seasons.is_empty() {
            let seasons = table! {"step" => 1..=last.seasons.len(), "season" => last.seasons.iter().copied()}?;
            page = page.table("Seasons of the steps to come", &seasons);
        }
        let span =
            |first, last| format!("{} at the start, {} at the end", figure(first), figure(last));
        let rmse = (sse / self.count as f64).sqrt();
        let figures = [
            Some(("Level", span(initial.level, last.level))),
            self.has_trend().then(|| ("Slope", span(initial.slope, last.slope))),
            Some((
                "One-step errors",
                format!("rmse {} (sum of squares {})", figure(rmse), figure(*sse)),
            )),
        ];
        Ok(page.pairs(figures.into_iter().flatten()))
    }

    fn fields(&self) -> Fields<'_> {
        let Ets { settings, last, sse, .. } = &self.fit;
        let numbers = self.weights().map(|weight| (weight.name, weight.value)).into_iter().chain([
            ("level", Some(last.level)),
            ("slope", self.has_trend().then_some(last.slope)),
            ("period", settings.seasons.map(|seasons| seasons.period as f64)),
        ]);
        let mut fields = Fields::default();
        for (name, number) in numbers.filter_map(|(name, number)| Some((name, number?))) {
            fields = fields.with(name, move || number);
        }
        if settings.seasons.is_some() {
            fields = fields.with("seasons", || last.seasons.clone());
        }
        let seasonality = settings.seasons.map(|seasons| seasons.kind);
        fields
            .with("seasonal", move || Text::from(word_for(&SEASONAL, &seasonality)))
            .with("sse", || *sse)
            .try_with("fitted", || Ok(self.rows.get()?.fitted.clone()))
            .try_with("residuals", || Ok(self.rows.get()?.residuals.clone()))
    }

    fn verbs(&self) -> Vec<Verb> {
        vec![Verb::Forecast, Verb::Explain, Verb::Plot]
    }

    fn verb_options(&self) -> &'static [&'static str] {
        &["level"]
    }

    fn answer(&self, verb: Verb, call: &mut Call) -> Result<Value> {
        match verb {
            Verb::Explain => self.explain(call),
            Verb::Plot => Ok(picture::of(self, call)?.into()),
            _ => self.forecast(Horizon::read(call)?, call)?.into_value(),
        }
    }
}
