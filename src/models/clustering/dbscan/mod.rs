//! DBSCAN: clusters of any shape in crowded places, and noise between them.

mod explanation;

use ndarray::ArrayView2;

use super::{Clustering, Labels, Method, UNSCALED, measurements};
use crate::data::design::Rows;
use crate::data::storage::are_below;
use crate::data::{Cells, Text, Texts, stored};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::clustering::dbscan::{self, Dbscan, Kind, Settings};
use crate::runtime::{Builtin, Call, Fields, Result, Value};
use crate::syntax::plural;
use crate::view::Document;
use crate::view::figures::{figure, percent};

/// In the order in which `Kind` declares them.
const KINDS: [&str; 3] = ["core", "border", "noise"];

pub fn builtins() -> Vec<Builtin> {
    let dbscan = Builtin::new("dbscan(data, eps)", fit)
        .about(
            "Density clustering. A row with `min_points` rows within the distance `eps` is a core \
             row, and core rows within `eps` of each other share a cluster. Use it for groups of \
             any shape, when their number is unknown and some rows belong to none.\n\n\
             The summary counts the core rows, the border rows (within `eps` of a core row) and \
             the noise, whose label is -1. Mostly noise means that `eps` is too small, and one \
             great cluster that it is too large. `predict` gives the cluster of the nearest core \
             row within `eps`, or -1, so a saved model holds the core rows.\n\n\
             As in scikit-learn, a row counts itself and a row exactly `eps` away is a neighbour. \
             Unlike there, that holds in spite of rounding, so that 0.4 is within 0.3 of 0.1; and \
             a border row joins its nearest core row, so the order of the rows decides only exact \
             ties.\n\n\
             `explain(m, row)` lists the row's neighbours within `eps`, and the nearest core row. \
             `plot(m)` draws the rows by cluster, with the noise in grey; its one kind is \
             \"clusters\".\n\n\
             Fields: labels, sizes, kinds (\"core\", \"border\" or \"noise\" for each row), eps, \
             min_points, inputs.",
        )
        .option("min_points = 5", "How many rows within `eps`, itself among them, make a core row.")
        .options(&[UNSCALED])
        .example("dbscan(drop(dataset(\"iris\"), \"species\"), eps = 0.5)");
    vec![dbscan]
}

pub struct DbscanModel {
    fit: Dbscan,
    min_points: usize,
}

stored!(DbscanModel { fit, min_points });
stored!(Dbscan { labels, kinds, sizes, eps, inclusive_eps, cores, core_labels }
    if kinds.len() == labels.len()
        && *eps > 0.0 && eps.is_finite()
        && inclusive_eps.is_none_or(|radius| radius >= *eps && radius.is_finite())
        && cores.nrows() == core_labels.len()
        && cores.iter().all(|cell| cell.is_finite())
        && are_below(sizes.len(), core_labels));
stored!(
    enum Kind {
        Core,
        Border,
        Noise,
    }
);

fn fit(call: &mut Call) -> Result<Value> {
    let (rows, eps) = (call.get::<Rows>("data")?, call.positive("eps")?);
    let min_points = call.count("min_points")?;
    let (encoder, x) = measurements(call, &rows)?;
    let fit = dbscan::fit(x.view(), &Settings { eps, min_points }, &*call.task())?;
    Ok(Clustering::fitted(&rows, encoder, DbscanModel { fit, min_points }))
}

impl DbscanModel {
    fn kinds(&self) -> Cells {
        let words: Texts = KINDS.into_iter().map(|word| Some(Text::from(word))).collect();
        Cells::Texts(words.with_codes(self.fit.kinds.iter().map(|&kind| kind as u32).collect()))
    }

    /// "12 rows (8.0%)"
    fn count_of(&self, kind: Kind) -> String {
        let count = self.fit.kinds.iter().filter(|&&each| each == kind).count();
        format!(
            "{} ({})",
            plural(count, "row"),
            percent(count as f64 / self.fit.kinds.len() as f64)
        )
    }
}

impl Method for DbscanModel {
    const NAME: &'static str = "dbscan";
    const TITLE: &'static str = "Density clustering (DBSCAN)";

    fn suits(&self, inputs: usize) -> bool {
        self.fit.cores.ncols() == inputs
    }

    fn labels(&self) -> Labels {
        self.fit.labels.clone()
    }

    fn sizes(&self) -> &[usize] {
        &self.fit.sizes
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        vec![
            ("Radius (eps)", figure(self.fit.eps)),
            ("Minimum points", self.min_points.to_string()),
            ("Core", self.count_of(Kind::Core)),
            ("Border", self.count_of(Kind::Border)),
            ("Noise", self.count_of(Kind::Noise)),
        ]
    }

    fn details(&self) -> Result<Document> {
        let advice = "No row has enough neighbours. Raise `eps`, or lower `min_points`.";
        Ok(Document::default().paragraph(if self.fit.sizes.is_empty() { advice } else { "" }))
    }

    fn fields(&self) -> Fields<'_> {
        Fields::default()
            .with("kinds", || self.kinds())
            .with("eps", || self.fit.eps)
            .with("min_points", || self.min_points)
    }

    fn explain(model: &Clustering<DbscanModel>, call: &Call) -> Result<Value> {
        explanation::explain(model, call)
    }

    fn assign(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Labels> {
        Ok(self.fit.predict(x, monitor)?)
    }
}
