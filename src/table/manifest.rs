//! Which files are indexed, as they were then, and in which zones of which segments.
//!
//! It is stored as a note in a segment, which gives it checksums and a version. `docs/file-format.md` has the fields.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::storage::{Identity, Listed};
use crate::error::ensure;
use crate::segment::{Segment, SegmentWriter};
use crate::{Error, Result};

const NOTE: &str = "manifest";
const VERSION: u64 = 1;

/// What an index is built with.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Settings {
    /// Sorted, as the user spelled them.
    pub columns: Vec<String>,
    pub false_rate: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct SegmentRecord {
    pub id: u64,
    pub zone_count: usize,
    pub settings: Settings,
    /// Every leaf of its files, indexed or not, so that a predicate's names are resolved without opening them.
    pub leaves: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct FileRecord {
    pub identity: Identity,
    /// A position among the manifest's segments.
    pub segment: usize,
    /// A zone for each row group.
    pub zones: Range<usize>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Manifest {
    /// Where the table was when it was last indexed.
    pub root: PathBuf,
    /// The latest, which the next refresh uses unless it is given others.
    pub settings: Settings,
    pub segments: Vec<SegmentRecord>,
    pub files: BTreeMap<PathBuf, FileRecord>,
}

impl Manifest {
    /// The record of a file that is as it was when it was indexed.
    pub fn fresh(&self, file: &Listed) -> Option<&FileRecord> {
        self.files.get(&file.name).filter(|record| record.identity == file.identity)
    }

    /// Forgets the segments that no file is in.
    pub fn drop_unused_segments(&mut self) {
        let (mut positions, mut used) = (vec![None; self.segments.len()], Vec::new());
        for file in self.files.values_mut() {
            file.segment = *positions[file.segment].get_or_insert_with(|| {
                used.push(self.segments[file.segment].clone());
                used.len() - 1
            });
        }
        self.segments = used;
    }

    pub fn encode(&self) -> Result<Vec<u8>> {
        let mut out = Writer::default();
        out.word(VERSION).path(&self.root).settings(&self.settings).count(self.segments.len());
        for SegmentRecord { id, zone_count, settings, leaves } in &self.segments {
            out.word(*id).count(*zone_count).settings(settings).names(leaves);
        }
        out.count(self.files.len());
        for (name, FileRecord { identity, segment, zones }) in &self.files {
            out.path(name)
                .word(identity.size)
                .word(identity.inode)
                .word(identity.modified as u64)
                .word(identity.changed as u64);
            out.count(*segment).count(zones.start).count(zones.end);
        }
        let mut segment = SegmentWriter::new(0)?;
        segment.add_note(NOTE, &out.0)?;
        segment.to_bytes()
    }

    pub fn decode(segment: &Segment) -> Result<Self> {
        let senseless = || Error::Damaged("the manifest makes no sense".into());
        let mut input = Reader(segment.note(NOTE)?);
        let version = input.word().ok_or_else(senseless)?;
        ensure!(
            version <= VERSION,
            Unsupported,
            "the manifest has format version {version}, and this release reads up to {VERSION}: upgrade Skipstone"
        );
        input.manifest().filter(|_| input.0.is_empty()).ok_or_else(senseless)
    }
}

#[derive(Default)]
struct Writer(Vec<u8>);

impl Writer {
    fn word(&mut self, word: u64) -> &mut Self {
        self.0.extend(word.to_le_bytes());
        self
    }

    fn count(&mut self, count: usize) -> &mut Self {
        self.word(count as u64)
    }

    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.count(bytes.len()).0.extend(bytes);
        self
    }

    fn path(&mut self, path: &Path) -> &mut Self {
        self.bytes(path.as_os_str().as_bytes())
    }

    fn names(&mut self, names: &[String]) -> &mut Self {
        names.iter().fold(self.count(names.len()), |writer, name| writer.bytes(name.as_bytes()))
    }

    fn settings(&mut self, settings: &Settings) -> &mut Self {
        self.names(&settings.columns).word(settings.false_rate.to_bits())
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn word(&mut self) -> Option<u64> {
        Some(u64::from_le_bytes(self.0.split_off(..8)?.try_into().ok()?))
    }

    fn count(&mut self) -> Option<usize> {
        self.word()?.try_into().ok()
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let len = self.count()?;
        self.0.split_off(..len)
    }

    fn path(&mut self) -> Option<PathBuf> {
        Some(OsStr::from_bytes(self.bytes()?).into())
    }

    /// Nothing is allocated for a count until its items have been read.
    fn list<T, C: FromIterator<T>>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<C> {
        (0..self.count()?).map(|_| item(self)).collect()
    }

    fn names(&mut self) -> Option<Vec<String>> {
        self.list(|input| String::from_utf8(input.bytes()?.to_vec()).ok())
    }

    fn settings(&mut self) -> Option<Settings> {
        Some(Settings { columns: self.names()?, false_rate: f64::from_bits(self.word()?) })
    }

    fn manifest(&mut self) -> Option<Manifest> {
        let (root, settings) = (self.path()?, self.settings()?);
        let segments: Vec<_> = self.list(|input| {
            Some(SegmentRecord {
                id: input.word()?,
                zone_count: input.count()?,
                settings: input.settings()?,
                leaves: input.names()?,
            })
        })?;
        let files = self.list(|input| {
            let (name, size, inode) = (input.path()?, input.word()?, input.word()?);
            let identity = Identity { size, inode, modified: input.word()? as i64, changed: input.word()? as i64 };
            let (segment, zones) = (input.count()?, input.count()?..input.count()?);
            let fits = zones.start <= zones.end && zones.end <= segments.get(segment)?.zone_count;
            fits.then_some((name, FileRecord { identity, segment, zones }))
        })?;
        Some(Manifest { root, settings, segments, files })
    }
}
