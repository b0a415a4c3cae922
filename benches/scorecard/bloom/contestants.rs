//! Filters of equal size, loaded to a false rate of 1% (ours in the cache-line layout to 0.8%), with a tenth of the
//! timed keys among theirs.

use std::cell::RefCell;
use std::hint::black_box;
use std::ptr::null_mut;

use parquet::bloom_filter::Sbbf;
use skipstone::ffi::*;

use crate::columns::{Column, Hashes, PeerHash, batches};
use crate::library::{c_function, ok};
use crate::random::Random;

const BITS_A_KEY: f64 = 10.5;

/// A small filter cannot hold a tenth of all the keys, so it gets as many as it can.
fn present_rows(bytes: usize, column: &impl Column) -> impl Iterator<Item = usize> {
    let mut random = Random::new(2);
    (0..column.len()).filter(move |_| random.below(10) == 0).take(capacity(bytes))
}

fn capacity(bytes: usize) -> usize {
    (bytes as f64 * 8.0 / BITS_A_KEY) as usize
}

pub struct Ours(pub *mut sks_bloom);

impl Ours {
    pub fn empty(layout: u32, bytes: usize) -> Self {
        let block_count = (bytes / if layout == SKS_BLOOM_PARQUET { 32 } else { 64 }) as u32;
        let (options, mut bloom) = (sks_bloom_options { layout, block_count, ..Default::default() }, null_mut());
        // SAFETY: every pointer is valid.
        ok(unsafe { c_function!(sks_bloom_new(_, _, _))(&options, &mut bloom, null_mut()) });
        Self(bloom)
    }

    /// Holds only keys that are never probed.
    fn ballasted(layout: u32, bytes: usize, column: &impl Column) -> Self {
        let ours = Self::empty(layout, bytes);
        // SAFETY: every pointer is valid.
        unsafe {
            let (insert, mut random) = (c_function!(sks_bloom_insert(_, _, _)), Random::new(3));
            for rows in batches(capacity(bytes) - present_rows(bytes, column).count(), 1 << 14) {
                ok(insert(ours.0, &Hashes::random(rows.len(), &mut random).c_keys(0..rows.len()), null_mut()));
            }
        }
        ours
    }

    pub fn loaded(layout: u32, bytes: usize, column: &impl Column) -> Self {
        let ours = Self::ballasted(layout, bytes, column);
        // SAFETY: every pointer is valid.
        unsafe {
            let insert = c_function!(sks_bloom_insert(_, _, _));
            present_rows(bytes, column).for_each(|row| ok(insert(ours.0, &column.c_keys(row..row + 1), null_mut())));
        }
        ours
    }

    pub fn bitset(&self) -> *const [u8] {
        // SAFETY: the handle is valid.
        unsafe {
            let (start, len) = (c_function!(sks_bloom_bitset(_))(self.0), c_function!(sks_bloom_byte_size(_))(self.0));
            std::ptr::slice_from_raw_parts(start, len)
        }
    }
}

impl Drop for Ours {
    fn drop(&mut self) {
        // SAFETY: the handle is not used again.
        unsafe { c_function!(sks_bloom_free(_))(self.0) }
    }
}

pub struct Peers {
    pub parquet: RefCell<Sbbf>,
    pub sbbf: RefCell<sbbf_rs_safe::Filter>,
    pub fastbloom: RefCell<fastbloom::BloomFilter>,
}

impl Peers {
    pub fn loaded<H: PeerHash>(bytes: usize, column: &impl Column) -> Self {
        let ballast = Ours::ballasted(SKS_BLOOM_PARQUET, bytes, column);
        // SAFETY: `ballast` lives, unchanged, to the end of this function.
        let bitset = unsafe { &*ballast.bitset() };
        let mut parquet = Sbbf::new(bitset);
        let mut sbbf = sbbf_rs_safe::Filter::from_bytes(bitset).unwrap();

        // Four hashes are the fewest that reach 1% at this size, with five sixteenths of the bits set.
        let mut random = Random::new(4);
        let words = (0..bytes / 8).map(|_| random.word() & (random.word() | (random.word() & random.word())));
        let mut fastbloom = fastbloom::BloomFilter::from_vec(words.collect()).hashes(4);

        for hash in present_rows(bytes, column).flat_map(|row| column.hashes::<H>(row..row + 1)) {
            Peer::insert(&mut parquet, hash);
            Peer::insert(&mut sbbf, hash);
            Peer::insert(&mut fastbloom, hash);
        }
        Self { parquet: parquet.into(), sbbf: sbbf.into(), fastbloom: fastbloom.into() }
    }
}

pub trait Peer {
    const NAME: &str;

    fn insert(&mut self, hash: u64);

    fn contains(&self, hash: u64) -> bool;

    #[inline(always)]
    fn contains_all(&self, hashes: &[u64], answers: &mut [bool]) {
        answers.iter_mut().zip(hashes).for_each(|(answer, &hash)| *answer = self.contains(hash));
    }
}

impl Peer for Sbbf {
    const NAME: &str = "parquet";

    #[inline(always)]
    fn insert(&mut self, hash: u64) {
        self.insert_hash(hash);
    }

    /// It has no call for one hash, so this hashes again. [`Peer::contains_all`] is its fair entry.
    #[inline(always)]
    fn contains(&self, hash: u64) -> bool {
        self.check(&hash)
    }

    #[inline(always)]
    fn contains_all(&self, hashes: &[u64], _: &mut [bool]) {
        black_box(self.check_hashes(hashes));
    }
}

impl Peer for sbbf_rs_safe::Filter {
    const NAME: &str = "sbbf-rs-safe";

    #[inline(always)]
    fn insert(&mut self, hash: u64) {
        self.insert_hash(hash);
    }

    #[inline(always)]
    fn contains(&self, hash: u64) -> bool {
        self.contains_hash(hash)
    }
}

impl Peer for fastbloom::BloomFilter {
    const NAME: &str = "fastbloom";

    #[inline(always)]
    fn insert(&mut self, hash: u64) {
        self.insert_hash(hash);
    }

    #[inline(always)]
    fn contains(&self, hash: u64) -> bool {
        self.contains_hash(hash)
    }
}
