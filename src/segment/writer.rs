//! Building a segment.

use std::collections::{BTreeMap, btree_map};
use std::ops::Deref;
use std::path::Path;

use xxhash_rust::xxh3::Xxh3Default;
use zerocopy::{FromZeros, IntoBytes};

use super::format::*;
use crate::bloom::{AdaptiveBloom, AdaptiveOptions, BloomView, Layout};
use crate::cuckoo::Cuckoo;
use crate::error::{InFile, check_room, ensure, fail};
use crate::keys::Keys;
use crate::predicate::ColumnType;
use crate::summary::ZoneBloomsBuilder;
use crate::{Error, Result, durable, memory};

/// Collects a segment's contents in memory. A zone that is given no summary for a column is always kept.
///
/// A failed call poisons the writer, which can then write nothing: a summary may be missing keys.
pub struct SegmentWriter {
    zone_count: usize,
    /// By kind, name and tag, which is the directory's order.
    sections: BTreeMap<(Kind, String, [u8; 4]), Contents>,
    poisoned: bool,
}

enum Contents {
    ZoneBlooms(ZoneBloomsBuilder),
    Bytes(Vec<u8>),
}

impl Contents {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::ZoneBlooms(builder) => builder.bytes(),
            Self::Bytes(bytes) => bytes,
        }
    }
}

impl SegmentWriter {
    /// A writer for the zones numbered below `zone_count`.
    pub fn new(zone_count: usize) -> Result<Self> {
        ensure!(zone_count <= MAX_ZONES, Invalid, "a segment holds at most {MAX_ZONES} zones, not {zone_count}");
        Ok(Self { zone_count, sections: BTreeMap::new(), poisoned: false })
    }

    /// Summarises a column of one zone from all of its keys.
    pub fn add_keys(&mut self, column: &str, zone: usize, keys: &Keys, false_rate: f64) -> Result<()> {
        self.poison_on_failure(column, |writer| {
            let mut builder = AdaptiveBloom::new(AdaptiveOptions { false_rate, ..AdaptiveOptions::default() })?;
            builder.insert(keys)?;
            writer.add_filter(column, zone, builder.finish()?.view())
        })
    }

    /// Summarises a column of one zone with a cache-line filter of all of its keys.
    pub fn add_filter(&mut self, column: &str, zone: usize, filter: BloomView) -> Result<()> {
        self.poison_on_failure(column, |writer| {
            ensure!(filter.layout() == Layout::CacheLine, Invalid, "a zone's filter must have the cache-line layout");
            writer.add_typed_filter(column, ColumnType::of_class(filter.key_class())?, zone, filter)
        })
    }

    /// The filter has the cache-line layout, and the class of `column_type`.
    pub(crate) fn add_typed_filter(
        &mut self,
        column: &str,
        column_type: ColumnType,
        zone: usize,
        filter: BloomView,
    ) -> Result<()> {
        self.poison_on_failure(column, |writer| {
            let zone_count = writer.zone_count;
            ensure!(zone < zone_count, Invalid, "there is no zone {zone} among {zone_count}");
            if filter.is_poisoned() {
                return Err(Error::Poisoned);
            }
            let key = |tag| (Kind::ZoneBlooms, column.to_owned(), tag);
            let mut of_any_type = writer.sections.range(key([0; 4])..=key([u8::MAX; 4]));
            let repeated =
                of_any_type.any(|(_, held)| matches!(held, Contents::ZoneBlooms(builder) if builder.has(zone)));
            ensure!(
                !repeated,
                Invalid,
                "zone {zone} has a summary of {column:?} already: pass all of its keys at once"
            );
            let contents = match writer.sections.entry(key(column_type.code())) {
                btree_map::Entry::Occupied(held) => held.into_mut(),
                btree_map::Entry::Vacant(free) => {
                    free.insert(Contents::ZoneBlooms(ZoneBloomsBuilder::new(zone_count)?))
                }
            };
            let Contents::ZoneBlooms(builder) = contents else { unreachable!("the kind fixes the contents") };
            builder.add(zone, filter)
        })
    }

    /// Stores a stand-alone filter of either layout under a name.
    pub fn add_bloom(&mut self, name: &str, filter: BloomView) -> Result<()> {
        self.poison_on_failure(name, |writer| writer.add_bytes(Kind::Bloom, name, filter.serialize()?))
    }

    /// Stores a cuckoo filter under a name.
    pub fn add_cuckoo(&mut self, name: &str, filter: &Cuckoo<impl Deref<Target = [u8]>>) -> Result<()> {
        self.poison_on_failure(name, |writer| writer.add_bytes(Kind::Cuckoo, name, filter.serialize()?))
    }

    /// Stores the host's own bytes under a name, such as which storage each zone stands for.
    pub fn add_note(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        self.poison_on_failure(name, |writer| {
            let mut copy = memory::zeroed_vec(bytes.len())?;
            copy.copy_from_slice(bytes);
            writer.add_bytes(Kind::Note, name, copy)
        })
    }

    fn add_bytes(&mut self, kind: Kind, name: &str, bytes: Vec<u8>) -> Result<()> {
        if self.sections.insert((kind, name.to_owned(), [0; 4]), Contents::Bytes(bytes)).is_some() {
            fail!(Invalid, "the name {name:?} is taken");
        }
        Ok(())
    }

    /// Makes writing fail, for a caller that could not pass all of its keys.
    pub fn poison(&mut self) {
        self.poisoned = true;
    }

    fn poison_on_failure(&mut self, name: &str, change: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let outcome = match name.len() {
            _ if self.poisoned => Err(Error::Poisoned),
            ..=MAX_NAME_BYTES => change(self),
            _ => Err(Error::Invalid(format!("a name is longer than {MAX_NAME_BYTES} bytes"))),
        };
        outcome.inspect_err(|_| self.poison())
    }

    /// Writes the segment under a temporary name, syncs it, renames it to `path` and syncs the folder. A crash leaves
    /// what was there before, or the whole segment.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        durable::write(path.as_ref(), &self.to_bytes()?).in_file(path.as_ref())
    }

    /// How long the segment is.
    pub fn byte_size(&self) -> usize {
        let (payload_len, names_len) = (self.payload_len(), self.sections.keys().map(|key| key.1.len()).sum::<usize>());
        size_of::<Header>()
            + payload_len
            + payload_len.div_ceil(CHUNK) * 4
            + self.sections.len() * size_of::<Entry>()
            + names_len
    }

    fn payload_len(&self) -> usize {
        self.sections.values().map(|contents| contents.bytes().len().next_multiple_of(SECTION_ALIGNMENT)).sum()
    }

    /// The segment as bytes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = memory::zeroed_vec(self.byte_size())?;
        self.write_into(&mut bytes)?;
        Ok(bytes)
    }

    /// Writes the segment to the front of `bytes`.
    pub fn write_into(&self, bytes: &mut [u8]) -> Result<()> {
        if self.poisoned {
            return Err(Error::Poisoned);
        }
        let (len, capacity, payload_len) = (self.byte_size(), bytes.len(), self.payload_len());
        check_room("segment", len, capacity)?;
        let (header_bytes, rest) = bytes[..len].split_at_mut(size_of::<Header>());
        let (payload, rest) = rest.split_at_mut(payload_len);
        let (checksums, directory) = rest.split_at_mut(payload_len.div_ceil(CHUNK) * 4);

        self.write_sections(payload, directory);
        for (checksum, chunk) in checksums.as_chunks_mut().0.iter_mut().zip(payload.chunks(CHUNK)) {
            *checksum = crc32fast::hash(chunk).to_le_bytes();
        }
        let mut id = Xxh3Default::new();
        [(self.zone_count as u64).as_bytes(), payload, directory].into_iter().for_each(|part| id.update(part));
        let mut header = Header {
            magic: MAGIC,
            major_version: MAJOR_VERSION.into(),
            section_count: (self.sections.len() as u32).into(),
            zone_count: (self.zone_count as u64).into(),
            payload_len: (payload_len as u64).into(),
            directory_len: (directory.len() as u64).into(),
            id: id.digest().into(),
            directory_checksum: crc32fast::hash(directory).into(),
            ..Header::new_zeroed()
        };
        header.checksum = header.computed_checksum();
        header_bytes.copy_from_slice(header.as_bytes());
        Ok(())
    }

    fn write_sections(&self, payload: &mut [u8], directory: &mut [u8]) {
        let (entries, names) = directory.split_at_mut(self.sections.len() * size_of::<Entry>());
        let (mut start, mut name_start) = (0, 0);
        for (slot, ((kind, name, tag), contents)) in entries.chunks_mut(size_of::<Entry>()).zip(&self.sections) {
            let bytes = contents.bytes();
            let entry = Entry {
                kind: (*kind as u16).into(),
                name_len: (name.len() as u16).into(),
                tag: *tag,
                name_start: (name_start as u64).into(),
                start: (start as u64).into(),
                len: (bytes.len() as u64).into(),
            };
            slot.copy_from_slice(entry.as_bytes());
            names[name_start..][..name.len()].copy_from_slice(name.as_bytes());
            let (body, padding) =
                payload[start..][..bytes.len().next_multiple_of(SECTION_ALIGNMENT)].split_at_mut(bytes.len());
            body.copy_from_slice(bytes);
            padding.fill(0);
            (start, name_start) = (start + body.len() + padding.len(), name_start + name.len());
        }
    }
}
