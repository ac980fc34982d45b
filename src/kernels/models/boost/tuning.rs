//! Chooses the rounds, the rate and the size of the trees, by the loss on rows that are held out.
//!
//! The search takes long steps, and so few rounds. The fit itself then goes as far in shorter ones.

use super::booster::{Booster, Problem};
use super::loss::Loss;
use super::{Open, Settings, Validation};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::stats::random::Random;

const SEARCH_RATE: f64 = 0.2;
/// The furthest that a search goes, as rounds times rate.
const REACH: f64 = 100.0;
const MOST_ROUNDS: usize = 5000;
/// The leaves that a tree may be given.
const SIZES: [usize; 4] = [2, 4, 10, 31];
/// Trees of one split see no interaction at all, so they must lower the loss by this share.
const STUMPS_MARGIN: f64 = 0.02;
/// Rows are dealt into so many parts, or into more if a part would be larger than it need be.
const PARTS: usize = 4;
const LARGEST_PART: usize = 100_000;
/// Parts are held out in turn until so many rows have been.
const ENOUGH_HELD_OUT: usize = 4000;
/// A fall in the loss by less than this share is no reason to go on.
const TOLERANCE: f64 = 1e-3;

#[derive(Clone)]
struct Fold {
    /// Of the rows, with 0 for those that it holds out.
    weights: Vec<f64>,
    held_rows: usize,
    held_weight: f64,
}

/// How far some settings got.
#[derive(Clone, Copy)]
struct Outcome {
    settings: Settings,
    loss: f64,
}

pub fn choose(
    problem: Problem,
    mut settings: Settings,
    open: Open,
    random: &mut Random,
    monitor: &dyn Monitor,
) -> Result<(Settings, Option<Validation>), Halt> {
    let Problem { binned, loss, rows, .. } = problem;
    if open.rate {
        settings.rate = SEARCH_RATE;
    }
    if open.min_leaf {
        let fewest = rows.ilog10().clamp(1, 3) as usize;
        settings.min_leaf = (rows / 100).max(fewest).min(settings.min_leaf);
    }
    if open.ridge {
        // A few rows' worth of hessian.
        settings.ridge = if let Loss::Log(_) = loss { 1.0 } else { 3.0 };
    }
    let parts = PARTS.max(rows / LARGEST_PART);
    let count = (ENOUGH_HELD_OUT * parts).div_ceil(rows).min(parts);
    let folds_size = 8.0 * count as f64 * binned.rows as f64;
    monitor.reserve(folds_size + Booster::size(&problem, &settings, count))?;
    let folds = deal(&problem, parts, count, random);
    // Every size gets the same draws, so that less of a difference is chance.
    let random = random.fork();
    let run = |leaves, to_beat| {
        run(problem, Settings { leaves, ..settings }, &folds, to_beat, random.clone(), monitor)
    };
    let best = if open.leaves { climb(rows, run)? } else { run(settings.leaves, f64::INFINITY)? };

    // Shorter steps gain about 1%, which is worth their time where that is little.
    let finer = match problem.work() {
        _ if !open.rate => 1.0,
        ..500_000 => 4.0,
        500_000..20_000_000 => 2.0,
        _ => 1.0,
    };
    // With the held-out rows there is more to learn.
    let further = 1.0 + 1.0 / parts as f64;
    let rounds = ((best.settings.rounds as f64 * finer * further).round() as usize).max(1);
    let validation = Validation {
        folds: folds.iter().filter(|fold| fold.held_rows > 0).count(),
        rows: folds.iter().map(|fold| fold.held_rows).sum(),
        loss: best.loss / folds.iter().map(|fold| fold.held_weight).sum::<f64>(),
    };
    let settings = Settings { rounds, rate: settings.rate / finer, ..best.settings };
    Ok((settings, (validation.rows > 0).then_some(validation)))
}

/// The best of the `SIZES` that is reached from one that suits so many rows: upwards while that
/// helps, or else downwards.
fn climb(rows: usize, run: impl Fn(usize, f64) -> Result<Outcome, Halt>) -> Result<Outcome, Halt> {
    let first = match rows {
        ..2000 => 1,
        2000..20_000 => 2,
        20_000..200_000 => 3,
        _ => return run(SIZES[3], f64::INFINITY),
    };
    let mut best = run(SIZES[first], f64::INFINITY)?;
    let mut improves = |leaves: usize| {
        let to_beat = best.loss * if leaves == 2 { 1.0 - STUMPS_MARGIN } else { 1.0 };
        let outcome = run(leaves, to_beat)?;
        best = if outcome.loss < to_beat { outcome } else { best };
        Ok::<_, Halt>(outcome.loss < to_beat)
    };
    let mut size = first;
    while size + 1 < SIZES.len() && improves(SIZES[size + 1])? {
        size += 1;
    }
    while (1..=first).contains(&size) && improves(SIZES[size - 1])? {
        size -= 1;
    }
    Ok(best)
}

/// Boosts all folds side by side, until their loss has stopped falling or falls too slowly ever to
/// reach `to_beat`.
fn run(
    problem: Problem,
    settings: Settings,
    folds: &[Fold],
    to_beat: f64,
    mut random: Random,
    monitor: &dyn Monitor,
) -> Result<Outcome, Halt> {
    let weights = folds.iter().map(|fold| Some(&fold.weights[..]));
    let mut booster = Booster::new(problem, settings, weights, &mut random);
    let most = ((REACH / settings.rate) as usize).min(MOST_ROUNDS);
    let mut best = Outcome { settings: Settings { rounds: 0, ..settings }, loss: booster.loss() };
    // The least loss so far, after each round.
    let mut least = vec![best.loss];
    // A loss that nears 0 keeps falling by a large share of itself. The dearer a round, the more
    // a fall must also count beside the first loss.
    let thrift = (problem.work() as f64 / 1e6).clamp(0.01, 1.0);
    for round in 1..=most {
        booster.round(monitor)?;
        monitor.report(round, most, None);
        if booster.loss() < best.loss {
            best =
                Outcome { settings: Settings { rounds: round, ..settings }, loss: booster.loss() };
        }
        least.push(best.loss);
        let patience = (most / 40).max(5) + round / 5;
        let Some(then) = round.checked_sub(patience) else { continue };
        let fall = least[then] - best.loss;
        let in_reach = fall * (most - round) as f64 / patience as f64;
        if fall <= TOLERANCE * (best.loss + thrift * least[0]) || best.loss - in_reach > to_beat {
            break;
        }
    }
    Ok(best)
}

/// Deals each class's rows into so many `parts`, and makes a fold that holds out each of the first
/// `count`. The only row of a class is never held out.
fn deal(problem: &Problem, parts: usize, count: usize, random: &mut Random) -> Vec<Fold> {
    let rows = problem.binned.rows;
    let weights = problem.weights.map_or_else(|| vec![1.0; rows], <[f64]>::to_vec);
    let (classes, class): (usize, &dyn Fn(usize) -> usize) = match &problem.loss {
        Loss::Log(classes) => (classes.count, &|row| classes.codes[row] as usize),
        _ => (1, &|_| 0),
    };
    let live = || (0..rows).filter(|&row| problem.weights.is_none_or(|all| all[row] > 0.0));
    let mut sizes = vec![0; classes];
    live().for_each(|row| sizes[class(row)] += 1);
    let mut folds = vec![Fold { weights, held_rows: 0, held_weight: 0.0 }; count];
    let mut decks = vec![Vec::new(); classes];
    for row in live().filter(|&row| sizes[class(row)] > 1) {
        let deck = &mut decks[class(row)];
        if deck.is_empty() {
            *deck = random.permutation(parts);
        }
        if let Some(fold) = deck.pop().and_then(|part| folds.get_mut(part)) {
            fold.held_rows += 1;
            fold.held_weight += std::mem::take(&mut fold.weights[row]);
        }
    }
    folds
}
