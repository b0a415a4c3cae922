//! The C ABI.

mod header;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
