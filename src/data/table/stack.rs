//! Putting tables, or the columns of one, on top of each other.

use std::rc::Rc;

use super::{Column, Table};
use crate::data::{Cells, Result, Tensor, Text, tensor};
use crate::kernels::exec::interrupt;
use crate::kernels::exec::monitor::Monitor;
use crate::syntax::error;

impl Table {
    /// Whether the rows of `other` fit below these as they are.
    pub fn can_append(&self, other: &Table) -> bool {
        let fits = |(name, column): (&Text, &Column)| {
            other.find(name).is_some_and(|position| column.can_append(&other.columns[position]))
        };
        self.width() == other.width() && self.iter().all(fits)
    }

    /// Adds rows that fit. If that is interrupted, nothing has changed.
    pub fn append(&mut self, other: &Table) -> Result<()> {
        let rows = self.len();
        let result = interrupt::catch(|| {
            let mut columns = self.names.iter().zip(&mut self.columns);
            columns.try_for_each(|(name, column)| Rc::make_mut(column).append(other.column(name)?))
        });
        match result {
            Ok(()) => self.origin = None,
            Err(_) => self
                .columns
                .iter_mut()
                .filter(|column| column.len() > rows)
                .for_each(|column| Rc::make_mut(column).truncate(rows)),
        }
        result
    }

    /// For a few rows that may outlive their source: see [`Texts::detach`](crate::data::Texts::detach).
    pub fn detached(mut self) -> Table {
        let columns = std::mem::take(&mut self.columns).into_iter();
        self.columns =
            columns.map(|column| Rc::new(Rc::unwrap_or_clone(column).detached())).collect();
        self
    }
}

/// Row after row, with columns matched by name. A table without columns joins with any.
pub fn stack_rows(tables: &[Rc<Table>], monitor: &dyn Monitor) -> Result<Table> {
    let tables: Vec<&Table> =
        tables.iter().map(Rc::as_ref).filter(|table| table.width() > 0).collect();
    let Some(first) = tables.first() else { return Ok(Table::default()) };
    tensor::reserve(&[tables.iter().map(|table| table.len()).sum(), first.width()], monitor)?;
    for (position, table) in tables.iter().enumerate() {
        let lacking =
            |a: &Table, b: &Table| a.names().iter().find(|name| b.find(name).is_none()).cloned();
        if let Some(name) = lacking(first, table).or_else(|| lacking(table, first)) {
            return Err(error!("column `{name}` is in only one of table 0 and table {position}")
                .hint(format!(
                    "drop it, or add it to the other with `mutate(t, {name} = missing)`"
                )));
        }
    }
    let stacked = |name: &Text| {
        let columns = tables.iter().map(|table| Ok((name.as_str(), table.column(name)?.cells())));
        Ok((name.clone(), Tensor::from(end_to_end(columns.collect::<Result<_>>()?)?)))
    };
    Table::new(first.names().iter().map(stacked).collect::<Result<Vec<_>>>()?)
}

/// A row for each cell of the columns that are not kept, row after row.
pub fn unpivot(table: &Table, keep: &[Text], monitor: &dyn Monitor) -> Result<Table> {
    let kept = table.select(keep)?;
    let moved: Vec<_> = table.iter().filter(|(name, _)| kept.find(name).is_none()).collect();
    if moved.is_empty() {
        return Err(error!("every column is kept, so there is nothing to unpivot"));
    }
    let (rows, width) = (table.len() as u32, moved.len() as u32);
    tensor::reserve(&[table.len(), moved.len(), keep.len() + 2], monitor)?;
    let positions = |of: &dyn Fn(u32, u32) -> u32| {
        (0..rows * width).map(|cell| of(cell / width, cell % width)).collect::<Vec<_>>()
    };
    let names: Tensor = moved.iter().map(|(name, _)| Text::clone(name)).collect();
    let values =
        end_to_end(moved.iter().map(|(name, column)| (name.as_str(), column.cells())).collect())?;
    let mut long = kept.take(&positions(&|row, _| row));
    long.add("name".into(), Rc::new(names.take(&positions(&|_, column| column))))?;
    long.add(
        "value".into(),
        Rc::new(values.take(&positions(&|row, column| column * rows + row)).into()),
    )?;
    Ok(long)
}

/// There is at least one column.
fn end_to_end(columns: Vec<(&str, &Cells)>) -> Result<Cells> {
    let mut cells = columns[0].1.with_room(columns.iter().map(|(_, cells)| cells.len()).sum());
    for (name, column) in &columns[1..] {
        cells.extend(column).map_err(|_| {
            error!(
                "column `{name}` holds {}s, which cannot follow {}s",
                column.kind(),
                cells.kind()
            )
            .hint("convert it with `number`, `text` or `date`")
        })?;
    }
    Ok(cells)
}
