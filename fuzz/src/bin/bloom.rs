#![no_main]

skipstone_fuzz::target!(bloom::Filters, bloom::ParquetFilters, bloom::States);
