//! Matching the rows of two tables by key.

use std::rc::Rc;

use super::Table;
use crate::data::{Cells, Groups, Result, Text, parallel};
use crate::kernels::monitor::Monitor;
use crate::syntax::error;

#[derive(Clone, Copy, PartialEq)]
pub enum Join {
    Inner,
    Left,
    Outer,
}

/// `keys` pairs a column of `a` with one of `b`. The rows keep `a`'s order, then `b`'s.
pub fn join(
    a: &Table,
    b: &Table,
    keys: &[(Text, Text)],
    how: Join,
    monitor: &dyn Monitor,
) -> Result<Table> {
    let both = keys
        .iter()
        .map(|(left, right)| stacked_key(a, b, left, right))
        .collect::<Result<Vec<Cells>>>()?;
    let (from_a, from_b) = matches(&both, a.len(), how, a.width() + b.width(), monitor)?;
    let mut joined = a.take(&from_a);
    if how == Join::Outer {
        // A row that only `b` has takes its keys from there.
        let source = |(&left, &right): (&u32, &u32)| {
            if left == Cells::ABSENT { a.len() as u32 + right } else { left }
        };
        let positions: Vec<u32> = from_a.iter().zip(&from_b).map(source).collect();
        for ((name, _), cells) in keys.iter().zip(&both) {
            joined.set(name.clone(), Rc::new(cells.take(&positions).into()))?;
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

/// `a`'s keys followed by `b`'s, so that one grouping numbers both.
fn stacked_key(a: &Table, b: &Table, left: &str, right: &str) -> Result<Cells> {
    let (first, second) = (a.column(left)?, b.column(right)?);
    let mut cells = first.cells().clone();
    cells.extend(second.cells()).map_err(|_| {
        error!(
            "cannot join on `{left}`: it holds {}s in the first table and {}s in the second",
            first.kind(),
            second.kind()
        )
        .hint("convert one side with `number`, `text` or `date`")
    })?;
    Ok(cells)
}

/// For each row of the result, its row in each table or `Cells::ABSENT`.
fn matches(
    keys: &[Cells],
    rows_of_a: usize,
    how: Join,
    width: usize,
    monitor: &dyn Monitor,
) -> Result<(Vec<u32>, Vec<u32>)> {
    let groups = Groups::by(keys, rows_of_a);
    let (codes_a, codes_b) = groups.codes.split_at(rows_of_a);
    // `b`'s rows, bucketed by key. A missing key matches nothing.
    let is_known = |&(_, &code): &(u32, &u32)| {
        keys.iter().all(|key| !key.is_missing(groups.firsts[code as usize] as usize))
    };
    let known: Vec<(u32, &u32)> = (0..).zip(codes_b).filter(is_known).collect();
    let mut ends = vec![0u32; groups.len() + 1];
    known.iter().for_each(|&(_, &code)| ends[code as usize] += 1);
    (1..ends.len()).for_each(|code| ends[code] += ends[code - 1]);
    let (mut starts, mut rows_of_b) = (ends, vec![0; known.len()]);
    for &(row, &code) in known.iter().rev() {
        starts[code as usize] -= 1;
        rows_of_b[starts[code as usize] as usize] = row;
    }
    let partners =
        |code: u32| &rows_of_b[starts[code as usize] as usize..starts[code as usize + 1] as usize];

    let (mut from_a, mut from_b) = if starts.windows(2).all(|ends| ends[1] - ends[0] <= 1) {
        crate::data::tensor::reserve(&[rows_of_a, width + 1], monitor)?;
        let only = |code| partners(code).first().copied().unwrap_or(Cells::ABSENT);
        look_up(codes_a, &(0..groups.len() as u32).map(only).collect::<Vec<_>>(), how)
    } else {
        pair_up(codes_a, partners, how, width, monitor)?
    };
    if how == Join::Outer {
        let mut is_matched = vec![false; codes_b.len()];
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
fn look_up(codes: &[u32], partner_of: &[u32], how: Join) -> (Vec<u32>, Vec<u32>) {
    let mut from_b = parallel::map(codes, |code| partner_of[code as usize]);
    let (mut from_a, mut kept) = (vec![0; codes.len()], 0);
    for row in 0..codes.len() {
        // Writing every row and moving on only past the kept ones avoids a branch.
        let partner = from_b[row];
        (from_a[kept], from_b[kept]) = (row as u32, partner);
        kept += usize::from(partner != Cells::ABSENT || how != Join::Inner);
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
    let least = usize::from(how != Join::Inner);
    let count: usize = codes_a.iter().map(|&code| partners(code).len().max(least)).sum();
    crate::data::tensor::reserve(&[count, width + 1], monitor).map_err(|mut error| {
        error.message = format!("the join would have {count} rows: {}", error.message);
        error.hints = vec!["keys that repeat in both tables multiply; make them unique in one with `distinct` or `summarize`".to_owned()];
        error
    })?;
    let (mut from_a, mut from_b) = (Vec::with_capacity(count), Vec::with_capacity(count));
    for (row, &code) in (0..).zip(codes_a) {
        let found = partners(code);
        for &partner in if found.is_empty() { &[Cells::ABSENT][..least] } else { found } {
            from_a.push(row);
            from_b.push(partner);
        }
    }
    Ok((from_a, from_b))
}
