//! Matching the rows of two tables by key.

use std::borrow::Cow;
use std::rc::Rc;

use foldhash::HashMap;

use super::Table;
use crate::data::groups::Locator;
use crate::data::tensor::compare::true_positions;
use crate::data::{Cells, Groups, Result, Text};
use crate::kernels::exec::interrupt;
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::exec::parallel;
use crate::syntax::error;

#[derive(Clone, Copy, PartialEq)]
pub enum Join {
    Inner,
    Left,
    Right,
    Outer,
    /// The rows of `a` that have a match, each once and with nothing added.
    Semi,
    Anti,
    Cross,
}

impl Join {
    fn keeps_all_of_a(self) -> bool {
        matches!(self, Join::Left | Join::Outer)
    }

    fn keeps_all_of_b(self) -> bool {
        matches!(self, Join::Right | Join::Outer)
    }
}

/// `keys` pairs a column of `a` with one of `b`. Without any, all rows match. The rows keep `a`'s
/// order, then `b`'s.
pub fn join(
    a: &Table,
    b: &Table,
    keys: &[(Text, Text)],
    how: Join,
    monitor: &dyn Monitor,
) -> Result<Table> {
    let mut each = keys.iter().map(|(left, right)| Keys::of(a, b, left, right));
    let one_key = || Ok(Keys { of_a: vec![0; a.len()], of_b: vec![0; b.len()], count: 1 });
    let first = each.next().unwrap_or_else(one_key)?;
    let all = each.try_fold(first, |all, next| next.map(|next| all.and(next)))?;
    if matches!(how, Join::Semi | Join::Anti) {
        let is_kept = |code| Some((code != Cells::ABSENT) == (how == Join::Semi));
        return Ok(a.take(&true_positions(&parallel::map_cells(&all.of_a, is_kept), true)?));
    }
    let (from_a, from_b) = matches(all, how, a.width() + b.width(), monitor)?;
    let keeps_rows = from_a.iter().copied().eq(0..a.len() as u32);
    let mut joined = if keeps_rows { a.clone() } else { a.take(&from_a) };
    if how.keeps_all_of_b() {
        // The rows that only `b` has come last, and take their keys from there.
        let (of_a, _) = from_a.split_at(from_a.partition_point(|&row| row != Cells::ABSENT));
        for (left, right) in keys {
            let mut cells = a.column(left)?.cells().take(of_a);
            cells.extend(&b.column(right)?.cells().take(&from_b[of_a.len()..]))?;
            joined.set(left.clone(), Rc::new(cells.into()))?;
        }
    }
    for (position, (name, column)) in b.iter().enumerate() {
        if keys.iter().all(|(_, key)| b.find(key) != Some(position)) {
            let name =
                if a.find(name).is_some() { format!("{name}_right").into() } else { name.clone() };
            joined.add(name, Rc::new(column.cells().take(&from_b).into()))?;
        }
    }
    Ok(joined)
}

/// The keys that `b` has, numbered below `count`. A key that it lacks or a missing one is
/// `Cells::ABSENT`, and matches nothing.
struct Keys {
    of_a: Vec<u32>,
    of_b: Vec<u32>,
    count: usize,
}

impl Keys {
    fn of(a: &Table, b: &Table, left: &str, right: &str) -> Result<Keys> {
        let (first, second) = (a.column(left)?.cells(), b.column(right)?.cells());
        let second = second.as_kind(first.kind()).unwrap_or(Cow::Borrowed(second));
        let distinct = second.take(&Groups::of(&second).firsts);
        let locator = Locator::new(&distinct);
        let (of_a, of_b) = locator.locate(first).zip(locator.locate(&second)).ok_or_else(|| {
            error!(
                "cannot join on `{left}`: it holds {}s in the first table and {}s in the second",
                first.kind(),
                second.kind()
            )
            .hint("convert one side with `number`, `text` or `date`")
        })?;
        Ok(Keys { of_a, of_b, count: distinct.len() })
    }

    /// Pairs of keys, as keys.
    fn and(self, next: Keys) -> Keys {
        let mut codes = HashMap::<[u32; 2], u32>::default();
        let number = |(&first, &second): (&u32, &u32)| match codes.len() as u32 {
            _ if first == Cells::ABSENT || second == Cells::ABSENT => Cells::ABSENT,
            unused => *codes.entry([first, second]).or_insert(unused),
        };
        let of_b = self.of_b.iter().zip(&next.of_b).map(number).collect();
        let of_a = parallel::generate(self.of_a.len(), 1, |row| {
            codes.get(&[self.of_a[row], next.of_a[row]]).copied().unwrap_or(Cells::ABSENT)
        });
        Keys { of_a, of_b, count: codes.len() }
    }
}

/// For each row of the result, its row in each table or `Cells::ABSENT`.
fn matches(
    keys: Keys,
    how: Join,
    width: usize,
    monitor: &dyn Monitor,
) -> Result<(Vec<u32>, Vec<u32>)> {
    // `b`'s rows, bucketed by key.
    let known = || keys.of_b.iter().enumerate().filter(|&(_, &code)| code != Cells::ABSENT);
    let mut ends = vec![0u32; keys.count + 1];
    known().for_each(|(_, &code)| ends[code as usize] += 1);
    (1..ends.len()).for_each(|code| ends[code] += ends[code - 1]);
    let (mut rows_of_b, mut starts) = (vec![0; ends[keys.count] as usize], ends);
    for (row, &code) in known().rev() {
        interrupt::at_step(row);
        starts[code as usize] -= 1;
        rows_of_b[starts[code as usize] as usize] = row as u32;
    }
    let partners = |code: u32| match code {
        Cells::ABSENT => &[][..],
        _ => &rows_of_b[starts[code as usize] as usize..starts[code as usize + 1] as usize],
    };

    let (mut from_a, mut from_b) = if starts.windows(2).all(|ends| ends[1] - ends[0] <= 1) {
        crate::data::tensor::reserve(&[keys.of_a.len(), width + 1], monitor)?;
        let only = |code| partners(code).first().copied().unwrap_or(Cells::ABSENT);
        let codes = (0..keys.count as u32).chain([Cells::ABSENT]);
        look_up(keys.of_a, &codes.map(only).collect::<Vec<_>>(), how)
    } else {
        pair_up(&keys.of_a, partners, how, width, monitor)?
    };
    if how.keeps_all_of_b() {
        let mut is_matched = vec![false; keys.of_b.len()];
        from_b
            .iter()
            .filter(|&&row| row != Cells::ABSENT)
            .for_each(|&row| is_matched[row as usize] = true);
        from_b.extend(
            (0..).zip(is_matched).filter(|(_, is_matched)| !is_matched).map(|(row, _)| row),
        );
        from_a.resize(from_b.len(), Cells::ABSENT);
    }
    Ok((from_a, from_b))
}

/// The usual join, in which a key has one partner at most, so that nothing needs counting first.
fn look_up(codes: Vec<u32>, partner_of: &[u32], how: Join) -> (Vec<u32>, Vec<u32>) {
    let (mut from_a, mut from_b, mut kept) = (vec![0; codes.len()], codes, 0);
    parallel::for_blocks(&mut from_b, parallel::BLOCK, &|_, block| {
        // `ABSENT` picks the last entry, which spares a branch that is hard to predict.
        let last = partner_of.len() - 1;
        block.iter_mut().for_each(|code| *code = partner_of[last.min(*code as usize)]);
    });
    for row in 0..from_b.len() {
        // Writing every row and moving on only past the kept ones avoids another.
        let partner = from_b[row];
        (from_a[kept], from_b[kept]) = (row as u32, partner);
        kept += usize::from(partner != Cells::ABSENT || how.keeps_all_of_a());
    }
    from_a.truncate(kept);
    from_b.truncate(kept);
    (from_a, from_b)
}

/// Each row with each of its partners.
fn pair_up<'b>(
    codes_a: &[u32],
    partners: impl Fn(u32) -> &'b [u32],
    how: Join,
    width: usize,
    monitor: &dyn Monitor,
) -> Result<(Vec<u32>, Vec<u32>)> {
    let least = usize::from(how.keeps_all_of_a());
    let count: usize = codes_a.iter().map(|&code| partners(code).len().max(least)).sum();
    crate::data::tensor::reserve(&[count, width + 1], monitor).map_err(|mut error| {
        error.message = format!("the join would have {count} rows: {}", error.message);
        if how == Join::Cross {
            return error;
        }
        error.hints = vec![
            "keys that repeat in both tables multiply; make them unique in one with `distinct` or \
             `summarize`"
                .to_owned(),
        ];
        error
    })?;
    let (mut from_a, mut from_b) = (Vec::with_capacity(count), Vec::with_capacity(count));
    for (row, &code) in (0..).zip(codes_a) {
        interrupt::at_step(row as usize);
        let found = partners(code);
        for &partner in if found.is_empty() { &[Cells::ABSENT][..least] } else { found } {
            from_a.push(row);
            from_b.push(partner);
        }
    }
    Ok((from_a, from_b))
}
