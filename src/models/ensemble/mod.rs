//! What `forest` and `boost` have in common: reading a raw table, predicting, explaining, drawing
//! and saving. Each supplies a `Method`, which makes it an `Estimator`. `tree` shares the
//! contributions and the importance.

mod contributions;
mod explanation;
mod importance;
mod link;
mod pictures;
mod storage;

use ndarray::{Array2, ArrayView2};

pub use self::contributions::{Score, asked_class};
pub use self::importance::Shares;
pub use self::link::Link;
use crate::data::Stored;
use crate::data::design::{Recipe, Response};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::ensemble::{Ensemble, Inputs};
use crate::models::framework::explanation::{Explanation, Row};
use crate::models::framework::inputs::{NewRows, require_inputs};
use crate::models::framework::pictures::refuse_data;
use crate::models::framework::supervised::{
    Answer, Estimator, Examples, InPlace, Schema, Supervised, Training,
};
use crate::models::framework::teaching::{Picture, usual_pictures};
use crate::runtime::{Call, Fields, Result, Value, Verb};
use crate::view::Document;
use crate::view::chart::Chart;

/// What is particular to one way of growing an ensemble.
pub trait Method: Stored + Sized + 'static {
    const NAME: &'static str;

    fn ensemble(&self) -> &Ensemble;

    fn link(&self) -> Link;

    fn title(&self, schema: &Schema) -> String;

    /// What stands between the line on the data and the table of importance.
    fn summary(&self, schema: &Schema) -> Result<Document>;

    /// Those besides `importance`.
    fn fields<'m>(&'m self, schema: &'m Schema) -> Fields<'m>;

    /// The picture of how the loss fell as trees were added.
    fn history(&self, schema: &Schema) -> Result<Chart>;
}

/// The examples as a kernel takes them: gaps are let through, a text is one input, and numbers are
/// not copied. The `Training` has the schema and the response, but no matrix. A method declares the
/// option `task`, and not `unseen`.
pub fn prepare<'e>(call: &Call, examples: &'e Examples) -> Result<(Training<'e>, Inputs<'e>)> {
    let training = examples.prepare(call, Recipe { in_place: true, ..Recipe::default() }, None)?;
    require_inputs(call, &training.schema.encoder)?;
    let inputs = training.schema.encoder.read_in_place(&examples.rows, call.monitor())?;
    Ok((training, inputs))
}

impl<M: Method> InPlace for M {
    fn responses(&self, inputs: &Inputs, monitor: &dyn Monitor) -> Result<Response> {
        self.link().responses(self.ensemble().scores(inputs, monitor)?)
    }

    fn probabilities(&self, inputs: &Inputs, monitor: &dyn Monitor) -> Result<Array2<f64>> {
        self.link().probabilities(self.ensemble().scores(inputs, monitor)?)
    }
}

impl<M: Method> Estimator for M {
    const NAME: &'static str = <M as Method>::NAME;
    const CONTRIBUTIONS: Option<Answer<Self>> = Some(contributions);

    fn suits(&self, schema: &Schema) -> bool {
        let (ensemble, (inputs, classes)) = (self.ensemble(), schema.sizes());
        ensemble.inputs() == inputs && self.link().outputs(classes) == Some(ensemble.outputs())
    }

    fn title(&self, schema: &Schema) -> String {
        Method::title(self, schema)
    }

    fn summary(&self, schema: &Schema) -> Result<Document> {
        let shares = Shares::new(schema, &self.ensemble().importance);
        Ok(Method::summary(self, schema)?.then(shares.summary()?))
    }

    fn fields<'m>(&'m self, schema: &'m Schema) -> Fields<'m> {
        let shares = || Shares::new(schema, &self.ensemble().importance).record();
        Method::fields(self, schema).with("importance", shares)
    }

    fn in_place(&self) -> Option<&dyn InPlace> {
        Some(self)
    }

    fn predict(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Response> {
        self.responses(&Inputs::of_matrix(x), monitor)
    }

    fn matrix_verbs(&self, schema: &Schema) -> &'static [Verb] {
        if schema.classifies() { &[Verb::Probability] } else { &[] }
    }

    fn matrix(&self, _: Verb, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Array2<f64>> {
        self.probabilities(&Inputs::of_matrix(x), monitor)
    }

    fn explain(
        &self,
        schema: &Schema,
        row: &Row,
        response: &Response,
        monitor: &dyn Monitor,
    ) -> Result<Explanation> {
        explanation::explain((self.ensemble(), self.link()), schema, (row, response), monitor)
    }

    fn pictures(&self, schema: &Schema) -> Vec<Picture<Self>> {
        let own: [Picture<Self>; 2] = [("importance", draw_importance), ("history", draw_history)];
        own.into_iter().chain(usual_pictures(schema)).collect()
    }
}

fn contributions<M: Method>(model: &Supervised<M>, call: &Call) -> Result<Value> {
    let Supervised { schema, estimator } = model;
    let class = asked_class(call, schema)?;
    let new = NewRows::read(call, "data", &schema.encoder)?;
    let inputs = call.about("data", schema.encoder.read_in_place(&new.rows, call.monitor()))?;
    let score = Score { schema, ensemble: estimator.ensemble(), link: estimator.link(), class };
    score.table(call, (&schema.encoder.columns, &inputs), None)
}

fn draw_importance<M: Method>(model: &Supervised<M>, call: &Call) -> Result<Chart> {
    refuse_data(call)?;
    let shares = Shares::new(&model.schema, &model.estimator.ensemble().importance);
    Ok(shares.chart(&model.caption()))
}

fn draw_history<M: Method>(model: &Supervised<M>, call: &Call) -> Result<Chart> {
    refuse_data(call)?;
    model.estimator.history(&model.schema)
}
