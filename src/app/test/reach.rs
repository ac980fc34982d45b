//! Which of the shared tests can reach the answer at all, by the names that they read.

use foldhash::HashSet;

use crate::runtime::Library;
use crate::syntax::Node;
use crate::syntax::ast::{Clause, ExprKind, Function, Statement, StatementKind};

/// What one top-level statement sets, and reads from outside itself.
#[derive(Default)]
struct Names<'t> {
    bound: HashSet<&'t str>,
    read: HashSet<&'t str>,
}

/// The names that the checks read, and that neither they nor the library define: the answer's.
/// With them, the checks' own functions and variables that depend on one.
pub fn of_answer<'t>(checks: &'t [Statement], library: &Library) -> [HashSet<&'t str>; 2] {
    let statements: Vec<(Vec<&str>, HashSet<&str>)> = checks.iter().map(flow).collect();
    let own: HashSet<&str> = statements.iter().flat_map(|(set, _)| set).copied().collect();
    let is_borrowed = |name: &&str| !own.contains(name) && !library.has_name(name);
    let borrowed: HashSet<&str> =
        statements.iter().flat_map(|(_, read)| read).copied().filter(is_borrowed).collect();
    let mut reaching = borrowed.clone();
    loop {
        let before = reaching.len();
        for (set, read) in &statements {
            if !read.is_disjoint(&reaching) {
                reaching.extend(set);
            }
        }
        if reaching.len() == before {
            return [borrowed, reaching];
        }
    }
}

/// The top-level names that a statement sets, and those that it reads.
fn flow(statement: &Statement) -> (Vec<&str>, HashSet<&str>) {
    let mut names = Names::default();
    match &statement.kind {
        StatementKind::Function(name, function) => (vec![&name.text], free_names(function)),
        _ => {
            names.gather(Node::Statement(statement));
            (names.bound.into_iter().collect(), names.read)
        }
    }
}

fn free_names(function: &Function) -> HashSet<&str> {
    let mut names = Names::default();
    for parameter in &function.parameters {
        names.bound.insert(&parameter.name.text);
        parameter.default.iter().for_each(|default| names.gather(Node::Expr(default)));
    }
    names.bound.extend(function.rest.iter().map(|name| &*name.text));
    function.body.iter().for_each(|statement| names.gather(Node::Statement(statement)));
    names.read.difference(&names.bound).copied().collect()
}

impl<'t> Names<'t> {
    fn gather(&mut self, node: Node<'t>) {
        node.walk(&mut |node| {
            match node {
                Node::Statement(statement) => match &statement.kind {
                    StatementKind::Bind(pattern, _) | StatementKind::For(pattern, ..) => {
                        self.bound.extend(pattern.names().into_iter().map(|name| &*name.text));
                    }
                    StatementKind::Update { place, .. } => {
                        self.bound.extend(place.root().as_name())
                    }
                    StatementKind::Import { alias, .. } => _ = self.bound.insert(&alias.text),
                    StatementKind::Function(name, function) => {
                        self.bound.insert(&name.text);
                        self.read.extend(free_names(function));
                        return false;
                    }
                    _ => {}
                },
                Node::Expr(expr) => match &expr.kind {
                    ExprKind::Name(name) => _ = self.read.insert(name),
                    ExprKind::Function(function) => {
                        self.read.extend(free_names(function));
                        return false;
                    }
                    ExprKind::Comprehension(_, clauses) => {
                        for clause in clauses {
                            let Clause::For(pattern, _) = clause else { continue };
                            self.bound.extend(pattern.names().into_iter().map(|name| &*name.text));
                        }
                    }
                    _ => {}
                },
            }
            true
        });
    }
}
