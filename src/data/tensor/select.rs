//! Reading and writing parts of a tensor.

use std::borrow::Cow;

use super::broadcast::{common_shape, sources};
use super::compare::true_positions;
use super::{Shape, Tensor, reserve, show_shape};
use crate::data::{Cell, Cells, Kind, Result, number};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::exec::parallel;
use crate::syntax::{Diagnostic, error, plural};

/// What is taken along one axis, already checked against its length.
#[derive(Clone, Debug)]
pub enum Selector {
    /// Drops the axis.
    At(usize),
    Stepped {
        first: usize,
        step: i64,
        count: usize,
    },
    Listed(Vec<u32>),
}

/// Python's `start:stop:step`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Slice {
    pub start: Option<i64>,
    pub stop: Option<i64>,
    pub step: Option<i64>,
}

/// The position that an index means along an axis of `length`; a negative one counts from the end.
#[inline]
pub fn position(index: f64, length: usize) -> Result<usize> {
    position_within(index, length).ok_or_else(|| bad_index(index, length))
}

#[inline(always)]
pub fn position_within(index: f64, length: usize) -> Option<usize> {
    let whole = index as i64;
    let position = if whole < 0 { whole.saturating_add(length as i64) } else { whole } as u64;
    (whole as f64 == index && position < length as u64).then_some(position as usize)
}

#[cold]
fn bad_index(index: f64, length: usize) -> Diagnostic {
    let shown = number::exact(index);
    if index.is_nan() {
        error!("an index cannot be `missing`")
    } else if index.fract() != 0.0 && index.is_finite() {
        error!("an index must be a whole number, not {shown}").hint("`//` divides and rounds down")
    } else if length == 0 {
        error!("index {shown} is out of range: there is nothing in here")
    } else {
        error!("index {shown} is out of range for a length of {length}")
            .hint(format!("positions count from 0, so the last is {} (or -1)", length - 1))
    }
}

impl Selector {
    pub fn slice(slice: Slice, length: usize) -> Result<Selector> {
        let (step, length) = (slice.step.unwrap_or(1), length as i64);
        if step == 0 {
            return Err(error!("a slice's step cannot be 0"));
        }
        let (lowest, highest) = if step > 0 { (0, length) } else { (-1, length - 1) };
        let clamp =
            |bound: i64| (if bound < 0 { bound + length } else { bound }).clamp(lowest, highest);
        let first = slice.start.map_or(if step > 0 { lowest } else { highest }, clamp);
        let stop = slice.stop.map_or(if step > 0 { highest } else { lowest }, clamp);
        let distance = ((stop - first) * step.signum()).max(0) as u64;
        let count = distance.div_ceil(step.unsigned_abs()) as usize;
        Ok(Selector::Stepped { first: if count == 0 { 0 } else { first as usize }, step, count })
    }

    /// From a vector of positions, or a mask.
    pub fn from_tensor(index: &Tensor, length: usize) -> Result<Selector> {
        let positions = match index.cells() {
            _ if index.axes() != 1 => {
                return Err(error!("positions must be a vector, not {}", index.describe()));
            }
            Cells::Bools(flags) if flags.len() == length => true_positions(flags, false)?,
            Cells::Bools(flags) => {
                return Err(error!(
                    "the mask has {}, but must have {length}",
                    plural(flags.len(), "cell")
                ));
            }
            Cells::Numbers(indices) => {
                let positions = parallel::map_cells(indices, |index| {
                    position_within(index, length).map_or(Cells::ABSENT, |position| position as u32)
                });
                if positions.contains(&Cells::ABSENT) {
                    indices.iter().try_for_each(|&index| position(index, length).map(drop))?;
                }
                positions
            }
            _ => {
                return Err(error!(
                    "positions must be numbers or a mask, not {}",
                    index.describe()
                ));
            }
        };
        Ok(Selector::Listed(positions))
    }

    pub fn positions(&self) -> Cow<'_, [u32]> {
        match *self {
            Selector::At(position) => vec![position as u32].into(),
            Selector::Stepped { first, step, count } => {
                (0..count as i64).map(|index| (first as i64 + index * step) as u32).collect()
            }
            Selector::Listed(ref positions) => positions.into(),
        }
    }

    /// The length of the axis that remains, if one does.
    fn kept(&self) -> Option<usize> {
        match self {
            Selector::At(_) => None,
            Selector::Stepped { count, .. } => Some(*count),
            Selector::Listed(positions) => Some(positions.len()),
        }
    }
}

/// The selected cells, as runs of neighbours.
struct Region {
    shape: Shape,
    starts: Vec<u32>,
    run: usize,
}

impl Tensor {
    /// One selector for each leading axis.
    pub fn select(&self, selectors: &[Selector], monitor: &dyn Monitor) -> Result<Tensor> {
        let Region { shape, starts, run } = self.region(selectors, monitor)?;
        Ok(Tensor { shape, cells: self.cells.take_runs(&starts, run) })
    }

    /// The shape of what `select` gives, and the flat positions of its cells.
    pub fn locate(
        &self,
        selectors: &[Selector],
        monitor: &dyn Monitor,
    ) -> Result<(Shape, Vec<u32>)> {
        let Region { shape, starts, run } = self.region(selectors, monitor)?;
        Ok((shape, starts.into_iter().flat_map(|start| start..start + run as u32).collect()))
    }

    /// Elements of the first axis.
    pub fn take(&self, positions: &[u32]) -> Tensor {
        let mut shape = self.shape.clone();
        shape[0] = positions.len();
        let run: usize = shape[1..].iter().product();
        let starts: Cow<[u32]> = if run == 1 {
            positions.into()
        } else {
            positions.iter().map(|row| row * run as u32).collect()
        };
        Tensor { shape, cells: self.cells.take_runs(&starts, run) }
    }

    /// One element of the first axis.
    pub fn row(&self, position: usize) -> Tensor {
        let run: usize = self.shape[1..].iter().product();
        Tensor::new(&self.shape[1..], self.cells.take_runs(&[(position * run) as u32], run))
    }

    /// Writes `value`, broadcast, over a selection. On an error nothing has changed.
    pub fn assign(
        &mut self,
        selectors: &[Selector],
        value: &Tensor,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let region = self.region(selectors, monitor)?;
        self.write(&region, value, monitor)
    }

    /// Writes `value` over the cells at flat `positions`.
    pub fn assign_cells(
        &mut self,
        positions: Vec<u32>,
        value: &Tensor,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        self.write(
            &Region { shape: [positions.len()][..].into(), starts: positions, run: 1 },
            value,
            monitor,
        )
    }

    /// Writes one cell at a flat position.
    #[inline]
    pub fn set_cell(&mut self, position: usize, cell: Cell) -> Result<()> {
        if let Cell::Text(text) = &cell {
            self.check_level(text)?;
        }
        self.admit(cell.kind())?;
        self.cells.set(position, cell);
        Ok(())
    }

    /// A mistyped text would otherwise become a category's highest level.
    pub fn check_level(&self, text: &str) -> Result<()> {
        match &self.cells {
            Cells::Texts(texts)
                if texts.is_category() && texts.dictionary().position(text).is_none() =>
            {
                Err(error!("{text:?} is not a level of this category")
                    .choices(text, "levels", &texts.dictionary().to_vec())
                    .hint(
                        "to add a level, make the category again with `category(x, levels = […])`",
                    ))
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn admit(&mut self, kind: Option<Kind>) -> Result<()> {
        let is_possible = self.axes() == 1 || !matches!(kind, Some(Kind::Text | Kind::Date));
        match kind {
            Some(kind) if !(is_possible && self.cells.admit(Some(kind))) => {
                Err(error!("cannot put a {kind} into {}", self.describe())
                    .hint("a tensor keeps one kind; `list(xs)` can hold anything"))
            }
            _ => Ok(()),
        }
    }

    fn write(&mut self, region: &Region, value: &Tensor, monitor: &dyn Monitor) -> Result<()> {
        if !common_shape(&region.shape, value.shape(), monitor)
            .is_ok_and(|shape| shape == region.shape)
        {
            let room = match region.shape[..] {
                [] => "one cell".to_owned(),
                _ => format!("a part of shape {}", show_shape(&region.shape)),
            };
            return Err(error!("cannot put {} into {room}", value.describe())
                .hint("a tensor keeps its shape; `list(xs)` can hold anything"));
        }
        if let Cells::Texts(texts) = &value.cells {
            texts.iter().flatten().try_for_each(|text| self.check_level(text))?;
        }
        self.admit((!value.cells.is_blank()).then(|| value.kind()))?;
        let runs = region.starts.iter().map(|&start| start as usize..start as usize + region.run);
        match (&mut self.cells, &value.cells) {
            (Cells::Numbers(cells), Cells::Numbers(new)) if new.len() == 1 => {
                runs.for_each(|run| cells[run].fill(new[0]));
            }
            (Cells::Numbers(cells), Cells::Numbers(new)) if value.shape == region.shape => {
                for (run, new) in runs.zip(new.chunks(region.run.max(1))) {
                    cells[run].copy_from_slice(new);
                }
            }
            (cells, new) => {
                for (target, source) in runs.flatten().zip(sources(value, &region.shape)) {
                    cells.set(target, new.get(source as usize));
                }
            }
        }
        Ok(())
    }

    fn region(&self, selectors: &[Selector], monitor: &dyn Monitor) -> Result<Region> {
        let untouched = &self.shape[selectors.len()..];
        let shape: Shape =
            selectors.iter().filter_map(Selector::kept).chain(untouched.iter().copied()).collect();
        reserve(&shape, monitor)?;
        let mut run: usize = untouched.iter().product();
        let mut starts = vec![0];
        for (axis, selector) in selectors.iter().enumerate() {
            let stride = self.shape[axis + 1..].iter().product::<usize>() as u32;
            if let Selector::Stepped { first, step: 1, count } = *selector
                && axis + 1 == selectors.len()
            {
                starts.iter_mut().for_each(|start| *start += first as u32 * stride);
                run *= count;
            } else {
                let positions = selector.positions();
                let mut finer = Vec::with_capacity(starts.len() * positions.len());
                for start in starts {
                    finer.extend(positions.iter().map(|position| start + position * stride));
                }
                starts = finer;
            }
        }
        Ok(Region { shape, starts, run })
    }
}
