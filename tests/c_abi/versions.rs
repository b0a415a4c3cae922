//! The version calls against the package, and against the bytes that are really written.

use std::ffi::CStr;

use arrow_schema::DataType;
use skipstone::bloom::{AdaptiveBloom, BloomFilter, Layout};
use skipstone::cuckoo::CuckooFilter;
use skipstone::ffi::*;
use skipstone::order::MinMax;
use skipstone::segment::SegmentWriter;

#[test]
fn the_header_and_the_library_have_the_packages_version() {
    let version = env!("CARGO_PKG_VERSION");
    assert_eq!(format!("{SKS_VERSION_MAJOR}.{SKS_VERSION_MINOR}.{SKS_VERSION_PATCH}"), version);
    // SAFETY: the string is static.
    assert_eq!(unsafe { CStr::from_ptr(sks_version()) }.to_str(), Ok(version));
    assert_eq!(sks_version_number(), SKS_VERSION_NUMBER);
}

#[test]
fn each_format_is_written_in_the_version_that_is_reported() -> skipstone::Result<()> {
    for (format, bytes) in [
        (SKS_FORMAT_BLOOM, BloomFilter::new(Layout::CacheLine, 1, 0.01)?.serialize()?),
        (SKS_FORMAT_ADAPTIVE, AdaptiveBloom::new(Default::default())?.serialize()?),
        (SKS_FORMAT_CUCKOO, CuckooFilter::new(8, Default::default())?.serialize()?),
        (SKS_FORMAT_MINMAX, MinMax::new(&DataType::Int64, Default::default())?.serialize()?),
        (SKS_FORMAT_SEGMENT, SegmentWriter::new(1)?.to_bytes()?),
    ] {
        assert_eq!(sks_format_version(format), u32::from_le_bytes([bytes[8], bytes[9], 0, 0]), "format {format}");
    }
    assert_eq!([0, u32::MAX].map(|unknown| sks_format_version(unknown)), [0, 0]);
    assert_eq!(sks_format_version(SKS_FORMAT_MANIFEST) != 0, cfg!(feature = "parquet"));
    Ok(())
}

#[cfg(feature = "parquet")]
#[test]
fn the_manifest_is_written_in_the_version_that_is_reported() -> skipstone::Result<()> {
    let (data, index) = (tempfile::tempdir()?, tempfile::tempdir()?);
    skipstone::table::Table::locate(&data, Some(index.path()))?.index(&Default::default(), drop)?;
    let manifest = skipstone::segment::Segment::open(index.path().join("skipstone.manifest"))?;
    assert_eq!(sks_format_version(SKS_FORMAT_MANIFEST), u32::from(manifest.note("manifest")?[0]));
    Ok(())
}
