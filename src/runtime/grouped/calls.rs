//! Calls in a plan: a builtin by what it declares, and a script's function by its own plan.

use super::evaluate::{Evaluator, frame_of};
use super::operations::Aligned;
use super::{AllGroups, Groupwise};
use crate::data::Text;
use crate::runtime::compile::Operand;
use crate::runtime::function::Arguments;
use crate::runtime::{Builtin, Call, Closure, Value};

/// Functions that nest deeper than this are probably recursive.
const MAX_DEPTH: usize = 12;

type Passed = Vec<(Option<Text>, Groupwise)>;

impl Evaluator<'_> {
    pub fn call(
        &mut self,
        function: &Value,
        passed: Passed,
        may_repeat: bool,
    ) -> Option<Groupwise> {
        match function {
            Value::Function(closure) => self.run(closure, passed, may_repeat),
            Value::Builtin(builtin) => self.call_builtin(builtin, passed),
            _ => None,
        }
    }

    pub fn run(
        &mut self,
        closure: &Closure,
        passed: Passed,
        may_repeat: bool,
    ) -> Option<Groupwise> {
        let (routine, mut frame) = (&*closure.routine, frame_of(closure));
        let plan = routine.plan.as_ref().filter(|_| self.depth < MAX_DEPTH)?;
        if routine.columns.is_none() {
            let names: Vec<&str> = passed.iter().filter_map(|(name, _)| name.as_deref()).collect();
            let positional = passed.len() - names.len();
            let named = routine.signature.bind(positional, &names).ok()?;
            for (place, (_, value)) in (0..positional).map(Some).chain(named).zip(passed) {
                frame[place?] = Some(value);
            }
        }
        for (slot, default) in &routine.defaults {
            if frame[*slot].is_none() {
                let Operand::Constant(value) = default else { return None };
                frame[*slot] = Some(Groupwise::Shared(value.clone()));
            }
        }
        self.depth += 1;
        let result = self.value(plan, &mut frame, may_repeat);
        self.depth -= 1;
        result
    }

    fn call_builtin(&mut self, builtin: &Builtin, passed: Passed) -> Option<Groupwise> {
        let (names, operands): (Vec<_>, Vec<_>) = passed.into_iter().unzip();
        let is_shared = |operand: &Groupwise| matches!(operand, Groupwise::Shared(_));
        let is_single = |operand: &Groupwise| matches!(operand, Groupwise::Singles(_));
        let rule = match (&builtin.all_groups, &operands[..]) {
            _ if operands.iter().all(is_shared) => {
                is_repeatable(builtin, &operands).then_some(None)?
            }
            (AllGroups::CellByCell, _) => None,
            (AllGroups::Rule(rule), [Groupwise::Vectors(first), others @ ..])
                if names[0].is_none() && !others.iter().any(is_single) =>
            {
                Some((rule, first.clone()))
            }
            _ => return None,
        };
        let (values, aligned) = Aligned::of(operands)?;
        let arguments: Arguments =
            names.into_iter().zip(values).map(|(name, value)| (name, value, self.span)).collect();
        let run = |call: &mut Call| match rule {
            Some((rule, first)) => Ok(rule(call, &first)),
            None => call.run(builtin).map(|value| aligned.result(value)),
        };
        let outcome = self.machine.with_call(builtin, arguments, self.span, run);
        self.machine.settle(outcome).ok()?
    }
}

/// Whether one call stands for any number: it has no effect, draws nothing at random, and is given
/// no function that might.
fn is_repeatable(builtin: &Builtin, operands: &[Groupwise]) -> bool {
    let may_hold_code = |operand: &Groupwise| {
        matches!(operand, Groupwise::Shared(value)
            if value.is_function() || matches!(value, Value::List(_) | Value::Record(_)))
    };
    !builtin.has_effect
        && !builtin.option_names().contains(&"seed")
        && !operands.iter().any(may_hold_code)
}
