//! Which back end a known processor gets.

use skipstone::Backend;

#[test]
#[ignore = "it needs a known processor, which .ci/sanitize emulates"]
fn the_processor_gets_its_fastest_back_end_and_none_that_it_lacks() {
    let expected = std::env::var("SKIPSTONE_TEST_BACKENDS").expect("the processor's back ends, fastest first");
    assert_eq!(Backend::available().map(Backend::name).collect::<Vec<_>>().join(" "), expected);
    assert_eq!(Some(Backend::active().name()), expected.split(' ').next());
}
