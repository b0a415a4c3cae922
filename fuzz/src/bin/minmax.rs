#![no_main]

skipstone_fuzz::target!(minmax::States);
