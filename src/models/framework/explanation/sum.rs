//! Tables of terms that stay readable however many terms there are.

use ndarray::ArrayView2;

use super::Explanation;
use crate::data::{Cells, Table, Tensor, Text, table};
use crate::kernels::stats::descriptive;
use crate::runtime::Result;
use crate::view::{Block, Grid, GridColumn};

/// A table with more rows than this shows two fewer, and one row for the others.
const MOST_ROWS: usize = 14;

/// The positions of the `count` highest values, in their own order. Of equals, the earlier.
pub fn leading(values: &[f64], count: usize) -> Vec<usize> {
    let mut positions: Vec<usize> = (0..values.len()).collect();
    positions.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    positions.truncate(count);
    positions.sort_unstable();
    positions
}

/// A table for a page, whose first column names its rows. A missing number is left blank.
///
/// `Abridged::by_size(&terms, &parts).adding(&["part"]).with_total("sum").block()`
pub struct Abridged<'t> {
    table: &'t Table,
    shown: Vec<usize>,
    added: &'t [&'t str],
    total: Option<&'t str>,
}

impl<'t> Abridged<'t> {
    /// Keeps the rows of the highest rank, in the table's order.
    pub fn by_rank(table: &'t Table, ranks: &[f64]) -> Self {
        let count = if table.len() > MOST_ROWS { MOST_ROWS - 2 } else { MOST_ROWS };
        Abridged { table, shown: leading(ranks, count), added: &[], total: None }
    }

    /// Keeps the rows whose `sizes` are farthest from 0.
    pub fn by_size(table: &'t Table, sizes: &[f64]) -> Self {
        Abridged::by_rank(table, &sizes.iter().map(|size| size.abs()).collect::<Vec<_>>())
    }

    /// Keeps the first rows.
    pub fn head(table: &'t Table) -> Self {
        Abridged::by_rank(table, &vec![0.0; table.len()])
    }

    /// These columns are summed over the rows that are left out.
    pub fn adding(self, added: &'t [&'t str]) -> Self {
        Abridged { added, ..self }
    }

    /// A last row with the sums of those columns.
    pub fn with_total(self, label: &'t str) -> Self {
        Abridged { total: Some(label), ..self }
    }

    pub fn block(&self) -> Block {
        let others = self.table.len() - self.shown.len();
        let labels = (others > 0).then(|| format!("the other {others}"));
        let labels: Vec<String> = labels.into_iter().chain(self.total.map(str::to_owned)).collect();
        let columns = self.table.iter().map(|(name, column)| self.column(name, column.cells()));
        let mut columns: Vec<GridColumn> = columns.collect();
        columns[0].cells.truncate(self.shown.len());
        columns[0].is_numeric &= labels.is_empty();
        columns[0].cells.extend(labels);
        Block::Grid(Grid { columns, ..Grid::default() })
    }

    fn column(&self, name: &str, cells: &Cells) -> GridColumn {
        let mut shown = cells.take(&self.shown.iter().map(|&row| row as u32).collect::<Vec<_>>());
        let has_others = shown.len() < cells.len();
        let length = shown.len() + usize::from(has_others) + usize::from(self.total.is_some());
        if let (Cells::Numbers(all), Cells::Numbers(shown)) = (cells, &mut shown)
            && self.added.contains(&name)
        {
            let others = (0..all.len()).filter(|row| self.shown.binary_search(row).is_err());
            shown.extend(has_others.then(|| others.map(|row| all[row]).sum::<f64>()));
            shown.extend(self.total.map(|_| descriptive::sum(all)));
        }
        let mut column = GridColumn::new(name, &shown);
        let gaps = column.cells.iter_mut().enumerate().filter(|(row, _)| shown.is_missing(*row));
        gaps.for_each(|(_, cell)| cell.clear());
        column.cells.resize(length, String::new());
        column
    }
}

/// `constant + Σ weight × value`, term by term.
pub struct Sum {
    /// `term value weight contribution`. A constant comes first, with the value 1.
    pub terms: Table,
    pub total: f64,
    ranks: Vec<f64>,
}

impl Sum {
    /// `constant` has its name, such as "intercept".
    pub fn new(
        constant: Option<(&str, f64)>,
        names: Vec<Text>,
        values: &[f64],
        weights: impl IntoIterator<Item = f64>,
    ) -> Result<Sum> {
        let values: Vec<f64> =
            constant.map(|_| 1.0).into_iter().chain(values.iter().copied()).collect();
        let weights: Vec<f64> = constant.map(|(_, size)| size).into_iter().chain(weights).collect();
        // Adding 0 turns a negative zero into the plain one.
        let parts: Vec<f64> =
            values.iter().zip(&weights).map(|(x, weight)| x * weight + 0.0).collect();
        let mut ranks: Vec<f64> = parts.iter().map(|part| part.abs()).collect();
        if constant.is_some() {
            ranks[0] = f64::INFINITY;
        }
        let (names, total) = (
            constant.map(|(name, _)| name.into()).into_iter().chain(names),
            descriptive::sum(&parts),
        );
        let terms = table! {"term" => names, "value" => values, "weight" => weights, "contribution" => parts}?;
        Ok(Sum { terms, total, ranks })
    }

    /// The largest terms, the others together, and the total under its `label`.
    pub fn block(&self, label: &str) -> Block {
        Abridged::by_rank(&self.terms, &self.ranks)
            .adding(&["contribution"])
            .with_total(label)
            .block()
    }
}

/// Several sums over the same values: one for each class, or each component.
pub struct Sums<'s> {
    /// What each belongs to, such as "class", and their names.
    pub owners: (&'s str, &'s [Text]),
    pub constants: Option<(&'s str, Vec<f64>)>,
    pub names: Vec<Text>,
    pub values: &'s [f64],
    /// A row for each owner.
    pub weights: ArrayView2<'s, f64>,
}

impl Sums<'_> {
    /// Works through those at `shown`, each under its `heading`. The part `terms` has them all, as
    /// `Sum` has one, after a column of their owners.
    pub fn steps(
        &self,
        shown: &[usize],
        heading: impl Fn(&Text) -> String,
        total: &str,
    ) -> Result<Explanation> {
        let (kind, owners) = self.owners;
        let (mut steps, mut columns) = (Explanation::default(), Vec::<(Text, Cells)>::new());
        for (index, owner) in owners.iter().enumerate() {
            let constant = self.constants.as_ref().map(|(name, sizes)| (*name, sizes[index]));
            let sum = Sum::new(
                constant,
                self.names.clone(),
                self.values,
                self.weights.row(index).to_vec(),
            )?;
            if shown.contains(&index) {
                steps = steps.step(heading(owner), sum.block(total));
            }
            let parts = sum.terms.iter().map(|(name, column)| (name.clone(), column.cells()));
            match index {
                0 => columns = parts.map(|(name, cells)| (name, cells.clone())).collect(),
                _ => parts
                    .zip(&mut columns)
                    .try_for_each(|((_, more), (_, all))| all.extend(more))?,
            }
        }
        let each = self.names.len() + usize::from(self.constants.is_some());
        let mut terms = table! {kind => owners.iter().flat_map(|owner| vec![owner.clone(); each])}?;
        terms.add_all(&Table::new(
            columns.into_iter().map(|(name, cells)| (name, Tensor::from(cells))),
        )?)?;
        Ok(steps.part("terms", terms))
    }
}
