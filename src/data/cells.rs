//! A flat run of cells of one kind, any of which may be missing.

use std::borrow::Cow;
use std::fmt;

use super::number::{self, MISSING};
use super::texts::TEXT_COST;
use super::{Result, Text, Texts, date};
use crate::kernels::exec::{interrupt, parallel, room};
use crate::syntax::error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Number,
    Bool,
    Text,
    Date,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Kind::Number => "number",
            Kind::Bool => "bool",
            Kind::Text => "text",
            Kind::Date => "date",
        })
    }
}

/// One cell. A missing cell of any kind is a NaN `Number`.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Number(f64),
    Bool(bool),
    Text(Text),
    /// Milliseconds since 1970.
    Date(f64),
}

impl Cell {
    pub const MISSING: Cell = Cell::Number(MISSING);

    /// `None` for a missing cell, which fits any kind.
    pub fn kind(&self) -> Option<Kind> {
        match self {
            Cell::Number(number) if number.is_nan() => None,
            Cell::Number(_) => Some(Kind::Number),
            Cell::Bool(_) => Some(Kind::Bool),
            Cell::Text(_) => Some(Kind::Text),
            Cell::Date(_) => Some(Kind::Date),
        }
    }

    pub fn to_text(&self) -> Text {
        match self {
            Cell::Text(text) => text.clone(),
            Cell::Number(value) => number::exact(*value).into(),
            other => other.to_string().into(),
        }
    }

    /// As a message shows it: a text has quotes.
    pub fn quoted(&self) -> String {
        match self {
            Cell::Text(text) => format!("{:?}", text.as_str()),
            other => other.to_string(),
        }
    }

    fn float(&self) -> f64 {
        if let Cell::Number(float) | Cell::Date(float) = self { *float } else { MISSING }
    }

    fn flag(&self) -> Option<bool> {
        if let Cell::Bool(flag) = self { Some(*flag) } else { None }
    }

    fn into_text(self) -> Option<Text> {
        if let Cell::Text(text) = self { Some(text) } else { None }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Cell::Number(value) => f.write_str(&number::exact(*value)),
            Cell::Bool(flag) => write!(f, "{flag}"),
            Cell::Text(text) => f.write_str(text),
            Cell::Date(moment) => f.write_str(&date::show(*moment)),
        }
    }
}

#[derive(Debug)]
pub enum Cells {
    Numbers(Vec<f64>),
    Bools(Vec<Option<bool>>),
    Texts(Texts),
    /// Whole milliseconds since 1970, or NaN.
    Dates(Vec<f64>),
}

/// Cells of the same kind, made by an expression over the storage and its missing marker.
macro_rules! rearranged {
    ($cells:expr, |$storage:ident, $missing:pat_param| $body:expr) => {{
        use $crate::data::{Cells, Texts, number::MISSING};
        match $cells {
            Cells::Numbers(cells) => Cells::Numbers({
                let ($storage, $missing) = (cells.as_slice(), MISSING);
                $body
            }),
            Cells::Dates(cells) => Cells::Dates({
                let ($storage, $missing) = (cells.as_slice(), MISSING);
                $body
            }),
            Cells::Bools(cells) => Cells::Bools({
                let ($storage, $missing) = (cells.as_slice(), None::<bool>);
                $body
            }),
            Cells::Texts(texts) => Cells::Texts(texts.rearranged(|entries| {
                let ($storage, $missing) = (entries, Texts::MISSING);
                $body
            })),
        }
    }};
}
pub(super) use rearranged;

impl Clone for Cells {
    fn clone(&self) -> Cells {
        rearranged!(self, |cells, _| room::copy_of(cells))
    }
}

impl Cells {
    /// The position that `take` turns into a missing cell.
    pub const ABSENT: u32 = u32::MAX;

    pub fn missing(kind: Kind, count: usize) -> Cells {
        match kind {
            Kind::Number => Cells::Numbers(room::filled(MISSING, count)),
            Kind::Bool => Cells::Bools(room::filled(None, count)),
            Kind::Text => {
                Cells::Texts(Texts::default().with_codes(room::filled(Texts::MISSING, count)))
            }
            Kind::Date => Cells::Dates(room::filled(MISSING, count)),
        }
    }

    pub fn repeated(cell: Cell, count: usize) -> Cells {
        match cell {
            Cell::Number(number) => Cells::Numbers(room::filled(number, count)),
            Cell::Bool(flag) => Cells::Bools(room::filled(Some(flag), count)),
            Cell::Date(moment) => Cells::Dates(room::filled(moment, count)),
            Cell::Text(text) => {
                Cells::Texts(Texts::from_iter([Some(text)]).with_codes(room::filled(0, count)))
            }
        }
    }

    pub fn kind(&self) -> Kind {
        match self {
            Cells::Numbers(_) => Kind::Number,
            Cells::Bools(_) => Kind::Bool,
            Cells::Texts(_) => Kind::Text,
            Cells::Dates(_) => Kind::Date,
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Cells::Numbers(floats) | Cells::Dates(floats) => floats.len(),
            Cells::Bools(flags) => flags.len(),
            Cells::Texts(texts) => texts.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(&self, position: usize) -> Cell {
        match self {
            Cells::Numbers(numbers) => Cell::Number(numbers[position]),
            Cells::Bools(flags) => flags[position].map_or(Cell::MISSING, Cell::Bool),
            Cells::Texts(texts) => texts.text_at(position).map_or(Cell::MISSING, Cell::Text),
            Cells::Dates(dates) if dates[position].is_nan() => Cell::MISSING,
            Cells::Dates(dates) => Cell::Date(dates[position]),
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Cell> + DoubleEndedIterator {
        interrupt::steps(self.len()).map(|position| self.get(position))
    }

    #[inline]
    pub fn is_missing(&self, position: usize) -> bool {
        match self {
            Cells::Numbers(floats) | Cells::Dates(floats) => floats[position].is_nan(),
            Cells::Bools(flags) => flags[position].is_none(),
            Cells::Texts(texts) => texts.entries()[position] == Texts::MISSING,
        }
    }

    /// `convert` of whether each cell is missing.
    pub fn gaps<T: Send>(&self, convert: impl Fn(bool) -> T + Sync) -> Vec<T> {
        match self {
            Cells::Numbers(floats) | Cells::Dates(floats) => {
                parallel::map_cells(floats, |float| convert(float.is_nan()))
            }
            Cells::Bools(flags) => parallel::map_cells(flags, |flag| convert(flag.is_none())),
            Cells::Texts(texts) => {
                parallel::map_cells(texts.entries(), |code| convert(code == Texts::MISSING))
            }
        }
    }

    /// The positions of the cells that are not missing.
    pub fn known_positions(&self) -> Vec<u32> {
        let is_known = self.gaps(|is_gap| Some(!is_gap));
        super::tensor::compare::true_positions(&is_known, true).unwrap_or_default()
    }

    pub fn count_missing(&self) -> usize {
        match self {
            Cells::Numbers(floats) | Cells::Dates(floats) => count_where(floats, f64::is_nan),
            Cells::Bools(flags) => count_where(flags, |flag| flag.is_none()),
            Cells::Texts(texts) => count_where(texts.entries(), |code| code == Texts::MISSING),
        }
    }

    /// Empty or all missing, and so free to take any kind.
    pub fn is_blank(&self) -> bool {
        // From the end, where a run that is being pushed onto has its newest value.
        (0..self.len()).rev().all(|position| self.is_missing(position))
    }

    /// The cells as numbers, a bool counting as 1 or 0. `None` for texts and dates.
    pub fn numbers(&self) -> Option<Cow<'_, [f64]>> {
        match self {
            Cells::Numbers(numbers) => Some(Cow::Borrowed(numbers)),
            Cells::Bools(flags) => {
                Some(parallel::map_cells(flags, |flag| flag.map_or(MISSING, f64::from)).into())
            }
            Cells::Texts(_) | Cells::Dates(_) => None,
        }
    }

    /// The cells as texts: themselves, or their spellings.
    pub fn texts(&self) -> Cow<'_, Texts> {
        match self {
            Cells::Texts(texts) => Cow::Borrowed(texts),
            other => {
                let spelling = |row| (!other.is_missing(row)).then(|| other.get(row).to_text());
                Cow::Owned(Texts::of(&parallel::generate(other.len(), TEXT_COST, spelling)))
            }
        }
    }

    /// The cells in `kind`, if they are of that kind or blank.
    pub fn as_kind(&self, kind: Kind) -> Option<Cow<'_, Cells>> {
        if self.kind() == kind {
            Some(Cow::Borrowed(self))
        } else {
            self.is_blank().then(|| Cow::Owned(Cells::missing(kind, self.len())))
        }
    }

    /// Gets ready to hold cells of `kind`, if that is possible.
    #[inline]
    pub fn admit(&mut self, kind: Option<Kind>) -> bool {
        match kind {
            Some(kind) if kind != self.kind() => {
                let is_blank = self.is_blank();
                if is_blank {
                    *self = Cells::missing(kind, self.len());
                }
                is_blank
            }
            _ => true,
        }
    }

    /// The cell must have been admitted.
    #[inline]
    pub fn push(&mut self, cell: Cell) {
        match self {
            Cells::Numbers(floats) | Cells::Dates(floats) => floats.push(cell.float()),
            Cells::Bools(flags) => flags.push(cell.flag()),
            Cells::Texts(texts) => texts.push(cell.into_text()),
        }
    }

    /// The cell must have been admitted.
    #[inline]
    pub fn set(&mut self, position: usize, cell: Cell) {
        match self {
            Cells::Numbers(floats) | Cells::Dates(floats) => floats[position] = cell.float(),
            Cells::Bools(flags) => flags[position] = cell.flag(),
            Cells::Texts(texts) => texts.set(position, cell.into_text()),
        }
    }

    /// A copy that can be extended to `count` cells without moving.
    pub fn with_room(&self, count: usize) -> Cells {
        rearranged!(self, |cells, _| {
            let mut copy = room::with_capacity(count);
            copy.extend_from_slice(cells);
            copy
        })
    }

    /// Appends cells of the same kind. On an error nothing has changed.
    pub fn extend(&mut self, other: &Cells) -> Result<()> {
        match (&mut *self, other) {
            (Cells::Numbers(a), Cells::Numbers(b)) | (Cells::Dates(a), Cells::Dates(b)) => {
                a.extend(b)
            }
            (Cells::Bools(a), Cells::Bools(b)) => a.extend(b),
            (Cells::Texts(a), Cells::Texts(b)) => a.extend(b),
            (this, _) if other.is_blank() => {
                return this.extend(&Cells::missing(this.kind(), other.len()));
            }
            (this, _) if this.is_blank() => {
                // Taking from `other` keeps a category's levels.
                *this = other.take(&vec![Cells::ABSENT; this.len()]);
                return this.extend(other);
            }
            (this, _) => {
                return Err(error!("{}s and {}s cannot be mixed", this.kind(), other.kind()));
            }
        }
        Ok(())
    }

    pub fn truncate(&mut self, length: usize) {
        match self {
            Cells::Numbers(floats) | Cells::Dates(floats) => floats.truncate(length),
            Cells::Bools(flags) => flags.truncate(length),
            Cells::Texts(texts) => texts.truncate(length),
        }
    }

    /// For a small part that may outlive its source: see [`Texts::detach`].
    pub fn detach(&mut self) {
        if let Cells::Texts(texts) = self {
            texts.detach();
        }
    }

    /// The cells at `positions`; `ABSENT` gives a missing cell.
    pub fn take(&self, positions: &[u32]) -> Cells {
        rearranged!(self, |cells, missing| parallel::map_cells(positions, |position| {
            cells.get(position as usize).copied().unwrap_or(missing)
        }))
    }

    /// Each cell moved `steps` places on, with missing cells in the places left.
    pub fn lagged(&self, steps: i64) -> Cells {
        let kept = (self.len() as u64).saturating_sub(steps.unsigned_abs()) as usize;
        rearranged!(self, |cells, missing| {
            let mut lagged = room::filled(missing, cells.len());
            match steps > 0 {
                true => lagged[cells.len() - kept..].copy_from_slice(&cells[..kept]),
                false => lagged[..kept].copy_from_slice(&cells[cells.len() - kept..]),
            }
            lagged
        })
    }

    /// `length` neighbouring cells from each start.
    pub fn take_runs(&self, starts: &[u32], length: usize) -> Cells {
        if length == 1 {
            return self.take(starts);
        }
        rearranged!(self, |cells, _| {
            let mut taken = room::with_capacity(starts.len() * length);
            for &start in starts {
                taken.extend_from_slice(&cells[start as usize..][..length]);
            }
            taken
        })
    }

    /// Cell for cell, with `missing` matching `missing`.
    pub fn equals(&self, other: &Cells) -> bool {
        let same =
            |a: &[f64], b: &[f64]| a.iter().zip(b).all(|(a, b)| a == b || a.is_nan() && b.is_nan());
        self.len() == other.len()
            && match (self, other) {
                (Cells::Numbers(a), Cells::Numbers(b)) | (Cells::Dates(a), Cells::Dates(b)) => {
                    same(a, b)
                }
                (Cells::Bools(a), Cells::Bools(b)) => a == b,
                (Cells::Texts(a), Cells::Texts(b)) => {
                    (0..a.len()).all(|at| a.str_at(at) == b.str_at(at))
                }
                _ => self.is_blank() && other.is_blank(),
            }
    }
}

/// Counts in single bytes, so that one instruction serves many cells.
pub fn count_where<T: Copy>(cells: &[T], holds: impl Fn(T) -> bool) -> usize {
    let count = |run: &[T]| run.iter().map(|&cell| u8::from(holds(cell))).sum::<u8>();
    cells.chunks(128).map(|run| usize::from(count(run))).sum()
}
