//! Segments, with each kind of section.

use std::sync::LazyLock;

use arrow_array::RecordBatch;
use skipstone::Result;
use skipstone::bloom::{BloomFilter, Layout};
use skipstone::cuckoo::{CuckooFilter, CuckooOptions};
use skipstone::keys::Keys;
use skipstone::predicate::{Comparison, Literal, Part, Pattern, Predicate, Test};
use skipstone::segment::{IndexKind, Segment, SegmentWriter, SummaryOptions};

use super::{Format, hashes, put_checksum, rows};

pub const HEADER: usize = 64;
const CHUNK: usize = 4096;
pub const ZONE_ROWS: usize = 4;

pub struct Segments;

pub fn writer(zone_count: usize, kind: IndexKind) -> SegmentWriter {
    let options = SummaryOptions { kind, false_rate: 0.01, max_values: 3, ..Default::default() };
    SegmentWriter::with_options(zone_count, options, 1).unwrap()
}

/// Bounds and value sets.
fn of_rows(names: &[&str]) -> SegmentWriter {
    let batch = RecordBatch::try_from_iter(rows::some_columns(3 * ZONE_ROWS as i32, names)).unwrap();
    let mut writer = writer(3, IndexKind::Auto);
    (0..3).for_each(|zone| writer.add_batch(zone, &batch.slice(zone * ZONE_ROWS, ZONE_ROWS)).unwrap());
    writer
}

/// Negative keys lie in two zones, in most and in all, so a Cuckoo Index has sets of each form.
fn of_keys(zone_count: usize, kind: IndexKind) -> SegmentWriter {
    let mut writer = writer(zone_count, kind);
    for zone in 0..zone_count {
        let shared = [zone < 2, zone % 2 == 0, zone != 1, true].into_iter().zip(1..).filter(|(has, _)| *has);
        let own = (zone * ZONE_ROWS) as i64..((zone + 1) * ZONE_ROWS) as i64;
        let ids: Vec<i64> = own.chain(shared.map(|(_, key)| -key)).collect();
        writer.add_keys("id", zone, &ids[..].into()).unwrap();
    }
    writer
}

fn of_named_sections() -> SegmentWriter {
    let (mut writer, hashes) = (writer(3, IndexKind::Auto), hashes(0..4));
    let mut bloom = BloomFilter::with_block_count(Layout::CacheLine, 1).unwrap();
    let mut cuckoo = CuckooFilter::new(4, CuckooOptions::default()).unwrap();
    bloom.insert(&Keys::from_hashes(&hashes)).and(cuckoo.insert(&Keys::from_hashes(&hashes), None)).unwrap();
    writer.add_bloom("filter", bloom.view()).and(writer.add_cuckoo("filter", &cuckoo)).unwrap();
    writer.add_note("note", b"text").unwrap();
    writer
}

pub static PREDICATES: LazyLock<Vec<Predicate>> = LazyLock::new(|| {
    let tests = [
        Predicate::equals("id", 5),
        Predicate::test("id", Test::In((-4..3).map(Literal::from).collect())),
        Predicate::between("id", 3, 4),
        Predicate::equals("name", "né0"),
        Predicate::test("name", Test::Like(Pattern::like("né-%", None).unwrap())),
        Predicate::test("name", Test::IsNull),
        Predicate::compare("ratio", Comparison::Greater, "1.5"),
        Predicate::test("tags", Test::Contains(Part::Items, 4.into())),
    ];
    tests.into_iter().flat_map(|test| [!test.clone(), test]).collect()
});

impl Format for Segments {
    fn samples() -> Vec<Vec<u8>> {
        let writers = [
            of_rows(&["id", "name", "ratio", "tags"]),
            of_keys(3, IndexKind::Bloom),
            of_keys(16, IndexKind::Cuckoo),
            of_named_sections(),
        ];
        writers.map(|mut writer| writer.to_bytes().unwrap()).into()
    }

    fn reseal(bytes: &mut [u8]) {
        let Some((header, rest)) = bytes.split_at_mut_checked(HEADER) else { return };
        let payload_len = u64::from_le_bytes(header[24..32].try_into().unwrap());
        if let Some((payload, rest)) = rest.split_at_mut_checked(payload_len as usize) {
            for (number, chunk) in payload.chunks(CHUNK).enumerate() {
                put_checksum(rest, 4 * number, crc32fast::hash(chunk));
            }
            let directory = rest.get(4 * payload.len().div_ceil(CHUNK)..).unwrap_or_default();
            put_checksum(header, 56, crc32fast::hash(directory));
        }
        put_checksum(header, 60, crc32fast::hash(&header[..60]));
    }

    fn exercise(bytes: &[u8]) -> Result<()> {
        let segment = Segment::from_bytes(bytes.to_vec())?;
        let zone_count = segment.zone_count();
        let _ = segment.bloom("filter").and_then(|filter| filter.may_contain(1));
        let _ = segment.cuckoo("filter").and_then(|filter| filter.may_contain(1));
        let columns = segment.columns();
        // An answer has a bit for each zone, and zones without summaries take no room in the file.
        if columns.as_ref().is_ok_and(Vec::is_empty) && zone_count > 8 * bytes.len() {
            return segment.verify();
        }
        let by_predicates = PREDICATES.iter().map(|predicate| segment.prune(predicate));
        let by_keys = [&[-2][..], &[0, 9, 63, 999]].map(|keys| segment.prune_keys("id", &keys.into()));
        for kept in by_predicates.chain(by_keys).flatten() {
            assert!(kept.iter().all(|zone| zone < zone_count), "a zone that does not exist is kept");
        }
        columns.and(segment.verify())
    }
}
