//! Segments.

use skipstone::bloom::{BloomFilter, Layout};
use skipstone::predicate::{Comparison, Predicate};
use skipstone::segment::{IndexKind, MAX_ZONES, Segment, SegmentWriter};

use crate::formats::replaced;
use crate::formats::segment::{HEADER, PREDICATES, Segments, ZONE_ROWS, writer};
use crate::*;

const ZONE_COUNT: usize = 16;
/// A directory entry's size, and the offsets of some of its fields.
const ENTRY: usize = 32;
const NAME_START: usize = 8;
const START: usize = 16;
const LEN: usize = 24;

fn directory(bytes: &[u8]) -> usize {
    bytes.len() - u64::from_le_bytes(bytes[32..40].try_into().unwrap()) as usize
}

fn prune(bytes: Vec<u8>, predicate: &Predicate) -> Result<Vec<usize>> {
    Ok(Segment::from_bytes(resealed::<Segments>(bytes))?.prune(predicate)?.iter().collect())
}

/// One zone, in which `a` has 5 and 9, and `b` has 20.
fn two_columns(kind: IndexKind) -> Vec<u8> {
    let mut writer = writer(1, kind);
    writer.add_keys("a", 0, &[5, 9][..].into()).and(writer.add_keys("b", 0, &[20][..].into())).unwrap();
    writer.to_bytes().unwrap()
}

#[test]
fn any_damage_is_noticed_and_changes_no_answer() {
    for sample in Segments::samples() {
        let intact = Segment::from_bytes(sample.clone()).unwrap();
        let answers: Vec<_> = PREDICATES.iter().map(|predicate| intact.prune(predicate).unwrap()).collect();
        assert!(answers[1].contains(5 / ZONE_ROWS), "{:?}", PREDICATES[1]);
        for (how, bytes) in damaged(&sample) {
            let segment = Segment::from_bytes(bytes);
            for (predicate, answer) in PREDICATES.iter().zip(&answers) {
                let kept = segment.as_ref().ok().and_then(|segment| segment.prune(predicate).ok());
                assert!(kept.is_none_or(|kept| kept == *answer), "{how}");
            }
            assert_damaged(segment.and_then(|segment| segment.verify()));
        }
    }
}

#[test]
fn damage_to_one_chunk_of_several_loses_no_zone() {
    for kind in [IndexKind::Bloom, IndexKind::Cuckoo] {
        let mut writer = writer(3, kind);
        for zone in 0..3 {
            let ids: Vec<i64> = (0..1500).map(|row| 3 * row + zone as i64).collect();
            writer.add_keys("id", zone, &ids[..].into()).unwrap();
        }
        let (sample, mut answered) = (writer.to_bytes().unwrap(), 0);
        for (id, (how, bytes)) in (0..4500).cycle().zip(damaged(&sample)) {
            if let Ok(kept) = Segment::from_bytes(bytes).and_then(|segment| segment.prune_keys("id", &[id][..].into()))
            {
                assert!(kept.contains(id as usize % 3), "{how}");
                answered += 1;
            }
        }
        assert!(answered > 0, "{kind:?}: every lookup reads every chunk");
    }
}

#[test]
fn any_contents_are_refused_or_work() {
    assert_any_contents_are_survived::<Segments>(telling);
}

#[test]
fn counts_that_the_file_has_no_room_for_are_refused_on_opening() {
    let (section_count, payload_len, directory_len) = (12, 24, 32);
    for sample in &Segments::samples()[..3] {
        let open = |field, bytes: &[u8]| Segment::from_bytes(resealed::<Segments>(changed(sample, field, bytes)));
        assert_damaged(open(section_count, &[0xff; 4]));
        for field in [ZONE_COUNT, payload_len, directory_len] {
            [MAX_ZONES as u64, 1 << 63, u64::MAX]
                .iter()
                .for_each(|huge| assert_damaged(open(field, &huge.to_le_bytes())));
        }
    }
}

#[test]
fn sections_and_names_that_overlap_or_lie_outside_are_refused() {
    let bytes = two_columns(IndexKind::Bloom);
    let (first, second, third) = [0, 1, 2].map(|entry| directory(&bytes) + entry * ENTRY).into();
    let with = |field, value: u64| prune(changed(&bytes, field, &value.to_le_bytes()), &Predicate::equals("b", 20));
    assert_eq!(with(first + START, 0).unwrap(), [0]);
    // The filters of `b` become those of `a`.
    assert_damaged(with(second + START, 0));
    assert_damaged(with(first + LEN, 192));
    assert_damaged(with(third + NAME_START, 0));
    for (field, huge) in [NAME_START, START, LEN].into_iter().flat_map(|field| [(field, 1 << 20), (field, u64::MAX)]) {
        assert_damaged(with(second + field, huge));
    }
}

/// The record of `a`: flags, three counts, then the minimum, the maximum and the set, each value after its length.
const RECORD: [u8; 16] = [7, 2, 0, 0, 2, 0x81, 5, 2, 0x81, 9, 2, 0x81, 5, 2, 0x81, 9];

fn with_record(edits: &[(usize, u8)]) -> Vec<u8> {
    let record = edits.iter().fold(RECORD.to_vec(), |record, &(position, byte)| changed(&record, position, &[byte]));
    replaced(&two_columns(IndexKind::Bloom), &RECORD, &record)
}

#[test]
fn bounds_that_contradict_themselves_are_refused() {
    let at_most_nine = Predicate::compare("a", Comparison::LessOrEqual, 9);
    let (minimum_above_maximum, no_values, no_set, unknown_flag) = ((6, 10), (1, 0), (0, 3), (0, 15));
    for edit in [minimum_above_maximum, no_values, no_set, unknown_flag] {
        assert_damaged(prune(with_record(&[edit]), &at_most_nine));
    }
    // The record ends before its set, which then has none of the two values.
    let emptied = replaced(&with_record(&[]), &[8, 0, 0, 0, 24, 0, 0, 0], &[8, 0, 0, 0, 18, 0, 0, 0]);
    assert_damaged(prune(emptied, &Predicate::equals("a", 5)));
}

#[test]
fn a_value_set_out_of_order_or_unreadable_loses_no_zone() {
    for edits in [&[(12, 9), (15, 5)][..], &[(10, 0x7f)]] {
        for value in [5, 9] {
            assert_eq!(prune(with_record(edits), &Predicate::equals("a", value)).unwrap(), [0]);
        }
    }
}

#[test]
fn a_cuckoo_index_without_shards_or_blocks_is_refused() {
    // The counts of shards and blocks, the covered zones, and where the shard's blocks start and end.
    let start = [1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0];
    for (position, byte) in [(0, 0), (4, 0), (13, 0), (13, 2)] {
        let bytes = replaced(&two_columns(IndexKind::Cuckoo), &start, &changed(&start, position, &[byte]));
        assert_damaged(prune(bytes, &Predicate::equals("a", 5)));
    }
}

#[test]
fn a_filter_that_lies_outside_its_section_is_refused() {
    for (field, value) in [(HEADER, 1), (HEADER, u32::MAX), (HEADER + 4, u32::MAX)] {
        let bytes = changed(&two_columns(IndexKind::Bloom), field, &value.to_le_bytes());
        assert_damaged(prune(bytes, &Predicate::equals("a", 5)));
    }
}

#[test]
fn unknown_sections_are_passed_over_and_a_newer_major_version_is_refused() {
    let (mut writer, mut filter) =
        (SegmentWriter::new(1).unwrap(), BloomFilter::with_block_count(Layout::CacheLine, 1).unwrap());
    filter.insert_one(1).unwrap();
    writer.add_filter("id", 0, filter.view()).unwrap();
    let bytes = writer.to_bytes().unwrap();
    let kept = |position| prune(changed(&bytes, position, &[200]), &Predicate::equals("id", 2));
    let (major, minor, kind, tag) = (8, 10, directory(&bytes), directory(&bytes) + 4);
    assert_eq!([minor, kind, tag].map(|field| kept(field).unwrap()), [vec![], vec![0], vec![0]]);
    assert!(matches!(kept(major), Err(Error::Unsupported(message)) if message.contains("format version 200")));
}
