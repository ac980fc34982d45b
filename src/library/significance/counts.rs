//! Counts for a test: successes in trials, and tables of how often classes occur.

use std::rc::Rc;

use ndarray::{Array2, Axis, s};

use crate::data::design::refuse_gaps_to;
use crate::data::distribution::MOST_IN_URN;
use crate::data::number::exact;
use crate::data::{Cells, Groups, Table, Tensor, Text, table, tensor};
use crate::library::arguments::title_of;
use crate::runtime::{Call, Origin, Result, Value, record};
use crate::syntax::{error, plural};

/// How far shares may be from adding up to 1, as in R.
const SHARES_TOLERANCE: f64 = 1.5e-8;

fn refuse_non_counts<'n>(numbers: impl IntoIterator<Item = &'n f64>) -> Result<()> {
    let mut total = 0.0;
    for &number in numbers {
        if number < 0.0 || number.fract() != 0.0 {
            return Err(error!(
                "a count is a whole number from 0 up, and {} is not",
                exact(number)
            )
            .hint("give how many there are of each kind, not their shares or means"));
        }
        total += number;
    }
    if total > MOST_IN_URN {
        Err(error!("these counts add up to more than {MOST_IN_URN:e}"))
    } else {
        Ok(())
    }
}

/// Counts for one group or more.
pub struct Trials {
    pub successes: Vec<f64>,
    pub trials: Vec<f64>,
}

impl Trials {
    pub fn read(call: &Call) -> Result<Trials> {
        let counts = |name: &str| match call.get(name) {
            Ok(Cells::Numbers(numbers)) if !numbers.is_empty() => {
                call.about(name, refuse_non_counts(&numbers)).map(|()| numbers)
            }
            _ => Err(call
                .wrong(name, "a count or a vector of counts")
                .hint("`sum(mask)` counts the true cells")),
        };
        let (successes, mut trials) = (counts("successes")?, counts("trials")?);
        if let Value::Number(_) = call.value("trials") {
            trials = vec![trials[0]; successes.len()];
        }
        if trials.len() != successes.len() {
            let groups = plural(successes.len(), "group");
            return Err(error!("`successes` has {groups}, but `trials` has {}", trials.len()));
        }
        match successes
            .iter()
            .zip(&trials)
            .find(|&(successes, trials)| successes > trials || *trials == 0.0)
        {
            Some((0.0, _)) => Err(call.blame("trials", error!("a share needs one trial at least"))),
            Some((&successes, &trials)) => Err(error!(
                "there cannot be {} successes in {} trials",
                exact(successes),
                exact(trials)
            )
            .hint("`trials` counts the successes and the failures together")),
            None => Ok(Trials { successes, trials }),
        }
    }

    pub fn summary(&self) -> Result<Table> {
        table! {
            "successes" => self.successes.iter().copied(),
            "trials" => self.trials.iter().copied(),
            "share" => self.successes.iter().zip(&self.trials).map(|(successes, trials)| successes / trials),
        }
    }
}

/// How often each class, or each pair of classes, occurs. A vector is one column.
pub struct Counts {
    pub cells: Array2<f64>,
    rows: Classes,
    columns: Classes,
}

/// What tells the rows or the columns apart.
struct Classes {
    name: Text,
    labels: Vec<Text>,
}

impl Classes {
    fn of(name: &str, cells: &Cells) -> Classes {
        Classes { name: name.into(), labels: cells.iter().map(|cell| cell.to_text()).collect() }
    }

    fn numbered(name: &str, count: usize) -> Classes {
        Classes {
            name: name.into(),
            labels: (0..count).map(|place| place.to_string().into()).collect(),
        }
    }
}

impl Counts {
    pub fn read(call: &Call) -> Result<Counts> {
        if call.declares("a") {
            return Counts::of_columns(call);
        }
        let counts = match call.value("counts") {
            Value::Table(table) => {
                call.about("counts", Counts::of_crosstab(table, call.value("counts").origin()))?
            }
            Value::Tensor(tensor)
                if tensor.axes() <= 2
                    && matches!(tensor.cells(), Cells::Numbers(_))
                    && !tensor.cells().is_empty() =>
            {
                let cells = tensor.as_rows(tensor.len())?.into_owned();
                let name =
                    if tensor.axes() == 1 { title_of(call, "counts") } else { "row".to_owned() };
                let (rows, columns) = (
                    Classes::numbered(&name, cells.nrows()),
                    Classes::numbered("column", cells.ncols()),
                );
                Counts { cells, rows, columns }
            }
            _ => {
                let error = call.wrong("counts", "a `crosstab`, or a matrix or vector of counts,");
                return Err(error
                    .hint(format!("to count rows, write `{}(data, \"a\", \"b\")`", call.name())));
            }
        };
        call.about("counts", refuse_non_counts(&counts.cells)).map(|()| counts)
    }

    fn of_columns(call: &Call) -> Result<Counts> {
        let table: Rc<Table> = call.get("data")?;
        let column = |parameter: &str| -> Result<(Classes, Vec<u32>)> {
            let name: Text = call.get(parameter)?;
            let cells = call.about(parameter, table.column(&name))?.cells();
            call.about(parameter, refuse_gaps_to("test", [(name.to_string(), cells)]))?;
            let groups = Groups::of(cells);
            Ok((Classes::of(&name, &cells.take(&groups.firsts)), groups.codes))
        };
        let ((rows, down), (columns, across)) = (column("a")?, column("b")?);
        let shape = [rows.labels.len(), columns.labels.len()];
        // The result has several figures for each cell.
        tensor::reserve(&[shape[0], shape[1], 12], call.monitor())?;
        let mut cells = Array2::zeros(shape);
        down.into_iter()
            .zip(across)
            .for_each(|(row, column)| cells[[row as usize, column as usize]] += 1.0);
        Ok(Counts { cells, rows, columns })
    }

    /// Its first column labels the rows. If those are numbers, only its origin can tell that.
    fn of_crosstab(table: &Table, origin: Option<&Origin>) -> Result<Counts> {
        let is_labelled = match origin {
            Some(Origin::RowLabels(count, _)) => *count == 1,
            _ => table
                .columns()
                .first()
                .is_some_and(|first| !matches!(first.cells(), Cells::Numbers(_))),
        };
        let names = table.names().to_vec();
        if !is_labelled
            || names.len() < 2
            || Groups::of(table.columns()[0].cells()).len() < table.len()
        {
            return Err(error!(
                "a table of counts needs one column that names its rows, and then the counts"
            )
            .hint("to count the rows of data, name two columns, as in `(data, \"a\", \"b\")`")
            .hint(
                "if the labels are numbers, make them a `category`; if there are none, pass \
                 `tensor(t)`",
            ));
        }
        refuse_gaps_to(
            "test",
            table.iter().map(|(name, column)| (name.to_string(), column.cells())),
        )?;
        let across = match origin {
            Some(Origin::RowLabels(_, Some(across))) if names.contains(&"missing".into()) => {
                return Err(error!("cannot test this data: `{across}` has missing values")
                    .hint("remove those rows with `drop_missing`"));
            }
            Some(Origin::RowLabels(_, Some(across))) => across.clone(),
            _ => "column".into(),
        };
        let counts = Counts {
            cells: table.select(&names[1..])?.matrix()?,
            rows: Classes::of(&names[0], table.columns()[0].cells()),
            columns: Classes { name: across, labels: names[1..].to_vec() },
        };
        match counts.has_totals() {
            true => Err(error!("this table has totals, which would count every row again")
                .hint("leave them out")),
            false => Ok(counts),
        }
    }

    /// Whether the last row or column is called `total`, or both add up the others.
    fn has_totals(&self) -> bool {
        let is_named = |classes: &Classes| {
            classes.labels.last().is_some_and(|last| last.eq_ignore_ascii_case("total"))
        };
        let adds_up = |cells: ndarray::ArrayView2<f64>| {
            cells.nrows() > 2
                && cells.slice(s![..-1, ..]).sum_axis(Axis(0)) == cells.slice(s![-1, ..])
        };
        is_named(&self.rows)
            || is_named(&self.columns)
            || adds_up(self.cells.view()) && adds_up(self.cells.t())
    }

    /// Where the rows and the columns are the same two answers, with both in the same order.
    pub fn aligned(self) -> Counts {
        let (rows, columns) = (&self.rows.labels, &self.columns.labels);
        let (both, some) =
            if rows.len() >= columns.len() { (rows, columns) } else { (columns, rows) };
        if both.len() != 2 || !some.iter().all(|label| both.contains(label)) {
            return self;
        }
        let place = |label: &Text| usize::from(*label == both[1]);
        let mut cells = Array2::zeros((2, 2));
        for ((row, column), &count) in self.cells.indexed_iter() {
            cells[[place(&rows[row]), place(&columns[column])]] = count;
        }
        let of_both =
            |classes: &Classes| Classes { name: classes.name.clone(), labels: both.clone() };
        Counts { cells, rows: of_both(&self.rows), columns: of_both(&self.columns) }
    }

    pub fn refuse_unless_square(&self, call: &Call) -> Result<()> {
        match self.cells.dim() {
            (2, 2) => Ok(()),
            (height, width) => Err(error!(
                "`{}` needs a 2 × 2 table, but this one is {height} × {width}",
                call.name()
            )
            .hint("merge classes until each side has two; `chi_square_test` takes larger tables")),
        }
    }

    pub fn refuse_empty_lines(&self) -> Result<()> {
        for (classes, axis) in [(&self.rows, 1), (&self.columns, 0)] {
            let Classes { name, labels } = classes;
            if labels.len() < 2 {
                return Err(error!(
                    "a table of counts needs two rows and two columns, but `{name}` has {}",
                    plural(labels.len(), "value")
                ));
            }
            if let Some(empty) =
                self.cells.sum_axis(Axis(axis)).iter().position(|&total| total == 0.0)
            {
                return Err(error!("nothing was counted where {name} is {}", labels[empty])
                    .hint("leave that class out"));
            }
        }
        Ok(())
    }

    /// The option `p` for one column of counts.
    pub fn shares(&self, call: &Call) -> Result<Vec<f64>> {
        let classes = self.cells.nrows();
        if classes < 2 || self.cells.sum() == 0.0 {
            return Err(call.blame(
                "counts",
                error!("the test needs two classes at least, and something counted in them"),
            ));
        }
        let equal = vec![1.0 / classes as f64; classes];
        let shares = call.optional("p", Call::get::<Vec<f64>>)?.unwrap_or(equal);
        if shares.len() != classes || !shares.iter().all(|&share| share > 0.0) {
            return Err(call.wrong("p", &format!("{classes} shares above 0, one for each count,")));
        }
        match shares.iter().sum::<f64>() {
            total if (total - 1.0).abs() <= SHARES_TOLERANCE => Ok(shares),
            total => Err(call
                .blame("p", error!("the shares in `p` add up to {}, not to 1", exact(total)))
                .hint("divide them by their sum")),
        }
    }

    pub fn summary(&self) -> Result<Table> {
        let Classes { name, labels } = &self.columns;
        let headings: Vec<Text> = match labels.len() {
            1 => vec!["count".into()],
            _ if name.as_str() == "column" => labels.clone(),
            _ => labels.iter().map(|label| format!("{name}={label}").into()).collect(),
        };
        let rows = self.rows.labels.iter().cloned().collect::<Tensor>().into_cells();
        Table::labelled(&self.rows.name, rows, headings, self.cells.view())
    }

    pub fn as_value(&self) -> Value {
        let classes = |Classes { name, labels }: &Classes| record! {"name" => name.clone(), "labels" => labels.clone()};
        record! {"observed" => self.cells.clone(), "rows" => classes(&self.rows), "columns" => classes(&self.columns)}.into()
    }
}
