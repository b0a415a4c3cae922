//! Random columns of every type and encoding, compared on every back end.

use std::cmp::Ordering;

use arrow_array::ArrayRef;
use proptest::prelude::*;
use skipstone::Backend;
use skipstone::keys::{Bits, DuckDbString, Keys};
use skipstone::order::{Column, Comparator, Comparison, Order, RowComparator, UNKNOWN};

use crate::arrays::{Maker, Type, number_types};
use crate::property::seeded;
use crate::twin::{self, Value};
use crate::{MODES, column};

const EQUALITIES: [Comparison; 4] =
    [Comparison::Equal, Comparison::NotEqual, Comparison::Distinct, Comparison::NotDistinct];
const ORDERINGS: [Comparison; 4] =
    [Comparison::Less, Comparison::LessOrEqual, Comparison::Greater, Comparison::GreaterOrEqual];

/// A side of one row is a constant.
fn check(left: (&Column, &[Value]), right: (&Column, &[Value]), order: Order, has_order: bool) {
    let len = if left.1.len() == 1 { right.1.len() } else { left.1.len() };
    let pairs = || left.1.iter().cycle().zip(right.1.iter().cycle()).take(len);
    let comparators = || Backend::available().map(|backend| Comparator::new(order).with_backend(backend));
    for &comparison in EQUALITIES.iter().chain(ORDERINGS.iter().filter(|_| has_order)) {
        let expected: Vec<_> = pairs().map(|(a, b)| twin::compare(a, comparison, b, order.nested_nulls)).collect();
        for comparator in comparators() {
            let found = comparator.compare(left.0, comparison, right.0).unwrap();
            assert_eq!((found.len(), found.values().count_set_bits()), (len, found.true_count()));
            for ((found, expected), (a, b)) in found.iter().zip(&expected).zip(pairs()) {
                assert_eq!(found, *expected, "{a:?} {comparison:?} {b:?} with {comparator:?}");
            }
        }
    }
    if has_order {
        let sign = |found: Option<Ordering>| found.map_or(UNKNOWN, |found| found as i8);
        let expected: Vec<_> = pairs().map(|(a, b)| sign(twin::sort_order(a, b, order))).collect();
        for comparator in comparators() {
            let mut signs = vec![9; len];
            assert_eq!(comparator.three_way(left.0, right.0, &mut signs).unwrap(), !expected.contains(&UNKNOWN));
            assert_eq!(signs, expected, "{comparator:?}");
        }
        let rows = RowComparator::new(left.0, right.0, order).unwrap();
        for (i, j) in (0..len).flat_map(|row| [(row, row), (row, row * 7 + 1)]) {
            let (i, j) = (i % left.1.len(), j % right.1.len());
            assert_eq!(rows.compare(i, j), twin::sort_order(&left.1[i], &right.1[j], order));
        }
    }
}

fn check_random_columns(maker: &mut Maker, of: &Type, len: usize) {
    let left = maker.values(of, len);
    let right = match maker.random.below(4) {
        0 => maker.values(of, len),
        1 => vec![left.get(len / 2).cloned().unwrap_or(Value::Null)],
        _ => left.iter().map(|value| maker.near(of, value)).collect(),
    };
    let mut sides: [(ArrayRef, _); 2] = [left, right].map(|values| (maker.array(of, &values), values));
    sides.rotate_left(maker.random.below(2));
    let [nulls_first, descending] = [(); 2].map(|()| maker.random.below(2) == 1);
    let order = Order { nested_nulls: *maker.random.pick(&MODES), nulls_first, descending, ..Order::default() };
    check((&column(&sides[0].0), &sides[0].1), (&column(&sides[1].0), &sides[1].1), order, !of.has_map());
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn every_result_is_the_twins(seed: u64) {
        let mut maker = Maker::new(seed);
        let (of, len) = (maker.any_type(3, true), *maker.random.pick(&[0, 1, 2, 63, 64, 65, 200]));
        check_random_columns(&mut maker, &of, len);
    }
}

#[test]
fn long_columns_of_each_flat_type_match_the_twin() {
    let types = number_types().into_iter().map(Type::Number).chain([Type::Bytes(None), Type::Bytes(Some(9))]);
    for (number, of) in types.enumerate() {
        for round in 0..if matches!(of, Type::Bytes(_)) { 40 } else { 8 } {
            check_random_columns(&mut Maker::new(number as u64 * 100 + round), &of, 4096 + 61 * round as usize);
        }
    }
}

#[test]
fn plain_keys_compare_as_arrays_do() {
    let mut maker = Maker::new(3);
    let values = maker.values(&Type::Bytes(None), 300);
    let near: Vec<_> = values.iter().map(|value| maker.near(&Type::Bytes(None), value)).collect();
    let array = maker.array(&Type::Bytes(None), &near);
    let slices: Vec<&[u8]> =
        values.iter().map(|value| if let Value::Bytes(bytes) = value { &bytes[..] } else { b"x" }).collect();
    let duckdb: Vec<_> = slices.iter().map(|bytes| DuckDbString::new(bytes).unwrap()).collect();
    let validity: arrow_buffer::BooleanBuffer = values.iter().map(|value| *value != Value::Null).collect();
    for keys in [Keys::slices(&slices), Keys::duckdb_strings(&duckdb)] {
        let keys = Column::try_from(keys.with_validity(Bits::from(&validity)).unwrap()).unwrap();
        check((&keys, &values), (&column(&array), &near), Order::default(), true);
    }

    let unsigned = [0, 1, 1 << 64, 1 << 127, u128::MAX];
    let as_value = |number| Value::Integer(arrow_buffer::i256::from_parts(number, 0));
    let (left, right) = (unsigned.repeat(5), unsigned.map(|number| [number; 5]).concat());
    let [left_values, right_values] =
        [&left, &right].map(|side| side.iter().copied().map(as_value).collect::<Vec<_>>());
    let [left, right] = [&left, &right].map(|side| Column::try_from(Keys::from(&side[..])).unwrap());
    check((&left, &left_values), (&right, &right_values), Order::default(), true);
}
