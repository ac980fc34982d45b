//! Early checks that only look at the tree.

use crate::syntax::ast::{Clause, Expr, ExprKind, Pattern, Statement, StatementKind};
use crate::syntax::{Diagnostic, Node, Span, error};

/// Changes to a part of a loop's variable that nothing reads afterwards. The variable is a copy, so
/// they do not reach the sequence, which is what their author expects.
pub fn lost_updates(body: &[Statement]) -> Vec<Diagnostic> {
    let mut mistakes = Vec::new();
    walk(body, &mut |node| {
        let inner = match node {
            Node::Statement(Statement { kind: StatementKind::Function(_, function), .. }) => {
                function
            }
            Node::Expr(Expr { kind: ExprKind::Function(function), .. }) => &**function,
            Node::Statement(Statement { kind: StatementKind::For(pattern, _, steps), .. }) => {
                mistakes.extend(
                    pattern.names().iter().filter_map(|name| lost_update(&name.text, steps, body)),
                );
                return true;
            }
            _ => return true,
        };
        mistakes.extend(lost_updates(&inner.body));
        false
    });
    mistakes
}

fn lost_update(variable: &str, steps: &[Statement], scope: &[Statement]) -> Option<Diagnostic> {
    let (mut last, mut inner_loops): (Option<Span>, Vec<Span>) = (None, Vec::new());
    walk(steps, &mut |node| {
        let Node::Statement(statement) = node else {
            return !matches!(node, Node::Expr(Expr { kind: ExprKind::Function(_), .. }));
        };
        match &statement.kind {
            StatementKind::Update { place, .. }
                if place.as_name().is_none() && place.root().as_name() == Some(variable) =>
            {
                last = Some(statement.span);
            }
            StatementKind::For(..) | StatementKind::While(..) => inner_loops.push(statement.span),
            _ => {}
        }
        !matches!(statement.kind, StatementKind::Function(..))
    });
    let update = last?;
    // In an inner loop, what stands before the update also runs after it.
    let around =
        inner_loops.iter().find(|span| span.start <= update.start && update.end <= span.end);
    let from = around.map_or(update.end, |span| span.start);
    let binds = |pattern: &Pattern| pattern.names().iter().any(|name| name.text == variable);
    let mut is_read = false;
    walk(scope, &mut |node| match node {
        _ if node.span().end <= from || node.span() == update && around.is_none() => false,
        Node::Statement(Statement { kind: StatementKind::For(pattern, ..), span }) => {
            span.start <= update.start || !binds(pattern)
        }
        Node::Expr(Expr { kind: ExprKind::Comprehension(_, clauses), .. }) => !clauses
            .iter()
            .any(|clause| matches!(clause, Clause::For(pattern, _) if binds(pattern))),
        Node::Expr(expr) => {
            is_read |= expr.as_name() == Some(variable) && expr.span.start != update.start;
            true
        }
        Node::Statement(_) => true,
    });
    (!is_read).then(|| {
        error!("this changes only the loop's own copy in `{variable}`, which is never read again")
            .hint(
                "change the sequence itself, as in `for i in range(len(xs)) { xs[i].name = … }`, \
                 or use `mutate` on a table",
            )
            .at(update)
    })
}

fn walk<'t>(statements: &'t [Statement], visit: &mut impl FnMut(Node<'t>) -> bool) {
    statements.iter().for_each(|statement| Node::Statement(statement).walk(visit));
}
