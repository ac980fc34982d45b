//! Keeps a growing result within the memory budget, across threads.

use std::sync::atomic::{AtomicU64, Ordering};

use super::Stage;
use super::itemsets::Found;
use crate::kernels::exec::monitor::{Halt, Monitor};

// What a result costs, with the room to sort it, to index it and to show it as a table.
const ITEMSET_BYTES: u64 = 96;
const ITEM_BYTES: u64 = 24;
pub const RULE_BYTES: u64 = 128;

/// Itemsets are numbered in 32 bits, whatever the budget.
const MAX_BYTES: u64 = ITEMSET_BYTES * u32::MAX as u64;

/// Sets are paid for in batches of this many bytes, so that threads seldom meet at the allowance.
const BATCH_BYTES: u64 = 1 << 16;

fn itemset_bytes(size: usize) -> u64 {
    ITEMSET_BYTES + ITEM_BYTES * size as u64
}

#[derive(Debug, derive_more::From)]
pub enum Stop {
    TooMany(Stage),
    #[from]
    Halted(Halt),
}

pub struct Allowance<'a> {
    pub monitor: &'a dyn Monitor,
    limit: u64,
    spent: AtomicU64,
}

impl<'a> Allowance<'a> {
    pub fn new(budget: f64, monitor: &'a dyn Monitor) -> Self {
        Self { monitor, limit: (budget as u64).min(MAX_BYTES), spent: AtomicU64::new(0) }
    }

    pub fn spent(&self) -> u64 {
        self.spent.load(Ordering::Relaxed)
    }

    /// Also checks for an interruption. Once one call is refused, so is every later one.
    pub fn spend(&self, bytes: u64, stage: Stage) -> Result<(), Stop> {
        self.monitor.check()?;
        let spent = self.spent.fetch_add(bytes, Ordering::Relaxed) + bytes;
        if spent <= self.limit { Ok(()) } else { Err(Stop::TooMany(stage)) }
    }

    /// Every subset of a frequent set is frequent, so one long set dooms a search well before its
    /// subsets have been found.
    pub fn foresee_subsets(&self, size: usize) -> Result<(), Stop> {
        let sets = (size as f64).exp2();
        let bytes =
            (sets - 1.0) * ITEMSET_BYTES as f64 + sets / 2.0 * (size as u64 * ITEM_BYTES) as f64;
        self.refuse_unless(bytes <= self.limit as f64)
    }

    /// Asks for working space beside what has been spent.
    pub fn foresee(&self, bytes: f64) -> Result<(), Stop> {
        self.refuse_unless(self.spent() as f64 + bytes <= self.limit as f64)
    }

    fn refuse_unless(&self, fits: bool) -> Result<(), Stop> {
        if fits { Ok(()) } else { self.spend(self.limit + 1, Stage::Itemsets) }
    }
}

/// Gathers the sets that one thread finds, and pays for them.
pub struct Collector<'a> {
    allowance: &'a Allowance<'a>,
    found: Found,
    unpaid_bytes: u64,
}

impl<'a> Collector<'a> {
    pub fn new(allowance: &'a Allowance<'a>) -> Self {
        Self { allowance, found: Found::default(), unpaid_bytes: 0 }
    }

    /// `set` is sorted and not empty.
    pub fn record(&mut self, set: &[u32], count: u32) -> Result<(), Stop> {
        if set.len() > self.found.longest() {
            self.allowance.foresee_subsets(set.len())?;
        }
        self.found.push(set, count);
        self.unpaid_bytes += itemset_bytes(set.len());
        if self.unpaid_bytes < BATCH_BYTES { Ok(()) } else { self.pay() }
    }

    pub fn finish(mut self) -> Result<Found, Stop> {
        self.pay()?;
        Ok(self.found)
    }

    fn pay(&mut self) -> Result<(), Stop> {
        self.allowance.spend(std::mem::take(&mut self.unpaid_bytes), Stage::Itemsets)
    }
}
