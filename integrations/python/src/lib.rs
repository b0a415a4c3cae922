//! `skipstone._native`. It converts arguments and holds no logic, and the Python modules beside it give it its face.

mod convert;
mod filters;
mod order;
mod parameters;
mod patience;
mod rows;
mod table;

use pyo3::prelude::*;

/// The system allocator returns each page buffer to the kernel, and faulting them back in slows decoding by a fifth.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::filters::{Adaptive, Bloom, Cuckoo};
    #[pymodule_export]
    use super::order::{Extremes, compare, three_way};
    #[pymodule_export]
    use super::rows::Rows;
    #[pymodule_export]
    use super::table::{Refresh, Table, keep_files, run_task};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
