//! Bloom filters, adaptive states and cuckoo filters.

use arrow_array::{Array, Int64Array, StringArray};
use skipstone::Result;
use skipstone::bloom::{self, AdaptiveBloom, AdaptiveOptions, BloomView};
use skipstone::cuckoo::{self, CuckooLoader, CuckooOptions, CuckooView, MAX_BYTES};
use skipstone::keys::Keys;

use super::read;

const BLOOM_LAYOUTS: [(&str, bloom::Layout); 2] =
    [("cache-line", bloom::Layout::CacheLine), ("parquet", bloom::Layout::Parquet)];

/// The hundred keys of a filter, and then nine hundred others.
fn integers() -> Int64Array {
    (-350..6650).step_by(7).collect()
}

/// The same: "0", "1---", "2------" and so on.
fn strings() -> StringArray {
    (0..1000).map(|number| Some(number.to_string() + &"---".repeat(number))).collect()
}

/// All of the first hundred keys are found, and at most so many of the rest.
fn check_keys(keys: &dyn Array, most_false: usize, probe: impl FnOnce(&Keys, &mut [u8]) -> Result<()>) {
    let mut maybe = [0; 125];
    probe(&Keys::from_arrow(keys).unwrap(), &mut maybe).unwrap();
    let is_found = |key: &usize| maybe[key / 8] >> (key % 8) & 1 == 1;
    let (found, falsely) = ((0..100).filter(is_found).count(), (100..1000).filter(is_found).count());
    assert!(found == 100 && falsely <= most_false, "{found} found, and {falsely} others");
}

#[test]
fn bloom_filters_have_their_keys_and_refuse_another_class() {
    for (name, layout) in BLOOM_LAYOUTS {
        let (integers, strings): (&dyn Array, &dyn Array) = (&integers(), &strings());
        for (class, keys, others) in [("integers", integers, strings), ("strings", strings, integers)] {
            let bytes = read(&format!("v1/{name}-{class}.bloom"));
            let filter = BloomView::deserialize(&bytes).unwrap();
            assert_eq!((filter.layout(), filter.block_count()), (layout, 7));
            check_keys(keys, 5, |keys, maybe| filter.probe(keys, maybe));
            assert!(filter.probe(&Keys::from_arrow(others).unwrap(), &mut [0; 125]).is_err());
        }
    }
}

#[test]
fn adaptive_states_finish_and_merge_with_new_ones() {
    for (name, layout) in BLOOM_LAYOUTS {
        for (mode, max_bytes, most_false) in [("hashes", 1 << 20, 5), ("capped", 128, 30)] {
            let options = AdaptiveOptions { layout, false_rate: 0.001, max_bytes };
            let mut state = AdaptiveBloom::deserialize(&read(&format!("v1/{name}-{mode}.adaptive"))).unwrap();
            assert_eq!((state.options(), state.is_capped()), (options, mode == "capped"));
            check_keys(&integers(), most_false, |keys, maybe| state.finish()?.probe(keys, maybe));

            let mut same = AdaptiveBloom::new(options).unwrap();
            same.insert(&integers().values()[..100].into()).unwrap();
            state.merge(&same).unwrap();
            assert_eq!(state.serialize().unwrap(), same.serialize().unwrap());
        }
    }
}

/// In the file each chunk follows its cursor and its length, of 64 bits each.
fn chunks(mut dump: &[u8]) -> impl Iterator<Item = (u64, &[u8])> {
    std::iter::from_fn(move || {
        let mut number = || Some(u64::from_le_bytes(dump.split_off(..8)?.try_into().unwrap()));
        let (cursor, len) = (number()?, number()?);
        Some((cursor, dump.split_off(..len as usize).unwrap()))
    })
}

#[test]
fn grown_cuckoo_filters_and_their_dumps_have_their_keys_and_give_them_up() {
    // Forty copies of a key need the overflow table.
    for (name, layout, (bucket_size, fingerprint_bits), copies, most_false) in
        [("native", cuckoo::Layout::Native, (4, 16), 40, 2), ("redis", cuckoo::Layout::Redis, (2, 8), 2, 60)]
    {
        let (whole, dump) = (read(&format!("v1/{name}.cuckoo")), read(&format!("v1/{name}.cuckoo-dump")));
        let mut chunks = chunks(&dump);
        let mut loader = CuckooLoader::new(chunks.next().unwrap().1, MAX_BYTES).unwrap();
        chunks.for_each(|(cursor, bytes)| loader.add(cursor, bytes).unwrap());
        for mut filter in [CuckooView::deserialize(&whole).unwrap().to_filter().unwrap(), loader.finish().unwrap()] {
            let info = filter.info();
            let expected = CuckooOptions { layout, bucket_size, fingerprint_bits, expansion: 2, ..info.options };
            assert_eq!((info.options, info.items, info.deletes), (expected, 100 + copies, 1));
            assert!(info.sub_filters > 1 && filter.count_one("again").unwrap() == copies);
            check_keys(&strings(), most_false, |keys, maybe| filter.probe(keys, maybe));
            filter.delete(&Keys::from_arrow(&strings().slice(0, 100)).unwrap(), None).unwrap();
            assert_eq!(filter.info().items, copies);
        }
    }
}
