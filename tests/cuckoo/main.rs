//! Cuckoo filters, against a multiset, RedisBloom's dumps, and the faults that other filters have had.

#[allow(dead_code)]
#[path = "../support/arrays.rs"]
mod arrays;
mod faults;
mod guarantees;
mod model;
#[path = "../support/property.rs"]
mod property;
#[allow(dead_code)]
#[path = "../support/random.rs"]
mod random;
mod redis;
mod storing;

use std::ops::{Deref, Range};

use skipstone::cuckoo::{Cuckoo, CuckooFilter, CuckooLoader, CuckooOptions, MAX_BYTES};
use skipstone::keys::Keys;

fn filter(capacity: u64) -> CuckooFilter {
    CuckooFilter::new(capacity, CuckooOptions::default()).unwrap()
}

fn numbers(range: Range<u64>) -> Vec<u64> {
    range.collect()
}

fn unpack(bitmap: &[u8], len: usize) -> Vec<bool> {
    let mut bits: Vec<bool> = (0..8 * bitmap.len()).map(|bit| bitmap[bit / 8] >> (bit % 8) & 1 != 0).collect();
    assert!(!bits.split_off(len).contains(&true), "a bit past the keys is set");
    bits
}

fn answers<S: Deref<Target = [u8]>>(filter: &Cuckoo<S>, keys: &Keys) -> Vec<bool> {
    let mut bitmap = vec![0xa5; keys.len().div_ceil(8)];
    filter.probe(keys, &mut bitmap).unwrap();
    unpack(&bitmap, keys.len())
}

fn holds_all(filter: &CuckooFilter, keys: &[u64]) -> bool {
    !answers(filter, &keys.into()).contains(&false)
}

/// Deletes keys that have to be there.
fn delete_all(filter: &mut CuckooFilter, keys: &[u64]) {
    let mut done = vec![0; keys.len().div_ceil(8)];
    filter.delete(&keys.into(), Some(&mut done)).unwrap();
    assert!(!unpack(&done, keys.len()).contains(&false));
}

/// The header, then each chunk, with their cursors.
fn dump(filter: &CuckooFilter, max_len: usize) -> Vec<(u64, Vec<u8>)> {
    let after = |cursor| filter.dump(cursor, max_len).unwrap().map(|chunk| (chunk.cursor, chunk.bytes.into_owned()));
    std::iter::successors(after(0), |(cursor, _)| after(*cursor)).collect()
}

fn load(chunks: &[(u64, Vec<u8>)]) -> skipstone::Result<CuckooFilter> {
    let mut loader = CuckooLoader::new(&chunks[0].1, MAX_BYTES)?;
    chunks[1..].iter().try_for_each(|(cursor, bytes)| loader.add(*cursor, bytes))?;
    loader.finish()
}
