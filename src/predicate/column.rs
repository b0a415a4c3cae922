//! Columns as a predicate sees them: by name, and by the type that its literals must fit.

use std::fmt;

use arrow_schema::DataType;

use super::Literal;
use crate::error::fail;
use crate::keys::{Domain, Encoding, KeyClass, Unit, number_layout};
use crate::{Error, Result};

/// As much of a column's type as decides which key a literal stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ColumnType {
    /// Ready hashes, or values that cannot be keys. No literal is judged against them.
    Hashes,
    /// Keys 0 and 1.
    Boolean,
    /// Integers of any width, and what they count.
    Integer(Unit),
    /// Floats, and their width in bytes if it is known.
    Float(Option<u8>),
    /// Text, or a host's byte strings.
    Bytes,
    /// Binary values, which people also write with `\x` escapes or as UUIDs.
    Binary,
    /// A type that is not understood, such as an interval. Only its stored bytes can be looked up.
    Opaque,
    /// Sixteen bytes, in the order of the text.
    Uuid,
    /// Parquet's INT96 timestamps. Their keys are microseconds, since engines disagree on the last three digits.
    Int96,
    /// A list, whose items are a column of their own.
    List,
    /// A map, whose keys and values are columns of their own.
    Map,
    /// A struct, whose fields are columns of their own.
    Struct,
}

impl ColumnType {
    /// The type of a column of which only the native class of its keys is known.
    pub fn of_class(class: Option<KeyClass>) -> Result<Self> {
        let Some(class) = class else { return Ok(Self::Hashes) };
        match class.domain() {
            Domain::Bytes => Ok(Self::Bytes),
            Domain::Integer => Ok(Self::Integer(class.unit())),
            Domain::Float => Ok(Self::Float(None)),
            _ => fail!(Unsupported, "{class} keys are not hashed natively"),
        }
    }

    /// Sixteen fixed bytes are taken to be UUIDs, which is how they are usually stored.
    pub(crate) fn of_arrow(data_type: &DataType) -> Self {
        use DataType::*;

        match (data_type, number_layout(data_type)) {
            (_, Ok((Encoding::Float { width }, ..))) => Self::Float(Some(width)),
            (_, Ok((.., unit))) => Self::Integer(if unit == Unit::Decimal(0) { Unit::Plain } else { unit }),
            (Boolean, _) => Self::Boolean,
            (Utf8 | LargeUtf8 | Utf8View, _) => Self::Bytes,
            (FixedSizeBinary(16), _) => Self::Uuid,
            (Binary | LargeBinary | BinaryView | FixedSizeBinary(_), _) => Self::Binary,
            (List(_) | LargeList(_) | ListView(_) | LargeListView(_) | FixedSizeList(..), _) => Self::List,
            (Map(..), _) => Self::Map,
            (Struct(_), _) => Self::Struct,
            (Dictionary(_, values), _) => Self::of_arrow(values),
            (RunEndEncoded(_, values), _) => Self::of_arrow(values.data_type()),
            _ => Self::Hashes,
        }
    }

    /// Whether it is a list, map or struct.
    pub fn is_nested(self) -> bool {
        matches!(self, Self::List | Self::Map | Self::Struct)
    }

    /// The class of the column's keys under native hashing.
    pub fn class(self) -> Option<KeyClass> {
        let (domain, unit) = match self {
            Self::Hashes | Self::List | Self::Map | Self::Struct => return None,
            Self::Boolean => (Domain::Integer, Unit::Plain),
            Self::Integer(unit) => (Domain::Integer, unit),
            Self::Int96 => (Domain::Integer, Unit::Timestamp(6)),
            Self::Float(_) => (Domain::Float, Unit::Plain),
            Self::Bytes | Self::Binary | Self::Opaque | Self::Uuid => (Domain::Bytes, Unit::Plain),
        };
        Some(KeyClass::new(domain, unit))
    }

    /// Whether a summary can tell anything about a literal. If not, every zone is kept.
    pub fn can_judge(self, literal: &Literal) -> bool {
        match self {
            Self::Hashes => false,
            Self::Opaque => matches!(literal, Literal::Bytes(_) | Literal::Null),
            _ => true,
        }
    }

    /// The class, and a byte that tells apart the types of one class.
    pub(crate) fn code(self) -> [u8; 4] {
        let [domain, unit, scale] = KeyClass::encode(self.class());
        let variant = match self {
            Self::Boolean | Self::Uuid | Self::Int96 | Self::List => 1,
            Self::Binary | Self::Map => 2,
            Self::Opaque | Self::Struct => 3,
            Self::Float(width) => width.unwrap_or(0),
            _ => 0,
        };
        [domain, unit, scale, variant]
    }

    pub(crate) fn from_code(code: [u8; 4]) -> Option<Self> {
        let plain = KeyClass::decode([code[0], code[1], code[2]]).and_then(Self::of_class).ok()?;
        let floats = [2, 4, 8].map(|width| Self::Float(Some(width)));
        [plain, Self::Boolean, Self::Binary, Self::Opaque, Self::Uuid, Self::Int96, Self::List, Self::Map, Self::Struct]
            .into_iter()
            .chain(floats)
            .find(|known| known.code() == code)
    }
}

impl fmt::Display for ColumnType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hashes => formatter.write_str("untyped"),
            Self::Boolean => formatter.write_str("boolean"),
            Self::Integer(unit) => unit.fmt(formatter),
            Self::Float(None) => formatter.write_str("float"),
            Self::Float(Some(width)) => write!(formatter, "float{}", u32::from(*width) * 8),
            Self::Bytes => formatter.write_str("string"),
            Self::Binary => formatter.write_str("binary"),
            Self::Opaque => formatter.write_str("other"),
            Self::Uuid => formatter.write_str("uuid"),
            Self::Int96 => formatter.write_str("timestamp"),
            Self::List => formatter.write_str("list"),
            Self::Map => formatter.write_str("map"),
            Self::Struct => formatter.write_str("struct"),
        }
    }
}

/// The position of the name that is `wanted`, or else of the only one that is in another letter case.
pub fn find_column<'a>(wanted: &str, names: impl Iterator<Item = &'a str> + Clone) -> Result<Option<usize>> {
    let exact = names.clone().any(|name| name == wanted);
    let mut matches =
        names.enumerate().filter(|&(_, name)| if exact { name == wanted } else { is_same_name(name, wanted) });
    match (matches.next(), matches.next()) {
        (Some((_, first)), Some((_, second))) => fail!(Invalid, "column {wanted:?} could be {first:?} or {second:?}"),
        (only, _) => Ok(only.map(|(position, _)| position)),
    }
}

fn without_case(name: &str) -> impl Iterator<Item = char> {
    name.chars().flat_map(char::to_lowercase)
}

/// One spelling for all the names that differ only in letter case.
pub(crate) fn folded(name: &str) -> String {
    without_case(name).collect()
}

/// Whether two names differ at most in letter case.
pub(crate) fn is_same_name(a: &str, b: &str) -> bool {
    without_case(a).eq(without_case(b))
}

/// Whether `path` is the column `name`, or lies inside it, in any letter case.
pub fn is_within(path: &str, name: &str) -> bool {
    let mut path = without_case(path);
    without_case(name).all(|letter| path.next() == Some(letter)) && matches!(path.next(), None | Some('.' | '['))
}

/// The error for a column that is not among `names`. It suggests the nearest.
pub fn unknown_column<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> Error {
    let lower = folded(wanted);
    let likeness = |name: &str| strsim::jaro_winkler(&lower, &folded(name));
    let nearest =
        names.map(|name| (likeness(name), name)).reduce(|best, next| if next.0 > best.0 { next } else { best });
    let suggestion = nearest.map_or(String::new(), |(_, name)| format!("; the nearest is {name:?}"));
    Error::NotFound(format!("there is no column {wanted:?}{suggestion}"))
}
