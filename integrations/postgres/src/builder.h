// An adaptive filter that is fed a key at a time, and lives as long as a memory context.
#pragma once

#include "keys.h"

// A call into the library costs as much as some tens of keys, so they wait until there are this many, or this much.
#define PENDING_KEYS 128
#define PENDING_BYTES 1280

typedef struct {
  sks_adaptive *handle;
  sks_keys pending;
  int32 offsets[PENDING_KEYS + 1];
  char bytes[PENDING_BYTES];
} Builder;

// Its handle is still to be made or loaded.
Builder *builder_allocate(MemoryContext context);
// The keys are all of one type.
sks_status builder_add(Builder *builder, const Key *key, sks_error *error);
sks_status builder_flush(Builder *builder, sks_error *error);
