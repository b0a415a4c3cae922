//! The values that a literal stands for in a column of some type.
//!
//! Rows are judged by our own reading. Zones are skipped for other engines too, so they are kept under any reading.

use arrow_buffer::i256;
use half::f16;

use super::binary::{parse_escapes, parse_hex, parse_uuid};
use super::moment::{NANOS_A_DAY, nanos_in_unit, parse_time, parse_timestamp};
use super::number::floor;
use super::{ColumnType, Literal, Value};
use crate::keys::Unit;
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Reading {
    pub value: Value,
    /// Whether the literal lies between `value` and the type's next, as 1.5 does among integers.
    pub is_above: bool,
    pub is_ours: bool,
}

impl Reading {
    fn ours(value: Value) -> Self {
        Self { value, is_above: false, is_ours: true }
    }

    fn integer((floor, is_above): (i256, bool)) -> Self {
        Self { is_above, ..Self::ours(Value::Integer(floor)) }
    }
}

impl Literal {
    /// The keys that may equal any of `literals` in the named column. Where engines read a literal in different ways,
    /// each reading gives a key. A number that no value of the type equals, such as 1.5 among integers, gives none.
    /// A literal that cannot be compared with the type is an error.
    pub fn fit_all(literals: &[Self], column: &str, column_type: ColumnType) -> Result<Vec<Value>> {
        let mut keys = Vec::with_capacity(literals.len());
        for literal in literals {
            let readings = literal.readings(column, column_type)?.into_iter();
            keys.extend(readings.filter(|reading| !reading.is_above).map(|reading| reading.value));
        }
        Ok(keys)
    }

    /// Ours comes first, and none twice. NULL has none.
    pub(super) fn readings(&self, column: &str, column_type: ColumnType) -> Result<Vec<Reading>> {
        let mut distinct: Vec<Reading> = Vec::new();
        for reading in self.read(column_type).ok_or_else(|| self.misfit(column, column_type))? {
            let is_same = |other: &Reading| other.is_above == reading.is_above && other.value == reading.value;
            if !distinct.iter().any(is_same) {
                distinct.push(reading);
            }
        }
        Ok(distinct)
    }

    fn read(&self, column_type: ColumnType) -> Option<Vec<Reading>> {
        use ColumnType::*;

        Some(match (column_type, self) {
            (_, Self::Null) => Vec::new(),
            (Hashes | List | Map | Struct, _) => return None,
            (Bytes | Binary | Opaque | Uuid, _) => {
                self.spellings(column_type)?.into_iter().map(|bytes| Reading::ours(Value::Bytes(bytes))).collect()
            }
            (Float(width), _) => self.floats(width)?,
            (Boolean, _) => vec![Reading::integer((i32::from(self.boolean()?).into(), false))],
            (Int96, _) => moments(&self.timestamps()?, 1000, false),
            (Integer(Unit::Duration(digits)), Self::Duration(nanos)) => {
                moments(&[*nanos], nanos_in_unit(digits)?, true)
            }
            (Integer(Unit::Plain | Unit::Duration(_)), _) => self.scaled(0)?,
            (Integer(Unit::Decimal(scale)), _) => self.scaled(scale.into())?,
            (Integer(Unit::Date), _) => moments(&self.timestamps()?, NANOS_A_DAY, false),
            (Integer(Unit::Time(digits)), _) => moments(&[self.time()?], nanos_in_unit(digits)?, true),
            (Integer(Unit::Timestamp(digits)), _) => moments(&self.timestamps()?, nanos_in_unit(digits)?, true),
        })
    }

    fn number(&self) -> Option<&str> {
        match self {
            Self::Number(text) | Self::Text(text) => Some(text.trim()),
            _ => None,
        }
    }

    /// Other engines cast quoted text to the column's type, which rounds it.
    fn scaled(&self, scale: i64) -> Option<Vec<Reading>> {
        let (below, is_above) = floor(self.number()?, scale)?;
        let rounded = [Some(below), below.checked_add(i256::ONE)]
            .into_iter()
            .flatten()
            .filter(|_| is_above && matches!(self, Self::Text(_)));
        let others = rounded.map(|integer| Reading { is_ours: false, ..Reading::integer((integer, false)) });
        Some(std::iter::once(Reading::integer((below, is_above))).chain(others).collect())
    }

    fn boolean(&self) -> Option<bool> {
        if let Self::Boolean(flag) = self {
            return Some(*flag);
        }
        match self.number()?.to_ascii_lowercase().as_str() {
            "true" | "t" | "1" => Some(true),
            "false" | "f" | "0" => Some(false),
            _ => None,
        }
    }

    fn timestamps(&self) -> Option<[i128; 2]> {
        match self {
            Self::Timestamp(nanos) => Some([*nanos; 2]),
            Self::Text(text) => parse_timestamp(text.trim()),
            _ => None,
        }
    }

    fn time(&self) -> Option<i128> {
        match self {
            Self::Time(nanos) => Some(*nanos),
            Self::Text(text) => parse_time(text.trim()),
            _ => None,
        }
    }

    /// Text that could spell a binary value in several ways equals each of them, and is ordered as the first.
    fn spellings(&self, column_type: ColumnType) -> Option<Vec<Vec<u8>>> {
        Some(match (self, column_type) {
            (Self::Bytes(bytes), _) => vec![bytes.clone()],
            (Self::Uuid(bytes), ColumnType::Uuid | ColumnType::Binary) => vec![bytes.to_vec()],
            (Self::Text(text), ColumnType::Uuid) => {
                let as_typed = floor(text, 0).is_none().then(|| text.clone().into());
                vec![
                    [parse_uuid(text).map(Vec::from), parse_escapes(text), as_typed]
                        .into_iter()
                        .flatten()
                        .find(|bytes| bytes.len() == 16)?,
                ]
            }
            (Self::Text(_), ColumnType::Opaque) => return None,
            (Self::Text(text), ColumnType::Binary) => {
                let escaped = [parse_escapes(text), text.strip_prefix("\\x").and_then(parse_hex)];
                escaped
                    .into_iter()
                    .chain([Some(text.clone().into()), parse_uuid(text).map(Vec::from)])
                    .flatten()
                    .collect()
            }
            (Self::Text(text), _) => vec![text.clone().into()],
            _ => return None,
        })
    }

    /// Other engines round to a narrow float by way of another width, or widen the column instead.
    fn floats(&self, width: Option<u8>) -> Option<Vec<Reading>> {
        let (double, single): (f64, f32) = (self.number()?.parse().ok()?, self.number()?.parse().ok()?);
        let singles = [single.into(), (double as f32).into()];
        let halves = [f16::from_f64(double).into(), f16::from_f32(single).into()];
        let rounded = match width {
            Some(8) => vec![double],
            Some(4) => [&singles[..], &[double]].concat(),
            Some(_) => [&halves[..], &singles, &[double]].concat(),
            None => [&[double][..], &singles, &halves].concat(),
        };
        let reading = |(rank, float)| Reading { is_ours: rank == 0, ..Reading::ours(Value::Float(float)) };
        Some(rounded.into_iter().enumerate().map(reading).collect())
    }

    pub(super) fn misfit(&self, column: &str, column_type: ColumnType) -> Error {
        let advice = match column_type {
            ColumnType::Hashes => "only ready hashes can be looked up in it",
            ColumnType::Boolean => "write TRUE or FALSE",
            ColumnType::Bytes => "put text in single quotes",
            ColumnType::Binary | ColumnType::Opaque => "write it as in X'FF00'",
            ColumnType::Uuid => "write 32 hexadecimal digits in single quotes",
            ColumnType::Integer(Unit::Date) => "write the year first, then the month and day, as in '2026-01-31'",
            ColumnType::Integer(Unit::Time(_)) => "write it as in '14:30:00'",
            ColumnType::Integer(Unit::Timestamp(_)) | ColumnType::Int96 => {
                "write the year first, then the month and day, as in '2026-01-31 14:30:00'"
            }
            ColumnType::Integer(_) | ColumnType::Float(_) => "write a number as in 1234.5",
            ColumnType::List => "look for an item with list_contains(column, value)",
            ColumnType::Map => "look for a key with list_contains(map_keys(column), value)",
            ColumnType::Struct => "name one of its fields, as in column.field",
        };
        Error::Invalid(format!("{self} does not fit the {column_type} column {column:?}: {advice}"))
    }
}

/// Moments in a column's unit, of which ours is the first, exactly. Other engines cut extra digits off, and some round.
fn moments(nanos: &[i128], nanos_a_unit: i128, may_round_up: bool) -> Vec<Reading> {
    let mut readings = Vec::new();
    for nanos in nanos {
        let (below, is_above) = (i256::from_i128(nanos.div_euclid(nanos_a_unit)), nanos % nanos_a_unit != 0);
        let rounded_up = below + i256::from(i32::from(is_above && may_round_up));
        for integer in [(below, is_above), (below, false), (rounded_up, false)] {
            readings.push(Reading { is_ours: readings.is_empty(), ..Reading::integer(integer) });
        }
    }
    readings
}
