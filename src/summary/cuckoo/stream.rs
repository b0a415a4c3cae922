//! Integers of any width up to 64 bits, end to end, lowest bit first.

use crate::bits::{Bits, low_bits};

#[derive(Default)]
pub(super) struct BitWriter {
    pub bytes: Vec<u8>,
    pending: u64,
    pending_bits: usize,
}

impl BitWriter {
    /// `value` has no bits beyond `width`.
    #[inline]
    pub fn write(&mut self, value: u64, width: usize) {
        self.pending |= value << self.pending_bits;
        if self.pending_bits + width >= 64 {
            self.bytes.extend_from_slice(&self.pending.to_le_bytes());
            self.pending = value.unbounded_shr(64 - self.pending_bits as u32);
        }
        self.pending_bits = (self.pending_bits + width) % 64;
    }

    /// Writes `len` bits, of which those at the rising `positions` are set.
    pub fn write_ones(&mut self, positions: impl Iterator<Item = usize>, len: usize) {
        let (mut written, mut word) = (0, 0);
        for position in positions.chain([len]) {
            while position - written >= 64 {
                self.write(std::mem::take(&mut word), 64);
                written += 64;
            }
            word |= u64::from(position < len) << (position - written);
        }
        self.write(word, len - written);
    }

    /// Pads to a whole byte.
    pub fn flush(&mut self) {
        self.bytes.extend_from_slice(&self.pending.to_le_bytes()[..self.pending_bits.div_ceil(8)]);
        (self.pending, self.pending_bits) = (0, 0);
    }
}

#[derive(Clone, Copy)]
pub(super) struct BitReader<'a>(pub &'a [u8]);

impl BitReader<'_> {
    /// `None` if the bits are not all there.
    #[inline]
    pub fn read(self, start: usize, width: usize) -> Option<u64> {
        (start + width <= 8 * self.0.len()).then(|| Bits::new(self.0, 0).word(start) & low_bits(width))
    }

    /// Calls `each` with the position of each set bit among `len`.
    pub fn for_each_one(self, start: usize, len: usize, mut each: impl FnMut(usize) -> Option<()>) -> Option<()> {
        (0..len).step_by(64).try_for_each(|first| {
            crate::bits::ones(self.read(start + first, (len - first).min(64))?).try_for_each(|bit| each(first + bit))
        })
    }
}
