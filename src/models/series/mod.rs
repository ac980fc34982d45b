//! Models of one series through time.

pub mod arima;
pub mod ets;
mod next_step;
pub mod observed;
pub mod pictures;
pub mod tsreg;
