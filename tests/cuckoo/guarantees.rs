//! Sizes and false rates, measured.

use skipstone::Error;
use skipstone::cuckoo::{CuckooFilter, CuckooOptions};

use crate::{answers, delete_all, filter, holds_all, numbers};

pub fn false_rate(filter: &CuckooFilter, probes: u64) -> f64 {
    let absent = numbers(1 << 40..(1 << 40) + probes);
    answers(filter, &absent[..].into()).iter().filter(|&&maybe| maybe).count() as f64 / probes as f64
}

fn bits_a_key(filter: &CuckooFilter) -> f64 {
    8.0 * filter.byte_size() as f64 / filter.info().items as f64
}

fn assert_holds_its_capacity(capacity: u64, stride: u64) {
    let (mut filter, keys): (_, Vec<u64>) =
        (filter(capacity), (0..capacity).map(|number| !(number * stride)).collect());
    let reserved = filter.byte_size();
    filter.insert(&keys[..].into(), None).unwrap();
    assert!(holds_all(&filter, &keys) && filter.byte_size() == reserved, "{filter:?}");
    assert!(bits_a_key(&filter) <= 18.0 && false_rate(&filter, 3_000_000) <= 0.000_15, "{filter:?}");
}

#[test]
fn a_default_filter_holds_its_capacity_in_18_bits_a_key() {
    for (capacity, stride) in
        [(10_000, 1), (10_001, 1 << 32), (14_665, 1000), (65_536, 1), (131_073, 1 << 20), (1_000_000, 1)]
    {
        assert_holds_its_capacity(capacity, stride);
    }
}

#[test]
#[ignore = "takes a minute; .ci/full runs it"]
fn a_default_filter_holds_a_hundred_million_keys() {
    assert_holds_its_capacity(100_000_000, 1);
}

#[test]
fn grown_a_thousand_times_it_stays_small_and_accurate() {
    for capacity in [1000, 10_000] {
        let (mut filter, keys) = (filter(capacity), numbers(0..1000 * capacity));
        for step in keys.chunks(capacity as usize + 1) {
            filter.insert(&step.into(), None).unwrap();
            // The first few sub-filters are each a large share of the whole.
            assert!(bits_a_key(&filter) < 40.0 || filter.info().items < 15 * capacity, "{filter:?}");
        }
        let (measured, info) = (false_rate(&filter, 1_000_000), filter.info());
        assert!(holds_all(&filter, &keys) && info.sub_filters == 10);
        assert!(measured <= 0.002 && measured <= 1.1 * info.false_rate_bound, "{measured}: {info:?}");
    }
}

#[test]
fn every_shape_holds_its_capacity_with_next_to_no_overflow() {
    let keys = numbers(0..40_000);
    for (bucket_size, fingerprint_bits) in
        [1, 2, 3, 4, 5, 8, 13, 255].into_iter().flat_map(|size| [(size, 16), (size, 32)])
    {
        let options = CuckooOptions { bucket_size, fingerprint_bits, expansion: 0, ..Default::default() };
        let mut filter = CuckooFilter::new(40_000, options).unwrap();
        let reserved = filter.byte_size();
        filter.insert(&keys[..].into(), None).unwrap();
        assert!(holds_all(&filter, &keys) && filter.byte_size() <= reserved + 512, "{filter:?}");
    }
}

#[test]
fn keys_that_all_repeat_take_memory_in_proportion() {
    for copies in [2, 3, 8, 20] {
        let keys: Vec<u64> = (0..20_000 * copies).map(|row| row / copies).collect();
        let mut filter = filter(1000);
        filter.insert(&keys[..].into(), None).unwrap();
        assert!(filter.byte_size() <= 20_000 * 40, "{copies} copies: {filter:?}");
        delete_all(&mut filter, &keys);
        filter.compact().unwrap();
        assert_eq!(filter.byte_size(), crate::filter(1000).byte_size());
    }
}

#[test]
fn a_sliding_window_does_not_grow_without_end() {
    for expansion in [1, 2] {
        let mut filter = CuckooFilter::new(1000, CuckooOptions { expansion, ..Default::default() }).unwrap();
        for step in 0..300 {
            filter.insert(&numbers(500 * step..500 * step + 500)[..].into(), None).unwrap();
            if step >= 10 {
                delete_all(&mut filter, &numbers(500 * (step - 10)..500 * (step - 9)));
            }
            assert!(filter.byte_size() <= 7100 * 18 / 8, "{filter:?}");
        }
        assert!(holds_all(&filter, &numbers(145_000..150_000)));
    }
}

#[test]
fn the_memory_cap_and_the_limit_of_sub_filters_hold() {
    let capped = CuckooOptions { max_bytes: 10_000, ..Default::default() };
    let level = CuckooOptions { expansion: 1, ..Default::default() };
    for (options, words) in [(capped, "memory cap"), (level, "as many sub-filters")] {
        let mut filter = CuckooFilter::new(100, options).unwrap();
        let refusal =
            filter.insert(&(0..200_000).map(|row| row / 4).collect::<Vec<u64>>()[..].into(), None).unwrap_err();
        assert!(matches!(refusal, Error::Full(_)) && refusal.to_string().contains(words), "{refusal}");
        assert!(filter.byte_size() <= options.max_bytes && filter.info().sub_filters <= 256, "{filter:?}");
    }
}
