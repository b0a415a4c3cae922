//! Asking a filter about keys.

use std::ops::{Deref, Range};

use half::f16;

use super::kernel::{Probe, ProbeFew};
use super::layout::{Block, ParquetBlock, with_block};
use super::{Bloom, Layout};
use crate::error::ensure;
use crate::keys::{Domain, Key, KeyClass, Keys, Scalar};
use crate::{Result, bits};

/// Keys whose answers fit a bitmap on the stack.
const STEP: usize = 2048;

/// Even no keys make one step, so that their class is checked.
fn steps(len: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len.max(1)).step_by(STEP).map(move |first| first..len.min(first + STEP))
}

impl<S: Deref<Target = [u8]>> Bloom<S> {
    /// Sets a bit in `maybe`, lowest first, for each key that may be present, and clears it for each that is absent or
    /// null. `maybe` needs a byte for every eight keys.
    ///
    /// On failure every key's bit is set.
    #[inline(always)]
    pub fn probe(&self, keys: &Keys, maybe: &mut [u8]) -> Result<()> {
        if let Some(integers) = self.few_integers(keys).filter(|_| maybe.len() >= keys.len().div_ceil(8)) {
            with_block!(self.layout, B => self.backend.run(ProbeFew { blocks: B::all(&self.blocks), integers, maybe }));
            return Ok(());
        }
        self.view().probe_any(keys, maybe)
    }

    fn probe_any(&self, keys: &Keys, maybe: &mut [u8]) -> Result<()> {
        let len = keys.len();
        let probed = match maybe.get_mut(..len.div_ceil(8)) {
            Some(maybe) => self.probe_rows(keys, 0..len, maybe),
            None => Err(crate::Error::Invalid(format!("the bitmap is too short for {len} keys"))),
        };
        probed.inspect_err(|_| bits::set_all(maybe, len))
    }

    /// Writes the positions of the keys that may be present, in order, and returns how many there are. `selection`
    /// needs an entry for every key, and those past the count are overwritten too.
    ///
    /// On failure it holds every key's position.
    pub fn select(&self, keys: &Keys, selection: &mut [u32]) -> Result<usize> {
        self.select_rows(keys, selection).inspect_err(|_| bits::select_all(selection, keys.len()))
    }

    /// Whether any of the keys may be present. It stops soon after the first.
    pub fn may_contain_any(&self, keys: &Keys) -> Result<bool> {
        let mut maybe = [0; STEP / 8];
        for rows in steps(keys.len()) {
            let maybe = &mut maybe[..rows.len().div_ceil(8)];
            self.probe_rows(keys, rows, maybe)?;
            if maybe.iter().any(|&byte| byte != 0) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn select_rows(&self, keys: &Keys, selection: &mut [u32]) -> Result<usize> {
        let len = keys.len();
        ensure!(len <= selection.len(), Invalid, "the selection vector is too short for {len} keys");
        ensure!(u32::try_from(len).is_ok(), Invalid, "a selection vector cannot number {len} keys");
        let (mut maybe, mut count) = ([0; STEP / 8], 0);
        for rows in steps(len) {
            let first = rows.start;
            let maybe = &mut maybe[..rows.len().div_ceil(8)];
            self.probe_rows(keys, rows, maybe)?;
            count += self.backend.run(bits::Select {
                bitmap: maybe,
                first: first as u32,
                selection: &mut selection[count..len],
            });
        }
        Ok(count)
    }

    #[inline(always)]
    fn probe_rows(&self, keys: &Keys, rows: Range<usize>, maybe: &mut [u8]) -> Result<()> {
        let class = keys.class(self.layout.hashing())?;
        KeyClass::joined(self.class, class)?;
        let first = rows.start;
        with_block!(self.layout, B => self.backend.run(Probe { blocks: B::all(&self.blocks), keys, rows, maybe }))?;
        if let Some(class) = class.filter(|class| class.hashes_float_bits()) {
            self.add_equal_floats(keys, class.domain(), first, maybe);
        }
        Ok(())
    }

    /// Parquet hashes a float's bits, so an equal value may be there under other bits: the other zero, or any NaN.
    pub(super) fn may_hold_equal_float(&self, value: f64, domain: Domain) -> bool {
        fn hashes<K: Key>(zeros: [K; 2]) -> [u64; 2] {
            zeros.map(|zero| zero.hash(Layout::Parquet.hashing()))
        }
        if value != 0.0 {
            return value.is_nan();
        }
        let zeros = match domain {
            Domain::ParquetFloat16 => hashes([f16::ZERO, f16::NEG_ZERO]),
            Domain::ParquetFloat => hashes([0.0_f32, -0.0]),
            _ => hashes([0.0_f64, -0.0]),
        };
        zeros.into_iter().any(|hash| self.may_contain_hash::<ParquetBlock>(hash))
    }

    fn add_equal_floats(&self, keys: &Keys, domain: Domain, first: usize, maybe: &mut [u8]) {
        let holds_zero = self.may_hold_equal_float(0.0, domain);
        bits::update_words(maybe, |offset, word| {
            let start = first + offset;
            let doubtful = keys.zero_or_nan_word(start) & keys.valid_word(start) & !word;
            let is_equal = |key| matches!(keys.get(key), Ok(Some(Scalar::Float(value))) if value.is_nan() || (value == 0.0 && holds_zero));
            let equal = bits::ones(doubtful).filter(|key| is_equal(start + key));
            equal.fold(word, |word, key| word | 1 << key)
        });
    }
}
