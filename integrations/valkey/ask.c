// Asking about items and filters. As in RedisBloom, a key that is missing or of another type has no items.
#include "arguments.h"
#include "commands.h"

int cf_exists(RedisModuleCtx *ctx, RedisModuleString **argv, int argc) {
  (void)argc;
  OPEN_KEY(key, ctx, argv[1], REDISMODULE_READ);
  const Bytes item = bytes_of(argv[2]);
  return RedisModule_ReplyWithBool(
      ctx, key.filter && sks_cuckoo_may_contain_bytes(key.filter->whole, item.start, item.size));
}

int cf_mexists(RedisModuleCtx *ctx, RedisModuleString **argv, int argc) {
  OPEN_KEY(key, ctx, argv[1], REDISMODULE_READ);
  RedisModule_ReplyWithArray(ctx, argc - 2);
  Batch batch;
  for (int first = 2; first < argc; first += batch.keys.count) {
    batch_fill(&batch, argv + first, argc - first);
    uint8_t maybe[BATCH_CAPACITY / 8] = {0};
    // A failed probe sets every bit.
    if (key.filter) sks_cuckoo_probe(key.filter->whole, &batch.keys, maybe, NULL);
    for (size_t i = 0; i < batch.keys.count; i++) RedisModule_ReplyWithBool(ctx, bit_at(maybe, i));
  }
  return REDISMODULE_OK;
}

int cf_count(RedisModuleCtx *ctx, RedisModuleString **argv, int argc) {
  (void)argc;
  OPEN_KEY(key, ctx, argv[1], REDISMODULE_READ);
  if (!key.filter) return reply_with_count(ctx, 0);
  const char *refusal = unless_whole_filter(&key);
  if (refusal) return RedisModule_ReplyWithError(ctx, refusal);

  Batch batch;
  batch_fill(&batch, argv + 2, 1);
  uint64_t count;
  sks_error error;
  if (sks_cuckoo_count(key.filter->whole, &batch.keys, &count, &error) != SKS_OK) return reply_with_cause(ctx, &error);
  return reply_with_count(ctx, count);
}

int cf_info(RedisModuleCtx *ctx, RedisModuleString **argv, int argc) {
  (void)argc;
  OPEN_KEY(key, ctx, argv[1], REDISMODULE_READ);
  const char *refusal = unless_filter(&key);
  if (refusal) return RedisModule_ReplyWithError(ctx, refusal);

  const sks_cuckoo_info info = filter_info(key.filter);
  const struct {
    const char *name;
    uint64_t value;
  } fields[] = {
      // With the allowance that RedisBloom makes for its bookkeeping.
      {"Size", 40 + 16 * info.sub_filters + info.bytes}, {"Number of buckets", info.first_buckets},
      {"Number of filters", info.sub_filters},           {"Number of items inserted", info.items},
      {"Number of items deleted", info.deletes},         {"Bucket size", info.bucket_size},
      {"Expansion rate", stated_expansion(&info)},       {"Max iterations", info.max_kicks},
  };
  const long count = sizeof fields / sizeof *fields;
  RedisModule_ReplyWithMap(ctx, count);
  for (long i = 0; i < count; i++) {
    RedisModule_ReplyWithSimpleString(ctx, fields[i].name);
    reply_with_count(ctx, fields[i].value);
  }
  return REDISMODULE_OK;
}
