use std::collections::BTreeMap;

use proptest::prelude::*;

use super::*;
use crate::kernels::exec::monitor::{Strict, Unwatched};
use crate::kernels::stats::random::Random;

const DEFAULTS: Settings = Settings {
    support: 0.01,
    confidence: 0.5,
    max_len: None,
    max_consequent: None,
    method: Method::Eclat,
};
const METHODS: [Method; 4] = [Method::Eclat, Method::Apriori, Method::FpGrowth, Method::Dhp];

fn run(
    rows: &[Vec<u32>],
    settings: Settings,
    monitor: &dyn Monitor,
) -> Result<Associations, Error> {
    let mut offsets = vec![0];
    rows.iter().for_each(|row| offsets.push(offsets[offsets.len() - 1] + row.len()));
    let items = rows.concat();
    let distinct_items = items.iter().max().map_or(0, |&most| most as usize + 1);
    fit(Baskets { offsets: &offsets, items: &items, distinct_items }, settings, monitor)
}

/// Every way to put the items on two sides, keeping their order.
fn divisions(items: &[u32]) -> impl Iterator<Item = [Vec<u32>; 2]> {
    (0..1u32 << items.len()).map(|mask| {
        let side =
            |bit| (0..items.len()).filter(|i| mask >> i & 1 == bit).map(|i| items[i]).collect();
        [side(0), side(1)]
    })
}

/// Counts every subset of every basket, and applies the thresholds, given in percent, in integers.
fn compare_with_brute_force(rows: &[Vec<u32>], percents: [usize; 2], limits: [Option<usize>; 2]) {
    let [support, confidence] = percents;
    let [max_len, max_consequent] = limits.map(|limit| limit.unwrap_or(usize::MAX));
    let mut counts = BTreeMap::new();
    for mut row in rows.iter().cloned() {
        row.sort_unstable();
        row.dedup();
        divisions(&row).for_each(|[set, _]| *counts.entry(set).or_insert(0) += 1);
    }
    counts.retain(|set, count| {
        (1..=max_len).contains(&set.len()) && 100 * *count >= support * rows.len()
    });
    let mut sets: Vec<(&[u32], usize)> =
        counts.iter().map(|(set, &count)| (&set[..], count)).collect();
    sets.sort_by_key(|&(set, count)| (set.len(), usize::MAX - count));
    let position: BTreeMap<&[u32], u32> = sets.iter().map(|each| each.0).zip(0..).collect();

    let mut rules = Vec::new();
    for &(set, count) in &sets {
        for [left, right] in divisions(set) {
            let is_allowed = !left.is_empty() && (1..=max_consequent).contains(&right.len());
            if is_allowed && 100 * count >= confidence * counts[&left] {
                let [antecedent, consequent, itemset] =
                    [&left, &right, set].map(|set| position[set]);
                rules.push((
                    count,
                    counts[&left] * counts[&right],
                    Rule { antecedent, consequent, itemset },
                ));
            }
        }
    }
    rules.sort_by(|a, b| (b.0 * a.1, b.0, a.2).cmp(&(a.0 * b.1, a.0, b.2)));

    let [support, confidence] = percents.map(|percent| percent as f64 / 100.0);
    let [max_len, max_consequent] = limits;
    for method in METHODS {
        let settings = Settings { support, confidence, max_len, max_consequent, method };
        let Associations { itemsets, rules: found } = run(rows, settings, &Unwatched).unwrap();
        let listed =
            (0..itemsets.len()).map(|set| (itemsets.items_of(set), itemsets.counts[set] as usize));
        assert_eq!(listed.collect::<Vec<_>>(), sets, "{method:?}");
        assert_eq!(found, rules.iter().map(|each| each.2).collect::<Vec<_>>(), "{method:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Few distinct items make dense baskets, and many make sparse ones.
    #[test]
    fn agrees_with_brute_force(
        rows in prop_oneof![1..20u32, 20..250u32].prop_flat_map(|items| {
            prop::collection::vec(prop::collection::vec(0..items, 0..7), 0..150)
        }),
        support in prop_oneof![0..4usize, 0..=100usize],
        confidence in (0..=20usize).prop_map(|step| 5 * step),
        limits in prop::array::uniform2(prop::option::of(0..5usize)),
    ) {
        compare_with_brute_force(&rows, [support, confidence], limits);
    }
}

#[test]
fn long_sets_of_large_codes_are_in_order() {
    let rows = [(0..7).map(|item| 70_000 - 9_000 * item).collect(), vec![70_000, 3]];
    compare_with_brute_force(&rows, [0, 60], [None, None]);
}

#[test]
fn every_exact_share_admits_its_count() {
    for baskets in 1..300 {
        for count in 1..=baskets {
            let fraction = f64::from(count) / f64::from(baskets);
            assert_eq!(least_count(fraction, baskets as usize), count);
            assert_eq!(least_count(fraction.next_down(), baskets as usize), count);
            assert_eq!(least_count(fraction.next_up(), baskets as usize), count + 1);
        }
    }
}

#[test]
fn measures_match_a_count_by_hand() {
    let rows = [vec![vec![0, 1]; 3], vec![vec![0]; 2], vec![vec![1]], vec![vec![]; 4]].concat();
    let Associations { itemsets, rules } =
        run(&rows, Settings { confidence: 0.6, ..DEFAULTS }, &Unwatched).unwrap();
    assert_eq!(
        rules.iter().map(|rule| rule.confidence(&itemsets)).collect::<Vec<_>>(),
        [0.6, 0.75]
    );
    assert_eq!([itemsets.support(2), itemsets.cross_support(2)], [0.3, 0.8]);
    assert_eq!(rules[0].lift(&itemsets), 1.5);
    assert!((rules[0].interest_support(&itemsets) - 0.45f64.sqrt()).abs() < 1e-15);
}

#[test]
fn every_method_keeps_to_the_budget() {
    let monitor = Strict::with_budget(1e6);
    let all_but = |gap| (0..40).filter(|&item| item != gap).collect();
    let rows = [(0..10).map(all_but).collect(), vec![vec![60, 61]; 90]].concat();
    for method in METHODS {
        let found = run(&rows, Settings { support: 0.05, method, ..DEFAULTS }, &monitor);
        assert_eq!(found, Err(Error::TooMany { of: Stage::Itemsets, support: Some(0.15) }));
    }
}

#[test]
fn an_exploding_search_names_a_support_that_would_do() {
    let monitor = Strict::with_budget(4e6);
    for (kit, of) in [(60, Stage::Itemsets), (12, Stage::Rules)] {
        let rows = [vec![(0..kit).collect(); 10], vec![vec![60, 61]; 90]].concat();
        assert_eq!(run(&rows, DEFAULTS, &monitor), Err(Error::TooMany { of, support: Some(0.15) }));
        assert_eq!(run(&rows[..10], DEFAULTS, &monitor), Err(Error::TooMany { of, support: None }));
    }
    let pairs_only = Settings { max_len: Some(2), ..DEFAULTS };
    assert_eq!(run(&[(0..60).collect()], pairs_only, &monitor).unwrap().itemsets.len(), 60 + 1770);
    let too_many = Error::TooMany { of: Stage::Itemsets, support: None };
    assert_eq!(run(&[(0..600).collect()], pairs_only, &monitor), Err(too_many));
}

#[test]
fn threads_do_not_change_the_result() {
    let mut random = Random::new(1);
    for (items, support) in [(25, 0.004), (150, 0.0005)] {
        let mut basket = || (0..9).map(|_| random.below(items) as u32).collect();
        let rows: Vec<Vec<u32>> = (0..6000).map(|_| basket()).collect();
        let [one, two] = [1, 2].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let settings = Settings { support, confidence: 0.25, ..DEFAULTS };
            pool.install(|| run(&rows, settings, &Unwatched)).unwrap()
        });
        assert!(one == two && one.rules.len() > itemsets::PARALLEL_LENGTH);
    }
}

#[test]
fn stops_when_asked() {
    let monitor = Strict::STOPPED;
    for method in METHODS {
        let found = run(&[vec![0, 1]], Settings { method, ..DEFAULTS }, &monitor);
        assert_eq!(found, Err(Error::Halted(Halt::Interrupted)));
    }
}
