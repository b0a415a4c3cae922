//! The files that the examples name.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::pages;

pub fn workplace() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let written =
        Command::new(env!("CARGO_BIN_EXE_skipstone")).args(["demo", "--examples"]).arg(folder.path()).status();
    assert!(written.unwrap().success());
    let workload = pages::read("docs/advisor.md").blocks.into_iter().find(|block| block.language == "sql");
    fs::write(folder.path().join("workload.sql"), workload.unwrap().code).unwrap();
    folder
}
