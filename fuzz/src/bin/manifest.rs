#![no_main]

skipstone_fuzz::target!(manifest::Manifests);
