//! The rows that a model with a target is drawn on.

use std::rc::Rc;

use ndarray::Array2;

use crate::data::design::{Encoded, Encoder, Intake, Rows, Target};
use crate::data::groups::locate;
use crate::data::{Cells, Kind, Table, Unsaved};
use crate::models::framework::evaluation::Known;
use crate::models::framework::supervised::Examples;
use crate::models::framework::wording;
use crate::runtime::{Call, Result, Value, record};
use crate::syntax::error;
use crate::view::chart::{Layer, Paint};

/// A reference to the rows that a call is fitting on, in the form that `data =` takes.
pub fn keep(call: &Call, examples: &Examples) -> Unsaved<Value> {
    Unsaved::new(match (&examples.rows, &examples.formula) {
        (Rows::Table(table), Some(_)) => Value::Table(table.clone()),
        _ => {
            let target = call.either("formula", "y");
            let y = call.declares(target).then(|| call.value(target).clone());
            record! {"x" => call.value(call.first()).clone(), "y" => y}.into()
        }
    })
}

/// Rows with their answers, complete unless the model takes gaps. There is at least one.
pub struct Shown<'m> {
    pub encoder: &'m Encoder,
    pub target: &'m Target,
    /// Encoded and scaled.
    pub x: Array2<f64>,
    /// On the target's own scale.
    pub actual: Cells,
    /// The inputs as the user has them.
    pub(super) inputs: Rc<Table>,
}

impl<'m> Shown<'m> {
    /// The call's `data`, or else what `keep` gave when the model was fitted.
    pub fn read(
        call: &Call,
        kept: &Unsaved<Value>,
        encoder: &'m Encoder,
        target: &'m Target,
    ) -> Result<Shown<'m>> {
        let has_formula = encoder.positional.is_empty();
        let data = match (call.value("data"), kept.get()) {
            (Value::None, Ok(kept)) => kept,
            (Value::None, Err(_)) => {
                let form = if has_formula { "rows" } else { "{x, y}" };
                return Err(wording::no_rows_to_draw(form));
            }
            (given, _) => given,
        };
        let known = call.about("data", Known::of(data, encoder, target))?.ok_or_else(|| {
            let table = "a table with the inputs and the target";
            call.wrong("data", if has_formula { table } else { "a record `{x, y}`" })
        })?;
        call.about("data", Shown::of(call, known, encoder, target))
    }

    fn of(
        call: &Call,
        known: Known,
        encoder: &'m Encoder,
        target: &'m Target,
    ) -> Result<Shown<'m>> {
        let Known { rows, mut actual } = known;
        let expected = target.classes.as_ref().map_or(Kind::Number, Cells::kind);
        let is_alike = match &target.classes {
            Some(classes) => locate(&actual, classes).is_some(),
            None => actual.numbers().is_some(),
        };
        if !is_alike {
            let (name, kind) = (&target.column, actual.kind());
            return Err(error!(
                "`{name}` held {expected}s when the model was fitted, but holds {kind}s here"
            )
            .hint("convert it with `number` or `text`"));
        }
        // A row with a gap has no place along one or two inputs, but it has in the other pictures.
        let encoded = if encoder.intake == Intake::InPlace && encoder.inputs().len() > 2 {
            let inputs = encoder.read_in_place(&rows, call.monitor())?;
            let encoded = Encoded::with_gaps(&inputs, call.monitor())?;
            if target.classes.is_some() { encoded.filled_by_means() } else { encoded }
        } else {
            encoder.encode(&rows, call.monitor())?
        };
        if encoded.x.nrows() == 0 {
            return Err(error!("there is no complete row to draw"));
        }
        let mut inputs = encoder.named(&rows)?;
        if let Some(places) = &encoded.places {
            let complete = (0..).zip(places).filter(|(_, place)| **place != Cells::ABSENT);
            let complete: Vec<u32> = complete.map(|(row, _)| row).collect();
            actual = actual.take(&complete);
            inputs = inputs.take(&complete).into();
        }
        Ok(Shown { encoder, target, x: encoded.x.into_owned(), actual, inputs })
    }

    /// Each row's class, or `Cells::ABSENT` for one that the model does not know.
    pub fn classes(&self) -> Vec<u32> {
        let classes = self.target.classes.as_ref();
        classes.and_then(|classes| locate(&self.actual, classes)).unwrap_or_default()
    }

    /// The rows at these places, coloured by class.
    pub fn points(&self, [x, y]: [Vec<f64>; 2]) -> Layer {
        Layer::points(x, y).painted(self.paint(self.classes())).labelled(&*self.target.column)
    }

    /// The colours of these classes.
    pub fn paint(&self, codes: Vec<u32>) -> Paint {
        let names = self.target.class_names().iter().map(ToString::to_string).collect();
        Paint::Groups { codes, names }
    }

    /// The target of a regression.
    pub fn amounts(&self) -> Vec<f64> {
        self.actual.numbers().unwrap_or_default().into_owned()
    }
}
