//! The committed header against the Rust source, the library, and the headers before it.

#[cfg(target_pointer_width = "64")]
mod baseline;
mod facts;

use std::sync::LazyLock;
use std::{env, fs};

use crate::{ROOT, compiler, has_cpp, run};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/include/skipstone.h");
const REFRESH: &str = "UPDATE_HEADER=1 cargo test --test c_abi header";

/// Every test reads the header through this, so that none sees it before or during a refresh.
static HEADER: LazyLock<String> = LazyLock::new(|| {
    if is_refreshing() {
        fs::write(PATH, generated()).unwrap();
    }
    fs::read_to_string(PATH).unwrap()
});

/// Whether to write the header, and add what is new in it to the baseline.
fn is_refreshing() -> bool {
    env::var_os("UPDATE_HEADER").is_some() || is_resetting()
}

/// Whether to let that change or drop what the baseline has, too.
fn is_resetting() -> bool {
    env::var_os("RESET_ABI").is_some()
}

fn generated() -> Vec<u8> {
    let config = cbindgen::Config::from_file(format!("{ROOT}/cbindgen.toml")).unwrap();
    let bindings = cbindgen::Builder::new().with_config(config).with_src(format!("{ROOT}/src/ffi/mod.rs")).generate();
    let mut header = Vec::new();
    bindings.unwrap().write(&mut header);
    header
}

fn compiles(source: &str, is_cpp: bool, flags: &[&str]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, source).unwrap();
    run(compiler(is_cpp).args(flags).args(["-fsyntax-only", if is_cpp { "-xc++" } else { "-xc" }]).arg(file.path()));
}

#[test]
fn the_header_is_what_cbindgen_writes() {
    assert!(HEADER.as_bytes() == generated(), "run {REFRESH}");
}

#[test]
fn the_header_compiles_as_c99_and_cpp17_with_and_without_parquet() {
    for flags in [&[][..], &["-DSKS_NO_PARQUET"]] {
        compiles(&HEADER, false, flags);
        if has_cpp() {
            compiles(&HEADER, true, flags);
        }
    }
}

#[test]
fn extensible_structs_have_no_padding() {
    // The library copies them as bytes, and reads a caller's unknown tail as fields that have to be zero.
    let mut source = String::from("#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n");
    source += "typedef struct elsewhere sks_advise_options;\n";
    let structs = HEADER.split("typedef struct {").skip(1).map(|rest| rest.split_once("\n}").unwrap().0);
    let extensible: Vec<_> = structs.filter(|fields| fields.contains("size_t struct_size;")).collect();
    assert!(extensible.len() >= 16, "{}", extensible.len());
    for (number, fields) in extensible.iter().enumerate() {
        source += &format!("struct extensible_{number} {{{fields}\n}};\n");
    }
    compiles(&source, false, &["-Wpadded"]);
}

#[test]
fn every_function_documents_ownership_and_threads() {
    let functions = facts::functions(&HEADER, &[]);
    assert!(functions.len() > 50);
    for name in functions {
        let declared_at = HEADER.rfind(&format!("{name}(")).unwrap();
        let comment = HEADER[..declared_at].rsplit("\n\n").next().unwrap();
        assert!(comment.contains("Ownership:") && comment.contains("Threads:"), "{name}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_shared_library_exports_the_headers_functions_and_nothing_else() {
    use std::collections::BTreeSet;

    let symbols = run(std::process::Command::new("nm").args(["-D", "--defined-only"]).arg(crate::library("so")));
    let exported: BTreeSet<String> =
        symbols.lines().filter_map(|line| line.rsplit(' ').next().map(String::from)).collect();
    let flags: &[&str] = if cfg!(feature = "parquet") { &[] } else { &["-DSKS_NO_PARQUET"] };
    assert_eq!(exported, facts::functions(&HEADER, flags).into_iter().collect());
}
