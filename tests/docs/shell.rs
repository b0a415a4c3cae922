//! The calls of the program on a page are run in order. Those in a `console` block must print what is shown.

use std::env;
use std::path::Path;
use std::process::Command;

use crate::data;
use crate::pages::{self, Block};

const PAGES: [&str; 5] =
    ["README.md", "docs/advisor.md", "docs/command-line.md", "docs/parquet-filters.md", "docs/predicates.md"];

/// Each call, and its output if that is shown.
fn calls(block: &Block) -> Vec<(&str, Option<&str>)> {
    let mut calls: Vec<_> = match &*block.language {
        "sh" => block.code.lines().map(|call| (call, None)).collect(),
        "console" => {
            let steps = block.code.strip_prefix("$ ").unwrap().split("\n$ ");
            steps.map(|step| step.split_once('\n').unwrap_or((step, ""))).map(|(call, out)| (call, Some(out))).collect()
        }
        _ => Vec::new(),
    };
    calls.retain(|(call, _)| call.starts_with("skipstone "));
    calls
}

/// Both streams, as a terminal would show them, with the folder called `/data`.
fn transcript(call: &str, folder: &Path) -> String {
    let programs = Path::new(env!("CARGO_BIN_EXE_skipstone")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    let output =
        shell.arg("-c").arg(format!("exec 2>&1; {call}")).env("PATH", path).current_dir(folder).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{call}\n{printed}");
    printed.replace(folder.canonicalize().unwrap().to_str().unwrap(), "/data")
}

/// The words of each line but for sizes, which vary with the length of paths and with the Parquet writer.
fn without_sizes(text: &str) -> Vec<Vec<&str>> {
    let is_unit = |word: &&str| ["B", "kB", "MB"].contains(&word.trim_end_matches(')'));
    let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    lines
        .map(|words| {
            let is_size = |at: usize| words[at..].iter().take(2).any(is_unit);
            (0..words.len()).filter(|&at| !is_size(at)).map(|at| words[at]).collect()
        })
        .collect()
}

#[test]
fn the_programs_examples_succeed_and_print_what_is_shown() {
    let mut differences = String::new();
    for page in PAGES.map(pages::read) {
        let folder = data::workplace();
        let calls: Vec<_> = page.blocks.iter().flat_map(calls).collect();
        assert!(!calls.is_empty(), "{} has no call", page.name);
        for (call, shown) in calls {
            let printed = transcript(call, folder.path());
            if shown.is_some_and(|shown| without_sizes(shown) != without_sizes(&printed)) {
                differences += &format!("{} should show:\n$ {call}\n{printed}\n", page.name);
            }
        }
    }
    assert!(differences.is_empty(), "{differences}");
}

#[test]
fn the_synopsis_has_the_options_that_each_command_has() {
    let synopsis = &pages::read("docs/command-line.md").blocks[0].code;
    for usage in synopsis.split("skipstone ").skip(1) {
        let command: Vec<_> =
            usage.split_whitespace().take_while(|word| word.starts_with(char::is_lowercase)).collect();
        let help = transcript(&format!("skipstone {} --help", command.join(" ")), &env::temp_dir());
        let listed = help.lines().filter(|line| line.trim_start().starts_with("--"));
        let mut real: Vec<_> = listed.flat_map(|line| options(line).next()).filter(|name| *name != "--index").collect();
        let mut shown: Vec<_> = options(usage).collect();
        real.sort_unstable();
        shown.sort_unstable();
        assert_eq!(shown, real, "{command:?}");
    }
}

fn options(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', '\n', '[', ']', '(', ')']).filter(|word| word.starts_with("--"))
}
