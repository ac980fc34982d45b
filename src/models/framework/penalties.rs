//! The options `ridge` and `lasso`, and the path along which one of them chooses itself.
//!
//! A model declares `FOLDS` and `SEED`, and reads `Penalties`. If they ask for a `search`, its kernel
//! follows a `Path`, of which the model keeps a `PenaltyPath` for its fields, summary and plot.

use ndarray::{Array2, Axis as Dimension};

use super::pictures::refuse_data;
use crate::data::number::exact;
use crate::data::{Cells, Groups, Text, number, stored, table};
use crate::kernels::optimize::penalty_path::{Folds, Path, Shrinkage, least};
use crate::kernels::stats::random::Random;
use crate::runtime::{Call, Fields, Result, Value};
use crate::syntax::{error, plural};
use crate::view::chart::{Axis, Chart, Figure, Layer, Mark, Marker, Paint, Scale};
use crate::view::figures::figure;

pub const FOLDS: (&str, &str) = (
    "folds = none",
    "For a penalty of \"cv\": the number of folds, by default 10, or a vector with each row's \
     fold. They are those of `cross_validate` with the same `seed`.",
);

const DEFAULT_FOLDS: usize = 10;
/// The inputs whose slopes are drawn.
const MOST_TRACES: usize = 8;

/// The call's penalties. The one that is searched for is 0.
#[derive(Clone, Debug, Default)]
pub struct Penalties {
    pub ridge: f64,
    pub lasso: f64,
    pub search: Option<(Shrinkage, Folds)>,
}

impl Penalties {
    pub fn read(call: &Call, rows: usize) -> Result<Self> {
        let (ridge, lasso) = (amount(call, "ridge")?, amount(call, "lasso")?);
        let shrinkage = match (ridge, lasso) {
            (None, None) => {
                let error = error!("only one of `ridge` and `lasso` can choose itself")
                    .hint("give the other a number, or try several with `tune`");
                return Err(call.blame("lasso", error));
            }
            (None, _) => Some(Shrinkage::Ridge),
            (_, None) => Some(Shrinkage::Lasso),
            _ => call.refuse(&["folds"], "is for a penalty of \"cv\"").map(|()| None)?,
        };
        let search = shrinkage.map(|shrinkage| folds(call, rows).map(|folds| (shrinkage, folds)));
        let (ridge, lasso) = (ridge.unwrap_or(0.0), lasso.unwrap_or(0.0));
        Ok(Self { ridge, lasso, search: search.transpose()? })
    }

    pub fn is_any(&self) -> bool {
        self.ridge + self.lasso > 0.0 || self.search.is_some()
    }
}

/// `None` for "cv".
fn amount(call: &Call, name: &str) -> Result<Option<f64>> {
    match call.value(name) {
        Value::None => Ok(Some(0.0)),
        Value::Text(word) if word.as_str() == "cv" => Ok(None),
        _ => {
            let is_amount = |amount: f64| (0.0..f64::INFINITY).contains(&amount);
            call.number_where(name, "a number from 0 up, or \"cv\",", is_amount).map(Some)
        }
    }
}

fn folds(call: &Call, rows: usize) -> Result<Folds> {
    if rows < 2 {
        return Err(error!("one row is too few to cross-validate a penalty")
            .hint("give the penalty as a number"));
    }
    if let Value::Tensor(_) = call.value("folds") {
        let names: Cells = call.get("folds")?;
        let groups = Groups::of(&names);
        if names.len() != rows || groups.len() < 2 || names.count_missing() > 0 {
            let expected = format!("one of two or more folds for each of {}", plural(rows, "row"));
            return Err(call.wrong("folds", &expected));
        }
        return Ok(Folds { count: groups.len(), codes: groups.codes });
    }
    let count = call.optional("folds", |call, name| {
        let is_count =
            |count| number::whole(count).is_some() && (2.0..=rows as f64).contains(&count);
        let expected = format!("a whole number from 2 to {rows}, the number of rows,");
        call.number_where(name, &expected, is_count)
    })?;
    let count = count.map_or(DEFAULT_FOLDS.min(rows), |count| count as usize);
    let seed = call.optional("seed", Call::get::<usize>)?.unwrap_or(0);
    Ok(Folds::dealt(rows, count, &mut Random::new(seed as u64).fork()))
}

/// What a model keeps of a path.
pub struct PenaltyPath {
    shrinkage: Shrinkage,
    folds: usize,
    penalties: Vec<f64>,
    errors: Vec<f64>,
    nonzero: Vec<usize>,
    /// The inputs with the largest slopes at the chosen penalty, and a row of slopes for each.
    leaders: Vec<Text>,
    traces: Array2<f64>,
}

stored!(
    enum Shrinkage {
        Ridge,
        Lasso,
    }
);
stored!(PenaltyPath { shrinkage, folds, penalties, errors, nonzero, leaders, traces }
    if !penalties.is_empty()
        && penalties.iter().all(|penalty| *penalty > 0.0 && penalty.is_finite())
        && [errors.len(), nonzero.len()] == [penalties.len(); 2]
        && traces.dim() == (leaders.len(), penalties.len()));

impl PenaltyPath {
    /// `names` are those of the inputs.
    pub fn new((shrinkage, folds): &(Shrinkage, Folds), path: Path, names: &[Text]) -> Self {
        let Path { penalties, errors, slopes } = path;
        let count = |slopes: ndarray::ArrayView1<f64>| slopes.iter().filter(|b| **b != 0.0).count();
        let (chosen, last) = (slopes.row(least(&errors)), slopes.row(penalties.len() - 1));
        let size = |input: usize| (chosen[input].abs(), last[input].abs());
        let mut leaders = Vec::from_iter((0..names.len()).filter(|&at| size(at) != (0.0, 0.0)));
        leaders.sort_by(|&a, &b| {
            size(b).0.total_cmp(&size(a).0).then_with(|| size(b).1.total_cmp(&size(a).1))
        });
        leaders.truncate(MOST_TRACES);
        Self {
            shrinkage: *shrinkage,
            folds: folds.count,
            nonzero: slopes.outer_iter().map(count).collect(),
            traces: Array2::from_shape_fn((leaders.len(), penalties.len()), |(leader, step)| {
                slopes[[step, leaders[leader]]]
            }),
            leaders: leaders.iter().map(|&input| names[input].clone()).collect(),
            penalties,
            errors,
        }
    }

    /// The one with the least error.
    pub fn penalty(&self) -> f64 {
        self.penalties[least(&self.errors)]
    }

    /// `penalty` and `path`, if there is a path.
    pub fn fields(path: &Option<Self>) -> Fields<'_> {
        let Some(path) = path else { return Fields::default() };
        Fields::default().with("penalty", || path.penalty()).try_with("path", || {
            table! {
                "penalty" => path.penalties.iter().copied(),
                "error" => path.errors.iter().copied(),
                "nonzero" => path.nonzero.iter().copied(),
            }
        })
    }

    /// For a summary: the fit's penalties, and how one was chosen. `loss` names the path's error.
    pub fn lines(
        path: &Option<Self>,
        (ridge, lasso): (f64, f64),
        loss: &str,
    ) -> Vec<(&'static str, String)> {
        let both = [(Shrinkage::Ridge, ridge), (Shrinkage::Lasso, lasso)];
        let words = both.into_iter().filter(|(_, amount)| *amount > 0.0).map(|(kind, amount)| {
            let is_chosen = path.as_ref().is_some_and(|path| path.shrinkage == kind);
            format!("{} {}", option(kind), if is_chosen { figure(amount) } else { exact(amount) })
        });
        let words = Vec::from_iter(words).join(", ");
        let mut lines = vec![("Penalty", format!("{words}, on standardised inputs"))];
        if let Some(path) = path {
            let best = least(&path.errors);
            let (folds, error) = (plural(path.folds, "fold"), figure(path.errors[best]));
            let end = match best {
                0 => ", at the largest penalty tried",
                _ if best + 1 == path.errors.len() => ", at the smallest penalty tried",
                _ => "",
            };
            lines.push(("Chosen by", format!("the least {loss} over {folds}: {error}{end}")));
        }
        lines
    }

    /// `plot(m, "path")`.
    pub fn draw(path: &Option<Self>, title: &str, loss: &str, call: &Call) -> Result<Figure> {
        let Some(path) = path else {
            let error = error!("this fit did not choose a penalty, so it has no path")
                .hint("fit with `lasso = \"cv\"` or `ridge = \"cv\"`");
            return Err(call.blame("kind", error));
        };
        refuse_data(call)?;
        let (best, name) = (least(&path.errors), option(path.shrinkage));
        let chart = |label: String| {
            Chart::new(Axis::new(name, Scale::Log), Axis::linear(label))
                .with(Layer::new(Mark::Vertical(path.penalty()), Paint::Muted))
        };
        let (x, y) = (vec![path.penalty()], vec![path.errors[best]]);
        let errors = chart(format!("{loss}, cross-validated"))
            .with(Layer::line(path.penalties.clone(), path.errors.clone()))
            .with(Layer::new(Mark::Points { x, y, marker: Marker::Cross }, Paint::Ink));
        let traces = path.leaders.iter().zip(path.traces.axis_iter(Dimension(0)));
        let traces = traces.map(|(leader, slopes)| {
            Layer::line(path.penalties.clone(), slopes.to_vec()).labelled(leader.as_str())
        });
        let mut slopes = traces.fold(chart("slope per sd".to_owned()), Chart::with);
        if path.nonzero.iter().any(|&count| count > path.leaders.len()) {
            let shown = plural(path.leaders.len(), "input");
            slopes = slopes.noted(format!("The slopes are of the {shown} that weigh the most."));
        }
        let (penalty, kept) = (figure(path.penalty()), plural(path.nonzero[best], "input"));
        Ok(Figure::tiled(vec![errors, slopes], 2)
            .titled(format!("{title}: {name} = {penalty} keeps {kept}")))
    }
}

fn option(shrinkage: Shrinkage) -> &'static str {
    match shrinkage {
        Shrinkage::Ridge => "ridge",
        Shrinkage::Lasso => "lasso",
    }
}
