//! Making functions, and the column expressions that are functions of a table.

use std::rc::Rc;

use super::expression::field;
use super::operand::Place;
use super::scope::{FunctionScope, assignments};
use super::statement::Usage;
use super::{Compiler, Operand};
use crate::runtime::function::{ColumnUse, Routine, SMALL_FRAME};
use crate::runtime::signature::{Parameter, Signature};
use crate::runtime::{Closure, Value};
use crate::syntax::ast::{Argument, Expr, ExprKind, Function, Label, Name};
use crate::syntax::{Span, error, spell_name};

/// The hidden parameter of a column expression. No script can spell it.
const TABLE: &str = "$";

pub fn signature(name: &str, function: &Function) -> Signature {
    let parameters = function.parameters.iter().map(|parameter| Parameter {
        name: parameter.name.text.as_str().into(),
        is_required: parameter.default.is_none(),
    });
    Signature {
        function: name.into(),
        parameters: parameters.collect(),
        positional: function.parameters.len(),
        is_variadic: false,
        has_rest: function.rest.is_some(),
    }
}

impl Compiler<'_> {
    pub(super) fn function(
        &mut self,
        name: Option<&str>,
        function: &Function,
        span: Span,
    ) -> Operand {
        let own = name.filter(|_| !self.is_top_level()).map(|name| (name.to_owned(), None));
        self.scopes.push(FunctionScope { own, ..FunctionScope::default() });
        let parameters = function.parameters.iter().map(|parameter| &parameter.name);
        for name in parameters.chain(&function.rest) {
            if self.scope().find(&name.text).is_some() {
                self.mistake(
                    error!("this function has two parameters named `{}`", name.text),
                    name.span,
                );
            }
            self.scope().add(&name.text);
        }
        // A default sees the parameters before it, and the variables outside.
        let all = std::mem::take(&mut self.scope().variables);
        let mut defaults = Vec::new();
        for (slot, variable) in all.into_iter().enumerate() {
            let default =
                function.parameters.get(slot).and_then(|parameter| parameter.default.as_ref());
            defaults.extend(default.map(|default| (slot, self.expression(default))));
            self.scope().maybe_set.insert(variable.0.clone());
            self.scope().variables.push(variable);
        }
        for assigned in assignments(&function.body) {
            if self.scope().find(assigned.name).is_none() {
                self.scope().add(assigned.name);
            }
        }
        let body = self.block(&function.body, Usage::Result);
        self.close(signature(name.unwrap_or("fn"), function), defaults, body, None, span)
    }

    pub(super) fn column_expression(&mut self, expr: &Expr) -> Operand {
        self.scopes.push(FunctionScope::default());
        self.scope().add(TABLE);
        self.column_uses.push(Vec::new());
        let body = self.expression(expr);
        let parameters = vec![Parameter { name: TABLE.into(), is_required: true }];
        let plain_call = match &expr.kind {
            ExprKind::Call(callee, arguments)
                if matches!(
                    arguments[..],
                    [Argument {
                        label: Label::Positional,
                        value: Expr { kind: ExprKind::Column(_), .. }
                    }]
                ) =>
            {
                self.certain_builtin(callee).map(|builtin| builtin.name)
            }
            _ => None,
        };
        let columns = self.column_uses.pop().map(|names| ColumnUse { names, plain_call });
        self.close(
            Signature { parameters, positional: 1, ..Signature::default() },
            Vec::new(),
            body,
            columns,
            expr.span,
        )
    }

    /// `$name`
    pub(super) fn column(&mut self, name: &str, span: Span) -> Operand {
        let (Some(table), Some(uses)) = (self.resolve(TABLE), self.column_uses.last_mut()) else {
            let spelt = spell_name(name);
            let error = error!(
                "`${spelt}` means a column only inside `filter`, `mutate`, `summarize` and `sort_by`"
            );
            return self
                .mistake(error.hint(format!("here, name the table too: `t.{spelt}`")), span);
        };
        if uses.iter().all(|used| used.text != name) {
            uses.push(Name { text: name.to_owned(), span });
        }
        field(table.read(TABLE, span), name, span)
    }

    /// Leaves a function's scope, and gives the code that makes a closure of it.
    fn close(
        &mut self,
        signature: Signature,
        defaults: Vec<(usize, Operand)>,
        body: Operand,
        columns: Option<ColumnUse>,
        span: Span,
    ) -> Operand {
        let scope = self.scopes.pop().expect("the caller opened a scope");
        let (origins, captures): (Vec<Place>, Vec<usize>) =
            scope.captures.iter().map(|&(_, origin, slot)| (origin, slot)).unzip();
        let own_slot = scope.own.and_then(|(_, slot)| slot);
        let arity = (!signature.has_rest).then_some(signature.parameters.len());
        let routine = Rc::new(Routine {
            arity,
            small_arity: arity.filter(|_| scope.slots <= SMALL_FRAME).unwrap_or(0),
            needs_no_preparation: captures.is_empty() && own_slot.is_none(),
            signature: signature.into(),
            slots: scope.slots,
            defaults,
            captures,
            own_slot,
            body,
            columns,
            source: self.source.clone(),
            span,
        });
        Operand::code(move |machine, frame| {
            let captured = origins
                .iter()
                .map(|origin| origin.slot(&mut machine.globals, frame).clone())
                .collect();
            Ok(Value::Function(Rc::new(Closure { routine: routine.clone(), captured })))
        })
    }
}
