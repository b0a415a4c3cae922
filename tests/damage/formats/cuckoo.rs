//! Cuckoo filters of both layouts, whole and as dumps.

use skipstone::cuckoo::{CuckooFilter, CuckooLoader, CuckooOptions, CuckooView, Layout};
use skipstone::keys::{Keys, ReadyHash};
use skipstone::{Error, Result};

use super::{Format, hashes, put_checksum, reseal_envelope};

pub const HEADER: usize = 128;
const REDIS_HEADER: usize = 38;
/// What a host lets a filter from outside take.
const MAX_BYTES: u64 = 1 << 16;

pub struct Filters;
/// RedisBloom's header and then the body, which have no checksum.
pub struct RedisDumps;

/// It has grown, and in our layout has an overflow table.
fn sample(options: CuckooOptions) -> CuckooFilter {
    let mut filter = CuckooFilter::new(16, CuckooOptions { max_bytes: MAX_BYTES, ..options }).unwrap();
    filter.insert(&Keys::from_hashes(&[hashes(0..50), hashes(0..1).repeat(3)].concat()), None).unwrap();
    filter.insert_one("key").unwrap();
    filter
}

/// The body arrives in chunks, each as long as the sub-filter that it starts in allows.
pub fn load(header: &[u8], body: &[u8]) -> Result<CuckooFilter> {
    let (mut loader, mut start) = (CuckooLoader::new(header, MAX_BYTES)?, 0);
    while start < body.len() {
        let mut lens = std::iter::successors(Some(body.len() - start), |len| Some(len / 2).filter(|&half| half > 0));
        let len = lens.find(|len| loader.add((1 + start + len) as u64, &body[start..][..*len]).is_ok());
        start += len.ok_or_else(|| Error::Damaged("the dump is too long".into()))?;
    }
    assert!(loader.dump(1, 7).is_ok());
    loader.finish()
}

/// Whatever a filter held at first, it has the keys that are then added, until they are deleted.
fn use_filter(mut filter: CuckooFilter) -> Result<()> {
    let stored = filter.serialize()?;
    assert!(CuckooView::deserialize(&stored).unwrap().serialize()? == stored);

    let (hashes, mut added, mut maybe) = (hashes(30..94), [0; 8], [0; 8]);
    // A header may ask for any growth, up to a cap of its own.
    let info = filter.info();
    if info.options.max_bytes > MAX_BYTES && info.options.expansion > 2 {
        return filter.probe(&Keys::from_hashes(&hashes), &mut maybe);
    }
    let _ = filter.insert(&Keys::from_hashes(&hashes), Some(&mut added));
    let is_added = |position: &usize| added[position / 8] >> (position % 8) & 1 == 1;
    let added: Vec<u64> = (0..hashes.len()).filter(is_added).map(|position| hashes[position]).collect();
    let (deleted, kept) = added.split_at(added.len() / 2);
    assert!(deleted.iter().all(|&hash| filter.delete_one(ReadyHash(hash)).unwrap()), "an added key cannot be deleted");
    filter.compact()?;
    assert!(kept.iter().all(|&hash| filter.count_one(ReadyHash(hash)).unwrap() > 0), "an added key is lost");

    filter.delete(&Keys::from_hashes(&super::hashes(0..94)), None).and(filter.compact())?;
    CuckooView::deserialize(&filter.serialize()?).unwrap().probe(&Keys::from_hashes(&hashes), &mut maybe)
}

impl Format for Filters {
    fn samples() -> Vec<Vec<u8>> {
        let odd = CuckooOptions { bucket_size: 3, fingerprint_bits: 8, expansion: 1, ..Default::default() };
        let shapes = [CuckooOptions::default(), odd, CuckooOptions::of(Layout::Redis)];
        shapes.map(|options| sample(options).serialize().unwrap()).into()
    }

    fn reseal(bytes: &mut [u8]) {
        let (header, body) = bytes.split_at_mut(HEADER.min(bytes.len()));
        put_checksum(header, 72, crc32fast::hash(body));
        reseal_envelope(header);
    }

    fn exercise(bytes: &[u8]) -> Result<()> {
        let (header, body) = bytes.split_at(HEADER.min(bytes.len()));
        let (loaded, view) = (load(header, body), CuckooView::deserialize(bytes)?);
        assert!(loaded?.serialize()? == view.serialize()?, "a dump loads as another filter");
        use_filter(view.to_filter()?)
    }
}

impl Format for RedisDumps {
    fn samples() -> Vec<Vec<u8>> {
        let dump = |expansion| {
            let filter = sample(CuckooOptions { expansion, ..CuckooOptions::of(Layout::Redis) });
            [&*filter.dump(0, 1).unwrap().unwrap().bytes, &filter.serialize().unwrap()[HEADER..]].concat()
        };
        vec![dump(1), dump(2)]
    }

    fn exercise(bytes: &[u8]) -> Result<()> {
        let (header, body) = bytes.split_at(REDIS_HEADER.min(bytes.len()));
        use_filter(load(header, body)?)
    }
}
