//! One test binary, which keeps linking short. `tests/README.md` describes the layout.

mod arguments;
mod bugs;
mod charts;
mod command;
mod contract;
mod editors;
mod examples;
mod format;
mod kernel;
mod layers;
mod lessons;
mod limits;
mod marking;
#[cfg(unix)]
mod prompt;
mod properties;
mod reference;
mod remedies;
mod report;
mod runner;
mod scripts;
mod shown;
mod tampering;
mod trials;
mod writes;
