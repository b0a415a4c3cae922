//! An allocator that counts what a thread holds and can refuse it memory.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ffi::c_void;
use std::ops::Range;
use std::ptr::NonNull;

use skipstone::ffi::{SKS_OK, sks_set_allocator};

/// Handles and other bookkeeping are smaller than this, and are the only memory whose refusal may end the process.
const BOOKKEEPING_BYTES: usize = 1024;
/// The blocks and buckets of a filter have this alignment, however few they are.
const CACHE_LINE: usize = 64;

/// What a thread did with the heap.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// Bytes that it allocated and did not free.
    pub held: isize,
    pub peak: isize,
    /// Bytes that it allocated in all, which follows the work done and not the clock.
    pub total: usize,
    /// How often it asked for more than bookkeeping.
    pub requests: usize,
}

thread_local! {
    static USAGE: Cell<Usage> = const { Cell::new(Usage { held: 0, peak: 0, total: 0, requests: 0 }) };
    static REFUSED: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

pub fn measure<T>(work: impl FnOnce() -> T) -> (T, Usage) {
    refusing(0..0, work)
}

pub fn peak_of(work: impl FnOnce()) -> usize {
    measure(work).1.peak as usize
}

/// From now on, large filters are counted too, where the library would map them.
pub fn count_large_filters() {
    /// A line before each block holds its size.
    fn layout(size: usize) -> Layout {
        Layout::from_size_align(CACHE_LINE + size, CACHE_LINE).unwrap()
    }
    unsafe extern "C" fn allocate(size: usize) -> *mut c_void {
        // SAFETY: the layout is not empty, and has room for the size.
        unsafe {
            let Some(start) = NonNull::new(std::alloc::alloc_zeroed(layout(size))) else { return std::ptr::null_mut() };
            start.cast().write(size);
            start.add(CACHE_LINE).as_ptr().cast()
        }
    }
    unsafe extern "C" fn release(block: *mut c_void) {
        // SAFETY: `allocate` made the block.
        unsafe {
            let start = block.byte_sub(CACHE_LINE);
            std::alloc::dealloc(start.cast(), layout(start.cast::<usize>().read()));
        }
    }
    // SAFETY: they behave as calloc and free do.
    assert_eq!(unsafe { sks_set_allocator(Some(allocate), Some(release), std::ptr::null_mut()) }, SKS_OK);
}

/// Runs `work`, and refuses its requests with these numbers.
pub fn refusing<T>(refused: Range<usize>, work: impl FnOnce() -> T) -> (T, Usage) {
    USAGE.take();
    REFUSED.set((refused.start, refused.end));
    let result = work();
    REFUSED.take();
    (result, USAGE.get())
}

/// Runs the test's own code, whose requests are neither numbered nor refused.
pub fn unrefused<T>(work: impl FnOnce() -> T) -> T {
    let (refused, requests) = (REFUSED.take(), USAGE.get().requests);
    let result = work();
    USAGE.set(Usage { requests, ..USAGE.get() });
    REFUSED.set(refused);
    result
}

/// Counts a block of `layout` that takes the place of `freed` bytes, unless it is refused.
fn grant(layout: Layout, freed: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    let (mut usage, (start, end)) = (USAGE.get(), REFUSED.get());
    let is_request = layout.size() > freed && (layout.size() >= BOOKKEEPING_BYTES || layout.align() >= CACHE_LINE);
    let is_refused = is_request && (start..end).contains(&usage.requests) && !std::thread::panicking();
    usage.requests += usize::from(is_request);
    let block = if is_refused { std::ptr::null_mut() } else { allocate() };
    if !block.is_null() {
        // A block that moves is held twice for a moment.
        usage.peak = usage.peak.max(usage.held + layout.size() as isize);
        (usage.held, usage.total) = (usage.held + layout.size() as isize - freed as isize, usage.total + layout.size());
    }
    USAGE.set(usage);
    block
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call is passed on to the system's allocator as it is, or fails.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        grant(layout, 0, || unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        grant(layout, 0, || unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise, which covers the new size too.
        unsafe {
            let resized = Layout::from_size_align_unchecked(size, layout.align());
            grant(resized, layout.size(), || System.realloc(block, layout, size))
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let usage = USAGE.get();
        USAGE.set(Usage { held: usage.held - layout.size() as isize, ..usage });
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}
