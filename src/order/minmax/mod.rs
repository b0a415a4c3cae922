//! The minimum and maximum, with the same bits for any order of rows, split into batches and tree of merges.

mod contest;
mod export;
mod flat;
mod grouped;
mod heat;
mod numbers;
mod partial;
mod store;
mod weights;

use arrow_array::ArrayRef;
use arrow_schema::DataType;

pub(crate) use self::grouped::{Extreme, Finished};
pub use self::grouped::{Extremes, GroupedMinMax};
use super::rules::Outcome;
use super::{Column, NestedNulls, Order, Type};
use crate::Result;
use crate::keys::Scalar;
use crate::simd::{Backend, Block};

/// How many rows were null, and how many NaN. Those inside lists and structs are not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// The null rows, which min and max ignore.
    pub nulls: u64,
    /// The NaN rows.
    pub nans: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    Min,
    Max,
}

impl End {
    /// In the indeterminate mode a null ranks towards the end that is sought, so that it is never passed over.
    #[inline(always)]
    fn ranking(self, nulls: NestedNulls) -> NestedNulls {
        match (nulls, self) {
            (NestedNulls::Indeterminate, Self::Min) => NestedNulls::Lowest,
            (NestedNulls::Indeterminate, Self::Max) => NestedNulls::Highest,
            (definite, _) => definite,
        }
    }

    #[inline(always)]
    fn losing(self) -> Outcome {
        if self == Self::Min { Outcome::Greater } else { Outcome::Less }
    }

    /// Complements prefixes for the maximum, so that at either end the lowest wins.
    #[inline(always)]
    fn towards(self, prefixes: Block) -> Block {
        if self == Self::Max { Block::from_words(|lane| !prefixes.0[lane]) } else { prefixes }
    }
}

const ENDS: [End; 2] = [End::Min, End::Max];

/// The minimum and maximum of all the rows that it is given. Any failure to take rows poisons it.
#[derive(Clone, Debug)]
pub struct MinMax(pub(crate) GroupedMinMax);

impl MinMax {
    /// Takes columns of this type in any encoding, and gives results of exactly this type.
    pub fn new(data_type: &DataType, order: Order) -> Result<Self> {
        GroupedMinMax::new(data_type, order).and_then(Self::of_one_group)
    }

    /// For flat columns of this one's type, whose ends are read with [`flat_end`](Self::flat_end).
    pub(crate) fn of_flat(like: &Column, order: Order) -> Result<Self> {
        GroupedMinMax::with_result_type(like.value_type.clone(), DataType::Null, order).and_then(Self::of_one_group)
    }

    /// Calls `read` with a flat column's minimum or maximum, if there is a value.
    pub(crate) fn flat_end<T>(&self, end: End, read: impl FnOnce(Scalar) -> T) -> Result<Option<T>> {
        let (store, _) = self.0.copy_end(end)?;
        let (Type::Flat(encoding, _), Some(bytes)) = (&self.0.value_type, store.only_value()) else { return Ok(None) };
        Ok(Some(read(encoding.decode(bytes))))
    }

    pub(crate) fn of_one_group(mut groups: GroupedMinMax) -> Result<Self> {
        groups.grow(1)?;
        Ok(Self(groups))
    }

    /// Runs this aggregate's kernels on `backend` instead of the active one.
    pub fn with_backend(self, backend: Backend) -> Self {
        Self(self.0.with_backend(backend))
    }

    /// Takes every row.
    pub fn update(&mut self, column: &Column) -> Result<()> {
        self.0.update_one_group(column)
    }

    /// Takes the rows that `other` has taken. It has the same type and options.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.0.merge(&other.0, Some(&[0]))
    }

    /// The partial state. Its bytes depend only on the type, the options and the rows taken.
    pub fn serialize(&self) -> Result<Vec<u8>> {
        self.0.serialize()
    }

    /// As [`merge`](Self::merge), from a serialised state.
    pub fn merge_serialized(&mut self, bytes: &[u8]) -> Result<()> {
        self.0.merge_serialized(bytes, Some(&[0]))
    }

    /// The minimum as an array of one row, which is null if there was no value. `None` if it is indeterminate.
    pub fn min(&self) -> Result<Option<ArrayRef>> {
        self.0.min().map(Extremes::only)
    }

    /// As [`min`](Self::min), for the maximum.
    pub fn max(&self) -> Result<Option<ArrayRef>> {
        self.0.max().map(Extremes::only)
    }

    /// The nulls and NaNs so far.
    pub fn counts(&self) -> Result<Counts> {
        Ok(self.0.counts()?[0])
    }
}
