//! Imported files, and the modules of the library that are written in mls.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::rc::Rc;

use super::{Compiler, FileScope, Operand, Program, compile_program};
use crate::runtime::function::with_frame;
use crate::runtime::machine::{Outcome, store};
use crate::runtime::{Machine, Record, Value};
use crate::syntax::ast::Name;
use crate::syntax::{Author, Diagnostic, Span, decode_program, error};

pub struct CompiledModule {
    pub author: Author,
    pub(super) scope: FileScope,
    program: Program,
    /// Its variables, once it has run. Nothing can change them after that.
    exports: OnceCell<Rc<Record>>,
}

impl CompiledModule {
    /// Runs it the first time, without showing its top-level values.
    fn exports(&self, machine: &mut Machine) -> Outcome<Rc<Record>> {
        if self.exports.get().is_none() {
            with_frame(self.program.slots, |frame| {
                self.program
                    .statements
                    .iter()
                    .try_fold(Value::None, |_, (statement, _)| statement.fetch(machine, frame))
            })?;
        }
        let set = self
            .scope
            .slots()
            .filter_map(|(name, slot)| Some((name.into(), machine.globals[slot].clone()?)));
        Ok(self.exports.get_or_init(|| Rc::new(set.collect())).clone())
    }
}

impl Machine {
    /// A builtin, a constant, or a function of the library that is written in mls.
    pub fn library_value(&mut self, name: &str) -> Option<Value> {
        if let Some(value) =
            self.library.native(name).cloned().or_else(|| self.library.private(name))
        {
            return Some(value);
        }
        let module = self.library.module_defining(name)?;
        // No path of a file holds a NUL.
        let key = PathBuf::from(format!("\0{}", module.name));
        let compiled = match self.modules.get(&key) {
            Some(compiled) => compiled.clone()?,
            None => self
                .compile_module(key, module.name, module.text, Author::Library)
                .expect("the library's modules compile"),
        };
        compiled.exports(self).ok()?.get(name).cloned()
    }

    fn compile_module(
        &mut self,
        key: PathBuf,
        name: &str,
        text: &str,
        author: Author,
    ) -> Result<Rc<CompiledModule>, Vec<Diagnostic>> {
        self.modules.insert(key.clone(), None);
        let (source, mut scope) = (self.sources.add(name, text, author), FileScope::default());
        let program = compile_program(self, &source, &[], &mut scope);
        self.modules.remove(&key);
        let module =
            Rc::new(CompiledModule { author, scope, program: program?, exports: OnceCell::new() });
        self.modules.insert(key, Some(module.clone()));
        Ok(module)
    }
}

impl Compiler<'_> {
    /// Compiles an imported file, so that its mistakes show with this one's.
    pub(super) fn load_import(&mut self, path: &str, span: Span) -> Option<Rc<CompiledModule>> {
        let path = self.source.beside(path);
        let (key, name) = (self.machine.host.identify(&path), path.display().to_string());
        let loaded = match self.machine.modules.get(&key) {
            Some(Some(module)) => Ok(module.clone()),
            Some(None) => Err(vec![
                error!("the imports go round in a circle: `{name}` ends up importing itself")
                    .hint("move what both files need into a third"),
            ]),
            None => {
                match self
                    .machine
                    .host
                    .read_program(&path)
                    .and_then(|bytes| decode_program(&bytes, &name))
                {
                    Ok(text) => self.machine.compile_module(key, &name, &text, Author::User),
                    Err(error) => Err(vec![error]),
                }
            }
        };
        loaded
            .map_err(|errors| self.mistakes.extend(errors.into_iter().map(|error| error.at(span))))
            .ok()
    }

    pub(super) fn import(&mut self, path: &str, alias: &Name, span: Span) -> Operand {
        let place = self.target(&alias.text);
        let key = self.machine.host.identify(&self.source.beside(path));
        // `load_import` has reported why, if it is absent.
        let Some(Some(module)) = self.machine.modules.get(&key).cloned() else {
            return Operand::Constant(Value::None);
        };
        Operand::code(move |machine, frame| {
            machine.check_interruption(span)?;
            let exports = module.exports(machine)?;
            store(place.slot(&mut machine.globals, frame), Value::Record(exports));
            Ok(Value::None)
        })
    }
}
