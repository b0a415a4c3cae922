//! One row against another, for a host's own sort or merge.

use std::cmp::Ordering;

use super::column::Fault;
use super::rules::{Outcome, Rules};
use super::{Column, NestedNulls, Node, Order};
use crate::Result;

/// Compares any row of one column with any row of another, which may be the same column.
#[derive(Clone)]
pub struct RowComparator<'a> {
    left: Node<'a>,
    right: Node<'a>,
    rules: Rules,
    order: Order,
}

impl<'a> RowComparator<'a> {
    /// Checks the types and every row, so that comparing cannot fail.
    pub fn new(left: Column<'a>, right: Column<'a>, order: Order) -> Result<Self> {
        left.value_type.check_same(&right.value_type)?;
        left.value_type.check_orderable()?;
        [&left.root, &right.root].into_iter().try_for_each(check)?;
        Ok(Self { left: left.root, right: right.root, rules: Rules::order(order.nested_nulls), order })
    }

    /// How many rows the left column has, and the right.
    pub fn row_counts(&self) -> (usize, usize) {
        (self.left.len, self.right.len)
    }

    /// Where the left row sorts beside the right. Only [`NestedNulls::Indeterminate`] can leave that undecided.
    ///
    /// # Panics
    ///
    /// If a row is out of range.
    #[inline]
    pub fn compare(&self, left_row: usize, right_row: usize) -> Option<Ordering> {
        assert!(left_row < self.left.len && right_row < self.right.len, "a row to compare is out of range");
        let checked = "`new` checked every row";
        let (ordering, is_reversed) =
            match (self.left.locate(left_row).expect(checked), self.right.locate(right_row).expect(checked)) {
                (Some(left), Some(right)) => match self.rules.values(left, right).expect(checked) {
                    Outcome::Unknown => return None,
                    outcome => ((outcome as i8).cmp(&0), self.order.descending),
                },
                (left, right) => (left.is_none().cmp(&right.is_none()), self.order.nulls_first),
            };
        Some(if is_reversed { ordering.reverse() } else { ordering })
    }
}

/// Comparing a row with itself reads all of it.
fn check(node: &Node) -> Result<(), Fault> {
    if matches!(node.layout, super::Layout::Numbers(..) | super::Layout::Booleans(_)) {
        return Ok(());
    }
    let rules = Rules::order(NestedNulls::Highest);
    (0..node.len).try_for_each(|row| rules.rows((node, row), (node, row)).map(drop))
}
