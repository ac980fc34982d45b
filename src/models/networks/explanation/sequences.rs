//! An embedding's vectors and a recurrent layer's states, step by step.

use ndarray::{ArrayView1, ArrayView2};

use crate::data::design::Rows;
use crate::data::{Table, Tensor, Text, table};
use crate::kernels::models::networks::{Layer, Trace, lines};
use crate::kernels::stats::descriptive::argmax;
use crate::models::framework::explanation::Explanation;
use crate::runtime::Result;
use crate::syntax::plural;
use crate::view::{Block, Grid};

/// A longer sequence shows its first steps and its last, which a padded text ends in.
const FIRST_STEPS: usize = 4;
const LAST_STEPS: usize = 10;
const UNITS_SHOWN: usize = 5;

const PLAIN: &str = "state = tanh(from_input + from_state)";
const LSTM: &str = "memory = forget_gate·(memory before) + input_gate·candidate
state  = output_gate·tanh(memory)";
const GRU: &str = "state = update_gate·(state before) + (1 − update_gate)·candidate";

pub fn embedding(trace: &Trace, tokens: Option<&[Text]>) -> Result<Explanation> {
    let vectors = lines(&trace.output);
    let mut table = steps_table(vectors.nrows(), tokens)?;
    add(&mut table, "id", trace.input.iter().copied().collect())?;
    let heading = add_first_columns(&mut table, "Vectors", "cell", vectors)?;
    let size = plural(vectors.ncols(), "number");
    Ok(Explanation::default()
        .paragraph(format!("Each id is replaced by its learnt vector of {size}."))
        .step(heading, by_step(&table)))
}

/// Its parts are steps × units: each gate or sum, and the `state`. `given` is the row before any
/// scaling, if this layer reads it.
pub fn recurrence(
    trace: &Trace,
    tokens: Option<&[Text]>,
    given: Option<&Rows>,
) -> Result<Explanation> {
    let (states, inputs, gate_series) =
        (lines(&trace.inner), lines(&trace.input), trace.gate_series());
    let steps = steps_table(states.nrows(), tokens)?;
    let mut all = steps.clone();
    if let Some(Rows::Tensor(given)) = given
        && inputs.ncols() == 1
        && given.numbers()?.iter().ne(inputs)
    {
        add(&mut all, "value", given.cells().clone().into())?;
    }
    if inputs.ncols() == 1 {
        add(&mut all, "input", inputs.iter().copied().collect())?;
    }
    let heading = add_first_columns(&mut all, "The state after each step", "unit", states)?;

    let unit = argmax(&states.row(states.nrows() - 1).abs().to_vec());
    let mut one = steps;
    for (name, series) in &gate_series {
        add(&mut one, name, rounded(series.column(unit)))?;
    }
    let (sentences, rule) = rules(trace.layer);
    let passed_on = if trace.output.ndim() == 1 { "The last state goes" } else { "All states go" };
    let steps = Explanation::default().paragraph(format!(
        "A state of {} starts at 0, and the same weights update it at every step. {sentences}",
        plural(states.ncols(), "number")
    ));
    let steps = steps
        .verbatim(rule)
        .step(format!("Unit {unit}, which ends the farthest from 0"), by_step(&one))
        .step(heading, by_step(&all))
        .paragraph(format!("{passed_on} on."));
    Ok(gate_series.into_iter().fold(steps, |steps, (name, series)| steps.part(name, series)))
}

fn rules(layer: Layer) -> (&'static str, &'static str) {
    match layer {
        Layer::Lstm(_) => (
            "Each gate is the sigmoid, and the candidate the tanh, of a weighted sum of the \
             step's input and the state before.",
            LSTM,
        ),
        Layer::Gru(_) => (
            "Each gate is the sigmoid of a weighted sum of the step's input and the state before. \
             The candidate is the tanh of such a sum, in which the reset gate scales the state's \
             part.",
            GRU,
        ),
        _ => (
            "One weighted sum comes from the step's input and one from the state before, each \
             with a bias.",
            PLAIN,
        ),
    }
}

fn steps_table(count: usize, tokens: Option<&[Text]>) -> Result<Table> {
    let mut table = table! {"step" => 0..count}?;
    if let Some(tokens) = tokens {
        add(&mut table, "token", tokens.iter().cloned().collect())?;
    }
    Ok(table)
}

/// Gives a heading that says how many of the columns there was room for.
fn add_first_columns(
    table: &mut Table,
    what: &str,
    noun: &str,
    cells: ArrayView2<f64>,
) -> Result<String> {
    for (place, column) in cells.columns().into_iter().take(UNITS_SHOWN).enumerate() {
        add(table, &format!("{noun} {place}"), rounded(column))?;
    }
    Ok(match cells.ncols() {
        ..=UNITS_SHOWN => what.to_owned(),
        count => format!("{what}: the first {UNITS_SHOWN} of {count} {noun}s"),
    })
}

fn add(table: &mut Table, name: &str, column: Tensor) -> Result<()> {
    table.add(name.into(), column.into())
}

/// Gates and states are about 1 in size, and a shut gate reads best as 0.
fn rounded(cells: ArrayView1<f64>) -> Tensor {
    cells.iter().map(|cell| (cell * 1e4).round() / 1e4).collect()
}

/// `table` has a row for each step.
pub fn by_step(table: &Table) -> Block {
    let is_long = table.len() > FIRST_STEPS + LAST_STEPS + 1;
    let is_shown =
        |&step: &usize| !is_long || step < FIRST_STEPS || step + LAST_STEPS >= table.len();
    let steps: Vec<u32> = (0..table.len()).filter(is_shown).map(|step| step as u32).collect();
    Block::Grid(Grid {
        gap: is_long.then_some(FIRST_STEPS),
        ..Grid::of_results(&table.take(&steps))
    })
}
