//! The C ABI of the default build, found at run time.

use std::ffi::{CStr, CString};
use std::path::PathBuf;

use skipstone::ffi::{SKS_OK, sks_status};

pub fn path() -> PathBuf {
    std::env::var_os(crate::LIBRARY_VARIABLE).expect("the launcher names the library").into()
}

/// The library's function of this name.
///
/// # Safety
///
/// `F` is its type.
pub unsafe fn find<F: Copy>(name: &str, _like: F) -> F {
    let (path, name) =
        (CString::new(path().into_os_string().into_encoded_bytes()).unwrap(), CString::new(name).unwrap());
    // SAFETY: both strings end with a NUL, and the caller knows the type.
    unsafe {
        let library = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
        assert!(!library.is_null(), "cannot load {path:?}");
        let function = libc::dlsym(library, name.as_ptr());
        assert!(!function.is_null(), "{path:?} has no {name:?}");
        std::mem::transmute_copy(&function)
    }
}

/// `c_function!(sks_bloom_free(_))`, with a `_` for each argument. The Rust function of that name gives the type.
macro_rules! c_function {
    ($name:ident($($argument:tt),*)) => {{
        let like: unsafe extern "C" fn($($argument),*) -> _ = skipstone::ffi::$name;
        $crate::library::find(stringify!($name), like)
    }};
}

pub(crate) use c_function;

#[inline]
pub fn ok(status: sks_status) {
    assert_eq!(status, SKS_OK);
}

pub fn backend() -> String {
    // SAFETY: it returns a static string.
    unsafe { CStr::from_ptr(c_function!(sks_simd_backend())()) }.to_string_lossy().into_owned()
}
