//! Cuckoo filters: making, batches and measures.

use super::arguments::*;
use super::keys::answer_maybe;
use super::{SKS_OK, guard, sks_error, sks_keys, sks_status};
use crate::cuckoo::{CuckooFilter, CuckooInfo, CuckooOptions, CuckooView, Layout, Outcome};
use crate::error::fail;
use crate::keys::Keys;
use crate::{Error, Result};

/// Our own layout, and the default: any capacity, a bounded false rate, and any number of copies of a key.
pub const SKS_CUCKOO_NATIVE: u32 = 0;
/// RedisBloom's layout, byte for byte, without those guarantees. Keys are byte strings.
pub const SKS_CUCKOO_REDIS: u32 = 1;

/// As `expansion`: the filter never grows.
pub const SKS_CUCKOO_NO_GROWTH: u32 = 4_294_967_295;

/// The key was not added: it is null, or there was no room.
pub const SKS_CUCKOO_NOT_ADDED: u8 = 0;
/// The key was added.
pub const SKS_CUCKOO_ADDED: u8 = 1;
/// The key was not added, because it seems to be there. That may be a false answer, so do not delete it on this account.
pub const SKS_CUCKOO_PRESENT: u8 = 2;

/// A cuckoo filter, which grows and from which keys can be deleted. Its bytes depend only on the sequence of
/// operations, whatever the batching.
pub struct sks_cuckoo(pub(super) Handle);

pub(super) enum Handle {
    Owned(CuckooFilter),
    /// The C caller keeps the bytes alive.
    Viewed(CuckooView<'static>),
}

/// Evaluates `$body` with `$filter` borrowing whichever kind of filter a handle has.
macro_rules! reading {
    ($handle:expr, $filter:ident => $body:expr) => {
        match &$handle.0 {
            $crate::ffi::cuckoo::Handle::Owned($filter) => $body,
            $crate::ffi::cuckoo::Handle::Viewed($filter) => $body,
        }
    };
}

pub(super) use reading;

impl sks_cuckoo {
    #[inline(always)]
    pub(super) fn owned(&mut self) -> Result<&mut CuckooFilter> {
        match &mut self.0 {
            Handle::Owned(filter) => Ok(filter),
            Handle::Viewed(_) => fail!(Invalid, "a view cannot be changed: sks_cuckoo_load makes a copy that can"),
        }
    }
}

/// Options for sks_cuckoo_new. Where the layouts' defaults differ, RedisBloom's is in brackets.
#[derive(Default)]
#[repr(C)]
pub struct sks_cuckoo_options {
    /// `sizeof(sks_cuckoo_options)`.
    pub struct_size: usize,
    /// How many keys the filter holds before it grows. Default 1,024.
    pub capacity: u64,
    /// An insert that needs more memory than this is refused. Default, and at most, 64 GiB.
    pub max_bytes: u64,
    /// SKS_CUCKOO_NATIVE or SKS_CUCKOO_REDIS.
    pub layout: u32,
    /// Fingerprints in a bucket, from 1 to 255. Default 4 (2).
    pub bucket_size: u32,
    /// 8, 16 or 32. Default 16 (only 8).
    pub fingerprint_bits: u32,
    /// How many fingerprints one insert may move, from 1 to 65,535. Default 500 (20).
    pub max_kicks: u32,
    /// How many times larger each sub-filter is than the last, up to 32,768 and rounded up to a power of two, or
    /// SKS_CUCKOO_NO_GROWTH. Default 2 (1).
    pub expansion: u32,
    /// Must be zero.
    pub reserved: u32,
}

// SAFETY: it has no padding, and no field with invalid values.
unsafe impl Extensible for sks_cuckoo_options {
    const FIRST_SIZE: usize = size_of::<usize>() + 40;
}

/// What sks_cuckoo_describe reports.
#[derive(Default)]
#[repr(C)]
pub struct sks_cuckoo_info {
    /// The caller sets it to `sizeof(sks_cuckoo_info)`.
    pub struct_size: usize,
    /// Adds less deletes.
    pub items: u64,
    /// Deletes since the last compaction.
    pub deletes: u64,
    /// The buckets of the first sub-filter.
    pub first_buckets: u64,
    /// As sks_cuckoo_byte_size.
    pub bytes: u64,
    /// As in sks_cuckoo_options.
    pub max_bytes: u64,
    /// The chance of "maybe" for an absent key is at most this, until the filter next grows.
    pub false_rate_bound: f64,
    /// How many sub-filters there are.
    pub sub_filters: u32,
    /// As in sks_cuckoo_options.
    pub layout: u32,
    /// As in sks_cuckoo_options.
    pub bucket_size: u32,
    /// As in sks_cuckoo_options.
    pub fingerprint_bits: u32,
    /// As in sks_cuckoo_options.
    pub max_kicks: u32,
    /// As in sks_cuckoo_options, after rounding.
    pub expansion: u32,
}

// SAFETY: it has no padding, and no field with invalid values.
unsafe impl Extensible for sks_cuckoo_info {
    const FIRST_SIZE: usize = size_of::<usize>() + 72;
}

/// Makes an empty filter. `options` may be NULL.
///
/// Ownership: free `*out` with sks_cuckoo_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_new(
    options: *const sks_cuckoo_options,
    out: *mut *mut sks_cuckoo,
    error: *mut sks_error,
) -> sks_status {
    let make = |given: sks_cuckoo_options| {
        check_reserved(given.reserved)?;
        let layout = Layout::from_code(given.layout).map_err(|unknown| Error::Invalid(unknown.to_string()))?;
        let defaults = CuckooOptions::of(layout);
        let options = CuckooOptions {
            layout,
            bucket_size: or_default(given.bucket_size, defaults.bucket_size),
            fingerprint_bits: or_default(given.fingerprint_bits, defaults.fingerprint_bits),
            max_kicks: or_default(given.max_kicks, defaults.max_kicks),
            expansion: if given.expansion == SKS_CUCKOO_NO_GROWTH {
                0
            } else {
                or_default(given.expansion, defaults.expansion)
            },
            max_bytes: or_default(given.max_bytes, defaults.max_bytes),
        };
        Ok(sks_cuckoo(Handle::Owned(CuckooFilter::new(or_default(given.capacity, 1024), options)?)))
    };
    // SAFETY: the header's contract.
    unsafe { guard(error, || create(out, || make(read_options(options)?))) }
}

/// # Safety
///
/// The pointers are NULL or valid, and `done_bits` has a bit for each key.
unsafe fn update(
    (cuckoo, keys, done_bits): (*mut sks_cuckoo, *const sks_keys, *mut u8),
    error: *mut sks_error,
    change: fn(&mut CuckooFilter, &Keys, Option<&mut [u8]>) -> Result<()>,
) -> sks_status {
    // SAFETY: the caller's promise.
    unsafe {
        guard(error, || {
            let mut done = slice_mut(done_bits, sks_keys::answer_count(keys).div_ceil(8), "").ok();
            done.iter_mut().for_each(|done| done.fill(0));
            sks_keys::with(keys, |keys| change(borrow_mut(cuckoo, "cuckoo")?.owned()?, keys, done))
        })
    }
}

/// Adds every key that is not null, also one that is there already. `done_bits` may be NULL; otherwise it gets
/// `(keys->count + 7) / 8` bytes, with a set bit for each key that was added, whatever the status. A key for which there
/// is no room changes nothing, and the others are still added: the status is then SKS_ERR_FULL.
///
/// Ownership: everything is borrowed for the call. Threads: needs `cuckoo` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_insert(
    cuckoo: *mut sks_cuckoo,
    keys: *const sks_keys,
    done_bits: *mut u8,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { update((cuckoo, keys, done_bits), error, CuckooFilter::insert) }
}

/// As sks_cuckoo_insert, but passes over the keys that seem to be there. `outcomes` gets one of SKS_CUCKOO_ADDED,
/// SKS_CUCKOO_PRESENT and SKS_CUCKOO_NOT_ADDED for each key, whatever the status.
///
/// Ownership: everything is borrowed for the call. Threads: needs `cuckoo` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_insert_if_absent(
    cuckoo: *mut sks_cuckoo,
    keys: *const sks_keys,
    outcomes: *mut u8,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract. Once filled, the bytes are valid outcomes.
    unsafe {
        guard(error, || {
            let bytes = slice_mut(outcomes, sks_keys::answer_count(keys), "outcomes")?;
            bytes.fill(Outcome::NotAdded as u8);
            let outcomes = slice_mut(outcomes.cast::<Outcome>(), bytes.len(), "outcomes")?;
            sks_keys::with(keys, |keys| borrow_mut(cuckoo, "cuckoo")?.owned()?.insert_if_absent(keys, outcomes))
        })
    }
}

/// Deletes one copy of every key that is not null. `done_bits` may be NULL; otherwise it gets a set bit for each key
/// that was found. Delete only keys that were added: any other may, at the false rate, remove the fingerprint of a key
/// that was, which would then be called absent.
///
/// Ownership: everything is borrowed for the call. Threads: needs `cuckoo` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_delete(
    cuckoo: *mut sks_cuckoo,
    keys: *const sks_keys,
    done_bits: *mut u8,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { update((cuckoo, keys, done_bits), error, CuckooFilter::delete) }
}

/// Writes `(keys->count + 7) / 8` bytes: a bit per key, lowest first, set if the key may be present and clear if it is
/// absent or null. On failure every key's bit is set. Allocates nothing.
///
/// Ownership: everything is borrowed for the call. Threads: any, while none changes `cuckoo`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_probe(
    cuckoo: *const sks_cuckoo,
    keys: *const sks_keys,
    maybe_bits: *mut u8,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        let status = guard(error, || {
            sks_keys::with(keys, |keys| {
                let maybe = slice_mut(maybe_bits, keys.len().div_ceil(8), "maybe_bits")?;
                reading!(borrow(cuckoo, "cuckoo")?, filter => filter.probe(keys, maybe))
            })
        });
        if status != SKS_OK {
            answer_maybe(maybe_bits, sks_keys::answer_count(keys));
        }
        status
    }
}

/// Writes how often each key may have been added, less its deletes: never too few, and 0 for a null. On failure every
/// count is UINT64_MAX.
///
/// Ownership: everything is borrowed for the call. Threads: any, while none changes `cuckoo`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_count(
    cuckoo: *const sks_cuckoo,
    keys: *const sks_keys,
    counts: *mut u64,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        let status = guard(error, || {
            sks_keys::with(keys, |keys| {
                let counts = slice_mut(counts, keys.len(), "counts")?;
                reading!(borrow(cuckoo, "cuckoo")?, filter => filter.count(keys, counts))
            })
        });
        if status != SKS_OK {
            slice_mut(counts, sks_keys::answer_count(keys), "").unwrap_or_default().fill(u64::MAX);
        }
        status
    }
}

/// Gives back the memory that deletes have freed. Deletes do so by themselves, but leave more room.
///
/// Ownership: `cuckoo` is borrowed for the call. Threads: needs `cuckoo` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_compact(cuckoo: *mut sks_cuckoo, error: *mut sks_error) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { guard(error, || borrow_mut(cuckoo, "cuckoo")?.owned()?.compact()) }
}

/// Fills in `info`, whose `struct_size` the caller has set.
///
/// Ownership: everything is borrowed for the call. Threads: any, while none changes `cuckoo`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_describe(
    cuckoo: *const sks_cuckoo,
    info: *mut sks_cuckoo_info,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { guard(error, || write_info(info, reading!(borrow(cuckoo, "cuckoo")?, filter => filter.info()))) }
}

/// # Safety
///
/// `out` is NULL or valid.
pub(super) unsafe fn write_info(out: *mut sks_cuckoo_info, info: CuckooInfo) -> Result<()> {
    let CuckooInfo { options, first_buckets, sub_filters, items, deletes, bytes, false_rate_bound } = info;
    let report = sks_cuckoo_info {
        struct_size: 0,
        items,
        deletes,
        first_buckets,
        bytes,
        max_bytes: options.max_bytes,
        false_rate_bound,
        sub_filters: sub_filters as u32,
        layout: options.layout as u32,
        bucket_size: options.bucket_size,
        fingerprint_bits: options.fingerprint_bits,
        max_kicks: options.max_kicks,
        expansion: or_default(options.expansion, SKS_CUCKOO_NO_GROWTH),
    };
    // SAFETY: the caller's promise.
    unsafe { write_report(out, "info", &report) }
}

/// The size of the sub-filters and the overflow counts in bytes, or 0 for NULL.
///
/// Ownership: `cuckoo` is borrowed for the call. Threads: any, while none changes `cuckoo`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_byte_size(cuckoo: *const sks_cuckoo) -> usize {
    // SAFETY: the header's contract.
    unsafe { cuckoo.as_ref() }.map_or(0, |cuckoo| reading!(cuckoo, filter => filter.byte_size() as usize))
}

/// Frees a filter or a view. NULL is ignored.
///
/// Ownership: takes `cuckoo`. Threads: needs `cuckoo` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_free(cuckoo: *mut sks_cuckoo) {
    // SAFETY: the header's contract.
    unsafe { destroy(cuckoo) }
}
