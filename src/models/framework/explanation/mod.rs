//! The pieces of an `explain`: the row, tables of terms, and the page with its record.
//!
//! A model reads its `Row`, starts from `row.opening(title, encoder)`, adds its own steps, and ends
//! with `Explanation::conclude` or `Explanation::into_value`.

mod classes;
mod row;
mod sum;

pub use self::classes::{class_sums, highest_wins, softmax_step};
pub use self::row::Row;
pub use self::sum::{Abridged, Sum, Sums, leading};
use crate::data::design::{Response, Target};
use crate::data::formula::Function;
use crate::runtime::{Origin, Record, Value, record};
use crate::view::chart::Chart;
use crate::view::figures::{self, figure};
use crate::view::{Block, Document};

/// A worked example: the page that is read, and its numbers in full.
#[derive(Default)]
pub struct Explanation {
    pub page: Document,
    pub parts: Record,
    /// What `plot` draws of it.
    pub picture: Option<Chart>,
}

impl Explanation {
    pub fn titled(title: impl Into<String>) -> Explanation {
        Explanation { page: Document::titled(title), ..Explanation::default() }
    }

    pub fn verbatim(self, text: impl Into<String>) -> Explanation {
        Explanation { page: self.page.verbatim(text), ..self }
    }

    /// A line that states the outcome.
    pub fn answer(self, label: &str, value: String) -> Explanation {
        Explanation { page: self.page.pairs([(label, value)]), ..self }
    }

    pub fn paragraph(self, text: impl Into<String>) -> Explanation {
        Explanation { page: self.page.paragraph(text), ..self }
    }

    pub fn step(self, heading: impl Into<String>, block: Block) -> Explanation {
        Explanation { page: self.page.heading(heading).with(block), ..self }
    }

    pub fn pictured(self, chart: Chart) -> Explanation {
        Explanation { picture: Some(chart), ..self }
    }

    /// A field of the record.
    pub fn part(mut self, name: &str, value: impl Into<Value>) -> Explanation {
        self.parts.set(name.into(), value.into());
        self
    }

    pub fn then(mut self, rest: Explanation) -> Explanation {
        rest.parts.iter().for_each(|(name, part)| self.parts.set(name.clone(), part.clone()));
        Explanation {
            page: self.page.then(rest.page),
            picture: rest.picture.or(self.picture),
            ..self
        }
    }

    /// Ends with the model's `response` for the row, turned back if the target was transformed.
    pub fn conclude(self, target: &Target, response: Response) -> Value {
        let fitted = response.numbers().first().copied();
        let predicted = target.decode(response);
        let shown = figures::column(&predicted).concat();
        let undoing = target.transform.zip(fitted).map_or(String::new(), |(function, fitted)| {
            format!(
                "That is {}. Turned back, {} = {shown}.",
                target.label(),
                undone(function, fitted)
            )
        });
        self.paragraph(undoing)
            .answer("Prediction", format!("{} = {shown}", target.column))
            .into_value(predicted.get(0))
    }

    /// A record that starts with `prediction`, and shows as the page.
    pub fn into_value(self, prediction: impl Into<Value>) -> Value {
        let parts = record! {"prediction" => prediction.into()};
        let Explanation { page, parts, picture } =
            Explanation { parts, ..Default::default() }.then(self);
        match picture {
            Some(chart) => Origin::Illustrated(page, chart.into()).of_record(parts),
            None => Origin::Page(page).of_record(parts),
        }
    }
}

/// The arithmetic that takes a fitted value back to the target's own scale.
pub fn undone(function: Function, fitted: f64) -> String {
    let number = figure(fitted);
    match function {
        Function::Log => format!("exp({number})"),
        Function::Log1p => format!("exp({number}) − 1"),
        _ if fitted < 0.0 => format!("no root is negative, so max({number}, 0)²"),
        _ => format!("{number}²"),
    }
}
