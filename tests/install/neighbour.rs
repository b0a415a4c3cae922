//! Another Rust static library, which needs its own allocator, threads and unwinding to work.

use std::{panic, thread};

#[unsafe(no_mangle)]
pub extern "C" fn neighbour_works() -> bool {
    panic::set_hook(Box::new(|_| ()));
    let failure = thread::spawn(|| panic::panic_any(vec![7_u8; 1000])).join().unwrap_err();
    failure.downcast_ref() == Some(&vec![7_u8; 1000])
}
