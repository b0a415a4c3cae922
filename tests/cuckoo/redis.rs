//! The Redis layout, against RedisBloom's recorded dumps and a twin written from the description of its rules.

use std::io::Write;

use proptest::prelude::*;
use serde_json::Value;
use skipstone::Error;
use skipstone::cuckoo::{CuckooFilter, CuckooOptions, Layout, MAX_CHUNK_BYTES};
use skipstone::keys::{Hashing, Keys};

use crate::property::seeded;
use crate::random::Random;
use crate::{answers, dump, load};

const REDIS: CuckooOptions = CuckooOptions::of(Layout::Redis);

fn hash(item: &[u8]) -> u64 {
    let mut hashes = [0];
    Keys::slices(&[item]).hash(Hashing::Redis, &mut hashes).unwrap();
    hashes[0]
}

#[test]
fn items_land_where_redisbloom_puts_them() {
    let vectors: [(&str, u64, u8, [usize; 2]); 4] = [
        ("", 0, 1, [0, 405]),
        ("a", 0x0717_17d2_d36b_6b11, 196, [273, 261]),
        ("hello", 0x1e68_d17c_457b_f117, 159, [279, 156]),
        ("12345678", 0x758f_67d1_62b2_d202, 41, [2, 223]),
    ];
    for (item, expected_hash, fingerprint, buckets) in vectors {
        let mut filter = CuckooFilter::new(512, CuckooOptions { bucket_size: 1, ..REDIS }).unwrap();
        (0..2).for_each(|_| filter.insert_one(item).unwrap());
        let slots = dump(&filter, MAX_CHUNK_BYTES).remove(1).1;
        assert_eq!((hash(item.as_bytes()), buckets.map(|bucket| slots[bucket])), (expected_hash, [fingerprint; 2]));
    }
    assert!(matches!(CuckooFilter::new(512, REDIS).unwrap().insert_one(1), Err(Error::Unsupported(_))));
}

#[test]
fn recorded_dumps_are_reproduced_loaded_and_answered_alike() {
    let Ok(text) =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/data/redis-cuckoo/cf-dumps.json"))
    else {
        return std::io::stderr().write_all(b"skipped: ../shared/data/redis-cuckoo is absent\n").unwrap();
    };
    let recorded: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(recorded["dumps"].as_array().unwrap().len(), 3);
    for case in recorded["dumps"].as_array().unwrap() {
        let list = |name: &str| case[name].as_array().unwrap().iter();
        let items = |name: &str| list(name).map(|item| item.as_str().unwrap().as_bytes()).collect::<Vec<_>>();
        let info = |name: &str| case["info"][name].as_u64().unwrap();
        let [bucket_size, max_kicks, expansion] =
            ["Bucket size", "Max iterations", "Expansion rate"].map(|name| info(name) as u32);
        let options = CuckooOptions { bucket_size, max_kicks, expansion, ..REDIS };
        let mut built = CuckooFilter::new(case["reserve_args"][0].as_u64().unwrap(), options).unwrap();
        built.insert(&Keys::slices(&items("inserted_in_order")), None).unwrap();
        built.delete(&Keys::slices(&items("then_deleted_in_order")), None).unwrap();

        let from_hex =
            |hex: &str| (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect();
        let chunks: Vec<(u64, Vec<u8>)> =
            list("scandump").map(|row| (row[0].as_u64().unwrap(), from_hex(row[1].as_str().unwrap()))).collect();
        assert_eq!(dump(&built, MAX_CHUNK_BYTES), chunks);

        let loaded = load(&chunks).unwrap();
        assert_eq!(loaded.serialize().unwrap(), built.serialize().unwrap());
        let ours = loaded.info();
        let names =
            ["Number of buckets", "Number of filters", "Number of items inserted", "Number of items deleted", "Size"];
        let sub_filters = ours.sub_filters as u64;
        assert_eq!(
            [ours.first_buckets, sub_filters, ours.items, ours.deletes, 40 + 16 * sub_filters + ours.bytes],
            names.map(info)
        );
        for row in ["present", "deleted", "absent"].into_iter().flat_map(list) {
            let item = row[0].as_str().unwrap();
            assert_eq!(answers(&loaded, &Keys::slices(&[item.as_bytes()])), [row[1] == 1], "{item}");
            assert_eq!(loaded.count_one(item).unwrap(), row[2], "{item}");
        }
    }
}

struct Twin {
    options: CuckooOptions,
    tables: Vec<Vec<u8>>,
    items: usize,
    deletes: usize,
}

/// The slots of the first bucket, then of the second.
fn scan(table: &[u8], size: usize, hash: u64, fingerprint: u8) -> impl Iterator<Item = usize> + use<> {
    let buckets =
        [hash, hash ^ (u64::from(fingerprint) * 0x5bd1_e995)].map(|hash| hash as usize % (table.len() / size));
    buckets.into_iter().flat_map(move |bucket| bucket * size..(bucket + 1) * size)
}

fn replace(table: &mut [u8], size: usize, (hash, fingerprint): (u64, u8), old: u8, new: u8) -> bool {
    scan(table, size, hash, fingerprint).find(|&slot| table[slot] == old).map(|slot| table[slot] = new).is_some()
}

impl Twin {
    fn add(&mut self, hash: u64) -> bool {
        let (size, fingerprint) = (self.options.bucket_size as usize, (hash % 255 + 1) as u8);
        let added = self.tables.iter_mut().rev().any(|table| replace(table, size, (hash, fingerprint), 0, fingerprint))
            || self.evict(hash, fingerprint);
        if !added && self.options.expansion != 0 {
            self.tables.push(vec![0; self.tables.last().unwrap().len() * self.options.expansion as usize]);
            return self.add(hash);
        }
        self.items += usize::from(added);
        added
    }

    fn evict(&mut self, hash: u64, mut held: u8) -> bool {
        let (size, mut table) = (self.options.bucket_size as usize, self.tables.last().unwrap().clone());
        let mut bucket = hash as usize % (table.len() / size);
        for round in 0..self.options.max_kicks as usize {
            std::mem::swap(&mut held, &mut table[bucket * size + round % size]);
            bucket = (bucket ^ (usize::from(held) * 0x5bd1_e995)) % (table.len() / size);
            if let Some(slot) = table[bucket * size..][..size].iter_mut().find(|slot| **slot == 0) {
                *slot = held;
                *self.tables.last_mut().unwrap() = table;
                return true;
            }
        }
        false
    }

    fn delete(&mut self, hash: u64) -> bool {
        let (size, fingerprint) = (self.options.bucket_size as usize, (hash % 255 + 1) as u8);
        if !self.tables.iter_mut().rev().any(|table| replace(table, size, (hash, fingerprint), fingerprint, 0)) {
            return false;
        }
        (self.items, self.deletes) = (self.items - 1, self.deletes + 1);
        if self.tables.len() > 1 && self.deletes * 10 > self.items {
            while let Some((newest, older @ [_, ..])) = self.tables.split_last_mut() {
                for (slot, held) in newest.iter_mut().enumerate().filter(|(_, held)| **held != 0) {
                    if older.iter_mut().any(|table| replace(table, size, ((slot / size) as u64, *held), 0, *held)) {
                        *held = 0;
                    }
                }
                if self.tables.pop_if(|newest| newest.iter().all(|&held| held == 0)).is_none() {
                    break;
                }
            }
            self.deletes = 0;
        }
        true
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn any_operations_give_the_twins_bytes(seed: u64, bucket_size in 1..=9_u32, expansion in 0..=2_u32, max_kicks in 1..30_u32) {
        let (mut random, options) = (Random::new(seed), CuckooOptions { bucket_size, expansion, max_kicks, ..REDIS });
        let mut filter = CuckooFilter::new(18 + random.below(300) as u64, options).unwrap();
        let mut twin = Twin { options, tables: vec![vec![0; filter.byte_size() as usize]], items: 0, deletes: 0 };
        for step in 0..2500 {
            let item = format!("{0}{0}{0}", random.below(1500));
            // It fills, and then mostly empties. Items that were never added are deleted too.
            if random.below(10) < if step < 1200 { 8 } else { 1 } {
                prop_assert_eq!(filter.insert_one(item.as_str()).is_ok(), twin.add(hash(item.as_bytes())));
            } else {
                prop_assert_eq!(filter.delete_one(item.as_str()).unwrap(), twin.delete(hash(item.as_bytes())));
            }
        }
        let tables: Vec<Vec<u8>> = dump(&filter, MAX_CHUNK_BYTES).into_iter().skip(1).map(|(_, bytes)| bytes).collect();
        prop_assert!(tables == twin.tables);
        prop_assert_eq!((filter.info().items, filter.info().deletes), (twin.items as u64, twin.deletes as u64));
    }
}
