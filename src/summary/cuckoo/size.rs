//! How large a Cuckoo Index would be, without building it.

use super::build::{KEYS_A_BUCKET, MIN_FINGERPRINTS, SHARD_PAIRS};
use super::{BLOCK_BUCKETS, BLOCK_HEADER_BYTES, HEADER_BYTES, sets};

/// How many entries an absent key is compared with: those of one bucket, and often of a second.
const ENTRIES_A_LOOKUP: f64 = 2.2;
/// What it costs on average to widen the buckets whose keys would not be told apart.
const WIDENING_BITS: f64 = 0.6;
/// Real indexes are up to this much larger than the model, and budgets rest on it.
const MARGIN: f64 = 1.09;

/// Each of `keys` is a number of distinct keys, and how many zones hold each of those.
pub(crate) fn expected_cuckoo_bytes(
    keys: impl Iterator<Item = (f64, usize)>,
    zone_count: usize,
    false_rate: f64,
) -> usize {
    let (mut key_count, mut pairs, mut shared, mut bits) = (0.0, 0.0, 0.0, 0.0);
    for (count, zones) in keys {
        (key_count, pairs) = (key_count + count, pairs + count * zones as f64);
        if zones > 1 {
            // A key with many zones also gets a longer fingerprint.
            (shared, bits) =
                (shared + count, bits + count * (sets::len(zones, zone_count) as f64 + libm::log2(zones as f64)));
        }
    }
    let block_keys = KEYS_A_BUCKET * BLOCK_BUCKETS as f64;
    let codes = zone_count as f64 + block_keys * shared / key_count.max(1.0);
    let fingerprints = (ENTRIES_A_LOOKUP / (false_rate * zone_count.max(1) as f64)).max(MIN_FINGERPRINTS as f64);
    bits += key_count * (libm::log2((codes * fingerprints).max(1.0)) + WIDENING_BITS);
    // Each shard's last block is half empty, on average.
    let blocks = key_count / block_keys + (pairs / SHARD_PAIRS as f64).ceil() / 2.0;
    let bytes = bits / 8.0 + blocks * (BLOCK_HEADER_BYTES + size_of::<u32>()) as f64;
    HEADER_BYTES as usize + zone_count.div_ceil(8) + (MARGIN * bytes) as usize
}
