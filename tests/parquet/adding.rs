//! Adding filters to files.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::{BooleanArray, Int32Array, Int64Array};
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::file::metadata::{KeyValue, PageIndexPolicy, ParquetMetaData};
use skipstone::bloom::Layout;
use skipstone::parquet::Added;

use crate::embedded::write_sample;
use crate::files::{in_groups_of, write};
use crate::{add, reader};

/// A folder, a file in it in which only `y` has filters, and a free name.
fn sample() -> (tempfile::TempDir, PathBuf, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join("input"), folder.path().join("output"));
    write_sample(&input, |properties| {
        let note = vec![KeyValue::new("owner".into(), "logs".to_string())];
        properties
            .set_bloom_filter_enabled(true)
            .set_column_bloom_filter_enabled("x".into(), false)
            .set_key_value_metadata(Some(note))
    });
    (folder, input, output)
}

fn footer_start(bytes: &[u8]) -> usize {
    bytes.len() - 8 - u32::from_le_bytes(bytes[bytes.len() - 8..][..4].try_into().unwrap()) as usize
}

fn metadata(path: &Path) -> ParquetMetaData {
    let options = ArrowReaderOptions::new().with_page_index_policy(PageIndexPolicy::Required);
    (**ArrowReaderMetadata::load(&fs::File::open(path).unwrap(), options).unwrap().metadata()).clone()
}

#[test]
fn pages_are_copied_and_only_the_filters_places_change_in_the_footer() {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join("input"), folder.path().join("output"));
    let numbers = || Arc::new(Int64Array::from_iter_values(0..300));
    let note = vec![KeyValue::new("owner".into(), "logs".to_string())];
    let properties =
        in_groups_of(100).set_column_bloom_filter_enabled("y".into(), true).set_key_value_metadata(Some(note));
    write(&input, vec![("x", numbers()), ("y", numbers())], properties);
    assert_eq!(add(&input, &output, &["X"], 0.01).unwrap(), Added { filters: 3, bytes: 3 * 256, kept: 0 });

    let (before, after) = (fs::read(&input).unwrap(), fs::read(&output).unwrap());
    assert!(after.starts_with(&before[..footer_start(&before)]));
    let (old, new, mut next) = (metadata(&input), metadata(&output), footer_start(&before) as i64);
    assert_eq!(old.file_metadata(), new.file_metadata());
    assert_eq!(format!("{:?}", old.page_index().unwrap()), format!("{:?}", new.page_index().unwrap()));
    for (group, (old, new)) in old.row_groups().iter().zip(new.row_groups()).enumerate() {
        let mut expected = old.clone();
        let chunk =
            old.column(0).clone().into_builder().set_bloom_filter_offset(Some(next)).set_bloom_filter_length(Some(272));
        expected.columns_mut()[0] = chunk.build().unwrap();
        assert_eq!(*new, expected);
        next += 272;
        let filter = reader(&output).get_row_group_column_bloom_filter(group, 0).unwrap().unwrap();
        assert!((0..100).all(|row| filter.check(&(100 * group as i64 + row))));
    }
    assert_eq!(next as usize, footer_start(&after));
}

#[test]
fn footer_fields_that_nobody_knows_yet_survive() {
    let (_folder, input, output) = sample();
    let mut bytes = fs::read(&input).unwrap();
    let (start, end) = (footer_start(&bytes), bytes.len() - 9);
    // Field 500: a map of one string to a list of one double.
    let future = [&[0x0b, 0xe8, 0x07, 1, 0x89, 3][..], b"new", &[0x17], &[7; 8], &[0]].concat();
    bytes.splice(end.., [&future[..], &((end - start + future.len()) as u32).to_le_bytes(), b"PAR1"].concat());
    fs::write(&input, bytes).unwrap();
    assert_eq!(add(&input, &output, &["x"], 1e-7).unwrap().filters, 3);
    let written = fs::read(&output).unwrap();
    assert!(written[..written.len() - 8].ends_with(&future));
}

#[test]
fn each_chunk_is_sized_from_its_own_distinct_count() {
    let (_folder, input, output) = sample();
    let distinct = [1, 700, 30_000];
    let values = distinct.iter().flat_map(|&count| (0..30_000).map(move |row| row % count));
    for dictionary in [true, false] {
        let properties = in_groups_of(30_000).set_dictionary_enabled(dictionary);
        write(&input, vec![("x", Arc::new(Int32Array::from_iter_values(values.clone())))], properties);
        add(&input, &output, &["x"], 0.01).unwrap();
        for (group, count) in distinct.into_iter().enumerate() {
            let blocks = reader(&output).get_row_group_column_bloom_filter(group, 0).unwrap().unwrap().num_blocks();
            assert_eq!(blocks, Layout::Parquet.blocks_for(count as u64, 0.01).unwrap().next_power_of_two());
        }
    }
}

#[test]
fn a_dictionary_encoded_chunk_needs_only_its_dictionary() {
    let (_folder, input, output) = sample();
    add(&input, &output, &["x"], 1e-7).unwrap();
    let (expected, mut bytes) = (fs::read(&output).unwrap(), fs::read(&input).unwrap());
    let data_page = metadata(&input).row_group(0).column(0).data_page_offset() as usize;
    bytes[data_page..][..20].fill(0xff);
    fs::write(&input, &bytes).unwrap();
    add(&input, &output, &["x"], 1e-7).unwrap();
    assert!(fs::read(&output).unwrap()[footer_start(&bytes)..] == expected[footer_start(&bytes)..]);
}

#[test]
fn running_it_twice_changes_nothing_more_and_a_lower_rate_does() {
    let (_folder, input, output) = sample();
    add(&input, &input, &["x", "y", "x"], 0.01).unwrap();
    let (once, inode) = (fs::read(&input).unwrap(), input.metadata().unwrap().ino());
    for destination in [&input, &output] {
        assert_eq!(add(&input, destination, &["x", "y"], 0.01).unwrap(), Added { filters: 0, bytes: 0, kept: 6 });
        assert!(fs::read(destination).unwrap() == once);
    }
    assert_eq!(input.metadata().unwrap().ino(), inode);
    assert_eq!(add(&input, &input, &["x"], 1e-7).unwrap().filters, 3);
    assert_eq!(add(&input, &input, &["x"], 1e-7).unwrap().filters, 0);
}

#[test]
fn the_result_keeps_the_permissions_and_a_link_stays_a_link() {
    let (folder, input, output) = sample();
    let link = folder.path().join("link");
    symlink(&input, &link).unwrap();
    fs::set_permissions(&input, fs::Permissions::from_mode(0o440)).unwrap();
    let before = fs::read(&input).unwrap();
    add(&link, &output, &["x"], 1e-7).unwrap();
    assert!(fs::read(&input).unwrap() == before);
    add(&link, &link, &["x"], 1e-7).unwrap();

    assert!(link.is_symlink() && fs::read(&input).unwrap() == fs::read(&output).unwrap());
    assert_eq!([input, output].map(|path| path.metadata().unwrap().mode() & 0o777), [0o440; 2]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 3);
}

#[test]
fn a_boolean_column_is_refused_and_does_not_hinder_the_others() {
    let (_folder, input, output) = sample();
    let (numbers, flags) = (Int32Array::from(vec![1]), BooleanArray::from(vec![true]));
    write(&input, vec![("number", Arc::new(numbers)), ("flag", Arc::new(flags))], in_groups_of(9));
    assert!(
        add(&input, &output, &["number", "flag"], 0.01)
            .unwrap_err()
            .to_string()
            .contains("\"flag\" cannot have a filter")
    );
    assert!(!output.exists());
    assert_eq!(add(&input, &output, &["number"], 0.01).unwrap().filters, 1);
}

#[test]
fn an_access_list_and_other_attributes_are_kept() {
    let (_folder, input, output) = sample();
    // The owner and user 12345 may read and write, and the group may not.
    let entries: [(u16, u16, u32); 5] =
        [(1, 6, u32::MAX), (2, 6, 12_345), (4, 0, u32::MAX), (0x10, 6, u32::MAX), (0x20, 0, u32::MAX)];
    let mut list = 2_u32.to_le_bytes().to_vec();
    entries.iter().for_each(|(tag, rights, id)| {
        list.extend([&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat())
    });
    if xattr::set(&input, "system.posix_acl_access", &list)
        .and_then(|()| xattr::set(&input, "user.origin", b"logs"))
        .is_err()
    {
        return std::io::Write::write_all(&mut std::io::stderr(), b"skipped: the file system has no attributes\n")
            .unwrap();
    }
    for destination in [&output, &input] {
        add(&input, destination, &["x"], 1e-7).unwrap();
        assert_eq!(xattr::get(destination, "system.posix_acl_access").unwrap(), Some(list.clone()));
    }
    assert_eq!(xattr::get(&input, "user.origin").unwrap().unwrap(), b"logs");
}
