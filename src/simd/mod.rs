//! One small vector trait, a back end per instruction set, and the choice among them.
//!
//! A [`Kernel`] is written once over [`Simd`]. [`Backend::run`] compiles it for each instruction set and calls the
//! copy that the processor has, so a default build is as fast as a native one. Everything that a kernel calls must be
//! `#[inline(always)]`: a function that stays out of line is compiled for the baseline processor.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod backend;
mod batch;
mod block;
mod lanes;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
mod vector;

#[cfg(target_arch = "x86_64")]
pub(crate) use avx512::{Avx512, Zmm};
pub use backend::Backend;
pub(crate) use batch::{Batch, Group};
pub(crate) use block::Block;
pub(crate) use lanes::Lanes;
pub(crate) use portable::Word;
pub(crate) use vector::{Pair, Vector};

/// Keys in a [`Simd::Full`] vector.
pub(crate) const LANES: usize = 8;

/// Work that runs on whichever back end is chosen.
pub(crate) trait Kernel {
    type Output;

    fn run<S: Simd>(self, simd: S) -> Self::Output;
}

/// Proof that the processor has an instruction set, and the way to make its vectors.
///
/// # Safety
///
/// A value may exist only on a processor that has the instructions of `Full` and `Half`, which must be 64 and 32
/// bytes wide.
pub(crate) unsafe trait Simd: Copy {
    /// Eight 64-bit lanes.
    type Full: Lanes;
    /// Eight 32-bit lanes.
    type Half: Vector;

    /// Whether a multiply of full vectors is one instruction. Where it is many, long chains of them stall, and are
    /// better cut into several loops.
    const MULTIPLIES_NATIVELY: bool = false;

    /// Whether [`load_partial`](Self::load_partial) is one instruction.
    const LOADS_PARTIALLY: bool = false;

    /// Runs a kernel in a function of its own, compiled for this instruction set.
    fn run<K: Kernel>(self, kernel: K) -> K::Output;

    /// The way in to the few steps that AVX-512 does in another, measurably faster way.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn avx512(self) -> Option<Avx512> {
        None
    }

    #[inline(always)]
    fn splat(self, word: u64) -> Self::Full {
        // SAFETY: `self` proves the instructions.
        unsafe { Vector::splat(word) }
    }

    #[inline(always)]
    fn splat_half(self, lane: u32) -> Self::Half {
        // SAFETY: `self` proves the instructions.
        unsafe { Vector::splat32(lane) }
    }

    /// A lane for each byte of `word`, lowest first.
    #[inline(always)]
    fn widen_bytes(self, word: &u64) -> Self::Full {
        // SAFETY: `self` proves the instructions.
        unsafe { Vector::widen_bytes(word, 0) }
    }

    #[inline(always)]
    fn load(self, bytes: &[u8; 64]) -> Self::Full {
        // SAFETY: `self` proves the instructions, and the vector is 64 bytes wide.
        unsafe { Vector::load(bytes.as_ptr()) }
    }

    /// Loads fewer than 64 bytes, followed by zeros.
    #[inline(always)]
    fn load_partial(self, bytes: &[u8]) -> Self::Full {
        let mut padded = [0; 64];
        padded[..bytes.len()].copy_from_slice(bytes);
        self.load(&padded)
    }

    /// Loads the first 64 bytes, or as many as there are, followed by zeros.
    #[inline(always)]
    fn load_up_to(self, bytes: &[u8]) -> Self::Full {
        match bytes.first_chunk() {
            Some(whole) => self.load(whole),
            None => self.load_partial(bytes),
        }
    }

    /// The masks of `COUNT` vectors that have 64 lanes between them, as one word.
    #[inline(always)]
    fn join_masks<const COUNT: usize>(self, mask: impl Fn(usize) -> u64) -> u64 {
        let mut joined = mask(COUNT - 1);
        for vector in (0..COUNT - 1).rev() {
            joined = joined << (64 / COUNT % 64) | mask(vector);
        }
        joined
    }

    #[inline(always)]
    fn load_half(self, bytes: &[u8; 32]) -> Self::Half {
        // SAFETY: `self` proves the instructions, and the vector is 32 bytes wide.
        unsafe { Vector::load(bytes.as_ptr()) }
    }

    #[inline(always)]
    fn load_group(self, group: &Group) -> Self::Full {
        self.load(zerocopy::transmute_ref!(group))
    }

    #[inline(always)]
    fn store(self, vector: Self::Full, bytes: &mut [u8; 64]) {
        // SAFETY: the vector is 64 bytes wide.
        unsafe { vector.store(bytes.as_mut_ptr()) }
    }

    /// Stores as much of the vector as there is room for.
    #[inline(always)]
    fn store_up_to(self, vector: Self::Full, bytes: &mut [u8]) {
        match bytes.first_chunk_mut() {
            Some(whole) => self.store(vector, whole),
            None => bytes.copy_from_slice(&zerocopy::IntoBytes::as_bytes(&self.to_group(vector))[..bytes.len()]),
        }
    }

    #[inline(always)]
    fn to_group(self, vector: Self::Full) -> Group {
        let mut group = [0; LANES];
        self.store(vector, zerocopy::transmute_mut!(&mut group));
        group
    }

    #[inline(always)]
    fn store_half(self, vector: Self::Half, bytes: &mut [u8; 32]) {
        // SAFETY: the vector is 32 bytes wide.
        unsafe { vector.store(bytes.as_mut_ptr()) }
    }
}

/// A closure that is always inlined, or a function of one argument as such a closure. Passed by name it would go
/// through a shim that is not.
///
/// Without optimisation every inlined copy keeps stack slots of its own, which would add up to megabytes.
macro_rules! inlined {
    ($($function:ident)::+) => {
        $crate::simd::inlined!(|argument| $($function)::+(argument))
    };
    ($closure:expr) => {
        std::convert::identity(
            #[cfg_attr(not(unoptimised), inline(always))]
            $closure,
        )
    };
}

pub(crate) use inlined;

/// Starts fetching the cache line at `address`, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults and changes no register or memory.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = address;
}

/// How far ahead of a scan memory is fetched. The processor's own prefetching falls behind when a scan takes turns
/// among several buffers.
pub(crate) const AHEAD: usize = 4096;

/// Starts fetching the bytes that a scan will reach a while after these.
#[inline(always)]
pub(crate) fn prefetch_ahead_of(bytes: &[u8]) {
    for line in 0..bytes.len().div_ceil(64) {
        prefetch(bytes.as_ptr().wrapping_add(AHEAD + 64 * line));
    }
}

/// Buffers larger than this are taken to be out of cache.
pub(crate) const CACHED_BYTES: usize = 4 << 20;
