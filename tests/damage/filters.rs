//! Bloom and cuckoo filters.

use skipstone::Error;
use skipstone::bloom::BloomView;
use skipstone::cuckoo::CuckooView;
use skipstone::keys::ReadyHash;

use crate::formats::{bloom, cuckoo, hashes};
use crate::*;

#[test]
fn any_damage_to_our_own_formats_is_refused() {
    assert_any_damage_is_refused::<bloom::Filters>();
    assert_any_damage_is_refused::<cuckoo::Filters>();
}

#[test]
fn any_contents_are_refused_or_work() {
    assert_any_contents_are_survived::<bloom::Filters>(telling);
    assert_any_contents_are_survived::<bloom::ParquetFilters>(telling);
    assert_any_contents_are_survived::<cuckoo::Filters>(telling);
    assert_any_contents_are_survived::<cuckoo::RedisDumps>(telling);
}

/// Its bitset has no checksum, so nothing can tell that a bit of it has changed.
#[test]
fn a_parquet_filter_that_is_cut_or_has_a_damaged_header_loses_no_key() {
    let sample = bloom::ParquetFilters::samples().remove(0);
    let bitset = sample.len() - 64..sample.len();
    for (how, bytes) in damaged(&sample) {
        if bytes.get(bitset.clone()).is_none_or(|bits| *bits == sample[bitset.clone()]) {
            let filter = BloomView::from_parquet(&bytes, None);
            assert!(filter.map_or(true, |filter| bloom::has_all(filter, &hashes(0..5))), "{how}");
        }
    }
}

#[test]
fn a_parquet_filter_whose_header_gives_two_sizes_is_refused() {
    let sample = bloom::ParquetFilters::samples().remove(0);
    // Field 1 as 32 bytes, and then in the long form as the 64 that there are.
    let twice = [&[0x15, 0x40, 0x05, 0x02], &sample[1..]].concat();
    assert!(BloomView::from_parquet(&twice, None).is_err());
}

#[test]
fn a_redis_dump_that_is_cut_or_lengthened_is_refused() {
    for sample in cuckoo::RedisDumps::samples() {
        for (how, bytes) in damaged(&sample).filter(|(_, bytes)| bytes.len() != sample.len()) {
            assert!(cuckoo::RedisDumps::exercise(&bytes).is_err(), "{how}");
        }
    }
}

#[test]
fn a_newer_version_is_named() {
    let newer = |samples: Vec<Vec<u8>>| changed(&samples[0], 8, &[2]);
    let (bloom, cuckoo) = (newer(bloom::Filters::samples()), newer(cuckoo::Filters::samples()));
    for error in [BloomView::deserialize(&bloom).unwrap_err(), CuckooView::deserialize(&cuckoo).unwrap_err()] {
        assert!(matches!(error, Error::Unsupported(message) if message.contains("format version 2")));
    }
}

#[test]
fn sizes_that_the_bytes_do_not_have_are_refused() {
    let (bloom, cuckoo) = (bloom::Filters::samples().remove(0), cuckoo::Filters::samples().remove(0));
    let (blocks, buckets, sub_filters, overflow) = (16, 24, 40, 64);
    for size in [0, 1 << 20, 1 << 32, 1 << 63, u64::MAX].map(u64::to_le_bytes) {
        assert_damaged(outcome::<bloom::Filters>(changed(&bloom, blocks, &size)));
        for field in [buckets, sub_filters, overflow] {
            assert_damaged(outcome::<cuckoo::Filters>(changed(&cuckoo, field, &size)));
        }
    }
}

#[test]
fn an_overflow_entry_that_a_search_would_miss_is_refused() {
    let sample = cuckoo::Filters::samples().remove(0);
    let copied = hashes(0..1)[0];
    let table = sample.len() - u64::from_le_bytes(sample[64..72].try_into().unwrap()) as usize;
    let entries = || (table..sample.len()).step_by(16);
    let home = entries().find(|&entry| sample[entry..].starts_with(&copied.to_le_bytes())).unwrap();
    assert_eq!(CuckooView::deserialize(&sample).unwrap().count_one(ReadyHash(copied)).unwrap(), 4);
    for free in entries().filter(|&entry| sample[entry + 8] == 0) {
        let twice = changed(&sample, free, &sample[home..home + 16]);
        assert_damaged(outcome::<cuckoo::Filters>(changed(&twice, home, &[0; 16])));
        assert_damaged(outcome::<cuckoo::Filters>(twice));
    }
}
