//! From the tree to closures, with every name resolved to a slot and every early check made.
//!
//! Each node becomes a closure that calls its children. Arithmetic also gets a quicker way for plain
//! numbers, in `numeric`.

mod assignment;
mod call;
mod checks;
mod columns;
mod dotted;
mod expression;
mod formula;
mod function;
mod growth;
mod interpolation;
mod invoke;
mod loops;
mod module;
mod numeric;
mod operand;
mod operator;
mod plan;
mod scope;
mod statement;

use std::rc::Rc;

pub use self::formula::formula_from_text;
pub(super) use self::module::CompiledModule;
pub(super) use self::operand::{Operand, Place};
pub(super) use self::scope::FileScope;
use self::scope::FunctionScope;
use self::statement::Usage;
use super::{ColumnUse, Machine, Value};
use crate::syntax::ast::{Statement, StatementKind};
use crate::syntax::{self, Diagnostic, Excerpt, Source, Span};

pub(super) struct Program {
    /// Each gives the value to show.
    pub statements: Vec<(Operand, Span)>,
    /// For the variables of top-level comprehensions.
    pub slots: usize,
}

struct Compiler<'c> {
    machine: &'c mut Machine,
    source: &'c Rc<Source>,
    file: &'c mut FileScope,
    /// The top level, then each function that is being compiled.
    scopes: Vec<FunctionScope>,
    /// For each column expression that is being compiled, the columns that it has named.
    column_uses: Vec<ColumnUse>,
    /// Whether this code will run only where a `Numeric` has given no number.
    is_fallback: bool,
    mistakes: Vec<Diagnostic>,
}

pub(super) fn compile_program(
    machine: &mut Machine,
    source: &Rc<Source>,
    excerpts: &[Excerpt],
    file: &mut FileScope,
) -> Result<Program, Vec<Diagnostic>> {
    match compile_what_fits(machine, source, excerpts, file)? {
        (program, mistakes) if mistakes.is_empty() => Ok(program),
        (_, mistakes) => Err(mistakes),
    }
}

/// The statements that pass the early checks, and the mistakes of the others.
pub(super) fn compile_what_fits(
    machine: &mut Machine,
    source: &Rc<Source>,
    excerpts: &[Excerpt],
    file: &mut FileScope,
) -> Result<(Program, Vec<Diagnostic>), Vec<Diagnostic>> {
    let tree = syntax::parse_with_excerpts(source, excerpts)?;
    let mistakes = checks::lost_updates(&tree);
    let mut compiler = Compiler {
        machine,
        source,
        file,
        scopes: Vec::new(),
        column_uses: Vec::new(),
        is_fallback: false,
        mistakes,
    };
    compiler.open_file(&tree);
    let mut statements = Vec::new();
    for statement in hoisted(&tree) {
        let code = match &statement.kind {
            StatementKind::Import { path, alias } => compiler.import(path, alias, statement.span),
            _ => compiler.block(std::slice::from_ref(statement), Usage::Value),
        };
        statements.push((code, statement.span));
    }
    let Compiler { scopes, mut mistakes, .. } = compiler;
    mistakes.sort_by_key(|mistake| mistake.span.map(|span| span.start));
    let starts: Vec<u32> =
        mistakes.iter().filter_map(|mistake| Some(mistake.span?.start)).collect();
    statements.retain(|(_, span)| {
        let next = starts.get(starts.partition_point(|&start| start < span.start));
        next.is_none_or(|&start| start >= span.end)
    });
    Ok((Program { statements, slots: scopes[0].slots }, mistakes))
}

/// The statements with the first definition of each function moved to the front.
fn hoisted(tree: &[Statement]) -> Vec<&Statement> {
    let mut defined = foldhash::HashSet::default();
    let (mut functions, others): (Vec<_>, Vec<_>) = tree.iter().partition(|statement| {
        matches!(&statement.kind, StatementKind::Function(name, _) if defined.insert(&name.text))
    });
    functions.extend(others);
    functions
}

impl Compiler<'_> {
    /// Notes a mistake, and gives a stand-in so that the rest can still be checked.
    fn mistake(&mut self, error: Diagnostic, span: Span) -> Operand {
        self.mistakes.push(error.at(span));
        Operand::Constant(Value::None)
    }
}
