//! Predictions beside the truth, and the figures that judge them. `evaluate` and cross-validation
//! both end here, so that a figure means the same in each.

use super::metrics::{self, Comparison, Errors, Ranking};
use super::pictures::measures;
use crate::data::number::MISSING;
use crate::data::{Cell, Cells};
use crate::kernels::exec::monitor::Monitor;
use crate::runtime::{Origin, Record, Result, Value};
use crate::syntax::error;

/// Every figure of any model, and whether more of it is better.
const FIGURES: [(&str, bool); 16] = [
    ("accuracy", true),
    ("error_rate", false),
    ("balanced_accuracy", true),
    ("precision", true),
    ("recall", true),
    ("f1", true),
    ("auc", true),
    ("log_loss", false),
    ("rmse", false),
    ("mse", false),
    ("mae", false),
    ("mape", false),
    ("r2", true),
    ("ndcg", true),
    ("concordance", true),
    ("unknown", false),
];

pub fn is_higher_better(figure: &str) -> Option<bool> {
    FIGURES.iter().find(|(name, _)| *name == figure).map(|&(_, is_higher)| is_higher)
}

#[derive(Clone)]
pub struct Outcomes {
    pub actual: Cells,
    pub predicted: Cells,
    /// Present if they are judged as classes.
    pub classification: Option<Classification>,
    pub are_amounts: bool,
}

#[derive(Clone, Default)]
pub struct Classification {
    /// Of two classes.
    pub positive: Option<Cell>,
    /// Each row's score for the positive class.
    pub scores: Option<Vec<f64>>,
    /// Each row's probability of its actual class.
    pub likelihoods: Option<Vec<f64>>,
}

impl Outcomes {
    /// The outcomes behind a record that `evaluation` gave.
    pub fn behind(evaluation: &Value) -> Option<&Outcomes> {
        let Origin::Evidence(evidence) = evaluation.origin()? else { return None };
        evidence.downcast_ref()
    }

    /// Adds the rows of another fold. What only one of the two has is dropped.
    pub fn pool(&mut self, other: &Outcomes) -> Result<()> {
        if self.are_amounts != other.are_amounts {
            return Err(error!("some folds were judged as classes and others as amounts")
                .hint("give the model a `task`"));
        }
        self.actual.extend(&other.actual)?;
        self.predicted.extend(&other.predicted)?;
        let Some((own, other)) = self.classification.as_mut().zip(other.classification.as_ref())
        else {
            return Ok(());
        };
        if own.positive != other.positive {
            (own.positive, own.scores) = (None, None);
        }
        let evidence =
            [(&mut own.scores, &other.scores), (&mut own.likelihoods, &other.likelihoods)];
        for (own, more) in evidence {
            match own.as_mut().zip(more.as_ref()) {
                Some((own, more)) => own.extend(more),
                None => *own = None,
            }
        }
        Ok(())
    }

    /// The record of figures, which remembers these outcomes.
    pub fn evaluation(self, monitor: &dyn Monitor) -> Result<Value> {
        let mut record = Record::default();
        if let Some(classification) = &self.classification {
            self.judge_classes(classification, &mut record, monitor)?;
        }
        if self.are_amounts {
            let errors = Errors::new(&self.actual, &self.predicted)?;
            put(&mut record, "rmse", errors.rmse());
            put(&mut record, "mse", errors.mse());
            put(&mut record, "mae", errors.mae());
            put(&mut record, "mape", errors.mape());
            put(&mut record, "r2", errors.r2());
        }
        Ok(Origin::Evidence(Box::new(self)).of_record(record))
    }

    fn judge_classes(
        &self,
        Classification { positive, scores, likelihoods }: &Classification,
        record: &mut Record,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let comparison = Comparison::new(&self.actual, &self.predicted)?;
        put(record, "accuracy", comparison.accuracy());
        put(record, "error_rate", 1.0 - comparison.accuracy());
        put(record, "balanced_accuracy", comparison.balanced_accuracy());
        let found = match positive {
            Some(class) => comparison.of_class(class),
            None => Some(comparison.macro_mean()),
        };
        put(record, "precision", found.map_or(MISSING, |found| found.precision));
        put(record, "recall", found.map_or(MISSING, |found| found.recall));
        put(record, "f1", found.map_or(MISSING, |found| found.f1));
        if let Some((class, scores)) = positive.as_ref().zip(scores.clone()) {
            put(record, "auc", Ranking::new(&self.actual, class, scores)?.area());
        }
        if let Some(likelihoods) = likelihoods {
            put(record, "log_loss", metrics::log_loss(likelihoods));
        }
        if let Some(class) = positive {
            record.set("positive".into(), class.to_text().into());
        }
        record.set("confusion".into(), measures::confusion(&comparison, monitor)?);
        record.set("by_class".into(), comparison.class_table()?.into());
        Ok(())
    }
}

fn put(record: &mut Record, figure: &str, value: f64) {
    debug_assert!(is_higher_better(figure).is_some(), "`{figure}` is not among the figures");
    record.set(figure.into(), value.into());
}
