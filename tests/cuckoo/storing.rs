//! Stored filters, whole, in chunks, and damaged.

use skipstone::Error;
use skipstone::cuckoo::{CuckooFilter, CuckooLoader, CuckooOptions, Layout, MAX_BYTES};
use skipstone::keys::ReadyHash;
use skipstone::segment::{Segment, SegmentWriter};

use crate::random::Random;
use crate::{answers, dump, filter, load, numbers};

/// Two sub-filters and an overflow table.
fn sample() -> CuckooFilter {
    let mut filter = filter(20);
    filter.insert(&[numbers(0..40), vec![7; 5]].concat()[..].into(), None).unwrap();
    filter
}

#[test]
fn fingerprints_lie_where_the_format_says() {
    let (mut filter, hashes) = (filter(1000), Random::new(1).words(2500));
    hashes.iter().for_each(|&hash| filter.insert_one(ReadyHash(hash)).unwrap());
    let (bytes, n) = (filter.serialize().unwrap(), filter.info().first_buckets);
    let (low, high) = (|word: u64| word & 0xffff_ffff, |word: u64| word >> 32);
    for hash in hashes {
        let fingerprint = 1 + high(low(hash) * 65_535);
        let spread = fingerprint * 0x9e37_79b1;
        let mixed = low(spread ^ spread >> 15) * 0x85eb_ca6b;
        let (base, digits) = (high(high(hash) * n), high(hash.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
        let pair = [(base, digits), ((high(low(mixed) * n) + n - base) % n, digits ^ high(mixed))];
        let buckets = (0..2).flat_map(|d| pair.map(|(base, digits)| d * n + (base << d) + digits % (1 << d)));
        let mut slots = buckets.flat_map(|bucket| bytes[128 + 8 * bucket as usize..][..8].chunks(2));
        assert!(slots.any(|slot| slot == (fingerprint as u16).to_le_bytes()));
    }
}

#[test]
fn chunks_are_bounded_and_load_in_any_order() {
    let mut even = CuckooFilter::new(8, CuckooOptions { expansion: 1, ..CuckooOptions::default() }).unwrap();
    even.insert(&[numbers(0..40), vec![7; 5]].concat()[..].into(), None).unwrap();
    let (filters, mut random) = ([sample(), even], Random::new(1));
    for (filter, max_len) in filters.iter().flat_map(|filter| [1, 7, 48, 1 << 20].map(|max_len| (filter, max_len))) {
        let mut chunks = dump(filter, max_len);
        assert!(chunks[1..].iter().all(|(_, bytes)| (1..=max_len).contains(&bytes.len())));
        assert_eq!(chunks.iter().flat_map(|(_, bytes)| bytes.clone()).collect::<Vec<_>>(), filter.serialize().unwrap());
        chunks.extend(dump(filter, 5).into_iter().skip(1).step_by(3));
        chunks[1..].sort_by_cached_key(|_| random.word());
        assert_eq!(load(&chunks).unwrap().serialize().unwrap(), filter.serialize().unwrap());
    }
}

#[test]
fn a_load_is_carried_on_from_the_dump_of_its_loader() {
    let (filter, mut random) = (sample(), Random::new(2));
    for max_len in [1, 7, 1 << 20] {
        let mut chunks = dump(&filter, 5);
        let header = chunks.remove(0).1;
        let (early, late): (Vec<_>, Vec<_>) = chunks.into_iter().partition(|_| !random.word().is_multiple_of(3));
        let mut first = CuckooLoader::new(&header, MAX_BYTES).unwrap();
        early.iter().for_each(|(cursor, bytes)| first.add(*cursor, bytes).unwrap());
        assert_eq!(first.info(), filter.info());

        let mut second = CuckooLoader::new(&first.dump(0, max_len).unwrap().unwrap().bytes, MAX_BYTES).unwrap();
        second.reserve().unwrap();
        let (mut cursor, mut carried) = (1, 0);
        while let Some(chunk) = first.dump(cursor, max_len).unwrap() {
            assert!(chunk.bytes.len() <= max_len);
            second.add(chunk.cursor, &chunk.bytes).unwrap();
            (cursor, carried) = (chunk.cursor, carried + chunk.bytes.len());
        }
        assert_eq!(carried, early.iter().map(|(_, bytes)| bytes.len()).sum::<usize>());
        assert!(second.verify().unwrap_err().to_string().contains("half loaded"));
        late.iter().for_each(|(cursor, bytes)| second.add(*cursor, bytes).unwrap());
        assert_eq!(second.finish().unwrap().serialize().unwrap(), filter.serialize().unwrap());
    }
}

#[test]
fn a_damaged_chunk_can_be_sent_again() {
    let chunks = dump(&sample(), 16);
    let mut loader = CuckooLoader::new(&chunks[0].1, MAX_BYTES).unwrap();
    chunks[2..].iter().for_each(|(cursor, bytes)| loader.add(*cursor, bytes).unwrap());
    loader.add(chunks[1].0, &[0xee; 16]).unwrap();
    assert!(loader.is_complete() && loader.verify().unwrap_err().to_string().contains("checksum"));
    loader.add(chunks[1].0, &chunks[1].1).unwrap();
    loader.verify().unwrap();
}

#[test]
fn a_chunk_that_is_not_part_of_the_filter_is_refused() {
    let (filter, first_len) = (sample(), 48);
    let mut loader = CuckooLoader::new(&dump(&filter, 1)[0].1, MAX_BYTES).unwrap();
    for (cursor, len) in
        [(0, 1), (1, 1), (5, 0), (5, 5), (first_len + 2, 2), (filter.byte_size() + 2, 1), (u64::MAX, 1)]
    {
        assert!(matches!(loader.add(cursor, &vec![1; len]), Err(Error::Invalid(_))), "{cursor}");
    }
}

#[test]
fn a_filter_that_changes_during_its_dump_does_not_load() {
    let mut filter = sample();
    let header = dump(&filter, 1).remove(0);
    filter.insert_one(99).unwrap();
    let mut chunks = dump(&filter, 64);
    chunks[0] = header;
    assert!(load(&chunks).unwrap_err().to_string().contains("changed while it was dumped"));
}

#[test]
fn an_impossible_redis_header_is_refused() {
    let filter = CuckooFilter::new(64, CuckooOptions::of(Layout::Redis)).unwrap();
    let header = dump(&filter, 1).remove(0).1;
    let (buckets, tables, bucket_size, kicks, expansion) = (8, 24, 32, 34, 36);
    let edits: [&[(usize, u8)]; 11] = [
        &[(buckets, 0)],
        &[(buckets, 33)],
        &[(buckets, 0), (buckets + 6, 1)],
        &[(tables, 0)],
        &[(tables + 2, 1)],
        &[(tables, 40), (expansion, 2)],
        &[(tables, 2), (expansion, 0)],
        &[(bucket_size, 0)],
        &[(bucket_size + 1, 1)],
        &[(kicks, 0)],
        &[(expansion, 3)],
    ];
    for edit in edits {
        let mut odd = header.clone();
        edit.iter().for_each(|&(position, value)| odd[position] = value);
        assert!(matches!(CuckooLoader::new(&odd, MAX_BYTES), Err(Error::Damaged(_))), "{edit:?}");
    }
    assert!(CuckooLoader::new(&header[1..], MAX_BYTES).is_err() && CuckooLoader::new(&header, 63).is_err());
}

#[test]
fn a_filter_is_probed_from_a_mapped_segment() {
    let (filter, path, keys) = (sample(), tempfile::NamedTempFile::new().unwrap().into_temp_path(), numbers(0..100));
    let mut writer = SegmentWriter::new(0).unwrap();
    writer.add_cuckoo("ids", &filter).unwrap();
    writer.write(&path).unwrap();
    let segment = Segment::open(&path).unwrap();
    let view = segment.cuckoo("ids").unwrap();
    assert_eq!(answers(&view, &keys[..].into()), answers(&filter, &keys[..].into()));
    assert_eq!((view.count_one(7).unwrap(), view.info()), (6, filter.info()));
    assert!(matches!(segment.bloom("ids"), Err(Error::NotFound(_))));
}
