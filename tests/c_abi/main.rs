//! The C ABI: its header, real C and C++ programs, and every kind of key column.

#[allow(dead_code)]
#[path = "../support/arrays.rs"]
mod arrays;
mod columns;
#[path = "../support/commands.rs"]
mod commands;
#[cfg(feature = "parquet")]
#[allow(dead_code)]
#[path = "../support/files.rs"]
mod files;
mod header;
mod programs;
#[allow(dead_code)]
#[path = "../support/random.rs"]
mod random;
mod versions;

use commands::{ROOT, compiler, has_cpp, library, run};
