use super::*;
use crate::kernels::exec::parallel::testing::on_threads;
use crate::kernels::stats::random::Random;

/// Texts with long shared starts, zero bytes, repeats and gaps.
fn awkward(count: usize) -> Vec<Option<String>> {
    const PIECES: [&str; 6] = ["", "a", "\0", "서울", "tickets/2024/", "b"];
    let mut random = Random::new(7);
    let mut below = |bound: usize| (random.uniform() * bound as f64) as usize;
    let mut text = || (below(20) > 0).then(|| (0..below(14)).map(|_| PIECES[below(6)]).collect());
    (0..count).map(|_| text()).collect()
}

/// In runs of uneven sizes, some of them empty.
fn pooled(cells: &[Option<String>]) -> Texts {
    let sizes = [0, 3, 700, 0, 1, cells.len() - 704];
    let (mut rest, mut entries) = (cells.iter(), Vec::new());
    let runs = sizes.map(|size| {
        let mut run = Run::default();
        let entry = |cell: &Option<String>| cell.as_ref().map_or(Texts::MISSING, |x| run.push(x));
        entries.extend(rest.by_ref().take(size).map(entry));
        run
    });
    let texts = Texts::of_runs(entries, &sizes, runs.into());
    assert!(!texts.has_dictionary());
    texts
}

fn cells_of(texts: &Texts) -> Vec<Option<String>> {
    (0..texts.len()).map(|row| texts.str_at(row).map(str::to_owned)).collect()
}

#[test]
fn a_pool_is_coded_as_its_cells_would_be_on_any_thread() {
    let cells = awkward(20_000);
    let expected = Texts::of(&cells);
    let (here, on_workers) = (pooled(&cells), pooled(&cells));
    assert_eq!(cells_of(&here), cells);
    on_threads(4, || parallel::generate(cells.len(), 100, |row| on_workers.codes()[row]));
    for texts in [here, on_workers, pooled(&cells).into_coded()] {
        assert_eq!(texts.codes(), expected.codes());
        assert_eq!(texts.dictionary().as_slice(), expected.dictionary().as_slice());
    }
}

#[test]
fn selections_and_changes_keep_their_cells() {
    let cells = awkward(3000);
    for step in [1, 2, 100] {
        let mut picked =
            pooled(&cells).rearranged(|entries| entries.iter().copied().step_by(step).collect());
        let mut expected: Vec<_> = cells.iter().step_by(step).cloned().collect();
        picked.push(Some("new".into()));
        picked.extend(&pooled(&cells));
        expected.extend([Some("new".to_owned())].into_iter().chain(cells.clone()));
        assert_eq!(cells_of(&picked), expected);
    }
}

#[test]
fn both_forms_are_rewritten_alike() {
    let cells = awkward(9000);
    let tail = |text: &str| text.split_once('b').map(|(_, tail)| tail.to_owned());
    let expected: Vec<_> = cells.iter().map(|cell| tail(cell.as_ref()?)).collect();
    for texts in [pooled(&cells), Texts::of(&cells)] {
        let write = |text: &str, out: &mut String| tail(text).map(|x| out.push_str(&x)).is_some();
        assert_eq!(cells_of(&texts.rewrite(TEXT_COST, || write)), expected);
        assert_eq!(texts.map(None, tail), expected);
    }
}

#[test]
fn ranks_follow_the_code_points() {
    let cells = awkward(80_000);
    let (ranks, _) = pooled(&cells).ranks();
    let mut ranked: Vec<_> = ranks.into_iter().zip(&cells).collect();
    ranked.sort_by_key(|&(_, cell)| (cell.is_none(), cell));
    assert!(ranked.windows(2).all(|two| match two[0].1 == two[1].1 {
        true => two[0].0 == two[1].0,
        false => two[0].0 < two[1].0,
    }));
}

#[test]
fn cells_that_are_all_missing_share_the_last_rank() {
    assert_eq!(Texts::of::<&str>(&[None, None]).ranks(), (vec![0, 0], 1));
}
