//! A column's values as numbers.

use std::cmp::Reverse;
use std::ops::Range;

use arrow_buffer::i256;

use crate::Result;
use crate::advisor::Sample;
use crate::keys::{Domain, Hashing, KeyClass, Scalar, Unit, hash_key};

/// Equally frequent strings are ranked by this many of their first bytes, and then as they were met.
const ORDERED_BYTES: usize = 256;

/// A number for one row in `rows_a_row` of the table. It is NaN where the value is null or not finite, where the zone
/// lacks the column, and where it has strings in place of numbers or the reverse.
pub(super) fn encode(sample: &Sample, column: usize, rows_a_row: f64) -> Result<Vec<f64>> {
    let is_text = sample.columns[column].column_type.class().is_some_and(|class| class.domain() == Domain::Bytes);
    let (mut numbers, mut strings) = (Vec::new(), Strings::default());
    for (number, zone) in sample.zones.iter().enumerate() {
        let (step, mut first_row) = ((rows_a_row / sample.weights()[number]).ceil() as usize, 0_usize);
        let end = numbers.len() + (zone.rows() as usize).div_ceil(step);
        sample.read(number, column, |keys| {
            let unit = keys.class(Hashing::Native)?.map(KeyClass::unit).unwrap_or_default();
            for row in (first_row.next_multiple_of(step) - first_row..keys.len()).step_by(step) {
                numbers.push(match (keys.get(row)?, is_text) {
                    (Some(Scalar::Bytes(bytes)), true) => strings.count(bytes) as f64,
                    (Some(Scalar::Integer(integer)), false) => in_plain_units(integer, unit),
                    (Some(Scalar::Float(float)), false) if float.is_finite() => float,
                    _ => f64::NAN,
                });
            }
            first_row += keys.len();
            Ok(())
        })?;
        numbers.resize(end, f64::NAN);
    }
    if is_text {
        let ranks = strings.ranks();
        numbers.iter_mut().filter(|number| !number.is_nan()).for_each(|number| *number = ranks[*number as usize]);
    }
    Ok(numbers)
}

/// Dates and timestamps become whole seconds since 1970, so files may differ in their units.
fn in_plain_units(integer: i256, unit: Unit) -> f64 {
    let Some(integer) = integer.to_i128() else {
        let (low, high) = integer.to_parts();
        return scaled(libm::scalbn(high as f64, 128) + low as f64, unit);
    };
    match unit {
        Unit::Timestamp(digits) => integer.div_euclid(10_i128.pow(digits.into())) as f64,
        _ => scaled(integer as f64, unit),
    }
}

fn scaled(count: f64, unit: Unit) -> f64 {
    match unit {
        Unit::Plain => count,
        Unit::Date => count * 86_400.0,
        Unit::Decimal(digits) => count / libm::exp10(digits.into()),
        Unit::Time(digits) | Unit::Timestamp(digits) | Unit::Duration(digits) => count / libm::exp10(digits.into()),
    }
}

/// The distinct strings, numbered as they are met.
#[derive(Default)]
struct Strings {
    /// By hash, so that a long string is not kept.
    numbers: foldhash::HashMap<u64, u32>,
    /// Each one's count, and where its first bytes are.
    seen: Vec<(u32, Range<usize>)>,
    first_bytes: Vec<u8>,
}

impl Strings {
    /// Returns the string's number.
    fn count(&mut self, string: &[u8]) -> u32 {
        let number = *self.numbers.entry(hash_key(Hashing::Native, string)).or_insert_with(|| {
            let start = self.first_bytes.len();
            self.first_bytes.extend_from_slice(&string[..string.len().min(ORDERED_BYTES)]);
            self.seen.push((0, start..self.first_bytes.len()));
            self.seen.len() as u32 - 1
        });
        self.seen[number as usize].0 += 1;
        number
    }

    /// Each number's rank by falling frequency.
    fn ranks(&self) -> Vec<f64> {
        let bytes = |number: u32| &self.first_bytes[self.seen[number as usize].1.clone()];
        // Most comparisons end at the first word, without a look at the strings.
        let head = |number: u32| u64::from_be_bytes(std::array::from_fn(|at| *bytes(number).get(at).unwrap_or(&0)));
        let mut order: Vec<_> =
            self.seen.iter().zip(0..).map(|((count, _), number)| ((Reverse(*count), head(number)), number)).collect();
        order.sort_unstable_by(|(a, left), (b, right)| {
            a.cmp(b).then_with(|| (bytes(*left), left).cmp(&(bytes(*right), right)))
        });
        let mut ranks = vec![0.0; order.len()];
        order.iter().enumerate().for_each(|(rank, (_, number))| ranks[*number as usize] = rank as f64);
        ranks
    }
}
