//! k-means: clusters around k centres.

mod steps;

use ndarray::{Array1, Array2, ArrayView2};

use super::{
    Clustering, Labels, Method, Picture, measurements, picture, silhouette, without_noise,
};
use crate::data::design::{Encoder, Rows};
use crate::data::{Unsaved, stored};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::geometry::neighbors;
use crate::kernels::models::clustering::kmeans::{self, Error, KMeans, Settings, Start};
use crate::models::clustering::are_centers;
use crate::models::framework::inputs::{NewRows, SCALE};
use crate::runtime::{Builtin, Call, Fields, Result, SEED, Value};
use crate::syntax::{Diagnostic, error, plural};
use crate::view::figures::{figure, percent};

const DRAWS: [(&str, Init); 3] =
    [("kmeans++", Init::PlusPlus), ("random", Init::Random), ("farthest", Init::Farthest)];

pub fn builtins() -> Vec<Builtin> {
    let kmeans = Builtin::new("kmeans(data, k)", fit)
        .about(
            "k-means: each row joins the nearest of k centres, each centre moves to the mean of \
             its rows, and so on until no label changes. Use it for round groups of like spread; \
             `choose_k` helps to pick k, and `profile` describes the groups.\n\n\
             In the summary, the inertia is the sum of squared distances from the rows to their \
             centres, after scaling. The share between clusters is the part of all the variation \
             that the clusters account for. Both improve with every further cluster, so they \
             compare only fits with the same k. `predict` gives the nearest centre.\n\n\
             It is Lloyd's method, as in scikit-learn, but it standardises by default and has no \
             tolerance. Clusters are numbered from 0 in order of first appearance, and none is \
             empty.\n\n\
             `explain(m, row)` works out the row's distance to each centre. `plot(m)` draws the \
             rows by cluster, with the centres; the kind \"steps\" follows the best run from its \
             start.\n\n\
             Fields: labels, sizes, centers (a table, in the data's units), inertia, iterations, \
             history (the inertia after each iteration), inputs.",
        )
        .option(
            "init = \"kmeans++\"",
            "Where the centres begin: \"kmeans++\" (rows drawn far apart), \"random\" (any rows), \
             \"farthest\" (each the row farthest from those before), or a matrix or table of k \
             centres in the data's units.",
        )
        .option(
            "restarts = 10",
            "How many runs to make; the one of least inertia is kept. Given centres make one run.",
        )
        .option(
            "iterations = none",
            "Stop a run after this many rounds, even if labels still change.",
        )
        .options(&[SCALE, SEED])
        .example("kmeans(drop(dataset(\"iris\"), \"species\"), 3)");
    vec![kmeans, silhouette::builtin()]
}

pub struct KMeansModel {
    fit: KMeans,
    init: Init,
    restarts: usize,
    /// The run used all the iterations that it was allowed.
    is_capped: bool,
    /// The first centres of the best run. Drawn centres are training rows.
    start: Unsaved<Array2<f64>>,
}

/// How the centres began.
#[derive(Clone, Copy)]
enum Init {
    PlusPlus,
    Random,
    Farthest,
    Given,
}

stored!(KMeansModel { fit, init, restarts, is_capped, start });
stored!(KMeans { centers, precedence, labels, sizes, inertia, history }
    if are_centers(centers, precedence, sizes.len()) && !history.is_empty());
stored!(
    enum Init {
        PlusPlus,
        Random,
        Farthest,
        Given,
    }
);

fn fit(call: &mut Call) -> Result<Value> {
    let (rows, k) = (call.get::<Rows>("data")?, call.count("k")?);
    let (encoder, x) = measurements(call, &rows)?;
    let init = match call.value("init") {
        Value::Tensor(_) | Value::Table(_) => Init::Given,
        _ => call.choice("init", &DRAWS).map_err(|error| {
            error.hint("it may also be a matrix or a table with a row for each centre")
        })?,
    };
    let start = match init {
        Init::PlusPlus => Start::PlusPlus,
        Init::Random => Start::Random,
        Init::Farthest => Start::Farthest,
        Init::Given => Start::Given(given_centers(call, &encoder, k)?),
    };
    let (restarts, iterations) =
        (call.count("restarts")?, call.optional("iterations", Call::count)?);
    let (settings, mut random) = (Settings { k, start, restarts, iterations }, call.random()?);
    let (fit, start) = match kmeans::fit_with_start(x.view(), &settings, &mut random, &*call.task())
    {
        Err(error @ Error::TooFewDistinctRows { .. }) => return Err(call.blame("k", error.into())),
        outcome => outcome?,
    };
    let is_capped = iterations == Some(fit.iterations());
    Ok(Clustering::fitted(
        &rows,
        encoder,
        KMeansModel { fit, init, restarts, is_capped, start: Unsaved::new(start) },
    ))
}

/// In the model's space.
fn given_centers(call: &Call, encoder: &Encoder, k: usize) -> Result<Array2<f64>> {
    let idle: &[&str] =
        if call.count("restarts")? == 1 { &["seed"] } else { &["restarts", "seed"] };
    call.refuse(idle, "has no effect when `init` gives the centres")?;
    let given = NewRows::read(call, "init", encoder)?;
    let encoded = call.about("init", encoder.encode(&given.rows, call.monitor()))?;
    let error = if given.rows.len() != k {
        error!("`init` has {}, but `k` is {k}", plural(given.rows.len(), "centre"))
            .hint("give one row for each cluster")
    } else if encoded.places.is_some() {
        error!("`init` has missing or infinite values")
            .hint("give each centre a finite number for every column")
    } else {
        return Ok(encoded.x.into_owned());
    };
    Err(call.blame("init", error))
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        match error {
            Error::TooFewDistinctRows { distinct } => error!(
                "the data has only {}, and each cluster needs one",
                plural(distinct, "distinct row")
            )
            .hint(format!("choose a `k` of {distinct} at most")),
            Error::NotConverged { iterations } => {
                error!("the labels were still changing after {iterations} iterations")
                    .hint("set `iterations` to stop earlier")
            }
            Error::OutOfRange => neighbors::Error::OutOfRange.into(),
            Error::Halted(halt) => halt.into(),
        }
    }
}

impl KMeansModel {
    /// R's `between_SS / total_SS`. It holds only once each centre is the mean of its rows.
    fn between_fraction(&self) -> Option<f64> {
        let KMeans { centers, sizes, labels, inertia, .. } = &self.fit;
        let sizes: Array1<f64> = sizes.iter().map(|&size| size as f64).collect();
        let offsets = centers - &centers.row(0);
        let deviations = &offsets - sizes.dot(&offsets) / labels.len() as f64;
        let between = sizes.dot(&deviations.pow2()).sum();
        (!self.is_capped && between + inertia > 0.0).then(|| between / (between + inertia))
    }
}

impl Method for KMeansModel {
    const NAME: &'static str = "kmeans";
    const TITLE: &'static str = "k-means clustering";

    fn pictures(&self) -> &'static [Picture<Self>] {
        &[("clusters", picture::clusters), ("steps", steps::draw)]
    }

    fn labels(&self) -> Labels {
        without_noise(&self.fit.labels)
    }

    fn sizes(&self) -> &[usize] {
        &self.fit.sizes
    }

    fn centers(&self) -> Option<ArrayView2<'_, f64>> {
        Some(self.fit.centers.view())
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let best_of = |draw| format!("{draw}, the best of {}", plural(self.restarts, "run"));
        let start = match self.init {
            Init::PlusPlus => best_of("k-means++"),
            Init::Random => best_of("random rows"),
            Init::Farthest => best_of("farthest rows"),
            Init::Given => "the given centres".to_owned(),
        };
        let end = if self.is_capped { "the most allowed" } else { "until no label changed" };
        let mut facts = vec![
            ("Start", start),
            ("Iterations", format!("{}, {end}", self.fit.iterations())),
            ("Inertia", figure(self.fit.inertia)),
        ];
        let between = self.between_fraction().map(percent);
        facts.extend(
            between.map(|percent| ("Between clusters", format!("{percent} of the variation"))),
        );
        facts
    }

    fn fields(&self) -> Fields<'_> {
        Fields::default()
            .with("inertia", || self.fit.inertia)
            .with("iterations", || self.fit.iterations())
            .with("history", || self.fit.history.clone())
    }

    fn explain(model: &Clustering<KMeansModel>, call: &Call) -> Result<Value> {
        model.explain_by_centers(model.method.fit.centers.view(), call)
    }

    fn assign(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Labels> {
        Ok(without_noise(&self.fit.predict(x, monitor)?))
    }
}
