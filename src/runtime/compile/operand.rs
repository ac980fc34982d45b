//! Where a compiled expression gets its value from.

use crate::data::Text;
use crate::runtime::machine::{Code, Frame, Outcome, Slot};
use crate::runtime::{Machine, Value};
use crate::syntax::{Diagnostic, Span, error};

/// Variables and constants are read in place; only the rest costs a call.
pub enum Operand {
    Local(Local),
    Global(Variable),
    Constant(Value),
    Code(Code),
}

/// Where a variable lives.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Local(usize),
    Global(usize),
}

pub struct Variable {
    pub slot: usize,
    pub name: Text,
    pub span: Span,
}

pub struct Local(pub Variable);

impl Operand {
    pub(super) fn code(code: impl Fn(&mut Machine, &mut Frame) -> Outcome + 'static) -> Operand {
        Operand::Code(Box::new(code))
    }

    #[inline(always)]
    pub(in crate::runtime) fn fetch(&self, machine: &mut Machine, frame: &mut Frame) -> Outcome {
        // Tested in turn: a jump table here would be one more branch that is hard to predict.
        if let Operand::Code(code) = self {
            code(machine, frame)
        } else if let Operand::Local(local) = self {
            local.fetch(machine, frame)
        } else {
            self.fetch_shared(machine)
        }
    }

    /// A variable's value where it lies, which spares counting a reference to it.
    #[inline(always)]
    pub(super) fn peek<'v>(&self, globals: &'v [Slot], frame: &'v Frame) -> Option<&'v Value> {
        match self {
            Operand::Local(Local(variable)) => frame[variable.slot].as_ref(),
            Operand::Global(variable) => globals[variable.slot].as_ref(),
            _ => None,
        }
    }

    #[inline]
    fn fetch_shared(&self, machine: &mut Machine) -> Outcome {
        match self {
            Operand::Global(variable) => match &machine.globals[variable.slot] {
                Some(value) => Ok(value.clone_inline()),
                None => Err(variable.unset(machine)),
            },
            Operand::Constant(value) => Ok(value.clone()),
            _ => unreachable!("`fetch` handles the others"),
        }
    }
}

impl Place {
    pub fn read(self, name: &str, span: Span) -> Operand {
        match self {
            Place::Local(slot) => Operand::Local(Local(Variable { slot, name: name.into(), span })),
            Place::Global(slot) => Operand::Global(Variable { slot, name: name.into(), span }),
        }
    }

    #[inline(always)]
    pub fn slot<'s>(self, globals: &'s mut [Slot], frame: &'s mut Frame) -> &'s mut Slot {
        match self {
            Place::Local(slot) => &mut frame[slot],
            Place::Global(slot) => &mut globals[slot],
        }
    }
}

impl Variable {
    #[cold]
    fn unset(&self, machine: &mut Machine) -> crate::runtime::machine::Stop {
        machine.raise(unset(&self.name), self.span)
    }
}

pub fn unset(name: &str) -> Diagnostic {
    error!("`{name}` has no value yet")
        .hint("give it one before this line, on every path that leads here")
}

impl Local {
    #[inline(always)]
    fn fetch(&self, machine: &mut Machine, frame: &mut Frame) -> Outcome {
        match &frame[self.0.slot] {
            Some(value) => Ok(value.clone_inline()),
            None => Err(self.0.unset(machine)),
        }
    }
}
