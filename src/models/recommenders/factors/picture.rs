//! The loss by round, and the items as a map of their factors.

use super::{Factors, Training};
use crate::data::design::numbered;
use crate::models::framework::pictures::{Plane, loss_by_round, refuse_data};
use crate::models::recommenders::pictures::PlotContext;
use crate::models::recommenders::{Method, Side};
use crate::runtime::Result;
use crate::syntax::plural;
use crate::view::chart::{Axis, Chart, Figure, Layer, Mark, Paint, Scale};

/// More names than this would hide the points.
const NAMED_ITEMS: usize = 16;

impl Factors {
    pub(super) fn loss_by_round(&self, context: &PlotContext) -> Result<Figure> {
        refuse_data(context.call)?;
        let (round, loss) = match self.training {
            Training::Alternating { .. } => ("iteration", "squared errors + penalty"),
            Training::Descent { .. } => ("epoch", "sum of squared errors"),
            Training::Svd => ("pass", "sum of squared errors"),
        };
        Ok(loss_by_round(self.title(context.interactions), round, loss, &[("", &self.fit.history)])
            .into())
    }

    pub(super) fn item_map(&self, context: &PlotContext) -> Result<Figure> {
        let [named] = context.chosen([(Side::Items, NAMED_ITEMS)])?;
        let (factors, monitor) = (self.fit.item_factors(), context.call.monitor());
        let names = numbered("factor ", 0..factors.ncols());
        let plane = Plane::through(factors.view(), &names, None, false, monitor)?;
        let ([across, mut up], [x, mut y]) = (plane.place(factors.view(), monitor)?, plane.axes);
        if factors.ncols() == 1 {
            up = (0..up.len()).map(|item| context.interactions.user_count(item as u32)).collect();
            y = Axis::new("users", Scale::Whole);
        }
        let title = format!("The items, by their {}", plural(factors.ncols(), "hidden factor"));
        let mut chart = Chart::new(x, y).titled(title);

        let [x, y]: [Vec<f64>; 2] =
            [&across, &up].map(|all| named.iter().map(|&item| all[item as usize]).collect());
        let mut marked = Layer::points(x.clone(), y.clone()).painted(Paint::Series(0));
        if named.len() < across.len() {
            let others = (0..across.len()).filter(|&item| !named.contains(&(item as u32)));
            let (x, y) = others.map(|item| (across[item], up[item])).unzip();
            chart = chart.with(Layer::points(x, y).painted(Paint::Muted).labelled("others"));
            marked =
                marked.labelled(if context.call.has("data") { "chosen" } else { "most popular" });
        }
        let texts = context.names(Side::Items, &named);
        Ok(chart.with(marked).with(Layer::new(Mark::Labels { x, y, texts }, Paint::Ink)).into())
    }
}
