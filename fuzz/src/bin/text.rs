#![no_main]

skipstone_fuzz::target!(text::Predicates, text::Folders);
