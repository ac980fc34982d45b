//! How columns, sequences, images and texts become a network's input, in training and afterwards.

use std::rc::Rc;

use ndarray::{ArrayView2, ArrayViewD, Axis, CowArray, Ix2};

use super::tokens::Tokenizer;
use crate::data::design::{Encoded, Encoder, Recipe, Rows, Scaling, refuse_gaps};
use crate::data::formula::Factor;
use crate::data::tensor::{reserve, show_shape};
use crate::data::{Cells, Kind, Tensor, Text, stored};
use crate::models::framework::inputs::{NewRows, require_inputs};
use crate::models::framework::supervised::{Examples, allows_unseen};
use crate::runtime::{Call, Result, Value};
use crate::syntax::{error, plural};

/// What the rows of the data are.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Columns,
    Texts,
    Cells(Axes),
}

/// What the axes of a tensor's rows mean, which decides the cells that are scaled together.
#[derive(Clone, Copy, PartialEq)]
pub enum Axes {
    /// An id a step, for an embedding.
    Ids,
    /// Steps × features, or only steps.
    Steps,
    /// Channels × height × width, or only height × width.
    Pixels,
}

pub enum Inputs {
    Columns {
        encoder: Encoder,
    },
    Texts {
        column: Option<Text>,
        tokenizer: Tokenizer,
    },
    /// `rank` counts the axes of a training row. The scaling is by feature or channel.
    Cells {
        axes: Axes,
        rank: usize,
        scaling: Option<Scaling>,
    },
}

stored!(
    enum Axes {
        Ids,
        Steps,
        Pixels,
    }
);
stored!(enum Inputs { Columns { encoder }, Texts { column, tokenizer }, Cells { axes, rank, scaling } });

/// Rows as the first layer takes them.
pub struct Batch<'r> {
    /// Each row's cells in one line.
    pub encoded: Encoded<'r>,
    /// The shape of one row.
    pub shape: Vec<usize>,
}

impl Inputs {
    /// Whether they give rows of the shape that a loaded network takes.
    pub fn suit(&self, shape: &[usize]) -> bool {
        match self {
            Inputs::Columns { encoder } => shape == [encoder.columns.len()],
            Inputs::Texts { tokenizer, .. } => shape == [tokenizer.length],
            Inputs::Cells { axes, rank, scaling } => {
                let is_rank =
                    *rank == shape.len() || *axes == Axes::Steps && rank + 1 == shape.len();
                let is_small =
                    shape.iter().all(|&length| (1..=u32::MAX as usize).contains(&length));
                is_rank
                    && is_small
                    && scaling.iter().all(|scaling| scaling.centers.len() == axes.groups(shape).0)
            }
        }
    }

    /// Scaling and vocabulary come from the `training_rows` alone, if some rows are held out.
    pub fn learn<'e>(
        call: &Call,
        examples: &'e Examples,
        training_rows: Option<&[usize]>,
        layout: Layout,
    ) -> Result<(Inputs, Batch<'e>)> {
        let Examples { rows, formula, target, outcomes } = examples;
        let (scale, label) = (call.get::<bool>("scale")?, target.to_string());
        if layout == Layout::Columns {
            let recipe = Recipe {
                scale: scale && training_rows.is_none(),
                allow_unseen: allows_unseen(call)?,
                ..Recipe::default()
            };
            let target = Some((label.as_str(), outcomes));
            let (mut encoder, mut x) =
                Encoder::fit(rows, formula.as_deref(), target, recipe, call.monitor())?;
            require_inputs(call, &encoder)?;
            if scale && !recipe.scale {
                let is_number = |column: usize| encoder.is_number(column);
                let scaling = Scaling::fit(select_rows(x.view(), training_rows).view(), is_number)?;
                x = scaling.apply(x).into();
                encoder.scaling = Some(scaling);
            }
            return Ok((Inputs::Columns { encoder }, Batch::flat(Encoded { x, places: None })));
        }
        if call.declares("unseen") {
            call.refuse(&["unseen"], "applies only to a table's columns")?;
        }
        let column = if layout == Layout::Texts { text_column(call, examples)? } else { None };
        let x = tensor_of(rows, column.as_ref())?;
        if x.cells().is_empty() {
            let error = error!("there is nothing to fit on in {}", x.describe());
            return Err(call.blame(call.first(), error));
        }
        let name = column.as_deref().unwrap_or(call.first()).to_owned();
        refuse_gaps([(name, x.cells()), (label, outcomes)])?;
        let inputs = match layout {
            Layout::Cells(axes) => {
                let scaling =
                    (scale && axes != Axes::Ids).then(|| axes.fit_scaling(x, training_rows));
                let scaling = call.about(call.first(), scaling.transpose())?;
                Inputs::Cells { axes, rank: x.axes() - 1, scaling }
            }
            _ => {
                let places = training_rows.map(|rows| {
                    let mut places: Vec<u32> = rows.iter().map(|&row| row as u32).collect();
                    places.sort_unstable();
                    places
                });
                let taken = places.map(|places| x.cells().take(&places));
                let texts = taken.as_ref().unwrap_or(x.cells()).texts();
                Inputs::Texts { column, tokenizer: Tokenizer::learn(call, &texts)? }
            }
        };
        let batch = call.about(call.first(), inputs.encode(call, rows))?;
        Ok((inputs, batch))
    }

    /// The rows in a verb's argument, `name`. A tensor with one axis fewer than in training is one
    /// row.
    pub fn read(&self, call: &Call, name: &str, value: &Value) -> Result<NewRows> {
        let of_tensor = |tensor, is_single| NewRows { rows: Rows::Tensor(tensor), is_single };
        let (new, expected) = match (self, value) {
            (Inputs::Columns { encoder }, _) => (
                call.about(name, NewRows::of(value, encoder))?,
                "a table, a record for one row, or a matrix",
            ),
            (Inputs::Texts { column: Some(_), .. }, Value::Table(_) | Value::Record(_)) => {
                (call.about(name, NewRows::of_columns(value))?, "a table")
            }
            (Inputs::Texts { .. }, _) => {
                let texts = value.clone().into_tensor().ok().filter(|texts| texts.axes() <= 1);
                let rows = |texts: Rc<Tensor>| {
                    of_tensor(Rc::new(texts.cells().clone().into()), texts.axes() == 0)
                };
                (texts.map(rows), "texts")
            }
            (Inputs::Cells { rank, .. }, Value::Tensor(row)) if row.axes() == *rank => {
                let rows = Tensor::clone(row).reshaped(&[&[1], row.shape()].concat())?;
                return Ok(of_tensor(Rc::new(rows), true));
            }
            (Inputs::Cells { .. }, Value::Tensor(rows)) => {
                return Ok(of_tensor(rows.clone(), false));
            }
            (Inputs::Cells { .. }, _) => (None, "a tensor, like the one that it was trained on,"),
        };
        new.ok_or_else(|| call.wrong(name, expected))
    }

    pub fn encode<'r>(&self, call: &Call, rows: &'r Rows) -> Result<Batch<'r>> {
        match self {
            Inputs::Columns { encoder } => Ok(Batch::flat(encoder.encode(rows, call.monitor())?)),
            Inputs::Texts { column, tokenizer } => {
                let x = tensor_of(rows, column.as_ref())?;
                let Some(texts) = x.cells().as_kind(Kind::Text) else {
                    return Err(error!("this model reads texts, but got {}", x.describe()));
                };
                let ids = tokenizer.encode(&texts.texts(), call.monitor())?;
                Ok(Batch::flat(Encoded::of_complete_rows(ids.into())))
            }
            Inputs::Cells { axes, scaling, .. } => {
                let x = tensor_of(rows, None)?;
                let shape = axes.row_shape(x);
                let mut encoded = Encoded::of_complete_rows(x.as_rows(x.len())?);
                if let Some(scaling) = scaling {
                    reserve(x.shape(), call.monitor())?;
                    encoded.x = axes.for_each_cell(scaling, &shape).apply(encoded.x).into();
                }
                Ok(Batch { encoded, shape })
            }
        }
    }

    /// Sentences for a summary on what the rows were, and how they were prepared.
    pub fn describe(&self, rows: usize, shape: &[usize]) -> String {
        let (axes, is_scaled) = match self {
            Inputs::Columns { encoder } => {
                let inputs = plural(encoder.inputs().len(), "input");
                return format!("{} with {inputs}. {}", plural(rows, "row"), encoder.preparation());
            }
            Inputs::Texts { tokenizer, .. } => {
                return format!("{}. {}", plural(rows, "text"), tokenizer.describe());
            }
            Inputs::Cells { axes, scaling, .. } => (axes, scaling.is_some()),
        };
        let (noun, group) = match axes {
            Axes::Ids => return format!("{} of {}.", plural(rows, "row"), plural(shape[0], "id")),
            Axes::Steps => ("sequence", "feature"),
            Axes::Pixels => ("image", "channel"),
        };
        let size = match (axes, shape) {
            (Axes::Steps, &[steps, features]) => {
                format!("{} with {}", plural(steps, "step"), plural(features, "feature"))
            }
            _ => show_shape(shape),
        };
        let preparation = match is_scaled {
            true => format!("Each {group} is standardised by its training mean and sd."),
            false => Scaling::describe(false).to_owned(),
        };
        format!("{} of {size}. {preparation}", plural(rows, noun))
    }
}

/// All of them, unless some are chosen.
pub fn select_rows<'x>(x: ArrayView2<'x, f64>, rows: Option<&[usize]>) -> CowArray<'x, f64, Ix2> {
    rows.map_or(x.into(), |rows| x.select(Axis(0), rows).into())
}

/// The one column of a table that a model of texts reads.
fn text_column(call: &Call, examples: &Examples) -> Result<Option<Text>> {
    let Rows::Table(table) = &examples.rows else { return Ok(None) };
    let factors = match &examples.formula {
        Some(formula) => formula.terms(table)?.concat(),
        None => table.names().iter().cloned().map(Factor::Column).collect(),
    };
    match &factors[..] {
        [Factor::Column(name)] if table.column(name)?.kind() == Kind::Text => {
            Ok(Some(name.clone()))
        }
        _ => Err(error!("from a table, `{}` reads exactly one column of texts", call.name())
            .hint(
                "write a formula such as `mood ~ review`, or pass a tensor of rows × steps × \
                 features",
            )
            .hint("to forecast a column, pass it alone, as in `lstm(t.sales)`")),
    }
}

fn tensor_of<'r>(rows: &'r Rows, column: Option<&Text>) -> Result<&'r Tensor> {
    match (rows, column) {
        (Rows::Tensor(tensor), _) => Ok(tensor),
        (Rows::Table(table), Some(name)) => Ok(table.column(name)?),
        (Rows::Table(_), None) => Err(error!("the first layer cannot take a table's columns")
            .hint(
                "pass a tensor, which `tensor(t)` and `reshape` make, or begin with `layer.dense`",
            )),
    }
}

impl Axes {
    /// Steps alone are steps of one feature.
    fn row_shape(self, x: &Tensor) -> Vec<usize> {
        match (self, &x.shape()[1..]) {
            (Axes::Steps, &[steps]) => vec![steps, 1],
            (_, shape) => shape.to_vec(),
        }
    }

    /// The number of features or channels in a row, and how many neighbouring cells share one.
    fn groups(self, shape: &[usize]) -> (usize, usize) {
        match (self, shape) {
            (Axes::Steps, [.., features]) => (*features, 1),
            (Axes::Pixels, [channels, height, width]) => (*channels, height * width),
            _ => (1, 1),
        }
    }

    fn fit_scaling(self, x: &Tensor, rows: Option<&[usize]>) -> Result<Scaling> {
        let (count, run) = self.groups(&self.row_shape(x));
        let numbers = x.numbers()?;
        let all = ArrayView2::from_shape((x.len(), numbers.len() / x.len()), &numbers);
        let chosen = select_rows(all.expect("all rows have one size"), rows);
        let lines = chosen.to_shape((chosen.len() / (count * run), count * run));
        let lines = lines.expect("a row is a whole number of lines");
        Ok(Scaling::fit(lines.view(), |_| true)?.pooled(run, lines.nrows()))
    }

    /// The scaling of each cell in a row. A row of the wrong shape is left for the network to
    /// refuse.
    fn for_each_cell(self, scaling: &Scaling, shape: &[usize]) -> Scaling {
        let (cells, (_, run)) = (shape.iter().product(), self.groups(shape));
        let repeated = |figures: &[f64]| {
            let runs = figures.iter().flat_map(|&figure| std::iter::repeat_n(figure, run));
            runs.cycle().take(cells).collect()
        };
        Scaling { centers: repeated(&scaling.centers), spreads: repeated(&scaling.spreads) }
    }
}

impl<'r> Batch<'r> {
    fn flat(encoded: Encoded<'r>) -> Batch<'r> {
        Batch { shape: vec![encoded.x.ncols()], encoded }
    }

    /// The complete rows.
    pub fn view(&self) -> ArrayViewD<'_, f64> {
        let x = &self.encoded.x;
        let shape = [&[x.nrows()], &*self.shape].concat();
        x.view().into_shape_with_order(shape).expect("design matrices are row-major")
    }

    /// Where a complete row stood among all the rows.
    pub fn given_row(&self, row: usize) -> usize {
        let mut places = self.encoded.places.iter().flatten();
        places.position(|&place| place as usize == row).unwrap_or(row)
    }

    /// Results of `shape` for each complete row, spread over all rows with `missing` in between.
    pub fn spread(&self, results: Cells, shape: &[usize]) -> Tensor {
        let Some(places) = &self.encoded.places else {
            return Tensor::new(&[&[self.encoded.x.nrows()], shape].concat(), results);
        };
        let width = shape.iter().product::<usize>() as u32;
        let cells_of = |&place: &u32| {
            (0..width).map(move |cell| place.saturating_mul(width).saturating_add(cell))
        };
        let positions: Vec<u32> = places.iter().flat_map(cells_of).collect();
        Tensor::new(&[&[places.len()], shape].concat(), results.take(&positions))
    }
}
