//! The order, written as plainly as it can be, over values that own their parts.

use std::cmp::Ordering;

use arrow_buffer::i256;
use skipstone::order::{Comparison, NestedNulls, Order};

/// `==` is identity, down to a float's bits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Null,
    Integer(i256),
    /// The bits of the double that it widens to.
    Float(u64),
    Bytes(Vec<u8>),
    List(Vec<Value>),
    Struct(Vec<Value>),
    Map(Vec<(Value, Value)>),
}

use Value::*;

impl Value {
    pub fn is_nan(&self) -> bool {
        matches!(self, Float(bits) if f64::from_bits(*bits).is_nan())
    }
}

/// `None` is unknown.
pub fn order(a: &Value, b: &Value, nulls: NestedNulls) -> Option<Ordering> {
    match (a, b) {
        (Null, _) | (_, Null) => match nulls {
            NestedNulls::Highest => Some((*a == Null).cmp(&(*b == Null))),
            NestedNulls::Lowest => Some((*b == Null).cmp(&(*a == Null))),
            NestedNulls::Indeterminate => None,
        },
        (Integer(a), Integer(b)) => Some(a.cmp(b)),
        (Float(x), Float(y)) => {
            f64::from_bits(*x).partial_cmp(&f64::from_bits(*y)).or(Some(a.is_nan().cmp(&b.is_nan())))
        }
        (Bytes(a), Bytes(b)) => Some(a.cmp(b)),
        (List(a), List(b)) | (Struct(a), Struct(b)) => {
            let mut parts = a.iter().zip(b).map(|(a, b)| order(a, b, nulls));
            parts.find(|part| *part != Some(Ordering::Equal)).unwrap_or(Some(a.len().cmp(&b.len())))
        }
        _ => panic!("{a:?} and {b:?} have no order"),
    }
}

pub fn equal(a: &Value, b: &Value, nulls: NestedNulls) -> Option<bool> {
    let all = |parts: Vec<Option<bool>>| {
        if parts.contains(&Some(false)) { Some(false) } else { parts.into_iter().try_fold(true, |_, part| part) }
    };
    match (a, b) {
        (List(a), List(b)) | (Struct(a), Struct(b)) => {
            all(a.iter().zip(b).map(|(a, b)| equal(a, b, nulls)).chain([Some(a.len() == b.len())]).collect())
        }
        (Map(a), Map(b)) => {
            let partner = |key| b.iter().find(|(other, _)| equal(key, other, NestedNulls::Highest) == Some(true));
            let values =
                a.iter().map(|(key, value)| partner(key).map_or(Some(false), |(_, other)| equal(value, other, nulls)));
            all(values.chain([Some(a.len() == b.len())]).collect())
        }
        _ => order(a, b, nulls).map(Ordering::is_eq),
    }
}

pub fn compare(a: &Value, comparison: Comparison, b: &Value, nulls: NestedNulls) -> Option<bool> {
    match comparison {
        Comparison::Distinct => equal(a, b, NestedNulls::Highest).map(|equal| !equal),
        Comparison::NotDistinct => equal(a, b, NestedNulls::Highest),
        _ if *a == Null || *b == Null => None,
        Comparison::Equal => equal(a, b, nulls),
        Comparison::NotEqual => equal(a, b, nulls).map(|equal| !equal),
        Comparison::Less => order(a, b, nulls).map(Ordering::is_lt),
        Comparison::LessOrEqual => order(a, b, nulls).map(Ordering::is_le),
        Comparison::Greater => order(a, b, nulls).map(Ordering::is_gt),
        Comparison::GreaterOrEqual => order(a, b, nulls).map(Ordering::is_ge),
    }
}

pub fn sort_order(a: &Value, b: &Value, options: Order) -> Option<Ordering> {
    if *a == Null || *b == Null {
        return order(a, b, if options.nulls_first { NestedNulls::Lowest } else { NestedNulls::Highest });
    }
    if options.descending { order(b, a, options.nested_nulls) } else { order(a, b, options.nested_nulls) }
}

/// The rows that are definitely no further from `end` than every other row. None means indeterminate.
pub fn extremes(rows: &[Value], end: Ordering, options: Order) -> Vec<Value> {
    let rows: Vec<_> = rows.iter().filter(|row| **row != Null && !(options.ignore_nans && row.is_nan())).collect();
    let wins = |i: usize| {
        let beats =
            |j: usize| order(rows[i], rows[j], options.nested_nulls).is_some_and(|found| found != end.reverse());
        (0..rows.len()).all(|j| i == j || beats(j))
    };
    let Some(winner) = (0..rows.len()).find(|&i| wins(i)) else {
        return if rows.is_empty() { vec![Null] } else { vec![] };
    };
    let ties = rows.iter().filter(|row| order(row, rows[winner], NestedNulls::Highest) == Some(Ordering::Equal));
    ties.map(|row| Value::clone(row)).collect()
}
