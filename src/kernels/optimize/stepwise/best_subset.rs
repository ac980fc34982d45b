//! The best of all subsets of terms, by branch and bound.
//!
//! The search goes down from the full model, and reaches each subset by one way. Dropping terms
//! never lowers the deviance, so most branches are known to lose before they are fitted.

use super::{Group, Score, Selection, Subset, is_clearly_below};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::par_map;

/// Each one more doubles the worst case.
pub const MOST_GROUPS: usize = 20;

/// A fit, from which those to fewer columns can be had.
pub trait Nested: Sized + Send + Sync {
    type Error: From<Halt> + Send;

    /// About how many arithmetic steps `without` takes.
    fn cost(&self) -> usize;

    /// A score whose deviance none of those fits can beat, if one is known. A sound fit gives its own.
    fn bound(&self) -> Option<Score>;

    /// Whether it could be the answer.
    fn is_sound(&self) -> bool;

    fn without(&self, columns: &[usize]) -> Result<Self, Self::Error>;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wanted {
    Overall,
    /// Also the best of each number of groups, which takes many more fits.
    EverySize,
    /// The best of so many groups. If none is sound, the answer has no groups.
    Size(usize),
}

/// `full` has the columns of all the groups, which are at most `MOST_GROUPS`. Of subsets that tie,
/// the smaller wins, and then that of the earlier groups.
pub fn search<M: Nested>(
    full: M,
    groups: &[Group],
    price: f64,
    wanted: Wanted,
    monitor: &dyn Monitor,
) -> Result<Selection, M::Error> {
    let best = vec![None; groups.len() + 1];
    let mut tree = Tree { groups, price, wanted, best, covered: 0, monitor };
    let all = (1 << groups.len()) - 1;
    tree.visit(&Node { fit: full, kept: all }, all)?;

    let subset = |(kept, value)| Subset { groups: members(kept).collect(), value };
    let mut subsets = Vec::from_iter(tree.best.into_iter().flatten().map(subset));
    if let Wanted::Size(size) = wanted {
        subsets.retain(|subset| subset.groups.len() == size);
    }
    let winner = subsets.iter().reduce(|winner, larger| {
        if is_clearly_below(larger.value, winner.value) { larger } else { winner }
    });
    let Subset { groups: chosen, value } = winner.cloned().unwrap_or_default();
    subsets.retain(|subset| wanted == Wanted::EverySize || subset.groups == chosen);
    let columns = chosen.iter().flat_map(|&group| groups[group].columns.clone()).collect();
    Ok(Selection { groups: chosen, columns, start: value, steps: Vec::new(), subsets })
}

/// A bit for each group.
type Set = u32;

fn members(set: Set) -> impl Iterator<Item = usize> {
    (0..MOST_GROUPS).filter(move |group| set >> group & 1 == 1)
}

struct Node<M> {
    fit: M,
    kept: Set,
}

struct Tree<'a> {
    groups: &'a [Group],
    price: f64,
    wanted: Wanted,
    /// The leader among the subsets of each size, with its criterion.
    best: Vec<Option<(Set, f64)>>,
    /// How many subsets have been fitted or ruled out.
    covered: usize,
    monitor: &'a dyn Monitor,
}

impl Tree<'_> {
    /// Covers the node, and every subset that lacks only some of its `free` groups.
    fn visit<M: Nested>(&mut self, node: &Node<M>, free: Set) -> Result<(), M::Error> {
        let covered = self.covered + (1 << free.count_ones());
        if self.may_lead(node, free) {
            self.enter(node);
            self.monitor.advance(self.covered, 1 << self.groups.len())?;
            for (child, free) in self.branches(node, free)?.into_iter().rev() {
                self.visit(&child, free)?;
            }
        }
        self.covered = covered;
        Ok(())
    }

    /// Each lacks one free group, and keeps for good those that the earlier branches lack. The worst
    /// fits come first, so that the largest branches are the likeliest to be cut.
    fn branches<M: Nested>(
        &self,
        node: &Node<M>,
        mut free: Set,
    ) -> Result<Vec<(Node<M>, Set)>, M::Error> {
        let losses = members(free).map(|group| (group, self.with_products(group) & node.kept));
        let losses = losses.filter(|(_, lost)| lost & !free == 0);
        let work = node.fit.cost().saturating_mul(free.count_ones() as usize);
        // Errors wait for their turn, so that the one reported does not depend on the threads.
        let children = par_map(losses, work, |(group, lost)| {
            self.monitor.check()?;
            let columns = members(lost).flat_map(|lost| self.groups[lost].columns.clone());
            let fit = node.fit.without(&Vec::from_iter(columns));
            Ok::<_, Halt>(fit.map(|fit| (group, Node { fit, kept: node.kept & !lost })))
        })?;
        let mut children = children.into_iter().collect::<Result<Vec<_>, _>>()?;
        let deviance = |node: &Node<M>| node.fit.bound().map_or(f64::MIN, |score| score.deviance);
        children.sort_by(|(_, a), (_, b)| deviance(b).total_cmp(&deviance(a)));
        let branches = children.into_iter().filter_map(|(group, child)| {
            let is_allowed = node.kept & !child.kept & !free == 0;
            free &= !(1 << group);
            let still_free = free & child.kept;
            is_allowed.then_some((child, still_free))
        });
        Ok(branches.collect())
    }

    /// A group, and those that cannot stay without it.
    fn with_products(&self, group: usize) -> Set {
        let products =
            (0..self.groups.len()).filter(|&at| self.groups[at].margins.contains(&group));
        products.fold(1 << group, |set, product| set | 1 << product)
    }

    /// At best, dropping groups costs no deviance and saves the price of the widest.
    fn may_lead<M: Nested>(&self, node: &Node<M>, free: Set) -> bool {
        let Some(mut hope) = node.fit.bound() else { return true };
        let mut widths = Vec::from_iter(members(free).map(|at| self.groups[at].columns.len()));
        widths.sort_unstable();
        let sizes = (0..=node.kept.count_ones() as usize).rev();
        sizes.zip([0].into_iter().chain(widths.into_iter().rev())).any(|(size, width)| {
            hope.parameters = hope.parameters.saturating_sub(width);
            let rivals = match self.wanted {
                Wanted::Overall => &self.best[..],
                Wanted::Size(wanted) if wanted != size => return false,
                Wanted::EverySize | Wanted::Size(_) => &self.best[size..=size],
            };
            let hope = hope.criterion(self.price);
            !rivals.iter().flatten().any(|&(_, value)| is_clearly_below(value, hope))
        })
    }

    fn enter<M: Nested>(&mut self, node: &Node<M>) {
        let Some(score) = node.fit.bound().filter(|_| node.fit.is_sound()) else { return };
        let (value, best) =
            (score.criterion(self.price), &mut self.best[node.kept.count_ones() as usize]);
        let beats = |(kept, leading): (Set, f64)| {
            is_clearly_below(value, leading)
                || !is_clearly_below(leading, value) && node.kept < kept
        };
        if best.is_none_or(beats) {
            *best = Some((node.kept, value));
        }
    }
}
