//! Arithmetic on plain numbers, tried ahead of the general code for the same expression.
//!
//! It only reads, so it needs no values, reference counts or errors. Whatever is not a number reads
//! as NaN, which spreads to the result, and then the general code starts afresh and has the last word.

use super::Compiler;
use super::operand::{Operand, Place};
use crate::data::tensor::arithmetic::with_arithmetic;
use crate::data::tensor::position_within;
use crate::data::{Cells, Tensor, Text};
use crate::runtime::machine::{Code, Frame, Outcome, Slot};
use crate::runtime::{Intrinsic, Machine, Value};
use crate::syntax::ast::{Argument, Expr, ExprKind, Label, Subscript};
use crate::syntax::{Arithmetic, Operator};

const UNKNOWN: f64 = f64::NAN;

/// An expression without effects that may well give a number.
pub enum Numeric {
    Constant(f64),
    Path(Path),
    Arithmetic(Arithmetic, Box<[Numeric; 2]>),
    Function(fn(f64) -> f64, Box<Numeric>),
    /// `x[i]`, `m[i, j]` or `m[i][j]`.
    Cell(Path, Vec<Numeric>),
}

/// `name` or `name.field`.
pub struct Path {
    place: Place,
    field: Option<Text>,
}

/// A `Numeric`, ready to run. Variables and constants are read in place.
pub enum Reader {
    Local(LocalNumber),
    Global(usize),
    Constant(f64),
    Code(NumberCode),
}

type NumberCode = Box<dyn Fn(&Machine, &Frame) -> f64>;

pub struct LocalNumber(usize);

pub trait Read: 'static {
    fn read(&self, machine: &Machine, frame: &Frame) -> f64;
}

/// Runs `$body` with two `Reader`s narrowed to the types that read them fastest.
macro_rules! with_shapes {
    ($a:ident, $b:ident => $body:expr) => {
        match ($a, $b) {
            (Reader::Local($a), Reader::Local($b)) => $body,
            (Reader::Local($a), Reader::Constant($b)) => $body,
            (Reader::Local($a), $b) => $body,
            (Reader::Constant($a), $b) => $body,
            ($a, Reader::Constant($b)) => $body,
            ($a, $b) => $body,
        }
    };
}
pub(super) use with_shapes;

/// Runs `$body` with `$read` bound to a closure that works out a `Numeric`. Its outermost step is
/// compiled into `$body`, which spares a call.
macro_rules! with_outermost_step {
    ($numeric:expr, $read:ident => $body:expr) => {
        match $numeric {
            Numeric::Arithmetic(operator, operands) => {
                let [a, b] = operands.map(Numeric::reader);
                with_arithmetic!(operator, function => with_shapes!(a, b => {
                    let $read = move |machine: &Machine, frame: &Frame| {
                        function(a.read(machine, frame), b.read(machine, frame))
                    };
                    $body
                }))
            }
            Numeric::Function(function, argument) => {
                let argument = argument.reader();
                let $read =
                    move |machine: &Machine, frame: &Frame| function(argument.read(machine, frame));
                $body
            }
            Numeric::Cell(path, subscripts) => {
                let subscripts: Vec<Reader> = subscripts.into_iter().map(Numeric::reader).collect();
                let $read = move |machine: &Machine, frame: &Frame| {
                    path.cell(&subscripts, machine, frame).unwrap_or(UNKNOWN)
                };
                $body
            }
            Numeric::Path(path) => {
                let $read = move |machine: &Machine, frame: &Frame| number(path.value(machine, frame));
                $body
            }
            Numeric::Constant(constant) => {
                let $read = move |_: &Machine, _: &Frame| constant;
                $body
            }
        }
    };
}

/// What is done with a result.
pub trait Sink: 'static {
    type Output;

    fn accept(&self, value: Value, machine: &mut Machine, frame: &mut Frame) -> Self::Output;
}

impl Numeric {
    pub fn reader(self) -> Reader {
        match self {
            Numeric::Constant(constant) => Reader::Constant(constant),
            Numeric::Path(Path { place: Place::Local(slot), field: None }) => {
                Reader::Local(LocalNumber(slot))
            }
            Numeric::Path(Path { place: Place::Global(slot), field: None }) => Reader::Global(slot),
            other => with_outermost_step!(other, read => Reader::Code(Box::new(read))),
        }
    }

    /// Code that hands `sink` this number, or failing that the value of `general`.
    pub fn or_else<S: Sink>(self, general: Operand, sink: S) -> Code<S::Output> {
        with_outermost_step!(self, read => Box::new(move |machine: &mut Machine, frame: &mut Frame| {
            match read(machine, frame) {
                number if number.is_nan() => fall_back(&general, &sink, machine, frame),
                number => Ok(sink.accept(number.into(), machine, frame)),
            }
        }))
    }
}

#[cold]
#[inline(never)]
fn fall_back<S: Sink>(
    general: &Operand,
    sink: &S,
    machine: &mut Machine,
    frame: &mut Frame,
) -> Outcome<S::Output> {
    let value = general.fetch(machine, frame)?;
    Ok(sink.accept(value, machine, frame))
}

impl Compiler<'_> {
    /// `None` inside general code that stands behind a `Numeric`, whose parts are not tried again.
    pub(super) fn numeric(&mut self, expr: &Expr) -> Option<Numeric> {
        if self.is_fallback {
            return None;
        }
        Some(match &expr.kind {
            ExprKind::Number(constant) => Numeric::Constant(*constant),
            ExprKind::Name(name) if self.resolve(name).is_none() => {
                let Value::Number(constant) = self.machine.library.native(name)? else {
                    return None;
                };
                Numeric::Constant(constant.get())
            }
            ExprKind::Name(_) | ExprKind::Field(..) => Numeric::Path(self.path(expr)?),
            ExprKind::Negate(inner) => match self.numeric(inner)? {
                Numeric::Constant(constant) => Numeric::Constant(-constant),
                other => Numeric::Arithmetic(
                    Arithmetic::Multiply,
                    Box::new([other, Numeric::Constant(-1.0)]),
                ),
            },
            ExprKind::Binary(Operator::Arithmetic(operator), a, b) => {
                Numeric::Arithmetic(*operator, Box::new([self.numeric(a)?, self.numeric(b)?]))
            }
            ExprKind::Call(callee, arguments) => {
                let [Argument { label: Label::Positional, value }] = &arguments[..] else {
                    return None;
                };
                let Intrinsic::Scalar(function) = self.certain_builtin(callee)?.intrinsic? else {
                    return None;
                };
                Numeric::Function(function, Box::new(self.numeric(value)?))
            }
            ExprKind::Index(inner, subscripts) => self.cell(inner, subscripts)?,
            _ => return None,
        })
    }

    /// Likewise, unless there is nothing to work out, so that the general code is as quick.
    pub(super) fn calculation(&mut self, expr: &Expr) -> Option<Numeric> {
        self.numeric(expr)
            .filter(|numeric| !matches!(numeric, Numeric::Constant(_) | Numeric::Path(_)))
    }

    /// Compiles what stands behind a `Numeric`.
    pub(super) fn fallback<T>(&mut self, compile: impl FnOnce(&mut Self) -> T) -> T {
        self.is_fallback = true;
        let general = compile(self);
        self.is_fallback = false;
        general
    }

    fn path(&mut self, expr: &Expr) -> Option<Path> {
        let (variable, field) = match &expr.kind {
            ExprKind::Field(inner, field) => (&**inner, Some(field.text.as_str().into())),
            _ => (expr, None),
        };
        let name = variable.as_name().filter(|name| !self.is_surely_unset(name))?;
        Some(Path { place: self.resolve(name)?, field })
    }

    fn cell(&mut self, inner: &Expr, subscripts: &[Subscript]) -> Option<Numeric> {
        let (path, mut positions) = match self.numeric(inner)? {
            Numeric::Path(path) => (path, Vec::new()),
            Numeric::Cell(path, earlier) => (path, earlier),
            _ => return None,
        };
        for subscript in subscripts {
            let Subscript::Value(position) = subscript else { return None };
            positions.push(self.numeric(position)?);
        }
        Some(Numeric::Cell(path, positions))
    }
}

impl Path {
    #[inline(always)]
    fn variable<'v>(&self, machine: &'v Machine, frame: &'v Frame) -> Option<&'v Value> {
        match self.place {
            Place::Local(slot) => frame.get(slot)?.as_ref(),
            Place::Global(slot) => machine.globals.get(slot)?.as_ref(),
        }
    }

    #[inline(always)]
    fn value<'v>(&self, machine: &'v Machine, frame: &'v Frame) -> Option<&'v Value> {
        match (self.variable(machine, frame)?, &self.field) {
            (value, None) => Some(value),
            (Value::Record(record), Some(field)) => record.get(field),
            _ => None,
        }
    }

    #[inline(always)]
    fn cell(&self, subscripts: &[Reader], machine: &Machine, frame: &Frame) -> Option<f64> {
        let tensor: &Tensor = match (self.variable(machine, frame)?, &self.field) {
            (Value::Tensor(tensor), None) => tensor,
            (Value::Table(table), Some(field)) => &table.columns()[table.find(field)?],
            _ => match self.value(machine, frame)? {
                Value::Tensor(tensor) => tensor,
                _ => return None,
            },
        };
        let Cells::Numbers(numbers) = tensor.cells() else { return None };
        if tensor.axes() != subscripts.len() {
            return None;
        }
        let mut flat = 0;
        for (subscript, &length) in subscripts.iter().zip(tensor.shape()) {
            flat = flat * length + position_within(subscript.read(machine, frame), length)?;
        }
        numbers.get(flat).copied()
    }
}

#[inline(always)]
fn number(value: Option<&Value>) -> f64 {
    match value {
        Some(Value::Number(number)) => number.get(),
        _ => {
            std::hint::cold_path();
            UNKNOWN
        }
    }
}

#[inline(always)]
fn number_at(slots: &[Slot], slot: usize) -> f64 {
    number(slots.get(slot).and_then(Option::as_ref))
}

impl Read for LocalNumber {
    #[inline(always)]
    fn read(&self, _: &Machine, frame: &Frame) -> f64 {
        number_at(frame, self.0)
    }
}

impl Read for f64 {
    #[inline(always)]
    fn read(&self, _: &Machine, _: &Frame) -> f64 {
        *self
    }
}

impl Read for Reader {
    #[inline(always)]
    fn read(&self, machine: &Machine, frame: &Frame) -> f64 {
        match self {
            Reader::Code(code) => code(machine, frame),
            Reader::Local(local) => local.read(machine, frame),
            Reader::Global(slot) => number_at(&machine.globals, *slot),
            Reader::Constant(constant) => *constant,
        }
    }
}
