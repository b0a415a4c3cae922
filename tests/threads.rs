//! What several threads do at once. `.ci/sanitize` runs these under ThreadSanitizer.

#[allow(dead_code)]
#[path = "support/random.rs"]
mod random;

use std::sync::Barrier;

use random::Random;
use skipstone::Backend;
use skipstone::bloom::{BloomFilter, Layout};
use skipstone::cuckoo::{CuckooFilter, CuckooOptions};
use skipstone::predicate::Predicate;
use skipstone::segment::{IndexKind, Segment, SegmentWriter, SummaryOptions};

const THREADS: usize = 4;

/// Gives each thread its number, once all have started.
fn at_once(work: impl Fn(usize) + Sync) {
    let (barrier, work) = (&Barrier::new(THREADS), &work);
    std::thread::scope(|scope| {
        for thread in 0..THREADS {
            scope.spawn(move || {
                barrier.wait();
                work(thread);
            });
        }
    });
}

#[test]
fn threads_that_share_a_filter_give_the_bits_of_one() {
    for (block_count, count) in [(1, 40), (33, 2000), (5000, 200_000)] {
        let keys = Random::new(1).words(count);
        for (backend, layout) in
            Backend::available().flat_map(|backend| [(backend, Layout::CacheLine), (backend, Layout::Parquet)])
        {
            let empty = || BloomFilter::with_block_count(layout, block_count).unwrap();
            let (mut together, mut alone) = (empty().with_backend(backend), empty());
            let shared = together.share();
            at_once(|thread| {
                let (part, batch) = (keys.chunks(count / THREADS).nth(thread).unwrap(), [7, 100, 2048, 50_000][thread]);
                part.chunks(batch).for_each(|keys| shared.insert(&keys.into()).unwrap());
            });
            alone.insert(&keys[..].into()).unwrap();
            assert!(together.serialize().unwrap() == alone.serialize().unwrap());
        }
    }
}

#[test]
fn threads_that_probe_one_filter_find_every_key() {
    let keys = Random::new(2).words(8000);
    let mut bloom = BloomFilter::new(Layout::CacheLine, 8000, 0.01).unwrap();
    let mut cuckoo = CuckooFilter::new(1000, CuckooOptions::default()).unwrap();
    bloom.insert(&keys[..].into()).and(cuckoo.insert(&keys[..].into(), None)).unwrap();
    at_once(|_| {
        let mut maybe = [[0; 1000]; 2];
        bloom.probe(&keys[..].into(), &mut maybe[0]).and(cuckoo.probe(&keys[..].into(), &mut maybe[1])).unwrap();
        assert!(maybe == [[0xff; 1000]; 2]);
    });
}

/// Key `k` is in zone `k % 8`.
fn segment(kind: IndexKind, threads: usize) -> Vec<u8> {
    let mut writer = SegmentWriter::with_options(8, SummaryOptions { kind, ..Default::default() }, threads).unwrap();
    for zone in 0..8 {
        let ids: Vec<i64> = (zone as i64..200_000).step_by(8).collect();
        writer.add_keys("id", zone, &ids[..].into()).unwrap();
    }
    writer.to_bytes().unwrap()
}

/// A segment reads its directory, and checks each chunk, in whichever thread gets there first.
#[test]
fn threads_that_read_a_fresh_segment_lose_no_zone() {
    for kind in [IndexKind::Cuckoo, IndexKind::Bloom] {
        let segment = Segment::from_bytes(segment(kind, 1)).unwrap();
        at_once(|thread| {
            for id in (thread..200_000).step_by(499) {
                assert!(segment.prune(&Predicate::equals("id", id as i64)).unwrap().contains(id % 8));
            }
            segment.verify().unwrap();
        });
    }
}

#[test]
fn threads_that_build_a_cuckoo_index_give_the_bytes_of_one() {
    assert!(segment(IndexKind::Cuckoo, THREADS) == segment(IndexKind::Cuckoo, 1));
}
