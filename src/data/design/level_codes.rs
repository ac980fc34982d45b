//! The design matrix with one column of level codes in place of a text input's 0/1 columns, for
//! models whose cost should not be rows × levels.

use super::{DesignColumn, Encoder};

impl Encoder {
    /// The same encoding by level codes. It must not be scaled, nor leave out a level.
    pub fn by_level_codes(&self) -> Encoder {
        let merged = |run: &[DesignColumn]| match run {
            [only] => only.clone(),
            _ => self.merged(run),
        };
        Encoder { columns: self.one_hot_runs().map(merged).collect(), ..self.clone() }
    }

    /// Its columns, where even a text of one level is a column of codes.
    pub fn by_inputs(&self) -> Vec<DesignColumn> {
        self.one_hot_runs().map(|run| self.merged(run)).collect()
    }

    /// How many design columns each column of that encoding stands for.
    pub fn level_code_widths(&self) -> Vec<usize> {
        self.one_hot_runs().map(<[_]>::len).collect()
    }

    /// The variable whose level codes a column of that encoding holds, if it does.
    pub fn coded(&self, column: &DesignColumn) -> Option<usize> {
        let [(variable, None)] = column.parts[..] else { return None };
        self.variables[variable].levels().map(|_| variable)
    }

    fn merged(&self, run: &[DesignColumn]) -> DesignColumn {
        match self.text_behind(&run[0]) {
            Some(variable) => DesignColumn {
                name: self.variables[variable].label(None).into(),
                parts: vec![(variable, None)],
            },
            None => run[0].clone(),
        }
    }

    fn one_hot_runs(&self) -> impl Iterator<Item = &[DesignColumn]> {
        self.columns.chunk_by(|a, b| {
            self.text_behind(a).is_some_and(|variable| self.text_behind(b) == Some(variable))
        })
    }

    /// The variable, if a column is the 0/1 column of one of its levels.
    fn text_behind(&self, column: &DesignColumn) -> Option<usize> {
        match column.parts[..] {
            [(variable, Some(_))] if self.variables[variable].levels().is_some() => Some(variable),
            _ => None,
        }
    }
}
