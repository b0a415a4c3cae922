//! Measured false rates against the ones asked for.

use skipstone::bloom::{BloomFilter, Layout, MIN_FALSE_RATE};
use skipstone::keys::Keys;

use crate::LAYOUTS;
use crate::random::Random;

const TOLERANCE: f64 = 1.15;
const STEP: u64 = 1 << 14;

/// Calls `each` with the keys of these numbers, some thousands at a time.
pub fn in_steps(numbers: std::ops::Range<u64>, key: impl Fn(u64) -> u64, mut each: impl FnMut(&Keys)) {
    for first in numbers.clone().step_by(STEP as usize) {
        let keys: Vec<u64> = (first..numbers.end.min(first + STEP)).map(&key).collect();
        each(&keys[..].into());
    }
}

fn count_maybe(filter: &BloomFilter, keys: &Keys) -> u64 {
    let mut bitmap = vec![0; keys.len().div_ceil(8)];
    filter.probe(keys, &mut bitmap).unwrap();
    bitmap.iter().map(|byte| u64::from(byte.count_ones())).sum()
}

/// The share of the keys of these numbers that the filter answers "maybe".
pub fn share_maybe(filter: &BloomFilter, numbers: std::ops::Range<u64>, key: impl Fn(u64) -> u64) -> f64 {
    let mut maybe = 0;
    in_steps(numbers.clone(), key, |keys| maybe += count_maybe(filter, keys));
    maybe as f64 / (numbers.end - numbers.start) as f64
}

/// Inserts keys `0..count` of a pattern, and probes those that follow, enough for about 2,000 false answers.
fn measured_rate(layout: Layout, count: u64, false_rate: f64, key: impl Fn(u64) -> u64 + Copy) -> f64 {
    let mut filter = BloomFilter::new(layout, count, false_rate).unwrap();
    in_steps(0..count, key, |keys| filter.insert(keys).unwrap());
    assert_eq!(share_maybe(&filter, 0..count, key), 1.0);
    share_maybe(&filter, count..count + (2000.0 / false_rate) as u64, key)
}

fn assert_close(measured: f64, asked: f64, context: impl std::fmt::Debug) {
    assert!((asked / 1.3..=asked * TOLERANCE).contains(&measured), "{context:?}: asked for {asked}, got {measured}");
}

#[test]
fn sizes_are_those_of_the_poisson_model() {
    let published = [(0.03, [8.0, 8.2]), (0.01, [10.1, 10.5]), (0.001, [15.7, 16.9]), (0.0001, [23.6, 26.3])];
    for (false_rate, bits_a_key) in published {
        for (layout, expected) in LAYOUTS.into_iter().zip(bits_a_key) {
            let bits = layout.blocks_for(1_000_000, false_rate).unwrap() * layout.block_bytes() * 8;
            assert!((bits as f64 / 1e6 - expected).abs() < 0.06, "{layout} at {false_rate}: {bits}");
        }
    }
}

#[test]
fn every_rate_is_kept() {
    for layout in LAYOUTS {
        for false_rate in [0.9, 0.5, 0.1, 0.01, 0.001, 0.0001] {
            assert_close(measured_rate(layout, 300_000, false_rate, |number| number), false_rate, layout);
        }
    }
}

#[test]
fn small_filters_keep_the_rate_on_average() {
    let mut random = Random::new(1);
    for layout in LAYOUTS {
        for count in (1..=60).chain([75, 101, 152, 250, 1000]) {
            let mut maybe = 0;
            for _ in 0..200 {
                let mut filter = BloomFilter::new(layout, count as u64, 0.01).unwrap();
                filter.insert(&random.words(count)[..].into()).unwrap();
                maybe += count_maybe(&filter, &random.words(1000)[..].into());
            }
            assert!(maybe as f64 / 200_000.0 <= 0.01 * TOLERANCE, "{layout} with {count} keys: {maybe}");
        }
    }
}

#[test]
fn patterned_integers_keep_the_rate() {
    let strides = (0..=42).map(|shift| 1 << shift).chain([3, 10, 1000, 86_400_000, 1_000_000_007, u64::MAX]);
    for stride in strides {
        let measured = measured_rate(Layout::CacheLine, 100_000, 0.01, |number| number.wrapping_mul(stride));
        assert_close(measured, 0.01, stride);
    }
    let patterns: [fn(u64) -> u64; 6] = [
        u64::reverse_bits,
        u64::swap_bytes,
        |number| number << 32 | number,
        |number| (number / 300) << 32 | (number % 300),
        |number| (number as f64 / 100.0).to_bits(),
        |number| number ^ number << 30,
    ];
    for (number, pattern) in patterns.into_iter().enumerate() {
        assert_close(measured_rate(Layout::CacheLine, 100_000, 0.001, pattern), 0.001, number);
    }
}

#[test]
fn patterned_strings_keep_the_rate() {
    for prefix in ["", "user-", "https://example.com/a/rather/long/path/to/item/"] {
        let texts: Vec<String> = (0..300_000).map(|number| format!("{prefix}{number}")).collect();
        let slices: Vec<&[u8]> = texts.iter().map(String::as_bytes).collect();
        for layout in LAYOUTS {
            let mut filter = BloomFilter::new(layout, 100_000, 0.01).unwrap();
            filter.insert(&Keys::slices(&slices[..100_000])).unwrap();
            assert_close(count_maybe(&filter, &Keys::slices(&slices[100_000..])) as f64 / 2e5, 0.01, prefix);
        }
    }
}

#[test]
fn stats_tell_the_count_and_the_rate() {
    for layout in LAYOUTS {
        for count in [0, 10_000, 100_000, 300_000] {
            let mut filter = BloomFilter::new(layout, 100_000, 0.01).unwrap();
            in_steps(0..count, |number| number, |keys| filter.insert(keys).unwrap());
            let (stats, measured) = (filter.stats(), share_maybe(&filter, count..count + 500_000, |number| number));
            assert_eq!(stats.bits_set, filter.bitset().iter().map(|byte| u64::from(byte.count_ones())).sum::<u64>());
            assert!((stats.estimated_keys - count as f64).abs() <= 0.01 * count as f64, "{count}: {stats:?}");
            assert!((stats.false_rate - measured).abs() <= 0.05 * measured + 1e-5, "{measured}: {stats:?}");
        }
    }
}

#[test]
#[ignore = "takes minutes; .ci/full runs it"]
fn the_largest_filters_and_the_lowest_rate_hold() {
    for layout in LAYOUTS {
        for (count, false_rate) in
            [(200_000_000, 0.01), (200_000_000, 0.0001), (1_000_000, 1e-6), (50_000, MIN_FALSE_RATE)]
        {
            let measured = measured_rate(layout, count, false_rate, |number| number);
            println!("{layout}, {count} keys at {false_rate}: {:.3}x", measured / false_rate);
            assert_close(measured, false_rate, (layout, count));
        }
    }
}
