//! Key layouts that hold raw pointers.

use std::marker::PhantomData;

/// A string as DuckDB keeps it in a vector: a length, then up to 12 bytes in place, or 4 bytes and a pointer.
#[derive(Clone, Copy, Debug, zerocopy::Immutable, zerocopy::IntoBytes)]
#[repr(transparent)]
pub struct DuckDbString<'a>([u8; 16], PhantomData<&'a [u8]>);

impl<'a> DuckDbString<'a> {
    /// Borrows `bytes`, unless they are 4 GiB or longer.
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        let mut fields = [0; 16];
        fields[..4].copy_from_slice(&u32::try_from(bytes.len()).ok()?.to_le_bytes());
        if bytes.len() <= super::INLINE_BYTES {
            fields[4..][..bytes.len()].copy_from_slice(bytes);
        } else {
            fields[4..8].copy_from_slice(&bytes[..4]);
            fields[8..].copy_from_slice(&(bytes.as_ptr().expose_provenance() as u64).to_le_bytes());
        }
        Some(Self(fields, PhantomData))
    }

    /// The string, unless its pointer is null. Never called on a null key, whose fields may be anything.
    #[inline(always)]
    pub(super) fn bytes(&self) -> Option<&[u8]> {
        let fields = u128::from_le_bytes(self.0);
        let len = fields as u32 as usize;
        let pointed = std::ptr::with_exposed_provenance((fields >> 64) as usize);
        let start = std::hint::select_unpredictable(len <= super::INLINE_BYTES, self.0[4..].as_ptr(), pointed);
        // SAFETY: a short string lies in `self`. A long one is borrowed for `'a`, by `new` or by the C caller.
        (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start, len) })
    }
}

/// The data buffers of a string-view array that arrived through the C ABI.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ForeignBuffers<'a> {
    starts: &'a [*const u8],
    lens: &'a [[u8; 8]],
}

// SAFETY: the pointers stand for shared borrows of bytes.
unsafe impl Send for ForeignBuffers<'_> {}
// SAFETY: as above.
unsafe impl Sync for ForeignBuffers<'_> {}

impl<'a> ForeignBuffers<'a> {
    /// # Safety
    ///
    /// Each start is null, or points at as many bytes as its 64-bit length says, unchanged for `'a`.
    pub unsafe fn new(starts: &'a [*const u8], lens: &'a [[u8; 8]]) -> Self {
        Self { starts, lens }
    }

    #[inline(always)]
    pub(super) fn get(self, number: usize) -> Option<&'a [u8]> {
        let (start, len) = (*self.starts.get(number)?, i64::from_le_bytes(*self.lens.get(number)?));
        // SAFETY: promised to `new`.
        (!start.is_null() && len >= 0).then(|| unsafe { std::slice::from_raw_parts(start, len as usize) })
    }
}
