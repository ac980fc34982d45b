//! `plot`, which asks a model or a result for its own picture.

use std::rc::Rc;

use super::options::{COLORS, NAMES, SCALES, TITLE, plotting};
use crate::models::framework::significance::density_chart;
use crate::runtime::{Builtin, Call, FromValue, Origin, Result, Value, Verb};
use crate::syntax::error;
use crate::view::chart::Figure;

pub fn builtins() -> Vec<Builtin> {
    let own = &[
        ("data = none", "For a model: the rows to draw, in place of those that it was fitted on."),
        (
            "labels = none",
            "For a biplot, a dendrogram or a picture of clusters: a vector with each row's name.",
        ),
    ];
    vec![
        plotting("plot(x, kind = none)", &[own, COLORS, TITLE, NAMES, SCALES], plot)
            .about(
                "The textbook picture of a model, a distribution, or a result such as a test, a \
                 forecast, an `acf` or a `tune`. `kind` names another picture of a model; its \
                 help lists them. Of a plot it gives the same plot, with the options applied.",
            )
            .example("plot(regress(dataset(\"mtcars\"), mpg ~ wt))"),
        Builtin::new("with_plot(x, draw)", with_plot)
            .about(
                "The table or record `x`, for which `plot` now calls `draw(x)`. It equals `x`, \
                 and forgets the picture when it is changed.",
            )
            .example(
                "squares = table({n: range(5), square: range(5)^2})\n\
                 plot(with_plot(squares, fn(t) => line(t, \"n\", \"square\")))",
            ),
    ]
}

fn plot(call: &mut Call) -> Result<Figure> {
    let subject = call.value("x").clone();
    if !matches!(&subject, Value::Model(model) if model.verb_options().contains(&"labels")) {
        call.refuse(&["labels"], "applies only to the pictures of `pca` and of clusterings")?;
    }
    match (&subject, subject.origin()) {
        (Value::Model(model), _) => figure_of(model.answer(Verb::Plot, call)?),
        (Value::Plot(figure), _) => {
            call.refuse(&["kind", "data"], "applies only to a model")?;
            Ok(Figure::clone(figure))
        }
        (Value::Distribution(law), _) => {
            call.refuse(&["kind", "data"], "applies only to a model")?;
            Ok(density_chart(**law).into())
        }
        (_, Some(Origin::Finding(finding))) => {
            call.refuse(&["kind", "data"], "applies only to a model")?;
            Ok(finding.figure())
        }
        (_, Some(Origin::Illustrated(_, figure))) => {
            call.refuse(&["kind", "data"], "applies only to a model")?;
            Ok(figure.clone())
        }
        (_, Some(Origin::Drawing(draw))) => {
            call.refuse(&["kind", "data"], "applies only to a model")?;
            draw(&subject, call)
        }
        _ => Err(call
            .wrong("x", "a model, or a result as the library gave it,")
            .hint("draw data with `scatter`, `line`, `bar`, `histogram` or `heatmap`")),
    }
}

fn figure_of(drawn: Value) -> Result<Figure> {
    let figure = Rc::<Figure>::from_value(&drawn)
        .ok_or_else(|| error!("`draw` must give a plot, but gave {}", drawn.describe()))?;
    drop(drawn);
    Ok(Rc::unwrap_or_clone(figure))
}

fn with_plot(call: &mut Call) -> Result<Value> {
    let draw = call.function("draw")?;
    let origin = Origin::drawing(move |subject, call| {
        figure_of(call.apply(&draw, std::slice::from_ref(subject))?)
    });
    match call.value("x") {
        Value::Table(table) => Ok(origin.of_table((**table).clone())),
        Value::Record(record) => Ok(origin.of_record((**record).clone())),
        _ => Err(call.wrong("x", "a table or a record")),
    }
}
