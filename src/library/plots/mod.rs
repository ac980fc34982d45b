//! Charts of data, and the usual picture of a model or a result.

mod bars;
mod bins;
mod boxplots;
mod curves;
mod expressions;
mod facets;
mod guides;
mod histograms;
mod inputs;
mod lines;
mod matrices;
mod options;
mod output;
mod points;
mod quantiles;
mod results;
mod trends;
mod variables;

pub(super) use self::output::save;
use crate::runtime::Builtin;

pub fn builtins() -> Vec<Builtin> {
    let plots = [
        points::builtins(),
        lines::builtins(),
        bars::builtins(),
        histograms::builtins(),
        boxplots::builtins(),
        quantiles::builtins(),
        matrices::builtins(),
        guides::builtins(),
        results::builtins(),
        output::builtins(),
    ];
    plots.into_iter().flatten().collect()
}
