//! One test binary, which keeps linking short. `tests/README.md` describes the layout.

mod command;
mod contract;
mod examples;
#[cfg(unix)]
mod prompt;
mod properties;
mod runner;
mod scripts;
