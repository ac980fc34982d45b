//! Pictures. A `Figure` says what to draw, in the data's units, and each renderer decides how.

mod description;

pub use self::description::{Axis, Chart, Figure, Layer, Mark, Marker, Paint, Ramp, Scale, Stroke};
