//! Operations that give or take masks: comparison, three-valued logic, membership, choosing.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashSet;

use super::Tensor;
use super::broadcast::{self, common_shape};
use crate::data::cells::{count_where, rearranged};
use crate::data::number::MISSING;
use crate::data::{Cells, Kind, Names, Result, Texts};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::exec::parallel;
use crate::syntax::{Comparison, Diagnostic, Logic, Operator, error, plural};

/// Binds `$test` to the comparison's function, as `with_arithmetic!` does for arithmetic.
macro_rules! with_comparison {
    ($operator:expr, $test:ident => $body:expr) => {{
        use $crate::syntax::Comparison;
        match $operator {
            Comparison::Equal => {
                let $test = |a: f64, b: f64| a == b;
                $body
            }
            Comparison::NotEqual => {
                let $test = |a: f64, b: f64| a != b;
                $body
            }
            Comparison::Less => {
                let $test = |a: f64, b: f64| a < b;
                $body
            }
            Comparison::AtMost => {
                let $test = |a: f64, b: f64| a <= b;
                $body
            }
            Comparison::Greater => {
                let $test = |a: f64, b: f64| a > b;
                $body
            }
            Comparison::AtLeast => {
                let $test = |a: f64, b: f64| a >= b;
                $body
            }
        }
    }};
}
pub(crate) use with_comparison;

pub fn compare(
    operator: Comparison,
    a: &Tensor,
    b: &Tensor,
    monitor: &dyn Monitor,
) -> Result<Tensor> {
    let shape = common_shape(a.shape(), b.shape(), monitor)?;
    let (left, right): (Cow<[f64]>, Cow<[f64]>) = match (&a.cells, &b.cells) {
        (Cells::Dates(a), Cells::Dates(b)) => (a.into(), b.into()),
        (Cells::Texts(a), Cells::Texts(b)) => match levels(operator, a, b) {
            Some(levels) => (places(a, levels)?.into(), places(b, levels)?.into()),
            None if is_order(operator) && (a.has_stray_levels() || b.has_stray_levels()) => {
                return Err(error!(
                    "a cell taken out of a category has lost its order, so `{}` cannot compare it",
                    Operator::Comparison(operator).symbol()
                )
                .hint("compare the column, and then take the cell: `(t.size < \"L\")[0]`")
                .hint("or compare by the alphabet, with `text(cell)`"));
            }
            None => return Ok(Tensor::new(&shape, Cells::Bools(by_code_point(operator, a, b)))),
        },
        (left, right) => match (left.numbers(), right.numbers()) {
            (Some(left), Some(right)) => (left, right),
            _ if left.is_blank() || right.is_blank() => {
                return Ok(Tensor::new(&shape, Cells::missing(Kind::Bool, shape.iter().product())));
            }
            _ => return Err(incomparable(a, b)),
        },
    };
    let flags = with_comparison!(operator, test => {
        let known = |a: f64, b: f64| (!a.is_nan() & !b.is_nan()).then_some(test(a, b));
        broadcast::zip(&shape, (a.shape(), &left), (b.shape(), &right), known)
    });
    Ok(Tensor::new(&shape, Cells::Bools(flags)))
}

fn is_order(operator: Comparison) -> bool {
    !matches!(operator, Comparison::Equal | Comparison::NotEqual)
}

/// Where one side is a category, its levels decide what is less.
fn levels<'a>(operator: Comparison, a: &'a Texts, b: &'a Texts) -> Option<&'a Names> {
    [a, b]
        .into_iter()
        .find(|texts| texts.is_category() && is_order(operator))
        .map(Texts::dictionary)
}

/// Each text's place among the levels.
fn places(texts: &Texts, levels: &Names) -> Result<Vec<f64>> {
    let mut stranger = None;
    let places = texts.map_distinct(MISSING, |text| {
        let place = levels.position(text);
        stranger = stranger.take().or(place.is_none().then(|| text.clone()));
        place.unwrap_or_default() as f64
    });
    stranger.map_or(Ok(places), |text| {
        let error = error!("\"{text}\" has no place in this category's order");
        Err(error.choices(&text, "levels", levels.as_slice()))
    })
}

fn by_code_point(operator: Comparison, a: &Texts, b: &Texts) -> Vec<Option<bool>> {
    let answers = with_comparison!(operator, test => [-1.0, 0.0, 1.0].map(|sign| test(sign, 0.0)));
    a.zip(b, |a, b| answers[(a.cmp(b) as i8 + 1) as usize])
}

fn incomparable(a: &Tensor, b: &Tensor) -> Diagnostic {
    let has = |kind| a.kind() == kind || b.kind() == kind;
    error!("cannot compare {} with {}", a.describe(), b.describe()).hint(if has(Kind::Date) {
        "write a date as `date(\"2024-03-05\")`"
    } else {
        "convert one side with `number(x)` or `text(x)`"
    })
}

/// The cells of a mask. `purpose` names who needs one.
pub fn flags<'a>(tensor: &'a Tensor, purpose: &str) -> Result<Cow<'a, [Option<bool>]>> {
    match &tensor.cells {
        Cells::Bools(flags) => Ok(flags.into()),
        cells if cells.is_blank() => Ok(vec![None; cells.len()].into()),
        _ => Err(error!("{purpose} needs `true` or `false`, found {}", tensor.describe())
            .hint("write a comparison, such as `x != 0`")),
    }
}

/// The positions at which a mask is true. A missing cell is an error unless skipped.
pub fn true_positions(flags: &[Option<bool>], skip_missing: bool) -> Result<Vec<u32>> {
    if !skip_missing && let gaps @ 1.. = count_where(flags, |flag| flag.is_none()) {
        let first = flags.iter().position(Option::is_none).unwrap_or_default();
        let count = plural(gaps, "missing cell");
        return Err(error!("the mask has {count}, the first at position {first}")
            .hint("rule them out, as in `not is_missing(x) and x > 0`"));
    }
    // Writing every position and advancing on `true` avoids a branch that cannot be predicted.
    let mut positions = vec![0; count_where(flags, |flag| flag == Some(true)) + 1];
    let mut count = 0;
    for (position, &flag) in (0..).zip(flags) {
        positions[count] = position;
        count += usize::from(flag == Some(true));
    }
    positions.truncate(count);
    Ok(positions)
}

pub fn logic(operator: Logic, a: &Tensor, b: &Tensor, monitor: &dyn Monitor) -> Result<Tensor> {
    let purpose = format!("`{}`", operator.symbol());
    let (left, right) = (flags(a, &purpose)?, flags(b, &purpose)?);
    let shape = common_shape(a.shape(), b.shape(), monitor)?;
    let deciding = operator.deciding();
    // `|` has no branch, unlike `||`, so many cells are done at once.
    let flags = broadcast::zip(&shape, (a.shape(), &left), (b.shape(), &right), move |a, b| {
        let is_decided = (a == Some(deciding)) | (b == Some(deciding));
        (is_decided | (a.is_some() & b.is_some())).then_some(is_decided == deciding)
    });
    Ok(Tensor::new(&shape, Cells::Bools(flags)))
}

pub fn not(tensor: &Tensor) -> Result<Tensor> {
    let negated = parallel::map_cells(&flags(tensor, "`not`")?, |flag| flag.map(|flag| !flag));
    Ok(tensor.with_cells(Cells::Bools(negated)))
}

/// Which cells of `needles` occur in `haystack`. `missing` matches `missing`.
pub fn membership(needles: &Tensor, haystack: &Tensor) -> Result<Tensor> {
    let has_missing = || haystack.cells.count_missing() > 0;
    let found = match (&needles.cells, &haystack.cells) {
        (Cells::Texts(needles), Cells::Texts(haystack)) if needles.len() == 1 => {
            let code = needles
                .get(0)
                .map_or(Some(Texts::MISSING as usize), |text| haystack.dictionary().position(text));
            vec![Some(code.is_some_and(|code| haystack.codes().contains(&(code as u32))))]
        }
        (Cells::Texts(needles), Cells::Texts(haystack)) => {
            let known = haystack.compacted();
            needles.map_distinct(Some(has_missing()), |text| {
                Some(known.dictionary().position(text).is_some())
            })
        }
        (Cells::Dates(needles), Cells::Dates(haystack)) => floats_among(needles, haystack),
        (left, right) => match (left.numbers(), right.numbers()) {
            (Some(needles), Some(haystack)) => floats_among(&needles, &haystack),
            _ if left.is_blank() || right.is_blank() => {
                let has_missing = has_missing();
                (0..left.len())
                    .map(|position| Some(has_missing && left.is_missing(position)))
                    .collect()
            }
            _ => return Err(incomparable(needles, haystack)),
        },
    };
    Ok(needles.with_cells(Cells::Bools(found)))
}

fn floats_among(needles: &[f64], haystack: &[f64]) -> Vec<Option<bool>> {
    let key = crate::kernels::stats::sort_key::sort_key;
    if needles.len().min(haystack.len()) <= 4 {
        let has_missing = LazyLock::new(|| haystack.iter().any(|known| known.is_nan()));
        return parallel::map_cells(needles, |needle| {
            Some(if needle.is_nan() { *has_missing } else { haystack.contains(&needle) })
        });
    }
    let known: HashSet<u64> = haystack.iter().map(|&number| key(number)).collect();
    parallel::map_cells(needles, |needle| Some(known.contains(&key(needle))))
}

/// `yes` where the mask is true, `no` where it is false, and `missing` where it is missing.
pub fn if_else(mask: &Tensor, yes: &Tensor, no: &Tensor, monitor: &dyn Monitor) -> Result<Tensor> {
    let shape =
        common_shape(&common_shape(yes.shape(), no.shape(), monitor)?, mask.shape(), monitor)?;
    flags(mask, "a mask")?;
    let [mask, yes, no] = [mask, yes, no].map(|tensor| {
        let fits = tensor.shape() == &shape[..] || tensor.cells.len() == 1;
        if fits {
            Cow::Borrowed(&tensor.cells)
        } else {
            Cow::Owned(broadcast::spread(tensor, &shape))
        }
    });
    let count = shape.iter().product();
    let cells = match (&*mask, &*yes, &*no) {
        (Cells::Bools(flags), Cells::Numbers(yes), Cells::Numbers(no)) => {
            Cells::Numbers(choose(count, flags, [no, yes], MISSING))
        }
        _ => {
            // End to end, the two have one kind and one dictionary.
            let mut both = yes.with_room(yes.len() + no.len());
            both.extend(&no).map_err(|error| error.hint("both choices must be of one kind"))?;
            let flags = if let Cells::Bools(flags) = &*mask { &flags[..] } else { &[None] };
            rearranged!(&both, |cells, missing| {
                let (yes, no) = cells.split_at(yes.len());
                choose(count, flags, [no, yes], missing)
            })
        }
    };
    super::reshape::check_axes(cells.kind(), &shape)?;
    Ok(Tensor::new(&shape, cells))
}

/// The flags and both choices have `count` cells, or one that stands for all.
fn choose<T: Copy + Send + Sync>(
    count: usize,
    flags: &[Option<bool>],
    [no, yes]: [&[T]; 2],
    missing: T,
) -> Vec<T> {
    parallel::generate(count, 1, |cell| {
        let choices = [no[cell.min(no.len() - 1)], yes[cell.min(yes.len() - 1)], missing];
        choices[flags[cell.min(flags.len() - 1)].map_or(2, usize::from)]
    })
}
