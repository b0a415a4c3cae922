//! Decimal numbers, read exactly.

use arrow_buffer::i256;

/// `digits` times ten to the `exponent`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Exact {
    /// `None` if there are more than any column holds.
    digits: Option<i256>,
    exponent: i64,
}

impl Exact {
    /// Reads a sign, digits with at most one point, and an exponent.
    pub fn parse(text: &str) -> Option<Self> {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let all = [whole, fraction].concat();
        if all.is_empty() || !all.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let significant = all.trim_end_matches('0');
        let exponent = i64::from(exponent.parse::<i32>().ok()?) + whole.len() as i64 - significant.len() as i64;
        let append =
            |digits: i256, digit: u8| digits.checked_mul(10.into())?.checked_add(i32::from(digit - b'0').into());
        let magnitude = significant.bytes().try_fold(i256::ZERO, append);
        Some(Self { digits: magnitude.map(|digits| if text.starts_with('-') { -digits } else { digits }), exponent })
    }

    /// The number times ten to the `scale`, if that is an integer that a column could hold.
    pub fn scaled(self, scale: i64) -> Option<i256> {
        let (digits, shift) = (self.digits?, self.exponent + scale);
        if digits == i256::ZERO {
            return Some(digits);
        }
        // The digits do not end in zero, so a negative shift leaves a fraction.
        let power = i256::from(10).checked_pow(shift.try_into().ok()?)?;
        digits.checked_mul(power)
    }
}
