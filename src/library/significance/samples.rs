//! Samples of numbers for a test, which come as vectors or as `(data, y ~ group)`.

use std::rc::Rc;

use super::run;
use crate::data::design::refuse_gaps_to;
use crate::data::formula::Factor;
use crate::data::{Cells, Formula, Groups, Table, Tensor, Text, table};
use crate::kernels::stats::descriptive::{self, extent, is_negligible};
use crate::library::arguments::{title_of, vector};
use crate::runtime::{Call, List, Result, Value, record};
use crate::syntax::{error, list, list_names, plural};
use crate::view::figures::label;

/// Spreads within this factor of 1 can be squared, and the squares summed.
const SQUARABLE: f64 = 1e140;

/// Finite numbers, one at least.
pub struct Sample {
    /// As a hypothesis calls it.
    pub name: Text,
    pub values: Rc<Tensor>,
}

/// At least one of them varies.
pub struct Samples {
    pub each: Vec<Sample>,
    labels: Cells,
    /// What is measured and what parts the rows, if a formula gave them.
    formula: Option<(Text, Text)>,
}

/// What this form of the call names its first two parameters.
pub fn parameters(call: &Call) -> (&'static str, &'static str) {
    let second = if call.declares("d") { "d" } else { call.either("y", "formula") };
    (call.either("x", "data"), second)
}

impl Sample {
    fn new(name: &str, values: Rc<Tensor>) -> Result<Sample> {
        let values = match values.cells() {
            Cells::Numbers(_) => values,
            Cells::Bools(_) => Rc::new(values.numbers()?.into_owned().into()),
            other => {
                return Err(error!(
                    "`{name}` holds {}s, and this test needs numbers",
                    other.kind()
                )
                .hint(
                    "to part numbers by it, write `(data, y ~ group)`; to test how often its \
                     values occur, use `chi_square_test`",
                ));
            }
        };
        match values.is_empty() {
            true => Err(error!("`{name}` has no values to test")),
            false => Ok(Sample { name: name.into(), values }),
        }
    }

    fn numbers(&self) -> &[f64] {
        if let Cells::Numbers(numbers) = self.values.cells() { numbers } else { &[] }
    }

    fn size(&self) -> f64 {
        let (least, greatest) = extent(self.numbers());
        least.abs().max(greatest.abs())
    }

    /// The range, or 0 if the values differ only by rounding.
    pub fn spread(&self) -> f64 {
        let (least, greatest) = extent(self.numbers());
        if is_negligible(greatest - least, greatest) { 0.0 } else { greatest - least }
    }

    pub fn as_value(&self) -> Value {
        record! {"name" => self.name.clone(), "values" => Value::Tensor(self.values.clone())}.into()
    }
}

impl Samples {
    pub fn two(call: &Call) -> Result<Samples> {
        let (first, second) = parameters(call);
        if !matches!(call.value(first), Value::Table(_))
            && !matches!(call.value(second), Value::Formula(_))
        {
            return Samples::of_vectors(call, &[first, second]);
        }
        let samples = Samples::of_groups(call, first, second)?;
        match &samples.formula {
            Some((_, by)) if samples.each.len() > 2 => {
                let (count, names) =
                    (samples.each.len(), list(samples.labels.iter().map(|cell| label(&cell))));
                let error = error!(
                    "`{}` compares two groups, but `{by}` has {count}: {names}",
                    call.name()
                );
                Err(call.blame(second, error.hint(
                    "keep two with `filter`, or compare them all with `anova`, `kruskal_test` or \
                     `levene_test`",
                )))
            }
            _ => Ok(samples),
        }
    }

    /// One sample or two, under the option `paired`.
    pub fn perhaps_paired(call: &Call) -> Result<Samples> {
        let ((first, second), is_paired) = (parameters(call), call.get("paired")?);
        match call.value(second) {
            Value::None if is_paired => {
                Err(call.blame("paired", error!("pairs need two samples, `x` and `y`")))
            }
            Value::None if !matches!(call.value(first), Value::Table(_)) => {
                Samples::of_vectors(call, &[first])
            }
            Value::Formula(_) if is_paired => Err(call
                .blame("paired", error!("a formula does not say which rows belong together"))
                .hint(
                    "give the pairs as two vectors in matching order; `pivot` lays them side by \
                     side",
                )),
            Value::Number(_) => Err(call.wrong(second, "a vector").hint(format!(
                "the value to test against goes by name, as in `{} = …`",
                call.either("mean", "median")
            ))),
            _ if is_paired => {
                let samples = Samples::of_vectors(call, &[first, second])?;
                samples.refuse_unmatched(call).map(|()| samples)
            }
            _ => Samples::two(call),
        }
    }

    pub fn of_vectors(call: &Call, parameters: &[&str]) -> Result<Samples> {
        let mut names: Vec<String> = parameters.iter().map(|name| title_of(call, name)).collect();
        if let [first, second] = &names[..]
            && first == second
        {
            let written = |name: &&str| call.written(name).unwrap_or(name).to_owned();
            names = parameters.iter().map(written).collect();
        }
        let sample = |(parameter, name): (&&str, &String)| {
            let values = vector(call, parameter)?;
            call.about(parameter, refuse_gaps_to("test", [(name.clone(), values.cells())]))?;
            call.about(parameter, Sample::new(name, values))
        };
        let each = parameters.iter().zip(&names).map(sample).collect::<Result<Vec<_>>>()?;
        let labels = each.iter().map(|sample| sample.name.clone()).collect::<Tensor>().into_cells();
        Samples { each, labels, formula: None }.varying()
    }

    /// Two groups at least, in sorted or level order.
    pub fn of_groups(call: &Call, data: &str, formula: &str) -> Result<Samples> {
        let (table, written): (Rc<Table>, Rc<Formula>) = (
            call.get(data)?,
            call.get(formula).map_err(|_| {
                let found = call.value(formula).describe();
                error!(
                    "with a table, `{}` needs a formula such as `y ~ group`, but got {found}",
                    call.name()
                )
            })?,
        );
        let (measure, by) = call.about(formula, sides(&written, &table))?;
        let (values, keys) = (measure.values(&table)?, by.values(&table)?);
        let (measure, by) = (Text::from(measure.to_string()), Text::from(by.to_string()));
        refuse_gaps_to("test", [(measure.to_string(), &*values), (by.to_string(), &*keys)])?;
        let (all, groups) =
            (Sample::new(&measure, Rc::new(values.into_owned().into()))?, Groups::of(&keys));
        let labels = keys.take(&groups.firsts);
        if groups.len() < 2 {
            return Err(error!(
                "`{by}` is {} in every row, so there are no groups to compare",
                label(&labels.get(0))
            ));
        }
        let sample = |(key, rows): (_, Vec<u32>)| Sample {
            name: format!("{measure} where {by} is {}", label(&key)).into(),
            values: Rc::new(all.values.take(&rows)),
        };
        let each = labels.iter().zip(groups.members()).map(sample).collect();
        Samples { each, labels, formula: Some((measure, by)) }.varying()
    }

    fn varying(self) -> Result<Samples> {
        if self.each.iter().any(|sample| sample.spread() > 0.0) {
            return Ok(self);
        }
        let are_single = self.each.iter().all(|sample| sample.values.len() == 1);
        let names: Vec<&Text> = self.each.iter().map(|sample| &sample.name).collect();
        let fault = match (&self.formula, &names[..], are_single) {
            (Some((_, by)), _, true) => format!("each value of `{by}` has only one row"),
            (Some((measure, by)), ..) => {
                format!("`{measure}` does not vary within any group of `{by}`")
            }
            (None, [name], true) => format!("`{name}` has only one value"),
            (None, [name], false) => format!("the values of `{name}` are all the same"),
            (None, ..) => format!("{} are each the same throughout", list_names(&names)),
        };
        Err(error!("{fault}, so there is no spread to judge chance by")
            .hint("a test needs values that vary"))
    }

    pub fn refuse_fewer(&self, call: &Call, least: usize) -> Result<()> {
        match self.each.iter().find(|sample| sample.values.len() < least) {
            Some(Sample { name, values }) => Err(error!(
                "`{}` needs {least} values at least, but `{name}` has {}",
                call.name(),
                values.len()
            )),
            None => Ok(()),
        }
    }

    pub fn refuse_unmatched(&self, call: &Call) -> Result<()> {
        if self.each[0].values.len() == self.each[1].values.len() {
            return Ok(());
        }
        let sizes = self.each.iter().map(|Sample { name, values }| {
            format!("`{name}` has {}", plural(values.len(), "value"))
        });
        Err(error!("`{}` needs the values in pairs, but {}", call.name(), list(sizes)))
    }

    /// The rounding in a difference goes by the size of what was subtracted.
    pub fn refuse_equal_differences(&self) -> Result<()> {
        let (x, y) = (&self.each[0], &self.each[1]);
        let differences: Vec<f64> =
            x.numbers().iter().zip(y.numbers()).map(|(x, y)| x - y).collect();
        let (least, greatest) = extent(&differences);
        match is_negligible(greatest - least, x.size().max(y.size())) {
            true => Err(error!(
                "`{}` and `{}` differ by the same amount in every pair, so there is no spread to \
                 judge chance by",
                x.name, y.name
            )),
            false => Ok(()),
        }
    }

    pub fn refuse_unsquarable(&self) -> Result<()> {
        let is_beyond = |sample: &&Sample| {
            sample.size() > SQUARABLE
                || (f64::from_bits(1)..1.0 / SQUARABLE).contains(&sample.spread())
        };
        self.each.iter().find(is_beyond).map_or(Ok(()), |Sample { name, .. }| {
            Err(error!("the numbers in `{name}` are too large or too small to square")
                .hint("change their unit"))
        })
    }

    pub fn summary(&self) -> Result<Table> {
        let each = |figure: fn(&[f64]) -> f64| {
            self.each.iter().map(move |sample| figure(sample.numbers()))
        };
        let figures = table! {
            "n" => each(|numbers| numbers.len() as f64),
            "mean" => each(descriptive::mean),
            "sd" => each(|numbers| descriptive::variance(numbers).sqrt()),
            "median" => each(|numbers| descriptive::quantile(&mut numbers.to_vec(), 0.5)),
        }?;
        let heading = self.formula.as_ref().map_or("sample", |(_, by)| by.as_str());
        Table::labelled(
            heading,
            self.labels.clone(),
            figures.names().to_vec(),
            figures.matrix()?.view(),
        )
    }

    /// Runs a procedure of `x` and `y`, the second of which may be `none`.
    pub fn run(&self, call: &mut Call, options: &[&str]) -> Result<Value> {
        let both = [0, 1].map(|place| self.each.get(place).map(Sample::as_value).into());
        run(call, both.into(), self.summary()?, options)
    }

    pub fn as_groups(&self) -> Value {
        let (measure, by) = self.formula.clone().unwrap_or_default();
        let samples: List =
            self.each.iter().map(|sample| Value::Tensor(sample.values.clone())).collect();
        record! {"measure" => measure, "by" => by, "labels" => self.labels.clone(), "samples" => samples}.into()
    }
}

/// The `y` and the `group` of `y ~ group`.
fn sides(formula: &Formula, table: &Table) -> Result<(Factor, Factor)> {
    let terms = formula.terms(table)?;
    match (&formula.target, terms.concat().as_slice()) {
        (Some(measure), [by]) if terms.len() == 1 => Ok((measure.clone(), by.clone())),
        _ => Err(error!(
            "`{}` is not of the form `y ~ group`, with one column on each side",
            formula.text
        )
        .hint("for one sample, pass its column; for several factors, use `anova`")),
    }
}
