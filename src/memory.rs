//! Zeroed, cache-line-aligned memory whose allocation may fail.

use std::alloc::{self, Layout};
use std::ffi::c_void;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::OnceLock;

use memmap2::MmapMut;
use zerocopy::FromZeros;

use crate::error::ensure;
use crate::{Error, Result};

pub(crate) const CACHE_LINE: usize = 64;
pub(crate) const HUGE_PAGE: usize = 2 << 20;

/// A host's own allocator, which lets it count and limit the memory of filters.
pub(crate) struct HostAllocator {
    pub allocate_zeroed: unsafe extern "C" fn(usize) -> *mut c_void,
    pub release: unsafe extern "C" fn(*mut c_void),
}

static HOST_ALLOCATOR: OnceLock<HostAllocator> = OnceLock::new();

impl HostAllocator {
    /// Takes every later [`AlignedBytes`] from this allocator.
    ///
    /// # Safety
    ///
    /// The functions behave as `calloc` and `free` do, for as long as the library is used.
    pub unsafe fn install(self) -> Result<()> {
        ensure!(HOST_ALLOCATOR.set(self).is_ok(), Invalid, "an allocator has been set already");
        Ok(())
    }
}

/// An owned run of bytes that starts on a cache line.
///
/// Large runs are mapped on huge pages: random probes would otherwise miss the TLB as well as the cache.
#[repr(C)]
pub struct AlignedBytes {
    start: NonNull<u8>,
    len: usize,
    source: Source,
}

enum Source {
    Heap,
    Mapping { _unmapped_on_drop: MmapMut },
    Host { block: NonNull<u8> },
}

// SAFETY: the bytes are owned, and reached only through `&self` and `&mut self`.
unsafe impl Send for AlignedBytes {}
// SAFETY: as above.
unsafe impl Sync for AlignedBytes {}

impl AlignedBytes {
    pub(crate) fn zeroed(len: usize) -> Result<Self> {
        let allocated = match HOST_ALLOCATOR.get() {
            Some(host) => Self::from_host(host, len),
            None if len < HUGE_PAGE => Self::on_heap(len),
            None => Self::on_huge_pages(len),
        };
        allocated.ok_or(Error::OutOfMemory(len as u64))
    }

    pub(crate) fn copy_of(bytes: &[u8]) -> Result<Self> {
        let mut copy = Self::zeroed(bytes.len())?;
        copy.copy_from_slice(bytes);
        Ok(copy)
    }

    fn from_host(host: &HostAllocator, len: usize) -> Option<Self> {
        // Spare bytes can push a block into the host's next size class, so a block without any is tried first.
        for spare in [0, CACHE_LINE - 1] {
            // SAFETY: promised to `install`.
            let block = NonNull::new(unsafe { (host.allocate_zeroed)(len.max(1).checked_add(spare)?) })?.cast::<u8>();
            let skipped = block.addr().get().wrapping_neg() % CACHE_LINE;
            if skipped <= spare {
                // SAFETY: the block has that many bytes more than the run.
                return Some(Self { start: unsafe { block.add(skipped) }, len, source: Source::Host { block } });
            }
            // SAFETY: the host has just allocated it.
            unsafe { (host.release)(block.as_ptr().cast()) };
        }
        None
    }

    fn on_heap(len: usize) -> Option<Self> {
        // SAFETY: the layout's size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc_zeroed(Self::heap_layout(len)) })?;
        Some(Self { start, len, source: Source::Heap })
    }

    fn heap_layout(len: usize) -> Layout {
        Layout::from_size_align(len.max(1), CACHE_LINE).expect("heap runs are small")
    }

    fn on_huge_pages(len: usize) -> Option<Self> {
        // The spare page lets the run start on a huge page. What stays untouched is never backed.
        let mut mapping = MmapMut::map_anon(len.checked_add(HUGE_PAGE)?).ok()?;
        let skipped = mapping.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
        // Only advice: a kernel without huge pages gives ordinary ones.
        #[cfg(target_os = "linux")]
        let _ = mapping.advise_range(memmap2::Advice::HugePage, skipped, len);
        let start = NonNull::from(&mut mapping[skipped..]).cast();
        Some(Self { start, len, source: Source::Mapping { _unmapped_on_drop: mapping } })
    }
}

impl Drop for AlignedBytes {
    fn drop(&mut self) {
        match (&self.source, HOST_ALLOCATOR.get()) {
            // SAFETY: `on_heap` allocated `start` with this layout.
            (Source::Heap, _) => unsafe { alloc::dealloc(self.start.as_ptr(), Self::heap_layout(self.len)) },
            // SAFETY: the block is from this allocator, which is never replaced.
            (Source::Host { block }, Some(host)) => unsafe { (host.release)(block.as_ptr().cast()) },
            _ => {}
        }
    }
}

impl Deref for AlignedBytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // SAFETY: `start` points at `len` initialised bytes that `self` owns.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl DerefMut for AlignedBytes {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as in `deref`, and `self` is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

/// Makes room for `additional` more items, or fails without aborting.
pub(crate) fn reserve<T>(items: &mut Vec<T>, additional: usize) -> Result<()> {
    items
        .try_reserve(additional)
        .map_err(|_| Error::OutOfMemory((additional as u64).saturating_mul(size_of::<T>() as u64)))
}

/// As [`Iterator::collect`], but fails without aborting.
pub(crate) fn collect<T>(items: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
    let mut all = Vec::new();
    for item in items {
        reserve(&mut all, 1)?;
        all.push(item);
    }
    Ok(all)
}

/// `len` zero bytes, or a failure that does not abort.
pub(crate) fn zeroed_vec(len: usize) -> Result<Vec<u8>> {
    u8::new_vec_zeroed(len).map_err(|_| Error::OutOfMemory(len as u64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_of_any_size_are_aligned_and_zero() {
        for len in [0, 1, 64, HUGE_PAGE - 1, HUGE_PAGE, 3 * HUGE_PAGE + 5] {
            let bytes = AlignedBytes::zeroed(len).unwrap();
            assert_eq!((bytes.len(), bytes.as_ptr().addr() % CACHE_LINE), (len, 0));
            assert!(bytes.iter().all(|&byte| byte == 0));
        }
    }

    #[test]
    fn an_impossible_size_is_an_error() {
        assert!(matches!(AlignedBytes::zeroed(usize::MAX / 4), Err(Error::OutOfMemory(_))));
    }
}
