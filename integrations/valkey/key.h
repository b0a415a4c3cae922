// The key of the command in progress.
#pragma once

#include "filter.h"

typedef struct {
  RedisModuleCtx *ctx;
  RedisModuleString *name;
  RedisModuleKey *handle;
  // NULL if the key is missing or of another type.
  Filter *filter;
  bool is_other_type;
} Key;

// Declares `key`, which is open until its block ends. `mode` is REDISMODULE_READ or REDISMODULE_WRITE.
#define OPEN_KEY(key, ctx, name, mode) __attribute__((cleanup(key_close))) Key key = key_open(ctx, name, mode)

Key key_open(RedisModuleCtx *ctx, RedisModuleString *name, int mode);
void key_close(Key *key);

// Gives a missing key its filter.
void key_set(Key *key, Filter *filter);

// Tells WATCH, client tracking and keyspace subscribers of a change.
void key_announce(const Key *key, const char *event);

// Each returns the error for a key that is not as named, or NULL.
const char *unless_missing(const Key *key);
const char *unless_filter(const Key *key);
const char *unless_whole_filter(const Key *key);
