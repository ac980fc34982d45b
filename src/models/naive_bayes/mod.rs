//! Naive Bayes, on numbers, levels and counts.

mod explanation;
mod summary;

use ndarray::{Array2, ArrayView2, CowArray, Ix2, s};

use crate::data::design::{Encoder, Recipe, Response, Task};
use crate::data::{Text, stored};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::naive_bayes::{Kind, Likelihood, NaiveBayes};
use crate::kernels::stats::posterior::{self, TooFar};
use crate::models::framework::explanation::{Explanation, Row};
use crate::models::framework::inputs::require_inputs;
use crate::models::framework::priors::{PRIORS, priors};
use crate::models::framework::supervised::{Estimator, Examples, Schema, UNSEEN};
use crate::models::framework::teaching::{Picture, usual_pictures};
use crate::models::framework::wording;
use crate::runtime::{Builtin, Call, Fields, Result, Value, Verb};
use crate::syntax::{Diagnostic, error};
use crate::view::Document;

pub fn builtins() -> Vec<Builtin> {
    let naive_bayes = Builtin::new("naive_bayes(data, formula) | naive_bayes(x, y)", fit)
        .about(
            "Naive Bayes. Use it as a quick first classifier, for many inputs on few rows, and \
             for texts as word counts.\n\n\
             It judges each input by itself, as if the inputs were independent within a class, \
             and multiplies the evidence. Inputs that say the same thing are thus counted twice, \
             and its probabilities are then too sure. A number is normal within a class, with its \
             sd over n - 1; where that is 0, a thousandth of its sd over all rows stands in. A \
             text or bool has smoothed shares. That is e1071's `naiveBayes` with `laplace`, and \
             `counts = true` is scikit-learn's `MultinomialNB`.\n\n\
             `explain` gives `terms`, each input's log likelihood in each class, and `classes`, \
             their scores and probabilities. The kinds of `plot` are \"evidence\", how strongly \
             each input speaks for each class, and without `counts` the decision \"regions\".\n\n\
             Fields: priors, means, sds, shares, classes.",
        )
        .option(
            "smoothing = 1",
            "Added to every count, so that what a class never had is not impossible in it.",
        )
        .option("counts = false", "The numbers are word counts, or any amounts from 0 up.")
        .options(&[PRIORS, UNSEEN])
        .example(
            "naive_bayes(drop_missing(dataset(\"penguins\")), species ~ bill_length + island)",
        );
    vec![naive_bayes]
}

pub struct Bayes {
    fit: NaiveBayes,
    smoothing: f64,
    sizes: Vec<usize>,
    /// Each feature's name.
    names: Vec<Text>,
}

stored!(Bayes { fit, smoothing, sizes, names }
    if sizes.len() == fit.priors.len() && names.len() == fit.features.len());
stored!(NaiveBayes { priors, features } if !priors.is_empty() && features.iter().all(|feature| {
    priors.len() == match feature {
        Likelihood::Gaussian { means: each, .. } | Likelihood::Count { log_shares: each } => each.len(),
        Likelihood::Categorical { log_shares } => log_shares.ncols(),
    }
}));
stored!(enum Likelihood {
    Gaussian { means, sds } if means.len() == sds.len(),
    Count { log_shares },
    Categorical { log_shares } if !log_shares.is_empty(),
});

fn fit(call: &mut Call) -> Result<Value> {
    let (examples, smoothing) = (Examples::read(call)?, call.non_negative("smoothing")?);
    let recipe = Recipe { level_codes: true, ..Recipe::default() };
    let mut training = examples.prepare(call, recipe, Some(Task::Classify))?;
    let encoder = &training.schema.encoder;
    require_inputs(call, encoder)?;
    let (kinds, names) = features(encoder, call.get("counts")?)?;
    for (feature, kind) in kinds.iter().enumerate() {
        // A lone level comes as its 0/1 column, not as its code.
        if matches!(kind, Kind::Categorical(1)) {
            training.x.column_mut(feature).fill(0.0);
        }
    }
    let is_count = |feature: usize| matches!(kinds[feature], Kind::Count);
    refuse_negative_counts(training.x.view(), is_count, &names)?;
    let classes = training.classes();
    let priors = priors(call, classes.count)?;
    let fit = NaiveBayes::fit(training.x.view(), &kinds, classes, priors, smoothing, &*call.task())
        .map_err(|error| wording::moments(error, &names))?;
    let sizes = classes.sizes();
    Ok(training.into_model(Bayes { fit, smoothing, sizes, names }))
}

/// A feature for each number column, and for each input with levels.
fn features(encoder: &Encoder, counts: bool) -> Result<(Vec<Kind>, Vec<Text>)> {
    let mut end = 0;
    let feature = |width: usize| {
        let (first, column) = (end, &encoder.columns[end]);
        end += width;
        match column.parts[..] {
            _ if encoder.is_number(first) => {
                Ok((if counts { Kind::Count } else { Kind::Gaussian }, column.name.clone()))
            }
            [(variable, _)] => {
                Ok((Kind::Categorical(width), encoder.variables[variable].label(None).into()))
            }
            _ => Err(error!(
                "naive Bayes takes inputs one by one, but `{}` is a product",
                column.name
            )
            .hint("join the two texts into one column with `mutate`")),
        }
    };
    encoder.level_code_widths().into_iter().map(feature).collect()
}

fn refuse_negative_counts(
    x: ArrayView2<f64>,
    is_count: impl Fn(usize) -> bool,
    names: &[Text],
) -> Result<()> {
    if !(0..x.ncols()).any(&is_count) {
        return Ok(());
    }
    match x.indexed_iter().find(|&((_, feature), &cell)| cell < 0.0 && is_count(feature)) {
        Some(((_, feature), _)) => Err(error!("`{}` has a negative count", names[feature])
            .hint("`counts = true` is for amounts from 0 up; leave it out for other numbers")),
        None => Ok(()),
    }
}

/// The design columns that a feature stands for.
fn width(feature: &Likelihood) -> usize {
    if let Likelihood::Categorical { log_shares } = feature { log_shares.nrows() } else { 1 }
}

impl Bayes {
    fn is_count(&self, feature: usize) -> bool {
        matches!(self.fit.features[feature], Likelihood::Count { .. })
    }

    /// A column for each feature, from rows that have either level codes or 0/1 columns.
    fn coded<'x>(&self, x: ArrayView2<'x, f64>) -> CowArray<'x, f64, Ix2> {
        let features = &self.fit.features;
        if x.ncols() == features.len() {
            return x.into();
        }
        let (mut coded, mut first) = (Array2::zeros((x.nrows(), features.len())), 0);
        for (mut codes, width) in coded.columns_mut().into_iter().zip(features.iter().map(width)) {
            for (code, cells) in codes.iter_mut().zip(x.slice(s![.., first..first + width]).rows())
            {
                let level = || cells.iter().position(|&cell| cell > 0.5).unwrap_or(width) as f64;
                *code = if width == 1 { cells[0] } else { level() };
            }
            first += width;
        }
        coded.into()
    }

    fn logits(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Array2<f64>> {
        let x = self.coded(x);
        refuse_negative_counts(x.view(), |feature| self.is_count(feature), &self.names)?;
        Ok(self.fit.logits(x.view(), monitor)?)
    }

    fn undecided(&self, too_far: TooFar) -> Diagnostic {
        if self.smoothing > 0.0 {
            return too_far.into();
        }
        error!("row {} is impossible in every class", too_far.row)
            .hint("fit with `smoothing` above 0, so that what a class never had is only unlikely")
    }
}

impl Estimator for Bayes {
    const NAME: &'static str = "naive_bayes";

    fn suits(&self, schema: &Schema) -> bool {
        self.sizes.len() == schema.target.class_count()
            && schema.encoder.scaling.is_none()
            && self.fit.features.iter().map(width).eq(schema.encoder.level_code_widths())
    }

    fn title(&self, _: &Schema) -> String {
        "Naive Bayes".to_owned()
    }

    fn summary(&self, schema: &Schema) -> Result<Document> {
        summary::summary(self, schema)
    }

    fn fields<'m>(&'m self, schema: &'m Schema) -> Fields<'m> {
        Fields::default()
            .with("priors", || self.fit.priors.clone())
            .try_with("means", || summary::means(self, schema))
            .try_with("sds", || summary::sds(self, schema))
            .try_with("shares", || summary::shares(self, schema))
    }

    fn predict(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Response> {
        let classes = posterior::decide(self.logits(x, monitor)?, None);
        Ok(Response::Classes(classes.map_err(|error| self.undecided(error))?))
    }

    fn prefers_level_codes(&self, _: usize) -> bool {
        self.fit.features.iter().any(|feature| width(feature) > 1)
    }

    fn explain(
        &self,
        schema: &Schema,
        row: &Row,
        response: &Response,
        monitor: &dyn Monitor,
    ) -> Result<Explanation> {
        explanation::explain(self, schema, row, response.codes()[0] as usize, monitor)
    }

    fn pictures(&self, schema: &Schema) -> Vec<Picture<Self>> {
        let evidence: Picture<Self> = ("evidence", summary::evidence);
        // The plane of the regions reaches below 0, where there are no counts.
        let has_counts = (0..self.names.len()).any(|feature| self.is_count(feature));
        [vec![evidence], if has_counts { Vec::new() } else { usual_pictures(schema) }].concat()
    }

    fn matrix_verbs(&self, _: &Schema) -> &'static [Verb] {
        &[Verb::Probability]
    }

    fn matrix(&self, _: Verb, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Array2<f64>> {
        posterior::probabilities(self.logits(x, monitor)?).map_err(|error| self.undecided(error))
    }
}
