//! The comparator, and min and max, against a naive twin and the cases that engines disagree on.

mod arrays;
mod cases;
mod comparing;
mod extremes;
#[path = "../support/property.rs"]
mod property;
#[allow(dead_code)]
#[path = "../support/random.rs"]
mod random;
mod refusals;
mod twin;

use arrow_array::Array;
use skipstone::order::{Column, NestedNulls, Order};

const MODES: [NestedNulls; 3] = [NestedNulls::Indeterminate, NestedNulls::Highest, NestedNulls::Lowest];

fn order(nested_nulls: NestedNulls) -> Order {
    Order { nested_nulls, ..Order::default() }
}

fn column(array: &dyn Array) -> Column<'_> {
    Column::from_arrow(array).unwrap()
}
