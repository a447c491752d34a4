//! GMP and MPFR, over Julia's own layouts of `BigInt` and `BigFloat`.

mod elementary;
mod float;
mod gmp;
mod mpfr;
mod text;

use super::Function;
use crate::{Budget, Heap, Stop};

/// No number has more bits.
const MAX_BITS: u64 = 1 << 27;

pub(super) fn lookup(name: &str) -> Option<Function> {
    match name.split_once("mpfr_mpfr_").map_or_else(|| name.strip_prefix("mpfr_"), |(_, name)| Some(name)) {
        Some(name) => mpfr::lookup(name),
        None => gmp::lookup(name.strip_prefix("__gmp")?),
    }
}

/// A hexadecimal floating-point number, rounded to `Float64` or `Float32`.
pub(super) fn parse_hexadecimal(text: &str, is_single: bool) -> Option<f64> {
    let (precision, least_scale) = if is_single { (24, -149) } else { (53, -1074) };
    Some(text::parse(text, precision)?.to_f64(precision, least_scale, float::Rounding::Nearest))
}

/// To be called before working on a number of `bits` bits, which takes up to quadratic time.
fn afford(heap: &mut Heap, bits: u64) -> Result<(), Stop> {
    if bits > MAX_BITS {
        return Err(Stop::OutOfBudget(Budget::Memory));
    }
    heap.charge_work((bits as usize / 64).pow(2))
}
