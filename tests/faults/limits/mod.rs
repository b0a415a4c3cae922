//! The limits of `docs/limits.md`: input at each works, and input past it is refused at once.

mod filters;
mod predicates;
mod segments;
#[cfg(feature = "parquet")]
mod sql;
#[cfg(feature = "parquet")]
mod tables;

use std::thread;

use skipstone::Result;

use crate::heap;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// That of a thread under musl, which is the smallest in common use.
const SMALL_STACK: usize = 128 * KIB;

fn on_stack<T: Send>(bytes: usize, work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| thread::Builder::new().stack_size(bytes).spawn_scoped(scope, work).unwrap().join().unwrap())
}

/// `attempt` fails with these words, on a small stack, and without ever holding more than `cap` bytes.
#[track_caller]
fn check_refused<T>(words: &str, cap: usize, attempt: impl FnOnce() -> Result<T> + Send) {
    let (refusal, usage) = on_stack(SMALL_STACK, || heap::measure(|| attempt().err()));
    let message = refusal.expect("it is refused").to_string();
    assert!(message.contains(words) && message.len() < 250, "{message}");
    assert!(usage.peak <= cap as isize, "{message}: {usage:?}");
}

/// Four times the size takes about four times the memory, both at its peak and in all. A square would take sixteen.
#[track_caller]
fn check_linear<I: Sync>(size: usize, input: impl Fn(usize) -> I, work: impl Fn(&I) + Sync) {
    let [small, large] =
        [size / 4, size].map(input).map(|input| on_stack(SMALL_STACK, || heap::measure(|| work(&input)).1));
    println!("{size}: {large:?}");
    assert!(large.peak < 7 * small.peak && large.total < 7 * small.total, "{small:?}, and then {large:?}");
}
