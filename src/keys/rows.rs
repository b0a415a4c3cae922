//! Which values a run of keys stands for, once nulls and dictionaries are accounted for.

use std::ops::Range;

use super::kernel::widen_integers;
use super::{Dictionary, Encoding, Keys, Nulls, Values};
use crate::Result;
use crate::bits::{self, low_bits};
use crate::error::ensure;
use crate::memory::CACHE_LINE;
use crate::simd::{Batch, prefetch};

/// Positions in a column of values: a range, which compilers vectorise, or a list.
pub(super) trait Rows: Clone {
    fn numbers(self) -> impl Iterator<Item = usize>;

    fn pick<T>(self, items: &[T]) -> impl Iterator<Item = &T>;
}

impl Rows for Range<usize> {
    #[inline(always)]
    fn numbers(self) -> impl Iterator<Item = usize> {
        self
    }

    #[inline(always)]
    fn pick<T>(self, items: &[T]) -> impl Iterator<Item = &T> {
        items[self].iter()
    }
}

impl Rows for &Batch {
    #[inline(always)]
    fn numbers(self) -> impl Iterator<Item = usize> {
        self.words().iter().map(|&row| row as usize)
    }

    #[inline(always)]
    fn pick<T>(self, items: &[T]) -> impl Iterator<Item = &T> {
        self.numbers().map(|row| &items[row])
    }
}

impl Dictionary<'_> {
    /// The value that a key picks, unless its index is out of range.
    pub(super) fn value_of(&self, key: usize) -> Option<usize> {
        let mut index = [0; 8];
        let width = usize::from(self.width);
        index[..width].copy_from_slice(&self.indices[key * width..][..width]);
        let negative = self.signed && index[width - 1] >= 0x80;
        usize::try_from(u64::from_le_bytes(index)).ok().filter(|&index| !negative && index < self.value_count)
    }
}

impl Keys<'_> {
    #[inline(always)]
    pub(crate) fn may_have_nulls(&self) -> bool {
        self.validity.is_some() || self.dictionary.is_some_and(|dictionary| dictionary.value_validity.is_some())
    }

    /// A bit for each of the 64 keys from `first` on that exists and is not null.
    #[inline]
    pub(crate) fn valid_word(&self, first: usize) -> u64 {
        let valid = self.validity.map_or(u64::MAX, |validity| validity.word(first)) & low_bits(self.len - first);
        let Some(dictionary @ Dictionary { value_validity: Some(validity), .. }) = &self.dictionary else {
            return valid;
        };
        // An index that is out of range stays valid here, so that hashing reports it.
        let is_null = |key: &usize| dictionary.value_of(first + key).is_some_and(|value| !validity.get(value));
        bits::ones(valid).filter(is_null).fold(valid, |valid, key| valid & !(1 << key))
    }

    /// The keys of a range that are not null.
    #[inline]
    pub(crate) fn non_null(&self, keys: Range<usize>) -> impl Iterator<Item = usize> {
        let ones =
            move |first| bits::ones(self.valid_word(first) & low_bits(keys.end - first)).map(move |key| first + key);
        keys.step_by(64).flat_map(ones)
    }

    /// Clears the bit of each null key in a bitmap that starts at key `first`.
    #[inline(always)]
    pub(crate) fn clear_nulls(&self, first: usize, bitmap: &mut [u8]) {
        if self.may_have_nulls() {
            bits::update_words(bitmap, |key, word| word & self.valid_word(first + key));
        }
    }

    /// A bit for each of the 64 float keys from `first` on that may be a zero or a NaN.
    pub(crate) fn zero_or_nan_word(&self, first: usize) -> u64 {
        fn scan<const WIDTH: usize>(bytes: &[u8], keys: Range<usize>, special: impl Fn([u8; WIDTH]) -> bool) -> u64 {
            let values = &bytes.as_chunks().0[keys];
            // The first pass vectorises, and usually finds nothing.
            if !values.iter().fold(false, |found, value| found | special(*value)) {
                return 0;
            }
            values.iter().rev().fold(0, |word, value| word << 1 | u64::from(special(*value)))
        }
        let special = |value: f64| (value == 0.0) | value.is_nan();
        let keys = first..self.len.min(first + 64);
        match (self.values, self.dictionary) {
            (Values::Packed { width: 4, bytes, .. }, None) => {
                scan(bytes, keys, |v| special(f32::from_le_bytes(v).into()))
            }
            (Values::Packed { width: 8, bytes, .. }, None) => scan(bytes, keys, |v| special(f64::from_le_bytes(v))),
            _ => low_bits(keys.len()),
        }
    }

    /// Starts fetching where these keys would lie, also past the end, where the caller's next batch often does.
    #[inline(always)]
    pub(crate) fn prefetch(&self, keys: Range<usize>) {
        let (start, width) = match (self.values, self.dictionary) {
            (_, Some(dictionary)) => (dictionary.indices.as_ptr(), dictionary.width.into()),
            (Values::Packed { width: width @ ..=32, bytes, .. }, _) => (bytes.as_ptr(), width),
            _ => return,
        };
        for offset in (keys.start * width..keys.end * width).step_by(CACHE_LINE) {
            prefetch(start.wrapping_add(offset));
        }
    }

    /// Whether the keys of a range are simply the values of that range.
    #[inline(always)]
    pub(super) fn reads_straight(&self, nulls: Nulls) -> bool {
        let nulls_are_harmless = nulls == Nulls::Pad && !self.values.has_wild_nulls();
        self.dictionary.is_none() && (self.validity.is_none() || nulls_are_harmless)
    }

    /// All of a dictionary's strings, if they are so few that hashing each once beats hashing those of so many keys.
    #[inline(always)]
    pub(super) fn much_repeated_strings(&self, key_count: usize) -> Option<Range<usize>> {
        let Dictionary { value_count, value_validity, .. } = self.dictionary?;
        let is_safe = value_validity.is_none() || !self.values.has_wild_nulls();
        (is_safe && self.values.encoding() == Encoding::Bytes && 2 * value_count <= key_count).then_some(0..value_count)
    }

    /// Lists the values behind a range of keys. With [`Nulls::Pad`] a null borrows another key's value, so the list
    /// is empty only if all are null.
    #[inline(always)]
    pub(super) fn list_rows(&self, keys: Range<usize>, nulls: Nulls, rows: &mut Batch) -> Result<()> {
        if !self.may_have_nulls() {
            rows.fill(keys.map(|key| key as u64));
        } else {
            let mut valid = [0; Batch::CAPACITY / 8];
            let valid = &mut valid[..keys.len().div_ceil(64) * 8];
            bits::update_words(valid, |key, _| self.valid_word(keys.start + key) & low_bits(keys.len() - key));
            let mut selection = [0; Batch::CAPACITY];
            let count = bits::select(valid, 0, &mut selection);
            let key_at = |position: u32| keys.start as u64 + u64::from(position);
            if nulls == Nulls::Drop || count == 0 {
                rows.fill(selection[..count].iter().map(|&position| key_at(position)));
            } else {
                rows.fill(keys.clone().map(|_| key_at(selection[0])));
                let rows = rows.words_mut();
                selection[..count].iter().for_each(|&position| rows[position as usize] = key_at(position));
            }
        }
        if let Some(Dictionary { indices, width, signed, value_count, .. }) = self.dictionary {
            let mut picked = Batch::new();
            widen_integers(indices, width, signed, &*rows, &mut picked);
            let highest = picked.words().iter().fold(0, |highest, &index| highest.max(index));
            ensure!(
                picked.len() == 0 || highest < value_count as u64,
                Invalid,
                "dictionary index {} is outside a dictionary of {value_count} values",
                highest as i64
            );
            rows.fill(picked.words().iter().copied());
        }
        Ok(())
    }
}
