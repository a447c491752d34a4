//! The type system against Julia's, on the real image.

mod cases;
mod definitions;
mod julia;
mod laws;
mod limits;
mod read;
mod tally;

/// Set `JULIENNE_TEST_SCALE` above 1 for a longer run.
fn scale() -> u64 {
    std::env::var("JULIENNE_TEST_SCALE").map_or(1, |scale| scale.parse().expect("a number"))
}
