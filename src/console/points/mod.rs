//! The console's part for Contact Points.

mod ask;
mod hints;
mod screens;

pub use hints::Part;
