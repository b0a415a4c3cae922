//! A table's index: a manifest and two segments.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use skipstone::predicate::Predicate;
use skipstone::segment::{Segment, SegmentWriter};
use skipstone::table::{Freshness, IndexOptions, Table};

use super::{CHECKSUMS, read};

const MANIFEST: &str = "logs.skipstone/skipstone.manifest";

fn copy() -> (tempfile::TempDir, Table) {
    let folder = tempfile::tempdir().unwrap();
    for name in CHECKSUMS.lines().filter_map(|line| Some(line.split_once(" v1/table/")?.1)) {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, read(&format!("v1/table/{name}"))).unwrap();
    }
    let table = Table::locate(folder.path().join("logs"), None).unwrap();
    (folder, table)
}

fn kept(table: &Table, sql: &str) -> Vec<String> {
    let pruned = table.prune(&Predicate::parse(sql).unwrap(), 1).unwrap();
    assert_eq!(pruned.warnings, [""; 0]);
    let names = pruned.kept.iter().map(|file| (file.path.file_stem().unwrap().display(), file));
    names.map(|(name, file)| format!("{name} {:?} {}", file.row_groups, file.reason)).collect()
}

fn varint(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    [bytes, vec![number as u8]].concat()
}

fn string(text: &str) -> Vec<u8> {
    [&varint(text.len() as u64), text.as_bytes()].concat()
}

fn note_in(folder: &Path) -> Vec<u8> {
    Segment::open(folder.join(MANIFEST)).unwrap().note("manifest").unwrap().to_vec()
}

/// Puts the root, inodes and times of the copy into its manifest, which leaves every other byte as it was released.
fn adopt(folder: &Path) {
    let (mut note, root) = (note_in(folder), folder.canonicalize().unwrap().join("logs"));
    let find = |note: &[u8], wanted: &[u8]| {
        let start = note.windows(wanted.len()).position(|bytes| bytes == wanted).unwrap();
        start..start + wanted.len()
    };
    note.splice(find(&note, &string("/tmp/golden/logs")), string(root.to_str().unwrap()));
    for name in ["a.parquet", "b.parquet", "c.parquet"] {
        let (file, nanos) =
            (root.join(name).metadata().unwrap(), |seconds, nanos| (seconds * 1_000_000_000 + nanos) as u64);
        let start = find(&note, &[string(name), varint(file.len())].concat()).end;
        let end = (start..).filter(|&at| note[at] < 0x80).nth(2).unwrap();
        let identity = [file.ino(), nanos(file.mtime(), file.mtime_nsec()), nanos(file.ctime(), file.ctime_nsec())];
        note.splice(start..=end, identity.map(varint).concat());
    }
    let mut manifest = SegmentWriter::new(0).unwrap();
    manifest.add_note("manifest", &note).unwrap();
    manifest.write(folder.join(MANIFEST)).unwrap();
}

#[test]
fn a_copy_of_the_index_knows_its_files_as_changed_and_remembers_its_options() {
    let (_folder, table) = copy();
    assert_eq!(kept(&table, "id = 106"), ["a", "b", "c"].map(|name| format!("{name} [0, 1, 2, 3] changed")));
    // The filters that were added to one of the files.
    assert_eq!(kept(&table, "at = '1970-01-01 00:01:46'")[1], "b [2] changed");
    let refreshed = table.index(&IndexOptions::default(), |_| {}).unwrap();
    assert_eq!((refreshed.columns, refreshed.indexed, refreshed.advice.is_none()), (vec!["id".into()], 3, true));
}

#[test]
fn with_its_files_unchanged_the_index_prunes_verifies_and_needs_no_refresh() {
    let (folder, table) = copy();
    adopt(folder.path());
    assert_eq!(kept(&table, "id IN (5, 106, 239, 300)"), ["a [1] match", "b [2] match", "c [3] match"]);
    assert_eq!(kept(&table, "at = '1970-01-01 00:01:46'"), ["b [2] match"]);
    assert_eq!(kept(&table, "at > '1970-01-01 00:03:57'"), ["c [2, 3] match"]);

    let (report, verified) = (table.inspect().unwrap(), table.verify(1, |_| {}).unwrap());
    let kinds: Vec<_> =
        report.columns.iter().map(|column| (&*column.column, column.kind(), column.false_rate)).collect();
    assert_eq!((report.segments, kinds), (2, vec![("at", "bounds", None), ("id", "cuckoo", Some(0.0001))]));
    assert_eq!((verified.freshness, verified.problems), (Freshness { fresh: 3, ..Default::default() }, vec![]));
    assert_eq!(table.index(&IndexOptions::default(), |_| {}).unwrap().unchanged, 3);
}

#[test]
fn every_field_of_the_manifest_is_read() {
    let (folder, table) = copy();
    adopt(folder.path());
    let before = note_in(folder.path());
    // The manifest is written twice from what was read, and ends with the files that it began with.
    let extra = folder.path().join("logs/d.parquet");
    fs::copy(folder.path().join("logs/a.parquet"), &extra).unwrap();
    assert_eq!(table.index(&IndexOptions::default(), |_| {}).unwrap().indexed, 1);
    fs::remove_file(extra).unwrap();
    table.index(&IndexOptions::default(), |_| {}).unwrap();
    assert_eq!(note_in(folder.path()), before);
}

#[test]
fn its_segments_know_the_options_without_the_manifest() {
    let (folder, table) = copy();
    fs::remove_file(folder.path().join(MANIFEST)).unwrap();
    table.index(&IndexOptions { columns: Some(vec!["at".into()]), ..Default::default() }, |_| {}).unwrap();
    let at = &table.inspect().unwrap().columns[0];
    // Left to itself, it would give ten values a value set.
    assert_eq!((at.kind(), at.value_sets), ("cuckoo", 0));
}
