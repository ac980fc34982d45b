//! The tables `items =` and `users =`: a row for each id, and numbers that describe it.

use std::rc::Rc;

use ndarray::Array2;

use super::ids::Ids;
use crate::data::design::{Encoder, Recipe, Rows, Scaling, refuse_gaps};
use crate::data::{Cells, Groups, Table, Text};
use crate::kernels::models::recommenders::features::{FeatureError, Features};
use crate::models::framework::wording;
use crate::runtime::{Call, Result};
use crate::syntax::{Diagnostic, error, list_names};

/// Both options of a call. A function without them has neither table.
pub struct Descriptions {
    pub users: Description,
    pub items: Description,
}

pub struct Description {
    option: &'static str,
    table: Option<Rc<Table>>,
}

/// A table of features as numbers.
pub struct Described {
    codes: Vec<u32>,
    values: Array2<f64>,
    encoder: Encoder,
}

impl Descriptions {
    pub fn read(call: &Call) -> Result<Descriptions> {
        let read = |option| {
            call.optional_declared(option, Call::get).map(|table| Description { option, table })
        };
        Ok(Descriptions { users: read("users")?, items: read("items")? })
    }
}

impl Description {
    /// The ids in the data's `cells` and in this table, with the code of each of `cells`.
    pub fn ids_with(&self, call: &Call, column: &Text, cells: &Cells) -> Result<(Ids, Vec<u32>)> {
        let keys = self.table.as_ref().map(|table| self.keys(table, column)).transpose();
        call.about(self.option, keys.and_then(|keys| Ids::gather(column, cells, keys.as_slice())))
    }

    /// Texts become 0/1 columns. With `scale`, the columns that are not 0/1 are standardised.
    pub fn encode(&self, call: &Call, ids: &Ids, scale: bool) -> Result<Option<Described>> {
        self.with_features(call, ids, |codes, rows| {
            let (mut encoder, x) =
                Encoder::fit(rows, None, None, Recipe::default(), call.monitor())
                    .map_err(|error| self.without_formula(error))?;
            let is_measured =
                |column| x.column(column).iter().any(|&cell| cell != 0.0 && cell != 1.0);
            if !(scale && (0..x.ncols()).any(is_measured)) {
                return Ok(Described { codes, values: x.into_owned(), encoder });
            }
            let scaling = Scaling::fit(x.view(), is_measured)?;
            let values = scaling.apply(x);
            encoder.scaling = Some(scaling);
            Ok(Described { codes, values, encoder })
        })
    }

    /// Encodes this table as `other` was, if it has just the same features.
    pub fn encode_like(
        &self,
        call: &Call,
        ids: &Ids,
        other: &Described,
    ) -> Result<Option<Described>> {
        let encoder = &other.encoder;
        let described = self.with_features(call, ids, |codes, rows| {
            let (names, wanted) = (rows.names(), encoder.inputs());
            if names.len() != wanted.len() || !names.iter().all(|name| wanted.contains(name)) {
                return Ok(None);
            }
            let values = encoder.encode(rows, call.monitor())?.x.into_owned();
            if values.nrows() != codes.len() {
                return Err(wording::overflow());
            }
            Ok(Some(Described { codes, values, encoder: encoder.clone() }))
        });
        Ok(described?.flatten())
    }

    /// Words a kernel's error about this table.
    pub fn failure(&self, call: &Call, ids: &Ids, error: FeatureError) -> Diagnostic {
        let error = match error {
            FeatureError::NothingInCommon => {
                error!("no `{}` in `{}` occurs in the data", ids.column, self.option)
                    .hint("check that both tables spell their ids alike")
            }
            FeatureError::Arithmetic(_) => wording::overflow(),
            FeatureError::Halted(halt) => halt.into(),
        };
        call.blame(self.option, error)
    }

    fn keys<'t>(&self, table: &'t Table, column: &Text) -> Result<&'t Cells> {
        let option = self.option;
        if table.find(column).is_none() {
            return Err(error!(
                "`{option}` needs a column `{column}`, to match its rows with the data's"
            )
            .hint(format!(
                "it has {}; `rename` changes a name",
                list_names(&table.names().to_vec())
            )));
        }
        refuse_gaps(table.iter().map(|(name, column)| (name.to_string(), column.cells())))?;
        let keys = table.column(column)?.cells();
        let groups = Groups::of(keys);
        match groups.sizes.iter().position(|&size| size > 1) {
            Some(group) => {
                let (id, rows) =
                    (keys.get(groups.firsts[group] as usize).quoted(), groups.sizes[group]);
                Err(error!("`{option}` has {rows} rows for {id}").hint("keep one row for each id"))
            }
            None => Ok(keys),
        }
    }

    /// Hands `work` the codes of the table's rows and its other columns, if there is a table.
    fn with_features<T>(
        &self,
        call: &Call,
        ids: &Ids,
        work: impl FnOnce(Vec<u32>, &Rows) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(table) = &self.table else { return Ok(None) };
        let names: Vec<&Text> = table.names().iter().filter(|name| **name != ids.column).collect();
        if names.is_empty() {
            let error = error!("`{}` has no features beside `{}`", self.option, ids.column);
            return Err(call.blame(
                self.option,
                error.hint("add columns that describe them, such as a genre or an age"),
            ));
        }
        // As levels, two rows would be alike for sharing a `false`.
        let features = table.select(&names)?.map_columns(|cells| {
            cells
                .numbers()
                .map_or_else(|| cells.clone(), |numbers| Cells::Numbers(numbers.into_owned()))
        });
        let codes = ids.codes(ids.column_of(table)?)?;
        call.about(self.option, work(codes, &Rows::Table(features.into()))).map(Some)
    }

    /// The encoder's remedies speak of a formula, which this table does not have.
    fn without_formula(&self, mut error: Diagnostic) -> Diagnostic {
        for hint in error.hints.iter_mut().filter(|hint| hint.contains("leave it out")) {
            *hint = format!(
                "every column of `{}` but the id is a feature, so `drop` this one or turn it into \
                 numbers",
                self.option
            );
        }
        error
    }
}

impl Described {
    pub fn features(&self) -> Features<'_> {
        Features { codes: &self.codes, values: self.values.view() }
    }

    pub fn len(&self) -> usize {
        self.codes.len()
    }

    pub fn names(&self) -> Vec<Text> {
        self.encoder.names()
    }

    /// For a summary.
    pub fn preparation(&self) -> String {
        let scaling = match self.encoder.scaling {
            Some(_) => " (standardised, unless 0/1)",
            None if self.values.iter().all(|&cell| cell == 0.0 || cell == 1.0) => " (0/1)",
            None => " (in the table's own units)",
        };
        format!("{}{scaling}", list_names(&self.names()))
    }
}
