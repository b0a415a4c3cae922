// The value of a key: a cuckoo filter, whole or still arriving in chunks.
#pragma once

#include "redismodule.h"
#include "skipstone.h"

// Exactly one of the handles is set. The library answers "maybe" for a NULL filter, which suits a half-loaded one.
typedef struct {
  sks_cuckoo *whole;
  sks_cuckoo_loader *loader;
  uint32_t layout;
} Filter;

// The sizes of a dump's first chunk.
enum { REDIS_HEADER_SIZE = 38, NATIVE_HEADER_SIZE = 128 };

sks_status filter_new(const sks_cuckoo_options *options, Filter **out, sks_error *error);

// A half-loaded filter that has all its memory.
sks_status filter_from_header(const char *header, size_t size, Filter **out, sks_error *error);

// Makes a half-loaded filter whole if every byte has arrived. On a wrong checksum it stays half loaded.
sks_status filter_finish_if_complete(Filter *filter, sks_error *error);

void filter_free(void *filter);

sks_cuckoo_info filter_info(const Filter *filter);

// Reads a filter's dump, or as much of it as has arrived. Start with `cursor` at 0.
typedef struct {
  const Filter *filter;
  uint64_t cursor;
  char *bytes;
  size_t size, capacity;
} Chunks;

// Chunks have at most `max_size` bytes, which has to be enough for a header.
Chunks chunks_open(const Filter *filter, size_t max_size);

// Moves to the next chunk. At the end it returns false, and `cursor` is 0.
bool chunks_next(Chunks *chunks);

void chunks_close(Chunks *chunks);
