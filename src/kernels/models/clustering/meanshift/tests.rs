use ndarray::{array, s};

use super::*;
use crate::kernels::exec::monitor::{Strict, Unwatched};
use crate::kernels::exec::parallel::testing::on_threads;
use crate::kernels::fixtures::{assert_close, normal, waves};

fn cluster(x: &Array2<f64>, bandwidth: Option<f64>) -> MeanShift {
    fit(x.view(), bandwidth, &Unwatched).unwrap()
}

/// Figures from scikit-learn's `MeanShift`, to 1e-9.
#[test]
fn matches_scikit_learn() {
    let x = waves(60, 2);
    let model = cluster(&x, Some(0.5));
    assert_eq!(model.sizes, [12, 9, 5, 9, 3, 4, 8, 5, 5]);
    assert_close(model.centers.row(1), &[-0.6142200019, 0.7781093236], 1e-9);
    assert_eq!(model.predict(x.view(), &Unwatched).unwrap(), model.labels);

    let model = cluster(&x, None);
    assert_close([&model.bandwidth], &[0.9125196394], 1e-9);
    assert_close(&model.centers, &[0.4655219596, 0.4973403419, -0.4603866604, 0.1663163111], 1e-9);
}

#[test]
fn offsets_units_and_idle_columns_change_nothing() {
    let x = waves(60, 2);
    let mut wide = Array2::ones((60, 15));
    wide.slice_mut(s![.., ..2]).assign(&x);
    for changed in [&x + 1e9, &x * 1e-30, wide] {
        assert_eq!(cluster(&changed, None).labels, cluster(&x, None).labels);
    }
}

#[test]
fn copies_of_a_row_weigh_as_much_as_rows_a_hair_apart() {
    let x = (normal(600, 2, 1) * 1.5).round();
    let (copies, apart) =
        (cluster(&x, Some(1.7)), cluster(&(&x + normal(600, 2, 2) * 1e-11), Some(1.7)));
    assert_eq!(copies.labels, apart.labels);
    assert_close(&copies.centers, &apart.centers, 1e-9);
}

#[test]
fn the_default_bandwidth_is_positive_among_repeated_rows() {
    let two_values = Array2::from_shape_fn((20, 1), |(at, _)| (at % 2) as f64);
    for (x, clusters) in [(two_values, 2), (Array2::ones((9, 2)), 1), (array![[4.0]], 1)] {
        let model = cluster(&x, None);
        assert!(model.bandwidth > 0.0);
        assert_eq!(model.sizes.len(), clusters);
    }
}

#[test]
fn threads_change_nothing_and_it_can_be_interrupted() {
    let x = normal(2500, 2, 1);
    assert_eq!(on_threads(1, || cluster(&x, Some(0.2))), on_threads(2, || cluster(&x, Some(0.2))));
    assert_eq!(fit(x.view(), Some(1.0), &Strict::STOPPED), Err(Halt::Interrupted.into()));
}
