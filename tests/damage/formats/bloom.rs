//! Bloom filters in our format and in Parquet's, and the adaptive builder's state.

use skipstone::bloom::{AdaptiveBloom, AdaptiveOptions, BloomFilter, BloomView, Layout};
use skipstone::keys::{Keys, ReadyHash};
use skipstone::{Backend, Result};

use super::{Format, hashes, reseal_envelope};

const LAYOUTS: [Layout; 2] = [Layout::CacheLine, Layout::Parquet];

pub struct Filters;
pub struct ParquetFilters;
pub struct States;

fn sample(layout: Layout) -> BloomFilter {
    let mut filter = BloomFilter::with_block_count(layout, 2).unwrap();
    filter.insert(&Keys::from_hashes(&hashes(0..5))).and(filter.insert_one(7_i64)).unwrap();
    filter
}

pub fn has_all(filter: BloomView, hashes: &[u64]) -> bool {
    filter.select(&Keys::from_hashes(hashes), &mut vec![0; hashes.len()]).unwrap() == hashes.len()
}

fn use_filter(view: BloomView) -> Result<()> {
    let (hashes, mut filter) = (hashes(0..40), view.to_filter()?);
    let answers = |backend| {
        let mut maybe = [0; 5];
        view.view().with_backend(backend).probe(&Keys::from_hashes(&hashes), &mut maybe).map(|()| maybe).unwrap()
    };
    assert!(Backend::available().all(|backend| answers(backend) == answers(Backend::active())));
    assert!((0.0..=1.0).contains(&view.stats().false_rate));
    assert_eq!(BloomView::deserialize(&view.serialize()?).unwrap().bitset(), view.bitset());

    filter.insert(&Keys::from_hashes(&hashes)).and(filter.union(&view)).unwrap();
    assert!(has_all(filter.view(), &hashes));
    Ok(())
}

impl Format for Filters {
    fn samples() -> Vec<Vec<u8>> {
        LAYOUTS.map(|layout| sample(layout).serialize().unwrap()).into()
    }

    fn reseal(bytes: &mut [u8]) {
        reseal_envelope(bytes);
    }

    fn exercise(bytes: &[u8]) -> Result<()> {
        use_filter(BloomView::deserialize(bytes)?)
    }
}

impl Format for ParquetFilters {
    fn samples() -> Vec<Vec<u8>> {
        let filter = sample(Layout::Parquet);
        vec![[&filter.parquet_header().unwrap(), filter.bitset()].concat()]
    }

    fn exercise(bytes: &[u8]) -> Result<()> {
        use_filter(BloomView::from_parquet(bytes, None)?)
    }
}

impl Format for States {
    /// Below the cap and past it.
    fn samples() -> Vec<Vec<u8>> {
        let state = |layout, count| {
            let mut builder = AdaptiveBloom::new(AdaptiveOptions { layout, false_rate: 0.01, max_bytes: 128 })?;
            builder.insert(&Keys::from_hashes(&hashes(0..count))).and(builder.insert(&[7_i64][..].into()))?;
            builder.serialize()
        };
        LAYOUTS.into_iter().flat_map(|layout| [5, 150].map(|count| state(layout, count).unwrap())).collect()
    }

    fn reseal(bytes: &mut [u8]) {
        reseal_envelope(bytes);
    }

    fn exercise(bytes: &[u8]) -> Result<()> {
        let (mut builder, hashes) = (AdaptiveBloom::deserialize(bytes)?, hashes(0..12));
        let (stored, filter) = (builder.serialize()?, builder.finish()?);
        for &hash in &hashes {
            let is_stored = AdaptiveBloom::serialized_may_contain(bytes, hash).unwrap();
            assert!(!is_stored || filter.may_contain(ReadyHash(hash)).unwrap(), "loading loses a key");
        }
        builder.merge(&AdaptiveBloom::deserialize(&stored).unwrap()).unwrap();
        assert!(builder.serialize()? == stored, "merging a state with itself changes it");

        builder.insert(&Keys::from_hashes(&hashes))?;
        assert!(has_all(builder.finish()?.view(), &hashes));
        Ok(())
    }
}
