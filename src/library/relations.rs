//! Correlation and covariance.

use ndarray::{Array2, aview_mut1, s};

use super::reductions::matrix_of_rows;
use crate::data::design::{Matrix, Rows};
use crate::data::number::MISSING;
use crate::data::table::{Grouped, matrix_of};
use crate::data::tensor::reduce::refuse_missing;
use crate::data::tensor::reserve;
use crate::data::{Cells, Table, Tensor};
use crate::kernels::exec::parallel;
use crate::kernels::stats::correlation::{covariance, kendall, pearson, spearman};
use crate::kernels::stats::descriptive::all_finite;
use crate::kernels::stats::moments::{self, Sample};
use crate::kernels::stats::ranks::midranks;
use crate::runtime::{Builtin, Call, Groupwise, Result, Value};
use crate::syntax::{error, plural};

#[derive(Clone, Copy, PartialEq)]
enum Measure {
    Covariance,
    Pearson,
    Spearman,
    Kendall,
}

const METHODS: [(&str, Measure); 3] =
    [("pearson", Measure::Pearson), ("spearman", Measure::Spearman), ("kendall", Measure::Kendall)];

const SKIP_MISSING: (&str, &str) = (
    "skip_missing = false",
    "For each pair of columns, use the rows where both are known. Otherwise a gap is an error.",
);

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("cor(x, y = none)", relate)
            .about(
                "The correlation. Two vectors give a number; a matrix or a table gives every pair \
                 of its columns. It is `missing` where a column is constant.",
            )
            .option(
                "method = \"pearson\"",
                "How near to a straight line they lie. \"spearman\" is that of their ranks, and \
                 \"kendall\" (tau-b) counts the pairs of rows that both put in the same order.",
            )
            .options(&[SKIP_MISSING])
            .example(r#"cor(dataset("mtcars")[["mpg", "wt", "hp"]])"#)
            .for_all_groups(relate_in_groups),
        Builtin::new("cov(x, y = none)", relate)
            .about(
                "The sample covariance. Two vectors give a number; a matrix or a table gives \
                 every pair of its columns.",
            )
            .options(&[SKIP_MISSING])
            .example("cov([1, 2, 3], [2, 4, 7])")
            .for_all_groups(relate_in_groups),
    ]
}

impl Measure {
    fn asked(call: &Call) -> Result<Measure> {
        if call.declares("method") {
            call.choice("method", &METHODS)
        } else {
            Ok(Measure::Covariance)
        }
    }

    fn goes_by_order(self) -> bool {
        matches!(self, Measure::Spearman | Measure::Kendall)
    }

    /// Over the rows where both are known.
    fn of(self, x: &[f64], y: &[f64]) -> f64 {
        let rows = x.iter().copied().zip(y.iter().copied());
        if !(all_finite(x) && all_finite(y)) && rows.clone().any(|(x, y)| x.is_nan() || y.is_nan())
        {
            let (x, y): (Vec<f64>, Vec<f64>) =
                rows.filter(|(x, y)| !x.is_nan() && !y.is_nan()).unzip();
            return self.of(&x, &y);
        }
        match self {
            _ if x.len() < 2 => MISSING,
            Measure::Covariance => covariance(x, y),
            Measure::Pearson => pearson(x, y),
            Measure::Spearman => spearman(x, y),
            Measure::Kendall => kendall(x, y),
        }
    }

    /// An error for numbers that it cannot work on.
    fn check(self, call: &Call, numbers: &[f64]) -> Result<()> {
        if all_finite(numbers) {
            return Ok(());
        }
        if !call.get::<bool>("skip_missing")? {
            refuse_missing(&Cells::Numbers(numbers.to_vec())).map_err(|error| {
                error.hint("pass `skip_missing = true` to leave them out, or use `drop_missing`")
            })?;
        }
        if !self.goes_by_order() && numbers.iter().any(|number| number.is_infinite()) {
            return Err(error!("`{}` cannot work on infinite values", call.name()));
        }
        Ok(())
    }
}

fn relate(call: &mut Call) -> Result<Value> {
    let measure = Measure::asked(call)?;
    let (first, second) = (call.get::<Rows>("x")?, call.optional("y", Call::get::<Rows>)?);
    let x = checked(call, "x", &first, measure)?;
    let y = second.as_ref().map(|rows| checked(call, "y", rows, measure)).transpose()?;
    let is_vector = |rows: &Rows| matches!(rows, Rows::Tensor(tensor) if tensor.axes() == 1);
    if y.is_none() && is_vector(&first) {
        let name = call.name();
        return Err(error!("`{name}` relates two vectors, or the columns of a matrix or table"));
    }
    let is_too_short = !call.get::<bool>("skip_missing")? && x.nrows() < 2;
    if is_too_short || y.as_ref().is_some_and(|y| y.nrows() != x.nrows()) {
        let lengths = std::iter::once(&x).chain(&y).map(|matrix| plural(matrix.nrows(), "row"));
        return Err(error!(
            "`{}` needs the same rows in each, and two at least, but got {}",
            call.name(),
            lengths.collect::<Vec<_>>().join(" and ")
        ));
    }
    let matrix = of_columns(call, measure, x, y)?;
    let across = second.as_ref().unwrap_or(&first);
    if let Rows::Table(_) = first {
        let labels = first.names().into_iter().collect::<Tensor>().into_cells();
        return Ok(Table::labelled("column", labels, across.names(), matrix.view())?.into());
    }
    let sides = [(&first, matrix.nrows()), (across, matrix.ncols())].into_iter();
    let shape: Vec<usize> = sides.filter(|(rows, _)| !is_vector(rows)).map(|side| side.1).collect();
    Ok(Tensor::from(matrix).reshaped(&shape)?.into())
}

fn checked<'r>(call: &Call, name: &str, rows: &'r Rows, measure: Measure) -> Result<Matrix<'r>> {
    let matrix = matrix_of_rows(call, name, rows)?;
    call.about(name, measure.check(call, matrix.as_slice().unwrap_or_default()))?;
    Ok(matrix)
}

/// Each column of `x` with each of `y`, or of `x` again.
fn of_columns(call: &Call, measure: Measure, x: Matrix, y: Option<Matrix>) -> Result<Array2<f64>> {
    let (width, first_across) = (x.ncols(), if y.is_some() { x.ncols() } else { 0 });
    // Two vectors need not be laid side by side.
    if let Some(y) =
        y.as_ref().filter(|y| (width, y.ncols()) == (1, 1) && measure != Measure::Covariance)
        && let Some((x, y)) = x.as_slice().zip(y.as_slice())
        && let figure = measure.of(x, y)
        && figure.is_finite()
    {
        return Ok(Array2::from_elem((1, 1), figure));
    }
    let mut both: Matrix = match &y {
        Some(y) => matrix_of(x.nrows(), width + y.ncols(), &|column, first, cells| {
            let source = if column < width { x.column(column) } else { y.column(column - width) };
            let rows = first..first + cells.len();
            aview_mut1(cells).assign(&source.slice(s![rows]));
        })
        .into(),
        None => x.view().into(),
    };
    reserve(&[both.ncols(), both.ncols()], call.monitor())?;
    let is_complete = both.nrows() > 1 && both.as_slice().is_some_and(all_finite);
    if !is_complete || measure == Measure::Kendall {
        return pair_by_pair(call, measure, &both, (width, first_across));
    }
    if measure == Measure::Spearman {
        let rank = |column| midranks(&both.column(column).to_vec());
        let ranks = parallel::generate(both.ncols(), both.nrows(), rank);
        let fill = |column: usize, first: usize, cells: &mut [f64]| {
            cells.copy_from_slice(&ranks[column][first..][..cells.len()]);
        };
        both = matrix_of(both.nrows(), both.ncols(), &fill).into();
    }
    let moments =
        moments::overall(Sample::of(both.view()), call.monitor()).map_err(|error| match error {
            moments::Error::Halted(halt) => halt.into(),
            moments::Error::OutOfRange { column } => {
                error!("the numbers of column {column} are too large or too small to square")
                    .hint("change their unit")
            }
        })?;
    let all =
        if measure == Measure::Covariance { moments.covariance() } else { moments.correlation() };
    Ok(all.slice_move(s![..width, first_across..]))
}

/// The first `width` columns with those from `first_across` on.
fn pair_by_pair(
    call: &Call,
    measure: Measure,
    both: &Matrix,
    (width, first_across): (usize, usize),
) -> Result<Array2<f64>> {
    let columns = parallel::generate(both.ncols(), both.nrows(), |at| both.column(at).to_vec());
    let (mut matrix, task) = (Array2::zeros((width, columns.len() - first_across)), call.task());
    for (down, x) in columns[..width].iter().enumerate() {
        task.advance(down, width)?;
        let others = first_across.max(down)..columns.len();
        let of_pair = |other: usize| task.check().map(|()| measure.of(x, &columns[other]));
        let figures = parallel::par_map(others.clone(), 16 * x.len() * others.len(), of_pair)?;
        for (other, figure) in others.zip(figures) {
            matrix[[down, other - first_across]] = figure;
            if first_across == 0 {
                matrix[[other, down]] = figure;
            }
        }
    }
    Ok(matrix)
}

fn relate_in_groups(call: &mut Call, x: &Grouped) -> Option<Groupwise> {
    let (measure, skips) = (Measure::asked(call).ok()?, call.get::<bool>("skip_missing").ok()?);
    let Value::Tensor(y) = call.value("y") else { return None };
    if !skips && x.partition.sizes.iter().any(|&size| size < 2) {
        return None;
    }
    let [first, second] = [x, &Grouped::new(y, &x.partition)]
        .map(|side| measure.check(call, &side.cells().numbers()?).ok().map(|()| side.gathered()));
    let (first, second) = (first?, second?);
    let (first, second) = (x.partition.runs(&first), x.partition.runs(&second));
    let figures = x.partition.each(|group| measure.of(first.of(group), second.of(group)));
    Some(Groupwise::singles(Cells::Numbers(figures)))
}
