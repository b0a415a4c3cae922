//! Random tables and predicates, against a row-by-row evaluation that shares nothing with the library.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use arrow_array::builder::{Int32Builder, MapBuilder};
use arrow_array::cast::AsArray;
use arrow_array::types::{Int32Type, Int64Type};
use arrow_array::*;
use arrow_schema::{DataType, Field};
use skipstone::predicate::Predicate;
use skipstone::segment::IndexKind;
use skipstone::table::{FindOptions, IndexOptions, Table};

use crate::files::{in_groups_of, write};
use crate::random::Random;

const GROUP_ROWS: usize = 16;
const SCALARS: [&str; 6] = ["whole", "real", "text", "nested.field", "added", "part"];
const LISTS: [&str; 3] = ["items", "map_keys(pairs)", "map_values(pairs)"];
const NAN: i32 = 100;

/// Every value is a small number that each column spells in its own type, keeping the order.
struct Row {
    scalars: [Option<i32>; 6],
    items: Option<Vec<Option<i32>>>,
    pairs: Option<Vec<(i32, Option<i32>)>>,
}

impl Row {
    fn random(random: &mut Random, (low, spread, null_percent): (usize, usize, usize), file: usize) -> Self {
        let value =
            |random: &mut Random| (random.below(100) >= null_percent).then(|| (low + random.below(spread)) as i32);
        let mut scalars = [(); 6].map(|()| value(random));
        scalars[1] = scalars[1].map(|real| if random.below(30) == 0 { NAN } else { real });
        scalars[4] = scalars[4].filter(|_| file > 0);
        scalars[5] = (file != 2).then_some(10 * file as i32);
        let items = value(random).map(|_| (0..random.below(3)).map(|_| value(random)).collect());
        let pairs =
            value(random).map(|key| (0..random.below(3)).map(|next| (key + next as i32, value(random))).collect());
        Self { scalars, items, pairs }
    }

    fn list(&self, list: usize) -> Option<Vec<Option<i32>>> {
        let part = |&(key, value): &(i32, Option<i32>)| if list == 1 { Some(key) } else { value };
        if list == 0 { self.items.clone() } else { self.pairs.as_ref().map(|pairs| pairs.iter().map(part).collect()) }
    }
}

/// The later ones differ only past the length at which bounds are cut.
fn text(value: i32) -> String {
    if value < 30 { format!("a{value:03}") } else { format!("{}{value:03}", "é".repeat(40)) }
}

fn write_file(data: &Path, file: usize, first_id: usize, rows: &[Row]) {
    let scalar = |column: usize| rows.iter().map(move |row| row.scalars[column]);
    let integers = |column| Arc::new(Int32Array::from_iter(scalar(column))) as ArrayRef;
    let real = |value| if value == NAN { f64::NAN } else { f64::from(value) };
    let mut pairs = MapBuilder::new(None, Int32Builder::new(), Int32Builder::new());
    for row in rows {
        for &(key, value) in row.pairs.iter().flatten() {
            pairs.keys().append_value(key);
            pairs.values().append_option(value);
        }
        pairs.append(row.pairs.is_some()).unwrap();
    }
    // Half of the field's nulls are the struct's.
    let present = scalar(3).enumerate().map(|(row, value)| value.is_some() || row % 2 == 0).collect();
    let nested =
        StructArray::new(vec![Field::new("field", DataType::Int32, true)].into(), vec![integers(3)], Some(present));
    let mut columns: Vec<(_, ArrayRef)> = vec![
        ("id", Arc::new(Int64Array::from_iter_values((first_id as i64..).take(rows.len())))),
        ("whole", arrow_cast::cast(&integers(0), [&DataType::Int8, &DataType::Int64][file % 2]).unwrap()),
        ("real", Arc::new(Float64Array::from_iter(scalar(1).map(|value| value.map(real))))),
        ("text", Arc::new(StringArray::from_iter(scalar(2).map(|value| value.map(text))))),
        ("nested", Arc::new(nested)),
        ("items", Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(rows.iter().map(|row| row.list(0))))),
        ("pairs", Arc::new(pairs.finish())),
    ];
    columns.extend((file > 0).then(|| ("added", integers(4))));
    let part = rows[0].scalars[5].map_or("__HIVE_DEFAULT_PARTITION__".into(), |part| part.to_string());
    write(&data.join(format!("part={part}/{file}.parquet")), columns, in_groups_of(GROUP_ROWS));
}

type Truth = Box<dyn Fn(&Row) -> Option<bool>>;

fn or(truths: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    truths.into_iter().max_by_key(|truth| truth.map_or(1, |truth| 2 * u8::from(truth))).unwrap_or(Some(false))
}

fn not(truth: Option<bool>) -> Option<bool> {
    truth.map(|truth| !truth)
}

fn random_test(random: &mut Random) -> (String, Truth) {
    let column = random.below(SCALARS.len());
    let name = SCALARS[column];
    let mut constant = || (random.below(15) > 0).then(|| random.below(62) as i32);
    let [a, b, c] = [constant(), constant(), constant()];
    let spell = |value: Option<i32>| match value {
        None => "NULL".into(),
        Some(value) if name == "text" => format!("'{}'", text(value)),
        Some(value) => value.to_string(),
    };
    let order = move |row: &Row, constant: Option<i32>| Some(row.scalars[column]?.cmp(&constant?));
    let operators: [(_, fn(_) -> _); 6] = [
        ("=", Ordering::is_eq),
        ("<>", Ordering::is_ne),
        ("<", Ordering::is_lt),
        ("<=", Ordering::is_le),
        (">", Ordering::is_gt),
        (">=", Ordering::is_ge),
    ];
    let ((operator, holds), whole, list) = (*random.pick(&operators), a.unwrap_or(0), random.below(LISTS.len()));
    match random.below(9) {
        0 | 1 => (format!("{name} {operator} {}", spell(a)), Box::new(move |row| order(row, a).map(holds))),
        2 => (
            format!("whole {operator} {whole}.5"),
            Box::new(move |row| Some(holds((2 * row.scalars[0]?).cmp(&(2 * whole + 1))))),
        ),
        3 => {
            let [x, y, z] = [a, b, c].map(spell);
            let spellings = [
                format!("{name} IN ({x}, {y}, {z})"),
                format!("({name} = {x} OR {name} IN ({y}) OR NOT {name} <> {z})"),
                format!("(NOT ({name} <> {x} AND {name} NOT IN ({y}, {z})))"),
            ];
            let truth = move |row: &Row| or([a, b, c].map(|value| order(row, value).map(Ordering::is_eq)));
            (random.pick(&spellings).clone(), Box::new(truth))
        }
        4 => (
            format!("{name} BETWEEN {} AND {}", spell(a), spell(b)),
            Box::new(move |row| not(or([order(row, a).map(Ordering::is_lt), order(row, b).map(Ordering::is_gt)]))),
        ),
        5 => (format!("{name} IS NULL"), Box::new(move |row| Some(row.scalars[column].is_none()))),
        6 => (format!("{name} IS NOT DISTINCT FROM {}", spell(a)), Box::new(move |row| Some(row.scalars[column] == a))),
        7 => {
            let prefix: String = text(whole).chars().take(text(whole).chars().count() - random.below(3)).collect();
            (format!("text LIKE '{prefix}%'"), Box::new(move |row| Some(text(row.scalars[2]?).starts_with(&prefix))))
        }
        _ => (
            format!("list_contains({}, {whole})", LISTS[list]),
            Box::new(move |row| Some(row.list(list)?.contains(&Some(whole)))),
        ),
    }
}

fn random_predicate(random: &mut Random, depth: usize) -> (String, Truth) {
    let shape = if depth == 0 { 0 } else { random.below(5) };
    if shape < 2 {
        return random_test(random);
    }
    let [(left_text, left), (right_text, right)] = [(); 2].map(|()| random_predicate(random, depth - 1));
    match shape {
        2 => (format!("NOT ({left_text})"), Box::new(move |row| not(left(row)))),
        3 => (format!("({left_text} OR {right_text})"), Box::new(move |row| or([left(row), right(row)]))),
        _ => {
            (format!("({left_text} AND {right_text})"), Box::new(move |row| not(or([not(left(row)), not(right(row))]))))
        }
    }
}

#[test]
fn find_returns_and_prune_keeps_what_a_scan_finds() {
    let (mut skippable, mut skipped) = (0, 0);
    for seed in 0..6 {
        let (mut random, folder, mut rows) = (Random::new(seed), tempfile::tempdir().unwrap(), Vec::new());
        let data = folder.path().join("data");
        let mut places = Vec::new();
        for file in 0..4 {
            let first = rows.len();
            for row_group in 0..1 + random.below(4) {
                let shape = (random.below(40), *random.pick(&[1, 3, 20]), *random.pick(&[0, 0, 20, 100]));
                rows.extend((0..GROUP_ROWS).map(|_| Row::random(&mut random, shape, file)));
                places.push((format!("{file}.parquet"), row_group));
            }
            write_file(&data, file, first, &rows[first..]);
        }
        let [plain, indexed] =
            ["none", "index"].map(|index| Table::locate(&data, Some(&folder.path().join(index))).unwrap());
        let options = IndexOptions {
            columns: (seed % 3 > 0)
                .then(|| ["whole", "real", "text", "nested", "added", "items", "pairs"].map(Into::into).into()),
            kind: Some([IndexKind::Auto, IndexKind::Cuckoo, IndexKind::Bloom][seed as usize % 3]),
            max_values: Some([100, 2][seed as usize % 2]),
            ..Default::default()
        };
        indexed.index(&options, |_| {}).unwrap();

        for query in 0..150 {
            let (text, truth) = random_predicate(&mut random, query % 4);
            let predicate = Predicate::parse(&text).unwrap();
            let expected: Vec<usize> = (0..rows.len()).filter(|&id| truth(&rows[id]) == Some(true)).collect();
            for table in [&plain, &indexed] {
                let options = FindOptions { threads: query % 3, ..Default::default() };
                let ids = |batch: RecordBatch| batch["id"].as_primitive::<Int64Type>().values().to_vec();
                let matches = table.find(&predicate, &options).unwrap_or_else(|error| panic!("{text}: {error}"));
                let mut found: Vec<usize> =
                    matches.flat_map(|batch| ids(batch.unwrap())).map(|id| id as usize).collect();
                found.sort_unstable();
                assert_eq!(found, expected, "seed {seed}: {text}");
            }
            let mut kept = BTreeSet::new();
            for file in indexed.prune(&predicate, 1).unwrap().kept {
                let name = file.path.file_name().unwrap().to_str().unwrap();
                kept.extend(file.row_groups.iter().map(|&row_group| (name.to_owned(), row_group)));
            }
            let needed: BTreeSet<_> = expected.iter().map(|id| places[id / GROUP_ROWS].clone()).collect();
            assert!(needed.is_subset(&kept), "seed {seed}: {text}");
            skippable += places.len() - needed.len();
            skipped += places.len() - kept.len();
        }
    }
    assert!(skipped * 10 > skippable * 8, "only {skipped} of {skippable} row groups were skipped");
}

#[test]
fn rows_stay_whole_whether_few_or_many_match() {
    let (folder, numbers) = (tempfile::tempdir().unwrap(), 0..30_000_i64);
    let path = folder.path().join("file.parquet");
    let spelt = |number: i64| format!("longer than a view holds {:05}", number * 7 % 30_000);
    let words = Arc::new(StringArray::from_iter_values(numbers.clone().map(spelt)));
    write(
        &path,
        vec![("id", Arc::new(Int64Array::from_iter_values(numbers.clone()))), ("word", words)],
        in_groups_of(30_000),
    );
    for count in [1, 1023, 1024, 1025, 20_000] {
        let limit = format!("longer than a view holds {count:05}");
        let predicate = Predicate::parse(&format!("word < '{limit}'")).unwrap();
        let mut found = Vec::new();
        for batch in
            Table::locate(&path, None).unwrap().find(&predicate, &FindOptions::default()).unwrap().map(Result::unwrap)
        {
            let words = arrow_cast::cast(&batch["word"], &DataType::Utf8).unwrap();
            let ids = batch["id"].as_primitive::<Int64Type>().values().iter().copied();
            found.extend(ids.zip(words.as_string::<i32>().iter().flatten().map(str::to_owned)));
        }
        assert_eq!(found, Vec::from_iter(numbers.clone().map(|id| (id, spelt(id))).filter(|(_, word)| *word < limit)));
    }
}

#[test]
fn an_interval_keeps_its_months() {
    use arrow_array::types::{IntervalMonthDayNano, IntervalMonthDayNanoType};

    let folder = tempfile::tempdir().unwrap();
    let months = Arc::new(arrow_array::IntervalYearMonthArray::from(vec![Some(14), None]));
    crate::files::write(&folder.path().join("0.parquet"), vec![("span", months)], crate::files::in_groups_of(9));
    let mut found =
        Table::locate(&folder, None).unwrap().find(&Predicate::And(vec![]), &FindOptions::default()).unwrap();
    let batch = found.next().unwrap().unwrap();
    let spans = arrow_array::cast::as_primitive_array::<IntervalMonthDayNanoType>(&batch["span"]);
    assert_eq!(Vec::from_iter(spans), [Some(IntervalMonthDayNano::new(14, 0, 0)), None]);
}
