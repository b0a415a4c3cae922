//! Each C block is built and run. If a `text` block comes next, that is its output.

use std::env::consts::DLL_EXTENSION;
use std::fs;
use std::process::Command;

use crate::commands::{compiler, library, run};
use crate::{data, pages};

/// What docs/c-api.md says that the examples leave out.
const START: &str = "#include <err.h>\n#include <stdio.h>\n#include <skipstone.h>\nint main(void) {";

#[test]
fn the_c_examples_build_and_print_what_is_shown() {
    let mut count = 0;
    for page in pages::all() {
        for (position, block) in page.blocks.iter().enumerate().filter(|(_, block)| block.language == "c") {
            let (folder, name, line) = (data::workplace(), &page.name, block.line);
            let source = format!("{START}\n#line {line} \"{name}\"\n{}}}\n", block.code);
            fs::write(folder.path().join("example.c"), source).unwrap();
            run(compiler(false).args(["example.c", "-o", "example"]).arg(library(DLL_EXTENSION)).current_dir(&folder));

            let printed = run(Command::new(folder.path().join("example")).current_dir(&folder));
            let shown = page.blocks.get(position + 1).filter(|next| next.language == "text");
            assert_eq!(printed, shown.map_or("", |block| &block.code), "{name}:{line}");
            count += 1;
        }
    }
    assert!(count >= 5, "only {count} examples were found");
}
