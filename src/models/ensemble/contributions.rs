//! `contributions`: what each input adds to each row's prediction, by exact tree SHAP.

use std::rc::Rc;

use super::Link;
use super::pictures::Swarm;
use crate::data::design::{DesignColumn, Encoded};
use crate::data::{Cells, Table};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::models::ensemble::{Ensemble, Inputs};
use crate::models::framework::metrics::positive_class;
use crate::models::framework::supervised::Schema;
use crate::runtime::{Call, FromValue, Origin, Result, Value};
use crate::syntax::{error, list};

/// One score of a model, which is to be taken apart.
pub struct Score<'m> {
    pub schema: &'m Schema,
    pub ensemble: &'m Ensemble,
    pub link: Link,
    /// 0 for a model of numbers.
    pub class: usize,
}

impl Score<'_> {
    /// Its mean over the training rows, and rows × inputs of what is added to that.
    pub fn parts(
        &self,
        inputs: &Inputs,
        monitor: &dyn Monitor,
    ) -> Result<(f64, ndarray::Array2<f64>)> {
        let output = if self.link == Link::LogOdds { 0 } else { self.class };
        let (base, parts) = self.ensemble.contributions(inputs, output, monitor)?;
        Ok(match (self.link, self.class) {
            // The first class's log odds are the opposite of the second's.
            (Link::LogOdds, 0) => (0.0 - base, parts.mapv_into(|part| 0.0 - part)),
            _ => (base, parts),
        })
    }

    /// Such as `price` or `the log odds of yes`.
    pub fn name(&self) -> String {
        let target = &self.schema.target;
        let class = || target.class_names().swap_remove(self.class);
        match self.link {
            Link::Identity => target.label(),
            Link::Log => format!("log({})", target.label()),
            Link::LogOdds => format!("the log odds of {}", class()),
            Link::Softmax => format!("the score of {}", class()),
            Link::Shares => format!("the probability of {}", class()),
        }
    }

    /// The result of the verb. `columns` are the inputs, and `encoded` tells which rows were
    /// complete, for a model that has no answer for the others.
    pub fn table(
        &self,
        call: &Call,
        (columns, inputs): (&[DesignColumn], &Inputs),
        encoded: Option<&Encoded>,
    ) -> Result<Value> {
        crate::data::tensor::reserve(&[2, inputs.rows, columns.len()], call.monitor())?;
        let (base, parts) = self.parts(inputs, &*call.task())?;
        let names = columns.iter().map(|column| column.name.clone());
        let bases = Cells::Numbers(vec![base; inputs.rows]);
        let mut table = Table::labelled("base", bases, names, parts.view())?;
        let are_levels = columns.iter().map(|column| self.schema.encoder.coded(column).is_some());
        let swarm = Swarm::new(self.name(), inputs, are_levels.collect());
        if let Some(encoded) = encoded {
            table = encoded.spread_table(table);
        }
        let draw = move |table: &Value, _: &mut Call| {
            Ok(swarm.chart(&Rc::<Table>::from_value(table).unwrap_or_default())?.into())
        };
        Ok(Origin::drawing(draw).of_table(table))
    }
}

/// The call's `class`. Of two, the positive one needs no naming.
pub fn asked_class(call: &Call, schema: &Schema) -> Result<usize> {
    match &schema.target.classes {
        None => call.refuse(&["class"], "is for a model of classes").map(|()| 0),
        Some(classes) if call.has("class") => {
            call.about("class", positive_class(classes, Some(call.get("class")?)))
        }
        Some(classes) if classes.len() == 2 => Ok(schema.target.positive()),
        Some(classes) => {
            let names = list(classes.iter().map(|class| class.quoted()));
            Err(error!("each of the {} classes has its own contributions", classes.len())
                .hint(format!("choose one with `class = {}`", classes.get(0).quoted()))
                .hint(format!("they are {names}")))
        }
    }
}
