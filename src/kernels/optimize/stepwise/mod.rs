//! Choosing the terms that a model keeps: here the greedy forward and backward search, and beside it
//! the search of all subsets.

mod basis;
pub mod best_subset;
mod information;

use std::ops::Range;

pub use self::basis::{Basis, Volume};
pub use self::information::{Information, Refit, Score, Search, Strategy, by_refitting};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::par_map;

/// Criteria that differ by less are equal but for rounding, and the earlier group is taken.
const TIE: f64 = 1e-10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Forward,
    Backward,
    /// Both ways, from the empty model.
    Stepwise,
}

/// Columns that come and go together: one term of a formula. No column is in two groups.
#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    pub columns: Range<usize>,
    /// The groups that must be in the model whenever this one is: the factors of a product.
    pub margins: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Selection {
    /// Ascending.
    pub groups: Vec<usize>,
    /// The columns of those groups, in their order.
    pub columns: Vec<usize>,
    /// The criterion before the first step.
    pub start: f64,
    pub steps: Vec<Step>,
    /// A search of all subsets takes no steps. It gives the best of some sizes, smallest first.
    pub subsets: Vec<Subset>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Subset {
    /// Ascending.
    pub groups: Vec<usize>,
    /// Its criterion.
    pub value: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub group: usize,
    pub enters: bool,
    /// The criterion after the step: AIC, or Wilks' lambda.
    pub value: f64,
    pub test: Option<Test>,
}

/// The partial F test of a group.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Test {
    pub f: f64,
    pub p_value: f64,
}

/// A step that is worth taking.
#[derive(Clone, Copy, Debug)]
pub struct Offer {
    /// The highest goes first; of equal ones, that with the lowest value.
    pub priority: f64,
    pub value: f64,
    pub test: Option<Test>,
}

/// A model that columns can enter and leave. It starts with none.
pub trait Criterion: Sync {
    type Error: From<Halt> + Send;

    /// About how many arithmetic steps `consider` takes, if that is enough to be worth threads.
    fn cost(&self) -> usize {
        0
    }

    /// The number of groups at which a search stops, if that is set. Every possible change is then
    /// worth making.
    fn size(&self) -> Option<usize> {
        None
    }

    /// Lower is better.
    fn value(&self) -> f64;

    /// What the change would bring, if it is possible and worth making.
    fn consider(&self, columns: Range<usize>, enters: bool) -> Result<Option<Offer>, Self::Error>;

    fn change(&mut self, columns: &[usize], enters: bool) -> Result<(), Self::Error>;
}

pub fn search<C: Criterion>(
    model: &mut C,
    groups: &[Group],
    direction: Direction,
    monitor: &dyn Monitor,
) -> Result<Selection, C::Error> {
    let mut kept = vec![direction == Direction::Backward; groups.len()];
    let columns_of = |kept: &[bool]| -> Vec<usize> {
        groups
            .iter()
            .zip(kept)
            .filter(|(_, kept)| **kept)
            .flat_map(|(g, _)| g.columns.clone())
            .collect()
    };
    model.change(&columns_of(&kept), true)?;
    let (start, mut steps, mut visited) = (model.value(), Vec::new(), Vec::new());
    while model.size() != Some(kept.iter().filter(|&&kept| kept).count())
        && let Some(step) = best_step(model, groups, &kept, direction, monitor)?
    {
        visited.push(kept.clone());
        kept[step.group] = step.enters;
        // Tests of significance, unlike a falling criterion, can lead in a circle.
        if visited.contains(&kept) {
            kept[step.group] = !step.enters;
            break;
        }
        model.change(&Vec::from_iter(groups[step.group].columns.clone()), step.enters)?;
        steps.push(step);
        monitor.advance(steps.len().min(groups.len()), groups.len())?;
    }
    let chosen = (0..groups.len()).filter(|&group| kept[group]).collect();
    Ok(Selection { groups: chosen, columns: columns_of(&kept), start, steps, subsets: Vec::new() })
}

fn best_step<C: Criterion>(
    model: &C,
    groups: &[Group],
    kept: &[bool],
    direction: Direction,
    monitor: &dyn Monitor,
) -> Result<Option<Step>, C::Error> {
    let candidates = (0..groups.len()).filter(|&group| may_change(group, groups, kept, direction));
    // Errors wait for their turn, so that the one reported does not depend on the threads.
    let offers = par_map(candidates, groups.len() * model.cost(), |group| {
        monitor.check()?;
        Ok::<_, Halt>((group, model.consider(groups[group].columns.clone(), !kept[group])))
    })?;
    let mut best: Option<(usize, Offer)> = None;
    for (group, offer) in offers {
        if let Some(offer) = offer?
            && best.is_none_or(|(_, best)| offer.beats(&best))
        {
            best = Some((group, offer));
        }
    }
    Ok(best.map(|(group, Offer { value, test, .. })| Step {
        group,
        enters: !kept[group],
        value,
        test,
    }))
}

fn may_change(group: usize, groups: &[Group], kept: &[bool], direction: Direction) -> bool {
    if kept[group] {
        let needs_it = |(other, &kept): (&Group, &bool)| kept && other.margins.contains(&group);
        direction != Direction::Forward && !groups.iter().zip(kept).any(needs_it)
    } else {
        direction != Direction::Backward && groups[group].margins.iter().all(|&margin| kept[margin])
    }
}

impl Offer {
    /// For a criterion that only has to fall.
    pub fn if_lower(value: f64, now: f64) -> Option<Self> {
        is_clearly_below(value, now).then_some(Self { priority: 0.0, value, test: None })
    }

    /// The same, unless the model has a `size` to reach.
    pub fn if_wanted(value: f64, model: &impl Criterion) -> Option<Self> {
        Self::if_lower(value, if model.size().is_some() { f64::MAX } else { model.value() })
    }

    fn beats(&self, other: &Self) -> bool {
        is_clearly_below(other.priority, self.priority)
            || !is_clearly_below(self.priority, other.priority)
                && is_clearly_below(self.value, other.value)
    }
}

fn is_clearly_below(a: f64, b: f64) -> bool {
    a < b - TIE * b.abs()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::exec::monitor::Unwatched;

    /// A value for each set of three columns, by its bits.
    struct Listed([f64; 8], usize);

    impl Criterion for Listed {
        type Error = Halt;

        fn value(&self) -> f64 {
            self.0[self.1]
        }

        fn consider(&self, columns: Range<usize>, _: bool) -> Result<Option<Offer>, Halt> {
            Ok(Offer::if_lower(self.0[self.1 ^ 1 << columns.start], self.value()))
        }

        fn change(&mut self, columns: &[usize], _: bool) -> Result<(), Halt> {
            columns.iter().for_each(|column| self.1 ^= 1 << column);
            Ok(())
        }
    }

    fn path(values: [f64; 8], margins: &[usize], direction: Direction) -> Vec<usize> {
        let group = |column, margins: &[usize]| Group {
            columns: column..column + 1,
            margins: margins.to_vec(),
        };
        let groups = [group(0, &[]), group(1, &[]), group(2, margins)];
        let found = search(&mut Listed(values, 0), &groups, direction, &Unwatched).unwrap();
        found.steps.iter().map(|step| step.group).collect()
    }

    #[test]
    fn only_a_stepwise_search_turns_back() {
        let values = [9.0, 6.0, 7.0, 5.0, 8.0, 5.5, 3.0, 4.0];
        assert_eq!(path(values, &[], Direction::Forward), [0, 1, 2]);
        assert_eq!(path(values, &[], Direction::Stepwise), [0, 1, 2, 0]);
        assert_eq!(path(values, &[], Direction::Backward), [0]);
    }

    #[test]
    fn a_product_comes_after_its_margins_and_keeps_them() {
        let values = [9.0, 8.0, 8.0, 7.0, 1.0, 2.0, 2.0, 3.0];
        assert_eq!(path(values, &[0, 1], Direction::Stepwise), [0, 1, 2]);
        assert_eq!(path(values, &[0, 1], Direction::Backward), [0; 0]);
    }
}
