//! Segments, against a full scan.

#[allow(dead_code)]
#[path = "../support/arrays.rs"]
mod arrays;
mod batches;
mod key_index;
#[path = "../support/property.rs"]
mod property;
#[allow(dead_code)]
#[path = "../support/random.rs"]
mod random;

use proptest::prelude::*;
use random::Random;
use skipstone::Error;
use skipstone::bloom::{BloomFilter, Layout};
use skipstone::keys::{Bits, Keys};
use skipstone::predicate::{Literal, Predicate, Test, ZoneSet};
use skipstone::segment::{IndexKind, Segment, SegmentWriter, SummaryOptions};

fn zones(set: ZoneSet) -> Vec<usize> {
    set.iter().collect()
}

fn writer(zone_count: usize, kind: IndexKind, false_rate: f64) -> SegmentWriter {
    SegmentWriter::with_options(zone_count, SummaryOptions { kind, false_rate, ..Default::default() }, 2).unwrap()
}

/// Zone `z` has `id` from `1000 * z` up, over more than one chunk in all.
fn sample() -> SegmentWriter {
    let mut writer = SegmentWriter::new(3).unwrap();
    for zone in 0..3 {
        let ids: Vec<i64> = (0..700).map(|row| 1000 * zone as i64 + row).collect();
        writer.add_keys("id", zone, &ids[..].into()).unwrap();
    }
    let mut filter = BloomFilter::with_block_count(Layout::Parquet, 2).unwrap();
    filter.insert_one("key").unwrap();
    writer.add_bloom("filter", filter.view()).unwrap();
    writer.add_note("note", b"text").unwrap();
    writer
}

fn random_predicate(random: &mut Random, depth: usize) -> Predicate {
    let parts = |random: &mut Random| (0..random.below(4)).map(|_| random_predicate(random, depth - 1)).collect();
    match random.below(if depth == 0 { 1 } else { 3 }) {
        0 => {
            let values =
                (0..*random.pick(&[0, 1, 1, 3, 40])).map(|_| Literal::from(random.below(3000) as i64)).collect();
            Predicate::test(*random.pick(&["a", "b"]), Test::In(values))
        }
        1 => Predicate::And(parts(random)),
        _ => Predicate::Or(parts(random)),
    }
}

/// What summaries without false answers would say of a zone.
fn holds(predicate: &Predicate, zone: &[Vec<i64>; 2]) -> bool {
    match predicate {
        Predicate::Test { column, test: Test::In(values) } => {
            zone[usize::from(column == "b")].iter().any(|&key| values.contains(&key.into()))
        }
        Predicate::And(parts) => parts.iter().all(|part| holds(part, zone)),
        Predicate::Or(parts) => parts.iter().any(|part| holds(part, zone)),
        other => unreachable!("{other:?}"),
    }
}

proptest! {
    #![proptest_config(property::seeded(40))]

    #[test]
    fn pruning_keeps_the_zones_that_a_scan_finds(seed: u64, zone_count in 0..20_usize) {
        let mut random = Random::new(seed);
        let mut column = || (0..*random.pick(&[0, 3, 100, 900])).map(|_| random.below(3000) as i64).collect::<Vec<_>>();
        let table: Vec<[Vec<i64>; 2]> = (0..zone_count).map(|_| [column(), column()]).collect();
        let mut writer = writer(zone_count, *random.pick(&[IndexKind::Cuckoo, IndexKind::Bloom]), 1e-7);
        for (zone, columns) in table.iter().enumerate().rev() {
            for (name, keys) in ["a", "b"].into_iter().zip(columns) {
                writer.add_keys(name, zone, &keys[..].into()).unwrap();
            }
        }
        let segment = Segment::from_bytes(writer.to_bytes().unwrap()).unwrap();
        for _ in 0..10 {
            let predicate = random_predicate(&mut random, 2);
            let expected: Vec<usize> = (0..zone_count).filter(|&zone| holds(&predicate, &table[zone])).collect();
            prop_assert_eq!(zones(segment.prune(&predicate).unwrap()), expected);
        }
    }
}

#[test]
fn what_has_no_summary_is_kept() {
    let mut writer = SegmentWriter::new(4).unwrap();
    writer.add_keys("x", 0, &[1][..].into()).unwrap();
    writer.add_keys("x", 1, &[2.5][..].into()).unwrap();
    writer.add_keys("x", 3, &Keys::from(&[2][..]).with_validity(Bits::new(&[0], 0)).unwrap()).unwrap();
    let segment = Segment::from_bytes(writer.to_bytes().unwrap()).unwrap();

    assert_eq!(zones(segment.prune(&Predicate::equals("x", 2)).unwrap()), [2]);
    assert_eq!(zones(segment.prune(&Predicate::equals("x", "2.5")).unwrap()), [1, 2]);
    assert_eq!(zones(segment.prune(&Predicate::equals("y", 2)).unwrap()), [0, 1, 2, 3]);
    assert_eq!(zones(segment.prune_keys("x", &[2][..].into()).unwrap()), [1, 2]);
    assert!(matches!(segment.prune_keys("x", &Keys::slices(&[b"2"])), Err(Error::Mismatch(_))));
    assert!(matches!(segment.prune_keys("y", &[2][..].into()), Err(Error::NotFound(_))));
}

#[test]
fn a_literal_finds_a_hosts_floats_of_any_width() {
    let mut writer = SegmentWriter::new(4).unwrap();
    writer.add_keys("x", 0, &[0.1_f64][..].into()).unwrap();
    writer.add_keys("x", 1, &[0.1_f32][..].into()).unwrap();
    writer.add_keys("x", 2, &[half::f16::from_f64(0.1)][..].into()).unwrap();
    writer.add_keys("x", 3, &[0.2][..].into()).unwrap();
    let segment = Segment::from_bytes(writer.to_bytes().unwrap()).unwrap();
    assert_eq!(zones(segment.prune(&Predicate::equals("x", "0.1")).unwrap()), [0, 1, 2]);
}

#[test]
fn a_failed_addition_poisons_the_writer() {
    let parquet = BloomFilter::with_block_count(Layout::Parquet, 1).unwrap();
    let mut poisoned = BloomFilter::with_block_count(Layout::CacheLine, 1).unwrap();
    poisoned.poison();
    type Addition<'a> = &'a dyn Fn(&mut SegmentWriter) -> skipstone::Result<()>;
    let failures: [Addition; 7] = [
        &|writer| writer.add_keys("id", 0, &[5][..].into()),
        &|writer| writer.add_keys("id", 0, &[5.0][..].into()),
        &|writer| writer.add_keys("other", 3, &[5][..].into()),
        &|writer| writer.add_filter("other", 0, parquet.view()),
        &|writer| writer.add_filter("other", 0, poisoned.view()),
        &|writer| writer.add_note("note", b"again"),
        &|writer| writer.add_note(&"n".repeat(1 << 16), b""),
    ];
    for fail in failures {
        let mut writer = sample();
        assert!(fail(&mut writer).is_err());
        assert!(matches!(writer.to_bytes(), Err(Error::Poisoned)));
    }
}

#[test]
fn a_file_is_replaced_whole_and_leaves_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("segment");
    sample().write(&path).unwrap();
    let old = Segment::open(&path).unwrap();
    SegmentWriter::new(9).unwrap().write(&path).unwrap();

    assert_eq!(Segment::open(&path).unwrap().zone_count(), 9);
    assert_eq!(zones(old.prune(&Predicate::equals("id", 1005)).unwrap()), [1]);
    assert!(old.bloom("filter").unwrap().may_contain("key").unwrap());
    assert_eq!(old.note("note").unwrap(), b"text");
    assert!(sample().write(folder.path()).is_err());
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn the_payload_is_checked_only_where_it_is_read() {
    let mut writer = sample();
    writer.add_note("zzz", &[7; 1 << 20]).unwrap();
    let mut bytes = writer.to_bytes().unwrap();
    bytes[1 << 19] = 8;
    let segment = Segment::from_bytes(bytes).unwrap();
    assert_eq!(zones(segment.prune(&Predicate::equals("id", 2005)).unwrap()), [2]);
    assert!(matches!(segment.note("zzz"), Err(Error::Damaged(_))));
}
