//! Min and max, and the comparator, against arrow-rs.

mod arrays;

use std::hint::black_box;
use std::ptr::{null, null_mut};

use arrow_arith::aggregate;
use arrow_array::cast::AsArray;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, to_ffi};
use arrow_array::{Array, ArrayRef, BooleanArray, Datum, Scalar, downcast_primitive_array};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_ord::ord::{DynComparator, make_comparator};
use arrow_schema::{DataType, SortOptions};
use skipstone::ffi::*;

use self::arrays::{Maker, Shape};
use crate::library::{c_function, ok};
use crate::race::{Race, Side, Time};
use crate::random::Random;
use crate::report::{Report, Target};

const SIZES: [(usize, &str); 2] = [(32_768, "32 thousand"), (8 << 20, "8 million")];
const NUMBERS: [&str; 6] = ["int8", "int32", "int64", "float32", "float64", "decimal128"];
const STRINGS: [&str; 2] = ["string", "string view"];
const NESTED: [&str; 3] = ["list<int64>", "list<string>", "struct"];

pub fn run(report: &mut Report) {
    for (len, size) in SIZES {
        for type_name in NUMBERS.into_iter().chain(STRINGS).chain(["dictionary"]).chain(NESTED) {
            let shapes = match type_name {
                "int64" => &[Shape::Random, Shape::Sorted][..],
                _ if STRINGS.contains(&type_name) || NESTED.contains(&type_name) => {
                    &[Shape::Random, Shape::Sorted, Shape::SharedPrefix]
                }
                _ => &[Shape::Random],
            };
            for &shape in shapes {
                // Sixteen strings a row would not leave memory for the rest.
                let len =
                    if (type_name, shape) == ("list<string>", Shape::SharedPrefix) { len.min(2 << 20) } else { len };
                let size = if len == 2 << 20 { "2 million" } else { size };
                let what = format!("{type_name}{}, {size}", shape.suffix());
                if report.wants(&format!("order {what}")) {
                    race_one_kind(report, &what, type_name, len, shape);
                }
            }
        }
    }
    for type_name in ["int64", "string", "list<int64>", "struct"] {
        let long = (type_name == "string").then_some((Shape::Long, SIZES[0]));
        let unusual = [(Shape::Random, (16, "16 rows")), (Shape::AllEqual, SIZES[0]), (Shape::AllNull, SIZES[0])];
        for (shape, (len, size)) in unusual.into_iter().chain(long) {
            let what = format!("{type_name}{}, {size}", shape.suffix());
            if report.wants(&format!("order unusual {what}")) {
                race_unusual(report, &what, [5, 6].map(|seed| Maker(Random::new(seed)).array(type_name, len, shape)));
            }
        }
    }
}

fn race_unusual(report: &mut Report, what: &str, [left, right]: [ArrayRef; 2]) {
    report.add(&format!("Min and max, {what}"), &race_min_max(&left), Target::Ratio(1.0));
    for (comparison, sign) in [(SKS_LESS, '<'), (SKS_EQUAL, '=')] {
        report.add(&format!("`{sign}`, {what}"), &race_comparison(&left, comparison, &right), Target::Ratio(1.0));
    }
}

fn race_one_kind(report: &mut Report, what: &str, type_name: &str, len: usize, shape: Shape) {
    let mut maker = Maker(Random::new(5));
    let (left, right) = (maker.array(type_name, len, shape), maker.array(type_name, len, shape));
    let is_nested = NESTED.contains(&type_name);
    let unless_defeated = |target| if shape == Shape::Random { target } else { Target::Ratio(1.0) };
    let min_max_target = match type_name {
        "dictionary" => Target::None,
        _ if is_nested => Target::Ratio(3.0),
        _ if STRINGS.contains(&type_name) => Target::Ratio(2.0),
        _ => Target::Ratio(2.5),
    };
    report.add(&format!("Min and max, {what}"), &race_min_max(&left), unless_defeated(min_max_target));

    let target = unless_defeated(if is_nested { Target::Ratio(2.0) } else { Target::RatioOrLimit(2.0) });
    let constant = right.slice((len / 2..).find(|&row| right.is_valid(row)).unwrap(), 1);
    for (comparison, sign) in [(SKS_LESS, '<'), (SKS_EQUAL, '=')] {
        report.add(&format!("`{sign}`, {what}"), &race_comparison(&left, comparison, &right), target);
        if shape == Shape::Random {
            report.add(&format!("`{sign}` constant, {what}"), &race_comparison(&left, comparison, &constant), target);
        }
    }
    if shape == Shape::Random && !NUMBERS.contains(&type_name) {
        let half_equal = maker.mix(&left, &right);
        report.add(
            &format!("`=`, half equal, {what}"),
            &race_comparison(&left, SKS_EQUAL, &half_equal),
            Target::Ratio(1.0),
        );
    }
    if shape == Shape::Random && len == SIZES[0].0 && matches!(type_name, "int64" | "string" | "list<int64>" | "struct")
    {
        report.add(&format!("Sort, {what}"), &race_sort(&left), Target::None);
    }
}

fn peer_comparator(left: &dyn Array, right: &dyn Array) -> DynComparator {
    make_comparator(left, right, SortOptions { descending: false, nulls_first: false }).unwrap()
}

struct Exported(FFI_ArrowArray, FFI_ArrowSchema);

impl Exported {
    fn new(array: &dyn Array) -> Self {
        let (array, schema) = to_ffi(&array.to_data()).unwrap();
        Self(array, schema)
    }

    fn keys(&self) -> sks_keys {
        let (arrow_array, arrow_schema) = ((&raw const self.0).cast(), (&raw const self.1).cast());
        sks_keys { r#type: SKS_KEY_ARROW, count: self.0.len(), arrow_array, arrow_schema, ..Default::default() }
    }
}

/// Ours runs from a new aggregate to both results.
fn race_min_max(array: &ArrayRef) -> Vec<Time> {
    let (exported, mut race) = (Exported::new(array), Race::default());
    // SAFETY: every pointer is valid, and each handle is freed once.
    unsafe {
        let (new, update) = (c_function!(sks_minmax_new(_, _, _, _)), c_function!(sks_minmax_update(_, _, _)));
        let (ends, free) = (
            [c_function!(sks_minmax_min(_, _, _)), c_function!(sks_minmax_max(_, _, _))],
            c_function!(sks_minmax_free(_)),
        );
        race.enter(Side::Ours, "", move || {
            let (keys, mut state) = (exported.keys(), null_mut());
            ok(new(keys.arrow_schema, null(), &mut state, null_mut()));
            ok(update(state, keys.arrow_array, null_mut()));
            for end in ends {
                let mut result = FFI_ArrowArray::empty();
                ok(end(state, (&raw mut result).cast(), null_mut()));
            }
            free(state);
        });
    }
    let array = array.as_ref();
    if array.data_type().is_nested() || matches!(array.data_type(), DataType::Dictionary(..)) {
        let valid = array.nulls().cloned().unwrap_or_else(|| NullBuffer::new_valid(array.len()));
        race.enter(Side::Peer, "make_comparator", move || {
            let (compare, mut rows) = (peer_comparator(array, array), valid.valid_indices());
            let Some(first) = rows.next() else { return };
            black_box(rows.fold((first, first), |(min, max), row| match compare(row, min) {
                std::cmp::Ordering::Less => (row, max),
                _ => (min, if compare(row, max).is_gt() { row } else { max }),
            }));
        });
    } else {
        race.enter(Side::Peer, "arrow-arith", || {
            let array = black_box(array);
            downcast_primitive_array!(
                array => _ = black_box((aggregate::min(array), aggregate::max(array))),
                DataType::Utf8 => _ = black_box((aggregate::min_string(array.as_string::<i32>()), aggregate::max_string(array.as_string::<i32>()))),
                _ => _ = black_box((aggregate::min_string_view(array.as_string_view()), aggregate::max_string_view(array.as_string_view()))),
            );
        });
    }
    race.run(array.len())
}

/// Both sides allocate their result.
fn race_comparison(left: &ArrayRef, comparison: u32, right: &ArrayRef) -> Vec<Time> {
    let (len, is_constant, mut race) = (left.len(), right.len() == 1, Race::default());
    let exported = [left, right].map(|array| Exported::new(array));
    // SAFETY: every pointer is valid, and the bitmaps have room.
    unsafe {
        let compare = c_function!(sks_compare(_, _, _, _, _, _, _));
        race.enter(Side::Ours, "", move || {
            let [mut values, mut validity] = [(); 2].map(|()| Vec::<u8>::with_capacity(len.div_ceil(8)));
            let [left, right] = exported.each_ref().map(Exported::keys);
            ok(compare(&left, comparison, &right, null(), values.as_mut_ptr(), validity.as_mut_ptr(), null_mut()));
        });
    }
    if left.data_type().is_nested() {
        race.enter(Side::Peer, "make_comparator", move || {
            let (compare, step) = (peer_comparator(left, right), usize::from(!is_constant));
            let values = match comparison {
                SKS_LESS => BooleanBuffer::collect_bool(len, |row| compare(row, row * step).is_lt()),
                _ => BooleanBuffer::collect_bool(len, |row| compare(row, row * step).is_eq()),
            };
            black_box(BooleanArray::new(
                values,
                NullBuffer::union(left.nulls(), right.nulls().filter(|_| !is_constant)),
            ));
        });
        return race.run(len);
    }
    race.enter(Side::Peer, "arrow-ord", move || {
        let kernel = if comparison == SKS_LESS { arrow_ord::cmp::lt } else { arrow_ord::cmp::eq };
        let right: &dyn Datum = if is_constant { &Scalar::new(right) } else { right };
        black_box(kernel(left, right).unwrap());
    });
    // Reading what has to be read: all but the bytes of strings, which only ordering plain strings is sure to need.
    let buffers = |array: &ArrayRef| {
        let (data, reads_strings) = (array.to_data(), *array.data_type() == DataType::Utf8 && comparison == SKS_LESS);
        let needed = data.buffers()[..1 + usize::from(reads_strings)].iter();
        needed.chain(data.nulls().map(NullBuffer::buffer)).cloned().collect::<Vec<_>>()
    };
    let pairs: Vec<_> = buffers(left).into_iter().zip(buffers(if is_constant { left } else { right })).collect();
    race.enter(Side::Limit, "", move || {
        for (a, b) in black_box(&pairs) {
            let [a, b] = [a, b].map(|buffer| buffer.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word)));
            black_box(if is_constant {
                a.fold(0, |all, a| all | a)
            } else {
                a.zip(b).fold(0, |all, (a, b)| all | a ^ b)
            });
        }
    });
    race.run(len)
}

/// Rust's unstable sort of row numbers, with either comparator.
fn race_sort(array: &ArrayRef) -> Vec<Time> {
    let (exported, mut race) = (Exported::new(array), Race::default());
    let rows = || (0..array.len()).collect::<Vec<_>>();
    // SAFETY: every pointer is valid, and each handle is freed once.
    unsafe {
        let (new, free) = (c_function!(sks_row_comparator_new(_, _, _, _, _)), c_function!(sks_row_comparator_free(_)));
        let compare = c_function!(sks_row_comparator_compare(_, _, _));
        race.enter(Side::Ours, "", move || {
            let mut comparator = null_mut();
            ok(new(&exported.keys(), &exported.keys(), null(), &mut comparator, null_mut()));
            black_box(rows()).sort_unstable_by(|&a, &b| compare(comparator, a, b).cmp(&0));
            free(comparator);
        });
    }
    race.enter(Side::Peer, "make_comparator", move || {
        let compare = peer_comparator(array, array);
        black_box(rows()).sort_unstable_by(|&a, &b| compare(a, b));
    });
    race.run(array.len())
}
