//! Handing a variable's value over to a function, as in `xs = add(xs, v)`, so that the function is
//! its only holder and can change it without a copy.
//!
//! A function's own variable is simply let go, since an error ends that function. A file's variable
//! must outlive an error at the prompt, so it is only lent: it is let go during the function's last
//! change, and put back if that fails.

use super::compile::Place;
use super::machine::Frame;
use super::{Host, Machine, Result, Value};
use crate::kernels::exec::interrupt;

/// The result of the call at `depth` will replace a file's variable.
#[derive(Clone, Copy)]
pub(super) struct Loan {
    global: usize,
    depth: usize,
}

impl Machine {
    /// For a call whose arguments have been evaluated, and that starts next.
    pub(super) fn hand_over(&mut self, variable: Place, frame: &mut Frame) {
        match variable {
            Place::Global(global)
                if !self.ends_at_error || self.read_by_functions.contains(&global) =>
            {
                self.loan = Some(Loan { global, depth: self.depth + 1 })
            }
            _ => *variable.slot(&mut self.globals, frame) = None,
        }
    }

    /// Changes a variable in place, if it is set. `change` must leave it as it was on an error.
    #[inline(always)]
    pub(super) fn change<T>(
        &mut self,
        variable: Place,
        frame: &mut Frame,
        is_last_change: bool,
        change: impl FnOnce(&mut Value, &dyn Host) -> Result<T>,
    ) -> Option<Result<T>> {
        let lender = if is_last_change { self.call_in_loan(variable, frame) } else { None };
        let value = variable.slot(&mut self.globals, frame).as_mut()?;
        let Some(lender) = lender else { return Some(change(value, &*self.host)) };
        let result = interrupt::catch(|| change(value, &*self.host));
        if result.is_err() {
            self.globals[lender] = Some(value.clone());
        }
        Some(result)
    }

    /// Empties the file's variable that has lent this call the value of `variable`, if one has.
    #[inline(never)]
    fn call_in_loan(&mut self, variable: Place, frame: &Frame) -> Option<usize> {
        let (Place::Local(slot), Loan { global, depth }) = (variable, self.loan?) else {
            return None;
        };
        let value = frame[slot].as_ref().filter(|_| depth == self.depth)?;
        self.globals[global].take_if(|lent| lent.shares_storage(value)).map(|_| global)
    }
}
