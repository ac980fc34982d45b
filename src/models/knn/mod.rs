//! k nearest neighbours (k-NN), for classes and for numbers.

mod explanation;

use std::rc::Rc;

use ndarray::{Array2, ArrayView2};

use crate::data::design::{Recipe, Response};
use crate::data::number::MISSING;
use crate::data::storage::are_below;
use crate::data::{Cells, Datum, Stored, stored, table};
use crate::kernels::exec::monitor::{Monitor, Unwatched};
use crate::kernels::geometry::neighbors::{Index, Weighting};
use crate::models::framework::explanation::{Explanation, Row};
use crate::models::framework::inputs::{NewRows, SCALE, require_inputs};
use crate::models::framework::supervised::{
    Estimator, Examples, Schema, Supervised, TASK, Training, UNSEEN,
};
use crate::models::framework::{METRICS, word_for};
use crate::runtime::{Builtin, Call, Fields, Fitted, Record, Result, Value, Verb, record};
use crate::syntax::{error, plural};
use crate::view::Document;

const WEIGHTINGS: [(&str, Weighting); 5] = [
    ("uniform", Weighting::Uniform),
    ("1/d", Weighting::Inverse),
    ("1/d^2", Weighting::InverseSquare),
    ("1/(1+d)", Weighting::InverseOnePlus),
    ("1/(1+d^2)", Weighting::InverseOnePlusSquare),
];

pub fn builtins() -> Vec<Builtin> {
    let knn = Builtin::new("knn(data, formula) | knn(x, y)", fit)
        .about(
            "k nearest neighbours: a row gets the vote, or the mean, of the k training rows \
             nearest to it. Use it when the boundary may have any shape and the inputs are few \
             and all relevant.\n\n\
             There is nothing to estimate, so the summary only restates the settings; judge it on \
             held-out rows, since each training row is its own nearest neighbour. A small k \
             follows noise, and a large one blurs: choose it with `tune`.\n\n\
             The search is exact. Unlike scikit-learn, inputs are standardised by default. Equal \
             distances go to the earlier row, and a tied vote to the class with the nearest \
             member.\n\n\
             `explain` gives the tables `neighbors` and, for classes, `votes`. `plot` draws the \
             decision \"regions\"; for numbers the kinds are \"fit\" and \"residuals\".\n\n\
             Fields: k, classes.",
        )
        .option("k = 5", "How many neighbours.")
        .option(
            "weighting = \"uniform\"",
            "Or \"1/d\", \"1/d^2\", \"1/(1+d)\" or \"1/(1+d^2)\", so that nearer rows count more. \
             Under the first two, rows at distance 0 take all the weight.",
        )
        .option("metric = \"euclidean\"", "Or \"manhattan\", \"cosine\" or \"correlation\".")
        .options(&[SCALE, TASK, UNSEEN])
        .example(
            "m = knn(dataset(\"iris\"), species ~ petal_length + petal_width)\n\
             predict(m, {petal_length: 5, petal_width: 1.6})",
        );
    let neighbors = Builtin::new("neighbors(m, data)", neighbors)
        .about(
            "`{rows, distances}`: for each row of the data, the positions of its k nearest \
             training rows and how far they are, nearest first. `m` comes from `knn`.",
        )
        .example("iris = dataset(\"iris\")\nneighbors(knn(iris, species ~ ., k = 3), iris[0:2])");
    vec![knn, neighbors]
}

pub struct NearestNeighbors {
    index: Index,
    k: usize,
    weighting: Weighting,
    outcomes: Outcomes,
}

enum Outcomes {
    Classes { labels: Vec<usize>, count: usize },
    Numbers(Vec<f64>),
}

stored!(NearestNeighbors { index, k, weighting, outcomes }
    if (1..=index.rows().nrows()).contains(k));
stored!(enum Outcomes { Classes { labels, count } if are_below(*count, labels), Numbers(values) });
stored!(
    enum Weighting {
        Uniform,
        Inverse,
        InverseSquare,
        InverseOnePlus,
        InverseOnePlusSquare,
    }
);

/// Only the rows are saved. The search structure is built again, so it is free to change.
impl Stored for Index {
    fn store(&self) -> Datum {
        Datum::record([("rows", self.rows().to_owned().store()), ("metric", self.metric().store())])
    }

    fn restore(datum: &Datum) -> Option<Index> {
        let rows = datum
            .part::<Array2<f64>>("rows")
            .filter(|rows| !rows.is_empty() && rows.iter().all(|cell| cell.is_finite()))?;
        Index::new(rows, datum.part("metric")?, &Unwatched).ok()
    }
}

fn fit(call: &mut Call) -> Result<Value> {
    let examples = Examples::read(call)?;
    let training =
        examples.prepare(call, Recipe { scale: call.get("scale")?, ..Recipe::default() }, None)?;
    require_inputs(call, &training.schema.encoder)?;
    let (k, weighting) = (call.count("k")?, call.choice("weighting", &WEIGHTINGS)?);
    if k > training.schema.rows {
        return Err(call.blame(
            "k",
            error!("{k} neighbours cannot be found among {}", plural(training.schema.rows, "row"))
                .hint("choose a smaller `k`"),
        ));
    }
    let outcomes = match &training.response {
        Response::Classes(_) => Outcomes::Classes {
            labels: training.labels(),
            count: training.schema.target.class_count(),
        },
        Response::Numbers(numbers) => Outcomes::Numbers(numbers.clone()),
    };
    let Training { schema, x, .. } = training;
    let index = Index::new(x.into_owned(), call.choice("metric", &METRICS)?, &*call.task())?;
    Ok(Value::model(Supervised {
        schema,
        estimator: NearestNeighbors { index, k, weighting, outcomes },
    }))
}

fn neighbors(call: &mut Call) -> Result<Record> {
    let model: Rc<Fitted> = call.get("m")?;
    let Supervised { schema, estimator } = model
        .downcast::<Supervised<NearestNeighbors>>()
        .ok_or_else(|| call.wrong("m", "a model from `knn`"))?;
    let new = NewRows::read(call, "data", &schema.encoder)?;
    let encoded = call.about("data", schema.encoder.encode(&new.rows, call.monitor()))?;
    let found = estimator.index.nearest(encoded.x.view(), estimator.k, &*call.task())?;
    let spread = |matrix: Array2<f64>| match &encoded.places {
        None => matrix,
        Some(places) => {
            Array2::from_shape_fn((places.len(), estimator.k), |(row, rank)| match places[row] {
                Cells::ABSENT => MISSING,
                place => matrix[[place as usize, rank]],
            })
        }
    };
    Ok(
        record! {"rows" => spread(found.rows.mapv(|row| row as f64)), "distances" => spread(found.distances)},
    )
}

impl Estimator for NearestNeighbors {
    const NAME: &'static str = "knn";

    fn suits(&self, schema: &Schema) -> bool {
        let (inputs, classes) = schema.sizes();
        let (rows, count) = match &self.outcomes {
            Outcomes::Classes { labels, count } => (labels.len(), *count),
            Outcomes::Numbers(values) => (values.len(), 0),
        };
        count == classes && rows == schema.rows && self.index.rows().dim() == (rows, inputs)
    }

    fn title(&self, schema: &Schema) -> String {
        format!("Nearest-neighbour {}", schema.task_name())
    }

    fn summary(&self, schema: &Schema) -> Result<Document> {
        let page = Document::default().pairs([
            ("Neighbours", self.k.to_string()),
            ("Weighting", word_for(&WEIGHTINGS, &self.weighting).to_owned()),
            ("Distance", word_for(&METRICS, &self.index.metric()).to_owned()),
        ]);
        let Outcomes::Classes { labels, count } = &self.outcomes else { return Ok(page) };
        let mut sizes = vec![0usize; *count];
        labels.iter().for_each(|&label| sizes[label] += 1);
        Ok(page.table(
            "Training rows",
            &table! {"class" => schema.target.class_names(), "rows" => sizes}?,
        ))
    }

    fn fields<'m>(&'m self, _: &'m Schema) -> Fields<'m> {
        Fields::default().with("k", || self.k)
    }

    fn explain(
        &self,
        schema: &Schema,
        row: &Row,
        _: &Response,
        monitor: &dyn Monitor,
    ) -> Result<Explanation> {
        explanation::explain(self, schema, row, monitor)
    }

    fn caption(&self, _: &Schema) -> String {
        plural(self.k, "nearest neighbour")
    }

    fn predict(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Response> {
        let found = self.index.nearest(x, self.k, monitor)?;
        Ok(match &self.outcomes {
            Outcomes::Classes { labels, count } => Response::Classes(
                found
                    .winners(labels, *count, self.weighting)
                    .into_iter()
                    .map(|class| class as u32)
                    .collect(),
            ),
            Outcomes::Numbers(values) => Response::Numbers(found.means(values, self.weighting)),
        })
    }

    fn matrix_verbs(&self, schema: &Schema) -> &'static [Verb] {
        if schema.classifies() { &[Verb::Probability] } else { &[] }
    }

    fn matrix(&self, _: Verb, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Array2<f64>> {
        let Outcomes::Classes { labels, count } = &self.outcomes else {
            return Ok(Array2::zeros((x.nrows(), 0)));
        };
        Ok(self.index.nearest(x, self.k, monitor)?.proportions(labels, *count, self.weighting))
    }
}
