//! Bloom filters against parquet, sbbf-rs-safe and fastbloom.

pub mod contestants;
mod limit;

use std::cell::RefCell;
use std::hint::black_box;
use std::ptr::null_mut;

use contestants::{Ours, Peer, Peers};
use skipstone::ffi::*;

use crate::columns::*;
use crate::library::{c_function, ok};
use crate::race::{Race, Side, Time};
use crate::random::Random;
use crate::report::{Report, Target, size_name};

pub const BATCH: usize = 2048;
const SIZES: [usize; 4] = [16 << 10, 512 << 10, 16 << 20, 256 << 20];
const LAYOUTS: [(u32, &str); 2] = [(SKS_BLOOM_CACHE_LINE, "cache line"), (SKS_BLOOM_PARQUET, "Parquet")];

#[derive(Clone, Copy, PartialEq, Debug)]
enum Job {
    Probe,
    Insert,
}

pub fn run(report: &mut Report) {
    for bytes in SIZES {
        let targets = |near, far| if bytes < 1 << 20 { Target::Ratio(near) } else { Target::RatioOrLimit(far) };
        compare::<Int64s>(report, bytes, BATCH, &[(Job::Probe, targets(3.0, 4.0)), (Job::Insert, targets(2.5, 4.0))]);
        compare::<Hashes>(report, bytes, BATCH, &[(Job::Probe, targets(1.8, 4.0))]);
        compare::<Strings>(report, bytes, BATCH, &[(Job::Probe, targets(2.0, 3.0)), (Job::Insert, targets(2.0, 3.0))]);
    }
    let no_slower = [(Job::Probe, Target::Ratio(1.0)), (Job::Insert, Target::Ratio(1.0))];
    for bytes in [SIZES[0], SIZES[3]] {
        compare::<Int64s>(report, bytes, 16, &no_slower);
        compare::<Strings>(report, bytes, 16, &no_slower);
        compare::<Int64s>(report, bytes, 1, &no_slower);
    }
    compare::<SortedInt64s>(report, SIZES[1], BATCH, &no_slower);
    compare::<EqualInt64s>(report, SIZES[1], BATCH, &no_slower);
    compare::<LongStrings>(report, SIZES[1], BATCH, &no_slower);
}

fn compare<C: Column>(report: &mut Report, bytes: usize, batch: usize, jobs: &[(Job, Target)]) {
    let calls = if batch == BATCH { String::new() } else { format!(", {batch} a call") };
    let section = format!("{}{calls}, {}", C::NAME, size_name(bytes));
    if !report.wants(&format!("bloom {section}")) {
        return;
    }
    // Enough keys to reach every block, and too many for a branch predictor to learn.
    let column = C::random(if bytes < 1 << 20 { 1 << 16 } else { 1 << 21 }, &mut Random::new(1));
    let ours = LAYOUTS.map(|(layout, _)| Ours::loaded(layout, bytes, &column));
    let peers = (Peers::loaded::<Xxh64>(bytes, &column), Peers::loaded::<Foldhash>(bytes, &column));

    for &(job, target) in jobs {
        let mut race = Race::default();
        for (filter, (layout, name)) in ours.iter().zip(LAYOUTS) {
            filter.enter(&mut race, name, job, &column, batch);
            if batch == BATCH {
                limit::enter(&mut race, name, layout, filter.bitset(), &column);
            }
        }
        enter_peer::<_, Xxh64>(&mut race, Side::Peer, &peers.0.parquet, job, &column, batch);
        enter_peer::<_, Xxh64>(&mut race, Side::Peer, &peers.0.sbbf, job, &column, batch);
        enter_peer::<_, Foldhash>(&mut race, Side::Peer, &peers.1.fastbloom, job, &column, batch);
        if column.as_hashes().is_none() {
            enter_peer::<_, Foldhash>(&mut race, Side::RehashedPeer, &peers.1.parquet, job, &column, batch);
            enter_peer::<_, Foldhash>(&mut race, Side::RehashedPeer, &peers.1.sbbf, job, &column, batch);
        }
        let times = race.run(column.len());

        for (layout, name) in LAYOUTS {
            let is_rival = |time: &&Time| match time.side {
                Side::Peer => true,
                Side::RehashedPeer => layout == SKS_BLOOM_CACHE_LINE,
                _ => time.name == name,
            };
            let rivals: Vec<Time> = times.iter().filter(is_rival).cloned().collect();
            report.add(&format!("{job:?} {section}, {name}"), &rivals, target);
        }
    }
}

/// Enters a peer twice: hashing as it goes, and hashing a batch first, which compilers can vectorise.
fn enter_peer<'a, P: Peer, H: PeerHash>(
    race: &mut Race<'a>,
    side: Side,
    peer: &'a RefCell<P>,
    job: Job,
    column: &'a impl Column,
    batch: usize,
) {
    let name = if column.as_hashes().is_some() { P::NAME.into() } else { format!("{} + {}", P::NAME, H::NAME) };
    let mut answers = vec![false; BATCH];
    race.enter(side, &name, move || {
        let peer = &mut *peer.borrow_mut();
        for rows in batches(column.len(), BATCH) {
            match job {
                Job::Insert => column.hashes::<H>(rows).for_each(|hash| peer.insert(hash)),
                Job::Probe => {
                    answers.iter_mut().zip(column.hashes::<H>(rows)).for_each(|(a, hash)| *a = peer.contains(hash))
                }
            }
            black_box(&mut answers);
        }
    });
    if batch == 1 {
        return;
    }
    let (mut hashes, mut answers) = (Vec::with_capacity(batch), vec![false; batch]);
    race.enter(side, name, move || {
        let peer = &mut *peer.borrow_mut();
        for rows in batches(column.len(), batch) {
            let hashes = column.ready_hashes::<H>(rows, &mut hashes);
            match job {
                Job::Insert => hashes.iter().for_each(|&hash| peer.insert(hash)),
                Job::Probe => peer.contains_all(hashes, &mut answers),
            }
            black_box(&mut answers);
        }
    });
}

impl Ours {
    fn enter<'a>(&'a self, race: &mut Race<'a>, name: &str, job: Job, column: &'a impl Column, batch: usize) {
        let (bloom, mut answers) = (self.0, vec![0; BATCH]);
        // SAFETY: the filter and the keys outlive the race, and `answers` has room.
        unsafe {
            let (insert, probe) = (c_function!(sks_bloom_insert(_, _, _)), c_function!(sks_bloom_probe(_, _, _, _)));
            let insert_one = c_function!(sks_bloom_insert_int64(_, _, _));
            let probe_one = c_function!(sks_bloom_may_contain_int64(_, _));
            race.enter(Side::Ours, name, move || {
                for rows in batches(column.len(), if batch == 1 { BATCH } else { batch }) {
                    let keys = column.c_keys(rows);
                    let singly = || std::slice::from_raw_parts(keys.values.cast::<i64>(), keys.count);
                    match (job, batch) {
                        (Job::Insert, 1) => singly().iter().for_each(|&key| ok(insert_one(bloom, key, null_mut()))),
                        (Job::Probe, 1) => {
                            answers.iter_mut().zip(singly()).for_each(|(a, &key)| *a = probe_one(bloom, key).into());
                        }
                        (Job::Insert, _) => ok(insert(bloom, &keys, null_mut())),
                        (Job::Probe, _) => ok(probe(bloom, &keys, answers.as_mut_ptr(), null_mut())),
                    }
                    black_box(&mut answers);
                }
            });
        }
    }
}
