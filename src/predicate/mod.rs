//! What a query asks for, and which zones and rows may hold it.

mod binary;
mod column;
mod fitted;
mod like;
mod limits;
mod literal;
mod moment;
mod names;
mod number;
#[cfg(feature = "parquet")]
mod parser;
mod query;
mod reading;
#[cfg(feature = "parquet")]
mod rows;
mod schema;
mod value;
mod zones;

use std::ops::Not;

pub(crate) use binary::parse_uuid;
pub use column::{ColumnType, find_column, is_within, unknown_column};
#[cfg(feature = "parquet")]
pub(crate) use column::{folded, is_same_name};
pub(crate) use fitted::{Bounds, Fitted, ValueSet};
pub use like::Pattern;
pub use limits::{MAX_NESTING, MAX_NODES, MAX_VALUES};
pub use literal::Literal;
#[cfg(feature = "parquet")]
pub(crate) use moment::{NANOS_A_DAY, parse_timestamp};
pub(crate) use names::KnownNames;
#[cfg(feature = "parquet")]
pub use parser::{MAX_TEXT_BYTES, Parameter, Parameters};
pub(crate) use query::{Condition, Query};
pub(crate) use schema::{Nameable, check_fields, nameable_columns};
pub use value::Value;
pub use zones::ZoneSet;

pub use crate::order::Comparison;

/// A condition on rows, in SQL's three-valued logic. `!` negates one.
#[derive(Clone, Debug, PartialEq)]
pub enum Predicate {
    /// A test of one column.
    Test {
        /// The column's name, in any letter case if that is unambiguous. A struct's field is `struct.field`.
        column: String,
        /// What is asked of it.
        test: Test,
    },
    /// All of these hold. With none it is TRUE.
    And(Vec<Predicate>),
    /// One of these holds. With none it is FALSE.
    Or(Vec<Predicate>),
    /// This is false. It is not enough for it to be null.
    Not(Box<Predicate>),
    /// A condition that may be true, false or null, and so keeps every zone, also under NOT.
    Unknown {
        /// The condition, for messages.
        text: String,
        /// Columns that it is known to name.
        columns: Vec<String>,
    },
}

/// What is asked of a column.
#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    /// It compares so with the value.
    Compare(Comparison, Literal),
    /// It equals one of the values.
    In(Vec<Literal>),
    /// It is null.
    IsNull,
    /// It is a string that matches the pattern.
    Like(Pattern),
    /// It is a list or map, and one of these parts equals the value.
    Contains(Part, Literal),
}

/// The parts of a list or map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// A list's items.
    Items,
    /// A map's keys.
    Keys,
    /// A map's values.
    Values,
}

impl Part {
    /// What follows a column's name in the name of these parts' summary.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Items => "[]",
            Self::Keys => "[keys]",
            Self::Values => "[values]",
        }
    }

    /// The column that a summary's name is about.
    pub(crate) fn strip(name: &str) -> &str {
        [Self::Items, Self::Keys, Self::Values].iter().find_map(|part| name.strip_suffix(part.suffix())).unwrap_or(name)
    }
}

impl Predicate {
    /// A test of one column.
    pub fn test(column: impl Into<String>, test: Test) -> Self {
        Self::Test { column: column.into(), test }
    }

    /// `column = value`.
    pub fn equals(column: impl Into<String>, value: impl Into<Literal>) -> Self {
        Self::compare(column, Comparison::Equal, value)
    }

    /// `column < value`, and the like.
    pub fn compare(column: impl Into<String>, comparison: Comparison, value: impl Into<Literal>) -> Self {
        Self::test(column, Test::Compare(comparison, value.into()))
    }

    /// `column BETWEEN low AND high`.
    pub fn between(column: &str, low: impl Into<Literal>, high: impl Into<Literal>) -> Self {
        Self::And(vec![
            Self::compare(column, Comparison::GreaterOrEqual, low),
            Self::compare(column, Comparison::LessOrEqual, high),
        ])
    }
}

impl Not for Predicate {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Not(inner) => *inner,
            other => Self::Not(Box::new(other)),
        }
    }
}
