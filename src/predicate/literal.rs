//! Values as people write them, or as a host passes them.

use std::fmt;

use arrow_buffer::i256;

use super::ColumnType;
use super::binary::parse_hex;
use super::moment::{NANOS_A_DAY, nanos_in_unit};
use crate::error::fail;
use crate::keys::{Hashing, KeyClass, Keys, Scalar, Unit};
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
    /// A length of time in nanoseconds, for a column that records its unit.
    Duration(i128),
}

impl Literal {
    /// Typed keys as literals, to be cast to a column of `column_type`. Bytes are taken as text where it has no bytes.
    pub fn of_keys(keys: &Keys, column_type: ColumnType) -> Result<Vec<Self>> {
        super::limits::check_value_count(keys.len())?;
        let unit = keys.class(Hashing::Native)?.map(KeyClass::unit).unwrap_or_default();
        let literal = |key| {
            Ok(match keys.get(key)? {
                None => Self::Null,
                Some(Scalar::Hash(_)) => fail!(Invalid, "a ready hash cannot be cast to a column's type"),
                Some(Scalar::Integer(integer)) => Self::of_integer(integer, unit)?,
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

    fn of_integer(integer: i256, unit: Unit) -> Result<Self> {
        let nanos = |factor: Option<i128>| {
            let nanos = integer.to_i128().zip(factor).and_then(|(count, factor)| count.checked_mul(factor));
            nanos.ok_or_else(|| Error::Invalid(format!("the {unit} {integer} cannot be counted in nanoseconds")))
        };
        let of_digits = |digits: u8| nanos(nanos_in_unit(digits));
        Ok(match unit {
            Unit::Plain => Self::Number(integer.to_string()),
            Unit::Decimal(scale) => Self::Number(format!("{integer}e{}", -i32::from(scale))),
            Unit::Date => Self::Timestamp(nanos(Some(NANOS_A_DAY))?),
            Unit::Time(digits) => Self::Time(of_digits(digits)?),
            Unit::Timestamp(digits) => Self::Timestamp(of_digits(digits)?),
            Unit::Duration(digits) => Self::Duration(of_digits(digits)?),
        })
    }

    /// The bytes that pairs of hexadecimal digits spell.
    pub fn from_hex(digits: &str) -> Option<Self> {
        parse_hex(digits).map(Self::Bytes)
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
            Self::Duration(_) => formatter.write_str("a length of time"),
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
