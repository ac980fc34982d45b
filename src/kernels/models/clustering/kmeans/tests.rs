//! Against Lloyd's method written plainly, and against cases worked by hand.

use ndarray::{Array2, array, s};

use super::*;
use crate::kernels::exec::monitor::{Strict, Unwatched};
use crate::kernels::exec::parallel::testing::on_threads;
use crate::kernels::fixtures::normal;
use crate::kernels::geometry::distances::{Metric, pairwise};
use crate::kernels::geometry::neighbors::brute_force::BruteForce;

const DRAWN: [Start; 3] = [Start::PlusPlus, Start::Random, Start::Farthest];

fn draw(shape: (usize, usize), cell: fn(&mut Random) -> f64) -> Array2<f64> {
    let mut random = Random::new(1);
    Array2::from_shape_simple_fn(shape, || cell(&mut random))
}

fn drawn(x: &Array2<f64>, k: usize, start: Start) -> Result<KMeans, Error> {
    let settings = Settings { k, start, restarts: 4, iterations: None };
    fit(x.view(), &settings, &mut Random::new(2), &Unwatched)
}

/// Also checks what holds for every fit: the labels are the predictions, and all are used in order.
fn given(x: &Array2<f64>, start: Array2<f64>, iterations: Option<usize>) -> KMeans {
    let k = start.nrows();
    let settings = Settings { k, start: Start::Given(start), restarts: 1, iterations };
    let model = fit(x.view(), &settings, &mut Random::new(2), &Unwatched).unwrap();
    assert_eq!(model.predict(x.view(), &Unwatched).unwrap(), model.labels);
    assert!((0..k).map(|label| model.labels.iter().position(|&l| l == label).unwrap()).is_sorted());
    model
}

/// The labels, in the starting order of the centres, and the inertia after each round.
fn plain_lloyd(x: &Array2<f64>, mut centers: Array2<f64>) -> (Vec<usize>, Vec<f64>) {
    let square = |centers: &Array2<f64>, at: usize, label: usize| -> f64 {
        x.row(at).iter().zip(centers.row(label)).map(|(a, b)| (a - b) * (a - b)).sum()
    };
    let (rows, k) = (0..x.nrows(), centers.nrows());
    let (mut labels, mut history) = (Vec::new(), Vec::new());
    loop {
        let nearest = |at| {
            (0..k).min_by(|&a, &b| square(&centers, at, a).total_cmp(&square(&centers, at, b)))
        };
        let previous = std::mem::replace(&mut labels, rows.clone().filter_map(nearest).collect());
        for label in 0..k {
            let members: Vec<usize> = rows.clone().filter(|&at| labels[at] == label).collect();
            centers.row_mut(label).assign(&x.select(Axis(0), &members).mean_axis(Axis(0)).unwrap());
        }
        history.push(rows.clone().map(|at| square(&centers, at, labels[at])).sum());
        if labels == previous {
            return (labels, history);
        }
    }
}

#[test]
fn takes_exactly_the_steps_of_lloyd() {
    let cells: [fn(&mut Random) -> f64; 4] = [
        Random::normal,
        |random| 1e30 * random.normal(),
        |random| 1e-9 * random.uniform(),
        |random| random.normal() / random.normal().powi(2),
    ];
    for (shape, k) in [((2500, 2), 5), ((400, 11), 19), ((50, 1), 1)] {
        for x in cells.map(|cell| draw(shape, cell)) {
            let start = x.slice(s![..k, ..]).to_owned();
            let (labels, history) = plain_lloyd(&x, start.clone());
            let model = given(&x, start, None);
            assert!(labels.iter().map(|&label| model.precedence[label]).eq(model.labels.clone()));
            assert_eq!(model.iterations(), history.len());
            assert!(model.history.iter().zip(&history).all(|(a, b)| (a / b - 1.0).abs() < 1e-9));
            assert!((model.inertia / history[history.len() - 1] - 1.0).abs() < 1e-12);
        }
    }
}

#[test]
fn a_cap_stops_after_the_averaging() {
    let x = array![[1.0], [2.0], [3.0], [4.0], [8.0], [9.0], [10.0]];
    let model = given(&x, array![[2.0], [1.0]], Some(1));
    assert_eq!((model.iterations(), model.inertia), (1, 38.0));
    assert_eq!(model.centers, array![[1.0], [6.0]]);
}

#[test]
fn a_tie_goes_to_the_centre_that_was_given_first() {
    let model = given(&array![[0.0], [2.0], [6.0]], array![[3.0], [1.0]], None);
    assert_eq!((model.labels, model.centers), (vec![0, 1, 1], array![[0.0], [4.0]]));
}

#[test]
fn empty_clusters_are_reseeded() {
    let x = draw((200, 3), Random::normal);
    given(&x, Array2::zeros((6, 3)), None);
    given(&x, Array2::from_elem((6, 3), 1e6), Some(1));
    // The middle cluster loses both its rows to the first averages.
    given(&array![[0.0], [1.0], [9.0], [10.0]], array![[-4.0], [5.0], [14.0]], Some(1));
}

#[test]
fn k_may_reach_the_distinct_rows_but_not_pass_them() {
    let x = array![[0.1, 0.0], [0.1, -0.0], [0.1, 0.0], [1e9, 0.3], [0.7, 0.3], [1e9, 0.3]];
    for start in DRAWN {
        let model = drawn(&x, 3, start.clone()).unwrap();
        assert_eq!((model.labels, model.inertia), (vec![0, 0, 0, 1, 2, 1], 0.0));
        assert_eq!(drawn(&x, 4, start), Err(Error::TooFewDistinctRows { distinct: 3 }));
    }
    assert_eq!(drawn(&Array2::ones((5, 2)), 1, Start::PlusPlus).unwrap().inertia, 0.0);
}

#[test]
fn spread_out_starts_find_distant_groups_far_from_the_origin() {
    let mut x = draw((3000, 2), Random::normal) + 1e12;
    x.indexed_iter_mut().for_each(|((at, _), cell)| *cell += (at % 8) as f64 * 50.0);
    for start in [Start::PlusPlus, Start::Farthest] {
        assert!(drawn(&x, 8, start).unwrap().labels.into_iter().eq((0..3000).map(|at| at % 8)));
    }
}

#[test]
fn the_threads_do_not_matter() {
    let x = draw((4500, 20), |random| random.normal().powi(3));
    for start in DRAWN {
        let run = |threads| on_threads(threads, || drawn(&x, 7, start.clone()).unwrap());
        assert_eq!(run(1), run(2));
    }
}

#[test]
fn extreme_units_and_interruptions_are_errors() {
    let x = draw((50, 2), Random::normal);
    for unit in [1e200, 1e-200] {
        assert_eq!(drawn(&(&x * unit), 2, Start::Random), Err(Error::OutOfRange));
    }
    let settings = Settings { k: 2, start: Start::Random, restarts: 1, iterations: None };
    let stopped = fit(x.view(), &settings, &mut Random::new(2), &Strict::STOPPED);
    assert_eq!(stopped, Err(Halt::Interrupted.into()));
}

#[test]
fn the_quantized_filter_misses_no_row_that_a_new_centre_would_take() {
    let x = normal(1003, 5, 1) / normal(1003, 5, 2) + 1e9;
    let distances = pairwise(x.view(), x.view(), Metric::Euclidean, &Unwatched).unwrap();
    let squares = distances.row(0).mapv(|distance| distance * distance).to_vec();
    let filter = BruteForce::new(x.view(), Metric::Euclidean, &Unwatched).unwrap();
    let centers: Vec<_> = (0..6).map(|at| row(x.view(), at)).collect();
    let pairs = vectorized!(simd => filter.closer_candidates(simd, 0, &squares, &centers));
    assert!(pairs.iter().all(|&(center, at)| center < 6 && at < 1003));
    for (center, at) in ndarray::indices((6, 1003)) {
        assert!(distances[[center, at]] > distances[[0, at]] || pairs.contains(&(center, at)));
    }
}
