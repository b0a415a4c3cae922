//! Classes, poisoning, union, folding, threads and bytes.

use arrow_array::{Decimal128Array, TimestampMicrosecondArray, TimestampMillisecondArray};
use skipstone::Error;
use skipstone::bloom::{BloomFilter, BloomView, Layout, MAX_BLOCKS};
use skipstone::keys::{Keys, ReadyHash, Unit};

use crate::random::Random;
use crate::{LAYOUTS, answers, every_filter};

fn filter_of(layout: Layout, block_count: usize, keys: Keys) -> BloomFilter {
    let mut filter = BloomFilter::with_block_count(layout, block_count).unwrap();
    filter.insert(&keys).unwrap();
    filter
}

fn assert_poisoned(mut filter: BloomFilter) {
    assert!(filter.is_poisoned());
    let hashes: Vec<_> = Random::new(9).words(100).into_iter().map(ReadyHash).collect();
    assert_eq!(answers(&filter, &hashes[..].into()), [true; 100]);
    assert!(matches!(filter.serialize(), Err(Error::Poisoned)));
    assert!(matches!(filter.fold(1), Err(Error::Poisoned)));
    assert!(matches!(filter.insert_one(ReadyHash(1)), Err(Error::Poisoned)));
}

#[test]
fn numbers_are_found_whatever_their_width() {
    let filter = filter_of(Layout::CacheLine, 9, [-5_i8, 7][..].into());
    assert_eq!(answers(&filter, &[-5_i128, 251, 7, 7 + (1 << 64)][..].into()), [true, false, true, false]);
    assert_eq!(answers(&filter, &[251_u8, 7][..].into()), [false, true]);
    assert!(filter.may_contain(7_u128).unwrap() && filter.may_contain(-5_i128).unwrap());

    let filter = filter_of(Layout::CacheLine, 9, [u64::MAX][..].into());
    assert!(filter.may_contain(i128::from(u64::MAX)).unwrap());

    let filter = filter_of(Layout::CacheLine, 9, [1.5_f32, 0.1][..].into());
    assert_eq!(answers(&filter, &[1.5, 0.1, f64::from(0.1_f32)][..].into()), [true, false, true]);
}

#[test]
fn either_zero_finds_both_and_any_nan_finds_every_nan() {
    for layout in LAYOUTS {
        for zero in [0.0, -0.0] {
            let filter = filter_of(layout, 9, [zero, f64::NAN][..].into());
            let probes = [0.0, -0.0, -f64::NAN, f64::from_bits(0x7ff0_0000_0000_0001), 1.0];
            assert_eq!(answers(&filter, &probes[..].into()), [true, true, true, true, false]);
        }
        assert_eq!(answers(&filter_of(layout, 9, [1.0][..].into()), &[0.0, -0.0][..].into()), [false; 2]);
    }
}

#[test]
fn another_class_is_an_error_that_answers_maybe() {
    let (millis, micros) = (TimestampMillisecondArray::from(vec![1]), TimestampMicrosecondArray::from(vec![1000]));
    let cents = Decimal128Array::from(vec![100]).with_precision_and_scale(9, 2).unwrap();
    let pairs: [(Layout, Keys, Keys); 6] = [
        (Layout::CacheLine, [1_i64][..].into(), [1.0][..].into()),
        (Layout::CacheLine, [1_i64][..].into(), Keys::slices(&[b"1"])),
        (Layout::CacheLine, [1_i64][..].into(), Keys::from_arrow(&cents).unwrap()),
        (Layout::CacheLine, Keys::from_arrow(&millis).unwrap(), Keys::from_arrow(&micros).unwrap()),
        (Layout::Parquet, [1_i64][..].into(), [1_i32][..].into()),
        (Layout::Parquet, [1_f64][..].into(), [1_f32][..].into()),
    ];
    for (layout, held, given) in pairs {
        let mut filter = filter_of(layout, 1, held);
        let (mut bitmap, mut selection) = ([0], [7]);
        assert!(matches!(filter.probe(&given, &mut bitmap), Err(Error::Mismatch(_))));
        assert!(matches!(filter.select(&given, &mut selection), Err(Error::Mismatch(_))));
        assert_eq!((bitmap, selection), ([1], [0]));
        assert!(matches!(filter.may_contain(1.0_f32), Err(Error::Mismatch(_))));
        assert!(matches!(filter.insert(&given), Err(Error::Mismatch(_))));
        assert_poisoned(filter);
    }
}

#[test]
fn a_unit_given_by_hand_is_the_class_of_the_arrow_type() {
    let moments = TimestampMillisecondArray::from(vec![1]).with_timezone("+01:00");
    let filter = filter_of(Layout::CacheLine, 1, Keys::from_arrow(&moments).unwrap());
    let by_hand = Keys::from(&[1_i64, 2][..]).with_unit(Unit::Timestamp(3)).unwrap();
    assert_eq!(answers(&filter, &by_hand), [true, false]);
    assert!(Keys::from(&[1.0][..]).with_unit(Unit::Date).is_err());
}

#[test]
fn hashes_from_keys_stand_for_the_keys() {
    assert!(matches!(Keys::from(&[0.0][..]).hash(Layout::Parquet.hashing(), &mut [0]), Err(Error::Unsupported(_))));
    let keys = Keys::slices(&[b"a", b"longer than sixteen bytes"]);
    for layout in LAYOUTS {
        let mut hashes = [0; 2];
        keys.hash(layout.hashing(), &mut hashes).unwrap();
        let hashes = hashes.map(ReadyHash);
        assert_eq!(answers(&filter_of(layout, 9, keys), &hashes[..].into()), [true; 2]);
        assert_eq!(answers(&filter_of(layout, 9, hashes[..].into()), &keys), [true; 2]);
    }
}

#[test]
fn offsets_and_indices_that_point_outside_fail_safely() {
    let dictionary = Keys::from(&[1_i64, 2][..]);
    let broken = [
        Keys::strings(&[0, 2, 1, 3], b"abc"),
        Keys::strings(&[-1, 1, 2, 3], b"abc"),
        Keys::large_strings(&[0, 1, 2, 4], b"abc"),
        dictionary.picked_by([0_i8, 2, 1][..].into()).unwrap(),
        dictionary.picked_by([0_i8, -1, 1][..].into()).unwrap(),
    ];
    for keys in broken {
        for mut filter in every_filter(3) {
            let mut bitmap = [0];
            assert!(matches!(filter.probe(&keys, &mut bitmap), Err(Error::Invalid(_))));
            assert_eq!(bitmap, [0b111]);
            assert!(matches!(filter.insert(&keys), Err(Error::Invalid(_))));
            assert_poisoned(filter);
        }
    }
}

#[test]
fn impossible_requests_are_refused() {
    for false_rate in [f64::NAN, -0.1, 0.0, 1e-9, 1.0, f64::INFINITY] {
        let message = BloomFilter::new(Layout::CacheLine, 10, false_rate).unwrap_err().to_string();
        assert!(message.contains("at least 0.0000001 and below 1"), "{message}");
    }
    assert!(matches!(BloomFilter::new(Layout::CacheLine, u64::MAX, 0.01), Err(Error::Invalid(_))));
    for block_count in [0, MAX_BLOCKS + 1] {
        assert!(matches!(BloomFilter::with_block_count(Layout::Parquet, block_count), Err(Error::Invalid(_))));
    }
    let filter = BloomFilter::new(Layout::CacheLine, 0, 0.01).unwrap();
    let mut short = [0];
    assert!(filter.probe(&[0; 9][..].into(), &mut short).is_err());
    assert_eq!(short, [0xff]);
}

#[test]
fn union_and_folding_give_the_bits_of_inserting_at_that_size() {
    let keys = Random::new(1).words(900);
    for empty in every_filter(30) {
        let (layout, mut joined) = (empty.layout(), empty);
        joined.insert(&keys[..300].into()).unwrap();
        joined.union(&filter_of(layout, 30, keys[300..600].into())).unwrap();
        joined.union(&filter_of(layout, 210, keys[600..].into()).view()).unwrap();
        for factor in [1, 2, 3, 5, 30] {
            let direct = filter_of(layout, 30 / factor, keys[..].into());
            assert_eq!(joined.fold(factor).unwrap().serialize().unwrap(), direct.serialize().unwrap());
        }
        assert!(joined.fold(0).is_err() && joined.fold(7).is_err());
    }
}

#[test]
fn a_failed_union_poisons() {
    let integers = || filter_of(Layout::CacheLine, 4, [1][..].into());
    let mut poisoned = integers();
    poisoned.poison();
    let others = [
        filter_of(Layout::Parquet, 4, [1][..].into()),
        filter_of(Layout::CacheLine, 6, [1][..].into()),
        filter_of(Layout::CacheLine, 2, [1][..].into()),
        filter_of(Layout::CacheLine, 4, [1.0][..].into()),
        poisoned,
    ];
    for other in others {
        let mut filter = integers();
        assert!(filter.union(&other).is_err());
        assert_poisoned(filter);
    }
}

#[test]
fn a_failed_shared_insert_poisons() {
    let mut filter = filter_of(Layout::CacheLine, 100, [1][..].into());
    let shared = filter.share();
    assert!(matches!(shared.insert(&[1.0][..].into()), Err(Error::Mismatch(_))));
    assert!(matches!(shared.insert(&[1][..].into()), Err(Error::Poisoned)));
    assert_poisoned(filter);
}

#[test]
fn a_view_probes_the_callers_bytes_at_any_alignment() {
    let keys = Random::new(1).words(600);
    for layout in LAYOUTS {
        let filter = filter_of(layout, 7, keys[..300].into());
        for shift in [0, 1, 8, 33] {
            let mut bytes = vec![0; shift + filter.serialized_len()];
            filter.serialize_into(&mut bytes[shift..]).unwrap();
            let view = BloomView::deserialize(&bytes[shift..]).unwrap();
            assert_eq!(view.bitset().as_ptr(), bytes[shift + 64..].as_ptr());
            assert_eq!(view.key_class(), filter.key_class());
            assert_eq!(answers(&view, &keys[..].into()), answers(&filter, &keys[..].into()));
        }
    }
}
