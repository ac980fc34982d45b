//! Association rule generation from frequent itemsets; confidence and lift.

use std::cmp::Reverse;

use foldhash::{HashMap, HashMapExt};

use super::budget::{Abort, MemoryBudget, RULE_BYTES};
use super::itemsets::{Itemsets, PARALLEL_LENGTH, sort};
use super::{Stage, reaches};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::exec::parallel::par_map;
use crate::kernels::stats::random::Random;

const SETS_IN_BLOCK: usize = 512;

/// What the rules of one set cost, in arithmetic steps.
const SET_WORK: usize = 128;

/// Three positions in `Itemsets`. The rule's count, support and cross-support are those of
/// `itemset`, which is both sides together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rule {
    pub antecedent: u32,
    pub consequent: u32,
    pub itemset: u32,
}

impl Rule {
    pub fn confidence(self, sets: &Itemsets) -> f64 {
        count(sets, self.itemset) / count(sets, self.antecedent)
    }

    /// One division of two whole numbers, so that equal lifts come out equal.
    pub fn lift(self, sets: &Itemsets) -> f64 {
        let sides = count(sets, self.antecedent) * count(sets, self.consequent);
        count(sets, self.itemset) * sets.baskets as f64 / sides
    }

    pub fn interest_support(self, sets: &Itemsets) -> f64 {
        (sets.support(self.itemset as usize) * self.lift(sets)).sqrt()
    }
}

fn count(sets: &Itemsets, set: u32) -> f64 {
    f64::from(sets.counts[set as usize])
}

/// In the order of `Associations::rules`.
pub fn generate(
    sets: &Itemsets,
    confidence: f64,
    max_consequent: usize,
    budget: &MemoryBudget,
) -> Result<Vec<Rule>, Abort> {
    let generator = RuleGenerator {
        sets,
        index: ZobristIndex::new(sets, budget.monitor)?,
        confidence,
        max_consequent,
    };
    let blocks = sets.len().div_ceil(SETS_IN_BLOCK);
    let split = |block| generator.split_block(block, budget);
    let parts = par_map(0..blocks, SET_WORK * sets.len(), split)?;
    // Positive floats are ordered as their bits are.
    let key = |rule: Rule| {
        (Reverse((rule.lift(sets).to_bits(), sets.counts[rule.itemset as usize])), rule)
    };
    let mut keyed: Vec<_> = parts.into_iter().flatten().map(key).collect();
    budget.monitor.check()?;
    sort(&mut keyed, Ord::cmp);
    Ok(keyed.into_iter().map(|(_, rule)| rule).collect())
}

/// Zobrist hashing: finds a set by its signature, the exclusive or of a random number for each
/// item, so that moving an item across a rule is one operation. No two sets have the same signature
/// and only sets that are present are looked up, so the answer is exact.
struct ZobristIndex {
    item_signatures: Vec<u64>,
    positions: HashMap<u64, u32>,
}

impl ZobristIndex {
    fn new(sets: &Itemsets, monitor: &dyn Monitor) -> Result<Self, Halt> {
        let mut random = Random::new(0);
        loop {
            let mut draw = || random.below(u32::MAX as usize) as u64;
            let mut index = Self {
                item_signatures: sets.item_counts.iter().map(|_| draw() << 32 | draw()).collect(),
                positions: HashMap::with_capacity(sets.len()),
            };
            for set in 0..sets.len() {
                if set % SETS_IN_BLOCK == 0 {
                    monitor.check()?;
                }
                index.positions.insert(index.signature(sets.items_of(set)), set as u32);
            }
            if index.positions.len() == sets.len() {
                return Ok(index);
            }
        }
    }

    fn signature(&self, items: &[u32]) -> u64 {
        items.iter().fold(0, |signature, &item| signature ^ self.item_signatures[item as usize])
    }
}

struct RuleGenerator<'a> {
    sets: &'a Itemsets,
    index: ZobristIndex,
    confidence: f64,
    max_consequent: usize,
}

/// One set, divided between the two sides of a rule.
#[derive(Clone, Copy)]
struct Split {
    itemset: u32,
    antecedent: u64,
    consequent: u64,
    /// How many more items may move to the consequent.
    moves_left: usize,
}

impl RuleGenerator<'_> {
    fn split_block(&self, block: usize, budget: &MemoryBudget) -> Result<Vec<Rule>, Abort> {
        let (mut rules, mut paid) = (Vec::new(), 0);
        let end = self.sets.len().min((block + 1) * SETS_IN_BLOCK);
        for set in block * SETS_IN_BLOCK..end {
            let items = self.sets.items_of(set);
            let whole = Split {
                itemset: set as u32,
                antecedent: self.index.signature(items),
                consequent: 0,
                moves_left: self.max_consequent.min(items.len() - 1),
            };
            self.move_items(whole, items, &mut rules);
            if rules.len() - paid >= PARALLEL_LENGTH || set + 1 == end {
                budget.spend((rules.len() - paid) as u64 * RULE_BYTES, Stage::Rules)?;
                paid = rules.len();
            }
        }
        Ok(rules)
    }

    /// Tries each of `movable` in the consequent. Confidence only falls as more follow, so a rule
    /// that fails ends its branch.
    fn move_items(&self, from: Split, movable: &[u32], rules: &mut Vec<Rule>) {
        let Some(moves_left) = from.moves_left.checked_sub(1) else { return };
        let Split { itemset, .. } = from;
        for (place, &item) in movable.iter().enumerate() {
            let moved = self.index.item_signatures[item as usize];
            let (antecedent, consequent) = (from.antecedent ^ moved, from.consequent ^ moved);
            let left = self.index.positions[&antecedent];
            if reaches(self.sets.counts[itemset as usize], count(self.sets, left), self.confidence)
            {
                rules.push(Rule {
                    antecedent: left,
                    consequent: self.index.positions[&consequent],
                    itemset,
                });
                self.move_items(
                    Split { itemset, antecedent, consequent, moves_left },
                    &movable[..place],
                    rules,
                );
            }
        }
    }
}
