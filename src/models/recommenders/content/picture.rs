//! Users' profiles beside items' features, in the same columns.

use ndarray::Axis as Along;

use super::ContentBased;
use crate::kernels::geometry::cosine::UnitVectors;
use crate::models::framework::explanation::leading;
use crate::models::recommenders::Side;
use crate::models::recommenders::pictures::PlotContext;
use crate::runtime::Result;
use crate::view::chart::{Axis, Figure, Ramp, Scale, heatmap};

const ROWS_DRAWN: usize = 12;
const FEATURES_DRAWN: usize = 15;

impl ContentBased {
    pub(super) fn profiles_and_items(&self, context: &PlotContext) -> Result<Figure> {
        let [users, items] =
            context.chosen([(Side::Users, ROWS_DRAWN), (Side::Items, ROWS_DRAWN)])?;
        let (names, features) = (self.axis_names(), self.weightiest_features());
        let label = match features.len() < names.len() {
            true => format!("the {} weightiest of {} features", features.len(), names.len()),
            false => "feature".to_owned(),
        };
        let names = features.iter().map(|&feature| names[feature].to_string()).collect();
        let across = Axis::new(label, Scale::Categories(names));
        let chart = |side, codes: &[u32], vectors: &UnitVectors| {
            let rows: Vec<usize> = codes.iter().map(|&code| code as usize).collect();
            let cells = vectors.0.select(Along(0), &rows).select(Along(1), &features);
            heatmap(
                cells.view(),
                across.clone(),
                context.axis(side, codes),
                "weight",
                Ramp::Diverging,
            )
        };
        let charts = vec![
            chart(Side::Users, &users, &self.fit.profiles).titled("What users like"),
            chart(Side::Items, &items, &self.fit.items).titled("What items have"),
        ];
        Ok(Figure::tiled(charts, 2).titled("An item scores high where the two rows agree"))
    }

    /// Those with the largest squares over all items, in their own order.
    fn weightiest_features(&self) -> Vec<usize> {
        let columns = self.fit.items.0.columns().into_iter();
        leading(&columns.map(|cells| cells.dot(&cells)).collect::<Vec<_>>(), FEATURES_DRAWN)
    }
}
