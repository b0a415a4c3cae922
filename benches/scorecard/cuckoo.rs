//! Cuckoo filters against cuckoofilter, qfilter and atomic-cuckoo-filter.

use std::hash::{BuildHasher, Hash, Hasher};
use std::hint::black_box;
use std::ops::Range;
use std::ptr::null_mut;
use std::time::Instant;

use foldhash::fast::{FixedState, FoldHasher};
use skipstone::ffi::*;

use crate::bloom::BATCH;
use crate::columns::{Column, Int64s, LongStrings, SortedInt64s, Strings, batches};
use crate::library::{c_function, ok};
use crate::race::{Side, Time};
use crate::random::Random;
use crate::report::{Report, Target};

/// The peers round their tables up to a power of two, which these fill as far as they fill ours.
const SMALL: usize = 117_000;
const LARGE: usize = 30_000_000;
const FALSE_RATE: f64 = 0.000_11;

#[derive(Clone, Copy, Debug)]
enum Job {
    Insert,
    Probe,
    Delete,
}

const JOBS: [Job; 3] = [Job::Insert, Job::Probe, Job::Delete];

type Contestant<'a> = Box<dyn FnMut(Job, Range<usize>) + 'a>;

type Maker<'a> = Box<dyn Fn() -> Contestant<'a> + 'a>;

pub fn run(report: &mut Report) {
    let targets = |probe, change| [Target::Ratio(change), Target::Ratio(probe), Target::Ratio(change)];
    compare::<Int64s>(report, "", SMALL, SMALL, BATCH, targets(6.0, 3.0));
    compare::<Int64s>(report, "", LARGE, LARGE, BATCH, targets(10.0, 4.0));
    compare::<Strings>(report, "", SMALL, SMALL, BATCH, [Target::None; 3]);
    compare::<Int64s>(report, ", 1 a call", SMALL, SMALL, 1, [Target::None; 3]);
    compare::<Int64s>(report, ", grown 1,000x", 1_000_000, 1000, BATCH, [Target::None; 3]);
    compare::<Int64s>(report, ", 16 a call", SMALL, SMALL, 16, [Target::Ratio(1.0); 3]);
    compare::<SortedInt64s>(report, "", SMALL, SMALL, BATCH, [Target::Ratio(1.0); 3]);
    compare::<LongStrings>(report, "", SMALL, SMALL, BATCH, [Target::Ratio(1.0); 3]);
}

/// Each round fills a new filter with `count` keys, probes it with a tenth present, and empties it.
fn compare<C: Column>(
    report: &mut Report,
    variant: &str,
    count: usize,
    capacity: usize,
    batch: usize,
    targets: [Target; 3],
) {
    let section = format!("{count} {}{variant}", C::NAME);
    if !report.wants(&format!("cuckoo {section}")) {
        return;
    }
    let probes = count.min(4_000_000);
    let column = &C::random(count + probes, &mut Random::new(1));
    let mut entries: Vec<(Side, &str, Maker)> = vec![
        (Side::Ours, "", Box::new(|| ours(column, capacity, batch))),
        (Side::Peer, "qfilter", Box::new(|| peer(column, qfilter(capacity, count)))),
    ];
    // The others cannot grow.
    if capacity == count {
        entries.push((
            Side::Peer,
            "cuckoofilter",
            Box::new(|| peer(column, cuckoofilter::CuckooFilter::<Fast>::with_capacity(count))),
        ));
        let atomic = || atomic_cuckoo_filter::CuckooFilterBuilder::<Fast>::default().capacity(count).build().unwrap();
        entries.push((Side::Peer, "atomic-cuckoo-filter", Box::new(move || peer(column, atomic()))));
    }

    let mut times = JOBS.map(|_| Vec::new());
    for _ in 0..(10_000_000 / count).max(1) {
        for (side, name, make) in &entries {
            let mut contestant = make();
            for (job, times) in JOBS.into_iter().zip(&mut times) {
                let rows =
                    if matches!(job, Job::Probe) { count - probes / 10..count + probes * 9 / 10 } else { 0..count };
                let (start, len) = (Instant::now(), rows.len());
                contestant(job, rows);
                times.push(Time {
                    side: *side,
                    name: name.to_string(),
                    nanos: start.elapsed().as_nanos() as f64 / len as f64,
                });
            }
        }
    }
    for ((job, times), target) in JOBS.iter().zip(&times).zip(targets) {
        report.add(&format!("Cuckoo {}, {section}", format!("{job:?}").to_lowercase()), times, target);
    }
}

struct Handle(*mut sks_cuckoo);

impl Handle {
    /// A closure that calls this owns the whole handle, and not just a copy of the pointer.
    fn filter(&self) -> *mut sks_cuckoo {
        self.0
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the handle is not used again.
        unsafe { c_function!(sks_cuckoo_free(_))(self.0) }
    }
}

fn ours<C: Column>(column: &C, capacity: usize, batch: usize) -> Contestant<'_> {
    let (options, mut answers) = (sks_cuckoo_options { capacity: capacity as u64, ..Default::default() }, [0; BATCH]);
    let mut handle = Handle(null_mut());
    // SAFETY: the filter and the keys outlive the calls, and `answers` has room.
    unsafe {
        ok(c_function!(sks_cuckoo_new(_, _, _))(&options, &mut handle.0, null_mut()));
        let (insert, insert_one) =
            (c_function!(sks_cuckoo_insert(_, _, _, _)), c_function!(sks_cuckoo_insert_int64(_, _, _)));
        let (probe, probe_one) =
            (c_function!(sks_cuckoo_probe(_, _, _, _)), c_function!(sks_cuckoo_may_contain_int64(_, _)));
        let (delete, delete_one) =
            (c_function!(sks_cuckoo_delete(_, _, _, _)), c_function!(sks_cuckoo_delete_int64(_, _, _, _)));
        Box::new(move |job, all| {
            let filter = handle.filter();
            for rows in batches(all.len(), if batch == 1 { BATCH } else { batch }) {
                let (keys, bits) = (column.c_keys(all.start + rows.start..all.start + rows.end), answers.as_mut_ptr());
                let singly = || std::slice::from_raw_parts(keys.values.cast::<i64>(), keys.count).iter().copied();
                match (job, batch) {
                    (Job::Insert, 1) => singly().for_each(|key| ok(insert_one(filter, key, null_mut()))),
                    (Job::Probe, 1) => {
                        answers.iter_mut().zip(singly()).for_each(|(a, key)| *a = probe_one(filter, key).into())
                    }
                    (Job::Delete, 1) => singly().for_each(|key| ok(delete_one(filter, key, bits.cast(), null_mut()))),
                    (Job::Insert, _) => ok(insert(filter, &keys, bits, null_mut())),
                    (Job::Probe, _) => ok(probe(filter, &keys, bits, null_mut())),
                    (Job::Delete, _) => ok(delete(filter, &keys, bits, null_mut())),
                }
                black_box(&mut answers);
            }
        })
    }
}

fn peer<'a, C: Column>(column: &'a C, mut filter: impl Peer + 'a) -> Contestant<'a> {
    Box::new(move |job, rows| {
        let keys = rows.map(|row| column.key(row));
        black_box(match job {
            Job::Insert => keys.filter(|key| filter.insert(key)).count(),
            Job::Probe => keys.filter(|key| filter.contains(key)).count(),
            Job::Delete => keys.filter(|key| filter.delete(key)).count(),
        });
    })
}

/// foldhash, for the crates that make their hasher with `Default`.
struct Fast(FoldHasher<'static>);

impl Default for Fast {
    #[inline(always)]
    fn default() -> Self {
        Self(FixedState::default().build_hasher())
    }
}

impl Hasher for Fast {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    #[inline(always)]
    fn write_u64(&mut self, word: u64) {
        self.0.write_u64(word);
    }

    #[inline(always)]
    fn write_usize(&mut self, word: usize) {
        self.0.write_usize(word);
    }

    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0.finish()
    }
}

type Quotient = qfilter::Filter<Box<[u8]>, FixedState>;

/// It is told how far it will grow, which ours is not.
fn qfilter(capacity: usize, count: usize) -> Quotient {
    let false_rate = if capacity == count { FALSE_RATE } else { 10.0 * FALSE_RATE };
    Quotient::new_resizeable_with_hasher(capacity as u64, count as u64, false_rate, FixedState::default()).unwrap()
}

trait Peer {
    fn insert(&mut self, key: &impl Hash) -> bool;
    fn contains(&self, key: &impl Hash) -> bool;
    fn delete(&mut self, key: &impl Hash) -> bool;
}

macro_rules! peers {
    ($($filter:ty: $insert:ident, $delete:ident;)+) => {$(
        impl Peer for $filter {
            #[inline(always)]
            fn insert(&mut self, key: &impl Hash) -> bool {
                <$filter>::$insert(self, key).is_ok()
            }

            #[inline(always)]
            fn contains(&self, key: &impl Hash) -> bool {
                <$filter>::contains(self, key)
            }

            #[inline(always)]
            fn delete(&mut self, key: &impl Hash) -> bool {
                <$filter>::$delete(self, key)
            }
        }
    )+};
}

peers! {
    cuckoofilter::CuckooFilter<Fast>: add, delete;
    atomic_cuckoo_filter::CuckooFilter<Fast>: insert, remove;
    Quotient: insert_duplicated, remove;
}
