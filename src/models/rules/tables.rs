//! Itemsets and rules as tables. Sets become text only here, when a table is asked for.

use std::sync::Arc;

use super::RuleSet;
use crate::data::{Cells, Names, Table, Tensor, Text, Texts};
use crate::kernels::exec::parallel;
use crate::kernels::models::rules::{Itemsets, Rule};
use crate::runtime::{Origin, Result, Value};

/// What spelling one set costs, in cells, and the bytes that it seldom outgrows.
const SPELLING_COST: usize = 32;
const USUAL_LENGTH: usize = 128;

/// On a narrow page these give way, in this order, to the two sides, confidence and lift.
const MINOR_COLUMNS: [&str; 4] = ["cross_support", "interest_support", "count", "support"];

impl RuleSet {
    pub(super) fn itemset_table(&self) -> Result<Table> {
        let sets = &self.found.itemsets;
        let each = |of: fn(&Itemsets, usize) -> f64| {
            (0..sets.len()).map(|set| of(sets, set)).collect::<Tensor>()
        };
        Table::new([
            ("items", self.spell(&Vec::from_iter(0..sets.len() as u32)).into()),
            ("size", each(|sets, set| sets.items_of(set).len() as f64)),
            ("count", each(|sets, set| sets.counts[set].into())),
            ("support", each(Itemsets::support)),
            ("cross_support", each(Itemsets::cross_support)),
        ])
    }

    /// The `rule_table` as a user gets it.
    pub(super) fn rules_value(&self, rules: &[Rule]) -> Result<Value> {
        Ok(Origin::MinorColumns(&MINOR_COLUMNS).of_table(self.rule_table(rules)?))
    }

    pub(super) fn rule_table(&self, rules: &[Rule]) -> Result<Table> {
        let sets = &self.found.itemsets;
        let each = |of: fn(Rule, &Itemsets) -> f64| {
            Tensor::from(parallel::map_cells(rules, |rule| of(rule, sets)))
        };
        let [antecedents, consequents] = self.sides(rules);
        Table::new([
            ("antecedent", antecedents.into()),
            ("consequent", consequents.into()),
            ("count", each(|rule, sets| sets.counts[rule.itemset as usize].into())),
            ("support", each(|rule, sets| sets.support(rule.itemset as usize))),
            ("confidence", each(Rule::confidence)),
            ("lift", each(Rule::lift)),
            ("interest_support", each(Rule::interest_support)),
            ("cross_support", each(|rule, sets| sets.cross_support(rule.itemset as usize))),
        ])
    }

    /// The antecedents and the consequents. Many rules share a side, which is spelled once.
    fn sides(&self, rules: &[Rule]) -> [Texts; 2] {
        let (mut places, mut used) = (vec![Cells::ABSENT; self.found.itemsets.len()], Vec::new());
        for set in rules.iter().flat_map(|rule| [rule.antecedent, rule.consequent]) {
            if places[set as usize] == Cells::ABSENT {
                places[set as usize] = used.len() as u32;
                used.push(set);
            }
        }
        let texts = self.spell(&used);
        let side = |of: fn(&Rule) -> u32| {
            let code = |rule| texts.codes()[places[of(rule) as usize] as usize];
            texts.with_codes(rules.iter().map(code).collect())
        };
        [side(|rule| rule.antecedent), side(|rule| rule.consequent)]
    }

    /// Each of these sets as its items with commas between.
    fn spell(&self, chosen: &[u32]) -> Texts {
        let sets = &self.found.itemsets;
        let word = |(item, &count): (usize, &u32)| match count {
            0 => Text::new(),
            _ => self.items.get(item).to_text(),
        };
        let words: Vec<Text> = sets.item_counts.iter().enumerate().map(word).collect();
        let texts = parallel::generate(chosen.len(), SPELLING_COST, |place| {
            let mut text = String::with_capacity(USUAL_LENGTH);
            for (index, &item) in sets.items_of(chosen[place] as usize).iter().enumerate() {
                text.push_str(if index == 0 { "" } else { ", " });
                text.push_str(&words[item as usize]);
            }
            Text::from(text)
        });
        // Where an item has a comma of its own, two sets can read alike.
        let mut dictionary = Names::with_capacity(texts.len());
        let codes = texts.into_iter().map(|text| dictionary.insert(text) as u32).collect();
        Texts::coded(codes, Arc::new(dictionary))
    }
}
