//! Reading each row's time, and whether it ended in the event.

use std::rc::Rc;

use crate::data::design::refuse_gaps;
use crate::data::formula::{Factor, Part, Step};
use crate::data::number::exact;
use crate::data::{Cells, Formula, Groups, Table, Text};
use crate::kernels::models::survival::Timeline;
use crate::models::framework::supervised::Examples;
use crate::runtime::{Call, Result};
use crate::syntax::{Diagnostic, error, list};

pub const EVENT: (&str, &str) = (
    "event = none",
    "The name of a column that is true or 1 where the time ended in the event, and false or 0 \
     where the row was censored. It must be given, and `.` leaves it out.",
);

/// The names of the two columns that say how long a row was followed, and how that ended.
#[derive(Clone)]
pub struct FollowUp {
    pub time: Text,
    pub event: Text,
}

crate::data::stored!(FollowUp { time, event });

/// A call's first three arguments.
pub struct Study {
    /// Without the event's column.
    pub examples: Examples,
    pub follow_up: FollowUp,
    pub timeline: Timeline,
    pub is_event: Vec<bool>,
}

impl Study {
    pub fn read(call: &Call) -> Result<Study> {
        let Examples { target, .. } = Examples::read(call)?;
        let (table, formula): (Rc<Table>, Rc<Formula>) = (call.get("data")?, call.get("formula")?);
        let Factor::Column(time) = target else {
            let error = error!("the time must be a plain column")
                .hint("only the times' order matters; make any other column with `mutate`");
            return Err(call.blame("formula", error));
        };
        let event: Text = call.get("event").map_err(|_| {
            call.wrong("event", "the name of a column")
                .hint("say which times ended in the event, as in `event = \"status\"`")
        })?;
        call.about("event", table.position(&event))?;
        if event == time || formula.added_factors().any(|factor| factor.columns().contains(&&event))
        {
            let error = error!("`{event}` marks the events, so it cannot be in the formula too");
            return Err(call.blame("formula", error.hint("write `time ~ inputs`")));
        }
        let follow_up = FollowUp { time, event };
        let (times, is_event) = follow_up.of_rows(&table)?;
        let others = Vec::from_iter(table.names().iter().filter(|name| **name != follow_up.event));
        let removal = Step {
            adds: false,
            parts: vec![Part::Factor(Factor::Column(follow_up.event.clone()))],
        };
        let mut formula = Formula { intercept: true, ..Formula::clone(&formula) };
        formula.steps.retain(|step| *step != removal);
        let examples = Examples::of_formula(table.select(&others)?.into(), formula.into())?;
        Ok(Study { examples, timeline: Timeline::new(&times, &is_event), follow_up, is_event })
    }
}

impl FollowUp {
    pub fn of_rows(&self, table: &Table) -> Result<(Vec<f64>, Vec<bool>)> {
        let (times, events) =
            (table.column(&self.time)?.cells(), table.column(&self.event)?.cells());
        refuse_gaps([(self.time.to_string(), times), (self.event.to_string(), events)])?;
        let is_event = match events {
            Cells::Bools(flags) => flags.iter().map(|&flag| flag == Some(true)).collect(),
            Cells::Numbers(codes) if codes.iter().all(|code| [0.0, 1.0].contains(code)) => {
                codes.iter().map(|&code| code == 1.0).collect()
            }
            other => return Err(self.miscoded(other)),
        };
        Ok((self.times(table)?, is_event))
    }

    /// None is negative, but some may be missing.
    pub fn times(&self, table: &Table) -> Result<Vec<f64>> {
        let name = &self.time;
        let times = match table.column(name)?.cells() {
            Cells::Numbers(times) => times.clone(),
            blank if blank.is_blank() => vec![f64::NAN; blank.len()],
            other => {
                return Err(error!(
                    "`{name}` holds {}s, and a time must be a number",
                    other.kind()
                )
                .hint("use how long each row was followed, such as the days between two dates"));
            }
        };
        match times.iter().position(|&time| time < 0.0) {
            Some(row) => Err(error!(
                "`{name}` is {} in row {row}, and a time cannot be negative",
                exact(times[row])
            )
            .hint("measure each row's time from its own start")),
            None => Ok(times),
        }
    }

    fn miscoded(&self, cells: &Cells) -> Diagnostic {
        let (name, values) = (&self.event, cells.take(&Groups::of(cells).firsts));
        let (held, last) =
            (list(values.iter().map(|value| value.quoted())), values.get(values.len() - 1));
        error!("`{name}` must be true or false, or 1 or 0, but it holds {held}").hint(format!(
            "say which value is the event; if it is {0}, `mutate(t, {name} = ${name} == {0})`",
            last.quoted()
        ))
    }
}
