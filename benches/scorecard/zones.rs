//! One key in an open index, against a loop over a Bloom filter for each zone.

use std::hint::black_box;
use std::ptr::null_mut;

use skipstone::segment::{DEFAULT_FALSE_RATE, SegmentWriter};

use crate::columns::{Column, Foldhash, Int64s};
use crate::library::{c_function, ok};
use crate::race::{Race, Side};
use crate::random::Random;
use crate::report::{Report, Target};

/// What a split-block filter needs for the default false rate.
const PEER_BITS_A_KEY: usize = 27;

pub fn run(report: &mut Report) {
    if !report.wants("zones") {
        return;
    }
    for (zones, keys_a_zone, target) in [(1000, 10_000, 10.0), (100_000, 100, 50.0)] {
        let column = Int64s::random(zones * keys_a_zone, &mut Random::new(1));
        let (mut writer, mut blocked, mut classic) = (SegmentWriter::new(zones).unwrap(), Vec::new(), Vec::new());
        for zone in 0..zones {
            let rows = zone * keys_a_zone..(zone + 1) * keys_a_zone;
            writer.add_keys("key", zone, &column.0[rows.clone()].into()).unwrap();
            blocked.push(sbbf_rs_safe::Filter::new(PEER_BITS_A_KEY, keys_a_zone));
            classic.push(fastbloom::BloomFilter::with_false_pos(DEFAULT_FALSE_RATE).expected_items(keys_a_zone));
            for hash in column.hashes::<Foldhash>(rows) {
                blocked[zone].insert_hash(hash);
                classic[zone].insert_hash(hash);
            }
        }
        let (bytes, mut random) = (writer.to_bytes().unwrap(), Random::new(2));
        // Enough present keys that what they touch does not stay in the second-level cache.
        let sought: Vec<usize> = (0..20_000_000 / zones).map(|_| random.below(column.len())).collect();
        let hashes = || sought.iter().flat_map(|&row| column.hashes::<Foldhash>(row..row + 1));
        let (mut segment, mut kept) = (null_mut(), vec![0; zones.div_ceil(8)]);
        // SAFETY: the bytes and the keys outlive the race, and the bitmap has a bit for each zone.
        let times = unsafe {
            ok(c_function!(sks_segment_open_memory(_, _, _, _))(
                bytes.as_ptr().cast(),
                bytes.len(),
                &mut segment,
                null_mut(),
            ));
            let prune = c_function!(sks_segment_prune_keys(_, _, _, _, _, _));
            let mut race = Race::default();
            race.enter(Side::Ours, "", || {
                for &row in &sought {
                    ok(prune(
                        segment,
                        c"key".as_ptr(),
                        &column.c_keys(row..row + 1),
                        kept.as_mut_ptr(),
                        zones,
                        null_mut(),
                    ));
                }
            });
            race.enter(Side::Peer, "sbbf-rs + foldhash", || {
                hashes().for_each(|hash| _ = black_box(blocked.iter().filter(|zone| zone.contains_hash(hash)).count()));
            });
            race.enter(Side::Peer, "fastbloom + foldhash", || {
                hashes().for_each(|hash| _ = black_box(classic.iter().filter(|zone| zone.contains_hash(hash)).count()));
            });
            let times = race.run(sought.len());
            c_function!(sks_segment_free(_))(segment);
            times
        };
        report.add(&format!("One key, {zones} zones of {keys_a_zone} keys"), &times, Target::Ratio(target));
    }
}
