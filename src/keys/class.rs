//! What a filter records about its keys, so that it can refuse others instead of calling them absent.

use std::fmt;
use std::num::NonZeroU32;

use super::Hashing;
use crate::error::fail;
use crate::{Error, Result};

/// Keys whose hashes can be compared: equal values of one class hash alike.
///
/// A [`Domain`] and a [`Unit`] are packed into one word, so that checking a single key is one comparison.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct KeyClass(NonZeroU32);

/// The form in which keys are hashed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Domain {
    /// Strings and binary values.
    Bytes = 1,
    /// Integers of any width, and booleans as 0 and 1.
    Integer = 2,
    /// Floats of any width, as doubles.
    Float = 3,
    /// Parquet's INT32, which also stores narrower integers.
    ParquetInt32 = 4,
    /// Parquet's INT64.
    ParquetInt64 = 5,
    /// Parquet's FLOAT16.
    ParquetFloat16 = 6,
    /// Parquet's FLOAT.
    ParquetFloat = 7,
    /// Parquet's DOUBLE.
    ParquetDouble = 8,
    /// Parquet's BYTE_ARRAY, FIXED_LEN_BYTE_ARRAY and INT96.
    ParquetBytes = 9,
    /// RedisBloom's items.
    RedisBytes = 10,
}

impl Domain {
    fn from_code(code: u8) -> Option<Self> {
        use Domain::*;
        let all = [
            Bytes,
            Integer,
            Float,
            ParquetInt32,
            ParquetInt64,
            ParquetFloat16,
            ParquetFloat,
            ParquetDouble,
            ParquetBytes,
            RedisBytes,
        ];
        all.get(usize::from(code).checked_sub(1)?).copied()
    }

    /// The hashing that has this domain.
    pub fn hashing(self) -> Hashing {
        match self {
            Self::Bytes | Self::Integer | Self::Float => Hashing::Native,
            Self::RedisBytes => Hashing::Redis,
            _ => Hashing::Parquet,
        }
    }
}

/// What an integer key counts. One moment is a different integer in milliseconds and in microseconds, so the two are
/// different classes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Unit {
    /// The key is the value itself.
    #[default]
    Plain,
    /// A decimal with this many digits after the point.
    Decimal(i8),
    /// Days since 1970-01-01.
    Date,
    /// Time since midnight, with this many digits after the second.
    Time(u8),
    /// Time since 1970-01-01, with this many digits after the second.
    Timestamp(u8),
    /// A length of time, with this many digits after the second.
    Duration(u8),
}

impl Unit {
    /// The unit with a stored or C code. A decimal with no digits after the point is a plain integer.
    pub(crate) fn from_code(code: u32, scale: i32) -> Option<Self> {
        let digits = i8::try_from(scale).ok().map(|digits| digits as u8);
        match (code, scale) {
            (0 | 1, 0) => Some(Self::Plain),
            (1, _) => i8::try_from(scale).ok().map(Self::Decimal),
            (2, 0) => Some(Self::Date),
            (3, _) => digits.map(Self::Time),
            (4, _) => digits.map(Self::Timestamp),
            (5, _) => digits.map(Self::Duration),
            _ => None,
        }
    }

    #[inline(always)]
    pub(crate) const fn code(self) -> [u8; 2] {
        match self {
            Self::Plain | Self::Decimal(0) => [0, 0],
            Self::Decimal(scale) => [1, scale as u8],
            Self::Date => [2, 0],
            Self::Time(digits) => [3, digits],
            Self::Timestamp(digits) => [4, digits],
            Self::Duration(digits) => [5, digits],
        }
    }
}

impl KeyClass {
    /// Keys that are hashed in `domain` and count `unit`.
    #[inline(always)]
    pub const fn new(domain: Domain, unit: Unit) -> Self {
        let [unit, scale] = unit.code();
        Self(NonZeroU32::new(u32::from_le_bytes([domain as u8, unit, scale, 0])).expect("no domain has the code 0"))
    }

    /// The form in which the keys are hashed.
    #[inline]
    pub fn domain(self) -> Domain {
        Domain::from_code(self.0.get() as u8).expect("`new` packed a domain")
    }

    /// What the keys count, if they are integers.
    pub fn unit(self) -> Unit {
        let [_, unit, scale, _] = self.0.get().to_le_bytes();
        Unit::from_code(unit.into(), (scale as i8).into()).expect("`new` packed a unit")
    }

    /// Whether equal keys can have different hashes, as Parquet's two zeros and many NaNs do.
    #[inline(always)]
    pub(crate) fn hashes_float_bits(self) -> bool {
        (Domain::ParquetFloat16 as u8..=Domain::ParquetDouble as u8).contains(&(self.0.get() as u8))
    }

    /// The class of a filter that holds keys of both classes. `None` stands for ready hashes, which fit any class.
    #[inline]
    pub(crate) fn joined(held: Option<Self>, given: Option<Self>) -> Result<Option<Self>> {
        match (held, given) {
            (Some(held), Some(given)) if held != given => Err(Self::mismatch(held, given)),
            _ => Ok(held.or(given)),
        }
    }

    #[cold]
    fn mismatch(held: Self, given: Self) -> Error {
        Error::Mismatch(format!("the filter holds {held} keys and cannot take {given} keys"))
    }

    pub(crate) fn encode(class: Option<Self>) -> [u8; 3] {
        let [domain, unit, scale, _] = class.map_or(0, |class| class.0.get()).to_le_bytes();
        [domain, unit, scale]
    }

    pub(crate) fn decode(code: [u8; 3]) -> Result<Option<Self>> {
        let parts = Domain::from_code(code[0]).zip(Unit::from_code(code[1].into(), (code[2] as i8).into()));
        match parts.map(|(domain, unit)| Self::new(domain, unit)) {
            class if Self::encode(class) == code => Ok(class),
            _ => fail!(Unsupported, "unknown class of key {code:?}"),
        }
    }
}

impl fmt::Debug for KeyClass {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl fmt::Display for KeyClass {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self.domain() {
            Domain::Bytes => "byte-string",
            Domain::Integer => "integer",
            Domain::Float => "floating-point",
            Domain::ParquetInt32 => "Parquet INT32",
            Domain::ParquetInt64 => "Parquet INT64",
            Domain::ParquetFloat16 => "Parquet FLOAT16",
            Domain::ParquetFloat => "Parquet FLOAT",
            Domain::ParquetDouble => "Parquet DOUBLE",
            Domain::RedisBytes => "Redis string",
            Domain::ParquetBytes => "Parquet byte-array",
        })?;
        if self.unit() == Unit::Plain { Ok(()) } else { write!(formatter, " {}", self.unit()) }
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain => formatter.write_str("integer"),
            Self::Decimal(scale) => write!(formatter, "decimal(scale {scale})"),
            Self::Date => formatter.write_str("date"),
            Self::Time(digits) => write!(formatter, "time({digits})"),
            Self::Timestamp(digits) => write!(formatter, "timestamp({digits})"),
            Self::Duration(digits) => write!(formatter, "duration({digits})"),
        }
    }
}
