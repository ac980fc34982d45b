//! How far predictions are from the truth.

use ndarray::{Array2, ArrayView2};

use crate::data::design::labelled_positive;
use crate::data::number::MISSING;
use crate::data::tensor::reduce::refuse_missing;
use crate::data::{Cell, Cells, Groups, Result, Table, Tensor, table};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::exec::room;
use crate::kernels::stats::descriptive::{mean, sum_of, variance};
use crate::kernels::stats::ranks::midranks;
use crate::syntax::{error, list, plural};

/// Both have one length, at least one cell and no gaps.
pub fn check_pair(actual: &Cells, predicted: &Cells) -> Result<()> {
    if actual.len() != predicted.len() {
        return Err(error!(
            "there are {} but {}",
            plural(actual.len(), "actual value"),
            plural(predicted.len(), "prediction")
        ));
    }
    if actual.is_empty() {
        return Err(error!("there are no rows to measure on"));
    }
    for (cells, what) in [(actual, "actual values"), (predicted, "predictions")] {
        refuse_missing(cells).map_err(|mut error| {
            error.message = format!("the {what} have gaps: {}", error.message);
            error.hint("leave out the incomplete rows first, with `drop_missing`")
        })?;
    }
    Ok(())
}

/// Classes against classes, each coded by its place among all the classes that either has.
pub struct Comparison {
    pub classes: Cells,
    actual: Vec<u32>,
    predicted: Vec<u32>,
}

/// One class against the rest, or the mean over classes.
#[derive(Clone, Copy, Default)]
pub struct ClassScores {
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
}

impl Comparison {
    pub fn new(actual: &Cells, predicted: &Cells) -> Result<Comparison> {
        check_pair(actual, predicted)?;
        let mut both = actual.clone();
        // A mask of predictions is often set against a 0/1 column.
        if both.extend(predicted).is_err() {
            let (left, right) = actual.numbers().zip(predicted.numbers()).ok_or_else(|| {
                error!(
                    "the actual values are {}s, but the predictions are {}s",
                    actual.kind(),
                    predicted.kind()
                )
            })?;
            both = Cells::Numbers([left, right].concat());
        }
        let Groups { mut codes, firsts, .. } = Groups::of(&both);
        let classes = both.take(&firsts);
        let has_fractions = |cells: &Cells| matches!(cells, Cells::Numbers(numbers) if numbers.iter().any(|number| number.fract() != 0.0));
        if has_fractions(&classes) && (firsts.len() > 20 || !has_fractions(actual)) {
            return Err(error!(
                "this measure compares classes, but these look like amounts or probabilities"
            )
            .hint("use `rmse` for amounts, or `auc` for probabilities"));
        }
        Ok(Comparison { predicted: codes.split_off(actual.len()), actual: codes, classes })
    }

    pub fn accuracy(&self) -> f64 {
        self.actual.iter().zip(&self.predicted).filter(|(a, b)| a == b).count() as f64
            / self.actual.len() as f64
    }

    /// `actual`, then a column for each predicted class.
    pub fn confusion(&self, monitor: &dyn Monitor) -> Result<Table> {
        let count = self.classes.len();
        crate::data::tensor::reserve(&[count, count], monitor)?;
        let mut counts = Array2::zeros((count, count));
        self.actual
            .iter()
            .zip(&self.predicted)
            .for_each(|(&row, &column)| counts[[row as usize, column as usize]] += 1.0);
        Table::labelled(
            "actual",
            self.classes.clone(),
            self.classes.iter().map(|class| class.to_text()),
            counts.view(),
        )
    }

    /// A class that is never predicted has precision 0, as in scikit-learn.
    pub fn by_class(&self) -> Vec<ClassScores> {
        let ratio = |part: f64, whole: f64| if whole > 0.0 { part / whole } else { 0.0 };
        let scores = |[hits, actual, predicted]: [f64; 3]| ClassScores {
            precision: ratio(hits, predicted),
            recall: ratio(hits, actual),
            f1: ratio(2.0 * hits, actual + predicted),
        };
        self.tallies().into_iter().map(scores).collect()
    }

    /// `None` for a class that neither side has.
    pub fn of_class(&self, class: &Cell) -> Option<ClassScores> {
        place_of(&self.classes, class).map(|place| self.by_class()[place])
    }

    /// The mean recall of the classes that occur.
    pub fn balanced_accuracy(&self) -> f64 {
        let present = self.tallies().into_iter().filter(|[_, actual, _]| *actual > 0.0);
        mean(&present.map(|[hits, actual, _]| hits / actual).collect::<Vec<_>>())
    }

    pub fn macro_mean(&self) -> ClassScores {
        let scores = self.by_class();
        let over = |measure: fn(&ClassScores) -> f64| {
            mean(&scores.iter().map(measure).collect::<Vec<_>>())
        };
        ClassScores {
            precision: over(|s| s.precision),
            recall: over(|s| s.recall),
            f1: over(|s| s.f1),
        }
    }

    pub fn class_table(&self) -> Result<Table> {
        let scores = self.by_class();
        let mut table = Table::new([("class", Tensor::from(self.classes.clone()))])?;
        table.add_all(&table! {
            "precision" => scores.iter().map(|scores| scores.precision),
            "recall" => scores.iter().map(|scores| scores.recall),
            "f1" => scores.iter().map(|scores| scores.f1),
            "count" => self.tallies().into_iter().map(|[_, actual, _]| actual),
        }?)?;
        Ok(table)
    }

    /// For each class: the hits, the actual rows, and the predicted ones.
    fn tallies(&self) -> Vec<[f64; 3]> {
        let mut tallies = vec![[0.0; 3]; self.classes.len()];
        for (&actual, &predicted) in self.actual.iter().zip(&self.predicted) {
            tallies[actual as usize][0] += f64::from(actual == predicted);
            tallies[actual as usize][1] += 1.0;
            tallies[predicted as usize][2] += 1.0;
        }
        tallies
    }
}

/// The position among sorted classes of `positive`, or of the class that the labels call positive,
/// or else of the last.
pub fn positive_class(classes: &Cells, positive: Option<Cell>) -> Result<usize> {
    let Some(positive) = positive else {
        let labelled = labelled_positive(classes).and_then(|class| place_of(classes, &class));
        return Ok(labelled.unwrap_or(classes.len() - 1));
    };
    place_of(classes, &positive).ok_or_else(|| {
        error!("{} is not one of the classes", positive.quoted())
            .hint(format!("they are {}", list(classes.iter().map(|class| class.quoted()))))
    })
}

/// A class is also found by its spelling, and `true` as 1.
fn place_of(classes: &Cells, class: &Cell) -> Option<usize> {
    classes.iter().position(|known| is_same_class(&known, class))
}

fn is_same_class(a: &Cell, b: &Cell) -> bool {
    match (a, b) {
        (Cell::Bool(flag), Cell::Number(number)) | (Cell::Number(number), Cell::Bool(flag)) => {
            f64::from(*flag) == *number
        }
        _ => a == b || a.kind() != b.kind() && a.to_text() == b.to_text(),
    }
}

/// Each row's probability of its own class, from a column for each of `classes`. A class that has no
/// column has none.
pub fn likelihoods(actual: &Cells, classes: &Cells, probabilities: ArrayView2<f64>) -> Vec<f64> {
    let groups = Groups::of(actual);
    let column_of = |&row: &u32| place_of(classes, &actual.get(row as usize));
    let columns: Vec<Option<usize>> = groups.firsts.iter().map(column_of).collect();
    let rows = groups.codes.iter().zip(probabilities.rows());
    rows.map(|(&code, row)| columns[code as usize].map_or(0.0, |column| row[column])).collect()
}

/// The mean cross-entropy. As in scikit-learn, a sure mistake costs 36 rather than infinity.
pub fn log_loss(likelihoods: &[f64]) -> f64 {
    sum_of(likelihoods, |chance| 0.0 - chance.max(f64::EPSILON).ln()) / likelihoods.len() as f64
}

/// Rows ranked by a score for the positive class.
pub struct Ranking {
    is_positive: Vec<bool>,
    scores: Vec<f64>,
}

impl Ranking {
    pub fn new(actual: &Cells, positive: &Cell, scores: Vec<f64>) -> Result<Ranking> {
        check_pair(actual, &Cells::Numbers(scores.clone()))?;
        Ok(Ranking {
            is_positive: actual.iter().map(|class| is_same_class(&class, positive)).collect(),
            scores,
        })
    }

    fn counts(&self) -> (f64, f64) {
        let positives = self.is_positive.iter().filter(|&&is_positive| is_positive).count() as f64;
        (positives, self.scores.len() as f64 - positives)
    }

    /// The chance that a positive row outranks a negative one, a tie counting half. `missing`
    /// without rows of both kinds.
    pub fn area(&self) -> f64 {
        let rank_sum: f64 = midranks(&self.scores)
            .iter()
            .zip(&self.is_positive)
            .filter(|(_, is_positive)| **is_positive)
            .map(|(rank, _)| rank)
            .sum();
        let (positives, negatives) = self.counts();
        if positives * negatives == 0.0 {
            MISSING
        } else {
            (rank_sum - positives * (positives + 1.0) / 2.0) / (positives * negatives)
        }
    }

    /// The rates when rows at or above each distinct score are called positive.
    pub fn curve(&self) -> Result<Table> {
        let groups =
            Groups::directed([(&Cells::Numbers(self.scores.clone()), true)], self.scores.len());
        let mut called = vec![[0.0; 2]; groups.len() + 1];
        groups.codes.iter().zip(&self.is_positive).for_each(|(&code, &is_positive)| {
            called[code as usize + 1][usize::from(is_positive)] += 1.0
        });
        (1..called.len()).for_each(|step| {
            called[step] = [0, 1].map(|side| called[step - 1][side] + called[step][side])
        });
        let (positives, negatives) = self.counts();
        table! {
            "threshold" => std::iter::once(f64::INFINITY).chain(groups.firsts.iter().map(|&row| self.scores[row as usize])),
            "false_positive_rate" => called.iter().map(|[wrongly, _]| wrongly / negatives),
            "true_positive_rate" => called.iter().map(|[_, rightly]| rightly / positives),
        }
    }
}

/// Numbers against numbers.
pub struct Errors {
    actual: Vec<f64>,
    misses: Vec<f64>,
}

impl Errors {
    pub fn new(actual: &Cells, predicted: &Cells) -> Result<Errors> {
        check_pair(actual, predicted)?;
        let (actual, predicted) = actual.numbers().zip(predicted.numbers()).ok_or_else(|| {
            error!(
                "this measure compares numbers, but got {}s and {}s",
                actual.kind(),
                predicted.kind()
            )
            .hint("for classes, use `accuracy` or `f1`")
        })?;
        Ok(Errors {
            misses: room::collect(actual.iter().zip(&*predicted).map(|(a, b)| a - b)),
            actual: room::owned(actual),
        })
    }

    fn mean_of(&self, term: impl Fn(f64) -> f64 + Copy + Send + Sync) -> f64 {
        sum_of(&self.misses, term) / self.misses.len() as f64
    }

    pub fn mse(&self) -> f64 {
        self.mean_of(|miss| miss * miss)
    }

    pub fn rmse(&self) -> f64 {
        self.mse().sqrt()
    }

    pub fn mae(&self) -> f64 {
        self.mean_of(f64::abs)
    }

    /// In percent. `missing` if an actual value is 0.
    pub fn mape(&self) -> f64 {
        if self.actual.contains(&0.0) {
            MISSING
        } else {
            let relative = self.misses.iter().zip(&self.actual).map(|(miss, actual)| miss / actual);
            100.0 * mean(&relative.map(f64::abs).collect::<Vec<_>>())
        }
    }

    /// `missing` if the actual values do not vary.
    pub fn r2(&self) -> f64 {
        let count = self.actual.len() as f64;
        let spread = variance(&self.actual) * (count - 1.0) / count;
        if spread > 0.0 { 1.0 - self.mse() / spread } else { MISSING }
    }
}
