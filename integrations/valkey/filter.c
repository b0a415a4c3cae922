#include "filter.h"

static Filter *boxed(Filter handles) {
  Filter *filter = RedisModule_Alloc(sizeof *filter);
  *filter = handles;
  filter->layout = filter_info(filter).layout;
  return filter;
}

sks_status filter_new(const sks_cuckoo_options *options, Filter **out, sks_error *error) {
  sks_cuckoo *whole;
  const sks_status status = sks_cuckoo_new(options, &whole, error);
  if (status == SKS_OK) *out = boxed((Filter){.whole = whole});
  return status;
}

sks_status filter_from_header(const char *header, size_t size, Filter **out, sks_error *error) {
  sks_cuckoo_loader *loader;
  sks_status status = sks_cuckoo_loader_new(header, size, 0, &loader, error);
  if (status == SKS_OK) status = sks_cuckoo_loader_reserve(loader, error);
  if (status == SKS_OK) {
    *out = boxed((Filter){.loader = loader});
  } else {
    sks_cuckoo_loader_free(loader);
  }
  return status;
}

sks_status filter_finish_if_complete(Filter *filter, sks_error *error) {
  if (!sks_cuckoo_loader_is_complete(filter->loader)) return SKS_OK;
  // A failed finish would take the loader, and leave the key with nothing to say "maybe" from.
  const sks_status status = sks_cuckoo_loader_verify(filter->loader, error);
  if (status != SKS_OK) return status;
  const sks_status finished = sks_cuckoo_loader_finish(filter->loader, &filter->whole, error);
  RedisModule_Assert(finished == SKS_OK);
  filter->loader = NULL;
  return SKS_OK;
}

void filter_free(void *value) {
  Filter *filter = value;
  if (filter == NULL) return;
  sks_cuckoo_free(filter->whole);
  sks_cuckoo_loader_free(filter->loader);
  RedisModule_Free(filter);
}

sks_cuckoo_info filter_info(const Filter *filter) {
  sks_cuckoo_info info = {.struct_size = sizeof info};
  const sks_status status = filter->whole ? sks_cuckoo_describe(filter->whole, &info, NULL)
                                          : sks_cuckoo_loader_describe(filter->loader, &info, NULL);
  RedisModule_Assert(status == SKS_OK);
  return info;
}

Chunks chunks_open(const Filter *filter, size_t max_size) {
  const uint64_t everything = NATIVE_HEADER_SIZE + filter_info(filter).bytes;
  const size_t capacity = everything < max_size ? everything : max_size;
  return (Chunks){.filter = filter, .bytes = RedisModule_Alloc(capacity), .capacity = capacity};
}

bool chunks_next(Chunks *chunks) {
  const Filter *filter = chunks->filter;
  const sks_status status = filter->whole ? sks_cuckoo_dump(filter->whole, &chunks->cursor, chunks->bytes,
                                                            chunks->capacity, &chunks->size, NULL)
                                          : sks_cuckoo_loader_dump(filter->loader, &chunks->cursor, chunks->bytes,
                                                                   chunks->capacity, &chunks->size, NULL);
  // Only a buffer too small for the header could fail it.
  RedisModule_Assert(status == SKS_OK);
  return chunks->cursor != 0;
}

void chunks_close(Chunks *chunks) { RedisModule_Free(chunks->bytes); }
