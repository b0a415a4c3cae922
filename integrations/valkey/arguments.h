// Reading a command's arguments.
#pragma once

#include "redismodule.h"
#include "skipstone.h"

typedef struct {
  const char *start;
  size_t size;
} Bytes;

static inline Bytes bytes_of(RedisModuleString *argument) {
  Bytes bytes;
  bytes.start = RedisModule_StringPtrLen(argument, &bytes.size);
  return bytes;
}

// In any letter case.
bool is_word(RedisModuleString *argument, const char *word);

bool parse_layout(RedisModuleString *argument, uint32_t *layout);
const char *layout_name(uint32_t layout);

enum { BATCH_CAPACITY = 512 };

// One SKS_KEY_DUCKDB_STRING, which is the form of key that can point at bytes wherever they lie.
typedef struct {
  uint32_t size;
  char inlined_or_prefix_and_pointer[12];
} ItemView;

// Some items, as a column for the library.
typedef struct {
  sks_keys keys;
  ItemView views[BATCH_CAPACITY];
} Batch;

// Fills a batch with as many of `count` items as it takes.
void batch_fill(Batch *batch, RedisModuleString **items, size_t count);

static inline bool bit_at(const uint8_t *bits, size_t position) { return bits[position / 8] >> position % 8 & 1; }
