//! Binary floating point of any precision, rounded as MPFR rounds.
//!
//! An operation gives a result that is exact, or has a few bits more than asked for and a last bit of 1 that stands for
//! all that was cut off. Rounding that once more gives the correctly rounded answer.

use std::cmp::Ordering;

use num_bigint::{BigInt, BigUint, Sign};

#[derive(Clone, Debug)]
pub(super) enum Float {
    NaN,
    Infinite {
        is_negative: bool,
    },
    Zero {
        is_negative: bool,
    },
    /// `mantissa * 2^scale`, with an odd mantissa.
    Finite {
        mantissa: BigInt,
        scale: i64,
    },
}

/// In the order of MPFR's codes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rounding {
    Nearest,
    ToZero,
    Up,
    Down,
    FromZero,
    NearestTiesAway,
}

impl Float {
    pub fn new(mantissa: impl Into<BigInt>, scale: i64) -> Self {
        let mantissa: BigInt = mantissa.into();
        match mantissa.trailing_zeros() {
            Some(zeros) => Self::Finite { mantissa: mantissa >> zeros, scale: scale.saturating_add(zeros as i64) },
            None => Self::Zero { is_negative: false },
        }
    }

    pub fn whole(value: impl Into<BigInt>) -> Self {
        Self::new(value, 0)
    }

    pub fn from_f64(value: f64) -> Self {
        let (is_negative, bits) = (value.is_sign_negative(), value.to_bits());
        let (exponent, fraction) = ((bits >> 52 & 0x7ff) as i64, bits & ((1 << 52) - 1));
        match exponent {
            0x7ff if fraction != 0 => Self::NaN,
            0x7ff => Self::Infinite { is_negative },
            0 => Self::new(fraction, -1074).with_sign(is_negative),
            _ => Self::new(fraction | 1 << 52, exponent - 1075).with_sign(is_negative),
        }
    }

    /// Rounded to a format with `precision` bits whose smallest number is `2^least_scale`.
    pub fn to_f64(&self, precision: u64, least_scale: i64, rounding: Rounding) -> f64 {
        let scale = least_scale.max(self.exponent().saturating_sub(precision as i64));
        let magnitude = match self.rounded_at(scale, rounding) {
            Self::NaN => f64::NAN,
            Self::Zero { .. } => 0.0,
            Self::Finite { mantissa, scale } if scale < 1024 => {
                // In two steps, since 2^-1074 is no quotient of normal numbers.
                let power = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
                mantissa.iter_u64_digits().next().unwrap_or(0) as f64 * power(scale / 2) * power(scale - scale / 2)
            }
            _ => f64::INFINITY,
        };
        if self.is_negative() { -magnitude } else { magnitude }
    }

    pub fn is_negative(&self) -> bool {
        match self {
            Self::NaN => false,
            Self::Infinite { is_negative } | Self::Zero { is_negative } => *is_negative,
            Self::Finite { mantissa, .. } => mantissa.sign() == Sign::Minus,
        }
    }

    pub fn is_zero(&self) -> bool {
        matches!(self, Self::Zero { .. })
    }

    pub fn is_whole(&self) -> bool {
        matches!(self, Self::Zero { .. } | Self::Finite { scale: 0.., .. })
    }

    /// The `e` with `2^(e-1) <= |self| < 2^e`; 0 for a special value.
    pub fn exponent(&self) -> i64 {
        if let Self::Finite { mantissa, scale } = self { scale.saturating_add(mantissa.bits() as i64) } else { 0 }
    }

    pub fn significant_bits(&self) -> u64 {
        if let Self::Finite { mantissa, .. } = self { mantissa.bits() } else { 0 }
    }

    pub fn with_sign(&self, is_negative: bool) -> Self {
        match self {
            Self::NaN => Self::NaN,
            Self::Infinite { .. } => Self::Infinite { is_negative },
            Self::Zero { .. } => Self::Zero { is_negative },
            Self::Finite { mantissa, scale } => {
                let sign = if is_negative { Sign::Minus } else { Sign::Plus };
                Self::Finite { mantissa: BigInt::from_biguint(sign, mantissa.magnitude().clone()), scale: *scale }
            }
        }
    }

    pub fn negated(&self) -> Self {
        self.with_sign(!self.is_negative())
    }

    /// Times `2^power`.
    pub fn shifted(&self, power: i64) -> Self {
        match self {
            Self::Finite { mantissa, scale } => {
                Self::Finite { mantissa: mantissa.clone(), scale: scale.saturating_add(power) }
            }
            special => special.clone(),
        }
    }

    pub fn rounded(&self, precision: u64, rounding: Rounding) -> Self {
        self.rounded_at(self.exponent().saturating_sub(precision as i64), rounding)
    }

    /// To a multiple of `2^unit`.
    pub fn rounded_at(&self, unit: i64, rounding: Rounding) -> Self {
        let Self::Finite { mantissa, scale } = self else { return self.clone() };
        if *scale >= unit {
            return self.clone();
        }
        let (cut, magnitude) = (unit.abs_diff(*scale), mantissa.magnitude());
        let kept = magnitude >> cut.min(magnitude.bits());
        let is_away = match rounding {
            // The mantissa is odd, so there is a tie only if a single bit is cut.
            Rounding::Nearest => magnitude.bit(cut - 1) && (cut > 1 || kept.bit(0)),
            Rounding::NearestTiesAway => magnitude.bit(cut - 1),
            Rounding::ToZero => false,
            Rounding::Up => !self.is_negative(),
            Rounding::Down => self.is_negative(),
            Rounding::FromZero => true,
        };
        Self::new(kept + u32::from(is_away), unit).with_sign(self.is_negative())
    }

    /// The caller has checked that the exponent is not huge.
    pub fn to_integer(&self, rounding: Rounding) -> BigInt {
        if let Self::Finite { mantissa, scale } = self.rounded_at(0, rounding) {
            mantissa << scale
        } else {
            BigInt::ZERO
        }
    }

    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::NaN, _) | (_, Self::NaN) => None,
            _ => Some(match self.add(&other.negated(), 1) {
                Self::NaN | Self::Zero { .. } => Ordering::Equal,
                difference if difference.is_negative() => Ordering::Less,
                _ => Ordering::Greater,
            }),
        }
    }

    pub fn add(&self, other: &Self, precision: u64) -> Self {
        match (self, other) {
            (Self::NaN, _) | (_, Self::NaN) => Self::NaN,
            (Self::Infinite { is_negative: a }, Self::Infinite { is_negative: b }) if a != b => Self::NaN,
            (Self::Zero { is_negative: a }, Self::Zero { is_negative: b }) => Self::Zero { is_negative: *a && *b },
            (result @ Self::Infinite { .. }, _) | (_, result @ Self::Infinite { .. }) => result.clone(),
            (Self::Zero { .. }, result) | (result, Self::Zero { .. }) => result.clone(),
            _ if self.exponent() < other.exponent() => other.add(self, precision),
            (Self::Finite { mantissa: large, scale }, Self::Finite { mantissa: small, scale: small_scale }) => {
                // Whatever lies wholly below this only nudges the sum.
                let floor = (*scale).min(self.exponent().saturating_sub(precision as i64)).saturating_sub(3);
                let nudge = BigInt::from_biguint(small.sign(), 1u32.into());
                let (small, small_scale) =
                    if other.exponent() < floor { (&nudge, floor) } else { (small, *small_scale) };
                let common = small_scale.min(*scale);
                Self::new((large << (scale - common)) + (small << (small_scale - common)), common)
            }
        }
    }

    pub fn multiply(&self, other: &Self) -> Self {
        let is_negative = self.is_negative() != other.is_negative();
        match (self, other) {
            (Self::Finite { mantissa: a, scale: x }, Self::Finite { mantissa: b, scale: y }) => {
                Self::Finite { mantissa: a * b, scale: x.saturating_add(*y) }
            }
            (Self::NaN, _) | (_, Self::NaN) => Self::NaN,
            (Self::Infinite { .. }, Self::Zero { .. }) | (Self::Zero { .. }, Self::Infinite { .. }) => Self::NaN,
            (Self::Infinite { .. }, _) | (_, Self::Infinite { .. }) => Self::Infinite { is_negative },
            _ => Self::Zero { is_negative },
        }
    }

    pub fn divide(&self, other: &Self, precision: u64) -> Self {
        match (self, other) {
            (Self::Finite { mantissa: a, scale: x }, Self::Finite { mantissa: b, scale: y }) => {
                let shift = (precision + 3 + b.bits()).saturating_sub(a.bits());
                let dividend = a.magnitude() << shift;
                let quotient = &dividend / b.magnitude();
                let is_exact = &quotient * b.magnitude() == dividend;
                let scale = x.saturating_sub(*y).saturating_sub(shift as i64);
                Self::truncated(quotient, scale, is_exact).with_sign(self.is_negative() != other.is_negative())
            }
            (_, Self::Zero { is_negative }) => self.multiply(&Self::Infinite { is_negative: *is_negative }),
            (_, Self::Infinite { is_negative }) => self.multiply(&Self::Zero { is_negative: *is_negative }),
            _ => self.multiply(other),
        }
    }

    /// The square or cube root.
    pub fn root(&self, degree: u32, precision: u64) -> Self {
        match self {
            _ if degree == 2 && self.is_negative() && !self.is_zero() => Self::NaN,
            Self::Finite { mantissa, scale } => {
                let degree_wide = i64::from(degree);
                let shift = degree_wide * (precision as i64 + 3) + scale.rem_euclid(degree_wide);
                let radicand = mantissa.magnitude() << shift;
                let root = radicand.nth_root(degree);
                let is_exact = root.pow(degree) == radicand;
                Self::truncated(root, scale.saturating_sub(shift) / degree_wide, is_exact).with_sign(self.is_negative())
            }
            special => special.clone(),
        }
    }

    /// What is left after taking out the multiple of `divisor` that `rounding` picks. It is exact.
    pub fn remainder(&self, divisor: &Self, rounding: Rounding) -> Self {
        match (self, divisor) {
            (Self::NaN | Self::Infinite { .. }, _) | (_, Self::NaN | Self::Zero { .. }) => Self::NaN,
            (Self::Zero { .. }, _) | (_, Self::Infinite { .. }) => self.clone(),
            _ => {
                let whole_bits = self.exponent().saturating_sub(divisor.exponent()).max(0) as u64 + 2;
                let multiple = self.divide(divisor, whole_bits).rounded_at(0, rounding).multiply(divisor);
                let rest =
                    self.add(&multiple.negated(), self.significant_bits() + multiple.significant_bits() + whole_bits);
                if rest.is_zero() { rest.with_sign(self.is_negative()) } else { rest }
            }
        }
    }

    fn truncated(kept: BigUint, scale: i64, is_exact: bool) -> Self {
        Self::new((kept << 1u32) + u32::from(!is_exact), scale.saturating_sub(1))
    }
}
