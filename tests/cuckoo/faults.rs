//! Faults that have been reported of other cuckoo filters.

use skipstone::cuckoo::{CuckooFilter, CuckooLoader, CuckooOptions, CuckooView, Layout, MAX_BYTES};
use skipstone::keys::{Keys, ReadyHash};
use skipstone::{Backend, Error};

use crate::guarantees::false_rate;
use crate::random::Random;
use crate::{answers, delete_all, dump, filter, holds_all, numbers};

const LAYOUTS: [Layout; 2] = [Layout::Native, Layout::Redis];

fn hashes(count: usize) -> Vec<ReadyHash> {
    Random::new(1).words(count).into_iter().map(ReadyHash).collect()
}

#[test]
fn a_refused_insert_changes_nothing() {
    for layout in LAYOUTS {
        let mut filter = CuckooFilter::new(200, CuckooOptions { expansion: 0, ..CuckooOptions::of(layout) }).unwrap();
        let (mut added, mut refused) = (Vec::new(), 0);
        for hash in hashes(600) {
            let before = filter.serialize().unwrap();
            match filter.insert_one(hash) {
                Ok(()) => added.push(hash),
                Err(error) => {
                    refused += usize::from(matches!(error, Error::Full(_)) && filter.serialize().unwrap() == before)
                }
            }
        }
        assert!(added.len() >= 200 && added.len() + refused == 600 && refused > 300);
        assert!(!answers(&filter, &added[..].into()).contains(&false));
    }
}

#[test]
fn deletes_after_growth_lose_no_key() {
    for (layout, expansion) in [(Layout::Native, 2), (Layout::Native, 8), (Layout::Redis, 1), (Layout::Redis, 2)] {
        // Short fingerprints, so that many keys collide.
        let options = CuckooOptions { expansion, fingerprint_bits: 8, ..CuckooOptions::of(layout) };
        let (mut filter, keys) = (CuckooFilter::new(1000, options).unwrap(), hashes(30_000));
        filter.insert(&keys[..].into(), None).unwrap();
        filter.delete(&keys[15_000..].into(), None).unwrap();
        assert!(filter.info().items == 15_000 && !answers(&filter, &keys[..15_000].into()).contains(&false));
    }
}

#[test]
fn colliding_keys_are_stored_apart() {
    for layout in LAYOUTS {
        let mut filter = CuckooFilter::new(8, CuckooOptions::of(layout)).unwrap();
        let first = ReadyHash(0x1234_5678_9abc_def0);
        filter.insert_one(first).unwrap();
        let twins: Vec<_> =
            hashes(3_000_000).into_iter().filter(|&hash| filter.may_contain(hash).unwrap()).take(5).collect();
        filter.insert(&twins[..].into(), None).unwrap();
        assert!(twins.len() == 5 && filter.delete_one(first).unwrap());
        for (deleted, &twin) in twins.iter().enumerate() {
            assert_eq!(answers(&filter, &twins[deleted..].into()), vec![true; 5 - deleted]);
            assert!(filter.delete_one(twin).unwrap());
        }
        assert!(!filter.may_contain(first).unwrap());
    }
}

#[test]
fn no_hash_has_the_empty_fingerprint() {
    for (layout, fingerprint_bits) in
        [(Layout::Native, 8), (Layout::Native, 16), (Layout::Native, 32), (Layout::Redis, 8)]
    {
        for hash in [0, 255, u32::MAX.into(), 1 << 32, u64::MAX] {
            let mut filter =
                CuckooFilter::new(100, CuckooOptions { fingerprint_bits, ..CuckooOptions::of(layout) }).unwrap();
            assert_eq!(answers(&filter, &Keys::from_hashes(&[hash])), [false]);
            filter.insert_one(ReadyHash(hash)).unwrap();
            assert_eq!(answers(&filter, &Keys::from_hashes(&[hash])), [true]);
        }
    }
}

#[test]
fn after_growth_every_delete_succeeds_and_the_memory_comes_back() {
    for (reversed, expansion) in [(false, 2), (true, 2), (false, 4), (false, 1)] {
        let mut filter = CuckooFilter::new(500, CuckooOptions { expansion, ..Default::default() }).unwrap();
        let (reserved, mut keys) = (filter.byte_size(), numbers(0..40_000));
        filter.insert(&keys[..].into(), None).unwrap();
        let grown = filter.byte_size();
        if reversed {
            keys.reverse();
        }
        delete_all(&mut filter, &keys[..39_000]);
        assert!(filter.byte_size() < grown / 7 && holds_all(&filter, &keys[39_000..]), "{filter:?}");
        delete_all(&mut filter, &keys[39_000..]);
        assert_eq!((filter.byte_size(), filter.info().items, false_rate(&filter, 10_000)), (reserved, 0, 0.0));
    }
}

#[test]
fn copies_of_one_key_take_no_room() {
    for others in [0, 9999, 10_000, 10_002] {
        let mut filter = filter(10_000);
        filter.insert(&numbers(0..others)[..].into(), None).unwrap();
        let (before, copies) = (filter.byte_size(), vec![u64::MAX; 100_000]);
        filter.insert(&copies[..].into(), None).unwrap();
        assert!(filter.byte_size() < before + (64 << 10) && filter.count_one(u64::MAX).unwrap() == 100_000);

        filter.insert(&numbers(others..others.max(9998))[..].into(), None).unwrap();
        assert!(holds_all(&filter, &numbers(0..9998)) && filter.info().sub_filters == 1 + usize::from(others > 10_001));
        delete_all(&mut filter, &copies[1..]);
        assert_eq!(filter.count_one(u64::MAX).unwrap(), 1);
    }
}

#[test]
fn the_false_rate_is_the_models_at_every_size() {
    for (capacity, fingerprint_bits) in
        [(358, 8), (917, 8), (58_650, 8), (3_000_000, 8), (917, 16), (234_618, 16), (3_000_000, 16)]
    {
        let mut filter = CuckooFilter::new(capacity, CuckooOptions { fingerprint_bits, ..Default::default() }).unwrap();
        filter.insert(&numbers(0..capacity)[..].into(), None).unwrap();
        let model = 8.0 * 0.895 / (2_f64.powi(fingerprint_bits as i32) - 1.0);
        let measured = false_rate(&filter, (800.0 / model) as u64);
        assert!((0.85..1.15).contains(&(measured / model)), "{capacity} keys: {measured} for {model}");
    }
}

#[test]
fn the_last_bucket_is_not_read_past() {
    const PAGE: usize = 64 << 10;
    let mut mapping = memmap2::MmapMut::map_anon(2 * PAGE).unwrap();
    // SAFETY: the range lies in the mapping, and nothing refers to it afterwards.
    assert_eq!(unsafe { libc::mprotect(mapping.as_mut_ptr().add(PAGE).cast(), PAGE, libc::PROT_NONE) }, 0);
    for (bucket_size, fingerprint_bits) in [(1, 8), (2, 8), (3, 16), (4, 16), (5, 16), (3, 32)] {
        let options = CuckooOptions { bucket_size, fingerprint_bits, ..Default::default() };
        let (mut filter, keys) = (CuckooFilter::new(60, options).unwrap(), numbers(0..2000));
        filter.insert(&keys[..20].into(), None).unwrap();
        let bytes = &mut mapping[PAGE - filter.serialized_len()..PAGE];
        filter.serialize_into(bytes).unwrap();
        for backend in Backend::available() {
            let view = CuckooView::deserialize(bytes).unwrap().with_backend(backend);
            let singly: Vec<bool> = keys.iter().map(|&key| view.may_contain(key).unwrap()).collect();
            assert!(answers(&view, &keys[..].into()) == singly && !singly[..20].contains(&false));
        }
    }
}

#[test]
fn tiny_filters_hold_their_keys() {
    for (capacity, bucket_size) in (1..=200).flat_map(|capacity| [1, 2, 4, 9].map(|size| (capacity, size))) {
        let options = CuckooOptions { bucket_size, expansion: 0, ..Default::default() };
        let (mut filter, keys) =
            (CuckooFilter::new(capacity, options).unwrap(), numbers(capacity << 8..(capacity << 8) + capacity));
        filter.insert(&keys[..].into(), None).unwrap();
        assert!(holds_all(&filter, &keys));
    }
}

#[test]
fn a_half_loaded_dump_gives_no_filter() {
    for layout in LAYOUTS {
        let mut filter = CuckooFilter::new(100, CuckooOptions::of(layout)).unwrap();
        filter.insert(&hashes(400)[..].into(), None).unwrap();
        let chunks = dump(&filter, 90);
        for missing in 1..chunks.len() {
            let mut loader = CuckooLoader::new(&chunks[0].1, MAX_BYTES).unwrap();
            for (cursor, bytes) in chunks[1..missing].iter().chain(&chunks[missing + 1..]).flat_map(|chunk| [chunk; 2])
            {
                loader.add(*cursor, bytes).unwrap();
            }
            assert!(!loader.is_complete() && loader.finish().unwrap_err().to_string().contains("half loaded"));
        }
    }
}
