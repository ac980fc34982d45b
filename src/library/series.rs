//! Looking at a series before modelling it: shifts, correlations, tests and decompositions.

use std::rc::Rc;

use crate::data::{Cells, Table, Tensor, Text, table, tensor};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::exec::room;
use crate::kernels::models::series::{self, Correlogram, Error, Method, Parts, Seasonality, Test};
use crate::models::{Observed, SEASONALITIES, correlogram, stacked_parts};
use crate::runtime::{Builtin, Call, Origin, Record, Result, Value, record};
use crate::syntax::{Diagnostic, error, plural};

/// A kernel that works on a series and a number of lags.
type Lagged<T> = fn(&[f64], Option<usize>, &dyn Monitor) -> std::result::Result<T, Error>;

const CORRELATION_LAGS: (&str, &str) =
    ("lags = none", "The longest lag; by default 10 * log10(n), as in R.");

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("lag(x, k = 1)", |call| Ok(call.get::<Cells>("x")?.lagged(call.get("k")?)))
            .about(
                "Each value moved `k` places later, with `missing` in the places left. A negative \
                 `k` looks ahead.",
            )
            .example("lag([3, 5, 4, 9])")
            .for_all_groups(|call, x| {
                let steps = isize::try_from(-call.get::<i64>("k").ok()?).ok()?;
                Some(x.moved(|position, _| position.checked_add_signed(steps)).into())
            }),
        Builtin::new("moving_average(x, window)", |call| {
            Ok(series::moving_average(Observed::with_gaps(call)?.values(), call.count("window")?))
        })
        .about(
            "The mean of each value and those before it, `window` in all. It is `missing` until \
             the window is full, and while it holds a missing value.",
        )
        .example("moving_average([3, 5, 4, 9, 12, 10], 3)"),
        Builtin::new("windows(x, size, horizon = 1)", windows)
            .about(
                "Turns a series into examples for any model: `{x, y}`, where each row of x is \
                 `size` values in a row and y is the value `horizon` steps after its last. The \
                 rows of a matrix are taken as steps, and give an x of windows × size × columns.",
            )
            .example("windows([3, 5, 4, 9, 12, 10], 3)"),
        Builtin::new("acf(x)", |call| correlations(call, series::acf, 0, "autocorrelation"))
            .about(
                "Autocorrelations: how a series correlates with itself 0, 1, 2, … steps earlier, \
                 as a table `lag value bound`. Pure noise stays within ± bound at 95% of lags. A \
                 slow decay suggests a difference, and a cut-off after lag q suggests q ma terms. \
                 `plot` draws it.",
            )
            .options(&[CORRELATION_LAGS])
            .example("acf(dataset(\"nile\").flow, lags = 5)"),
        Builtin::new("pacf(x)", |call| {
            correlations(call, series::pacf, 1, "partial autocorrelation")
        })
        .about(
            "Partial autocorrelations, from lag 1: what each lag adds to the shorter ones, as a \
             table `lag value bound`. A cut-off after lag p suggests p ar terms. They come from \
             `acf` by Durbin and Levinson's recursion, as in R. `plot` draws them.",
        )
        .options(&[CORRELATION_LAGS])
        .example("pacf(dataset(\"nile\").flow, lags = 5)"),
        Builtin::new("adf(x)", |call| test(call, series::adf, 0))
            .about(
                "The augmented Dickey-Fuller test: `{statistic, p_value, lags}`. A small p_value \
                 says that the series returns to a level, and needs no difference. It has a \
                 constant and no trend, as in statsmodels; R's `adf.test` adds a trend.",
            )
            .option(
                "lags = none",
                "How many earlier changes to allow for; by default chosen by AIC.",
            )
            .example("adf(dataset(\"nile\").flow)"),
        Builtin::new("kpss(x)", |call| test(call, series::kpss, 0))
            .about(
                "The KPSS test of a steady level: `{statistic, p_value, lags}`. A small p_value \
                 says that the series wanders and needs a difference, which is the reverse of \
                 `adf`. It is read from a table, so 0.01 means that or less, and 0.1 that or more.",
            )
            .option(
                "lags = none",
                "How many autocorrelations to allow for; by default 4 * (n / 100)^0.25, as in R.",
            )
            .example("kpss(dataset(\"nile\").flow)"),
        Builtin::new("ljung_box(x)", |call| test(call, series::ljung_box, 1))
            .about(
                "The Ljung-Box test of pure noise: `{statistic, p_value, lags}`. A small p_value \
                 says that the values follow one another. It has `lags` degrees of freedom; the \
                 summary of an `arima` takes off one for each ar and ma term.",
            )
            .option(
                "lags = none",
                "How many autocorrelations to test; by default 10, or a fifth of a short series.",
            )
            .example("ljung_box(diff(dataset(\"nile\").flow))"),
        Builtin::new("decompose(x, period)", decompose)
            .about(
                "Splits a series into a table `observed trend seasonal remainder`. `period` is \
                 the steps in one round of seasons, such as 12 for months. `plot` draws the parts \
                 one above another.",
            )
            .option(
                "kind = \"additive\"",
                "The parts add up to the series; or \"multiplicative\", for seasons that grow \
                 with the level.",
            )
            .option(
                "method = \"classical\"",
                "A centred moving average, `missing` for half a period at each end, and fixed \
                 seasons, as R's `decompose`. \"stl\" reaches both ends and lets the seasons \
                 change slowly, as R's `stl` with s.window = 11.",
            )
            .option(
                "cycle = false",
                "Split the trend into its straight line, `trend`, and the swings about that, \
                 `cycle`. The two add up to the plain trend.",
            )
            .option(
                "dates = none",
                "Each value's date. They are checked for order and gaps, and label the picture.",
            )
            .example(
                "decompose(dataset(\"airpassengers\").passengers, 12, kind = \"multiplicative\")",
            ),
    ]
}

fn windows(call: &mut Call) -> Result<Record> {
    let x = call.get::<Rc<Tensor>>("x").ok().filter(|x| matches!(x.axes(), 1 | 2));
    let x = x.ok_or_else(|| call.wrong("x", "a vector or a matrix"))?;
    call.about("x", x.numbers())?;
    let (size, horizon) = (call.count("size")?, call.count("horizon")?);
    let Some(count @ 1..) = (x.len() + 1).checked_sub(size + horizon) else {
        let (needed, found) = (plural(size + horizon, "value"), x.len());
        return Err(error!("one window and its answer span {needed}, but the series has {found}")
            .hint("use a smaller `size` or `horizon`"));
    };
    let columns = &x.shape()[1..];
    let width: usize = columns.iter().product();
    let shape = [&[count, size], columns].concat();
    tensor::reserve(&shape, call.monitor())?;
    let runs = |first: usize, length: usize| {
        let starts: Vec<u32> = (first..first + count).map(|step| (step * width) as u32).collect();
        x.cells().take_runs(&starts, length * width)
    };
    Ok(record! {
        "x" => Tensor::new(&shape, runs(0, size)),
        "y" => Tensor::new(&[&[count], columns].concat(), runs(size + horizon - 1, 1)),
    })
}

fn correlations(
    call: &Call,
    kernel: Lagged<Correlogram>,
    first_lag: usize,
    measure: &'static str,
) -> Result<Value> {
    let Correlogram { values, bound } = over_lags(call, kernel, first_lag)?;
    let count = values.len();
    let table = table! {"lag" => first_lag..first_lag + count, "value" => values.clone(), "bound" => vec![bound; count]}?;
    let title = format!("The {measure} at each lag");
    let draw = move |_: &Value, _: &mut Call| {
        Ok(correlogram(first_lag, &values, bound, measure).titled(&title).into())
    };
    Ok(Origin::drawing(draw).of_table(table))
}

fn test(call: &Call, kernel: Lagged<Test>, least_lags: usize) -> Result<Record> {
    let Test { statistic, p_value, lags } = over_lags(call, kernel, least_lags)?;
    Ok(record! {"statistic" => statistic, "p_value" => p_value, "lags" => lags})
}

fn over_lags<T>(call: &Call, kernel: Lagged<T>, least_lags: usize) -> Result<T> {
    let series = Observed::complete(call)?;
    let lags =
        call.optional(
            "lags",
            |call, name| if least_lags == 0 { call.get(name) } else { call.count(name) },
        )?;
    kernel(series.values(), lags, &*call.task()).map_err(|error| worded(call, error, &series))
}

fn decompose(call: &mut Call) -> Result<Value> {
    let series = Observed::complete(call)?;
    if !call.has("period") {
        return Err(call.wrong("period", "a whole number from 2 up"));
    }
    let period = series.seasonal_period(call)?;
    let kind: Seasonality = call.choice("kind", &SEASONALITIES)?;
    let method =
        call.choice("method", &[("classical", Method::Classical), ("stl", Method::Stl)])?;
    let Parts { trend, seasonal, remainder } =
        series::decompose(series.values(), period, kind, method, &*call.task()).map_err(
            |error| match error {
                Error::TooShort { .. } => worded(call, error, &series)
                    .hint("seasons take two full periods to tell from the trend"),
                _ => worded(call, error, &series),
            },
        )?;
    let mut columns = vec![("observed", series.values().to_vec())];
    if call.get("cycle")? {
        let (line, cycle) = series::split_cycle(&trend);
        columns.extend([("trend", line), ("cycle", cycle)]);
    } else {
        columns.push(("trend", trend));
    }
    columns.extend([("seasonal", seasonal), ("remainder", remainder)]);
    let table = Table::new(columns.into_iter().map(|(name, part)| (name, Tensor::from(part))))?;
    let (history, parts) = (series.history(), table.clone());
    let title =
        format!("The parts of the series, with {period} {} seasons", call.get::<Text>("kind")?);
    let draw = move |_: &Value, _: &mut Call| {
        let part = |name| Ok((Text::as_str(name), room::owned(parts.numbers(name)?)));
        let parts = parts.iter().map(|(name, _)| part(name)).collect::<Result<_>>()?;
        Ok(stacked_parts(&history, parts)?.titled(&title))
    };
    Ok(Origin::drawing(draw).of_table(table))
}

fn worded(call: &Call, error: Error, series: &Observed) -> Diagnostic {
    let name = call.name();
    match error {
        Error::TooShort { observed, needed } => {
            error!("`{name}` needs at least {needed} values, but the series has {observed}")
        }
        Error::TooManyLags { lags, most } => {
            let values = plural(series.values().len(), "value");
            call.blame(
                "lags",
                error!("{values} allow `{name}` {} at most, not {lags}", plural(most, "lag")),
            )
        }
        Error::Constant => error!("the series is constant, and `{name}` needs one that varies"),
        Error::PerfectFit => error!(
            "each value follows exactly from those before it, which leaves `{name}` no noise to \
             judge by"
        )
        .hint("a straight line or a repeating pattern does this"),
        Error::NotPositive { position } => series.cannot_multiply(position),
        Error::Overflow => error!("the numbers in the series are too large to compute with")
            .hint("change its unit"),
        Error::Halted(halt) => halt.into(),
    }
}
