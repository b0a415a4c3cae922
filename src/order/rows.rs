//! One row against another, for a host's own sort or merge.

use std::cmp::Ordering;

use super::rules::{Prepared, Rules};
use super::{Column, Layout, NestedNulls, Order, UNKNOWN};
use crate::Result;

/// Compares any row of one column with any row of another, which may be the same column.
pub struct RowComparator<'a> {
    ascending: Prepared<'a>,
    /// 1, or -1 for descending.
    direction: i8,
    row_counts: (usize, usize),
}

impl<'a> RowComparator<'a> {
    /// Checks the types and every row, so that comparing cannot fail.
    pub fn new(left: &Column<'a>, right: &Column<'a>, order: Order) -> Result<Self> {
        left.value_type.check_same(&right.value_type)?;
        left.value_type.check_orderable()?;
        for node in [&left.root, &right.root].into_iter().skip(std::ptr::eq(left, right).into()) {
            if !matches!(node.layout, Layout::Numbers(..) | Layout::Booleans(_)) {
                // Comparing a row with itself reads all of it.
                let itself = Rules::order(NestedNulls::Highest).prepare(node, node);
                (0..node.len).try_for_each(|row| itself(row, row).map(drop))?;
            }
        }
        let null_rows = if order.nulls_first == order.descending { NestedNulls::Highest } else { NestedNulls::Lowest };
        let ascending = Rules::order(order.nested_nulls).prepare_ranking(null_rows, &left.root, &right.root);
        Ok(Self { ascending, direction: if order.descending { -1 } else { 1 }, row_counts: (left.len(), right.len()) })
    }

    /// Where the left row sorts beside the right. It is undecided if a row is out of range, or under
    /// [`NestedNulls::Indeterminate`], if a nested null is reached.
    #[inline]
    pub fn compare(&self, left_row: usize, right_row: usize) -> Option<Ordering> {
        if left_row >= self.row_counts.0 || right_row >= self.row_counts.1 {
            return None;
        }
        // Which way it goes is unpredictable, so nothing here branches on that.
        let sign = (self.ascending)(left_row, right_row).ok()? as i8;
        (sign != UNKNOWN).then_some((sign * self.direction).cmp(&0))
    }
}
