//! Leaves out what would fall on the same spot, so that a million rows make a small picture. What
//! stands alone always stays.

use foldhash::{HashMap, HashSet};

use crate::kernels::exec::interrupt;
use crate::view::chart::scene::{Point, Rect, point};

/// How much coarser each further try is.
const GROWTH: f64 = 1.4;

/// At most `most` of the points, each with the number of neighbours that it stands for.
pub fn points(points: Vec<Point>, most: usize) -> Vec<(Point, usize)> {
    let mut kept: Vec<(Point, usize)> = points.into_iter().map(|at| (at, 1)).collect();
    let mut size = 1.0;
    while kept.len() > most.max(4) {
        let mut places = HashMap::default();
        let mut merged: Vec<(Point, usize)> = Vec::new();
        for (step, (at, count)) in kept.into_iter().enumerate() {
            interrupt::at_step(step);
            let place = *places.entry(square(at, size)).or_insert(merged.len());
            match merged.get_mut(place) {
                Some((_, total)) => *total += count,
                None => merged.push((at, count)),
            }
        }
        (kept, size) = (merged, size * GROWTH);
    }
    kept
}

/// Runs with about `most` vertices in all. Each narrow column keeps its highest and lowest.
pub fn lines(mut runs: Vec<Vec<Point>>, most: usize) -> Vec<Vec<Point>> {
    let is_few = |runs: &[Vec<Point>]| runs.iter().map(Vec::len).sum::<usize>() <= most;
    let is_forward = |run: &Vec<Point>| {
        run.is_sorted_by(|a, b| a.x <= b.x) || run.is_sorted_by(|a, b| a.x >= b.x)
    };
    for width in [0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0] {
        if is_few(&runs) {
            return runs;
        }
        for run in &mut runs {
            interrupt::checkpoint();
            if is_forward(run) {
                *run = extremes_by_column(run, width);
            } else if width <= 4.0 {
                run.dedup_by(|next, kept| next.distance(*kept) < width);
            }
        }
    }
    if is_few(&runs) {
        return runs;
    }
    let pieces = runs.iter().flat_map(|run| {
        let alone = (run.len() == 1).then(|| [run[0]; 2]);
        run.windows(2).map(|pair| [pair[0], pair[1]]).chain(alone)
    });
    segments(pieces.collect(), most / 2).into_iter().map(Vec::from).collect()
}

fn extremes_by_column(run: &[Point], width: f64) -> Vec<Point> {
    let mut kept = Vec::new();
    for column in run.chunk_by(|a, b| (a.x / width) as i32 == (b.x / width) as i32) {
        let by_height = |&a: &usize, &b: &usize| column[a].y.total_cmp(&column[b].y);
        let (top, bottom) =
            ((0..column.len()).min_by(by_height), (0..column.len()).max_by(by_height));
        let mut places = [0, top.unwrap_or(0), bottom.unwrap_or(0), column.len() - 1];
        places.sort_unstable();
        kept.extend(places.map(|place| column[place]));
    }
    kept.dedup();
    kept
}

/// Of segments whose ends nearly coincide, the first.
pub fn segments(mut segments: Vec<[Point; 2]>, most: usize) -> Vec<[Point; 2]> {
    let mut size = 1.0;
    while segments.len() > most.max(16) {
        let mut seen = HashSet::default();
        let mut steps = interrupt::steps(segments.len());
        segments.retain(|ends| {
            steps.next().is_some() && seen.insert(ends.map(|end| square(end, size)))
        });
        size *= if segments.len() > 16 * most { 2.0 * GROWTH } else { GROWTH };
    }
    segments
}

/// Bars thinner than a pixel merge with those that share it.
pub fn bars(rects: Vec<Rect>, most: usize) -> Vec<Rect> {
    if rects.len() <= most {
        return rects;
    }
    let (mut merged, mut places) = (Vec::<Rect>::new(), HashMap::default());
    for (step, rect) in rects.into_iter().enumerate() {
        interrupt::at_step(step);
        let key = match (rect.width() < 1.0, rect.height() < 1.0) {
            (true, _) if rect.width() <= rect.height() => [rect.left, -1.0, -1.0, -1.0],
            (_, true) => [-1.0, rect.top, -1.0, -1.0],
            _ => [rect.left, rect.top, rect.right, rect.bottom],
        };
        let place = *places.entry(key.map(|edge| edge as i32)).or_insert(merged.len());
        match merged.get_mut(place) {
            Some(known) => *known = known.union(rect),
            None => merged.push(rect),
        }
    }
    merged
}

/// One slice for each column of pixels, as tall as all of that column's. Beside a gap, the column's
/// own outermost slice is kept too, so that a step does not become a slope.
pub fn slices(slices: &[[Point; 2]]) -> Vec<[Point; 2]> {
    let merge = |column: &[[Point; 2]]| {
        let rects = column.iter().map(|&[a, b]| Rect::between(a, b));
        let rect = rects.reduce(Rect::union)?;
        Some([point(rect.left, rect.top), point(rect.left, rect.bottom)])
    };
    let pixel = |slice: &[Point; 2]| slice[0].x as i32;
    let mut kept = Vec::new();
    for run in slices.chunk_by(|a, b| pixel(a).abs_diff(pixel(b)) <= 1) {
        let columns = run.chunk_by(|a, b| pixel(a) == pixel(b)).filter_map(merge);
        match run {
            [first, .., last] => {
                kept.extend(merge(&[*first]).into_iter().chain(columns).chain(merge(&[*last])))
            }
            _ => kept.extend(columns),
        }
    }
    kept
}

fn square(at: Point, size: f64) -> (i32, i32) {
    ((at.x / size) as i32, (at.y / size) as i32)
}
