//! Adding Bloom filters to a Parquet file without re-encoding it.
//!
//! Everything before the footer is copied as it is, so every offset in the footer stays true. The new filters follow,
//! and then the footer, in which only their offsets and lengths differ.

use std::collections::{BTreeMap, HashMap};
use std::fs::{File, Metadata};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;
use std::sync::Arc;

use xattr::FileExt;

use super::embedded::ADDED_BY_SKIPSTONE;
use super::file::MAGIC;
use super::pages::Entries;
use super::{Leaf, ParquetFile};
use crate::bloom::{AdaptiveOptions, BloomFilter, DEFAULT_FALSE_RATE, Layout, check_false_rate};
use crate::error::{InFile, ensure};
use crate::thrift::Struct;
use crate::{Error, Result, durable, parallel};

/// Thrift field numbers, from the footer down to a chunk's filter.
const ROW_GROUPS: i16 = 4;
const COLUMNS: i16 = 1;
const META_DATA: i16 = 3;
const BLOOM_FILTER_OFFSET: i16 = 14;
const BLOOM_FILTER_LENGTH: i16 = 15;

/// What [`add_filters`] adds.
#[derive(Clone, Debug)]
pub struct AddOptions {
    /// The paths of the leaves that get filters.
    pub columns: Vec<String>,
    /// Each chunk's filter is the smallest power of two that keeps this rate for its distinct values.
    pub false_rate: f64,
    /// Below two, no thread is started.
    pub threads: usize,
}

impl Default for AddOptions {
    fn default() -> Self {
        Self { columns: Vec::new(), false_rate: DEFAULT_FALSE_RATE, threads: 1 }
    }
}

/// What [`add_filters`] did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Added {
    /// How many filters were written.
    pub filters: usize,
    /// Their size.
    pub bytes: u64,
    /// How many chunks had a good enough filter already.
    pub kept: usize,
}

/// A row group, and a position among the leaves.
type Chunk = (usize, usize);

/// Writes `input` with filters added to `output`, which may be the same file. The output appears whole or not at all,
/// with the permissions of the input. Chunks that have a good enough filter keep it.
pub fn add_filters(input: impl AsRef<Path>, output: impl AsRef<Path>, options: &AddOptions) -> Result<Added> {
    let (input, output) = (input.as_ref(), output.as_ref());
    check_false_rate(options.false_rate)?;
    ensure!(!options.columns.is_empty(), Invalid, "no column is named");
    let source = Arc::new(File::open(input).in_file(input)?);
    let before = source.metadata().in_file(input)?;
    let file = ParquetFile::from_reader(input, source.clone())?;
    let leaves = file.leaves_for_filters(&options.columns)?;
    let mut filters = file.build_filters(&leaves, options)?;
    let added = Added {
        filters: filters.len(),
        bytes: filters.values().map(|filter| filter.bitset().len() as u64).sum(),
        kept: leaves.len() * file.row_group_count() - filters.len(),
    };

    // A link is followed, so that the file it points at is the one replaced.
    let target = durable::if_there(output.canonicalize()).in_file(output)?.unwrap_or_else(|| output.to_owned());
    let existing = durable::if_there(target.metadata()).in_file(output)?;
    ensure!(existing.as_ref().is_none_or(Metadata::is_file), Invalid, "{} is not a regular file", output.display());
    let in_place = existing.is_some_and(|existing| (existing.dev(), existing.ino()) == (before.dev(), before.ino()));
    if in_place && filters.is_empty() {
        return Ok(added);
    }
    let write = |mut copy: &File| {
        copy_access(&source, copy, in_place)?;
        let copied = io::copy(&mut (&*source).take(file.footer.start), &mut copy)?;
        file.write_ending(&mut filters, copy)?;
        let stamp = |metadata: &Metadata| (metadata.ino(), metadata.len(), metadata.modified().ok());
        let unchanged = copied == file.footer.start && stamp(&input.metadata()?) == stamp(&before);
        ensure!(unchanged, Invalid, "{} changed while it was being read", input.display());
        Ok(())
    };
    durable::write_with(&target, write).in_file(output)?;
    Ok(added)
}

/// Gives the copy the permissions of the source, and if it replaces it, also its owner and other attributes.
fn copy_access(source: &File, copy: &File, replaces: bool) -> io::Result<()> {
    const ACCESS_LIST: &str = "system.posix_acl_access";

    let metadata = source.metadata()?;
    if replaces {
        // Only root may give a file away, only a member may keep its group, and some attributes need privileges.
        if_allowed(fchown(copy, Some(metadata.uid()), None))?;
        if_allowed(fchown(copy, None, Some(metadata.gid())))?;
        for name in if_allowed(source.list_xattr())?.into_iter().flatten() {
            if_allowed(source.get_xattr(&name).and_then(|value| copy.set_xattr(&name, &value.unwrap_or_default())))?;
        }
    }
    // Without its list, a file's mode would give its group what the list gave to others.
    match if_allowed(source.get_xattr(ACCESS_LIST))?.flatten() {
        Some(list) => copy.set_xattr(ACCESS_LIST, &list)?,
        None if if_allowed(copy.get_xattr(ACCESS_LIST))?.flatten().is_some() => copy.remove_xattr(ACCESS_LIST)?,
        None => {}
    }
    copy.set_permissions(metadata.permissions())
}

/// `None` if this user, or this file system, cannot do it at all. A disk that fails or is full is still an error.
fn if_allowed<T>(attempt: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};

    match attempt {
        Err(error) if matches!(error.kind(), PermissionDenied | Unsupported | InvalidInput) => Ok(None),
        done => done.map(Some),
    }
}

impl ParquetFile {
    fn leaves_for_filters(&self, columns: &[String]) -> Result<Vec<Leaf>> {
        let mut leaves = columns.iter().map(|column| self.leaf(column).cloned()).collect::<Result<Vec<_>>>()?;
        leaves.sort_by_key(Leaf::position);
        leaves.dedup_by_key(|leaf| leaf.position());
        if let Some(leaf) = leaves.iter().find(|leaf| !leaf.can_have_filter()) {
            let (path, kind) = (leaf.path(), leaf.column_type());
            let reason =
                format!("column {path:?} cannot have a filter: writers hash this kind of {kind} in different ways");
            return Err(Error::Unsupported(reason)).in_file(&self.path);
        }
        Ok(leaves)
    }

    /// The filters that the leaves lack.
    fn build_filters(&self, leaves: &[Leaf], options: &AddOptions) -> Result<BTreeMap<Chunk, BloomFilter>> {
        let mut existing = HashMap::new();
        self.for_each_filter(leaves, |stored| {
            let measured = stored.filter.ok().map(|filter| (filter.block_count(), filter.stats().false_rate));
            existing.extend(measured.map(|measured| ((stored.row_group, stored.leaf.position()), measured)));
            Ok(())
        })?;
        let adaptive =
            AdaptiveOptions { layout: Layout::Parquet, false_rate: options.false_rate, ..Default::default() };
        let build = |(row_group, leaf): (usize, &Leaf)| {
            let chunk = (row_group, leaf.position());
            let (blocks, false_rate) = existing.get(&chunk).copied().unwrap_or((0, 1.0));
            if false_rate <= options.false_rate {
                return Ok(None);
            }
            let filter = self.collect(row_group, leaf, adaptive, Entries::All)?.finish_for_parquet_file()?;
            // One of the same size would be the same filter.
            Ok((filter.block_count() > blocks).then_some((chunk, filter)))
        };
        let chunks = (0..self.row_group_count()).flat_map(|group| leaves.iter().map(move |leaf| (group, leaf)));
        let mut filters = BTreeMap::new();
        parallel::map_in_order(options.threads, chunks, build, |built| {
            filters.extend(built);
            Ok(())
        })?;
        Ok(filters)
    }

    /// Writes the filters and the footer, to a copy of all that comes before the footer.
    fn write_ending(&self, filters: &mut BTreeMap<Chunk, BloomFilter>, copy: &File) -> Result<()> {
        let (mut copy, mut offset, mut places) = (BufWriter::new(copy), self.footer.start, HashMap::new());
        while let Some((chunk, filter)) = filters.pop_first() {
            let mut header = filter.parquet_header_fields()?;
            if self.has_untrusted_writer() {
                header.set_true(ADDED_BY_SKIPSTONE);
            }
            let header = header.to_bytes();
            copy.write_all(&header)?;
            copy.write_all(filter.bitset())?;
            let length = header.len() + filter.bitset().len();
            places.insert(chunk, (offset as i64, length as i32));
            offset += length as u64;
        }
        let footer = self.source.fetch(self.footer.start, (self.footer.end - self.footer.start) as usize)?;
        let unreadable = || Error::Damaged("the file is damaged: its footer cannot be rewritten".into());
        let footer = point_at_filters(&footer, &places).ok_or_else(unreadable).in_file(&self.path)?;
        let footer_len = u32::try_from(footer.len()).map_err(|_| unreadable())?;
        [&footer[..], &footer_len.to_le_bytes(), &MAGIC].into_iter().try_for_each(|part| copy.write_all(part))?;
        Ok(copy.flush()?)
    }
}

fn point_at_filters(mut footer: &[u8], places: &HashMap<Chunk, (i64, i32)>) -> Option<Vec<u8>> {
    let mut file = Struct::read(&mut footer)?;
    file.edit_list(ROW_GROUPS, |row_group, group| {
        group.edit_list(COLUMNS, |leaf, chunk| {
            if let Some(&(offset, length)) = places.get(&(row_group, leaf)) {
                let before = chunk.clone();
                let mut metadata = before.get_struct(META_DATA)?;
                metadata.set_i64(BLOOM_FILTER_OFFSET, offset);
                metadata.set_i32(BLOOM_FILTER_LENGTH, length);
                chunk.set_struct(META_DATA, &metadata);
            }
            Some(())
        })
    })?;
    Some([&file.to_bytes(), footer].concat())
}
