//! What precedes a stored filter's buckets: our header, or RedisBloom's. `docs/file-format.md` has the fields.

use std::ops::Deref;

use zerocopy::little_endian::{U16, U32, U64};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::geometry::Geometry;
use super::overflow::Overflow;
use super::{Cuckoo, CuckooInfo, CuckooOptions, Layout, Table};
use crate::envelope::Envelope;
use crate::error::{ensure, fail};
use crate::keys::{Domain, KeyClass, Unit};
use crate::{Backend, Error, Result, memory};

const ENVELOPE: Envelope = Envelope { name: "cuckoo filter", magic: *b"SKCF", version: crate::format_version::CUCKOO };

pub(super) const HEADER_LEN: usize = Envelope::body_offset::<Header>();

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Header {
    layout: u8,
    class: [u8; 3],
    fingerprint_bits: u8,
    reserved: u8,
    shared: SharedFields,
    reserved_too: [u8; 2],
    max_bytes: U64,
    overflow_bytes: U64,
    body_checksum: U32,
    padding: [u8; 52],
}

/// The whole of RedisBloom's header, and part of ours.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct SharedFields {
    items: U64,
    first_buckets: U64,
    deletes: U64,
    table_count: U64,
    bucket_size: U16,
    max_kicks: U16,
    expansion: U16,
}

impl<S: Deref<Target = [u8]>> Cuckoo<S> {
    fn shared_fields(&self) -> SharedFields {
        SharedFields {
            items: self.items.into(),
            first_buckets: self.tables[0].geometry.bucket_count().into(),
            deletes: self.deletes.into(),
            table_count: (self.tables.len() as u64).into(),
            bucket_size: (self.options.bucket_size as u16).into(),
            max_kicks: (self.options.max_kicks as u16).into(),
            expansion: (self.options.expansion as u16).into(),
        }
    }

    /// It reads the whole filter, for the checksum.
    pub(super) fn header(&self) -> Vec<u8> {
        let header = Header {
            layout: self.options.layout as u8,
            class: KeyClass::encode(self.class),
            fingerprint_bits: self.options.fingerprint_bits as u8,
            shared: self.shared_fields(),
            max_bytes: self.options.max_bytes.into(),
            overflow_bytes: (self.overflow.as_bytes().len() as u64).into(),
            body_checksum: checksum(self.regions()).into(),
            ..Header::new_zeroed()
        };
        let mut bytes = vec![0; HEADER_LEN];
        ENVELOPE.seal(&header, &mut bytes, 0);
        bytes
    }

    pub(super) fn redis_header(&self) -> Vec<u8> {
        self.shared_fields().as_bytes().to_vec()
    }
}

fn checksum<'a>(regions: impl Iterator<Item = &'a [u8]>) -> u32 {
    let mut checksum = crc32fast::Hasher::new();
    regions.for_each(|region| checksum.update(region));
    checksum.finalize()
}

/// A checked header: everything about a stored filter but its body.
pub(super) struct Plan {
    pub options: CuckooOptions,
    class: Option<KeyClass>,
    items: u64,
    deletes: u64,
    geometries: Vec<Geometry>,
    overflow_bytes: u64,
    /// RedisBloom has none.
    body_checksum: Option<u32>,
}

fn impossible(what: &str) -> Error {
    Error::Damaged(format!("the cuckoo filter's header has an impossible {what}"))
}

impl Plan {
    /// Reads either header.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        match SharedFields::read_from_bytes(bytes) {
            Ok(fields) => {
                let class = Some(KeyClass::new(Domain::RedisBytes, Unit::Plain));
                Ok(Self { class, ..Self::of(CuckooOptions::of(Layout::Redis), fields, 0)? })
            }
            Err(_) => Self::read_ours(bytes),
        }
    }

    pub fn read_ours(bytes: &[u8]) -> Result<Self> {
        let (header, rest) = ENVELOPE.open::<Header>(bytes)?;
        let (layout, class) = (Layout::from_code(header.layout.into())?, KeyClass::decode(header.class)?);
        if !rest.is_empty() || class.is_some_and(|class| class.domain().hashing() != layout.hashing()) {
            return Err(impossible("length or class of key"));
        }
        let (fingerprint_bits, max_bytes) = (header.fingerprint_bits.into(), header.max_bytes.get());
        let options = CuckooOptions { fingerprint_bits, max_bytes, ..CuckooOptions::of(layout) };
        let plan = Self::of(options, header.shared, header.overflow_bytes.get())?;
        Ok(Self { class, body_checksum: Some(header.body_checksum.get()), ..plan })
    }

    fn of(options: CuckooOptions, fields: SharedFields, overflow_bytes: u64) -> Result<Self> {
        let [bucket_size, max_kicks, expansion] =
            [fields.bucket_size, fields.max_kicks, fields.expansion].map(|field| field.get().into());
        let options = CuckooOptions { bucket_size, max_kicks, expansion, ..options };
        // An expansion that is not a power of two would lose keys on a delete.
        if options.checked().ok() != Some(options) {
            return Err(impossible("bucket size, fingerprint, kick limit, expansion or cap"));
        }
        let first =
            Geometry::with_buckets(options, fields.first_buckets.get()).ok_or_else(|| impossible("bucket count"))?;
        let count = fields.table_count.get();
        let all =
            std::iter::successors(Some(first), |geometry| geometry.grown(expansion)).take(options.layout.max_tables());
        let geometries = memory::collect(all.take(count.try_into().unwrap_or(usize::MAX)))?;
        if count == 0 || geometries.len() as u64 != count {
            return Err(impossible("number of sub-filters"));
        }
        if !Overflow::<()>::is_valid_size(overflow_bytes) || (overflow_bytes != 0 && options.layout == Layout::Redis) {
            return Err(impossible("overflow table"));
        }
        let (items, deletes) = (fields.items.get(), fields.deletes.get());
        let plan = Self { options, class: None, items, deletes, geometries, overflow_bytes, body_checksum: None };
        if plan.body_len() > options.max_bytes {
            return Err(impossible("size"));
        }
        Ok(plan)
    }

    /// The size of each sub-filter, and of the overflow table if there is one.
    pub fn region_lens(&self) -> impl Iterator<Item = u64> {
        self.geometries
            .iter()
            .map(|geometry| geometry.byte_size())
            .chain(Some(self.overflow_bytes).filter(|&len| len != 0))
    }

    pub fn body_len(&self) -> u64 {
        self.region_lens().fold(0, u64::saturating_add)
    }

    pub fn info(&self) -> CuckooInfo {
        let (first, sub_filters) = (self.geometries[0], self.geometries.len());
        CuckooInfo::new(self.options, first, sub_filters, self.items, self.deletes, self.body_len())
    }

    /// The filter, from regions of the planned sizes.
    pub fn assemble<S: Deref<Target = [u8]>>(
        &self,
        regions: Vec<S>,
        table: impl Fn(Geometry, S) -> Table<S>,
    ) -> Result<Cuckoo<S>> {
        let Self { options, class, items, deletes, ref geometries, body_checksum, .. } = *self;
        let intact = body_checksum.is_none_or(|expected| expected == checksum(regions.iter().map(Deref::deref)));
        ensure!(
            intact,
            Damaged,
            "the cuckoo filter is damaged, or changed while it was dumped: its checksum does not match"
        );
        let mut regions = regions.into_iter();
        let tables =
            memory::collect(geometries.iter().zip(&mut regions).map(|(&geometry, bytes)| table(geometry, bytes)))?;
        let Some(overflow) = regions.next().map_or(Some(Overflow::EMPTY), Overflow::from_bytes) else {
            fail!(Damaged, "the cuckoo filter's overflow table makes no sense");
        };
        Ok(Cuckoo { options, class, tables, overflow, items, deletes, backend: Backend::active() })
    }
}
