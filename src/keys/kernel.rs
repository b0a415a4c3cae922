//! Hashes a batch of keys: numbers are widened to words and mixed a vector at a time, and strings hashed as they lie.

use std::cell::Cell;
use std::ops::Range;

use half::f16;

use super::hash::{float_word, mix, wide_integer_word, xxh64};
use super::rows::Rows;
use super::strings::hash_strings;
use super::{Encoding, Hashing, Keys, Values};
use crate::Result;
use crate::error::ensure;
use crate::simd::{Batch, Kernel, Simd, inlined};

/// What stands for a null key among the hashes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Nulls {
    /// Nothing, as an insert needs.
    Drop,
    /// Some hash, so that answers line up with keys.
    Pad,
}

/// Hashes at most a batch of `rows`. The keys have a class under `hashing`.
pub(crate) struct HashKeys<'a> {
    pub keys: &'a Keys<'a>,
    pub hashing: Hashing,
    pub rows: Range<usize>,
    pub nulls: Nulls,
    pub hashes: &'a mut Batch,
}

/// The commonest keys: 64-bit words that can be hashed straight from their column.
pub(crate) enum Words<'a> {
    Hashes(&'a [[u8; 8]]),
    Integers(&'a [[u8; 8]]),
}

impl<'a> Keys<'a> {
    #[inline(always)]
    pub(crate) fn words(&self, nulls: Nulls) -> Option<Words<'a>> {
        match self.values {
            _ if !self.reads_straight(nulls) => None,
            Values::Packed { encoding: Encoding::Hash, bytes, .. } => Some(Words::Hashes(bytes.as_chunks().0)),
            Values::Packed { encoding: Encoding::Integer { width: 8, .. }, bytes, .. } => {
                Some(Words::Integers(bytes.as_chunks().0))
            }
            _ => None,
        }
    }
}

impl Kernel for HashKeys<'_> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Result<()> {
        let Self { keys, hashing, rows, nulls, hashes } = self;
        if let Some(Words::Integers(words)) = keys.words(nulls) {
            Batch::fill_mapped(
                [hashes],
                simd,
                &words[rows],
                #[inline(always)]
                |words| [hashing.of_words(words, 8)],
            );
            return Ok(());
        }
        let shared = keys.much_repeated_strings(rows.len());
        if let Some(straight) = shared.clone().or(keys.reads_straight(nulls).then(|| rows.clone())) {
            hash_values(simd, &keys.values, hashing, straight, hashes)?;
            if shared.is_none() {
                return Ok(());
            }
        }
        let mut listed = Batch::new();
        keys.list_rows(rows.clone(), nulls, &mut listed)?;
        if listed.len() == 0 {
            hashes.fill(rows.filter(|_| nulls == Nulls::Pad).map(|_| 0));
            return Ok(());
        }
        if shared.is_some() {
            listed.words_mut().iter_mut().for_each(|value| *value = hashes.words()[*value as usize]);
            hashes.fill(listed.words().iter().copied());
            return Ok(());
        }
        hash_values(simd, &keys.values, hashing, &listed, hashes)
    }
}

#[inline(always)]
fn hash_values<S: Simd>(simd: S, values: &Values, hashing: Hashing, rows: impl Rows, hashes: &mut Batch) -> Result<()> {
    let native = hashing == Hashing::Native;
    let width = match *values {
        Values::Packed { encoding: Encoding::Hash, bytes, .. } => {
            widen(bytes, rows, hashes, u64::from_le_bytes);
            return Ok(());
        }
        Values::Packed { encoding: Encoding::Integer { width, signed }, bytes, .. } => {
            widen_integers(bytes, width, signed, rows, hashes);
            width
        }
        Values::Packed { encoding: Encoding::Float { width }, bytes, .. } if native => {
            match width {
                2 => widen(bytes, rows, hashes, |bytes| float_word(f16::from_le_bytes(bytes).to_f64_const())),
                4 => widen(bytes, rows, hashes, |bytes| float_word(f32::from_le_bytes(bytes).into())),
                _ => widen(bytes, rows, hashes, |bytes| float_word(f64::from_le_bytes(bytes))),
            }
            width
        }
        Values::Packed { encoding: Encoding::Float { width: width @ 4.. }, bytes, .. } => {
            widen_integers(bytes, width, false, rows, hashes);
            width
        }
        Values::Booleans(bits) => {
            hashes.fill(rows.numbers().map(|row| bits.get(row).into()));
            1
        }
        _ => return hash_string_values(simd, values, hashing, rows, hashes),
    };
    match hashing {
        Hashing::Native | Hashing::Redis => hashes.map(simd, inlined!(mix)),
        Hashing::Parquet if width <= 4 => hashes.map(simd, inlined!(xxh64::of_four_bytes)),
        Hashing::Parquet => hashes.map(simd, inlined!(xxh64::of_eight_bytes)),
    }
    Ok(())
}

#[inline(always)]
fn widen<const WIDTH: usize>(bytes: &[u8], rows: impl Rows, words: &mut Batch, word: impl Fn([u8; WIDTH]) -> u64) {
    words.fill(rows.pick(bytes.as_chunks().0).map(|bytes| word(*bytes)));
}

#[inline(always)]
pub(super) fn widen_integers(bytes: &[u8], width: u8, signed: bool, rows: impl Rows, words: &mut Batch) {
    match (width, signed) {
        (1, true) => widen(bytes, rows, words, |bytes| i8::from_le_bytes(bytes) as u64),
        (2, true) => widen(bytes, rows, words, |bytes| i16::from_le_bytes(bytes) as u64),
        (4, true) => widen(bytes, rows, words, |bytes| i32::from_le_bytes(bytes) as u64),
        (1, false) => widen(bytes, rows, words, |bytes| u8::from_le_bytes(bytes).into()),
        (2, false) => widen(bytes, rows, words, |bytes| u16::from_le_bytes(bytes).into()),
        (4, false) => widen(bytes, rows, words, |bytes| u32::from_le_bytes(bytes).into()),
        (8, _) => widen(bytes, rows, words, u64::from_le_bytes),
        (16, _) => widen(bytes, rows, words, |bytes: [u8; 16]| wide_integer_word(&bytes, signed)),
        _ => widen(bytes, rows, words, |bytes: [u8; 32]| wide_integer_word(&bytes, signed)),
    }
}

#[inline(always)]
fn hash_string_values<S: Simd>(
    simd: S,
    values: &Values,
    hashing: Hashing,
    rows: impl Rows,
    hashes: &mut Batch,
) -> Result<()> {
    let sound = Cell::new(true);
    let checked = |string: Option<_>| {
        string.unwrap_or_else(|| {
            crate::error::unlikely();
            sound.set(false);
            &[][..]
        })
    };
    match *values {
        Values::Offsets32 { offsets, bytes } => {
            sound.set(hash_delimited(
                simd,
                hashing,
                offsets,
                |offset| i32::from_le_bytes(offset) as u64,
                bytes,
                rows,
                hashes,
            ));
        }
        Values::Offsets64 { offsets, bytes } => {
            sound.set(hash_delimited(simd, hashing, offsets, u64::from_le_bytes, bytes, rows, hashes));
        }
        Values::Views { views, buffers } => {
            hash_strings(simd, hashing, rows.pick(views).map(|view| checked(buffers.resolve(view))), hashes);
        }
        Values::DuckDb(strings) => {
            hash_strings(simd, hashing, rows.pick(strings).map(|string| checked(string.bytes())), hashes);
        }
        Values::Slices(strings) => hash_strings(simd, hashing, rows.pick(strings).copied(), hashes),
        Values::Packed { width, bytes, .. } => {
            hash_strings(simd, hashing, rows.numbers().map(|row| &bytes[row * width..][..width]), hashes);
        }
        Values::Booleans(_) => unreachable!("booleans are hashed as integers"),
    }
    ensure!(sound.get(), Invalid, "a string key's offsets or view point outside its data");
    Ok(())
}

/// Returns whether the offsets are sound. Checking them apart, and clamping, keeps both loops free of branches.
#[inline(always)]
fn hash_delimited<S: Simd, const WIDTH: usize>(
    simd: S,
    hashing: Hashing,
    offsets: &[[u8; WIDTH]],
    widen: impl Fn([u8; WIDTH]) -> u64,
    bytes: &[u8],
    rows: impl Rows,
    hashes: &mut Batch,
) -> bool {
    let len = bytes.len() as u64;
    let clamped = |(start, end): (u64, u64)| {
        let end = end.min(len) as usize;
        &bytes[(start as usize).min(end)..end]
    };
    hash_strings(simd, hashing, bounds(offsets, &widen, rows.clone()).map(clamped), hashes);
    bounds(offsets, &widen, rows).fold(true, |sound, (start, end)| sound & (start <= end) & (end <= len))
}

#[inline(always)]
fn bounds<T: Copy>(offsets: &[T], widen: impl Fn(T) -> u64, rows: impl Rows) -> impl Iterator<Item = (u64, u64)> {
    rows.clone().pick(offsets).zip(rows.pick(&offsets[1..])).map(move |(start, end)| (widen(*start), widen(*end)))
}
