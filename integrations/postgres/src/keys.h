// PostgreSQL's values as the library's keys.
#pragma once

#include "library.h"

#include "fmgr.h"

// Holds one value of one type at a time. It points into itself, so it is never copied.
typedef struct {
  sks_keys column;
  Oid type;
  bool needs_utf8;
  // Whether the values are dates, which stand for the timestamps of their midnights.
  bool is_midnight;
  union {
    uint8 flag;
    int32 narrow;
    int64 wide;
    float4 single;
    float8 real;
  } number;
  // Zero, and the size of the value.
  int32 offsets[2];
  // Copies that were made of the value, or NULL.
  void *detoasted, *converted;
} Key;

bool is_text(Oid type);

// Whether an index takes this base type.
bool is_indexable(Oid type);

// Prepares for the keys of a filter, which are the same as in every other interface, from an argument of a function.
void key_init_for_filter(Key *key, FunctionCallInfo fcinfo, int argument);
// Prepares for the keys of an index, which hash alike if any operator of the class finds them equal.
void key_init_for_index(Key *key, Oid type);

void key_set(Key *key, Datum value);
// Frees the copies that key_set made. A build would otherwise keep them to its end.
void key_release(Key *key);
// In the default layout.
uint64 key_hash(const Key *key);

static inline int key_size(const Key *key) { return key->offsets[1]; }
