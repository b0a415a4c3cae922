//! Bloom filters: making, batches and measures.

use super::arguments::*;
use super::keys::answer_maybe;
use super::{SKS_OK, guard, guard_change, sks_error, sks_keys, sks_status};
use crate::bloom::{BloomFilter, BloomView, DEFAULT_FALSE_RATE, Layout, check_false_rate};
use crate::{Error, Result, bits};

/// Blocks of eight 64-bit lanes, one cache line each. The default: smaller at the same false rate, and faster.
pub const SKS_BLOOM_CACHE_LINE: u32 = 0;
/// Parquet's split-block filter with XXH64, bit for bit.
pub const SKS_BLOOM_PARQUET: u32 = 1;

/// A blocked Bloom filter.
pub struct sks_bloom(Blocks);

/// With a fixed layout, both variants keep their fields at the same offsets and a probe need not ask which it has.
#[repr(C)]
enum Blocks {
    Owned(BloomFilter),
    /// The C caller keeps the bytes alive.
    Viewed(BloomView<'static>),
}

/// Options for sks_bloom_new.
#[derive(Default)]
#[repr(C)]
pub struct sks_bloom_options {
    /// `sizeof(sks_bloom_options)`.
    pub struct_size: usize,
    /// How many distinct keys the false rate holds for. Default 1,024.
    pub expected_keys: u64,
    /// The chance of "maybe" for an absent key: at least 1e-7, and below 1. Default 0.01.
    pub false_rate: f64,
    /// One of SKS_BLOOM_*.
    pub layout: u32,
    /// If not zero, the exact size in blocks, up to 2^30, in place of the one for `expected_keys`.
    pub block_count: u32,
}

// SAFETY: it has no padding, and no field with invalid values.
unsafe impl Extensible for sks_bloom_options {
    const FIRST_SIZE: usize = size_of::<usize>() + 24;
}

/// What sks_bloom_describe reports.
#[derive(Default)]
#[repr(C)]
pub struct sks_bloom_info {
    /// The caller sets it to `sizeof(sks_bloom_info)`.
    pub struct_size: usize,
    /// One of SKS_BLOOM_*.
    pub layout: u32,
    /// 1 if an insert or union has failed, and otherwise 0.
    pub poisoned: u32,
    /// How many blocks there are.
    pub block_count: u64,
    /// How many bits are set.
    pub bits_set: u64,
    /// About how many distinct keys were inserted. Infinite once every bit is set.
    pub estimated_keys: f64,
    /// The chance of "maybe" for an absent key.
    pub false_rate: f64,
}

// SAFETY: it has no padding, and no field with invalid values.
unsafe impl Extensible for sks_bloom_info {
    const FIRST_SIZE: usize = size_of::<usize>() + 40;
}

impl From<BloomFilter> for sks_bloom {
    fn from(filter: BloomFilter) -> Self {
        Self(Blocks::Owned(filter))
    }
}

impl From<BloomView<'static>> for sks_bloom {
    fn from(view: BloomView<'static>) -> Self {
        Self(Blocks::Viewed(view))
    }
}

impl sks_bloom {
    #[inline(always)]
    pub(super) fn view(&self) -> BloomView<'_> {
        match &self.0 {
            Blocks::Owned(filter) => filter.view(),
            Blocks::Viewed(view) => *view,
        }
    }

    #[inline(always)]
    pub(super) fn as_owned(&mut self) -> Option<&mut BloomFilter> {
        match &mut self.0 {
            Blocks::Owned(filter) => Some(filter),
            Blocks::Viewed(_) => None,
        }
    }

    #[inline(always)]
    pub(super) fn owned(&mut self) -> Result<&mut BloomFilter> {
        self.as_owned()
            .ok_or_else(|| Error::Invalid("a view cannot be changed: sks_bloom_load makes a copy that can".into()))
    }

    /// # Safety
    ///
    /// Both pointers are NULL or valid.
    #[inline(always)]
    pub(super) unsafe fn change(
        bloom: *mut Self,
        error: *mut sks_error,
        change: impl FnOnce(&mut BloomFilter) -> Result<()>,
    ) -> sks_status {
        let poison = |handle: &mut Self| match &mut handle.0 {
            Blocks::Owned(filter) => filter.poison(),
            Blocks::Viewed(view) => view.poison(),
        };
        // SAFETY: the caller's promise.
        unsafe {
            guard_change(
                (bloom, "bloom"),
                error,
                poison,
                #[inline(always)]
                |handle| change(handle.owned()?),
            )
        }
    }
}

pub(super) fn read_layout(layout: u32) -> Result<Layout> {
    Layout::from_code(layout).map_err(|unknown| Error::Invalid(unknown.to_string()))
}

/// Makes an empty filter. `options` may be NULL.
///
/// Ownership: free `*out` with sks_bloom_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_new(
    options: *const sks_bloom_options,
    out: *mut *mut sks_bloom,
    error: *mut sks_error,
) -> sks_status {
    let make = |options: sks_bloom_options| {
        let (layout, false_rate) = (read_layout(options.layout)?, or_default(options.false_rate, DEFAULT_FALSE_RATE));
        check_false_rate(false_rate)?;
        match options.block_count {
            0 => BloomFilter::new(layout, or_default(options.expected_keys, 1024), false_rate),
            block_count => BloomFilter::with_block_count(layout, block_count as usize),
        }
    };
    // SAFETY: the header's contract.
    unsafe { guard(error, || create(out, || Ok(make(read_options(options)?)?.into()))) }
}

/// Inserts every key that is not null. The first keys fix the filter's class, and keys of another class are
/// SKS_ERR_MISMATCH. Any failure poisons the filter: from then on it answers "maybe" and cannot be saved.
///
/// Ownership: `keys` is borrowed for the call. Threads: needs `bloom` to itself; see sks_bloom_share.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_insert(
    bloom: *mut sks_bloom,
    keys: *const sks_keys,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        sks_bloom::change(
            bloom,
            error,
            #[inline(always)]
            |filter| {
                sks_keys::with(
                    keys,
                    #[inline(always)]
                    |keys| filter.insert(keys),
                )
            },
        )
    }
}

/// Writes `(keys->count + 7) / 8` bytes: a bit per key, lowest first, set if the key may be present and clear if it is
/// absent or null. On failure every key's bit is set. Allocates nothing.
///
/// Ownership: everything is borrowed for the call. Threads: any, while none changes `bloom`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_probe(
    bloom: *const sks_bloom,
    keys: *const sks_keys,
    maybe_bits: *mut u8,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        let status = guard(
            error,
            #[inline(always)]
            || {
                sks_keys::with(
                    keys,
                    #[inline(always)]
                    |keys| {
                        borrow(bloom, "bloom")?
                            .view()
                            .probe(keys, slice_mut(maybe_bits, keys.len().div_ceil(8), "maybe_bits")?)
                    },
                )
            },
        );
        if status != SKS_OK {
            answer_maybe(maybe_bits, sks_keys::answer_count(keys));
        }
        status
    }
}

/// As sks_bloom_probe, but writes the positions of the keys that may be present, in order, and their number.
/// `selection` needs room for `keys->count` entries, any of which may be overwritten. On failure every key is selected.
///
/// Ownership: everything is borrowed for the call. Threads: any, while none changes `bloom`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_select(
    bloom: *const sks_bloom,
    keys: *const sks_keys,
    selection: *mut u32,
    selected: *mut usize,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        let status = guard(error, || {
            let (view, selected) = (borrow(bloom, "bloom")?.view(), borrow_mut(selected, "selected")?);
            *selected = sks_keys::with(keys, |keys| view.select(keys, slice_mut(selection, keys.len(), "selection")?))?;
            Ok(())
        });
        if status != SKS_OK {
            let all = slice_mut(selection, sks_keys::answer_count(keys), "").unwrap_or_default();
            bits::select_all(all, all.len());
            if let Some(selected) = selected.as_mut() {
                *selected = all.len();
            }
        }
        status
    }
}

/// Adds the keys of `from`, which has the same layout and class, and as many blocks as `into` or a multiple of that.
/// Any failure poisons `into`.
///
/// Ownership: `from` is borrowed for the call. Threads: needs `into` to itself, and none may change `from`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_union(
    into: *mut sks_bloom,
    from: *const sks_bloom,
    error: *mut sks_error,
) -> sks_status {
    let itself = std::ptr::eq(into, from);
    // SAFETY: the header's contract. `from` is not borrowed when it is `into`.
    unsafe {
        sks_bloom::change(
            into,
            error,
            |filter| if itself { Ok(()) } else { filter.union(&borrow(from, "from")?.view()) },
        )
    }
}

/// Makes a filter of the same keys in `1 / factor` of the blocks. `factor` divides the block count; 1 makes a copy.
///
/// Ownership: free `*out` with sks_bloom_free. Threads: any, while none changes `bloom`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_fold(
    bloom: *const sks_bloom,
    factor: usize,
    out: *mut *mut sks_bloom,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { guard(error, || create(out, || Ok(borrow(bloom, "bloom")?.view().fold(factor)?.into()))) }
}

/// Reads the whole filter to fill in `info`, whose `struct_size` the caller has set.
///
/// Ownership: everything is borrowed for the call. Threads: any, while none changes `bloom`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_describe(
    bloom: *const sks_bloom,
    info: *mut sks_bloom_info,
    error: *mut sks_error,
) -> sks_status {
    let describe = |view: BloomView| {
        let stats = view.stats();
        sks_bloom_info {
            struct_size: 0,
            layout: view.layout() as u32,
            poisoned: view.is_poisoned().into(),
            block_count: view.block_count() as u64,
            bits_set: stats.bits_set,
            estimated_keys: stats.estimated_keys,
            false_rate: stats.false_rate,
        }
    };
    // SAFETY: the header's contract.
    unsafe { guard(error, || write_report(info, "info", &describe(borrow(bloom, "bloom")?.view()))) }
}

/// The size of the filter's blocks in bytes, or 0 for NULL.
///
/// Ownership: `bloom` is borrowed for the call. Threads: any, while none changes `bloom`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_byte_size(bloom: *const sks_bloom) -> usize {
    // SAFETY: the header's contract.
    unsafe { bloom.as_ref() }.map_or(0, |bloom| bloom.view().bitset().len())
}

/// Frees a filter or a view. NULL is ignored.
///
/// Ownership: takes `bloom`. Threads: needs `bloom` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_bloom_free(bloom: *mut sks_bloom) {
    // SAFETY: the header's contract.
    unsafe { destroy(bloom) }
}
