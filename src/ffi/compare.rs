//! The comparator.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::arguments::*;
use super::{SKS_INDETERMINATE, SKS_OK, sks_error, sks_keys, sks_order, sks_status};
use super::{answer_maybe, guard, guard_decision, read_column, read_order};
use crate::Result;
use crate::error::fail;
use crate::order::{Comparator, Comparison, RowComparator};

/// `=`
pub const SKS_EQUAL: u32 = 1;
/// `<>`
pub const SKS_NOT_EQUAL: u32 = 2;
/// `<`
pub const SKS_LESS: u32 = 3;
/// `<=`
pub const SKS_LESS_OR_EQUAL: u32 = 4;
/// `>`
pub const SKS_GREATER: u32 = 5;
/// `>=`
pub const SKS_GREATER_OR_EQUAL: u32 = 6;
/// IS DISTINCT FROM, under which a null at any depth equals a null.
pub const SKS_DISTINCT: u32 = 7;
/// IS NOT DISTINCT FROM.
pub const SKS_NOT_DISTINCT: u32 = 8;

/// In a three-way result, a pair of rows whose order is undecided.
pub const SKS_UNKNOWN: i8 = 2;
const _: () = assert!(SKS_UNKNOWN == crate::order::UNKNOWN);

/// Compares any row of one column with any row of another.
pub struct sks_row_comparator(RowComparator<'static>);

pub(super) fn read_comparison(comparison: u32) -> Result<Comparison> {
    Ok(match comparison {
        SKS_EQUAL => Comparison::Equal,
        SKS_NOT_EQUAL => Comparison::NotEqual,
        SKS_LESS => Comparison::Less,
        SKS_LESS_OR_EQUAL => Comparison::LessOrEqual,
        SKS_GREATER => Comparison::Greater,
        SKS_GREATER_OR_EQUAL => Comparison::GreaterOrEqual,
        SKS_DISTINCT => Comparison::Distinct,
        SKS_NOT_DISTINCT => Comparison::NotDistinct,
        unknown => fail!(Invalid, "unknown comparison {unknown}"),
    })
}

/// How many answers the caller is sure to have made room for. If the lengths disagree, that is only the shorter.
///
/// # Safety
///
/// Both pointers are NULL or valid.
unsafe fn room_for_answers(left: *const sks_keys, right: *const sks_keys) -> usize {
    // SAFETY: the caller's promise.
    let counts =
        [left, right].into_iter().filter(|keys| !keys.is_null()).map(|keys| unsafe { sks_keys::answer_count(keys) });
    counts.reduce(|left, right| if left == 1 || right == 1 { left * right } else { left.min(right) }).unwrap_or(0)
}

/// Compares two columns row by row with one of SKS_EQUAL to SKS_NOT_DISTINCT. They are equally long, or one has a
/// single row and stands for a constant. They have one type, in any encodings: numbers of different widths or units are
/// SKS_ERR_MISMATCH. `order` may be NULL.
///
/// `value_bits` gets a bit per row that is set where the result is true, and `validity_bits`, which may be NULL, one
/// that is clear where it is null. After a failure every bit of both is set.
///
/// Ownership: everything is borrowed for the call. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_compare(
    left: *const sks_keys,
    comparison: u32,
    right: *const sks_keys,
    order: *const sks_order,
    value_bits: *mut u8,
    validity_bits: *mut u8,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        let status = guard(error, || {
            let (left, right) = (read_column(left, "left")?, read_column(right, "right")?);
            let len = Comparator::result_len(&left, &right)?.div_ceil(8);
            let validity = (!validity_bits.is_null()).then(|| slice_mut(validity_bits, len, "validity_bits"));
            let (comparison, values) = (read_comparison(comparison)?, slice_mut(value_bits, len, "value_bits")?);
            Comparator::new(read_order(order)?).compare_into(&left, comparison, &right, values, validity.transpose()?)
        });
        if status != SKS_OK {
            [value_bits, validity_bits].into_iter().for_each(|bits| answer_maybe(bits, room_for_answers(left, right)));
        }
        status
    }
}

/// Writes -1, 0 or 1 to `signs` for where each left row sorts beside the right one, under all of `order`. The columns
/// are as for sks_compare. If nested nulls leave a pair undecided it gets SKS_UNKNOWN, and the status is
/// SKS_INDETERMINATE. After a failure every pair gets it.
///
/// Ownership: everything is borrowed for the call. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_compare_three_way(
    left: *const sks_keys,
    right: *const sks_keys,
    order: *const sks_order,
    signs: *mut i8,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        let status = guard_decision(error, || {
            let (left, right) = (read_column(left, "left")?, read_column(right, "right")?);
            let signs = slice_mut(signs, Comparator::result_len(&left, &right)?, "signs")?;
            Comparator::new(read_order(order)?).three_way(&left, &right, signs)
        });
        if !matches!(status, SKS_OK | SKS_INDETERMINATE) {
            slice_mut(signs, room_for_answers(left, right), "signs").unwrap_or_default().fill(SKS_UNKNOWN);
        }
        status
    }
}

/// Prepares to compare rows of two columns of one type, which may be the same column, for a sort or a merge. Every row
/// is checked here, so that comparing cannot fail. `order` may be NULL.
///
/// Ownership: the columns' buffers, and for string views the lists of them, stay borrowed until `*out` is freed with
/// sks_row_comparator_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_row_comparator_new(
    left: *const sks_keys,
    right: *const sks_keys,
    order: *const sks_order,
    out: *mut *mut sks_row_comparator,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        let make = || {
            let (first, second) = (read_column(left, "left")?, (left != right).then(|| read_column(right, "right")));
            RowComparator::new(&first, second.transpose()?.as_ref().unwrap_or(&first), read_order(order)?)
        };
        guard(error, || create(out, || make().map(sks_row_comparator)))
    }
}

/// -1, 0 or 1 for where the left row sorts beside the right one. It is SKS_UNKNOWN if nested nulls leave that
/// undecided, if a row is out of range, or if `comparator` is NULL.
///
/// Ownership: `comparator` is borrowed for the call. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_row_comparator_compare(
    comparator: *const sks_row_comparator,
    left_row: usize,
    right_row: usize,
) -> i32 {
    // SAFETY: the header's contract.
    let compare = || unsafe { comparator.as_ref() }?.0.compare(left_row, right_row);
    catch_unwind(AssertUnwindSafe(compare)).ok().flatten().map_or(SKS_UNKNOWN.into(), |ordering| ordering as i32)
}

/// Frees a comparator. NULL is ignored.
///
/// Ownership: takes `comparator`. Threads: needs `comparator` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_row_comparator_free(comparator: *mut sks_row_comparator) {
    // SAFETY: the header's contract.
    unsafe { destroy(comparator) }
}
