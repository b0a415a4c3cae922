//! The Cuckoo Index, against a map from each key to its zones.

use std::collections::{BTreeMap, BTreeSet};

use skipstone::keys::Keys;
use skipstone::segment::{IndexKind, Segment};

use crate::random::Random;
use crate::{writer, zones};

/// Each zone has keys of its own, keys that a few share, and keys that most have.
fn skewed(zone_count: usize, keys_a_zone: usize, random: &mut Random) -> Vec<Vec<u64>> {
    let ranges = [1 << 60, 1 << 60, zone_count * keys_a_zone / 8 + 1, keys_a_zone / 4 + 1];
    let mut key = |_| {
        let range = *random.pick(&ranges);
        2 * random.below(range) as u64
    };
    (0..zone_count).map(|_| (0..keys_a_zone).map(&mut key).collect()).collect()
}

fn stored(table: &[Vec<u64>], kind: IndexKind, false_rate: f64) -> Vec<u8> {
    let mut writer = writer(table.len(), kind, false_rate);
    table.iter().enumerate().for_each(|(zone, keys)| writer.add_keys("key", zone, &keys[..].into()).unwrap());
    writer.to_bytes().unwrap()
}

#[test]
fn a_present_key_gets_exactly_its_zones_however_short_the_fingerprints() {
    for (zone_count, keys_a_zone) in [(1, 1), (1, 500), (2, 0), (3, 20_000), (64, 300), (1000, 40), (5000, 3)] {
        let table = skewed(zone_count, keys_a_zone, &mut Random::new(zone_count as u64));
        let mut holders = BTreeMap::<u64, BTreeSet<usize>>::new();
        for (zone, keys) in table.iter().enumerate() {
            keys.iter().for_each(|&key| _ = holders.entry(key).or_default().insert(zone));
        }
        for false_rate in [0.4, 0.0001] {
            let segment = Segment::from_bytes(stored(&table, IndexKind::Cuckoo, false_rate)).unwrap();
            for (key, expected) in &holders {
                let kept = zones(segment.prune_keys("key", &[*key][..].into()).unwrap());
                assert!(kept.iter().eq(expected), "key {key} of {zone_count} zones at {false_rate}");
            }
        }
    }
}

#[test]
fn absent_keys_keep_no_more_zones_than_the_false_rate() {
    let table = skewed(200, 1000, &mut Random::new(1));
    for (kind, false_rate) in [(IndexKind::Cuckoo, 0.008), (IndexKind::Cuckoo, 0.0001), (IndexKind::Bloom, 0.001)] {
        let segment = Segment::from_bytes(stored(&table, kind, false_rate)).unwrap();
        let lookups = (100.0 / false_rate) as u64 / if kind == IndexKind::Bloom { 20 } else { 2 };
        let kept = |key: u64| segment.prune_keys("key", &[2 * key + 1][..].into()).unwrap().iter().count();
        let measured = (0..lookups).map(kept).sum::<usize>() as f64 / (lookups as f64 * table.len() as f64);
        assert!(measured < 1.2 * false_rate, "{kind:?} keeps {measured} at {false_rate}");
    }
}

#[test]
fn keys_with_one_hash_share_the_union_of_their_zones() {
    let mut writer = writer(4, IndexKind::Cuckoo, 0.0001);
    // A host's hash that sends different keys to 7 and to 9.
    for (zone, hashes) in [&[7, 1][..], &[9], &[7, 9], &[2]].into_iter().enumerate() {
        writer.add_keys("key", zone, &Keys::from_hashes(hashes)).unwrap();
    }
    let segment = Segment::from_bytes(writer.to_bytes().unwrap()).unwrap();
    let kept = |hash| zones(segment.prune_keys("key", &Keys::from_hashes(&[hash])).unwrap());
    assert_eq!([7, 9, 1, 2].map(kept), [vec![0, 2], vec![1, 2], vec![0], vec![3]]);
}

#[test]
fn the_smaller_kind_is_chosen() {
    let shared: Vec<Vec<u64>> = vec![(0..2000).collect(); 50];
    let own: Vec<Vec<u64>> = (0..50).map(|zone| (2000 * zone..2000 * (zone + 1)).collect()).collect();
    for (table, false_rate, smaller, larger) in
        [(shared, 0.0001, IndexKind::Cuckoo, IndexKind::Bloom), (own, 0.2, IndexKind::Bloom, IndexKind::Cuckoo)]
    {
        let [auto, smaller, larger] =
            [IndexKind::Auto, smaller, larger].map(|kind| stored(&table, kind, false_rate).len());
        assert!(auto == smaller && smaller < larger, "{auto}, {smaller}, {larger}");
    }
}
