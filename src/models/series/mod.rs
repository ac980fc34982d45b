//! Models of one series through time.

pub mod arima;
pub mod ets;
pub mod observed;
pub mod tsreg;
