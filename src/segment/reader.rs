//! Opening a segment, and finding its sections.

use std::fmt;
use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use zerocopy::FromBytes;

use super::columns::Summary;
use super::format::{CHUNK, Entry, Header, Kind, MAGIC, MAJOR_VERSION, MAX_ZONES};
use super::payload::{CheckedChunks, Section};
use crate::Result;
use crate::bloom::BloomView;
use crate::cuckoo::CuckooView;
use crate::error::{InFile, ensure, fail};

/// An open segment. Opening checks the header and directory, and the rest is checked as it is first read.
pub struct Segment {
    bytes: Box<dyn AsRef<[u8]> + Send + Sync>,
    header: Header,
    checked: CheckedChunks,
    /// Read from the directory when they are first needed.
    pub(super) summaries: OnceLock<Vec<Summary>>,
}

/// What follows the header.
struct Parts<'a> {
    payload: &'a [u8],
    checksums: &'a [[u8; 4]],
    /// The entries and the names together.
    directory: &'a [u8],
    entries: &'a [Entry],
    names: &'a [u8],
}

impl<'a> Parts<'a> {
    fn of(header: &Header, bytes: &'a [u8]) -> Option<Self> {
        let (payload, rest) =
            bytes.get(size_of::<Header>()..)?.split_at_checked(header.payload_len.get().try_into().ok()?)?;
        let (checksums, directory) =
            <[[u8; 4]]>::ref_from_prefix_with_elems(rest, payload.len().div_ceil(CHUNK)).ok()?;
        let (entries, names) =
            <[Entry]>::ref_from_prefix_with_elems(directory, header.section_count.get() as usize).ok()?;
        (header.directory_len == directory.len() as u64).then_some(Self {
            payload,
            checksums,
            directory,
            entries,
            names,
        })
    }

    /// The entry's place in the directory's order, unless it points outside the segment.
    fn key_of(&self, entry: &Entry) -> Option<(u16, &'a str, [u8; 4])> {
        let name = self.names.get(entry.name_start.get().try_into().ok()?..)?.get(..entry.name_len.get().into())?;
        let in_bounds = entry.start.get().checked_add(entry.len.get())? <= self.payload.len() as u64;
        in_bounds.then_some((entry.kind.get(), str::from_utf8(name).ok()?, entry.tag))
    }

    /// Sections and names lie in the directory's order and share no bytes, and a summary has room for its zones. So no
    /// column answers with another's summary, and what is built from the directory is in proportion to the file.
    fn check_entries(&self, zone_count: u64) -> Option<()> {
        let (mut last_key, mut section_end, mut name_end) = (None, 0, 0);
        for entry in self.entries {
            let (start, name_start) = (entry.start.get(), entry.name_start.get());
            (start >= section_end && name_start >= name_end && entry.len >= entry.least_len(zone_count))
                .then_some(())?;
            last_key = Some(self.key_of(entry).filter(|&key| last_key < Some(key))?);
            (section_end, name_end) = (start + entry.len.get(), name_start + u64::from(entry.name_len.get()));
        }
        Some(())
    }
}

impl Segment {
    /// Maps a segment file.
    ///
    /// Segments are replaced and never changed. If something else shortens the file while it is open, the next read
    /// ends the process with SIGBUS: a host that cannot rule that out uses [`from_bytes`](Self::from_bytes).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let map = |file: File| {
            // SAFETY: a segment file is immutable once it has its name.
            Self::from_bytes(unsafe { memmap2::Mmap::map(&file) }?)
        };
        File::open(&path).map_err(Into::into).and_then(map).in_file(path.as_ref())
    }

    /// Opens a segment that is in memory. Any alignment works, and 64 bytes is fastest.
    pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self> {
        let header = Self::check(bytes.as_ref())?;
        Ok(Self { bytes: Box::new(bytes), header, checked: CheckedChunks::default(), summaries: OnceLock::new() })
    }

    fn check(bytes: &[u8]) -> Result<Header> {
        ensure!(bytes.starts_with(&MAGIC), Damaged, "this is not a Skipstone segment");
        let Ok((header, _)) = Header::read_from_prefix(bytes) else { fail!(Damaged, "the segment is cut short") };
        ensure!(header.checksum == header.computed_checksum(), Damaged, "the segment's header is damaged");
        let major = header.major_version.get();
        ensure!(
            major <= MAJOR_VERSION,
            Unsupported,
            "the segment has format version {major}, and this release reads up to {MAJOR_VERSION}: upgrade Skipstone"
        );
        let Some(parts) = Parts::of(&header, bytes) else {
            fail!(Damaged, "the segment's length, {} bytes, is not what its header says", bytes.len());
        };
        ensure!(
            header.directory_checksum == crc32fast::hash(parts.directory),
            Damaged,
            "the segment's directory is damaged"
        );
        let zone_count = header.zone_count.get();
        let sensible = zone_count <= MAX_ZONES as u64 && parts.check_entries(zone_count).is_some();
        ensure!(sensible, Damaged, "the segment's directory makes no sense");
        Ok(header)
    }

    /// How many zones the segment describes.
    pub fn zone_count(&self) -> usize {
        self.header.zone_count.get() as usize
    }

    /// A hash of the contents, which tells this segment from others.
    pub fn id(&self) -> u64 {
        self.header.id.get()
    }

    /// The size of the file.
    pub fn byte_size(&self) -> u64 {
        (*self.bytes).as_ref().len() as u64
    }

    /// Checks every byte now.
    pub fn verify(&self) -> Result<()> {
        self.section_at(0..self.header.payload_len.get()).whole().map(drop)
    }

    /// The stand-alone Bloom filter of this name, in place.
    pub fn bloom(&self, name: &str) -> Result<BloomView<'_>> {
        BloomView::deserialize(self.named(Kind::Bloom, name, "Bloom filter")?)
    }

    /// The cuckoo filter of this name, in place.
    pub fn cuckoo(&self, name: &str) -> Result<CuckooView<'_>> {
        CuckooView::deserialize(self.named(Kind::Cuckoo, name, "cuckoo filter")?)
    }

    /// The host's own bytes of this name.
    pub fn note(&self, name: &str) -> Result<&[u8]> {
        self.named(Kind::Note, name, "note")
    }

    fn named(&self, kind: Kind, name: &str, what: &str) -> Result<&[u8]> {
        match self.sections(kind, Some(name)).next() {
            Some((.., section)) => section.whole(),
            None => fail!(NotFound, "the segment has no {what} named {name:?}"),
        }
    }

    /// The name, tag and bytes of each section of a kind, or only of those with one name.
    pub(super) fn sections(
        &self,
        kind: Kind,
        name: Option<&str>,
    ) -> impl Iterator<Item = (&str, [u8; 4], Section<'_>)> {
        let parts = self.parts();
        let entries = parts.entries;
        let key_of = move |entry: &Entry| parts.key_of(entry).expect("opening checked every entry");
        let first = entries.partition_point(|entry| {
            let (its_kind, its_name, _) = key_of(entry);
            (its_kind, its_name) < (kind as u16, name.unwrap_or_default())
        });
        entries[first..].iter().map_while(move |entry| {
            let (its_kind, its_name, tag) = key_of(entry);
            let wanted = its_kind == kind as u16 && name.is_none_or(|name| name == its_name);
            wanted.then(|| (its_name, tag, self.section_at(entry.start.get()..entry.start.get() + entry.len.get())))
        })
    }

    pub(super) fn section_at(&self, Range { start, end }: Range<u64>) -> Section<'_> {
        let Parts { payload, checksums, .. } = self.parts();
        Section { payload, checksums, checked: &self.checked, start, len: end - start }
    }

    fn parts(&self) -> Parts<'_> {
        Parts::of(&self.header, (*self.bytes).as_ref()).expect("opening checked the lengths")
    }
}

impl fmt::Debug for Segment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Segment").field("id", &self.id()).field("zones", &self.zone_count()).finish()
    }
}
