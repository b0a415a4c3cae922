//! The sizes of filters.

use skipstone::bloom::{BloomFilter, Layout, MAX_BLOCKS};
use skipstone::cuckoo::{CuckooFilter, CuckooOptions};

use super::{KIB, check_refused};

#[test]
fn a_filter_past_its_largest_size_is_refused_before_it_is_allocated() {
    check_refused("blocks", KIB, || BloomFilter::with_block_count(Layout::CacheLine, MAX_BLOCKS + 1));
    check_refused("keys", KIB, || BloomFilter::new(Layout::CacheLine, u64::MAX, 0.01));
    check_refused("capacity", KIB, || CuckooFilter::new(u64::MAX, CuckooOptions::default()));
}
