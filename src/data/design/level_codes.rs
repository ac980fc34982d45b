//! The design matrix with one column of level codes in place of a text input's 0/1 columns, for
//! models whose cost should not be rows × levels.

use super::{DesignColumn, Encoder};

impl Encoder {
    /// The same encoding by level codes. It must not be scaled, nor leave out a level.
    pub fn by_level_codes(&self) -> Encoder {
        let merged = |run: &[DesignColumn]| match run {
            [only] => only.clone(),
            _ => DesignColumn { parts: vec![(run[0].parts[0].0, None)], ..run[0].clone() },
        };
        Encoder { columns: self.one_hot_runs().map(merged).collect(), ..self.clone() }
    }

    /// How many design columns each column of that encoding stands for.
    pub fn level_code_widths(&self) -> Vec<usize> {
        self.one_hot_runs().map(<[_]>::len).collect()
    }

    fn one_hot_runs(&self) -> impl Iterator<Item = &[DesignColumn]> {
        self.columns.chunk_by(|a, b| match (&a.parts[..], &b.parts[..]) {
            ([(a, Some(_))], [(b, Some(_))]) => a == b && self.variables[*a].levels().is_some(),
            _ => false,
        })
    }
}
