//! The version of each stored format that this release writes. `docs/file-format.md` has the formats.

pub(crate) const BLOOM: u16 = 1;
pub(crate) const ADAPTIVE: u16 = 1;
pub(crate) const CUCKOO: u16 = 1;
pub(crate) const MINMAX: u16 = 1;
/// The major version.
pub(crate) const SEGMENT: u16 = 1;
pub(crate) const MANIFEST: u16 = 1;
