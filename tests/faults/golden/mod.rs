//! Files in `tests/golden` that earlier releases wrote, and that every later one has to read.
//!
//! They never change. A new version of a format adds a folder and its checks, and `write` makes only missing files.

mod filters;
mod min_max;
mod segment;
#[cfg(feature = "parquet")]
mod table;
mod write;

use std::path::{Path, PathBuf};
use std::process::Command;

use skipstone::Backend;

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden").join(name)
}

/// A file's bytes, once it is sure that they are those that were released.
fn read(name: &str) -> Vec<u8> {
    let bytes = std::fs::read(path(name)).unwrap();
    let line = format!("{:08x} {name}", crc32fast::hash(&bytes));
    assert!(CHECKSUMS.lines().any(|known| known == line), "a golden file must never change: {line}");
    bytes
}

const CHECKSUMS: &str = include_str!("checksums.txt");

/// A segment uses the back end that the process has chosen, so each gets a process.
#[test]
fn every_back_end_reads_them_alike() {
    for backend in Backend::available().filter(|backend| backend.name() != Backend::active().name()) {
        let mut tests = Command::new(std::env::current_exe().unwrap());
        let output =
            tests.args(["golden::", "--skip", "every_back_end"]).env("SKIPSTONE_SIMD", backend.name()).output();
        let output = output.unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && report.contains("golden::segment"), "{backend}: {report}");
    }
}
