//! Which columns a step takes: never the target, and only those that lead to a term of the model.

use super::steps::{Action, Step};
use super::{components, rules, words};
use crate::data::formula::{self, Factor, Part};
use crate::data::{Formula, Kind, Names, Table, Text};
use crate::runtime::Result;
use crate::syntax::error;

/// What a model does with the prepared table's columns. By default, all are its inputs.
#[derive(Default)]
pub struct Scope {
    /// The target, and whatever else is an outcome.
    outcomes: Names,
    /// Read by a term that the formula spells out.
    named: Names,
    /// Not for a step to take unasked: those that the formula takes away, and offsets, which count
    /// in their own units.
    spared: Names,
    /// Whether a column is an input only if it is `named`.
    lacks_dot: bool,
}

impl Scope {
    pub fn of(formula: &Formula, other_outcome: Option<Text>) -> Scope {
        let targets = formula.target.iter().flat_map(Factor::columns).cloned();
        let columns_of = |is_offset: bool| {
            let factors = formula.added_factors();
            let factors =
                factors.filter(move |factor| matches!(factor, Factor::Offset(_)) == is_offset);
            factors.flat_map(Factor::columns).cloned()
        };
        let inputs: Names = columns_of(false).collect();
        let (mut removed, mut has_dot) = (Vec::new(), false);
        survey(&formula.steps, true, &mut removed, &mut has_dot);
        let spared = removed.into_iter().chain(columns_of(true));
        Scope {
            outcomes: targets.chain(other_outcome).collect(),
            named: columns_of(false).chain(columns_of(true)).collect(),
            spared: spared.filter(|name| inputs.position(name).is_none()).collect(),
            lacks_dot: !has_dot,
        }
    }

    /// The columns that a step is for, whether or not they lead anywhere.
    pub fn columns_for(&self, step: &Step, table: &Table) -> Result<Vec<Text>> {
        let Some(names) = &step.columns else {
            let taken = table.iter().filter(|(name, column)| self.takes(step, name, column.kind()));
            return Ok(taken.map(|(name, _)| name.clone()).collect());
        };
        for name in names.iter() {
            let kind = table.column(name)?.kind();
            if has(&self.outcomes, name) {
                return Err(error!("`{name}` is what the model predicts, so no step may have it")
                    .hint(
                        "a row without its answer teaches nothing: leave it out with \
                         `drop_missing`",
                    )
                    .hint(format!("to fit on another scale, write `log({name}) ~ …`")));
            }
            if let Some(own) = step.kind().filter(|&own| own != kind) {
                return Err(error!("`{name}` holds {kind}s, not {own}s")
                    .hint(format!("leave it out of the step, or convert it with `{own}(x)`")));
            }
        }
        Ok(names.to_vec())
    }

    /// A column that a step replaces is gone when the formula is read.
    pub fn refuse_replacing(&self, columns: &[Text]) -> Result<()> {
        let is_in_formula = |name: &&Text| has(&self.named, name) || has(&self.spared, name);
        columns.iter().find(is_in_formula).map_or(Ok(()), |name| {
            Err(error!("`{name}` is replaced by new columns, so the formula cannot name it")
                .hint("write `.` for the new columns, or give the step only the other `columns`"))
        })
    }

    /// Whether the model reads a column of this name, if the prepared table has one.
    pub fn is_input(&self, name: &str) -> bool {
        has(&self.named, name)
            || !(self.lacks_dot || has(&self.spared, name) || has(&self.outcomes, name))
    }

    /// Whether a column gives the model a term, once it has been through `steps`.
    pub fn leads_to_term(&self, name: &str, kind: Kind, steps: &[Step]) -> bool {
        let Some(first) = steps.iter().position(|step| self.takes(step, name, kind)) else {
            return self.is_input(name);
        };
        let later = &steps[first + 1..];
        match steps[first].action {
            Action::Pca { .. } => self.any_leads_to_term(components::PREFIX, later),
            Action::Words(_) => self.any_leads_to_term(&words::prefix(name), later),
            Action::Impute { mark: true, .. } if self.is_input(&rules::mark_name(name)) => true,
            _ => self.leads_to_term(name, kind, later),
        }
    }

    /// The same for new number columns, of whose names only the start is known. The bare `prefix`
    /// stands for those that nothing names.
    fn any_leads_to_term(&self, prefix: &str, steps: &[Step]) -> bool {
        let in_steps = steps.iter().flat_map(|step| &step.columns).flat_map(Names::iter);
        let known = self.named.iter().chain(in_steps).map(Text::as_str);
        let mut names = [prefix].into_iter().chain(known.filter(|name| name.starts_with(prefix)));
        names.any(|name| self.leads_to_term(name, Kind::Number, steps))
    }

    fn takes(&self, step: &Step, name: &str, kind: Kind) -> bool {
        match &step.columns {
            Some(columns) => has(columns, name),
            None => step.suits(kind) && !has(&self.outcomes, name) && !has(&self.spared, name),
        }
    }
}

fn has(names: &Names, name: &str) -> bool {
    names.position(name).is_some()
}

/// Notes the whole columns that a formula takes away, and whether it adds a `.`.
fn survey(steps: &[formula::Step], adds: bool, removed: &mut Vec<Text>, has_dot: &mut bool) {
    for step in steps {
        let adds = adds == step.adds;
        if !adds && step.parts.len() > 1 {
            continue;
        }
        for part in &step.parts {
            match part {
                Part::Rest => *has_dot |= adds,
                Part::Factor(Factor::Column(name)) if !adds => removed.push(name.clone()),
                Part::Group(steps) => survey(steps, adds, removed, has_dot),
                Part::Factor(_) | Part::Powers(_) => {}
            }
        }
    }
}
