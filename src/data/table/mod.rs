//! Tables: named columns of one length. Columns are shared between tables until one is written to.

pub mod aggregate;
pub mod join;
mod partition;
pub mod stack;

use std::any::Any;
use std::borrow::Cow;
use std::rc::Rc;

use ndarray::{Array2, ArrayView2};

pub use self::partition::{Grouped, Partition};
use super::{Cells, Names, Result, Tensor, Text, composed};
use crate::kernels::exec::{parallel, room};
use crate::syntax::{Diagnostic, error, plural};

/// A tensor with one axis.
pub type Column = Rc<Tensor>;

#[derive(Clone, Debug, Default)]
pub struct Table {
    names: Rc<Names>,
    columns: Vec<Column>,
    /// What a higher layer knows of these very cells, such as the history behind a forecast.
    origin: Option<Rc<dyn Any>>,
}

impl Table {
    pub fn new<N: Into<Text>, C: Into<Column>>(
        columns: impl IntoIterator<Item = (N, C)>,
    ) -> Result<Table> {
        let mut table = Table::default();
        for (name, column) in columns {
            table.add(name.into(), column.into())?;
        }
        Ok(table)
    }

    /// It lasts until the table is changed.
    pub fn with_origin(self, origin: Rc<dyn Any>) -> Table {
        Table { origin: Some(origin), ..self }
    }

    pub fn origin(&self) -> Option<&dyn Any> {
        self.origin.as_deref()
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.columns.first().map_or(0, |column| column.len())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn names(&self) -> &Rc<Names> {
        &self.names
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Text, &Column)> + Clone {
        self.names.iter().zip(&self.columns)
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.names.position(name).or_else(|| self.names.position(&composed(name)))
    }

    pub fn position(&self, name: &str) -> Result<usize> {
        self.find(name).ok_or_else(|| {
            error!("this table has no column `{name}`").choices(
                name,
                "columns",
                &self.names.to_vec(),
            )
        })
    }

    pub fn column(&self, name: &str) -> Result<&Column> {
        Ok(&self.columns[self.position(name)?])
    }

    /// A column of numbers, or of bools as 1 and 0.
    pub fn numbers(&self, name: &str) -> Result<Cow<'_, [f64]>> {
        let column = self.column(name)?;
        column.cells().numbers().ok_or_else(|| {
            error!("column `{name}` holds {}s, not numbers", column.kind()).hint(format!(
                "leave it out with `drop(t, \"{name}\")`, or make 0/1 columns with `dummies`"
            ))
        })
    }

    /// The numbers of all columns, a row for each row.
    pub fn matrix(&self) -> Result<Array2<f64>> {
        let columns =
            self.names.iter().map(|name| self.numbers(name)).collect::<Result<Vec<_>>>()?;
        Ok(matrix_of(self.len(), self.width(), &|column, first, cells| {
            cells.copy_from_slice(&columns[column][first..][..cells.len()]);
        }))
    }

    /// A column for each of a matrix's.
    pub fn from_matrix(
        names: impl IntoIterator<Item = Text>,
        matrix: ArrayView2<f64>,
    ) -> Result<Table> {
        let columns = parallel::generate(matrix.ncols(), matrix.nrows(), |column| {
            room::collect(matrix.column(column).iter().copied())
        });
        Table::new(names.into_iter().zip(columns.into_iter().map(Tensor::from)))
    }

    /// A matrix with a column of row labels in front. That column gives way if its name is taken.
    pub fn labelled(
        heading: &str,
        labels: Cells,
        names: impl IntoIterator<Item = Text>,
        matrix: ArrayView2<f64>,
    ) -> Result<Table> {
        let (body, mut heading) = (Table::from_matrix(names, matrix)?, heading.to_owned());
        while body.find(&heading).is_some() {
            heading.push('_');
        }
        let mut table = Table::new([(heading, Tensor::from(labels))])?;
        table.add_all(&body)?;
        Ok(table)
    }

    pub fn add_all(&mut self, other: &Table) -> Result<()> {
        other.iter().try_for_each(|(name, column)| self.add(name.clone(), column.clone()))
    }

    /// For changing cells in place. The caller keeps the column's length.
    pub fn column_mut(&mut self, position: usize) -> &mut Column {
        self.origin = None;
        &mut self.columns[position]
    }

    /// Adds a column under a name that is not yet taken.
    pub fn add(&mut self, name: Text, column: Column) -> Result<()> {
        if self.find(&name).is_some() {
            return Err(error!("the table would have two columns named `{name}`")
                .hint("give one of them another name, with `rename`"));
        }
        self.set(name, column)
    }

    /// Adds a column, or replaces the one of that name.
    pub fn set(&mut self, name: Text, column: Column) -> Result<()> {
        if column.axes() != 1 {
            return Err(error!("column `{name}` must be a vector, not {}", column.describe()));
        }
        if self.width() > 0 && column.len() != self.len() {
            return Err(self.length_mismatch(&name, column.len()));
        }
        self.origin = None;
        match self.find(&name) {
            Some(position) => self.columns[position] = column,
            None => {
                Rc::make_mut(&mut self.names).intern(&composed(&name));
                self.columns.push(column);
            }
        }
        Ok(())
    }

    fn length_mismatch(&self, name: &str, length: usize) -> Diagnostic {
        let (values, rows) = (plural(length, "value"), plural(self.len(), "row"));
        error!("column `{name}` has {values}, but the table has {rows}")
    }

    pub fn select<S: AsRef<str>>(&self, names: &[S]) -> Result<Table> {
        let mut table = Table::default();
        for name in names {
            table.add(name.as_ref().into(), self.column(name.as_ref())?.clone())?;
        }
        Ok(table)
    }

    /// The same names over other cells. `change` gives every column one length.
    pub fn map_columns(&self, mut change: impl FnMut(&Cells) -> Cells) -> Table {
        let columns = self.columns.iter().map(|column| Rc::new(change(column.cells()).into()));
        Table { names: self.names.clone(), columns: columns.collect(), origin: None }
    }

    /// The rows at `positions`; `Cells::ABSENT` gives a row of missing cells.
    pub fn take(&self, positions: &[u32]) -> Table {
        self.map_columns(|cells| cells.take(positions))
    }

    pub fn equals(&self, other: &Table) -> bool {
        self.width() == other.width()
            && self.iter().zip(other.iter()).all(|(a, b)| a.0 == b.0 && a.1.equals(b.1))
    }

    /// "a table of 3 rows and 2 columns".
    pub fn describe(&self) -> String {
        format!("a table of {} and {}", plural(self.len(), "row"), plural(self.width(), "column"))
    }
}

/// `table!{"term" => names, "estimate" => numbers}`: each column is anything that iterates over cells.
macro_rules! table {
    ($($name:expr => $cells:expr),* $(,)?) => {
        $crate::data::Table::new([$(($name, $cells.into_iter().collect::<$crate::data::Tensor>())),*])
    };
}
pub(crate) use table;

/// A row-major matrix from columns. `fill(column, first_row, cells)` writes a stretch of one.
pub fn matrix_of(
    rows: usize,
    width: usize,
    fill: &(dyn Fn(usize, usize, &mut [f64]) + Sync),
) -> Array2<f64> {
    // Few enough rows that a block stays in the cache while its columns are written.
    const ROWS: usize = 256;
    let mut matrix = Array2::zeros((rows, width));
    let cells = matrix.as_slice_mut().expect("a new array is contiguous");
    parallel::for_blocks(cells, ROWS * width.max(1), &|first, block| {
        let stretch = &mut [0.0; ROWS][..block.len() / width];
        for column in 0..width {
            fill(column, first / width, stretch);
            block[column..]
                .iter_mut()
                .step_by(width)
                .zip(&*stretch)
                .for_each(|(cell, &value)| *cell = value);
        }
    });
    matrix
}
