//! Where a file defines its names, and where each can be seen. It reads half-typed code too.

use super::ast::{Clause, ExprKind, Function, Name, Pattern, StatementKind};
use super::parser::parse_what_fits;
use super::{Node, Source, Span};

pub struct Outline {
    /// It reaches one past the text, so that no function's span equals it.
    file: Span,
    definitions: Vec<Definition>,
}

#[derive(Clone)]
pub struct Definition {
    pub name: Name,
    pub binding: Binding,
    /// The function, comprehension or file that the name belongs to.
    scope: Span,
    /// From here on it has this value.
    since: u32,
}

#[derive(Clone)]
pub enum Binding {
    Variable,
    Parameter,
    /// With the span of the whole statement.
    Function(Span),
    /// With the path as written.
    Import(String),
}

impl Outline {
    pub fn of(source: &Source) -> Outline {
        let file = source.span(0..source.text.len() + 1);
        let mut outline = Outline { file, definitions: Vec::new() };
        let mut functions: Vec<Span> = Vec::new();
        for statement in &parse_what_fits(source) {
            Node::Statement(statement).walk(&mut |node| {
                functions.retain(|function| function.reaches(node.span().start));
                if let Some(function) = outline.note(node, *functions.last().unwrap_or(&file)) {
                    outline.note_parameters(function, node.span());
                    functions.push(node.span());
                }
                true
            });
        }
        outline
    }

    pub fn visible_at(&self, offset: u32) -> impl Iterator<Item = &Definition> {
        self.definitions.iter().filter(move |definition| definition.scope.reaches(offset))
    }

    /// What an `import` of this file gives.
    pub fn top_level(&self) -> impl Iterator<Item = &Definition> {
        self.definitions.iter().filter(|definition| definition.scope == self.file)
    }

    /// In the innermost scope that has the name: the latest definition so far, or else the first.
    pub fn find(&self, name: &str, offset: u32) -> Option<&Definition> {
        let named = self.visible_at(offset).filter(|definition| definition.name.text == name);
        named.min_by_key(|Definition { name, scope, since, .. }| {
            let is_here = name.span.reaches(offset);
            (!is_here, scope.end - scope.start, *since > offset, since.abs_diff(offset))
        })
    }

    /// Notes what a node defines, and gives the function that it opens.
    fn note<'t>(&mut self, node: Node<'t>, scope: Span) -> Option<&'t Function> {
        let span = node.span();
        match node {
            Node::Statement(statement) => match &statement.kind {
                StatementKind::Bind(Pattern::Name(name), value)
                    if matches!(value.kind, ExprKind::Function(_)) =>
                {
                    self.add(name, Binding::Function(span), scope, span.end)
                }
                StatementKind::Bind(pattern, value) | StatementKind::For(pattern, value, _) => {
                    self.add_variables(pattern, scope, value.span.end)
                }
                StatementKind::Import { path, alias } => {
                    self.add(alias, Binding::Import(path.clone()), scope, span.end)
                }
                StatementKind::Function(name, function) => {
                    self.add(name, Binding::Function(span), scope, span.start);
                    return Some(function);
                }
                _ => {}
            },
            Node::Expr(expr) => match &expr.kind {
                ExprKind::Comprehension(_, clauses) => {
                    for clause in clauses {
                        if let Clause::For(pattern, _) = clause {
                            self.add_variables(pattern, span, span.start);
                        }
                    }
                }
                ExprKind::Function(function) => return Some(function),
                _ => {}
            },
        }
        None
    }

    fn note_parameters(&mut self, function: &Function, scope: Span) {
        let parameters = function.parameters.iter().map(|parameter| &parameter.name);
        for name in parameters.chain(&function.rest) {
            self.add(name, Binding::Parameter, scope, name.span.end);
        }
    }

    fn add_variables(&mut self, pattern: &Pattern, scope: Span, since: u32) {
        for name in pattern.names() {
            self.add(name, Binding::Variable, scope, since);
        }
    }

    fn add(&mut self, name: &Name, binding: Binding, scope: Span, since: u32) {
        self.definitions.push(Definition { name: name.clone(), binding, scope, since });
    }
}
