//! Building a filter without a count, against the parquet crate's: sized for a million keys, then folded.

use std::hint::black_box;
use std::ptr::null_mut;

use parquet::bloom_filter::Sbbf;
use skipstone::ffi::*;

use crate::bloom::BATCH;
use crate::bloom::contestants::Ours;
use crate::columns::*;
use crate::library::{c_function, ok};
use crate::race::{Race, Side, Time, fastest};
use crate::random::Random;
use crate::report::{Report, Target};

const COUNTS: [usize; 3] = [1000, 30_000, 1_000_000];

pub fn run(report: &mut Report) {
    if !report.wants("adaptive") {
        return;
    }
    let mut random = Random::new(1);
    unique::<Int64s>(report, &mut random);
    unique::<Strings>(report, &mut random);
    for distinct in [100, 30_000, 1_000_000] {
        let keys = random.words(distinct);
        let column: Int64s = Words((0..4_000_000).map(|_| *random.pick(&keys)).collect());
        report.add(&format!("Adaptive, 4 million int64 rows of {distinct} keys"), &race(&column), Target::None);
    }
    unusual::<SortedInt64s>(report, 1_000_000);
    unusual::<EqualInt64s>(report, 1_000_000);
    unusual::<LongStrings>(report, 30_000);
}

fn unusual<C: Column>(report: &mut Report, count: usize) {
    let times = race(&C::random(count, &mut Random::new(1)));
    report.add(&format!("Adaptive, {count} {}", C::NAME), &times, Target::Ratio(1.0));
}

fn unique<C: Column>(report: &mut Report, random: &mut Random) {
    let races = COUNTS.map(|count| race(&C::random(count, random)));
    for (count, times) in COUNTS.iter().zip(&races) {
        report.add(&format!("Adaptive, {count} {}", C::NAME), times, Target::Ratio(1.0));
    }
    let geometric_mean = |side| {
        let bests = races.each_ref().map(|times| fastest(times, |time| time.side == side).expect("both sides ran"));
        Time { nanos: bests.iter().map(|best| best.nanos).product::<f64>().cbrt(), ..bests[0].clone() }
    };
    report.add(
        &format!("Adaptive, {}, geometric mean", C::NAME),
        &[Side::Ours, Side::Peer].map(geometric_mean),
        Target::Ratio(2.0),
    );
}

/// Both sides make a filter for a Parquet file, from nothing to the finished bits.
fn race(column: &impl Column) -> Vec<Time> {
    let mut race = Race::default();
    // SAFETY: every pointer is valid, and each handle is freed once.
    unsafe {
        let (new, insert) = (c_function!(sks_adaptive_new(_, _, _)), c_function!(sks_adaptive_insert(_, _, _)));
        let (finish, free) = (c_function!(sks_adaptive_finish_for_parquet(_, _, _)), c_function!(sks_adaptive_free(_)));
        race.enter(Side::Ours, "", move || {
            let options = sks_adaptive_options { layout: SKS_BLOOM_PARQUET, ..Default::default() };
            let (mut builder, mut filter) = (null_mut(), Ours(null_mut()));
            ok(new(&options, &mut builder, null_mut()));
            batches(column.len(), BATCH).for_each(|rows| ok(insert(builder, &column.c_keys(rows), null_mut())));
            ok(finish(builder, &mut filter.0, null_mut()));
            free(builder);
        });
    }
    for is_batched in [false, true] {
        let mut hashes = Vec::new();
        race.enter(Side::Peer, "parquet, folded", move || {
            let mut filter = Sbbf::new_with_ndv_fpp(1_000_000, 0.01).unwrap();
            for rows in batches(column.len(), BATCH) {
                if is_batched {
                    column.ready_hashes::<Xxh64>(rows, &mut hashes).iter().for_each(|&hash| filter.insert_hash(hash));
                } else {
                    column.hashes::<Xxh64>(rows).for_each(|hash| filter.insert_hash(hash));
                }
            }
            filter.fold_to_target_fpp(0.01);
            black_box(filter);
        });
    }
    race.run(column.len())
}
