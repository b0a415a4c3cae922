#![no_main]

skipstone_fuzz::target!(parquet::Files);
