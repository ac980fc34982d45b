//! The handle through which long work reports progress, asks for memory and learns to stop.

/// Why work was given up for a reason outside its own arithmetic.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Halt {
    Interrupted,
    /// Both sizes are in bytes. The budget is what was left for this work.
    OutOfMemory {
        needed: f64,
        budget: f64,
    },
}

impl Halt {
    pub fn unless_within(needed: f64, budget: f64) -> Result<(), Halt> {
        if needed <= budget { Ok(()) } else { Err(Halt::OutOfMemory { needed, budget }) }
    }
}

/// A kernel's only view of the outside world. Any thread may call it, and often: it is cheap.
pub trait Monitor: Sync {
    fn should_stop(&self) -> bool;

    /// The most bytes that one piece of work may plan on. It is the same all through a run.
    fn memory_budget(&self) -> f64;

    /// `done` of `total` units are finished. `figure` is a number worth watching, such as the loss.
    fn report(&self, done: usize, total: usize, figure: Option<(&str, f64)>);

    fn check(&self) -> Result<(), Halt> {
        if self.should_stop() { Err(Halt::Interrupted) } else { Ok(()) }
    }

    /// Reports progress, then checks for an interruption.
    fn advance(&self, done: usize, total: usize) -> Result<(), Halt> {
        self.report(done, total, None);
        self.check()
    }

    /// Asks before allocating. The size is a float so that a product of lengths cannot overflow.
    fn reserve(&self, bytes: f64) -> Result<(), Halt> {
        Halt::unless_within(bytes, self.memory_budget())
    }
}

/// Never stops, never shows and never refuses: for work that is small by construction.
pub struct Unwatched;

impl Monitor for Unwatched {
    fn should_stop(&self) -> bool {
        false
    }

    fn memory_budget(&self) -> f64 {
        f64::INFINITY
    }

    fn report(&self, _: usize, _: usize, _: Option<(&str, f64)>) {}
}

/// For tests of work that must give up.
#[cfg(test)]
pub struct Strict {
    pub is_stopped: bool,
    pub budget: f64,
}

#[cfg(test)]
impl Strict {
    pub const STOPPED: Strict = Strict { is_stopped: true, budget: f64::INFINITY };

    pub fn with_budget(budget: f64) -> Strict {
        Strict { is_stopped: false, budget }
    }
}

#[cfg(test)]
impl Monitor for Strict {
    fn should_stop(&self) -> bool {
        self.is_stopped
    }

    fn memory_budget(&self) -> f64 {
        self.budget
    }

    fn report(&self, _: usize, _: usize, _: Option<(&str, f64)>) {}
}
