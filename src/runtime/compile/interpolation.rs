//! F-strings.

use super::{Compiler, Operand};
use crate::data::reserve_text;
use crate::runtime::machine::{Frame, Outcome};
use crate::runtime::{Machine, Value, format_spec};
use crate::syntax::ast::{Expr, FormatPart};
use crate::syntax::{Span, error};

/// From this many bytes on, an f-string asks for memory as it grows.
const LONG_TEXT: usize = 1 << 16;

pub struct Interpolation(Vec<Piece>);

enum Piece {
    Text(String),
    /// A value and its format.
    Hole(Operand, Interpolation, Span),
}

impl Compiler<'_> {
    pub(super) fn format(&mut self, parts: &[FormatPart]) -> Operand {
        let interpolation = self.interpolation(parts);
        Operand::code(move |machine, frame| {
            interpolation.lend(machine, frame, |text, _, _| Ok(text.into()))
        })
    }

    pub(super) fn interpolation(&mut self, parts: &[FormatPart]) -> Interpolation {
        let piece = |part: &FormatPart| match part {
            FormatPart::Text(text) => Piece::Text(text.clone()),
            FormatPart::Hole(value, spec) => {
                Piece::Hole(self.hole(value), self.interpolation(spec), value.span)
            }
        };
        Interpolation(parts.iter().map(piece).collect())
    }

    /// Beside `$`, a whole column in a hole looks as if it gave a text for each row, and does not.
    fn hole(&mut self, expr: &Expr) -> Operand {
        let (value, span) = (self.expression(expr), expr.span);
        if self.column_uses.is_empty() {
            return value;
        }
        Operand::code(move |machine, frame| match value.fetch(machine, frame)? {
            Value::Tensor(_) => {
                let error = error!("an f-string makes one text, but this is a whole column")
                    .hint("join columns with `+`, as in `$name + \"-\" + text($x)`")
                    .hint("or go row by row, as in `[f\"{x:.2f}\" for x in $x]`");
                Err(machine.raise(error, span))
            }
            value => Ok(value),
        })
    }
}

impl Interpolation {
    /// Gives `user` the text, in a buffer that the next f-string will use again.
    #[inline(always)]
    pub fn lend(
        &self,
        machine: &mut Machine,
        frame: &mut Frame,
        user: impl FnOnce(&str, &mut Machine, &mut Frame) -> Outcome,
    ) -> Outcome {
        // An f-string inside this one finds the buffer taken, and starts another.
        let mut text = std::mem::take(&mut machine.spare_text);
        self.fill_in(&mut text, machine, frame)?;
        let outcome = user(&text, machine, frame);
        text.clear();
        machine.spare_text = text;
        outcome
    }

    fn fill_in(&self, text: &mut String, machine: &mut Machine, frame: &mut Frame) -> Outcome<()> {
        for piece in &self.0 {
            match piece {
                Piece::Text(plain) => text.push_str(plain),
                Piece::Hole(value, spec, span) if spec.0.is_empty() => {
                    match value.peek(&machine.globals, frame) {
                        Some(value) => value.write_text(text),
                        None => value.fetch(machine, frame)?.write_text(text),
                    }
                    if text.len() > LONG_TEXT {
                        let reserved = reserve_text(text.len() as f64, &*machine.host);
                        machine.locate(reserved, *span)?;
                    }
                }
                Piece::Hole(value, format, span) => {
                    let (value, mut spec) = (value.fetch(machine, frame)?, String::new());
                    format.fill_in(&mut spec, machine, frame)?;
                    machine.locate(format_spec::write(text, &value, &spec), *span)?;
                }
            }
        }
        Ok(())
    }
}
