//! Arrays that the caller is to release.

use std::ffi::c_void;

use arrow_array::ffi::FFI_ArrowArray;
use arrow_data::ArrayData;

use super::ArrowArray;

/// All that an array of one boolean or number points to.
struct OneWord {
    buffers: [*const c_void; 2],
    validity: u64,
    value: u64,
}

impl ArrowArray {
    /// A released array, which is what a failed call leaves.
    pub(in crate::ffi) fn released() -> Self {
        // SAFETY: every field is an integer, a raw pointer or an optional function.
        unsafe { std::mem::zeroed() }
    }

    pub(in crate::ffi) fn export(array: &ArrayData) -> Self {
        // SAFETY: both are the C Data Interface's struct. Releasing it becomes the new owner's job.
        unsafe { std::mem::transmute(FFI_ArrowArray::new(array)) }
    }

    /// One row: a null, or the boolean or number in the word's low bytes.
    pub(in crate::ffi) fn of_word(word: Option<u64>) -> Self {
        unsafe extern "C" fn release(array: *mut ArrowArray) {
            // SAFETY: the consumer releases an array once, and its private data is the box below.
            unsafe {
                drop(Box::from_raw((*array).private_data.cast::<OneWord>()));
                (*array).release = None;
            }
        }
        let (validity, value) = (word.is_some().into(), word.unwrap_or(0));
        let owned = Box::into_raw(Box::new(OneWord { buffers: [std::ptr::null(); 2], validity, value }));
        // SAFETY: it was just allocated, and stays where it is until it is released.
        let buffers = unsafe {
            (*owned).buffers = [(&raw const (*owned).validity).cast(), (&raw const (*owned).value).cast()];
            (&raw const (*owned).buffers).cast()
        };
        Self {
            length: 1,
            null_count: word.is_none().into(),
            n_buffers: 2,
            buffers,
            release: Some(release),
            private_data: owned.cast(),
            ..Self::released()
        }
    }
}
