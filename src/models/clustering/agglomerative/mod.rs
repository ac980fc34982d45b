//! Agglomerative clustering: a tree of merges, cut into k clusters or at a height.

mod dendrogram;
mod explanation;
mod measure;

use ndarray::ArrayView2;

use super::{Clustering, Labels, Method, Picture, picture, without_noise};
use crate::data::design::Rows;
use crate::data::{Datum, Stored, stored, table};
use crate::kernels::exec::monitor::{Halt, Monitor};
use crate::kernels::geometry::dissimilarities::Measure;
use crate::kernels::models::clustering::agglomerative::{
    self, Agglomerative, Cut, Error, Linkage, Merge, Settings,
};
use crate::models::framework::inputs::SCALE;
use crate::models::framework::word_for;
use crate::runtime::{Builtin, Call, Fields, Result, Value};
use crate::syntax::{Diagnostic, error, plural};
use crate::view::Document;
use crate::view::figures::figure;

const LINKAGES: [(&str, Linkage); 4] = [
    ("ward", Linkage::Ward),
    ("single", Linkage::Single),
    ("complete", Linkage::Complete),
    ("average", Linkage::Average),
];

/// The summary lists this many merges below the cut, beside those above it.
const MERGES_BELOW_CUT: usize = 4;
const MOST_MERGES_LISTED: usize = 20;

pub fn builtins() -> Vec<Builtin> {
    let agglomerative = Builtin::new("agglomerative(data, k = none)", fit)
        .about(
            "Hierarchical clustering: every row starts alone, and the two nearest clusters merge \
             until one is left. The labels are those of the moment with k clusters, or of a \
             `height`. Use it to see how groups nest; it has no random start, and cannot place \
             new rows.\n\n\
             The summary lists the last merges. A height is the distance between the two clusters \
             that merged, and a great rise in it means that they were well apart: stop before \
             that merge.\n\n\
             Heights and merges are those of SciPy's linkage, and \"ward\" is R's ward.D2, but \
             inputs are standardised by default. There are exactly k clusters, even where heights \
             tie.\n\n\
             `explain(m, row)` follows a training row, or the row at a position, through its \
             merges up to the cut. `plot(m)` draws the rows by cluster; the kind \"dendrogram\" \
             draws the merges, and of over 200 rows the last of them. Both take `labels`.\n\n\
             Fields: labels, sizes, heights (lowest first), merges (a table `left right height \
             size`, in which, of n rows, a number below n is a row and n + i is merge i), inputs.",
        )
        .option(
            "linkage = \"ward\"",
            "How far apart two clusters are: by the rise in the sum of squares that merging them \
             brings, or by their nearest rows (\"single\"), their farthest (\"complete\") or all \
             of them (\"average\").",
        )
        .options(&[
            SCALE,
            ("height = none", "In place of `k`: make the merges up to and at this height."),
            (
                "metric = \"euclidean\"",
                "Or another of `distances`, measured after `scale`. Ward's linkage allows no \
                 other.",
            ),
            (
                "precomputed = false",
                "Whether `data` is a square matrix of the distances between the rows, which is \
                 never scaled. Ward's linkage cannot use one.",
            ),
        ])
        .example("agglomerative(drop(dataset(\"iris\"), \"species\"), 3)");
    vec![agglomerative]
}

pub struct AgglomerativeModel {
    fit: Agglomerative,
    linkage: Linkage,
    /// Of the training rows, the only ones that the labels fit.
    fingerprint: u32,
    /// Unless it is the Euclidean distance.
    measure: Option<Measure>,
    /// Of the cut, if that is how it was given.
    height: Option<f64>,
}

stored!(AgglomerativeModel { fit, linkage, fingerprint, measure, height });
stored!(Agglomerative { labels, sizes, merges }
    if sizes.len() <= labels.len() && is_a_hierarchy(merges, labels.len()));
stored!(
    enum Linkage {
        Ward,
        Single,
        Complete,
        Average,
    }
);

/// Each merge joins two earlier nodes that nothing else joins, until one is left.
fn is_a_hierarchy(merges: &[Merge], rows: usize) -> bool {
    let mut sizes = vec![Some(1); rows];
    let joins = |merge: &Merge| {
        let [left, right] = merge.nodes.map(|node| sizes.get_mut(node)?.take());
        sizes.push(Some(merge.size));
        left.zip(right).is_some_and(|(left, right)| left + right == merge.size)
    };
    merges.len() + 1 == rows && merges.iter().all(joins)
}

impl Stored for Merge {
    fn store(&self) -> Datum {
        (vec![self.nodes[0], self.nodes[1], self.size], self.height).store()
    }

    fn restore(datum: &Datum) -> Option<Merge> {
        let (counts, height): (Vec<usize>, f64) = Stored::restore(datum)?;
        let [left, right, size] = counts.try_into().ok()?;
        Some(Merge { nodes: [left, right], height, size })
    }
}

fn fit(call: &mut Call) -> Result<Value> {
    let (rows, linkage) = (call.get::<Rows>("data")?, call.choice("linkage", &LINKAGES)?);
    let measure = measure::read(call, linkage)?;
    let (encoder, x) = measure::encode(call, &rows, measure)?;
    let cut = cut(call, rows.len())?;
    let fit = agglomerative::fit(x.view(), &Settings { cut, linkage, measure }, &*call.task())
        .map_err(|error| match error {
            Error::Halted(Halt::OutOfMemory { .. }) if measure != Measure::Precomputed => {
                Diagnostic::from(error).hint(
                    "the linkages \"ward\" and \"single\" need no room for every pair of rows",
                )
            }
            _ => error.into(),
        })?;
    let method = AgglomerativeModel {
        fit,
        linkage,
        fingerprint: fingerprint(x.view()),
        measure: Some(measure).filter(|&measure| measure != Measure::EUCLIDEAN),
        height: if let Cut::Height(height) = cut { Some(height) } else { None },
    };
    Ok(Clustering::fitted(&rows, encoder, method))
}

fn cut(call: &Call, rows: usize) -> Result<Cut> {
    match (call.optional("k", Call::count)?, call.optional("height", Call::non_negative)?) {
        (Some(k), None) if k > rows => {
            let error = error!("{} cannot make {k} clusters", plural(rows, "row"));
            Err(call.blame("k", error.hint(format!("choose a `k` of {rows} at most"))))
        }
        (Some(k), None) => Ok(Cut::Clusters(k)),
        (None, Some(height)) => Ok(Cut::Height(height)),
        (k, _) => {
            let given = if k.is_some() { "both" } else { "neither" };
            Err(error!("`agglomerative` cuts its tree by `k` or by `height`, but got {given}")
                .hint(
                    "give one: a number of clusters, or a height read from `plot(m, \
                     \"dendrogram\")`",
                ))
        }
    }
}

/// A hash of the cells in order. It is saved, so it must not depend on the run or the version.
fn fingerprint(x: ArrayView2<f64>) -> u32 {
    const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;
    // Adding zero makes the two zeros one.
    let mix =
        |hash: u64, cell: &f64| (hash ^ (cell + 0.0).to_bits()).wrapping_mul(MIXER).rotate_left(32);
    x.iter().fold(MIXER, mix) as u32
}

impl Method for AgglomerativeModel {
    const NAME: &'static str = "agglomerative";
    const TITLE: &'static str = "Agglomerative clustering";
    const PLACES_NEW_ROWS: bool = false;

    fn pictures(&self) -> &'static [Picture<Self>] {
        match self.measure() {
            // Distances alone give the rows no place on a chart.
            Measure::Precomputed => &[("dendrogram", dendrogram::draw)],
            _ => &[("clusters", picture::clusters), ("dendrogram", dendrogram::draw)],
        }
    }

    fn measure(&self) -> Measure {
        self.measure.unwrap_or(Measure::EUCLIDEAN)
    }

    fn suits(&self, inputs: usize) -> bool {
        self.measure() != Measure::Precomputed || inputs == self.fit.labels.len()
    }

    fn labels(&self) -> Labels {
        without_noise(&self.fit.labels)
    }

    fn sizes(&self) -> &[usize] {
        &self.fit.sizes
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let mut facts = vec![("Linkage", word_for(&LINKAGES, &self.linkage).to_owned())];
        facts.extend(self.measure.map(|measure| ("Distance", measure::name(measure).to_owned())));
        facts.extend(self.height.map(|height| ("Cut at height", figure(height))));
        facts
    }

    fn details(&self) -> Result<Document> {
        let first = self.fit.merges_below_cut().saturating_sub(MERGES_BELOW_CUT);
        let last = &self.fit.merges[first..];
        if last.is_empty() {
            return Ok(Document::default());
        }
        let listed = &last[..last.len().min(MOST_MERGES_LISTED)];
        let merges = table! {
            "from" => (0..listed.len()).map(|step| last.len() + 1 - step),
            "to" => (0..listed.len()).map(|step| last.len() - step),
            "height" => listed.iter().map(|merge| merge.height),
            "rows" => listed.iter().map(|merge| merge.size),
        }?;
        let which = if listed.len() < last.len() { "Merges near the cut" } else { "Last merges" };
        Ok(Document::default().table(format!("{which}, by the number of clusters"), &merges))
    }

    fn fields(&self) -> Fields<'_> {
        let merges = &self.fit.merges;
        Fields::default()
            .with("heights", || merges.iter().map(|merge| merge.height).collect::<Vec<_>>())
            .try_with("merges", || {
                table! {
                    "left" => merges.iter().map(|merge| merge.nodes[0]),
                    "right" => merges.iter().map(|merge| merge.nodes[1]),
                    "height" => merges.iter().map(|merge| merge.height),
                    "size" => merges.iter().map(|merge| merge.size),
                }
            })
    }

    fn explain(model: &Clustering<AgglomerativeModel>, call: &Call) -> Result<Value> {
        explanation::explain(model, call)
    }

    fn assign(&self, x: ArrayView2<f64>, _: &dyn Monitor) -> Result<Labels> {
        if x.nrows() == self.fit.labels.len() && fingerprint(x) == self.fingerprint {
            return Ok(self.labels());
        }
        Err(error!(
            "a model from `agglomerative` has labels only for the rows that it was fitted on"
        )
        .hint("pass those rows in their first order, or plain labels in place of the model"))
    }
}
