//! Apriori's search, level by level, and how a frequent set becomes a rule.

use super::RuleSet;
use super::baskets::Coded;
use crate::data::number::MISSING;
use crate::data::{Table, Tensor, Text, Texts, table};
use crate::kernels::models::rules::{self, Candidate, Level, Method, Outcome, Rule};
use crate::runtime::{Call, Origin, Result, Value, record};
use crate::syntax::plural;
use crate::view::figures::figure;
use crate::view::{Block, Document, Grid};

/// In the order in which `Outcome` declares them.
const OUTCOMES: [&str; 3] = ["frequent", "too rare", "pruned"];

/// A level with more candidates than this shows only a few of each outcome.
const SHOWN_WHOLE: usize = 16;
const SHOWN_OF_EACH: usize = 4;
/// Further levels are only in the table of all levels.
const LEVELS_SHOWN: usize = 6;

impl RuleSet {
    pub(super) fn explain(&self, call: &Call) -> Result<Value> {
        call.refuse(&["row"], "does not apply to `apriori`, whose whole search is explained")?;
        let (sets, baskets) = (&self.found.itemsets, self.baskets.get().ok().map(Coded::baskets));
        let levels = rules::replay(sets, self.settings.max_len, baskets, &*call.task())?;
        let least = rules::least_count(self.settings.support, sets.baskets) as usize;
        let tallies = tally_table(&levels)?;

        let mut page = Document::titled("Apriori, level by level")
            .paragraph(self.principle(least))
            .table("Candidates of each size", &tallies);
        for (level, size) in levels.iter().zip(1..=LEVELS_SHOWN) {
            page = page.then(self.level_page(level, size)?);
        }
        page = page.paragraph(self.ending(&levels)).then(self.rule_page());

        let listed: Vec<&Candidate> = levels.iter().flat_map(|level| &level.listed).collect();
        Ok(Origin::Page(page).of_record(record! {
            "least_count" => least,
            "levels" => tallies,
            "candidates" => self.candidate_table(&listed)?,
        }))
    }

    fn principle(&self, least: usize) -> String {
        let mut text = format!(
            "A set is frequent if it is in at least {least} of the {} (support {}). No set is \
             commoner than any of its subsets. So each level joins two frequent sets that differ \
             only in their last item, prunes the candidates with a subset that is not frequent, \
             and counts the rest in the baskets.",
            plural(self.found.itemsets.baskets, "basket"),
            figure(self.settings.support),
        );
        if self.settings.method != Method::Apriori {
            text += " The fit took another way to the same sets.";
        }
        if self.baskets.get().is_err() {
            text += " A saved model holds no baskets, so the rare sets have no count here.";
        }
        text
    }

    fn level_page(&self, level: &Level, size: usize) -> Result<Document> {
        let mut shown: Vec<&Candidate> = level.listed.iter().collect();
        let mut heading = format!("Level {size}: {}", plural(level.candidates(), "candidate"));
        if shown.len() > SHOWN_WHOLE {
            shown.sort_by_key(|each| (each.outcome as usize, std::cmp::Reverse(each.count)));
            let alike = shown.chunk_by(|a, b| a.outcome == b.outcome);
            shown = alike.flat_map(|alike| alike.iter().take(SHOWN_OF_EACH)).copied().collect();
            heading += &format!(", among them these {}", shown.len());
        }
        let count =
            |each: &&Candidate| each.count.map_or(Text::new(), |count| count.to_string().into());
        let outcome = |each: &&Candidate| match &each.lacking {
            Some(subset) => format!("pruned: {{{}}} is not frequent", self.words(subset)).into(),
            None => Text::from(OUTCOMES[each.outcome as usize]),
        };
        let table = table! {
            "items" => shown.iter().map(|each| self.words(&each.items)),
            "count" => shown.iter().map(count),
            "outcome" => shown.iter().map(outcome),
        }?;
        let mut grid = Grid::of_results(&table);
        grid.columns[1].is_numeric = true;
        Ok(Document::default().heading(heading).with(Block::Grid(grid)))
    }

    fn ending(&self, levels: &[Level]) -> String {
        let found = plural(self.found.itemsets.len(), "frequent itemset");
        match self.settings.max_len == Some(levels.len()) {
            true => format!("The search ends at `max_len`, with {found}."),
            false => {
                format!("No two frequent sets are left to join, so the search ends with {found}.")
            }
        }
    }

    /// The arithmetic of the first rule.
    fn rule_page(&self) -> Document {
        let (sets, rules) = (&self.found.itemsets, &self.found.rules);
        let page = Document::default().paragraph(format!(
            "Each way to split a frequent set in two is a rule if its confidence is at least {}. \
             That gives {}.",
            figure(self.settings.confidence),
            plural(rules.len(), "rule"),
        ));
        let Some(&rule @ Rule { antecedent, consequent, itemset }) = rules.first() else {
            return page;
        };
        let [left, right] =
            [antecedent, consequent].map(|set| self.words(sets.items_of(set as usize)));
        let [with_left, with_right, with_both] =
            [antecedent, consequent, itemset].map(|set| sets.counts[set as usize]);
        let [support, confidence, lift] =
            [sets.support(itemset as usize), rule.confidence(sets), rule.lift(sets)].map(figure);
        let all = sets.baskets;
        page.heading(format!("The rule of highest lift: {{{left}}} → {{{right}}}")).pairs([
            (
                "Baskets",
                format!(
                    "{with_left} with the left side, {with_right} with the right, {with_both} \
                     with both"
                ),
            ),
            ("Support", format!("{with_both} / {all} = {support}")),
            ("Confidence", format!("{with_both} / {with_left} = {confidence}")),
            ("Lift", format!("{confidence} / ({with_right} / {all}) = {lift}")),
        ])
    }

    fn candidate_table(&self, candidates: &[&Candidate]) -> Result<Table> {
        let each = || candidates.iter();
        let mut table = table! {
            "items" => each().map(|each| self.words(&each.items)),
            "size" => each().map(|each| each.items.len()),
            "count" => each().map(|each| each.count.map_or(MISSING, f64::from)),
            "outcome" => each().map(|each| Text::from(OUTCOMES[each.outcome as usize])),
        }?;
        let lacking = each().map(|each| each.lacking.as_ref().map(|subset| self.words(subset)));
        table.add("rare_subset".into(), Tensor::from(lacking.collect::<Texts>()).into())?;
        Ok(table)
    }

    pub(super) fn words(&self, items: &[u32]) -> Text {
        let words: Vec<Text> =
            items.iter().map(|&item| self.items.get(item as usize).to_text()).collect();
        words.iter().map(Text::as_str).collect::<Vec<_>>().join(", ").into()
    }
}

fn tally_table(levels: &[Level]) -> Result<Table> {
    let tally = |outcome| levels.iter().map(move |level| level.tally(outcome));
    table! {
        "size" => 1..=levels.len(),
        "candidates" => levels.iter().map(Level::candidates),
        "pruned" => tally(Outcome::Pruned),
        "counted" => levels.iter().map(|level| level.candidates() - level.tally(Outcome::Pruned)),
        "too_rare" => tally(Outcome::Rare),
        "frequent" => tally(Outcome::Frequent),
    }
}
