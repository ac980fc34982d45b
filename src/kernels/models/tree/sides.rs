//! The gain of a cut as it moves through a node's weighted rows, at a constant cost for each.
//!
//! A row adds an amount to one output: its weight to its class, or its weighted number to the only
//! one. Gini impurity is the squared error of one-hot classes, so one formula serves both.

/// What is left of the weight after subtraction counts as at least this fraction of it.
pub const LEAST_REST: f64 = 1e-9;

/// `S` holds `[left, right]` sums for each output.
pub struct Sides<S> {
    sums: S,
    /// Of those sums, on each side.
    squares: [f64; 2],
    left_weight: f64,
    weight: f64,
    /// What the undivided node explains.
    whole: f64,
}

impl<S: AsMut<[[f64; 2]]>> Sides<S> {
    /// With every row on the right. `totals` has the sum of each output that the rows add to.
    #[inline]
    pub fn new(mut sums: S, totals: impl Iterator<Item = (usize, f64)>, weight: f64) -> Self {
        let mut squares = 0.0;
        for (output, total) in totals {
            sums.as_mut()[output] = [0.0, total];
            squares += total * total;
        }
        Self { sums, squares: [0.0, squares], left_weight: 0.0, weight, whole: squares / weight }
    }

    #[inline]
    pub fn move_left(&mut self, output: usize, weight: f64, amount: f64) {
        let sums = &mut self.sums.as_mut()[output];
        let moved = [sums[0] + amount, sums[1] - amount];
        self.squares[0] += amount * (sums[0] + moved[0]);
        self.squares[1] -= amount * (sums[1] + moved[1]);
        self.left_weight += weight;
        *sums = moved;
    }

    /// The fall in impurity times weight.
    #[inline]
    pub fn gain(&self) -> f64 {
        explained(self.squares, self.left_weight, self.weight) - self.whole
    }
}

/// What two sides explain of the amounts' squares. `squares` are those of each side's sums, and
/// `left` is its part of the whole `weight`.
#[inline]
pub fn explained(squares: [f64; 2], left: f64, weight: f64) -> f64 {
    let least = LEAST_REST * weight;
    let right = if weight - left > least { weight - left } else { least };
    (squares[0] * right + squares[1] * left) / (left * right)
}
