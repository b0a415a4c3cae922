//! A condition fitted to a column's type, and whether a zone's bounds let a row satisfy it.
//!
//! A zone is kept if a row could, under any engine's reading of the literals, and whether NaN is greatest or, as in
//! IEEE 754, compares false with everything.

use super::reading::Reading;
use super::{ColumnType, Comparison, Condition, Literal, Pattern, Test, Value};
use crate::Result;
use crate::error::fail;

/// What is known of one column in one zone. Values are [sort keys](Value::sort_key).
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Bounds<'a> {
    pub may_have_nulls: bool,
    pub may_have_nans: bool,
    /// Values that are neither null nor NaN. The fields below are about those.
    pub may_have_values: bool,
    pub min: Option<&'a [u8]>,
    pub max: Option<&'a [u8]>,
    /// Every one of them.
    pub values: Option<ValueSet<'a>>,
}

/// Sort keys, each after its length as a varint.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ValueSet<'a>(pub &'a [u8]);

impl ValueSet<'_> {
    /// Bytes that make no sense count as a value that passes.
    fn any(mut self, test: impl Fn(&[u8]) -> bool) -> bool {
        while !self.0.is_empty() {
            if crate::varint::read_bytes(&mut self.0).is_none_or(&test) {
                return true;
            }
        }
        false
    }
}

impl<'a> Bounds<'a> {
    /// Every row has this value, or is null.
    #[cfg(feature = "parquet")]
    pub fn of_constant(sort_key: Option<&'a [u8]>) -> Self {
        let (may_have_nulls, may_have_values) = (sort_key.is_none(), sort_key.is_some());
        Self { may_have_nulls, may_have_values, min: sort_key, max: sort_key, ..Self::default() }
    }

    /// Whether a sort key is neither below the minimum nor above the maximum.
    pub fn surround(&self, key: &[u8]) -> bool {
        self.min.is_none_or(|min| min <= key) && self.max.is_none_or(|max| key <= max)
    }

    fn only_value(&self) -> Option<&'a [u8]> {
        self.min.filter(|_| self.min == self.max)
    }
}

pub(crate) struct Fitted {
    pub(super) wanted: bool,
    pub(super) kind: Kind,
}

pub(super) enum Kind {
    /// No row gives the wanted answer, as when the literal is NULL.
    Never,
    /// Bounds prove nothing, and rows cannot be judged.
    Undecidable,
    IsNull,
    /// Only an empty list is known not to contain NULL.
    IsEmpty,
    In(KeySet),
    /// Under each reading, ours first, the comparison that gives the wanted answer.
    Compare(Vec<Limit>),
    Like(Pattern),
}

pub(super) struct Limit {
    pub comparison: Comparison,
    pub value: Value,
    sort_key: Vec<u8>,
}

#[derive(Default)]
pub(super) struct KeySet {
    /// What equals a literal as we read them.
    pub ours: Vec<Value>,
    /// A zero and a NaN, if those are among ours. Each can be stored in several ways.
    pub of_many_forms: Vec<Value>,
    #[cfg(feature = "parquet")]
    pub stored: super::rows::StoredKeys,
    /// The sort keys, in order, of what does under some reading, and of what does under all.
    possible: Vec<Vec<u8>>,
    certain: Vec<Vec<u8>>,
    has_nan: bool,
    hashes: Vec<u64>,
    /// A list without the value is not ruled out by the bounds of all the lists' items.
    is_of_items: bool,
}

impl Fitted {
    pub(super) fn new(Condition { column, test, wanted, .. }: &Condition, column_type: ColumnType) -> Result<Self> {
        let literals = match test {
            Test::In(literals) => &literals[..],
            Test::Compare(_, literal) | Test::Contains(_, literal) => std::slice::from_ref(literal),
            Test::IsNull | Test::Like(_) => &[],
        };
        let is_ordered = !matches!(column_type, ColumnType::Hashes | ColumnType::Opaque);
        let kind = match test {
            Test::IsNull => Kind::IsNull,
            Test::Contains(_, Literal::Null) if !wanted => Kind::IsEmpty,
            _ if literals == [Literal::Null] => Kind::Never,
            Test::In(_) | Test::Contains(..) if literals.iter().all(|literal| column_type.can_judge(literal)) => {
                let keys = KeySet {
                    is_of_items: matches!(test, Test::Contains(..)),
                    ..KeySet::new(literals, column, column_type)?
                };
                if !wanted && literals.contains(&Literal::Null) { Kind::Never } else { Kind::In(keys) }
            }
            Test::Compare(comparison, literal) if is_ordered => {
                let comparison = if *wanted { *comparison } else { comparison.negated() };
                Kind::Compare(
                    literal
                        .readings(column, column_type)?
                        .into_iter()
                        .map(|reading| Limit::new(comparison, reading))
                        .collect(),
                )
            }
            Test::Like(pattern) if matches!(column_type, ColumnType::Bytes | ColumnType::Binary) => {
                Kind::Like(pattern.clone())
            }
            Test::Like(_) if is_ordered => {
                fail!(Invalid, "LIKE does not fit the {column_type} column {column:?}: it takes strings")
            }
            _ => Kind::Undecidable,
        };
        Ok(Self { wanted: *wanted, kind })
    }

    /// The hashes of the keys of which a matching row holds one, if the condition is of that kind.
    pub fn sought_hashes(&self) -> Option<&[u64]> {
        match &self.kind {
            Kind::In(keys) if self.wanted => Some(&keys.hashes),
            _ => None,
        }
    }

    /// Whether a row of the zone may give the wanted answer.
    pub fn admits(&self, zone: &Bounds) -> bool {
        let (wanted, &Bounds { may_have_nans: nans, may_have_values: values, .. }) = (self.wanted, zone);
        match &self.kind {
            Kind::Never => false,
            Kind::Undecidable | Kind::IsEmpty => true,
            Kind::IsNull if wanted => zone.may_have_nulls,
            Kind::IsNull => values || nans,
            Kind::In(keys) if wanted => (nans && keys.has_nan) || (values && keys.may_meet(zone)),
            Kind::In(keys) => keys.is_of_items || nans || (values && keys.may_miss(zone)),
            Kind::Compare(limits) => limits.iter().any(|limit| limit.admits(zone, wanted)),
            Kind::Like(pattern) => values && like_admits(pattern, zone, wanted),
        }
    }
}

impl KeySet {
    fn new(literals: &[Literal], column: &str, column_type: ColumnType) -> Result<Self> {
        let mut keys = Self::default();
        for literal in literals {
            let readings = literal.readings(column, column_type)?;
            let is_agreed = readings.len() == 1;
            for Reading { value, is_ours, .. } in readings.into_iter().filter(|reading| !reading.is_above) {
                keys.hashes.push(value.native_hash());
                keys.has_nan |= value.is_nan();
                keys.possible.extend((!value.is_nan()).then(|| value.sort_key()));
                keys.certain.extend((!value.is_nan() && is_agreed).then(|| value.sort_key()));
                keys.ours.extend(is_ours.then_some(value));
            }
        }
        let zero = keys.ours.iter().find(|key| **key == Value::Float(0.0));
        keys.of_many_forms = zero.into_iter().chain(keys.ours.iter().find(|key| key.is_nan())).cloned().collect();
        keys.possible.sort_unstable();
        keys.certain.sort_unstable();
        Ok(keys)
    }

    fn may_meet(&self, zone: &Bounds) -> bool {
        let from_min = &self.possible[self.possible.partition_point(|key| zone.min.is_some_and(|min| **key < *min))..];
        from_min.first().is_some_and(|key| zone.max.is_none_or(|max| **key <= *max))
            && zone.values.is_none_or(|values| values.any(|value| has(from_min, value)))
    }

    fn may_miss(&self, zone: &Bounds) -> bool {
        match zone.values {
            Some(values) => values.any(|value| !has(&self.certain, value)),
            None => zone.only_value().is_none_or(|value| !has(&self.certain, value)),
        }
    }
}

fn has(sorted: &[Vec<u8>], wanted: &[u8]) -> bool {
    sorted.binary_search_by(|key| (**key).cmp(wanted)).is_ok()
}

impl Limit {
    fn new(comparison: Comparison, Reading { value, is_above, .. }: Reading) -> Self {
        let comparison = match comparison {
            Comparison::Less if is_above => Comparison::LessOrEqual,
            Comparison::GreaterOrEqual if is_above => Comparison::Greater,
            other => other,
        };
        Self { comparison, sort_key: value.sort_key(), value }
    }

    fn admits(&self, zone: &Bounds, wanted: bool) -> bool {
        use Comparison::*;

        let (key, is_nan) = (&self.sort_key[..], self.value.is_nan());
        // Under IEEE 754 the test as it was written is false for any NaN.
        let by_nans = !wanted
            || if is_nan {
                matches!(self.comparison, LessOrEqual | GreaterOrEqual)
            } else {
                matches!(self.comparison, Greater | GreaterOrEqual)
            };
        let by_values = match self.comparison {
            _ if is_nan => !wanted || matches!(self.comparison, Less | LessOrEqual),
            Less => zone.min.is_none_or(|min| min < key),
            LessOrEqual => zone.min.is_none_or(|min| min <= key),
            Greater => zone.max.is_none_or(|max| max > key),
            _ => zone.max.is_none_or(|max| max >= key),
        };
        (zone.may_have_nans && by_nans) || (zone.may_have_values && by_values)
    }
}

fn like_admits(pattern: &Pattern, zone: &Bounds, wanted: bool) -> bool {
    let prefix = pattern.prefix();
    let starts_so = |bound: Option<&[u8]>| bound.is_some_and(|bound| bound.starts_with(prefix));
    match (zone.values, zone.only_value()) {
        (Some(values), _) => values.any(|value| pattern.may_answer(value, wanted)),
        (_, Some(value)) => pattern.may_answer(value, wanted),
        _ if wanted => {
            zone.max.is_none_or(|max| max >= prefix) && (starts_so(zone.min) || zone.min.is_none_or(|min| min < prefix))
        }
        _ => !(pattern.is_just_a_prefix() && starts_so(zone.min) && starts_so(zone.max)),
    }
}
