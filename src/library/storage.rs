//! Saving and loading any value.

use super::files::access::{read, write};
use super::files::plain::{from_datum, to_datum};
use super::plots;
use crate::data::files::saved;
use crate::runtime::{Builtin, Call, Result, Value};

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("save(value, path)", save)
            .about(
                "Saves any value but a function, models too, in a versioned and checksummed .mlsd \
                 file. A plot is saved as a picture, to a name that ends in `.png` or `.svg`.\n\n\
                 A model keeps training rows only where it needs them to predict, as `knn` and \
                 `svm` do. So a regression's `fitted` and `residuals` are not saved.",
            )
            .option("width = none", "For a plot: the picture's width in pixels.")
            .option("height = none", "Its height. With only one of the two, it keeps its shape.")
            .example("save(regress(dataset(\"mtcars\"), mpg ~ wt), \"model.mlsd\")")
            .with_effect(),
        Builtin::new("load(path)", |call| {
            read(call, |bytes, monitor| from_datum(saved::read(&bytes, monitor)?, false))
        })
        .about("Reads what `save` wrote. The file holds only data, so loading it runs no code.")
        .example("save({k: 3}, \"best.mlsd\")\nload(\"best.mlsd\")"),
    ]
}

fn save(call: &mut Call) -> Result<()> {
    match call.value("value") {
        Value::Plot(figure) => plots::save(call, figure),
        value => {
            call.refuse(&["width", "height"], "applies only to a plot")?;
            write(call, &["mlsd"], |monitor| {
                saved::write(&call.about("value", to_datum(value, true, monitor))?)
            })
        }
    }
}
