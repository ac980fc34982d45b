//! The groups of a Kaplan–Meier fit: the combinations of its inputs' values that occur.

use foldhash::HashMap;
use ndarray::Array2;

use crate::data::design::{Encoder, Recipe, Rows};
use crate::data::formula::{Factor, Part, Step};
use crate::data::{Cells, Formula, Groups, Tensor, Text, stored};
use crate::kernels::exec::monitor::Monitor;
use crate::models::framework::supervised::Examples;
use crate::runtime::Result;
use crate::syntax::{error, list};

/// With more groups than this, and than half the rows, the inputs are taken for measurements.
const MOST_GROUPS: usize = 50;

pub struct Grouping {
    /// Every variable has levels.
    encoder: Encoder,
    /// Groups × variables: the levels' codes.
    combinations: Array2<u32>,
    /// The one input's own values, or else texts.
    pub labels: Cells,
}

stored!(Grouping { encoder, combinations, labels }
    if combinations.dim() == (labels.len(), encoder.variables.len())
        && encoder.scaling.is_none()
        && encoder.positional.is_empty());

impl Grouping {
    /// Also gives each row's group.
    pub fn learn(examples: &Examples, monitor: &dyn Monitor) -> Result<(Grouping, Vec<u32>)> {
        let (rows, table) = (&examples.rows, examples.rows.as_table(&[])?);
        let written = examples.formula.as_deref().cloned().unwrap_or_else(Formula::all_columns);
        let steps = written.expand(&table)?.factors.into_iter().map(as_levels);
        let formula = Formula { steps: steps.collect::<Result<_>>()?, ..written };
        let recipe = Recipe { level_codes: true, ..Recipe::default() };
        let (encoder, _) = Encoder::fit(rows, Some(&formula), None, recipe, monitor)?;
        let codes = level_codes(&encoder, rows, monitor)?.0;
        let keys =
            Vec::from_iter(codes.columns().into_iter().map(|codes| Cells::Numbers(codes.to_vec())));
        let groups = Groups::by(&keys, rows.len());
        if groups.len() > MOST_GROUPS.max(rows.len() / 2) {
            return Err(error!("the inputs make {} groups of {} rows", groups.len(), rows.len())
                .hint("make bands of a measurement with `cut(x, quantiles = 3)`, or use `cox`"));
        }
        let combinations = Array2::from_shape_fn((groups.len(), keys.len()), |(group, input)| {
            codes[[groups.firsts[group] as usize, input]] as u32
        });
        let labels = match &encoder.variables[..] {
            [only] => only.factor.values(&table)?.take(&groups.firsts),
            several => {
                let label = |codes: ndarray::ArrayView1<u32>| -> Text {
                    let parts =
                        several.iter().zip(codes).map(|(input, &code)| input.label(Some(code)));
                    if several.is_empty() {
                        "all".into()
                    } else {
                        Vec::from_iter(parts).join(", ").into()
                    }
                };
                combinations.outer_iter().map(label).collect::<Tensor>().into_cells()
            }
        };
        Ok((Grouping { encoder, combinations, labels }, groups.codes))
    }

    pub fn has_inputs(&self) -> bool {
        !self.encoder.variables.is_empty()
    }

    /// Those that new rows must have.
    pub fn columns(&self) -> Vec<Text> {
        self.encoder.inputs()
    }

    /// The inputs, in words.
    pub fn inputs(&self) -> String {
        list(self.encoder.variables.iter().map(|variable| variable.factor.to_string()))
    }

    pub fn names(&self) -> Vec<Text> {
        self.labels.iter().map(|label| label.to_text()).collect()
    }

    /// Each row's group, or `Cells::ABSENT` if it lacks an input.
    pub fn locate(&self, rows: &Rows, monitor: &dyn Monitor) -> Result<Vec<u32>> {
        let known = self.combinations.outer_iter().map(|codes| codes.to_vec());
        let known: HashMap<Vec<u32>, u32> = known.zip(0..).collect();
        let (codes, places) = level_codes(&self.encoder, rows, monitor).map_err(|mut error| {
            // A level that training lacked has no curve, so there is no such option here.
            error.hints.retain(|hint| !hint.contains("`unseen ="));
            error
        })?;
        let mut key = Vec::new();
        let group_of = |row: usize| {
            let place = places.as_ref().map_or(row as u32, |places| places[row]);
            if place == Cells::ABSENT {
                return Ok(place);
            }
            key.clear();
            key.extend(codes.row(place as usize).iter().map(|&code| code as u32));
            known.get(&key).copied().ok_or_else(|| {
                error!("no training row had the {} of row {row} together", self.inputs())
                    .hint("the field `groups` lists those that have a curve")
            })
        };
        (0..rows.len()).map(group_of).collect()
    }
}

/// Complete rows × variables, and if there are others, each row's place.
fn level_codes(
    encoder: &Encoder,
    rows: &Rows,
    monitor: &dyn Monitor,
) -> Result<(Array2<f64>, Option<Vec<u32>>)> {
    let encoded =
        Encoder { columns: encoder.by_inputs(), ..encoder.clone() }.encode(rows, monitor)?;
    Ok((encoded.x.into_owned(), encoded.places))
}

fn as_levels(factor: Factor) -> Result<Step> {
    let factor = match factor {
        Factor::Column(name) => Factor::Category(name),
        Factor::Category(_) | Factor::Cut(..) | Factor::Month(_) | Factor::Weekday(_) => factor,
        other => {
            return Err(error!("`{other}` does not make groups")
                .hint("use a column or a `cut`; for the effect of a number, use `cox`"));
        }
    };
    Ok(Step { adds: true, parts: vec![Part::Factor(factor)] })
}
