//! Significance tests. Each is declared here, where its data are read, named and checked. Its
//! statistics are then worked out in `stdlib/`, by the function of its name with a `_` before it.

mod counts;
mod numerics;
mod of_counts;
mod of_numbers;
mod reading;
mod samples;

pub use self::numerics::builtins as private_builtins;
use crate::data::{Table, Text};
use crate::models::framework::significance::{TestResult, USUAL_LEVEL};
use crate::runtime::{Builtin, Call, Result, Value};

pub const TOPIC: &str = "Significance tests";

type Setting = (&'static str, &'static str);

const ALTERNATIVE: Setting = (
    "alternative = \"two-sided\"",
    "Or \"less\" or \"greater\", to look for a departure in that direction only. Choose before \
     you see the data.",
);
const LEVEL: Setting =
    ("level = 0.95", "The confidence of the interval, which is one-sided if the alternative is.");
const ALTERNATIVES: [&str; 3] = ["two-sided", "less", "greater"];
const METHODS: [&str; 3] = ["pearson", "spearman", "kendall"];

pub fn builtins() -> Vec<Builtin> {
    of_numbers::builtins().into_iter().chain(of_counts::builtins()).map(Builtin::by_name).collect()
}

/// The name of the function in `stdlib/` that works out a test.
pub fn procedure_of(test: &str) -> String {
    format!("_{test}")
}

/// Calls that function with the `data`, and then these options.
fn work_out(call: &mut Call, mut data: Vec<Value>, options: &[&str]) -> Result<Value> {
    for &name in options {
        data.push(option(call, name)?);
    }
    let name = procedure_of(call.name());
    let procedure = call.machine.library_value(&name).expect("every test has its procedure");
    call.apply(&procedure, &data)
}

/// `work_out`, for a function that describes a test's result. `summary` shows the data in brief.
fn run(call: &mut Call, data: Vec<Value>, summary: Table, options: &[&str]) -> Result<Value> {
    let result = reading::result(&work_out(call, data, options)?)?;
    let level = call.optional_declared("level", Call::get)?.unwrap_or(USUAL_LEVEL);
    Ok(TestResult { data: Some(summary), level, ..result }.into())
}

/// An option means the same in every test that has it.
fn option(call: &mut Call, name: &str) -> Result<Value> {
    let word = |words: [&'static str; 3]| call.choice(name, &words.map(|word| (word, word)));
    Ok(match name {
        "alternative" => word(ALTERNATIVES)?.into(),
        "method" => word(METHODS)?.into(),
        "level" | "p" => call.strict_fraction(name)?.into(),
        "mean" | "median" => call.finite(name)?.into(),
        "times" => call.count(name)?.into(),
        "f" => call.optional(name, Call::function)?.into(),
        "seed" => call.optional(name, Call::get::<usize>)?.into(),
        _ => call.get::<bool>(name)?.into(),
    })
}

/// Whether a text option has this value.
fn is(call: &Call, name: &str, word: &str) -> bool {
    call.get::<Text>(name).is_ok_and(|given| given.as_str() == word)
}
