use ndarray::{Array1, Array2, Axis, array, aview1};

use super::*;
use crate::kernels::exec::monitor::{Strict, Unwatched};
use crate::kernels::exec::parallel::testing::on_threads;
use crate::kernels::fixtures::{assert_close, normal};
use crate::kernels::stats::moments::Classes;

const FULL: Settings = Settings { depth: None, min_leaf: 1 };

fn classify(x: &Features, y: Classes, limits: Settings, on: &dyn Monitor) -> Result<Tree, Halt> {
    Ok(fit(x, Outcomes::Classes(y), None, limits, Pruning::Cost(0.0), on)?.0)
}

fn regress(x: &Features, y: &[f64], limits: Settings, on: &dyn Monitor) -> Result<Tree, Halt> {
    Ok(fit(x, Outcomes::Numbers(y), None, limits, Pruning::Cost(0.0), on)?.0)
}

/// With a 0/1 column for each class, this is Gini's index times the rows.
fn squared_error(targets: &Array2<f64>, rows: &[usize]) -> f64 {
    targets.select(Axis(0), rows).var_axis(Axis(0), 0.0).sum() * rows.len() as f64
}

fn assert_splits_are_the_best(
    tree: &Tree,
    x: &Array2<f64>,
    targets: &Array2<f64>,
    min_leaf: usize,
) {
    let mut gains = Array1::<f64>::zeros(x.ncols());
    for (index, node) in tree.nodes.iter().enumerate() {
        let rows =
            Vec::from_iter((0..x.nrows()).filter(|&i| tree.path(x.row(i)).any(|n| n == index)));
        let error = squared_error(targets, &rows);
        assert_close(&[node.impurity * node.rows as f64], &[error], 1e-12);
        assert_close(
            tree.values.row(index),
            &targets.select(Axis(0), &rows).mean_axis(Axis(0)).unwrap(),
            1e-12,
        );
        let gain = |column: usize, threshold: f64| {
            let sides: (Vec<_>, Vec<_>) =
                rows.iter().partition(|&&row| x[[row, column]] <= threshold);
            let is_allowed = sides.0.len().min(sides.1.len()) >= min_leaf;
            is_allowed.then(|| {
                error - squared_error(targets, &sides.0) - squared_error(targets, &sides.1)
            })
        };
        let candidates = rows.iter().flat_map(|&row| (0..x.ncols()).map(move |j| (j, x[[row, j]])));
        let best =
            candidates.filter_map(|(column, threshold)| gain(column, threshold)).reduce(f64::max);
        if let Some(Split { column, threshold, .. }) = node.split {
            assert_close(&gain(column, threshold), &best, 1e-10);
            gains[column] += best.unwrap();
        } else {
            assert!(best.is_none() || error < 1e-12);
        }
    }
    assert_close(&tree.importance, &(&gains / gains.sum()), 1e-10);
}

#[test]
fn both_kinds_match_a_search_of_every_cut() {
    let x = (normal(120, 3, 1) * 4.0).round();
    let y = &x.column(1) * 0.3 + normal(120, 1, 2).column(0);
    let codes = Vec::from_iter(y.iter().map(|y| ((y + 1.5) as u32).min(2)));
    let indicators =
        Array2::from_shape_fn((120, 3), |(row, class)| f64::from(codes[row] == class as u32));
    for min_leaf in [1, 7] {
        let (settings, classes) =
            (Settings { depth: None, min_leaf }, Classes { codes: &codes, count: 3 });
        let tree = classify(&Features::numeric(x.view()), classes, settings, &Unwatched).unwrap();
        assert_splits_are_the_best(&tree, &x, &indicators, min_leaf);
        let tree =
            regress(&Features::numeric(x.view()), y.as_slice().unwrap(), settings, &Unwatched)
                .unwrap();
        assert_splits_are_the_best(&tree, &x, &y.clone().insert_axis(Axis(1)), min_leaf);
    }
}

#[test]
fn a_cut_that_gains_nothing_can_lead_to_ones_that_do() {
    let (x, y) = (array![[0., 0.], [0., 1.], [1., 0.], [1., 1.]], [0., 1., 1., 0.]);
    for (depth, leaves) in [(None, 4), (Some(1), 2), (Some(0), 1)] {
        let tree =
            regress(&Features::numeric(x.view()), &y, Settings { depth, min_leaf: 1 }, &Unwatched)
                .unwrap();
        assert_eq!(tree.leaves(), leaves);
    }
}

#[test]
fn extreme_numbers_are_told_apart() {
    let x = array![[f64::MIN], [-0.0], [1f64.next_up()], [1f64.next_up().next_up()], [f64::MAX]];
    for unit in [1e-300, 1.0, 1e300] {
        let y = array![3.0, 1.0, 4.0, 2.0, 5.0] * unit;
        let tree =
            regress(&Features::numeric(x.view()), y.as_slice().unwrap(), FULL, &Unwatched).unwrap();
        let leaves = tree.locate(&Features::numeric(x.view()), &Unwatched).unwrap();
        assert_eq!(tree.values.select(Axis(0), &leaves).column(0), y);
    }
    let bare =
        regress(&Features::numeric(Array2::zeros((2, 0)).view()), &[1.0, 2.0], FULL, &Unwatched)
            .unwrap();
    assert_eq!(bare.values, array![[1.5]]);
}

#[test]
fn a_tree_may_be_as_deep_as_it_has_rows() {
    let (x, codes) = (Array1::range(0.0, 3000.0, 1.0).insert_axis(Axis(1)), [0, 1].repeat(1500));
    let tree = classify(
        &Features::numeric(x.view()),
        Classes { codes: &codes, count: 2 },
        FULL,
        &Unwatched,
    )
    .unwrap();
    assert_eq!(tree.path(aview1(&[3000.0])).count(), 3000);
}

#[test]
fn threads_change_nothing_and_interruption_stops() {
    let (x, y) = (normal(10_000, 8, 1), normal(10_000, 1, 2).column(0).to_vec());
    let run = || {
        regress(
            &Features::numeric(x.view()),
            &y,
            Settings { depth: Some(8), min_leaf: 3 },
            &Unwatched,
        )
        .unwrap()
    };
    assert_eq!(on_threads(1, run), on_threads(2, run));
    assert_eq!(
        regress(&Features::numeric(x.view()), &y, FULL, &Strict::STOPPED),
        Err(Halt::Interrupted)
    );
}

/// A node's rows, and its column and threshold.
type Question = (usize, Option<(usize, f64)>);

/// The questions and figures of a tree, depth first, whatever the order of its nodes.
fn outline(tree: &Tree) -> (Vec<Question>, Vec<f64>) {
    let (mut questions, mut figures, mut pending) = (Vec::new(), tree.importance.clone(), vec![0]);
    while let Some(at) = pending.pop() {
        let Node { rows, impurity, split } = tree.nodes[at];
        questions.push((rows, split.map(|split| (split.column, split.threshold))));
        figures.extend(tree.values.row(at).iter().chain([&impurity]).map(|figure| figure + 100.0));
        pending.extend(split.iter().flat_map(|split| [split.left, split.left + 1]));
    }
    (questions, figures)
}

#[test]
fn level_codes_give_the_tree_of_their_one_hot_columns() {
    let shapes: [&[usize]; 5] = [&[40], &[2], &[25, 1], &[1, 9, 30], &[3, 3]];
    for seed in 0..120 {
        let (mut random, widths) = (Random::new(seed), shapes[seed as usize % 5]);
        let x = Array2::from_shape_fn((150, widths.len()), |(_, feature)| {
            random.below(if widths[feature] == 1 { 4 } else { widths[feature] }) as f64
        });
        let coded = Features::new(x.view(), widths.iter().copied());
        let mut one_hot = Array2::zeros((150, coded.columns()));
        for ((row, feature), &cell) in x.indexed_iter() {
            let is_level = coded.is_categorical(feature);
            one_hot[[row, coded.column_of(feature, row)]] = if is_level { 1.0 } else { cell };
        }
        let dense = Features::numeric(one_hot.view());

        let count = 2 + random.below(3);
        let codes = Vec::from_iter((0..150).map(|_| random.below(count) as u32));
        let tenths = Vec::from_iter(codes.iter().map(|&code| f64::from(code) / 10.0));
        let tailed = Vec::from_iter(x.column(0).iter().map(|x| (x / 3.0).exp() + random.normal()));
        let depth = [None, None, Some(6)][random.below(3)];
        let settings = Settings { depth, min_leaf: [1, 1, 4][random.below(3)] };
        let grow = |features: &Features| {
            [
                classify(features, Classes { codes: &codes, count }, settings, &Unwatched),
                regress(features, &tenths, settings, &Unwatched),
                regress(features, &tailed, settings, &Unwatched),
            ]
            .map(Result::unwrap)
        };
        for (found, expected) in grow(&coded).iter().zip(&grow(&dense)) {
            assert_eq!(outline(found).0, outline(expected).0, "seed {seed}");
            assert_close(&outline(found).1, &outline(expected).1, 1e-10);
            assert_eq!(found.locate(&coded, &Unwatched), found.locate(&dense, &Unwatched));
        }
    }
}

#[test]
fn many_levels_need_no_room_for_one_hot_columns() {
    let (levels, y) = (20_000, normal(40_000, 1, 1).column(0).to_vec());
    let x = Array2::from_shape_fn((40_000, 1), |(row, _)| (row % levels) as f64);
    let tree = regress(&Features::new(x.view(), [levels]), &y, FULL, &Strict::with_budget(1e6));
    assert_eq!(tree.unwrap().leaves(), levels);
}

/// Two numbers and a text of 12 levels, three classes, and a number to predict.
fn mixed_rows(rows: usize, random: &mut Random) -> (Array2<f64>, Vec<u32>, Vec<f64>) {
    let x = Array2::from_shape_simple_fn((rows, 3), || random.below(12) as f64);
    let y = Vec::from_iter(x.outer_iter().map(|x| x[0] / 4.0 + x[2] % 3.0 + random.normal()));
    (x, y.iter().map(|&y| (y as u32 / 2).min(2)).collect(), y)
}

#[test]
fn a_whole_weight_is_the_row_so_many_times() {
    for seed in 0..20 {
        let mut random = Random::new(seed);
        let (mut x, codes, y) = mixed_rows(90, &mut random);
        if seed % 2 == 0 {
            x.slice_mut(ndarray::s![.., ..2]).fill(1.0);
        }
        let weights = Vec::from_iter((0..90).map(|_| random.below(4) as f64));
        let copies = Vec::from_iter((0..90).flat_map(|row| vec![row; weights[row] as usize]));
        let grow = |rows: &[usize], weights: Option<&[f64]>| {
            let (x, (codes, y)): (_, (Vec<u32>, Vec<f64>)) =
                (x.select(Axis(0), rows), rows.iter().map(|&row| (codes[row], y[row])).unzip());
            let features = Features::new(x.view(), [1, 1, 12]);
            [Outcomes::Classes(Classes { codes: &codes, count: 3 }), Outcomes::Numbers(&y)].map(
                |outcomes| {
                    fit(&features, outcomes, weights, FULL, Pruning::Cost(0.003), &Unwatched)
                        .unwrap()
                        .0
                },
            )
        };
        let weighted = grow(&Vec::from_iter(0..90), Some(&weights));
        for (found, expected) in weighted.iter().zip(&grow(&copies, None)) {
            let questions =
                |tree| Vec::from_iter(outline(tree).0.into_iter().map(|(_, asked)| asked));
            assert_eq!(questions(found), questions(expected), "seed {seed}");
            assert_close(&outline(found).1, &outline(expected).1, 1e-10);
            assert_eq!(found.weight(0), expected.weight(0));
        }
    }
}

#[test]
fn pruning_leaves_the_cheapest_of_all_subtrees() {
    fn own_cost(tree: &Tree, node: usize, cost: f64) -> f64 {
        tree.nodes[node].impurity * tree.weight(node) / tree.weight(0) + cost
    }
    fn least_cost(tree: &Tree, node: usize, cost: f64) -> f64 {
        let of_children = |split: Split| {
            least_cost(tree, split.left, cost) + least_cost(tree, split.left + 1, cost)
        };
        own_cost(tree, node, cost).min(tree.nodes[node].split.map_or(f64::INFINITY, of_children))
    }
    let (x, _, y) = mixed_rows(300, &mut Random::new(1));
    let features = Features::new(x.view(), [1, 1, 12]);
    let full = regress(&features, &y, FULL, &Unwatched).unwrap();
    for cost in (0..24).map(|step| 1e-4 * 1.5f64.powi(step)) {
        let (tree, _) =
            fit(&features, Outcomes::Numbers(&y), None, FULL, Pruning::Cost(cost), &Unwatched)
                .unwrap();
        let leaves = (0..tree.nodes.len()).filter(|&node| tree.nodes[node].split.is_none());
        let found: f64 = leaves.map(|leaf| own_cost(&tree, leaf, cost)).sum();
        assert!(tree.is_well_formed());
        assert_close(&[found], &[least_cost(&full, 0, cost)], 1e-12);
    }
}
