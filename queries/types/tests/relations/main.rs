//! The type system against Julia's, on the real image.

mod cases;
mod definitions;
mod julia;
mod laws;
mod limits;
mod read;
mod tally;
