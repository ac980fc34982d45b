//! One column of a plot's data, as places on an axis or as colours.

use std::rc::Rc;

use crate::data::{Cells, Groups, Tensor, number};
use crate::kernels::exec::room;
use crate::runtime::{Call, Result};
use crate::syntax::{Diagnostic, error, plural};
use crate::view::chart::{Axis, Paint, Ramp, Scale};
use crate::view::figures::{label, labels};

const MOST_GROUPS: usize = 1000;
/// Up to this many whole numbers are taken for the codes of groups, such as a clustering's labels.
const MOST_CODES: usize = 12;

/// One column of a plot's data.
#[derive(Clone)]
pub struct Variable {
    /// Empty for a bare vector.
    pub name: String,
    parameter: &'static str,
    column: Rc<Tensor>,
}

pub enum Coloring {
    Plain(Paint),
    By(Variable),
}

impl Variable {
    pub fn new(name: &str, parameter: &'static str, column: Rc<Tensor>) -> Variable {
        Variable { name: name.to_owned(), parameter, column }
    }

    /// 0, 1, 2, …, for values that came without an x.
    pub fn counting(count: usize) -> Variable {
        let places = Cells::Numbers(room::collect((0..count).map(|place| place as f64)));
        Variable::new("", "data", Rc::new(places.into()))
    }

    pub fn cells(&self) -> &Cells {
        self.column.cells()
    }

    pub fn len(&self) -> usize {
        self.column.len()
    }

    pub fn take(&self, rows: &[u32]) -> Variable {
        Variable::new(&self.name, self.parameter, Rc::new(self.cells().take(rows).into()))
    }

    pub fn blame(&self, call: &Call, error: Diagnostic) -> Diagnostic {
        call.blame(self.parameter, error)
    }

    /// As a message calls it.
    pub fn subject(&self) -> String {
        if self.name.is_empty() { "this vector".to_owned() } else { format!("`{}`", self.name) }
    }

    pub fn numbers(&self, call: &Call) -> Result<Vec<f64>> {
        self.cells().numbers().map(room::owned).ok_or_else(|| {
            let (name, subject, kind) = (call.name(), self.subject(), self.cells().kind());
            self.blame(call, error!("`{name}` needs numbers here, but {subject} holds {kind}s"))
        })
    }

    /// Each row's value in words. A missing one has none.
    pub fn texts(&self) -> Vec<String> {
        labels(self.cells())
    }

    /// Where each row lies on an axis that suits its kind.
    pub fn positions(&self) -> (Vec<f64>, Axis) {
        let (positions, scale) = match self.cells() {
            Cells::Dates(dates) => (room::copy_of(dates), Scale::Dates),
            Cells::Numbers(numbers) => (room::copy_of(numbers), number_scale(numbers)),
            cells => {
                let (codes, mut names) = self.groups();
                names.truncate(names.len() - usize::from(cells.count_missing() > 0));
                let position =
                    |code: u32| if (code as usize) < names.len() { code.into() } else { f64::NAN };
                (room::collect(codes.into_iter().map(position)), Scale::Categories(names))
            }
        };
        (positions, Axis::new(&self.name, scale))
    }

    /// Each row's group and the groups' names, in order. Missing cells are the last group.
    pub fn groups(&self) -> (Vec<u32>, Vec<String>) {
        let groups = Groups::of(self.cells());
        (groups.codes, self.cells().take(&groups.firsts).iter().map(|cell| label(&cell)).collect())
    }

    /// Groups that are few enough to have a colour each.
    pub fn color_groups(&self, call: &Call) -> Result<(Vec<u32>, Vec<String>)> {
        let (codes, names) = self.groups();
        if names.len() > MOST_GROUPS {
            let error = error!(
                "{} has {} different values, too many to have a colour each",
                self.subject(),
                names.len()
            );
            return Err(self.blame(
                call,
                error.hint("colour by a column with fewer, or make classes of numbers with `cut`"),
            ));
        }
        Ok((codes, names))
    }

    fn is_drawable(&self, row: usize) -> bool {
        match self.cells() {
            Cells::Numbers(numbers) => numbers[row].is_finite(),
            cells => !cells.is_missing(row),
        }
    }
}

pub fn number_scale(numbers: &[f64]) -> Scale {
    let is_whole =
        numbers.iter().all(|&number| !number.is_finite() || number::whole(number).is_some());
    if is_whole { Scale::Whole } else { Scale::Linear }
}

/// Values on both sides of 0 are coloured away from it.
pub fn amounts(values: Vec<f64>) -> Paint {
    let is_signed =
        values.iter().any(|&value| value < 0.0) && values.iter().any(|&value| value > 0.0);
    Paint::Amounts { values, ramp: if is_signed { Ramp::Diverging } else { Ramp::Rising } }
}

impl Coloring {
    pub fn name(&self) -> &str {
        match self {
            Coloring::Plain(_) => "",
            Coloring::By(variable) => &variable.name,
        }
    }

    pub fn take(self, rows: &[u32]) -> Coloring {
        match self {
            Coloring::By(variable) => Coloring::By(variable.take(rows)),
            plain => plain,
        }
    }

    /// Any variable makes groups.
    pub fn grouped(&self, call: &Call) -> Result<Paint> {
        match self {
            Coloring::Plain(paint) => Ok(paint.clone()),
            Coloring::By(variable) => {
                variable.color_groups(call).map(|(codes, names)| Paint::Groups { codes, names })
            }
        }
    }

    /// Numbers are amounts, unless they look like the codes of groups.
    pub fn graded(&self, call: &Call) -> Result<Paint> {
        if let Coloring::By(variable) = self
            && let cells @ Cells::Numbers(numbers) = variable.cells()
            && (number_scale(numbers) != Scale::Whole || Groups::of(cells).len() > MOST_CODES)
        {
            return Ok(amounts(numbers.clone()));
        }
        self.grouped(call)
    }
}

/// The rows in which all these variables have a finite value, and a note on the others.
pub fn complete_rows<'v>(
    call: &Call,
    variables: impl IntoIterator<Item = &'v Variable>,
) -> Result<(Vec<u32>, Vec<String>)> {
    let variables: Vec<&Variable> = variables.into_iter().collect();
    let count = variables.first().map_or(0, |variable| variable.len());
    let is_complete =
        |&row: &u32| variables.iter().all(|variable| variable.is_drawable(row as usize));
    let rows: Vec<u32> = (0..count as u32).filter(is_complete).collect();
    if rows.is_empty() {
        return Err(error!(
            "`{}` has nothing to draw: every row has a missing or infinite value",
            call.name()
        ));
    }
    let note = format!(
        "Not drawn: {} with a missing or infinite value.",
        plural(count - rows.len(), "row")
    );
    let notes = Vec::from_iter((rows.len() < count).then_some(note));
    Ok((rows, notes))
}

/// The note on rows that a log axis has lost.
pub fn below_log(rows: usize) -> Option<String> {
    let count = plural(rows, "row");
    (rows > 0).then(|| format!("Not drawn: {count} at or below 0, which a log axis cannot show."))
}
