//! Choosing the columns to index, or to cluster by.

use std::ffi::{CString, c_char};

use arrow_array::RecordBatch;
use arrow_schema::Schema;

use super::arguments::*;
use super::{ArrowArray, ArrowSchema, guard, read_summaries, sks_error, sks_status};
use crate::Result;
use crate::advisor::{Advice, AdviceOptions, ColumnAdvice, Method, Sample};
use crate::error::fail;
use crate::summary::SummaryOptions;

/// Selects the columns for which a key index skips the most zones that bounds and value sets would keep.
pub const SKS_METHOD_SKIPPING: u32 = 0;
/// Selects the columns that are least correlated with the others, as clustering keys.
pub const SKS_METHOD_CORRELATION: u32 = 1;

/// Each zone's minimum and maximum.
pub const SKS_SUMMARY_BOUNDS: u32 = 0;
/// Those, and the values of each zone that has few.
pub const SKS_SUMMARY_VALUE_SET: u32 = 1;
/// Besides those, a Bloom filter for each zone.
pub const SKS_SUMMARY_BLOOM: u32 = 2;
/// Besides those, a Cuckoo Index.
pub const SKS_SUMMARY_CUCKOO: u32 = 3;
const _: () = assert!(SKS_SUMMARY_CUCKOO == crate::advisor::SummaryKind::Cuckoo as u32);

/// Every column of a table, best first.
pub struct sks_advice {
    advice: Advice,
    /// Each column's name, type and reason.
    texts: Vec<[CString; 3]>,
    warning: Option<CString>,
}

/// Options for sks_advise_batches and sks_table_advise.
#[derive(Default)]
#[repr(C)]
pub struct sks_advise_options {
    /// `sizeof(sks_advise_options)`.
    pub struct_size: usize,
    /// The most columns to select. Default 8 by skipping, and 3 by correlation.
    pub max_columns: usize,
    /// The most bytes that the selected key indexes may be estimated to take together. Default no limit.
    pub budget: u64,
    /// SQL conditions, one a line, to weigh columns by. A build without the `parquet` feature refuses them.
    pub workload: *const c_char,
    /// One of SKS_METHOD_*.
    pub method: u32,
    /// How the index will be built, as in sks_segment_options.
    pub kind: u32,
    /// Likewise.
    pub false_rate: f64,
    /// Likewise.
    pub max_values: u32,
    /// Zero.
    pub reserved: u32,
    /// How many threads to start. Default none.
    pub threads: usize,
}

// SAFETY: it has no padding, and no field with invalid values.
unsafe impl Extensible for sks_advise_options {
    const FIRST_SIZE: usize = 4 * size_of::<usize>() + 32;
}

/// What sks_advice_describe reports.
#[derive(Default)]
#[repr(C)]
pub struct sks_advice_info {
    /// The caller sets it to `sizeof(sks_advice_info)`.
    pub struct_size: usize,
    /// How many columns there are.
    pub columns: usize,
    /// How many of them, from the first on, are selected.
    pub selected: usize,
    /// How many zones were read.
    pub sampled_zones: usize,
    /// How many zones with rows the table has, which for more than 256 files is an estimate.
    pub zones: usize,
    /// NULL, or which part of the workload could not count.
    pub warning: *const c_char,
}

// SAFETY: it has no padding, and no field with invalid values.
unsafe impl Extensible for sks_advice_info {
    const FIRST_SIZE: usize = 6 * size_of::<usize>();
}

/// What sks_advice_column reports. The fields from `kind` to `bytes_by_kind` are zero under SKS_METHOD_CORRELATION.
#[derive(Default)]
#[repr(C)]
pub struct sks_column_advice {
    /// The caller sets it to `sizeof(sks_column_advice)`.
    pub struct_size: usize,
    /// Its name. A list's items are `name[]`, and a map's parts `name[keys]` and `name[values]`.
    pub column: *const c_char,
    /// Its type, in words.
    pub type_name: *const c_char,
    /// Why it is selected or not, in a few words.
    pub reason: *const c_char,
    /// 1 if it is selected.
    pub selected: u32,
    /// One of SKS_SUMMARY_*: its key index if it is selected, and otherwise what it gets anyway.
    pub kind: u32,
    /// The share of zones, from 0 to 1, that are skipped with that: by the workload's predicates that name the column,
    /// or else by a lookup of a random row's value.
    pub skipping: f64,
    /// The size of that. A key index's leaves out the bounds and value sets.
    pub bytes: u64,
    /// The further share of zones that a key index skips, which with a workload is the mean over all its predicates.
    pub gain: f64,
    /// For each SKS_SUMMARY_*, the share that a lookup of a random row's value skips.
    pub skipping_by_kind: [f64; 4],
    /// For each, its size.
    pub bytes_by_kind: [u64; 4],
    /// The mean absolute correlation with the other columns. NaN under SKS_METHOD_SKIPPING, or if it does not vary.
    pub correlation: f64,
}

// SAFETY: it has no padding, and no field with invalid values.
unsafe impl Extensible for sks_column_advice {
    const FIRST_SIZE: usize = 4 * size_of::<usize>() + 104;
}

impl sks_advise_options {
    /// # Safety
    ///
    /// `workload` is NULL or valid.
    pub(super) unsafe fn advice(&self) -> Result<AdviceOptions> {
        check_reserved(self.reserved)?;
        // SAFETY: the caller's promise.
        let workload = (!self.workload.is_null()).then(|| unsafe { text(self.workload, "options.workload") });
        Ok(AdviceOptions {
            method: match self.method {
                SKS_METHOD_SKIPPING => Method::Skipping,
                SKS_METHOD_CORRELATION => Method::Correlation,
                unknown => fail!(Invalid, "unknown method {unknown}"),
            },
            max: unless_zero(self.max_columns),
            budget: unless_zero(self.budget),
            workload: workload.transpose()?.map(String::from),
        })
    }
}

/// # Safety
///
/// The pointers are NULL or valid.
unsafe fn make_advice(
    options: *const sks_advise_options,
    out: *mut *mut sks_advice,
    error: *mut sks_error,
    advise: impl FnOnce(&AdviceOptions, &SummaryOptions, usize) -> Result<Advice>,
) -> sks_status {
    let texts = |ColumnAdvice { column, column_type, reason, .. }: &ColumnAdvice| {
        [column, &column_type.to_string(), reason].map(|text| c_text(text))
    };
    // SAFETY: the caller's promise.
    unsafe {
        guard(error, || {
            create(out, || {
                let given = read_options(options)?;
                let summaries = read_summaries(given.kind, given.false_rate, given.max_values)?;
                let advice = advise(&given.advice()?, &summaries, given.threads)?;
                let warning = advice.warning.as_deref().map(c_text);
                Ok(sks_advice { texts: advice.columns.iter().map(texts).collect(), warning, advice })
            })
        })
    }
}

/// Ranks the columns of `count` batches, each of which is a struct array that holds one zone. They are all of a table's
/// zones if `zone_count` is 0, and otherwise some of that many, chosen at random; 64 are plenty. With no batches,
/// the columns are those of `schema`. Unions and intervals are left out. `options` may be NULL.
///
/// Ownership: the arguments are borrowed for the call; free `*out` with sks_advice_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_advise_batches(
    schema: *const ArrowSchema,
    batches: *const *const ArrowArray,
    count: usize,
    zone_count: usize,
    options: *const sks_advise_options,
    out: *mut *mut sks_advice,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        make_advice(options, out, error, |options, summaries, threads| {
            let (schema, arrays) = (borrow(schema, "schema")?, slice(batches, count, "batches")?);
            let import = |&array| borrow::<ArrowArray>(array, "a batch")?.record_batch(schema);
            let batches = if count == 0 {
                vec![RecordBatch::new_empty(Schema::new(schema.fields()?).into())]
            } else {
                arrays.iter().map(import).collect::<Result<_>>()?
            };
            options.advise(&Sample::of_batches(&batches, or_default(zone_count, batches.len()), threads)?, summaries)
        })
    }
}

/// Ranks the columns of a table from a sample of its row groups. It does not read the index. `options` may be NULL. A
/// build without the `parquet` feature lacks this.
///
/// Ownership: the arguments are borrowed for the call; free `*out` with sks_advice_free. Threads: any.
#[cfg(feature = "parquet")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_table_advise(
    table: *const super::sks_table,
    options: *const sks_advise_options,
    out: *mut *mut sks_advice,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        make_advice(options, out, error, |options, summaries, threads| {
            borrow(table, "table")?.0.advise(options, summaries, threads)
        })
    }
}

/// Fills in `info`, whose `struct_size` the caller has set.
///
/// Ownership: what `info` points at is `advice`'s, until that is freed. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_advice_describe(
    advice: *const sks_advice,
    info: *mut sks_advice_info,
    error: *mut sks_error,
) -> sks_status {
    let describe = |sks_advice { advice, warning, .. }: &sks_advice| sks_advice_info {
        struct_size: 0,
        columns: advice.columns.len(),
        selected: advice.selected().count(),
        sampled_zones: advice.sampled_zones,
        zones: advice.zones,
        warning: warning.as_ref().map_or(std::ptr::null(), |warning| warning.as_ptr()),
    };
    // SAFETY: the header's contract.
    unsafe { guard(error, || write_report(info, "info", &describe(borrow(advice, "advice")?))) }
}

/// Fills in `column`, whose `struct_size` the caller has set, for the column of this `rank`. The best is 0.
///
/// Ownership: what `column` points at is `advice`'s, until that is freed. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_advice_column(
    advice: *const sks_advice,
    rank: usize,
    column: *mut sks_column_advice,
    error: *mut sks_error,
) -> sks_status {
    let describe = |sks_advice { advice, texts, .. }: &sks_advice| {
        let Some((verdict, [name, type_name, reason])) = advice.columns.get(rank).zip(texts.get(rank)) else {
            fail!(Invalid, "there is no column {rank} among {}", texts.len())
        };
        let estimated = verdict.estimates.map(|found| sks_column_advice {
            kind: found.kind as u32,
            skipping: found.advised.skipping,
            bytes: found.advised.bytes,
            gain: found.gain,
            skipping_by_kind: found.by_kind.map(|estimate| estimate.skipping),
            bytes_by_kind: found.by_kind.map(|estimate| estimate.bytes),
            ..Default::default()
        });
        Ok(sks_column_advice {
            column: name.as_ptr(),
            type_name: type_name.as_ptr(),
            reason: reason.as_ptr(),
            selected: verdict.is_selected.into(),
            correlation: verdict.correlation.unwrap_or(f64::NAN),
            ..estimated.unwrap_or_default()
        })
    };
    // SAFETY: the header's contract.
    unsafe { guard(error, || write_report(column, "column", &describe(borrow(advice, "advice")?)?)) }
}

/// Frees advice. NULL is ignored.
///
/// Ownership: takes `advice`. Threads: needs `advice` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_advice_free(advice: *mut sks_advice) {
    // SAFETY: the header's contract.
    unsafe { destroy(advice) }
}
