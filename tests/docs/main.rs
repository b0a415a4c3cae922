//! The examples in the README and the manual. Those in Rust are doctests, and each host's page has a test of its own.

mod c;
#[path = "../support/commands.rs"]
#[allow(dead_code)]
mod commands;
mod data;
mod pages;
mod shell;

use std::fs;

use commands::ROOT;

#[test]
fn every_page_with_rust_is_among_the_doctests() {
    let library = fs::read_to_string(format!("{ROOT}/src/lib.rs")).unwrap();
    for page in pages::all().iter().filter(|page| page.blocks.iter().any(|block| block.language == "rust")) {
        assert!(library.contains(&format!("include_str!(\"../{}\")", page.name)), "add {} to src/lib.rs", page.name);
    }
}
