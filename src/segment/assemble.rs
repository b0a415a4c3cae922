//! Laying finished sections out as a segment.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::hash::Hasher;

use twox_hash::XxHash3_64;
use zerocopy::{FromZeros, IntoBytes};

use super::format::*;
use crate::{Result, memory};

/// By kind, name and tag, which is the directory's order.
pub(super) type Sections<'a> = BTreeMap<(Kind, &'a str, [u8; 4]), Cow<'a, [u8]>>;

pub(super) fn assemble(zone_count: usize, sections: Sections) -> Result<Vec<u8>> {
    let section_count = sections.len();
    let payload_len: usize = sections.values().map(|bytes| bytes.len().next_multiple_of(SECTION_ALIGNMENT)).sum();
    let directory_len =
        section_count * size_of::<Entry>() + sections.keys().map(|(_, name, _)| name.len()).sum::<usize>();
    let mut bytes =
        memory::zeroed_vec(size_of::<Header>() + payload_len + payload_len.div_ceil(CHUNK) * 4 + directory_len)?;
    let (header_bytes, rest) = bytes.split_at_mut(size_of::<Header>());
    let (payload, rest) = rest.split_at_mut(payload_len);
    let (checksums, directory) = rest.split_at_mut(payload_len.div_ceil(CHUNK) * 4);

    write_sections(sections, payload, directory);
    for (checksum, chunk) in checksums.as_chunks_mut().0.iter_mut().zip(payload.chunks(CHUNK)) {
        *checksum = crc32fast::hash(chunk).to_le_bytes();
    }
    let mut id = XxHash3_64::new();
    [(zone_count as u64).as_bytes(), payload, directory].into_iter().for_each(|part| id.write(part));
    let mut header = Header {
        magic: MAGIC,
        major_version: MAJOR_VERSION.into(),
        section_count: (section_count as u32).into(),
        zone_count: (zone_count as u64).into(),
        payload_len: (payload_len as u64).into(),
        directory_len: (directory.len() as u64).into(),
        id: id.finish().into(),
        directory_checksum: crc32fast::hash(directory).into(),
        ..Header::new_zeroed()
    };
    header.checksum = header.computed_checksum();
    header_bytes.copy_from_slice(header.as_bytes());
    Ok(bytes)
}

fn write_sections(sections: Sections, payload: &mut [u8], directory: &mut [u8]) {
    let (entries, names) = directory.split_at_mut(sections.len() * size_of::<Entry>());
    let (mut start, mut name_start) = (0, 0);
    for (slot, ((kind, name, tag), bytes)) in entries.chunks_mut(size_of::<Entry>()).zip(sections) {
        let entry = Entry {
            kind: (kind as u16).into(),
            name_len: (name.len() as u16).into(),
            tag,
            name_start: (name_start as u64).into(),
            start: (start as u64).into(),
            len: (bytes.len() as u64).into(),
        };
        slot.copy_from_slice(entry.as_bytes());
        names[name_start..][..name.len()].copy_from_slice(name.as_bytes());
        payload[start..][..bytes.len()].copy_from_slice(&bytes);
        (start, name_start) = (start + bytes.len().next_multiple_of(SECTION_ALIGNMENT), name_start + name.len());
    }
}
