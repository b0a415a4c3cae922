//! What a column's values are, however they are stored.

use std::fmt;

use arrow_schema::DataType;

use crate::error::{ensure, fail};
use crate::keys::{Encoding, Unit, number_layout};
use crate::{Error, Result};

/// The most lists, structs, maps, dictionaries and run-end arrays that may lie around a value.
pub const MAX_DEPTH: usize = 128;

/// Columns of one type can be compared: a dictionary of string views with plain binary, or a large list with a fixed
/// one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Flat(Encoding, Unit),
    List(Box<Type>),
    Struct(Vec<Type>),
    Map(Box<[Type; 2]>),
}

pub(crate) fn check_depth(depth: usize) -> Result<()> {
    ensure!(depth <= MAX_DEPTH, Unsupported, "the type is nested more than {MAX_DEPTH} levels deep");
    Ok(())
}

/// The most fields in a schema or a type, at all levels together.
pub const MAX_FIELDS: usize = 1 << 20;

pub(crate) fn check_field_count(count: usize) -> Result<()> {
    ensure!(count <= MAX_FIELDS, Unsupported, "the schema has more than {MAX_FIELDS} fields");
    Ok(())
}

impl Type {
    pub fn flat(encoding: Encoding, unit: Unit) -> Self {
        Self::Flat(encoding, if unit == Unit::Decimal(0) { Unit::Plain } else { unit })
    }

    pub fn of(data_type: &DataType) -> Result<Self> {
        Self::at_depth(data_type, 0)
    }

    fn at_depth(data_type: &DataType, depth: usize) -> Result<Self> {
        use DataType::*;

        check_depth(depth)?;
        let inner = |data_type: &DataType| Self::at_depth(data_type, depth + 1);
        Ok(match data_type {
            Boolean => Self::flat(Encoding::Boolean, Unit::Plain),
            Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView | FixedSizeBinary(0..) => {
                Self::flat(Encoding::Bytes, Unit::Plain)
            }
            List(item) | LargeList(item) | ListView(item) | LargeListView(item) | FixedSizeList(item, 0..) => {
                Self::List(Box::new(inner(item.data_type())?))
            }
            Struct(fields) => Self::Struct(fields.iter().map(|field| inner(field.data_type())).collect::<Result<_>>()?),
            Map(entries, _) => {
                let pair = if let Struct(fields) = entries.data_type() { &fields[..] } else { &[] };
                let [key, value] = pair else { fail!(Invalid, "a map's entries are not a struct of key and value") };
                let key = inner(key.data_type())?;
                ensure!(!key.has_map(), Unsupported, "a map's key cannot hold a map");
                Self::Map(Box::new([key, inner(value.data_type())?]))
            }
            Dictionary(index, values) if index.is_dictionary_key_type() => inner(values)?,
            RunEndEncoded(ends, values) if ends.data_type().is_run_ends_type() => inner(values.data_type())?,
            other => match number_layout(other) {
                Ok((encoding, _, unit)) => Self::flat(encoding, unit),
                Err(_) => fail!(Unsupported, "values of type {other} cannot be compared"),
            },
        })
    }

    fn any(&self, test: fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Flat(..) => false,
                Self::List(item) => item.any(test),
                Self::Struct(fields) => fields.iter().any(|field| field.any(test)),
                Self::Map(pair) => pair.iter().any(|part| part.any(test)),
            }
    }

    fn has_map(&self) -> bool {
        self.any(|part| matches!(part, Self::Map(_)))
    }

    pub fn has_floats(&self) -> bool {
        self.any(|part| matches!(part, Self::Flat(Encoding::Float { .. }, _)))
    }

    pub fn is_nested(&self) -> bool {
        !matches!(self, Self::Flat(..))
    }

    pub fn check_orderable(&self) -> Result<()> {
        ensure!(!self.has_map(), Unsupported, "values of type {self} have no order: maps have equality only");
        Ok(())
    }

    pub fn check_same(&self, other: &Self) -> Result<()> {
        if self == other { Ok(()) } else { Err(Error::Mismatch(format!("{self} cannot be compared with {other}"))) }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flat(Encoding::Integer { width, signed }, unit) => {
                write!(out, "{}int{}", if *signed { "" } else { "u" }, 8 * u32::from(*width))?;
                if *unit == Unit::Plain { Ok(()) } else { write!(out, " as {unit}") }
            }
            Self::Flat(Encoding::Float { width }, _) => write!(out, "float{}", 8 * width),
            Self::Flat(Encoding::Boolean, _) => out.write_str("boolean"),
            Self::Flat(Encoding::Bytes | Encoding::Hash, _) => out.write_str("bytes"),
            Self::List(item) => write!(out, "list<{item}>"),
            Self::Map(pair) => write!(out, "map<{}, {}>", pair[0], pair[1]),
            Self::Struct(fields) => {
                write!(out, "struct<{}>", fields.iter().map(Self::to_string).collect::<Vec<_>>().join(", "))
            }
        }
    }
}
