//! One input of a model, with the basis that training fixed for it.

use std::borrow::Cow;
use std::fmt::Display;
use std::sync::Arc;

use super::basis::{Basis, learn_breaks, learn_curves};
use crate::data::formula::{Breaks, Factor, Shape};
use crate::data::groups::locate;
use crate::data::number::MISSING;
use crate::data::{Cell, Cells, Groups, Kind, Result, Table, Text};
use crate::kernels::bases::Curves;
use crate::kernels::stats::descriptive;
use crate::syntax::{Diagnostic, error, list};

/// With more levels than this, and than half the rows, a text column is taken for an identifier.
const MOST_LEVELS: usize = 50;
/// The code of a level that training did not see.
const UNSEEN: u32 = Cells::ABSENT - 1;

#[derive(Clone, Debug)]
pub struct Variable {
    pub factor: Factor,
    pub basis: Basis,
    /// The `poly(x, 3)` that it is one power of.
    pub polynomial: Option<Text>,
}

/// A variable's value in each row.
pub enum Values<'t> {
    Numbers(Cow<'t, [f64]>),
    Levels(Vec<u32>),
    Curves(Cow<'t, [f64]>, Arc<Curves>),
}

impl Variable {
    pub fn plain(column: Text) -> Variable {
        Variable::unlearned(Factor::Column(column))
    }

    fn unlearned(factor: Factor) -> Variable {
        Variable { factor, basis: Basis::IDENTITY, polynomial: None }
    }

    pub fn is_offset(&self) -> bool {
        matches!(self.factor, Factor::Offset(_))
    }

    /// What it is called as a part of a term, as the formula has it.
    pub fn written(&self) -> String {
        match (&self.polynomial, &self.factor) {
            (Some(polynomial), _) => polynomial.to_string(),
            (None, Factor::Category(name)) => format!("category({name})"),
            (None, factor) => factor.to_string(),
        }
    }

    pub fn levels(&self) -> Option<&Cells> {
        if let Basis::Indicators(levels) = &self.basis { Some(levels) } else { None }
    }

    /// What is taken off a number.
    pub fn origin(&self) -> f64 {
        if let Basis::Linear { origin } = self.basis { origin } else { 0.0 }
    }

    /// The cells have no gaps.
    pub(super) fn learn<'t>(
        factor: Factor,
        cells: Cow<'t, Cells>,
        table: &'t Table,
    ) -> Result<(Variable, Values<'t>)> {
        if let (Factor::Cut(x, Breaks::Quantiles(count)), Cells::Numbers(numbers)) =
            (&factor, &*cells)
        {
            let factor = Factor::Cut(x.clone(), learn_breaks(*count, numbers)?);
            let cells = factor.values(table)?;
            return Variable::learn(factor, cells, table);
        }
        let is_declared =
            matches!(factor, Factor::Category(_) | Factor::Month(_) | Factor::Weekday(_))
                || matches!(&*cells, Cells::Texts(texts) if texts.is_category());
        let mut variable = Variable::unlearned(factor);
        let name = &variable.factor;
        match &*cells {
            Cells::Numbers(numbers) if !is_declared => {
                if matches!(name, Factor::Elapsed(_)) {
                    variable.basis = Basis::Linear { origin: descriptive::extent(numbers).0 };
                } else if let Factor::Curve(_, shape) = name {
                    variable.basis = Basis::Curves(learn_curves(name, shape, numbers)?.into());
                }
                let values = variable.numbers(cells)?;
                return Ok((variable, values));
            }
            Cells::Dates(_) if !is_declared => {
                return Err(error!("`{name}` holds dates, which a model cannot use as they are")
                    .hint(format!(
                        "use `elapsed({name})`, `month({name})` or `weekday({name})`, or leave it \
                         out with `- {name}`"
                    )));
            }
            _ => {}
        }
        let groups = Groups::of(&cells);
        if !is_declared && groups.len() > MOST_LEVELS.max(cells.len() / 2) {
            return Err(error!(
                "`{name}` has {} different texts in {} rows, so it looks like an identifier",
                groups.len(),
                cells.len()
            )
            .hint(format!(
                "leave it out with `- {name}`; if it really is an input, write `category({name})`"
            )));
        }
        variable.basis = Basis::Indicators(cells.take(&groups.firsts));
        Ok((variable, Values::Levels(groups.codes)))
    }

    pub(super) fn encode<'t>(&self, table: &'t Table, allow_unseen: bool) -> Result<Values<'t>> {
        let cells = self.factor.values(table)?;
        let Some(levels) = self.levels() else { return self.numbers(cells) };
        // `category([4, 6])` is texts, but a new row may well say 6.
        let cells = match levels {
            Cells::Texts(texts) if texts.is_category() => {
                Cow::Owned(Cells::Texts(cells.texts().into_owned()))
            }
            _ => cells,
        };
        let mut codes = locate(&cells, levels)
            .ok_or_else(|| changed_kind(&self.factor, levels.kind(), cells.kind()))?;
        for (row, code) in codes.iter_mut().enumerate() {
            if *code == Cells::ABSENT && !cells.is_missing(row) {
                if !allow_unseen {
                    let known = list(levels.iter().map(|level| level.quoted()));
                    return Err(error!(
                        "`{}` is {} in row {row}, a level that the model never saw",
                        self.factor,
                        cells.get(row).quoted()
                    )
                    .hint(format!("it knows {known}"))
                    .hint("to count it among the rare levels, fit with `prepare = step.lump()`")
                    .hint(
                        "to give such rows 0 in every level's column, fit with `unseen = \
                         \"baseline\"`",
                    ));
                }
                *code = UNSEEN;
            }
        }
        Ok(Values::Levels(codes))
    }

    fn numbers<'t>(&self, cells: Cow<'t, Cells>) -> Result<Values<'t>> {
        let mut numbers: Cow<[f64]> = match cells {
            Cow::Borrowed(Cells::Numbers(numbers)) => numbers.into(),
            Cow::Owned(Cells::Numbers(numbers)) => numbers.into(),
            other if other.is_blank() => vec![MISSING; other.len()].into(),
            other => return Err(changed_kind(&self.factor, Kind::Number, other.kind())),
        };
        if !descriptive::all_finite(&numbers)
            && let Some(row) = numbers.iter().position(|number| number.is_infinite())
        {
            return Err(error!("`{}` is infinite in row {row}", self.factor)
                .hint("remove that row, or set the value to `missing`"));
        }
        let origin = self.origin();
        if origin != 0.0 {
            numbers.to_mut().iter_mut().for_each(|number| *number -= origin);
        }
        Ok(match &self.basis {
            Basis::Curves(curves) => Values::Curves(numbers, curves.clone()),
            _ => Values::Numbers(numbers),
        })
    }

    /// `x`, `column=level`, or one of a curve's functions, such as `spline(x, 4)_1`.
    pub fn label(&self, level: Option<u32>) -> String {
        match (&self.factor, level) {
            (factor, None) => factor.to_string(),
            (factor @ Factor::Curve(_, Shape::Fourier(_)), Some(wave)) => {
                format!("{factor}_{}{}", ["sin", "cos"][wave as usize % 2], wave / 2 + 1)
            }
            (factor @ Factor::Curve(..), Some(function)) => format!("{factor}_{}", function + 1),
            (factor, Some(level)) => format!("{factor}={}", self.level_name(level)),
        }
    }

    pub fn level_name(&self, level: u32) -> String {
        const DAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
        match (
            &self.factor,
            self.levels().map_or(Cell::MISSING, |levels| levels.get(level as usize)),
        ) {
            (Factor::Weekday(_), Cell::Number(day)) => DAYS[day as usize % 7].to_owned(),
            (_, level) => level.to_string(),
        }
    }
}

pub fn changed_kind(name: impl Display, before: Kind, now: Kind) -> Diagnostic {
    error!("`{name}` held {before}s when the model was fitted, but holds {now}s here")
        .hint("convert it with `number`, `text` or `date`")
}

impl Values<'_> {
    /// Multiplies `cells` by the values from row `first` on, or by whether they are at `level`.
    /// Without a level, the values of levels are their codes.
    pub fn multiply(&self, cells: &mut [f64], first: usize, level: Option<u32>) {
        match self {
            Values::Numbers(numbers) => {
                cells.iter_mut().zip(&numbers[first..]).for_each(|(cell, x)| *cell *= x)
            }
            Values::Curves(numbers, curves) => {
                let function = level.unwrap_or_default() as usize;
                let pairs = cells.iter_mut().zip(&numbers[first..]);
                pairs.for_each(|(cell, &x)| *cell *= curves.value(function, x))
            }
            Values::Levels(codes) => {
                cells.iter_mut().zip(&codes[first..]).for_each(|(cell, &code)| {
                    *cell *= if code == Cells::ABSENT {
                        MISSING
                    } else {
                        level.map_or(f64::from(code), |level| f64::from(code == level))
                    };
                })
            }
        }
    }
}
