//! Asking a model for the rules about an item, and for what they suggest for a basket.

use std::rc::Rc;

use super::RuleSet;
use crate::data::groups::locate;
use crate::data::{Cell, Cells, Table, Tensor};
use crate::kernels::models::rules::Rule;
use crate::runtime::{Call, Fitted, FromValue, Result, Value};
use crate::syntax::error;

/// Which of a rule's three sets to look in.
type Side = fn(&Rule) -> u32;

const SIDES: [(&str, Side); 2] =
    [("antecedent", |rule| rule.antecedent), ("consequent", |rule| rule.consequent)];

pub fn rules_for(call: &mut Call) -> Result<Value> {
    let model: Rc<Fitted> = call.get("m")?;
    let model =
        model.downcast::<RuleSet>().ok_or_else(|| call.wrong("m", "a model from `apriori`"))?;
    let item = Cells::repeated(call.get::<Cell>("item")?, 1);
    let item = call.about("item", model.codes_of(&item))?[0];
    let side = call.optional("side", |call, name| call.choice(name, &SIDES))?;
    let side = side.unwrap_or(|rule| rule.itemset);
    let involves = |rule: &Rule| model.set(side(rule)).contains(&item);
    model.rules_value(&model.found.rules.iter().copied().filter(involves).collect::<Vec<_>>())
}

impl RuleSet {
    pub(super) fn recommend(&self, call: &Call) -> Result<Table> {
        let name = call.either("basket", "user");
        let basket = Cells::from_value(call.value(name)).ok_or_else(|| {
            let found = call.value(name).describe();
            let error =
                error!("association rules recommend for a basket of items, but got {found}");
            call.blame(name, error.hint("call it as `recommend(m, [\"tea\", \"jam\"])`"))
        })?;
        let mut is_held = vec![false; self.items.len()];
        for item in call.about(name, self.codes_of(&basket))? {
            is_held[item as usize] = true;
        }
        let mut rules = self.best_rules(&is_held);
        rules.truncate(call.count("n")?);
        let items: Vec<u32> = rules.iter().map(|rule| self.set(rule.consequent)[0]).collect();
        let measures = self.rule_table(&rules)?;
        Table::new([
            ("item", Rc::new(Tensor::from(self.items.take(&items)))),
            ("score", measures.column("confidence")?.clone()),
            ("lift", measures.column("lift")?.clone()),
            ("antecedent", measures.column("antecedent")?.clone()),
        ])
    }

    /// For each item that is not held, its most confident rule that applies; the best first.
    fn best_rules(&self, is_held: &[bool]) -> Vec<Rule> {
        // A rule for several items is never more confident than the rule for one of them.
        let applies = |rule: &Rule| {
            matches!(self.set(rule.consequent), &[item] if !is_held[item as usize])
                && self.set(rule.antecedent).iter().all(|&item| is_held[item as usize])
        };
        let mut rules: Vec<Rule> = self.found.rules.iter().copied().filter(applies).collect();
        // The sort is stable, so equal confidences stay in order of lift.
        let sets = &self.found.itemsets;
        rules.sort_by(|a, b| b.confidence(sets).total_cmp(&a.confidence(sets)));
        let mut offered = foldhash::HashSet::default();
        rules.retain(|rule| offered.insert(rule.consequent));
        rules
    }

    fn set(&self, set: u32) -> &[u32] {
        self.found.itemsets.items_of(set as usize)
    }

    fn codes_of(&self, items: &Cells) -> Result<Vec<u32>> {
        let codes = locate(items, &self.items).ok_or_else(|| {
            error!("this model's items are {}s, not {}s", self.items.kind(), items.kind()).hint(
                format!("write an item as the baskets do, such as {}", self.items.get(0).quoted()),
            )
        })?;
        let Some(unknown) = codes.iter().position(|&code| code == Cells::ABSENT) else {
            return Ok(codes);
        };
        let (item, known) = (items.get(unknown), self.items.texts());
        let mut error = error!(
            "the item {} is in none of the baskets that this model was fitted on",
            item.quoted()
        );
        if let Cell::Text(typed) = item {
            error = error.suggest(&typed, known.iter().flatten());
        }
        Err(error.hint(
            "`m.items` lists the items, and `b[b in m.items]` keeps the known ones of a basket",
        ))
    }
}
