//! The length and depth of SQL text.

use skipstone::predicate::{MAX_TEXT_BYTES, Predicate};

use super::predicates::kept;
use super::*;

const MAX_CHAIN: usize = 100_000;

/// The start, a link, the end, and how many names, values and operators the link has. Each link adds a level to a tree.
const CHAINS: [(&str, &str, &str, usize); 7] = [
    ("a = 1", " OR a = 1", "", 4),
    ("a = 1", " + 1", "", 2),
    ("a = 1", "::INT", "", 2),
    ("a", " IS NULL", "", 2),
    ("a", "[1]", " = 1", 2),
    ("a = 1", "::STRUCT<b INT, c INT>", "", 9),
    ("a IN (SELECT 1, 2", " UNION SELECT 1, 2", ")", 5),
];

fn check_keeps_zone_1(text: &str) {
    assert!(kept(&Predicate::parse(text).unwrap()).unwrap().contains(&1));
}

#[test]
fn the_longest_chain_of_any_operator_works_on_a_small_stack_and_a_longer_one_is_refused() {
    for (start, link, end, tokens) in CHAINS {
        let chain = |length: usize| format!("{start}{}{end}", link.repeat(length / tokens));
        check_linear(MAX_CHAIN - 10, chain, |text| check_keeps_zone_1(text));
        // A mistake at the end leaves the parser a tree to free.
        check_refused("cannot read", 512 * MIB, || Predicate::parse(&(chain(MAX_CHAIN - 10) + " OR OR )")));
        check_refused("over 100000 names, values and operators", 64 * MIB, || Predicate::parse(&chain(MAX_CHAIN + 10)));
    }
}

#[test]
fn brackets_of_any_kind_nest_deeply_on_a_small_stack_and_are_refused_past_the_limit() {
    // An operator and its parenthesis are a level each.
    for (open, close, depth) in
        [("(", ")", 250), ("NOT (NOT (", "))", 62), ("a = 1 AND (", ")", 125), ("f(", ")", 250), ("[", "]", 250)]
    {
        let nested = |depth: usize| format!("{}a = 1{}", open.repeat(depth), close.repeat(depth));
        on_stack(SMALL_STACK, || check_keeps_zone_1(&nested(depth)));
        for depth in [257, 10_000] {
            check_refused("nests deeper than 256 levels", 32 * MIB, || Predicate::parse(&nested(depth)));
        }
    }
}

/// A list that takes just so many bytes.
fn list(bytes: usize) -> String {
    let values: Vec<String> = (0..bytes / 12 - 1).map(|value| format!("{:10}", 1_000_000_000 + value)).collect();
    let text = format!("a IN (1, {})", values.join(", "));
    " ".repeat(bytes - text.len()) + &text
}

#[test]
fn a_long_list_takes_memory_in_proportion_and_too_long_a_text_is_refused_unread() {
    check_linear(MIB, list, |text| check_keeps_zone_1(text));
    let text = " ".repeat(MAX_TEXT_BYTES + 1);
    check_refused("longer than 16777216 bytes", KIB, || Predicate::parse(&text));
}

#[test]
#[ignore = "takes gigabytes"]
fn the_longest_text_works() {
    check_linear(MAX_TEXT_BYTES, list, |text| check_keeps_zone_1(text));
}
