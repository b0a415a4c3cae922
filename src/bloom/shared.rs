//! Inserting into one filter from several threads.
//!
//! An atomic OR for each of a key's eight lanes would make many threads slower than one. Instead the filter is cut
//! into stripes with a lock each: a thread sorts its hashes by stripe, and inserts each stripe's with plain vector
//! stores.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::layout::{Block, with_block};
use super::{BloomFilter, Layout};
use crate::keys::{KeyClass, Keys};
use crate::simd::{Kernel, Simd, Word, prefetch};
use crate::{Backend, Error, Result, bits};

const STRIPES: usize = 32;
/// A stripe's share of a batch of 2,048 keys, with room for chance.
const BIN_CAPACITY: usize = 96;

/// A filter that is lent to several threads for inserts. It can be probed again once this is dropped.
pub struct SharedBloom<'a> {
    stripes: [Stripe<'a>; STRIPES],
    /// Each stripe has `1 << stripe_shift` blocks, or what remains.
    stripe_shift: u32,
    /// The first block's address, for prefetching.
    address: usize,
    block_count: usize,
    layout: Layout,
    backend: Backend,
    class: Mutex<&'a mut Option<KeyClass>>,
    poisoned: AtomicBool,
    filter_poisoned: Mutex<&'a mut bool>,
}

/// Aligned so that two locks never share a cache line.
#[repr(align(128))]
struct Stripe<'a>(Mutex<&'a mut [u8]>);

/// No code that holds one of these locks leaves its data half-changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl BloomFilter {
    /// Lends the filter to several threads. The result is the same, bit for bit, as inserting from one.
    pub fn share(&mut self) -> SharedBloom<'_> {
        let block_count = self.block_count();
        let stripe_shift = block_count.div_ceil(STRIPES).next_power_of_two().ilog2();
        let address = self.blocks.as_ptr().addr();
        let mut stripes = self.blocks.chunks_mut(self.layout.block_bytes() << stripe_shift);
        SharedBloom {
            stripes: std::array::from_fn(|_| Stripe(Mutex::new(stripes.next().unwrap_or_default()))),
            stripe_shift,
            address,
            block_count,
            layout: self.layout,
            backend: self.backend,
            class: Mutex::new(&mut self.class),
            poisoned: AtomicBool::new(self.poisoned),
            filter_poisoned: Mutex::new(&mut self.poisoned),
        }
    }
}

impl SharedBloom<'_> {
    /// Inserts every key that is not null. Failure poisons the filter.
    pub fn insert(&self, keys: &Keys) -> Result<()> {
        if self.poisoned.load(Ordering::Relaxed) {
            return Err(Error::Poisoned);
        }
        self.admit(keys)
            .and_then(|()| with_block!(self.layout, B => self.backend.run(Insert::<B>(self, keys, Default::default()))))
            .inspect_err(|_| self.poison())
    }

    fn admit(&self, keys: &Keys) -> Result<()> {
        let given = keys.class(self.layout.hashing())?;
        let mut class = lock(&self.class);
        **class = KeyClass::joined(**class, given)?;
        Ok(())
    }

    /// As [`BloomFilter::poison`].
    #[cold]
    pub fn poison(&self) {
        if !self.poisoned.swap(true, Ordering::Relaxed) {
            **lock(&self.filter_poisoned) = true;
            self.stripes.iter().for_each(|stripe| lock(&stripe.0).fill(u8::MAX));
        }
    }

    #[inline(always)]
    fn fill_stripe<S: Simd, B: Block>(&self, simd: S, stripe: &mut [u8], hashes: &[u64]) {
        let blocks = B::all_mut(stripe);
        for &hash in hashes {
            let block = Layout::block_of(hash, self.block_count) & ((1 << self.stripe_shift) - 1);
            blocks[block].insert(simd, &B::seeds(Word(hash)).0);
        }
    }
}

struct Insert<'a, 'b, B>(&'a SharedBloom<'b>, &'a Keys<'a>, std::marker::PhantomData<B>);

impl<B: Block> Kernel for Insert<'_, '_, B> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Result<()> {
        let Self(shared, keys, _) = self;
        let (mut bins, mut lens) = ([[0; BIN_CAPACITY]; STRIPES], [0; STRIPES]);
        keys.for_each_batch(
            shared.backend,
            shared.layout.hashing(),
            #[inline(always)]
            |_, hashes| {
                for &hash in hashes.words() {
                    let block = Layout::block_of(hash, shared.block_count);
                    prefetch(std::ptr::without_provenance(shared.address + block * size_of::<B>()));
                    let stripe = (block >> shared.stripe_shift) % STRIPES;
                    bins[stripe][lens[stripe]] = hash;
                    lens[stripe] += 1;
                    if lens[stripe] == BIN_CAPACITY {
                        shared.fill_stripe::<S, B>(simd, &mut lock(&shared.stripes[stripe].0), &bins[stripe]);
                        lens[stripe] = 0;
                    }
                }
                Ok(())
            },
        )?;

        // Busy stripes are passed over at first, so that threads do not queue behind one another.
        let mut busy = 0;
        for stripe in (0..STRIPES).filter(|&stripe| lens[stripe] > 0) {
            match shared.stripes[stripe].0.try_lock() {
                Ok(mut blocks) => shared.fill_stripe::<S, B>(simd, &mut blocks, &bins[stripe][..lens[stripe]]),
                Err(_) => busy |= 1 << stripe,
            }
        }
        for stripe in bits::ones(busy) {
            shared.fill_stripe::<S, B>(simd, &mut lock(&shared.stripes[stripe].0), &bins[stripe][..lens[stripe]]);
        }
        Ok(())
    }
}
