//! A small table about to be indexed or refreshed, and how to judge what is left of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Int64Array, RecordBatch, StringArray};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use skipstone::predicate::Predicate;
use skipstone::table::{FindOptions, Freshness, IndexOptions, Table};

use super::intercept::{self, Verdict};
use super::operation::Operation;
use crate::files;

/// The brackets make it a pattern too, which matches a folder of other rows.
pub const DATA: &str = "logs[1]";
pub const INDEX: &str = "logs[1].skipstone";
pub const MANIFEST: &str = "skipstone.manifest";

/// Without value sets, so that tables this small still need a key index.
pub const REFRESH: [&str; 4] = ["index", DATA, "--max-values", "0"];

fn options() -> IndexOptions {
    IndexOptions { max_values: Some(0), ..Default::default() }
}

/// Some SQL, and the same as a test of the id.
pub type Question = (&'static str, fn(i64) -> bool);

pub const QUESTIONS: [Question; 3] = [
    ("id IN (3, 104, 215, 316, 407, 518, 609)", |id| [3, 104, 215, 316, 407, 518, 609].contains(&id)),
    ("name = 'n502' OR name = 'n302' OR name = 'n11'", |id| [502, 302, 11].contains(&id)),
    ("id >= 210 AND id < 505", |id| (210..505).contains(&id)),
];

/// Files and their bytes.
pub type Contents = BTreeMap<PathBuf, Vec<u8>>;

/// A row's file, row group and id.
pub type Row = (PathBuf, usize, i64);

pub struct Scene {
    pub root: PathBuf,
    /// The index as the scene starts, and as an undisturbed refresh leaves it.
    pub old: Contents,
    pub new: Contents,
    _folder: tempfile::TempDir,
}

impl Scene {
    /// There is no index yet, and its columns are to be chosen.
    pub fn before_a_build() -> Self {
        let scene = Self::empty();
        for (name, first) in [("a.parquet", 0), ("more/b.parquet", 200), ("more/c", 500)] {
            scene.write(name, first);
        }
        scene.rehearsed()
    }

    /// Since three refreshes, a file has been added, one changed and one deleted, and the next merges their segments.
    pub fn before_a_refresh() -> Self {
        let scene = Self::empty();
        let options = IndexOptions { columns: Some(vec!["id".into(), "name".into()]), ..options() };
        let (a, b, c) = (("a.parquet", 0), ("more/b.parquet", 200), ("more/c", 400));
        for files in [&[a, ("deleted.parquet", 100)][..], &[b, ("changed.parquet", 300)], &[c]] {
            files.iter().for_each(|(name, first)| scene.write(name, *first));
            scene.table().index(&options, |_| {}).unwrap();
        }
        fs::remove_file(scene.root.join(DATA).join("deleted.parquet")).unwrap();
        scene.write("changed.parquet", 500);
        scene.write("added.parquet", 600);
        let scene = scene.rehearsed();
        assert_eq!((scene.old.len(), scene.new.len()), (5, 3), "three segments become one");
        scene
    }

    fn empty() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let scene = Self { root, old: Contents::new(), new: Contents::new(), _folder: folder };
        scene.write("../logs1/other.parquet", 900);
        scene
    }

    fn rehearsed(mut self) -> Self {
        self.old = self.index();
        self.refresh();
        self.new = self.index();
        self.set_index(&self.old);
        self
    }

    /// Two row groups, with the even and the odd ids from `first` up, so that bounds do not tell them apart.
    pub fn write(&self, name: &str, first: i64) {
        let ids = Int64Array::from_iter_values((0..20).map(|row| first + row % 10 * 2 + row / 10));
        let names = StringArray::from_iter_values(ids.values().iter().map(|id| format!("n{id}")));
        let path = self.root.join(DATA).join(name);
        files::write(&path, vec![("id", Arc::new(ids)), ("name", Arc::new(names))], files::in_groups_of(10));
    }

    pub fn table(&self) -> Table {
        Table::locate(self.root.join(DATA), None).unwrap()
    }

    pub fn refresh(&self) {
        self.table().index(&options(), |_| {}).unwrap();
    }

    pub fn index(&self) -> Contents {
        contents(&self.root.join(INDEX))
    }

    pub fn set_index(&self, index: &Contents) {
        let folder = self.root.join(INDEX);
        if folder.exists() {
            fs::remove_dir_all(&folder).unwrap();
        }
        for (name, bytes) in index {
            fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(name), bytes)).unwrap();
        }
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_skipstone"));
        // Clearing huge pages would take most of so short a run.
        command.args(arguments).current_dir(&self.root).env("MIMALLOC_ALLOW_THP", "0");
        command
    }

    /// Runs the program, and asks `judge` about each file operation, given its number. Returns those too.
    pub fn run(
        &self,
        arguments: &[&str],
        mut judge: impl FnMut(usize, &Operation) -> Verdict,
    ) -> (Output, Vec<Operation>) {
        let mut operations = Vec::new();
        let output = intercept::run(&mut self.command(arguments), &self.root, |operation| {
            let verdict = judge(operations.len(), &operation);
            operations.push(operation);
            verdict
        });
        (output, operations)
    }

    /// Whether the manifest is the old or the new one, with every segment that it names.
    pub fn is_whole(&self, index: &Contents) -> bool {
        [&self.old, &self.new].into_iter().any(|expected| is_in_force(expected, index))
    }

    /// The matching rows, by reading every file with none of our own code.
    pub fn scan(&self, matches: fn(i64) -> bool) -> Vec<Row> {
        let folder = self.root.join(DATA);
        let rows = paths_in(&folder).into_iter().filter(|path| path.is_file()).flat_map(|path| rows_of(&path));
        rows.filter(|(.., id)| matches(*id)).collect()
    }

    /// `find` gives just the rows of a scan, and `prune` keeps their row groups and meets no damage.
    pub fn check_queries(&self) {
        for (sql, matches) in QUESTIONS {
            let (table, predicate, rows) = (self.table(), Predicate::parse(sql).unwrap(), self.scan(matches));
            let found = table.find(&predicate, &FindOptions::default()).unwrap();
            let found: Vec<i64> = found.flat_map(|batch| ids_in(&batch.unwrap())).collect();
            assert_eq!(found, ids_of(&rows), "{sql}");
            let pruned = table.prune(&predicate, 1).unwrap();
            let kept =
                pruned.kept.iter().flat_map(|file| file.row_groups.iter().map(|&group| (file.path.clone(), group)));
            check_kept(&kept.collect(), &rows);
            assert_eq!(pruned.warnings, [""; 0]);
        }
    }

    /// Every file is indexed rightly, and the folder holds nothing that the manifest does not name.
    pub fn check_complete(&self) {
        let (table, index) = (self.table(), self.index());
        let (verified, fresh) = (table.verify(1, |_| {}).unwrap(), table.files().unwrap().len());
        assert_eq!((verified.freshness, verified.problems), (Freshness { fresh, ..Default::default() }, vec![]));
        assert_eq!(index.len(), table.inspect().unwrap().segments + 2, "{:?}", index.keys());
        self.check_queries();
    }

    /// The index is whole and answers rightly, and one refresh makes it as if nothing had happened.
    pub fn check_recovery(&self) {
        assert!(self.is_whole(&self.index()), "neither the old index nor the new: {:?}", self.index().keys());
        self.check_queries();
        self.refresh();
        assert!(self.index() == self.new, "{:?} is not {:?}", self.index().keys(), self.new.keys());
    }
}

/// Whether `index` has the manifest of `expected`, or like it none, and all of its segments.
pub fn is_in_force(expected: &Contents, index: &Contents) -> bool {
    let mut segments = expected.keys().filter(|name| name.extension().is_some_and(|end| end == "segment"));
    let is_same = |name: &Path| index.get(name) == expected.get(name);
    is_same(MANIFEST.as_ref()) && segments.all(|name| is_same(name))
}

pub fn check_kept(kept: &BTreeSet<(PathBuf, usize)>, rows: &[Row]) {
    assert!(!rows.is_empty());
    for (path, row_group, id) in rows {
        assert!(kept.contains(&(path.clone(), *row_group)), "the row with id {id} is lost: {kept:?}");
    }
}

pub fn rows_of(path: &Path) -> Vec<Row> {
    let open = || ParquetRecordBatchReaderBuilder::try_new(File::open(path).unwrap()).unwrap();
    let rows = (0..open().metadata().num_row_groups()).flat_map(|row_group| {
        let batches = open().with_row_groups(vec![row_group]).build().unwrap();
        batches.flat_map(|batch| ids_in(&batch.unwrap())).map(move |id| (path.to_owned(), row_group, id))
    });
    rows.collect()
}

pub fn ids_of(rows: &[Row]) -> Vec<i64> {
    rows.iter().map(|(.., id)| *id).collect()
}

fn ids_in(batch: &RecordBatch) -> Vec<i64> {
    batch["id"].as_primitive::<Int64Type>().values().to_vec()
}

/// Every file and folder within a folder, in order.
pub fn paths_in(folder: &Path) -> BTreeSet<PathBuf> {
    let paths = folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| paths_in(&path).into_iter().chain([path])).collect()
}

/// By their names within the folder.
pub fn contents(folder: &Path) -> Contents {
    let files = paths_in(folder).into_iter().filter(|path| path.is_file());
    files.map(|path| (path.strip_prefix(folder).unwrap().to_owned(), fs::read(path).unwrap())).collect()
}
