//! What a filter's bits say about its contents.

use std::ops::Deref;

use super::Bloom;
use super::layout::{Block, with_block};
use crate::simd::{Kernel, LANES, Simd};

/// Figures read from a filter's bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BloomStats {
    /// How many bits are set.
    pub bits_set: u64,
    /// About how many distinct keys were inserted. Infinite once every bit is set.
    pub estimated_keys: f64,
    /// The chance that an absent key is answered "maybe".
    pub false_rate: f64,
}

impl<S: Deref<Target = [u8]>> Bloom<S> {
    /// Reads the whole filter to estimate its key count and false rate.
    pub fn stats(&self) -> BloomStats {
        let (bits_set, passing) = with_block!(self.layout, B => self.backend.run(CountBits(B::all(&self.blocks))));
        let lane_bits = self.layout.lane_bits() as f64;
        // Each key sets one of this many bits in each of the eight lanes.
        let choices = lane_bits * self.block_count() as f64;
        let fill = bits_set as f64 / (LANES as f64 * choices);
        BloomStats {
            bits_set,
            estimated_keys: libm::log1p(-fill) / libm::log1p(-1.0 / choices),
            false_rate: passing as f64 / lane_bits.powi(LANES as i32) / self.block_count() as f64,
        }
    }
}

/// Counts the set bits, and the combinations of one bit from each lane of a block that are all set.
struct CountBits<'a, B>(&'a [B]);

impl<B: Block> Kernel for CountBits<'_, B> {
    type Output = (u64, u128);

    #[inline(always)]
    fn run<S: Simd>(self, _: S) -> (u64, u128) {
        let (mut bits_set, mut passing) = (0, 0);
        for block in self.0 {
            let mut combinations = 1;
            for lane in block.as_bytes().chunks_exact(size_of::<B>() / LANES) {
                let mut word = [0; 8];
                word[..lane.len()].copy_from_slice(lane);
                let count = u64::from(u64::from_le_bytes(word).count_ones());
                bits_set += count;
                combinations *= count;
            }
            passing += u128::from(combinations);
        }
        (bits_set, passing)
    }
}
