//! Predicates, workloads and the names of folders.

use crate::formats::text::{Folders, Predicates};
use crate::*;

fn mistyped(byte: u8) -> Vec<u8> {
    vec![byte ^ 1, b'\'', b'%', b'9', b'-']
}

#[test]
fn a_mistyped_predicate_is_refused_or_loses_no_row() {
    assert_any_contents_are_survived::<Predicates>(mistyped);
}

#[test]
fn any_folder_is_found_by_its_own_value() {
    assert_any_contents_are_survived::<Folders>(mistyped);
}
