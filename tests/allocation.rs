//! What is allocated, as an allocator that counts sees it.

#[allow(dead_code)]
#[path = "support/arrays.rs"]
mod arrays;
#[allow(dead_code)]
#[path = "support/heap.rs"]
mod heap;
#[allow(dead_code)]
#[path = "support/random.rs"]
mod random;

use std::ptr::{from_ref, null_mut};

use heap::peak_of;
use random::Random;
use skipstone::bloom::{AdaptiveBloom, AdaptiveOptions};
use skipstone::ffi::*;
use skipstone::segment::{Segment, SegmentWriter};

#[test]
fn probes_allocate_nothing() {
    for column in arrays::every_type(3000, 10, &mut Random::new(1)) {
        let (array, schema) = arrow_array::ffi::to_ffi(&column.array.to_data()).unwrap();
        let (arrow_array, arrow_schema) = (from_ref(&array).cast(), from_ref(&schema).cast());
        let keys = sks_keys { r#type: SKS_KEY_ARROW, count: 3000, arrow_array, arrow_schema, ..Default::default() };
        let (mut bloom, mut bits, mut selection, mut selected) = (null_mut(), [0; 375], [0; 3000], 0);
        // SAFETY: every pointer is valid, and the answers have room.
        unsafe {
            assert_eq!(sks_bloom_new(std::ptr::null(), &mut bloom, null_mut()), SKS_OK);
            let mut cuckoo = null_mut();
            assert_eq!(sks_cuckoo_new(std::ptr::null(), &mut cuckoo, null_mut()), SKS_OK);
            assert_eq!(sks_cuckoo_insert(cuckoo, &keys, null_mut(), null_mut()), SKS_OK);
            let peak = peak_of(|| {
                assert_eq!(sks_cuckoo_probe(cuckoo, &keys, bits.as_mut_ptr(), null_mut()), SKS_OK);
                assert_eq!(sks_bloom_insert(bloom, &keys, null_mut()), SKS_OK);
                assert_eq!(sks_bloom_probe(bloom, &keys, bits.as_mut_ptr(), null_mut()), SKS_OK);
                assert_eq!(sks_bloom_select(bloom, &keys, selection.as_mut_ptr(), &mut selected, null_mut()), SKS_OK);
            });
            assert_eq!((peak, selected), (0, column.values.iter().flatten().count()), "{}", column.array.data_type());
            sks_bloom_free(bloom);
            sks_cuckoo_free(cuckoo);
        }
    }
}

/// Runs of 2 MiB and more are mapped, which this allocator does not see, so the counts stay below that.
#[test]
fn an_adaptive_filter_stays_within_32_bytes_a_key_even_while_it_grows() {
    // It reads the environment once.
    skipstone::Backend::active();
    for distinct in (0..40).chain((0..60).map(|step| (50.0 * 1.13_f64.powi(step)) as usize)) {
        let keys = Random::new(1).words(distinct);
        let peak = peak_of(|| {
            let mut builder = Box::new(AdaptiveBloom::new(AdaptiveOptions::default()).unwrap());
            (0..4).for_each(|_| builder.insert(&keys[..].into()).unwrap());
        });
        assert!(peak <= 256 + 32 * distinct, "{distinct} keys took {peak} bytes");
    }
}

#[test]
fn opening_a_segment_allocates_the_same_for_any_payload() {
    let peaks = [1, 50 << 20].map(|len| {
        let mut writer = SegmentWriter::new(0).unwrap();
        writer.add_note("payload", &vec![7; len]).unwrap();
        let bytes = writer.to_bytes().unwrap();
        peak_of(|| drop(Segment::from_bytes(bytes).unwrap()))
    });
    assert_eq!(peaks[0], peaks[1]);
}
