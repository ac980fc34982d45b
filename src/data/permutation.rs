//! Putting the rows of long columns into a new order.
//!
//! Fetching each cell from its old place waits on memory at every step. Here a column is first
//! dealt into a few piles, each for one stretch of the result, and then every pile is put in order
//! while it fits in the cache.

use super::cells::rearranged;
use super::{Cells, Groups, Table};
use crate::kernels::exec::interrupt;
use crate::kernels::exec::parallel;

const PILE: usize = 1 << 15;

struct Permutation {
    /// Where each row goes when it is dealt.
    dealt: Vec<u32>,
    /// For each dealt cell, its final place within its pile.
    places: Vec<u16>,
}

impl Table {
    /// The rows group after group: a stable sort by the groups' keys.
    pub fn sorted_by(&self, groups: Groups) -> Table {
        let permutation = Permutation::new(groups);
        let columns: Vec<&Cells> = self.columns().iter().map(|column| column.cells()).collect();
        let sorted = parallel::generate(columns.len(), self.len(), |column| {
            rearranged!(columns[column], |cells, blank| permutation.apply(cells, blank))
        });
        let mut sorted = sorted.into_iter();
        self.map_columns(|_| sorted.next().expect("there is one for each column"))
    }
}

impl Permutation {
    fn new(groups: Groups) -> Permutation {
        let mut next_in_group: Vec<u32> = groups.offsets().iter().map(|&at| at as u32).collect();
        let mut dealt = groups.codes;
        let mut next_in_pile: Vec<u32> = (0..dealt.len() as u32).step_by(PILE).collect();
        let mut places = vec![0; dealt.len()];
        let advance = |counter: &mut u32| std::mem::replace(counter, *counter + 1);
        for (row, code) in dealt.iter_mut().enumerate() {
            interrupt::at_step(row);
            let place = advance(&mut next_in_group[*code as usize]) as usize;
            *code = advance(&mut next_in_pile[place / PILE]);
            places[*code as usize] = (place % PILE) as u16;
        }
        Permutation { dealt, places }
    }

    fn apply<T: Copy + Send + Sync>(&self, cells: &[T], blank: T) -> Vec<T> {
        let mut sorted = parallel::filled(blank, cells.len());
        for (slots, cells) in self.dealt.chunks(PILE).zip(cells.chunks(PILE)) {
            interrupt::checkpoint();
            slots.iter().zip(cells).for_each(|(&slot, &cell)| sorted[slot as usize] = cell);
        }
        parallel::for_blocks(&mut sorted, PILE, &|first, pile| {
            let as_dealt = pile.to_vec();
            for (cell, &place) in as_dealt.into_iter().zip(&self.places[first..]) {
                pile[usize::from(place)] = cell;
            }
        });
        sorted
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Tensor;
    use crate::kernels::stats::random::Random;

    #[test]
    fn several_piles_give_the_order_of_the_groups() {
        let (rows, mut random) = (2 * PILE + 77, Random::new(1));
        let keys: Tensor = (0..rows).map(|_| (random.uniform() * 900.0).round()).collect();
        let groups = Groups::of(keys.cells());
        let table = Table::new([("key", keys), ("row", (0..rows).collect())]).unwrap();
        assert!(table.take(&groups.order()).equals(&table.sorted_by(groups)));
    }
}
