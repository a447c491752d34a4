//! Elementary functions of any precision, by series with many guard bits.

use super::float::{Float, Rounding};

/// Arithmetic at one precision. Arguments are finite.
#[derive(Clone, Copy)]
pub(super) struct Working(u64);

/// Of the guard bits, those that the errors of a series may spoil.
const SPOILED: u64 = 64;

impl Working {
    /// Enough for `precision` good bits even where the result is tiny: near a zero, or for a tiny argument.
    pub fn new(precision: u64, arguments: &[&Float]) -> Self {
        let lost =
            arguments.iter().map(|argument| argument.significant_bits() + 2 * argument.exponent().unsigned_abs());
        Self(precision + lost.sum::<u64>() + 2 * SPOILED)
    }

    pub fn bits(self) -> u64 {
        self.0
    }

    /// Drops the doubtful bits, so that an exact result such as `log2(8)` is exact.
    pub fn settle(self, value: &Float) -> Float {
        value.rounded(self.0 - SPOILED, Rounding::Nearest)
    }

    pub fn add(self, a: &Float, b: &Float) -> Float {
        self.cut(&a.add(b, self.0))
    }

    pub fn plus(self, a: &Float, b: i32) -> Float {
        self.add(a, &Float::whole(b))
    }

    pub fn multiply(self, a: &Float, b: &Float) -> Float {
        self.cut(&a.multiply(b))
    }

    pub fn divide(self, a: &Float, b: &Float) -> Float {
        self.cut(&a.divide(b, self.0))
    }

    pub fn inverse(self, x: &Float) -> Float {
        self.divide(&Float::whole(1), x)
    }

    pub fn sqrt(self, x: &Float) -> Float {
        self.cut(&x.root(2, self.0))
    }

    pub fn pi(self) -> Float {
        self.atan(&Float::whole(1)).shifted(2)
    }

    pub fn ln2(self) -> Float {
        self.odd_powers(&self.inverse(&Float::whole(3)), false).shifted(1)
    }

    pub fn exp(self, x: &Float) -> Float {
        let ln2 = self.ln2();
        let twos = self.divide(x, &ln2).to_integer(Rounding::Nearest);
        let rest = self.add(x, &self.multiply(&Float::whole(-&twos), &ln2));
        let series =
            self.sum(Float::whole(1), |term, step| self.divide(&self.multiply(term, &rest), &Float::whole(step)));
        series.shifted(i64::try_from(&twos).unwrap_or(if x.is_negative() { i64::MIN } else { i64::MAX }))
    }

    pub fn ln(self, x: &Float) -> Float {
        match x {
            Float::Zero { .. } => return Float::Infinite { is_negative: true },
            _ if x.is_negative() => return Float::NaN,
            Float::NaN | Float::Infinite { .. } => return x.clone(),
            Float::Finite { .. } => {}
        }
        // Into 2/3..4/3, so that a number near 1 is left alone.
        let twos = x.multiply(&Float::whole(3)).exponent() - 2;
        let near_one = x.shifted(-twos);
        let series = self.odd_powers(&self.divide(&self.plus(&near_one, -1), &self.plus(&near_one, 1)), false);
        self.add(&series.shifted(1), &self.multiply(&Float::whole(twos), &self.ln2()))
    }

    pub fn sin(self, x: &Float) -> Float {
        let angle = self.cut(&x.remainder(&self.pi().shifted(1), Rounding::Nearest));
        let factor = self.multiply(&angle, &angle).negated();
        self.sum(angle, |term, step| {
            self.divide(&self.multiply(term, &factor), &Float::whole(2 * step * (2 * step + 1)))
        })
    }

    pub fn cos(self, x: &Float) -> Float {
        self.sin(&self.add(x, &self.pi().shifted(-1)))
    }

    pub fn atan(self, x: &Float) -> Float {
        if let Float::Infinite { is_negative } = *x {
            return self.pi().shifted(-1).with_sign(is_negative);
        }
        const HALVINGS: i64 = 6;
        let halve = |x: Float, _| self.divide(&x, &self.plus(&self.sqrt(&self.plus(&self.multiply(&x, &x), 1)), 1));
        self.odd_powers(&(0..HALVINGS).fold(x.clone(), halve), true).shifted(HALVINGS)
    }

    /// The angle of the point `(x, y)`.
    pub fn angle(self, y: &Float, x: &Float) -> Float {
        let acute = if y.is_zero() { y.clone() } else { self.atan(&self.divide(y, &x.with_sign(false))) };
        if x.is_negative() { self.add(&self.pi().with_sign(y.is_negative()), &acute.negated()) } else { acute }
    }

    pub fn power(self, base: &Float, exponent: u64) -> Float {
        (0..u64::BITS - exponent.leading_zeros()).rev().fold(Float::whole(1), |result, bit| {
            let square = self.multiply(&result, &result);
            if exponent >> bit & 1 == 1 { self.multiply(&square, base) } else { square }
        })
    }

    /// `x + x^3/3 + x^5/5...`, or with alternating signs.
    fn odd_powers(self, x: &Float, alternates: bool) -> Float {
        let (factor, mut power) = (self.multiply(x, x).with_sign(alternates), x.clone());
        self.sum(x.clone(), |_, step| {
            power = self.multiply(&power, &factor);
            self.divide(&power, &Float::whole(2 * step + 1))
        })
    }

    /// Adds terms until they are too small beside the first to matter.
    fn sum(self, first: Float, mut next: impl FnMut(&Float, u64) -> Float) -> Float {
        let floor = first.exponent() - self.0 as i64;
        let (mut total, mut term, mut step) = (first.clone(), first, 0);
        while matches!(term, Float::Finite { .. }) && term.exponent() > floor {
            step += 1;
            term = next(&term, step);
            total = if term.is_zero() { total } else { self.add(&total, &term) };
        }
        total
    }

    fn cut(self, value: &Float) -> Float {
        value.rounded(self.0, Rounding::Nearest)
    }
}
