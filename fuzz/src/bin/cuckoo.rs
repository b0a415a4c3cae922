#![no_main]

skipstone_fuzz::target!(cuckoo::Filters, cuckoo::RedisDumps);
