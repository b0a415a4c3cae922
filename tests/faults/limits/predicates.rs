//! The depth and size of a predicate's tree.

use skipstone::keys::Keys;
use skipstone::predicate::{ColumnType, Literal, MAX_NESTING, MAX_NODES, MAX_VALUES, Predicate, Test};
use skipstone::segment::{Segment, SegmentWriter};

use super::*;

/// Zone 0 has `a = -1`, and zone 1 has `a = 1`.
pub fn kept(predicate: &Predicate) -> Result<Vec<usize>> {
    let mut writer = SegmentWriter::new(2)?;
    [-1, 1].into_iter().enumerate().try_for_each(|(zone, key)| writer.add_keys("a", zone, &[key][..].into()))?;
    Ok(Segment::from_bytes(writer.to_bytes()?)?.prune(predicate)?.iter().collect())
}

/// It means `a = 1`, and no level settles the answer early.
pub fn nested(depth: usize) -> Predicate {
    (0..depth).fold(Predicate::equals("a", 1), |inner, level| match level % 2 {
        0 => Predicate::And(vec![!Predicate::test("a", Test::IsNull), inner]),
        _ => Predicate::Or(vec![Predicate::equals("a", 7), inner]),
    })
}

fn with_nodes(count: usize) -> Predicate {
    Predicate::Or((1..count as i64).map(|value| Predicate::equals("a", value)).collect())
}

fn with_values(count: usize) -> Predicate {
    Predicate::test("a", Test::In((0..count as i64).map(Literal::from).collect()))
}

fn check_keeps_zone_1(predicate: &Predicate) {
    assert_eq!(kept(predicate).unwrap(), [1]);
}

#[test]
fn nesting_works_up_to_the_limit_on_a_small_stack_and_is_refused_past_it() {
    // The innermost NOT is a level too.
    on_stack(SMALL_STACK, || check_keeps_zone_1(&nested(MAX_NESTING - 1)));
    for too_deep in [MAX_NESTING, 2000].map(nested) {
        check_refused("nests deeper than 256 levels", MIB, || kept(&too_deep));
    }
}

#[test]
fn many_parts_and_long_lists_take_memory_in_proportion() {
    check_linear(40_000, with_nodes, check_keeps_zone_1);
    check_linear(200_000, with_values, check_keeps_zone_1);
}

#[test]
fn too_many_parts_or_keys_are_refused() {
    let wide = Predicate::And(vec![Predicate::And(Vec::new()); MAX_NODES]);
    check_refused("over 1048576 parts", MIB, || kept(&wide));
    let bytes = vec![0; MAX_VALUES + 1];
    check_refused("over 16777216 values", KIB, || Literal::of_keys(&Keys::fixed_bytes(&bytes, 1)?, ColumnType::Binary));
}

#[test]
#[ignore = "takes gigabytes"]
fn the_most_parts_and_values_work_and_one_more_value_does_not() {
    check_linear(MAX_NODES, with_nodes, check_keeps_zone_1);
    check_linear(MAX_VALUES, with_values, check_keeps_zone_1);
    let two_lists = Predicate::And(vec![with_values(MAX_VALUES), with_values(1)]);
    check_refused("over 16777216 values", MIB, || kept(&two_lists));
}
