//! `sks_keys`: one borrowed column of keys.

use std::ffi::c_void;

use super::arguments::*;
use super::{ArrowArray, ArrowSchema, guard, sks_error, sks_status};
use crate::error::{ensure, fail};
use crate::keys::{Bits, Encoding, ForeignBuffers, Keys, Unit, Values, ViewBuffers};
use crate::predicate::parse_uuid;
use crate::{Result, bits};

/// `uint64_t` hashes that the caller computed. Every filter accepts them, so the caller vouches that a key always gets
/// the same hash, with all 64 bits well mixed.
pub const SKS_KEY_HASH: u32 = 1;
/// `int8_t`.
pub const SKS_KEY_INT8: u32 = 2;
/// `int16_t`.
pub const SKS_KEY_INT16: u32 = 3;
/// `int32_t`.
pub const SKS_KEY_INT32: u32 = 4;
/// `int64_t`.
pub const SKS_KEY_INT64: u32 = 5;
/// Signed 128-bit integers, low half first.
pub const SKS_KEY_INT128: u32 = 6;
/// `uint8_t`.
pub const SKS_KEY_UINT8: u32 = 7;
/// `uint16_t`.
pub const SKS_KEY_UINT16: u32 = 8;
/// `uint32_t`.
pub const SKS_KEY_UINT32: u32 = 9;
/// `uint64_t`.
pub const SKS_KEY_UINT64: u32 = 10;
/// Unsigned 128-bit integers, low half first.
pub const SKS_KEY_UINT128: u32 = 11;
/// IEEE half-precision floats.
pub const SKS_KEY_FLOAT16: u32 = 12;
/// `float`.
pub const SKS_KEY_FLOAT: u32 = 13;
/// `double`.
pub const SKS_KEY_DOUBLE: u32 = 14;
/// Byte strings of `width` bytes each.
pub const SKS_KEY_FIXED_BYTES: u32 = 15;
/// Byte strings in `values`, delimited by `count + 1` `int32_t` `offsets`.
pub const SKS_KEY_BYTES: u32 = 16;
/// Byte strings in `values`, delimited by `count + 1` `int64_t` `offsets`.
pub const SKS_KEY_LARGE_BYTES: u32 = 17;
/// Arrow's 16-byte string views, over `buffers`.
pub const SKS_KEY_STRING_VIEW: u32 = 18;
/// DuckDB's 16-byte strings (`duckdb_string_t`).
pub const SKS_KEY_DUCKDB_STRING: u32 = 19;
/// The array `arrow_array` of type `arrow_schema`: booleans, numbers, decimals, dates, times, strings or binary
/// values, or a dictionary of them. The comparator takes nested and run-end arrays too. Set `count` to its length, and
/// leave the other fields zero.
pub const SKS_KEY_ARROW: u32 = 20;

/// The integers are the values themselves.
pub const SKS_UNIT_PLAIN: u32 = 0;
/// Decimals with `scale` digits after the point.
pub const SKS_UNIT_DECIMAL: u32 = 1;
/// Days since 1970-01-01.
pub const SKS_UNIT_DATE: u32 = 2;
/// Time since midnight, with `scale` digits after the second.
pub const SKS_UNIT_TIME: u32 = 3;
/// Time since 1970-01-01, with `scale` digits after the second.
pub const SKS_UNIT_TIMESTAMP: u32 = 4;
/// Lengths of time, with `scale` digits after the second.
pub const SKS_UNIT_DURATION: u32 = 5;

/// The most keys in one call, so that a `uint32_t` can number them.
pub const SKS_MAX_KEYS: usize = 4_294_967_295;

/// One borrowed column of keys, which every filter takes. Start from all zeros, which is each field's default.
/// The data need not be aligned.
#[repr(C)]
pub struct sks_keys {
    /// One of SKS_KEY_*.
    pub r#type: u32,
    /// How many keys there are, nulls included.
    pub count: usize,
    /// The keys, or the bytes that `offsets` points into.
    pub values: *const c_void,
    /// For SKS_KEY_BYTES and SKS_KEY_LARGE_BYTES.
    pub offsets: *const c_void,
    /// NULL, or a bit per key, lowest first, that is clear for a null. A null is never inserted and never matches.
    pub validity: *const u8,
    /// How many keys to pass over at the start of `values` (or of `offsets`) and of `validity`, as in Arrow.
    pub offset: usize,
    /// For SKS_KEY_FIXED_BYTES.
    pub width: usize,
    /// For SKS_KEY_STRING_VIEW: the data buffers.
    pub buffers: *const *const c_void,
    /// For SKS_KEY_STRING_VIEW: the size of each buffer.
    pub buffer_sizes: *const i64,
    /// For SKS_KEY_STRING_VIEW: how many buffers there are.
    pub buffer_count: usize,
    /// For SKS_KEY_ARROW.
    pub arrow_schema: *const ArrowSchema,
    /// For SKS_KEY_ARROW.
    pub arrow_array: *const ArrowArray,
    /// One of SKS_UNIT_*: what integer keys count. Keys of different units are of different classes.
    pub unit: u32,
    /// Goes with `unit`.
    pub scale: i32,
    /// Room to grow. Must be zero.
    pub reserved: [u64; 4],
}

impl Default for sks_keys {
    fn default() -> Self {
        // SAFETY: every field is an integer or a raw pointer.
        unsafe { std::mem::zeroed() }
    }
}

/// How the values of an `sks_keys` lie.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    Packed(Encoding, usize),
    Booleans,
    Offsets32,
    Offsets64,
    Views,
    DuckDb,
}

impl Shape {
    #[inline(always)]
    pub fn of(key_type: u32, fixed_width: usize) -> Result<Self> {
        let integer = |width, signed| Self::Packed(Encoding::Integer { width, signed }, width.into());
        let float = |width| Self::Packed(Encoding::Float { width }, width.into());
        Ok(match key_type {
            SKS_KEY_HASH => Self::Packed(Encoding::Hash, 8),
            SKS_KEY_INT8..=SKS_KEY_INT128 => integer(1 << (key_type - SKS_KEY_INT8), true),
            SKS_KEY_UINT8..=SKS_KEY_UINT128 => integer(1 << (key_type - SKS_KEY_UINT8), false),
            SKS_KEY_FLOAT16..=SKS_KEY_DOUBLE => float(2 << (key_type - SKS_KEY_FLOAT16)),
            SKS_KEY_FIXED_BYTES if fixed_width == 0 => fail!(Invalid, "SKS_KEY_FIXED_BYTES needs a width"),
            SKS_KEY_FIXED_BYTES => Self::Packed(Encoding::Bytes, fixed_width),
            SKS_KEY_BYTES => Self::Offsets32,
            SKS_KEY_LARGE_BYTES => Self::Offsets64,
            SKS_KEY_STRING_VIEW => Self::Views,
            SKS_KEY_DUCKDB_STRING => Self::DuckDb,
            unknown => fail!(Invalid, "unknown key type {unknown}"),
        })
    }
}

impl sks_keys {
    /// Checks the count, and that the struct has not outgrown this release.
    #[inline(always)]
    pub(super) fn check_size(&self) -> Result<()> {
        ensure!(
            self.count <= SKS_MAX_KEYS,
            Invalid,
            "{} keys are more than the {SKS_MAX_KEYS} of one call",
            self.count
        );
        // A word at a time: a wider load from the struct that the caller has just written would stall.
        // SAFETY: a reference is readable.
        let reserved = self.reserved.iter().fold(0, |all, word| all | unsafe { std::ptr::read_volatile(word) });
        ensure!(reserved == 0, Unsupported, "keys.reserved is not zero: start from a zeroed sks_keys");
        Ok(())
    }

    /// Calls `use_keys` with the keys. They are built in place: returning them would cost as much as probing ten.
    ///
    /// # Safety
    ///
    /// `keys` is NULL, or describes memory that stays valid and unchanged for `'a`.
    #[inline(always)]
    pub(super) unsafe fn with<'a, T>(keys: *const Self, use_keys: impl FnOnce(&Keys<'a>) -> Result<T>) -> Result<T> {
        // SAFETY: the caller's promise.
        let keys = unsafe { borrow(keys, "keys") }?;
        keys.check_size()?;
        let mut column = Keys::slices(&[]);
        // SAFETY: the caller's promise.
        unsafe {
            match (keys.r#type, keys.unit, keys.scale) {
                // The commonest keys get their own copy of the call, in which every check folds to a constant.
                (SKS_KEY_INT64, SKS_UNIT_PLAIN, 0) => {
                    keys.read_as(Shape::of(SKS_KEY_INT64, 0)?, &mut column)?;
                    return use_keys(&column);
                }
                (SKS_KEY_ARROW, ..) => column = keys.read_arrow()?,
                (other, ..) => keys.read_as(Shape::of(other, keys.width)?, &mut column)?,
            }
        }
        if (keys.unit, keys.scale) != (SKS_UNIT_PLAIN, 0) {
            let Some(unit) = Unit::from_code(keys.unit, keys.scale) else {
                fail!(Invalid, "unknown key unit {} with scale {}", keys.unit, keys.scale);
            };
            column = column.with_unit(unit)?;
        }
        use_keys(&column)
    }

    /// # Safety
    ///
    /// The fields describe values of this shape, valid and unchanged for `'a`.
    #[inline(always)]
    pub(super) unsafe fn read_as<'a>(&self, shape: Shape, keys: &mut Keys<'a>) -> Result<()> {
        let (offset, count) = if self.count == 0 { (0, 0) } else { (self.offset, self.count) };
        let end = offset.saturating_add(count);
        let offsets_end = end.saturating_add(usize::from(count > 0));
        // SAFETY: the caller's promise, for each buffer that the shape has.
        let values = unsafe {
            let data = |len: i64| bytes(self.values, len.max(0) as usize, "keys.values");
            match shape {
                Shape::Packed(encoding, width) => {
                    let bytes = &bytes(self.values, end.saturating_mul(width), "keys.values")?[offset * width..];
                    Values::Packed { encoding, width, bytes }
                }
                Shape::Booleans => Values::Booleans(Bits::new(data(end.div_ceil(8) as i64)?, offset)),
                Shape::Offsets32 => {
                    let offsets = &slice(self.offsets.cast(), offsets_end, "keys.offsets")?[offset..];
                    let len = offsets.last().map_or(0, |last| i32::from_le_bytes(*last));
                    Values::Offsets32 { offsets, bytes: data(len.into())? }
                }
                Shape::Offsets64 => {
                    let offsets = &slice(self.offsets.cast(), offsets_end, "keys.offsets")?[offset..];
                    let len = offsets.last().map_or(0, |last| i64::from_le_bytes(*last));
                    Values::Offsets64 { offsets, bytes: data(len)? }
                }
                Shape::Views => Values::Views {
                    views: &slice(self.values.cast(), end, "keys.values")?[offset..],
                    buffers: ViewBuffers::Foreign(ForeignBuffers::new(
                        slice(self.buffers.cast(), self.buffer_count, "keys.buffers")?,
                        slice(self.buffer_sizes.cast(), self.buffer_count, "keys.buffer_sizes")?,
                    )),
                },
                Shape::DuckDb => Values::DuckDb(&slice(self.values.cast(), end, "keys.values")?[offset..]),
            }
        };
        *keys = Keys::new(values, count);
        if !self.validity.is_null() {
            // SAFETY: the caller's promise.
            keys.set_validity(Bits::new(unsafe { slice(self.validity, end.div_ceil(8), "keys.validity") }?, offset));
        }
        Ok(())
    }

    /// How many answers a failed call may write: none if the count cannot be true.
    ///
    /// # Safety
    ///
    /// `keys` is NULL or readable.
    pub(super) unsafe fn answer_count(keys: *const Self) -> usize {
        // SAFETY: the caller's promise.
        unsafe { keys.as_ref() }.map(|keys| keys.count).filter(|&count| count <= SKS_MAX_KEYS).unwrap_or(0)
    }
}

/// Sets the first `count` bits, after a failure.
///
/// # Safety
///
/// `bitmap` is NULL or has room for them.
#[cold]
pub(super) unsafe fn answer_maybe(bitmap: *mut u8, count: usize) {
    // SAFETY: the caller's promise.
    if let Ok(bitmap) = unsafe { slice_mut(bitmap, count.div_ceil(8), "") } {
        bits::set_all(bitmap, count);
    }
}

/// Writes `keys->count` hashes as Bloom filters of `layout`, one of SKS_BLOOM_*, compute them, so that keys hashed once
/// can be passed to many filters as SKS_KEY_HASH. Those of SKS_BLOOM_CACHE_LINE also suit segments and
/// SKS_CUCKOO_NATIVE, and none suit SKS_CUCKOO_REDIS. A null key's hash means nothing. Floats are refused for
/// SKS_BLOOM_PARQUET, in which the two zeros, and NaNs, hash differently.
///
/// Ownership: everything is borrowed for the call. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_hash_keys(
    keys: *const sks_keys,
    layout: u32,
    hashes: *mut u64,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        guard(error, || {
            let hashing = super::bloom::read_layout(layout)?.hashing();
            sks_keys::with(keys, |keys| keys.hash(hashing, slice_mut(hashes, keys.len(), "hashes")?))
        })
    }
}

/// Whether `size` bytes of text spell a UUID: 32 hexadecimal digits, with any hyphens and perhaps in braces. If so, its
/// 16 bytes go to `uuid`. In SQL a UUID is written as text, and a filter does not know whether its bytes were UUIDs, so
/// a host that finds such text absent asks about these bytes too.
///
/// Ownership: everything is borrowed for the call. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_parse_uuid(text: *const c_void, size: usize, uuid: *mut u8) -> bool {
    // SAFETY: the header's contract.
    let parse = || unsafe {
        *borrow_mut(uuid.cast::<[u8; 16]>(), "uuid").ok()? = parse_uuid(bytes(text, size, "text").ok()?)?;
        Some(())
    };
    parse().is_some()
}
