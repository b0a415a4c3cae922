//! The committed header against the Rust source.

use std::fs;

use crate::{ROOT, compiler, has_cpp, run};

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

#[test]
fn the_header_compiles_as_c99_and_cpp17() {
    run(compiler(false).args(["-fsyntax-only", "-xc", HEADER]));
    if has_cpp() {
        run(compiler(true).args(["-fsyntax-only", "-xc++", HEADER]));
    }
}

#[test]
fn extensible_structs_have_no_padding() {
    // The library copies them as bytes, and reads a caller's unknown tail as fields that have to be zero.
    let header = fs::read_to_string(HEADER).unwrap();
    let mut source = String::from("#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n");
    source += "typedef struct elsewhere sks_advise_options;\n";
    let structs = header.split("typedef struct {").skip(1).map(|rest| rest.split_once("\n}").unwrap().0);
    let extensible: Vec<_> = structs.filter(|fields| fields.contains("size_t struct_size;")).collect();
    assert!(extensible.len() >= 16, "{}", extensible.len());
    for (number, fields) in extensible.iter().enumerate() {
        source += &format!("struct extensible_{number} {{{fields}\n}};\n");
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, source).unwrap();
    run(compiler(false).args(["-Wpadded", "-fsyntax-only", "-xc"]).arg(file.path()));
}

/// Each function's name and comment.
fn functions() -> Vec<(String, String)> {
    let header = fs::read_to_string(HEADER).unwrap();
    let function = |item: &str| {
        let (comment, declaration) = item.split_once("*/")?;
        let (before_arguments, _) = declaration.split(';').next()?.split_once('(')?;
        let name = before_arguments.rsplit([' ', '*']).next().filter(|name| name.starts_with("sks_"))?;
        Some((name.to_owned(), comment.to_owned()))
    };
    header.split("/**").filter_map(function).collect()
}

#[test]
fn every_function_documents_ownership_and_threads() {
    let functions = functions();
    assert!(functions.len() > 50);
    for (name, comment) in functions {
        assert!(comment.contains("Ownership:") && comment.contains("Threads:"), "{name}");
    }
}

#[cfg(all(target_os = "linux", feature = "parquet"))]
#[test]
fn the_shared_library_exports_the_headers_functions_and_nothing_else() {
    use std::collections::BTreeSet;

    let symbols = run(std::process::Command::new("nm").args(["-D", "--defined-only"]).arg(crate::library("so")));
    let exported: BTreeSet<String> =
        symbols.lines().filter_map(|line| line.rsplit(' ').next().map(String::from)).collect();
    assert_eq!(exported, functions().into_iter().map(|(name, _)| name).collect());
}
