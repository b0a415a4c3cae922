//! A table's index.

use std::fs;

use arrow_schema::{DataType, Field};
use skipstone::predicate::Predicate;
use skipstone::segment::MAX_ZONES;
use skipstone::table::{FindOptions, Reason, prune_files};

use crate::formats::manifest::{Indexed, Manifests, varints};
use crate::formats::replaced;
use crate::*;

/// In each file, `id = 5` holds for one row, of the second row group. Returns why the files are kept.
#[track_caller]
fn assert_nothing_is_lost(indexed: &Indexed, how: &str) -> Vec<Reason> {
    let (predicate, paths) = (Predicate::equals("id", 5), indexed.files.each_ref().map(|path| &**path));
    let kept = indexed.table.prune(&predicate, 1).unwrap().kept;
    assert!(kept.len() == 2 && kept.iter().all(|file| file.row_groups.contains(&1)), "{how}");
    let found = indexed.table.find(&predicate, &FindOptions::default()).unwrap();
    assert_eq!(found.map(|batch| batch.unwrap().num_rows()).sum::<usize>(), 2, "{how}");
    let for_a_host = prune_files(&paths, &predicate, &[Field::new("id", DataType::Int64, true)]).unwrap();
    assert_eq!(for_a_host.iter().count(), 2, "{how}");
    kept.iter().map(|file| file.reason).collect()
}

#[test]
fn any_damage_to_the_manifest_keeps_every_file() {
    let indexed = Indexed::new();
    assert_eq!(assert_nothing_is_lost(&indexed, "intact"), [Reason::Match; 2]);
    for (how, bytes) in damaged(&fs::read(&indexed.manifest).unwrap()) {
        fs::write(&indexed.manifest, bytes).unwrap();
        assert_eq!(assert_nothing_is_lost(&indexed, &how), [Reason::Damaged; 2], "{how}");
    }
}

#[test]
fn any_damage_to_a_segment_keeps_its_files() {
    let indexed = Indexed::new();
    let mut paths = indexed.table.index_folder().read_dir().unwrap().map(|entry| entry.unwrap().path());
    let segment = paths.find(|path| path.extension().is_some_and(|extension| extension == "segment")).unwrap();
    for (how, bytes) in damaged(&fs::read(&segment).unwrap()) {
        fs::write(&segment, bytes).unwrap();
        assert!(assert_nothing_is_lost(&indexed, &how).contains(&Reason::Damaged), "{how}");
    }
}

#[test]
fn any_manifest_is_refused_or_works() {
    assert_any_contents_are_survived::<Manifests>(telling);
}

#[test]
fn a_huge_number_anywhere_in_a_manifest_takes_no_memory() {
    let sample = Manifests::samples().remove(0);
    for (position, huge) in (0..sample.len()).flat_map(|position| [(position, MAX_ZONES as u64), (position, u64::MAX)])
    {
        let _ = outcome::<Manifests>([&sample[..position], &varints(&[huge]), &sample[position + 1..]].concat());
    }
}

#[test]
fn a_file_or_a_zone_that_is_there_twice_is_refused() {
    let indexed = Indexed::new();
    // The second file's identity, its schema, and its one stretch: zones 0 to 3 of the second segment.
    let second = b"<2>\0\x01\x01\0\x03";
    let edits: [(&[u8], &[u8]); 4] = [
        (b"b.parquet", b"a.parquet"),
        (second, b"<2>\0\x01\0\x02\x03"),
        (second, b"<2>\0\x02\x01\0\x01\x01\0\x02"),
        (second, b"<2>\0\x01\x01\0\x04"),
    ];
    for (old, new) in edits {
        indexed.install(&replaced(&indexed.template(), old, new));
        assert_eq!(assert_nothing_is_lost(&indexed, "twice"), [Reason::Damaged; 2], "{new:?}");
    }
}

#[test]
fn a_file_that_claims_millions_of_row_groups_takes_no_memory() {
    let (indexed, zones) = (Indexed::new(), MAX_ZONES as u64);
    let settings = varints(&[0, 0, 0, 0.01_f64.to_bits(), 100]);
    let segment = [varints(&[1, 7, zones, u64::MAX, 0]), settings.clone()].concat();
    let head = [b"\x01<0>", &settings[..], &[0], &segment, b"\x01\0\0\x01\x09a.parquet"].concat();
    // With its own identity, and with one that is large enough.
    for identity in [b"<1>".to_vec(), varints(&[u64::MAX, 0, 0, 0])] {
        indexed.install(&[&head[..], &identity, &varints(&[0, 1, 0, 0, zones])].concat());
        assert!(heap::peak_of(|| drop(assert_nothing_is_lost(&indexed, "millions"))) <= MEMORY);
    }
}
