//! Keeps a growing result within the memory budget, across threads.

use std::sync::atomic::{AtomicU64, Ordering};

use super::Stage;
use super::itemsets::ItemsetsBySize;
use crate::kernels::exec::monitor::{Halt, Monitor};

// What a result costs, with the room to sort it, to index it and to show it as a table.
const ITEMSET_BYTES: u64 = 96;
const ITEM_BYTES: u64 = 24;
pub const RULE_BYTES: u64 = 128;

/// Itemsets are numbered in 32 bits, whatever the budget.
const MAX_BYTES: u64 = ITEMSET_BYTES * u32::MAX as u64;

/// Sets are paid for in batches of this many bytes, so that threads seldom meet at the budget.
const BATCH_BYTES: u64 = 1 << 16;

fn itemset_bytes(size: usize) -> u64 {
    ITEMSET_BYTES + ITEM_BYTES * size as u64
}

#[derive(Debug, derive_more::From)]
pub enum Abort {
    TooMany(Stage),
    #[from]
    Halted(Halt),
}

pub struct MemoryBudget<'a> {
    pub monitor: &'a dyn Monitor,
    limit: u64,
    spent: AtomicU64,
}

impl<'a> MemoryBudget<'a> {
    pub fn new(limit: f64, monitor: &'a dyn Monitor) -> Self {
        Self { monitor, limit: (limit as u64).min(MAX_BYTES), spent: AtomicU64::new(0) }
    }

    pub fn spent(&self) -> u64 {
        self.spent.load(Ordering::Relaxed)
    }

    /// Also checks for an interruption. Once one call is refused, so is every later one.
    pub fn spend(&self, bytes: u64, stage: Stage) -> Result<(), Abort> {
        self.monitor.check()?;
        let spent = self.spent.fetch_add(bytes, Ordering::Relaxed) + bytes;
        if spent <= self.limit { Ok(()) } else { Err(Abort::TooMany(stage)) }
    }

    /// Every subset of a frequent set is frequent, so one long set dooms a search well before its
    /// subsets have been found.
    pub fn require_subsets(&self, size: usize) -> Result<(), Abort> {
        let sets = (size as f64).exp2();
        let bytes =
            (sets - 1.0) * ITEMSET_BYTES as f64 + sets / 2.0 * (size as u64 * ITEM_BYTES) as f64;
        self.refuse_unless(bytes <= self.limit as f64)
    }

    /// Asks for working space beside what has been spent.
    pub fn require(&self, bytes: f64) -> Result<(), Abort> {
        self.refuse_unless(self.spent() as f64 + bytes <= self.limit as f64)
    }

    fn refuse_unless(&self, fits: bool) -> Result<(), Abort> {
        if fits { Ok(()) } else { self.spend(self.limit + 1, Stage::Itemsets) }
    }
}

/// Gathers the sets that one thread finds, and pays for them.
pub struct Collector<'a> {
    budget: &'a MemoryBudget<'a>,
    found: ItemsetsBySize,
    unpaid_bytes: u64,
}

impl<'a> Collector<'a> {
    pub fn new(budget: &'a MemoryBudget<'a>) -> Self {
        Self { budget, found: ItemsetsBySize::default(), unpaid_bytes: 0 }
    }

    /// `set` is sorted and not empty.
    pub fn record(&mut self, set: &[u32], count: u32) -> Result<(), Abort> {
        if set.len() > self.found.longest() {
            self.budget.require_subsets(set.len())?;
        }
        self.found.push(set, count);
        self.unpaid_bytes += itemset_bytes(set.len());
        if self.unpaid_bytes < BATCH_BYTES { Ok(()) } else { self.pay() }
    }

    pub fn finish(mut self) -> Result<ItemsetsBySize, Abort> {
        self.pay()?;
        Ok(self.found)
    }

    fn pay(&mut self) -> Result<(), Abort> {
        self.budget.spend(std::mem::take(&mut self.unpaid_bytes), Stage::Itemsets)
    }
}
