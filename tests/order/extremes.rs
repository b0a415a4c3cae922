//! Min and max: the definition's answer, with the same bits for any order, split and merge tree.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use arrow_array::Array;
use arrow_schema::DataType;
use proptest::prelude::*;
use skipstone::Backend;
use skipstone::order::{Counts, GroupedMinMax, MinMax, Order};

use crate::arrays::{Maker, Type, number_types, read};
use crate::property::seeded;
use crate::twin::{self, Value};
use crate::{MODES, column, order};

fn check_end(found: Option<&Value>, rows: &[Value], end: Ordering, order: Order) {
    let allowed = twin::extremes(rows, end, order);
    assert!(
        found.map_or(allowed.is_empty(), |found| allowed.contains(found)),
        "{end:?}, {order:?}: {found:?} is not in {allowed:?}"
    );
}

fn counts_of(rows: &[Value]) -> Counts {
    let count = |test: fn(&&Value) -> bool| rows.iter().filter(test).count() as u64;
    Counts { nulls: count(|row| **row == Value::Null), nans: count(|row| row.is_nan()) }
}

pub fn check(state: &MinMax, rows: &[Value], order: Order) {
    for (found, end) in [(state.min(), Ordering::Less), (state.max(), Ordering::Greater)] {
        check_end(found.unwrap().map(|array| read(&array).remove(0)).as_ref(), rows, end, order);
    }
    assert_eq!(state.counts().unwrap(), counts_of(rows));
}

fn shuffle<T>(items: &mut [T], maker: &mut Maker) {
    (1..items.len()).for_each(|last| items.swap(last, maker.random.below(last + 1)));
}

fn random_order(maker: &mut Maker) -> Order {
    Order { ignore_nans: maker.random.below(3) == 0, ..order(*maker.random.pick(&MODES)) }
}

/// Takes the rows in batches of random encodings, and merges a random tree of states.
fn aggregate(maker: &mut Maker, of: &Type, empty: &MinMax, rows: &[Value]) -> MinMax {
    let (mut state, (first, second)) = (empty.clone(), rows.split_at(maker.random.below(rows.len() + 1)));
    state.update(&column(&maker.array(of, first))).unwrap();
    match maker.random.below(if second.is_empty() { 1 } else { 3 }) {
        0 => state.update(&column(&maker.array(of, second))),
        1 => state.merge(&aggregate(maker, of, empty, second)),
        _ => state.merge_serialized(&aggregate(maker, of, empty, second).serialize().unwrap()),
    }
    .unwrap();
    state
}

fn check_random_column(maker: &mut Maker, of: &Type, len: usize) {
    let (mut rows, order) = (maker.values(of, len), random_order(maker));
    let array = maker.array(of, &rows);
    let empty = MinMax::new(array.data_type(), order).unwrap();
    let mut whole = empty.clone();
    whole.update(&column(&array)).unwrap();
    check(&whole, &rows, order);
    assert!(whole.min().unwrap().is_none_or(|min| min.data_type() == array.data_type() && min.len() == 1));
    for backend in Backend::available() {
        match maker.random.below(3) {
            0 => rows.sort_by(|a, b| twin::order(a, b, Default::default()).unwrap()),
            1 => rows.reverse(),
            _ => shuffle(&mut rows, maker),
        }
        let state = aggregate(maker, of, &empty.clone().with_backend(backend), &rows);
        assert_eq!(state.serialize().unwrap(), whole.serialize().unwrap(), "{backend}, {order:?}, {rows:?}");
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn any_order_split_and_merge_tree_gives_the_definitions_answer(seed: u64) {
        let mut maker = Maker::new(seed);
        let (of, len) = (maker.any_type(3, false), *maker.random.pick(&[0, 1, 2, 3, 5, 64, 65, 200]));
        check_random_column(&mut maker, &of, len);
    }

    #[test]
    fn each_group_gets_the_answer_for_its_own_rows(seed: u64) {
        let mut maker = Maker::new(seed);
        let (of, order, group_count) = (maker.any_type(2, false), random_order(&mut maker), 1 + maker.random.below(20));
        // Results of these types could outgrow a dictionary's narrow indices.
        maker.encodes = false;
        let data_type = maker.array(&of, &[]).data_type().clone();
        maker.encodes = true;
        let backend = *maker.random.pick(&Backend::available().collect::<Vec<_>>());
        let empty = GroupedMinMax::new(&data_type, order).unwrap().with_backend(backend);
        let (mut total, mut rows_of) = (empty.clone(), vec![Vec::new(); group_count]);
        for _ in 0..4 {
            let rows = maker.values(&of, 70);
            let (array, groups) = (maker.array(&of, &rows), rows.iter().map(|_| maker.random.below(group_count) as u32));
            let groups: Vec<_> = groups.collect();
            let (mut partial, mut into) = (empty.clone(), (0..group_count as u32).collect::<Vec<_>>());
            partial.update(&column(&array), &groups).unwrap();
            partial.grow(group_count).unwrap();
            match maker.random.below(3) {
                0 => total.update(&column(&array), &groups),
                1 => total.merge_serialized(&partial.serialize().unwrap(), None),
                _ => {
                    into.fill_with(|| maker.random.below(group_count) as u32);
                    total.merge(&partial, Some(&into))
                }
            }.unwrap();
            rows.into_iter().zip(groups).for_each(|(row, group)| rows_of[into[group as usize] as usize].push(row));
        }
        total.grow(group_count).unwrap();
        for (found, end) in [(total.min().unwrap(), Ordering::Less), (total.max().unwrap(), Ordering::Greater)] {
            for ((value, is_unknown), rows) in read(&found.values).iter().zip(&found.indeterminate).zip(&rows_of) {
                check_end((!is_unknown).then_some(value), rows, end, order);
                assert!(!is_unknown || *value == Value::Null);
            }
        }
        assert_eq!(total.counts().unwrap(), rows_of.iter().map(|rows| counts_of(rows)).collect::<Vec<_>>());
    }
}

#[test]
fn long_columns_of_each_flat_type_match_the_twin() {
    let types = number_types().into_iter().map(Type::Number).chain([Type::Bytes(None), Type::Bytes(Some(9))]);
    for (number, of) in types.enumerate() {
        for round in 0..if matches!(of, Type::Bytes(_)) { 20 } else { 5 } {
            check_random_column(&mut Maker::new(number as u64 * 100 + round), &of, 8192 + 61 * round as usize);
        }
    }
}

#[test]
fn a_best_that_is_beaten_batch_after_batch_survives_the_clearing_of_the_others() {
    let (of, mut maker) = (Type::list(Type::Bytes(None)), Maker::new(1));
    let rows: Vec<_> = (0..2000_u32).map(|row| Value::List(vec![Value::Bytes(row.to_be_bytes().repeat(20))])).collect();
    let mut state = MinMax::new(maker.array(&of, &[]).data_type(), Order::default()).unwrap();
    rows.chunks(1).for_each(|row| state.update(&column(&maker.array(&of, row))).unwrap());
    check(&state, &rows, Order::default());
}

/// The states of a multiset are those of any row added to, or any two states merged from, its parts. If every smaller
/// multiset has one state, checking each split in two therefore covers every order and every merge tree.
fn check_every_multiset(of: &Type, values: &[Value], most_rows: usize) {
    let mut maker = Maker::new(0);
    maker.encodes = false;
    let arrays: Vec<_> = values.iter().map(|value| maker.array(of, std::slice::from_ref(value))).collect();
    for order in MODES.map(order) {
        let empty = MinMax::new(arrays[0].data_type(), order).unwrap();
        let (mut states, mut level) = (BTreeMap::from([(Vec::new(), empty.clone())]), vec![Vec::<usize>::new()]);
        for size in 1..=most_rows {
            let grow = |set: &Vec<usize>| {
                let set = set.clone();
                (set.last().copied().unwrap_or(0)..values.len()).map(move |next| [&set[..], &[next]].concat())
            };
            level = level.iter().flat_map(grow).collect();
            for set in &level {
                let rows: Vec<_> = set.iter().map(|&value| values[value].clone()).collect();
                let mut whole = empty.clone();
                whole.update(&column(&maker.array(of, &rows))).unwrap();
                check(&whole, &rows, order);
                let part =
                    |mask: u32| (0..size).filter(|row| mask >> row & 1 != 0).map(|row| set[row]).collect::<Vec<_>>();
                let splits: BTreeSet<_> = (1..(1 << size) - 1).map(|mask| (part(mask), part(!mask))).collect();
                for (first, second) in splits {
                    let mut merged = [states[&first].clone(), states[&first].clone()];
                    merged[0].merge(&states[&second]).unwrap();
                    second.iter().for_each(|&value| merged[1].update(&column(&arrays[value])).unwrap());
                    for merged in merged {
                        assert_eq!(merged.serialize().unwrap(), whole.serialize().unwrap(), "{rows:?}, {order:?}");
                    }
                }
                states.insert(set.clone(), whole);
            }
        }
    }
}

/// Every list of up to two of these items.
fn short_lists(items: &[Value]) -> Vec<Value> {
    let pairs = items.iter().flat_map(|a| items.iter().map(|b| vec![a.clone(), b.clone()]));
    [vec![]].into_iter().chain(items.iter().map(|item| vec![item.clone()])).chain(pairs).map(Value::List).collect()
}

#[test]
fn every_small_multiset_of_lists_has_one_state() {
    let items = [Value::Null, Value::Integer(0.into()), Value::Integer(1.into())];
    check_every_multiset(&Type::list(Type::Number(DataType::Int64)), &short_lists(&items), 4);
}

#[test]
fn every_small_multiset_of_zeros_and_nans_has_one_state() {
    let items = [0.0, -0.0, f64::NAN, -f64::NAN].map(|float| Value::Float(float.to_bits()));
    let float = Type::Number(DataType::Float64);
    check_every_multiset(&float, &[&items[..], &[Value::Null]].concat(), 4);
    check_every_multiset(&Type::list(float), &short_lists(&[&items[..3], &[Value::Null]].concat()), 3);
}

#[test]
fn every_small_multiset_of_structs_of_lists_has_one_state() {
    let (zero, number) = (Value::Integer(0.into()), Type::Number(DataType::Int8));
    let lists = [&short_lists(&[Value::Null, zero.clone()])[..4], &[Value::Null]].concat();
    let seconds = [Value::Null, zero, Value::Integer(1.into())];
    let pairs =
        lists.iter().flat_map(|list| seconds.iter().map(|second| Value::Struct(vec![list.clone(), second.clone()])));
    check_every_multiset(&Type::Struct(vec![Type::list(number.clone()), number]), &pairs.collect::<Vec<_>>(), 3);
}

#[test]
fn picked_groups_keep_their_extremes_and_whether_those_are_decided() {
    use arrow_array::ListArray;
    use arrow_array::types::Int64Type;
    use skipstone::order::{Column, GroupedMinMax, NestedNulls, Order};

    let lists =
        |rows: &[Option<i64>]| ListArray::from_iter_primitive::<Int64Type, _, _>(rows.iter().map(|&item| Some([item])));
    let order = Order { nested_nulls: NestedNulls::Indeterminate, ..Order::default() };
    let mut grouped = GroupedMinMax::new(arrow_array::Array::data_type(&lists(&[])), order).unwrap();
    for (rows, group) in [([Some(5), Some(3)], 2), ([None, Some(1)], 1), ([Some(9), Some(4)], 2)] {
        grouped.update(&Column::from_arrow(&lists(&rows)).unwrap(), &[group; 2]).unwrap();
    }
    let least = grouped.pick(&[2, 1, 0, 2]).unwrap().min().unwrap();
    let expected = ListArray::from_iter_primitive::<Int64Type, _, _>([Some([Some(3)]), None, None, Some([Some(3)])]);
    assert_eq!(
        (&*least.values, Vec::from_iter(&least.indeterminate)),
        (&expected as &dyn arrow_array::Array, vec![false, true, false, false])
    );
    assert!(grouped.pick(&[3]).is_err());
}
