//! The header against everything that earlier ones promised.

use std::fs;

use super::facts::{self, AT_LEAST, Facts, WITH_PARQUET};
use super::{HEADER, REFRESH, is_refreshing, is_resetting};
use crate::ROOT;

const HEADING: &str = "# What compiled programs rely on, with 64-bit pointers. docs/stability.md says how it grows.\n";

fn keeps_promise(old: &str, new: &str) -> bool {
    let least_size = |fact: &str| fact.strip_prefix(AT_LEAST)?.strip_suffix(" bytes")?.parse::<usize>().ok();
    let has_grown = least_size(old).is_some_and(|old| least_size(new) >= Some(old));
    old == new || has_grown || old.strip_suffix(WITH_PARQUET) == Some(new)
}

fn breaks(old: &Facts, new: &Facts) -> Vec<String> {
    let broken = |(name, old): (&String, &String)| match new.get(name) {
        None => Some(format!("{name} is gone")),
        Some(new) => (!keeps_promise(old, new)).then(|| format!("{name} was `{old}`, and is `{new}`")),
    };
    old.iter().filter_map(broken).collect()
}

#[test]
fn the_abi_changes_only_by_addition() {
    let path = format!("{ROOT}/tests/c_abi/header/baseline.txt");
    let (promised, current) = (facts::parse(&fs::read_to_string(&path).unwrap()), facts::of(&HEADER));
    if is_resetting() {
        let changelog = fs::read_to_string(format!("{ROOT}/CHANGELOG.md")).unwrap();
        let oldest_release = changelog.rsplit("\n## ").next().unwrap();
        assert!(oldest_release.contains("Not released yet"), "there has been a release, so the baseline can only grow");
    } else {
        let breaks = breaks(&promised, &current);
        assert!(breaks.is_empty(), "this would break compiled programs:\n{}", breaks.join("\n"));
    }
    if is_refreshing() {
        let lines: String = current.iter().map(|(name, fact)| format!("{name}: {fact}\n")).collect();
        fs::write(path, format!("{HEADING}{lines}")).unwrap();
    } else {
        assert!(promised == current, "the baseline lacks some additions: run {REFRESH}");
    }
}

/// A header with one of each thing.
const SAMPLE: &str = "
#include <stddef.h>
#include <stdint.h>
#define SKS_ERR_FULL 11
struct ArrowArray { int64_t length, offset; };
typedef int32_t sks_status;
typedef struct { uint32_t type; size_t count; uint64_t reserved[4]; } sks_keys;
typedef struct { size_t struct_size; uint64_t bytes; double rate; uint32_t kind; uint32_t reserved; } sks_options;
sks_status sks_compare(const sks_keys *left, const sks_keys *right, void (*done)(int code));
void sks_free(void *handle);
#ifndef SKS_NO_PARQUET
void sks_open(const char *path);
#endif
";

fn breaks_after_edit(promised: &Facts, old: &str, new: &str) -> String {
    let edited = facts::of(&SAMPLE.replacen(old, new, 1));
    assert!(edited != *promised, "nothing came of `{old}` to `{new}`");
    breaks(promised, &edited).join("\n")
}

#[test]
fn every_kind_of_break_is_caught() {
    let promised = facts::of(SAMPLE);
    for (old, new, complaint) in [
        ("void sks_free(void *handle);", "", "sks_free is gone"),
        ("void sks_free", "int sks_free", "sks_free was"),
        ("void *handle", "void **handle", "sks_free was"),
        ("void *handle", "void *handle, int how", "sks_free was"),
        ("const char *path", "char *path", "sks_open was"),
        ("*left, const sks_keys *right", "*right, const sks_keys *left", "sks_compare was"),
        ("int code", "long code", "sks_compare was"),
        (
            "void sks_free(void *handle);",
            "#ifndef SKS_NO_PARQUET\nvoid sks_free(void *handle);\n#endif",
            "sks_free was",
        ),
        ("int32_t sks_status", "int64_t sks_status", "sks_status was"),
        ("FULL 11", "FULL 12", "SKS_ERR_FULL was `11`, and is `12`"),
        ("#define SKS_ERR_FULL 11", "", "SKS_ERR_FULL is gone"),
        ("length, offset", "offset, length", "ArrowArray was"),
        ("uint32_t type;", "uint32_t type; uint32_t flags;", "sks_keys after type is gone"),
        ("reserved[4];", "reserved[4]; uint64_t more;", "sks_keys was"),
        ("reserved[4];", "reserved[3];", "sks_keys was"),
        ("uint64_t bytes;", "double bytes;", "sks_options.bytes was"),
        ("uint32_t kind; uint32_t reserved;", "uint64_t kind;", "sks_options.kind was"),
        ("uint64_t bytes; double rate;", "double rate; uint64_t bytes;", "sks_options.rate was"),
        ("double rate;", "uint64_t more; double rate;", "sks_options.rate was"),
        ("double rate;", "", "sks_options.rate is gone"),
        ("uint32_t kind; uint32_t reserved;", "", "sks_options was `at least 32 bytes`"),
    ] {
        let breaks = breaks_after_edit(&promised, old, new);
        assert!(breaks.contains(complaint), "`{old}` to `{new}` gave: {breaks}");
    }
}

#[test]
fn every_kind_of_addition_passes() {
    let promised = facts::of(SAMPLE);
    for (old, new) in [
        ("#endif", "#endif\nvoid sks_novel(void);"),
        ("#endif", "#endif\ntypedef struct { int (*call)(void); } sks_novel;"),
        ("#endif", "#endif\n#define SKS_ERR_NOVEL 12"),
        ("#ifndef SKS_NO_PARQUET", "#if 1"),
        ("} sks_options;", "uint64_t more; } sks_options;"),
        ("uint64_t reserved[4];", "uint64_t more; uint64_t reserved[3];"),
        ("uint32_t reserved;", "uint32_t more;"),
    ] {
        assert_eq!(breaks_after_edit(&promised, old, new), "");
    }
}
