//! What naive Bayes learned of each class, as tables and as a picture.

use ndarray::{Array1, Array2, Axis as Along};

use super::{Bayes, width};
use crate::data::number::exact;
use crate::data::{Table, Text, table};
use crate::kernels::models::naive_bayes::Likelihood;
use crate::kernels::stats::descriptive::extent;
use crate::models::framework::explanation::leading;
use crate::models::framework::summary::labelled;
use crate::models::framework::supervised::{Schema, Supervised};
use crate::runtime::{Call, Result};
use crate::view::Document;
use crate::view::chart::{Axis, Chart, Ramp, Scale, heatmap};

const INPUTS_DRAWN: usize = 20;

pub fn summary(model: &Bayes, schema: &Schema) -> Result<Document> {
    let classes = table! {
        "class" => schema.target.class_names(),
        "rows" => model.sizes.iter().copied(),
        "prior" => model.fit.priors.to_vec(),
    }?;
    let smoothed =
        format!("Shares within each class, with {} added to each count", exact(model.smoothing));
    let tables = [
        ("Means within each class", means(model, schema)?),
        ("Standard deviations within each class", sds(model, schema)?),
        (&smoothed, shares(model, schema)?),
    ];
    let tables = tables.iter().filter(|(_, table)| !table.is_empty());
    let opening = Document::default().table("Classes", &classes);
    Ok(tables.fold(opening, |page, (heading, table)| page.table(*heading, table)))
}

pub fn means(model: &Bayes, schema: &Schema) -> Result<Table> {
    tabulate(model, schema, |feature, _| match feature {
        Likelihood::Gaussian { means, .. } => Some(means.clone()),
        _ => None,
    })
}

pub fn sds(model: &Bayes, schema: &Schema) -> Result<Table> {
    tabulate(model, schema, |feature, _| match feature {
        Likelihood::Gaussian { sds, .. } => Some(sds.clone()),
        _ => None,
    })
}

pub fn shares(model: &Bayes, schema: &Schema) -> Result<Table> {
    tabulate(model, schema, share_of)
}

fn share_of(feature: &Likelihood, level: usize) -> Option<Array1<f64>> {
    match feature {
        Likelihood::Gaussian { .. } => None,
        Likelihood::Count { log_shares } => Some(log_shares.exp()),
        Likelihood::Categorical { log_shares } => Some(log_shares.row(level).exp()),
    }
}

fn tabulate(
    model: &Bayes,
    schema: &Schema,
    figures: impl Fn(&Likelihood, usize) -> Option<Array1<f64>>,
) -> Result<Table> {
    let (names, matrix) = by_column(model, schema, figures);
    labelled("input", names, schema.target.class_names(), matrix.view())
}

/// The design columns for which a feature and a level have `figures`, one for each class.
fn by_column(
    model: &Bayes,
    schema: &Schema,
    figures: impl Fn(&Likelihood, usize) -> Option<Array1<f64>>,
) -> (Vec<Text>, Array2<f64>) {
    let features = model.fit.features.iter();
    let columns =
        features.flat_map(|feature| (0..width(feature)).map(move |level| (feature, level)));
    let (mut names, mut matrix) = (Vec::new(), Array2::zeros((0, model.sizes.len())));
    for (name, (feature, level)) in schema.encoder.names().into_iter().zip(columns) {
        if let Some(row) = figures(feature, level) {
            names.push(name);
            matrix.push_row(row.view()).expect("there is a figure for each class");
        }
    }
    (names, matrix)
}

/// How far each class stands from the classes' average, in the inputs where they differ most.
pub fn evidence(model: &Supervised<Bayes>, _: &Call) -> Result<Chart> {
    let Supervised { schema, estimator } = model;
    let (names, matrix) = by_column(estimator, schema, |feature, level| {
        let (figures, unit) = match feature {
            Likelihood::Gaussian { means, sds } => (means.clone(), sds.pow2().mean()?.sqrt()),
            _ => {
                let shares = share_of(feature, level)?;
                let mean = shares.mean()?;
                (shares, mean)
            }
        };
        let deviations = &figures - figures.mean()?;
        Some(if unit > 0.0 { deviations / unit } else { deviations * 0.0 })
    });
    let range = |row: ndarray::ArrayView1<f64>| {
        let (low, high) = extent(&row.to_vec());
        high - low
    };
    let drawn = leading(&matrix.rows().into_iter().map(range).collect::<Vec<_>>(), INPUTS_DRAWN);
    let label = match drawn.len() < names.len() {
        true => format!("the {} most telling of {}", drawn.len(), names.len()),
        false => "input".to_owned(),
    };
    let inputs = drawn.iter().map(|&input| names[input].to_string()).collect();
    let classes = schema.target.class_names().iter().map(ToString::to_string).collect();
    let chart = heatmap(
        matrix.select(Along(0), &drawn).view(),
        Axis::new(&*schema.target.column, Scale::Categories(classes)),
        Axis::new(label, Scale::Categories(inputs)),
        "lead",
        Ramp::Diverging,
    );
    Ok(chart
        .titled("What speaks for each class")
        .noted("A mean's lead over the classes' average is in sds, and a share's in that average."))
}
