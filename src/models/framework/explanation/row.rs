//! The one row of an `explain`, and how the model's encoder turned it into numbers.

use ndarray::{Array2, ArrayView2};

use super::{Abridged, Explanation};
use crate::data::design::{Encoded, Encoder, Intake, Rows};
use crate::data::formula::Factor;
use crate::data::groups::locate;
use crate::data::{Cell, Cells, Table, Tensor, Text, table};
use crate::kernels::exec::monitor::Monitor;
use crate::models::framework::inputs::NewRows;
use crate::models::framework::wording;
use crate::runtime::{Call, Result};
use crate::syntax::{error, list, list_names, plural};
use crate::view::figures::column;

/// Of more inputs than this, the opening sentence quotes only the first few.
const VALUES_SHOWN: usize = 10;
/// The coding of this many text inputs is spelt out.
const CODINGS_SHOWN: usize = 6;

pub struct Row {
    /// One cell for each of the encoder's variables.
    given: Vec<Cells>,
    /// The design columns, before any scaling.
    values: Vec<f64>,
    /// The same as the kernel takes them: a matrix of one row.
    x: Array2<f64>,
}

impl Row {
    /// The call's `row`: a record, a table of one row, or a vector for a model fitted on a matrix.
    pub fn read(call: &Call, encoder: &Encoder) -> Result<Row> {
        let new = call.about("row", NewRows::of(call.value("row"), encoder))?.ok_or_else(|| {
            call.wrong("row", "a record or a table of one row")
                .hint("write, for instance, `explain(m, data[0])`")
        })?;
        if new.rows.len() != 1 {
            let error = error!("`explain` takes one row, but got {}", new.rows.len());
            return Err(call.blame("row", error.hint("pick one, as in `data[0]`")));
        }
        call.about("row", Row::last_of(&new.rows, encoder, call.monitor()))
    }

    /// The last of some rows. Those above it supply its lags.
    pub fn last_of(rows: &Rows, encoder: &Encoder, monitor: &dyn Monitor) -> Result<Row> {
        let takes_gaps = encoder.intake == Intake::InPlace;
        let encoded = match takes_gaps {
            true => Encoded::with_gaps(&encoder.read_in_place(rows, monitor)?, monitor)?,
            false => Encoder { scaling: None, ..encoder.clone() }.encode(rows, monitor)?,
        };
        let (table, last) = (encoder.named(rows)?, [rows.len() as u32 - 1]);
        let variables = encoder.variables.iter();
        let given = variables.map(|variable| Ok(variable.factor.values(&table)?.take(&last)));
        let given = given.collect::<Result<Vec<Cells>>>()?;
        let gaps = encoder.variables.iter().zip(&given).filter(|(_, cell)| cell.is_missing(0));
        let gaps: Vec<String> = gaps.map(|(variable, _)| variable.label(None)).collect();
        if !gaps.is_empty() && !takes_gaps {
            return Err(error!("this row has no value for {}", list_names(&gaps))
                .hint("an incomplete row has no prediction to explain; fill in what it lacks"));
        }
        if encoded.places.as_ref().is_some_and(|places| places.last() == Some(&Cells::ABSENT)) {
            return Err(wording::overflow());
        }
        let x = encoded.x.slice(ndarray::s![-1.., ..]);
        let values = x.iter().copied().take(encoder.columns.len()).collect();
        let x = encoder.scaling.as_ref().map_or(x.to_owned(), |scaling| scaling.apply(x.into()));
        Ok(Row { given, values, x })
    }

    /// For a kernel's routines, which take many rows.
    pub fn matrix(&self) -> ArrayView2<'_, f64> {
        self.x.view()
    }

    /// One of the encoder's variables, as the user has it.
    pub fn given(&self, variable: usize) -> Cell {
        self.given[variable].get(0)
    }

    /// Encoded and scaled.
    pub fn cells(&self) -> &[f64] {
        &self.x.as_slice().expect("one row is contiguous")[..self.values.len()]
    }

    pub fn offset(&self) -> Option<f64> {
        self.x.get((0, self.values.len())).copied()
    }

    /// The title, the row's values, and how they were coded and scaled. Its part `inputs` is a table
    /// `input value`, with `mean sd scaled` if the encoder scales.
    pub fn opening(&self, title: impl Into<String>, encoder: &Encoder) -> Result<Explanation> {
        let opening = Explanation::titled(title).paragraph(self.sentences(encoder));
        let mut inputs = table! {"input" => encoder.names(), "value" => self.values.clone()}?;
        let is_number = |column: usize| encoder.is_number(column);
        let Some(scaling) = &encoder.scaling else { return Ok(opening.part("inputs", inputs)) };
        inputs.add_all(&table! {
            "mean" => scaling.centers.clone(),
            "sd" => scaling.spreads.clone(),
            "scaled" => self.cells().to_vec(),
        }?)?;
        let numbers = (0..inputs.len() as u32).filter(|&column| is_number(column as usize));
        Ok(opening
            .then(scaling_step(&inputs.take(&numbers.collect::<Vec<_>>()))?)
            .part("inputs", inputs))
    }

    fn sentences(&self, encoder: &Encoder) -> String {
        if self.given.is_empty() {
            return "The model has no inputs, so every row gets the same prediction.".to_owned();
        }
        let variables = || encoder.variables.iter().zip(&self.given);
        let values = variables().map(|(variable, cell)| {
            let level = variable.levels().and_then(|levels| level_of(cell, levels));
            let value = match (level, cell) {
                (Some(level), _) => variable.level_name(level),
                (_, Cells::Numbers(numbers)) => {
                    column(&Cells::Numbers(vec![numbers[0] - variable.origin()])).concat()
                }
                _ => column(cell).concat(),
            };
            match &variable.factor {
                Factor::Curve(x, _) => format!("{x} = {value}"),
                factor => format!("{factor} = {value}"),
            }
        });
        let codings = variables().enumerate().filter_map(|(index, (variable, cell))| {
            let (name, level) = (&variable.factor, level_of(cell, variable.levels()?));
            if encoder.intake == Intake::InPlace {
                let is_unseen = level.is_none() && !cell.is_missing(0);
                return is_unseen
                    .then(|| format!("The model never saw this {name}, so it counts as missing."));
            }
            let is_coded =
                encoder.columns.iter().any(|column| column.parts.contains(&(index, level)));
            Some(match level {
                None => format!("The model never saw this {name}, so all its 0/1 columns are 0."),
                Some(_) if is_coded => {
                    format!("Of the 0/1 columns for {name}, only {} is 1.", variable.label(level))
                }
                Some(0) => format!(
                    "For {name}, {} is the baseline, so all its 0/1 columns are 0.",
                    variable.level_name(0)
                ),
                Some(_) => format!(
                    "{} was left out, so the 0/1 columns for {name} are all 0.",
                    variable.label(level)
                ),
            })
        });
        let mut codings: Vec<String> = codings.collect();
        if codings.len() > CODINGS_SHOWN {
            let others = plural(codings.split_off(CODINGS_SHOWN).len(), "more input");
            codings.push(format!("The same goes for {others}."));
        }
        let values = match self.given.len() {
            count if count > VALUES_SHOWN => {
                format!("{count} inputs, starting with {}", list(values.take(VALUES_SHOWN / 2)))
            }
            _ => list(values),
        };
        [vec![format!("The row has {values}.")], codings].concat().join(" ")
    }
}

/// The place of one cell among an input's levels. A category's levels are texts even for numbers.
fn level_of(cell: &Cells, levels: &Cells) -> Option<u32> {
    let as_text =
        || std::iter::once::<Text>(cell.get(0).to_text()).collect::<Tensor>().into_cells();
    let codes = locate(cell, levels).or_else(|| locate(&as_text(), levels))?;
    Some(codes[0]).filter(|&code| code != Cells::ABSENT)
}

fn scaling_step(numbers: &Table) -> Result<Explanation> {
    if numbers.is_empty() {
        return Ok(Explanation::default());
    }
    let has_constant = numbers.numbers("sd")?.contains(&0.0);
    let table = Abridged::by_size(numbers, &numbers.numbers("scaled")?);
    Ok(Explanation::default()
        .step("Standardised: scaled = (value − mean) / sd", table.block())
        .paragraph(if has_constant {
            "An input that never varied in training becomes 0."
        } else {
            ""
        }))
}
