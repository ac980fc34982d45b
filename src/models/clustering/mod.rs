//! What all clusterings have in common: their inputs, labels and sizes, verbs and saved form.

pub mod agglomerative;
pub mod dbscan;
pub mod kmeans;
pub mod meanshift;
mod nearest_center;
mod picture;
mod silhouette;
mod summary;

use ndarray::{Array2, ArrayView2};

use crate::data::design::{Encoder, Matrix, Rows};
use crate::data::{Cells, Datum, Stored, Table, Unsaved};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::geometry::dissimilarities::Measure;
use crate::kernels::geometry::distances::is_distance_matrix;
use crate::kernels::stats::descriptive::is_negligible;
use crate::models::framework::explanation::{Explanation, Row};
use crate::models::framework::inputs::{NewRows, SCALE, numbers_only};
use crate::models::framework::pictures::chosen_kind;
use crate::runtime::{Call, Fields, Model, Result, Value, Verb};
use crate::syntax::error;
use crate::view::Document;
use crate::view::chart::Figure;

/// The label of a row that is in no cluster.
const NOISE: f64 = -1.0;

/// For the methods that take a distance, which is easier to choose in the data's own units.
const UNSCALED: (&str, &str) = ("scale = false", SCALE.1);

/// Each row's cluster; noise has none.
type Labels = Vec<Option<usize>>;

/// A `kind` of `plot`, and what draws it.
type Picture<M> = (&'static str, fn(&Clustering<M>, &Call) -> Result<Figure>);

pub struct Clustering<M> {
    encoder: Encoder,
    method: M,
    rows: Unsaved<Rows>,
}

/// What is particular to one way of clustering. Every matrix here is in the model's own space.
pub trait Method: Stored + Sized + 'static {
    const NAME: &'static str;
    const TITLE: &'static str;
    const PLACES_NEW_ROWS: bool = true;

    /// The default first.
    fn pictures(&self) -> &'static [Picture<Self>] {
        &[("clusters", picture::clusters)]
    }

    fn measure(&self) -> Measure {
        Measure::EUCLIDEAN
    }

    /// Whether a loaded one measures rows of this many inputs.
    fn suits(&self, inputs: usize) -> bool {
        self.centers().is_none_or(|centers| centers.ncols() == inputs)
    }

    /// Of the training rows.
    fn labels(&self) -> Labels;

    fn sizes(&self) -> &[usize];

    fn centers(&self) -> Option<ArrayView2<'_, f64>> {
        None
    }

    /// The settings and how the fit went, for the head of the summary.
    fn facts(&self) -> Vec<(&'static str, String)>;

    /// The end of the summary.
    fn details(&self) -> Result<Document> {
        Ok(Document::default())
    }

    fn fields(&self) -> Fields<'_>;

    /// The labels of these rows. Unless it `PLACES_NEW_ROWS`, any but the training rows are an error.
    fn assign(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Labels>;

    fn explain(model: &Clustering<Self>, call: &Call) -> Result<Value>;
}

/// The rows to cluster, encoded, and standardised if the call's `scale` says so.
fn measurements<'r>(call: &Call, rows: &'r Rows) -> Result<(Encoder, Matrix<'r>)> {
    let is_square = rows.len() == rows.names().len();
    if is_square && is_distance_matrix(numbers_only(call, rows, false)?.1.view()) {
        let error = error!(
            "this is a matrix of distances, and `{}` would take its columns for measurements",
            call.name()
        )
        .hint("pass the rows that the distances were measured on, with a column for each input")
        .hint(
            "or cluster them with `agglomerative(d, k, linkage = \"average\", precomputed = true)`",
        );
        return Err(call.blame(call.first(), error));
    }
    numbers_only(call, rows, call.get("scale")?)
}

fn without_noise(labels: &[usize]) -> Labels {
    labels.iter().copied().map(Some).collect()
}

fn label_cells(labels: Labels) -> Cells {
    Cells::Numbers(labels.into_iter().map(label_number).collect())
}

fn label_number(label: Option<usize>) -> f64 {
    label.map_or(NOISE, |label| label as f64)
}

impl<M: Method> Clustering<M> {
    fn fitted(rows: &Rows, encoder: Encoder, method: M) -> Value {
        Value::model(Clustering { encoder, method, rows: Unsaved::new(rows.clone()) })
    }

    fn predict(&self, call: &Call) -> Result<Value> {
        let new = NewRows::read(call, "data", &self.encoder)?;
        let encoded = call.about("data", self.encoder.encode(&new.rows, call.monitor()))?;
        let labels = call.about("data", self.method.assign(encoded.x.view(), &*call.task()))?;
        Ok(new.answer(encoded.spread(label_cells(labels))))
    }

    /// `steps` leads from the call's row to the label that `predict` gives it.
    fn explain_row(
        &self,
        call: &Call,
        steps: impl FnOnce(&Row, Option<usize>) -> Result<Explanation>,
    ) -> Result<Value> {
        let row = Row::read(call, &self.encoder)?;
        let label = call.about("row", self.method.assign(row.matrix(), call.monitor()))?[0];
        let title = format!("{}: one row, step by step", M::TITLE);
        let steps = row.opening(title, &self.encoder)?.then(steps(&row, label)?);
        let shown = label.map_or(format!("{NOISE} (noise)"), |label| label.to_string());
        Ok(steps.answer("Cluster", shown).into_value(label_number(label)))
    }

    fn explain_by_centers(&self, centers: ArrayView2<f64>, call: &Call) -> Result<Value> {
        self.explain_row(call, |row, label| {
            nearest_center::steps(centers, &self.encoder.names(), row, label.unwrap_or_default())
        })
    }

    fn in_data_units(&self, centers: ArrayView2<f64>) -> Array2<f64> {
        let Some(scaling) = &self.encoder.scaling else { return centers.to_owned() };
        let mut centers = scaling.undo(centers);
        // Undoing the scaling leaves rounding error where a mean was 0.
        for ((_, input), cell) in centers.indexed_iter_mut() {
            if is_negligible(cell.abs(), scaling.centers[input].abs() + scaling.spreads[input]) {
                *cell = 0.0;
            }
        }
        centers
    }
}

impl<M: Method> Model for Clustering<M> {
    fn name(&self) -> &'static str {
        M::NAME
    }

    fn summary(&self) -> Result<Document> {
        summary::of(self)
    }

    fn fields(&self) -> Fields<'_> {
        let mut fields = Fields::default()
            .with("labels", || label_cells(self.method.labels()))
            .with("sizes", || self.method.sizes());
        if let Some(centers) = self.method.centers() {
            fields = fields.try_with("centers", move || {
                Table::from_matrix(self.encoder.names(), self.in_data_units(centers).view())
            });
        }
        fields.and(self.method.fields()).with("inputs", || self.encoder.names())
    }

    fn verbs(&self) -> Vec<Verb> {
        M::PLACES_NEW_ROWS
            .then_some(Verb::Predict)
            .into_iter()
            .chain([Verb::Explain, Verb::Plot])
            .collect()
    }

    fn verb_options(&self) -> &'static [&'static str] {
        &["labels"]
    }

    fn answer(&self, verb: Verb, call: &mut Call) -> Result<Value> {
        match verb {
            Verb::Explain => M::explain(self, call),
            Verb::Plot => Ok(chosen_kind(call, self.method.pictures())?(self, call)?.into()),
            _ => self.predict(call),
        }
    }
}

impl<M: Method> Stored for Clustering<M> {
    fn store(&self) -> Datum {
        Datum::record([("encoder", self.encoder.store()), ("method", self.method.store())])
    }

    fn restore(datum: &Datum) -> Option<Self> {
        let model = Self {
            encoder: datum.part("encoder")?,
            method: datum.part("method")?,
            rows: Unsaved::restore(datum)?,
        };
        let (method, inputs) = (&model.method, model.encoder.columns.len());
        (inputs > 0 && method.suits(inputs) && sizes_match(&method.labels(), method.sizes()))
            .then_some(model)
    }
}

/// Whether `sizes` counts the rows of each label.
fn sizes_match(labels: &Labels, sizes: &[usize]) -> bool {
    let mut counts = vec![0; sizes.len()];
    let mut count = |&label: &usize| counts.get_mut(label).map(|rows| *rows += 1).is_some();
    !labels.is_empty() && labels.iter().flatten().all(&mut count) && counts == sizes
}

/// Whether there is a centre for each cluster, and `precedence` lists each cluster once.
fn are_centers(centers: &Array2<f64>, precedence: &[usize], clusters: usize) -> bool {
    let mut listed = precedence.to_vec();
    listed.sort_unstable();
    centers.nrows() == clusters
        && centers.iter().all(|cell| cell.is_finite())
        && listed.into_iter().eq(0..clusters)
}
