//! Models of one series through time: `arima`, `ets` and `tsreg`. Each reads its series through
//! `observed`, and hands its kernel's means and standard errors to `framework::forecast`.

pub mod arima;
pub mod ets;
mod next_step;
pub mod observed;
pub mod pictures;
pub mod tsreg;
