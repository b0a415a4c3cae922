//! The least that any filter must do: hash the keys, and make one random load for each.

use std::hint::black_box;
use std::ptr::null_mut;

use super::BATCH;
use crate::columns::{Column, batches};
use crate::library::{c_function, ok};
use crate::race::{Race, Side};

/// Enters plain loads, and loads that are prefetched from as far ahead as helps. Both read our filter's own memory.
pub fn enter<'a>(race: &mut Race<'a>, name: &str, layout: u32, bitset: *const [u8], column: &'a impl Column) {
    // SAFETY: the type is the function's.
    let hash_keys = unsafe { c_function!(sks_hash_keys(_, _, _, _)) };
    let (first, lines) = (bitset.cast::<u64>(), bitset.len() as u64 / 64);
    let line = move |hash: u64| first.wrapping_add((((hash >> 32) * lines) >> 32) as usize * 8);
    for ahead in [0, 64] {
        let mut buffer = vec![0; BATCH];
        race.enter(Side::Limit, name, move || {
            for rows in batches(column.len(), BATCH) {
                let hashes = column.as_hashes().map(|hashes| &hashes[rows.clone()]).unwrap_or_else(|| {
                    // SAFETY: the keys are valid and `buffer` has room.
                    ok(unsafe { hash_keys(&column.c_keys(rows), layout, buffer.as_mut_ptr(), null_mut()) });
                    &buffer
                });
                // SAFETY: each line is in the filter, which outlives the race. Volatile loads stay plain loads.
                let load = |sum: u64, &hash: &u64| sum ^ unsafe { line(hash).read_volatile() };
                let mut sum = 0;
                let rest = if ahead == 0 { hashes } else { &hashes[hashes.len() - ahead..] };
                if ahead > 0 {
                    hashes[..ahead].iter().for_each(|&hash| prefetch(line(hash)));
                    for (hash, &later) in hashes.iter().zip(&hashes[ahead..]) {
                        prefetch(line(later));
                        sum = load(sum, hash);
                    }
                }
                black_box(rest.iter().fold(sum, load));
            }
        });
    }
}

#[inline(always)]
fn prefetch(address: *const u64) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    let _ = address;
}
