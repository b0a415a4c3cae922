//! Refusing each of a filter's allocations in turn: the result is an error, with no leak and no key lost.

use std::ops::Deref;

use skipstone::bloom::{self, AdaptiveBloom, AdaptiveOptions, Bloom, BloomFilter, BloomView};
use skipstone::cuckoo::{self, Cuckoo, CuckooFilter, CuckooLoader, CuckooOptions, CuckooView, MAX_BYTES, Outcome};
use skipstone::keys::ReadyHash;
use skipstone::{Error, Result};

use crate::heap::{self, unrefused};
use crate::random::Random;

const BLOOM_LAYOUTS: [bloom::Layout; 2] = [bloom::Layout::CacheLine, bloom::Layout::Parquet];

/// Runs `life` once for each of its requests with just that one refused, and once with all from there on refused.
fn refuse_each(life: impl Fn() -> Result<()>) {
    life().unwrap();
    let (requests, mut errors) = (heap::measure(&life).1.requests, 0);
    for refused in (0..requests).flat_map(|first| [first..first + 1, first..usize::MAX]) {
        let (outcome, usage) = heap::refusing(refused.clone(), &life);
        assert!(matches!(outcome, Ok(()) | Err(Error::OutOfMemory(_))), "{refused:?}: {outcome:?}");
        assert_eq!(usage.held, 0, "{refused:?} leaks");
        errors += usize::from(outcome.is_err());
    }
    println!("{requests} allocations, {errors} errors");
    assert!(errors > 0);
}

fn hashes(count: usize) -> Vec<ReadyHash> {
    Random::new(1).words(count).into_iter().map(ReadyHash).collect()
}

fn check_bloom(filter: &Bloom<impl Deref<Target = [u8]>>, keys: &[ReadyHash]) {
    assert!(keys.iter().all(|&key| filter.may_contain(key).unwrap()));
}

fn check_cuckoo(filter: &Cuckoo<impl Deref<Target = [u8]>>, keys: &[ReadyHash]) {
    assert!(keys.iter().all(|&key| filter.may_contain(key).unwrap()));
    assert_eq!(filter.info().items, keys.len() as u64);
}

#[test]
fn a_bloom_filter_is_made_merged_folded_saved_and_copied_whole_or_not_at_all() {
    let keys = hashes(1000);
    for layout in BLOOM_LAYOUTS {
        refuse_each(|| {
            let (mut filter, mut other) =
                (BloomFilter::with_block_count(layout, 64)?, BloomFilter::with_block_count(layout, 64)?);
            filter.insert(&keys[..500].into()).unwrap();
            other.share().insert(&keys[500..].into()).unwrap();
            filter.union(&other).unwrap();
            check_bloom(&filter.fold(2)?, &keys);
            check_bloom(&BloomView::deserialize(&filter.serialize()?)?.to_filter()?, &keys);
            BloomFilter::new(layout, 1, 0.01).map(drop)
        });
    }
}

/// A change that fails has to leave a builder that gives no filter and no bytes, even once there is memory again.
fn change(builder: &mut AdaptiveBloom, change: impl FnOnce(&mut AdaptiveBloom) -> Result<()>) -> Result<()> {
    change(builder).inspect_err(|_| {
        unrefused(|| {
            assert!(matches!(builder.finish(), Err(Error::Poisoned)));
            assert!(matches!(builder.serialize(), Err(Error::Poisoned)));
            assert!(matches!(AdaptiveBloom::new(builder.options()).unwrap().merge(builder), Err(Error::Poisoned)));
        })
    })
}

#[test]
fn an_adaptive_builder_that_is_refused_memory_is_poisoned_or_has_every_key() {
    let distinct = hashes(24_000);
    let repeating = [&distinct[..9000], &distinct[..9000], &distinct[..9000]].repeat(2).concat();
    // An exact set; a log; a log that is poured back into the set; and a cap reached from a set and from a log.
    let cases = [
        (&distinct[..300], 1 << 20),
        (&distinct, 1 << 20),
        (&repeating, 1 << 20),
        (&distinct, 512),
        (&distinct, 1 << 14),
    ];
    for (layout, (keys, max_bytes)) in BLOOM_LAYOUTS.into_iter().flat_map(|layout| cases.map(|case| (layout, case))) {
        let (options, (left, right)) =
            (AdaptiveOptions { layout, max_bytes, ..Default::default() }, keys.split_at(keys.len() * 2 / 3));
        refuse_each(|| {
            let (mut builder, mut other) = (AdaptiveBloom::new(options)?, AdaptiveBloom::new(options)?);
            change(&mut builder, |builder| builder.insert(&left.into()))?;
            change(&mut other, |other| other.insert(&right.into()))?;
            let mut loaded = AdaptiveBloom::deserialize(&other.serialize()?)?;
            change(&mut loaded, |loaded| loaded.merge(&builder))?;
            // Finishing changes nothing, so it can be tried again.
            check_bloom(&loaded.finish().or_else(|_| unrefused(|| loaded.finish())).unwrap(), keys);
            if layout == bloom::Layout::Parquet {
                check_bloom(&loaded.finish_for_parquet_file()?, keys);
            }
            change(&mut loaded, |loaded| loaded.fold(4))?;
            loaded.finish().map(|filter| check_bloom(&filter, keys))
        });
    }
}

fn cuckoo_options() -> [CuckooOptions; 3] {
    let [native, redis] = [cuckoo::Layout::Native, cuckoo::Layout::Redis].map(CuckooOptions::of);
    // The second has so many sub-filters that their list is more than bookkeeping.
    [native, CuckooOptions { expansion: 1, ..native }, redis]
}

/// Adds the keys in three ways, carrying on past refusals as a server would, and notes those said to be added.
fn add_all(filter: &mut CuckooFilter, keys: &[ReadyHash], added: &mut Vec<ReadyHash>) {
    for (number, batch) in keys.chunks(64).enumerate() {
        let (mut done, mut outcomes) = ([0; 8], [Outcome::NotAdded; 64]);
        let result = match number % 3 {
            0 => filter.insert(&batch.into(), Some(&mut done)),
            1 => filter.insert_if_absent(&batch.into(), &mut outcomes),
            _ => (0..batch.len())
                .try_for_each(|key| filter.insert_one(batch[key]).map(|()| outcomes[key] = Outcome::Added)),
        };
        let is_added = |key: &usize| done[key / 8] >> (key % 8) & 1 == 1 || outcomes[*key] == Outcome::Added;
        let is_complete = (0..batch.len()).all(|key| is_added(&key) || outcomes[key] == Outcome::Present);
        assert!(if is_complete { result.is_ok() } else { matches!(result, Err(Error::OutOfMemory(_))) }, "{result:?}");
        added.extend((0..batch.len()).filter(is_added).map(|key| batch[key]));
    }
}

/// Distinct keys, and copies of some that outgrow their buckets.
fn cuckoo_keys() -> Vec<ReadyHash> {
    let distinct = hashes(2000);
    [&distinct[..], &distinct[..64].repeat(24)].concat()
}

#[test]
fn a_cuckoo_filter_that_cannot_grow_or_shrink_keeps_every_key_that_it_took() {
    let keys = cuckoo_keys();
    for options in cuckoo_options() {
        refuse_each(|| {
            let (mut filter, mut added) =
                (CuckooFilter::new(64, options)?, unrefused(|| Vec::with_capacity(keys.len())));
            add_all(&mut filter, &keys, &mut added);
            check_cuckoo(&filter, &added);
            // RedisBloom's rules can lose a key to the delete of another, whatever the memory.
            let kept = if options.layout == cuckoo::Layout::Native { added.len() / 10 } else { added.len() };
            filter.delete(&added[kept..].into(), None).unwrap();
            let compacted = filter.compact();
            check_cuckoo(&filter, &added[..kept]);
            compacted
        });
    }
}

#[test]
fn a_cuckoo_filter_is_saved_loaded_and_copied_whole_or_not_at_all() {
    for options in cuckoo_options() {
        let (mut filter, mut added) = (CuckooFilter::new(64, options).unwrap(), Vec::new());
        add_all(&mut filter, &cuckoo_keys(), &mut added);
        refuse_each(|| {
            check_cuckoo(&CuckooView::deserialize(&filter.serialize()?)?.to_filter()?, &added);
            let header = filter.dump(0, 4096)?.unwrap();
            let (mut loader, mut cursor) = (CuckooLoader::new(&header.bytes, MAX_BYTES)?, header.cursor);
            while let Some(chunk) = filter.dump(cursor, 4096)? {
                // A chunk that was refused has not arrived, and can be sent again.
                if let Err(error) = loader.add(chunk.cursor, &chunk.bytes) {
                    assert!(matches!(error, Error::OutOfMemory(_)) && !loader.is_complete());
                    unrefused(|| loader.add(chunk.cursor, &chunk.bytes)).unwrap();
                }
                cursor = chunk.cursor;
            }
            loader.verify()?;
            loader.finish().map(|loaded| check_cuckoo(&loaded, &added))
        });
    }
}
