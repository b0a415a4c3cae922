//! One table of Skipstone, the fastest peer, the ratio and the limit. `docs/performance.md` has the method.
//!
//! `cargo bench --bench scorecard -- WORD...` runs only the sections whose names hold every word.
//!
//! Peers get native CPU flags and whole-program optimisation, while Skipstone is timed as users get it. So this program
//! rebuilds itself that way, and the rebuilt one loads the default build of the shared library.

mod adaptive;
mod bloom;
mod boost;
mod columns;
mod cuckoo;
mod library;
mod order;
mod race;
#[allow(dead_code)]
#[path = "../../tests/support/random.rs"]
mod random;
mod report;
mod shared;
mod zones;

use std::env;
use std::process::{Command, ExitCode};

const LIBRARY_VARIABLE: &str = "SCORECARD_LIBRARY";

fn main() -> ExitCode {
    let words: Vec<String> = env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    if env::var_os(LIBRARY_VARIABLE).is_none() {
        return run_natively(&words);
    }
    let mut report = report::Report::new(words);
    bloom::run(&mut report);
    boost::run(&mut report);
    shared::run(&mut report);
    adaptive::run(&mut report);
    cuckoo::run(&mut report);
    order::run(&mut report);
    zones::run(&mut report);
    report.print();
    ExitCode::SUCCESS
}

fn run_natively(words: &[String]) -> ExitCode {
    let library = env::current_exe().unwrap().with_file_name(format!("libskipstone{}", env::consts::DLL_SUFFIX));
    let status = Command::new(env!("CARGO"))
        .args(["bench", "--bench", "scorecard", "--target-dir", concat!(env!("CARGO_TARGET_TMPDIR"), "/native"), "--"])
        .args(words)
        .env(LIBRARY_VARIABLE, library)
        .env("RUSTFLAGS", "-C target-cpu=native")
        .env("CARGO_PROFILE_BENCH_LTO", "fat")
        .status()
        .expect("cargo runs");
    if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
