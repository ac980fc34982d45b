//! Making functions.

use std::rc::Rc;

use super::operand::Place;
use super::scope::{FunctionScope, assignments};
use super::statement::Usage;
use super::{Compiler, Operand};
use crate::runtime::function::{Routine, SMALL_FRAME};
use crate::runtime::signature::{Parameter, Signature};
use crate::runtime::{Closure, ColumnUse, Value};
use crate::syntax::ast::Function;
use crate::syntax::{Node, Span, error};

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
        rest_may_repeat: false,
    }
}

fn reads_first_argument(function: &Function) -> bool {
    let Some(first) = function.parameters.first() else { return false };
    let defaults = function.parameters.iter().filter_map(|parameter| parameter.default.as_ref());
    let mut is_read = false;
    for node in defaults.map(Node::Expr).chain(function.body.iter().map(Node::Statement)) {
        node.walk(&mut |node| {
            is_read |= matches!(node, Node::Expr(expr) if expr.as_name() == Some(&first.name.text));
            !is_read
        });
    }
    is_read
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
        self.scope().reads_first_argument = reads_first_argument(function);
        self.scope().plan = self.plan_of_body(&function.body);
        self.close(signature(name.unwrap_or("fn"), function), defaults, body, None, span)
    }

    /// Leaves a function's scope, and gives the code that makes a closure of it.
    pub(super) fn close(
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
            reads_first_argument: scope.reads_first_argument,
            slots: scope.slots,
            defaults,
            captures,
            own_slot,
            body,
            plan: scope.plan,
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
