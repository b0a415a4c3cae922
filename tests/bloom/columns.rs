//! Every kind of key column, on every back end, gives the twin's bytes and answers.

use arrow_schema::DataType;
use proptest::prelude::*;
use skipstone::Error;
use skipstone::bloom::{BloomFilter, Layout};
use skipstone::keys::{Bits, DuckDbString, Keys, ReadyHash};

use crate::arrays::{self, Value};
use crate::property::seeded;
use crate::random::Random;
use crate::twin::Twin;
use crate::{answers, every_filter};

/// Inserts one column and probes both.
fn agrees_with_twin(mut filter: BloomFilter, columns: [(Keys, &[Option<Value>]); 2], context: &str) {
    let layout = filter.layout();
    let mut twin = Twin::new(layout, filter.block_count());
    filter.insert(&columns[0].0).unwrap();
    columns[0].1.iter().flatten().for_each(|value| twin.insert_hash(value.hash(layout)));
    assert!(filter.bitset() == twin.bitset, "{context}: {filter:?} has other bits");
    for (keys, values) in columns {
        let expected: Vec<bool> = values.iter().map(|row| row.as_ref().is_some_and(|row| twin.contains(row))).collect();
        assert!(answers(&filter, &keys) == expected, "{context}: {filter:?} gives other answers");
    }
}

fn parquet_has_no_hash_for(data_type: &DataType) -> bool {
    match data_type {
        DataType::Dictionary(_, values) => parquet_has_no_hash_for(values),
        other => matches!(other, DataType::Boolean | DataType::Decimal128(..) | DataType::Decimal256(..)),
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn arrow_arrays_of_every_type_match_the_twin(
        seed: u64,
        len in prop_oneof![0..70_usize, 500..1200_usize, 2040..2300_usize],
        null_percent in prop::sample::select(&[0, 0, 10, 90, 100][..]),
        block_count in 1..90_usize,
    ) {
        let mut random = Random::new(seed);
        for column in arrays::every_type(2 * len, null_percent, &mut random) {
            let halves = [column.array.slice(0, len), column.array.slice(len, len)];
            let (first, second) = column.values.split_at(len);
            let keys = [(Keys::from_arrow(&halves[0]).unwrap(), first), (Keys::from_arrow(&halves[1]).unwrap(), second)];
            for mut filter in every_filter(block_count) {
                if filter.layout() == Layout::Parquet && parquet_has_no_hash_for(column.array.data_type()) {
                    prop_assert!(matches!(filter.insert(&keys[0].0), Err(Error::Unsupported(_))));
                } else {
                    agrees_with_twin(filter, keys, &column.array.data_type().to_string());
                }
            }
        }
    }

    #[test]
    fn filters_that_prefetch_match_the_twin(seed: u64, len in 0..400_usize, null_percent in 0..=100_usize) {
        let mut random = Random::new(seed);
        let columns = arrays::every_type(len, null_percent / 34 * 45, &mut random);
        let column = columns.iter().find(|column| [DataType::Int64, DataType::Utf8View][len % 2] == *column.array.data_type()).unwrap();
        let half = column.array.slice(0, len / 2);
        let keys = [
            (Keys::from_arrow(&half).unwrap(), &column.values[..len / 2]),
            (Keys::from_arrow(&column.array).unwrap(), &column.values[..]),
        ];
        every_filter(40_001).for_each(|filter| agrees_with_twin(filter, keys, "prefetching"));
    }

    #[test]
    fn scattered_strings_match_the_twin(seed: u64, len in 0..700_usize, offset in 0..20_usize) {
        let mut random = Random::new(seed);
        let strings: Vec<Vec<u8>> = (0..len).map(|row| random.bytes(row % 140)).collect();
        let slices: Vec<&[u8]> = strings.iter().map(Vec::as_slice).collect();
        let duckdb: Vec<_> = strings.iter().map(|string| DuckDbString::new(string).unwrap()).collect();
        let validity = random.bytes((offset + len).div_ceil(8));
        let is_valid = |row: usize| validity[(offset + row) / 8] >> ((offset + row) % 8) & 1 != 0;
        let all: Vec<_> = strings.iter().map(|string| Some(Value::Bytes(string.clone()))).collect();
        let some: Vec<_> = (0..len).map(|row| all[row].clone().filter(|_| is_valid(row))).collect();
        for keys in [Keys::slices(&slices), Keys::duckdb_strings(&duckdb)] {
            let with_nulls = keys.with_validity(Bits::new(&validity, offset)).unwrap();
            every_filter(9).for_each(|filter| agrees_with_twin(filter, [(with_nulls, &some), (keys, &all)], "scattered"));
        }
    }

    #[test]
    fn long_strings_match_the_twin(seed: u64, len in 0..100_usize, shortest in 0..300_usize, spread in 1..2500_usize) {
        let mut random = Random::new(seed);
        let lens: Vec<usize> = (0..len).map(|_| shortest + random.below(spread)).collect();
        let strings: Vec<Vec<u8>> = lens.into_iter().map(|len| random.bytes(len)).collect();
        let slices: Vec<&[u8]> = strings.iter().map(Vec::as_slice).collect();
        let values: Vec<_> = strings.iter().map(|string| Some(Value::Bytes(string.clone()))).collect();
        let columns = [(Keys::slices(&slices[..len / 2]), &values[..len / 2]), (Keys::slices(&slices), &values[..])];
        every_filter(9).for_each(|filter| agrees_with_twin(filter, columns, "long"));
    }

    /// Some of the hashes differ only in the bits that choose a block, and others only in the rest.
    #[test]
    fn runs_of_one_key_set_the_bits_of_single_keys(hash: u64, runs in prop::collection::vec((0..64, 1..700_usize), 0..9)) {
        let hashes: Vec<u64> = runs.into_iter().flat_map(|(bit, len)| vec![hash ^ (1_u64 << bit); len]).collect();
        let hashes = [&[hash; 600][..], &hashes, &[hash; 3]].concat();
        for (mut batched, mut singly) in [64, 5000].into_iter().flat_map(|len| every_filter(len).zip(every_filter(len))) {
            batched.insert(&Keys::from_hashes(&hashes)).unwrap();
            hashes.iter().for_each(|&hash| singly.insert_one(ReadyHash(hash)).unwrap());
            assert!(batched.bitset() == singly.bitset());
        }
    }

    #[test]
    fn single_keys_match_batches(words: Vec<u64>, texts: Vec<String>, floats in prop::collection::vec(prop::num::f32::ANY, 0..99)) {
        fn check<K: skipstone::keys::Key + Copy>(singles: &[K], keys: Keys, half: Keys) {
            for mut filter in every_filter(1) {
                let mut batched = filter.to_filter().unwrap();
                batched.insert(&half).unwrap();
                singles[..half.len()].iter().for_each(|&key| filter.insert_one(key).unwrap());
                assert_eq!(filter.serialize().unwrap()[64..], batched.serialize().unwrap()[64..]);
                let singly: Vec<bool> = singles.iter().map(|&key| batched.may_contain(key).unwrap()).collect();
                assert_eq!(singly, answers(&filter, &keys));
            }
        }
        fn fixed<K: skipstone::keys::FixedKey + Copy>(keys: impl Iterator<Item = K>) {
            let keys: Vec<K> = keys.collect();
            check(&keys, keys[..].into(), keys[..keys.len() / 2].into());
        }
        fixed(words.iter().copied());
        fixed(words.iter().map(|&word| ReadyHash(word)));
        fixed(words.iter().map(|&word| word as i8));
        fixed(words.iter().map(|&word| word as u32));
        fixed(floats.iter().copied());
        fixed(floats.iter().map(|&float| f64::from(float)));
        fixed(floats.iter().map(|&float| half::f16::from_f32(float)));
        let slices: Vec<&[u8]> = texts.iter().map(String::as_bytes).collect();
        check(&slices, Keys::slices(&slices), Keys::slices(&slices[..slices.len() / 2]));
    }
}

/// A string may end at the last mapped byte, or start at the first.
#[test]
fn hashing_reads_nothing_outside_a_string() {
    const PAGE: usize = 64 << 10;
    let mut mapping = memmap2::MmapMut::map_anon(3 * PAGE).unwrap();
    mapping[PAGE..2 * PAGE].copy_from_slice(&Random::new(1).bytes(PAGE));
    for guard in [0, 2 * PAGE] {
        // SAFETY: the range lies in the mapping, and nothing refers to it afterwards.
        assert_eq!(unsafe { libc::mprotect(mapping.as_mut_ptr().add(guard).cast(), PAGE, libc::PROT_NONE) }, 0);
    }
    let page = &mapping[PAGE..2 * PAGE];
    let strings: Vec<&[u8]> = (0..=200).flat_map(|len| [&page[..len], &page[PAGE - len..]]).collect();
    let values: Vec<_> = strings.iter().map(|string| Some(Value::Bytes(string.to_vec()))).collect();
    let column = (Keys::slices(&strings), &values[..]);
    every_filter(50).for_each(|filter| agrees_with_twin(filter, [column; 2], "guard pages"));
}

#[cfg(feature = "parquet")]
#[test]
fn the_parquet_layout_has_the_bits_of_the_parquet_crate() {
    let mut random = Random::new(1);
    let numbers = random.words(3000);
    let strings: Vec<Vec<u8>> = (0..3000).map(|row| random.bytes(row % 100)).collect();
    let slices: Vec<&[u8]> = strings.iter().map(Vec::as_slice).collect();
    let mut theirs = [(); 2].map(|()| parquet::bloom_filter::Sbbf::new_with_num_of_bytes(4096));
    numbers.iter().for_each(|number| theirs[0].insert(number));
    slices.iter().for_each(|string| theirs[1].insert(*string));

    for (theirs, keys) in theirs.iter().zip([numbers[..].into(), Keys::slices(&slices)]) {
        let mut expected = Vec::new();
        theirs.write_bitset(&mut expected).unwrap();
        for mut filter in every_filter(128).filter(|filter| filter.layout() == Layout::Parquet) {
            filter.insert(&keys).unwrap();
            assert_eq!(filter.bitset(), expected);
        }
    }
}
