//! Tensors: cells of one kind in row-major order, with a shape. ndarray views them without a copy.

pub mod arithmetic;
mod broadcast;
pub mod compare;
pub mod reduce;
mod reshape;
mod select;

use std::borrow::Cow;

use ndarray::{Array2, ArrayView2, CowArray, Ix2};
use smallvec::{SmallVec, smallvec};

pub use self::broadcast::sources;
pub use self::select::{Selector, Slice, position, position_within};
use super::{Cell, Cells, Kind, Result, Text, Texts};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::exec::room;
use crate::syntax::{error, plural};

pub type Shape = SmallVec<[usize; 4]>;

/// Positions are 32 bits wide, which halves the memory traffic of sorting, grouping and joining.
const MAX_CELLS: f64 = (u32::MAX - 1) as f64;
const MAX_AXES: usize = 32;

/// Texts and dates have at most one axis. A tensor with no axes is a single value on its way
/// through a cell-by-cell operation; scripts never see one.
#[derive(Clone, Debug)]
pub struct Tensor {
    shape: Shape,
    cells: Cells,
}

impl Tensor {
    pub fn new(shape: &[usize], cells: Cells) -> Tensor {
        debug_assert_eq!(shape.iter().product::<usize>(), cells.len());
        Tensor { shape: shape.into(), cells }
    }

    pub fn single(cell: Cell) -> Tensor {
        Tensor { shape: Shape::new(), cells: Cells::repeated(cell, 1) }
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn axes(&self) -> usize {
        self.shape.len()
    }

    /// The length of the first axis.
    pub fn len(&self) -> usize {
        self.shape.first().copied().unwrap_or(1)
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn kind(&self) -> Kind {
        self.cells.kind()
    }

    pub fn cells(&self) -> &Cells {
        &self.cells
    }

    pub fn into_cells(self) -> Cells {
        self.cells
    }

    /// The same shape around other cells.
    pub fn with_cells(&self, cells: Cells) -> Tensor {
        Tensor::new(&self.shape, cells)
    }

    /// The cells as numbers, a bool counting as 1 or 0.
    pub fn numbers(&self) -> Result<Cow<'_, [f64]>> {
        self.cells.numbers().ok_or_else(|| {
            let error = error!("expected numbers, found {}", self.describe());
            match self.kind() {
                Kind::Text => error.hint("`number(x)` reads texts that spell numbers"),
                _ => error.hint("subtracting one date from another gives a number of days"),
            }
        })
    }

    /// The numbers of a tensor with two axes.
    pub fn matrix(&self) -> Result<CowArray<'_, f64, Ix2>> {
        match self.shape[..] {
            [rows, _] => self.as_rows(rows),
            _ => Err(error!("expected a matrix, found {}", self.describe())),
        }
    }

    /// The numbers, laid out in `rows` equal rows.
    pub fn as_rows(&self, rows: usize) -> Result<CowArray<'_, f64, Ix2>> {
        let width =
            self.cells.len().checked_div(rows).unwrap_or_else(|| self.shape[1..].iter().product());
        let array = match self.numbers()? {
            Cow::Borrowed(numbers) => {
                ArrayView2::from_shape((rows, width), numbers).map(CowArray::from)
            }
            Cow::Owned(numbers) => {
                Array2::from_shape_vec((rows, width), numbers).map(CowArray::from)
            }
        };
        array.map_err(|_| error!("{} does not have {}", self.describe(), plural(rows, "row")))
    }

    /// "a number", "a vector of 3 texts", "a 2 × 3 matrix".
    pub fn describe(&self) -> String {
        let kind = self.kind();
        let of_bools = if kind == Kind::Bool { " of bools" } else { "" };
        match self.shape[..] {
            [] if self.cells.is_blank() => "`missing`".to_owned(),
            [] => format!("a {kind}"),
            [0] => "an empty vector".to_owned(),
            [length] => format!("a vector of {}", plural(length, &kind.to_string())),
            [_, _] => format!("a {} matrix{of_bools}", show_shape(&self.shape)),
            _ => format!("a {} tensor{of_bools}", show_shape(&self.shape)),
        }
    }

    /// Adds a cell to a vector, if its kind fits.
    #[inline]
    pub fn push_cell(&mut self, cell: Cell) -> bool {
        let fits = self.axes() == 1 && self.cells.admit(cell.kind());
        if fits {
            self.cells.push(cell);
            self.shape[0] += 1;
        }
        fits
    }

    /// Adds a row along the first axis, if it is numbers or bools of the rows' kind and shape.
    pub fn push_row(&mut self, row: &Tensor) -> bool {
        let is_first = self.shape[..] == [0];
        let fits = matches!(row.kind(), Kind::Number | Kind::Bool)
            && !row.cells.is_empty()
            && row.axes() < MAX_AXES
            && (is_first || self.shape[1..] == row.shape[..]);
        if fits && is_first {
            *self = row.clone();
            self.shape.insert(0, 1);
            return true;
        }
        let is_added = fits && self.cells.extend(&row.cells).is_ok();
        self.shape[0] += usize::from(is_added);
        is_added
    }

    /// Whether the rows of `other` fit below these as they are.
    pub fn can_append(&self, other: &Tensor) -> bool {
        self.shape.get(1..) == other.shape.get(1..)
            && (self.kind() == other.kind() || other.cells.is_blank())
    }

    pub fn append(&mut self, other: &Tensor) -> Result<()> {
        self.cells.extend(&other.cells)?;
        self.shape[0] += other.len();
        Ok(())
    }

    /// For a small part that may outlive its source: see [`Texts::detach`].
    pub fn detached(mut self) -> Tensor {
        self.cells.detach();
        self
    }

    /// Keeps the first `length` cells of a vector.
    pub fn truncate(&mut self, length: usize) {
        self.cells.truncate(length);
        self.shape[0] = self.cells.len();
    }

    pub fn equals(&self, other: &Tensor) -> bool {
        self.shape == other.shape && self.cells.equals(&other.cells)
    }
}

/// The number of cells in a shape, if the budget has room for them.
pub fn reserve(shape: &[usize], monitor: &dyn Monitor) -> Result<usize> {
    if shape.len() > MAX_AXES {
        return Err(error!("a tensor may have {MAX_AXES} axes at most, not {}", shape.len()));
    }
    // An empty axis must not hide an absurd one.
    let extent: f64 = shape.iter().map(|&length| length.max(1) as f64).product();
    monitor.reserve(extent * 8.0)?;
    if extent > MAX_CELLS {
        return Err(error!(
            "{} cells are too many: the limit for a tensor is {MAX_CELLS}",
            show_shape(shape)
        ));
    }
    Ok(shape.iter().product())
}

pub fn show_shape(shape: &[usize]) -> String {
    shape.iter().map(usize::to_string).collect::<Vec<_>>().join(" × ")
}

impl From<Cells> for Tensor {
    fn from(cells: Cells) -> Self {
        Tensor { shape: smallvec![cells.len()], cells }
    }
}

impl From<Vec<f64>> for Tensor {
    fn from(numbers: Vec<f64>) -> Self {
        Cells::Numbers(numbers).into()
    }
}

impl From<Texts> for Tensor {
    fn from(texts: Texts) -> Self {
        Cells::Texts(texts).into()
    }
}

impl<D: ndarray::Dimension> From<ndarray::Array<f64, D>> for Tensor {
    fn from(array: ndarray::Array<f64, D>) -> Self {
        let (shape, count) = (Shape::from(array.shape()), array.len());
        if !array.is_standard_layout() {
            return Tensor { shape, cells: Cells::Numbers(room::collect(array.iter().copied())) };
        }
        // A sliced array still owns the cells around it.
        let (mut numbers, offset) = array.into_raw_vec_and_offset();
        numbers.drain(..offset.unwrap_or(0));
        numbers.truncate(count);
        Tensor { shape, cells: Cells::Numbers(numbers) }
    }
}

impl FromIterator<f64> for Tensor {
    fn from_iter<I: IntoIterator<Item = f64>>(numbers: I) -> Self {
        Cells::Numbers(room::collect(numbers)).into()
    }
}

impl FromIterator<usize> for Tensor {
    fn from_iter<I: IntoIterator<Item = usize>>(counts: I) -> Self {
        counts.into_iter().map(|count| count as f64).collect()
    }
}

impl FromIterator<u32> for Tensor {
    fn from_iter<I: IntoIterator<Item = u32>>(counts: I) -> Self {
        counts.into_iter().map(f64::from).collect()
    }
}

impl FromIterator<bool> for Tensor {
    fn from_iter<I: IntoIterator<Item = bool>>(flags: I) -> Self {
        Cells::Bools(room::collect(flags.into_iter().map(Some))).into()
    }
}

impl FromIterator<Text> for Tensor {
    fn from_iter<I: IntoIterator<Item = Text>>(texts: I) -> Self {
        texts.into_iter().map(Some).collect::<Texts>().into()
    }
}
