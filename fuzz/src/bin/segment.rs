#![no_main]

skipstone_fuzz::target!(segment::Segments);
