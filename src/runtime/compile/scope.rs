//! Which variable a name means.

use std::rc::Rc;

use foldhash::HashSet;
use indexmap::IndexMap;

use super::operand::{Place, unset};
use super::{CompiledModule, Compiler, Operand};
use crate::runtime::grouped::Plan;
use crate::runtime::machine::Slot;
use crate::runtime::signature::Signature;
use crate::runtime::{Record, Value};
use crate::syntax::ast::{ExprKind, Name, Statement, StatementKind};
use crate::syntax::{Author, Diagnostic, Node, Span, error, hint_for_name};

/// A file's top-level variables. At the prompt it outlives each input.
#[derive(Clone, Default)]
pub struct FileScope {
    variables: IndexMap<String, (usize, Known)>,
}

/// What a top-level variable is certain to hold, because the file sets it only once.
#[derive(Clone, Default)]
pub(super) enum Known {
    #[default]
    Nothing,
    Function(Rc<Signature>),
    Module(Rc<CompiledModule>),
}

#[derive(Default)]
pub(super) struct FunctionScope {
    /// Searched from the end, so that a comprehension's variable hides another of its name.
    pub variables: Vec<(String, usize)>,
    pub slots: usize,
    pub reads_first_argument: bool,
    pub plan: Option<Plan>,
    /// Values copied in from outside when the function is made: name, origin and slot.
    pub captures: Vec<(String, Place, usize)>,
    /// The name by which a nested function calls itself, and its slot once it does.
    pub own: Option<(String, Option<usize>)>,
    /// The variables that may have been set by the point being compiled.
    pub maybe_set: HashSet<String>,
    /// For each enclosing loop, its variables.
    pub loops: Vec<Vec<String>>,
}

impl FileScope {
    pub(in crate::runtime) fn declare(&mut self, name: &str, globals: &mut Vec<Slot>) -> usize {
        let (slot, known) = self.variables.entry(name.to_owned()).or_insert_with(|| {
            globals.push(None);
            (globals.len() - 1, Known::Nothing)
        });
        *known = Known::Nothing;
        *slot
    }

    pub fn slots(&self) -> impl Iterator<Item = (&str, usize)> {
        self.variables.iter().map(|(name, (slot, _))| (name.as_str(), *slot))
    }

    pub(super) fn get(&self, name: &str) -> Option<&(usize, Known)> {
        self.variables.get(name)
    }

    pub(super) fn learn(&mut self, name: &str, known: Known) {
        self.variables.get_mut(name).into_iter().for_each(|variable| variable.1 = known.clone());
    }
}

impl FunctionScope {
    pub fn add(&mut self, name: &str) -> usize {
        self.variables.push((name.to_owned(), self.slots));
        self.new_slot()
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.variables.iter().rev().find(|(known, _)| known == name).map(|&(_, slot)| slot)
    }

    fn new_slot(&mut self) -> usize {
        self.slots += 1;
        self.slots - 1
    }
}

/// A name that statements give a value to.
pub(super) struct Assigned<'t> {
    pub name: &'t str,
    /// `x += 1` and `x[0] = 1` need a value to be there already.
    pub is_update: bool,
}

/// Every assignment among statements, also inside their blocks but not inside their functions.
pub(super) fn assignments<'t>(statements: &'t [Statement]) -> Vec<Assigned<'t>> {
    let mut found = Vec::new();
    let set = |name: &'t Name| Assigned { name: &name.text, is_update: false };
    let mut visit = |node: Node<'t>| match node {
        Node::Expr(expr) => !matches!(expr.kind, ExprKind::Function(_)),
        Node::Statement(statement) => {
            match &statement.kind {
                StatementKind::Bind(pattern, _) | StatementKind::For(pattern, ..) => {
                    found.extend(pattern.names().into_iter().map(set))
                }
                StatementKind::Function(name, _) | StatementKind::Import { alias: name, .. } => {
                    found.push(set(name))
                }
                StatementKind::Update { place, .. } => found
                    .extend(place.root().as_name().map(|name| Assigned { name, is_update: true })),
                _ => {}
            }
            !matches!(statement.kind, StatementKind::Function(..))
        }
    };
    statements.iter().for_each(|statement| Node::Statement(statement).walk(&mut visit));
    found
}

impl Compiler<'_> {
    pub(super) fn open_file(&mut self, tree: &[Statement]) {
        let maybe_set = self.file.slots().map(|(name, _)| name.to_owned()).collect();
        self.scopes.push(FunctionScope { maybe_set, ..FunctionScope::default() });
        let mut times: IndexMap<&str, usize> = IndexMap::new();
        assignments(tree).iter().for_each(|assigned| *times.entry(assigned.name).or_default() += 1);
        times.keys().for_each(|name| _ = self.file.declare(name, &mut self.machine.globals));
        for statement in tree {
            match &statement.kind {
                StatementKind::Function(name, function) if times[name.text.as_str()] == 1 => {
                    self.file.learn(
                        &name.text,
                        Known::Function(super::function::signature(&name.text, function).into()),
                    );
                }
                StatementKind::Import { path, alias } => {
                    let module = self
                        .load_import(path, statement.span)
                        .filter(|_| times[alias.text.as_str()] == 1);
                    self.file.learn(&alias.text, module.map_or(Known::Nothing, Known::Module));
                }
                _ => {}
            }
        }
    }

    pub(super) fn scope(&mut self) -> &mut FunctionScope {
        self.scopes.last_mut().expect("the top level is always open")
    }

    pub(super) fn is_top_level(&self) -> bool {
        self.scopes.len() == 1
    }

    pub(super) fn resolve(&mut self, name: &str) -> Option<Place> {
        self.resolve_at(name, self.scopes.len() - 1)
    }

    fn resolve_at(&mut self, name: &str, level: usize) -> Option<Place> {
        let scope = &mut self.scopes[level];
        let captured =
            || scope.captures.iter().find(|(known, ..)| known == name).map(|&(.., slot)| slot);
        if let Some(slot) = scope.find(name).or_else(captured) {
            return Some(Place::Local(slot));
        }
        if let Some((own, slot)) = scope.own.clone().filter(|(own, _)| own == name) {
            let slot = slot.unwrap_or_else(|| scope.new_slot());
            scope.own = Some((own, Some(slot)));
            return Some(Place::Local(slot));
        }
        if level == 0 {
            return self.file.get(name).map(|&(slot, _)| Place::Global(slot));
        }
        // A file's variable is read when the function is called, unless a loop is stepping it.
        let origin = self.resolve_at(name, level - 1)?;
        if let Place::Global(slot) = origin
            && !self.scopes[0].loops.iter().flatten().any(|known| known == name)
        {
            self.machine.read_by_functions.insert(slot);
            return Some(origin);
        }
        let slot = self.scopes[level].new_slot();
        self.scopes[level].captures.push((name.to_owned(), origin, slot));
        Some(Place::Local(slot))
    }

    /// What a name is certain to hold.
    pub(super) fn known(&mut self, name: &str) -> Known {
        match (self.resolve(name), self.file.get(name)) {
            (Some(Place::Global(_)), Some((_, known))) => known.clone(),
            _ => Known::Nothing,
        }
    }

    /// The place of a variable that is about to be set.
    pub(super) fn target(&mut self, name: &str) -> Place {
        self.scope().maybe_set.insert(name.to_owned());
        self.resolve(name).unwrap_or_else(|| Place::Local(self.scope().add(name)))
    }

    /// Whether a name is a variable of this function or file that nothing can have set yet.
    pub(super) fn is_surely_unset(&mut self, name: &str) -> bool {
        let is_own = self.scope().find(name).is_some()
            || self.is_top_level() && self.file.get(name).is_some();
        is_own && !self.scope().maybe_set.contains(name)
    }

    pub(super) fn read_name(&mut self, name: &str, span: Span) -> Operand {
        let is_unset = self.is_surely_unset(name);
        if let Some(place) = self.resolve(name).filter(|_| !is_unset) {
            return place.read(name, span);
        }
        match self.library_value(name).or_else(|| self.namespace(name)) {
            Some(value) => Operand::Constant(value),
            None => {
                let error = if is_unset { self.unset_here(name) } else { self.unknown(name) };
                self.mistake(error, span)
            }
        }
    }

    pub(super) fn library_value(&mut self, name: &str) -> Option<Value> {
        let is_hidden = name.starts_with('_') && self.source.author == Author::User;
        if is_hidden { None } else { self.machine.library_value(name) }
    }

    /// `layer`, as a record of the builtins named `layer.…`.
    fn namespace(&self, name: &str) -> Option<Value> {
        let builtins = self.machine.library.topics.iter().flat_map(|(_, builtins)| builtins);
        let members: Record = builtins
            .filter_map(|builtin| {
                Some((
                    builtin.name.strip_prefix(name)?.strip_prefix('.')?.into(),
                    Value::Builtin(builtin.clone()),
                ))
            })
            .collect();
        (!members.is_empty()).then(|| members.into())
    }

    pub(super) fn unset_here(&self, name: &str) -> Diagnostic {
        let (_, outer) = self.scopes.split_last().expect("the top level is always open");
        if outer.is_empty()
            || self.file.get(name).is_none() && outer.iter().all(|scope| scope.find(name).is_none())
        {
            return unset(name);
        }
        error!(
            "`{name}` is assigned in this function, so it is the function's own, and has no value \
             yet"
        )
        .hint(format!(
            "a function cannot change an outer variable: pass `{name}` in, and return the new \
             value instead"
        ))
    }

    pub(super) fn unknown(&self, name: &str) -> Diagnostic {
        let error = error!("`{name}` is not defined");
        if let Some(hint) = hint_for_name(name) {
            return error.hint(hint);
        }
        let locals =
            self.scopes.iter().flat_map(|scope| &scope.variables).map(|(name, _)| name.as_str());
        let names =
            locals.chain(self.file.slots().map(|(name, _)| name)).filter(|name| *name != "$");
        // `modle` is likelier the script's own `model` than the library's `mode`.
        match error.suggest(name, names) {
            error if error.hints.is_empty() => error.suggest(name, self.machine.library.names()),
            error => error,
        }
    }
}
