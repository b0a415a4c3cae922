// Adding and deleting items.
//
// Only what changed a filter is replicated. A replica may have room for an item that this server refused.
#include "arguments.h"
#include "commands.h"

// RedisBloom's default. Our own layout has no need of it.
enum { REDIS_SUB_FILTER_LIMIT = 32 };

// Readies a key for adding, with a new filter of `capacity` unless that is 0. Returns an error, or NULL.
static const char *prepare_to_add(Key *key, long long capacity) {
  if (capacity != 0 && !unless_missing(key)) return reserve_by_default(key, capacity);
  const char *refusal = unless_whole_filter(key);
  if (refusal || key->filter->layout != SKS_CUCKOO_REDIS) return refusal;
  return filter_info(key->filter).sub_filters >= REDIS_SUB_FILTER_LIMIT ? "Maximum expansions reached" : NULL;
}

// Ends a command on one item.
static int conclude(const Key *key, sks_status status, bool changed, const char *event, const sks_error *error) {
  switch (status) {
    case SKS_OK: break;
    case SKS_ERR_FULL: return RedisModule_ReplyWithError(key->ctx, "Filter is full");
    case SKS_ERR_MEMORY: return RedisModule_ReplyWithError(key->ctx, "ERR Insufficient memory");
    default: return reply_with_cause(key->ctx, error);
  }
  if (changed) {
    RedisModule_ReplicateVerbatim(key->ctx);
    key_announce(key, event);
  }
  return RedisModule_ReplyWithBool(key->ctx, changed);
}

static int add(RedisModuleCtx *ctx, RedisModuleString **argv, bool only_if_absent) {
  OPEN_KEY(key, ctx, argv[1], REDISMODULE_WRITE);
  const char *refusal = prepare_to_add(&key, DEFAULT_CAPACITY);
  if (refusal) return RedisModule_ReplyWithError(ctx, refusal);

  const Bytes item = bytes_of(argv[2]);
  sks_cuckoo *cuckoo = key.filter->whole;
  sks_error error;
  bool added = true;
  const sks_status status = only_if_absent
                                ? sks_cuckoo_insert_if_absent_bytes(cuckoo, item.start, item.size, &added, &error)
                                : sks_cuckoo_insert_bytes(cuckoo, item.start, item.size, &error);
  return conclude(&key, status, added, "cf.add", &error);
}

int cf_add(RedisModuleCtx *ctx, RedisModuleString **argv, int argc) {
  (void)argc;
  return add(ctx, argv, false);
}

int cf_addnx(RedisModuleCtx *ctx, RedisModuleString **argv, int argc) {
  (void)argc;
  return add(ctx, argv, true);
}

int cf_del(RedisModuleCtx *ctx, RedisModuleString **argv, int argc) {
  (void)argc;
  OPEN_KEY(key, ctx, argv[1], REDISMODULE_WRITE);
  const char *refusal = key.filter ? unless_whole_filter(&key) : "Not found";
  if (refusal) return RedisModule_ReplyWithError(ctx, refusal);

  const Bytes item = bytes_of(argv[2]);
  sks_error error;
  bool found;
  const sks_status status = sks_cuckoo_delete_bytes(key.filter->whole, item.start, item.size, &found, &error);
  return conclude(&key, status, found, "cf.del", &error);
}

// Writes SKS_CUCKOO_ADDED, _PRESENT or _NOT_ADDED for each item, whatever the status.
static sks_status insert_batch(sks_cuckoo *cuckoo, const Batch *batch, bool only_if_absent, uint8_t *outcomes,
                               sks_error *error) {
  if (only_if_absent) return sks_cuckoo_insert_if_absent(cuckoo, &batch->keys, outcomes, error);
  uint8_t added[BATCH_CAPACITY / 8];
  const sks_status status = sks_cuckoo_insert(cuckoo, &batch->keys, added, error);
  for (size_t i = 0; i < batch->keys.count; i++)
    outcomes[i] = bit_at(added, i) ? SKS_CUCKOO_ADDED : SKS_CUCKOO_NOT_ADDED;
  return status;
}

static void reply_with_outcome(RedisModuleCtx *ctx, uint8_t outcome, bool as_flag) {
  if (as_flag) {
    RedisModule_ReplyWithBool(ctx, outcome == SKS_CUCKOO_ADDED);
  } else {
    RedisModule_ReplyWithLongLong(ctx, outcome == SKS_CUCKOO_ADDED ? 1 : outcome == SKS_CUCKOO_PRESENT ? 0 : -1);
  }
}

static int insert_items(const Key *key, RedisModuleString **items, size_t count, bool only_if_absent) {
  RedisModuleCtx *ctx = key->ctx;
  const bool as_flags = !only_if_absent && (RedisModule_GetContextFlags(ctx) & REDISMODULE_CTX_FLAGS_RESP3);
  RedisModuleString **added = RedisModule_PoolAlloc(ctx, count * sizeof *added);
  size_t added_count = 0;
  Batch batch;
  for (size_t first = 0; first < count; first += batch.keys.count) {
    batch_fill(&batch, items + first, count - first);
    uint8_t outcomes[BATCH_CAPACITY];
    sks_error error;
    const sks_status status = insert_batch(key->filter->whole, &batch, only_if_absent, outcomes, &error);
    if (first == 0) {
      // A filter of another class of key, such as integers, fails here and for every item alike.
      if (status != SKS_OK && status != SKS_ERR_FULL && status != SKS_ERR_MEMORY) return reply_with_cause(ctx, &error);
      RedisModule_ReplyWithArray(ctx, (long)count);
    }
    for (size_t i = 0; i < batch.keys.count; i++) {
      if (outcomes[i] == SKS_CUCKOO_ADDED) added[added_count++] = items[first + i];
      reply_with_outcome(ctx, outcomes[i], as_flags);
    }
  }
  if (added_count > 0) {
    RedisModule_Replicate(ctx, "CF.INSERT", "sccv", key->name, "NOCREATE", "ITEMS", added, added_count);
    key_announce(key, "cf.add");
  }
  return REDISMODULE_OK;
}

static int insert(RedisModuleCtx *ctx, RedisModuleString **argv, int argc, bool only_if_absent) {
  long long capacity = DEFAULT_CAPACITY;
  bool may_create = true;
  int position = 2;
  for (; position < argc && !is_word(argv[position], "ITEMS"); position++) {
    if (is_word(argv[position], "NOCREATE")) {
      may_create = false;
    } else if (!is_word(argv[position], "CAPACITY")) {
      return RedisModule_ReplyWithError(ctx, "Unknown argument received");
    } else if (++position < argc) {
      const char *refusal = parse_insert_capacity(argv[position], &capacity);
      if (refusal) return RedisModule_ReplyWithError(ctx, refusal);
    }
  }
  const int first_item = position + 1;
  if (first_item >= argc) return RedisModule_WrongArity(ctx);

  OPEN_KEY(key, ctx, argv[1], REDISMODULE_WRITE);
  const char *refusal = prepare_to_add(&key, may_create ? capacity : 0);
  if (refusal) return RedisModule_ReplyWithError(ctx, refusal);
  return insert_items(&key, argv + first_item, argc - first_item, only_if_absent);
}

int cf_insert(RedisModuleCtx *ctx, RedisModuleString **argv, int argc) { return insert(ctx, argv, argc, false); }

int cf_insertnx(RedisModuleCtx *ctx, RedisModuleString **argv, int argc) { return insert(ctx, argv, argc, true); }
