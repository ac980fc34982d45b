//! The candidates that Apriori meets on its way to a result. They follow from the frequent sets
//! alone, so it does not matter which method found those.

use super::apriori::find_held;
use super::candidates::Sets;
use super::{Baskets, Itemsets};
use crate::kernels::exec::monitor::{Halt, Monitor};

/// A level lists this many candidates of each outcome at most, and only tallies the others.
const MOST_LISTED: usize = 500;

/// What became of a candidate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Frequent,
    /// Counted, and found in too few baskets.
    Rare,
    /// Never counted, since a subset is not frequent.
    Pruned,
}

pub struct Candidate {
    pub items: Vec<u32>,
    pub outcome: Outcome,
    /// The baskets that hold it, where that is known.
    pub count: Option<u32>,
    /// The subset that pruned it.
    pub lacking: Option<Vec<u32>>,
}

/// The candidates of one size.
#[derive(Default)]
pub struct Level {
    tallies: [usize; 3],
    /// In dictionary order.
    pub listed: Vec<Candidate>,
}

/// From single items up, while there are candidates. Only `baskets` can tell how rare the rare are.
pub fn replay(
    itemsets: &Itemsets,
    max_len: Option<usize>,
    baskets: Option<Baskets>,
    monitor: &dyn Monitor,
) -> Result<Vec<Level>, Halt> {
    let (mut levels, mut smaller) = (Vec::new(), None::<Sets>);
    for size in 1..=max_len.unwrap_or(usize::MAX) {
        let (frequent, counts) = of_size(itemsets, size);
        let mut level = Level::default();
        let mut meet = |items: &[u32], gap: Option<usize>| {
            // Candidates come in the same order as the frequent sets.
            let next = level.tally(Outcome::Frequent);
            let count = counts.get(next).copied().filter(|_| frequent.get(next) == items);
            level.add(items, count, gap);
            Ok::<(), Halt>(())
        };
        match &smaller {
            Some(smaller) => smaller.join(monitor, meet)?,
            None => {
                (0..itemsets.item_counts.len() as u32).try_for_each(|item| meet(&[item], None))?
            }
        }
        if level.listed.is_empty() {
            break;
        }
        if let Some(baskets) = baskets {
            level.count_rare(size, baskets, monitor)?;
        }
        levels.push(level);
        smaller = Some(frequent);
    }
    Ok(levels)
}

/// In dictionary order, with their counts.
fn of_size(itemsets: &Itemsets, size: usize) -> (Sets, Vec<u32>) {
    let mut chosen: Vec<usize> =
        (0..itemsets.len()).filter(|&set| itemsets.items_of(set).len() == size).collect();
    chosen.sort_unstable_by_key(|&set| itemsets.items_of(set));
    let items = chosen.iter().flat_map(|&set| itemsets.items_of(set)).copied().collect();
    (Sets { size, items }, chosen.iter().map(|&set| itemsets.counts[set]).collect())
}

impl Level {
    pub fn tally(&self, outcome: Outcome) -> usize {
        self.tallies[outcome as usize]
    }

    pub fn candidates(&self) -> usize {
        self.tallies.iter().sum()
    }

    fn add(&mut self, items: &[u32], count: Option<u32>, gap: Option<usize>) {
        let outcome = match (count, gap) {
            (Some(_), _) => Outcome::Frequent,
            (None, None) => Outcome::Rare,
            (None, Some(_)) => Outcome::Pruned,
        };
        self.tallies[outcome as usize] += 1;
        if self.tally(outcome) <= MOST_LISTED {
            let lacking = gap.map(|gap| [&items[..gap], &items[gap + 1..]].concat());
            self.listed.push(Candidate { items: items.to_vec(), outcome, count, lacking });
        }
    }

    fn count_rare(
        &mut self,
        size: usize,
        baskets: Baskets,
        monitor: &dyn Monitor,
    ) -> Result<(), Halt> {
        let rare: Vec<&mut Candidate> =
            self.listed.iter_mut().filter(|each| each.outcome == Outcome::Rare).collect();
        if rare.is_empty() {
            return Ok(());
        }
        let sets =
            Sets { size, items: rare.iter().flat_map(|each| &each.items).copied().collect() };
        let (mut counts, mut basket, mut held) = (vec![0; rare.len()], Vec::new(), Vec::new());
        for row in baskets.rows().filter(|row| row.len() >= size) {
            monitor.check()?;
            row.clone_into(&mut basket);
            basket.sort_unstable();
            basket.dedup();
            find_held(&sets, 0..sets.len(), 0, &basket, &mut held);
            held.drain(..).for_each(|set| counts[set] += 1);
        }
        rare.into_iter().zip(counts).for_each(|(candidate, count)| candidate.count = Some(count));
        Ok(())
    }
}
