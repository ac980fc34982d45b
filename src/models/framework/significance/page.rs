//! A test's result in words: its page, and the arithmetic that `explain` gives.

use super::{Law, Measure, Step, Tail, TestResult};
use crate::data::Table;
use crate::runtime::{Origin, Record, Value};
use crate::syntax::list;
use crate::view::figures::{figure, significant};
use crate::view::{Block, Document, Grid};

/// A tail below this may have lost its digits, or be 0, only because a float ends there.
const SMALLEST_TAIL: f64 = 1e-300;

pub(super) fn summary(result: &TestResult) -> Document {
    let Step { name, value, .. } = &result.steps[result.statistic];
    let figures = |values: &[f64]| list(values.iter().copied().map(figure));
    let measured =
        |Measure { values, meaning }: &Measure| format!("{}, {meaning}", figures(values));
    let interval = |(lower, upper)| {
        format!(
            "{} to {}, with {} confidence",
            figure(lower),
            figure(upper),
            share(result.level, 6)
        )
    };
    let lines = [
        ("statistic", Some(format!("{name} = {}", figure(*value)))),
        ("df", (!result.df.is_empty()).then(|| figures(&result.df))),
        ("p_value", Some(p_value(result))),
        ("estimate", result.estimate.as_ref().map(measured)),
        ("lower, upper", result.interval.map(interval)),
        ("effect_size", result.effect_size.as_ref().map(measured)),
    ];
    let page = opening(result.title.as_str(), result, &result.data)
        .pairs(lines.into_iter().filter_map(|(label, line)| Some((label, line?))))
        .paragraph(verdict(result));
    result.notes.iter().fold(page, |page, note| page.paragraph(note.as_str()))
}

fn opening(title: &str, result: &TestResult, table: &Option<Table>) -> Document {
    let page = Document::titled(title).pairs([
        ("Null hypothesis", result.hypotheses.null.to_string()),
        ("Alternative", result.hypotheses.alternative.to_string()),
    ]);
    table.iter().fold(page, |page, table| page.with(Block::Grid(Grid::of_results(table))))
}

pub(super) fn p_value(result: &TestResult) -> String {
    match result.p_value {
        ..SMALLEST_TAIL => format!("under {SMALLEST_TAIL:e}"),
        p_value => figure(p_value),
    }
}

fn share(fraction: f64, digits: i32) -> String {
    format!("{}%", significant(100.0 * fraction, digits))
}

/// What the p-value says, and what it does not.
fn verdict(result: &TestResult) -> String {
    let how_often = match result.p_value {
        ..0.001 => "fewer than 1 sample in 1,000".to_owned(),
        p_value => format!("{} of samples", share(p_value, 3)),
    };
    let risk = share(1.0 - result.level, 6);
    let reading = match result.p_value + result.level <= 1.0 {
        true => format!(
            "At the {risk} level that is evidence against it. The p-value is not the chance that \
             the null hypothesis is true, and it does not show how large or important the effect \
             is, or what causes it."
        ),
        false => format!(
            "At the {risk} level that is not enough to reject it. This does not show that it is \
             true: a real effect can hide in a small or noisy sample."
        ),
    };
    format!(
        "If the null hypothesis were true, {how_often} would be at least this extreme. {reading}"
    )
}

/// A record of the steps and the p-value, which shows as a page.
pub(super) fn explanation(result: &TestResult) -> Value {
    let line = |(place, step): (usize, &Step)| {
        let value = figure(step.value);
        let worked = match step.how.strip_prefix("= ") {
            Some(formula) => {
                format!("{formula} = {} = {value}", filled_in(formula, &result.steps[..place]))
            }
            None => format!("{value}, {}", step.how),
        };
        (step.name.to_string(), worked)
    };
    let Step { name, value, .. } = &result.steps[result.compared];
    let law = match &result.law {
        Law::Known(distribution) => distribution.to_string(),
        Law::Lattice { about, .. } | Law::Draws { about, .. } => about.to_string(),
    };
    let [at_most, at_least] = ["≤", "≥"].map(|sign| format!("P({name} {sign} {})", figure(*value)));
    let (counted, chance) = match result.tail {
        Tail::Lower => ("Low values count against it", at_most),
        Tail::Upper => ("High values count against it", at_least),
        Tail::Both => (
            "Both ends count against it, so the smaller tail is doubled, up to 1",
            format!("2 × min({at_most}, {at_least})"),
        ),
        Tail::Unlikely => (
            "Every outcome that is as unlikely as the observed one counts against it",
            format!("P({name} is no likelier than {})", figure(*value)),
        ),
    };
    let table = if result.working.is_some() { &result.working } else { &result.data };
    let page = opening(&format!("{}, step by step", result.title), result, table)
        .pairs(result.steps.iter().enumerate().map(line))
        .paragraph(format!("If the null hypothesis is true, {name} follows {law}. {counted}."))
        .pairs([("p_value", format!("{chance} = {}", p_value(result)))]);
    let steps = result.steps.iter().map(|step| (step.name.clone(), step.value.into()));
    let parts: Record = steps.chain([("p_value".into(), result.p_value.into())]).collect();
    Origin::Page(page).of_record(parts)
}

/// A formula with the figures of these steps in place of their names.
fn filled_in(formula: &str, steps: &[Step]) -> String {
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let fill = |piece: &str| {
        let word = piece.trim_end_matches(|letter| !is_in_name(letter));
        let rest = &piece[word.len()..];
        match steps.iter().find(|step| step.name.as_str() == word) {
            Some(step) if step.value < 0.0 => format!("({}){rest}", figure(step.value)),
            Some(step) => format!("{}{rest}", figure(step.value)),
            None => piece.to_owned(),
        }
    };
    formula.split_inclusive(|letter| !is_in_name(letter)).map(fill).collect()
}
