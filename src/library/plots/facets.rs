//! The option `facet`: a panel for each value of a column, or each combination of several.

use super::inputs::Inputs;
use super::variables::Variable;
use crate::data::{Cells, Groups, Kind};
use crate::runtime::{Call, Result};
use crate::syntax::error;
use crate::view::chart::{Chart, Figure};
use crate::view::figures::label;

const MOST_FACETS: usize = 100;
/// Up to this many values of the last variable get a column each.
const MOST_ALIGNED: usize = 6;

/// Without a variable, there is one panel with all the rows.
pub struct Facets {
    by: Vec<Variable>,
    rows: usize,
}

impl Facets {
    pub fn read(inputs: &mut Inputs, rows: usize) -> Result<Facets> {
        let by = match inputs.named_columns("facet")? {
            Some(columns) => columns,
            None => Vec::from_iter(inputs.variable("facet")?),
        };
        Facets::new(inputs.call, by, rows)
    }

    pub fn new(call: &Call, by: Vec<Variable>, rows: usize) -> Result<Facets> {
        let facets = Facets { by, rows };
        match facets.count() {
            ..=MOST_FACETS => Ok(facets),
            count => {
                let error =
                    error!("`facet` has {count} different values, too many for a panel each");
                let hint = format!("there can be {MOST_FACETS}; `cut` makes classes of numbers");
                Err(call.blame("facet", error.hint(hint)))
            }
        }
    }

    pub fn take(&self, rows: &[u32]) -> Facets {
        Facets { by: self.by.iter().map(|by| by.take(rows)).collect(), rows: rows.len() }
    }

    pub fn go_by(&self, name: &str) -> bool {
        self.by.iter().any(|by| by.name == name)
    }

    pub fn cells(&self) -> impl Iterator<Item = &Cells> {
        self.by.iter().map(Variable::cells)
    }

    pub fn count(&self) -> usize {
        if self.by.is_empty() { 1 } else { Groups::by(self.cells(), self.rows).len() }
    }

    /// Each panel starts as a copy of `frame`, and is filled from its own rows.
    pub fn figure(
        &self,
        frame: Chart,
        mut fill: impl FnMut(&mut Chart, &[u32]) -> Result<()>,
    ) -> Result<Figure> {
        let Some((last, others)) = self.by.split_last() else {
            let mut chart = frame;
            fill(&mut chart, &Vec::from_iter(0..self.rows as u32))?;
            return Ok(chart.into());
        };
        let panel = |rows: Vec<u32>| {
            let mut chart = frame.clone().titled(self.title(rows[0] as usize));
            fill(&mut chart, &rows).map(|()| chart)
        };
        let panels = Groups::by(self.cells(), self.rows).members().into_iter().map(panel);
        let panels: Vec<Chart> = panels.collect::<Result<_>>()?;
        if others.is_empty() {
            return Ok(Figure::faceted(name_to_show(last).to_owned(), panels));
        }
        let across = Groups::of(last.cells()).len();
        let down = Groups::by(others.iter().map(Variable::cells), self.rows).len();
        let is_grid = across <= MOST_ALIGNED && panels.len() == across * down;
        Ok(Figure {
            columns: if is_grid { across } else { 0 },
            ..Figure::faceted(String::new(), panels)
        })
    }

    /// Of a row's panel. A lone variable is named by the figure, so that overlays meet by value.
    fn title(&self, row: usize) -> String {
        let part = |by: &Variable| match (name_to_show(by), label(&by.cells().get(row))) {
            (name, value) if name.is_empty() || self.by.len() == 1 => value,
            (name, value) => format!("{name} = {value}"),
        };
        Vec::from_iter(self.by.iter().map(part)).join(", ")
    }

    /// For a chart whose layers each have an item for each row.
    pub fn split(&self, mut chart: Chart) -> Result<Figure> {
        if self.by.is_empty() {
            return Ok(chart.into());
        }
        let layers = std::mem::take(&mut chart.layers);
        self.figure(chart, |panel, rows| {
            panel.layers.extend(layers.iter().map(|layer| layer.part(rows)));
            Ok(())
        })
    }
}

/// A text says what it is, where 4 or true does not.
fn name_to_show(variable: &Variable) -> &str {
    if variable.cells().kind() == Kind::Text { "" } else { &variable.name }
}
