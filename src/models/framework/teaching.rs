//! `explain` and `plot` for every `Estimator`: all but the steps and pictures that are its own.

use ndarray::{ArrayView2, Axis};

use super::explanation::Row;
use super::pictures::{self, Mesh, Shown, chosen_kind};
use super::supervised::{Estimator, Schema, Supervised};
use crate::runtime::{Call, Result, Value};
use crate::view::chart::{Chart, Figure};

/// Regions are classified in parts, since `knn` holds all the neighbours of what it is asked about.
const CELLS_AT_ONCE: usize = 4096;

/// A `kind` of `plot`, and what draws it.
pub type Picture<E> = (&'static str, fn(&Supervised<E>, &Call) -> Result<Chart>);

/// A `kind` of `plot` that has several charts.
pub type Panels<E> = (&'static str, fn(&Supervised<E>, &Call) -> Result<Figure>);

/// Regions for classes; the fit and the residuals for numbers.
pub fn usual_pictures<E: Estimator>(schema: &Schema) -> Vec<Picture<E>> {
    match schema.classifies() {
        true => vec![("regions", Supervised::draw_regions)],
        false => vec![("fit", Supervised::draw_fit), ("residuals", Supervised::draw_residuals)],
    }
}

impl<E: Estimator> Supervised<E> {
    /// `title` is the model's name in words.
    pub fn explain_row(&self, title: &str, row: &Row, call: &Call) -> Result<Value> {
        let Supervised { schema, estimator } = self;
        let response = estimator.predict(row.matrix(), call.monitor())?;
        Ok(row
            .opening(format!("{title}: one prediction, step by step"), &schema.encoder)?
            .then(estimator.explain(schema, row, &response, call.monitor())?)
            .conclude(&schema.target, response))
    }

    pub(super) fn explain(&self, call: &Call) -> Result<Value> {
        let row = Row::read(call, &self.schema.encoder)?;
        self.explain_row(&self.estimator.title(&self.schema), &row, call)
    }

    pub(super) fn plot(&self, call: &Call) -> Result<Value> {
        let Supervised { schema, estimator } = self;
        let (pictures, panels) = (estimator.pictures(schema), estimator.panels(schema));
        let kinds =
            pictures.iter().map(|(kind, _)| *kind).chain(panels.iter().map(|(kind, _)| *kind));
        let place = chosen_kind(call, &Vec::from_iter(kinds.zip(0..)))?;
        Ok(match pictures.get::<usize>(place) {
            Some((_, draw)) => draw(self, call)?.into(),
            None => panels[place - pictures.len()].1(self, call)?.into(),
        })
    }

    pub fn shown(&self, call: &Call) -> Result<Shown<'_>> {
        let Schema { kept, encoder, target, .. } = &self.schema;
        Shown::read(call, kept, encoder, target)
    }

    pub fn caption(&self) -> String {
        self.estimator.caption(&self.schema)
    }

    pub fn regions_on(&self, map: &Mesh, call: &Call) -> Result<Chart> {
        map.regions(&self.caption(), |x| {
            let mut classes = Vec::with_capacity(x.nrows());
            for cells in x.axis_chunks_iter(Axis(0), CELLS_AT_ONCE) {
                classes.extend(self.estimator.predict(cells, call.monitor())?.codes());
            }
            Ok(classes)
        })
    }

    fn draw_regions(&self, call: &Call) -> Result<Chart> {
        self.regions_on(&Mesh::new(&self.shown(call)?, call.monitor())?, call)
    }

    fn draw_fit(&self, call: &Call) -> Result<Chart> {
        let predict = |x: ArrayView2<f64>| self.estimator.predict(x, &*call.task());
        pictures::fit(&self.caption(), &self.shown(call)?, &predict, call.monitor())
    }

    fn draw_residuals(&self, call: &Call) -> Result<Chart> {
        let predict = |x: ArrayView2<f64>| self.estimator.predict(x, &*call.task());
        pictures::residuals(&self.caption(), &self.shown(call)?, &predict)
    }
}
