//! Damaged and impossible input gives an error or every true match: never a crash, a huge allocation or a lost row.

mod filters;
mod formats;
#[allow(dead_code)]
#[path = "../support/heap.rs"]
mod heap;
#[cfg(feature = "parquet")]
mod parquet_files;
mod segments;
mod states;
#[cfg(feature = "parquet")]
mod tables;
#[cfg(feature = "parquet")]
mod texts;

use std::panic::catch_unwind;
use std::sync::{Once, OnceLock};

use formats::Format;
use skipstone::{Error, Result};

/// What a decoder's own buffers may take. The inputs here are smaller, and claim far more.
const MEMORY: usize = 4 << 20;

/// The bytes with each one flipped, cut at each length, and lengthened.
fn damaged(bytes: &[u8]) -> impl Iterator<Item = (String, Vec<u8>)> {
    let flip = |position: usize| changed(bytes, position, &[bytes[position] ^ 1 << (position % 8)]);
    let flipped = (0..bytes.len()).map(move |position| (format!("byte {position} flipped"), flip(position)));
    let cut = (0..bytes.len()).map(|len| (format!("cut to {len} bytes"), bytes[..len].to_vec()));
    flipped.chain(cut).chain([("lengthened".into(), [bytes, &[0; 32]].concat())])
}

fn changed(bytes: &[u8], position: usize, new: &[u8]) -> Vec<u8> {
    [&bytes[..position], new, &bytes[position + new.len()..]].concat()
}

fn resealed<F: Format>(mut bytes: Vec<u8>) -> Vec<u8> {
    F::reseal(&mut bytes);
    bytes
}

/// What using the bytes comes to once their checksums fit, within the limit on memory.
#[track_caller]
fn outcome<F: Format>(bytes: Vec<u8>) -> Result<()> {
    static SET_UP: Once = Once::new();
    static OWN_PANIC: OnceLock<String> = OnceLock::new();
    SET_UP.call_once(|| {
        heap::count_large_filters();
        // The parquet crate panics on some damage, which becomes an error. So would a panic of ours, unseen. Under
        // RUST_BACKTRACE, the usual hook would also count its symbols as the decoder's memory.
        std::panic::set_hook(Box::new(|panic| {
            eprintln!("{panic}");
            if panic.location().is_some_and(|location| location.file().starts_with("src/")) {
                OWN_PANIC.get_or_init(|| panic.to_string());
            }
        }));
    });

    let (bytes, mut outcome) = (resealed::<F>(bytes), Ok(()));
    let peak = heap::peak_of(|| outcome = F::exercise(&bytes));
    assert!(peak <= MEMORY, "{} bytes took {peak}", bytes.len());
    assert_eq!(OWN_PANIC.get(), None);
    outcome
}

#[track_caller]
fn assert_damaged<T>(result: Result<T>) {
    match result {
        Ok(_) => panic!("it is accepted"),
        Err(error) => assert!(matches!(error.cause(), Error::Damaged(_)), "{error:?}"),
    }
}

/// For a format that is all under checksums.
fn assert_any_damage_is_refused<F: Format>() {
    for sample in F::samples() {
        F::exercise(&sample).unwrap();
        damaged(&sample).for_each(|(how, bytes)| assert!(F::exercise(&bytes).is_err(), "{how}"));
    }
}

/// Gives each byte of each sample some other values, under checksums that fit.
fn assert_any_contents_are_survived<F: Format>(others: impl Fn(u8) -> Vec<u8>) {
    let (mut accepted, mut refused) = (0, 0);
    for (number, sample) in F::samples().into_iter().enumerate() {
        for (position, &byte) in sample.iter().enumerate() {
            for other in others(byte).into_iter().filter(|&other| other != byte) {
                match catch_unwind(|| outcome::<F>(changed(&sample, position, &[other]))) {
                    Ok(Ok(())) => accepted += 1,
                    Ok(Err(_)) => refused += 1,
                    Err(_) => panic!("sample {number} with byte {position} set to {other}"),
                }
            }
        }
    }
    assert!(accepted > 0 && refused > 0, "{accepted} were accepted and {refused} refused");
}

/// Values that make a number zero, one off, huge, or as a varint longer.
fn telling(byte: u8) -> Vec<u8> {
    vec![0, byte ^ 1, byte ^ 0x80, 0xff]
}
