//! One input, as the user has it, laid along an axis: numbers, dates or levels.

use ndarray::Array2;

use super::Shown;
use crate::data::design::{Encoded, Encoder, Rows, Variable};
use crate::data::formula::{Breaks, Factor};
use crate::data::{Cells, Groups, Table, Tensor, Text};
use crate::kernels::exec::monitor::Monitor;
use crate::kernels::stats::descriptive::extent;
use crate::runtime::Result;
use crate::view::chart::{Axis, Scale};

/// The share of its length that an axis reaches beyond the rows at each end.
const BORDER: f64 = 0.06;
/// The share of a level's width over which its rows are strewn.
const STREWN: f64 = 0.6;

pub(super) struct Ruler {
    name: Text,
    pub axis: Axis,
    /// Of each shown row. A level is its position.
    pub places: Vec<f64>,
    pub levels: Option<Cells>,
}

impl Ruler {
    /// One for each input, if there are one or two, and each can be laid along an axis.
    pub fn of_inputs(shown: &Shown) -> Option<Vec<Ruler>> {
        let names = Some(shown.encoder.inputs()).filter(|names| (1..=2).contains(&names.len()))?;
        names.into_iter().map(|name| Ruler::of(name, &shown.inputs, shown.encoder)).collect()
    }

    pub fn of(name: Text, table: &Table, encoder: &Encoder) -> Option<Ruler> {
        let cells = table.column(&name).ok()?.cells();
        let mut readers =
            encoder.variables.iter().filter(|variable| variable.factor.columns().contains(&&name));
        let coded =
            readers.find(|variable| variable.levels().is_some() && !cuts_any_number(variable));
        let (scale, places, levels) = match (coded.map(|variable| &variable.factor), cells) {
            (None, Cells::Numbers(numbers)) => (Scale::Linear, numbers.clone(), None),
            (None, Cells::Dates(dates)) => (Scale::Dates, dates.clone(), None),
            (Some(Factor::Column(_) | Factor::Category(_)), _) => {
                let groups = Groups::of(cells);
                let levels = cells.take(&groups.firsts);
                let names = levels.iter().map(|level| level.to_string()).collect();
                let places = groups.codes.into_iter().map(f64::from).collect();
                (Scale::Categories(names), places, Some(levels))
            }
            _ => return None,
        };
        Some(Ruler { axis: Axis::new(name.as_str(), scale), name, places, levels })
    }

    /// The rows' places, strewn about their levels so that they do not hide each other.
    pub fn strewn(&self, direction: usize) -> Vec<f64> {
        if self.levels.is_some() { strewn(&self.places, direction) } else { self.places.clone() }
    }

    /// The ends of the axis, and how many equal cells fill it, if `wanted` would do for numbers.
    pub fn span(&self, wanted: usize) -> ((f64, f64), usize) {
        match &self.levels {
            Some(levels) => ((-0.5, levels.len() as f64 - 0.5), levels.len()),
            None => (bordered(&self.places), wanted),
        }
    }

    pub fn cells(&self, places: &[f64]) -> Cells {
        match (&self.levels, &self.axis.scale) {
            (Some(levels), _) => {
                levels.take(&places.iter().map(|place| place.round() as u32).collect::<Vec<_>>())
            }
            (None, Scale::Dates) => {
                Cells::Dates(places.iter().map(|place| place.round()).collect())
            }
            (None, _) => Cells::Numbers(places.to_vec()),
        }
    }
}

/// Whether it is a `cut` that has a level for every number, so that it can be drawn as steps.
fn cuts_any_number(variable: &Variable) -> bool {
    let Factor::Cut(_, Breaks::Fixed(breaks, names)) = &variable.factor else { return false };
    breaks[0].is_infinite()
        && breaks[names.len()].is_infinite()
        && variable.levels().is_some_and(|levels| levels.len() == names.len())
}

/// The rows that lie at some places along each ruler. One where a term such as `log(x)` has no
/// value is incomplete.
pub(super) fn encode(
    rulers: &[Ruler],
    places: &[Vec<f64>],
    encoder: &Encoder,
    monitor: &dyn Monitor,
) -> Result<Encoded<'static>> {
    let columns = rulers.iter().zip(places);
    let columns =
        columns.map(|(ruler, places)| (ruler.name.clone(), Tensor::from(ruler.cells(places))));
    let rows = Rows::Table(Table::new(columns)?.into());
    let Encoded { x, places } = encoder.encode(&rows, monitor)?;
    let x: Array2<f64> = x.into_owned();
    Ok(Encoded { x: x.into(), places })
}

/// A little more than the numbers cover, and never nothing.
pub(super) fn bordered(numbers: &[f64]) -> (f64, f64) {
    let (low, high) = extent(numbers);
    let border = if high > low { BORDER * (high - low) } else { (BORDER * low.abs()).max(0.5) };
    (low - border, high + border)
}

/// Whole positions, each moved aside. Multiples of an irrational step spread evenly without any
/// chance, and the steps of the two directions do not fall into line.
pub fn strewn(places: &[f64], direction: usize) -> Vec<f64> {
    let step = [0.754_877_666_246_693, 0.569_840_290_998_053][direction];
    let aside = |row: usize| STREWN * ((0.5 + step * row as f64).fract() - 0.5);
    places.iter().enumerate().map(|(row, place)| place + aside(row)).collect()
}
