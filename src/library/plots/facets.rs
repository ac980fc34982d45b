//! The option `facet`: a panel for each value of a column.

use super::inputs::Inputs;
use super::variables::Variable;
use crate::data::{Cells, Groups, Kind};
use crate::runtime::{Call, Result};
use crate::syntax::error;
use crate::view::chart::{Chart, Figure};

const MOST_FACETS: usize = 100;

/// Without a variable, there is one panel with all the rows.
pub struct Facets {
    by: Option<Variable>,
    rows: usize,
}

impl Facets {
    pub fn read(inputs: &mut Inputs, rows: usize) -> Result<Facets> {
        Facets::new(inputs.call, inputs.variable("facet")?, rows)
    }

    pub fn new(call: &Call, by: Option<Variable>, rows: usize) -> Result<Facets> {
        let facets = Facets { by, rows };
        match (&facets.by, facets.count()) {
            (Some(by), count) if count > MOST_FACETS => {
                let subject = by.subject();
                let error =
                    error!("{subject} has {count} different values, too many for a facet each")
                        .hint(format!(
                            "there can be {MOST_FACETS}; `cut` makes classes of numbers"
                        ));
                Err(by.blame(call, error))
            }
            _ => Ok(facets),
        }
    }

    pub fn take(&self, rows: &[u32]) -> Facets {
        Facets { by: self.by.as_ref().map(|by| by.take(rows)), rows: rows.len() }
    }

    pub fn name(&self) -> Option<&str> {
        self.by.as_ref().map(|by| by.name.as_str())
    }

    pub fn cells(&self) -> Option<&Cells> {
        self.by.as_ref().map(Variable::cells)
    }

    pub fn count(&self) -> usize {
        self.cells().map_or(1, |cells| Groups::of(cells).len())
    }

    /// Each panel starts as a copy of `frame`, and is filled from its own rows.
    pub fn figure(
        &self,
        frame: Chart,
        mut fill: impl FnMut(&mut Chart, &[u32]) -> Result<()>,
    ) -> Result<Figure> {
        let Some(by) = &self.by else {
            let mut chart = frame;
            fill(&mut chart, &Vec::from_iter(0..self.rows as u32))?;
            return Ok(chart.into());
        };
        let panel = |(value, rows): (String, Vec<u32>)| {
            let mut chart = frame.clone().titled(value);
            fill(&mut chart, &rows).map(|()| chart)
        };
        let panels = by.groups().1.into_iter().zip(Groups::of(by.cells()).members());
        // A text says what it is, where 4 or true does not.
        let variable =
            if by.cells().kind() == Kind::Text { String::new() } else { by.name.clone() };
        Ok(Figure::faceted(variable, panels.map(panel).collect::<Result<_>>()?))
    }

    /// For a chart whose layers each have an item for each row.
    pub fn split(&self, mut chart: Chart) -> Result<Figure> {
        if self.by.is_none() {
            return Ok(chart.into());
        }
        let layers = std::mem::take(&mut chart.layers);
        self.figure(chart, |panel, rows| {
            panel.layers.extend(layers.iter().map(|layer| layer.part(rows)));
            Ok(())
        })
    }
}
