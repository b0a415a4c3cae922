// The commands. The server has checked each one's arity, as module.c declares it.
//
// Errors that RedisBloom has too keep its words, since clients match on them.
#pragma once

#include "key.h"

typedef int Command(RedisModuleCtx *ctx, RedisModuleString **argv, int argc);

Command cf_reserve;                                        // reserve.c
Command cf_add, cf_addnx, cf_insert, cf_insertnx, cf_del;  // change.c
Command cf_exists, cf_mexists, cf_count, cf_info;          // ask.c
Command cf_scandump, cf_loadchunk;                         // dump.c

// The layout of new filters.
extern uint32_t default_layout;

enum { DEFAULT_CAPACITY = 1024 };

// Reads the CAPACITY of an insert. Returns an error, or NULL.
const char *parse_insert_capacity(RedisModuleString *argument, long long *capacity);

// Gives a missing key an empty filter with the default options. Returns an error, or NULL.
const char *reserve_by_default(Key *key, long long capacity);

#define NO_MEMORY_FOR_FILTER "ERR Insufficient memory to create filter"

static inline int reply_with_cause(RedisModuleCtx *ctx, const sks_error *error) {
  return RedisModule_ReplyWithErrorFormat(ctx, "ERR %s", error->message);
}

// Counters can come from a dump, and so have any value.
static inline int reply_with_count(RedisModuleCtx *ctx, uint64_t count) {
  return RedisModule_ReplyWithLongLong(ctx, count > INT64_MAX ? INT64_MAX : (long long)count);
}

// An expansion as the commands write it.
static inline long long stated_expansion(const sks_cuckoo_info *info) {
  return info->expansion == SKS_CUCKOO_NO_GROWTH ? 0 : info->expansion;
}
