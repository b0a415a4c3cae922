//! Random operations against a multiset, on replicas that differ in everything but the sequence.

use std::collections::BTreeMap;

use proptest::prelude::*;
use skipstone::cuckoo::{CuckooFilter, CuckooOptions, CuckooView, Layout, MAX_BYTES, Outcome};
use skipstone::keys::{Bits, Keys, ReadyHash};
use skipstone::{Backend, Error};

use crate::property::seeded;
use crate::random::Random;
use crate::{answers, arrays, dump, filter, load, unpack};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operation {
    Insert,
    InsertIfAbsent,
    Delete,
}

fn allow_full<T: Default>(result: skipstone::Result<T>) -> T {
    result.unwrap_or_else(|error| if matches!(error, Error::Full(_)) { T::default() } else { panic!("{error}") })
}

/// Whether each key changed the filter.
fn singly(filter: &mut CuckooFilter, operation: Operation, keys: &[ReadyHash]) -> Vec<bool> {
    let apply = |&key| match operation {
        Operation::Insert => allow_full(filter.insert_one(key).map(|()| true)),
        Operation::InsertIfAbsent => allow_full(filter.insert_one_if_absent(key)),
        Operation::Delete => filter.delete_one(key).unwrap(),
    };
    keys.iter().map(apply).collect()
}

/// The same, in one call, with nulls among the keys.
fn in_a_batch(filter: &mut CuckooFilter, operation: Operation, keys: &[ReadyHash], random: &mut Random) -> Vec<bool> {
    let nulls_in = *random.pick(&[usize::MAX, 4]);
    let rows: Vec<_> = keys
        .iter()
        .flat_map(|&key| [None].repeat(usize::from(random.below(nulls_in) == 0)).into_iter().chain([Some(key)]))
        .collect();
    let values: Vec<ReadyHash> = rows.iter().map(|row| row.unwrap_or(ReadyHash(7))).collect();
    let validity: arrow_buffer::BooleanBuffer = rows.iter().map(Option::is_some).collect();
    let column = Keys::from(&values[..]);
    let column = if rows.len() == keys.len() { column } else { column.with_validity(Bits::from(&validity)).unwrap() };

    let (mut done, mut outcomes) = (vec![0xff; rows.len().div_ceil(8)], vec![Outcome::Added; rows.len()]);
    allow_full(match operation {
        Operation::Insert => filter.insert(&column, Some(&mut done)),
        Operation::InsertIfAbsent => filter.insert_if_absent(&column, &mut outcomes),
        Operation::Delete => filter.delete(&column, Some(&mut done)),
    });
    let changed = match operation {
        Operation::InsertIfAbsent => outcomes.iter().map(|&outcome| outcome == Outcome::Added).collect(),
        _ => unpack(&done, rows.len()),
    };
    assert!(rows.iter().zip(&changed).all(|(row, changed)| row.is_some() || !changed));
    rows.iter().zip(changed).filter_map(|(row, changed)| row.and(Some(changed))).collect()
}

fn random_options(random: &mut Random) -> CuckooOptions {
    let layout = *random.pick(&[Layout::Native, Layout::Native, Layout::Redis]);
    CuckooOptions {
        layout,
        bucket_size: *random.pick(&[1, 2, 3, 4, 4, 4, 4, 8, 11]),
        fingerprint_bits: if layout == Layout::Redis { 8 } else { *random.pick(&[8, 16, 16, 32]) },
        max_kicks: *random.pick(&[1, 20, 500]),
        expansion: *random.pick(&[0, 1, 2, 2, 4]),
        // RedisBloom's dump does not record a cap, and its copies of a key would grow without end.
        max_bytes: if layout == Layout::Redis { 1 << 16 } else { *random.pick(&[3000, MAX_BYTES, MAX_BYTES]) },
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn no_key_is_lost_and_replicas_agree(seed: u64, capacity in 22..200_u64) {
        let mut random = Random::new(seed);
        let options = random_options(&mut random);
        let pool: Vec<ReadyHash> = { let size = *random.pick(&[30, 1000, 20_000]); random.words(size) }.into_iter().map(ReadyHash).collect();
        let (mut model, mut live) = (BTreeMap::<u64, u64>::new(), Vec::new());
        let mut leader = CuckooFilter::new(capacity, options).unwrap();
        let mut replicas: Vec<_> = Backend::available().map(|backend| (backend, leader.to_filter().unwrap().with_backend(backend))).collect();

        for _ in 0..14 {
            let operation = *random.pick(&[Operation::Insert, Operation::Insert, Operation::InsertIfAbsent, Operation::Delete, Operation::Delete]);
            let keys: Vec<ReadyHash> = match operation {
                Operation::Delete => (0..live.len() * random.below(11) / 10).map(|_| live.swap_remove(random.below(live.len()))).collect(),
                _ => (0..random.below(900)).map(|_| *random.pick(&pool)).collect(),
            };
            let (changed, compacts) = (singly(&mut leader, operation, &keys), random.below(5) == 0);
            for (&key, &changed) in keys.iter().zip(&changed) {
                if operation == Operation::Delete {
                    prop_assert!(changed, "a key that was added cannot be deleted");
                    *model.get_mut(&key.0).unwrap() -= 1;
                } else if changed {
                    *model.entry(key.0).or_default() += 1;
                    live.push(key);
                }
            }
            if compacts {
                leader.compact().unwrap();
            }

            let (expected, known): (_, Vec<u64>) = (leader.serialize().unwrap(), model.keys().copied().collect());
            let counts: Vec<u64> = known.iter().map(|&hash| leader.count_one(ReadyHash(hash)).unwrap()).collect();
            prop_assert!(counts.iter().zip(model.values()).all(|(counted, added)| counted >= added));
            prop_assert_eq!(leader.info().items, live.len() as u64);
            for (backend, replica) in &mut replicas {
                let batches = keys.chunks(1 + random.below(1200));
                let its_changes: Vec<bool> = batches.flat_map(|batch| in_a_batch(replica, operation, batch, &mut random)).collect();
                if compacts {
                    replica.compact().unwrap();
                }
                prop_assert!(its_changes == changed && replica.serialize().unwrap() == expected, "{backend}: {operation:?}");

                let (view, mut its_counts) = (CuckooView::deserialize(&expected).unwrap().with_backend(*backend), vec![9; known.len()]);
                view.count(&Keys::from_hashes(&known), &mut its_counts).unwrap();
                prop_assert_eq!(&its_counts, &counts);
                prop_assert!(answers(&view, &Keys::from_hashes(&known)).into_iter().eq(counts.iter().map(|&count| count > 0)));
                match random.below(4) {
                    0 => *replica = view.to_filter().unwrap(),
                    1 if options.layout == Layout::Native => *replica = load(&dump(replica, 1 + random.below(500))).unwrap().with_backend(*backend),
                    _ => {}
                }
            }
        }
    }
}

/// Large sub-filters take a path that prefetches.
#[test]
fn a_large_filter_gets_the_bytes_of_single_keys() {
    let keys: Vec<ReadyHash> = Random::new(1).words(700_000).into_iter().map(ReadyHash).collect();
    let mut leader = filter(600_000);
    for backend in Backend::available() {
        let mut replica = filter(600_000).with_backend(backend);
        if leader.info().items == 0 {
            singly(&mut leader, Operation::Insert, &keys);
            singly(&mut leader, Operation::Delete, &keys[200_000..]);
        }
        replica.insert(&keys[..].into(), None).unwrap();
        replica.delete(&keys[200_000..].into(), None).unwrap();
        assert!(replica.serialize().unwrap() == leader.serialize().unwrap() && replica.info().sub_filters == 1);
    }
}

#[test]
fn every_kind_of_column_is_added_counted_and_deleted() {
    for column in arrays::every_type(700, 20, &mut Random::new(1)) {
        let (keys, mut done, mut counts) = (Keys::from_arrow(&column.array).unwrap(), [0; 88], [9; 700]);
        let present: Vec<bool> = column.values.iter().map(Option::is_some).collect();
        let mut filter = filter(100);
        filter.insert(&keys, Some(&mut done)).unwrap();
        filter.count(&keys, &mut counts).unwrap();
        assert!(
            unpack(&done, 700) == present
                && answers(&filter, &keys) == present
                && present == counts.map(|count| count > 0)
        );
        filter.delete(&keys, Some(&mut done)).unwrap();
        assert!(
            unpack(&done, 700) == present && !answers(&filter, &keys).contains(&true),
            "{}",
            column.array.data_type()
        );
    }
}

#[test]
fn another_class_of_key_is_an_error_that_answers_maybe() {
    let mut filter = filter(100);
    filter.insert_one(1).unwrap();
    let (floats, mut bits, mut counts, before) = (Keys::from(&[1.0][..]), [0], [0], filter.serialize().unwrap());
    assert!(matches!(filter.probe(&floats, &mut bits), Err(Error::Mismatch(_))) && bits == [1]);
    assert!(filter.count(&floats, &mut counts).is_err() && counts == [u64::MAX]);
    assert!(filter.insert(&floats, Some(&mut bits)).is_err() && bits == [0]);
    assert!(
        filter.delete(&floats, None).is_err() && filter.delete_one("1").is_err() && filter.may_contain(1.0).is_err()
    );
    assert_eq!(filter.serialize().unwrap(), before);
}
