//! The steps that change each column by itself: `impute`, `lump`, `clip` and `standardize`.

use std::cmp::Reverse;

use ndarray::{Axis, aview1};

use super::{column_of_kind, some};
use crate::data::design::{Scaling, refuse_gaps};
use crate::data::groups::locate;
use crate::data::storage::are_levels;
use crate::data::{Cells, Groups, Kind, Names, Table, Tensor, Text, Texts, stored};
use crate::kernels::exec::{interrupt, parallel};
use crate::kernels::stats::descriptive::{all_finite, mean, quantile, quantiles};
use crate::models::framework::wording;
use crate::runtime::Result;
use crate::syntax::{error, plural};
use crate::view::figures::{self, figure};

const OTHER: &str = "other";

/// What a step has learned of one column.
#[derive(Clone)]
pub struct Rule {
    pub column: Text,
    /// The column is a category, for whose levels a new row may give numbers.
    is_category: bool,
    change: Change,
}

#[derive(Clone)]
enum Change {
    /// `value` is one cell, and `gaps` counts those of the training rows.
    Fill {
        value: Cells,
        gaps: usize,
        is_marked: bool,
    },
    /// Whatever is not among `levels` becomes the one at `rest`. So did `lumped` levels in training.
    Lump {
        levels: Cells,
        rest: u32,
        lumped: usize,
    },
    Clip {
        low: f64,
        high: f64,
    },
    Scale(Scaling),
}

stored!(Rule { column, is_category, change });
stored!(enum Change {
    Fill { value, gaps, is_marked } if value.len() == 1 && !value.is_blank(),
    Lump { levels, rest, lumped }
        if levels.kind() == Kind::Text && are_levels(levels) && (*rest as usize) < levels.len(),
    Clip { low, high } if low <= high,
    Scale(scaling) if scaling.centers.len() == 1,
});

pub fn mark_name(column: &str) -> String {
    format!("{column}_missing")
}

/// A training column without its gaps. It has some cell.
pub struct Known<'t> {
    name: &'t Text,
    cells: Cells,
    gaps: usize,
}

impl<'t> Known<'t> {
    pub fn of(name: &'t Text, table: &Table) -> Result<Known<'t>> {
        let all = table.column(name)?.cells();
        let rows = interrupt::steps(all.len()).filter(|&row| !all.is_missing(row));
        let rows: Vec<u32> = rows.map(|row| row as u32).collect();
        if rows.is_empty() {
            return Err(error!("`{name}` is missing in every row, so there is nothing to learn")
                .hint(format!("leave it out, with `- {name}` in the formula or with `drop`")));
        }
        Ok(Known { name, cells: all.take(&rows), gaps: all.len() - rows.len() })
    }

    pub fn impute(self, by_mean: bool, mark: bool) -> Result<Rule> {
        let middle =
            |cells: &[f64]| if by_mean { mean(cells) } else { quantile(&mut cells.to_vec(), 0.5) };
        let value = match &self.cells {
            Cells::Numbers(numbers) => Cells::Numbers(self.finite(vec![middle(numbers)])?),
            Cells::Dates(moments) => Cells::Dates(vec![middle(moments).round()]),
            levels => {
                let groups = Groups::of(levels);
                // A cell of its own, since the column's dictionary would be saved with it.
                Cells::repeated(levels.get(groups.firsts[largest(&groups)] as usize), 1)
            }
        };
        let gaps = self.gaps;
        Ok(self.rule(Change::Fill { value, gaps, is_marked: mark && gaps > 0 }))
    }

    pub fn lump(self, min_rows: usize) -> Rule {
        let (groups, texts) = (Groups::of(&self.cells), self.cells.texts());
        let levels = groups.firsts.iter().filter_map(|&row| texts.get(row as usize));
        let common = levels.zip(&groups.sizes).filter(|(_, size)| **size as usize >= min_rows);
        let mut kept: Names = common.map(|(level, _)| level.to_plain()).collect();
        let lumped = groups.len() - kept.len();
        let rest = match lumped {
            0 => kept.position(OTHER).unwrap_or_else(|| largest(&groups)),
            _ => kept.intern(OTHER),
        };
        let codes = (0..kept.len() as u32).collect();
        let levels = match texts.is_category() {
            true => Texts::category(codes, kept),
            false => Texts::coded(codes, kept.into()),
        };
        self.rule(Change::Lump { levels: Cells::Texts(levels), rest: rest as u32, lumped })
    }

    pub fn clip(self, share: f64) -> Result<Rule> {
        let mut numbers = self.cells.numbers().unwrap_or_default().into_owned();
        let ends = self.finite(quantiles(&mut numbers, &[share, 1.0 - share]))?;
        Ok(self.rule(Change::Clip { low: ends[0], high: ends[1].max(ends[0]) }))
    }

    pub fn standardize(self) -> Result<Rule> {
        let numbers = self.cells.numbers().unwrap_or_default();
        let scaling = Scaling::fit(aview1(&numbers).insert_axis(Axis(1)), |_| true);
        Ok(self.rule(Change::Scale(scaling.map_err(|_| self.out_of_range())?)))
    }

    fn rule(&self, change: Change) -> Rule {
        let is_category = matches!(&self.cells, Cells::Texts(texts) if texts.is_category());
        Rule { column: self.name.clone(), is_category, change }
    }

    fn finite(&self, figures: Vec<f64>) -> Result<Vec<f64>> {
        if all_finite(&figures) { Ok(figures) } else { Err(self.out_of_range()) }
    }

    fn out_of_range(&self) -> crate::syntax::Diagnostic {
        let infinite = refuse_gaps([(self.name.to_string(), &self.cells)]).err();
        infinite.unwrap_or_else(|| wording::out_of_range(0, std::slice::from_ref(self.name)))
    }
}

/// Of equally large groups, the first.
fn largest(groups: &Groups) -> usize {
    (0..groups.len()).min_by_key(|&group| Reverse(groups.sizes[group])).unwrap_or_default()
}

impl Rule {
    /// Puts the changed column into `changed`, and after it its mark.
    pub fn apply(&self, table: &Table, changed: &mut Table) -> Result<()> {
        let given = table.column(&self.column)?;
        let cells = match given.kind() {
            Kind::Number if self.is_category => {
                std::borrow::Cow::Owned(Cells::Texts(given.cells().texts().into_owned()))
            }
            _ => column_of_kind(table, &self.column, self.change.kind())?,
        };
        let column = match self.change.of(&cells) {
            Some(cells) => Tensor::from(cells).into(),
            None => given.clone(),
        };
        changed.set(self.column.clone(), column)?;
        if let Change::Fill { is_marked: true, .. } = self.change {
            let marks = Tensor::from(Cells::Bools(cells.gaps(Some)));
            changed.add(mark_name(&self.column).into(), marks.into())?;
        }
        Ok(())
    }
}

impl Change {
    fn kind(&self) -> Kind {
        match self {
            Change::Fill { value, .. } => value.kind(),
            Change::Lump { .. } => Kind::Text,
            Change::Clip { .. } | Change::Scale(_) => Kind::Number,
        }
    }

    /// The cells are of its kind. `None` if they stay as they are.
    fn of(&self, cells: &Cells) -> Option<Cells> {
        Some(match self {
            Change::Fill { .. } if cells.count_missing() == 0 => return None,
            Change::Fill { value, .. } => {
                let (mut filled, value) = (cells.clone(), value.get(0));
                for row in interrupt::steps(cells.len()).filter(|&row| cells.is_missing(row)) {
                    filled.set(row, value.clone());
                }
                filled
            }
            Change::Lump { levels, rest, .. } => {
                let mut places = locate(cells, levels)?;
                for (row, place) in places.iter_mut().enumerate() {
                    if *place == Cells::ABSENT && !cells.is_missing(row) {
                        *place = *rest;
                    }
                }
                levels.take(&places)
            }
            Change::Clip { low, high } => {
                Cells::Numbers(parallel::map_cells(&cells.numbers()?, |x| x.clamp(*low, *high)))
            }
            Change::Scale(scaling) => {
                let column =
                    ndarray::Array1::from(cells.numbers()?.into_owned()).insert_axis(Axis(1));
                Cells::Numbers(scaling.apply(column.into()).into_raw_vec_and_offset().0)
            }
        })
    }

    /// Whether it changed the training rows.
    fn had_effect(&self) -> bool {
        !matches!(self, Change::Fill { gaps: 0, .. } | Change::Lump { lumped: 0, .. })
    }
}

/// For a summary: the rules of one step, those that had an effect first.
pub fn describe(rules: &[Rule]) -> String {
    let mut rules: Vec<&Rule> = rules.iter().collect();
    rules.sort_by_key(|rule| !rule.change.had_effect());
    let phrases = some(&rules, |Rule { column, change, .. }| match change {
        Change::Fill { value, gaps, is_marked } => {
            let marked = if *is_marked { ", marked" } else { "" };
            let had =
                if *gaps == 0 { String::new() } else { format!(" ({gaps} in training{marked})") };
            format!("{column} with {}{had}", figures::column(value).concat())
        }
        Change::Lump { lumped: 0, levels, rest } => {
            format!("unseen levels of {column} become {}", levels.get(*rest as usize))
        }
        Change::Lump { lumped, .. } => {
            format!("{} of {column} and any unseen become {OTHER}", plural(*lumped, "rare level"))
        }
        Change::Clip { low, high } => {
            format!("{column} within [{}, {}]", figure(*low), figure(*high))
        }
        Change::Scale(_) => column.to_string(),
    });
    match rules.first().map(|rule| &rule.change) {
        None => "has no column to work on".to_owned(),
        Some(Change::Fill { .. }) => format!("fills gaps in {phrases}"),
        Some(Change::Lump { .. }) => phrases,
        Some(Change::Clip { .. }) => format!("holds {phrases}"),
        Some(Change::Scale(_)) => format!("scales {phrases} by the training mean and sd"),
    }
}
