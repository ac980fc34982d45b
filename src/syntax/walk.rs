//! One way to go through a tree, for the checks that only look.

use super::Span;
use super::ast::{
    Clause, Expr, ExprKind, FormatPart, Function, Statement, StatementKind, Subscript,
};

#[derive(Clone, Copy)]
pub enum Node<'a> {
    Statement(&'a Statement),
    Expr(&'a Expr),
}

impl<'a> Node<'a> {
    pub fn span(self) -> Span {
        match self {
            Node::Statement(statement) => statement.span,
            Node::Expr(expr) => expr.span,
        }
    }

    /// Visits this node, and its children wherever `visit` answers `true`. A formula has none,
    /// since its names are not variables.
    pub fn walk(self, visit: &mut impl FnMut(Node<'a>) -> bool) {
        if visit(self) {
            self.children().into_iter().for_each(|child| child.walk(visit));
        }
    }

    fn children(self) -> Vec<Node<'a>> {
        let (exprs, statements): (Vec<&Expr>, Vec<&Statement>) = match self {
            Node::Statement(statement) => match &statement.kind {
                StatementKind::Expression(value) | StatementKind::Bind(_, value) => {
                    (vec![value], vec![])
                }
                StatementKind::Update { place, value, .. } => (vec![place, value], vec![]),
                StatementKind::Function(_, function) => parts_of_function(function),
                StatementKind::For(_, head, body) | StatementKind::While(head, body) => {
                    (vec![head], body.iter().collect())
                }
                StatementKind::Return(value) => (value.iter().collect(), vec![]),
                StatementKind::Break | StatementKind::Continue | StatementKind::Import { .. } => {
                    return vec![];
                }
            },
            Node::Expr(expr) => match &expr.kind {
                ExprKind::If(condition, yes, no) => {
                    (vec![condition], yes.iter().chain(no.iter().flatten()).collect())
                }
                ExprKind::Function(function) => parts_of_function(function),
                other => (operands(other), vec![]),
            },
        };
        exprs
            .into_iter()
            .map(Node::Expr)
            .chain(statements.into_iter().map(Node::Statement))
            .collect()
    }
}

fn parts_of_function(function: &Function) -> (Vec<&Expr>, Vec<&Statement>) {
    let defaults = function.parameters.iter().filter_map(|parameter| parameter.default.as_ref());
    (defaults.collect(), function.body.iter().collect())
}

fn operands(kind: &ExprKind) -> Vec<&Expr> {
    match kind {
        ExprKind::Format(parts) => holes(parts),
        ExprKind::Sequence(items) => items.iter().collect(),
        ExprKind::Comprehension(element, clauses) => {
            let heads = clauses.iter().map(|(Clause::For(_, head) | Clause::If(head))| head);
            heads.chain([&**element]).collect()
        }
        ExprKind::Record(fields) => fields.iter().map(|(_, value)| value).collect(),
        ExprKind::Negate(inner)
        | ExprKind::Not(inner)
        | ExprKind::ColumnNamed(inner)
        | ExprKind::Field(inner, _) => vec![inner],
        ExprKind::Binary(_, left, right) => vec![left, right],
        ExprKind::Call(callee, arguments) => [&**callee]
            .into_iter()
            .chain(arguments.iter().map(|argument| &argument.value))
            .collect(),
        ExprKind::Index(inner, subscripts) => {
            let mut operands = vec![&**inner];
            for subscript in subscripts {
                match subscript {
                    Subscript::Value(index) => operands.push(index),
                    Subscript::Slice(bounds) => operands.extend(bounds.iter().flatten()),
                }
            }
            operands
        }
        _ => vec![],
    }
}

fn holes(parts: &[FormatPart]) -> Vec<&Expr> {
    let mut found = Vec::new();
    for part in parts {
        if let FormatPart::Hole(value, spec) = part {
            found.push(value);
            found.extend(holes(spec));
        }
    }
    found
}
