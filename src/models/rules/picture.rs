//! Rules as points, and the commonest items as bars.

use super::RuleSet;
use crate::kernels::models::rules::{Itemsets, Rule};
use crate::models::framework::pictures::chosen_kind;
use crate::runtime::{Call, Result};
use crate::syntax::plural;
use crate::view::chart::{Axis, Chart, Layer, Mark, Paint, Ramp, Scale};

type Draw = fn(&RuleSet) -> Chart;

const KINDS: [(&str, Draw); 2] = [("rules", RuleSet::rule_chart), ("items", RuleSet::item_chart)];

const ITEMS_DRAWN: usize = 20;
const HALF_BAR: f64 = 0.4;

impl RuleSet {
    pub(super) fn plot(&self, call: &Call) -> Result<Chart> {
        call.refuse(&["data"], "does not apply to `apriori`, whose picture is of its results")?;
        Ok(chosen_kind(call, &KINDS)?(self))
    }

    fn rule_chart(&self) -> Chart {
        let (sets, rules) = (&self.found.itemsets, &self.found.rules);
        let (support, confidence) = (Axis::linear("support"), Axis::linear("confidence"));
        if rules.is_empty() {
            return Chart::new(support.between(0.0, 1.0), confidence.between(0.0, 1.0))
                .titled("No rule meets these limits");
        }
        // The highest lifts come last, so that they lie on top.
        let each = |of: fn(Rule, &Itemsets) -> f64| {
            rules.iter().rev().map(|&rule| of(rule, sets)).collect()
        };
        let points = Layer::points(
            each(|rule, sets| sets.support(rule.itemset as usize)),
            each(Rule::confidence),
        );
        let lifts = Paint::Amounts { values: each(Rule::lift), ramp: Ramp::Rising };
        Chart::new(support, confidence)
            .titled(plural(rules.len(), "association rule"))
            .with(points.painted(lifts).labelled("lift"))
    }

    fn item_chart(&self) -> Chart {
        let sets = &self.found.itemsets;
        let singles = (0..sets.len()).take_while(|&set| sets.items_of(set).len() == 1).count();
        let drawn = singles.min(ITEMS_DRAWN);
        let names =
            (0..drawn).rev().map(|set| self.words(sets.items_of(set)).to_string()).collect();
        let bar = |(place, set): (usize, usize)| {
            [0.0, place as f64 - HALF_BAR, sets.support(set), place as f64 + HALF_BAR]
        };
        let bars = Mark::Rectangles((0..drawn).rev().enumerate().map(bar).collect());
        let least = Layer::new(Mark::Vertical(self.settings.support), Paint::Ink);
        let frequent = plural(singles, "frequent item");
        Chart::new(Axis::linear("support"), Axis::new("item", Scale::Categories(names)))
            .titled(if drawn < singles {
                format!("The {drawn} commonest of {frequent}")
            } else {
                frequent
            })
            .with(Layer::new(bars, Paint::Next))
            .with(least.labelled("least support"))
    }
}
