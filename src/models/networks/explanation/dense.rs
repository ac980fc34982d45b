//! The arithmetic of a dense layer: every unit of a small one, and the telling part of a large one.

use ndarray::ArrayView1;
use unicode_width::UnicodeWidthStr;

use super::{activated, factor, short};
use crate::data::design::numbered;
use crate::data::{Text, table};
use crate::kernels::models::networks::{Trace, lines};
use crate::kernels::stats::descriptive::argmax;
use crate::models::framework::explanation::{Abridged, Explanation, Sum};
use crate::models::networks::layers;
use crate::runtime::Result;
use crate::syntax::plural;

/// A layer with up to so many inputs and units is written out in full.
const SMALL: (usize, usize) = (8, 10);
const TERMS_A_LINE: usize = 4;

pub enum Units {
    Hidden,
    /// With what each stands for.
    Last(Vec<Text>),
}

/// Its parts are `sums`, and for the last layer the `terms` of the highest.
pub fn steps(trace: &Trace, sources: Vec<Text>, units: Units) -> Result<Explanation> {
    let step = lines(&trace.input).nrows() - 1;
    let [values, sums, outputs] =
        [&trace.input, &trace.inner, &trace.output].map(|cells| lines(cells).row(step).to_vec());
    let (weights, biases) = (lines(&trace.weights[0]), &trace.weights[1]);
    let (is_last, names) = match units {
        Units::Hidden => (false, numbered("unit ", 0..sums.len())),
        Units::Last(names) => (true, names),
    };
    let function = layers::activation(&trace.layer);
    let mut rule = match function {
        Some(function) => format!("Each unit is {function}(bias + Σ weight·input)."),
        None => "Each unit is bias + Σ weight·input.".to_owned(),
    };
    if step > 0 {
        rule += &format!(" The same weights serve all {} steps; here is the last.", step + 1);
    }
    let highest = argmax(&sums);
    let sum =
        Sum::new(Some(("bias", biases[highest])), sources, &values, weights.row(highest).to_vec())?;

    let mut steps = Explanation::default().part("sums", trace.inner.clone());
    if values.len() <= SMALL.0 && sums.len() <= SMALL.1 {
        let width = names.iter().map(|name| name.width()).max().unwrap_or(0);
        let written = |unit: usize| {
            let name = format!("{}{}", names[unit], " ".repeat(width - names[unit].width()));
            let terms = terms(biases[unit], weights.row(unit), &values);
            equation(&name, function, &terms, &activated(&trace.layer, sums[unit], outputs[unit]))
        };
        let equations: Vec<String> = (0..sums.len()).map(written).collect();
        steps = steps.paragraph(rule).verbatim(equations.join("\n"));
    } else if is_last {
        let which = if sums.len() > 1 { ", the highest" } else { "" };
        let heading = format!("The sum for {}{which}", names[highest]);
        steps = steps.paragraph(rule).step(heading, sum.block("sum"));
    } else {
        if function == Some("relu") {
            let active = outputs.iter().filter(|&&output| output > 0.0).count();
            rule += &format!(" That leaves {active} of {} above 0.", plural(sums.len(), "unit"));
        }
        let units = table! {"unit" => 0..sums.len(), "sum" => sums, "output" => outputs.clone()}?;
        steps = steps
            .paragraph(rule)
            .step("The strongest units", Abridged::by_size(&units, &outputs).block());
    }
    Ok(if is_last { steps.part("terms", sum.terms) } else { steps })
}

/// Each after the bias has its sign in front.
fn terms(bias: f64, weights: ArrayView1<f64>, values: &[f64]) -> Vec<String> {
    let product = |(&weight, &value): (&f64, &f64)| {
        let sign = if weight < 0.0 { '−' } else { '+' };
        format!("{sign} {}·{}", short(weight.abs()), factor(value))
    };
    std::iter::once(short(bias)).chain(weights.iter().zip(values).map(product)).collect()
}

/// On one line if it has few terms.
fn equation(name: &str, function: Option<&str>, terms: &[String], ending: &str) -> String {
    let (open, close) =
        function.map_or((String::new(), ""), |function| (format!("{function}("), ")"));
    let margin = format!("\n{} ", " ".repeat(name.width()));
    let runs: Vec<String> = terms.chunks(TERMS_A_LINE).map(|run| run.join(" ")).collect();
    let sum = runs.join(&format!("{margin}  {}", " ".repeat(open.len())));
    let before_ending = if terms.len() < TERMS_A_LINE { " " } else { &margin };
    format!("{name} = {open}{sum}{close}{before_ending}{ending}")
}
