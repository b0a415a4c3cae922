//! Every value of every type and encoding is looked up as it is printed, and has to be found in exactly its row groups.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::*;
use arrow_cast::display::array_value_to_string;
use arrow_schema::{DataType, TimeUnit};
use parquet::basic::{Compression, Encoding, Type};
use parquet::file::properties::WriterVersion;
use skipstone::parquet::{ParquetFile, Verdict};
use skipstone::predicate::{ColumnType, Comparison, Literal, Predicate};
use skipstone::table::{FindOptions, Table};

use crate::files::{in_groups_of, parquet_testing, write};
use crate::random::Random;
use crate::{EXACT, add, count, indexed, kept, reader, row_groups};

/// Each printed value of a column, with the row groups that hold it.
fn scan(batches: &[RecordBatch], column: &str) -> BTreeMap<String, BTreeSet<usize>> {
    let mut found = BTreeMap::<_, BTreeSet<_>>::new();
    for (row_group, batch) in batches.iter().enumerate() {
        let array = plain(&batch[column]);
        for row in (0..array.len()).filter(|&row| array.is_valid(row)) {
            found.entry(array_value_to_string(&array, row).unwrap()).or_default().insert(row_group);
        }
    }
    found
}

/// `find` counts the rows below, at and above a value that Arrow's own comparator does.
fn check_comparisons(tables: [&Table; 2], batches: &[RecordBatch], name: &str, printed: &str, literal: &Literal) {
    let arrays: Vec<ArrayRef> = batches.iter().map(|batch| plain(&batch[name])).collect();
    let array = arrow_select::concat::concat(&arrays.iter().map(AsRef::as_ref).collect::<Vec<_>>()).unwrap();
    let valid = || (0..array.len()).filter(|&row| array.is_valid(row));
    let held = valid().find(|&row| array_value_to_string(&array, row).unwrap() == printed).unwrap();
    let compare = arrow_ord::ord::make_comparator(&array, &array, Default::default()).unwrap();
    for (comparison, wanted) in [(Comparison::Less, -1), (Comparison::Equal, 0), (Comparison::Greater, 1)] {
        let expected = valid().filter(|&row| compare(row, held) as i8 == wanted).count();
        for table in tables {
            let found = count(table, &Predicate::compare(name, comparison, literal.clone())).unwrap();
            assert_eq!(found, expected, "{:?}: {name} {comparison:?} {printed}", table.files().unwrap());
        }
    }
}

/// The array without a time zone, and with one zero and one NaN.
fn plain(array: &ArrayRef) -> ArrayRef {
    match array.data_type() {
        DataType::Timestamp(unit, Some(_)) => {
            make_array(array.to_data().into_builder().data_type(DataType::Timestamp(*unit, None)).build().unwrap())
        }
        float if float.is_floating() => {
            let one = |value: f64| {
                if value.is_nan() {
                    f64::NAN
                } else if value == 0.0 {
                    -0.0
                } else {
                    value
                }
            };
            let doubles = arrow_cast::cast(array, &DataType::Float64).unwrap();
            arrow_cast::cast(&doubles.as_primitive::<types::Float64Type>().unary::<_, types::Float64Type>(one), float)
                .unwrap()
        }
        _ => array.clone(),
    }
}

/// Returns how many values it looked up.
fn check_file(path: &Path) -> usize {
    let (folder, batches) = (tempfile::tempdir().unwrap(), row_groups(path));
    let schema = reader(path).schema().clone();
    let fields: Vec<_> = schema.fields().iter().filter(|field| !field.data_type().is_nested()).collect();
    let unindexed = Table::locate(path, Some(&folder.path().join("none"))).unwrap();
    let all = unindexed.find(&Predicate::And(Vec::new()), &FindOptions::default()).unwrap();
    let rows = all.map(|batch| batch.unwrap().num_rows());
    assert_eq!(rows.sum::<usize>(), batches.iter().map(RecordBatch::num_rows).sum::<usize>(), "{path:?}");
    if fields.is_empty() {
        return 0;
    }
    let names: Vec<&str> = fields.iter().map(|field| field.name().as_str()).collect();
    let table = indexed(path, &names, &folder.path().join("index"));

    let (original, with_filters) = (ParquetFile::open(path).unwrap(), folder.path().join("filters.parquet"));
    let filtered: Vec<&str> =
        names.iter().copied().filter(|name| original.leaf(name).unwrap().can_have_filter()).collect();
    if filtered.is_empty() {
        std::fs::copy(path, &with_filters).unwrap();
    } else {
        add(path, &with_filters, &filtered, EXACT).unwrap();
    }
    assert!(row_groups(&with_filters) == batches, "{path:?} reads differently with filters");
    let file = ParquetFile::open(&with_filters).unwrap();

    let mut lookups = 0;
    for field in fields {
        let (name, values) = (field.name(), scan(&batches, field.name()));
        for (printed, holders) in values.iter().step_by(values.len() / 25 + 1) {
            let context = format!("{path:?}: {name} = {printed}");
            let literal = if field.data_type().is_binary() {
                Literal::from_hex(printed).unwrap()
            } else {
                printed.as_str().into()
            };
            assert_eq!(
                kept(&table, &Predicate::equals(name, literal.clone())),
                Vec::from_iter(holders.clone()),
                "{context}"
            );

            if lookups % 4 == 0 && original.leaf(name).unwrap().column_type() != ColumnType::Opaque {
                check_comparisons([&table, &unindexed], &batches, name, printed, &literal);
            }

            let verdict = |row_group| match holders.contains(&row_group) || printed == "NaN" {
                _ if !filtered.contains(&name.as_str()) => Verdict::NoFilter,
                true => Verdict::Maybe,
                false => Verdict::Absent,
            };
            let expected: Vec<_> = (0..batches.len()).map(verdict).collect();
            assert_eq!(file.probe(file.leaf(name).unwrap(), &[literal]).unwrap(), expected, "{context}");
            lookups += 1;
        }
    }
    lookups
}

fn every_type(rows: usize, null_percent: usize, random: &mut Random) -> Vec<(String, ArrayRef)> {
    use DataType::*;

    let mut integers = |low: i128, high: i128| -> Vec<Option<i128>> {
        let mut pool: Vec<i128> = (0..60).map(|_| low + i128::from(random.word()) % (high - low)).collect();
        pool.extend([low, high, 0]);
        // Runs, so that both kinds of run-length encoding appear.
        let runs = std::iter::repeat_with(|| {
            let value = (random.below(100) >= null_percent).then(|| *random.pick(&pool));
            std::iter::repeat_n(value, *random.pick(&[1, 1, 1, 12]))
        });
        runs.flatten().take(rows).collect()
    };
    let cast = |array: &dyn Array, to: &DataType| arrow_cast::cast(array, to).unwrap();
    let mut columns: Vec<ArrayRef> = Vec::new();
    let day = 86_400_i128;
    for (low, high, to) in [
        (-128, 127, Int8),
        (0, 255, UInt8),
        (-32_768, 32_767, Int16),
        (0, 65_535, UInt16),
        (i32::MIN.into(), i32::MAX.into(), Int32),
        (0, u32::MAX.into(), UInt32),
        (i64::MIN.into(), i64::MAX.into(), Int64),
        (0, u64::MAX.into(), UInt64),
        (-200_000, 200_000, Date32),
        (0, day * 1000 - 1, Time32(TimeUnit::Millisecond)),
        (0, day * 1_000_000 - 1, Time64(TimeUnit::Microsecond)),
        (0, day * 1_000_000_000 - 1, Time64(TimeUnit::Nanosecond)),
        (-1 << 42, 1 << 42, Timestamp(TimeUnit::Millisecond, None)),
        (-1 << 52, 1 << 52, Timestamp(TimeUnit::Microsecond, Some("+00:00".into()))),
        (-1 << 62, 1 << 62, Timestamp(TimeUnit::Nanosecond, None)),
    ] {
        let wide = Decimal128Array::from(integers(low, high)).with_precision_and_scale(38, 0).unwrap();
        let stored = if to.is_integer() {
            &to
        } else if to.primitive_width() == Some(4) {
            &Int32
        } else {
            &Int64
        };
        columns.push(cast(&cast(&wide, stored), &to));
    }
    for (precision, scale) in [(5, 2), (12, 0), (18, 6), (19, 2), (38, 20)] {
        let most = 10_i128.pow(precision.into()) - 1;
        let values = integers(-most / 2, most / 2);
        columns.push(Arc::new(Decimal128Array::from(values).with_precision_and_scale(precision, scale).unwrap()));
    }
    columns.push(cast(columns.last().unwrap(), &Decimal256(70, 45)));

    let special = |number: i128| [0.0, -0.0, f64::NAN, f64::NEG_INFINITY].get(number as usize % 40).copied();
    let floats = Float64Array::from_iter(
        integers(0, 90_000).into_iter().map(|row| row.map(|n| special(n).unwrap_or(n as f64 / 7.0))),
    );
    columns.extend([Float16, Float32, Float64].map(|to| cast(&floats, &to)));
    let text = |number: i128| format!("{}{number}", " é'".repeat(number as usize % 30));
    let strings = StringArray::from_iter(integers(0, 999).into_iter().map(|row| row.map(text)));
    columns.extend([Utf8, Binary].map(|to| cast(&strings, &to)));
    let fixed = integers(0, 1 << 50).into_iter().map(|row| row.map(|number| number.to_le_bytes()[..7].to_vec()));
    columns.push(Arc::new(FixedSizeBinaryArray::try_from_sparse_iter_with_size(fixed, 7).unwrap()));
    columns
        .push(Arc::new(BooleanArray::from_iter(integers(0, 30).into_iter().map(|row| row.map(|number| number == 0)))));
    columns.into_iter().map(|column| (column.data_type().to_string().replace(['"', ' '], ""), column)).collect()
}

#[test]
fn every_type_in_every_encoding_is_found_in_exactly_its_row_groups() {
    let folder = tempfile::tempdir().unwrap();
    for variant in 0..8 {
        let columns = every_type(400, [0, 15][variant % 2], &mut Random::new(variant as u64));
        let version = [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0][usize::from(variant % 3 == 1)];
        let mut properties = in_groups_of(100).set_writer_version(version).set_compression(Compression::SNAPPY);
        properties = properties.set_data_page_row_count_limit(30).set_write_batch_size(10);
        properties = match variant / 2 {
            0 => properties,
            1 => properties.set_dictionary_page_size_limit(40),
            2 => properties.set_dictionary_enabled(false).set_encoding(Encoding::PLAIN),
            _ => properties.set_dictionary_enabled(false),
        };
        for (name, column) in columns.iter().filter(|_| variant / 2 == 3) {
            let encoding = match column.data_type() {
                DataType::Boolean => Encoding::RLE,
                DataType::Utf8 => Encoding::DELTA_BYTE_ARRAY,
                DataType::Binary => Encoding::DELTA_LENGTH_BYTE_ARRAY,
                integer if integer.is_integer() => Encoding::DELTA_BINARY_PACKED,
                _ => Encoding::BYTE_STREAM_SPLIT,
            };
            properties = properties.set_column_encoding(name.as_str().into(), encoding);
        }
        let path = folder.path().join(format!("{variant}.parquet"));
        write(&path, columns.iter().map(|(name, column)| (name.as_str(), column.clone())).collect(), properties);
        assert!(check_file(&path) > 400);
    }
}

#[test]
fn the_files_of_parquet_testing_are_found_in_exactly_their_row_groups() {
    let Some(folder) = parquet_testing() else { return };
    let mut lookups = 0;
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        // Its far years do not fit the nanoseconds that the parquet crate reads them as.
        if path.extension().is_some_and(|extension| extension == "parquet")
            && !path.ends_with("int96_from_spark.parquet")
        {
            lookups += check_file(&path);
        }
    }
    assert!(lookups > 500, "{lookups}");
}

#[test]
fn int96_timestamps_from_spark_are_found() {
    let Some(path) = parquet_testing().map(|folder| folder.join("int96_from_spark.parquet")) else { return };
    assert_eq!(reader(&path).parquet_schema().column(0).physical_type(), Type::INT96);
    let index = tempfile::tempdir().unwrap();
    let table = indexed(&path, &["a"], index.path());
    let held = ["2024-01-01 20:34:56.123456", "2024-12-30T23:00:00", "9999-12-31 03:00:00"];
    for moment in held {
        assert_eq!(kept(&table, &Predicate::equals("a", moment)), [0], "{moment}");
    }
    // In the year 290000, which Spark stored with an overflow.
    assert_eq!(kept(&table, &Predicate::equals("a", Literal::Timestamp(9_089_380_393_200_000_000_000))), [0]);
    assert_eq!(kept(&table, &Predicate::equals("a", "2024-01-01 20:34:56.123457")), [0; 0]);
}

#[test]
fn nested_leaves_get_filters_that_hold_every_element() {
    let Some(shared) = parquet_testing() else { return };
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("filters.parquet");
    for name in ["list_columns", "nested_lists.snappy", "nullable.impala", "old_list_structure"] {
        let input = shared.join(format!("{name}.parquet"));
        let original = ParquetFile::open(&input).unwrap();
        add(&input, &output, &original.leaves().iter().map(|leaf| leaf.path()).collect::<Vec<_>>(), EXACT).unwrap();
        assert!(row_groups(&output) == row_groups(&input));

        let (file, whole) = (ParquetFile::open(&output).unwrap(), StructArray::from(row_groups(&input).remove(0)));
        let arrays = leaf_arrays(Arc::new(whole));
        assert_eq!(arrays.len(), file.leaves().len());
        for (leaf, array) in file.leaves().iter().zip(arrays) {
            let printed = (0..array.len())
                .filter(|&row| array.is_valid(row))
                .map(|row| array_value_to_string(&array, row).unwrap());
            let mut values: Vec<Literal> = printed.map(Literal::Text).collect();
            let mut expected = vec![Verdict::Maybe; values.len()];
            values.push("987654".into());
            expected.push(Verdict::Absent);
            assert_eq!(file.probe_each(leaf, &values).unwrap(), expected, "{name}: {}", leaf.path());
        }
    }
}

fn leaf_arrays(array: ArrayRef) -> Vec<ArrayRef> {
    match array.data_type() {
        DataType::Struct(_) => array.as_struct().flatten().1.into_iter().flat_map(leaf_arrays).collect(),
        DataType::List(_) => leaf_arrays(array.as_list::<i32>().values().clone()),
        DataType::Map(..) => leaf_arrays(Arc::new(array.as_map().entries().clone())),
        _ => vec![array],
    }
}
