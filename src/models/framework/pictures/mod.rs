//! The pieces of a `plot`.
//!
//! A model with a target keeps its rows with `keep`, reads them back (or the call's `data`) as
//! `Shown`, and hands them to a `Mesh` for decision regions, or to `fit` and `residuals`. A model
//! without one needs only a `Plane`.

mod fit;
pub mod measures;
mod plane;
mod regions;
mod ruler;
mod shown;
mod terms;

pub use self::fit::{actual_against_fitted, fit, loss_by_round, residuals};
pub use self::plane::Plane;
pub use self::regions::Mesh;
pub use self::ruler::strewn;
pub use self::shown::{Shown, keep};
pub use self::terms::{Predictor, terms};
use crate::data::Cells;
use crate::runtime::{Call, Result};
use crate::syntax::{error, plural};
use crate::view::figures::labels;

/// What the call's `kind` stands for; by default the first.
pub fn chosen_kind<T: Copy>(call: &Call, kinds: &[(&str, T)]) -> Result<T> {
    Ok(call.optional("kind", |call, name| call.choice(name, kinds))?.unwrap_or(kinds[0].1))
}

/// For a picture of the model itself.
pub fn refuse_data(call: &Call) -> Result<()> {
    call.refuse(&["data"], "does not apply to this picture, which shows no rows")
}

/// The call's `labels`, which name each of so many rows.
pub fn row_names(call: &Call, rows: usize) -> Result<Option<Vec<String>>> {
    let Some(names) = call.optional("labels", Call::get::<Cells>)? else { return Ok(None) };
    if names.len() != rows {
        let error =
            error!("`labels` has {} for {}", plural(names.len(), "name"), plural(rows, "row"));
        return Err(call
            .blame("labels", error.hint("give a vector such as `t.name`, with one for each row")));
    }
    Ok(Some(labels(&names)))
}

/// Those of the rows that have a place among the complete ones, as `Encoded` gives the places.
pub fn complete_only(mut names: Vec<String>, places: Option<&[u32]>) -> Vec<String> {
    let mut places = places.into_iter().flatten();
    names.retain(|_| places.next() != Some(&Cells::ABSENT));
    names
}
