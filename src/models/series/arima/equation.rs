//! An ARIMA model as a textbook writes it: with the backshift operator, and multiplied out.

use std::collections::BTreeMap;
use std::iter::{once, repeat_n};

use super::ArimaModel;
use crate::models::framework::summary::linear_sum;
use crate::view::Document;

/// The coefficient of each power of the backshift operator.
type Polynomial = BTreeMap<usize, f64>;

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
    let [ar, ma, sar, sma] = orders.groups().map(|group| &model.fit.coefficients[group]);
    let polynomial = |coefficients: &[f64], sign: f64, stride: usize| -> Polynomial {
        let terms = coefficients.iter().zip(1..).map(|(c, power)| (power * stride, sign * c));
        once((0, 1.0)).chain(terms).collect()
    };
    let mut past = vec![polynomial(ar, -1.0, 1), polynomial(sar, -1.0, orders.period)];
    past.extend(repeat_n(polynomial(&[1.0], -1.0, 1), orders.plain.differences));
    past.extend(repeat_n(polynomial(&[1.0], -1.0, orders.period), orders.seasonal.differences));
    let shocks = vec![polynomial(ma, 1.0, 1), polynomial(sma, 1.0, orders.period)];
    [past, shocks].map(|side| side.into_iter().filter(|factor| factor.len() > 1).collect())
}

/// `(1 − 0.5·B)(1 − B^12) `, unless a factor is too long to read.
fn written(factors: &[Polynomial]) -> Option<String> {
    let name = |power| match power {
        0 => String::new(),
        1 => "B".to_owned(),
        _ => format!("B^{power}"),
    };
    let bracket = |factor: &Polynomial| {
        Some(format!("({})", sum_of(factor.iter().map(|(&power, &c)| (c, name(power))))?))
    };
    let product: String = factors.iter().map(bracket).collect::<Option<_>>()?;
    Some(if product.is_empty() { product } else { product + " " })
}

/// `y[t] = y[t−1] + e[t] − 0.7·e[t−1]`, unless that is too long to read.
fn multiplied_out(subject: &str, past: &[Polynomial], shocks: &[Polynomial]) -> Option<String> {
    let earlier = product(past).into_iter().skip(1).map(|(lag, c)| (-c, at(subject, lag)));
    let surprises = product(shocks).into_iter().map(|(lag, c)| (c, at("e", lag)));
    Some(format!("{subject}[t] = {}", sum_of(earlier.chain(surprises))?))
}

pub fn at(name: &str, lag: usize) -> String {
    match lag {
        0 => format!("{name}[t]"),
        _ => format!("{name}[t−{lag}]"),
    }
}

fn product(factors: &[Polynomial]) -> Polynomial {
    factors.iter().fold(Polynomial::from([(0, 1.0)]), |so_far, factor| {
        let mut product = Polynomial::new();
        for (power, coefficient) in so_far {
            for (other_power, other) in factor {
                *product.entry(power + other_power).or_default() += coefficient * other;
            }
        }
        product
    })
}

fn sum_of(terms: impl Iterator<Item = (f64, String)>) -> Option<String> {
    let terms: Vec<(f64, String)> = terms.collect();
    linear_sum(&terms.iter().map(|(c, name)| (*c, name.as_str())).collect::<Vec<_>>())
}
