//! The names that need no import, as the `library` layer hands them down.

use std::rc::Rc;

use foldhash::HashMap;

use super::{Builtin, Value};

/// A file of functions written in mls, built into the binary. Names that start with `_` are its own.
pub struct Module {
    pub name: &'static str,
    pub text: &'static str,
}

#[derive(Default)]
pub struct Library {
    /// Each topic's functions, in the manual's order.
    pub topics: Vec<(&'static str, Vec<Rc<Builtin>>)>,
    pub modules: &'static [Module],
    /// Whether a parameter takes the names of columns, given the function's first parameter and that
    /// one. There `$x` is the name "x".
    pub names_columns: Option<fn(&str, &str) -> bool>,
    values: HashMap<&'static str, Value>,
    /// For the modules alone. Their names start with `_`.
    private: Vec<Rc<Builtin>>,
}

impl Module {
    /// Found by a glance at the text, so that a module is parsed only once it is used.
    pub fn functions(&self) -> impl Iterator<Item = &'static str> {
        self.text.lines().filter_map(|line| Some(line.strip_prefix("fn ")?.split_once('(')?.0))
    }
}

impl Library {
    pub fn add_topic(&mut self, topic: &'static str, builtins: Vec<Builtin>) {
        let builtins: Vec<Rc<Builtin>> = builtins.into_iter().map(Rc::new).collect();
        self.values
            .extend(builtins.iter().map(|builtin| (builtin.name, Value::Builtin(builtin.clone()))));
        self.topics.push((topic, builtins));
    }

    pub fn add_private(&mut self, builtins: Vec<Builtin>) {
        self.private.extend(builtins.into_iter().map(Rc::new));
    }

    pub(super) fn private(&self, name: &str) -> Option<Value> {
        self.private.iter().find(|builtin| builtin.name == name).cloned().map(Value::Builtin)
    }

    pub fn add_constant(&mut self, name: &'static str, value: Value) {
        self.values.insert(name, value);
    }

    /// A builtin or a constant.
    pub fn native(&self, name: &str) -> Option<&Value> {
        self.values.get(name)
    }

    pub fn module_defining(&self, name: &str) -> Option<&'static Module> {
        self.modules.iter().find(|module| module.functions().any(|function| function == name))
    }

    pub fn contains(&self, name: &str) -> bool {
        self.native(name).is_some()
            || !name.starts_with('_') && self.module_defining(name).is_some()
    }

    /// Like `contains`, and also for a namespace such as `layer`.
    pub fn has_name(&self, name: &str) -> bool {
        let is_member =
            |known: &&str| known.split_once('.').is_some_and(|(space, _)| space == name);
        self.contains(name) || self.values.keys().any(is_member)
    }

    /// Sorted.
    pub fn names(&self) -> Vec<&'static str> {
        let written =
            self.modules.iter().flat_map(Module::functions).filter(|name| !name.starts_with('_'));
        let mut names: Vec<&str> = self.values.keys().copied().chain(written).collect();
        names.sort_unstable();
        names
    }
}
