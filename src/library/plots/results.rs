//! `plot`, which asks a model or a result for its own picture.

use std::rc::Rc;

use crate::runtime::{Builtin, Call, FromValue, Origin, Result, Value, Verb};
use crate::syntax::error;
use crate::view::chart::Figure;

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("plot(x, kind = none)", plot)
            .option("data = none", "For a model: the rows to draw, in place of those that it was fitted on.")
            .by_name()
            .about("The textbook picture of a model, or of a result such as a forecast, an `acf` or a `tune`. `kind` names another picture of a model; its help lists them.")
            .example("plot(regress(dataset(\"mtcars\"), mpg ~ wt))"),
        Builtin::new("with_plot(x, draw)", with_plot)
            .about("The table or record `x`, for which `plot` now calls `draw(x)`. It equals `x`, and forgets the picture when it is changed.")
            .example("squares = table({n: range(5), square: range(5)^2})\nplot(with_plot(squares, fn(t) => line(t, \"n\", \"square\")))"),
    ]
}

fn plot(call: &mut Call) -> Result<Value> {
    let subject = call.value("x").clone();
    match (&subject, subject.origin()) {
        (Value::Model(model), _) => model.answer(Verb::Plot, call),
        (_, Some(Origin::Drawing(draw))) => {
            call.refuse(&["kind", "data"], "applies only to a model")?;
            Ok(draw(&subject, call)?.into())
        }
        _ => Err(call
            .wrong("x", "a model, or a result as the library gave it,")
            .hint("draw data with `scatter`, `line`, `bar`, `histogram` or `heatmap`")),
    }
}

fn with_plot(call: &mut Call) -> Result<Value> {
    let draw = call.function("draw")?;
    let origin = Origin::drawing(move |subject, call| {
        let drawn = call.apply(&draw, std::slice::from_ref(subject))?;
        let figure = Rc::<Figure>::from_value(&drawn)
            .ok_or_else(|| error!("`draw` must give a plot, but gave {}", drawn.describe()))?;
        Ok(Figure::clone(&figure))
    });
    match call.value("x") {
        Value::Table(table) => Ok(origin.of_table((**table).clone())),
        Value::Record(record) => Ok(origin.of_record((**record).clone())),
        _ => Err(call.wrong("x", "a table or a record")),
    }
}
