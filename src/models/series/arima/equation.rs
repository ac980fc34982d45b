//! An ARIMA model as a textbook writes it: with the backshift operator, and multiplied out.

use super::ArimaModel;
use crate::kernels::models::series::arima::Polynomial;
use crate::models::framework::summary::linear_sum;
use crate::view::Document;

pub fn of(model: &ArimaModel) -> Document {
    let regression = regression(model);
    let subject = model.subject();
    let [past, shocks] = factors(model);
    let mut lines: Vec<String> = regression.into_iter().collect();
    let mut legend = "e[t] is the surprise at step t".to_owned();
    if !(past.is_empty() && shocks.is_empty())
        && let Some((left, right)) = written(&past).zip(written(&shocks))
    {
        lines.push(format!("{left}{subject}[t] = {right}e[t]"));
        legend += &format!(", and B steps back: B {subject}[t] = {subject}[t−1]");
    }
    lines.extend(multiplied_out(subject, &past, &shocks));
    Document::default().verbatim(lines.join("\n")).paragraph(legend + ".")
}

/// `y[t] = 920 + 3·x + n[t]`, if there is a constant or an input.
fn regression(model: &ArimaModel) -> Option<String> {
    let slopes = &model.fit.coefficients[model.orders().arma_count()..];
    let inputs = model.input_terms();
    let constant = if model.orders().differences() == 0 { "" } else { "t" };
    let names = model.fit.settings.constant.then_some(constant).into_iter();
    let names = names.chain(inputs.iter().map(|name| name.as_str()));
    let terms: Vec<(f64, &str)> = slopes.iter().copied().zip(names).collect();
    let sum = linear_sum(&terms).unwrap_or_else(|| "(the regression below)".to_owned());
    (!terms.is_empty()).then(|| format!("y[t] = {sum} + n[t]"))
}

/// The polynomials that act on the series, and those that act on the shocks.
fn factors(model: &ArimaModel) -> [Vec<Polynomial>; 2] {
    let orders = model.orders();
    let [mut past, shocks] =
        Polynomial::arma_factors(orders, &model.fit.coefficients).map(Vec::from);
    past.extend(Polynomial::difference_factors(orders));
    [past, shocks].map(|side| side.into_iter().filter(|factor| factor.degree() > 0).collect())
}

/// `(1 − 0.5·B)(1 − B^12) `, unless a factor is too long to read.
fn written(factors: &[Polynomial]) -> Option<String> {
    let name = |power| match power {
        0 => String::new(),
        1 => "B".to_owned(),
        _ => format!("B^{power}"),
    };
    let bracket = |factor: &Polynomial| {
        Some(format!("({})", sum_of(factor.all_terms().map(|(power, c)| (c, name(power))))?))
    };
    let product: String = factors.iter().map(bracket).collect::<Option<_>>()?;
    Some(if product.is_empty() { product } else { product + " " })
}

/// `y[t] = y[t−1] + e[t] − 0.7·e[t−1]`, unless that is too long to read.
fn multiplied_out(subject: &str, past: &[Polynomial], shocks: &[Polynomial]) -> Option<String> {
    let [past, shocks] = [past, shocks].map(Polynomial::product);
    let earlier = past.terms().iter().map(|&(lag, c)| (-c, at(subject, lag)));
    let surprises = shocks.all_terms().map(|(lag, c)| (c, at("e", lag)));
    Some(format!("{subject}[t] = {}", sum_of(earlier.chain(surprises))?))
}

pub fn at(name: &str, lag: usize) -> String {
    match lag {
        0 => format!("{name}[t]"),
        _ => format!("{name}[t−{lag}]"),
    }
}

fn sum_of(terms: impl Iterator<Item = (f64, String)>) -> Option<String> {
    let terms: Vec<(f64, String)> = terms.collect();
    linear_sum(&terms.iter().map(|(c, name)| (*c, name.as_str())).collect::<Vec<_>>())
}
