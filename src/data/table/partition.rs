//! Rows in groups, and work on every group's part of a column at once.

use std::cell::{OnceCell, RefCell};
use std::ops::{Deref, Range};
use std::rc::{Rc, Weak};

use super::Column;
use crate::data::tensor::compare::true_positions;
use crate::data::tensor::reduce::Reduction;
use crate::data::tensor::{Selector, Slice};
use crate::data::{Cells, Groups, Tensor};
use crate::kernels::exec::{interrupt, parallel};

/// Groups, with what has been worked out about them so far. Here a group may be empty.
pub struct Partition {
    groups: Groups,
    offsets: OnceCell<Vec<usize>>,
    places: OnceCell<Vec<u32>>,
    order: OnceCell<Vec<u32>>,
    /// The column that was last needed group after group. Several expressions often need the same.
    gathered: RefCell<(Weak<Tensor>, Rc<Vec<f64>>)>,
    /// The figures of that column.
    pub(super) figures: RefCell<Vec<(Reduction, Vec<f64>)>>,
}

/// Something for each row, group after group.
#[derive(Clone, Copy)]
pub struct Runs<'p, T> {
    items: &'p [T],
    offsets: &'p [usize],
}

impl<'p, T> Runs<'p, T> {
    pub fn of(&self, group: usize) -> &'p [T] {
        &self.items[self.offsets[group]..self.offsets[group + 1]]
    }
}

impl Deref for Partition {
    type Target = Groups;

    fn deref(&self) -> &Groups {
        &self.groups
    }
}

impl Partition {
    pub fn new(groups: Groups) -> Partition {
        Partition {
            groups,
            offsets: OnceCell::new(),
            places: OnceCell::new(),
            order: OnceCell::new(),
            gathered: RefCell::default(),
            figures: RefCell::default(),
        }
    }

    pub fn offsets(&self) -> &[usize] {
        self.offsets.get_or_init(|| self.groups.offsets())
    }

    /// The rows, group after group.
    pub fn order(&self) -> &[u32] {
        self.order.get_or_init(|| parallel::scatter(self.places(), |row| row as u32))
    }

    /// Where each row comes in that order.
    pub fn places(&self) -> &[u32] {
        self.places.get_or_init(|| {
            let mut next: Vec<u32> = self.offsets().iter().map(|&offset| offset as u32).collect();
            let place = |row: usize| {
                let next = &mut next[self.codes[row] as usize];
                std::mem::replace(next, *next + 1)
            };
            interrupt::steps(self.codes.len()).map(place).collect()
        })
    }

    /// The rows of each group.
    pub fn members(&self) -> Runs<'_, u32> {
        self.runs(self.order())
    }

    pub fn runs<'p, T>(&'p self, items: &'p [T]) -> Runs<'p, T> {
        Runs { items, offsets: self.offsets() }
    }

    /// The groups' sizes.
    pub fn counts(&self) -> Cells {
        Cells::Numbers(parallel::map_cells(&self.sizes, f64::from))
    }

    /// `work` of each group's number.
    pub fn each<T: Send>(&self, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
        parallel::generate(self.len(), 4 * self.codes.len() / self.len().max(1) + 1, work)
    }

    /// `work` of each row's position in its group and of that group's number.
    pub fn each_row<T: Send>(&self, work: impl Fn(usize, usize) -> T + Sync) -> Vec<T> {
        let (places, offsets, codes) = (self.places(), self.offsets(), &self.codes);
        parallel::generate(places.len(), 1, |row| {
            let group = codes[row] as usize;
            work(places[row] as usize - offsets[group], group)
        })
    }

    /// Something for each row, which `fill` writes for one group at a time.
    pub fn fill<T: Copy + Default + Send + Sync>(
        &self,
        fill: impl Fn(usize, &mut [T]) + Sync,
    ) -> Vec<T> {
        let (offsets, mut items) = (self.offsets(), vec![T::default(); self.codes.len()]);
        let (mut jobs, mut rest, mut first) = (Vec::new(), &mut items[..], 0);
        while first < self.len() {
            let is_near = |&offset: &usize| offset < offsets[first] + parallel::BLOCK;
            let end = offsets.partition_point(is_near).min(self.len());
            jobs.extend(
                rest.split_off_mut(..offsets[end] - offsets[first]).map(|it| (first..end, it)),
            );
            first = end;
        }
        let run = |(groups, block): (Range<usize>, &mut [T])| {
            interrupt::checkpoint();
            let start = offsets[groups.start];
            for group in groups {
                fill(group, &mut block[offsets[group] - start..offsets[group + 1] - start]);
            }
            Ok::<(), std::convert::Infallible>(())
        };
        let Ok(_) = parallel::par_map(jobs.into_iter(), 8 * self.codes.len(), run);
        parallel::map_cells(self.places(), |place| items[place as usize])
    }

    pub fn row_numbers(self: &Rc<Self>) -> Grouped {
        let numbers = self.each_row(|position, _| position as f64);
        Grouped { column: Rc::new(numbers.into()), partition: self.clone() }
    }

    /// The rows that a slice of each group takes, in the table's order. `None` if it has a step.
    pub fn rows_in(&self, slice: Slice) -> Option<Vec<u32>> {
        let range = |&size: &u32| match Selector::slice(slice, size as usize) {
            Ok(Selector::Stepped { first, step: 1, count }) => Some(first..first + count),
            _ => None,
        };
        let ranges: Vec<Range<usize>> = self.sizes.iter().map(range).collect::<Option<_>>()?;
        let is_taken = self.each_row(|position, group| Some(ranges[group].contains(&position)));
        true_positions(&is_taken, true).ok()
    }
}

/// A vector for each group, all in one column whose cells keep the table's order.
#[derive(Clone)]
pub struct Grouped {
    pub column: Column,
    pub partition: Rc<Partition>,
}

impl Grouped {
    pub fn new(column: &Column, partition: &Rc<Partition>) -> Grouped {
        Grouped { column: column.clone(), partition: partition.clone() }
    }

    pub fn cells(&self) -> &Cells {
        self.column.cells()
    }

    /// Other cells in the same groups.
    pub fn with_cells(&self, cells: Cells) -> Grouped {
        Grouped { column: Rc::new(cells.into()), partition: self.partition.clone() }
    }

    /// Whether its cells fall in the groups as the rows of `partition` do.
    pub fn is_over(&self, partition: &Rc<Partition>) -> bool {
        Rc::ptr_eq(&self.partition, partition) || self.partition.codes == partition.codes
    }

    /// Only the cells at some rising positions.
    pub fn only(&self, rows: &[u32]) -> Grouped {
        let partition = Rc::new(Partition::new(self.partition.only(rows)));
        Grouped { column: Rc::new(self.cells().take(rows).into()), partition }
    }

    /// Without the missing cells.
    pub fn known(&self) -> Grouped {
        match self.cells().count_missing() {
            0 => self.clone(),
            _ => self.only(&self.cells().known_positions()),
        }
    }

    pub fn sliced(&self, slice: Slice) -> Option<Grouped> {
        Some(self.only(&self.partition.rows_in(slice)?))
    }

    /// Each cell replaced by one of its own group. `source` is given a position and the group's
    /// size, and answers with a position, or with `None` for a missing cell.
    pub fn moved(&self, source: impl Fn(usize, usize) -> Option<usize> + Sync) -> Grouped {
        let members = self.partition.members();
        let rows = self.partition.each_row(|position, group| {
            let rows = members.of(group);
            let row = source(position, rows.len()).and_then(|position| rows.get(position));
            row.copied().unwrap_or(Cells::ABSENT)
        });
        self.with_cells(self.cells().take(&rows))
    }

    /// The cells group after group, as numbers that sort as they do.
    pub fn gathered(&self) -> Rc<Vec<f64>> {
        let mut latest = self.partition.gathered.borrow_mut();
        if !std::ptr::eq(latest.0.as_ptr(), Rc::as_ptr(&self.column)) {
            self.partition.figures.borrow_mut().clear();
            *latest = Default::default();
            let keys = self.cells().sortable();
            let gathered = parallel::scatter(self.partition.places(), |row| keys[row]);
            *latest = (Rc::downgrade(&self.column), Rc::new(gathered));
        }
        latest.1.clone()
    }

    /// `change` is given each group's numbers, as `gathered` has them, and writes as many others.
    pub fn changed(&self, change: impl Fn(&[f64], &mut [f64]) + Sync) -> Vec<f64> {
        let gathered = self.gathered();
        let runs = self.partition.runs(&gathered);
        self.partition.fill(|group, results| change(runs.of(group), results))
    }
}
