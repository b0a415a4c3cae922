//! A table's manifest.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use arrow_schema::{DataType, Field};
use skipstone::Result;
use skipstone::advisor::AdviceOptions;
use skipstone::predicate::Predicate;
use skipstone::segment::{Segment, SegmentWriter};
use skipstone::table::{FindOptions, IndexOptions, Table, prune_files};
use tempfile::TempDir;

use super::{Format, files, replaced, rows};

/// The note inside a manifest, with `<0>` and so on for what differs between runs.
pub struct Manifests;

/// Two files of three row groups each, with `id` from 0 to 11, indexed into a segment each.
pub struct Indexed {
    _folder: TempDir,
    pub table: Table,
    pub files: [PathBuf; 2],
    pub manifest: PathBuf,
    note: Vec<u8>,
    /// The root and the files' identities, as the note has them.
    particulars: Vec<Vec<u8>>,
}

thread_local! {
    static INDEXED: Indexed = Indexed::new();
}

pub fn varints(numbers: &[u64]) -> Vec<u8> {
    let groups = |number| std::iter::successors(Some(number), |rest| Some(rest >> 7).filter(|&rest| rest > 0));
    numbers
        .iter()
        .flat_map(|&number| groups(number))
        .map(|rest| rest as u8 & 0x7f | u8::from(rest > 0x7f) << 7)
        .collect()
}

fn identity(path: &Path) -> Vec<u8> {
    let file = path.metadata().unwrap();
    let times = [(file.mtime(), file.mtime_nsec()), (file.ctime(), file.ctime_nsec())];
    let [modified, changed] = times.map(|(seconds, nanos)| (seconds * 1_000_000_000 + nanos) as u64);
    varints(&[file.len(), file.ino(), modified, changed])
}

impl Indexed {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("table");
        let files = ["a", "b"].map(|name| root.join(name).with_extension("parquet"));
        fs::create_dir(&root).unwrap();
        let table = Table::locate(&root, None).unwrap();
        let advice = AdviceOptions { workload: Some("id = 1".into()), max: Some(1), ..Default::default() };
        for (path, advice) in files.iter().zip([Some(advice), None]) {
            files::write(path, rows::some_columns(12, &["id", "name", "tags"]), files::in_groups_of(4));
            table.index(&IndexOptions { advice, ..Default::default() }, |_| {}).unwrap();
        }
        let manifest = table.index_folder().join("skipstone.manifest");
        let note = Segment::open(&manifest).unwrap().note("manifest").unwrap().to_vec();
        let root = root.as_os_str().as_encoded_bytes();
        let particulars =
            vec![[&varints(&[root.len() as u64]), root].concat(), identity(&files[0]), identity(&files[1])];
        Self { _folder: folder, table, files, manifest, note, particulars }
    }

    fn placeholders(&self) -> impl Iterator<Item = (String, &Vec<u8>)> {
        (0..).map(|number| format!("<{number}>")).zip(&self.particulars)
    }

    /// The manifest as [`Manifests`] has it.
    pub fn template(&self) -> Vec<u8> {
        self.placeholders().fold(self.note.clone(), |note, (mark, bytes)| replaced(&note, bytes, mark.as_bytes()))
    }

    pub fn install(&self, template: &[u8]) {
        let note =
            self.placeholders().fold(template.to_vec(), |note, (mark, bytes)| replaced(&note, mark.as_bytes(), bytes));
        let mut writer = SegmentWriter::new(0).unwrap();
        writer.add_note("manifest", &note).unwrap();
        fs::write(&self.manifest, writer.to_bytes().unwrap()).unwrap();
    }
}

impl Format for Manifests {
    fn samples() -> Vec<Vec<u8>> {
        vec![INDEXED.with(Indexed::template)]
    }

    fn exercise(bytes: &[u8]) -> Result<()> {
        INDEXED.with(|indexed| {
            indexed.install(bytes);
            let (table, report) = (&indexed.table, indexed.table.inspect()?);
            let predicate = Predicate::Or(vec![Predicate::equals("id", 5), Predicate::equals("name", "né0")]);
            let types = [Field::new("id", DataType::Int64, true), Field::new("name", DataType::Utf8, true)];
            let _ = prune_files(&indexed.files.each_ref().map(|path| &**path), &predicate, &types);
            if let Ok(pruned) = table.prune(&predicate, 1) {
                let unknown = report.freshness.unindexed + report.freshness.changed;
                assert!(pruned.kept.len() >= unknown, "a file that the index does not know is skipped");
            }
            let _ = table.find(&predicate, &FindOptions::default()).map(Iterator::count);
            let _ = table.begin_refresh(&IndexOptions::default()).and_then(|refresh| refresh.tasks(1));
            table.verify(1, |_| {}).map(drop)
        })
    }
}
