#include "builder.h"

static void release(void *builder) { sks_adaptive_free(((Builder *)builder)->handle); }

Builder *builder_allocate(MemoryContext context) { return allocate_owner(context, sizeof(Builder), release); }

sks_status builder_add(Builder *builder, const Key *key, sks_error *error) {
  sks_keys *pending = &builder->pending;
  int size = key_size(key);
  if (size > PENDING_BYTES) return sks_adaptive_insert(builder->handle, &key->column, error);
  if (pending->count == PENDING_KEYS || builder->offsets[pending->count] + size > PENDING_BYTES) {
    sks_status status = builder_flush(builder, error);
    if (status != SKS_OK) return status;
  }
  if (pending->count == 0) {
    *pending = key->column;
    pending->count = 0;
    pending->values = builder->bytes;
    if (pending->offsets) pending->offsets = builder->offsets;
  }
  int32 used = builder->offsets[pending->count];
  memcpy(builder->bytes + used, key->column.values, size);
  builder->offsets[++pending->count] = used + size;
  return SKS_OK;
}

sks_status builder_flush(Builder *builder, sks_error *error) {
  if (builder->pending.count == 0) return SKS_OK;
  sks_status status = sks_adaptive_insert(builder->handle, &builder->pending, error);
  builder->pending.count = 0;
  return status;
}
