//! The positions that a mark takes up along one axis.

use super::{Axis, Chart, Mark};

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    X,
    Y,
}

impl Direction {
    pub fn pick<T>(self, x: T, y: T) -> T {
        if self == Direction::X { x } else { y }
    }
}

/// The body of a visit, whether it borrows the positions to read them or to change them.
macro_rules! visit_positions {
    ($mark:expr, $direction:expr, $visit:expr, $iter:ident) => {{
        let first = $direction.pick(0, 1);
        match $mark {
            Mark::Points { x, y, .. }
            | Mark::Line { x, y, .. }
            | Mark::Labels { x, y, .. }
            | Mark::Boxes { x, y, .. }
            | Mark::Contours { x, y, .. } => $direction.pick(x, y).$iter().for_each($visit),
            Mark::Band { x, .. } if $direction == Direction::X => x.$iter().for_each($visit),
            Mark::Band { lower, upper, .. } => lower.$iter().chain(upper).for_each($visit),
            Mark::Rectangles(ends)
            | Mark::Segments { ends, .. }
            | Mark::BarLabels { bars: ends, .. } => {
                ends.$iter().flatten().skip(first).step_by(2).for_each($visit)
            }
            Mark::Cells { extent, .. } => extent.$iter().skip(first).step_by(2).for_each($visit),
            Mark::Horizontal(y) => $direction.pick(None, Some(y)).into_iter().for_each($visit),
            Mark::Vertical(x) => $direction.pick(Some(x), None).into_iter().for_each($visit),
        }
    }};
}

impl Mark {
    pub(super) fn each_position(&self, direction: Direction, visit: impl FnMut(&f64)) {
        visit_positions!(self, direction, visit, iter)
    }

    pub(super) fn move_positions(&mut self, direction: Direction, change: impl FnMut(&mut f64)) {
        visit_positions!(self, direction, change, iter_mut)
    }
}

impl Chart {
    pub(super) fn axis(&self, direction: Direction) -> &Axis {
        direction.pick(&self.x, &self.y)
    }

    pub(super) fn marks(&self) -> impl Iterator<Item = &Mark> {
        self.layers.iter().map(|layer| &layer.mark)
    }

    pub fn has_cells(&self) -> bool {
        self.marks().any(|mark| matches!(mark, Mark::Cells { .. }))
    }
}
