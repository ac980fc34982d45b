//! Baskets as the teaching methods read them: frequent items only, and equal baskets merged.

use super::Baskets;
use super::budget::{Abort, MemoryBudget};
use super::vertical::{ItemCount, frequent_items};

const BYTES_PER_ENTRY: f64 = 48.0;

pub struct Transaction {
    /// Rising positions among the frequent items.
    pub ranks: Vec<u32>,
    /// The number of baskets that it stands for.
    pub weight: u32,
}

/// The frequent items, commonest first, and the baskets in terms of them.
pub fn read(
    baskets: Baskets,
    min_count: u32,
    max_len: usize,
    budget: &MemoryBudget,
) -> Result<(Vec<ItemCount>, Vec<Transaction>), Abort> {
    let members = frequent_items(baskets, min_count, budget.monitor)?;
    let entries: f64 = members.iter().map(|member| f64::from(member.count)).sum();
    budget.monitor.reserve(BYTES_PER_ENTRY * entries)?;
    let mut rank_of = vec![None; baskets.distinct_items];
    members.iter().zip(0..).for_each(|(member, rank)| rank_of[member.item as usize] = Some(rank));
    let mut transactions = Vec::new();
    for row in baskets.rows() {
        budget.monitor.check()?;
        let mut ranks: Vec<u32> = row.iter().filter_map(|&item| rank_of[item as usize]).collect();
        ranks.sort_unstable();
        ranks.dedup();
        transactions.push(Transaction { ranks, weight: 1 });
    }
    merge(&mut transactions);
    for frequent in transactions.iter().filter(|each| each.weight >= min_count) {
        budget.require_subsets(frequent.ranks.len().min(max_len))?;
    }
    Ok((members, transactions))
}

/// Sorts the transactions, drops the empty ones and makes one of those that are equal.
pub fn merge(transactions: &mut Vec<Transaction>) {
    transactions.retain(|each| !each.ranks.is_empty());
    transactions.sort_unstable_by(|a, b| a.ranks.cmp(&b.ranks));
    transactions.dedup_by(|later, kept| {
        let is_equal = later.ranks == kept.ranks;
        kept.weight += if is_equal { later.weight } else { 0 };
        is_equal
    });
}
