//! Decimal numbers, read exactly.

use arrow_buffer::i256;

/// No column holds more.
const MAX_DIGITS: i64 = 76;

/// Reads a sign, digits with at most one point, and an exponent. It gives the greatest integer that is at most that
/// number times ten to the `scale`, and whether the number lies above it. One too large for any column saturates.
pub(super) fn floor(text: &str, scale: i64) -> Option<(i256, bool)> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (unsigned, is_negative) = (mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa), mantissa.starts_with('-'));
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let (all, exponent) = ([whole, fraction].concat(), i64::from(exponent.parse::<i32>().ok()?));
    if all.is_empty() || !all.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let digits = all.trim_start_matches('0');
    let whole_digits = digits.len() as i64 - fraction.len() as i64 + exponent + scale;
    if digits.is_empty() {
        return Some((i256::ZERO, false));
    } else if whole_digits > MAX_DIGITS {
        return Some((if is_negative { i256::MIN } else { i256::MAX }, true));
    }
    let kept = digits.bytes().chain(std::iter::repeat(b'0')).take(whole_digits.max(0) as usize);
    let magnitude =
        kept.fold(i256::ZERO, |number, digit| number * i256::from(10) + i256::from(i32::from(digit - b'0')));
    let has_fraction = digits.bytes().skip(whole_digits.max(0) as usize).any(|digit| digit != b'0');
    Some((if is_negative { -magnitude - i256::from(i32::from(has_fraction)) } else { magnitude }, has_fraction))
}
