//! How many blocks a false rate needs.
//!
//! Blocks fill unevenly and the fuller ones give most of the false answers, so the textbook formula, which assumes
//! even filling, delivers 1.46% when asked for 1%. Here a block's keys are Poisson-distributed.

use super::Layout;
use crate::Result;
use crate::error::ensure;

/// The false rate when none is given.
pub const DEFAULT_FALSE_RATE: f64 = 0.01;

/// The lowest false rate. Below it the 32 hash bits that pick a Parquet block's bits run out.
pub const MIN_FALSE_RATE: f64 = 1e-7;

/// The most blocks in a filter: 64 GiB of cache lines. Beyond it 32 hash bits no longer spread keys evenly.
pub const MAX_BLOCKS: usize = 1 << 30;

/// Refuses a false rate that no filter can be sized for.
pub fn check_false_rate(false_rate: f64) -> Result<()> {
    ensure!(
        (MIN_FALSE_RATE..1.0).contains(&false_rate),
        Invalid,
        "the false rate must be at least {MIN_FALSE_RATE} and below 1, not {false_rate:?}"
    );
    Ok(())
}

impl Layout {
    /// The expected false rate of `block_count` blocks that hold `keys` distinct keys.
    pub fn false_rate(self, keys: u64, block_count: usize) -> f64 {
        // With k keys a lane's bit is clear with chance q^k, and the rate is the mean of (1 - q^k)^8. Expanding the
        // power leaves terms q^(jk), whose Poisson mean is exp(-load * (1 - q^j)). `libm` gives the same bits on every
        // machine, so that all of them choose the same size.
        const SIGNED_BINOMIALS: [f64; 8] = [-8.0, 28.0, -56.0, 70.0, -56.0, 28.0, -8.0, 1.0];
        let load = keys as f64 / block_count as f64;
        let q = 1.0 - 1.0 / self.lane_bits() as f64;
        let (mut rate, mut power) = (1.0, 1.0);
        for coefficient in SIGNED_BINOMIALS {
            power *= q;
            rate += coefficient * libm::exp(-load * (1.0 - power));
        }
        rate.clamp(0.0, 1.0)
    }

    /// The fewest blocks that hold `keys` distinct keys at `false_rate`.
    pub fn blocks_for(self, keys: u64, false_rate: f64) -> Result<usize> {
        check_false_rate(false_rate)?;
        let suffices = |block_count| self.false_rate(keys, block_count) <= false_rate;
        let mut enough = 1;
        while !suffices(enough) {
            ensure!(
                enough < MAX_BLOCKS,
                Invalid,
                "{keys} keys at a false rate of {false_rate} need more than the limit of {MAX_BLOCKS} blocks"
            );
            enough *= 2;
        }
        let mut too_few = enough / 2;
        while enough - too_few > 1 {
            let middle = too_few.midpoint(enough);
            if suffices(middle) { enough = middle } else { too_few = middle }
        }
        Ok(enough)
    }
}
