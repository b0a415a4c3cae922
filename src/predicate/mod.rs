//! What a query asks for, and which zones may hold it.

mod binary;
mod column;
mod literal;
mod moment;
mod number;
#[cfg(feature = "parquet")]
mod parser;
mod zones;

pub use column::{ColumnType, find_column, is_within, unknown_column};
pub use literal::{Literal, Value};
#[cfg(feature = "parquet")]
pub(crate) use moment::NANOS_A_DAY;
pub use zones::ZoneSet;

use crate::Result;

/// A condition on rows.
#[derive(Clone, Debug, PartialEq)]
pub enum Predicate {
    /// The column equals one of the values.
    In {
        /// The column's name. A struct's field is `struct.field`.
        column: String,
        /// What it may equal.
        values: Vec<Literal>,
    },
    /// All of these hold.
    And(Vec<Predicate>),
    /// One of these holds.
    Or(Vec<Predicate>),
    /// A condition that proves nothing, and so keeps every zone.
    Unknown {
        /// The condition, for messages.
        text: String,
        /// Columns that it is known to name.
        columns: Vec<String>,
    },
}

impl Predicate {
    /// `column = value`.
    pub fn equals(column: impl Into<String>, value: impl Into<Literal>) -> Self {
        Self::In { column: column.into(), values: vec![value.into()] }
    }

    /// The conditions that AND and OR combine, in order.
    pub fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::And(parts) | Self::Or(parts) => parts.iter().flat_map(Self::leaves).collect(),
            leaf => vec![leaf],
        }
    }

    /// The zones that may hold a matching row, given those that may hold one of some values in a column.
    pub fn zones(
        &self,
        zone_count: usize,
        may_hold: &mut impl FnMut(&str, &[Literal]) -> Result<ZoneSet>,
    ) -> Result<ZoneSet> {
        match self {
            Self::In { column, values } => may_hold(column, values),
            Self::And(parts) => parts
                .iter()
                .try_fold(ZoneSet::all(zone_count), |kept, part| Ok(kept & &part.zones(zone_count, may_hold)?)),
            Self::Or(parts) => parts
                .iter()
                .try_fold(ZoneSet::none(zone_count), |kept, part| Ok(kept | &part.zones(zone_count, may_hold)?)),
            Self::Unknown { .. } => Ok(ZoneSet::all(zone_count)),
        }
    }
}
