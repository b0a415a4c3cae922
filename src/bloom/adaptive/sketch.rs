//! A HyperLogLog sketch: an estimate of how many distinct hashes there are that depends only on their set.

use crate::memory::AlignedBytes;
use crate::simd::{Batch, Kernel, Simd};
use crate::{Backend, Result};

/// The standard error is 1.04 / sqrt(REGISTERS): 0.57%.
const REGISTERS: usize = 1 << 15;
/// Ranks stop here, which leaves room for 2^40 keys.
const MAX_RANK: u32 = 31;

pub(super) struct Sketch {
    /// The highest rank seen by each register.
    ranks: AlignedBytes,
    backend: Backend,
}

impl Sketch {
    pub const BYTES: usize = REGISTERS;

    pub fn new(backend: Backend) -> Result<Self> {
        Ok(Self { ranks: AlignedBytes::zeroed(REGISTERS)?, backend })
    }

    pub fn insert(&mut self, hashes: &[u64]) {
        let ranks = self.ranks.first_chunk_mut().expect("there is a byte for each register");
        self.backend.run(Insert { ranks, hashes });
    }

    /// Ertl's estimator ("New cardinality estimation algorithms for HyperLogLog sketches", 2017), which needs no
    /// tables and is unbiased at small counts too. Only basic arithmetic, so that every machine gets the same number.
    pub fn estimate(&self) -> f64 {
        let (empty, weight) = self.backend.run(Weigh(&self.ranks));
        let registers = REGISTERS as f64;
        let (mut power, mut factor) = (empty as f64 / registers, 1.0);
        let mut sigma = power;
        for _ in 0..24 {
            power *= power;
            sigma += power * factor;
            factor *= 2.0;
        }
        let occupied = weight as f64 / f64::from(1_u32 << MAX_RANK) - empty as f64;
        registers * registers / (2.0 * std::f64::consts::LN_2 * (registers * sigma + occupied))
    }
}

struct Insert<'a> {
    ranks: &'a mut [u8; REGISTERS],
    hashes: &'a [u64],
}

impl Kernel for Insert<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, _: S) {
        // Two loops, so that the first is vectorised.
        let mut updates = Batch::new();
        for hashes in self.hashes.chunks(Batch::CAPACITY) {
            updates.fill(hashes.iter().map(|&hash| {
                // Multiplied, because a host that partitions by hash leaves some bits the same in all of them. The rank
                // can use the top bits as they are: the filter itself needs those to be good.
                let register = hash.wrapping_mul(0xd6e8_feb8_6659_fd93) >> (64 - REGISTERS.ilog2());
                register | u64::from((hash | 1 << (64 - MAX_RANK)).leading_zeros() + 1) << 16
            }));
            let updates: &[[u16; 4]] = zerocopy::transmute_ref!(updates.words());
            for &[register, rank, ..] in updates {
                let register = &mut self.ranks[usize::from(register) % REGISTERS];
                *register = (rank as u8).max(*register);
            }
        }
    }
}

/// Counts the empty registers, and sums `2^(MAX_RANK - rank)`.
struct Weigh<'a>(&'a [u8]);

impl Kernel for Weigh<'_> {
    type Output = (u32, u64);

    #[inline(always)]
    fn run<S: Simd>(self, _: S) -> (u32, u64) {
        let add = |(empty, weight): (u32, u64), &rank: &u8| {
            (empty + u32::from(rank == 0), weight + u64::from((1_u32 << MAX_RANK).wrapping_shr(rank.into())))
        };
        self.0.iter().fold((0, 0), add)
    }
}
