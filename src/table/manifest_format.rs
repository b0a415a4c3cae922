//! A manifest as bytes: a note in a segment, which gives it checksums and a version. `docs/file-format.md` has the fields.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use super::manifest::{Automatic, ColumnRecord, FileRecord, Manifest, SchemaRecord, SegmentRecord, Stretch};
use super::storage::Identity;
use crate::advisor::{AdviceOptions, Method};
use crate::error::ensure;
use crate::predicate::ColumnType;
use crate::segment::{MAX_ZONES, Segment, SegmentWriter};
use crate::summary::{IndexKind, SummaryOptions};
use crate::{Error, Result, varint};

const NOTE: &str = "manifest";
/// Each segment has its settings in a note too, so that they outlive a damaged manifest.
const SETTINGS_NOTE: &str = "settings";
const VERSION: u64 = crate::format_version::MANIFEST as u64;
const KINDS: [IndexKind; 3] = [IndexKind::Auto, IndexKind::Cuckoo, IndexKind::Bloom];
const METHODS: [Method; 2] = [Method::Skipping, Method::Correlation];

impl Manifest {
    pub fn encode(&self) -> Result<Vec<u8>> {
        self.to_writer()?.to_bytes()
    }

    pub fn to_writer(&self) -> Result<SegmentWriter> {
        let mut out = Writer::default();
        out.number(VERSION).bytes(self.root.as_os_str().as_bytes()).settings(&self.settings);
        out.list(
            &self.automatic,
            |out, Automatic { options: AdviceOptions { method, max, budget, workload }, due_at }| {
                out.count(*method as usize).list(*max, Writer::count).list(*budget, Writer::number);
                out.list(workload, |out, text| out.bytes(text.as_bytes())).number(*due_at)
            },
        );
        out.list(&self.segments, |out, SegmentRecord { id, zone_count, source_bytes, is_full, settings }| {
            out.number(*id).count(*zone_count).number(*source_bytes).count((*is_full).into()).settings(settings)
        });
        out.list(&self.schemas, |out, schema| {
            out.number(schema.fingerprint).list(
                &schema.columns,
                |out, ColumnRecord { name, column_type, has_filters, is_instant, depth }| {
                    out.bytes(name.as_bytes()).bytes(&column_type.code()).count((*has_filters).into());
                    out.count((*is_instant).into()).count(*depth)
                },
            )
        });
        out.list(&self.files, |out, (name, FileRecord { identity, schema, parts })| {
            out.bytes(name.as_bytes()).number(identity.size).number(identity.inode);
            out.number(identity.modified as u64).number(identity.changed as u64).count(*schema);
            out.list(parts, |out, part| out.count(part.segment).count(part.zones.start).count(part.zones.end))
        });
        let mut segment = SegmentWriter::new(0)?;
        segment.add_note(NOTE, &out.0).map(|()| segment)
    }

    pub fn decode(segment: &Segment) -> Result<Self> {
        let senseless = || Error::Damaged("the manifest makes no sense".into());
        let mut input = Reader(segment.note(NOTE)?);
        let version = input.number().ok_or_else(senseless)?;
        ensure!(
            version <= VERSION,
            Unsupported,
            "the manifest has format version {version}, and this release reads up to {VERSION}: upgrade Skipstone"
        );
        input.manifest().filter(|_| input.0.is_empty()).ok_or_else(senseless)
    }
}

pub(super) fn note_settings(segment: &mut SegmentWriter, settings: &SummaryOptions) -> Result<()> {
    segment.add_note(SETTINGS_NOTE, &Writer::default().settings(settings).0)
}

pub(super) fn settings_of(segment: &Segment) -> Option<SummaryOptions> {
    Reader(segment.note(SETTINGS_NOTE).ok()?).settings()
}

#[derive(Default)]
struct Writer(Vec<u8>);

impl Writer {
    fn number(&mut self, number: u64) -> &mut Self {
        varint::write(&mut self.0, number);
        self
    }

    fn count(&mut self, count: usize) -> &mut Self {
        self.number(count as u64)
    }

    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        varint::write_bytes(&mut self.0, bytes);
        self
    }

    fn list<L: IntoIterator<IntoIter: ExactSizeIterator>>(
        &mut self,
        items: L,
        item: impl FnMut(&mut Self, L::Item) -> &mut Self,
    ) -> &mut Self {
        let items = items.into_iter();
        let writer = self.count(items.len());
        items.fold(writer, item)
    }

    fn settings(&mut self, settings: &SummaryOptions) -> &mut Self {
        self.list(&settings.key_columns, |out, name| out.bytes(name.as_bytes())).count(settings.are_names_exact.into());
        self.count(settings.kind as usize).number(settings.false_rate.to_bits()).count(settings.max_values)
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn number(&mut self) -> Option<u64> {
        varint::read(&mut self.0)
    }

    fn count(&mut self) -> Option<usize> {
        self.number()?.try_into().ok()
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        varint::read_bytes(&mut self.0)
    }

    fn text(&mut self) -> Option<String> {
        Some(str::from_utf8(self.bytes()?).ok()?.to_owned())
    }

    /// Nothing is allocated for a count until its items have been read.
    fn list<T, C: FromIterator<T>>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<C> {
        (0..self.count()?).map(|_| item(self)).collect()
    }

    /// A list of at most one item.
    fn optional<T>(&mut self, item: impl FnOnce(&mut Self) -> Option<T>) -> Option<Option<T>> {
        match self.count()? {
            0 => Some(None),
            1 => item(self).map(Some),
            _ => None,
        }
    }

    fn automatic(&mut self) -> Option<Automatic> {
        let (method, max) = (*METHODS.get(self.count()?)?, self.optional(Self::count)?);
        let (budget, workload) = (self.optional(Self::number)?, self.optional(Self::text)?);
        Some(Automatic { options: AdviceOptions { method, max, budget, workload }, due_at: self.number()? })
    }

    fn settings(&mut self) -> Option<SummaryOptions> {
        let settings = SummaryOptions {
            key_columns: self.list(Self::text)?,
            are_names_exact: self.count()? != 0,
            kind: *KINDS.get(self.count()?)?,
            false_rate: f64::from_bits(self.number()?),
            max_values: self.count()?,
        };
        settings.check().is_ok().then_some(settings)
    }

    fn segment(&mut self) -> Option<SegmentRecord> {
        let (id, zone_count, source_bytes) =
            (self.number()?, self.count().filter(|&count| count <= MAX_ZONES)?, self.number()?);
        Some(SegmentRecord { id, zone_count, source_bytes, is_full: self.count()? != 0, settings: self.settings()? })
    }

    fn column(&mut self) -> Option<ColumnRecord> {
        let (name, column_type) = (self.text()?, ColumnType::from_code(self.bytes()?.try_into().ok()?)?);
        Some(ColumnRecord {
            name,
            column_type,
            has_filters: self.count()? != 0,
            is_instant: self.count()? != 0,
            depth: self.count()?,
        })
    }

    fn manifest(&mut self) -> Option<Manifest> {
        let (root, settings) = (OsStr::from_bytes(self.bytes()?).into(), self.settings()?);
        let (automatic, segments): (_, Vec<_>) = (self.optional(Self::automatic)?, self.list(Self::segment)?);
        let schemas: Vec<_> =
            self.list(|input| Some(SchemaRecord { fingerprint: input.number()?, columns: input.list(Self::column)? }))?;
        let stretch = |input: &mut Self| {
            let (segment, zones) = (input.count()?, input.count()?..input.count()?);
            (zones.start <= zones.end && zones.end <= segments.get(segment)?.zone_count)
                .then_some(Stretch { segment, zones })
        };
        let files: Vec<(OsString, FileRecord)> = self.list(|input| {
            let (name, size, inode) = (OsStr::from_bytes(input.bytes()?).into(), input.number()?, input.number()?);
            let identity = Identity { size, inode, modified: input.number()? as i64, changed: input.number()? as i64 };
            let schema = input.count().filter(|&schema| schema < schemas.len())?;
            Some((name, FileRecord { identity, schema, parts: input.list(stretch)? }))
        })?;
        are_distinct(&files).then(|| Manifest {
            root,
            settings,
            automatic,
            segments,
            schemas,
            files: files.into_iter().collect(),
        })
    }
}

/// Whether no file is there twice, and no zone stands for two row groups. A row group takes a byte at least, which
/// keeps what is allocated for a file in proportion to it.
fn are_distinct(files: &[(OsString, FileRecord)]) -> bool {
    let mut parts: Vec<&Stretch> = files.iter().flat_map(|(_, file)| &file.parts).collect();
    parts.sort_unstable_by_key(|part| (part.segment, part.zones.start, part.zones.end));
    files.is_sorted_by(|(a, _), (b, _)| a < b)
        && parts.is_sorted_by(|a, b| a.segment < b.segment || a.zones.end <= b.zones.start)
        && files.iter().all(|(_, file)| file.row_group_count() as u64 <= file.identity.size)
}
