//! Parts that several models' summaries have.

use ndarray::ArrayView2;

use crate::data::design::Target;
use crate::data::{Table, Tensor, Text, table};
use crate::kernels::stats::distributions::{
    normal_quantile, normal_two_sided, t_quantile, t_two_sided,
};
use crate::runtime::Result;
use crate::syntax::list;
use crate::view::figures::significant;

/// An equation with more terms than this is no help beside the table.
const LONGEST_EQUATION: usize = 12;

/// The classes and, of two, which is `positive`; or how a number target was transformed.
pub fn target_sentence(target: &Target, positive: usize) -> Option<String> {
    let names = target.class_names();
    match &names[..] {
        [] => target
            .transform
            .map(|_| format!("The fit is to {}, and predictions are turned back.", target.label())),
        [first, last] => Some(format!(
            "The classes are {first} and {last}; the positive one is {}.",
            names[positive]
        )),
        _ => Some(format!("The classes are {}.", list(names.iter().map(Text::to_string)))),
    }
}

/// Estimates with their tests and 95% intervals: by t with `freedom`, or else by the normal.
pub fn coefficient_table(
    terms: Vec<Text>,
    estimates: &[f64],
    errors: &[f64],
    freedom: Option<f64>,
) -> Result<Table> {
    let reach =
        freedom.map_or_else(|| normal_quantile(0.975), |freedom| t_quantile(0.975, freedom));
    let each = |of: &dyn Fn(f64, f64) -> f64| {
        estimates
            .iter()
            .zip(errors)
            .map(|(&estimate, &error)| of(estimate, error))
            .collect::<Vec<_>>()
    };
    table! {
        "term" => terms,
        "estimate" => estimates.iter().copied(),
        "std_error" => errors.iter().copied(),
        "statistic" => each(&|estimate, error| estimate / error),
        "p_value" => each(&|estimate, error| freedom.map_or_else(|| normal_two_sided(estimate / error), |freedom| t_two_sided(estimate / error, freedom))),
        "lower" => each(&|estimate, error| estimate - reach * error),
        "upper" => each(&|estimate, error| estimate + reach * error),
    }
}

/// `3.2 + 1.5·x − 0.4·z`, or nothing if that would be too long to read. An empty name is a constant.
pub fn linear_sum(terms: &[(f64, &str)]) -> Option<String> {
    let mut text = String::new();
    for &(coefficient, name) in terms {
        text.push_str(match (text.is_empty(), coefficient < 0.0) {
            (true, is_negative) => {
                if is_negative {
                    "−"
                } else {
                    ""
                }
            }
            (false, is_negative) => {
                if is_negative {
                    " − "
                } else {
                    " + "
                }
            }
        });
        let size = significant(coefficient.abs(), 4);
        match name {
            "" => text.push_str(&size),
            _ if name.contains('=') => text.extend([&size, "·[", name, "]"]),
            _ if coefficient.abs() == 1.0 => text.push_str(name),
            _ => text.extend([&size, "·", name]),
        }
    }
    (1..=LONGEST_EQUATION).contains(&terms.len()).then_some(text)
}

/// `left = …` over a model's terms, the first of which may be the intercept.
pub fn equation(left: &str, coefficients: &[f64], terms: &[Text], has_intercept: bool) -> String {
    let names = terms
        .iter()
        .enumerate()
        .map(|(index, term)| if has_intercept && index == 0 { "" } else { term.as_str() });
    linear_sum(&coefficients.iter().copied().zip(names).collect::<Vec<_>>())
        .map_or(String::new(), |sum| format!("{left} = {sum}"))
}

/// A matrix with named rows and columns.
pub fn labelled(
    heading: &str,
    rows: Vec<Text>,
    columns: Vec<Text>,
    matrix: ArrayView2<f64>,
) -> Result<Table> {
    Table::labelled(heading, rows.into_iter().collect::<Tensor>().into_cells(), columns, matrix)
}
