//! Cuckoo filters as bytes, whole or in chunks.

use std::ffi::c_void;

use super::arguments::*;
use super::cuckoo::{Handle, reading, write_info};
use super::{guard, sks_cuckoo, sks_cuckoo_info, sks_error, sks_status};
use crate::Result;
use crate::cuckoo::{Chunk, CuckooLoader, CuckooView, MAX_BYTES};

/// Puts a filter together from the chunks of a dump, ours or RedisBloom's. There is no filter to ask until every byte
/// has arrived.
pub struct sks_cuckoo_loader(CuckooLoader);

/// How many bytes sks_cuckoo_serialize writes, or 0 for NULL.
///
/// Ownership: `cuckoo` is borrowed for the call. Threads: any, while none changes `cuckoo`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_serialized_size(cuckoo: *const sks_cuckoo) -> usize {
    // SAFETY: the header's contract.
    unsafe { cuckoo.as_ref() }.map_or(0, |cuckoo| reading!(cuckoo, filter => filter.serialized_len()))
}

/// Writes the filter, of either layout, with a version and checksums, to the front of `buffer`.
///
/// Ownership: everything is borrowed for the call. Threads: any, while none changes `cuckoo`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_serialize(
    cuckoo: *const sks_cuckoo,
    buffer: *mut c_void,
    capacity: usize,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        guard(error, || {
            let buffer = slice_mut(buffer.cast(), capacity, "buffer")?;
            reading!(borrow(cuckoo, "cuckoo")?, filter => filter.serialize_into(buffer))
        })
    }
}

/// Checks a serialised filter and copies it. The copy can be changed.
///
/// Ownership: `data` is borrowed for the call; free `*out` with sks_cuckoo_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_load(
    data: *const c_void,
    size: usize,
    out: *mut *mut sks_cuckoo,
    error: *mut sks_error,
) -> sks_status {
    let load = |bytes| Ok(sks_cuckoo(Handle::Owned(CuckooView::deserialize(bytes)?.to_filter()?)));
    // SAFETY: the header's contract.
    unsafe { guard(error, || create(out, || load(bytes(data, size, "data")?))) }
}

/// Checks a serialised filter and probes it where it lies. A view cannot be changed.
///
/// Ownership: `data` must stay valid and unchanged until `*out` is freed with sks_cuckoo_free. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_view(
    data: *const c_void,
    size: usize,
    out: *mut *mut sks_cuckoo,
    error: *mut sks_error,
) -> sks_status {
    let view = |bytes| Ok(sks_cuckoo(Handle::Viewed(CuckooView::deserialize(bytes)?)));
    // SAFETY: the header's contract.
    unsafe { guard(error, || create(out, || view(bytes(data, size, "data")?))) }
}

/// Writes the chunk after `*cursor` to `buffer` and its length to `*size`, and moves `*cursor` on. Start from 0, which
/// gives the header and needs 128 bytes of room. At the end both become 0. The filter must not change until then. In
/// the Redis layout, with 16 MiB of room, these are the replies of CF.SCANDUMP.
///
/// Ownership: everything is borrowed for the call. Threads: any, while none changes `cuckoo`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_dump(
    cuckoo: *const sks_cuckoo,
    cursor: *mut u64,
    buffer: *mut c_void,
    capacity: usize,
    size: *mut usize,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        write_chunk(
            cursor,
            (buffer, capacity, size),
            error,
            |cursor| reading!(borrow(cuckoo, "cuckoo")?, filter => filter.dump(cursor, capacity)),
        )
    }
}

/// # Safety
///
/// The pointers are NULL or valid, and `buffer` has `capacity` bytes.
unsafe fn write_chunk<'a>(
    cursor: *mut u64,
    (buffer, capacity, size): (*mut c_void, usize, *mut usize),
    error: *mut sks_error,
    chunk_after: impl FnOnce(u64) -> Result<Option<Chunk<'a>>>,
) -> sks_status {
    // SAFETY: the caller's promise.
    unsafe {
        guard(error, || {
            let (cursor, size) = (borrow_mut(cursor, "cursor")?, borrow_mut(size, "size")?);
            let chunk = chunk_after(*cursor)?;
            let (next, bytes) = chunk.as_ref().map_or((0, &[][..]), |chunk| (chunk.cursor, &chunk.bytes));
            copy_out("header", bytes, buffer, capacity)?;
            (*cursor, *size) = (next, bytes.len());
            Ok(())
        })
    }
}

/// Checks a dump's first chunk, which allocates nothing for the buckets. A filter of more than `max_bytes` is refused;
/// 0 means 64 GiB. RedisBloom's header records no memory cap, so that becomes its filter's.
///
/// Ownership: `header` is borrowed for the call; pass `*out` to sks_cuckoo_loader_finish or sks_cuckoo_loader_free.
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_loader_new(
    header: *const c_void,
    size: usize,
    max_bytes: u64,
    out: *mut *mut sks_cuckoo_loader,
    error: *mut sks_error,
) -> sks_status {
    let new = |header| CuckooLoader::new(header, or_default(max_bytes, MAX_BYTES)).map(sks_cuckoo_loader);
    // SAFETY: the header's contract.
    unsafe { guard(error, || create(out, || new(bytes(header, size, "header")?))) }
}

/// As sks_cuckoo_describe, for the filter that the header promises.
///
/// Ownership: everything is borrowed for the call. Threads: any, while none changes `loader`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_loader_describe(
    loader: *const sks_cuckoo_loader,
    info: *mut sks_cuckoo_info,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { guard(error, || write_info(info, borrow(loader, "loader")?.0.info())) }
}

/// Allocates the whole filter now, so that no chunk can fail for lack of memory.
///
/// Ownership: `loader` is borrowed for the call. Threads: needs `loader` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_loader_reserve(
    loader: *mut sks_cuckoo_loader,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { guard(error, || borrow_mut(loader, "loader")?.0.reserve()) }
}

/// Takes a later chunk, with the cursor that it was dumped with. Chunks may come in any order, or again.
///
/// Ownership: `chunk` is borrowed for the call. Threads: needs `loader` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_loader_add(
    loader: *mut sks_cuckoo_loader,
    cursor: u64,
    chunk: *const c_void,
    size: usize,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { guard(error, || borrow_mut(loader, "loader")?.0.add(cursor, bytes(chunk, size, "chunk")?)) }
}

/// Whether every byte has arrived. False for NULL.
///
/// Ownership: `loader` is borrowed for the call. Threads: any, while none changes `loader`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_loader_is_complete(loader: *const sks_cuckoo_loader) -> bool {
    // SAFETY: the header's contract.
    unsafe { loader.as_ref() }.is_some_and(|loader| loader.0.is_complete())
}

/// As sks_cuckoo_dump, but passes over the bytes that have not arrived. Another loader that is given these chunks carries
/// on where this one is.
///
/// Ownership: everything is borrowed for the call. Threads: any, while none changes `loader`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_loader_dump(
    loader: *const sks_cuckoo_loader,
    cursor: *mut u64,
    buffer: *mut c_void,
    capacity: usize,
    size: *mut usize,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        write_chunk(cursor, (buffer, capacity, size), error, |cursor| {
            borrow(loader, "loader")?.0.dump(cursor, capacity)
        })
    }
}

/// Fails as sks_cuckoo_loader_finish would, but keeps the loader, so that a damaged chunk can be sent again.
///
/// Ownership: `loader` is borrowed for the call. Threads: any, while none changes `loader`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_loader_verify(
    loader: *const sks_cuckoo_loader,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe { guard(error, || borrow(loader, "loader")?.0.verify()) }
}

/// Gives the filter, if every byte has arrived and our own dump's checksum matches.
///
/// Ownership: takes `loader`, whatever the status; free `*out` with sks_cuckoo_free. Threads: needs `loader` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_loader_finish(
    loader: *mut sks_cuckoo_loader,
    out: *mut *mut sks_cuckoo,
    error: *mut sks_error,
) -> sks_status {
    // SAFETY: the header's contract.
    unsafe {
        guard(error, || {
            let loader = borrow_mut(loader, "loader").map(|loader| Box::from_raw(loader));
            create(out, || Ok(sks_cuckoo(Handle::Owned(loader?.0.finish()?))))
        })
    }
}

/// Gives up on a load. NULL is ignored.
///
/// Ownership: takes `loader`. Threads: needs `loader` to itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sks_cuckoo_loader_free(loader: *mut sks_cuckoo_loader) {
    // SAFETY: the header's contract.
    unsafe { destroy(loader) }
}
