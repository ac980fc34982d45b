//! Charts of data, and the usual picture of a model or a result.

mod bars;
mod distributions;
mod guides;
mod inputs;
mod matrices;
mod options;
mod output;
mod points;
mod quantiles;
mod results;

pub(super) use self::output::save;
use crate::runtime::Builtin;

pub fn builtins() -> Vec<Builtin> {
    let plots = [
        points::builtins(),
        bars::builtins(),
        distributions::builtins(),
        quantiles::builtins(),
        matrices::builtins(),
        guides::builtins(),
        results::builtins(),
        output::builtins(),
    ];
    plots.into_iter().flatten().collect()
}
