//! A column that holds values: its type, and the way between its stored bytes and keys.

use arrow_buffer::i256;
use half::f16;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor, SchemaDescriptor};
use zerocopy::IntoBytes;

use crate::Result;
use crate::error::fail;
use crate::keys::{Encoding, Hashing, Keys, Unit, hash_key};
use crate::predicate::{ColumnType, NANOS_A_DAY, Value};

const UNIX_EPOCH_JULIAN_DAY: i64 = 2_440_588;

/// A column that holds values: a top-level one, or one inside structs, lists and maps.
#[derive(Clone, Debug)]
pub struct Leaf {
    pub(super) descriptor: ColumnDescPtr,
    position: usize,
    path: String,
    storage: Storage,
}

/// What decides how a value is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Storage {
    pub column_type: ColumnType,
    pub physical: Type,
    /// The bytes of each value, unless they vary. Booleans are widened to one.
    pub width: Option<usize>,
    signed: bool,
}

impl Leaf {
    pub(super) fn all(schema: &SchemaDescriptor) -> Vec<Self> {
        let leaf = |(position, descriptor): (usize, &ColumnDescPtr)| Self {
            descriptor: descriptor.clone(),
            position,
            path: descriptor.path().string(),
            storage: Storage::of(descriptor),
        };
        schema.columns().iter().enumerate().map(leaf).collect()
    }

    /// The names from the top of the schema down, with dots between.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The leaf's place among the file's leaves.
    pub fn position(&self) -> usize {
        self.position
    }

    /// The type that literals must fit.
    pub fn column_type(&self) -> ColumnType {
        self.storage.column_type
    }

    /// Whether the leaf is in a list or a map, and so has any number of values in a row.
    pub fn is_repeated(&self) -> bool {
        self.descriptor.max_rep_level() > 0
    }

    /// Whether it is a timestamp that is marked as being in UTC. Engines differ on the older annotation, which has no mark.
    pub(crate) fn is_instant(&self) -> bool {
        matches!(self.descriptor.logical_type_ref(), Some(LogicalType::Timestamp(at)) if at.is_adjusted_to_u_t_c)
    }

    /// Whether a Parquet filter on this leaf can prove anything. Writers disagree on how to hash a boolean, and may pad
    /// a variable-length decimal as they like.
    pub fn can_have_filter(&self) -> bool {
        !matches!(
            (self.storage.physical, self.column_type()),
            (Type::BOOLEAN, _) | (Type::BYTE_ARRAY, ColumnType::Integer(_))
        )
    }

    pub(super) fn storage(&self) -> Storage {
        self.storage
    }
}

/// Values as a file stores them.
#[derive(Clone, Copy)]
pub(super) enum StoredValues<'a> {
    /// End to end, and how many.
    Packed(&'a [u8], usize),
    Strings(&'a [&'a [u8]]),
}

impl StoredValues<'_> {
    fn map<T>(self, convert: impl Fn(&[u8]) -> Result<T>) -> Result<Vec<T>> {
        match self {
            Self::Packed(bytes, count) => {
                (0..count).map(|row| convert(&bytes[row * (bytes.len() / count)..][..bytes.len() / count])).collect()
            }
            Self::Strings(strings) => strings.iter().map(|string| convert(string)).collect(),
        }
    }
}

impl Storage {
    fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType::*;

        let digits = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 3,
            TimeUnit::MICROS => 6,
            TimeUnit::NANOS => 9,
        };
        // The parquet crate fills in the converted type from the logical one, wherever there is an equivalent.
        let (physical, logical, converted) =
            (column.physical_type(), column.logical_type_ref(), column.converted_type());
        let column_type = match (physical, logical, converted) {
            (Type::BOOLEAN, ..) => ColumnType::Boolean,
            (Type::FLOAT, ..) => ColumnType::Float(Some(4)),
            (Type::DOUBLE, ..) => ColumnType::Float(Some(8)),
            (Type::INT96, ..) => ColumnType::Int96,
            (_, Some(LogicalType::Float16), _) => ColumnType::Float(Some(2)),
            (_, Some(LogicalType::Uuid), _) => ColumnType::Uuid,
            (_, Some(LogicalType::Time(time)), _) => ColumnType::Integer(Unit::Time(digits(&time.unit))),
            (_, Some(LogicalType::Timestamp(at)), _) => ColumnType::Integer(Unit::Timestamp(digits(&at.unit))),
            (.., DECIMAL) => match i8::try_from(column.type_scale()) {
                Ok(0) => ColumnType::Integer(Unit::Plain),
                Ok(scale) => ColumnType::Integer(Unit::Decimal(scale)),
                Err(_) => ColumnType::Hashes,
            },
            (.., DATE) => ColumnType::Integer(Unit::Date),
            (.., TIME_MILLIS) => ColumnType::Integer(Unit::Time(3)),
            (.., TIME_MICROS) => ColumnType::Integer(Unit::Time(6)),
            (.., TIMESTAMP_MILLIS) => ColumnType::Integer(Unit::Timestamp(3)),
            (.., TIMESTAMP_MICROS) => ColumnType::Integer(Unit::Timestamp(6)),
            (Type::INT32 | Type::INT64, None | Some(LogicalType::Integer(_)), _) => ColumnType::Integer(Unit::Plain),
            // Such as the type of a column that has only nulls.
            (Type::INT32 | Type::INT64, ..) => ColumnType::Hashes,
            (.., UTF8 | ENUM | JSON) => ColumnType::Bytes,
            // Several writers store UUIDs so, and polars its 128-bit integers, with no annotation.
            (Type::FIXED_LEN_BYTE_ARRAY, None, NONE) if column.type_length() == 16 => ColumnType::Uuid,
            (_, None, NONE) => ColumnType::Binary,
            _ => ColumnType::Opaque,
        };
        let width = match physical {
            Type::BOOLEAN => Some(1),
            Type::INT32 | Type::FLOAT => Some(4),
            Type::INT64 | Type::DOUBLE => Some(8),
            Type::INT96 => Some(12),
            Type::FIXED_LEN_BYTE_ARRAY => Some(column.type_length() as usize),
            Type::BYTE_ARRAY => None,
        };
        Self { column_type, physical, width, signed: !matches!(converted, UINT_8 | UINT_16 | UINT_32 | UINT_64) }
    }

    /// Calls `each` with the keys of some stored values, which are packed if they have a width.
    pub fn with_keys(
        self,
        stored: StoredValues,
        hashing: Hashing,
        each: impl FnOnce(&Keys) -> Result<()>,
    ) -> Result<()> {
        let unit = match self.column_type.class() {
            Some(class) if hashing == Hashing::Native => class.unit(),
            _ => Unit::Plain,
        };
        let width = self.width.unwrap_or_default();
        let encoding = match (self.physical, self.column_type, hashing) {
            (Type::BOOLEAN | Type::INT32 | Type::INT64, ..) => {
                Encoding::Integer { width: width as u8, signed: self.signed }
            }
            (_, ColumnType::Float(Some(width)), _) => Encoding::Float { width },
            (_, ColumnType::Int96, Hashing::Native) => {
                return each(&Keys::from(&stored.map(|bytes| Ok(int96_micros(bytes)))?[..]).with_unit(unit)?);
            }
            (_, ColumnType::Integer(_), Hashing::Native) => {
                let (wide, encoding) =
                    (stored.map(big_endian_to_little)?, Encoding::Integer { width: 32, signed: true });
                return each(&Keys::packed(encoding, 32, wide.as_bytes(), wide.len()).with_unit(unit)?);
            }
            _ => Encoding::Bytes,
        };
        match stored {
            StoredValues::Packed(bytes, count) => each(&Keys::packed(encoding, width, bytes, count).with_unit(unit)?),
            StoredValues::Strings(strings) => each(&Keys::slices(strings)),
        }
    }

    /// The type that literals must fit to be looked up in a Parquet filter, which hashes every digit of an INT96.
    pub fn filter_type(self) -> ColumnType {
        if self.column_type == ColumnType::Int96 { ColumnType::Integer(Unit::Timestamp(9)) } else { self.column_type }
    }

    /// Adds the hash of each form in which a key of [`filter_type`](Self::filter_type) may be stored. Returns false if
    /// the forms are too many to list, as for NaN.
    pub fn add_filter_hashes(self, key: &Value, hashes: &mut Vec<u64>) -> bool {
        let hash = |bytes: &[u8]| hash_key(Hashing::Parquet, bytes);
        let hash_float = |value: f64| match self.width {
            Some(2) => hash(f16::from_f64(value).as_bytes()),
            Some(4) => hash((value as f32).as_bytes()),
            _ => hash(value.as_bytes()),
        };
        match key {
            Value::Bytes(bytes) => hashes.push(hash(bytes)),
            Value::Float(value) if value.is_nan() => return false,
            Value::Float(0.0) => hashes.extend([0.0, -0.0].map(hash_float)),
            Value::Float(value) => hashes.push(hash_float(*value)),
            Value::Integer(integer) => hashes.extend(self.stored_integer(*integer).map(|bytes| hash(&bytes))),
        }
        true
    }

    /// `None` if the column cannot hold it.
    fn stored_integer(self, integer: i256) -> Option<Vec<u8>> {
        if self.physical == Type::INT96 {
            let (nanos, a_day) = (integer.to_i128()?, NANOS_A_DAY);
            let day = i32::try_from(nanos.div_euclid(a_day) + i128::from(UNIX_EPOCH_JULIAN_DAY)).ok()?;
            return Some([(nanos.rem_euclid(a_day) as i64).as_bytes(), day.as_bytes()].concat());
        }
        let (width, sign) = (self.width?, if integer.is_negative() { u8::MAX } else { 0 });
        let mut bytes = integer.to_le_bytes().to_vec();
        let fits = bytes.iter().skip(width).all(|&byte| byte == sign);
        bytes.resize(width, sign);
        let reads_as_negative = self.signed && *bytes.last()? >= 0x80;
        if self.physical == Type::FIXED_LEN_BYTE_ARRAY {
            bytes.reverse();
        }
        (fits && reads_as_negative == integer.is_negative()).then_some(bytes)
    }
}

/// Wraps as Spark does, which writes far years that way.
fn int96_micros(bytes: &[u8]) -> i64 {
    let (nanos, day) = bytes.split_first_chunk().expect("an INT96 has twelve bytes");
    let days = i64::from(i32::from_le_bytes(day.try_into().expect("four are left"))) - UNIX_EPOCH_JULIAN_DAY;
    days.wrapping_mul((NANOS_A_DAY / 1000) as i64).wrapping_add(i64::from_le_bytes(*nanos).div_euclid(1000))
}

fn big_endian_to_little(bytes: &[u8]) -> Result<[u8; 32]> {
    let sign = if bytes.first().is_some_and(|&first| first >= 0x80) { u8::MAX } else { 0 };
    let (padding, digits) = bytes.split_at(bytes.len().saturating_sub(32));
    let mut wide = [sign; 32];
    wide.iter_mut().zip(digits.iter().rev()).for_each(|(byte, digit)| *byte = *digit);
    if padding.iter().any(|&byte| byte != sign) || (wide[31] ^ sign) >= 0x80 {
        fail!(Unsupported, "a decimal has more than 256 bits");
    }
    Ok(wide)
}
