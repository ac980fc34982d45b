//! `step.pca`: number columns as their first principal components.

use super::some;
use crate::data::design::{Encoder, Recipe, Rows, numbered};
use crate::data::{Table, Text, stored};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::linalg::projection::Projection;
use crate::kernels::models::pca::{self, Settings};
use crate::models::framework::wording;
use crate::models::pca::refuse_too_many;
use crate::runtime::Result;
use crate::syntax::{error, plural};
use crate::view::figures::percent;

/// Of the new columns' names.
pub const PREFIX: &str = "pc";

#[derive(Clone)]
pub struct Components {
    encoder: Encoder,
    projection: Projection,
    /// The share of the variance that they keep.
    explained: f64,
}

stored!(Components { encoder, projection, explained }
    if !projection.weights.is_empty()
        && projection.centre.len() == encoder.columns.len()
        && !encoder.has_offset());

impl Components {
    pub fn learn(numbers: Table, components: usize, monitor: &dyn Monitor) -> Result<Components> {
        refuse_too_many(components, numbers.len(), numbers.width())?;
        if let Some((name, _)) =
            numbers.iter().find(|(_, column)| column.cells().count_missing() > 0)
        {
            return Err(error!("`{name}` has missing values").hint("put `step.impute()` before it"));
        }
        let rows = Rows::Table(numbers.into());
        let (encoder, x) = Encoder::fit(&rows, None, None, Recipe::default(), monitor)?;
        let fit = pca::fit(x.view(), Settings { components, scale: true }, monitor)
            .map_err(|error| wording::components(error, &encoder.names()))?;
        Ok(Components { encoder, explained: fit.explained.sum(), projection: fit.projection })
    }

    pub fn columns(&self) -> Vec<Text> {
        self.encoder.inputs()
    }

    /// An incomplete row has no components.
    pub fn apply(&self, table: &Table, monitor: &dyn Monitor) -> Result<Table> {
        let rows = Rows::Table(table.clone().into());
        let encoded = self.encoder.encode(&rows, monitor)?;
        let reduced = self.projection.apply(encoded.x.view(), monitor)?;
        let names = numbered(PREFIX, 1..=reduced.ncols());
        Ok(encoded.spread_table(Table::from_matrix(names, reduced.view())?))
    }

    pub fn describe(&self) -> String {
        format!(
            "replaces {} by {}, with {} of their variance",
            some(&self.columns(), Text::to_string),
            plural(self.projection.offsets.len(), "component"),
            percent(self.explained)
        )
    }
}
