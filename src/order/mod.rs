//! Comparing values that may hold nulls, and their minimum and maximum.
//!
//! Lists compare item by item, the shorter prefix first, structs field by field, and strings as bytes. NaN equals
//! itself and is greatest, and the two zeros are equal. Maps have equality only, by key.
//!
//! ```
//! use arrow_array::{Array, ListArray, types::Int64Type};
//! use skipstone::order::{Column, MinMax, NestedNulls, Order};
//!
//! let rows = [Some([Some(3), None]), Some([Some(3), None]), Some([Some(1), Some(2)])];
//! let lists = ListArray::from_iter_primitive::<Int64Type, _, _>(rows);
//! let order = Order { nested_nulls: NestedNulls::Indeterminate, ..Order::default() };
//! let mut extremes = MinMax::new(lists.data_type(), order)?;
//! extremes.update(&Column::from_arrow(&lists)?)?;
//! assert_eq!(extremes.min()?.as_deref(), Some(&lists.slice(2, 1) as &dyn Array));
//! assert!(extremes.max()?.is_none());
//! # Ok::<(), skipstone::Error>(())
//! ```

mod arrow;
mod column;
mod compare;
mod minmax;
mod number;
mod prefix;
mod rows;
mod rules;
mod strings;
mod types;

pub use column::Column;
pub(crate) use column::{Integers, Layout, Node, Runs, Spans};
pub use compare::{Comparator, Comparison};
pub use minmax::{Counts, Extremes, GroupedMinMax, MinMax};
pub(crate) use minmax::{End, Extreme, Finished};
pub use rows::RowComparator;
pub use types::{MAX_DEPTH, MAX_FIELDS};
pub(crate) use types::{Type, check_depth, check_field_count};

/// In a three-way result, a pair of rows whose order a nested null leaves undecided.
pub const UNKNOWN: i8 = 2;

/// How a null inside a list, struct or map compares.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NestedNulls {
    /// As the highest value, as in DuckDB and PostgreSQL.
    #[default]
    Highest,
    /// As the lowest value, as in Spark.
    Lowest,
    /// As unknown, as in Presto and Velox. Ordering stops at the first null that it reaches, while equality looks on
    /// for a definite difference.
    Indeterminate,
}

/// The options of a comparator, and of min and max.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Order {
    /// How a null inside a value compares.
    pub nested_nulls: NestedNulls,
    /// For three-way results: null rows sort first, in either direction, instead of last.
    pub nulls_first: bool,
    /// For three-way results: values sort from the greatest down.
    pub descending: bool,
    /// For min and max: NaN rows are only counted, as stored bounds need, instead of being the greatest.
    pub ignore_nans: bool,
}
