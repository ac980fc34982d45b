//! Upper tails of the two-sided Kolmogorov–Smirnov distance.
//!
//! The exact ones follow an empirical cdf step by step, and add up the probability that leaves the
//! band. That is a sum of positive terms, so a tiny tail keeps its digits.

use std::f64::consts::{PI, TAU};

use crate::kernels::stats::special::choose;

/// P(√n·D ≥ x) as n grows.
pub fn limiting_tail(x: f64) -> f64 {
    let terms = (1..=6).map(f64::from);
    match x {
        ..=0.0 => 1.0,
        ..1.0 => {
            let term = |k: f64| (-((2.0 * k - 1.0) * PI / x).powi(2) / 8.0).exp();
            1.0 - TAU.sqrt() * terms.map(term).sum::<f64>() / x
        }
        _ => terms.rev().fold(0.0, |rest, k| 2.0 * (-2.0 * (k * x).powi(2)).exp() - rest),
    }
}

/// P(D ≥ `distance`) for `n` values from a continuous distribution. The work grows as n³.
pub fn one_sample_tail(distance: f64, n: usize) -> f64 {
    // Within the band, the i-th least of n uniform values lies between two times. So at each of
    // those, the count of values so far has a least and a greatest.
    let share = |count: usize| count as f64 / n as f64;
    let limits =
        (1..=n).flat_map(|i| [(share(i) - distance, 0..i), (share(i - 1) + distance, i..n + 1)]);
    let mut limits: Vec<_> = limits.filter(|(time, _)| *time > 0.0 && *time < 1.0).collect();
    limits.sort_by(|a, b| a.0.total_cmp(&b.0));
    let ways: Vec<Vec<f64>> = (0..=n)
        .map(|left| (0..=left).map(|new| choose(left as f64, new as f64)).collect())
        .collect();
    let (mut within, mut now, mut escaped) = (vec![0.0; n + 1], 0.0, 0.0);
    within[0] = 1.0;
    for (time, allowed) in limits {
        let powers = |base: f64| Vec::from_iter((0..=n).map(|power| base.powi(power as i32)));
        let (come, wait) = (powers((time - now) / (1.0 - now)), powers((1.0 - time) / (1.0 - now)));
        let mut next = vec![0.0; n + 1];
        for (count, &chance) in within.iter().enumerate().filter(|&(_, &chance)| chance > 0.0) {
            for (new, ways) in ways[n - count].iter().enumerate() {
                let total = count + new;
                let fate = if allowed.contains(&total) { &mut next[total] } else { &mut escaped };
                *fate += chance * ways * come[new] * wait[n - total];
            }
        }
        (within, now) = (next, time);
    }
    escaped.min(1.0)
}

/// P(D ≥ `distance`) over all ways to part some sorted values into `m` and the rest. The cdfs are
/// compared only after each value that `ends_run`, as the last of its equals.
pub fn two_sample_tail(distance: f64, m: usize, ends_run: &[bool]) -> f64 {
    let n = ends_run.len() - m;
    // D is a whole multiple of 1 / mn.
    let (m, n, gap) = (m.min(n), m.max(n), (distance * (m * n) as f64).round() as usize);
    let (mut within, mut escaped) = (vec![0.0; m + 1], 0.0);
    within[0] = 1.0;
    for (taken, &is_compared) in (1..).zip(ends_run) {
        let left = (m + n + 1 - taken) as f64;
        for i in (0..=m.min(taken)).rev() {
            let by_second = within[i] * (n + 1 + i).saturating_sub(taken) as f64;
            let by_first = if i > 0 { within[i - 1] * (m + 1 - i) as f64 } else { 0.0 };
            within[i] = (by_first + by_second) / left;
            if is_compared && (i * n).abs_diff((taken - i) * m) >= gap {
                escaped += std::mem::take(&mut within[i]);
            }
        }
    }
    escaped.min(1.0)
}
