//! What the steps did to one row, for `explain`.

use super::{Learned, Preparation, some};
use crate::data::{Cell, Table, Text};
use crate::kernels::exec::monitor::Monitor;
use crate::runtime::Result;
use crate::view::{Block, figures};

impl Preparation {
    /// A line for each step. `row` has one row.
    pub(super) fn trace(&self, row: &Table, monitor: &dyn Monitor) -> Result<Block> {
        let (mut row, mut lines) = (row.clone(), Vec::new());
        for (name, learned) in &self.steps {
            let changes = learned.changes(&row, monitor)?;
            lines.push((name.to_string(), sentence(learned, &row, &changes)));
            row = learned.merged(&row, &changes)?;
        }
        Ok(Block::Pairs(lines))
    }
}

fn sentence(learned: &Learned, before: &Table, changes: &Table) -> String {
    let value = |table: &Table, name: &Text| {
        table.column(name).ok().map(|column| figures::column(column.cells()).concat())
    };
    let outcome = |name: &&Text| {
        let new = value(changes, name).unwrap_or_default();
        match value(before, name).filter(|_| matches!(learned, Learned::Rules(_))) {
            Some(old) => format!("{name} goes from {old} to {new}"),
            None => format!("{name} = {new}"),
        }
    };
    let is_news = |name: &Text, cell: Cell| match (learned, before.column(name)) {
        (Learned::Rules(_), Ok(old)) => old.cells().get(0).to_text() != cell.to_text(),
        (Learned::Rules(_), Err(_)) => cell == Cell::Bool(true),
        (Learned::Words(_), _) => cell != Cell::Number(0.0),
        (Learned::Components(_), _) => true,
    };
    let news = changes.iter().filter(|(name, column)| is_news(name, column.cells().get(0)));
    let news: Vec<&Text> = news.map(|(name, _)| name).collect();
    match (learned, news.is_empty()) {
        (Learned::Words(vocabulary), true) => format!("{} has no known word", vocabulary.column),
        (Learned::Words(_), false) => format!("{}; every other word is 0", some(&news, outcome)),
        (_, true) => "changes nothing".to_owned(),
        (_, false) => some(&news, outcome),
    }
}
