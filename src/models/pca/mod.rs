//! Principal component analysis (PCA).

mod explanation;
mod picture;

use crate::data::design::{Encoder, Rows, numbered};
use crate::data::{Table, Text, Unsaved, stored, table};
use crate::kernels::models::pca::{self, Pca, Settings};
use crate::kernels::stats::descriptive::is_negligible;
use crate::models::framework::inputs::{NewRows, SCALE, numbers_only};
use crate::models::framework::pictures::chosen_kind;
use crate::models::framework::summary::labelled;
use crate::models::framework::wording;
use crate::runtime::{Builtin, Call, Fields, Model, Result, Value, Verb};
use crate::syntax::{error, plural};
use crate::view::Document;
use crate::view::chart::Chart;

type Draw = fn(&Components, &Call) -> Result<Chart>;

const PICTURES: [(&str, Draw); 2] = [("biplot", picture::biplot), ("scree", picture::scree)];
/// The summary gives the loadings of this many components.
const LOADINGS_SHOWN: usize = 8;

pub fn builtins() -> Vec<Builtin> {
    let pca = Builtin::new("pca(data)", fit)
        .about(
            "Principal component analysis: new axes, each along the most variance that the \
             earlier ones leave. Use it to draw or compress many related columns as a few.\n\n\
             In the summary, `explained` is a component's share of all the variance, and a \
             loading is how much an input contributes to it. `transform` gives the rows on the \
             new axes, pc1, pc2, ….\n\n\
             It is R's prcomp, with variances over n - 1, but unlike prcomp and scikit-learn it \
             standardises by default. An axis points so that its largest loading is positive.\n\n\
             `explain` gives `terms`, each input's contribution to each component, and as its \
             `prediction` what `transform` gives. The kinds of `plot` are \"biplot\" and \
             \"scree\".\n\n\
             Fields: variance, explained, loadings (inputs × components), inputs.",
        )
        .option("components = none", "How many to keep; by default all.")
        .options(&[SCALE])
        .example("pca(drop(dataset(\"iris\"), \"species\"), components = 2)");
    vec![pca]
}

pub struct Components {
    encoder: Encoder,
    fit: Pca,
    rows: usize,
    is_scaled: bool,
    /// The rows themselves, for the biplot.
    kept: Unsaved<Rows>,
}

stored!(Components { encoder, fit, rows, is_scaled, kept }
    if fit.spreads.len() == encoder.columns.len());
stored!(Pca { variances, explained, loadings, spreads, projection }
    if !loadings.is_empty()
        && loadings.dim() == (spreads.len(), variances.len())
        && projection.weights.dim() == (variances.len(), spreads.len())
        && explained.len() == variances.len());

fn fit(call: &mut Call) -> Result<Value> {
    let (rows, scale) = (call.get::<Rows>("data")?, call.get("scale")?);
    // The kernel folds the scaling into its projection, which spares a copy of the data.
    let (encoder, x) = numbers_only(call, &rows, false)?;
    let most = x.nrows().min(x.ncols());
    let components = call.optional("components", Call::count)?.unwrap_or(most);
    call.about("components", refuse_too_many(components, x.nrows(), x.ncols()))?;
    let fit = pca::fit(x.view(), Settings { components, scale }, &*call.task())
        .map_err(|error| wording::components(error, &encoder.names()))?;
    let kept = Unsaved::new(rows.clone());
    Ok(Value::model(Components { encoder, fit, rows: rows.len(), is_scaled: scale, kept }))
}

pub fn refuse_too_many(components: usize, rows: usize, columns: usize) -> Result<()> {
    let most = rows.min(columns);
    if components <= most {
        return Ok(());
    }
    let (rows, columns) = (plural(rows, "row"), plural(columns, "column"));
    Err(error!("{rows} and {columns} have {} at most", plural(most, "component"))
        .hint("ask for fewer `components`"))
}

impl Components {
    fn transform(&self, call: &Call) -> Result<Value> {
        let new = NewRows::read(call, "data", &self.encoder)?;
        let encoded = call.about("data", self.encoder.encode(&new.rows, call.monitor()))?;
        let reduced = self.fit.projection.apply(encoded.x.view(), &*call.task())?;
        Ok(encoded.spread_table(Table::from_matrix(self.axis_names(), reduced.view())?).into())
    }

    /// The fraction of the variance that each component and those before it explain.
    fn cumulative(&self) -> impl Iterator<Item = f64> {
        self.fit.explained.iter().scan(0.0, |total, fraction| {
            *total += fraction;
            Some(*total)
        })
    }

    fn axis_names(&self) -> Vec<Text> {
        numbered("pc", 1..=self.fit.variances.len())
    }
}

impl Model for Components {
    fn name(&self) -> &'static str {
        "pca"
    }

    fn summary(&self) -> Result<Document> {
        let (fit, names) = (&self.fit, self.axis_names());
        let variances = table! {"component" => names.clone(), "variance" => fit.variances.to_vec(), "explained" => fit.explained.to_vec(), "cumulative" => self.cumulative()}?;
        let shown = names.len().min(LOADINGS_SHOWN);
        // An axis has length 1, so that is the size of its rounding.
        let denoised = |loading: f64| if is_negligible(loading.abs(), 1.0) { 0.0 } else { loading };
        let loadings = labelled(
            "input",
            self.encoder.names(),
            names[..shown].to_vec(),
            fit.loadings.slice(ndarray::s![.., ..shown]).mapv(denoised).view(),
        )?;
        let sizes = format!(
            "Fitted on {} with {}.",
            plural(self.rows, "row"),
            plural(self.encoder.columns.len(), "input")
        );
        Ok(Document::titled("Principal component analysis")
            .paragraph(format!(
                "{sizes} {}",
                crate::data::design::Scaling::describe(self.is_scaled)
            ))
            .table("Variance", &variances)
            .table("Loadings", &loadings))
    }

    fn fields(&self) -> Fields<'_> {
        Fields::default()
            .with("variance", || self.fit.variances.clone())
            .with("explained", || self.fit.explained.clone())
            .with("loadings", || self.fit.loadings.clone())
            .with("inputs", || self.encoder.names())
    }

    fn verbs(&self) -> Vec<Verb> {
        vec![Verb::Transform, Verb::Explain, Verb::Plot]
    }

    fn verb_options(&self) -> &'static [&'static str] {
        &["labels"]
    }

    fn answer(&self, verb: Verb, call: &mut Call) -> Result<Value> {
        match verb {
            Verb::Explain => explanation::explain(self, call),
            Verb::Plot => Ok(chosen_kind(call, &PICTURES)?(self, call)?.into()),
            _ => self.transform(call),
        }
    }
}
