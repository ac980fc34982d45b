//! Operators and indices on the values of all groups.

use std::rc::Rc;

use super::Groupwise::{self, Shared, Singles, Vectors};
use crate::data::table::aggregate::aggregate;
use crate::data::table::{Grouped, Partition};
use crate::data::tensor::compare::{membership, not, true_positions};
use crate::data::tensor::reduce::Reduction;
use crate::data::tensor::{Slice, position_within};
use crate::data::{Cells, Tensor};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::exec::parallel;
use crate::runtime::Value;
use crate::runtime::index::{self, Key};

/// What the cells of some operands stand for, once they have been lined up.
pub(super) enum Aligned {
    Shared,
    Groups(usize),
    Rows(Rc<Partition>),
}

impl Aligned {
    /// The operands as plain values: beside vectors, a group's single value is there for each row.
    pub fn of(operands: Vec<Groupwise>) -> Option<(Vec<Value>, Aligned)> {
        let aligned = operands.iter().fold(Aligned::Shared, |so_far, next| match (so_far, next) {
            (Aligned::Shared, Singles(cells)) => Aligned::Groups(cells.len()),
            (_, Vectors(vectors)) => Aligned::Rows(vectors.partition.clone()),
            (so_far, _) => so_far,
        });
        let plain = |operand| match (operand, &aligned) {
            (Shared(value), Aligned::Shared) => Some(value),
            // It would be matched with each group's cells, and not with the table's.
            (Shared(Value::Tensor(_) | Value::List(_) | Value::Table(_)), _) => None,
            (Shared(value), _) => Some(value),
            (Singles(cells), Aligned::Rows(rows)) => Some(cells.cells().take(&rows.codes).into()),
            (Singles(cells), _) => Some(Value::Tensor(cells)),
            (Vectors(vectors), Aligned::Rows(rows)) if vectors.is_over(rows) => {
                Some(Value::Tensor(vectors.column))
            }
            (Vectors(_), _) => None,
        };
        Some((operands.into_iter().map(plain).collect::<Option<_>>()?, aligned))
    }

    /// From the result of working on those values cell by cell.
    pub fn result(self, value: Value) -> Option<Groupwise> {
        match (self, value) {
            (Aligned::Shared, value) => Some(Shared(value)),
            (Aligned::Groups(count), Value::Tensor(cells)) if cells.shape() == [count] => {
                Some(match cells.cells() {
                    texts @ Cells::Texts(_) => Groupwise::singles(texts.clone()),
                    _ => Singles(cells),
                })
            }
            (Aligned::Rows(partition), Value::Tensor(column))
                if column.shape() == [partition.codes.len()] =>
            {
                Some(Vectors(Grouped { column, partition }))
            }
            _ => None,
        }
    }
}

pub(super) fn cell_by_cell<const N: usize>(
    operands: [Groupwise; N],
    work: impl FnOnce([Value; N]) -> Option<Value>,
) -> Option<Groupwise> {
    let (values, aligned) = Aligned::of(operands.into())?;
    aligned.result(work(values.try_into().ok()?)?)
}

/// `part in whole`, or its opposite unless `is_wanted`.
pub(super) fn holds(whole: &Grouped, part: &Value, is_wanted: bool) -> Option<Groupwise> {
    let part = Tensor::from(Cells::repeated(part.as_cell()?, 1));
    let hits = whole.with_cells(membership(&whole.column, &part).ok()?.into_cells());
    let found = Tensor::from(aggregate(&hits, Reduction::Any, false)?);
    Some(Singles(Rc::new(if is_wanted { found } else { not(&found).ok()? })))
}

pub(super) fn index(inner: Groupwise, key: Groupwise, monitor: &dyn Monitor) -> Option<Groupwise> {
    let vectors = match (inner, &key) {
        (Shared(value), Shared(key)) => {
            return index::index(&value, &[Key::Value(key.clone())], monitor).ok().map(Shared);
        }
        (Vectors(vectors), _) => vectors,
        _ => return None,
    };
    match key {
        Shared(Value::Number(index)) => {
            let count = vectors.partition.len();
            pick(&vectors, count, |group| (group, index.get())).map(Groupwise::singles)
        }
        Singles(indices) => {
            let Cells::Numbers(indices) = indices.cells() else { return None };
            pick(&vectors, indices.len(), |group| (group, indices[group])).map(Groupwise::singles)
        }
        Vectors(keys) => match keys.cells() {
            Cells::Bools(mask) if keys.is_over(&vectors.partition) => {
                Some(vectors.only(&true_positions(mask, false).ok()?).into())
            }
            Cells::Numbers(indices) => {
                let codes = &keys.partition.codes;
                let cells = pick(&vectors, codes.len(), |row| (codes[row] as usize, indices[row]))?;
                Some(keys.with_cells(cells).into())
            }
            _ => None,
        },
        Shared(_) => None,
    }
}

/// `count` cells, each from the group and at the index that `place` gives.
fn pick(
    vectors: &Grouped,
    count: usize,
    place: impl Fn(usize) -> (usize, f64) + Sync,
) -> Option<Cells> {
    let members = vectors.partition.members();
    let rows = parallel::generate(count, 1, |cell| {
        let (group, index) = place(cell);
        let rows = members.of(group);
        position_within(index, rows.len()).map_or(Cells::ABSENT, |position| rows[position])
    });
    (!rows.contains(&Cells::ABSENT)).then(|| vectors.cells().take(&rows))
}

pub(super) fn slice(inner: Groupwise, bounds: Slice, monitor: &dyn Monitor) -> Option<Groupwise> {
    match inner {
        Shared(value) => {
            index::index(&value, &[Key::Slice(bounds.into())], monitor).ok().map(Shared)
        }
        Vectors(vectors) => vectors.sliced(bounds).map(Vectors),
        Singles(_) => None,
    }
}
