//! Frequent itemset mining (Eclat, Apriori, DHP, FP-growth), and association rules.

mod apriori;
mod budget;
mod candidates;
mod eclat;
mod fpgrowth;
mod generation;
mod itemsets;
mod replay;
#[cfg(test)]
mod tests;
mod transactions;
mod vertical;

use self::apriori::Variant;
use self::budget::{Abort, MemoryBudget};
pub use self::generation::Rule;
pub use self::itemsets::Itemsets;
pub use self::replay::{Candidate, Level, Outcome, replay};
use crate::kernels::exec::monitor::{Halt, Monitor};

/// A support that is suggested keeps the result within this many bytes: quick to try, and to read.
const MODEST_RESULT: f64 = 128e6;

/// Compressed rows, fewer than 2³² of them. A basket may be empty, unsorted, or repeat an item.
#[derive(Clone, Copy, Debug)]
pub struct Baskets<'a> {
    /// Basket `i` is `items[offsets[i]..offsets[i + 1]]`.
    pub offsets: &'a [usize],
    /// Codes below `distinct_items`. Results are sorted by them.
    pub items: &'a [u32],
    pub distinct_items: usize,
}

/// The thresholds lie in `0..=1` and are inclusive. Whatever the support, a set must occur once.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub support: f64,
    pub confidence: f64,
    /// The most items in a set, and so in both sides of a rule together.
    pub max_len: Option<usize>,
    pub max_consequent: Option<usize>,
    pub method: Method,
}

/// How the itemsets are found. All give the same result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// The fastest.
    #[default]
    Eclat,
    Apriori,
    FpGrowth,
    Dhp,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Associations {
    pub itemsets: Itemsets,
    /// By lift descending, then count descending, then antecedent and consequent as in `itemsets`.
    pub rules: Vec<Rule>,
}

#[derive(Clone, Copy, Debug, PartialEq, derive_more::From)]
pub enum Error {
    /// The result, or the candidates for it, would outgrow the memory budget. `support` is a round
    /// figure that has been tried and gives a modest result; there is none when even 1 does not.
    TooMany { of: Stage, support: Option<f64> },
    #[from]
    Halted(Halt),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Itemsets,
    Rules,
}

pub fn fit(
    baskets: Baskets,
    settings: Settings,
    monitor: &dyn Monitor,
) -> Result<Associations, Error> {
    match mine(baskets, settings, monitor.memory_budget(), monitor) {
        Ok(found) => Ok(found),
        Err(Abort::Halted(halt)) => Err(halt.into()),
        Err(Abort::TooMany(of)) => {
            Err(Error::TooMany { of, support: workable_support(baskets, settings, monitor)? })
        }
    }
}

impl<'a> Baskets<'a> {
    fn len(&self) -> usize {
        self.offsets.len().saturating_sub(1)
    }

    fn rows(self) -> impl Iterator<Item = &'a [u32]> {
        self.offsets.windows(2).map(move |ends| &self.items[ends[0]..ends[1]])
    }
}

fn mine(
    baskets: Baskets,
    settings: Settings,
    limit: f64,
    monitor: &dyn Monitor,
) -> Result<Associations, Abort> {
    let budget = MemoryBudget::new(limit, monitor);
    let min_count = least_count(settings.support, baskets.len());
    let max_len = settings.max_len.unwrap_or(usize::MAX);
    let by_levels = |variant| apriori::search(baskets, min_count, max_len, variant, &budget);
    let found = match settings.method {
        Method::Eclat => eclat::search(baskets, min_count, max_len, &budget),
        Method::Apriori => by_levels(Variant::Apriori),
        Method::FpGrowth => fpgrowth::search(baskets, min_count, max_len, &budget),
        Method::Dhp => by_levels(Variant::Dhp),
    }?;
    let itemsets = Itemsets::new(found, baskets, monitor)?;
    let max_consequent = settings.max_consequent.unwrap_or(usize::MAX);
    let rules = generation::generate(&itemsets, settings.confidence, max_consequent, &budget)?;
    Ok(Associations { itemsets, rules })
}

/// A quotient rounds to the same float as the decimal that it equals, so 7 of 100 reaches 0.07,
/// though `0.07 * 100.0` is more than 7.
fn reaches(part: u32, whole: f64, fraction: f64) -> bool {
    f64::from(part) / whole >= fraction
}

/// The fewest baskets that reach a support.
pub fn least_count(support: f64, baskets: usize) -> u32 {
    let below = ((support * baskets as f64) as u32).max(1);
    if reaches(below, baskets as f64, support) { below } else { below.saturating_add(1) }
}

/// The lowest round support, above the one that failed, whose result is modest. Found by bisection.
fn workable_support(
    baskets: Baskets,
    settings: Settings,
    monitor: &dyn Monitor,
) -> Result<Option<f64>, Halt> {
    let decade =
        |power| [10, 15, 20, 30, 50, 70].map(|digits| f64::from(digits) / 10f64.powi(power));
    let round = (3..=10).rev().flat_map(decade).chain((2..=20).map(|step| f64::from(step) / 20.0));
    let candidates: Vec<f64> = round.filter(|&support| support > settings.support).collect();
    let limit = monitor.memory_budget().min(MODEST_RESULT);
    let (mut low, mut high) = (0, candidates.len());
    while low < high {
        let middle = low.midpoint(high);
        match mine(baskets, Settings { support: candidates[middle], ..settings }, limit, monitor) {
            Ok(_) => high = middle,
            Err(Abort::Halted(Halt::Interrupted)) => return Err(Halt::Interrupted),
            Err(_) => low = middle + 1,
        }
    }
    Ok(candidates.get(low).copied())
}
