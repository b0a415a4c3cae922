//! Borrowed columns of keys, and their hashes.

mod arrow;
mod class;
mod foreign;
mod hash;
mod kernel;
mod rows;
mod scalar;
mod single;
mod strings;
mod values;

use std::ops::Range;

use zerocopy::IntoBytes;

pub(crate) use arrow::number_layout;
pub use class::{Domain, KeyClass, Unit};
pub use foreign::DuckDbString;
pub(crate) use foreign::ForeignBuffers;
pub use hash::Hashing;
pub(crate) use hash::hash_wide_integer;
pub(crate) use kernel::{HashKeys, Nulls, Words};
pub use scalar::Scalar;
pub use single::{FixedKey, Key, ReadyHash};
pub(crate) use values::{Encoding, Values, ViewBuffers};

pub use crate::bits::Bits;
use crate::error::ensure;
use crate::simd::{Backend, Batch};
use crate::{Error, Result};

/// The longest string that Arrow views and DuckDB strings keep in place.
const INLINE_BYTES: usize = 12;

/// One borrowed column of keys, which every filter takes.
///
/// A slice of numbers or [`ReadyHash`]es converts with `From`. A null key is never inserted and never matches.
#[derive(Clone, Copy, Debug)]
pub struct Keys<'a> {
    pub(crate) values: Values<'a>,
    len: usize,
    pub(crate) validity: Option<Bits<'a>>,
    /// If present, the keys are numbers of `values`.
    pub(crate) dictionary: Option<Dictionary<'a>>,
    pub(crate) unit: Unit,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Dictionary<'a> {
    /// Integers of `width` bytes, one for each key.
    pub indices: &'a [u8],
    pub width: u8,
    pub signed: bool,
    pub value_count: usize,
    pub value_validity: Option<Bits<'a>>,
}

impl<'a> Keys<'a> {
    /// `values` holds at least `len` keys.
    #[inline]
    pub(crate) fn new(values: Values<'a>, len: usize) -> Self {
        Self { values, len, validity: None, dictionary: None, unit: Unit::Plain }
    }

    #[inline]
    pub(crate) fn packed(encoding: Encoding, width: usize, bytes: &'a [u8], len: usize) -> Self {
        Self::new(Values::Packed { encoding, width, bytes }, len)
    }

    /// Ready hashes.
    #[inline]
    pub fn from_hashes(hashes: &'a [u64]) -> Self {
        Self::packed(Encoding::Hash, 8, hashes.as_bytes(), hashes.len())
    }

    /// Byte strings of `width` bytes each, end to end.
    pub fn fixed_bytes(bytes: &'a [u8], width: usize) -> Result<Self> {
        let len = bytes.len();
        ensure!(width > 0 && len.is_multiple_of(width), Invalid, "{len} bytes are not keys of {width} bytes each");
        Ok(Self::packed(Encoding::Bytes, width, bytes, len / width))
    }

    /// Strings in Arrow's layout: key `i` is `bytes[offsets[i]..offsets[i + 1]]`.
    pub fn strings(offsets: &'a [i32], bytes: &'a [u8]) -> Self {
        let offsets = offsets.as_bytes().as_chunks().0;
        Self::new(Values::Offsets32 { offsets, bytes }, offsets.len().saturating_sub(1))
    }

    /// As [`strings`](Self::strings), with 64-bit offsets.
    pub fn large_strings(offsets: &'a [i64], bytes: &'a [u8]) -> Self {
        let offsets = offsets.as_bytes().as_chunks().0;
        Self::new(Values::Offsets64 { offsets, bytes }, offsets.len().saturating_sub(1))
    }

    /// Strings that lie anywhere.
    pub fn slices(strings: &'a [&'a [u8]]) -> Self {
        Self::new(Values::Slices(strings), strings.len())
    }

    /// Strings as DuckDB keeps them.
    pub fn duckdb_strings(strings: &'a [DuckDbString<'a>]) -> Self {
        Self::new(Values::DuckDb(strings), strings.len())
    }

    /// As [`with_validity`](Self::with_validity), in place. The bitmap is long enough.
    #[inline(always)]
    pub(crate) fn set_validity(&mut self, validity: Bits<'a>) {
        self.validity = Some(validity);
    }

    /// Marks as null each key whose bit is clear.
    #[inline]
    pub fn with_validity(mut self, validity: Bits<'a>) -> Result<Self> {
        ensure!(validity.holds(self.len), Invalid, "the validity bitmap is too short for {} keys", self.len);
        self.validity = Some(validity);
        Ok(self)
    }

    /// Says what the integers count. Keys from Arrow arrays know this already.
    #[inline]
    pub fn with_unit(mut self, unit: Unit) -> Result<Self> {
        let integers = matches!(self.values.encoding(), Encoding::Integer { .. });
        ensure!(integers || unit == Unit::Plain, Invalid, "only integer keys can have the unit {unit}");
        self.unit = unit;
        Ok(self)
    }

    /// Treats these keys as a dictionary, and returns the keys that the integers of `indices` pick from it.
    pub fn picked_by(self, indices: Keys<'a>) -> Result<Self> {
        let nested = self.dictionary.is_some() || indices.dictionary.is_some();
        ensure!(!nested, Unsupported, "a dictionary cannot hold, or be indexed by, another dictionary");
        let Values::Packed { encoding: Encoding::Integer { width: width @ ..=8, signed }, bytes, .. } = indices.values
        else {
            return Err(Error::Invalid("dictionary indices must be integers of at most 64 bits".into()));
        };
        let dictionary =
            Dictionary { indices: bytes, width, signed, value_count: self.len, value_validity: self.validity };
        Ok(Self { len: indices.len, validity: indices.validity, dictionary: Some(dictionary), ..self })
    }

    /// How many keys there are, nulls included.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no keys.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The class of these keys under a hashing. Ready hashes have none.
    #[inline]
    pub fn class(&self, hashing: Hashing) -> Result<Option<KeyClass>> {
        class_of(self.values.encoding(), self.unit, hashing)
    }

    /// The keys, if they are 64-bit integers with no nulls, dictionary or unit.
    #[inline(always)]
    pub(crate) fn plain_integers(&self) -> Option<&'a [[u8; 8]]> {
        match self {
            Self {
                values: Values::Packed { encoding: Encoding::Integer { width: 8, .. }, bytes, .. },
                validity: None,
                dictionary: None,
                unit: Unit::Plain,
                ..
            } => Some(bytes.as_chunks().0),
            _ => None,
        }
    }

    /// Writes each key's hash, for use as a [`ReadyHash`] in many filters. A null key's hash means nothing.
    /// Floats are refused under Parquet's hashing, in which the two zeros, and NaNs, hash differently.
    pub fn hash(&self, hashing: Hashing, hashes: &mut [u64]) -> Result<()> {
        let is_ambiguous = self.class(hashing)?.is_some_and(KeyClass::hashes_float_bits);
        ensure!(!is_ambiguous, Unsupported, "Parquet gives equal floats different hashes: pass the filter the floats");
        ensure!(hashes.len() >= self.len, Invalid, "there is no room for {} hashes", self.len);
        let mut batch = Batch::new();
        for (number, hashes) in hashes[..self.len].chunks_mut(Batch::CAPACITY).enumerate() {
            let rows = number * Batch::CAPACITY..number * Batch::CAPACITY + hashes.len();
            Backend::active().run(HashKeys { keys: self, hashing, rows, nulls: Nulls::Pad, hashes: &mut batch })?;
            hashes.copy_from_slice(batch.words());
        }
        Ok(())
    }

    /// Calls `each` with every batch of rows, and the hashes of those that are not null.
    #[inline(always)]
    pub(crate) fn for_each_batch(
        &self,
        backend: Backend,
        hashing: Hashing,
        mut each: impl FnMut(Range<usize>, &Batch) -> Result<()>,
    ) -> Result<()> {
        let mut hashes = Batch::new();
        for first in (0..self.len).step_by(Batch::CAPACITY) {
            let rows = first..self.len.min(first + Batch::CAPACITY);
            backend.run(HashKeys {
                keys: self,
                hashing,
                rows: rows.clone(),
                nulls: Nulls::Drop,
                hashes: &mut hashes,
            })?;
            each(rows, &hashes)?;
        }
        Ok(())
    }
}

/// The hash of a key whose type has a class under `hashing`.
pub(crate) fn hash_key<K: Key>(hashing: Hashing, key: K) -> u64 {
    key.hash(hashing)
}

/// The class of a single key's type.
#[inline(always)]
pub(crate) fn class_of_key<K: Key>(hashing: Hashing) -> Result<Option<KeyClass>> {
    class_of(K::ENCODING, Unit::Plain, hashing)
}

/// The hashing under which a key of this type is of exactly the class `held`, found without making an error.
#[inline(always)]
pub(crate) fn hashing_for<K: Key>(held: Option<KeyClass>) -> Option<Hashing> {
    let fits = |hashing| matches!(K::ENCODING.domain(hashing), Ok(Some(domain)) if held == Some(KeyClass::new(domain, Unit::Plain)));
    if fits(Hashing::Native) { Some(Hashing::Native) } else { fits(Hashing::Parquet).then_some(Hashing::Parquet) }
}

#[inline(always)]
fn class_of(encoding: Encoding, unit: Unit, hashing: Hashing) -> Result<Option<KeyClass>> {
    let domain = encoding.domain(hashing).map_err(|reason| Error::Unsupported(reason.into()))?;
    Ok(domain.map(|domain| KeyClass::new(domain, unit)))
}
