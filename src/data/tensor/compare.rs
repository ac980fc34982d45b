//! Operations that give or take masks: comparison, three-valued logic, membership, choosing.

use std::borrow::Cow;

use foldhash::HashSet;

use super::Tensor;
use super::broadcast::{self, common_shape};
use crate::data::number::MISSING;
use crate::data::{Cells, Kind, Result, Texts, parallel};
use crate::kernels::monitor::Monitor;
use crate::syntax::{Comparison, Diagnostic, Logic, error, plural};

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
        (Cells::Texts(a), Cells::Texts(b)) => {
            let (a, b) = places(operator, a, b)?;
            (a.into(), b.into())
        }
        (left, right) => match (left.numbers(), right.numbers()) {
            (Some(left), Some(right)) => (left, right),
            _ if left.is_blank() || right.is_blank() => {
                return Ok(Tensor::new(&shape, Cells::missing(Kind::Bool, shape.iter().product())));
            }
            _ => return Err(incomparable(a, b)),
        },
    };
    let flags = with_comparison!(operator, test => {
        let known = |a: f64, b: f64| (!a.is_nan() && !b.is_nan()).then_some(test(a, b));
        broadcast::zip(&shape, (a.shape(), &left), (b.shape(), &right), known)
    });
    Ok(Tensor::new(&shape, Cells::Bools(flags)))
}

/// Numbers that compare as the texts do: by level where one side is a category.
fn places(operator: Comparison, a: &Texts, b: &Texts) -> Result<(Vec<f64>, Vec<f64>)> {
    let is_equality = matches!(operator, Comparison::Equal | Comparison::NotEqual);
    let guide = match [a, b].into_iter().find(|texts| texts.is_category()) {
        Some(category) if !is_equality => Cow::Borrowed(category.dictionary()),
        _ if is_equality => {
            let fewer = if a.codes().len() < b.codes().len() { a } else { b };
            Cow::Owned(fewer.compacted().dictionary().clone())
        }
        _ => {
            let mut texts = [a, b].map(|texts| texts.compacted().dictionary().to_vec()).concat();
            texts.sort_unstable();
            Cow::Owned(texts.into_iter().collect())
        }
    };
    let mut stranger = None;
    let [a, b] = [a, b].map(|texts| {
        texts.map_distinct(MISSING, |text| {
            let place = guide.position(text);
            stranger = stranger.take().or(place.is_none().then(|| text.clone()));
            place.map_or(-1.0, |place| place as f64)
        })
    });
    match stranger {
        Some(text) if !is_equality => Err(error!(
            "\"{text}\" has no place in this category's order"
        )
        .choices(&text, "levels", &guide.to_vec())),
        _ => Ok((a, b)),
    }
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
    if !skip_missing && let Some(first) = flags.iter().position(Option::is_none) {
        let count = plural(flags.iter().filter(|flag| flag.is_none()).count(), "missing cell");
        return Err(error!("the mask has {count}, the first at position {first}")
            .hint("rule them out, as in `not is_missing(x) and x > 0`"));
    }
    // Writing every position and advancing on `true` avoids a branch that cannot be predicted.
    let mut positions = vec![0; flags.iter().filter(|&&flag| flag == Some(true)).count() + 1];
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
    let deciding = Some(operator.deciding());
    let flags = broadcast::zip(&shape, (a.shape(), &left), (b.shape(), &right), |a, b| {
        if a == deciding || b == deciding { deciding } else { a.and(b) }
    });
    Ok(Tensor::new(&shape, Cells::Bools(flags)))
}

pub fn not(tensor: &Tensor) -> Result<Tensor> {
    let negated = parallel::map(&flags(tensor, "`not`")?, |flag| flag.map(|flag| !flag));
    Ok(tensor.with_cells(Cells::Bools(negated)))
}

/// Which cells of `needles` occur in `haystack`. `missing` matches `missing`.
pub fn membership(needles: &Tensor, haystack: &Tensor) -> Result<Tensor> {
    let has_missing =
        || (0..haystack.cells.len()).any(|position| haystack.cells.is_missing(position));
    let found = match (&needles.cells, &haystack.cells) {
        (Cells::Texts(needles), Cells::Texts(haystack)) if needles.codes().len() == 1 => {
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
    let key = crate::data::groups::sort_key;
    if needles.len().min(haystack.len()) <= 4 {
        return parallel::map(needles, |needle| {
            Some(haystack.iter().any(|&known| key(known) == key(needle)))
        });
    }
    let known: HashSet<u64> = haystack.iter().map(|&number| key(number)).collect();
    parallel::map(needles, |needle| Some(known.contains(&key(needle))))
}

/// `yes` where the mask is true, `no` where it is false, and `missing` where it is missing.
pub fn if_else(mask: &Tensor, yes: &Tensor, no: &Tensor, monitor: &dyn Monitor) -> Result<Tensor> {
    let shape =
        common_shape(&common_shape(yes.shape(), no.shape(), monitor)?, mask.shape(), monitor)?;
    let mut both = yes.cells.clone();
    both.extend(&no.cells).map_err(|error| error.hint("both choices must be of one kind"))?;
    super::reshape::check_axes(both.kind(), &shape)?;
    let offset = yes.cells.len() as u32;
    let (from_yes, from_no) = (broadcast::sources(yes, &shape), broadcast::sources(no, &shape));
    let pairs = broadcast::zip(&shape, (&shape, &from_yes), (&shape, &from_no), |yes, no| {
        [offset + no, yes]
    });
    let positions = broadcast::zip(
        &shape,
        (mask.shape(), &flags(mask, "a mask")?),
        (&shape, &pairs),
        |flag, pair| flag.map_or(Cells::ABSENT, |flag| pair[usize::from(flag)]),
    );
    Ok(Tensor::new(&shape, both.take(&positions)))
}
