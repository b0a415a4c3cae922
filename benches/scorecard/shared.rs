//! Inserting into one filter from two threads, against fastbloom's atomic filter.

use std::ptr::null_mut;

use skipstone::ffi::*;

use crate::bloom::BATCH;
use crate::bloom::contestants::Ours;
use crate::columns::{Column, Foldhash, Int64s, batches};
use crate::library::{c_function, ok};
use crate::race::{Race, Side};
use crate::random::Random;
use crate::report::{Report, Target, size_name};

const THREADS: usize = 2;

pub fn run(report: &mut Report) {
    if !report.wants("shared") {
        return;
    }
    let column = Int64s::random(1 << 21, &mut Random::new(1));
    let on_threads = |insert: &(dyn Fn(std::ops::Range<usize>) + Sync)| {
        let share_of = |thread| batches(column.len(), BATCH).skip(thread).step_by(THREADS);
        std::thread::scope(|scope| {
            (0..THREADS).for_each(|thread| _ = scope.spawn(move || share_of(thread).for_each(insert)))
        });
    };
    for bytes in [512 << 10, 256 << 20] {
        let (ours, mut shared) = (Ours::empty(SKS_BLOOM_CACHE_LINE, bytes), null_mut());
        let theirs = fastbloom::AtomicBloomFilter::with_num_bits(bytes * 8).hashes(4);
        // SAFETY: the filter and the keys outlive the race, and the loan ends before the filter is freed.
        let times = unsafe {
            ok(c_function!(sks_bloom_share(_, _, _))(ours.0, &mut shared, null_mut()));
            let (insert, lent) = (c_function!(sks_bloom_shared_insert(_, _, _)), &*shared);
            let mut race = Race::default();
            race.enter(Side::Ours, "", || on_threads(&|rows| ok(insert(lent, &column.c_keys(rows), null_mut()))));
            race.enter(Side::Peer, "fastbloom + foldhash", || {
                on_threads(&|rows| column.hashes::<Foldhash>(rows).for_each(|hash| _ = theirs.insert_hash(hash)));
            });
            let times = race.run(column.len());
            c_function!(sks_bloom_shared_free(_))(shared);
            times
        };
        report.add(&format!("Insert int64, {THREADS} threads, {}, cache line", size_name(bytes)), &times, Target::None);
    }
}
