//! Values and their evaluation, and the three contracts with the layers above: `Builtin`, `Model`
//! and `Host`. Nothing here knows a particular library function or model, or touches a terminal.

mod builtin;
mod call;
mod columns;
mod compile;
mod convert;
pub mod format_spec;
mod function;
mod gradient;
mod grouped;
mod handover;
mod host;
mod index;
mod library;
mod machine;
mod model;
mod operators;
mod origin;
mod sandbox;
mod session;
mod signature;
mod update;
mod value;

pub use builtin::{Body, Builtin, Intrinsic, Manual};
pub use call::{Call, SEED};
pub use columns::{ColumnUse, TextSlip};
pub use compile::formula_from_text;
pub use convert::FromValue;
pub use function::Closure;
pub use gradient::{Derivative, Pullback, chain, gradient_of};
use grouped::AllGroups;
pub use grouped::Groupwise;
pub use host::{CallLimits, Host, viewer_refusal};
pub use library::{Library, Module};
pub use machine::Machine;
pub use model::{Fields, Fitted, Model, Verb};
pub use origin::{Finding, Origin};
pub use sandbox::Sandbox;
pub use session::{Run, Session, Watcher};
pub(crate) use value::record;
pub use value::{Elements, List, Record, Steps, Value};

pub use crate::data::Result;
