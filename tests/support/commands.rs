//! Running commands, and building C and C++ against the library.

use std::process::Command;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The standard output of a command that has to succeed.
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The compiler for a C99 or C++17 source, with every warning an error.
pub fn compiler(is_cpp: bool) -> Command {
    let mut command = Command::new(if is_cpp { "c++" } else { "cc" });
    command.arg(if is_cpp { "-std=c++17" } else { "-std=c99" });
    command.args(["-Wall", "-Wextra", "-Werror", "-pedantic", "-pthread", &format!("-I{ROOT}/include")]);
    command
}

/// A machine may have a C compiler and no C++ one.
pub fn has_cpp() -> bool {
    let found = Command::new("c++").arg("--version").output().is_ok();
    if !found {
        std::io::Write::write_all(&mut std::io::stderr(), b"skipped: there is no C++ compiler\n").unwrap();
    }
    found
}

/// Cargo builds the library beside the test.
pub fn library(extension: &str) -> std::path::PathBuf {
    std::env::current_exe().unwrap().with_file_name(format!("libskipstone.{extension}"))
}
