//! What people write: predicates, workloads, and the names of partitions' folders.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, RecordBatch};
use parquet::file::properties::EnabledStatistics;
use skipstone::advisor::Workload;
use skipstone::keys::{Keys, Unit};
use skipstone::predicate::{ColumnType, Literal, Parameter, Predicate, Test};
use skipstone::segment::{Segment, SegmentWriter, SummaryOptions};
use skipstone::table::{FindOptions, Table};
use skipstone::{Error, Result};
use tempfile::TempDir;

use super::{Format, files, rows};

const ROWS: usize = 12;
const ZONE_ROWS: usize = 3;

/// Lines of SQL conditions.
pub struct Predicates;
/// A line that is `/`, and then a line for each folder's name.
pub struct Folders;

/// The same rows in a file that gives no means to skip, and in a segment.
struct Rows {
    folder: TempDir,
    file: PathBuf,
    table: Table,
    segment: Segment,
}

thread_local! {
    static FIXTURE: Rows = Rows::new();
}

impl Rows {
    fn new() -> Self {
        let (folder, columns) = (tempfile::tempdir().unwrap(), rows::columns(ROWS as i32));
        let [whole, file] = ["whole", "one"].map(|name| folder.path().join(name).with_extension("parquet"));
        let properties = || files::in_groups_of(ROWS).set_statistics_enabled(EnabledStatistics::None);
        files::write(&whole, columns.clone(), properties());
        files::write(&file, rows::some_columns(1, &["id"]), properties());

        let key_columns = columns.iter().map(|(name, _)| name.to_string()).collect();
        let (options, batch) =
            (SummaryOptions { key_columns, max_values: 2, ..Default::default() }, RecordBatch::try_from_iter(columns));
        let (mut writer, batch) = (SegmentWriter::with_options(ROWS / ZONE_ROWS, options, 1).unwrap(), batch.unwrap());
        for zone in 0..ROWS / ZONE_ROWS {
            writer.add_batch(zone, &batch.slice(zone * ZONE_ROWS, ZONE_ROWS)).unwrap();
        }
        let segment = Segment::from_bytes(writer.to_bytes().unwrap()).unwrap();
        Self { table: Table::locate(whole, None).unwrap(), folder, file, segment }
    }

    /// Fits the literals to the columns twice, to prune and to scan.
    fn check(&self, predicate: &Predicate) -> Result<()> {
        let kept = self.segment.prune(predicate)?;
        let options = FindOptions { select: Some(vec!["id".into()]), ..Default::default() };
        for batch in self.table.find(predicate, &options)? {
            let ids = batch?.column(0).as_primitive::<Int64Type>().values().clone();
            assert!(ids.iter().all(|&id| kept.contains(id as usize / ZONE_ROWS)), "a row is lost to {predicate:?}");
        }
        Ok(())
    }
}

impl Format for Predicates {
    fn samples() -> Vec<Vec<u8>> {
        let samples = [
            "id = 5 OR NOT (id BETWEEN -1e2 AND 7.50 AND small <> '16')",
            "id NOT IN (1, '2', 3.0, NULL) AND small >= 340282366920938463463374607431768211456",
            "name LIKE 'né_%' ESCAPE '!' OR starts_with(name, 'n') OR \"NAME\" IS NOT DISTINCT FROM 'it''s'",
            "ratio > 'NaN' OR single = 0.25 OR ratio <= -1.5E-320 OR single < 'inf'::DOUBLE",
            "price = 1.25 OR price < '-2.505'::DECIMAL(9, 3) OR flag IS NOT TRUE OR flag",
            "uuid = '04040404-0404-0404-0404-040404040404' OR uuid > X'00ff'",
            "name = '\\x6e' OR name >= X'6ec3'",
            "moment >= TIMESTAMP '1970-01-01 04:00:00.5' AND moment < '1970-01-02T00:00:00.000000001+01:00'",
            "day = DATE '1970-01-05' OR day < '1969-12-31 12:00' OR clock > TIME '00:00:03.5'",
            "list_contains(tags, 4) OR array_contains(place.tags, 4) OR map_contains(map, 'key') OR place.flag IS NULL",
            "id IN ? AND name = $name",
            "-- a workload\nid = 3\n\n# and more\nid + 1 = 2;",
        ];
        samples.map(Vec::from).into()
    }

    fn exercise(bytes: &[u8]) -> Result<()> {
        let text = str::from_utf8(bytes).map_err(|error| Error::Invalid(error.to_string()))?;
        if text.contains('\n') {
            let _ = Workload::parse(text);
        }
        let parameters = [("1", Parameter::List(vec![1.into(), 2.into()])), ("name", Parameter::One("né4".into()))];
        let parameters = parameters.map(|(name, value)| (name.to_owned(), value)).into();
        let predicate =
            if text.contains(['?', '$']) { Predicate::parse_with(text, &parameters) } else { Predicate::parse(text) }?;
        FIXTURE.with(|rows| rows.check(&predicate))
    }
}

impl Format for Folders {
    fn samples() -> Vec<Vec<u8>> {
        let samples = [
            "/\nk=1\nk=-20\nK=NULL",
            "/\nk=1.5\nk=01\nk=__HIVE_DEFAULT_PARTITION__",
            "/\nk=true\nk=False\nk=",
            "/\nk=2024-02-29\nk=2024-03-01 10%3A00%3A00.5",
            "/\n%6b=a%20b\nk=%ff=\nother",
        ];
        samples.map(Vec::from).into()
    }

    /// The value that a folder gives its rows has to find them.
    fn exercise(bytes: &[u8]) -> Result<()> {
        let names = bytes.strip_prefix(b"/\n").ok_or_else(|| Error::Invalid("these are no folders".into()))?;
        let (root, file) = FIXTURE.with(|rows| (tempfile::tempdir_in(&rows.folder).unwrap(), rows.file.clone()));
        // Only plain names, which stay inside the root.
        let is_plain = |name: &&[u8]| !name.contains(&b'/') && !name.starts_with(b".");
        for name in names.split(|&byte| byte == b'\n').filter(is_plain).take(3) {
            let folder = root.path().join(OsStr::from_bytes(name));
            fs::create_dir(&folder).and_then(|()| fs::hard_link(&file, folder.join("rows.parquet")))?;
        }
        let table = Table::locate(root.path(), None)?;
        for batch in table.find(&Predicate::And(Vec::new()), &FindOptions::default())? {
            let Some(value) = batch?.column_by_name("k").cloned() else { continue };
            let literals = Literal::of_keys(&Keys::from_arrow(&value)?, ColumnType::Integer(Unit::Plain));
            let test = if value.is_null(0) { Test::IsNull } else { Test::In(literals?) };
            let mut found = table.find(&Predicate::test("k", test), &FindOptions::default())?;
            let rows = found.next().map(|batch| batch.expect("it was just read").num_rows());
            assert!(rows > Some(0), "{value:?} does not find its own folder");
        }
        Ok(())
    }
}
