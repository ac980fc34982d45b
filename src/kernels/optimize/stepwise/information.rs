//! Selection by an information criterion: a fit's deviance, plus a price for each parameter.

use std::ops::Range;

use super::best_subset::{self, Nested, Wanted};
use super::{Criterion, Direction, Group, Offer, Selection, search};
use crate::kernels::exec::monitor::{Halt, Monitor};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Search {
    pub strategy: Strategy,
    pub information: Information,
    /// The number of groups to keep, whatever the criterion says. Not for a search both ways.
    pub size: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Strategy {
    Greedy(Direction),
    BestSubset,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Information {
    Akaike,
    Bayes,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    /// −2 times the log-likelihood.
    pub deviance: f64,
    pub parameters: usize,
}

/// A model that has to be fitted afresh to each choice of columns.
pub trait Refit: Sync {
    type Error: From<Halt> + Send;

    /// The n of BIC.
    fn rows(&self) -> f64;

    /// About how many arithmetic steps a fit to so many columns takes.
    fn cost(&self, columns: usize) -> usize;

    /// The columns are ascending.
    fn score(&self, columns: &[usize]) -> Result<Score, Self::Error>;

    /// Whether the error only rules these columns out. Any other ends the search.
    fn is_rank_deficiency(error: &Self::Error) -> bool;
}

/// A backward search fails as the fit of all columns would.
pub fn by_refitting<M: Refit>(
    model: &M,
    groups: &[Group],
    Search { strategy, information, size }: Search,
    monitor: &dyn Monitor,
) -> Result<Selection, M::Error> {
    let price = information.price(model.rows());
    let mut fitted = Fitted { model, price, size, columns: Vec::new(), score: None };
    match strategy {
        Strategy::Greedy(direction) => search(&mut fitted, groups, direction, monitor),
        Strategy::BestSubset => {
            let all = Vec::from_iter(groups.iter().flat_map(|group| group.columns.clone()));
            let full = fitted.trial(&all, true)?;
            best_subset::search(
                full,
                groups,
                price,
                size.map_or(Wanted::Overall, Wanted::Size),
                monitor,
            )
        }
    }
}

impl Search {
    pub fn by_aic(direction: Direction) -> Self {
        Self { strategy: Strategy::Greedy(direction), information: Information::Akaike, size: None }
    }
}

impl Information {
    /// Of one parameter.
    pub fn price(self, rows: f64) -> f64 {
        match self {
            Self::Akaike => 2.0,
            Self::Bayes => rows.ln().max(0.0),
        }
    }
}

impl Score {
    pub fn criterion(self, price: f64) -> f64 {
        self.deviance + price * self.parameters as f64
    }
}

struct Fitted<'m, M> {
    model: &'m M,
    price: f64,
    size: Option<usize>,
    /// Ascending.
    columns: Vec<usize>,
    /// `None` if the columns cannot be fitted together.
    score: Option<Score>,
}

impl<M: Refit> Fitted<'_, M> {
    fn columns_after(&self, columns: &[usize], enters: bool) -> Vec<usize> {
        let others = self.columns.iter().filter(|column| !columns.contains(column));
        let mut after = Vec::from_iter(others.chain(columns.iter().filter(|_| enters)).copied());
        after.sort_unstable();
        after
    }

    fn trial(&self, columns: &[usize], enters: bool) -> Result<Self, M::Error> {
        let columns = self.columns_after(columns, enters);
        let score = match self.model.score(&columns) {
            Err(error) if M::is_rank_deficiency(&error) && !columns.is_empty() => None,
            score => Some(score?),
        };
        Ok(Self { columns, score, ..*self })
    }
}

impl<M: Refit> Criterion for Fitted<'_, M> {
    type Error = M::Error;

    fn cost(&self) -> usize {
        self.model.cost(self.columns.len())
    }

    fn size(&self) -> Option<usize> {
        self.size
    }

    fn value(&self) -> f64 {
        self.score.map_or(f64::INFINITY, |score| score.criterion(self.price))
    }

    fn consider(&self, columns: Range<usize>, enters: bool) -> Result<Option<Offer>, M::Error> {
        Ok(Offer::if_wanted(self.trial(&Vec::from_iter(columns), enters)?.value(), self))
    }

    fn change(&mut self, columns: &[usize], enters: bool) -> Result<(), M::Error> {
        self.columns = self.columns_after(columns, enters);
        self.score = Some(self.model.score(&self.columns)?);
        Ok(())
    }
}

impl<M: Refit> Nested for Fitted<'_, M> {
    type Error = M::Error;

    fn cost(&self) -> usize {
        self.model.cost(self.columns.len())
    }

    fn bound(&self) -> Option<Score> {
        self.score
    }

    fn is_sound(&self) -> bool {
        self.score.is_some()
    }

    fn without(&self, columns: &[usize]) -> Result<Self, M::Error> {
        self.trial(columns, false)
    }
}
