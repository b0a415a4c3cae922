//! Values as people write them, and the keys that they stand for in a column of some type.

use std::fmt;

use arrow_buffer::i256;
use half::f16;

use super::ColumnType;
use super::binary::{parse_escapes, parse_hex, parse_uuid};
use super::moment::{NANOS_A_DAY, in_units, parse_time, parse_timestamp};
use super::number::Exact;
use crate::error::fail;
use crate::keys::{Hashing, KeyClass, Keys, Scalar, Unit, hash_key, hash_wide_integer};
use crate::{Error, Result};

/// A value in a predicate, before it has met a column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Literal {
    /// Equals nothing.
    Null,
    /// TRUE or FALSE.
    Boolean(bool),
    /// A decimal number as it was written, so that nothing is lost to rounding.
    Number(String),
    /// Text, which is also how any other type can be written.
    Text(String),
    /// Binary data.
    Bytes(Vec<u8>),
    /// A UUID, which is not compared with text: its letters may be in either case there.
    Uuid([u8; 16]),
    /// A date or timestamp, as nanoseconds since 1970-01-01 in UTC.
    Timestamp(i128),
    /// Nanoseconds since midnight.
    Time(i128),
}

/// A key of some column.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// In the column's unit.
    Integer(i256),
    /// Rounded to the column's width.
    Float(f64),
    /// Text, binary data or a UUID.
    Bytes(Vec<u8>),
}

impl Value {
    /// The key's hash under [`Hashing::Native`].
    pub fn native_hash(&self) -> u64 {
        match self {
            Self::Integer(integer) => hash_wide_integer(&integer.to_le_bytes(), true),
            Self::Float(float) => hash_key(Hashing::Native, float),
            Self::Bytes(bytes) => hash_key(Hashing::Native, bytes.as_slice()),
        }
    }
}

impl Literal {
    /// The keys that may equal any of `literals` in the named column. Where engines read a literal in different ways,
    /// each reading gives a key. A number that no value of the type equals, such as 1.5 among integers, gives none.
    /// A literal that cannot be compared with the type is an error.
    pub fn fit_all(literals: &[Self], column: &str, column_type: ColumnType) -> Result<Vec<Value>> {
        let mut keys = Vec::with_capacity(literals.len());
        for literal in literals {
            literal.fit(column_type, &mut keys).ok_or_else(|| literal.misfit(column, column_type))?;
        }
        Ok(keys)
    }

    /// Typed keys as literals, to be cast to a column of `column_type`. Bytes are taken as text where it has no bytes.
    pub fn of_keys(keys: &Keys, column_type: ColumnType) -> Result<Vec<Self>> {
        let unit = keys.class(Hashing::Native)?.map(KeyClass::unit).unwrap_or_default();
        let literal = |key| {
            Ok(match keys.get(key)? {
                None => Self::Null,
                Some(Scalar::Hash(_)) => fail!(Invalid, "a ready hash cannot be cast to a column's type"),
                Some(Scalar::Integer(integer)) => Self::of_integer(integer, unit, column_type)?,
                // Every digit of a whole number, and otherwise as many as tell it from other doubles.
                Some(Scalar::Float(float)) if float.fract() == 0.0 => Self::Number(format!("{float:.0}")),
                Some(Scalar::Float(float)) => Self::Number(format!("{float:e}")),
                Some(Scalar::Bytes(bytes)) => match (column_type, bytes.len()) {
                    (ColumnType::Bytes | ColumnType::Binary, _) | (ColumnType::Uuid, 16) => Self::Bytes(bytes.to_vec()),
                    _ => Self::Text(String::from_utf8_lossy(bytes).into_owned()),
                },
            })
        };
        (0..keys.len()).map(literal).collect()
    }

    fn of_integer(integer: i256, unit: Unit, column_type: ColumnType) -> Result<Self> {
        let nanos = |factor: Option<i128>| {
            let nanos = integer.to_i128().zip(factor).and_then(|(count, factor)| count.checked_mul(factor));
            nanos.ok_or_else(|| Error::Invalid(format!("the {unit} {integer} cannot be counted in nanoseconds")))
        };
        let of_digits = |digits: u8| nanos(9_u32.checked_sub(digits.into()).map(|missing| 10_i128.pow(missing)));
        Ok(match unit {
            Unit::Plain => Self::Number(integer.to_string()),
            Unit::Decimal(scale) => Self::Number(format!("{integer}e{}", -i32::from(scale))),
            Unit::Date => Self::Timestamp(nanos(Some(NANOS_A_DAY))?),
            Unit::Time(digits) => Self::Time(of_digits(digits)?),
            Unit::Timestamp(digits) => Self::Timestamp(of_digits(digits)?),
            Unit::Duration(_) => {
                fail!(Invalid, "the {column_type} column records no unit of time: pass plain integers")
            }
        })
    }

    fn fit(&self, column_type: ColumnType, keys: &mut Vec<Value>) -> Option<()> {
        let unit_of = |digits: u8| 9_u32.checked_sub(digits.into()).map(|missing| 10_i128.pow(missing));
        let mut integers: Vec<i256> = match (column_type, self) {
            (_, Self::Null) => Vec::new(),
            (ColumnType::Hashes, _) => return None,
            (ColumnType::Bytes | ColumnType::Binary | ColumnType::Opaque | ColumnType::Uuid, _) => {
                return self.bytes(column_type, keys);
            }
            (ColumnType::Float(width), _) => return self.floats(width, keys),
            (ColumnType::Boolean, _) => vec![i32::from(self.boolean()?).into()],
            (ColumnType::Int96, _) => self.timestamps()?.map(|nanos| (nanos.div_euclid(1000) as i64).into()).to_vec(),
            (ColumnType::Integer(unit), _) => match unit {
                Unit::Plain | Unit::Duration(_) => Exact::parse(self.number()?)?.scaled(0).into_iter().collect(),
                Unit::Decimal(scale) => Exact::parse(self.number()?)?.scaled(scale.into()).into_iter().collect(),
                Unit::Date => self.timestamps()?.map(|nanos| i256::from_i128(nanos.div_euclid(NANOS_A_DAY))).to_vec(),
                Unit::Time(digits) => in_units(self.time()?, unit_of(digits)?).map(i256::from_i128).collect(),
                Unit::Timestamp(digits) => {
                    let unit = unit_of(digits)?;
                    self.timestamps()?
                        .into_iter()
                        .flat_map(|nanos| in_units(nanos, unit))
                        .map(i256::from_i128)
                        .collect()
                }
            },
        };
        integers.sort_unstable();
        integers.dedup();
        keys.extend(integers.into_iter().map(Value::Integer));
        Some(())
    }

    fn number(&self) -> Option<&str> {
        match self {
            Self::Number(text) | Self::Text(text) => Some(text.trim()),
            _ => None,
        }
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

    /// Text that could spell a binary value in several ways stands for each of them.
    fn bytes(&self, column_type: ColumnType, keys: &mut Vec<Value>) -> Option<()> {
        let readings = match (self, column_type) {
            (Self::Bytes(bytes), _) => vec![bytes.clone()],
            (Self::Uuid(bytes), ColumnType::Uuid | ColumnType::Binary) => vec![bytes.to_vec()],
            (Self::Text(text), ColumnType::Uuid) => {
                let as_typed = Exact::parse(text).is_none().then(|| text.clone().into());
                vec![
                    [parse_uuid(text), parse_escapes(text), as_typed]
                        .into_iter()
                        .flatten()
                        .find(|bytes| bytes.len() == 16)?,
                ]
            }
            (Self::Text(_), ColumnType::Opaque) => return None,
            (Self::Text(text), ColumnType::Binary) => [
                Some(text.clone().into()),
                parse_uuid(text),
                parse_escapes(text),
                text.strip_prefix("\\x").and_then(parse_hex),
            ]
            .into_iter()
            .flatten()
            .collect(),
            (Self::Text(text), _) => vec![text.clone().into()],
            _ => return None,
        };
        keys.extend(readings.into_iter().map(Value::Bytes));
        Some(())
    }

    /// Engines round to a narrow float directly or by way of a double, and the two can differ: both count.
    fn floats(&self, width: Option<u8>, keys: &mut Vec<Value>) -> Option<()> {
        let (double, single): (f64, f32) = (self.number()?.parse().ok()?, self.number()?.parse().ok()?);
        let mut rounded = vec![(8, double), (4, single.into()), (4, (double as f32).into())];
        rounded.extend([f16::from_f64(double), f16::from_f32(single)].map(|half| (2, half.into())));
        rounded.retain(|(bytes, _)| width.is_none_or(|width| width == *bytes));
        rounded.dedup_by_key(|(_, value)| value.to_bits());
        keys.extend(rounded.into_iter().map(|(_, value)| Value::Float(value)));
        Some(())
    }

    /// The bytes that pairs of hexadecimal digits spell.
    pub fn from_hex(digits: &str) -> Option<Self> {
        parse_hex(digits).map(Self::Bytes)
    }

    fn misfit(&self, column: &str, column_type: ColumnType) -> Error {
        let advice = match column_type {
            ColumnType::Hashes => "only ready hashes can be looked up in it",
            ColumnType::Boolean => "write TRUE or FALSE",
            ColumnType::Bytes => "put text in single quotes",
            ColumnType::Binary | ColumnType::Opaque => "write it as in X'FF00'",
            ColumnType::Uuid => "write 32 hexadecimal digits in single quotes",
            ColumnType::Integer(Unit::Date) => "write the year first, as in '2026-01-31'",
            ColumnType::Integer(Unit::Time(_)) => "write it as in '14:30:00'",
            ColumnType::Integer(Unit::Timestamp(_)) | ColumnType::Int96 => {
                "write the year first, as in '2026-01-31 14:30:00'"
            }
            ColumnType::Integer(_) | ColumnType::Float(_) => "write a number as in 1234.5",
        };
        Error::Invalid(format!("{self} does not fit the {column_type} column {column:?}: {advice}"))
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => formatter.write_str("NULL"),
            Self::Boolean(flag) => flag.fmt(formatter),
            Self::Number(digits) => formatter.write_str(digits),
            Self::Text(text) => write!(formatter, "'{}'", text.escape_debug()),
            Self::Bytes(_) => formatter.write_str("a binary value"),
            Self::Uuid(_) => formatter.write_str("a UUID"),
            Self::Timestamp(_) => formatter.write_str("a date or timestamp"),
            Self::Time(_) => formatter.write_str("a time"),
        }
    }
}

impl From<&str> for Literal {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<i64> for Literal {
    fn from(number: i64) -> Self {
        Self::Number(number.to_string())
    }
}
