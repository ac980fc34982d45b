use ndarray::{Array2, array};

use super::*;
use crate::kernels::exec::monitor::{Halt, Strict, Unwatched};
use crate::kernels::fixtures::{assert_close, normal, waves};
use crate::kernels::geometry::distances::{Metric, pairwise};

const LINKAGES: [Linkage; 4] =
    [Linkage::Ward, Linkage::Single, Linkage::Complete, Linkage::Average];

fn euclidean(k: usize, linkage: Linkage) -> Settings {
    Settings { cut: Cut::Clusters(k), linkage, measure: Measure::EUCLIDEAN }
}

fn cluster(x: &Array2<f64>, k: usize, linkage: Linkage) -> Agglomerative {
    fit(x.view(), &euclidean(k, linkage), &Unwatched).unwrap()
}

fn heights(model: &Agglomerative) -> Vec<f64> {
    model.merges.iter().map(|merge| merge.height).collect()
}

/// The distance of two clusters, from its definition.
fn apart(distances: &Array2<f64>, a: &[usize], b: &[usize], linkage: Linkage) -> f64 {
    let pairs = |a: &[usize], b: &[usize]| -> Vec<f64> {
        a.iter().flat_map(|&i| b.iter().map(move |&j| distances[[i, j]])).collect()
    };
    let scatter = |a: &[usize]| pairs(a, a).iter().map(|d| d * d).sum::<f64>() / a.len() as f64;
    match linkage {
        Linkage::Ward => (scatter(&[a, b].concat()) - scatter(a) - scatter(b)).max(0.0).sqrt(),
        Linkage::Single => pairs(a, b).into_iter().fold(f64::INFINITY, f64::min),
        Linkage::Complete => pairs(a, b).into_iter().fold(0.0, f64::max),
        Linkage::Average => pairs(a, b).iter().sum::<f64>() / (a.len() * b.len()) as f64,
    }
}

#[test]
fn every_merge_joins_a_nearest_pair() {
    for x in [normal(70, 3, 1), normal(70, 2, 2).mapv(f64::round)] {
        let distances = pairwise(x.view(), x.view(), Metric::Euclidean, &Unwatched).unwrap();
        for linkage in LINKAGES {
            let mut nodes: Vec<Vec<usize>> = (0..x.nrows()).map(|at| vec![at]).collect();
            for merge in cluster(&x, 1, linkage).merges {
                let [a, b] = merge.nodes.map(|node| std::mem::take(&mut nodes[node]));
                assert_close([&merge.height], [&apart(&distances, &a, &b, linkage)], 1e-9);
                for other in nodes.iter().filter(|rows| !rows.is_empty()) {
                    let least = [&a, &b].map(|part| apart(&distances, part, other, linkage));
                    assert!(least[0].min(least[1]) >= merge.height - 1e-9, "{linkage:?}");
                }
                assert_eq!(merge.size, a.len() + b.len());
                nodes.push([a, b].concat());
            }
        }
    }
}

/// Figures from SciPy's `linkage`, to 1e-9.
#[test]
fn matches_scipy() {
    let model = cluster(&waves(5, 2), 2, Linkage::Ward);
    assert_close(&heights(&model), &[0.6415999499, 0.7315667487, 1.5829551242, 2.075243418], 1e-9);
    let nodes: Vec<_> = model.merges.iter().map(|merge| merge.nodes).collect();
    assert_eq!(nodes, [[1, 3], [2, 4], [0, 5], [6, 7]]);
    assert_eq!((model.labels, model.sizes), (vec![0, 0, 1, 0, 1], vec![3, 2]));
}

#[test]
fn any_metric_gives_the_tree_of_its_own_matrix() {
    let x = normal(90, 4, 5);
    for metric in [Metric::Euclidean, Metric::Manhattan, Metric::Cosine, Metric::Correlation] {
        let distances = pairwise(x.view(), x.view(), metric, &Unwatched).unwrap();
        for &linkage in &LINKAGES[1..] {
            let tree = |x: &Array2<f64>, measure| {
                fit(x.view(), &Settings { measure, ..euclidean(3, linkage) }, &Unwatched).unwrap()
            };
            assert_eq!(tree(&x, Measure::By(metric)), tree(&distances, Measure::Precomputed));
        }
    }
}

#[test]
fn ties_still_give_exactly_k_clusters() {
    let ladder = Array2::from_shape_fn((40, 1), |(at, _)| at as f64);
    for x in [ladder, Array2::ones((40, 2)), array![[3.0]]] {
        for (linkage, k) in LINKAGES.into_iter().flat_map(|l| (1..=x.nrows()).map(move |k| (l, k)))
        {
            assert_eq!(cluster(&x, k, linkage).sizes.len(), k);
        }
    }
}

#[test]
fn an_offset_changes_nothing() {
    let far = normal(200, 3, 3) + 1e12;
    for linkage in LINKAGES {
        assert_eq!(cluster(&far, 4, linkage), cluster(&(&far - 1e12), 4, linkage));
    }
}

#[test]
fn gives_up_when_it_must() {
    let x = normal(100, 2, 4);
    for linkage in LINKAGES {
        let settings = euclidean(2, linkage);
        assert_eq!(fit(x.view(), &settings, &Strict::STOPPED), Err(Halt::Interrupted.into()));
        assert_eq!(fit((&x * 1e200).view(), &settings, &Unwatched), Err(Error::OutOfRange));
        let is_lean = matches!(linkage, Linkage::Ward | Linkage::Single);
        assert_eq!(fit(x.view(), &settings, &Strict::with_budget(1e4)).is_ok(), is_lean);
    }
}
