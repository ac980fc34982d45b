use ndarray::array;

use super::*;
use crate::kernels::exec::monitor::{Strict, Unwatched};
use crate::kernels::exec::parallel::testing::on_threads;
use crate::kernels::fixtures::normal;
use crate::kernels::geometry::distances::{Metric, pairwise};

fn cluster(x: &Array2<f64>, eps: f64, min_points: usize) -> Dbscan {
    fit(x.view(), &Settings { eps, min_points }, &Unwatched).unwrap()
}

/// The labels, from the distances of all pairs.
fn by_definition(x: &Array2<f64>, eps: f64, min_points: usize) -> Vec<Option<usize>> {
    let distances = &pairwise(x.view(), x.view(), Metric::Euclidean, &Unwatched).unwrap();
    let near = |a: usize| (0..x.nrows()).filter(move |&b| distances[[a, b]] <= eps);
    let is_core: Vec<bool> = (0..x.nrows()).map(|a| near(a).count() >= min_points).collect();
    let mut groups = vec![None; x.nrows()];
    for seed in 0..x.nrows() {
        let mut waiting = vec![seed];
        while let Some(a) = waiting.pop() {
            if is_core[a] && groups[a].is_none() {
                groups[a] = Some(seed);
                waiting.extend(near(a));
            }
        }
    }
    let mut numbering = Numbering::new(x.nrows());
    let label = |a| {
        let cores = near(a).filter(|&b| is_core[b]);
        let core = cores.min_by(|&b, &c| distances[[a, b]].total_cmp(&distances[[a, c]]))?;
        Some(numbering.label(groups[core]?))
    };
    (0..x.nrows()).map(label).collect()
}

#[test]
fn matches_the_definition_from_sparse_to_dense() {
    for (columns, reaches) in
        [(1, [0.002, 0.02, 9.0]), (3, [0.25, 0.5, 2.0]), (20, [3.5, 4.0, 6.0])]
    {
        let smooth = normal(1100, columns, 1);
        for x in [smooth.mapv(|cell| (cell * 4.0).round() / 4.0 + 1e9), smooth] {
            for (eps, min_points) in reaches.into_iter().zip([2, 6, 70]) {
                let model = cluster(&x, eps, min_points);
                assert_eq!(model.labels, by_definition(&x, eps, min_points), "{columns} {eps}");
                assert_eq!(model.predict(x.view(), &Unwatched).unwrap(), model.labels);
            }
        }
    }
}

#[test]
fn copies_of_a_row_count_as_neighbours() {
    for (columns, spread, eps, min_points) in
        [(2, 1.5, 1.0, 40), (2, 1.5, 0.5, 9), (14, 0.25, 1.0, 30)]
    {
        let x = (normal(900, columns, 5) * spread).round();
        let model = cluster(&x, eps, min_points);
        assert_eq!(model.labels, by_definition(&x, eps, min_points));
        assert_eq!(model.predict(x.view(), &Unwatched).unwrap(), model.labels);
    }
}

#[test]
fn a_border_row_joins_its_nearest_core() {
    let x = array![[0.0, 1.0, 2.0, 5.0, 14.0, 21.0, 25.0, 26.0, 27.0, 50.0]].reversed_axes();
    let model = cluster(&x, 10.0, 4);
    assert_eq!(model.kinds[3..5], [Kind::Core, Kind::Border]);
    assert_eq!((model.labels[4], model.kinds[9], model.sizes), (Some(1), Kind::Noise, vec![4, 5]));
}

#[test]
fn eps_is_inclusive_however_its_square_rounds() {
    for pair in normal(200, 2, 2).rows() {
        let x = array![[0.0, 0.0], [pair[0], pair[1]]];
        let eps = (pair[0] * pair[0] + pair[1] * pair[1]).sqrt();
        assert_eq!(cluster(&x, eps, 2).sizes, [2]);
        assert_eq!(cluster(&x, eps * (1.0 - 1e-13), 2).labels, [None, None]);
    }
}

#[test]
fn decimals_have_the_neighbours_that_whole_numbers_do() {
    for (seed, offset) in [(1, 0.0), (2, 1e3), (3, 1e8)] {
        let whole = (normal(300, 2, seed) * 15.0).round() + offset;
        let decimals = &whole / 10.0;
        for eps in [1.0, 3.0, 5.0] {
            let model = cluster(&decimals, eps / 10.0, 4);
            assert_eq!(model.kinds, cluster(&whole, eps, 4).kinds);
            assert_eq!(model.predict(decimals.view(), &Unwatched).unwrap(), model.labels);
        }
    }
}

#[test]
fn a_huge_outlier_does_not_widen_eps() {
    assert_eq!(cluster(&array![[0.0], [1.001], [1e18]], 1.0, 2).labels, [None; 3]);
}

#[test]
fn copes_with_extremes() {
    assert_eq!(cluster(&array![[1.0]], 1.0, 1).labels, [Some(0)]);
    assert_eq!(cluster(&Array2::ones((50_000, 2)), 0.0, 5).sizes, [50_000]);
    let (x, settings) = (normal(50, 14, 3), Settings { eps: 1.0, min_points: 5 });
    assert_eq!(cluster(&x, 1e300, 50).sizes, [50]);
    assert_eq!(cluster(&x, 1e300, 51).predict(x.view(), &Unwatched), Ok(vec![None; 50]));
    assert_eq!(fit((&x * 1e200).view(), &settings, &Unwatched), Err(Error::OutOfRange));
    assert_eq!(fit(x.view(), &settings, &Strict::STOPPED), Err(Halt::Interrupted.into()));
}

#[test]
fn threads_change_nothing() {
    let x = normal(20_000, 2, 4);
    assert_eq!(on_threads(1, || cluster(&x, 0.03, 5)), on_threads(3, || cluster(&x, 0.03, 5)));
}
