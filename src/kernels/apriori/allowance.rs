//! Keeps a growing result within the memory budget, across threads.

use std::sync::atomic::{AtomicU64, Ordering};

use super::Stage;
use crate::kernels::monitor::{Halt, Monitor};

// What a result costs, with the room to sort it, to index it and to show it as a table.
const ITEMSET_BYTES: u64 = 96;
const ITEM_BYTES: u64 = 24;
pub const RULE_BYTES: u64 = 128;

/// Itemsets are numbered in 32 bits, whatever the budget.
const MAX_BYTES: u64 = ITEMSET_BYTES * u32::MAX as u64;

pub fn itemset_bytes(size: usize) -> u64 {
    ITEMSET_BYTES + ITEM_BYTES * size as u64
}

#[derive(Debug)]
pub enum Stop {
    TooMany(Stage),
    Halted(Halt),
}

impl From<Halt> for Stop {
    fn from(halt: Halt) -> Self {
        Self::Halted(halt)
    }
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
        if bytes <= self.limit as f64 {
            Ok(())
        } else {
            self.spend(self.limit + 1, Stage::Itemsets)
        }
    }
}
