//! The committed header against the Rust source.

use std::fs;

use crate::ROOT;

const HEADER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/include/skipstone.h");

#[test]
fn the_header_is_what_cbindgen_writes() {
    let config = cbindgen::Config::from_file(format!("{ROOT}/cbindgen.toml")).unwrap();
    let bindings = cbindgen::Builder::new().with_config(config).with_src(format!("{ROOT}/src/ffi/mod.rs")).generate();
    let mut generated = Vec::new();
    bindings.unwrap().write(&mut generated);
    if std::env::var_os("UPDATE_HEADER").is_some() {
        fs::write(HEADER, &generated).unwrap();
    }
    assert!(fs::read(HEADER).unwrap() == generated, "run UPDATE_HEADER=1 cargo test --test c_abi header");
}
