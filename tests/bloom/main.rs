//! Bloom filters, against a naive twin, the parquet crate and measurement.

mod accuracy;
mod adaptive;
#[path = "../support/arrays.rs"]
mod arrays;
mod behaviour;
mod columns;
#[path = "../support/property.rs"]
mod property;
#[allow(dead_code)]
#[path = "../support/random.rs"]
mod random;
mod twin;

use skipstone::Backend;
use skipstone::bloom::{Bloom, BloomFilter, Layout};
use skipstone::keys::Keys;

const LAYOUTS: [Layout; 2] = [Layout::CacheLine, Layout::Parquet];

/// An empty filter of each layout on each back end.
fn every_filter(block_count: usize) -> impl Iterator<Item = BloomFilter> {
    Backend::available().flat_map(move |backend| {
        LAYOUTS.map(|layout| BloomFilter::with_block_count(layout, block_count).unwrap().with_backend(backend))
    })
}

/// The filter's answers, once its bitmap and its selection vector are seen to agree.
fn answers<S: std::ops::Deref<Target = [u8]>>(filter: &Bloom<S>, keys: &Keys) -> Vec<bool> {
    let mut bitmap = vec![0xa5; keys.len().div_ceil(8) + 1];
    filter.probe(keys, &mut bitmap).unwrap();
    assert_eq!(bitmap.pop(), Some(0xa5), "the byte after the bitmap was written");
    let set: Vec<u32> =
        (0..bitmap.len() as u32 * 8).filter(|bit| bitmap[*bit as usize / 8] >> (bit % 8) & 1 != 0).collect();

    let mut selection = vec![0; keys.len()];
    let count = filter.select(keys, &mut selection).unwrap();
    assert_eq!(selection[..count], set);

    let mut answers = vec![false; keys.len()];
    set.iter().for_each(|&key| answers[key as usize] = true);
    answers
}
