//! The real program, on a disk that fails, fills or loses power.

/// Ends a test, and says so, where the kernel does not let system calls be intercepted.
macro_rules! need_interception {
    () => {
        if let Err(error) = $crate::disk::intercept::check_support() {
            return $crate::disk::skipped(&format!("system calls cannot be intercepted here: {error}"));
        }
    };
}

mod failures;
mod full;
mod history;
mod intercept;
mod kills;
mod operation;
mod power_cuts;
mod scene;

use std::io::Write;

fn skipped(reason: &str) {
    // Not `eprintln`, which the test harness would hide.
    std::io::stderr().write_all(format!("skipped: {reason}\n").as_bytes()).unwrap();
}
