//! Filters that size themselves.

use proptest::prelude::*;
use skipstone::bloom::{AdaptiveBloom, AdaptiveOptions, BloomFilter, BloomView, Layout};
use skipstone::keys::{Keys, ReadyHash};
use skipstone::{Backend, Error};

use crate::accuracy::{in_steps, share_maybe};
use crate::property::seeded;
use crate::random::Random;
use crate::{LAYOUTS, answers};

fn options(layout: Layout, false_rate: f64, max_bytes: u64) -> AdaptiveOptions {
    AdaptiveOptions { layout, false_rate, max_bytes }
}

/// Holds the keys `first..first + distinct`, each `repeats` times.
fn builder_of(options: AdaptiveOptions, first: u64, distinct: u64, repeats: u64) -> AdaptiveBloom {
    let mut builder = AdaptiveBloom::new(options).unwrap();
    in_steps(
        0..distinct * repeats,
        |number| first + number % distinct,
        |keys| {
            builder.insert(keys).unwrap();
            assert!(builder.memory_bytes() as u64 <= (256 + 32 * distinct).min(34 * options.max_bytes + (20 << 10)));
        },
    );
    builder
}

fn assert_right_size_and_rate(layout: Layout, false_rate: f64, distinct: u64, repeats: u64) {
    let first = distinct << 32;
    let filter = builder_of(options(layout, false_rate, 128 << 20), first, distinct, repeats).finish().unwrap();
    let (blocks, exact) = (filter.block_count(), layout.blocks_for(distinct, false_rate).unwrap());
    let context = format!("{layout}, {distinct} keys {repeats} times at {false_rate}");
    assert!(blocks.abs_diff(exact) <= exact / 20 + 1, "{context}: {blocks} blocks for {exact}");
    assert!(distinct == 0 || share_maybe(&filter, 0..distinct, |number| first + number) == 1.0, "{context}");
    assert!(layout.false_rate(distinct, blocks) <= 1.15 * false_rate, "{context}");
    if distinct >= 50_000 {
        let measured = share_maybe(&filter, 0..(2000.0 / false_rate) as u64, |number| !number);
        assert!(measured <= 1.15 * false_rate, "{context}: measured {measured}");
    }
}

#[test]
fn the_size_and_rate_are_those_for_the_exact_count() {
    for layout in LAYOUTS {
        for distinct in [0, 1, 2, 51, 1000, 8191, 8192, 8193, 8194, 12_000, 50_000, 131_072, 700_001] {
            for (false_rate, repeats) in [(0.01, 1), (0.01, 3), (0.2, 2), (0.0005, 1)] {
                assert_right_size_and_rate(layout, false_rate, distinct, repeats);
            }
        }
        assert_right_size_and_rate(layout, 0.01, 10, 100_000);
    }
}

#[test]
fn the_estimate_keeps_both_limits_for_many_key_sets() {
    for set in 0..150 {
        assert_right_size_and_rate(Layout::CacheLine, 0.0001, 8200 + set * 271, 1);
    }
}

#[test]
#[ignore = "takes a minute; .ci/full runs it"]
fn fifty_million_keys_get_the_right_size_and_rate() {
    for layout in LAYOUTS {
        for (distinct, repeats) in [(5_000_000, 1), (5_000_001, 10), (50_000_000, 1), (50_000_000, 2)] {
            assert_right_size_and_rate(layout, 0.01, distinct, repeats);
        }
    }
}

#[test]
fn hashes_that_share_their_low_bits_are_counted_right() {
    let hashes: Vec<u64> = Random::new(1).words(100_000).into_iter().map(|hash| hash << 12).collect();
    let mut builder = AdaptiveBloom::new(AdaptiveOptions::default()).unwrap();
    builder.insert(&Keys::from_hashes(&hashes)).unwrap();
    let exact = Layout::CacheLine.blocks_for(100_000, 0.01).unwrap();
    assert!(builder.finish().unwrap().block_count().abs_diff(exact) <= exact / 20);
}

#[test]
fn a_parquet_file_gets_the_smallest_sufficient_power_of_two() {
    let layout = Layout::Parquet;
    for blocks in [1, 4, 1024, 8192] {
        let most = (1..).find(|&keys| layout.false_rate(keys + 1, blocks) > 0.01).unwrap();
        for (distinct, expected) in [(most * 3 / 4, blocks), (most, blocks), (most + 1, 2 * blocks)] {
            let filter =
                builder_of(options(layout, 0.01, 128 << 20), 0, distinct, 1).finish_for_parquet_file().unwrap();
            assert_eq!(filter.block_count(), expected, "{distinct} keys");

            let stored = [&filter.parquet_header().unwrap(), filter.bitset(), b"what follows"].concat();
            assert_eq!(BloomView::from_parquet(&stored, None).unwrap().bitset(), filter.bitset());
        }
    }
    let native = AdaptiveBloom::new(AdaptiveOptions::default()).unwrap();
    assert!(matches!(native.finish_for_parquet_file(), Err(Error::Invalid(_))));
    assert!(matches!(BloomFilter::with_block_count(layout, 3).unwrap().parquet_header(), Err(Error::Invalid(_))));
}

#[test]
fn past_the_cap_the_rate_rises_smoothly_and_no_key_is_lost() {
    for layout in LAYOUTS {
        let options = options(layout, 0.01, 16 << 10);
        let blocks = (16 << 10) / layout.block_bytes();
        let most = (1..).find(|&keys| layout.false_rate(keys + 1, blocks) > 0.01).unwrap();
        for distinct in [most, most + 1, most * 3 / 2, most * 3, most * 30] {
            let builder = builder_of(options, 0, distinct, 2);
            let filter = builder.finish().unwrap();
            assert_eq!((builder.is_capped(), filter.block_count()), (distinct > most, blocks));
            assert_eq!(share_maybe(&filter, 0..distinct, |number| number), 1.0);
            let measured = share_maybe(&filter, 0..300_000, |number| !number);
            for (told, tolerance) in [(filter.stats().false_rate, 0.06), (layout.false_rate(distinct, blocks), 0.15)] {
                assert!((measured / told - 1.0).abs() < tolerance, "{distinct} keys: measured {measured}, told {told}");
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn any_order_split_or_replay_gives_the_same_bytes(
        seed: u64,
        layout in prop::sample::select(&LAYOUTS[..]),
        distinct in prop_oneof![0..60_usize, 8100..8300_usize, 12_300..13_100_usize, 13_000..40_000_usize],
        max_bytes in prop::sample::select(&[64, 16 << 10, 128 << 20][..]),
    ) {
        let (mut random, options) = (Random::new(seed), options(layout, 0.01, max_bytes));
        let keys: Vec<u64> = (0..distinct as u64).collect();
        let mut whole = AdaptiveBloom::new(options).unwrap();
        whole.insert(&keys[..].into()).unwrap();

        let mut rows = keys.clone();
        rows.extend((0..distinct * random.below(5) / 2).map(|_| *random.pick(&keys)));
        rows.sort_by_cached_key(|_| random.word());
        let backends: Vec<Backend> = Backend::available().collect();
        let mut states = Vec::new();
        for part in rows.chunks(1 + rows.len() / (1 + random.below(6))).chain([&[][..]]) {
            let mut state = AdaptiveBloom::with_backend(options, *random.pick(&backends)).unwrap();
            for batch in part.chunks(1 + random.below(3000)).chain([&[][..]]) {
                state.insert(&batch.into()).unwrap();
            }
            states.push(state);
        }
        while states.len() > 1 {
            let from = states.swap_remove(random.below(states.len()));
            let shipped = AdaptiveBloom::deserialize(&from.serialize().unwrap()).unwrap();
            let into = random.below(states.len());
            for state in &[from, shipped][random.below(2)..] {
                states[into].merge(state).unwrap();
            }
        }

        prop_assert_eq!(states[0].is_capped(), whole.is_capped());
        prop_assert!(states[0].serialize().unwrap() == whole.serialize().unwrap());
        let filter = states[0].finish().unwrap();
        prop_assert!(filter.serialize().unwrap() == whole.finish().unwrap().serialize().unwrap());
        let mut direct = BloomFilter::with_block_count(layout, filter.block_count()).unwrap();
        direct.insert(&keys[..].into()).unwrap();
        prop_assert!(filter.serialize().unwrap() == direct.serialize().unwrap());
    }
}

#[test]
fn an_empty_state_is_small_and_finds_nothing() {
    let empty = AdaptiveBloom::new(AdaptiveOptions::default()).unwrap();
    assert_eq!(empty.serialize().unwrap().len(), 32);
    assert!(empty.memory_bytes() < 256);
    assert_eq!(answers(&empty.finish().unwrap(), &[0, 1][..].into()), [false; 2]);
}

#[test]
fn merging_other_options_or_keys_fails_and_poisons() {
    let ours = AdaptiveOptions::default();
    let mut floats = AdaptiveBloom::new(ours).unwrap();
    floats.insert(&[1.0][..].into()).unwrap();
    let mut poisoned = AdaptiveBloom::new(ours).unwrap();
    poisoned.poison();
    let others = [
        (builder_of(AdaptiveOptions { false_rate: 0.02, ..ours }, 0, 1, 1), "false rate 0.02"),
        (builder_of(AdaptiveOptions { layout: Layout::Parquet, ..ours }, 0, 1, 1), "Parquet layout"),
        (builder_of(AdaptiveOptions { max_bytes: 4096, ..ours }, 0, 1, 1), "max_bytes 4096"),
        (floats, "floating-point"),
        (poisoned, "poisoned"),
    ];
    for (other, words) in others {
        let mut builder = builder_of(ours, 0, 1, 1);
        let message = builder.merge(&other).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
        assert!(
            matches!(builder.finish(), Err(Error::Poisoned)) && matches!(builder.serialize(), Err(Error::Poisoned))
        );
    }
}

#[test]
fn a_folded_builder_is_as_if_made_with_the_lower_cap() {
    for (layout, blocks, factor) in [(Layout::CacheLine, 12, 3), (Layout::CacheLine, 7, 7), (Layout::Parquet, 16, 4)] {
        let cap = |blocks: usize| options(layout, 0.01, (blocks * layout.block_bytes()) as u64);
        for distinct in [0, 20, 300, 5000] {
            let mut folded = builder_of(cap(blocks), 0, distinct, 2);
            folded.fold(factor).unwrap();
            let direct = builder_of(cap(blocks / factor), 0, distinct, 1);
            assert_eq!(folded.serialize().unwrap(), direct.serialize().unwrap(), "{layout}, {distinct} keys");
        }
        for factor in [0, 5] {
            let mut builder = builder_of(cap(blocks), 0, 1, 1);
            assert!(matches!(builder.fold(factor), Err(Error::Invalid(_))) && builder.is_poisoned());
        }
    }
}

#[test]
fn a_stored_state_answers_exactly_below_the_cap_and_as_its_filter_past_it() {
    let hashes: Vec<u64> = (0..4000_u64).map(|number| xxhash_rust::xxh3::xxh3_64(&number.to_le_bytes())).collect();
    for (layout, held) in LAYOUTS.into_iter().flat_map(|layout| [(layout, 0), (layout, 100), (layout, 1000)]) {
        let mut builder = AdaptiveBloom::new(options(layout, 0.01, 512)).unwrap();
        builder.insert(&Keys::from_hashes(&hashes[..held])).unwrap();
        assert_eq!(builder.is_capped(), held == 1000);
        let (bytes, filter) = (builder.serialize().unwrap(), builder.finish().unwrap());
        for (number, &hash) in hashes.iter().enumerate() {
            let expected = number < held || builder.is_capped() && filter.may_contain(ReadyHash(hash)).unwrap();
            assert_eq!(AdaptiveBloom::serialized_may_contain(&bytes, hash).unwrap(), expected);
        }
    }
}
