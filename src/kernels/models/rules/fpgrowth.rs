//! FP-growth (Han, Pei and Yin): frequent itemsets without candidates, from a prefix tree of the
//! baskets and the conditional trees drawn from it.

use super::Baskets;
use super::budget::{Abort, Collector, MemoryBudget};
use super::itemsets::ItemsetsBySize;
use super::transactions::{self, Transaction};
use super::vertical::ItemCount;

pub fn search(
    baskets: Baskets,
    min_count: u32,
    max_len: usize,
    budget: &MemoryBudget,
) -> Result<ItemsetsBySize, Abort> {
    let (members, paths) = transactions::read(baskets, min_count, max_len, budget)?;
    let scratch = Scratch { counts: vec![0; members.len()], new_ranks: vec![None; members.len()] };
    let mut growth =
        Growth { min_count, max_len, budget, collector: Collector::new(budget), scratch };
    if max_len > 0 {
        growth.grow(&FpTree::new(members, paths), &[])?;
    }
    growth.collector.finish()
}

struct Growth<'a> {
    min_count: u32,
    max_len: usize,
    budget: &'a MemoryBudget<'a>,
    collector: Collector<'a>,
    scratch: Scratch,
}

/// By rank, and reused, so that a conditional tree costs only the ranks that it meets.
struct Scratch {
    /// Zeros between calls.
    counts: Vec<u32>,
    new_ranks: Vec<Option<u32>>,
}

impl Growth<'_> {
    /// Records every frequent extension of `suffix`, whose baskets `tree` holds.
    fn grow(&mut self, tree: &FpTree, suffix: &[u32]) -> Result<(), Abort> {
        for (rank, member) in tree.members.iter().enumerate().rev() {
            if suffix.is_empty() {
                self.budget.monitor.report(tree.members.len() - rank, tree.members.len(), None);
            }
            self.budget.monitor.check()?;
            let mut set = suffix.to_vec();
            set.insert(suffix.partition_point(|&item| item < member.item), member.item);
            self.collector.record(&set, member.count)?;
            if set.len() < self.max_len && rank > 0 {
                let conditional = tree.conditional(rank, self.min_count, &mut self.scratch);
                self.grow(&conditional, &set)?;
            }
        }
        Ok(())
    }
}

struct FpTree {
    /// By rank. Ranks rise along every path from the root.
    members: Vec<ItemCount>,
    nodes: Vec<Node>,
    /// For each rank, the nodes that hold it.
    header: Vec<Vec<usize>>,
}

struct Node {
    rank: u32,
    count: u32,
    parent: Option<usize>,
}

impl FpTree {
    /// `paths` are sorted, so none has a longer common prefix with an earlier one than with the
    /// last.
    fn new(members: Vec<ItemCount>, paths: Vec<Transaction>) -> Self {
        let mut header = vec![Vec::new(); members.len()];
        let (mut nodes, mut branch) = (Vec::<Node>::new(), Vec::<usize>::new());
        for Transaction { ranks, weight } in paths {
            let pairs = branch.iter().zip(&ranks);
            branch.truncate(pairs.take_while(|&(&node, &rank)| nodes[node].rank == rank).count());
            for &rank in &ranks[branch.len()..] {
                header[rank as usize].push(nodes.len());
                nodes.push(Node { rank, count: 0, parent: branch.last().copied() });
                branch.push(nodes.len() - 1);
            }
            branch.iter().for_each(|&node| nodes[node].count += weight);
        }
        Self { members, nodes, header }
    }

    /// The tree of the paths that lead to this rank, without the items that are rare among them.
    fn conditional(&self, rank: usize, min_count: u32, scratch: &mut Scratch) -> Self {
        let ends = || self.header[rank].iter().map(|&node| &self.nodes[node]);
        let Scratch { counts, new_ranks } = scratch;
        let mut met = Vec::new();
        for end in ends() {
            for above in self.ranks_above(end) {
                if counts[above] == 0 {
                    met.push(above);
                }
                counts[above] += end.count;
            }
        }
        met.sort_unstable();
        let mut members = Vec::new();
        for old in met {
            let count = std::mem::take(&mut counts[old]);
            new_ranks[old] = (count >= min_count).then_some(members.len() as u32);
            if count >= min_count {
                members.push(ItemCount { item: self.members[old].item, count });
            }
        }
        let path = |end: &Node| {
            let mut ranks: Vec<u32> = self.ranks_above(end).filter_map(|r| new_ranks[r]).collect();
            ranks.reverse();
            Transaction { ranks, weight: end.count }
        };
        let mut paths = ends().map(path).collect();
        transactions::merge(&mut paths);
        Self::new(members, paths)
    }

    fn ranks_above(&self, node: &Node) -> impl Iterator<Item = usize> {
        let above = std::iter::successors(node.parent, |&node| self.nodes[node].parent);
        above.map(|node| self.nodes[node].rank as usize)
    }
}
