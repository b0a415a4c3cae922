//! How the golden files were made. The tests that read them state their contents afresh.

use std::fs::{self, File};
use std::io::Write;
use std::sync::Arc;

use arrow_array::builder::{Int64Builder, MapBuilder, StringBuilder};
use arrow_array::types::Int64Type;
use arrow_array::*;
use arrow_schema::Field;
use skipstone::Result;
use skipstone::bloom::{self, AdaptiveBloom, AdaptiveOptions, BloomFilter};
use skipstone::cuckoo::{self, CuckooFilter, CuckooOptions};
use skipstone::keys::Keys;
use skipstone::order::{Column, GroupedMinMax, MinMax, NestedNulls, Order};
use skipstone::segment::{IndexKind, SegmentWriter, SummaryOptions};

/// The version that this release writes.
const FOLDER: &str = "v1";

fn add(name: &str, bytes: &[u8]) -> Result<()> {
    let (name, path) = (format!("{FOLDER}/{name}"), super::path(FOLDER).join(name));
    if !path.exists() {
        fs::create_dir_all(path.parent().unwrap())?;
        File::create_new(path)?.write_all(bytes)?;
        println!("{:08x} {name}", crc32fast::hash(bytes));
    }
    Ok(())
}

#[test]
#[ignore = "adds the files of a new format version, and prints their lines for checksums.txt"]
fn missing_files() -> Result<()> {
    bloom_filters()?;
    cuckoo_filters()?;
    min_max_states()?;
    add("cuckoo-index.segment", &segment(IndexKind::Cuckoo)?)?;
    add("blooms.segment", &segment(IndexKind::Bloom)?)?;
    #[cfg(feature = "parquet")]
    if !super::path(FOLDER).join("table").exists() {
        table()?;
    }
    Ok(())
}

fn with_words<T>(count: usize, work: impl FnOnce(&Keys) -> T) -> T {
    // Of every length that XXH3 treats differently.
    let words = StringArray::from_iter_values((0..count).map(|word| format!("{word}{}", "-".repeat(3 * word))));
    work(&Keys::from_arrow(&words).unwrap())
}

fn bloom_filters() -> Result<()> {
    let sevens: Vec<i64> = (-50..50).map(|key| 7 * key).collect();
    for (name, layout) in [("cache-line", bloom::Layout::CacheLine), ("parquet", bloom::Layout::Parquet)] {
        let (mut integers, mut words) =
            (BloomFilter::with_block_count(layout, 7)?, BloomFilter::with_block_count(layout, 7)?);
        integers.insert(&sevens[..].into())?;
        with_words(100, |keys| words.insert(keys))?;
        add(&format!("{name}-integers.bloom"), &integers.serialize()?)?;
        add(&format!("{name}-strings.bloom"), &words.serialize()?)?;
        for (mode, max_bytes) in [("hashes", 1 << 20), ("capped", 128)] {
            let mut builder = AdaptiveBloom::new(AdaptiveOptions { layout, false_rate: 0.001, max_bytes })?;
            builder.insert(&sevens[..].into())?;
            add(&format!("{name}-{mode}.adaptive"), &builder.serialize()?)?;
        }
    }
    Ok(())
}

fn cuckoo_filters() -> Result<()> {
    for (name, layout, copies) in [("native", cuckoo::Layout::Native, 40), ("redis", cuckoo::Layout::Redis, 2)] {
        let mut filter = CuckooFilter::new(32, CuckooOptions { expansion: 2, ..CuckooOptions::of(layout) })?;
        with_words(100, |keys| filter.insert(keys, None))?;
        (0..=copies).try_for_each(|_| filter.insert_one("again"))?;
        filter.delete_one("again")?;
        add(&format!("{name}.cuckoo"), &filter.serialize()?)?;
        let (mut dump, mut cursor) = (Vec::new(), 0);
        while let Some(chunk) = filter.dump(cursor, 128)? {
            cursor = chunk.cursor;
            dump.extend([&cursor.to_le_bytes(), &(chunk.bytes.len() as u64).to_le_bytes(), &chunk.bytes[..]].concat());
        }
        add(&format!("{name}.cuckoo-dump"), &dump)?;
    }
    Ok(())
}

fn struct_of(fields: Vec<(&str, ArrayRef)>) -> StructArray {
    let field = |(name, array): (&str, ArrayRef)| (Arc::new(Field::new(name, array.data_type().clone(), true)), array);
    fields.into_iter().map(field).collect::<Vec<_>>().into()
}

fn min_max_states() -> Result<()> {
    let floats = Float64Array::from(vec![Some(2.5), None, Some(f64::NAN), Some(-1e300), None]);
    let mut flat = MinMax::new(floats.data_type(), Order { ignore_nans: true, ..Default::default() })?;
    flat.update(&Column::from_arrow(&floats)?)?;
    add("floats.minmax", &flat.serialize()?)?;

    let lists = [vec![Some(1), Some(2)], vec![Some(1), Some(2)], vec![], vec![Some(5), None], vec![Some(5), Some(6)]];
    let rows = struct_of(vec![
        ("list", Arc::new(ListArray::from_iter_primitive::<Int64Type, _, _>(lists.map(Some)))),
        ("text", Arc::new(StringArray::from(vec!["pear", "apple", "fig", "", ""]))),
        ("flag", Arc::new(BooleanArray::from(vec![true, false, true, false, false]))),
    ]);
    let order = Order { nested_nulls: NestedNulls::Indeterminate, ..Default::default() };
    let mut grouped = GroupedMinMax::new(rows.data_type(), order)?;
    grouped.grow(3)?;
    grouped.update(&Column::from_arrow(&rows)?, &[0, 0, 0, 2, 2])?;
    add("nested-groups.minmax", &grouped.serialize()?)
}

/// Eight rows, of which the last is null in `price`.
fn zone(zone: i64) -> RecordBatch {
    let (rows, mut map) = (|| 0..8_i64, MapBuilder::new(None, StringBuilder::new(), Int64Builder::new()));
    for _ in rows() {
        map.keys().append_value(format!("k{zone}"));
        map.values().append_value(-zone);
        map.append(true).unwrap();
    }
    // Its own keys, one that a few zones share, one that half do, one that most do, and one that all do.
    let shared = [-1 - zone % 10, -20 - zone % 2, if zone == 7 { -31 } else { -30 }, -40];
    let price = |row| (row < 7).then(|| if (zone, row) == (3, 0) { f64::NAN } else { zone as f64 - row as f64 / 8.0 });
    let cents = Decimal128Array::from_iter_values(rows().map(|_| i128::from(zone - 10) << 70));
    let columns: [(&str, ArrayRef); 11] = [
        ("id", Arc::new(Int64Array::from_iter_values((0..4).map(|row| 1000 * row + zone).chain(shared)))),
        ("price", Arc::new(Float64Array::from_iter(rows().map(price)))),
        (
            "colour",
            Arc::new(StringArray::from_iter_values(
                rows().map(|row| if row == 0 && zone == 5 { "green" } else { ["blue", "red"][row as usize % 2] }),
            )),
        ),
        (
            "path",
            Arc::new(StringArray::from_iter_values(rows().map(|row| format!("{zone:02}{}{row}", "/".repeat(70))))),
        ),
        ("day", Arc::new(Date32Array::from_iter_values(rows().map(|_| 20_454 + zone as i32)))),
        ("at", Arc::new(TimestampMillisecondArray::from_iter_values(rows().map(|row| 60_000 * zone + row)))),
        ("cents", Arc::new(cents.with_precision_and_scale(30, 2).unwrap())),
        ("uuid", Arc::new(FixedSizeBinaryArray::try_from_iter(rows().map(|_| [zone as u8; 16])).unwrap())),
        ("tags", Arc::new(ListArray::from_iter_primitive::<Int64Type, _, _>(rows().map(|_| Some([Some(zone / 2)]))))),
        ("labels", Arc::new(map.finish())),
        ("user", Arc::new(struct_of(vec![("is_new", Arc::new(BooleanArray::from(vec![zone == 9; 8])))]))),
    ];
    RecordBatch::try_from_iter(columns).unwrap()
}

/// Zone 40 is given nothing.
fn segment(kind: IndexKind) -> Result<Vec<u8>> {
    let options = SummaryOptions { key_columns: vec!["id".into()], kind, max_values: 3, ..Default::default() };
    let mut writer = SegmentWriter::with_options(41, options, 1)?;
    for number in 0..40 {
        let batch = zone(number);
        writer.add_batch(
            number as usize,
            &if kind == IndexKind::Cuckoo { batch } else { batch.project(&[0]).unwrap() },
        )?;
    }
    let (mut bloom, mut cuckoo) =
        (BloomFilter::new(bloom::Layout::CacheLine, 2, 0.01)?, CuckooFilter::new(8, CuckooOptions::default())?);
    bloom.insert(&[0.5, -0.0][..].into())?;
    cuckoo.insert_one(12)?;
    writer.add_filter("weight", 2, bloom.view())?;
    writer.add_bloom("weights", bloom.view())?;
    writer.add_cuckoo("dozens", &cuckoo)?;
    writer.add_note("owner", b"golden\0bytes")?;
    writer.to_bytes()
}

/// Two refreshes, with columns that the advisor chose, and a file with filters that were added to it.
#[cfg(feature = "parquet")]
fn table() -> Result<()> {
    use skipstone::advisor::AdviceOptions;
    use skipstone::parquet::{AddOptions, add_filters};
    use skipstone::table::{IndexOptions, Table};

    use crate::files;

    // The manifest records this path.
    let root = std::path::Path::new("/tmp/golden");
    fs::create_dir(root)?;
    let write = |name: &str, first: i64| {
        let ids = Int64Array::from_iter_values((0..40).map(|row| first + row % 10 * 4 + row / 10));
        let times = TimestampMicrosecondArray::from_iter_values(ids.values().iter().map(|id| id * 1_000_000));
        let columns = vec![("id", Arc::new(ids) as ArrayRef), ("at", Arc::new(times.with_timezone_utc()))];
        files::write(&root.join("logs").join(name), columns, files::in_groups_of(10));
    };
    write("a.parquet", 0);
    write("b.parquet", 100);
    let (table, filtered) = (Table::locate(root.join("logs"), None)?, root.join("logs/b.parquet"));
    add_filters(&filtered, &filtered, &AddOptions { columns: vec!["at".into()], false_rate: 1e-4, threads: 1 })?;
    let advice =
        AdviceOptions { max: Some(1), budget: Some(1 << 20), workload: Some("id = 5".into()), ..Default::default() };
    let kind = Some(IndexKind::Cuckoo);
    table.index(&IndexOptions { advice: Some(advice), kind, max_values: Some(2), ..Default::default() }, |_| {})?;
    write("c.parquet", 200);
    table.index(&IndexOptions::default(), |_| {})?;
    for folder in ["logs", "logs.skipstone"] {
        for entry in root.join(folder).read_dir()? {
            let entry = entry?;
            add(&format!("table/{folder}/{}", entry.file_name().display()), &fs::read(entry.path())?)?;
        }
    }
    Ok(fs::remove_dir_all(root)?)
}
