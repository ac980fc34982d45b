//! Dots out of habit: R's `t.test`, Python's `stats.ttest_ind` and `t.groupby(…)`, and a column
//! `F.Undergrad`. In mls each is a field, and its error should say what was meant.

use super::{Compiler, Operand};
use crate::runtime::Library;
use crate::syntax::ast::{Expr, ExprKind};
use crate::syntax::{error, hint_for_name};

impl Compiler<'_> {
    /// The mistake, if `expr` is names with dots between them, and the first is no variable.
    pub(super) fn foreign_path(&mut self, expr: &Expr) -> Option<Operand> {
        let (mut names, mut root) = (Vec::new(), expr);
        while let ExprKind::Field(owner, name) = &root.kind {
            names.insert(0, name.text.as_str());
            root = owner;
        }
        let (first, &last) = (root.as_name()?, names.last()?);
        let path = format!("{first}.{}", names.join("."));
        if self.resolve(first).is_some() || self.machine.library.contains(&path) {
            return None;
        }
        let tail = format!("{}.{last}", names.iter().nth_back(1).unwrap_or(&first));
        let hint = match hint_for_name(&tail) {
            Some(hint) => hint,
            None if matches!(first, "T" | "F") => format!("for a table's column, write $`{path}`"),
            // Any other first name is likelier a misspelt variable than a module.
            None => hint_for_name(first).and(hint_for_name(last))?,
        };
        Some(self.mistake(error!("`{path}` is not defined").hint(hint), expr.span))
    }
}

/// For `owner.name(…)`, where the owner's value has no such function.
pub(super) fn hint_for_method(owner: &str, name: &str, library: &Library) -> Option<String> {
    hint_for_name(&format!("{owner}.{name}")).or_else(|| match library.contains(name) {
        true => Some(format!(
            "mls has functions, not methods: write `{name}(x, …)`, or `x |> {name}(…)`"
        )),
        false => hint_for_name(name).map(|hint| format!("mls has functions, not methods; {hint}")),
    })
}
