//! Every method of search against sorting all the distances, and the votes against sums by hand.

use ndarray::{Array2, array, s};

use super::*;
use crate::kernels::exec::monitor::{Strict, Unwatched};
use crate::kernels::exec::parallel::testing::on_threads;
use crate::kernels::geometry::distances::pairwise;
use crate::kernels::stats::random::Random;

const METRICS: [Metric; 3] = [Metric::Euclidean, Metric::Manhattan, Metric::Cosine];

fn draw(shape: (usize, usize), seed: u64, cell: fn(&mut Random) -> f64) -> Array2<f64> {
    let mut random = Random::new(seed);
    Array2::from_shape_simple_fn(shape, || cell(&mut random))
}

fn search(rows: &Array2<f64>, queries: &Array2<f64>, k: usize, metric: Metric) -> Neighbors {
    let index = Index::new(rows.clone(), metric, &Unwatched).unwrap();
    index.nearest(queries.view(), k, &Unwatched).unwrap()
}

fn assert_exact(rows: &Array2<f64>, queries: &Array2<f64>, k: usize, metric: Metric) {
    let found = search(rows, queries, k, metric);
    let all = pairwise(queries.view(), rows.view(), metric, &Unwatched).unwrap();
    for (query, distances) in all.rows().into_iter().enumerate() {
        let mut order: Vec<usize> = (0..rows.nrows()).collect();
        order.sort_by(|&a, &b| distances[a].total_cmp(&distances[b]));
        assert_eq!(found.rows.row(query).to_vec(), order[..k], "{metric:?} {:?}", rows.dim());
        for (found, &row) in found.distances.row(query).iter().zip(&order) {
            assert!((found - distances[row]).abs() <= 1e-14 * found);
        }
    }
}

#[test]
fn finds_what_sorting_finds() {
    for (rows, columns, k) in
        [(1, 1, 1), (33, 2, 33), (700, 3, 5), (9000, 4, 100), (1, 9, 1), (90, 7, 90), (2500, 41, 7)]
    {
        let queries = draw((21, columns), 2, Random::normal);
        for metric in METRICS {
            assert_exact(&draw((rows, columns), 1, Random::normal), &queries, k, metric);
        }
    }
}

#[test]
fn equal_distances_go_to_the_earlier_row() {
    let level = |random: &mut Random| random.below(3) as f64;
    for (columns, k) in [(1, 3), (3, 9), (3, 200), (12, 9), (12, 200)] {
        let (rows, queries) = (draw((2000, columns), 3, level), draw((10, columns), 4, level));
        assert_exact(&rows, &queries, k, Metric::Euclidean);
        assert_exact(&rows, &queries, k, Metric::Manhattan);
        assert_exact(&Array2::ones((300, columns)), &queries, k, Metric::Euclidean);
    }
}

#[test]
fn copies_of_rows_and_of_queries_change_nothing() {
    let rare = |random: &mut Random| f64::from(random.below(30) == 0);
    for (columns, k) in [(2, 1), (2, 900), (20, 5), (20, 70)] {
        let (rows, queries) = (draw((900, columns), 3, rare), draw((300, columns), 4, rare));
        assert!(Index::new(rows.clone(), Metric::Euclidean, &Unwatched).unwrap().copies.is_some());
        assert_exact(&rows, &queries, k, Metric::Euclidean);
        assert_exact(&rows, &queries, k, Metric::Manhattan);
    }
}

#[test]
fn the_quantized_filter_is_safe_at_any_offset_unit_or_tail() {
    let cells: [fn(&mut Random) -> f64; 5] = [
        |random| 1e9 + random.normal(),
        |random| 1e-30 * random.normal(),
        |random| 1e30 * random.normal(),
        |random| random.normal() / random.normal().powi(2),
        |random| random.below(2) as f64 + 1e-4 * random.normal(),
    ];
    for cell in cells {
        for (metric, columns) in [(Metric::Euclidean, 7), (Metric::Manhattan, 11)] {
            assert_exact(&draw((3000, columns), 5, cell), &draw((60, columns), 6, cell), 6, metric);
        }
    }
}

#[test]
fn neither_the_batch_nor_the_threads_matter() {
    for columns in [3, 20] {
        let rows = draw((9000, columns), 7, Random::normal);
        let queries = draw((150, columns), 8, Random::normal);
        let run = |threads| on_threads(threads, || search(&rows, &queries, 4, Metric::Euclidean));
        let batch = run(1);
        assert_eq!(batch, run(2));
        let alone = search(&rows, &queries.slice(s![77..78, ..]).to_owned(), 4, Metric::Euclidean);
        assert_eq!(alone.distances.row(0), batch.distances.row(77));
    }
}

#[test]
fn extreme_units_and_interruptions_are_errors() {
    for columns in [2, 20] {
        let rows = draw((600, columns), 9, Random::normal);
        let attempt = |unit: f64, monitor: &dyn Monitor| {
            let index = Index::new(&rows * unit, Metric::Euclidean, &Unwatched)?;
            index.nearest((&rows * unit).view(), 2, monitor)
        };
        assert_eq!(attempt(1e200, &Unwatched), Err(Error::OutOfRange));
        assert_eq!(attempt(1e-200, &Unwatched), Err(Error::OutOfRange));
        assert_eq!(attempt(1.0, &Strict::STOPPED), Err(Halt::Interrupted.into()));
    }
}

#[test]
fn votes_follow_the_weighting() {
    let found = Neighbors {
        rows: array![[0, 1, 2], [2, 1, 0]],
        distances: array![[1.0, 2.0, 2.0], [0.0, 0.0, 3.0]],
    };
    for (weighting, expected) in [
        (Weighting::Uniform, [1.0 / 3.0, 1.0 / 3.0]),
        (Weighting::Inverse, [0.5, 0.0]),
        (Weighting::InverseSquare, [2.0 / 3.0, 0.0]),
        (Weighting::InverseOnePlus, [3.0 / 7.0, 1.0 / 9.0]),
        (Weighting::InverseOnePlusSquare, [5.0 / 9.0, 1.0 / 21.0]),
    ] {
        let means = found.means(&[1.0, 0.0, 0.0], weighting);
        let proportions = found.proportions(&[1, 0, 0], 2, weighting);
        for query in 0..2 {
            assert!((means[query] - expected[query]).abs() < 1e-15);
            assert!((proportions[[query, 1]] - expected[query]).abs() < 1e-15);
        }
        assert_eq!(found.weights(weighting)[[0, 0]], means[0]);
    }
    assert_eq!(found.winners(&[1, 0, 0], 2, Weighting::Uniform), [0, 0]);
    assert_eq!(found.winners(&[1, 0, 0], 2, Weighting::Inverse), [1, 0]);
    assert_eq!(found.winners(&[1, 0, 2], 3, Weighting::Uniform), [1, 2]);
}
