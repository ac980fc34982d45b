//! Models of the time until an event, where some rows were last seen before theirs.

pub mod cox;
mod follow_up;
pub mod kaplan_meier;
mod steps;

pub use self::cox::CoxModel;
pub use self::kaplan_meier::KaplanMeier;
