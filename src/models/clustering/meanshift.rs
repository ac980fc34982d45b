//! Mean shift: a cluster around each peak of density.

use ndarray::ArrayView2;

use super::{Clustering, Labels, Method, UNSCALED, measurements, without_noise};
use crate::data::design::Rows;
use crate::data::stored;
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::geometry::neighbors;
use crate::kernels::models::clustering::meanshift::{self, Error, MeanShift};
use crate::models::clustering::are_centers;
use crate::runtime::{Builtin, Call, Fields, Result, Value};
use crate::syntax::{Diagnostic, error, plural};
use crate::view::figures::figure;

pub fn builtins() -> Vec<Builtin> {
    let meanshift = Builtin::new("meanshift(data)", fit)
        .about(
            "Mean shift: from every row, move to the mean of the rows within the bandwidth, again \
             and again until at rest. The resting places are the centres, and each row joins the \
             nearest. Use it for round groups whose number is unknown.\n\n\
             The bandwidth, which the summary shows, decides the number of clusters: a smaller \
             one finds more. `predict` gives the nearest centre.\n\n\
             The kernel is flat, and of two centres within the bandwidth the denser is kept, as \
             in scikit-learn. Clusters are numbered from 0 in order of first appearance.\n\n\
             `explain(m, row)` works out the row's distance to each centre. `plot(m)` draws the \
             rows by cluster, with the centres; its one kind is \"clusters\".\n\n\
             Fields: labels, sizes, centers (a table, in the data's units), bandwidth, \
             iterations, inputs.",
        )
        .option(
            "bandwidth = none",
            "The radius to average over. By default, the mean distance within which a row has 30% \
             of the rows.",
        )
        .options(&[UNSCALED])
        .example("meanshift(drop(dataset(\"iris\"), \"species\"), bandwidth = 0.9)");
    vec![meanshift]
}

pub struct MeanShiftModel {
    fit: MeanShift,
    is_bandwidth_given: bool,
}

stored!(MeanShiftModel { fit, is_bandwidth_given });
stored!(MeanShift { bandwidth, centers, precedence, labels, sizes, iterations }
    if are_centers(centers, precedence, sizes.len()));

fn fit(call: &mut Call) -> Result<Value> {
    let (rows, bandwidth) =
        (call.get::<Rows>("data")?, call.optional("bandwidth", Call::positive)?);
    let (encoder, x) = measurements(call, &rows)?;
    let fit = meanshift::fit(x.view(), bandwidth, &*call.task())?;
    let method = MeanShiftModel { fit, is_bandwidth_given: bandwidth.is_some() };
    Ok(Clustering::fitted(&rows, encoder, method))
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        match error {
            Error::NotConverged { iterations } => {
                error!("some centres were still moving after {iterations} steps")
                    .hint("try another `bandwidth`")
            }
            Error::OutOfRange => neighbors::Error::OutOfRange.into(),
            Error::Halted(halt) => halt.into(),
        }
    }
}

impl Method for MeanShiftModel {
    const NAME: &'static str = "meanshift";
    const TITLE: &'static str = "Mean shift clustering";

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
        let origin = if self.is_bandwidth_given { "" } else { ", estimated from the data" };
        vec![
            ("Bandwidth", figure(self.fit.bandwidth) + origin),
            ("Longest climb", plural(self.fit.iterations, "step")),
        ]
    }

    fn fields(&self) -> Fields<'_> {
        Fields::default()
            .with("bandwidth", || self.fit.bandwidth)
            .with("iterations", || self.fit.iterations)
    }

    fn explain(model: &Clustering<MeanShiftModel>, call: &Call) -> Result<Value> {
        model.explain_by_centers(model.method.fit.centers.view(), call)
    }

    fn assign(&self, x: ArrayView2<f64>, monitor: &dyn Monitor) -> Result<Labels> {
        Ok(without_noise(&self.fit.predict(x, monitor)?))
    }
}
