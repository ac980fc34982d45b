//! Analysis of variance: of a regression's terms, or of nested fits.

mod nested;
mod terms;

use std::rc::Rc;

use super::framework::evaluation::Known;
use super::framework::supervised::Schema;
use crate::data::Table;
use crate::kernels::models::regress::anova::Adjustment;
use crate::runtime::{Builtin, Call, Fitted, FromValue, Result, Value};
use crate::syntax::{Diagnostic, error};
use crate::view::{Block, Grid};

const NOT_SHOWN: &str = "A p-value is not the chance that its null hypothesis is true, and does not \
                         show how large an effect is, or what causes it.";

pub fn builtins() -> Vec<Builtin> {
    let anova = Builtin::new("anova(data, formula) | anova(m)", anova)
        .about(
            "Analysis of variance. Use it to test whether a number differs between groups, or \
             whether each term of a `regress` explains anything.\n\n\
             It gives a table `term df sum_sq mean_sq statistic p_value`, with a row for each term \
             and then the `residuals`. `statistic` is F: a term's mean square over that of the \
             residuals. `tukey` then says which groups differ.\n\n\
             `anova([small, large])` tests each of some fits against the one before, whose terms it \
             must include. They come from one of `regress`, `logistic`, `glm` and `cox`, on the \
             same rows. The table is `residual_df deviance df statistic p_value`. For `regress`, \
             `deviance` is the residual sum of squares and `statistic` F, over the last fit's \
             variance. Else it is χ²: twice the gain in log-likelihood, or for a gamma fit the \
             fall in deviance over the last fit's dispersion.",
        )
        .option(
            "type = 2",
            "2 tests each term after all that do not contain it, so that their order does not \
             matter. 1 tests each after those before it, as R's `anova` does.",
        )
        .by_name()
        .example("anova(dataset(\"mtcars\"), mpg ~ category(cyl) * category(am))");
    vec![anova]
}

fn anova(call: &mut Call) -> Result<Value> {
    let kind = call.number_where("type", "1 or 2", |kind| kind == 1.0 || kind == 2.0)?;
    let adjustment = if kind == 1.0 { Adjustment::Sequential } else { Adjustment::Hierarchical };
    if call.declares("data") {
        if let Value::Model(_) = call.value("data") {
            let error = error!("fits to compare go in one list");
            return Err(call.blame("data", error.hint("write `anova([small, large])`")));
        }
        return terms::of_data(call, adjustment);
    }
    let expected = "a fit from `regress`, or a list of fits,";
    match call.value("m") {
        Value::Model(model) => call.about("m", terms::of_fit(model, adjustment, &*call.task())),
        Value::List(models) => {
            call.refuse(&["type"], "has no part in a comparison of fits")?;
            let models: Option<Vec<Rc<Fitted>>> = models.iter().map(Rc::from_value).collect();
            let models = models.ok_or_else(|| call.wrong("m", expected))?;
            call.about("m", nested::compare(&models, &*call.task()))
        }
        _ => {
            Err(call.wrong("m", expected).hint("for a table, add a formula: `anova(t, y ~ group)`"))
        }
    }
}

/// A row that is not tested has blanks, since nothing is unknown about it.
fn grid(table: &Table) -> Block {
    let mut grid = Grid::of_results(table);
    let figures = grid.columns.iter_mut().filter(|column| column.is_numeric);
    figures
        .flat_map(|column| &mut column.cells)
        .filter(|cell| *cell == "missing")
        .for_each(String::clear);
    Block::Grid(grid)
}

fn training_rows(schema: &Schema) -> Result<Known> {
    let kept = schema.kept.get().map_err(|_| not_kept())?;
    Known::of(kept, &schema.encoder, &schema.target)?.ok_or_else(not_kept)
}

fn not_kept() -> Diagnostic {
    error!("`anova` needs the training rows, and a saved model does not keep them")
        .hint("fit it again to the data")
}

fn not_plain() -> Diagnostic {
    error!("`anova` needs fits by plain least squares or likelihood")
        .hint("fit without a penalty, `method` or `robust`")
}

fn no_spread() -> Diagnostic {
    error!("the fit passes through every row, so there is no residual variance to test against")
        .hint("use more rows or fewer terms; an interaction needs two rows in some cell")
}
